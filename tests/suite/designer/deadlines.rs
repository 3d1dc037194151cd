//! The chance of finishing within very many turns.

use firstpass::{ErrorKind, Method, Model, Quantity, Result, solve};

use crate::support::{assert_close, board, by, example};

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
