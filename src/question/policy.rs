//! The best play, decision by decision.

use serde::ser::{Serialize, SerializeMap, Serializer};

use super::json::Named;
use crate::advice::Advice;
use crate::chain::{Objective, Rounded, Weighted};
use crate::engine::{Method, Model, Optimal, Options, Prepared, Scope};
use crate::error::Result;
use crate::number::{Precise, Quantity, Rational, Slack};
use crate::solver::{Process, Verdict, advantage};

/// The decisions that the best play can come to. It serializes to the JSON of `firstpass policy`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Policy {
    /// What the choices are made for.
    pub objective: Option<Objective>,
    /// The best that any play achieves of it, if there are choices.
    pub optimum: Option<Quantity>,
    /// The names of a board's counters. A chain file has no such list.
    pub counters: Option<Vec<String>>,
    /// In order of state.
    pub decisions: Vec<Decision>,
    /// What the user should know about these answers.
    pub notes: Vec<String>,
}

/// One decision, and how it is made.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Decision {
    /// The cell or state.
    pub state: String,
    /// The values of [`Policy::counters`].
    pub counters: Vec<u64>,
    /// The number that was rolled, for a choice inside `move`.
    pub roll: Option<i64>,
    /// Whether that roll was a double, if `move` asks.
    pub double: bool,
    /// Whether another roll is owed.
    pub again: bool,
    /// The line of the board file that offers the choice.
    pub line: Option<usize>,
    /// The name of the option, or its position from 1.
    pub choice: String,
    /// How much worse it is to take the next best option here, once. Its value is 0 if its bounds allow a tie.
    pub margin: Quantity,
    /// Tells a board's choices apart.
    pub(crate) rule: usize,
}

/// Finds the best play for the model's objective.
///
/// ```
/// use firstpass::{Board, Options, policy};
///
/// let board: Board = "goal = 4\nminimize = 'turns'\ndie.choose = { walk = '+1', leap = ['+4', 'stay'] }".parse()?;
/// let first = &policy(&board.into(), &Options::default())?.decisions[0];
/// assert_eq!((&*first.state, &*first.choice), ("0", "leap"));
/// assert_eq!(format!("{:.6}", first.margin), "1");
/// # Ok::<(), firstpass::Error>(())
/// ```
pub fn policy(model: &Model, options: &Options) -> Result<Policy> {
    Prepared::asked(model, options)?.policy(options)
}

impl Prepared<'_> {
    /// The answers of [`policy`].
    pub fn policy(&self, options: &Options) -> Result<Policy> {
        let options = &self.begin(Scope::Policy, options)?;
        let counters = self.board().map(|board| {
            board
                .program
                .iter()
                .flat_map(|program| &program.counters)
                .map(|counter| counter.name.clone())
                .collect()
        });
        let mut policy = Policy {
            objective: self.objective().cloned(),
            optimum: None,
            counters,
            decisions: Vec::new(),
            notes: Vec::new(),
        };
        let Some((optimal, _)) = self.optimal(options)? else {
            return Ok(Policy { notes: vec!["there is no choice to make".to_owned()], ..policy });
        };
        if !optimal.serves(options) {
            return self.afresh().policy(options);
        }
        let (chain, reached) = (
            self.whole(0.0, &options.budget)?.chain,
            self.explicit(0.0, options)?.chain.qualitative(),
        );
        let mut states = reached.doomed;
        reached.live.for_each_state(|state| states.push(state as u32));
        states.retain(|&state| chain.ways(state as usize).len() > 1);
        states.sort_unstable();
        let bytes = (states.len() * (size_of::<Decision>() + 128)) as f64 + 2.0 * chain.bytes();
        options.budget.require(
            bytes,
            format_args!("a table of {} decisions", states.len()),
            &[Advice::MORE_MEMORY],
        )?;

        let (process, precise) = (Process::of(chain), Rounded::new(chain)?);
        let exact = (options.method == Method::Exact).then(|| Rounded::new(chain)).transpose()?;
        let margins = Margins {
            optimal,
            process: &process,
            rows: process.rows(&precise.rows(chain)),
            exact: exact.as_ref().map(|exact| process.rows(&exact.rows(chain))),
        };
        let (names, choices) = (chain.names(), chain.choices().expect("there is a best play"));
        for state in states.into_iter().map(|state| state as usize) {
            options.budget.check_time()?;
            let occasion = names.positions().and_then(|positions| positions.occasion(state));
            let roll = occasion.and_then(|occasion| occasion.roll);
            policy.decisions.push(Decision {
                state: names.place(names.place_of(state)),
                counters: names
                    .positions()
                    .iter()
                    .flat_map(|positions| positions.values(state))
                    .collect(),
                roll: roll.map(|roll| roll.0),
                double: roll.is_some_and(|roll| roll.1),
                again: occasion.is_some_and(|occasion| occasion.again),
                line: occasion.and_then(|occasion| occasion.rule.1),
                choice: choices.label(state, optimal.policy[state] as usize),
                margin: margins.at(state),
                rule: occasion.map_or(0, |occasion| occasion.rule.0),
            });
        }
        Ok(Policy { optimum: optimal.optimum.clone(), notes: optimal.notes.clone(), ..policy })
    }
}

struct Margins<'a> {
    optimal: &'a Optimal,
    process: &'a Process,
    rows: Weighted<'a, Precise>,
    exact: Option<Weighted<'a, Rational>>,
}

impl Margins<'_> {
    fn at(&self, state: usize) -> Quantity {
        let Optimal { policy, criterion, verdicts, optima, .. } = self.optimal;
        let meets = |action: usize, verdict| {
            self.rows.row(action).any(|(target, _)| verdicts[target] == verdict)
        };
        let others = self
            .process
            .actions(state)
            .enumerate()
            .filter(|&(index, _)| index != policy[state] as usize);
        let mut others =
            others.map(|(_, action)| action).filter(|&action| !meets(action, Verdict::Endless));
        if verdicts[state] == Verdict::Unbounded {
            return if others.any(|action| meets(action, Verdict::Unbounded)) {
                Quantity::new(&0.0, Slack::NONE)
            } else {
                Quantity::infinite()
            };
        }
        if let Some(rows) = &self.exact {
            let gain = |action| {
                advantage(
                    rows,
                    state,
                    action,
                    &criterion.signed(criterion.amount(action).to_rational()),
                    &optima.exact,
                )
                .0
            };
            return others
                .map(gain)
                .max()
                .map_or_else(Quantity::infinite, |gain| Quantity::from_rational(-gain));
        }
        let bounds = others.map(|action| {
            optima.shortfall(
                &self.rows,
                state,
                action,
                &criterion.signed(criterion.amount(action).to_precise()),
            )
        });
        let least = bounds
            .map(|(gap, radius)| [gap - radius, gap, gap + radius])
            .reduce(|a, b| std::array::from_fn(|at| a[at].min(b[at])));
        match least {
            Some([lower, value, upper]) if lower > Precise::zero() => {
                Quantity::between(lower, value, upper)
            }
            Some([.., upper]) => {
                Quantity::between(Precise::zero(), Precise::zero(), upper.max(Precise::zero()))
            }
            None => Quantity::infinite(),
        }
    }
}

impl Serialize for Policy {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        struct Row<'a>(&'a Decision, Option<&'a [String]>);

        impl Serialize for Row<'_> {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                let (Self(decision, counters), mut row) = (self, serializer.serialize_map(None)?);
                row.serialize_entry(
                    if counters.is_some() { "cell" } else { "state" },
                    &decision.state,
                )?;
                if let Some(counters) = counters {
                    row.serialize_entry("counters", &Named(counters, &decision.counters))?;
                    row.serialize_entry("roll", &decision.roll)?;
                    row.serialize_entry("double", &decision.double)?;
                    row.serialize_entry("again", &decision.again)?;
                    row.serialize_entry("line", &decision.line)?;
                }
                row.serialize_entry("choice", &decision.choice)?;
                row.serialize_entry("margin", &decision.margin)?;
                row.end()
            }
        }

        let mut map = serializer.serialize_map(None)?;
        self.objective
            .iter()
            .try_for_each(|objective| map.serialize_entry("objective", objective))?;
        self.optimum.iter().try_for_each(|optimum| map.serialize_entry("optimum", optimum))?;
        map.serialize_entry(
            "decisions",
            &Vec::from_iter(
                self.decisions.iter().map(|decision| Row(decision, self.counters.as_deref())),
            ),
        )?;
        if !self.notes.is_empty() {
            map.serialize_entry("notes", &self.notes)?;
        }
        map.end()
    }
}
