//! Each kernel on a chain that is shown to reach it.

use std::cell::Cell;

use super::band::Band;
use super::{Analysis, Tear, factor, forward, narrow, reduce};
use crate::chain::Rounded;
use crate::number::{Rational, Real, Slack};
use crate::solver::{BlockSolver, Direction, Goal, Kernel, Solver, System, Task};
use crate::{Budget, Chain, Result, Setup};

/// From, to, and the weight.
type Entry = (usize, usize, f64);
type Made = Result<Box<dyn Kernel<f64>>>;

fn chain(states: usize, entries: &[Entry]) -> Chain {
    let mut matrix = sprs::TriMat::new((states, states));
    for &(from, to, weight) in entries.iter() {
        matrix.add_triplet(from, to, weight);
    }
    let setup = Setup { normalize: true, ..Setup::default() };
    Chain::from_sprs(matrix.to_csr::<usize>().view(), &setup, &Budget::default()).unwrap()
}

/// The `moves` of each state that stay below `states`, with uneven weights.
fn entries(states: usize, moves: impl Fn(usize) -> Vec<usize>) -> Vec<Entry> {
    let row =
        |from| moves(from).into_iter().map(move |to| (from, to, (1 + (from / 2 + to) % 3) as f64));
    (0..states).flat_map(row).filter(|&(from, to, _)| to < states && to != from).collect()
}

fn near(state: usize, steps: &[isize]) -> Vec<usize> {
    steps.iter().filter_map(|&step| state.checked_add_signed(step)).collect()
}

#[track_caller]
fn assert_within(computed: f64, truth: f64, slack: Slack) {
    assert!(slack.0 < 1e-7, "{slack:?}");
    assert!((computed - truth).abs() <= slack.0 * truth, "{computed} is not {truth} to {slack:?}");
}

/// Solves one cycle both ways by the kernel that `prepare` makes, which must be the one that method
/// `direct` chooses. Gives the number of states that went to the kernel.
///
/// The solution `x` is chosen first. All chances are multiples of 1/1024, so the right sides
/// `(I - Q) x` and `(I - Q)' x` are exact in doubles.
fn check(
    states: usize,
    moves: impl Fn(usize) -> Vec<usize>,
    prepare: impl Fn(System<f64>, usize, &Budget) -> Made,
) -> usize {
    const TOTAL: f64 = 1024.0;
    let mut entries = entries(states, moves);
    let mut out = vec![0.0; states];
    let mut into = vec![0.0; states];
    for &(from, to, weight) in &entries {
        out[from] += weight;
        into[to] += weight;
    }
    for state in 0..states {
        // Enough leaves that neither right side is negative.
        let exit = 1.0 + f64::max(into[state] - out[state], 0.0);
        entries.extend([(state, states, exit), (state, state, TOTAL - out[state] - exit)]);
    }
    let x = Vec::from_iter((0..states).map(|state| (8192 + state * state % 7) as f64).chain([0.0]));
    let mut costs = x.clone();
    let mut mass = x.clone();
    for &(from, to, weight) in entries.iter().filter(|entry| entry.1 < states) {
        costs[from] -= weight / TOTAL * x[to];
        mass[to] -= weight / TOTAL * x[from];
    }

    let chain = chain(states + 1, &entries);
    let budget = Budget::default();
    let kept = Cell::new(0);
    let chain = chain.absorbing();
    let goal = Goal::new(0.0, budget);
    let values = Rounded::<f64>::new(chain).unwrap();
    let rows = values.rows(chain);
    let live = chain.qualitative().live;
    let solver = BlockSolver::new(&rows, &live, Tear::InAnyOrder, &budget, &|system, _, budget| {
        kept.set(system.len());
        prepare(system, chain.transitions(), budget)
    })
    .unwrap();
    assert_eq!((live.cyclic_len(), solver.effort().eliminated), (states, 1));
    assert_eq!(solver.effort(), factor(&rows, &live, &budget).unwrap().effort());
    let slacks = [
        solver.totals(&rows, &mut costs, &goal).unwrap(),
        solver
            .solve(&Task { direction: Direction::Visits, rows: &rows, goal: &goal }, &mut mass)
            .unwrap(),
    ];
    for (solved, slack) in [costs, mass].iter().zip(slacks) {
        for state in 0..states {
            assert_within(solved[state], x[state], slack);
        }
    }
    kept.get()
}

fn by_fronts(system: System<f64>, budget: &Budget) -> Made {
    Analysis::new(&system, budget)?.factor(budget)
}

/// A line of 1,009 states that is numbered in strides of 400.
fn shuffled(steps: &[isize]) -> impl Fn(usize) -> Vec<usize> {
    let position = |state| (0..1009).find(|position| position * 400 % 1009 == state).unwrap();
    move |state| {
        let on_line = near(position(state), steps).into_iter().filter(|&to| to < 1009);
        on_line.map(|to| to * 400 % 1009).collect()
    }
}

#[test]
fn a_path_needs_no_other_kernel() {
    assert_eq!(check(1009, shuffled(&[-1, 1]), |_, _, _| panic!("it is not taken for a path")), 0);
}

#[test]
fn tearing_keeps_few_states_of_a_board_with_snakes() {
    let moves = |state: usize| match state % 100 {
        99 => vec![state.saturating_sub(130), state + 1],
        _ => near(state, &[1, 2, 3]),
    };
    let kept =
        check(1200, moves, |system, whole, budget| reduce(system, whole, budget, &by_fronts));
    // Beside the ends of the twelve snakes, those at the cuts between segments.
    assert!((12..50).contains(&kept), "{kept}");
}

#[test]
fn a_band_in_the_given_order() {
    let band =
        |system, _: usize, budget: &Budget| Ok(Box::new(Band::factor(&system, 2, 3, budget)?) as _);
    assert_eq!(check(500, |state| near(state, &[-2, -1, 1, 3]), band), 500);
}

#[test]
fn a_band_in_breadth_first_order() {
    let kept = check(1009, shuffled(&[-2, -1, 1, 2]), |system, _, budget| {
        assert!(system.graph().successors(0).last() > Some(&300), "it is a band as it stands");
        Ok(narrow::factor(&system, budget)?.expect("a narrow order"))
    });
    assert_eq!(kept, 1009);
}

#[test]
fn markowitz_order_shrinks_a_cycle_of_one_way_moves() {
    let moves = |state: usize| [1, 7, 31].map(|by| (state * by + by * by) % 1009).to_vec();
    let left = Cell::new(0);
    let finish = |rest: System<f64>, budget: &Budget| {
        left.set(rest.len());
        by_fronts(rest, budget)
    };
    let kept = check(1009, moves, |system, whole, budget| reduce(system, whole, budget, &finish));
    // No other kernel hands on a part of its system.
    assert!(kept == 1009 && (1..500).contains(&left.get()), "{kept}, {left:?}");
}

#[test]
fn one_dense_front_of_many_panels_and_strips() {
    let kept = check(
        330,
        |_| Vec::from_iter(0..330),
        |system, _, budget| {
            let analysis = Analysis::new(&system, budget)?;
            assert_eq!(analysis.tree.fronts.len(), 1);
            analysis.factor(budget)
        },
    );
    assert_eq!(kept, 330);
}

#[test]
fn a_tree_of_fronts_large_enough_for_threads() {
    const SIDE: usize = 100;
    let torus = |state: usize| {
        let at = |(down, right)| (state / SIDE + down) % SIDE * SIDE + (state + right) % SIDE;
        [(0, 1), (0, SIDE - 1), (1, 0), (SIDE - 1, 0)].map(at).to_vec()
    };
    let kept = check(SIDE * SIDE, torus, |system, _, budget| {
        let analysis = Analysis::new(&system, budget)?;
        assert!(analysis.tree.fronts.len() > 100 && analysis.tree.operations > 1e7);
        analysis.factor(budget)
    });
    assert_eq!(kept, SIDE * SIDE);
}

#[test]
fn the_forward_pass_gives_the_mean_and_the_variance() {
    // Runs of one six-sided die, between rows with a loop and a long move.
    let row = |from: usize| match from % 25 {
        20 => vec![(from, 2), (from + 1, 1), (from + 19, 4)],
        _ => Vec::from_iter((1..=6).map(|face| (from + face, face))),
    };
    let goal = 80;
    let mut entries = Vec::new();
    let mut moments = vec![[Rational::ZERO; 2]; goal + 20];
    for from in (0..goal).rev() {
        // T = 1 + T', so E[T] = 1 + E[T'] and E[T^2] = 2 E[T] - 1 + E[T'^2]; a loop's are still 0.
        let row = row(from);
        let total = Rational::from(row.iter().map(|entry| entry.1).sum::<usize>());
        let leaving: usize = row.iter().filter(|entry| entry.0 != from).map(|entry| entry.1).sum();
        let solved = |cost: Rational, power: usize| {
            let add = |sum, &(to, weight): &(usize, usize)| {
                sum + &moments[to][power] * Rational::from(weight)
            };
            row.iter().fold(cost * &total, add) / Rational::from(leaving)
        };
        let mean = solved(Rational::ONE, 0);
        let square = solved(&mean + &mean - Rational::ONE, 1);
        moments[from] = [mean, square];
        entries.extend(row.iter().map(|&(to, weight)| (from, to.min(goal), weight as f64)));
    }
    let [mean, square] = &moments[0];
    let (mean, variance) = (mean.to_double(), (square - mean * mean).to_double());

    let chain = chain(goal + 1, &entries);
    let values = Rounded::<f64>::new(chain.absorbing()).unwrap();
    let rows = values.rows(chain.absorbing());
    let reach = chain.absorbing().forward_reach().unwrap();
    assert!(rows.leading_on::<6>(0).is_some());
    let bare = forward::moments::<_, false>(&rows, reach, &Budget::default()).unwrap();
    let full = forward::moments::<_, true>(&rows, reach, &Budget::default()).unwrap();
    assert_within(bare.mean, mean, bare.slack);
    assert_within(full.mean, mean, full.slack);
    assert_within(full.variance, variance, Slack(1e-13));
}
