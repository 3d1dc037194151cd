//! The limit on nested tables and lists. Rules are read and played by recursion, so it bounds the stack.

use toml::Spanned;
use toml::de::DeValue;

use crate::error::{Error, Result};

/// The parser limits brackets and dotted keys each on their own, but together they nest thousands deep.
const MOST_LEVELS: usize = 256;

/// Refuses a `value` that nests too deep, if it stands inside `depth` tables and lists.
pub(super) fn check(value: &Spanned<DeValue<'_>>, depth: usize) -> Result<()> {
    if depth > MOST_LEVELS {
        let cause = format!("tables and lists are nested past the limit of {MOST_LEVELS} levels");
        return Err(Error::limit(cause));
    }
    match value.get_ref() {
        DeValue::Array(list) => list.iter().try_for_each(|item| check(item, depth + 1)),
        DeValue::Table(table) => table.values().try_for_each(|item| check(item, depth + 1)),
        _ => Ok(()),
    }
}
