//! What the notation of `tables.rs` cannot hold: long tables, other encodings, warnings and descriptions.

use super::{fractions, piped, solve_text, summary};
use crate::support::run;

#[track_caller]
fn assert_reads(text: &str, flags: &str, expected: &str) {
    let run = solve_text("csv", flags, text);
    assert_eq!((&*summary(&run), &*run.stderr), (expected, ""));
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

    let named: String =
        (0..200).map(|from| format!("{from},{},7\n", row(from).join(","))).collect();
    let costs = solve_text("csv", "--reward cost", &format!(",{header},cost\n{named}"));
    assert_eq!(costs.json()["reward"]["exact"], "1393");
}

#[test]
fn rows_past_those_that_settle_the_layout_keep_their_roles() {
    let row = |at| format!("\"{}\" \"s{at}\" \"s{}\" 1\n# after {at}\n", at + 1, at + 1);
    let text = format!("\"Var1\" \"Var2\" \"Freq\"\n{}", String::from_iter((0..300).map(row)));
    assert_reads(&text, "", "s0: 300; s300=1");
}

#[test]
fn a_first_row_whose_states_come_again_late_is_an_edge() {
    let links: String = (0..300).map(|at| format!("s{at},s{}\n", at + 1)).collect();
    assert_reads(&format!("home,away\n{links}away,s0\n"), "", "home: 302; s300=1");
}

#[test]
fn a_late_date_settles_the_order_of_day_and_month() {
    let walk = |id| format!("{id},1/2/2024,a\n{id},2/1/2024,b\n");
    let text = format!("id,date,state\n{}x,1/31/2024,a\n", String::from_iter((0..200).map(walk)));
    assert_reads(&text, "--step event", "a: 1; b=1");
}

#[test]
fn a_long_log_tells_long_ids_apart_and_starts_from_the_mix_of_starts() {
    // Two in three subjects stay a turn in a; the others begin in b. Their rows are interleaved.
    let row = |time: usize, subject: usize| {
        let state = [["a", "a", "end"], ["a", "a", "end"], ["b", "a", "end"]][subject % 3][time];
        format!("customer-number-{subject},{time},{state}\n")
    };
    let rows: String = (0..900).map(|at| row(at / 300, at % 300)).collect();
    let text = format!("id,time,state\n{rows}");
    assert_reads(&text, "--layout log", "a=200, b=100: 2; end=1");
    assert_reads(&text, "--layout log --from a", "a: 5/3; end=1");
    let reading = solve_text("csv", "--layout log", &text).json()["read_as"].to_string();
    for words in ["counting turns of 1", "600 transitions counted in 300 walks", "sampling error"] {
        assert!(reading.contains(words), "{reading}");
    }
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
fn round_off_below_zero_is_zero() {
    let steady = |text| piped("steady - --format csv --exact --json", text);
    let rounded = steady("-2.2e-16,0.7,0.3\n0.2,0.5,0.3\n0.1,0.1,0.8\n");
    assert_eq!(fractions(&rounded.json()["steady"]), "0=7/60 1=17/60 2=3/5");
    assert!(rounded.stderr.contains("round-off"), "{rounded:?}");
    steady("-1e-9,1\n1,0\n").assert_fails(2, &["negative"]);
}

#[test]
fn normalizing_is_not_advised_for_what_is_no_weights() {
    for text in [
        "from,to,rate\nup,down,0.01\ndown,up,2\n",
        ",a,b,c\na,0,0.2,0.1\nb,3,0,0.4\nc,0,0,0\n",
        ",a,b,c\na,0.1,0,0\nb,0.3,0.5,0.1\nc,0,0.3,0.8\n",
        ",a,b,c\na,0,1.5,4\nb,.3,0,0\nc,0,.5,.8\n",
        ",a,b\na,.5,0\nb,.5,1\n",
        "from,to,p\na,a,.5\na,b,.5\na,a,.1\na,b,.9\n",
        "id,time,state\n1,0,1\n1,1,1\n1,2,2\n2,0,1\n2,1,3\n",
    ] {
        let refusal = solve_text("csv", "", text);
        assert!(refusal.status == 2 && !refusal.stderr.contains("--normalize"), "{refusal:?}");
    }
}

#[test]
fn each_answer_says_how_the_file_was_read() {
    let text = "cost,dst,src,p\n5,b,a,1\n";
    let reading = "an edge list (from column \"src\", to \"dst\", weight \"p\"): 2 states, with the ending \"b\"";
    let ask = |command: &str| piped(&format!("{command} - --format csv"), text);
    for command in ["solve", "steady", "compare"] {
        assert!(ask(command).stdout.starts_with(&format!("Read as {reading}\n")), "{command}");
    }
    for command in ["solve", "states", "steady", "compare"] {
        assert_eq!(ask(&format!("{command} --json")).json()["read_as"], reading);
    }
    let states = ask("states");
    assert!(states.stdout.starts_with("state,") && states.stderr.contains(reading), "{states:?}");
    assert!(piped("solve - --json", "goal = 3").json().get("read_as").is_none());
}

#[test]
fn a_quote_left_open_in_a_comment_is_refused() {
    solve_text("csv", "", "a,b,1\n# x,\"y\n").assert_fails(2, &["line 2", "never closed"]);
}
