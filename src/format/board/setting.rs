//! Values that replace those of a board file.

use std::str::FromStr;

use toml::Spanned;
use toml::de::{DeArray, DeTable, DeValue};

use super::nesting;
use crate::error::{Error, Result, quoted};
use crate::expression::{key_and_value, split_outside};

/// Keys of which a board has only one.
const RIVALS: [[&str; 2]; 3] = [["goal", "ring"], ["minimize", "maximize"], ["die", "turn"]];

/// `KEY=VALUE`: a value that replaces one in a board file. The key may be dotted, as in `jumps.87=50`,
/// and such a key is removed by an empty value. The value is TOML, or else plain text, so `die=d8`
/// needs no quotes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Setting {
    pub(super) key: String,
    pub(super) value: String,
}

impl FromStr for Setting {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (key, value) = key_and_value(text)
            .ok_or_else(|| Error::input(format!("{} is not KEY=VALUE", quoted(text))))?;
        Ok(Self::new(key, value))
    }
}

impl Setting {
    /// The same from its two parts.
    pub fn new(key: &str, value: &str) -> Self {
        Self { key: key.trim().to_owned(), value: value.trim().to_owned() }
    }

    fn path(&self) -> Vec<&str> {
        let (parts, _) = split_outside(&self.key, '.');
        parts.into_iter().map(|part| part.trim_matches(['"', '\''])).collect()
    }

    /// The constant that it sets, if it sets one.
    pub(super) fn constant(&self) -> Option<&str> {
        if let ["constants", name] = self.path()[..] { Some(name) } else { None }
    }

    pub(super) fn value(&self) -> Result<Spanned<DeValue<'_>>, toml::de::Error> {
        let as_text =
            || Spanned::new(0..self.value.len(), DeValue::String(self.value.as_str().into()));
        // TOML would drop the sign of an effect such as +3.
        let is_text = self.key == "name"
            || (self.value.starts_with(['+', '-'])
                && matches!(self.path()[..], ["move"] | ["cells", _]));
        match DeValue::parse(&self.value) {
            Ok(value) if is_text && !value.get_ref().is_str() => Ok(as_text()),
            Err(_) if !self.value.starts_with(['[', '{', '"', '\'']) => Ok(as_text()),
            parsed => parsed,
        }
    }

    /// Puts its `value` into `document` as if it stood at `offset` of the file, and gives a note if that
    /// drops more than may be meant. A key that it adds has an empty span.
    pub(super) fn apply<'a>(
        &'a self,
        value: Spanned<DeValue<'a>>,
        offset: usize,
        document: &mut DeTable<'a>,
    ) -> Result<Option<String>> {
        let path = self.path();
        let (&last, above) = path.split_last().expect("a split has a piece");
        nesting::check(&value, above.len())?;
        let value = shifted(value, offset);
        let at = value.span().start;
        for &rival in RIVALS.iter().filter(|rivals| rivals.contains(&&*self.key)).flatten() {
            document.remove(rival);
        }
        let mut table = document;
        for &part in above {
            let inner = table
                .entry(Spanned::new(at..at, part.into()))
                .or_insert_with(|| Spanned::new(at..at, DeValue::Table(DeTable::new())));
            if matches!(above, ["counters" | "shared", name] if *name == part)
                && !inner.get_ref().is_table()
            {
                let max = DeTable::from_iter([(Spanned::new(at..at, "max".into()), inner.clone())]);
                *inner.get_mut() = DeValue::Table(max);
            }
            let DeValue::Table(inner) = inner.get_mut() else {
                let cause = format!("{part} is no table in this board, so set all of it");
                return Err(Error::input(cause));
            };
            table = inner;
        }
        if matches!(path[..], ["seats", _, "die" | "turn"]) {
            table.remove(if last == "die" { "turn" } else { "die" });
        }
        if self.value.is_empty() && !above.is_empty() {
            table.remove(last).ok_or_else(|| Error::input("there is no such key to remove"))?;
            return Ok(None);
        }
        let Some(old) = table.get_mut(last) else {
            table.insert(Spanned::new(at..at, last.into()), value);
            return Ok(None);
        };
        let is_collection = matches!(
            path[..],
            ["jumps" | "cells" | "dice" | "endings"] | ["counters" | "shared", _]
        );
        let kept = |key: &str| {
            value.get_ref().as_table().map_or(key == "max", |new| new.contains_key(key))
        };
        let old_keys = old.get_ref().as_table().into_iter().flat_map(|old| old.keys());
        let lost = old_keys.filter(|key| !kept(key.get_ref())).count();
        *old = value;
        let Self { key, value } = self;
        Ok((is_collection && lost > 0).then(|| {
            let example = if above.is_empty() { "CELL" } else { "max" };
            format!("the setting {key}={value:.40} replaces all of {key}, and drops {lost} other entr{}; to change one and keep the rest, set {key}.{example}", if lost == 1 { "y" } else { "ies" })
        }))
    }
}

fn shifted(value: Spanned<DeValue<'_>>, offset: usize) -> Spanned<DeValue<'_>> {
    let moved = |span: std::ops::Range<usize>| span.start + offset..span.end + offset;
    let entry = |(key, item): (Spanned<_>, _)| {
        (Spanned::new(moved(key.span()), key.into_inner()), shifted(item, offset))
    };
    let span = moved(value.span());
    let value = match value.into_inner() {
        DeValue::Array(list) => {
            DeValue::Array(DeArray::from_iter(list.into_iter().map(|item| shifted(item, offset))))
        }
        DeValue::Table(table) => DeValue::Table(DeTable::from_iter(table.into_iter().map(entry))),
        other => other,
    };
    Spanned::new(span, value)
}
