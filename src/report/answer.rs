//! The one way from a command to its answer, which every front end takes.

use std::io::{self, Write};
use std::time::Duration;

use serde::Serialize;

use super::{comparison, distribution, lifetime, policy, solution, states, steady, tables};
use crate::engine::{Model, Options, Plan, Prepared};
use crate::error::Result;
use crate::question::Check;
use crate::question::{
    Classes, Distribution, Lifetime, MatrixKind, Policy, Square, StateRemovals, States, Steady,
    Trace,
};
use crate::study::{Comparison, Solution};

/// A question to one model, by the name of its command.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Command {
    /// See [`solve`](crate::solve).
    Solve,
    /// The [`distribution`](crate::distribution), or in continuous time the [`Lifetime`].
    Dist,
    /// See [`trace`](crate::trace).
    Trace,
    /// See [`states`](crate::states).
    States,
    /// See [`steady`](crate::steady).
    Steady,
    /// See [`policy`](crate::policy).
    Policy,
    /// See [`matrix`](crate::matrix).
    Matrix(MatrixKind),
    /// See [`classes`](crate::classes).
    Classes,
    /// See [`each_state`](crate::each_state).
    EachState,
    /// See [`compare`](crate::compare); with the time for each method.
    Compare(Duration),
}

/// The answer to a [`Command`]. It serializes as what it holds.
#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
#[expect(missing_docs, reason = "each variant is the type that it holds")]
#[expect(clippy::large_enum_variant, reason = "there is one answer to a job")]
pub enum Answer {
    Solution(Solution),
    Distribution(Distribution),
    Lifetime(Lifetime),
    Trace(Trace),
    States(States),
    Steady(Steady),
    Policy(Policy),
    Square(Square),
    Classes(Classes),
    StateRemovals(StateRemovals),
    Comparison(Comparison),
}

/// Answers a `command` with the request of `options`.
///
/// ```
/// use firstpass::{Board, Command, Key, Model, Options, Request, ask};
///
/// let model = Model::from("goal = 2".parse::<Board>()?);
/// let options = Options::default().asking(Request::only(&[Key::ExpectedTurns]));
/// let text = ask(&model, Command::Solve, &options)?.text(&model).unwrap();
/// assert!(text.starts_with("Expected turns  1.166666667\nMethod"));
/// # Ok::<(), firstpass::Error>(())
/// ```
pub fn ask(model: &Model, command: Command, options: &Options) -> Result<Answer> {
    Prepared::asked(model, options)?.ask(command, options)
}

impl Prepared<'_> {
    /// The answer of [`ask`].
    pub fn ask(&self, command: Command, options: &Options) -> Result<Answer> {
        match command {
            Command::Solve => self.solve(options).map(Answer::Solution),
            Command::Dist if self.model().is_continuous() => {
                self.lifetime(options).map(Answer::Lifetime)
            }
            Command::Dist => self.distribution(options).map(Answer::Distribution),
            Command::Trace => self.trace(options).map(Answer::Trace),
            Command::States => self.states(options).map(Answer::States),
            Command::Steady => self.steady(options).map(Answer::Steady),
            Command::Policy => self.policy(options).map(Answer::Policy),
            Command::Matrix(kind) => self.matrix(kind, options).map(Answer::Square),
            Command::Classes => self.classes(options).map(Answer::Classes),
            Command::EachState => self.each_state(options).map(Answer::StateRemovals),
            Command::Compare(each) => self.compare(options, each).map(Answer::Comparison),
        }
    }
}

impl Answer {
    /// What the user should know about it.
    pub fn notes(&self) -> &[String] {
        match self {
            Self::Solution(Solution { notes, .. })
            | Self::Distribution(Distribution { notes, .. })
            | Self::Trace(Trace { notes, .. })
            | Self::States(States { notes, .. })
            | Self::Steady(Steady { notes, .. })
            | Self::Policy(Policy { notes, .. }) => notes,
            _ => &[],
        }
    }

    /// The comparison with the reference, if one was asked for.
    pub fn check(&self) -> Option<&Check> {
        match self {
            Self::Solution(Solution { check, .. }) | Self::Steady(Steady { check, .. }) => {
                check.as_ref()
            }
            _ => None,
        }
    }

    /// Its text for people, unless it is only a table.
    pub fn text(&self, model: &Model) -> Option<String> {
        Some(match self {
            Self::Solution(own) => solution::solution_text(model, own),
            Self::Distribution(own) => distribution::distribution_text(model, own),
            Self::Lifetime(own) => lifetime::lifetime_text(own),
            Self::Steady(own) => steady::steady_text(model, own),
            Self::Classes(own) => tables::classes_text(model, own),
            Self::Comparison(own) => comparison::comparison_text(model, own),
            _ => return None,
        })
    }

    /// Writes its table as CSV. Fails if it has none.
    pub fn write_csv(&self, out: &mut dyn Write) -> io::Result<()> {
        match self {
            Self::Distribution(own) => distribution::write_distribution_csv(own, out),
            Self::Lifetime(own) => lifetime::write_lifetime_csv(own, out),
            Self::Trace(own) => tables::write_trace_csv(own, out),
            Self::States(own) => states::write_states_csv(own, out),
            Self::Policy(own) => policy::write_policy_csv(own, out),
            Self::Square(own) => tables::write_square_csv(own, out),
            Self::StateRemovals(own) => tables::write_removals_csv(own, out),
            _ => Err(io::Error::other("this answer has no table")),
        }
    }
}

/// The JSON of a command: an answer, which is an object, with how its model was read and any plan.
#[derive(Serialize)]
pub struct Document<'a, A> {
    #[serde(skip_serializing_if = "Option::is_none")]
    read_as: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    time: Option<&'a str>,
    #[serde(flatten)]
    answer: A,
    #[serde(skip_serializing_if = "Option::is_none")]
    plan: Option<&'a Plan>,
}

impl<'a, A> Document<'a, A> {
    /// Sweeps and judges have no one `model`. The `plan` is left out unless it is recording.
    pub fn new(model: Option<&'a Model>, answer: A, plan: &'a Plan) -> Self {
        Self {
            read_as: model.and_then(Model::read_as),
            time: model.is_some_and(Model::is_continuous).then_some("continuous"),
            answer,
            plan: Some(plan).filter(|plan| plan.is_recording()),
        }
    }
}
