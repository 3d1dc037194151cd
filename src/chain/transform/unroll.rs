//! The chain over (turn, state), written out.

use crate::advice::Advice;
use crate::budget::Budget;
use crate::chain::Chain;
use crate::chain::builder::Builder;
use crate::chain::explore::explore_keys;
use crate::chain::model::Absorbing;
use crate::chain::names::Names;
use crate::chain::reward::Reward;
use crate::chain::values::ValueId;
use crate::error::Result;
use crate::graph::{Block, pairs};

/// What a state costs beside its row: its name, and its key in the search.
const STATE_BYTES: f64 = 160.0;
const INSTEAD: &[Advice] = &[Advice::FEWER_TURNS];

/// A state of the chain over turns.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Moment {
    Playing { turns_used: u64, state: usize },
    Ending(usize),
}

/// A chain over turns. It has the endings of the original and one more, the last, for running out of time.
pub(crate) struct Unrolled {
    pub chain: Chain,
    pub moments: Vec<Moment>,
    /// The state of each root.
    pub roots: Vec<usize>,
}

impl Chain {
    /// The chain over (turn, state) for a game that is cut off after `limit` turns.
    ///
    /// It has the same endings and one more, the last, for games that run out of time. A state
    /// `T:S` is state `S` after `T` turns. It has no rewards, and a warning if this chain has any.
    pub fn within(&self, limit: u64, budget: &Budget) -> Result<Self> {
        let budget = &budget.begin_with_input(self.absorbing().bytes());
        self.require_no_choices("the chain over turns")?;
        let Unrolled { mut chain, moments, .. } =
            self.absorbing().unrolled(limit, &[(0, self.start())], &[], budget)?;
        let name = |moment| match moment {
            Moment::Playing { turns_used, state } => {
                format!("{turns_used}:{}", self.state_name(state))
            }
            Moment::Ending(ending) => chain.boundary.endings.names[ending].clone(),
        };
        chain.names = Names::listed(moments.into_iter().map(name));
        if self.own_rewards().next().is_some() {
            chain.warnings.push("the rewards are left out of the chain over turns".to_owned());
        }
        Ok(chain)
    }
}

impl Absorbing<'_> {
    /// All that the `roots` lead to within `limit` turns, with its choices and these `rewards`. A root is
    /// the turns used and a state, and the first is the start.
    pub fn unrolled(
        self,
        limit: u64,
        roots: &[(u64, usize)],
        rewards: &[usize],
        budget: &Budget,
    ) -> Result<Unrolled> {
        let budget = budget.less(self.bytes());
        let fewest = fewest_states(self, limit);
        budget.require(STATE_BYTES * fewest, format_args!("writing out {limit} turns"), INSTEAD)?;
        Builder::check_size(fewest, fewest, &budget, INSTEAD)?;
        let resting = self.resting(rewards.iter().copied())?;
        let chain = self.or_at(&resting);
        let moment = |turns_used, state| match self.endings().of(state) {
            Some(ending) if turns_used == limit || chain.graph().is_ending(state) => {
                Moment::Ending(ending)
            }
            _ => Moment::Playing { turns_used, state },
        };
        let mut endings = self.endings().names.clone();
        let late = endings.len();
        let mut out_of_time = "out of time".to_owned();
        while endings.contains(&out_of_time) || self.reward_names().contains(&&*out_of_time) {
            out_of_time.push('\'');
        }
        endings.push(out_of_time);

        let firsts = chain.first_ways();
        let turns = chain.way_turns()?;
        let amounts = Vec::from_iter(rewards.iter().map(|&reward| chain.amounts(Some(reward))));
        let mut of_states =
            Vec::from_iter(rewards.iter().map(|&own| Reward::new(&self.rewards()[own].name)));
        let mut of_options = of_states.clone();
        let mut numbered_roots = Vec::new();
        let mut entries = Vec::new();
        let start = moment(roots[0].0, roots[0].1);
        let (builder, moments) = explore_keys(start, &budget, INSTEAD, |due, numbers, builder| {
            if builder.states() == 0 {
                let number =
                    |&(used, state): &(u64, usize)| numbers.of(moment(used, state)) as usize;
                numbered_roots.extend(roots.iter().map(number));
            }
            let (turns_used, state) = match due {
                Moment::Playing { turns_used, state } => (turns_used, state),
                Moment::Ending(ending) => {
                    builder.push_ending(ending);
                    return Ok(());
                }
            };
            if builder.states().is_multiple_of(1 << 10) {
                budget.report("writing out the turns", turns_used as f64 / limit as f64);
            }
            let left = limit - turns_used;
            let ways = firsts[state]..firsts[state + 1];
            let is_over = left == 0 && !turns[ways.clone()].contains(&0);
            let is_choice = ways.len() > 1 && !is_over;
            for (index, way) in
                ways.zip(chain.ways(state)).take(if is_choice { usize::MAX } else { 1 })
            {
                if turns[index] > left {
                    let ending = self.endings().of(state).unwrap_or(late);
                    entries.push((numbers.of(Moment::Ending(ending)), ValueId::ONE));
                } else {
                    for (target, weight) in pairs((way.targets, way.weights)) {
                        let target = numbers.of(moment(turns_used + turns[index], target as usize));
                        entries.push((target, builder.values.add(&chain.value(weight))));
                    }
                }
                let duration = builder.values.add(&turns[index].min(left).into());
                let (row, earners) = if is_choice {
                    (builder.push_option("", &mut entries, duration), &mut of_options)
                } else {
                    builder.push_row(&mut entries, duration);
                    (builder.states() as u32 - 1, &mut of_states)
                };
                // A step of several turns earns in its first.
                for (reward, amounts) in earners.iter_mut().zip(&amounts) {
                    if (left > 0 || turns[index] == 0) && !amounts[index].is_zero() {
                        reward.on_states.push((row, amounts[index].clone()));
                    }
                }
            }
            if is_choice {
                builder.push_choice(&mut entries, ValueId::ZERO);
            }
            Ok(())
        })?;
        let chain = builder.finish(0, endings, Names::Numbered { first: 0 });
        Ok(Unrolled {
            chain: chain.earning((of_states, of_options)),
            moments,
            roots: numbered_roots,
        })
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
