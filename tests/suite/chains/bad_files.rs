//! Files that are refused, with their line and the cause.

use firstpass::format::{ReadOptions, read_model};
use firstpass::{Budget, ErrorKind};
use proptest::prelude::*;

use super::{Folder, solve_text, summary};
use crate::support::{read, seeded};

const MTX: &str = "%%MatrixMarket matrix coordinate real general\n";
const DRN: &str = "@type: DTMC\n@parameters\n\n@reward_models\n\n@nr_states\n2\n@model\n";

#[track_caller]
fn assert_refused(format: &str, cases: &[(&str, usize, &str)]) {
    for (text, line, cause) in cases {
        let place = format!("standard input, line {line}: ");
        solve_text(format, "", text).assert_fails(2, &[&place, cause]);
    }
}

#[test]
fn bad_csv() {
    assert_refused(
        "csv",
        &[
            ("from,to,p\r\n\r\na,b,0.5\r\n\n\na,c,NaN\r\n", 6, "\"NaN\" is not a number"),
            ("from,to,p\na,b,1.5\na,c,-0.5\n", 3, "-0.5 is negative"),
            ("from,to,p\na,b,0.5\na,c", 3, "probability is missing"),
            ("from,to,p\na,NaN,1\n", 2, "name of a state is missing"),
            ("from,to,p\na,b,1,0\n", 2, "has 4 cells"),
            ("from,to,p,note\na,b,1,\"oops\nb,c,1,\n", 2, "quote is never closed"),
            ("from,to,x,y\na,b,1,1\n", 1, "\"x\" or \"y\""),
            ("state,action,next,p\na,0,b,1\na,1,c,2\n", 3, "state \"a\", action \"1\", sums to 2"),
            (",a,b\na,0.5,0.5\nb,1\n", 3, "this row has 2"),
            (",a,b\na,0.5,0.5\na,0,1\n", 3, "two rows are named \"a\""),
            (",a,a\na,0.5,0.5\n", 1, "two columns are named \"a\""),
            (",P(a),P(b)\na,0.5,0.5\nb,0,1\n", 1, "\"a\" has no column"),
            (".5,.5,0,0\n0,.5,.5,0\n", 2, "only 2 rows"),
            (".5,.5\n.5,inf\n", 2, "column 2: \"inf\""),
        ],
    );
    solve_text("csv", "", "\n,,\n").assert_fails(2, &["no rows"]);
    solve_text("csv", "", "from,to,p\n").assert_fails(2, &["no rows"]);
}

#[test]
fn bad_matrix_market() {
    assert_refused(
        "mtx",
        &[
            ("", 1, "truncated"),
            (MTX, 1, "truncated"),
            ("2 2 1\n", 1, "%%MatrixMarket"),
            (&MTX.replace("real", "complex"), 1, "\"complex\""),
            (&format!("{MTX}2 3 0\n"), 2, "2 by 3"),
            (&format!("{MTX}2 2 2\n1 2 1\n"), 3, "after 1 of its 2 entries"),
            (&format!("{MTX}2 2 1\n1 2 1\n2 2 1\n"), 4, "more entries"),
            (&format!("{MTX}2 2 1\n0 1 1\n"), 3, "counted from 1"),
            (&format!("{MTX}2 2 1\n1 2 nan\n"), 3, "\"nan\" is not a number"),
            (
                &format!("{}2 2 2\n1 2 1\n2 1 1\n", MTX.replace("general", "symmetric")),
                4,
                "one triangle",
            ),
        ],
    );
}

#[test]
fn bad_explicit_files() {
    assert_refused(
        "tra",
        &[
            ("# Transitions (PTA)\n2 1\n0 1 1\n", 1, "PTA"),
            ("2 1\n0 1 200\n", 2, "--rates"),
            ("2 1 1\n0 1 1\n", 2, "FROM CHOICE TO"),
            ("2 2 2 1\n", 1, "partially observable"),
            ("dtmc\n0 0 1 1\n", 2, "FROM TO PROBABILITY"),
            ("3 2\n0 1 1\n", 2, "after 1 of its 2 transitions"),
            ("2 1\n0 2 1\n", 2, "no state \"2\""),
            ("dtmc\n0 1 NaN\n", 2, "\"NaN\""),
        ],
    );
    for (name, text, cause) in [
        ("m.lab", "0=\"init\"\n0: 1\n", "line 2: the label \"1\" is not declared"),
        ("m.lab", "#DECLARATION\ninit\n", "line 2: the file is truncated"),
        ("m.srew", "3 0\n", "line 1: these are the rewards of 3 states"),
        ("m.trew", "2 2\n0 1 1\n", "line 2: the file is truncated"),
        ("m.turns.state.rew", "0 -1\n", "line 1: the reward \"turns\" gives the duration"),
    ] {
        let folder = Folder::with(&[("m.tra", "2 1\n0 1 1\n"), (name, text)]);
        folder.run("solve @m.tra").assert_fails(2, &[&format!("{name}, {cause}")]);
    }
}

#[test]
fn bad_drn() {
    let first = format!("{DRN}state 0\naction 0\n1 : 1\n");
    assert_refused(
        "drn",
        &[
            ("@type: POMDP\n", 1, "POMDP"),
            ("@type: MA\n", 1, "\"MA\""),
            ("@type: DTMC\n@parameters\np q\n", 3, "parametric"),
            ("@type: DTMC\n@nr_states\n2\n", 3, "truncated"),
            (&first, 11, "after 1 of its 2 states"),
            (&format!("{first}state 1\naction 0\n"), 13, "truncated"),
            (&format!("{first}state 1\naction 0\n0 : 0."), 14, "truncated"),
            (&format!("{first}action 1\n"), 12, "must be MDP"),
            (&format!("{first}state 0\n"), 12, "expected state 1"),
            (&format!("{first}state 1 [1, 2]\n"), 12, "gives 2"),
            (&format!("{first}0 : nan\n"), 12, "\"nan\""),
            (&format!("{first}0 : $p\n"), 12, "@placeholders"),
        ],
    );
}

#[test]
fn sizes_that_a_small_file_claims_take_no_memory() {
    let within_a_megabyte = |format, text: &str| solve_text(format, "--max-memory 1M", text);
    let claimed = within_a_megabyte("mtx", &format!("{MTX}4000000000 4000000000 1\n1 2 1\n"));
    assert_eq!(summary(&claimed), "1: 1; 2=1");
    assert!(claimed.stderr.contains("left out"), "{claimed:?}");
    within_a_megabyte("tra", "4000000000 999999999999\n0 1 1\n").assert_fails(2, &["truncated"]);
    within_a_megabyte("drn", &DRN.replace('2', "4000000000")).assert_fails(2, &["truncated"]);
    solve_text("tra", "", "dtmc\n0 4000000000 1\n4000000000 0 1\n")
        .assert_fails(3, &["4000000001 states", "memory"]);
    solve_text("tra", "", "dtmc\n0 99999999999 1\n").assert_fails(3, &["line 2", "limit"]);
    solve_text("mtx", "", &format!("{MTX}99999999999 99999999999 0\n")).assert_fails(3, &["limit"]);
}

#[test]
fn a_cut_that_leaves_a_whole_line_is_found_by_the_counts() {
    let rates = "@type: CTMC\n@nr_states\n2\n@model\nstate 0 !1 init\naction 0\n1 : 1\nstate 1 !125\naction 0\n0 : 12";
    solve_text("drn", "", rates).assert_fails(2, &["sum to 12", "exit rate is 125"]);
    solve_text("tra", "", "dtmc\n0 1 1\n1 2 1\n").assert_fails(2, &["before state 2", "truncated"]);
    assert_eq!(summary(&solve_text("tra", "--target 2", "dtmc\n0 1 1\n1 2 1\n")), "0: 2; 2=1");
}

#[test]
fn every_cut_of_a_drn_file_is_refused() {
    let (text, folder) = (read("tests/data/chains/die.drn"), Folder::with(&[]));
    for end in 0..text.trim_end().len() {
        std::fs::write(folder.path("cut.drn"), &text[..end]).unwrap();
        let error = read_model(folder.path("cut.drn"), &ReadOptions::default()).unwrap_err();
        assert!(error.line().is_some(), "{error}");
    }
}

#[test]
fn a_cut_that_passes_for_rounding_is_refused() {
    // The walk leaves its second state with the chance 1e-10, and so takes 1 + 1e10 turns.
    let drn = "@type: DTMC\n@nr_states\n3\n@model\nstate 0\n0 : 1\nstate 1 init\n2 : 1\nstate 2\n";
    for (format, start, row) in [
        ("drn", drn, "2 : 0.9999999999\n0 : 0.0000000001"),
        ("drn", drn, "2 : 0.5\n2 : 0.4999999999\n0 : 1e-10"),
        ("tra", "dtmc\n0 0 1\n1 2 1\n", "2 2 0.5\n2 2 0.4999999999\n2 0 0.0000000001"),
        ("tra", "3 4\n0 0 1\n1 2 1\n", "2 2 0.9999999999\n2 0 0.0000000001"),
        ("mtx", &format!("{MTX}3 3 3\n2 3 1\n"), "3 3 0.9999999999\n3 1 0.0000000001"),
    ] {
        let flags = if format == "mtx" { "--from 2" } else { "--from 1" };
        let solve = |end: usize| solve_text(format, flags, &format!("{start}{}", &row[..end]));
        assert!(summary(&solve(row.len())).contains(": 10000000001;"), "{format}");
        for end in 1..row.len() {
            assert_eq!(solve(end).status, 2, "{format}: {}", &row[..end]);
        }
    }
    for row in [
        ["0.3333333333"; 3],
        ["0.333333", "0.0833333", "0.583333"],
        ["0.000123", "0.499938", "0.499938"],
    ] {
        let row = String::from_iter(row.map(|chance| format!("0 : {chance}\n")));
        assert_eq!(summary(&solve_text("drn", "", &format!("{drn}{row}"))), "1: 2; 0=1");
    }
}

#[test]
fn a_last_line_needs_its_line_break_unless_a_sum_shows_that_it_is_whole() {
    let process = "@type: MDP\n@nr_states\n2\n@model\nstate 0\naction 0\n0 : 1\nstate 1 init\naction 0\n0 : 1";
    let counted = process.replace("@model", "@nr_choices\n2\n@model");
    assert_eq!(solve_text("drn", "--minimize turns", &counted).status, 0);
    for (format, flags, text) in [
        ("drn", "--minimize turns", process),
        ("tra", "--minimize turns", "mdp\n0 0 1 1\n1 0 1 1"),
        ("tra", "--rates", "2 1\n0 1 1"),
        ("tra", "", "12 1\n0 1:1"),
        ("mtx", "--normalize", &format!("{MTX}2 2 2\n1 1 3\n1 2 1")),
    ] {
        solve_text(format, flags, text).assert_fails(2, &["no line break"]);
        assert_eq!(solve_text(format, flags, &format!("{text}\n")).status, 0, "{text}");
    }
    let folder = Folder::with(&[("m.tra", "2 1\n0 1 1"), ("m.srew", "2 1\n0 12")]);
    folder.run("solve @m.tra").assert_fails(2, &["m.srew, line 2", "no line break"]);
}

proptest! {
    #![proptest_config(seeded(3000))]

    #[test]
    fn a_damaged_file_is_read_or_refused_by_name(
        sample in 0..8_usize,
        layout in 0..12_usize,
        edits in prop::collection::vec((0..1000_usize, 0..4_usize, "[-0-9a,;:. \"\n\r/%e\\[\\]#é]{0,3}"), 1..6),
    ) {
        let (name, text) = [
            ("m.drn", format!("{DRN}state 0 [1] init\naction 0\n1 : 1\nstate 1 \"a b\"\naction 0\n1 : 1\n")),
            ("m.mtx", format!("{MTX}2 2 2\n1 1 .5\n1 2 .5\n")),
            ("m.mtx", "%%MatrixMarket matrix array real symmetric\n2 2\n.5\n.5\n.5\n".to_owned()),
            ("m.tra", "3 3\n- 0 -\n0 1 1\n1 .5:0 .5:2\n".to_owned()),
            ("m.csv", read("tests/data/chains/shop.csv")),
            ("m.csv", read("tests/data/chains/periodic.csv")),
            ("m.csv", "0,1\n1,0\n".to_owned()),
            ("m.csv", "a;b;All\n1\n".to_owned()),
        ][sample].clone();
        let mut bytes = text.into_bytes();
        for (at, removed, added) in edits {
            let at = at % (bytes.len() + 1);
            bytes.splice(at..bytes.len().min(at + removed), added.bytes());
        }
        let (folder, mut options) = (Folder::with(&[]), ReadOptions::default());
        std::fs::write(folder.path(name), bytes).unwrap();
        options.budget = Budget::default().with_memory(10_000_000);
        options.layout = firstpass::format::Layout::ALL.get(layout).copied().filter(|_| name == "m.csv");
        if let Err(error) = read_model(folder.path(name), &options) {
            prop_assert!(error.to_string().contains(name));
            prop_assert!(matches!(error.kind(), ErrorKind::Input | ErrorKind::Unsupported | ErrorKind::Limit));
        }
    }
}
