//! Actions that read the state of the game, and change its counters.

use super::action::{Action, Motion, Rider};
use super::track::{LARGEST, Track};
use crate::error::{Error, Result};
use crate::expression::{Expression, Value};

/// The variables of a board's expressions: these, and then the counters.
pub(crate) const ROLL: usize = 0;
pub(crate) const DOUBLE: usize = 1;
pub(crate) const CELL: usize = 2;
pub(crate) const COUNTERS: usize = 3;

/// Where and how the file has a rule.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Written {
    pub line: Option<usize>,
    pub text: String,
}

/// An action whose parts are expressions. All read the values from before it.
#[derive(Debug, PartialEq)]
pub(crate) struct Formula {
    /// How far to move, or with `is_goto` where to.
    pub motion: Expression,
    pub is_goto: bool,
    /// Pairs of the index of a counter and its new value.
    pub assignments: Vec<(usize, Expression)>,
    /// Pairs of the index of a total and what is added to it.
    pub earnings: Vec<(usize, Expression)>,
    pub skip: Option<Expression>,
    pub again: bool,
}

impl Formula {
    /// The move and the rider in the state that has these `variables`.
    #[inline]
    pub fn action(&self, variables: &[i64], track: Track) -> Result<Action> {
        let size = |expression: &Expression, what: &str| {
            let size = whole(expression, variables, what)?;
            if size.unsigned_abs() > LARGEST {
                return Err(Error::limit(format!("{what} is past the limit of 10^18")));
            }
            Ok(size)
        };
        let motion = if self.is_goto {
            let cell = whole(&self.motion, variables, "the cell to go to")?;
            let is_on_track = u64::try_from(cell).ok().filter(|&cell| cell < track.cells());
            Motion::To(is_on_track.ok_or_else(|| {
                track.off_board(self.motion.value(variables).unwrap_or(Value::ZERO))
            })?)
        } else {
            Motion::By(size(&self.motion, "the move")?)
        };
        let lost = self.skip.as_ref().map(|turns| size(turns, "the number of turns to skip"));
        let rider = match lost.transpose()? {
            Some(turns) if turns < 0 => {
                return Err(Error::input(format!("the number of turns to skip is {turns}")));
            }
            Some(turns @ 1..) => Rider::Skip(turns as u64),
            _ if self.again => Rider::Again,
            _ => Rider::None,
        };
        Ok(Action { motion, rider })
    }
}

/// The value of `expression`, which gives `what` and must be whole.
#[inline(always)]
pub(crate) fn whole(expression: &Expression, variables: &[i64], what: &str) -> Result<i64> {
    if let Some(number) = expression.in_words(variables) {
        return Ok(number);
    }
    let value = expression.value(variables)?;
    value.to_whole().ok_or_else(|| Error::input(format!("{what} is {value}, which is not whole")))
}
