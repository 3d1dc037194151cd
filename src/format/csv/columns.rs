//! Which columns of an edge list hold what.

use super::row::Row;
use super::values::Kind;
use crate::error::{Error, Result, quoted};

// In each list, the earlier names are preferred.
const FROM: &[&str] = &[
    "from",
    "fromstate",
    "statefrom",
    "source",
    "sourcestate",
    "src",
    "origin",
    "currentstate",
    "current",
    "state",
    "row",
];
const TO: &[&str] = &[
    "to",
    "tostate",
    "stateto",
    "target",
    "targetstate",
    "dst",
    "dest",
    "destination",
    "nextstate",
    "next",
    "column",
    "col",
];
const WEIGHT: &[&str] = &[
    "probability",
    "transitionprobability",
    "prob",
    "p",
    "chance",
    "weight",
    "count",
    "frequency",
    "freq",
    "n",
    "percent",
    "value",
];

#[derive(Clone, Copy)]
pub(super) struct Columns {
    pub has_header: bool,
    pub from: usize,
    pub to: usize,
    /// Without one, each row counts once.
    pub weight: Option<usize>,
}

/// A heading in lower case, with only its letters and digits.
pub(super) fn plain(heading: &str) -> String {
    heading.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// The column of `header` that has the earliest of the `names`.
pub(super) fn find(header: &Row, names: &[&str]) -> Option<usize> {
    const WIDEST_LIST: usize = 200;
    let headings: Vec<_> = header.cells().take(WIDEST_LIST).map(plain).collect();
    names.iter().find_map(|name| headings.iter().position(|heading| heading == name))
}

impl Columns {
    /// The columns that `header` names, if it names both ends of an edge.
    pub fn named(header: &Row) -> Option<Self> {
        let (from, to) = (find(header, FROM)?, find(header, TO)?);
        // A row with a number is data, though pandas heads a column of counts with 0.
        let is_heading = |cell| cell == "0" || !Kind::of(cell).is_numeric();
        let weight = find(header, WEIGHT);
        header.cells().all(is_heading).then_some(Self { has_header: true, from, to, weight })
    }

    /// The first three columns, of which `first` is a row or the header.
    pub fn in_order(first: &Row) -> Self {
        let weight = (first.width() > 2).then_some(2);
        Self { has_header: first.kind(2) == Kind::Text, from: 0, to: 1, weight }
    }

    /// Where no heading is known for the weights, takes the only other column that has one.
    pub fn with_weight(self, header: &Row) -> Result<Self> {
        let is_other = |&column: &usize| {
            column != self.from && column != self.to && !header.cell(column).is_empty()
        };
        let mut others = (0..header.len()).filter(is_other);
        match (self.weight, others.next(), others.next()) {
            (Some(_), ..) => Ok(self),
            (None, weight, None) => Ok(Self { weight, ..self }),
            (None, first, Some(second)) => {
                let (first, second) = (header.cell(first.unwrap_or(second)), header.cell(second));
                let (first, second) = (quoted(first), quoted(second));
                Err(Error::input(format!(
                    "either {first} or {second} may hold the probabilities; head that column \"probability\""
                ))
                .at_line(header.line))
            }
        }
    }
}
