//! Board files: TOML, format version 1.

mod item;
mod keys;

use std::str::FromStr;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use item::{Item, Origin, in_file_order};
use keys::Keys;

use crate::board::Board;
use crate::budget::Budget;
use crate::error::{Error, Result, quoted};

/// `KEY=VALUE`: a value that replaces a top-level key of a board file. The value is TOML, or else
/// plain text, so `die=d8` needs no quotes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Setting {
    key: String,
    value: String,
}

impl FromStr for Setting {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (key, value) = text
            .split_once('=')
            .ok_or_else(|| Error::input(format!("{} is not KEY=VALUE", quoted(text))))?;
        Ok(Self { key: key.trim().to_owned(), value: value.trim().to_owned() })
    }
}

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

impl Setting {
    fn parse_value(&self) -> Result<Spanned<DeValue<'_>>, toml::de::Error> {
        let as_text =
            || Ok(Spanned::new(0..self.value.len(), DeValue::String(self.value.as_str().into())));
        match DeValue::parse(&self.value) {
            Ok(value) if self.key == "name" && !value.get_ref().is_str() => as_text(),
            Err(_) if !self.value.starts_with(['[', '{', '"', '\'']) => as_text(),
            parsed => parsed,
        }
    }
}
