//! The effect of a cell that ends the game: its assignments are carried out, its moves and riders are not.

use crate::support::{assert_close, run};

/// The exact turns and prize are these, and the direct DP and the simulation agree.
#[track_caller]
fn assert_game(rules: &str, turns: &str, prize: &str) {
    let text = format!("totals = ['prize']\n{rules}");
    let answer = run(&["solve", "-", "--exact", "--check", "--json"], &text).json();
    assert_eq!(answer["expected_turns"]["exact"], turns);
    assert_eq!(answer["totals"]["prize"]["exact"], prize);
    let sampled = run(&["solve", "-", "--method", "simulate", "--json"], &text).json();
    let value = |answer: &serde_json::Value| answer["totals"]["prize"]["value"].as_f64().unwrap();
    assert_close(value(&sampled), value(&answer), 0.02);
}

#[test]
fn the_goal_pays_once_however_it_is_overshot() {
    for (overshoot, turns) in [("finish", "1"), ("stay", "2"), ("bounce", "2"), ("reroll", "1")] {
        let rules = format!("goal = 1\ndie = 'coin'\novershoot = '{overshoot}'");
        assert_game(&format!("{rules}\ncells = {{ 1 = 'prize += 100' }}"), turns, "100");
    }
}

#[test]
fn moves_and_riders_are_not_carried_out() {
    for rest in ["goto 0", "-1, again", "skip 5", "goto cell + 1"] {
        assert_game(
            &format!("goal = 2\ndie = [1]\ncells = {{ 2 = 'prize += 7, {rest}' }}"),
            "2",
            "7",
        );
    }
    for die in ["+1, skip 3", "+1, again"] {
        assert_game(&format!("goal = 1\ndie = '{die}'\ncells = {{ 1 = 'prize += 7' }}"), "1", "7");
    }
}

#[test]
fn each_ending_pays_its_own_and_reads_the_counters() {
    let rules = "goal = 2\ncounters = { n = 9 }\ndie = ['+1, n = 3', '+2, n = 5']\n\
                 endings = { 1 = 'pit' }\ncells = { 1 = 'prize -= n, n = 0', 2 = 'prize += 2 * n' }";
    assert_game(rules, "1", "7/2");
}

#[test]
fn the_effect_may_be_random_or_chosen() {
    let random = "goal = 1\ncells = { 1 = { 'prize += 8' = 1, 'goto 0' = 3 } }";
    assert_game(random, "1", "2");
    let chosen = "goal = 1\ndie = '+1, again'\nmaximize = 'prize'\n\
                  cells = { 1 = { choose = ['prize += 2', ['prize += 6, -1', 'stay']] } }";
    assert_game(chosen, "1", "3");
}

#[test]
fn it_fires_only_when_any_effect_would() {
    let rules = "goal = 5\ndie = [1]\njumps = { 1 = 5 }\ncells = { 5 = 'prize += 1' }";
    assert_game(rules, "1", "0");
    assert_game(&format!("chain = true\n{rules}"), "1", "1");
}
