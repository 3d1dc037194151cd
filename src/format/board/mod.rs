//! Board files: TOML, format version 1.

mod item;
mod keys;
mod setting;

use std::io::Read;
use std::str::FromStr;

use toml::de::DeTable;

use item::{Item, KEYS, Origin, in_file_order};
use keys::Keys;
pub use setting::Setting;

use super::Source;
use crate::advice::Advice;
use crate::board::Board;
use crate::budget::Budget;
use crate::error::{Error, Result};

/// The largest board file. One with two million jumps has 40 MB.
const MOST_BYTES: usize = 128_000_000;
const OTHER_FORMAT: Advice = Advice::option("if this is no board, use {}", "format");

/// The text of a board file, of which no more is read than could be parsed.
pub(super) fn text(source: &Source, budget: &Budget) -> Result<String> {
    let (mut input, mut bytes, mut memory) = (source.open()?, Vec::new(), 0.0);
    loop {
        let old = bytes.len();
        if input.by_ref().take(1 << 20).read_to_end(&mut bytes)? == 0 {
            return source.decode(bytes);
        }
        memory += memory_to_parse(&bytes[old..]);
        require_room(bytes.len(), memory, budget)?;
    }
}

/// The parser holds a token for each mark, and a node for each key and each entry of a list.
fn memory_to_parse(text: &[u8]) -> f64 {
    let cost = |byte: &u8| match byte {
        b'=' => 200,
        b'[' | b'{' | b'.' => 400,
        b',' => 200,
        _ if byte.is_ascii_whitespace() => 50,
        _ => 12_u64,
    };
    text.iter().map(cost).sum::<u64>() as f64
}

fn require_room(bytes: usize, memory: f64, budget: &Budget) -> Result<()> {
    if bytes > MOST_BYTES {
        let cause =
            format!("the file is past the limit of {} MB for a board", MOST_BYTES / 1_000_000);
        return Err(Error::limit(cause).advise(&[OTHER_FORMAT]));
    }
    budget.require(memory, "reading the board", &[Advice::MORE_MEMORY, OTHER_FORMAT])
}

/// Whether `line` gives a top-level key, or opens its table.
pub(super) fn begins_with_key(line: &[u8]) -> bool {
    let line = String::from_utf8_lossy(&line[..line.len().min(200)]);
    let Some((key, rest)) = line.split_once(['=', ']']) else { return false };
    let word = key.split('.').next().unwrap_or(key);
    let word = word.trim_matches(|mark: char| mark.is_whitespace() || "[\"'".contains(mark));
    let is_heading = key.trim_start().starts_with('[') && !rest.contains([',', ';']);
    KEYS.contains(&word) && (is_heading || line[key.len()..].starts_with('='))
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
    require_room(text.len(), memory_to_parse(text.as_bytes()), budget)?;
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
