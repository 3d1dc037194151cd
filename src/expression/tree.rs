//! Expressions, and their values.

use super::value::{Operator, Undefined, Value};
use crate::error::Result;

/// A tree over whole-numbered variables. True is 1, and false is 0.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Expression {
    Number(Value),
    Variable(usize),
    Abs(Box<Self>),
    Binary(Operator, Box<[Self; 2]>),
    /// As in `a < b <= c`: each later operand with how the one before must compare to it.
    Comparison(Box<Self>, Vec<(Relation, Self)>),
    /// The second operand is read only if the first does not decide.
    And(Box<[Self; 2]>),
    Or(Box<[Self; 2]>),
}

/// Whether a comparison holds for less, equal and greater.
pub(crate) type Relation = [bool; 3];

#[inline(always)]
fn allows(relation: &Relation, order: std::cmp::Ordering) -> bool {
    relation[(order as i8 + 1) as usize]
}

impl Expression {
    pub const fn whole(number: i64) -> Self {
        Self::Number(Value::whole(number))
    }

    pub fn binary(self, operator: Operator, other: Self) -> Self {
        Self::Binary(operator, Box::new([self, other])).folded()
    }

    /// The value, if no variable has a part in it.
    pub fn constant(&self) -> Option<&Value> {
        if let Self::Number(value) = self { Some(value) } else { None }
    }

    /// A number in place of an operation on numbers. One that has no value stays, since it may never be read.
    pub(super) fn folded(self) -> Self {
        let is_number = |operand: &Self| operand.constant().is_some();
        let is_constant = match &self {
            Self::Number(_) | Self::Variable(_) => false,
            Self::Abs(operand) => is_number(operand),
            Self::Binary(_, operands) | Self::And(operands) | Self::Or(operands) => {
                operands.iter().all(is_number)
            }
            Self::Comparison(first, others) => {
                is_number(first) && others.iter().all(|other| is_number(&other.1))
            }
        };
        is_constant.then(|| self.value(&[]).ok()).flatten().map_or(self, Self::Number)
    }

    #[inline(always)]
    pub fn value(&self, variables: &[i64]) -> Result<Value, Undefined> {
        self.in_words(variables)
            .map_or_else(|| self.computed(variables), |number| Ok(Value::whole(number)))
    }

    /// The value, if all on the way to it are whole numbers that fit a word: the common case, and quick.
    #[inline(always)]
    pub fn in_words(&self, variables: &[i64]) -> Option<i64> {
        match *self {
            Self::Number(Value::Small(number, 1)) => Some(number),
            Self::Variable(index) => Some(variables[index]),
            _ => self.computed_in_words(variables),
        }
    }

    fn computed_in_words(&self, variables: &[i64]) -> Option<i64> {
        let is_true = |operand: &Self| Some(operand.in_words(variables)? != 0);
        match self {
            Self::Number(_) | Self::Variable(_) => None,
            Self::Abs(operand) => operand.in_words(variables)?.checked_abs(),
            Self::Binary(operator, operands) => operator
                .in_words(operands[0].in_words(variables)?, operands[1].in_words(variables)?),
            Self::And(operands) => Some((is_true(&operands[0])? && is_true(&operands[1])?).into()),
            Self::Or(operands) => Some((is_true(&operands[0])? || is_true(&operands[1])?).into()),
            Self::Comparison(first, others) => {
                let [(relation, second)] = &others[..] else { return None };
                let order = first.in_words(variables)?.cmp(&second.in_words(variables)?);
                Some(allows(relation, order).into())
            }
        }
    }

    #[inline(always)]
    pub fn holds(&self, variables: &[i64]) -> Result<bool, Undefined> {
        Ok(!self.value(variables)?.is_zero())
    }

    fn computed(&self, variables: &[i64]) -> Result<Value, Undefined> {
        let is_true = |operand: &Self| operand.computed(variables).map(|value| !value.is_zero());
        let truth = |holds: bool| Ok(Value::whole(holds.into()));
        match self {
            Self::Number(value) => Ok(value.clone()),
            Self::Variable(index) => Ok(Value::whole(variables[*index])),
            Self::Abs(operand) => {
                let value = operand.computed(variables)?;
                if value.is_negative() {
                    Value::ZERO.apply(Operator::Minus, &value)
                } else {
                    Ok(value)
                }
            }
            Self::Binary(operator, operands) => {
                operands[0].computed(variables)?.apply(*operator, &operands[1].computed(variables)?)
            }
            Self::And(operands) => truth(is_true(&operands[0])? && is_true(&operands[1])?),
            Self::Or(operands) => truth(is_true(&operands[0])? || is_true(&operands[1])?),
            Self::Comparison(first, others) => {
                let mut left = first.computed(variables)?;
                for (relation, operand) in others {
                    let right = operand.computed(variables)?;
                    if !allows(relation, left.compare(&right)) {
                        return truth(false);
                    }
                    left = right;
                }
                truth(true)
            }
        }
    }
}
