//! Boards with known answers: the examples, and each rule by itself.

use firstpass::{Method, solve};
use serde_json::Value;

use crate::support::{assert_close, assert_encloses, board, by, example, read, run, solved};

/// Compares every quantity that `expected` has.
fn assert_matches(actual: &Value, expected: &Value, tolerance: f64) {
    for (key, expected) in expected.as_object().unwrap() {
        match (key.as_str(), expected) {
            ("exact", _) => {}
            ("std_dev", _) => assert_matches(&actual[key], expected, 1e-9),
            (_, Value::Object(_)) => assert_matches(&actual[key], expected, tolerance),
            (_, Value::Number(number)) => {
                assert_close(actual[key].as_f64().unwrap(), number.as_f64().unwrap(), tolerance)
            }
            _ => assert_eq!(&actual[key], expected),
        }
    }
}

#[test]
fn the_examples_match_exact_arithmetic_and_the_dp() {
    let cases: Value = serde_json::from_str(&read("tests/data/boards.json")).unwrap();
    for (file, expected) in cases.as_object().unwrap() {
        let (file, turns) = (format!("examples/{file}"), expected["within"]["turns"].to_string());
        let actual = run(&["solve", &file, "--within", &turns, "--check", "--json"], "").json();
        assert_matches(&actual, expected, 1e-12);
        assert_eq!(actual["check"]["agrees"], true, "{file}");
    }
}

#[test]
fn chutes_and_ladders_under_other_rules() {
    for (setting, mean) in [
        ("overshoot=finish", 35.834938413695),
        ("overshoot=bounce", 43.324597441727),
        ("die=d15", 25.805895077075),
    ] {
        let json =
            run(&["solve", "examples/chutes-and-ladders.toml", "--set", setting, "--json"], "")
                .json();
        assert_close(json["expected_turns"]["value"].as_f64().unwrap(), mean, 1e-12);
    }
}

/// Each mean is worked out by hand from the rules.
#[test]
fn each_rule_by_itself() {
    for (text, mean) in [
        ("goal = 0", 0.0),
        ("goal = 5\nstart = 3\n[endings]\n3 = 'home'", 0.0),
        ("goal = 1\novershoot = 'stay'", 6.0),
        ("goal = 1\novershoot = 'reroll'", 1.0),
        ("goal = 1\novershoot = 'bounce'", 6.0),
        ("goal = 2\novershoot = 'reroll'", 1.5),
        // With no face left the roll stays, and its rider still counts.
        ("goal = 2\ndie = [1, 2]\novershoot = 'reroll'\n[cells]\n1 = '+5, skip 2'", 2.5),
        ("goal = 2\ndie = [1]\n[cells]\n1 = 'skip 3'", 5.0),
        ("goal = 2\ndie = [1]\n[cells]\n1 = 'again'", 1.0),
        ("goal = 2\ndie = ['+1, again']\n[cells]\n1 = 'skip'", 3.0),
        ("goal = 1\ndie = ['+1, skip 9']", 1.0),
        ("goal = 3\ndie = ['+1, skip']\n[jumps]\n1 = 3", 5.0),
        ("goal = 4\ndie = [1]\n[jumps]\n1 = 2\n2 = 4", 3.0),
        ("goal = 4\ndie = [1]\nchain = true\n[jumps]\n1 = 2\n2 = 4", 1.0),
        ("goal = 2\ndie = [1]\n[jumps]\n0 = 2", 2.0),
        ("goal = 9\ndie = [-1]\n[jumps]\n0 = 9", 1.0),
        ("goal = 1\ndie = [0, 1]\n[jumps]\n0 = 1", 2.0),
        ("goal = 1\ndie = { 'stay' = 0.1, '+1' = '2/5' }", 1.25),
        ("goal = 1\ndie = ['again', 'stay', 1]", 2.0),
        ("goal = 3\ndie = [1]\n[dice]\n0-1 = [2]", 2.0),
        ("ring = 5\ndie = [-2]\n[endings]\n1 = 'end'", 2.0),
        ("ring = 2\ndie = 'd1000'\n[endings]\n1 = 'odd'", 2.0),
        ("goal = 3\ndie = '3d1'", 1.0),
    ] {
        for method in [Method::Direct, Method::Exact, Method::Dp] {
            let solution = solve(&board(text), &by(method)).unwrap();
            assert!(
                (solution.expected_turns.value() - mean).abs() < 1e-13,
                "{method}: {text}: {solution:?}"
            );
        }
    }
}

#[test]
fn a_game_that_may_never_end_says_where_it_sticks() {
    let stuck = |name| solve(&example(name), &by(Method::Auto)).unwrap().stuck;
    assert_eq!(stuck("one-way-out").as_deref(), Some("19"));
    assert_eq!(stuck("snake-wall").as_deref(), Some("0-10"));
    assert_eq!(stuck("chutes-and-ladders"), None);
    assert_eq!(solved("ring = 40").never_probability.value(), 1.0);
}

#[test]
fn a_game_of_fixed_length_has_no_spread() {
    let text = "goal = 30\ndie = { '+1' = 0.3, 'stay, again' = 0.7 }";
    assert!(solved(text).std_dev.is_zero());
    assert_encloses(&solved(text).expected_turns, 30.0);
}

#[test]
fn a_tiny_spread_beside_a_large_mean_is_found() {
    // One more turn with chance p = 1e-60 / (1 + 1e-60): the variance is p (1 - p).
    let solution = solved(
        "goal = 3\ndie = [1]\n[cells]\n1 = 'skip 1000000000000'\n2 = { stay = 1, skip = 1e-60 }",
    );
    assert_close(solution.std_dev.value(), 1e-30, 1e-9);
}

#[test]
fn results_beyond_doubles_keep_their_size() {
    // 700 successes in a row at 1/10 each take (10^701 - 10) / 9 turns.
    let streak = solved("goal = 700\ndie = { '+1' = 1, 'goto 0' = 9 }");
    assert_eq!(format!("{:.9}", streak.expected_turns), "1.11111111e700");
    assert_eq!(format!("{:.9}", streak.std_dev), "1.11111111e700");
    let gauntlet =
        solved("goal = 701\nstart = 1\ndie = { '+1' = 1, 'goto 0' = 9 }\n[endings]\n0 = 'out'");
    assert_eq!(format!("{:.9}", gauntlet.ending("goal").unwrap()), "1e-700");
}
