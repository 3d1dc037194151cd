//! Seeded families of models, for benchmarks.

mod boards;
mod chains;
mod random;

use std::fmt;
use std::str::FromStr;

use crate::board::{Board, LARGEST};
use crate::budget::Budget;
use crate::engine::Model;
use crate::error::{Error, Result, quoted};
use random::Random;

/// The least size at which every family has its shape.
const SMALLEST: u64 = 9;

/// A family of models with a member for each size and seed, the same on every platform.
///
/// The size N is roughly the number of states. Every member is sure to finish.
///
/// ```
/// use firstpass::{Budget, Family, Options, solve};
///
/// let model = Family::Ruin.model(100, 1, &Budget::default())?;
/// let solution = solve(&model, &Options::default())?;
/// assert!((solution.expected_turns.value() - 50.0 * 50.0).abs() < 1e-9);
/// # Ok::<(), firstpass::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Family {
    /// A d6 board with goal N and N/100 forward jumps of up to 50 cells.
    Forward,
    /// A d6 board with goal N, N/50 jumps of up to 50 cells either way, and an exact finish.
    Local,
    /// A d6 board with goal N, 1,000 jumps to anywhere (N/5 if that is fewer), and an exact finish.
    Long,
    /// Fair gambler's ruin between 0 and N, from N/2.
    Ruin,
    /// A walk on the largest square of at most N states, from its middle to an absorbing border.
    Grid,
    /// N states, each with 5 random successors and a chance of up to 0.002 to exit.
    Expander,
}

impl Family {
    /// Every family.
    pub const ALL: &[Self] =
        &[Self::Forward, Self::Local, Self::Long, Self::Ruin, Self::Grid, Self::Expander];

    /// The name on the command line and in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Forward => "forward",
            Self::Local => "local",
            Self::Long => "long",
            Self::Ruin => "ruin",
            Self::Grid => "grid",
            Self::Expander => "expander",
        }
    }

    /// The member of this size and seed.
    pub fn model(self, size: u64, seed: u64, budget: &Budget) -> Result<Model> {
        Self::check_size(size)?;
        Ok(match self {
            Self::Grid => chains::grid(size.isqrt(), budget)?.into(),
            Self::Expander => chains::expander(size, Random::new(seed), budget)?.into(),
            _ => self.board_file(size, seed, budget)?.parse::<Board>()?.into(),
        })
    }

    /// The text of the board that [`Self::model`] gives. Fails for a family of chains.
    pub fn board_file(self, size: u64, seed: u64, budget: &Budget) -> Result<String> {
        Self::check_size(size)?;
        let random = Random::new(seed);
        let rules = match self {
            Self::Forward => boards::forward(size, random, budget)?,
            Self::Local => boards::local(size, random, budget)?,
            Self::Long => boards::long(size, random, budget)?,
            Self::Ruin => boards::ruin(size),
            Self::Grid | Self::Expander => {
                return Err(Error::unsupported(format!(
                    "{self} is a chain and has no board file; write it as mtx, csv, tra or drn"
                )));
            }
        };
        Ok(format!("name = \"{self}, size {size}, seed {seed}\"\ngoal = {size}\n{rules}"))
    }

    pub(crate) fn check_size(size: u64) -> Result<()> {
        match size {
            ..SMALLEST => {
                Err(Error::input(format!("the size must be at least {SMALLEST}, not {size}")))
            }
            SMALLEST..=LARGEST => Ok(()),
            _ => Err(Error::limit(format!("the size {size} is past the limit of 10^18"))),
        }
    }
}

impl fmt::Display for Family {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Family {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let found = Self::ALL.iter().find(|family| family.name() == name);
        found.copied().ok_or_else(|| Error::input(format!("there is no family {}", quoted(name))))
    }
}

impl serde::Serialize for Family {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}
