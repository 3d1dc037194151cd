//! What a die or a cell's effect does: a random choice among actions, or a rule.

use std::sync::Arc;

use super::Action;
use super::dice::{MOST_FACES, too_many_faces};
use super::formula::{Formula, Written};
use crate::error::{Error, Result};
use crate::expression::Expression;
use crate::number::Exact;

static ONE: Exact = Exact::ONE;

/// Actions with positive weights; there is at least one.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Draw {
    Certain(Action),
    /// Moves by `1..=sides`, all equally likely.
    Uniform {
        sides: u64,
    },
    Weighted(Arc<[(Action, Exact)]>),
    /// On a board with a [`Program`]. It has no faces of its own.
    Rule(Arc<Rule>),
}

impl Draw {
    /// A draw from `faces`, whose weights are not negative. Those of weight zero are left out.
    pub fn weighted(mut faces: Vec<(Action, Exact)>) -> Result<Self> {
        if faces.len() as u64 > MOST_FACES {
            return Err(too_many_faces());
        }
        faces.retain(|(_, weight)| !weight.is_zero());
        let is_uniform = || {
            (1..)
                .zip(&faces)
                .all(|(side, face)| face.0 == Action::by(side) && face.1.is_identical(&faces[0].1))
        };
        match faces[..] {
            [] => Err(no_weight()),
            [(action, _)] => Ok(Self::Certain(action)),
            _ if is_uniform() => Ok(Self::Uniform { sides: faces.len() as u64 }),
            _ => Ok(Self::Weighted(faces.into())),
        }
    }

    /// This draw as a board with a program has it.
    pub(super) fn as_rule(&self) -> Self {
        if self.len() < 2 {
            return self.clone();
        }
        let faces = self.faces().map(|(action, weight)| {
            (Self::Certain(action), Expression::Number(weight.to_rational().into()))
        });
        Self::Rule(Arc::new(Rule {
            kind: Kind::Mix(faces.collect()),
            source: Written { line: None, text: String::new() },
        }))
    }

    /// Whether it can change a counter or a total. A rolled number does what `motion` says.
    pub(super) fn assigns(&self, motion: Option<&Self>) -> bool {
        let Self::Rule(rule) = self else { return false };
        match &rule.kind {
            Kind::Act(formula) => !(formula.assignments.is_empty() && formula.earnings.is_empty()),
            Kind::Number { .. } => motion.is_some_and(|motion| motion.assigns(None)),
            Kind::Mix(faces) => faces.iter().any(|(face, _)| face.assigns(motion)),
            Kind::If { then, otherwise, .. } => then.assigns(motion) || otherwise.assigns(motion),
            Kind::Choose { options, .. } => options.iter().any(|(_, rule)| rule.assigns(motion)),
        }
    }

    pub fn len(&self) -> usize {
        match self {
            Self::Certain(_) => 1,
            Self::Uniform { sides } => *sides as usize,
            Self::Weighted(faces) => faces.len(),
            Self::Rule(_) => 0,
        }
    }

    pub fn faces(&self) -> impl Iterator<Item = (Action, &Exact)> + Clone {
        (0..self.len()).map(move |index| match self {
            Self::Certain(action) => (*action, &ONE),
            Self::Uniform { .. } | Self::Rule(_) => (Action::by(index as i64 + 1), &ONE),
            Self::Weighted(faces) => (faces[index].0, &faces[index].1),
        })
    }
}

#[derive(Debug, PartialEq)]
pub(crate) struct Rule {
    pub kind: Kind,
    pub source: Written,
}

#[derive(Debug, PartialEq)]
pub(crate) enum Kind {
    Act(Formula),
    /// Carries out the program's `motion`.
    Number {
        roll: i64,
        double: bool,
    },
    /// One of the faces, by their weights.
    Mix(Vec<(Draw, Expression)>),
    If {
        condition: Expression,
        then: Draw,
        otherwise: Draw,
    },
    /// `index` tells it from the board's others. An option without a name has an empty one.
    Choose {
        index: usize,
        options: Vec<(String, Draw)>,
    },
}

pub(crate) fn no_weight() -> Error {
    Error::input("all weights are zero; at least one must be positive")
}
