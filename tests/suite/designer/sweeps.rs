//! `sweep`: grids of variants, and effects ranked.

use std::collections::HashMap;

use crate::support::{assert_close, run};

const CHUTES: &str = "examples/chutes-and-ladders.toml";

type Row = HashMap<String, String>;

fn rows(text: &str) -> Vec<Row> {
    csv::Reader::from_reader(text.as_bytes()).deserialize().map(Result::unwrap).collect()
}

fn number(row: &Row, column: &str) -> f64 {
    row[column].parse().unwrap()
}

fn column<'a>(rows: &'a [Row], name: &str) -> Vec<&'a str> {
    rows.iter().map(|row| row[name].as_str()).collect()
}

#[test]
fn the_quickest_die_for_chutes_and_ladders_is_a_d15() {
    let dice: Vec<_> = (2..=17).map(|sides| format!("d{sides}")).collect();
    let answer = run(&["sweep", CHUTES, "--vary", &format!("die={}", dice.join(","))], "");
    assert!(answer.stdout.starts_with("die,expected_turns,"), "{answer:?}");
    let rows = rows(&answer.stdout);
    assert_eq!(column(&rows, "die"), dice);
    let turns = |row: &Row| number(row, "expected_turns");
    let best = rows.iter().min_by(|a, b| turns(a).total_cmp(&turns(b))).unwrap();
    assert_eq!(best["die"], "d15");
    assert_close(turns(best), 25.805895077075, 1e-13);
}

#[test]
fn chutes_and_ladders_has_its_published_means_under_other_end_rules() {
    let answer = run(&["sweep", CHUTES, "--vary", "overshoot=finish,bounce", "--json"], "").json();
    for (index, mean) in [35.834938413695, 43.324597441727].into_iter().enumerate() {
        let turns = &answer["variants"][index]["expected_turns"];
        assert_close(turns["value"].as_f64().unwrap(), mean, 1e-13);
    }
    assert_eq!(answer["variants"][1]["settings"]["overshoot"], "bounce");
}

#[test]
fn a_grid_has_every_combination_and_values_keep_their_commas() {
    let dice = r#"die=[1], [2,2],{ "+1, skip" = 1 }"#;
    let arguments = ["sweep", "-", "--vary", "goal=4,8", "--vary", dice, "--within", "4"];
    let rows = rows(&run(&arguments, "goal = 1").stdout);
    assert_eq!(column(&rows, "goal"), ["4", "4", "4", "8", "8", "8"]);
    assert_eq!(column(&rows, "die")[..3], ["[1]", "[2,2]", r#"{ "+1, skip" = 1 }"#]);
    assert_eq!(column(&rows, "expected_turns"), ["4.0", "2.0", "7.0", "8.0", "4.0", "15.0"]);
    assert_eq!(column(&rows, "within_4"), ["1.0", "1.0", "0.0", "0.0", "1.0", "0.0"]);
}

#[test]
fn the_exact_method_adds_a_column_of_fractions() {
    let answer = run(&["sweep", "-", "--vary", "die=coin,d6", "--exact"], "goal = 2");
    assert_eq!(column(&rows(&answer.stdout), "exact_turns"), ["3/2", "7/6"]);
}

#[test]
fn a_failing_variant_loses_no_other() {
    let answer = run(&["sweep", "-", "--vary", "die=coin,d0,[1]"], "goal = 2");
    answer.assert_fails(2, &["1 of 3 variants failed", "die=d0"]);
    let rows = rows(&answer.stdout);
    assert_eq!(column(&rows, "expected_turns"), ["1.5", "", "2.0"]);
    assert!(rows[0]["error"].is_empty() && rows[1]["error"].contains("d0"));
}

#[test]
fn bad_variations_are_refused() {
    for (vary, fault) in [
        ("die", "KEY=A,B,C"),
        ("die=d4,,d6", "empty"),
        ("die=[1,2", "partner"),
        ("dye=d4", "did you mean \"die\""),
    ] {
        run(&["sweep", CHUTES, "--vary", vary], "").assert_fails(2, &[fault]);
    }
    run(&["sweep", CHUTES, "--vary", "die=d4", "--vary", "die=d6"], "").assert_fails(2, &["twice"]);
    run(&["sweep", "chain.csv", "--each-effect"], "").assert_fails(2, &["rules of a board"]);
    run(&["sweep", CHUTES], "").assert_fails(2, &["--each-effect"]);
}

#[test]
fn effects_are_ranked_by_the_size_of_the_change() {
    let board =
        "goal = 20\ndie = [1]\njumps = { 2 = 3, 10 = 15 }\ncells = { 5-6 = 'skip', 12 = '+1' }";
    let rows = rows(&run(&["sweep", "-", "--each-effect"], board).stdout);
    assert_eq!(column(&rows, "cells"), ["10", "5-6", "2", "12"]);
    // Without the ladder the token meets cell 12. A spreadsheet must not take "+1" for a formula.
    assert_eq!(column(&rows, "change"), ["4.0", "-2.0", "1.0", "0.0"]);
    assert_eq!(column(&rows, "effect"), ["goto 15", "skip", "goto 3", "'+1"]);
    assert_eq!(column(&rows, "expected_turns"), ["20.0", "14.0", "17.0", "16.0"]);
}

#[test]
fn an_effect_that_decides_whether_the_game_ends_comes_first() {
    let wall = "goal = 9\ndie = [1]\njumps = { 1 = 2, 5 = 0 }";
    let answer = run(&["sweep", "-", "--each-effect", "--json"], wall).json();
    assert_eq!(answer["baseline"]["expected_turns"]["value"], "inf");
    assert_eq!(answer["variants"][0]["change"]["value"], "-inf");
    assert_eq!(answer["variants"][0]["expected_turns"]["value"], 8.0);
    assert!(answer["variants"][1]["change"].is_null());
}

#[test]
fn a_long_sweep_has_every_row_and_the_columns_of_its_last_variants() {
    let vary = ["--vary", "endings.1=early,late", "--vary", "goal=2..301", "--threads", "1"];
    let (arguments, board) = ([&["sweep", "-"], &vary[..]].concat(), "goal = 2\ndie = [2]");
    let rows = rows(&run(&arguments, board).stdout);
    let json = run(&[&arguments[..], &["--json"]].concat(), board).json();
    assert_eq!((rows.len(), json["variants"].as_array().unwrap().len()), (600, 600));
    for (index, row) in rows.iter().enumerate() {
        let turns = (index % 300 + 2).div_ceil(2) as f64;
        assert_eq!(number(row, "expected_turns"), turns);
        assert_eq!(json["variants"][index]["expected_turns"]["value"], turns);
        assert_eq!(row["p_late"], if index < 300 { "" } else { "0.0" });
    }
}

#[test]
fn a_long_sweep_prints_nothing_only_if_all_its_variants_share_a_fault() {
    let sweep =
        |dice| run(&["sweep", "-", "--vary", dice, "--vary", "goal=1..200", "--threads", "1"], "");
    assert_eq!(sweep("die=d0").stdout, "");
    let answer = sweep("die=d0,[1]");
    answer.assert_fails(2, &["200 of 400 variants failed"]);
    assert_eq!(rows(&answer.stdout)[399]["p_goal"], "1.0");
}

#[test]
fn no_command_prints_the_control_characters_of_a_name() {
    let board = r#"name = "n\u001b[2J"
        goal = 3
        minimize = "turns"
        endings = { 2 = "e\u001b[31m\u009b" }
        cells = { 1 = { choose = { "c\u001b[1m" = "+1", other = "stay" } } }"#;
    let sweeps =
        ["sweep --vary name=\u{1b}[0m],b", "sweep --vary goal=4,\u{1b}c", "sweep --each-effect"];
    let others = ["sweep --each-state", "solve", "solve --set x\u{1b}=\u{1b}", "states", "policy"];
    for command in sweeps.into_iter().chain(others).chain(["classes", "dist", "report -o -"]) {
        let answer = run(&Vec::from_iter(command.split(' ').chain(["-"])), board);
        let printed = answer.stdout + &answer.stderr;
        assert!(!printed.contains(['\u{1b}', '\u{9b}']), "{command:?} prints {printed:?}");
    }
}
