//! Chains in continuous time, against closed forms.

use proptest::prelude::*;
use serde_json::Value;

use super::{Folder, piped};
use crate::support::{assert_close, run, seeded};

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
    // The median of an Erlang time is about (k - 1/3) / rate.
    assert_eq!(ask("dist --turns 600 --every 0.5")["median"], 500.0);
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

#[test]
fn quantiles_far_below_the_step_of_the_grid_are_refined() {
    let text = "from,to,rate\na,b,1000\n";
    let found = piped("dist - --format csv --rates --turns 100 --json", text).json();
    let (median, truth) = (found["median"].as_f64().unwrap(), 2_f64.ln() / 1000.0);
    assert!((truth..=1.06 * truth).contains(&median), "{median}");
}

#[test]
fn a_generator_may_have_the_minus_of_print() {
    let text = "\u{2212}0,25;0,25\n0;0\n";
    let solution = piped("solve - --format csv --rates --exact --json", text).json();
    assert_eq!(solution["expected_turns"]["exact"], "4");
}
