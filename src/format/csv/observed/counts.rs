//! The transitions that were seen, and the chain that fits them.

use rustc_hash::FxHashMap;

use crate::chain::Triplets;
use crate::error::{Error, Result};

use crate::format::csv::names::{in_doubt, require_apart, require_states, states_left};
use crate::format::csv::states::{ABSENT, IGNORED, States};
use crate::number::{Exact, Rational};

/// What a column of states has for a missing one, beside what no state may be called.
pub(super) const GAPS: &[&str] = &["NULL", "NA", "<NA>", "\\N"];

#[derive(Default)]
pub(super) struct Counts {
    pub pairs: FxHashMap<(u32, u32), u128>,
    /// How many walks begin in each state.
    starts: FxHashMap<u32, u128>,
    /// The places where a walk goes on after a missing state.
    gaps: u128,
}

impl Counts {
    /// Counts a `walk` so many `times`. Each of its items is a state and the turns spent there. No
    /// transition is counted to or from a state that is missing or left out.
    #[inline]
    pub fn add(&mut self, walk: impl Iterator<Item = (u32, u128)>, times: u128) {
        let mut last = None;
        for (state, turns) in walk.skip_while(|stay| stay.0 >= IGNORED) {
            match last.replace(state) {
                _ if state >= IGNORED => continue,
                None => *self.starts.entry(state).or_default() += times,
                Some(last) if last >= IGNORED => self.gaps += times,
                Some(last) => *self.pairs.entry((last, state)).or_default() += times,
            }
            if turns > 1 {
                *self.pairs.entry((state, state)).or_default() += times * (turns - 1);
            }
        }
    }

    /// Counts a `walk` that has a state for each turn.
    #[inline]
    pub fn add_steps(&mut self, walk: impl Iterator<Item = u32>, times: u64) {
        if times > 0 {
            self.add(walk.map(|state| (state, 1)), times.into());
        }
    }

    pub fn merge(mut self, other: Self) -> Self {
        for (pair, count) in other.pairs {
            *self.pairs.entry(pair).or_default() += count;
        }
        for (state, count) in other.starts {
            *self.starts.entry(state).or_default() += count;
        }
        Self { gaps: self.gaps + other.gaps, ..self }
    }

    /// For each of so many `states`, whether it was seen to lead to another.
    pub fn states_left(&self, states: usize) -> Vec<bool> {
        states_left(states, self.pairs.keys().map(|&(from, to)| (from as usize, to as usize)))
    }

    /// Refuses names that may be no states, or not different ones. In a path such as `a > null`, an ending
    /// may have any name.
    pub fn confirm(&self, states: &States, is_path: bool) -> Result<()> {
        // Among codes such as EU, NA may be North America or Namibia.
        let is_code = |name: &str| match name.as_bytes() {
            [first @ b'A'..=b'Z', second @ b'A'..=b'Z'] => first != second,
            name => matches!(name, b"EMEA" | b"APAC"),
        };
        if states.find("NA") == Some(ABSENT) && states.names.iter().any(|name| is_code(name)) {
            return Err(in_doubt("NA", "a missing value"));
        }
        let is_left = self.states_left(states.names.len());
        require_apart(states, &is_left, false)?;
        require_states(states, true, |state| is_path || is_left[state])
    }

    /// Fills the `triplets` with the counts, or given the time `spent` in each state with rates. Says what was counted.
    pub fn fit(
        self,
        states: States,
        spent: Option<&[Rational]>,
        triplets: &mut Triplets,
    ) -> Result<String> {
        let mut pairs = Vec::from_iter(self.pairs);
        pairs.retain(|&((from, to), _)| spent.is_none() || from != to);
        pairs.sort_unstable();
        if pairs.is_empty() {
            let cause = "no walk has two states in a row, so there is nothing to count";
            return Err(Error::input(cause));
        }
        // A state that stood only between gaps, or between two looks, is none of the chain's.
        let mut seen = Vec::from_iter(pairs.iter().flat_map(|&((from, to), _)| [from, to]));
        seen.extend(self.starts.keys());
        seen.sort_unstable();
        seen.dedup();
        let (kept, numbers) = states.read_anew(seen.iter().copied());

        let too_large = |_| Error::limit("a count is past the limit of 2^64");
        for &((from, to), count) in &pairs {
            let weight = match spent {
                None => u64::try_from(count).map_err(too_large)?.into(),
                Some(spent) => Exact::from_rational(Rational::from(count) / &spent[from as usize]),
            };
            let weight = triplets.weight(&weight)?;
            triplets.push(numbers[from as usize], numbers[to as usize], weight, 0)?;
        }
        for (&state, &count) in &self.starts {
            triplets.starts.push((numbers[state as usize], count.try_into().map_err(too_large)?));
        }
        seen.retain(|state| pairs.binary_search_by_key(state, |pair| pair.0.0).is_err());
        seen.retain(|&state| spent.is_none_or(|spent| spent[state as usize].is_zero()));
        triplets.seen_last = seen.iter().map(|&state| numbers[state as usize]).collect();
        triplets.is_counted = spent.is_none();
        kept.finish(triplets);
        triplets.starts.sort_unstable();

        let some =
            |count: u128, noun| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
        let transitions = some(pairs.iter().map(|pair| pair.1).sum(), "transition");
        let walks = some(self.starts.values().sum(), "walk");
        let gaps = (self.gaps > 0).then(|| format!(" and none across {}", some(self.gaps, "gap")));
        Ok(format!("with {transitions} counted in {walks}{}", gaps.unwrap_or_default()))
    }
}
