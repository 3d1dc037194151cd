//! The actions of a board file: a move, assignments and a rider, with commas between them.

use super::declarations::{Declarations, Meaning};
use super::words::{cell, dice, digits, not_a_die, signed};
use crate::board::{COUNTERS, Formula, Track};
use crate::error::{Error, Result, quoted};
use crate::expression::{Expression, Operator, first_token, is_name, split_outside};

/// Refuses a number that could mean a move or a destination.
pub(super) fn ambiguous(number: &str) -> Error {
    let number = number.trim_start_matches('+');
    Error::input(if number.starts_with('-') {
        format!(
            "a bare number is not an effect; write \"{number}\" in quotes to move back, or give the cell to go to under [jumps]"
        )
    } else {
        format!(
            "{number} could mean two things; write \"+{number}\" in quotes under [cells] to move forward by {number}, or {number} without a sign under [jumps] to go to cell {number}"
        )
    })
}

/// Where an action stands.
#[derive(Clone, Copy)]
pub(super) struct Context {
    /// Whether it is part of `move`, and may read the roll.
    pub in_move: bool,
    /// Whether a number without a sign is taken for a roll. On a cell it could as well be the cell to go to.
    pub takes_numbers: bool,
    /// Whether it is all that stands for a die, so that a word which is no action is a misspelt die.
    pub is_die: bool,
}

impl Context {
    pub const CELL: Self = Self { in_move: false, takes_numbers: false, is_die: false };

    pub fn with_numbers(self) -> Self {
        Self { takes_numbers: true, ..self }
    }
}

impl Declarations {
    pub fn formula(&self, text: &str, context: Context, track: Track) -> Result<Formula> {
        let (assignments, earnings, skip, again, is_goto) = Default::default();
        let mut formula =
            Formula { motion: Expression::whole(0), is_goto, assignments, earnings, skip, again };
        let mut moves = 0;
        let mut riders = 0;
        let expression = |text: &str| self.expression(text, context.in_move);
        for part in split_outside(text, ',').0 {
            let (first, rest) = first_token(part);
            let (second, operand) = first_token(rest);
            let is = |word: &str| first.eq_ignore_ascii_case(word);
            if matches!(second, "=" | "+=" | "-=") && is_name(first) {
                self.assign(first, second, expression(operand)?, &mut formula)?;
            } else if is("again") && rest.is_empty() {
                formula.again = true;
                riders += 1;
            } else if is("skip") {
                let turns = if rest.is_empty() { Expression::whole(1) } else { expression(rest)? };
                let is_literal = first_token(rest.trim_start_matches([' ', '-'])).1.is_empty()
                    && !is_name(second);
                let count = turns.constant().filter(|_| is_literal).map(|turns| turns.to_whole());
                if matches!(count, Some(None | Some(..1))) {
                    let cause = "the turns to skip must be a whole number from 1 up";
                    return Err(Error::input(format!("in {}, {cause}", quoted(text))));
                }
                formula.skip = Some(turns);
                riders += 1;
            } else {
                moves += 1;
                formula.is_goto = is("goto") || (is("go") && second.eq_ignore_ascii_case("to"));
                formula.motion = match signed(part) {
                    _ if formula.is_goto => {
                        let target = if is("go") { operand } else { rest }.trim();
                        if digits(target).is_some() {
                            Expression::whole(cell(target, track)? as i64)
                        } else {
                            expression(target)?
                        }
                    }
                    _ if is("stay") && rest.is_empty() => Expression::whole(0),
                    Some(_) if digits(part).is_some() && !context.takes_numbers => {
                        return Err(ambiguous(part));
                    }
                    Some(_) if digits(part).is_some() && self.has_move => {
                        return Err(Error::input(format!(
                            "in {}, the number {part} would not go through `move`; write +{part} to move by it",
                            quoted(text)
                        )));
                    }
                    Some(cells) => Expression::whole(cells?),
                    None if matches!(first, "+" | "-") => expression(part)?,
                    None => return Err(self.unknown_action(text, part, context)),
                };
            }
        }
        if moves > 1 || riders > 1 {
            let cause = format!("{} has two moves or two riders", quoted(text));
            return Err(Error::input(cause).hint("an action has at most one of each"));
        }
        Ok(formula)
    }

    fn assign(
        &self,
        name: &str,
        sign: &str,
        value: Expression,
        formula: &mut Formula,
    ) -> Result<()> {
        let operator = if sign == "-=" { Operator::Minus } else { Operator::Plus };
        let cause = match self.meaning(name) {
            Some(&Meaning::Counter(index))
                if formula.assignments.iter().all(|one| one.0 != index) =>
            {
                let old = Expression::Variable(COUNTERS + index);
                let new = if sign == "=" { value } else { old.binary(operator, value) };
                formula.assignments.push((index, new));
                return Ok(());
            }
            Some(&Meaning::Total(index)) if sign != "=" => {
                formula.earnings.push((index, Expression::whole(0).binary(operator, value)));
                return Ok(());
            }
            Some(Meaning::Counter(_)) => format!(
                "{name} is assigned twice in one action, whose parts all read the values from before it"
            ),
            Some(Meaning::Total(_)) => format!(
                "the total {name} cannot be set; add to it with += or -=, or make it a counter"
            ),
            Some(Meaning::Constant(_)) => {
                format!("the constant {name} cannot change; make it a counter")
            }
            None if name == "cell" => "cell is not assigned to; move with +E, -E or goto E".into(),
            None => return Err(self.unknown(name)),
        };
        Err(Error::input(cause))
    }

    fn unknown_action(&self, text: &str, part: &str, context: Context) -> Error {
        let first = first_token(part).0;
        let is_expression = self.meaning(first).is_some()
            || ["roll", "cell", "(", "min", "max", "abs"].contains(&first);
        let hint = if dice(part).is_some() {
            "dice stand alone, and `move` says what their roll does"
        } else if is_expression {
            "a move begins with a sign or with goto, and an assignment has =, += or -="
        } else if context.is_die {
            return not_a_die(text);
        } else {
            "write a move (+N, -N, goto N, stay), assignments (x = N, x += N), a rider (skip, skip N, again), or several with commas between"
        };
        Error::input(format!("{} is not an action; {hint}", quoted(text)))
    }
}
