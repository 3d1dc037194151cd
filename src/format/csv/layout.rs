//! The ways in which a table can hold a chain.

use std::str::FromStr;

use crate::error::{Error, Result, quoted};

/// How a CSV file holds a chain.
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
        let found = Self::ALL.iter().find(|layout| layout.name() == name);
        found.copied().ok_or_else(|| Error::input(format!("there is no layout {}", quoted(name))))
    }
}
