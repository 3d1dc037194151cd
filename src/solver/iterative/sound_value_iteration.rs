//! Sound value iteration: the mean and variance of a chain that mixes quickly, from one sequence
//! of sweeps.
//!
//! `u[k] = P^k 1` is each state's chance to outlast `k` turns, so `E[T]` is the sum of `u[k]` and
//! `E[T^2]` that of `(2k + 1) u[k]`. Once a sweep multiplies every entry by a rate between two
//! limits, all later sweeps do, since `P` has no negative entry. The rest of each sum then lies
//! between two geometric series. The derivation is in docs/bounds.md.

use rayon::prelude::*;

use crate::budget::Budget;
use crate::chain::Weighted;
use crate::error::Result;
use crate::number::{Scalar, Slack};

/// The states that one thread takes at a time. It fixes the order of the sums.
const CHUNK: usize = 1 << 12;
/// The chain mixes too slowly for this method unless so many sweeps halve the doubt.
const PATIENCE: usize = 4;
const MOST_SWEEPS: usize = 200;

/// The turns from the start.
pub(crate) struct Lifetime {
    pub mean: f64,
    pub slack: Slack,
    pub variance: f64,
    /// How far the variance may be off.
    pub doubt: f64,
    pub sweeps: usize,
}

/// The lifetime to a relative `tolerance`, where each state lasts one turn. It proves that every
/// state leads to an ending. `None` if the rates do not soon agree.
pub(crate) fn lifetime(
    rows: &Weighted<'_, f64>,
    tolerance: f64,
    budget: &Budget,
) -> Result<Option<Lifetime>> {
    let (graph, start) = (rows.graph, rows.chain.start());
    let (mut alive, mut next) = (rows.zeros(), rows.zeros());
    alive.iter_mut().enumerate().for_each(|(state, u)| *u = f64::from(!graph.is_ending(state)));
    let (mut sums, mut doubts) = (Sums::default(), Vec::new());
    for _ in 0..MOST_SWEEPS {
        let rates = sweep(rows, &alive, &mut next);
        sums.add(alive[start], rates.rounding());
        std::mem::swap(&mut alive, &mut next);
        if !rates.in_range {
            break;
        }
        if let Some(lifetime) = sums.completed(alive[start], &rates, tolerance) {
            return Ok(Some(lifetime));
        }
        let doubt = (rates.most - rates.least) * alive[start];
        let earlier = doubts.iter().nth_back(PATIENCE - 1);
        if earlier.is_some_and(|earlier| 2.0 * doubt >= *earlier) {
            break;
        }
        doubts.push(doubt);
        budget.check_time()?;
    }
    Ok(None)
}

/// What one sweep did to the entries that were not zero.
#[derive(Clone, Copy)]
struct Rates {
    least: f64,
    most: f64,
    /// The sums of the entries before and after.
    before: f64,
    after: f64,
    longest_row: usize,
    in_range: bool,
}

impl Rates {
    const NONE: Self =
        Self { least: 1.0, most: 0.0, before: 0.0, after: 0.0, longest_row: 0, in_range: true };

    /// That of an entry, and of taking and widening its rate.
    fn rounding(&self) -> Slack {
        Slack::roundings::<f64>(2 * self.longest_row + 6)
    }

    #[inline(always)]
    fn and(self, other: Self) -> Self {
        Self {
            least: if other.least < self.least { other.least } else { self.least },
            most: if other.most > self.most { other.most } else { self.most },
            before: self.before + other.before,
            after: self.after + other.after,
            longest_row: self.longest_row.max(other.longest_row),
            in_range: self.in_range & other.in_range,
        }
    }
}

/// `next = P alive`. An entry that is zero stays zero.
fn sweep(rows: &Weighted<'_, f64>, alive: &[f64], next: &mut [f64]) -> Rates {
    let chunks = next.par_chunks_mut(CHUNK).zip(alive.par_chunks(CHUNK)).enumerate();
    let rates = chunks.map(|(chunk, (next, own))| {
        let mut rates = Rates::NONE;
        for (state, (next, &before)) in (chunk * CHUNK..).zip(next.iter_mut().zip(own)) {
            if before == 0.0 {
                *next = 0.0;
                continue;
            }
            let row = rows.row(state);
            let (longest_row, mut onward, mut total) = (row.len(), 0.0, 0.0);
            for (target, weight) in row {
                onward += weight * alive[target];
                total += weight;
            }
            let after = onward / total;
            let (rate, in_range) = (after / before, after.in_range());
            rates =
                rates.and(Rates { least: rate, most: rate, before, after, longest_row, in_range });
            *next = after;
        }
        rates
    });
    rates.collect::<Vec<_>>().into_iter().fold(Rates::NONE, Rates::and)
}

/// The first terms of `E[T]` and `E[T^2]`.
#[derive(Default)]
struct Sums {
    terms: usize,
    mean: f64,
    square: f64,
    /// The rounding of these terms and of the next.
    slack: Slack,
}

impl Sums {
    fn add(&mut self, alive: f64, sweep: Slack) {
        self.slack += sweep + Slack::roundings::<f64>(1);
        self.mean += alive;
        self.square += (2 * self.terms + 1) as f64 * alive;
        self.terms += 1;
    }

    /// Both sums, if the next term is `alive` and each later one `rate` times the last.
    fn with_tail(&self, alive: f64, rate: f64) -> (f64, f64) {
        let tail = alive / (1.0 - rate);
        let weight = (2 * self.terms + 1) as f64 + 2.0 * rate / (1.0 - rate);
        (self.mean + tail, self.square + tail * weight)
    }

    /// The lifetime, if the `rates` of the last sweep confine it to the `tolerance`.
    fn completed(&self, alive: f64, rates: &Rates, tolerance: f64) -> Option<Lifetime> {
        let step = rates.rounding().0;
        let (least, most) = (rates.least * (1.0 - step), rates.most * (1.0 + step));
        if !(least <= most && most < 1.0) {
            return None;
        }
        let rounding = (self.slack + Slack::roundings::<f64>(16)).0;
        let likely = (rates.after / rates.before).clamp(least, most);
        let [low, (mean, square), high] =
            [least, likely, most].map(|rate| self.with_tail(alive, rate));
        let slack = Slack((high.0 / mean).max(mean / low.0).ln() * 1.001 + rounding);

        let variance = square - mean * mean;
        let doubt = (high.1 - low.0 * low.0 - variance).max(variance - (low.1 - high.0 * high.0))
            + 3.0 * rounding * square;
        (2.01 * slack.0 <= tolerance && doubt <= 0.9 * tolerance * variance).then_some(Lifetime {
            mean,
            slack,
            variance,
            doubt,
            sweeps: self.terms,
        })
    }
}

#[cfg(test)]
mod tests {
    use approx::assert_relative_eq;
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed, TestRunner};

    use super::*;
    use crate::chain::Rounded;
    use crate::number::Quantity;
    use crate::{Chain, Method, Options, Step, solve};

    /// State `i` leads to the targets in `rows[i]`; any state past the rows is the ending.
    fn chain(rows: &[Vec<(usize, f64)>]) -> Chain {
        let step = |&state: &usize| match rows.get(state) {
            Some(row) => Step::to(row.iter().copied()),
            None => Step::end("out"),
        };
        Chain::explore(0, &Budget::default(), step).unwrap().0
    }

    fn of(chain: &Chain, tolerance: f64) -> Option<Lifetime> {
        lifetime(
            &Rounded::new(chain.absorbing()).unwrap().rows(chain.absorbing()),
            tolerance,
            &Budget::default(),
        )
        .unwrap()
    }

    #[test]
    fn a_geometric_length_has_its_known_moments() {
        let found = of(&chain(&[vec![(0, 9.0), (1, 1.0)]]), 1e-12).unwrap();
        assert_relative_eq!(found.mean, 10.0, max_relative = 1e-14);
        assert_relative_eq!(found.variance.sqrt(), 90.0_f64.sqrt(), max_relative = 1e-14);
    }

    #[test]
    fn a_trap_a_period_or_an_exit_below_rounding_gives_no_answer() {
        let trap = vec![vec![(0, 1.0), (1, 1e-30), (2, 1.0)], vec![(1, 1.0)]];
        let period = vec![vec![(1, 1.0)], vec![(0, 999.0), (2, 1.0)]];
        for rows in [trap, period, vec![vec![(0, 1.0), (1, 1e-14)]]] {
            assert!(of(&chain(&rows), 1e-6).is_none(), "{rows:?}");
        }
    }

    #[test]
    fn the_bounds_enclose_the_exact_mean() {
        let rows = (2..25_usize, 0..10_i32).prop_flat_map(|(states, smallness)| {
            let exit = (0..3).prop_map(move |size| f64::from(size) * 0.1_f64.powi(smallness));
            let row = (vec((0..states, 0.1..1.0), 1..8), exit);
            vec(row.prop_map(move |(row, exit)| [row, vec![(states, exit)]].concat()), states)
        });
        let seed = RngSeed::Fixed(1);
        let config =
            Config { rng_seed: seed, failure_persistence: None, ..Config::with_cases(400) };
        let answered = std::cell::Cell::new(0);
        let result = TestRunner::new(config).run(&(rows, 2..13), |(rows, digits)| {
            let (chain, tolerance) = (chain(&rows), 0.1_f64.powi(digits));
            let Some(found) = of(&chain, tolerance) else { return Ok(()) };
            answered.set(answered.get() + 1);
            let exact = solve(&chain.into(), &Options::default().with_method(Method::Exact))?;
            let (mean, truth) = (Quantity::new(&found.mean, found.slack), exact.expected_turns);
            prop_assert!(mean.lower() <= truth.lower() && truth.upper() <= mean.upper());
            prop_assert!(mean.relative_width() <= Some(tolerance));
            prop_assert!(
                (found.variance.sqrt() / exact.std_dev.value() - 1.0).abs() <= 1.01 * tolerance
            );
            Ok(())
        });
        result.unwrap();
        assert!(answered.get() > 100, "only {} chains were answered", answered.get());
    }
}
