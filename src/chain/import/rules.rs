//! Chains from a rule that says what happens in each state.

use std::fmt::Display;
use std::hash::Hash;

use rustc_hash::FxHashMap;

use crate::advice::Advice;
use crate::budget::Budget;
use crate::chain::Chain;
use crate::chain::builder::Builder;
use crate::chain::explore::{Numbers, explore_keys};
use crate::chain::names::Names;
use crate::chain::reward::{Reward, TURNS};
use crate::chain::values::ValueId;
use crate::error::{Error, Result};
use crate::number::Exact;

/// What happens in one state of a chain that [`Chain::explore`] builds.
///
/// Numbers may be `i32`, `u32`, `u64`, `f64` or [`Exact`]. One that is not finite, or is
/// negative and no reward, makes the exploration fail.
#[derive(Clone, Debug)]
pub struct Step<S>(Result<Kind<S>>);

#[derive(Clone, Debug)]
enum Kind<S> {
    Move(Outcomes<S>, Cost),
    Choose(Vec<(String, Outcomes<S>, Cost)>, Cost),
    End(String),
}

/// The next states, with their weights.
type Outcomes<S> = Vec<(S, Exact)>;

/// The turns that a step takes, and what it adds to rewards by name.
#[derive(Clone, Debug)]
struct Cost {
    duration: Exact,
    amounts: Vec<(String, Exact)>,
}

impl Cost {
    fn of(duration: Exact) -> Self {
        Self { duration, amounts: Vec::new() }
    }
}

impl<S> Step<S> {
    /// After one turn, the walk moves to one of these states, with a chance in proportion to its
    /// weight. Repeated states add up. Without any weight, the walk stays for ever.
    pub fn to<W>(successors: impl IntoIterator<Item = (S, W)>) -> Self
    where
        W: TryInto<Exact, Error: Display>,
    {
        let checked = successors.into_iter().map(|(state, weight)| Ok((state, size(weight)?)));
        Self(checked.collect::<Result<_>>().map(|next| Kind::Move(next, Cost::of(Exact::ONE))))
    }

    /// The walk ends here. States that give the same name belong to one ending.
    pub fn end(name: impl Into<String>) -> Self {
        Self(Ok(Kind::End(name.into())))
    }

    /// A player picks one of these named moves, each from [`Self::to`]. The choice itself takes no turn.
    ///
    /// ```
    /// use firstpass::{Budget, Chain, Objective, Options, Prepared, Query, Step};
    ///
    /// // Pay 3 to get home for certain, or 1 for each even chance.
    /// let (chain, _) = Chain::explore(false, &Budget::default(), |&is_home| match is_home {
    ///     true => Step::end("home"),
    ///     false => Step::choose([
    ///         ("taxi", Step::to([(true, 1)]).earning("fare", 3)),
    ///         ("bus", Step::to([(true, 1), (false, 1)]).earning("fare", 1)),
    ///     ]),
    /// })?;
    /// let mut query = Query::default();
    /// query.objective = Some(Objective::Minimize("fare".to_owned()));
    /// let solution = Prepared::with_query(&chain.into(), &query)?.solve(&Options::default())?;
    /// assert_eq!(format!("{:.6}", solution.optimum.unwrap()), "2");
    /// # Ok::<(), firstpass::Error>(())
    /// ```
    pub fn choose(options: impl IntoIterator<Item = (impl Into<String>, Self)>) -> Self {
        let checked = options.into_iter().map(|(name, step)| match step.0? {
            Kind::Move(successors, cost) => Ok((name.into(), successors, cost)),
            _ => Err(Error::input(
                "an option must be a move; lead to a state that ends, or that chooses again",
            )),
        });
        Self(checked.collect::<Result<Vec<_>>>().and_then(|options| {
            if options.is_empty() {
                return Err(Error::input("a choice needs at least one option"));
            }
            Ok(Kind::Choose(options, Cost::of(Exact::ZERO)))
        }))
    }

    /// Makes the move take this many turns; 0 suits a part of a turn. An ending takes none.
    #[must_use]
    pub fn lasting(self, turns: impl TryInto<Exact, Error: Display>) -> Self {
        Self(self.0.and_then(|mut kind| {
            if let Kind::Move(_, cost) | Kind::Choose(_, cost) = &mut kind {
                cost.duration = size(turns)?;
            }
            Ok(kind)
        }))
    }

    /// Makes the step add an `amount` of either sign to the reward of this name. An ending earns nothing.
    #[must_use]
    pub fn earning(
        self,
        reward: impl Into<String>,
        amount: impl TryInto<Exact, Error: Display>,
    ) -> Self {
        Self(self.0.and_then(|mut kind| {
            let (Kind::Move(_, cost) | Kind::Choose(_, cost)) = &mut kind else {
                let error = Error::input("an ending earns nothing");
                return Err(error.hint("give the amount to a step before it"));
            };
            let amount = amount.try_into().map_err(|error| Error::input(error.to_string()))?;
            let reward = reward.into();
            if reward == TURNS {
                let cause = format!("{TURNS:?} is no reward; say how long the step lasts");
                return Err(Error::input(cause));
            }
            cost.amounts.push((reward, amount));
            Ok(kind)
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

/// Turns `successors` with their weights into the `entries` of a row, and gives its duration.
fn prepare<S: Hash + Eq + Clone>(
    successors: Outcomes<S>,
    cost: &Cost,
    numbers: &mut Numbers<S>,
    builder: &mut Builder,
    entries: &mut Vec<(u32, ValueId)>,
) -> ValueId {
    for (next, weight) in successors.into_iter().filter(|next| !next.1.is_zero()) {
        entries.push((numbers.of(next), builder.values.add(&weight)));
    }
    builder.values.add(&cost.duration)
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
        let mut ending_names = Vec::new();
        let mut endings = FxHashMap::default();
        let mut entries = Vec::new();
        let mut of_states = Vec::<Reward>::new();
        let mut of_options = Vec::new();
        let mut earn = |cost: Cost, row: u32, is_option: bool| {
            for (name, amount) in cost.amounts {
                let index =
                    of_states.iter().position(|one| one.name == name).unwrap_or_else(|| {
                        of_states.push(Reward::new(&name));
                        of_options.push(Reward::new(&name));
                        of_states.len() - 1
                    });
                let rewards = if is_option { &mut of_options } else { &mut of_states };
                rewards[index].on_states.push((row, amount));
            }
        };
        let expand = |state: S, numbers: &mut Numbers<S>, builder: &mut Builder| {
            let number = builder.states();
            match step(&state).0.map_err(|error| error.at_place(format_args!("state {number}")))? {
                Kind::End(name) => {
                    let ending = endings.entry(name).or_insert_with_key(|name: &String| {
                        ending_names.push(name.clone());
                        ending_names.len() - 1
                    });
                    builder.push_ending(*ending);
                }
                Kind::Move(successors, cost) => {
                    let duration = prepare(successors, &cost, numbers, builder, &mut entries);
                    builder.push_row(&mut entries, duration);
                    earn(cost, number as u32, false);
                }
                Kind::Choose(options, cost) => {
                    for (name, successors, cost) in options {
                        let duration = prepare(successors, &cost, numbers, builder, &mut entries);
                        let option = builder.push_option(&name, &mut entries, duration);
                        earn(cost, option, true);
                    }
                    let duration = builder.values.add(&cost.duration);
                    builder.push_choice(&mut entries, duration);
                    earn(cost, number as u32, false);
                }
            }
            Ok(())
        };
        let advice = [Advice::plain("check that the states are finite")];
        let (builder, states) = explore_keys(start, budget, &advice, expand)?;
        let chain = builder.finish_reachable(0, ending_names, Names::Numbered { first: 0 });
        Ok((chain.earning((of_states, of_options)), states))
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
        Ok(Self { names: Names::listed(names), ..self })
    }
}
