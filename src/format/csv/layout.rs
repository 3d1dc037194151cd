//! The ways in which a table can hold a chain.

use std::str::FromStr;

use crate::chain::listed;
use crate::error::{Error, Result};

/// How a table holds a chain.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Layout {
    /// A row for each transition: from, to, probability.
    Edges,
    /// A matrix of numbers alone.
    Bare,
    /// A matrix with names in its first row and first column.
    Named,
    /// A matrix with names in its first row only.
    NamedColumns,
    /// A matrix with names in its first column only.
    NamedRows,
    /// A row for each observed walk: a state a cell, or `a > b > c` in one cell.
    Paths,
    /// A row for each observation: who, when, and the state.
    Log,
}

impl Layout {
    /// Every layout.
    pub const ALL: &[Self] = &[
        Self::Edges,
        Self::Bare,
        Self::Named,
        Self::NamedColumns,
        Self::NamedRows,
        Self::Paths,
        Self::Log,
    ];

    /// The name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Edges => "edges",
            Self::Bare => "bare",
            Self::Named => "named",
            Self::NamedColumns => "named-columns",
            Self::NamedRows => "named-rows",
            Self::Paths => "paths",
            Self::Log => "log",
        }
    }

    pub(super) fn describe(self) -> &'static str {
        match self {
            Self::Edges => "an edge list",
            Self::Bare => "a matrix without names",
            Self::Named => "a matrix with named rows and columns",
            Self::NamedColumns => "a matrix with named columns",
            Self::NamedRows => "a matrix with named rows",
            Self::Paths => "paths",
            Self::Log => "a log",
        }
    }

    pub(super) fn names_columns(self) -> bool {
        matches!(self, Self::Named | Self::NamedColumns)
    }

    pub(super) fn names_rows(self) -> bool {
        matches!(self, Self::Named | Self::NamedRows)
    }
}

impl FromStr for Layout {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        named(name, &Vec::from_iter(Self::ALL.iter().map(|&layout| (layout.name(), layout))))
    }
}

/// Which names in a table are one state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Matching {
    /// Only those that are spelled alike.
    Exact,
    /// Also those that differ in letter case, accents or the marks between words.
    Loose,
    /// Each row of a matrix and the column at its position, whatever their names.
    Order,
}

impl FromStr for Matching {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        named(name, &[("exact", Self::Exact), ("loose", Self::Loose), ("order", Self::Order)])
    }
}

/// The one of the `choices` that has this `name`.
pub(super) fn named<T: Copy>(name: &str, choices: &[(&str, T)]) -> Result<T> {
    let found = choices.iter().find(|choice| choice.0 == name).map(|choice| choice.1);
    found.ok_or_else(|| {
        Error::input(format!("expected one of {}", listed(choices.iter().map(|choice| choice.0))))
    })
}
