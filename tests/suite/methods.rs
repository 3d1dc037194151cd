//! One set of known answers under every method, and the comparison of methods.

use std::time::Duration;

use firstpass::{Chain, ErrorKind, Family, Method, Quantity, Status, Step, compare, solve};
use serde_json::Value;

use crate::support::{assert_close, assert_encloses, board, by, example, read, run};

/// The example boards with their answers, but for the one that only some methods can solve.
fn ordinary_cases() -> Vec<(String, Value)> {
    let cases: Value = serde_json::from_str(&read("tests/data/boards.json")).unwrap();
    let cases = cases
        .as_object()
        .unwrap()
        .iter()
        .map(|(file, answers)| (file.replace(".toml", ""), answers.clone()));
    cases.filter(|(name, _)| name != "back-to-start").collect()
}

#[track_caller]
fn assert_right(method: Method, answer: &Quantity, expected: &Value) {
    let Some(expected) = expected["value"].as_f64() else { return assert!(answer.is_infinite()) };
    match answer.margin() {
        Some(margin) => assert!(
            (answer.value() - expected).abs() <= 2.0 * margin,
            "{answer} is far from {expected}"
        ),
        None if method.proves_bounds() => assert_encloses(answer, expected),
        None => {
            assert_close(answer.value(), expected, if method == Method::Dp { 1e-12 } else { 1e-4 })
        }
    }
}

#[test]
fn every_method_solves_the_ordinary_boards() {
    for (name, expected) in ordinary_cases() {
        for &method in Method::ALL {
            let mut options = by(method);
            options.request.within = expected["within"]["turns"].as_u64().map(Into::into);
            let solution = solve(&example(&name), &options)
                .unwrap_or_else(|error| panic!("{name}, {method}: {error}"));
            assert_right(method, &solution.expected_turns, &expected["expected_turns"]);
            assert_right(method, &solution.finish_probability, &expected["finish_probability"]);
            assert_right(method, &solution.never_probability, &expected["never_probability"]);
            assert_right(
                method,
                &solution.within.unwrap().probability,
                &expected["within"]["probability"],
            );
            for (ending, chance) in &solution.endings {
                assert_right(method, chance, &expected["endings"][ending]);
            }
            assert_eq!(
                solution.expected_turns_if_finished.is_some(),
                expected.get("expected_turns_if_finished").is_some()
            );
            if let Some(turns) = &solution.expected_turns_if_finished {
                assert_right(method, turns, &expected["expected_turns_if_finished"]);
            }
            let spread = expected["std_dev"]["value"].as_f64().unwrap_or(f64::INFINITY);
            assert_close(
                solution.std_dev.value(),
                spread,
                if method.proves_bounds() { 1e-6 } else { 1e-2 },
            );
        }
    }
}

/// Checks that each quantity with a fraction in `expected` has it in `exact`, and narrow bounds in `direct`.
fn assert_fractions(expected: &Value, exact: &Value, direct: &Value) {
    if let Some(fraction) = expected.get("exact") {
        assert_eq!(&exact["exact"], fraction);
        let bound = |side: &str| direct[side].as_f64().unwrap();
        assert!(bound("upper") - bound("lower") <= 1e-10 * bound("value"), "{direct}");
    }
    for (key, inner) in expected.as_object().into_iter().flatten() {
        assert_fractions(inner, &exact[key], &direct[key]);
    }
}

#[test]
fn the_examples_have_their_fractions_and_narrow_bounds() {
    let cases: Value = serde_json::from_str(&read("tests/data/boards.json")).unwrap();
    for (file, expected) in cases.as_object().unwrap() {
        let file = format!("examples/{file}");
        let json = |method| run(&["solve", &file, "--json", "--method", method], "").json();
        assert_fractions(expected, &json("exact"), &json("direct"));
    }
}

#[test]
fn a_weight_that_is_the_lifting_prime_is_still_exact() {
    const PRIME: u64 = 4_436_989_295_192_880_641;
    for (die, mean) in [
        (format!("{{ '+1' = {PRIME}, stay = 1 }}"), format!("{}/{PRIME}", PRIME + 1)),
        (format!("{{ '+1' = '1/{PRIME}', stay = 1 }}"), (PRIME + 1).to_string()),
    ] {
        let solution =
            solve(&board(&format!("goal = 1\ndie = {die}")), &by(Method::Exact)).unwrap();
        assert_eq!(solution.expected_turns.exact().unwrap().to_string(), mean);
    }
}

#[test]
fn fractions_that_would_be_too_long_are_refused_but_short_ones_are_found() {
    let error = solve(&board("goal = 200000"), &by(Method::Exact)).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Limit);
    let ruin = board("goal = 50000\nstart = 7\ndie = [-1, 1]\n[endings]\n0 = 'ruin'");
    let solution = solve(&ruin, &by(Method::Exact)).unwrap();
    assert_eq!(solution.expected_turns.exact().unwrap().to_string(), (7 * 49_993).to_string());
    assert_eq!(solution.ending("goal").unwrap().exact().unwrap().to_string(), "7/50000");
}

/// The mean exit time of a simple walk from the middle of an `n` by `n` interior, by its sine series.
fn exit_time_of_square(n: usize) -> f64 {
    let angle = |k: usize| k as f64 * std::f64::consts::PI / (n + 1) as f64;
    let middle = n.div_ceil(2) as f64;
    let share =
        |k: usize| 2.0 / (n + 1) as f64 / (angle(k) / 2.0).tan() * (angle(k) * middle).sin();
    let odd = || (1..=n).step_by(2);
    let gap = |k: usize| (angle(k) / 2.0).sin().powi(2);
    odd().flat_map(|a| odd().map(move |b| share(a) * share(b) / (gap(a) + gap(b)))).sum()
}

#[test]
fn a_mesh_by_elimination_and_by_iteration() {
    let grid = Family::Grid.model(151 * 151, 1, &Default::default()).unwrap();
    for (method, tolerance) in [(Method::Direct, 1e-11), (Method::Iterative, 1e-6)] {
        let solution = solve(&grid, &by(method)).unwrap();
        assert_close(solution.expected_turns.value(), exit_time_of_square(151), tolerance);
    }
}

#[test]
fn auto_iterates_on_an_expander() {
    let expander = Family::Expander.model(30_000, 1, &Default::default()).unwrap();
    let solution = solve(&expander, &by(Method::Auto)).unwrap();
    assert_eq!((solution.method, solution.effort.fill), (Method::Iterative, 0));
    assert!(solution.expected_turns.relative_width().unwrap() < 1e-6);
    // With a mean exit chance of 0.001 and fast mixing, the length is nearly geometric.
    assert_close(solution.expected_turns.value(), 1000.0, 0.02);
    assert_close(solution.std_dev.value(), 1000.0, 0.02);
}

/// Each of 20,000 states leads to five others, and leaves with a chance of 1/1001 by one of `exits`.
fn evenly_leaking_expander(exits: u64, trap: Option<u64>) -> firstpass::Model {
    const STATES: u64 = 20_000;
    let step = |&state: &u64| match state {
        _ if Some(state) == trap => Step::to([(state, 1)]),
        STATES.. => Step::end(format!("exit {}", state - STATES)),
        _ => {
            let onward = [3, 7, 11, 101, 1009].map(|by| ((state * by + by * by) % STATES, 200));
            Step::to(onward.into_iter().chain([(STATES + state % exits, 1)]))
        }
    };
    Chain::explore(0, &Default::default(), step).unwrap().0.into()
}

#[test]
fn an_expander_is_right_with_one_ending_or_several_or_a_trap() {
    // Every move changes the state's parity, so two exits take turns: the first has 1 / (1 + 1000/1001).
    for chances in [&[1.0][..], &[1001.0 / 2001.0, 1000.0 / 2001.0]] {
        let exits = chances.len() as u64;
        let solution = solve(&evenly_leaking_expander(exits, None), &by(Method::Auto)).unwrap();
        assert_eq!(solution.method, Method::Iterative);
        assert_encloses(&solution.expected_turns, 1001.0);
        assert_close(solution.std_dev.value(), 1_001_000_f64.sqrt(), 1e-6);
        assert_eq!(solution.endings.len(), chances.len());
        for (exit, &chance) in chances.iter().enumerate() {
            let ending = solution.ending(&format!("exit {exit}")).unwrap();
            assert_encloses(ending, chance);
            assert_close(ending.value(), chance, 1e-6);
        }
    }
    let trapped = solve(&evenly_leaking_expander(1, Some(77)), &by(Method::Auto)).unwrap();
    assert!(trapped.expected_turns.is_infinite() && trapped.never_probability.lower() > Some(0.0));
}

#[test]
fn iteration_that_proves_too_little_is_an_error() {
    run(&["solve", "examples/back-to-start.toml", "--method", "iterative"], "")
        .assert_fails(3, &["--method direct"]);
    run(
        &["solve", "examples/hi-ho-cherry-o.toml", "--method", "iterative", "--tolerance", "1e-20"],
        "",
    )
    .assert_fails(3, &["proven only"]);
}

#[test]
fn check_catches_a_method_that_stops_too_early() {
    // A round of two turns ends the game once in 100, so it lasts 200 turns. Jacobi's steps fall
    // below a relative 1e-6 while it is still 1e-4 short.
    let board = "goal = 2\ndie = [1]\n[dice]\n1 = { '-1' = 99, '+1' = 1 }";
    let checked = |flags: &[&str]| run(&[&["solve", "-", "--check"], flags].concat(), board);
    assert_eq!(checked(&["--method", "direct", "--json"]).json()["check"]["agrees"], true);
    assert_eq!(checked(&["--method", "jacobi"]).status, 1);

    let answer = checked(&["--method", "jacobi", "--json"]);
    assert_eq!(answer.status, 1, "{answer:?}");
    let check = &serde_json::from_str::<Value>(&answer.stdout).unwrap()["check"];
    let turns = &check["differences"][0];
    assert_eq!([&check["agrees"], &turns["agrees"]], [false; 2]);
    let [solved, dp] = ["solved", "dp"].map(|side| turns[side]["value"].as_f64().unwrap());
    assert_close(dp, 200.0, 1e-11);
    assert!(solved < 199.99, "{solved}");
    assert_close(turns["relative_difference"].as_f64().unwrap(), 1.0 - solved / 200.0, 1e-6);
}

#[test]
fn a_seed_gives_the_same_simulation_on_any_threads() {
    let mean = |seed, threads| {
        run(
            &[
                "solve",
                "examples/aeroplane.toml",
                "--method",
                "simulate",
                "--seed",
                seed,
                "--threads",
                threads,
            ],
            "",
        )
        .stdout
    };
    assert_eq!(mean("7", "1"), mean("7", "3"));
    assert_ne!(mean("7", "1"), mean("8", "1"));
}

#[test]
fn compare_names_the_methods_that_cannot_solve_a_very_long_game() {
    // Without a deadline, each method stops by its own count of work.
    let comparison = compare(&example("back-to-start"), &by(Method::Auto), Duration::MAX).unwrap();
    assert_eq!(comparison.reference, Method::Exact);
    for trial in &comparison.methods {
        let is_right = matches!(trial.method, Method::Direct | Method::Transfer | Method::Exact);
        assert_eq!(trial.status == Status::Ok, is_right, "{trial:?}");
        assert_eq!(trial.reason.is_none(), is_right);
    }
}

#[test]
fn results_do_not_depend_on_the_number_of_threads() {
    let on = |threads, model: &firstpass::Model| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let solution = pool.install(|| solve(model, &by(Method::Auto))).unwrap();
        serde_json::to_string(&(solution.expected_turns, solution.std_dev, solution.endings))
            .unwrap()
    };
    let families = [Family::Grid, Family::Ruin, Family::Long, Family::Expander];
    for (family, size) in families.into_iter().zip([70_000, 200_000, 100_000, 30_000]) {
        let model = family.model(size, 1, &Default::default()).unwrap();
        assert_eq!(on(1, &model), on(3, &model), "{family}");
    }
}
