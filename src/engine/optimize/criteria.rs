//! A discount and the long run, each as a total until an ending on another process.

use rustc_hash::FxHashMap;

use super::gains::{Gains, Staying};
use super::solved::Task;
use crate::chain::{Absorbing, Builder, Names, ValueId, ValueTable};
use crate::engine::options::Options;
use crate::error::Result;
use crate::graph::{ActionGraph, EndComponents, SparseRows, pairs, sort_by_target};
use crate::number::{Exact, Precise, Quantity, Rational};
use crate::solver::{Maximand, Payoff, Process};

/// The process in which what is earned in turn `t` counts `(1 + rate)^-t`.
///
/// A step of `k` turns leads to a *gate* before its target, from which the walk goes on with weight 1
/// and is lost with weight `(1 + rate)^k - 1`. That needs no sum of a row, and so no fractions.
///
/// If there are `contenders`, it has only those ways, each of which takes one turn.
pub(super) fn discounted(
    chain: Absorbing<'_>,
    reward: usize,
    rate: &Exact,
    is_negated: bool,
    contenders: Option<&SparseRows<Exact>>,
) -> Result<Task> {
    let (turns, mut amounts) = match contenders {
        Some(ways) => (vec![1; ways.entries()], ways.weights.clone()),
        None => (chain.way_turns()?, chain.amounts(Some(reward))),
    };
    if contenders.is_none() {
        chain.refuse_early_earnings(&turns, &amounts)?;
    }
    let growth = Rational::ONE + rate.to_rational();
    let states = chain.states() as u32;
    // After the states come the gates for one turn, the state of being lost, and any other gates.
    let lost = 2 * states;
    let mut gates = Vec::new();
    let mut numbers = FxHashMap::default();
    let room = if contenders.is_some() { 0 } else { chain.way_transitions() };
    let mut process = Process::with_capacity(room + 2 * chain.states());
    let mut entries = Vec::new();
    for state in 0..chain.states() {
        let kept = contenders.map(|ways| ways.graph().successors(state));
        for index in 0..kept.map_or(chain.ways(state).len(), <[u32]>::len) {
            let way = chain.way(state, kept.map_or(index, |kept| kept[index] as usize));
            let action = process.graph().len();
            let row = pairs((way.targets, way.weights));
            match turns[action] {
                0 => {
                    // It belongs to the turn that has just been paid for.
                    if !amounts[action].is_zero() {
                        amounts[action] =
                            Exact::from_rational(amounts[action].to_rational() * &growth);
                    }
                    process.push_action(row);
                }
                1 => process.push_action(row.map(|(target, weight)| (states + target, weight))),
                turns => {
                    for (target, weight) in row {
                        let gate = *numbers.entry((target, turns)).or_insert_with(|| {
                            gates.push((target, turns));
                            lost + gates.len() as u32
                        });
                        entries.push((gate, weight));
                    }
                    sort_by_target(&mut entries);
                    process.push_action(entries.drain(..));
                }
            }
        }
        process.end_state();
    }
    let mut values = chain.value_table();
    let mut losses = FxHashMap::default();
    let one_turn = (0..states).map(|target| Some((target, 1)));
    for gate in one_turn.chain([None]).chain(gates.into_iter().map(Some)) {
        if let Some((target, turns)) = gate {
            let loss = match losses.get(&turns) {
                Some(&loss) => loss,
                None => values.add(&Exact::from_rational(chain.loss(
                    target as usize,
                    turns,
                    &growth,
                )?)),
            };
            losses.insert(turns, loss);
            let row = [(target, ValueId::ONE), (lost, loss)];
            process.push_action(row.into_iter().filter(|entry| entry.1 != ValueId::ZERO));
        }
        process.end_state();
    }
    process.always_finishes = !rate.is_zero() && !turns.contains(&0);
    let maximand = Maximand { payoff: Payoff::total(amounts), is_negated };
    Ok(Task { process, maximand, numbers: Some(holding(values)) })
}

/// A chain that has nothing but these numbers.
pub(super) fn holding(values: ValueTable) -> crate::chain::Chain {
    let mut builder = Builder::new(values, 1, 0);
    builder.push_ending(0);
    builder.finish(0, vec![String::new()], Names::Numbered { first: 0 })
}

/// What the long run is made of, beside its task.
pub(super) struct LongRun {
    gains: Gains,
    components: EndComponents,
    /// For each state, the most that the gain of a component that it leads to may be off.
    pub errors: Vec<Precise>,
}

/// The process whose best total is the best average in the long run. Nothing is earned on the way,
/// but the leader of each end component has a last action, to stay there for good and earn its gain.
pub(super) fn long_run(
    chain: Absorbing<'_>,
    amounts: Vec<Exact>,
    is_negated: bool,
    options: &Options,
) -> Result<(Task, LongRun)> {
    let whole = Process::of(chain);
    let graph = ActionGraph::new(&whole.firsts, whole.graph());
    let components = EndComponents::new(&graph, |_| true, &options.budget)?;
    let amounts = &Maximand { payoff: Payoff::total(amounts), is_negated }.signed_amounts();
    let turns = &chain.amounts(None);
    let staying = Staying {
        numbers: chain,
        process: &whole,
        graph: &graph,
        components: &components,
        amounts,
        turns,
    };
    let gains = staying.gains(options)?;

    let by_leader =
        FxHashMap::from_iter(gains.by_leader.iter().map(|(leader, gain)| (*leader, gain)));
    let mut process = Process::with_capacity(chain.way_transitions() + by_leader.len());
    let mut earned = Vec::new();
    for state in 0..chain.states() {
        for way in chain.ways(state) {
            process.push_action(pairs((way.targets, way.weights)));
        }
        if let Some(gain) = by_leader.get(&state) {
            let gain = gain.exact().unwrap_or_else(|| Exact::from_precise(gain.precise()));
            earned.resize(process.graph().len(), Exact::ZERO);
            earned.push(if is_negated { gain.negated() } else { gain });
            process.push_action([(chain.states() as u32, ValueId::ONE)]);
        }
        process.end_state();
    }
    process.end_state();

    // The widest gains claim the states that lead to them first.
    let radius = |gain: &Quantity| match gain.precise_bounds() {
        Some((lower, upper)) if gain.rational().is_none() => upper - lower,
        _ => Precise::zero(),
    };
    let mut widest = Vec::from_iter(by_leader.iter().map(|(&leader, gain)| (radius(gain), leader)));
    widest.sort_by(|a, b| b.0.log2().total_cmp(&a.0.log2()));
    let mut errors = vec![Precise::zero(); chain.states()];
    let mut is_claimed = vec![false; chain.states()];
    for (radius, leader) in widest {
        for state in graph.claim_ancestors(leader, &mut is_claimed) {
            errors[state] = radius;
        }
    }
    let maximand = Maximand { payoff: Payoff::total(earned), is_negated };
    Ok((Task { process, maximand, numbers: None }, LongRun { gains, components, errors }))
}

impl LongRun {
    pub fn rounds(&self) -> usize {
        self.gains.rounds
    }

    /// Makes the `policy` of the task one of `chain`: a component whose leader stays plays for its gain.
    pub fn complete(&self, chain: Absorbing<'_>, policy: &mut [u32]) {
        let firsts = chain.first_ways();
        for &(leader, _) in &self.gains.by_leader {
            if policy[leader] as usize == chain.ways(leader).len() {
                for member in self.components.members(leader) {
                    policy[member] = self.gains.policy[member] - firsts[member] as u32;
                }
            }
        }
    }
}
