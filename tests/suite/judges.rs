//! The two contest problems.

use crate::support::{read, run};

#[test]
fn the_known_cases_are_byte_exact_by_every_method() {
    for case in ["bet-basic", "bet-edges", "aeroplane-sample", "aeroplane-tie"] {
        let (problem, input) =
            (case.split('-').next().unwrap(), format!("tests/data/judge/{case}.in"));
        for method in ["auto", "direct", "exact", "dp"] {
            let judged = run(&["judge", problem, &input, "--method", method, "--check"], "");
            assert_eq!(
                (judged.status, judged.stdout),
                (0, read(&format!("tests/data/judge/{case}.out"))),
                "{case}, {method}"
            );
        }
    }
}

#[test]
fn sizes_beyond_the_contest_limits() {
    // A plain d6 board has E = 2N/7 + 10/21, up to a term that vanishes geometrically.
    assert_eq!(run(&["judge", "aeroplane"], "1000000 0").stdout, "285714.7619\n");
    // From 0, half the flips finish by a jump, and the others are caught between 2 and 4 for ever.
    assert_eq!(run(&["judge", "bet"], "1\n5 3000\n+5 0 -1 -2 0").stdout, "Push. 0.5000\n");
}

#[test]
fn a_chance_that_only_approaches_a_half_is_never_a_push() {
    // From 0 the token goes back to 0 or on to 2; from there it finishes, or is caught between 4 and 6.
    for turns in ["60", "100000", "1000000000000000000"] {
        let judged = run(&["judge", "bet"], format!("1\n7 {turns}\n-1 0 +5 0 -1 -2 0"));
        assert_eq!(judged.stdout, "Bet against. 0.5000\n", "{judged:?}");
    }
}

#[test]
fn the_cases_before_a_mistake_are_printed() {
    let judged = run(&["judge", "aeroplane"], format!("{}8 1\n5 3\n", "2 0\n".repeat(6)));
    judged.assert_fails(2, &["line 8", "case 7", "0 < X < Y <= N"]);
    assert_eq!(judged.stdout, "1.1667\n".repeat(6));
}

#[test]
fn mistakes_are_refused() {
    for (problem, input, fragments) in [
        ("aeroplane", "8 2\n1 4\n1 5", ["line 3", "two flights leave cell 1"]),
        ("aeroplane", "8 2\n1 4\n", ["line 2", "the input ends"]),
        ("aeroplane", "8 x", ["line 1", "whole number"]),
        ("aeroplane", "8 99999999999999", ["line 1", "the input ends"]),
        ("bet", "", ["line 1", "the number of cases"]),
        ("bet", "2\n1 1\n0\n", ["case 2", "the input ends"]),
        ("bet", "1\n1 1\n0\n1 1\n0", ["line 4", "follows the last"]),
        ("bet", "1\n2 1\n0 +2", ["line 3", "leaves the board"]),
        ("bet", "1\n2 1\n0 1", ["line 3", "should be 0, +n, -n or L"]),
    ] {
        run(&["judge", problem], input).assert_fails(2, &fragments);
    }
}
