//! What a player aims for.

use std::fmt;

use super::names::listed;
use super::reward::TURNS;
use crate::advice::Advice;
use crate::error::{Error, Result, quoted};

/// What the choices of a model are made for. The name is `turns`, a total or a reward, or an ending,
/// whose chance is then meant.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Objective {
    /// Make it as small as possible.
    Minimize(String),
    /// Make it as large as possible.
    Maximize(String),
}

/// What an objective's name stands for, with its index among the model's rewards or endings.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Aim {
    Turns,
    Total(usize),
    Ending(usize),
}

impl Objective {
    /// The name of what is optimized.
    pub fn name(&self) -> &str {
        let (Self::Minimize(name) | Self::Maximize(name)) = self;
        name
    }

    pub(crate) fn is_maximum(&self) -> bool {
        matches!(self, Self::Maximize(_))
    }

    pub(crate) fn aim(&self, totals: &[&str], endings: &[String]) -> Result<Aim> {
        let name = self.name();
        let total = totals.iter().position(|&total| total == name).map(Aim::Total);
        let ending = endings.iter().position(|ending| ending == name).map(Aim::Ending);
        match (total, ending) {
            _ if name == TURNS => Ok(Aim::Turns),
            (Some(_), Some(_)) => Err(Error::input(format!(
                "cannot {self}: both a total and an ending have that name; rename one"
            ))),
            _ => total.or(ending).ok_or_else(|| {
                Error::input(format!(
                    "cannot {self}; the candidates are {}",
                    candidates(totals, endings)
                ))
            }),
        }
    }

    /// The refusal of a model that has choices and no objective.
    pub(crate) fn missing(totals: &[&str], endings: &[String]) -> Error {
        let cause = format!(
            "the model has choices, and no objective to make them by; the candidates are {}",
            candidates(totals, endings)
        );
        Error::input(cause).advise(&[
            Advice::option("name one with {}", "minimize"),
            Advice::option("name one with {}", "maximize"),
        ])
    }
}

fn candidates(totals: &[&str], endings: &[String]) -> String {
    let totals = totals.iter().copied().filter(|&total| total != TURNS);
    listed([TURNS].into_iter().chain(totals).chain(endings.iter().map(String::as_str)))
}

impl fmt::Display for Objective {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} {}",
            if self.is_maximum() { "maximize" } else { "minimize" },
            quoted(self.name())
        )
    }
}

impl Aim {
    /// The index of its reward, if it is a total.
    pub fn total(self) -> Option<usize> {
        if let Self::Total(reward) = self { Some(reward) } else { None }
    }
}
