//! The chain over (turn, state), written out.

use crate::advice::Advice;
use crate::budget::Budget;
use crate::chain::Chain;
use crate::chain::builder::Builder;
use crate::chain::explore::explore_keys;
use crate::chain::model::Absorbing;
use crate::chain::names::Names;
use crate::chain::values::ValueId;
use crate::error::Result;
use crate::graph::Block;

/// What a state costs beside its row: its name, and its key in the search.
const STATE_BYTES: f64 = 160.0;
const INSTEAD: &[Advice] = &[Advice::FEWER_TURNS];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Node {
    Playing { turns_used: u64, state: usize },
    Ending(usize),
}

impl Chain {
    /// The chain over (turn, state) for a game that is cut off after `limit` turns.
    ///
    /// It has the same endings and one more, the last, for games that run out of time. A state
    /// `T:S` is state `S` after `T` turns. It has no rewards, and a warning if this chain has any.
    pub fn within(&self, limit: u64, budget: &Budget) -> Result<Self> {
        let budget = &budget.begin_with_input(self.absorbing().bytes());
        self.require_no_choices("the chain over turns")?;
        let chain = self.absorbing();
        let fewest = fewest_states(chain, limit);
        let budget = budget.less(chain.bytes());
        let work = format_args!("writing out {limit} turns");
        budget.require(STATE_BYTES * fewest, work, INSTEAD)?;
        Builder::check_size(fewest, fewest, &budget, INSTEAD)?;
        let node = |turns_used, state| {
            chain.endings().of(state).map_or(Node::Playing { turns_used, state }, Node::Ending)
        };
        let mut endings = chain.endings().names.clone();
        let mut out_of_time = "out of time".to_owned();
        while endings.contains(&out_of_time) {
            out_of_time.push('\'');
        }
        endings.push(out_of_time);

        let mut entries = Vec::new();
        let start = node(0, chain.start());
        let (builder, nodes) = explore_keys(start, &budget, INSTEAD, |due, numbers, builder| {
            let (turns_used, state) = match due {
                Node::Playing { turns_used, state } => (turns_used, state),
                Node::Ending(ending) => {
                    builder.push_ending(ending);
                    return Ok(());
                }
            };
            if builder.states().is_multiple_of(1 << 10) {
                budget.report("writing out the turns", turns_used as f64 / limit as f64);
            }
            let turns = chain.whole_turns(state)?;
            if turns > limit - turns_used {
                entries.push((numbers.of(Node::Ending(endings.len() - 1)), ValueId::ONE));
            } else {
                for (target, weight) in chain.row(state) {
                    let target = numbers.of(node(turns_used + turns, target));
                    entries.push((target, builder.values.add(&weight)));
                }
            }
            let duration = builder.values.add(&turns.min(limit - turns_used).into());
            builder.push_row(&mut entries, duration);
            Ok(())
        })?;
        let names = nodes.into_iter().map(|node| match node {
            Node::Playing { turns_used, state } => {
                format!("{turns_used}:{}", chain.state_name(state))
            }
            Node::Ending(ending) => endings[ending].clone(),
        });
        let names = Names::listed(names);
        let mut unrolled = builder.finish_reachable(0, endings, names);
        if self.own_rewards().next().is_some() {
            unrolled.warnings.push("the rewards are left out of the chain over turns".to_owned());
        }
        Ok(unrolled)
    }
}

/// No more than the states within `limit` turns: a walk that can go round a cycle meets a new one
/// with each step that takes time.
fn fewest_states(chain: Absorbing<'_>, limit: u64) -> f64 {
    let turns = |state: usize| chain.duration(state).to_f64();
    let loops = |&state: &usize| chain.graph().successors(state).contains(&(state as u32));
    let reached = chain.qualitative();
    let longest_steps =
        reached.live.blocks().chain(reached.bottom.blocks()).flat_map(|block| match block {
            Block::Run(run) => run.filter(loops).map(turns).collect(),
            Block::Cycle(states) => {
                vec![states.iter().map(|&state| turns(state as usize)).fold(0.0, f64::max)]
            }
        });
    let step = longest_steps.filter(|&turns| turns > 0.0).fold(f64::INFINITY, f64::min);
    let latest_arrival: f64 = (0..chain.states()).map(turns).sum();
    ((limit as f64 - latest_arrival) / step).max(0.0)
}
