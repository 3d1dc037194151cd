//! Compiling and solving, beside the textbook solutions and the triangular solve of `sprs`.
//!
//! Rivals must give the same answer before they are timed. Each group builds its input only if
//! the filter on the command line selects one of its benchmarks.

mod textbook;

use std::cell::LazyCell;
use std::fmt::Write;
use std::hint::black_box;
use std::time::Duration;

use approx::assert_relative_eq;
use criterion::measurement::WallTime;
use criterion::{
    BenchmarkGroup, Criterion, SamplingMode, Throughput, criterion_group, criterion_main,
};
use firstpass::judge::{Judge, Problem};
use firstpass::{Budget, Family, Key, Method, Model, Options, Request, solve};
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use sprs::linalg::trisolve::usolve_csr_dense_rhs;

const SEED: u64 = 1;

fn group<'a>(criterion: &'a mut Criterion, name: &str, items: u64) -> BenchmarkGroup<'a, WallTime> {
    let mut group = criterion.benchmark_group(name);
    group.sampling_mode(SamplingMode::Flat).throughput(Throughput::Elements(items));
    group
}

fn member(family: Family, size: u64) -> Model {
    family.model(size, SEED, &Budget::default()).unwrap()
}

fn compiled(model: &Model) -> Model {
    model.chain(&Budget::default()).unwrap().into_owned().into()
}

fn turns(model: &Model, options: &Options) -> f64 {
    solve(black_box(model), options).unwrap().expected_turns.value()
}

/// The direct method for the mean alone: graph analysis, factors and one substitution.
fn mean_only() -> Options {
    Options::default().with_method(Method::Direct).asking(Request::only(&[Key::ExpectedTurns]))
}

/// The stages of solving a board, and all of them together.
fn stages(group: &mut BenchmarkGroup<'_, WallTime>, family: Family, size: u64) {
    let board = LazyCell::new(|| member(family, size));
    let chain = LazyCell::new(|| compiled(&board));
    group.bench_function("compile", |bencher| {
        let board = &*board;
        bencher.iter(|| compiled(black_box(board)));
    });
    for (name, options) in [
        ("direct-mean", mean_only()),
        ("direct-mean-and-spread", Options::default().with_method(Method::Direct)),
    ] {
        group.bench_function(name, |bencher| {
            let chain = &*chain;
            bencher.iter(|| turns(chain, &options));
        });
    }
    group.bench_function("auto-from-board", |bencher| {
        let board = &*board;
        bencher.iter(|| turns(board, &Options::default()));
    });
}

fn forward(criterion: &mut Criterion) {
    const GOAL: u64 = 10_000_000;
    let mut group = group(criterion, "forward-1e7", GOAL);
    stages(&mut group, Family::Forward, GOAL);

    let expected = LazyCell::new(|| turns(&member(Family::Forward, GOAL), &mean_only()));
    let jumps = LazyCell::new(|| {
        let file = Family::Forward.board_file(GOAL, SEED, &Budget::default()).unwrap();
        let pairs = file.split_once("[jumps]\n").unwrap().1.lines();
        let pairs = pairs.map(|line| line.split_once(" = ").unwrap());
        let pairs = pairs.map(|(from, to)| (from.parse().unwrap(), to.parse().unwrap()));
        let jumps = textbook::jump_table(GOAL as usize, pairs);
        assert_relative_eq!(textbook::expected_throws(&jumps), *expected, max_relative = 1e-8);
        jumps
    });
    group.bench_function("textbook-dp", |bencher| {
        let jumps = &*jumps;
        bencher.iter(|| textbook::expected_throws(black_box(jumps)));
    });

    let triangular_solve = |matrix: &textbook::Matrix| {
        let mut turns = vec![1.0; matrix.rows()];
        usolve_csr_dense_rhs(matrix.view(), &mut turns).unwrap();
        turns[0]
    };
    let matrix = LazyCell::new(|| {
        let matrix = textbook::equations(&jumps);
        assert_relative_eq!(triangular_solve(&matrix), *expected, max_relative = 1e-8);
        matrix
    });
    group.bench_function("sprs-triangular", |bencher| {
        let matrix = &*matrix;
        bencher.iter(|| triangular_solve(black_box(matrix)));
    });
}

fn long_jumps(criterion: &mut Criterion) {
    const GOAL: u64 = 1_000_000;
    stages(&mut group(criterion, "long-1e6", GOAL), Family::Long, GOAL);
}

/// Cases at the limits of HDU 4405: 100,000 cells and 1,000 flights.
fn aeroplane_input(cases: u64) -> String {
    const GOAL: u32 = 100_000;
    const FLIGHTS: usize = 1000;
    let mut random = Xoshiro256PlusPlus::seed_from_u64(SEED);
    let mut cells: Vec<u32> = (1..GOAL).collect();
    let mut input = String::new();
    for _ in 0..cases {
        writeln!(input, "{GOAL} {FLIGHTS}").unwrap();
        for &mut from in cells.partial_shuffle(&mut random, FLIGHTS).0 {
            writeln!(input, "{from} {}", random.random_range(from + 1..=GOAL)).unwrap();
        }
    }
    input + "0 0\n"
}

fn aeroplane(criterion: &mut Criterion) {
    const CASES: u64 = 200;
    let options = Options::default();
    let judge = |input: &str| -> String {
        let verdicts = Judge::new(Problem::Aeroplane, input.as_bytes(), &options);
        verdicts.map(|verdict| verdict.unwrap().line + "\n").collect()
    };
    let input = LazyCell::new(|| {
        let input = aeroplane_input(CASES);
        assert_eq!(judge(&input), textbook::aeroplane(&input));
        input
    });
    let mut group = group(criterion, "aeroplane-200", CASES);
    group.bench_function("judge", |bencher| {
        let input = &*input;
        bencher.iter(|| judge(black_box(input)));
    });
    group.bench_function("textbook-dp", |bencher| {
        let input = &*input;
        bencher.iter(|| textbook::aeroplane(black_box(input)));
    });
}

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(10).warm_up_time(Duration::from_secs(1));
    targets = forward, long_jumps, aeroplane
}
criterion_main!(benches);
