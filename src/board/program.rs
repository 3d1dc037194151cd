//! The counters, totals and conditions of a board.

use super::draw::Draw;
use super::formula::{CELL, COUNTERS, Written};
use crate::error::{Error, quoted};
use crate::expression::Expression;
use crate::number::Exact;

/// What a board has whose state is more than its cell, or whose rules are no plain draws. All its
/// draws are then certain actions or [`Rule`]s.
#[derive(Clone, Debug, Default)]
pub(crate) struct Program {
    /// The cells that a game may start on, with their weights, and all that in words.
    pub entry: Option<(Vec<(u64, Exact)>, String)>,
    pub counters: Vec<Counter>,
    pub totals: Vec<String>,
    /// What a rolled number does, unless it just moves.
    pub motion: Option<Draw>,
    /// Endings by condition, in the file's order.
    pub conditions: Vec<Condition>,
    pub has_choices: bool,
    /// Whether the file gives a goal or a ring.
    pub has_track: bool,
}

/// A whole number that is held between 0 and `max`.
#[derive(Clone, Debug)]
pub(crate) struct Counter {
    pub name: String,
    pub start: i64,
    pub max: i64,
}

#[derive(Clone, Debug)]
pub(crate) struct Condition {
    pub holds: Expression,
    pub ending: usize,
    pub source: Written,
}

impl Program {
    /// The variables at the start of the game.
    pub fn opening(&self, cell: u64) -> Vec<i64> {
        let counters = self.counters.iter().map(|counter| counter.start);
        [0, 0, cell as i64].into_iter().chain(counters).collect()
    }

    /// Gives an error of the rule at `source` its line, and the state in which it happens.
    #[cold]
    pub fn blame(
        &self,
        error: impl Into<Error>,
        source: &Written,
        variables: &[i64],
        roll: Option<(i64, bool)>,
    ) -> Error {
        let mut place = format!("in {}, at cell {}", quoted(&source.text), variables[CELL]);
        let counters =
            self.counters.iter().map(|counter| &*counter.name).zip(&variables[COUNTERS..]);
        for (name, value) in counters.chain(roll.as_ref().map(|(roll, _)| ("roll", roll))) {
            place += &format!(", {name} = {value}");
        }
        let error = error.into().while_in(format_args!("{place}"));
        source.line.into_iter().fold(error, Error::at_line)
    }
}
