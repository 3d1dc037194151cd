//! Limits that hold: memory that no forecast sees, nesting, and inputs with very many names.

use firstpass::{Budget, Options, solve};

use crate::support::{assert_close, assert_encloses, board, program, run, solved};

/// The lines that `line` makes of `1..=count`.
fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (1..=count).map(|number| line(number) + "\n").collect()
}

#[test]
fn memory_that_no_forecast_sees_is_refused() {
    let many_dice = format!("goal = 10\ndie = [{}]", ["'100d200'"; 30].join(", "));
    let long_sums = "goal = 100\n[die]\n".to_owned() + &lines(4000, |n| format!("{n} = '1/{n}'"));
    let own_dice = "goal = 3000\n[dice]\n".to_owned() + &lines(2999, |n| format!("{n} = '2d{n}'"));
    for text in [many_dice, long_sums, own_dice] {
        run(&["solve", "-", "--max-memory", "20M"], text)
            .assert_fails(3, &["outgrows the 20.0 MB", "raise --max-memory"]);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn running_out_of_addresses_is_a_refusal() {
    let die = format!("die=[{}]", ["'200d200'"; 30].join(", "));
    let firstpass = program(&[]);
    let output = std::process::Command::new("sh")
        .args(["-c", "ulimit -v 200000 && exec \"$@\"", "sh"])
        .arg(firstpass.get_program())
        .args(["solve", "examples/aeroplane.toml", "--threads", "1", "--set", &die])
        .current_dir(crate::support::path(""))
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(3), "{output:?}");
}

#[test]
fn a_budget_is_not_charged_with_what_its_host_holds() {
    let mut options = Options::default();
    options.budget = Budget::default().with_memory(1_000_000);
    let (model, mut held) = (board("goal = 2"), Vec::new());
    for _ in 0..2 {
        held.push(std::hint::black_box(vec![1_u8; 40_000_000]));
        assert_encloses(&solve(&model, &options).unwrap().expected_turns, 7.0 / 6.0);
    }
}

#[test]
fn a_time_beyond_doubles_needs_no_table_of_its_steps() {
    let rates = "from,to,rate\n".to_owned() + &lines(600, |n| format!("s{n},s{},9", n + 1));
    let arguments = ["solve", "-", "--format", "csv", "--rates", "--within", "1e308", "--json"];
    let answer = run(&[&arguments[..], &["--max-memory", "50M"]].concat(), rates).json();
    assert_close(answer["within"]["probability"]["value"].as_f64().unwrap(), 1.0, 1e-6);
}

/// A rule that moves by 1, inside `braces` times 32 choices.
fn nested_choices(braces: usize) -> String {
    let key = ["choose.only"; 32].join(".");
    (0..braces).fold("'+1'".to_owned(), |rule, _| format!("{{ {key} = {rule} }}"))
}

#[test]
fn nesting_has_a_limit() {
    let nested = |braces| format!("goal = 3\nminimize = 'turns'\ndie = {}", nested_choices(braces));
    let sweep = ["sweep", "-", "--vary", "goal=3,4", "--json"];
    assert_eq!(run(&sweep, nested(4)).json()["variants"][1]["expected_turns"]["value"], 4.0);
    for braces in [5, 70] {
        run(&sweep, nested(braces)).assert_fails(3, &["line 3", "256 levels"]);
        run(&["solve", "-"], nested(braces)).assert_fails(3, &["256 levels"]);
    }
    for setting in [format!("die={}", nested_choices(70)), format!("die{}=1", ".a".repeat(10_000))]
    {
        run(&[&sweep[..], &["--set", &setting]].concat(), "goal = 3")
            .assert_fails(3, &["256 levels"]);
    }
}

#[test]
fn a_wide_die_in_a_list_keeps_its_share() {
    // 2d600 has 1,199 sums, of which only 2 falls short of the goal; from there any roll finishes.
    let turns = solved("goal = 3\ndie = ['2d600', '+3']").expected_turns;
    assert_encloses(&turns, 1.0 + 1.0 / 720_000.0);
}

#[test]
fn thousands_of_totals_take_little_memory() {
    const COUNT: usize = 3000;
    let names = lines(COUNT, |n| format!("'t{n}',"));
    let effects = lines(COUNT, |n| format!("{n} = 't{n} {}= {n}'", ["+", "-"][n % 2]));
    let text = format!("goal = {COUNT}\ndie = 'coin'\ntotals = [{names}]\n[cells]\n{effects}");
    let arguments = ["solve", "-", "--json", "--mod", "1000000007", "--max-memory", "30M"];
    let totals = &run(&arguments, text).json()["totals"];
    // A coin lands on cell n with the chance (2 + (-1/2)^n) / 3, and on the goal for certain.
    for (name, mean) in [("t1", -0.5), ("t4", 2.75), ("t300", 200.0), ("t3000", 3000.0)] {
        assert_close(totals[name]["value"].as_f64().unwrap(), mean, 1e-9);
    }
    assert_eq!(totals["t1"]["mod"], "500000003");
    assert_eq!(totals["t3000"]["mod"], "3000");
}

#[test]
fn a_report_on_many_endings_needs_no_table_of_them() {
    let endings = lines(600, |n| format!("{} = 'e{n}'", 3 * n));
    let text = format!("goal = 1800\ndie = 'coin'\n[endings]\n{endings}");
    let answer = run(&["report", "-", "-o", "-", "--max-memory", "20M"], text);
    assert_eq!(answer.status, 0, "{}", answer.stderr);
    assert!(!answer.stderr.contains("leaves out the results"), "{}", answer.stderr);
}
