//! The values of a board file, each with its place.

use std::ops::Range;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::Setting;
use crate::board::{Action, Draw, Rule, Track};
use crate::budget::Budget;
use crate::error::{Error, ErrorKind, Result, quoted};
use crate::format::action;
use crate::format::action::Context;
use crate::number::{Exact, Quantity, Rational};

pub(super) const KEYS: [&str; 11] = [
    "name",
    "goal",
    "ring",
    "start",
    "die",
    "overshoot",
    "chain",
    "jumps",
    "cells",
    "dice",
    "endings",
];

/// The text that a value was read from.
pub(super) enum Origin<'a> {
    File { text: &'a str, newlines: Vec<usize> },
    Setting(&'a Setting),
}

impl Origin<'_> {
    pub fn text(&self) -> &str {
        match self {
            Self::File { text, .. } => text,
            Self::Setting(setting) => &setting.value,
        }
    }

    pub fn line(&self, span: Range<usize>) -> Option<usize> {
        match self {
            Self::File { newlines, .. } => {
                Some(1 + newlines.partition_point(|&at| at < span.start))
            }
            Self::Setting(_) => None,
        }
    }

    pub fn place(&self, error: Error, span: Range<usize>) -> Error {
        match (self, self.line(span)) {
            (Self::Setting(Setting { key, value }), _) => {
                error.while_in(format_args!("in the setting {key}={value:.40}"))
            }
            (_, line) => error.at_line(line.unwrap_or(1)),
        }
    }

    pub fn syntax_error(&self, error: &toml::de::Error) -> Error {
        let span = error.span().unwrap_or(0..0);
        let (before, after) = self.text().split_at_checked(span.start).unwrap_or_default();
        let line_start = before.rfind('\n').map_or(0, |at| at + 1);
        let line = self.text()[line_start..].lines().next().unwrap_or_default();
        let cause = if error.message().contains("duplicate key") {
            format!("{} is given twice", quoted(after.get(..span.len()).unwrap_or(line)))
        } else if line.contains(['\u{a0}', '\u{2018}', '\u{2019}', '\u{201c}', '\u{201d}']) {
            format!(
                "not valid TOML in {}: {}; use plain spaces and straight quotes",
                quoted(line),
                error.message()
            )
        } else {
            format!("not valid TOML in {}: {}", quoted(line), error.message())
        };
        self.place(Error::input(cause), span)
    }
}

type Entry<'a> = (&'a Spanned<std::borrow::Cow<'a, str>>, &'a Spanned<DeValue<'a>>);

pub(super) fn in_file_order<'a>(table: &'a DeTable<'a>) -> Vec<Entry<'a>> {
    let mut entries: Vec<_> = table.iter().collect();
    entries.sort_by_key(|(key, _)| key.span().start);
    entries
}

/// A value, with the means to say where it stands.
#[derive(Clone, Copy)]
pub(super) struct Item<'a> {
    pub value: &'a Spanned<DeValue<'a>>,
    pub origin: &'a Origin<'a>,
}

impl<'a> Item<'a> {
    fn inner(self, value: &'a Spanned<DeValue<'a>>) -> Self {
        Self { value, ..self }
    }

    /// The value as it was typed.
    fn written(self) -> &'a str {
        self.origin.text().get(self.value.span()).unwrap_or_default()
    }

    pub fn line(self) -> Option<usize> {
        self.origin.line(self.value.span())
    }

    /// Runs `read` and gives its error this item's line. A setting is named by the caller.
    fn locate<T>(self, read: impl FnOnce() -> Result<T>) -> Result<T> {
        read().map_err(|error| match self.line() {
            Some(line) => error.at_line(line),
            None => error,
        })
    }

    pub fn expected(self, what: &str) -> Error {
        Error::input(format!(
            "expected {what}, found the {} {:.40}",
            self.value.get_ref().type_str(),
            self.written()
        ))
    }

    pub fn text(self, what: &str) -> Result<&'a str> {
        self.value.get_ref().as_str().ok_or_else(|| self.expected(what))
    }

    /// An integer in decimal, with its minus sign if it has one.
    pub fn integer(self) -> Option<String> {
        let integer = self.value.get_ref().as_integer()?;
        Some(
            i128::from_str_radix(integer.as_str(), integer.radix())
                .map_or_else(|_| integer.as_str().to_owned(), |value| value.to_string()),
        )
    }

    /// A whole number from `least` up, which may be written like `1e18`.
    pub fn size(self, least: u64) -> Result<u64> {
        let wrong = || self.expected(&format!("a whole number from {least} up"));
        let number = self
            .number()
            .map_err(|error| if error.kind() == ErrorKind::Limit { error } else { wrong() })?;
        let size = if number.to_f64() > 2e18 { Some(u64::MAX) } else { number.to_count() };
        action::within_limit(size.filter(|&size| size >= least).ok_or_else(wrong)?, self.written())
    }

    fn number(self) -> Result<Exact> {
        match self.value.get_ref() {
            DeValue::Float(float) => float.as_str().parse(),
            DeValue::String(text) => text.parse(),
            _ => self.integer().ok_or_else(|| self.expected("a number"))?.parse(),
        }
    }

    fn weight(self) -> Result<Exact> {
        let weight = self.number()?;
        if weight.is_negative() {
            return Err(Error::input(format!("the weight {:.40} is negative", self.written())));
        }
        Ok(weight)
    }

    fn action(self, context: Context, track: Track) -> Result<Action> {
        match self.integer() {
            Some(number) if context == Context::Effect => Err(action::ambiguous(&number)),
            Some(number) => action::action(&number, context, track),
            None => action::action(self.text("an action in quotes")?, context, track),
        }
    }

    /// One action, a list of equally likely ones, or a table of action = weight.
    pub fn draw(self, context: Context, track: Track) -> Result<Draw> {
        let faces: Result<Vec<_>> = match self.value.get_ref() {
            DeValue::Array(list) if list.is_empty() => {
                Err(Error::input("the list is empty; it needs at least one action"))
            }
            DeValue::Array(list) => list
                .iter()
                .map(|face| self.inner(face))
                .map(|face| face.locate(|| Ok((face.action(context, track)?, Exact::ONE))))
                .collect(),
            DeValue::Table(table) => in_file_order(table)
                .into_iter()
                .map(|(face, weight)| {
                    let weight = self.inner(weight);
                    weight.locate(|| {
                        Ok((action::action(face.get_ref(), context, track)?, weight.weight()?))
                    })
                })
                .collect(),
            _ => return self.action(context, track).map(Draw::Certain),
        };
        Draw::weighted(faces?)
    }

    /// The values of a table.
    pub fn values(self) -> impl Iterator<Item = Self> {
        let table = self.value.get_ref().as_table();
        table.into_iter().flat_map(DeTable::values).map(move |value| self.inner(value))
    }

    /// A warning, if this is a table of weights with percentages that do not sum to 100.
    pub fn odd_percentages(self) -> Option<String> {
        self.values().find(|weight| {
            weight.value.get_ref().as_str().is_some_and(|text| text.contains('%'))
        })?;
        let weights = self.values().filter_map(|weight| weight.number().ok());
        let sum = weights.fold(Exact::ZERO, |sum, weight| sum.plus(&weight));
        let percent = Quantity::unproven(
            Exact::from_rational(sum.to_rational() * Rational::from(100)).to_precise(),
        );
        let cause = format!("the percentages sum to {percent:.12}%, not 100%, and were rescaled");
        (sum != Exact::ONE)
            .then(|| self.origin.place(Error::input(cause), self.value.span()).to_string())
    }

    pub fn die(self, track: Track, budget: &Budget) -> Result<Draw> {
        match self.value.get_ref() {
            DeValue::Array(_) | DeValue::Table(_) => self.draw(Context::Face, track),
            _ => action::named_die(
                self.text("a die such as \"d6\", a list of faces, or a table of face = weight")?,
                budget,
            ),
        }
    }

    pub fn jump(self, track: Track) -> Result<Draw> {
        let target =
            self.integer().map_or_else(|| self.text("the cell to go to").map(str::to_owned), Ok)?;
        let signed = |text: &str| text.trim_start().starts_with(['+', '-']);
        if signed(self.written()) || signed(&target) {
            let size = target.trim().trim_start_matches(['+', '-']);
            let sign = if target.trim_start().starts_with('-') { '-' } else { '+' };
            return Err(Error::input(format!(
                "a jump's target has no sign; write \"{sign}{size}\" in quotes under [cells] to move by that much, or {size} under [jumps] to go to cell {size}"
            )));
        }
        Ok(Draw::Certain(Action::to(action::cell(&target, track)?)))
    }

    /// A table from cells or ranges to what `read` makes of each value.
    pub fn rules<T>(
        self,
        track: Track,
        mut read: impl FnMut(Item<'a>) -> Result<T>,
    ) -> Result<Vec<Rule<T>>> {
        let table =
            self.value.get_ref().as_table().ok_or_else(|| self.expected("a table of cells"))?;
        let rule = |(key, value): Entry<'a>| {
            let (key, item) = (key.get_ref(), self.inner(value));
            item.locate(|| {
                if KEYS.contains(&&**key) {
                    return Err(Error::input(format!(
                        "{key} stands inside a table of cells; move it above the first [table]"
                    )));
                }
                let (first, last) = action::cells(key, track)?;
                Ok(Rule { first, last, value: read(item)?, line: item.line() })
            })
        };
        in_file_order(table).into_iter().map(rule).collect()
    }
}
