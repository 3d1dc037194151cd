//! The communicating classes, and their periods.

use dashu_base::Gcd;
use serde::Serialize;

use super::places::places;
use crate::advice::Advice;
use crate::chain::Absorbing;
use crate::engine::{Model, Options, Prepared, Scope};
use crate::error::Result;
use crate::graph::{Block, Components};

/// The communicating classes of a chain. It serializes to the JSON of `firstpass classes`.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Classes {
    /// In the order of their first states.
    pub classes: Vec<Class>,
}

/// States that all lead to each other.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Class {
    /// On a board, those in which a turn begins.
    pub states: Vec<String>,
    /// Whether a walk that enters it stays for ever.
    pub closed: bool,
    /// The greatest common divisor of the turns that a return can take. None if a walk cannot return; in continuous time,
    /// and on an ending, 1.
    pub period: Option<u64>,
}

/// Finds the communicating classes, reachable from the start or not.
///
/// ```
/// use firstpass::{Board, Options, classes};
///
/// let board: Board = "ring = 6\ndie = [1, -1]".parse()?;
/// let all = classes(&board.into(), &Options::default())?.classes;
/// assert_eq!((all.len(), all[0].closed, all[0].period), (1, true, Some(2)));
/// # Ok::<(), firstpass::Error>(())
/// ```
pub fn classes(model: &Model, options: &Options) -> Result<Classes> {
    Prepared::asked(model, options)?.classes(options)
}

impl Prepared<'_> {
    /// The answers of [`classes`].
    pub fn classes(&self, options: &Options) -> Result<Classes> {
        let options = &self.begin(Scope::Structure("classes"), options)?;
        let chain = self.explicit(200.0, options)?.chain;
        options.budget.require(
            chain.bytes() + 200.0 * chain.states() as f64,
            "the list of classes",
            &[Advice::MORE_MEMORY],
        )?;
        let graph = chain.graph();
        let mut is_shown = vec![false; chain.states()];
        for place in places(chain, self.board().is_some(), true) {
            is_shown[place.end - 1] = true;
        }
        let mut groups =
            Vec::from_iter(chain.endings().states.iter().map(|&(state, _)| vec![state]));
        for block in Components::of(graph, |_| true).blocks() {
            match block {
                Block::Run(run) => groups.extend(run.map(|state| vec![state as u32])),
                Block::Cycle(members) => groups.push(members.to_vec()),
            }
        }
        groups.sort_unstable_by_key(|members| {
            members.iter().copied().find(|&state| is_shown[state as usize])
        });
        let class = |members: &Vec<u32>| {
            let states = Vec::from_iter(
                members
                    .iter()
                    .filter(|&&state| is_shown[state as usize])
                    .map(|&state| chain.state_name(state as usize)),
            );
            let closed = members
                .iter()
                .flat_map(|&state| graph.successors(state as usize))
                .all(|target| members.binary_search(target).is_ok());
            let is_aperiodic = graph.is_ending(members[0] as usize) || chain.is_continuous();
            (!states.is_empty()).then(|| {
                Ok(Class {
                    states,
                    closed,
                    period: if is_aperiodic { Some(1) } else { period(chain, members)? },
                })
            })
        };
        Ok(Classes { classes: groups.iter().filter_map(class).collect::<Result<_>>()? })
    }
}

/// A search gives each member the turn of a first arrival. The period divides what any other transition differs by.
fn period(chain: Absorbing<'_>, members: &[u32]) -> Result<Option<u64>> {
    let mut arrivals = vec![None; members.len()];
    let mut due = vec![(0, 0_u128)];
    let mut period = 0_u128;
    arrivals[0] = Some(0);
    while let Some((at, arrival)) = due.pop() {
        let state = members[at] as usize;
        for next in chain
            .graph()
            .successors(state)
            .iter()
            .filter_map(|target| members.binary_search(target).ok())
        {
            let turn = arrival + u128::from(chain.whole_turns(state)?);
            let known = arrivals[next];
            arrivals[next].get_or_insert(turn);
            match known {
                Some(known) if known != turn => period = period.gcd(turn.abs_diff(known)),
                Some(_) => {}
                None => due.push((next, turn)),
            }
        }
    }
    Ok(period.try_into().ok().filter(|&period| period > 0))
}
