//! How to read a model.

use super::board::Setting;
use super::csv::Layout;
use super::kind::Format;
use crate::budget::Budget;
use crate::chain::Setup;

/// How to read a model. Start from the default and change fields; one that does not apply to the
/// file is an error.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ReadOptions {
    /// By default the extension names the format, also before `.gz`. A `.txt`, `.dat` or `.tab`
    /// file is a table unless it has the keys of a board, and any other file is a board.
    pub format: Option<Format>,
    /// Values that replace a board's own.
    pub settings: Vec<Setting>,
    /// How to take a chain. Of this, a board takes only the start and the objective.
    pub setup: Setup,
    /// How a CSV file is laid out, for one that does not settle it.
    pub layout: Option<Layout>,
    /// The columns of an edge list: from, to, and the weight unless each row counts once. Each is a
    /// heading, or a position from 1. By default the file shows them.
    pub columns: Vec<String>,
    /// The names of rows and columns to leave out of a table, such as totals.
    pub ignore: Vec<String>,
    /// A further column of a CSV edge list, to read as the reward of that name. Other formats give
    /// all their rewards; there it may name a label, which then earns 1 for each turn in its states.
    pub reward: Option<String>,
    /// Limits on memory and time.
    pub budget: Budget,
}
