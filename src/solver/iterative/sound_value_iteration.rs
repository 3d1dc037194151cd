//! Sound value iteration: all totals from the start of a chain that mixes quickly, in one sequence of
//! sweeps, and without any analysis of its graph.
//!
//! `u[k] = P^k 1` is each state's chance to outlast `k` turns, so `E[T]` is the sum of `u[k]` and
//! `E[T^2]` that of `(2k + 1) u[k]`. The total of a cost `c` is the sum of `P^k c`. Once that lies
//! between two multiples of `u[k]` it always will, since `P` has no negative entry. So does the chance
//! to end in the next turn, which confines the rest of each sum. The derivation is in docs/bounds.md.

use rayon::prelude::*;

use crate::budget::Budget;
use crate::chain::Weighted;
use crate::error::Result;
use crate::number::{Precise, Quantity, Slack, check_range};
use crate::parallel::{by_rows, in_pool, tabulated};

/// The most costs that the sweeps carry beside `u`.
pub(crate) const MOST_COSTS: usize = 7;
/// About the transitions that one thread takes at a time. It fixes the order of the sums.
const CHUNK: usize = 1 << 14;
/// The chain mixes too slowly for this method unless so many sweeps halve the doubt.
const PATIENCE: usize = 4;
const MOST_SWEEPS: usize = 200;

pub(crate) struct Lifetime {
    pub mean: Quantity,
    pub std_dev: Quantity,
    /// That of each cost.
    pub totals: Vec<Quantity>,
    pub sweeps: usize,
}

/// The costs of a visit to each state, each right to within `slack`.
#[derive(Default)]
pub(crate) struct Costs {
    pub lanes: Vec<Vec<f64>>,
    pub slack: Slack,
    /// So many of the first add up to the chance of ending. With none, that is found as a difference.
    pub exits: usize,
}

impl Costs {
    /// For each ending, the chance to step into it.
    pub fn of_endings(rows: &Weighted<'_, f64>) -> Self {
        let (graph, endings) = (rows.graph, rows.chain.endings());
        let mut of_states = vec![u8::MAX; graph.len()];
        endings.states.iter().for_each(|&(state, ending)| of_states[state as usize] = ending as u8);
        let chance = |state: usize, ending: usize| {
            let into = rows.row(state).map(|(target, weight)| {
                if usize::from(of_states[target]) == ending { *weight } else { 0.0 }
            });
            into.sum::<f64>() / rows.total(state).max(f64::MIN_POSITIVE)
        };
        let lane =
            |ending| by_rows(graph.len(), rows.chain.transitions(), |state| chance(state, ending));
        let slack = Slack::roundings::<f64>(2 * graph.longest_row() + 4);
        Self {
            lanes: (0..endings.names.len()).map(lane).collect(),
            slack,
            exits: endings.names.len(),
        }
    }
}

/// The answers to a relative `tolerance`, where each state lasts one turn. They prove that every state
/// leads to an ending. `None` if the states do not soon agree.
pub(crate) fn lifetime(
    rows: &Weighted<'_, f64>,
    costs: &Costs,
    tolerance: f64,
    budget: &Budget,
) -> Result<Option<Lifetime>> {
    let sweeps = match costs.lanes.len() {
        0 => sweeps::<1>,
        1 => sweeps::<2>,
        2 => sweeps::<3>,
        3 => sweeps::<4>,
        _ => sweeps::<{ MOST_COSTS + 1 }>,
    };
    in_pool(rows.chain.transitions(), || sweeps(rows, costs, tolerance, budget))
}

fn sweeps<const LANES: usize>(
    rows: &Weighted<'_, f64>,
    costs: &Costs,
    tolerance: f64,
    budget: &Budget,
) -> Result<Option<Lifetime>> {
    let (graph, start) = (rows.graph, rows.chain.start());
    let first = |state: usize| {
        std::array::from_fn(|lane| match lane {
            _ if graph.is_ending(state) => 0.0,
            0 => 1.0,
            _ => costs.lanes.get(lane - 1).map_or(0.0, |costs| costs[state]),
        })
    };
    let (mut now, mut next): (Vec<[f64; LANES]>, _) =
        (tabulated(graph.len(), first), tabulated(graph.len(), |_| [0.0; LANES]));
    if check_range(now.as_flattened()).is_err() {
        return Ok(None);
    }
    let mut inverses = vec![0.0; graph.len()];
    let step = Slack::roundings::<f64>(2 * graph.longest_row() + LANES + 8);
    let (mut sums, mut square, mut slack, mut doubts) =
        ([0.0; LANES], 0.0, costs.slack, Vec::new());
    for turn in 0..MOST_SWEEPS {
        let Some(ratios) = sweep(rows, &mut inverses, &now, &mut next, costs.exits) else { break };
        slack += step;
        // Each ratio is of two rounded numbers. A difference has the rounding of its terms.
        let widened = |[least, most]: [f64; 2], more: f64| {
            [least * (1.0 - 3.0 * slack.0) - more, most * (1.0 + 3.0 * slack.0) + more]
        };
        let [least, most] = widened(ratios[0], if costs.exits == 0 { step.0 } else { 0.0 });
        let most = most.min(1.0);
        if least > 0.0 {
            // The rest of `E[T]` and of `E[T^2]`, if each turn ends with the chance `hazard`.
            let rest = |hazard: f64| now[start][0] / hazard;
            let second =
                |hazard: f64| square + rest(hazard) * ((2 * turn) as f64 + 2.0 / hazard - 1.0);
            let margin = 1.0 + 3.0 * slack.0;
            let between = |lower: f64, upper: f64| [lower / margin, upper * margin];
            let mean = between(sums[0] + rest(most), sums[0] + rest(least));
            let total = |lane: usize| {
                let [lower, upper] = widened(ratios[lane], 0.0);
                quantity(between(sums[lane] + lower * rest(most), sums[lane] + upper * rest(least)))
            };
            let [lower, upper] = between(second(most), second(least));
            let std_dev = quantity(between(
                (lower - mean[1] * mean[1]).max(0.0).sqrt(),
                (upper - mean[0] * mean[0]).sqrt(),
            ));
            let found = Lifetime {
                mean: quantity(mean),
                std_dev,
                totals: (1..=costs.lanes.len()).map(total).collect(),
                sweeps: turn + 1,
            };
            if [&found.mean, &found.std_dev]
                .into_iter()
                .chain(&found.totals)
                .all(|answer| answer.meets(tolerance))
            {
                return Ok(Some(found));
            }
        }
        let doubt = ratios
            .iter()
            .map(|[least, most]| (most - least) / most.max(f64::MIN_POSITIVE))
            .sum::<f64>()
            * now[start][0];
        let spread = (ratios[0][1] - ratios[0][0]) * now[start][0];
        if doubts
            .iter()
            .nth_back(PATIENCE - 1)
            .is_some_and(|&(earlier, wider)| 2.0 * doubt >= earlier && 2.0 * spread >= wider)
        {
            break;
        }
        doubts.push((doubt, spread));
        sums.iter_mut().zip(now[start]).for_each(|(sum, term)| *sum += term);
        square += (2 * turn + 1) as f64 * now[start][0];
        std::mem::swap(&mut now, &mut next);
        budget.check_time()?;
    }
    Ok(None)
}

fn quantity([lower, upper]: [f64; 2]) -> Quantity {
    let [lower, value, upper] = [lower, lower.midpoint(upper), upper].map(Precise::from_f64);
    Quantity::between(lower, value, upper)
}

/// `next = P now`. Gives the least and the most of each lane of `now` over `u`, with the chance to end
/// in place of `u` itself; `None` if a number is out of range. An entry of `u` that is zero stays zero.
/// The `inverse_totals` of the rows are 0 until the first sweep finds them.
fn sweep<const LANES: usize>(
    rows: &Weighted<'_, f64>,
    inverse_totals: &mut [f64],
    now: &[[f64; LANES]],
    next: &mut [[f64; LANES]],
    exits: usize,
) -> Option<[[f64; 2]; LANES]> {
    const NONE: [f64; 2] = [f64::INFINITY, 0.0];
    let include = |[least, most]: &mut [f64; 2], [low, high]: [f64; 2]| {
        (*least, *most) =
            (if low < *least { low } else { *least }, if high > *most { high } else { *most })
    };
    let chunk = (CHUNK * now.len()).div_ceil(rows.graph.transitions(0..now.len()).max(1));
    let of_chunk = |(index, (next, inverses)): (usize, (&mut [[f64; LANES]], &mut [f64]))| {
        let first = index * chunk;
        rows.multiply(first, now, next);
        if inverses[0] == 0.0 {
            let inverse =
                |state| 1.0 / if rows.graph.is_ending(state) { 1.0 } else { rows.total(state) };
            (first..).zip(&mut *inverses).for_each(|(state, entry)| *entry = inverse(state));
        }
        let mut ratios = [NONE; LANES];
        for ((next, own), inverse) in next.iter_mut().zip(&now[first..]).zip(&*inverses) {
            *next = next.map(|sum| sum * inverse);
            let (mut terms, scale) = (*own, 1.0 / own[0]);
            terms[0] = if LANES == 1 || exits == 0 {
                own[0] - next[0]
            } else {
                (1..LANES).map(|lane| if lane <= exits { own[lane] } else { 0.0 }).sum()
            };
            if own[0] > 0.0 {
                ratios
                    .iter_mut()
                    .zip(terms)
                    .for_each(|(ratios, term)| include(ratios, [term * scale; 2]));
            }
        }
        check_range(next.as_flattened()).ok().map(|()| ratios)
    };
    let chunks = next
        .par_chunks_mut(chunk)
        .zip(inverse_totals.par_chunks_mut(chunk))
        .enumerate()
        .map(of_chunk);
    let ratios = chunks.try_reduce(
        || [NONE; LANES],
        |mut all, some| {
            all.iter_mut().zip(some).for_each(|(all, some)| include(all, some));
            Some(all)
        },
    );
    ratios.filter(|ratios| ratios[0] != NONE)
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed, TestRunner};

    use super::*;
    use crate::chain::Rounded;
    use crate::{Chain, Method, Options, Step, solve};

    /// State `i` leads to the targets in `rows[i]`; any state past the rows is an ending.
    fn chain(rows: &[Vec<(usize, f64)>]) -> Chain {
        let step = |&state: &usize| match rows.get(state) {
            Some(row) => Step::to(row.iter().copied()),
            None => Step::end(state.to_string()),
        };
        Chain::explore(0, &Budget::default(), step).unwrap().0
    }

    fn of(chain: &Chain, by_exits: bool, tolerance: f64) -> Option<Lifetime> {
        let values = Rounded::new(chain.absorbing()).unwrap();
        let rows = values.rows(chain.absorbing());
        let costs = if by_exits { Costs::of_endings(&rows) } else { Costs::default() };
        lifetime(&rows, &costs, tolerance, &Budget::default()).unwrap()
    }

    #[test]
    fn a_trap_or_a_period_gives_no_answer() {
        let trap = vec![vec![(0, 1.0), (1, 1e-30), (2, 1.0)], vec![(1, 1.0)]];
        let period = vec![vec![(1, 1.0)], vec![(0, 999.0), (2, 1.0)]];
        for rows in [trap, period] {
            assert!(
                [false, true].iter().all(|&by_exits| of(&chain(&rows), by_exits, 1e-6).is_none()),
                "{rows:?}"
            );
        }
    }

    #[test]
    fn the_bounds_enclose_the_exact_answers() {
        let rows =
            (2..25_usize, prop_oneof![0..6_i32, 0..60_i32]).prop_flat_map(|(states, smallness)| {
                let exit = (0..3, states..states + 2).prop_map(move |(size, ending)| {
                    (ending, f64::from(size) * 0.1_f64.powi(smallness))
                });
                let row = (vec((0..states, 0.1..1.0), 1..8), exit);
                vec(row.prop_map(move |(row, exit)| [row, vec![exit]].concat()), states)
            });
        let config = Config {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..Config::with_cases(400)
        };
        let answered = std::cell::Cell::new(0);
        let result = TestRunner::new(config).run(
            &(rows, any::<bool>(), 2..13),
            |(rows, by_exits, digits)| {
                let (chain, tolerance) = (chain(&rows), 0.1_f64.powi(digits));
                let Some(found) = of(&chain, by_exits, tolerance) else { return Ok(()) };
                answered.set(answered.get() + 1);
                let exact = solve(
                    &chain.into(),
                    &Options { method: Method::Exact, tolerance: 1e-20, ..Options::default() },
                )?;
                let truths = [&exact.expected_turns, &exact.std_dev]
                    .into_iter()
                    .chain(exact.endings.iter().map(|ending| &ending.1));
                for (found, truth) in
                    [&found.mean, &found.std_dev].into_iter().chain(&found.totals).zip(truths)
                {
                    let (lower, upper) = found.precise_bounds().unwrap();
                    prop_assert!(
                        lower <= truth.precise()
                            && truth.precise() <= upper
                            && found.meets(tolerance)
                    );
                }
                Ok(())
            },
        );
        result.unwrap();
        assert!(answered.get() > 100, "only {} chains were answered", answered.get());
    }
}
