//! The chance of finishing within very many turns.

use firstpass::{ErrorKind, Method, Model, Quantity, Result, solve};

use crate::support::{assert_close, board, by, example, run};

const EXA: u64 = 1_000_000_000_000_000_000;

fn within(model: &Model, turns: u64) -> Result<Quantity> {
    let mut options = by(Method::Direct);
    options.request.within = Some(turns.into());
    Ok(solve(model, &options)?.within.unwrap().probability)
}

#[track_caller]
fn assert_proves(chance: &Quantity, expected: f64) {
    assert_close(chance.value(), expected, 1e-14);
    assert!(chance.relative_width().unwrap() < 1e-9);
    assert!(chance.lower().unwrap() <= expected * (1.0 + 1e-15));
    assert!(chance.upper().unwrap() >= expected * (1.0 - 1e-15));
}

/// The chance of a success in so many tries.
fn geometric(chance: f64, tries: u64) -> f64 {
    -(tries as f64 * (-chance).ln_1p()).exp_m1()
}

#[test]
fn a_rare_exit_is_geometric() {
    let model = board("goal = 1\ndie = { '+1' = 1, stay = 999999999999999999 }");
    for turns in [1_000_000_007, EXA, u64::MAX] {
        assert_proves(&within(&model, turns).unwrap(), geometric(1e-18, turns));
    }
}

#[test]
fn lost_turns_and_extra_rolls_count_in_a_power() {
    // A try takes 5 turns and is rolled in the first; rolling again changes nothing.
    let model = board("goal = 1\ndie = { '+1' = 1, 'skip 4' = 999999999999999999, again = 5e17 }");
    assert_proves(&within(&model, EXA).unwrap(), geometric(1e-18, EXA / 5));
    // One more turn is one more try.
    let turns = 5_000_000_001;
    assert_proves(&within(&model, turns).unwrap(), geometric(1e-18, turns / 5 + 1));
}

#[test]
fn a_very_long_game_ends_at_the_rate_of_its_mean() {
    // Rounds are short beside the mean, so P(T <= t) = t / mean, but for a relative t / mean + 40 / t.
    let model = example("back-to-start");
    let mean = solve(&model, &by(Method::Exact)).unwrap().expected_turns.value();
    assert_close(within(&model, EXA).unwrap().value(), EXA as f64 / mean, 1e-12);
}

#[test]
fn a_hundred_cells_are_squared() {
    // 99 certain steps, and then a rare one.
    let model = board("goal = 100\ndie = [1]\ndice = { 99 = { '+1' = 1, stay = 1e18 } }");
    assert_proves(&within(&model, EXA).unwrap(), geometric(1e-18, EXA - 99));
}

#[test]
fn a_long_wait_ends_on_its_turn() {
    let model = board("goal = 2\ndie = 'coin'\ncells = { 1 = 'skip 1000000000000000000' }");
    assert_eq!(within(&model, EXA + 1).unwrap().value(), 0.5);
    assert_eq!(within(&model, EXA + 2).unwrap().value(), 1.0);
    // Nineteen such waits last past the last turn that can be asked for.
    let model = board("goal = 20\ndie = ['+1, skip 1000000000000000000']");
    assert!(within(&model, u64::MAX).unwrap().is_zero());
}

#[test]
fn a_late_limit_on_a_large_board_needs_no_walk() {
    assert_proves(&within(&board("goal = 200000"), EXA).unwrap(), 1.0);
    assert!(within(&board("goal = 200000"), 33_333).unwrap().is_zero());
}

#[test]
fn a_slow_game_with_long_waits_is_refused_with_advice() {
    let model = board("goal = 1\ndie = { '+1' = 1, 'skip 5000' = 1e18 }");
    let error = within(&model, EXA).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Limit);
    assert!(error.cause().contains("ask for fewer turns"), "{error}");
}

#[test]
fn a_deadline_after_the_longest_game_is_met_for_certain() {
    let model = board("goal = 300\ndie = [1, 2, 3]\novershoot = 'finish'");
    assert_eq!(within(&model, 300).unwrap().lower(), Some(1.0));
    assert!(within(&model, 299).unwrap().lower() < Some(1.0));
}

#[test]
fn a_drawn_start_and_a_discount_reach_a_late_deadline() {
    let command = "solve tests/data/play/two.csv --reward r --discount 1e-9 --within 1e9 --json \
                   --from a=1 --from b=1";
    let found = run(&Vec::from_iter(command.split_whitespace()), "").json();
    // The walk is in a with the chance 2/3 - (-1/2)^t / 6.
    let discounted_turns = (1e9 + 1.0) * -(-1e9 * 1e-9_f64.ln_1p()).exp_m1();
    let truth = 2.0 / 3.0 * discounted_turns - 1.0 / 9.0;
    assert_close(found["within"]["reward"]["value"].as_f64().unwrap(), truth, 1e-14);
}

#[test]
fn long_stays_are_squared_for_rewards_and_traces() {
    // A round is three turns in state 0, which earns 5, then 2 earned in no time, then one turn in state 2.
    let text = "@type: DTMC\n@reward_models\nturns pay\n@nr_states\n3\n@model\n\
                state 0 [3, 5] init\naction 0 [0, 0]\n1 : 1\n\
                state 1 [0, 2]\naction 0 [0, 0]\n2 : 1\n\
                state 2 [1, 0]\naction 0 [0, 0]\n0 : 1\n";
    let ask = |command: String| {
        let command = format!("{command} - --format drn --json");
        run(&Vec::from_iter(command.split(' ')), text).json()
    };
    for (more, earned, state) in [(0, 0.0, 0), (1, 5.0, 0), (2, 5.0, 0), (3, 7.0, 2)] {
        let turns = 4_000_000_000_u64 + more;
        let found = ask(format!("solve --reward pay --within {turns}"));
        assert_eq!(found["within"]["reward"]["value"], 7e9 + earned);
        let trace = ask(format!("trace --turns {turns} --every 1e9"));
        assert_eq!(trace["chances"].as_array().unwrap().last().unwrap()[state], 1.0);
    }
}
