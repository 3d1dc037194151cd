//! Seeded families of models, for benchmarks.

mod boards;
mod chains;
mod member;
mod random;
mod rows;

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
/// The size N is roughly the number of states. Every member is sure to finish, but for those of
/// [`Self::Queues`].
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
    /// An expander whose exit chances are up to 2e-8.
    Rare,
    /// 4 random clusters in a ring, coupled by about 1e-6; the last has an exit.
    Clusters,
    /// A grid with a drift of 3 to 1 along one axis, whose far side is an ending of its own.
    Drift,
    /// A walk on the largest cube of at most N states, from its middle to an absorbing border.
    Cube,
    /// One of log2 N bits is flipped at random, until all are set.
    Hypercube,
    /// 30 random components in series, each left with chance 0.05.
    Series,
    /// N states, each with random chances to reach every state and to exit.
    Dense,
    /// Genetic drift of an allele from N/2 of N genes, without the chances below 1e-300.
    WrightFisher,
    /// Two queues in series at load 0.3, each with fewer than √N customers. It has no ending.
    Queues,
}

impl Family {
    /// The basic families, which `firstpass bench` measures by default. All are sure to finish.
    pub const ALL: &[Self] =
        &[Self::Forward, Self::Local, Self::Long, Self::Ruin, Self::Grid, Self::Expander];

    /// The families that are not among [`Self::ALL`].
    pub const SHAPES: &[Self] = &[
        Self::Rare,
        Self::Clusters,
        Self::Drift,
        Self::Cube,
        Self::Hypercube,
        Self::Series,
        Self::Dense,
        Self::WrightFisher,
        Self::Queues,
    ];

    /// The name on the command line and in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Forward => "forward",
            Self::Local => "local",
            Self::Long => "long",
            Self::Ruin => "ruin",
            Self::Grid => "grid",
            Self::Expander => "expander",
            Self::Rare => "rare",
            Self::Clusters => "clusters",
            Self::Drift => "drift",
            Self::Cube => "cube",
            Self::Hypercube => "hypercube",
            Self::Series => "series",
            Self::Dense => "dense",
            Self::WrightFisher => "wright-fisher",
            Self::Queues => "queues",
        }
    }

    /// The member of this size and seed.
    pub fn model(self, size: u64, seed: u64, budget: &Budget) -> Result<Model> {
        let budget = &budget.begin();
        Self::check_size(size)?;
        let random = Random::new(seed);
        let chain = match self {
            Self::Forward | Self::Local | Self::Long | Self::Ruin => {
                return Ok(self.board_file(size, seed, budget)?.parse::<Board>()?.into());
            }
            Self::Grid => chains::lattice(size, &[[1, 1]; 2], &["border"], budget),
            Self::Drift => chains::lattice(size, &[[1, 3], [2, 2]], &["far", "border"], budget),
            Self::Cube => chains::lattice(size, &[[1, 1]; 3], &["border"], budget),
            Self::Expander => chains::expander(size, 10_u64.pow(9), random, budget),
            Self::Rare => chains::expander(size, 10_u64.pow(14), random, budget),
            Self::Clusters => chains::clusters(size, random, budget),
            Self::Hypercube => chains::hypercube(size.ilog2().into(), budget),
            Self::Series => chains::series(size, random, budget),
            Self::Dense => chains::dense(size, random, budget),
            Self::WrightFisher => chains::wright_fisher(size, budget),
            Self::Queues => chains::queues(size.isqrt(), budget),
        };
        Ok(chain?.into())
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
            _ => {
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
        let found = Self::ALL.iter().chain(Self::SHAPES).find(|family| family.name() == name);
        found.copied().ok_or_else(|| Error::input(format!("there is no family {}", quoted(name))))
    }
}

impl serde::Serialize for Family {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}
