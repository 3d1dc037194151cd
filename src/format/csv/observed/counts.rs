//! The transitions that were seen.

use crate::advice::Advice;
use crate::chain::{Names, Triplets, listed};
use crate::error::{Error, Result, quoted};
use crate::format::cells::{MISSING, identity};
use crate::format::csv::states::{Key, States};
use crate::format::csv::values::NOT_AVAILABLE;
use crate::format::options::ReadOptions;
use rustc_hash::FxHashMap;

pub(super) struct Counts<'a> {
    pub triplets: Triplets,
    states: States,
    ignored: &'a [String],
    pairs: FxHashMap<(u32, u32), u64>,
    pub walks: u64,
    /// Where the first walk begins.
    pub first: Option<u32>,
    /// How many walks begin in each state, unless the start is given.
    starts: Option<Vec<u64>>,
    /// The first line on which a state is missing.
    pub first_gap: Option<usize>,
}

impl<'a> Counts<'a> {
    pub fn new(options: &'a ReadOptions) -> Self {
        let mut triplets =
            Triplets::new(Names::Numbered { first: 0 }, &options.setup, &options.budget);
        triplets.is_counted = true;
        Self {
            triplets,
            states: States::default(),
            ignored: &options.ignore,
            pairs: FxHashMap::default(),
            walks: 0,
            first: None,
            starts: (options.setup.from.is_none() && options.setup.starts.is_empty())
                .then(Vec::new),
            first_gap: None,
        }
    }

    /// The state in `cell`; none if it is missing or left out.
    #[inline]
    pub fn state(&mut self, cell: &str) -> Result<Option<u32>> {
        if matches!(cell, "" | NOT_AVAILABLE | "<NA>" | "NULL")
            || MISSING.contains(&cell)
            || self.ignored.iter().any(|name| identity(name) == identity(cell))
        {
            return Ok(None);
        }
        self.states.state(cell, &mut self.triplets).map(Some)
    }

    /// [`Self::state`], for a `cell` with this `key` that may have space around it.
    #[inline(always)]
    pub fn keyed_state(&mut self, key: Key, cell: &str) -> Result<Option<u32>> {
        match self.states.get(key, || cell).filter(|_| !cell.starts_with('\'')) {
            None => self.state(cell.trim()),
            found => Ok(found),
        }
    }

    pub fn knows(&self, cell: &str) -> bool {
        self.states.find(cell).is_some()
    }

    /// Counts a walk so many `times`. No transition is counted across a gap.
    #[inline]
    pub fn add(&mut self, walk: impl Iterator<Item = Option<u32>>, times: u64) -> Result<()> {
        let (mut walk, known) = (walk.filter(|_| times > 0), self.pairs.len());
        let mut last = walk.find(Option::is_some).flatten();
        self.first = self.first.or(last);
        if let Some((starts, first)) = self.starts.as_mut().zip(last) {
            starts.resize(starts.len().max(first as usize + 1), 0);
            starts[first as usize] = starts[first as usize].saturating_add(times);
        }
        for state in walk {
            if let Some(pair) = last.zip(state) {
                let count = self.pairs.entry(pair).or_default();
                *count = count
                    .checked_add(times)
                    .ok_or_else(|| Error::limit("a count is past the limit of 2^64"))?;
            }
            last = state;
        }
        self.walks = self.walks.saturating_add(times);
        self.triplets.charge(64 * (self.pairs.len() - known))
    }

    /// The chain, and how it was read.
    pub fn finish(self, reading: &str) -> Result<(Triplets, String)> {
        let Self { mut triplets, states, pairs, .. } = self;
        if pairs.is_empty() {
            return Err(Error::input(
                "no walk has two states in a row, so there is no transition to count",
            ));
        }
        let (mut pairs, mut has_row, mut total) =
            (Vec::from_iter(pairs), vec![false; states.names.len()], 0);
        pairs.sort_unstable();
        for ((from, to), count) in pairs {
            let weight = triplets.weight(&count.into())?;
            triplets.push(from, to, weight, 0)?;
            (has_row[from as usize], total) = (true, total + u128::from(count));
        }
        let last = Vec::from_iter(
            states
                .names
                .iter()
                .zip(&has_row)
                .filter(|(_, has_row)| !**has_row)
                .map(|(name, _)| name),
        );
        if !last.is_empty() {
            triplets.warnings.push(format!(
                "a state that was seen only last in a walk becomes an ending: {}",
                listed(last)
            ));
        }
        triplets.warnings.extend(self.first_gap.map(|line| {
            format!("a state is missing on line {line}; no transition is counted across such a gap")
        }));
        triplets.first = self.first.unwrap_or(0) as usize;
        let starts =
            states.names.iter().zip(self.starts.iter().flatten()).filter(|start| *start.1 > 0);
        if starts.clone().nth(1).is_some() {
            triplets.warnings.push(format!(
                "the start is {}, where the first walk begins, but the walks begin as {}; {}",
                quoted(&states.names[triplets.first]),
                listed(starts.map(|(name, walks)| format!("{name}={walks}"))),
                Advice::option("for that mix, give each to {}", "from")
            ));
        }
        states.finish(&has_row, false, &mut triplets);
        let plural = |count: u128| if count == 1 { "" } else { "s" };
        Ok((
            triplets,
            format!(
                "{reading}, with {total} transition{} counted in {} walk{}",
                plural(total),
                self.walks,
                plural(self.walks.into())
            ),
        ))
    }
}
