//! Chains in continuous time, against closed forms.

use proptest::prelude::*;
use serde_json::Value;

use super::{Folder, piped};
use crate::support::{Run, assert_close, run, seeded};

#[track_caller]
fn assert_holds(quantity: &Value, truth: f64) {
    let [lower, upper] = ["lower", "upper"].map(|side| quantity[side].as_f64().unwrap());
    assert!(
        lower <= truth * (1.0 + 1e-13)
            && truth * (1.0 - 1e-13) <= upper
            && upper - lower <= 1e-6 * truth,
        "{truth} and {quantity}"
    );
}

proptest! {
    #![proptest_config(seeded(40))]

    /// A part that fails at one rate and is mended at another is down at time t with chance f/(f+m) (1 - e^-(f+m)t).
    #[test]
    fn two_states_however_stiff(failing in -6..7, mending in -6..7, time in 0.1..50.0_f64) {
        let (f, m, time) = (10_f64.powi(failing), 10_f64.powi(mending), (time * 8.0).round() / 8.0);
        let text = format!("@type: CTMC\n@reward_models\nlost\n@nr_states\n2\n@model\nstate 0 !{} [0] init\naction 0 [0]\n0 : 5\n1 : 1e{failing}\nstate 1 !{m} [1]\naction 0 [0]\n0 : 1e{mending}", f + 5.0);
        let ask = |command: &str| piped(&format!("{command} - --format drn --json"), &text).json();
        let (x, share) = ((f + m) * time, f / (f + m));
        let trace = ask(&format!("trace --turns {time} --every {}", time / 4.0));
        assert_close(trace["chances"][4][1].as_f64().unwrap(), -share * (-x).exp_m1(), 1e-9);
        let series = (2..30).rev().fold(0.0, |sum, term| (1.0 - sum) * x / f64::from(term));
        assert_holds(&ask(&format!("solve --reward lost --within {time}"))["within"]["reward"], share * time * if x < 1.0 { series } else { 1.0 + (-x).exp_m1() / x });
        assert_holds(&ask("steady --reward lost")["reward_per_turn"], share);
        let force = 0.03_f64.ln_1p();
        assert_holds(&ask("solve --reward lost --discount 0.03")["reward"], f / (force * (force + f + m)));
        let failure = ask(&format!("solve --target 1 --within {time}"));
        assert_holds(&failure["within"]["probability"], -(-f * time).exp_m1());
        assert_holds(&failure["std_dev"], 1.0 / f);
    }
}

#[test]
fn a_sum_of_exponential_times_is_erlang() {
    let chain: String = (0..2000).map(|state| format!("{state},{},4\n", state + 1)).collect();
    let ask = |command: &str| {
        piped(
            &format!("{command} - --format csv --rates --json"),
            &format!("from,to,rate\n{chain}"),
        )
        .json()
    };
    let solution = ask("solve --from 1997 --within 0.001 --exact");
    assert_eq!(
        (&solution["time"], &solution["expected_turns"]["exact"]),
        (&"continuous".into(), &"3/4".into())
    );
    assert_holds(&solution["std_dev"], 3_f64.sqrt() / 4.0);
    assert_holds(
        &solution["within"]["probability"],
        (3..12)
            .map(|steps| 0.004_f64.powi(steps) / (1..=steps).product::<i32>() as f64)
            .sum::<f64>()
            * (-0.004_f64).exp(),
    );
    // The median of an Erlang time is (k - 1/3 + 8/405k + 184/25515k^2 + ...) / rate.
    let median = (2000.0 - 1.0 / 3.0 + 8.0 / 405.0 / 2e3 + 184.0 / 25515.0 / 4e6) / 4.0;
    assert_holds(&ask("dist --turns 600 --every 50")["quantile_bounds"]["0.5"], median);
    let stiff = format!("from,to,rate\n{chain}1,0,1e12\n");
    piped("solve - --format csv --rates --within 1e6", &stiff).assert_fails(3, &["too much work"]);
}

#[test]
fn the_sample_files_give_their_values() {
    let value = |command: &str, pointer: &str| {
        run(&Vec::from_iter(command.split(' ').chain(["--json"])), "")
            .json()
            .pointer(pointer)
            .unwrap()
            .as_f64()
            .unwrap()
    };
    let cases = [
        ("solve examples/generator.csv --rates", "/std_dev/value", 6.141357),
        (
            "solve examples/generator.csv --rates --within 2.5",
            "/within/probability/value",
            0.2932599,
        ),
        ("steady examples/rates.csv --rates", "/steady/up/value", 200.0 / 201.0),
        ("solve examples/cohort.csv --reward cost --within 10", "/within/reward/value", 4474.656),
        ("solve examples/cohort.csv --reward cost --within 1e15", "/within/reward/value", 9166.667),
        ("solve examples/cohort.csv --reward cost --discount 0.03", "/reward/value", 6657.681),
        ("trace examples/cohort.csv --turns 10", "/chances/10/1", 0.213908),
        ("trace examples/weather.csv --turns 1e18 --every 1e17", "/chances/10/0", 7.0 / 18.0),
        ("matrix examples/weather.csv --of passage", "/rows/0/2/value", 6.0),
        (
            "solve tests/data/chains/survival.csv --transpose --rest dead",
            "/expected_turns/value",
            3.492063,
        ),
        ("solve tests/data/chains/panel.csv --layout log", "/expected_turns/value", 3.0),
    ];
    cases
        .into_iter()
        .for_each(|(command, pointer, truth)| assert_close(value(command, pointer), truth, 3e-6));
    for (file, flag) in [
        ("examples/generator.csv", "--rates"),
        ("examples/rates.csv", "--rates"),
        ("tests/data/chains/survival.csv", "--rest"),
        ("tests/data/chains/panel.csv", "--layout log"),
    ] {
        run(&["solve", file], "").assert_fails(2, &[flag]);
    }
}

#[test]
fn an_export_keeps_the_rates_and_a_page_its_charts() {
    let folder = Folder::with(&[("m.csv", "from,to,rate,fee\na,b,1/3,6\nb,a,2,0\nb,end,0.5,1\n")]);
    let answers = |file: &str| {
        let json = folder.run(&format!("solve @{file} --exact --json")).json();
        [&json["expected_turns"]["exact"], &json["reward"]["exact"]]
            .map(|value| value.as_str().unwrap_or_default().to_owned())
            .join(" ")
    };
    assert_eq!(answers("m.csv --rates --reward fee"), "17 31");
    for (file, flags, expected) in [
        ("a.drn", "", "17 "),
        ("b.tra", "", "17 "),
        ("c.csv", " --rates", "17 "),
        ("d.mtx", " --rates", "17 "),
    ] {
        assert_eq!(folder.run(&format!("export @m.csv --rates -o @{file}")).status, 0);
        assert_eq!(answers(&format!("{file}{flags}")), expected);
    }
    let page = folder.run("report @a.drn -o -").stdout;
    assert!(
        page.contains("units of time")
            && page.contains("id=\"trace\"")
            && page.contains("id=\"lengths\"")
    );
}

#[test]
fn a_diagonal_must_be_zero_or_balance_its_row() {
    let solve = |text: &str| piped("solve - --format csv --rates", text);
    solve(",a,b\na,-1,2\nb,0,0").assert_fails(2, &["line 2", "is -1", "sum to 2"]);
    solve(",a,b\na,0.5,0.5\nb,0,0").assert_fails(2, &["leave out --rates"]);
    solve(",a,b\na,0,-2\nb,0,0").assert_fails(2, &["from state \"a\" to \"b\" is negative"]);
}

#[test]
fn a_generator_may_leak_and_earn_on_its_diagonal() {
    let ask = |command: &str| {
        let text = "from,to,rate,cost\nup,up,-4,10\nup,down,1,2\ndown,down,-2,0\ndown,up,2,0\n";
        piped(&format!("{command} - --format csv --rates --json"), text)
    };
    ask("solve").assert_fails(2, &["--rest"]);
    // There are 4/3 stays in up, of 1/4 each, and 1/3 in down, of 1/2 each.
    let solution = ask("solve --rest scrapped --reward cost --exact").json();
    assert_eq!(solution["expected_turns"]["exact"], "1/2");
    assert_eq!(solution["reward"]["exact"], "4");
    assert_eq!(ask("solve --rest scrapped --reward down --exact").json()["reward"]["exact"], "1/6");
}

fn with_rates(command: &str, rows: &str) -> Run {
    piped(&format!("{command} - --format csv --rates"), &format!("from,to,rate\n{rows}"))
}

/// The rows of so many states that each lead to the next at rate 1.
fn path(length: usize) -> String {
    (0..length).map(|state| format!("{state},{},1\n", state + 1)).collect()
}

#[test]
fn quantiles_do_not_depend_on_the_grid() {
    // The second chain is so stiff that it is squared, and its first stay adds 1e-12.
    for (rows, delay) in [("a,b,1\n", 0.0), ("a,b,1e12\nb,c,1\n", 1e-12)] {
        for grid in ["", "--turns 1e5", "--turns 1e200"] {
            let found = with_rates(&format!("dist --json {grid}"), rows).json();
            for level in [0.01_f64, 0.5, 0.99] {
                let truth = delay - (-level).ln_1p();
                assert_holds(&found["quantile_bounds"][level.to_string()], truth);
                assert_close(found["quantiles"][level.to_string()].as_f64().unwrap(), truth, 1e-9);
            }
        }
    }
    assert!(with_rates("dist", "a,b,1\n").stdout.contains(" 0.6931471806\n"));
}

#[test]
fn any_deadline_is_reached_on_a_small_chain() {
    // Half of the walks end, and the others spend 3/4 of their time in c.
    let rows = "a,won,1\na,lost,3\na,b,4\nb,c,3\nc,b,1\n";
    for time in [1e15, 1e22, 1e300] {
        let ask = |state: &str| {
            let command = format!("solve --json --within {time:e} --reward {state}");
            with_rates(&command, rows).json()["within"].take()
        };
        let within = ask("a");
        assert_holds(&within["probability"], 0.5);
        assert_holds(&within["endings"]["won"], 0.125);
        assert_holds(&within["reward"], 0.125);
        assert_holds(&ask("c")["reward"], 0.375 * time);
        assert_holds(&ask("won")["reward"], 0.125 * time);
    }
}

#[test]
fn a_late_deadline_on_a_large_chain_takes_a_solve() {
    let rows = path(2000) + "0,x,1\n0,lost,2\nx,y,1e9\ny,x,1\n";
    let found = with_rates("solve --json --within 1e308 --reward 7", &rows).json();
    assert_holds(&found["within"]["probability"], 0.75);
    assert_holds(&found["within"]["endings"]["2000"], 0.25);
    assert_holds(&found["within"]["reward"], 0.25);
}

#[test]
fn a_chance_far_below_doubles_has_its_value() {
    // It is t^600 / 600!, but for a relative t.
    let found = with_rates("solve --json --within 1e-10", &path(600)).json();
    let chance = found["within"]["probability"]["value"].as_str().unwrap();
    let (digits, exponent) = chance.split_once('e').unwrap();
    let truth = -6000.0 - (1..=600).map(|factor| f64::from(factor).log10()).sum::<f64>();
    assert_eq!(exponent, truth.floor().to_string());
    assert_close(digits.parse().unwrap(), 10_f64.powf(truth - truth.floor()), 1e-8);
}

#[test]
fn digits_inside_the_absolute_error_are_left_out() {
    // The tail is e^-500, or 7e-218.
    let text = with_rates("dist --turns 500 --every 500", "a,b,1\n").stdout;
    assert!(text.contains("Not over after 500       below 1e-"), "{text}");
    let table = with_rates("trace --turns 500 --every 500", "a,b,1\n").stdout;
    assert!(table.contains("\n500,0.0,"), "{table}");
}

#[test]
fn a_discounted_total_that_cancels_keeps_its_bounds() {
    // With f = ln 2 the total is (r (1 + f) - 1) / (1 + f)^2, and r is 1 / (1 + f) to 40 digits.
    let text = "from,to,rate,pay\na,a,-1,0.5906161091496412497438069093232515571167\na,b,1,0\nb,b,-1,-1\nb,c,1,0\n";
    let found = piped("solve - --format csv --rates --reward pay --discount 1 --json", text).json();
    let truth = 2.773009142914866e-41;
    let [lower, upper] = ["lower", "upper"].map(|side| found["reward"][side].as_f64().unwrap());
    assert!(lower <= truth && truth <= upper && found["reward"]["exact"].is_null(), "{found}");
}

#[test]
fn a_generator_may_have_the_minus_of_print() {
    let text = "\u{2212}0,25;0,25\n0;0\n";
    let solution = piped("solve - --format csv --rates --exact --json", text).json();
    assert_eq!(solution["expected_turns"]["exact"], "4");
}
