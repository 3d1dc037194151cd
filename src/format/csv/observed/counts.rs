//! The transitions that were seen, and the chain that fits them.

use rustc_hash::FxHashMap;

use crate::chain::Triplets;
use crate::error::{Error, Result};
use crate::format::ReadOptions;
use crate::format::cells::defused;
use crate::format::csv::names::{Evidence, in_doubt, require_apart, require_states};
use crate::format::csv::states::{ABSENT, IGNORED, States};
use crate::number::{Exact, Rational};

/// What a column of states has for a missing one, beside what no state may be called.
pub(super) const GAPS: &[&str] = &["NA", "<NA>", "NULL"];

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

    pub fn merge(mut self, other: Self) -> Self {
        other
            .pairs
            .into_iter()
            .for_each(|(pair, count)| *self.pairs.entry(pair).or_default() += count);
        other
            .starts
            .into_iter()
            .for_each(|(state, count)| *self.starts.entry(state).or_default() += count);
        self.gaps += other.gaps;
        self
    }

    /// For each of so many `states`, whether it was seen to lead to another.
    pub fn states_left(&self, states: usize) -> Vec<bool> {
        let mut is_left = vec![false; states];
        self.pairs.keys().for_each(|&(from, to)| is_left[from as usize] |= from != to);
        is_left
    }

    /// Refuses names that may be no states, or not different ones. In a `path` such as `a > null`, an ending
    /// may have any name.
    pub fn confirm(&self, states: &States, is_path: bool, options: &ReadOptions) -> Result<()> {
        let is_code = |name: &String| match name.as_bytes() {
            [first, second] => {
                first != second && name.bytes().all(|letter| letter.is_ascii_uppercase())
            }
            name => matches!(name, b"EMEA" | b"APAC"),
        };
        if states.find("NA") == Some(ABSENT) && states.names.iter().any(is_code) {
            return Err(in_doubt("NA", "a missing value"));
        }
        let is_left = self.states_left(states.names.len());
        let evidence = Evidence { has_row: &is_left, is_checked: false };
        require_apart(states, &evidence, options)?;
        require_states(states, &evidence, |state| is_path || is_left[state], options)
    }

    /// Fills the `triplets` with the counts, or given the time `spent` in each state with rates. Says what was counted.
    pub fn fit(
        self,
        states: States,
        spent: Option<&[Rational]>,
        options: &ReadOptions,
        triplets: &mut Triplets,
    ) -> Result<String> {
        let mut pairs = Vec::from_iter(self.pairs);
        pairs.retain(|&((from, to), _)| spent.is_none() || from != to);
        pairs.sort_unstable();
        if pairs.is_empty() {
            return Err(Error::input(
                "no walk has two states in a row, so there is no transition to count",
            ));
        }
        let mut is_seen = vec![false; states.names.len()];
        let mut is_followed = Vec::from_iter(
            (0..is_seen.len()).map(|state| spent.is_some_and(|spent| !spent[state].is_zero())),
        );
        for &((from, to), _) in &pairs {
            (is_seen[from as usize], is_seen[to as usize]) = (true, true);
            is_followed[from as usize] = true;
        }
        self.starts.keys().for_each(|&state| is_seen[state as usize] = true);

        // A state that stood only between gaps, or between two looks, is none of the chain's.
        let mut numbers = Vec::from_iter(0..is_seen.len() as u32);
        let mut kept = states;
        if is_seen.contains(&false) {
            let names = std::mem::replace(&mut kept, States::new(options)).names;
            for state in (0..names.len()).filter(|&state| is_seen[state]) {
                numbers[state] = kept.state(&defused(&names[state]), triplets)?;
            }
        }
        let exact = |count: u128| {
            u64::try_from(count).map_err(|_| Error::limit("a count is past the limit of 2^64"))
        };
        for &((from, to), count) in &pairs {
            let weight = match spent.map(|spent| &spent[from as usize]) {
                None => exact(count)?.into(),
                Some(time) => Exact::from_rational(Rational::from(count) / time),
            };
            let weight = triplets.weight(&weight)?;
            triplets.push(numbers[from as usize], numbers[to as usize], weight, 0)?;
        }
        for (&state, &count) in &self.starts {
            triplets.starts.push((numbers[state as usize], exact(count)?));
        }
        triplets.seen_last = (0..is_seen.len())
            .filter(|&state| is_seen[state] && !is_followed[state])
            .map(|state| numbers[state])
            .collect();
        triplets.is_counted = spent.is_none();
        kept.finish(triplets);
        triplets.starts.sort_unstable();

        let some = |count: u128, noun: &str| {
            format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
        };
        let gaps = if self.gaps > 0 {
            format!(" and none across {}", some(self.gaps, "gap"))
        } else {
            String::new()
        };
        let transitions = some(pairs.iter().map(|pair| pair.1).sum(), "transition");
        Ok(format!(
            "with {transitions} counted in {}{gaps}",
            some(self.starts.values().sum(), "walk")
        ))
    }
}
