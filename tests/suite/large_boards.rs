//! Boards large enough for each path of the direct method, against closed forms and the DP.

use firstpass::{Method, Solution, solve};
use proptest::prelude::*;

use crate::random_boards::{board_text, playable};
use crate::support::{
    assert_close, assert_encloses, assert_right_beyond_doubles, board, by, seeded,
};

fn direct(text: &str) -> Solution {
    solve(&board(text), &by(Method::Direct)).unwrap()
}

#[test]
fn a_long_plain_board() {
    let solution = direct("goal = 1000000");
    assert_encloses(&solution.expected_turns, 2e6 / 7.0 + 10.0 / 21.0);
    // Renewal theory: the variance is N s^2 / m^3 + O(1), with m = 7/2 and s^2 = 35/12.
    assert_close(solution.std_dev.value().powi(2), 1e6 * (35.0 / 12.0) / 3.5_f64.powi(3), 1e-5);
}

#[test]
fn fair_gamblers_ruin() {
    let (n, k) = (300_000.0, 100_000.0);
    let solution = direct("goal = 300000\nstart = 100000\ndie = [-1, 1]\n[endings]\n0 = 'ruin'");
    assert_encloses(&solution.expected_turns, k * (n - k));
    assert_encloses(solution.ending("goal").unwrap(), k / n);
    assert_close(
        solution.std_dev.value().powi(2),
        k * (n - k) * (k * k + (n - k) * (n - k) - 2.0) / 3.0,
        1e-9,
    );
}

#[test]
fn one_snake_over_the_whole_board() {
    // The walk lands on a far cell with chance 2/7, so it crosses the board 7/5 times.
    let solution = direct("goal = 700000\n[jumps]\n699000 = 0");
    let (failed, full) = (2.0 * 699_000.0 / 7.0, 2.0 * 700_000.0 / 7.0);
    assert_close(solution.expected_turns.value(), 0.4 * failed + full, 1e-5);
}

#[test]
fn snakes_under_a_wide_die() {
    // Each snake is met with chance 2/101, so it is taken 2/99 times. A plain board of N cells takes
    // 2N/101 + 66/101 turns, by the mean excess of a renewal process.
    let solution = direct("goal = 200000\ndie = 'd100'\n[jumps]\n190000 = 100000\n95000 = 5000");
    let cells = 200_000.0 + 2.0 * (2.0 / 99.0) * 90_000.0;
    assert_close(solution.expected_turns.value(), (2.0 * cells + 66.0) / 101.0, 1e-11);
    assert!(solution.effort.fill < 1000, "the cycles were not torn: {:?}", solution.effort);
}

#[test]
fn bounds_beyond_doubles_on_a_long_cycle() {
    let mut options = by(Method::Direct);
    options.tolerance = 1e-18;
    let text = "goal = 30000\nstart = 10000\ndie = [-1, 1]\n[endings]\n0 = 'ruin'";
    let solution = solve(&board(text), &options).unwrap();
    assert!(solution.expected_turns.relative_width() < Some(1e-18));
    assert_encloses(&solution.expected_turns, 2e8);
    assert_encloses(solution.ending("goal").unwrap(), 1.0 / 3.0);
    assert_close(solution.std_dev.value().powi(2), 2e8 * (5e8 - 2.0) / 3.0, 1e-14);

    let exact = solve(&board(text), &by(Method::Exact)).unwrap();
    for (narrow, exact, fraction) in [
        (&solution.expected_turns, &exact.expected_turns, "200000000"),
        (solution.ending("goal").unwrap(), exact.ending("goal").unwrap(), "1/3"),
    ] {
        assert_eq!(exact.exact().unwrap().to_string(), fraction);
        assert_right_beyond_doubles(narrow, exact, 1e-18);
    }
}

#[test]
fn a_die_as_wide_as_the_board() {
    // With N sides and N cells, E = (1 + 1/N)^(N - 1).
    let solution = direct("goal = 100000\ndie = 'd100000'");
    assert_close(solution.expected_turns.value(), (99_999.0 * 1e-5_f64.ln_1p()).exp(), 1e-10);
    assert!(solution.transitions < 1_000_000);
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn long_cycles_agree_with_the_dp(text in board_text(300..900, 14)) {
        let Some(board) = playable(&text) else { return Ok(()) };
        let mut options = by(Method::Direct);
        options.check = true;
        let check = solve(&board.into(), &options).unwrap().check.unwrap();
        prop_assert!(check.agrees, "{check:#?}");
    }
}
