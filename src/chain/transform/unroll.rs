//! The chain over (turn, state), written out.

use crate::advice::Advice;
use crate::budget::Budget;
use crate::chain::Chain;
use crate::chain::explore::Explorer;
use crate::chain::names::Names;
use crate::chain::values::{ValueId, ValueTable};
use crate::error::Result;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Node {
    Playing { turns_used: u64, state: usize },
    Ending(usize),
}

impl Chain {
    /// The chain over (turn, state) for a game that is cut off after `limit` turns.
    ///
    /// It has the same endings and one more, the last, for games that run out of time. A state
    /// `T:S` is state `S` after `T` turns.
    pub fn within(&self, limit: u64, budget: &Budget) -> Result<Self> {
        let chain = self.absorbing();
        let node = |turns_used, state| {
            chain.endings().of(state).map_or(Node::Playing { turns_used, state }, Node::Ending)
        };
        let mut endings = chain.endings().names.clone();
        let mut out_of_time = "out of time".to_owned();
        while endings.contains(&out_of_time) {
            out_of_time.push('\'');
        }
        endings.push(out_of_time);

        let mut explorer = Explorer::new(node(0, chain.start()), ValueTable::default());
        let mut entries = Vec::new();
        while let Some(due) = explorer.next(&budget.less(chain.bytes()), &[Advice::FEWER_TURNS])? {
            let (turns_used, state) = match due {
                Node::Playing { turns_used, state } => (turns_used, state),
                Node::Ending(ending) => {
                    explorer.builder.push_ending(ending);
                    continue;
                }
            };
            let turns = chain.whole_turns(state)?;
            if turns > limit - turns_used {
                entries.push((explorer.state(Node::Ending(endings.len() - 1)), ValueId::ONE));
            } else {
                for (target, weight) in chain.row(state) {
                    let target = explorer.state(node(turns_used + turns, target));
                    entries.push((target, explorer.builder.values.add(weight)));
                }
            }
            let duration = explorer.builder.values.add(&turns.min(limit - turns_used).into());
            explorer.builder.push_row(&mut entries, duration);
        }
        let (builder, nodes) = explorer.finish();
        let names = nodes.into_iter().map(|node| match node {
            Node::Playing { turns_used, state } => {
                format!("{turns_used}:{}", chain.state_name(state))
            }
            Node::Ending(ending) => endings[ending].clone(),
        });
        let names = Names::Listed(names.collect());
        Ok(builder.finish_reachable(0, endings, names))
    }
}
