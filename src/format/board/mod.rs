//! Board files: TOML, format version 1.

mod item;
mod keys;
mod setting;

use std::str::FromStr;

use toml::de::DeTable;

use item::{Item, Origin, in_file_order};
use keys::Keys;
pub use setting::Setting;

use crate::board::Board;
use crate::budget::Budget;
use crate::error::{Error, Result};

impl FromStr for Board {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        parse_board(text, &[], &Budget::default())
    }
}

/// Reads the text of a board file, with `settings` in place of its own values.
///
/// ```
/// use firstpass::{Budget, format::parse_board};
///
/// let board = parse_board("goal = 100", &["goal=30".parse()?], &Budget::default())?;
/// assert_eq!(board.cells(), 31);
/// # Ok::<(), firstpass::Error>(())
/// ```
pub fn parse_board(text: &str, settings: &[Setting], budget: &Budget) -> Result<Board> {
    let file =
        Origin::File { text, newlines: text.match_indices('\n').map(|(at, _)| at).collect() };
    let document = DeTable::parse(text).map_err(|error| file.syntax_error(&error))?;
    let mut keys = Keys::default();
    for (key, value) in in_file_order(document.get_ref()) {
        keys.set(key.get_ref(), Item { value, origin: &file })
            .map_err(|error| file.place(error, key.span()))?;
    }
    let overrides: Vec<_> =
        settings.iter().map(|setting| (Origin::Setting(setting), setting.parse_value())).collect();
    for (setting, (origin, value)) in settings.iter().zip(&overrides) {
        let value = value.as_ref().map_err(|error| origin.syntax_error(error))?;
        if matches!(&*setting.key, "goal" | "ring") {
            keys.drop_track();
        }
        keys.set(&setting.key, Item { value, origin })
            .map_err(|error| origin.place(error, 0..0))?;
    }
    keys.board(budget)
}
