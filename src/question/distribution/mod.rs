//! The distribution of a game's length.

mod quantiles;
mod race;
mod sums;
mod table;

use serde::Serialize;

pub use quantiles::Quantiles;
pub use race::Race;

use crate::advice::Advice;
use crate::engine::{Model, Options, Prepared, Scope};
use crate::error::{Error, Result};
use crate::number::{Exact, Slack};
use quantiles::Cumulative;
pub(crate) use quantiles::LEVELS;
use sums::{later_sums, running_sums};
use table::Tabulator;

/// The chance that a game ends in each turn. It serializes to the JSON of `firstpass dist`.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Distribution {
    /// The cell or state where the game begins.
    pub start: String,
    /// `pmf[t]` is the chance that the game ends in turn `t`.
    pub pmf: Vec<f64>,
    /// The chance that it is not over after the last of these turns, stuck games included.
    pub tail: f64,
    /// The part of the tail that can never finish. Unknown if only part of a board was compiled.
    pub stuck: Option<f64>,
    /// The fewest turns in which the game can end. Unknown if it cannot, or if the nearest ending
    /// of a long board lies beyond the table.
    pub shortest: Option<u64>,
    /// The likeliest length: the least, of several that are equal but for rounding. Unknown if no
    /// game ends, or if the table is too short to tell.
    pub mode: Option<u64>,
    /// The quantile at 0.5.
    pub median: Option<u64>,
    /// The turns by which given shares of all games have ended.
    pub quantiles: Quantiles,
    /// Each seat's chance to finish first within the table's turns, in order of play.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub players: Option<Vec<f64>>,
    /// The length of that race.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub race: Option<Race>,
    /// Every chance `p` above is proven right to within `p * relative_error + absolute_error`.
    pub relative_error: f64,
    /// See [`Self::relative_error`].
    pub absolute_error: f64,
    /// What the user should know about these answers.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

impl Distribution {
    /// The last turn of the table.
    pub fn last_turn(&self) -> u64 {
        self.pmf.len() as u64 - 1
    }

    /// For each turn, the chance that the game has ended when it is over.
    pub fn cumulative(&self) -> Vec<f64> {
        running_sums(&self.pmf)
    }

    /// For each turn, the chance that the game goes on after it. This is a sum of later chances,
    /// so it keeps its digits however small it is.
    pub fn survival(&self) -> Vec<f64> {
        later_sums(&self.pmf, self.tail)
    }
}

/// Tabulates the chance that the game ends in each turn.
///
/// A game that may never end is no error. One that is too long to tabulate is.
///
/// ```
/// use firstpass::{Board, Options, distribution};
///
/// let board: Board = "goal = 4\ndie = \"coin\"".parse()?;
/// let mut options = Options::default();
/// options.request.players = Some(2);
/// let lengths = distribution(&board.into(), &options)?;
/// assert_eq!(lengths.pmf, [0.0, 0.0, 0.25, 0.625, 0.125]);
/// assert_eq!(lengths.median, Some(3));
/// assert_eq!(lengths.players.unwrap(), [0.734375, 0.265625]);
/// # Ok::<(), firstpass::Error>(())
/// ```
pub fn distribution(model: &Model, options: &Options) -> Result<Distribution> {
    Prepared::asked(model, options)?.distribution(options)
}

impl Prepared<'_> {
    /// The answers of [`distribution`].
    pub fn distribution(&self, options: &Options) -> Result<Distribution> {
        let options = &self.begin(Scope::Distribution, options)?;
        if self.model().is_continuous() {
            let error = Error::unsupported("a chain in continuous time has no table by turn");
            return Err(error.hint("ask for its lifetime on a grid of times"));
        }
        let turns = options.request.turns.as_ref().and_then(Exact::to_count);
        let racers = options.request.players;
        let players = racers.unwrap_or(1);
        table::check_length(self.model(), turns, &options.budget)?;
        let rounding = Slack::roundings::<f64>(8);
        // A chance in a race is a product of one sum from the table for each player, and the bounds of
        // its length reach to both sides.
        let shares = racers.map_or(1.0, |players| 2.5 * players as f64);
        let most_slack = options.tolerance.ln_1p() / shares - rounding.0;
        if most_slack <= 0.0 {
            let cause =
                format!("a table of doubles cannot meet a tolerance of {:e}", options.tolerance);
            return Err(Error::accuracy(cause).advise(&[Advice::WIDER_TOLERANCE]));
        }
        self.widening(options, |instance| {
            let tabulator = Tabulator { instance, turns, most_slack, options };
            let Some(table) = tabulator.tabulate()? else { return Ok(None) };
            let relative_error = (players as f64 * (table.slack + rounding).0).exp_m1();
            let mut absolute_error = players as f64 * table.lost;
            let mut notes = Vec::new();
            let rounds = racers.map(|players| race::Rounds::new(&table, players));
            if rounds.as_ref().is_some_and(|rounds| rounds.underflowed) {
                absolute_error += players as f64 * table.pmf.len() as f64 * f64::MIN_POSITIVE;
            }
            let mut quantiles_of = |pmf: &[f64], players: u64| {
                let sums = running_sums(pmf);
                Cumulative {
                    sums,
                    relative_error,
                    absolute_error,
                    prepared: self,
                    players,
                    options,
                }
                .quantiles(&mut notes)
            };
            let quantiles = quantiles_of(&table.pmf, 1)?;
            let mut seats = None;
            let mut race = None;
            if let Some(rounds) = rounds {
                let expected = rounds.expected(instance, relative_error, options)?;
                let quantiles = quantiles_of(&rounds.pmf, players)?;
                race = Some(Race::new(rounds.pmf, rounds.tail, expected, quantiles));
                seats = Some(rounds.seats);
            }
            Ok(Some(Distribution {
                start: instance.chain.start_name(),
                pmf: table.pmf,
                tail: table.tail,
                stuck: instance.frontier.is_empty().then_some(table.stuck),
                shortest: table.shortest,
                mode: table.mode,
                median: quantiles.at(0.5),
                quantiles,
                players: seats,
                race,
                relative_error,
                absolute_error,
                notes,
            }))
        })
    }
}
