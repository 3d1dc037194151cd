//! Numbering the states of a CSV file by their names.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use crate::chain::Draft;
use crate::error::{Error, Result};
use crate::format::cells::restored;
use crate::number::Exact;

/// What a name costs beside its text, which is held twice.
const NAME_BYTES: usize = 120;

#[derive(Default)]
pub(super) struct States {
    numbers: FxHashMap<Box<str>, u32>,
    pub names: Vec<String>,
}

impl States {
    pub fn find(&self, cell: &str) -> Option<u32> {
        self.numbers.get(&*key(cell)).copied()
    }

    /// The state that `cell` names, which is added if it is new.
    #[inline]
    pub fn state(&mut self, cell: &str, draft: &mut Draft) -> Result<u32> {
        if let Some(state) = self.find(cell) {
            return Ok(state);
        }
        if cell.is_empty() {
            return Err(Error::input("the name of a state is missing"));
        }
        draft.charge(NAME_BYTES + 2 * cell.len())?;
        let state = Draft::check_count(self.names.len() as u64 + 1)? as u32 - 1;
        draft.mention(state);
        self.numbers.insert(key(cell).into(), state);
        self.names.push(restored(cell).to_owned());
        Ok(state)
    }
}

/// What makes two names the same. A column of whole numbers may have been saved as `1.0`, `2.0`.
#[inline]
fn key(cell: &str) -> Cow<'_, str> {
    let name = restored(cell);
    let whole = || Exact::from_bytes(name.as_bytes()).ok()?.to_count();
    match name.bytes().any(|byte| byte == b'.').then(whole).flatten() {
        Some(count) => count.to_string().into(),
        None => name.into(),
    }
}

/// A name without what programs and typists change: its letter case, the marks between its words,
/// and zeros or R's `X` before a number.
pub(super) fn loose(cell: &str) -> String {
    let name = key(cell).to_lowercase();
    match name.strip_prefix('x').unwrap_or(&name).parse::<u64>() {
        Ok(number) => number.to_string(),
        Err(_) => name.replace(|mark: char| mark == '.' || mark.is_whitespace(), "_"),
    }
}
