//! Multigrid, blocks of right sides and dense tables, on chains whose answers are known exactly.

use dashu_ratio::RBig;
use firstpass::{
    Budget, Chain, ErrorKind, MatrixKind, Method, Model, Options, Quantity, Setup, Step, matrix,
    solve, states, steady,
};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::shapes::{assert_holds, explored};
use crate::support::{assert_encloses, by, run};

/// The moves on a cylinder of so many `rings`: along it with the weights `[down, up]`, and round it. Neither
/// depends on the other, so `x` alone is a birth-death chain. Unless `back` is 2, the walk circulates.
fn cylinder(
    (x, y): (u64, u64),
    [down, up]: [u64; 2],
    back: u64,
    rings: u64,
) -> [((u64, u64), u64); 4] {
    let round = |by: u64| (x, (y + by) % rings);
    [((x.saturating_sub(1), y), down), ((x + 1, y), up), (round(1), 2), (round(rings - 1), back)]
}

fn power(base: u64, exponent: u64) -> RBig {
    RBig::from(base).pow(exponent as _)
}

#[test]
fn iteration_climbs_out_of_a_deep_well() {
    for (depth, back) in [(8, 2), (40, 2), (55, 2), (8, 0), (20, 0), (40, 0)] {
        let well = explored((0, 0), |&(x, y)| match x {
            _ if x == depth => Step::end("out"),
            _ => Step::to(cylinder((x, y), [2, 1], back, 90)),
        });
        // A step up from x takes 2^(x + 1) - 1 tries, and a try takes a round of all weights.
        let tries = power(2, depth + 1) - RBig::from(depth + 2);
        let turns = tries * RBig::from(5 + back);
        assert_holds(&solve(&well, &by(Method::Auto)).unwrap().expected_turns, &turns);
        match solve(&well, &by(Method::Iterative)) {
            Ok(solution) => assert_holds(&solution.expected_turns, &turns),
            // A deep well in which the walk circulates is left to elimination.
            Err(error) => assert_eq!((depth, back, error.kind()), (40, 0, ErrorKind::Convergence)),
        }
    }
}

/// A line of steps at the rate 1, with jumps too rare to show in five digits. Its time is Erlang's.
#[test]
fn a_spread_that_iteration_cannot_prove_is_found_by_elimination() {
    const STEPS: u64 = 16_900;
    for seed in 0..8 {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut table = String::from("from,to,rate\n");
        table.extend((0..STEPS).map(|state| format!("{state},{},1\n", state + 1)));
        for _ in 0..10_000 {
            let from = random.random_range(0..STEPS);
            let to = (from + STEPS - 200 + random.random_range(0..400)) % STEPS;
            table.extend((from != to).then(|| format!("{from},{to},1e-12\n")));
        }
        let json = run(&["solve", "-", "--format", "csv", "--rates", "--json"], &table).json();
        let spread = json["std_dev"]["value"].as_f64().unwrap();
        assert!((spread / 130.0 - 1.0).abs() < 1e-5, "{seed}: {spread}");
    }
}

#[test]
fn iteration_proves_shares_of_fifty_zeros() {
    const TOP: u64 = 50;
    const RINGS: u64 = 40;
    for back in [2, 0] {
        let step = |&state: &(u64, u64)| {
            let moves = cylinder(state, [10, 1], back, RINGS);
            Step::to(moves.map(|((x, y), weight)| ((x.min(TOP), y), weight)))
        };
        let (chain, places) = Chain::explore((0, 0), &Budget::default(), step).unwrap();
        let shares = steady(&chain.into(), &by(Method::Iterative)).unwrap().shares.values;
        let total = (power(10, TOP + 1) - RBig::ONE) / RBig::from(9) * RBig::from(RINGS);
        for (share, (x, _)) in shares.iter().zip(places) {
            assert_holds(share, &(power(10, TOP - x) / &total));
        }
    }
}

#[test]
fn a_block_of_endings_has_the_chances_of_a_gambler() {
    const TOP: u64 = 40;
    for (kinds, back) in [(1, 2), (2, 0), (10, 0), (20, 2)] {
        // At the top a lot picks one of several endings.
        let step = |&(x, y): &(u64, u64)| match x {
            0 => Step::end("ruin"),
            TOP => Step::to((0..kinds).map(|kind| ((TOP + 1, kind), 1))),
            _ if x > TOP => Step::end(y.to_string()),
            _ => Step::to(cylinder((x, y), [2, 1], back, 70)),
        };
        let (chain, places) = Chain::explore((9, 0), &Budget::default(), step).unwrap();
        let model = Model::from(chain);
        for method in [Method::Iterative, Method::Direct] {
            let table = states(&model, &by(method)).unwrap();
            for (row, &(x, _)) in table.rows().zip(&places).filter(|row| row.1.0 < TOP).step_by(7) {
                let win = (power(2, x) - RBig::ONE) / (power(2, TOP) - RBig::ONE);
                for (name, chance) in table.endings.iter().zip(row.chances) {
                    let truth =
                        if name == "ruin" { RBig::ONE - &win } else { &win / RBig::from(kinds) };
                    assert_holds(chance, &truth);
                }
            }
        }
    }
}

#[test]
fn each_of_two_endings_keeps_its_digits_where_the_other_is_nearly_sure() {
    const TOP: u64 = 40;
    // The least chance is about 1e-5, 1e-8 or 1e-19, for either ending.
    for [down, up] in [[5, 4], [4, 5], [3, 2], [2, 3], [3, 1], [1, 3]] {
        let step = |&(x, y): &(u64, u64)| match x {
            0 => Step::end("ruin"),
            TOP => Step::end("win"),
            _ => Step::to(cylinder((x, y), [down, up], 2, 70)),
        };
        let (chain, places) = Chain::explore((9, 0), &Budget::default(), step).unwrap();
        let table = states(&chain.into(), &by(Method::Iterative)).unwrap();
        let odds = |x| power(down, x) / power(up, x) - RBig::ONE;
        for (row, &(x, _)) in table.rows().zip(&places).step_by(7) {
            let win = odds(x) / odds(TOP);
            for (name, chance) in table.endings.iter().zip(row.chances) {
                assert_holds(chance, &if name == "win" { win.clone() } else { RBig::ONE - &win });
            }
        }
    }
}

#[test]
fn multigrid_gives_the_same_digits_on_any_number_of_threads() {
    let grid =
        run(&["generate", "drift", "--size", "14400", "--shuffle", "--to", "mtx", "-o", "-"], "")
            .stdout;
    let table = |threads| {
        let flags = ["--format", "mtx", "--method", "iterative", "--json", "--threads", threads];
        let only = ["--only", "expected_turns,turns_spent"];
        run(&[&["states", "-"], &flags[..], &only].concat(), &grid).json()
    };
    let alone = table("1");
    assert_eq!(alone["method"], "iterative");
    assert!(alone == table("3"));
}

fn dense(states: usize, weight: impl Fn(usize, usize) -> f64, rates: bool) -> Model {
    let mut setup = Setup::default();
    (setup.weights, setup.rates) = (!rates, rates);
    let weights = nalgebra::DMatrix::from_fn(states, states, weight);
    Chain::from_nalgebra(&weights, &setup, &Budget::default()).unwrap().into()
}

fn table(model: &Model, kind: MatrixKind) -> impl Iterator<Item = (usize, usize, Quantity)> {
    let rows = matrix(model, kind, &Options::default()).unwrap().rows.into_iter().enumerate();
    rows.flat_map(|(from, row)| row.into_iter().enumerate().map(move |(to, own)| (from, to, own)))
}

#[test]
fn the_tables_of_independent_draws_have_closed_forms() {
    const STATES: usize = 150;
    // Each step draws the state j with a weight of j + 1.
    let total = RBig::from(STATES * (STATES + 1) / 2);
    let draws = dense(STATES, |_, to| (to + 1) as f64, false);
    for (_, to, time) in table(&draws, MatrixKind::Passage).step_by(11) {
        assert_holds(&time, &(&total / RBig::from(to + 1)));
    }
    let until_last =
        dense(STATES, |from, to| if from + 1 < STATES { (to + 1) as f64 } else { 0.0 }, false);
    for (from, to, visits) in table(&until_last, MatrixKind::Fundamental).step_by(7) {
        assert_holds(
            &visits,
            &(RBig::from(u8::from(from == to)) + RBig::from(to + 1) / RBig::from(STATES)),
        );
    }
}

#[test]
fn passage_times_keep_their_digits_beside_huge_ones() {
    const STATES: usize = 90;
    let rate = |from: usize, to: usize| match to as i64 - from as i64 {
        1 => 1.0,
        -1 => 4096.0,
        _ => 0.0,
    };
    // The mean times of one step up from a state, and of one step down.
    let up = |from: usize| (power(4096, from as u64 + 1) - RBig::ONE) / RBig::from(4095);
    let down = |from: usize| up(STATES - 1 - from) / power(4096, (STATES - from) as u64);
    for (from, to, time) in table(&dense(STATES, rate, true), MatrixKind::Passage).step_by(13) {
        let steps = (from..to).map(up).chain((to + 1..=from).map(down));
        if let Some(truth) = steps.reduce(|sum, step| sum + step) {
            assert_holds(&time, &truth);
        }
    }
}

#[test]
fn the_last_of_many_lifetimes_is_within_a_deadline() {
    const LIVES: usize = 1200;
    let mut setup = Setup::default();
    setup.rates = true;
    let mut rates = sprs::TriMat::new((LIVES + 1, LIVES + 1));
    for dead in 0..LIVES {
        rates.add_triplet(dead, dead + 1, (LIVES - dead) as f64);
    }
    let chain =
        Chain::from_sprs(rates.to_csr::<usize>().view(), &setup, &Budget::default()).unwrap();
    let mut options = Options::default();
    options.request.within = Some(7.into());
    let solution = solve(&chain.into(), &options).unwrap();
    let harmonic = (1..=LIVES).fold(RBig::ZERO, |sum, alive| sum + RBig::ONE / RBig::from(alive));
    assert_holds(&solution.expected_turns, &harmonic);
    assert_encloses(
        &solution.within.unwrap().probability,
        (LIVES as f64 * (-(-7.0_f64).exp()).ln_1p()).exp(),
    );
}

#[test]
fn a_chain_without_cycles_keeps_chances_beyond_doubles() {
    // A run of heads, which the first tail ends.
    const HEADS: u64 = 1500;
    let run = explored(0, |&heads| match heads {
        HEADS => Step::end("all"),
        u64::MAX => Step::end("tail"),
        _ => Step::to([(heads + 1, 1), (u64::MAX, 2)]),
    });
    let endings = solve(&run, &by(Method::Auto)).unwrap().endings;
    let (_, all) = endings.iter().find(|ending| ending.0 == "all").unwrap();
    assert_holds(all, &(RBig::ONE / power(3, HEADS)));
}

#[test]
fn an_ending_against_a_drift_is_not_tried_by_multigrid() {
    let plan = |family| {
        let mesh = run(&["generate", family, "--size", "6e4", "--to", "mtx", "-o", "-"], "").stdout;
        run(&["solve", "-", "--format", "mtx", "--explain"], &mesh).stderr
    };
    assert!(plan("grid").contains("passed over: too much fill"));
    assert!(!plan("drift").contains("passed over: too much fill"));
}
