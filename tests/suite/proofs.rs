//! The figures that are differences: deviations, signed rewards, changes and races.

use dashu_ratio::RBig;
use firstpass::format::{ReadOptions, read_model};
use firstpass::{
    Board, Budget, Chain, Change, ErrorKind, Key, Method, Model, Options, Quantity, Step,
    distribution, each_effect, solve,
};
use proptest::collection::{btree_map, vec};
use proptest::prelude::*;

use crate::random_boards::{board_text, playable};
use crate::support::{
    assert_close, assert_encloses, board, by, race, run, seeded, solved, written,
};

/// A state's duration, its reward, and its successors with weights `digits * 10^-exponent`. The state
/// after the last is the ending.
type Row = (u32, i32, std::collections::BTreeMap<usize, (u32, u32)>);

fn rows() -> impl Strategy<Value = Vec<Row>> {
    (1..9_usize, prop_oneof![Just(3_u32), Just(9), Just(30), Just(300)]).prop_flat_map(
        |(states, smallest)| {
            let weight = (1..10_u32, prop_oneof![Just(0), 0..smallest]);
            let duration = prop_oneof![6 => Just(1), 1 => 0..3_u32, 1 => Just(1_000_000_000)];
            let row = (duration, -2..3, btree_map(0..=states, weight.clone(), 0..3), weight);
            vec(row, states).prop_map(|rows| {
                let rows =
                    rows.into_iter().enumerate().map(|(state, (turns, pay, mut row, onward))| {
                        row.insert(state + 1, onward);
                        (turns, pay, row)
                    });
                rows.collect()
            })
        },
    )
}

fn read(name: &str, text: &str) -> Model {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(name), text).unwrap();
    read_model(folder.path().join(name), &ReadOptions::default()).unwrap()
}

fn chances(row: &Row) -> Vec<(usize, RBig)> {
    let weight =
        |&(digits, exponent): &(u32, u32)| RBig::from(digits) / RBig::from(10).pow(exponent as _);
    let total = row.2.values().fold(RBig::ZERO, |total, entry| total + weight(entry));
    row.2.iter().map(|(&target, entry)| (target, weight(entry) / &total)).collect()
}

fn as_chain(rows: &[Row]) -> Model {
    let mut text = format!(
        "@type: DTMC\n@parameters\n\n@reward_models\nturns pay\n@nr_states\n{}\n@model\n",
        rows.len() + 1
    );
    for (state, row) in rows.iter().enumerate() {
        text += &format!("state {state} [{}, {}]\naction 0\n", row.0, row.1);
        chances(row).iter().for_each(|(target, chance)| text += &format!("{target} : {chance}\n"));
    }
    read("chain.drn", &format!("{text}state {0} [0, 0]\naction 0\n{0} : 1\n", rows.len()))
}

/// The total of `cost` from each state, by Gauss-Jordan elimination on `I - Q`.
fn totals(rows: &[Row], cost: impl Fn(usize) -> RBig) -> Vec<RBig> {
    let size = rows.len();
    let mut matrix = vec![vec![RBig::ZERO; size + 1]; size];
    for (state, row) in rows.iter().enumerate() {
        matrix[state][state] = RBig::ONE;
        chances(row).into_iter().for_each(|(target, chance)| matrix[state][target] -= chance);
        matrix[state][size] = cost(state);
    }
    for pivot in 0..size {
        let scaled =
            Vec::from_iter(matrix[pivot].iter().map(|entry| entry / &matrix[pivot][pivot]));
        for row in &mut matrix {
            let factor = row[pivot].clone();
            row.iter_mut().zip(&scaled).for_each(|(entry, above)| *entry -= &factor * above);
        }
        matrix[pivot] = scaled;
    }
    matrix.into_iter().map(|mut row| row.swap_remove(size)).collect()
}

fn bounds(quantity: &Quantity) -> [RBig; 2] {
    let json = serde_json::json!(quantity);
    ["lower", "upper"].map(|key| written(&json[key]))
}

#[track_caller]
fn assert_holds(quantity: &Quantity, truth: &RBig, tolerance: f64) {
    let [lower, upper] = bounds(quantity);
    assert!(lower <= *truth && *truth <= upper, "{truth} is outside {quantity:?}");
    assert!(quantity.relative_width().unwrap() <= tolerance, "{quantity:?}");
}

#[track_caller]
fn assert_is_root(std_dev: &Quantity, variance: &RBig) {
    let [lower, upper] = bounds(std_dev);
    assert!(
        lower.pow(2) <= *variance && *variance <= upper.pow(2),
        "{variance} is outside {std_dev:?}"
    );
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn deviations_and_signed_rewards_are_enclosed(rows in rows(), digits in 3..15) {
        let turns = |state: usize| RBig::from(rows[state].0);
        let means = totals(&rows, turns);
        let squares = totals(&rows, |state| turns(state) * (&means[state] + &means[state] - turns(state)));
        let (variance, pay) = (&squares[0] - means[0].pow(2), &totals(&rows, |state| rows[state].1.into())[0]);
        let model = as_chain(&rows);
        for method in [Method::Auto, Method::Iterative, Method::Exact] {
            let mut options = by(method);
            options.request.query.reward = Some("pay".to_owned());
            options.tolerance = 0.1_f64.powi(digits);
            let solution = match solve(&model, &options) {
                Err(error) if method == Method::Iterative => {
                    // The deviation must not be the reason.
                    options.request.only = vec![Key::ExpectedTurns, Key::Reward];
                    prop_assert!(solve(&model, &options).is_err(), "{}", error);
                    continue;
                }
                solution => solution.unwrap(),
            };
            assert_is_root(&solution.std_dev, &variance);
            prop_assert!(solution.std_dev.relative_width() <= Some(options.tolerance), "{}", method);
            assert_holds(&solution.reward.unwrap(), pay, options.tolerance);
        }
    }
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn changes_are_held_to_the_tolerance(text in board_text(2..30, 5)) {
        let Some(board) = playable(&text) else { return Ok(()) };
        let [exact, bounded] = [Method::Exact, Method::Auto].map(|method| each_effect(&board, &by(method)).unwrap().variants);
        for variant in bounded {
            let truth = &exact.iter().find(|other| other.cells == variant.cells).unwrap().change;
            if let (Some(Change::By(change)), Some(Change::By(truth))) = (variant.change, truth) {
                assert_holds(&change, &truth.exact().unwrap().to_string().parse().unwrap(), 1e-6);
            }
        }
    }

    /// One token wins in round 1, 2 or 3.
    #[test]
    fn races_are_enclosed(exponents in [0..250_u32, 0..250_u32], players in 1..40_u64) {
        let [first, second] = exponents.map(|exponent| format!("1e-{exponent}"));
        let model = board(&format!("goal = 3\ndie = [1]\n[dice]\n0 = {{ 1 = {first}, 3 = 1 }}\n1 = {{ 1 = {second}, 2 = 1 }}"));
        let lengths = distribution(&model, &race(Some(3), Some(players))).unwrap();
        let [first, second] = exponents.map(|exponent| RBig::ONE / (RBig::ONE + RBig::from(10).pow(exponent as _)));
        let outlasts = [RBig::ONE, first.clone(), first * second, RBig::ZERO].map(|chance| chance.pow(players as _));
        let race = lengths.race.unwrap();
        assert_holds(&race.expected_rounds.unwrap(), &(&outlasts[0] + &outlasts[1] + &outlasts[2]), 1e-6);
        for (pair, &chance) in outlasts.windows(2).zip(&race.pmf[1..]) {
            let error = chance * lengths.relative_error + lengths.absolute_error;
            let [lower, upper] = [chance - error, chance + error].map(|bound| RBig::try_from(bound).unwrap());
            prop_assert!((lower..=upper).contains(&(&pair[0] - &pair[1])));
        }
    }
}

proptest! {
    #![proptest_config(seeded(12))]

    /// With one chance to exit in every state the length is geometric, whatever the other moves are.
    #[test]
    fn the_shortcuts_for_expanders_are_enclosed(exit in 1..8_i32, spread in 0..200_u64, seed in 0..1000_u64) {
        const STATES: u64 = 20_000;
        let steps = 10_u64.pow(exit as u32);
        let step = |&state: &u64| {
            let scattered = |k: u64| ((state * (2 * k + 3) + seed) * (state + 7919 * k + 1) + k) % STATES;
            let tiny = format!("1e-{}", state % (spread + 1)).parse::<firstpass::Exact>().unwrap();
            let [tiny, rest] = [tiny.to_string(), (RBig::from(2) - tiny.to_string().parse::<RBig>().unwrap()).to_string()].map(|weight| weight.parse::<firstpass::Exact>().unwrap());
            let exit = format!("5/{}", steps - 1).parse().unwrap();
            let weights = [tiny, rest, 1.into(), 1.into(), 1.into()];
            match state {
                STATES => Step::end("out"),
                _ => Step::to((0..).map(scattered).zip(weights).chain([(STATES, exit)])),
            }
        };
        let (chain, _) = Chain::explore(1, &Budget::default(), step).unwrap();
        let solution = solve(&chain.into(), &by(Method::Iterative)).unwrap();
        assert_holds(&solution.expected_turns, &steps.into(), 1e-6);
        assert_is_root(&solution.std_dev, &(steps * (steps - 1)).into());
    }
}

#[test]
fn a_reward_that_nearly_cancels_gets_more_digits() {
    let table = "from,to,probability,pay\nplay,play,0.5,0\nplay,win,0.25,100000000000000008\nplay,lose,0.25,-1e17\n";
    let json = run(&["solve", "-", "--format", "csv", "--reward", "pay", "--json"], table).json();
    assert_close(json["reward"]["value"].as_f64().unwrap(), 4.0, 1e-6);
}

#[test]
fn a_fixed_length_has_no_deviation_and_takes_no_fractions() {
    for (text, turns) in [
        ("goal = 1e6\n[endings]\n1-6 = 'pit'", 1.0),
        ("goal = 1e6\ndie = [2]\n[dice]\n0 = [2, 'goto 1']\n1 = [3]", 5e5),
        ("goal = 9000\ndie = [1, '+2, skip']\novershoot = 'reroll'\n[dice]\n8998 = [1]", 9e3),
    ] {
        for method in [Method::Auto, Method::Direct, Method::Iterative, Method::Transfer] {
            let solution = solve(&board(text), &by(method)).unwrap();
            assert_encloses(&solution.expected_turns, turns);
            assert!(
                solution.std_dev.is_zero() && solution.notes.is_empty(),
                "{method}: {solution:?}"
            );
        }
    }
}

#[test]
fn rounding_on_paths_that_do_not_branch_is_counted() {
    // One lane takes 2^53 + 40,002 turns, and the other 2^53 + 500,000,002.
    let text = "goal = 40003\ndie = [1]\n[dice]\n0 = [1, 'goto 40002, skip 9007199754740992']\n40000 = ['+1, skip 9007199254740992']\n40001 = ['goto 40003']";
    for method in [Method::Direct, Method::Transfer] {
        assert_holds(&solve(&board(text), &by(method)).unwrap().std_dev, &249_980_000.into(), 1e-6);
    }
}

#[test]
fn a_deviation_that_stays_wide_is_shown_with_a_note() {
    // The variance is 1e-42.
    let solution = solved("goal = 1e18\ndie = { 1 = 1, 2 = 1e-60 }");
    assert_encloses(&solution.expected_turns, 1e18);
    assert_eq!(solution.std_dev.lower(), Some(0.0));
    assert!(solution.notes[0].contains("standard deviation is not proven"), "{:?}", solution.notes);
}

#[test]
fn the_deviation_of_a_long_walk_is_that_of_a_sum_of_waits() {
    // Each cell is left after a geometric number of turns, whose variance is 2.
    for (goal, method) in [(1e6, Method::Direct), (1e18, Method::Transfer)] {
        let solution = solve(&board(&format!("goal = {goal}\ndie = [0, 1]")), &by(method)).unwrap();
        assert_is_root(&solution.std_dev, &RBig::try_from(2.0 * goal).unwrap());
        assert!(solution.notes.is_empty());
    }
}

#[test]
fn changes_that_are_tiny_beside_the_mean_are_found() {
    let text = "goal = 60\ndie = [1, 2, 'goto 0', 'goto 0', 'goto 0', 'goto 0']\n[cells]\n57 = 'skip 3'\n58 = 'again'\n59 = 'skip'";
    let board: Board = text.parse().unwrap();
    let [exact, bounded] = [Method::Exact, Method::Auto]
        .map(|method| each_effect(&board, &by(method)).unwrap().variants);
    for (exact, bounded) in exact.iter().zip(&bounded) {
        let (Some(Change::By(exact)), Some(Change::By(bounded))) = (&exact.change, &bounded.change)
        else {
            panic!()
        };
        assert!(exact.value().abs() > 0.1);
        assert_holds(bounded, &exact.exact().unwrap().to_string().parse().unwrap(), 1e-6);
    }
}

#[test]
fn a_race_of_next_to_no_rounds_is_not_one_of_none() {
    let step = |&state: &u8| match state {
        0 => Step::to([(1, 1e-200), (2, 1.0)]).lasting(0),
        1 => Step::to([(2, 1.0)]),
        _ => Step::end("done"),
    };
    let model = Chain::explore(0, &Budget::default(), step).unwrap().0.into();
    let rounds =
        distribution(&model, &race(Some(3), Some(2))).unwrap().race.unwrap().expected_rounds;
    assert_eq!(format!("{:.6}", rounds.unwrap()), "1e-400");
}

#[test]
fn a_race_is_held_to_the_tolerance() {
    let mut options = race(None, Some(40));
    for (goal, tolerance) in [(3000, 1e-6), (100, 1e-12)] {
        options.tolerance = tolerance;
        let model = board(&format!("goal = {goal}\ndie = [1, 2, 3, 4, 5, '+6, again']"));
        let lengths = distribution(&model, &options).unwrap();
        assert!(lengths.relative_error <= tolerance);
        assert_close(lengths.players.unwrap().iter().sum(), 1.0, tolerance);
        assert!(lengths.race.unwrap().expected_rounds.unwrap().relative_width() <= Some(tolerance));
    }
    options.tolerance = 1e-17;
    assert_eq!(distribution(&board("goal = 9"), &options).unwrap_err().kind(), ErrorKind::Accuracy);
    let json = run(&["dist", "-", "--tolerance", "1e-14", "--json"], "goal = 50").json();
    assert!(json["relative_error"].as_f64() <= Some(1e-14));
}

#[test]
fn a_question_that_was_likely_not_meant_gets_a_note() {
    assert!(solved("goal = 5\nstart = 5").notes[0].contains("is an ending"));
    let ring = solved("ring = 1e18");
    assert!(ring.notes[0].contains("steady"));
    assert_eq!(ring.stuck.as_deref(), Some("0-999999999999999999"));
    let two_classes = read("two.csv", "from,to,p\na,b,1\nb,a,1\nc,d,1\nd,c,1\n");
    assert!(
        firstpass::steady(&two_classes, &Options::default()).unwrap().notes[0].contains("c, d")
    );
}
