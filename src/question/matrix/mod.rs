//! Square tables: the transition matrix, the fundamental matrix, and first-passage times.

mod fundamental;
mod passage;

use std::str::FromStr;

use serde::Serialize;

use super::places::places;
use super::places::{place_name, require_printable};
use crate::advice::Advice;
use crate::chain::Absorbing;
use crate::engine::{Method, Model, Options, Prepared, Scope};
use crate::error::{Error, Result, quoted};
use crate::number::{Quantity, Rational};

const MOST_ENTRIES: f64 = 1.01e6;

/// Which square table is meant.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum MatrixKind {
    /// The chance of each step; in continuous time, the generator.
    #[default]
    Transition,
    /// The mean turns spent in the column's state, from the row's. It leaves out the endings.
    Fundamental,
    /// The mean turns until the column's state is first entered, and on the diagonal entered again.
    Passage,
}

impl FromStr for MatrixKind {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name {
            "transition" => Ok(Self::Transition),
            "fundamental" => Ok(Self::Fundamental),
            "passage" => Ok(Self::Passage),
            _ => Err(Error::input(format!(
                "is transition, fundamental or passage, not {}",
                quoted(name)
            ))
            .of_option("of")),
        }
    }
}

/// A square table with names. It serializes to the JSON of `firstpass matrix`.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Square {
    /// The names of the rows, and of the columns.
    pub states: Vec<String>,
    /// The entries, row by row.
    pub rows: Vec<Vec<Quantity>>,
}

/// Finds a table of this `kind`, of up to 1,000 states.
///
/// ```
/// use firstpass::{Board, MatrixKind, Options, matrix};
///
/// let board: Board = "ring = 3\ndie = [1]".parse()?;
/// let times = matrix(&board.into(), MatrixKind::Passage, &Options::default())?;
/// assert_eq!(format!("{:.6} {:.6}", times.rows[0][0], times.rows[0][2]), "3 2");
/// # Ok::<(), firstpass::Error>(())
/// ```
pub fn matrix(model: &Model, kind: MatrixKind, options: &Options) -> Result<Square> {
    Prepared::asked(model, options)?.matrix(kind, options)
}

impl Prepared<'_> {
    /// The answers of [`matrix`].
    pub fn matrix(&self, kind: MatrixKind, options: &Options) -> Result<Square> {
        let options = &self.begin(Scope::Structure("matrix"), options)?;
        let require = |states: usize| {
            let instead = [
                Advice::plain("use export for the transitions as a list"),
                Advice::option("use states, with {} for the times to one state", "target"),
            ];
            require_printable(states as f64, states, MOST_ENTRIES, &instead)?;
            let bytes = states * states * size_of::<Quantity>();
            options.budget.require(bytes as f64, "the table", &[Advice::MORE_MEMORY])
        };
        let instance = self.explicit(0.0, options)?;
        let chain = instance.chain;
        let mut places = Vec::from_iter(places(chain, self.board().is_some(), true));
        places.retain(|place| {
            kind != MatrixKind::Fundamental || !chain.graph().is_ending(place.end - 1)
        });
        require(places.len())?;
        let rows = match kind {
            MatrixKind::Transition if self.board().is_some() && !chain.has_unit_durations() => {
                let whole = chain.in_whole_turns(&options.budget)?;
                return require(whole.states()).map(|()| transitions(whole.absorbing(), options));
            }
            MatrixKind::Transition => return Ok(transitions(chain, options)),
            MatrixKind::Fundamental => fundamental::table(instance, &places, options)?,
            MatrixKind::Passage => passage::table(
                instance,
                &Vec::from_iter(places.iter().map(|place| place.end - 1)),
                options,
            )?,
        };
        Ok(Square {
            states: places.iter().map(|place| place_name(chain, place, true)).collect(),
            rows,
        })
    }
}

fn transitions(chain: Absorbing<'_>, options: &Options) -> Square {
    let quantity = |value: Rational| {
        if options.method == Method::Exact {
            Quantity::from_rational(value)
        } else {
            Quantity::from_rational(value).without_fraction()
        }
    };
    let row = |state: usize| {
        let mut row = vec![quantity(Rational::ZERO); chain.own_states()];
        if chain.is_continuous() {
            let rates = || {
                chain
                    .row(state)
                    .filter(|entry| entry.0 != state)
                    .map(|(target, rate)| (target, rate.to_rational()))
            };
            for (target, rate) in rates() {
                row[target] = quantity(rate);
            }
            row[state] = quantity(rates().fold(Rational::ZERO, |sum, (_, rate)| sum - rate));
        } else if chain.graph().is_ending(state) {
            row[state] = quantity(Rational::ONE);
        } else {
            for (target, chance) in chain.chances(state).into_iter() {
                row[target] = quantity(chance);
            }
        }
        row
    };
    Square {
        states: (0..chain.own_states()).map(|state| chain.state_name(state)).collect(),
        rows: (0..chain.own_states()).map(row).collect(),
    }
}
