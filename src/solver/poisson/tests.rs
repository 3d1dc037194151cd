use std::cell::Cell;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use super::*;
use crate::budget::Budget;
use crate::chain::{Rounded, Weighted};
use crate::graph::Components;
use crate::number::Precise;
use crate::solver::{Solver, direct};
use crate::{Chain, Step};

/// State `i` leads to the targets in `rows[i]`; any state past the rows is an ending.
fn chain(rows: &[Vec<(usize, f64)>]) -> Chain {
    let step = |&state: &usize| match rows.get(state) {
        Some(row) => Step::to(row.iter().copied()),
        None => Step::end(state.to_string()),
    };
    Chain::explore(0, &Budget::default(), step).unwrap().0
}

/// The mean, the standard deviation and the chance of each ending.
fn of(chain: &Chain, tolerance: f64) -> Option<Vec<Ball>> {
    let steps = Steps::new(Weighted::in_nearest_doubles(chain.absorbing()))?;
    let mut endings = chain.absorbing().endings().states.clone();
    endings.sort_by_key(|ending| ending.1);
    let costs = endings.iter().map(|ending| steps.chances_into(&[ending.0])).collect();
    let all = |found: Lifetime| [vec![found.mean, found.std_dev], found.totals].concat();
    answers(&steps, costs, &all, &Goal::new(tolerance, Budget::default()))
        .unwrap()
        .map(|found| found.0)
}

/// The same in double-double, by a solver that shares nothing with it.
fn by_elimination(chain: &Chain) -> Vec<Precise> {
    let chain = chain.absorbing();
    let numbers = Rounded::<Precise>::new(chain).unwrap();
    let rows = numbers.rows(chain);
    let goal = Goal::new(1e-20, Budget::default());
    let live = Components::of(chain.graph(), |_| true);
    let solver = direct::factor(&rows, &live, &goal.budget).unwrap();
    let totals = |cost: &dyn Fn(usize) -> Precise| {
        let mut values = Vec::from_iter((0..chain.states()).map(cost));
        solver.totals(&rows, &mut values, &goal).unwrap();
        values
    };
    let one_if = |holds: bool| Precise::from_count(holds.into());
    let turn = |state| one_if(!chain.graph().is_ending(state));
    let means = totals(&turn);
    // T = 1 + T', so E[T^2] = 2 E[T] - 1 + E[T'^2].
    let square = totals(&|state| means[state] + means[state] - turn(state))[0];
    let mut endings = chain.endings().states.clone();
    endings.sort_by_key(|ending| ending.1);
    let chances = endings.iter().map(|own| totals(&|state| one_if(state == own.0 as usize))[0]);
    let variance = (square - means[0] * means[0]).max(Precise::zero());
    [means[0], variance.sqrt()].into_iter().chain(chances).collect()
}

#[test]
fn a_trap_gives_no_answer() {
    for chance in [1.0, 1e-30] {
        let rows = [vec![(0, 1.0), (1, chance), (2, 1.0)], vec![(1, 1.0)]];
        assert!(of(&chain(&rows), 1e-6).is_none(), "{chance}");
    }
}

#[test]
fn the_bounds_enclose_the_exact_answers() {
    let rows = (2..40_usize, prop_oneof![0..6_i32, 0..60_i32], prop_oneof![Just(8), Just(90)]);
    let rows = rows.prop_flat_map(|(states, smallness, width)| {
        let exit = (0..3, states..states + 2)
            .prop_map(move |(size, ending)| (ending, f64::from(size) * 0.1_f64.powi(smallness)));
        let weight = prop_oneof![9 => 0.1..1.0, 1 => Just(1e-310)];
        let row = (vec((0..states, weight), 1..width), exit);
        vec(row.prop_map(move |(row, exit)| [row, vec![exit]].concat()), states)
    });
    let config = Config {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::with_cases(300)
    };
    let answered = Cell::new(0);
    let result = TestRunner::new(config).run(&(rows, 1..13), |(rows, digits)| {
        let chain = chain(&rows);
        let tolerance = 0.1_f64.powi(digits);
        let Some(found) = of(&chain, tolerance) else { return Ok(()) };
        answered.set(answered.get() + 1);
        for (found, truth) in found.iter().zip(by_elimination(&chain)) {
            let found = found.to_quantity();
            let (lower, upper) = found.precise_bounds().unwrap();
            prop_assert!(lower <= truth && truth <= upper && found.meets(tolerance));
        }
        Ok(())
    });
    result.unwrap();
    assert!(answered.get() > 100, "only {} chains were answered", answered.get());
}
