//! `dist`: published figures, closed forms, and agreement with `solve`.

use firstpass::{Distribution, Method, Model, distribution, solve};
use proptest::prelude::*;
use serde_json::json;

use crate::random_boards::{board_text, playable};
use crate::support::{assert_close, assert_encloses, board, by, example, race, run, seeded};

const CHUTES: &str = "examples/chutes-and-ladders.toml";

fn tabulated(model: &Model, turns: Option<u64>, players: Option<u64>) -> Distribution {
    distribution(model, &race(turns, players)).unwrap()
}

/// The total, the mean and the variance of the games that end.
fn moments(pmf: &[f64]) -> (f64, f64, f64) {
    let total: f64 = pmf.iter().sum();
    let expected = |of: &dyn Fn(f64) -> f64| {
        (0..).zip(pmf).map(|(turn, chance)| of(f64::from(turn)) * chance).sum::<f64>() / total
    };
    let mean = expected(&|turn| turn);
    (total, mean, expected(&|turn| (turn - mean).powi(2)))
}

#[test]
fn chutes_and_ladders_has_its_published_figures() {
    let answer = run(&["dist", CHUTES, "--players", "2", "--json"], "").json();
    assert_eq!([&answer["shortest"], &answer["mode"], &answer["median"]], [7, 22, 32]);
    assert_eq!([&answer["quantiles"]["0.25"], &answer["quantiles"]["0.95"]], [22, 89]);
    assert_close(answer["players"][0].as_f64().unwrap(), 0.5079115938699343, 1e-14);
    assert_close(answer["players"][1].as_f64().unwrap(), 1.0 - 0.5079115938699343, 1e-14);
    assert!((1e-13..1e-12).contains(&answer["tail"].as_f64().unwrap()));
}

#[test]
fn a_geometric_game_keeps_its_digits_far_into_the_tail() {
    let model = board("goal = 1\ndie = [1, 0, 0]");
    let lengths = tabulated(&model, Some(1500), Some(3));
    assert_eq!(lengths.pmf.len(), 1501);
    assert!(lengths.relative_error < 1e-10 && lengths.absolute_error < 1e-300);
    let miss = 2.0_f64 / 3.0;
    for turn in [1, 2, 100, 1500] {
        assert_close(lengths.pmf[turn as usize], miss.powi(turn - 1) / 3.0, 1e-12);
        assert_close(lengths.survival()[turn as usize], miss.powi(turn), 1e-12);
    }
    for (seat, nineteenths) in lengths.players.unwrap().into_iter().zip([9.0, 6.0, 4.0]) {
        assert_close(seat, nineteenths / 19.0, 1e-14);
    }
    let race = lengths.race.unwrap();
    assert_encloses(&race.expected_rounds.unwrap(), 27.0 / 19.0);
    assert_close(race.pmf[2], 8.0 / 27.0 * 19.0 / 27.0, 1e-14);
    assert_eq!((race.median, race.quantiles.at(0.99)), (Some(1), Some(4)));
}

#[test]
fn a_quantile_on_a_tie_is_settled_exactly() {
    // The length is uniform on 1 to 20, so every level from 0.05 on is met exactly.
    let faces: Vec<_> = (1..=20).map(|cell| format!("'goto {cell}'")).collect();
    let model = board(&format!("goal = 20\ndie = [1]\ndice = {{ 0 = [{}] }}", faces.join(",")));
    let lengths = tabulated(&model, None, None);
    let turns: Vec<_> = lengths.quantiles.iter().map(|(_, turn)| turn.unwrap()).collect();
    assert_eq!(turns, [1, 1, 2, 5, 10, 15, 18, 19, 20]);
    assert_eq!(lengths.mode, Some(1));

    let just_short = board("goal = 1\ndie = { '+1' = 1, stay = '1.00000000000000000001' }");
    assert_eq!(tabulated(&just_short, None, None).median, Some(2));
    // Half of all games end, but never by any one turn.
    let half = board("goal = 2\ndie = [2, 1, 0]\ndice = { 1 = [0] }");
    assert_eq!(tabulated(&half, Some(100), None).median, None);
}

#[test]
fn a_short_table_says_only_what_is_known() {
    let lengths = tabulated(&example("chutes-and-ladders"), Some(3), Some(2));
    assert_eq!((lengths.pmf.len(), lengths.median), (4, None));
    assert_eq!((lengths.shortest, lengths.mode), (Some(7), Some(22)));
    assert_close(lengths.tail, 1.0, 1e-14);
    assert_eq!(lengths.players.unwrap(), [0.0, 0.0]);
    assert!(lengths.race.unwrap().expected_rounds.is_none());
    assert_eq!(tabulated(&example("back-to-start"), Some(100), None).mode, None);
}

#[test]
fn games_that_may_never_end_are_tabulated() {
    let wall = run(&["dist", "examples/snake-wall.toml", "--players", "2", "--json"], "").json();
    assert_eq!([&wall["tail"], &wall["stuck"]], [1.0, 1.0]);
    assert!(wall["shortest"].is_null() && wall["mode"].is_null() && wall["median"].is_null());
    assert_eq!(wall["players"], json!([0.0, 0.0]));

    let lengths = tabulated(&board("goal = 2\ndie = [2, 1, 1]\ndice = { 1 = [0] }"), None, Some(2));
    assert_close(lengths.stuck.unwrap(), 2.0 / 3.0, 1e-15);
    assert_eq!((lengths.quantiles.at(0.25), lengths.median), (Some(1), None));
    assert_close(lengths.players.unwrap()[1], 2.0 / 9.0, 1e-15);
    assert!(lengths.race.unwrap().expected_rounds.unwrap().is_infinite());
}

#[test]
fn a_game_of_no_turns_is_won_by_the_first_seat() {
    let lengths = tabulated(&board("goal = 0"), None, Some(2));
    assert_eq!((&lengths.pmf[..], lengths.mode), (&[1.0][..], Some(0)));
    assert_eq!(lengths.players.unwrap(), [1.0, 0.0]);
}

#[test]
fn the_shortest_game_is_found_however_unlikely() {
    let lengths = tabulated(&board("goal = 3000"), None, None);
    assert_eq!((lengths.shortest, lengths.pmf[500]), (Some(500), 0.0));
    assert!(lengths.absolute_error > 0.0);
}

#[test]
fn plain_stretches_give_the_same_table_as_any_other_cells() {
    // With a coin, 2000 cells take at most t turns when t tosses show at least 2000 - t twos.
    let lengths = tabulated(&board("goal = 2000\ndie = 'coin'"), None, None);
    let mut binomial = vec![0.5_f64.powi(1000)];
    (0..1330)
        .for_each(|twos| binomial.push(binomial[twos] * (1330 - twos) as f64 / (twos + 1) as f64));
    let enough: f64 = binomial[670..].iter().sum::<f64>() * 0.5_f64.powi(330);
    assert_close(lengths.cumulative()[1330], enough, 1e-11);

    let rules = "goal = 4000\ndie = [-2, 0, 3, 5, 300]\ncells = { 1500 = 'skip 2', 2100 = 'again', 3000 = 'goto 700' }";
    let solution = solve(&board(rules), &by(Method::Direct)).unwrap();
    let (_, mean, variance) = moments(&tabulated(&board(rules), None, None).pmf);
    assert_close(mean, solution.expected_turns.value(), 1e-10);
    assert_close(variance.sqrt(), solution.std_dev.value(), 1e-8);
}

#[test]
fn a_long_board_is_tabulated_from_its_beginning() {
    let model = board("goal = 1e18\ndie = 'coin'\nendings = { 2 = 'pit' }");
    let lengths = tabulated(&model, Some(50), None);
    assert_eq!((&lengths.pmf[..4], lengths.tail), (&[0.0, 0.5, 0.25, 0.0][..], 0.25));
    assert_eq!((lengths.shortest, lengths.stuck), (Some(1), None));
}

#[test]
fn what_cannot_be_tabulated_is_refused_with_advice() {
    run(&["dist", "examples/back-to-start.toml"], "").assert_fails(3, &["too long", "--turns"]);
    run(&["dist", "-"], "goal = 1e18").assert_fails(3, &["too long", "solve --within"]);
    let long_wait = "goal = 2\ndie = 'coin'\ncells = { 1 = 'skip 1000000000000' }";
    run(&["dist", "-"], long_wait).assert_fails(3, &["too long"]);
    run(&["dist", CHUTES, "--turns", "1e18"], "").assert_fails(3, &["memory", "fewer"]);
    run(&["dist", CHUTES, "--players", "0"], "").assert_fails(2, &["from 1 to 1000 players"]);
}

#[test]
fn the_csv_has_a_row_a_turn() {
    let run = run(&["dist", "-", "--csv", "--players", "2"], "goal = 2\ndie = 'coin'");
    let rows = "0,0.0,0.0,1.0,0.0\n1,0.5,0.5,0.5,0.75\n2,0.5,1.0,0.0,0.25\n";
    assert_eq!(run.stdout, format!("turn,probability,cumulative,tail,race_probability\n{rows}"));
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn mean_and_variance_match_solve(text in board_text(2..50, 8), players in 1..5_u64) {
        let Some(board) = playable(&text) else { return Ok(()) };
        let model = Model::from(board);
        let solution = solve(&model, &by(Method::Direct)).unwrap();
        let mean = solution.expected_turns_if_finished.as_ref().unwrap_or(&solution.expected_turns);
        prop_assume!(mean.is_infinite() || mean.value() < 1000.0);
        let lengths = tabulated(&model, None, Some(players));
        let (total, table_mean, variance) = moments(&lengths.pmf);
        assert_close(total + lengths.tail, 1.0, 1e-11);
        assert_close(total, solution.finish_probability.value(), 1e-10);
        prop_assert!((lengths.tail - solution.never_probability.value()).abs() < 1e-10);
        if total > 0.0 {
            assert_close(table_mean, mean.value(), 1e-8);
            prop_assert_eq!(lengths.shortest, (0..).zip(&lengths.pmf).find(|entry| *entry.1 > 0.0).map(|entry| entry.0));
        }
        if solution.never_probability.is_zero() {
            let expected = solution.std_dev.value().powi(2);
            prop_assert!((variance - expected).abs() <= 1e-7 * expected + 1e-12, "{variance} {expected}");
        }
        let (seats, race) = (lengths.players.unwrap(), lengths.race.unwrap());
        assert_close(seats.iter().sum::<f64>() + race.tail, 1.0, 1e-10);
        prop_assert!(seats.is_sorted_by(|earlier, later| earlier * (1.0 + 1e-12) >= *later));
    }
}
