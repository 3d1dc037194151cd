//! Tables as people and programs save them: each is read rightly, or refused with flags that read it.
//!
//! The files in `tests/data/tables` hold groups of checks, each followed by the tables that must pass them.
//!
//! | Line | Means |
//! |---|---|
//! | `$ FLAGS => ANSWER` | `solve` with these flags gives this exact answer and no warning; `steady` may come first |
//! | `$ FLAGS => best X` | the same, for the optimum |
//! | `$ FLAGS => refused: WORDS` | it ends with status 2, and says these words |
//! | `+ FLAGS => ANSWER` | that refusal offers these further flags, and they give this answer |
//! | `\| TABLE` | a table, with `\n`, `\r`, `\t` and `\u{..}` as in Rust |

use super::{fraction, fractions, summary};
use crate::support::{Run, read, run};

fn unescaped(line: &str) -> String {
    let text = line.replace("\\n", "\n").replace("\\r", "\r").replace("\\t", "\t");
    let mut parts = text.split("\\u{");
    let start = parts.next().unwrap().to_owned();
    parts.fold(start, |text, part| {
        let (code, rest) = part.split_once('}').unwrap();
        format!("{text}{}{rest}", char::from_u32(u32::from_str_radix(code, 16).unwrap()).unwrap())
    })
}

fn ask(flags: &str, table: &str) -> Run {
    let (command, flags) =
        flags.strip_prefix("steady").map_or(("solve", flags), |rest| ("steady", rest));
    let mut words = vec![command, "-", "--format", "csv", "--exact", "--json"];
    words.extend(flags.split_whitespace().map(|word| word.trim_matches('\'')));
    run(&words, table)
}

#[track_caller]
fn assert_gives(run: &Run, expected: &str, table: &str) {
    if let Some(words) = expected.strip_prefix("refused: ") {
        assert!(run.status == 2 && run.stderr.contains(words), "{table}\n{expected}\n{run:?}");
        return;
    }
    assert!(run.status == 0 && !run.stderr.contains("warning"), "{table}\n{run:?}");
    let json = run.json();
    let several = json.get("rewards").map(fractions);
    let earned = several.or(json.get("reward").map(|reward| fraction(reward).to_owned()));
    let earned = earned.map(|earned| format!("; earns {earned}"));
    let best = json.get("optimum").map(|optimum| format!("best {}", fraction(optimum)));
    let answer = best.or(json.get("steady").map(fractions)).unwrap_or_else(|| summary(run));
    assert_eq!(answer + &earned.unwrap_or_default(), expected, "{table}");
}

fn check(table: &str, checks: &[&str]) {
    let (mut last_flags, mut refusal) = ("", String::new());
    for line in checks {
        let (flags, expected) = line[1..].split_once("=> ").unwrap();
        let flags = flags.trim();
        if line.starts_with('+') {
            assert!(refusal.contains(&format!("\n  {flags}  #")), "{table}\n{line}\n{refusal}");
            assert_gives(&ask(&format!("{last_flags} {flags}"), table), expected, table);
        } else {
            let run = ask(flags, table);
            assert_gives(&run, expected, table);
            (last_flags, refusal) = (flags, run.stderr);
        }
    }
}

fn check_file(name: &str) {
    let text = read(&format!("tests/data/tables/{name}.txt"));
    let lines = Vec::from_iter(text.lines().filter(|line| line.starts_with(['$', '+', '|'])));
    for group in lines.chunk_by(|line, next| !line.starts_with('|') || next.starts_with('|')) {
        let (checks, tables) = group.split_at(group.partition_point(|line| !line.starts_with('|')));
        assert!(!checks.is_empty() && !tables.is_empty(), "{group:?}");
        for table in tables {
            check(&unescaped(&table[2..]), checks);
        }
    }
}

#[test]
fn matrices() {
    check_file("matrices");
}

#[test]
fn edge_lists() {
    check_file("edges");
}

#[test]
fn decision_processes() {
    check_file("processes");
}

/// The roles are told from the first rows, which here hold no action with two outcomes.
#[test]
fn a_long_process_is_read_as_a_short_one() {
    let steps = String::from_iter((0..5000).map(|at| format!("{at},go,{},1,2\n", at + 1)));
    let table = format!("state,action,next,p,cost\n{steps}0,jump,0,0.5,9\n0,jump,4999,0.5,1\n");
    assert_gives(&ask("--minimize cost --only optimum", &table), "best 12", "");
    let unheaded = table.replace(",p,", ",x,");
    assert_gives(&ask("--minimize cost", &unheaded), "refused: may weigh the rows", "");
}

#[test]
fn paths() {
    check_file("paths");
}

#[test]
fn a_kept_name_is_no_run_of_turns() {
    let table = "path\npack × 3 > paid\n";
    assert_gives(&ask("--layout paths", table), "pack: 3; paid=1", table);
    let words =
        ["solve", "-", "--format=csv", "--exact", "--json", "--layout=paths", "--keep=pack × 3"];
    assert_gives(&run(&words, table), "pack × 3: 1; paid=1", table);
}

#[test]
fn logs() {
    check_file("logs");
}

/// Its first rows have each customer once, and each region many times.
#[test]
fn a_panel_in_the_order_of_time_does_not_go_by_a_coarser_id() {
    let row =
        |at: usize| format!("{},{},{},{}\n", at % 150, at % 3, at / 150, ["a", "b"][at / 150]);
    let table =
        format!("customer_id,region_id,wave,state\n{}", String::from_iter((0..300).map(row)));
    let offer = "+ --columns customer_id,wave,state => a: 1; b=1";
    check(&table, &["$ --layout log => refused: must give the columns", offer]);
}

#[test]
fn a_step_is_described_as_it_was_given() {
    let log = "id,time,state\n1,1709251200000,a\n1,1709251320000,b\n";
    for (flags, words) in [("--rates", "in units of 1min"), ("", "with a turn of 1min")] {
        let run = ask(&format!("--layout log --step 1min {flags}"), log);
        assert_gives(&run, "a: 2; b=1", log);
        assert!(run.stdout.contains(words), "{run:?}");
    }
}

#[test]
fn any_run_of_empty_rows_or_comments_is_skipped() {
    for (line, count) in
        [("\n", 1_200_000), (";;\r\n", 300_000), ("# a remark\n", 3000), ("#x=1\n", 200)]
    {
        let gap = line.repeat(count);
        let table = format!("{gap}from;to;p\n{gap}a;a;0,5\na;b;0,5\n");
        assert_gives(&ask("", &table), "a: 2; b=1", line);
    }
}

#[test]
fn a_quoted_cell_is_read_up_to_its_limit() {
    for rows_above in [0, 200] {
        let table = |lines| {
            let above = "b,b,0,\n".repeat(rows_above);
            format!("from,to,p,note\na,a,.5,\n{above}a,b,.5,\"{}\"\n", "some text\n".repeat(lines))
        };
        assert_gives(&ask("", &table(50_000)), "a: 2; b=1", "");
        let place = format!("line {}:", rows_above + 3);
        ask("", &table(150_000)).assert_fails(3, &[&place, "limit of 1 MB"]);
    }
}
