//! CSV files as programs and people save them.

use super::{fraction, solve_text, summary};
use crate::support::run;

/// With `a` going to `a`, `b`, `c` by 1/2, 1/4, 1/4, and `b` to `a`, `c` by 1/2, 1/2:
/// `x = 1 + x/2 + y/4` and `y = 1 + x/2` give `x = 10/3`.
const NAMED: &str = "a: 10/3; c=1";
const NUMBERED: &str = "0: 10/3; 2=1";

#[track_caller]
fn assert_reads(text: &str, flags: &str, expected: &str) {
    let run = solve_text("csv", flags, text);
    assert_eq!((run.status, &*run.stderr), (0, ""), "{text}");
    assert_eq!(summary(&run), expected, "{text}");
}

#[test]
fn matrices_with_names() {
    for text in [
        ",a,b,c\na,0.5,0.25,0.25\nb,0.5,0,0.5\nc,0,0,1\n",
        "\"\",\"a\",\"b\",\"c\"\n\"a\",0.5,0.25,0.25\n\"b\",0.5,0,0.5\n\"c\",0,0,0\n",
        "\"\";\"a\";\"b\";\"c\"\n\"a\";0,5;0,25;0,25\n\"b\";0,5;0;0,5\n",
        "\"a\" \"b\" \"c\"\n\"a\" 0.5 0.25 0.25\n\"b\" 0.5 0 0.5\n\"c\" 0 0 1\n",
        "state,c,b,a\na,1/4,1/4,1/2\nb,1/2,,1/2",
        "State\tA\tB\tc\na\t50%\t25%\t25%\nb\t50%\t0%\t50%\t\n",
        "\u{feff}Shop visits,,,,\r\n,,,,\r\n,a,b,c,\r\na,\"0,5\",\"0,25\",\"0,25\",\r\n\r\nb,.5,0,.5,\r\n,,,,\r\n",
        "sep=;\nModel 3; March\n;;;;\n;;a;b;c\n;a;0.5;0.25;0.25\n;b;0.5;0;0.5\n",
        "a,b,c\r0.5,0.25,0.25\r0.5,0,0.5\r0,0,1\r",
        "a, 0.5, 0.25, 0.25\nb, 0.5, 0, 0.5\nc, 0, 0, 1\n",
        "a,b,c,state\n0.5,0.25,0.25,a\n0.5,0,0.5,b\n",
    ] {
        assert_reads(text, "", NAMED);
    }
}

#[test]
fn matrices_with_numbers_for_names_or_none() {
    for text in [
        "0.5,0.25,0.25\n0.5,0,0.5\n0,0,1\n",
        "0,5;0,25;0,25\n0,5;0;0,5\n0;0;1\n",
        "# P\n5.000000000000000000e-01 2.500000000000000000e-01 2.5e-01\n0.5  0 0.5\n0 0 1\n",
        "0,1,2\n0.5,0.25,0.25\n0.5,0,0.5\n0,0,1\n",
        ",0,1,2\n0,0.5,0.25,0.25\n1,0.5,0.0,0.5\n2,0.0,0.0,1.0\n",
        "from,0,1.0,2\n0,0.5,0.25,0.25\n1,0.5,0.0,0.5\n",
    ] {
        assert_reads(text, "", NUMBERED);
    }
    assert_reads("0,1\n0,1\n", "", "0: 1; 1=1");
    assert_reads("0,1\n0.5,0.5\n0,1\n", "", "0: 2; 1=1");
}

#[test]
fn a_large_matrix_is_read_past_the_rows_that_settle_its_layout() {
    let row = |from: usize| {
        (0..200).map(|to| if to == (from + 1).min(199) { "1" } else { "0" }).collect::<Vec<_>>()
    };
    let bare: String = (0..200).map(|from| row(from).join(",") + "\n").collect();
    let header = (0..200).map(|state| state.to_string()).collect::<Vec<_>>().join(",");
    assert_reads(&bare, "", "0: 199; 199=1");
    assert_reads(&format!("{header}\n{bare}"), "", "0: 199; 199=1");
}

#[test]
fn edge_lists() {
    for text in [
        "from,to,probability\na,a,0.5\na,b,0.25\na,c,0.25\nb,a,0.5\nb,c,0.5\n",
        "a,a,1/2\nb,a,1/2\na,b,1/4\nb,c,1/2\na,c,1/8\na,c,1/8\n",
        "Report, 2 March\n\nSOURCE;Target;Weight\na;a;0,5\na;b;0,25\na;c;0,25\n;;\nb;a;0,5\nb;c;0,5\n",
        ",Next State,prob,state\n0,a,.5,a\n1,b,.25,a\n2,c,.25,a\n3,a,.5,b\n4,c,.5,b\n",
        "page, link, share\na, \"a\", 50%\na, b, 25%\na, c, 25%\nb, a, 50%\nb, c, 50%\n",
    ] {
        assert_reads(text, "", NAMED);
    }
    assert_reads("0.0,0,0.5\n0.0,1,0.25\n0.0,2,0.25\n1.0,0,0.5\n1.0,2,0.5\n", "", NUMBERED);
    assert_reads("from,to\na,a\na,b\nb,a\na,a\na,c\nb,c\n", "--normalize", NAMED);
    assert_reads("x,source,1\nsource,target,1\n", "", "x: 2; target=1");
    assert_reads("from,to,p\n#1 a/b,= c+!:,1\n", "", "#1 a/b: 1; = c+!:=1");
}

#[test]
fn a_file_in_utf16_is_read() {
    let text = "\u{feff}from\tto\tp\r\nCafé\t出口\t1\r\n";
    let bytes: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let solved = run(&["solve", "-", "--format", "csv", "--exact", "--json"], bytes);
    assert_eq!(summary(&solved), "Café: 1; 出口=1");
    let latin = run(&["solve", "-", "--format", "csv"], b"from,to,p\na,b,1\nb,Caf\xe9,1\n");
    latin.assert_fails(2, &["line 3", "UTF-8"]);
}

#[test]
fn three_columns_are_settled_by_the_file_or_by_a_flag() {
    assert_reads("0,1,0.5\n0,2,0.5\n1,2,1\n", "", "0: 3/2; 2=1");
    assert_reads("0,1,0\n0,0,1\n0,0,1\n", "", "0: 2; 2=1");
    assert_reads("state,a,b\na,0,1\nb,0,1\n", "", "a: 1; b=1");
    let counts = "0,1,3\n0,2,1\n0,0,0\n";
    solve_text("csv", "--normalize", counts).assert_fails(2, &["--layout edges", "--layout bare"]);
    assert_reads(counts, "--normalize --layout edges", "0: 1; 1=3/4 2=1/4");
    assert_reads(counts, "--normalize --layout bare", "0: 7/4; 2=1");
}

#[test]
fn what_is_left_out_or_doubtful_is_named() {
    for (text, flags, expected, warning) in [
        (
            "s,a,b,c,All\na,2,1,1,4\nb,1,0,1,2\nAll,3,1,2,6\n",
            "--normalize",
            NAMED,
            "\"All\" holds totals",
        ),
        (",a,b,c,note\na,.5,.25,.25,ok\nb,.5,0,.5,\n", "", NAMED, "\"note\" holds no numbers"),
        (
            ",note,Next State,prob,state\n0,x,a,.5,a\n1,,b,.25,a\n2,\"y, z\",c,.25,a\n3,,a,.5,b\n4,,c,.5,b\n",
            "",
            NAMED,
            "\"note\" is not used",
        ),
        (",a,b,c\n0,.5,.25,.25\n1,.5,0,.5\n2,0,0,1\n", "", NAMED, "in the same order"),
        (",a,B,c\na,.5,.25,.25\nb,.5,0,.5\n", "", NAMED, "the row \"b\" is taken for"),
        ("a,Cart,1\ncart,c,1\n", "", "a: 1; Cart=1 c=0", "spell them alike"),
        ("a,\u{e9},1\ne\u{301},c,1\n", "", "a: 1; \u{e9}=1 c=0", "spell them alike"),
    ] {
        let run = solve_text("csv", flags, text);
        assert_eq!(summary(&run), expected);
        assert!(run.stderr.contains(warning), "{run:?}");
    }
}

#[test]
fn marks_that_may_group_thousands_are_not_guessed() {
    for text in ["from,to,n\na,b,\"1,500\"\na,c,500\n", "from;to;n\na;b;1.500\na;c;500\n"] {
        solve_text("csv", "--normalize", text).assert_fails(2, &["line 2", "may be 1500"]);
    }
    assert_reads("from;to;n\na;a;2\na;b;1,500\na;c;0,5\n", "--normalize", "a: 2; b=3/4 c=1/4");
    assert_reads("from;to;p\na;b;1,000\n", "", "a: 1; b=1");
}

#[test]
fn a_further_column_is_a_reward() {
    // Two outcomes share an edge: 1/4 * 10 - 1/4 * 2 + 1/2 * (-3 + 1/2) = 3/4.
    let text =
        "state,next_state,prob,Gain\n5,1,1/4,10\n5,1,1/4,-2\n5,3,1/2,-3\n3,1,1,0.5\n1,1,1,99\n";
    assert_eq!(fraction(&solve_text("csv", "--reward gain", text).json()["reward"]), "3/4");
    solve_text("csv", "--reward cost", text).assert_fails(2, &["\"cost\"", "\"Gain\""]);
    solve_text("csv", "--reward Gain", &text.replace("-3", "NaN"))
        .assert_fails(2, &["line 4", "NaN"]);
}
