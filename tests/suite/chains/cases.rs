//! The kinds of chain on which other solvers go wrong, and the rules that all formats share.

use super::{fractions, piped, solve_text, summary};
use crate::support::assert_close;

fn case(command: &str, name: &str, flags: &str) -> crate::support::Run {
    piped(&format!("{command} tests/data/chains/{name}.csv --json {flags}"), "")
}

#[test]
fn hard_chains_are_solved_exactly_and_in_doubles() {
    let haddad_monmege = format!("100: {}; 0=7/10 200=3/10", 3 * (1_u128 << 99) - 2);
    for (name, exact, turns, ending, chance) in [
        ("haddad-monmege-100", &*haddad_monmege, 3.0 * 2_f64.powi(99), "0", 0.7),
        ("tiny-exit", "0: 50000000000000000000; 2=1/4 3=3/4", 5e19, "2", 0.25),
        ("slow-leak", "0: 10000000; 1=1/2 2=1/2", 1e7, "1", 0.5),
        ("rounded", "0: 3/2; 1=1/2 2=1/2", 1.5, "1", 0.5),
    ] {
        assert_eq!(summary(&case("solve", name, "--exact")), exact);
        let rounded = case("solve", name, "");
        assert_eq!(rounded.stderr.contains("warning"), name == "rounded", "{rounded:?}");
        assert_close(rounded.json()["expected_turns"]["value"].as_f64().unwrap(), turns, 1e-13);
        assert_close(rounded.json()["endings"][ending]["value"].as_f64().unwrap(), chance, 1e-13);
    }
    assert_eq!(summary(&case("solve", "two-classes", "--exact")), "0: inf; 3=3/4");
}

#[test]
fn periodic_and_reducible_chains_have_long_run_shares() {
    for (name, shares) in [
        ("two-classes", "0=0 1=1/8 2=1/8 3=3/4"),
        ("periodic", "0=1/8 1=1/2 2=3/8"),
        ("near-uncoupled", "0=3/8 1=3/8 2=1/8 3=1/8"),
    ] {
        assert_eq!(fractions(&case("steady", name, "--exact").json()["steady"]), shares);
    }
    let share = &case("steady", "near-uncoupled", "").json()["steady"]["2"];
    assert!(share["lower"].as_f64() <= Some(0.125) && Some(0.125) <= share["upper"].as_f64());
    assert_close(share["value"].as_f64().unwrap(), 0.125, 1e-14);
}

#[test]
fn a_matrix_by_columns_needs_transposing() {
    case("solve", "by-column", "").assert_fails(2, &["by-column.csv, line 2", "--transpose"]);
    assert_eq!(summary(&case("solve", "by-column", "--transpose --exact")), "0: 2; 1=1");
    case("solve", "periodic", "--transpose").assert_fails(2, &["leave out --transpose"]);
}

#[test]
fn a_row_is_rescaled_only_if_rounding_explains_its_sum() {
    let with = |second: &str, flags| {
        solve_text("csv", flags, &format!("from,to,p\na,b,0.5\na,c,{second}"))
    };
    assert_eq!(with("0.5000000001", "").stderr, "");
    let rescaled = with("0.49", "");
    assert_eq!(summary(&rescaled), "a: 1; b=50/99 c=49/99");
    assert!(rescaled.stderr.contains("\"a\" sums to 0.99"), "{rescaled:?}");
    with("0.48", "").assert_fails(2, &["line 2", "\"a\" sums to 0.98", "--normalize"]);
    with("0.495", "").assert_fails(2, &["\"a\" sums to 0.995", "--rest lost"]);
    assert_eq!(summary(&with("1.5", "--normalize")), "a: 1; b=1/4 c=3/4");

    let several = solve_text("csv", "", "a,b,.333\na,c,.666\nb,c,.667\nb,d,.167\nb,e,.167");
    assert_eq!(several.stderr.lines().count(), 1);
    assert!(several.stderr.contains("2 rows were rescaled"), "{several:?}");
}

#[test]
fn no_state_becomes_absorbing_by_rescaling() {
    for stays in ["0.99", "0.9999999999"] {
        solve_text("csv", "", &format!("from,to,p\na,b,1\nb,b,{stays}"))
            .assert_fails(2, &["--rest"]);
    }
    assert_eq!(solve_text("csv", "", "from,to,p\na,b,1\nb,b,0.5\nb,b,1/2").stderr, "");
}

#[test]
fn targets_replace_the_endings() {
    let die =
        |flags: &str| piped(&format!("solve tests/data/chains/die.drn --exact --json {flags}"), "");
    assert_eq!(summary(&die("--target 12 --target six --target 1")), "0: inf; 12=1/6 six=0 1=1/2");
    assert_eq!(summary(&die("--from 3 --target 1 --target one")), "3: 1; 1=1/2 one=1/2");
    let uncertain = die("--target six --reward flips");
    assert!(uncertain.json().get("reward").is_none() && uncertain.stderr.contains("no total"));
    die("--target seven").assert_fails(2, &["\"seven\" matches no state", "0-12", "\"six\""]);
    die("--from 13").assert_fails(2, &["--from \"13\""]);
    die("--reward cost").assert_fails(2, &["\"cost\"", "\"flips\""]);
}

#[test]
fn a_board_takes_a_start_and_no_flag_of_chains() {
    let board = "goal = 2\ndie = 'coin'";
    assert_eq!(summary(&solve_text("toml", "--from 1", board)), "1: 1; goal=1");
    solve_text("toml", "--from 3", board).assert_fails(2, &["not a cell", "0-2"]);
    for flag in ["--normalize", "--transpose", "--target 1", "--layout edges"] {
        solve_text("toml", flag, board).assert_fails(2, &[&flag[..8], "applies only"]);
    }
    solve_text("csv", "--set die=d8", "a,b,1").assert_fails(2, &["--set applies only to boards"]);
}

#[test]
fn a_hundred_thousand_endings_all_get_their_chance() {
    const ENDINGS: u64 = 100_000;
    let rows: String = (1..=ENDINGS).map(|to| format!("0,{to},{to}\n")).collect();
    let json = piped("solve - --format csv --normalize --json", &rows).json();
    assert_eq!(json["endings"].as_object().unwrap().len() as u64, ENDINGS);
    for ending in [1, 777, ENDINGS] {
        let chance = json["endings"][ending.to_string()]["value"].as_f64().unwrap();
        assert_close(chance, 2.0 * ending as f64 / (ENDINGS * (ENDINGS + 1)) as f64, 1e-12);
    }
    piped("states - --format csv --normalize --max-memory 4G", &rows)
        .assert_fails(3, &["100000 endings", "--target"]);
}
