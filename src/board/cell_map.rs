//! Values for ranges of cells, stored by range.

use crate::error::Result;

/// A value for the cells `first..=last`.
#[derive(Clone, Debug)]
pub(crate) struct Ranged<T> {
    pub first: u64,
    pub last: u64,
    pub value: T,
    /// The line of the file that gives it.
    pub line: Option<usize>,
}

/// Rules that do not overlap, in increasing order.
#[derive(Clone, Debug)]
pub(crate) struct CellMap<T>(Vec<Ranged<T>>);

impl<T> Default for CellMap<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

/// Two rules cover `cell`. Their lines are in increasing order.
pub(crate) struct Overlap {
    pub cell: u64,
    pub lines: [Option<usize>; 2],
}

impl<T> CellMap<T> {
    pub fn new(mut rules: Vec<Ranged<T>>) -> Result<Self, Overlap> {
        rules.sort_unstable_by_key(|rule| rule.first);
        match rules.windows(2).find(|pair| pair[1].first <= pair[0].last) {
            Some([a, b]) => {
                Err(Overlap { cell: b.first, lines: [a.line.min(b.line), a.line.max(b.line)] })
            }
            _ => Ok(Self(rules)),
        }
    }

    pub fn single(cell: u64, value: T) -> Self {
        Self(vec![Ranged { first: cell, last: cell, value, line: None }])
    }

    pub fn map(&self, change: impl Fn(&T) -> T) -> Self {
        Self(self.0.iter().map(|entry| Ranged { value: change(&entry.value), ..*entry }).collect())
    }

    pub fn rules(&self) -> &[Ranged<T>] {
        &self.0
    }

    /// The rules that reach `cell` or lie beyond it.
    pub fn rules_from(&self, cell: u64) -> &[Ranged<T>] {
        &self.0[self.0.partition_point(|rule| rule.last < cell)..]
    }

    pub fn rule(&self, cell: u64) -> Option<&Ranged<T>> {
        self.rules_from(cell).first().filter(|rule| rule.first <= cell)
    }

    pub fn get(&self, cell: u64) -> Option<&T> {
        self.rule(cell).map(|rule| &rule.value)
    }
}
