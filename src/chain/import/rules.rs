//! Chains from a rule that says what happens in each state.

use std::fmt::Display;
use std::hash::Hash;

use rustc_hash::FxHashMap;

use crate::advice::Advice;
use crate::budget::Budget;
use crate::chain::Chain;
use crate::chain::explore::Explorer;
use crate::chain::names::Names;
use crate::chain::values::ValueTable;
use crate::error::{Error, Result};
use crate::number::Exact;

/// What happens in one state of a chain that [`Chain::explore`] builds.
///
/// Numbers may be `i32`, `u32`, `u64`, `f64` or [`Exact`]. One that is negative or not finite makes
/// the exploration fail.
#[derive(Clone, Debug)]
pub struct Step<S>(Result<Kind<S>>);

#[derive(Clone, Debug)]
enum Kind<S> {
    Move { successors: Vec<(S, Exact)>, duration: Exact },
    End(String),
}

impl<S> Step<S> {
    /// After one turn, the walk moves to one of these states, with a chance in proportion to its
    /// weight. Repeated states add up. Without any weight, the walk stays for ever.
    pub fn to<W>(successors: impl IntoIterator<Item = (S, W)>) -> Self
    where
        W: TryInto<Exact, Error: Display>,
    {
        let checked = successors.into_iter().map(|(state, weight)| Ok((state, size(weight)?)));
        let successors = checked.collect::<Result<_>>();
        Self(successors.map(|successors| Kind::Move { successors, duration: Exact::ONE }))
    }

    /// The walk ends here. States that give the same name belong to one ending.
    pub fn end(name: impl Into<String>) -> Self {
        Self(Ok(Kind::End(name.into())))
    }

    /// Makes the move take this many turns; 0 suits a part of a turn. An ending takes none.
    #[must_use]
    pub fn lasting(self, turns: impl TryInto<Exact, Error: Display>) -> Self {
        Self(self.0.and_then(|kind| match kind {
            Kind::Move { successors, .. } => Ok(Kind::Move { successors, duration: size(turns)? }),
            end => Ok(end),
        }))
    }
}

fn size(number: impl TryInto<Exact, Error: Display>) -> Result<Exact> {
    match number.try_into() {
        Ok(number) if number.is_negative() => {
            Err(Error::input(format!("{} is negative", number.to_f64())))
        }
        Ok(number) => Ok(number),
        Err(error) => Err(Error::input(error.to_string())),
    }
}

impl Chain {
    /// The chain over every state that `step` leads to from `start`, and those states in the order
    /// of their numbers. The start is state 0. A search that outgrows the budget fails.
    ///
    /// ```
    /// use firstpass::{Budget, Chain, Options, Step, solve};
    ///
    /// // Toss a coin until three heads come in a row.
    /// let (chain, runs) = Chain::explore(0, &Budget::default(), |&heads| match heads {
    ///     3 => Step::end("three heads"),
    ///     _ => Step::to([(heads + 1, 1), (0, 1)]),
    /// })?;
    /// assert_eq!(runs, [0, 1, 2, 3]);
    /// let turns = solve(&chain.into(), &Options::default())?.expected_turns;
    /// assert_eq!(format!("{turns:.6}"), "14");
    /// # Ok::<(), firstpass::Error>(())
    /// ```
    pub fn explore<S: Hash + Eq + Clone>(
        start: S,
        budget: &Budget,
        mut step: impl FnMut(&S) -> Step<S>,
    ) -> Result<(Self, Vec<S>)> {
        let mut explorer = Explorer::new(start, ValueTable::default());
        let (mut ending_names, mut endings) = (Vec::new(), FxHashMap::default());
        let mut entries = Vec::new();
        while let Some(state) =
            explorer.next(budget, &[Advice::plain("check that the states are finite")])?
        {
            let number = explorer.builder.states();
            match step(&state).0.map_err(|error| error.while_in(format_args!("state {number}")))? {
                Kind::End(name) => {
                    let ending = endings.entry(name).or_insert_with_key(|name: &String| {
                        ending_names.push(name.clone());
                        ending_names.len() - 1
                    });
                    explorer.builder.push_ending(*ending);
                }
                Kind::Move { successors, duration } => {
                    for (next, weight) in successors.into_iter().filter(|next| !next.1.is_zero()) {
                        entries.push((explorer.state(next), explorer.builder.values.add(&weight)));
                    }
                    let duration = explorer.builder.values.add(&duration);
                    explorer.builder.push_row(&mut entries, duration);
                }
            }
        }
        let (builder, states) = explorer.finish();
        Ok((builder.finish_reachable(0, ending_names, Names::Numbered { first: 0 }), states))
    }

    /// Names the states, in order, for results and exports. Endings keep their names.
    ///
    /// Fails unless there is one name for each state, and no two are the same.
    pub fn with_names(self, names: impl IntoIterator<Item = impl Into<String>>) -> Result<Self> {
        let states = self.states();
        let names: Vec<String> = names.into_iter().take(states + 1).map(Into::into).collect();
        let distinct: rustc_hash::FxHashSet<_> = names.iter().collect();
        if names.len() != states || distinct.len() != states {
            return Err(Error::input(format!("{states} states need {states} different names")));
        }
        Ok(Self { names: Names::Listed(names), ..self })
    }
}
