//! The states of a board with counters, packed into integers.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use rayon::prelude::*;
use rustc_hash::FxBuildHasher;

/// A decision, apart from the cell and the counters: which `choose` it is, and what the turn has brought.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Occasion {
    /// The index of the `choose` among those of its board, and its line.
    pub rule: (usize, Option<usize>),
    /// The number that was rolled, inside `move`, and whether it was a double.
    pub roll: Option<(i64, bool)>,
    /// Whether another roll is owed.
    pub again: bool,
    /// Whether it belongs to the roll, and not to an effect.
    pub by_die: bool,
}

/// Where a number lies in the words of a state.
#[derive(Clone, Copy, Debug)]
struct Field {
    word: usize,
    shift: u32,
    mask: u64,
}

/// For each state its cell, its counters and its phase, in that order from the highest bits down, so
/// that the words sort as the numbers do.
#[derive(Clone, Debug)]
pub(crate) struct Positions {
    pub counters: Vec<String>,
    /// The decision of each phase that is one. Phase 0 begins a turn.
    pub occasions: Vec<Option<Occasion>>,
    /// The start in words, if it is drawn.
    pub entry: Option<String>,
    fields: Vec<Field>,
    width: usize,
    words: Vec<u64>,
}

impl Positions {
    pub const MOST_PHASES: u64 = 1 << 24;

    /// `largest` has the last cell, and then the most that each counter holds.
    pub fn new(counters: Vec<String>, largest: impl Iterator<Item = u64>) -> Self {
        let mut word = 0;
        let mut shift = u64::BITS;
        let field = |largest: u64| {
            let bits = u64::BITS - largest.max(1).leading_zeros();
            (word, shift) =
                if bits > shift { (word + 1, u64::BITS - bits) } else { (word, shift - bits) };
            Field { word, shift, mask: u64::MAX >> (u64::BITS - bits) }
        };
        let fields = largest.chain([Self::MOST_PHASES - 1]).map(field).collect();
        Self {
            counters,
            occasions: Vec::new(),
            entry: None,
            fields,
            width: word + 1,
            words: Vec::new(),
        }
    }

    pub fn len(&self) -> usize {
        self.words.len() / self.width
    }

    #[inline]
    fn key(&self, state: usize) -> &[u64] {
        &self.words[state * self.width..][..self.width]
    }

    /// Field 0 is the cell, and the counters follow.
    #[inline]
    pub fn get(&self, state: usize, field: usize) -> u64 {
        let Field { word, shift, mask } = self.fields[field];
        self.words[state * self.width + word] >> shift & mask
    }

    pub fn cell(&self, state: usize) -> u64 {
        self.get(state, 0)
    }

    /// The values of the counters.
    pub fn values(&self, state: usize) -> impl Iterator<Item = u64> {
        (1..=self.counters.len()).map(move |field| self.get(state, field))
    }

    /// The phase is stored counting down, so that the state that begins a turn comes last.
    pub fn phase(&self, state: usize) -> usize {
        (Self::MOST_PHASES - 1 - self.get(state, self.fields.len() - 1)) as usize
    }

    pub fn occasion(&self, state: usize) -> Option<Occasion> {
        self.occasions[self.phase(state)]
    }

    /// The state, among sorted ones, at which this decision is made with this cell and these counters.
    pub fn decision(&self, numbers: &[i64], occasion: Occasion) -> Option<usize> {
        let compare = |state: usize| {
            let own = (0..numbers.len()).map(|field| self.get(state, field) as i64);
            own.cmp(numbers.iter().copied())
        };
        let mut first = 0;
        let mut end = self.len();
        while first < end {
            let middle = first.midpoint(end);
            (first, end) =
                if compare(middle).is_lt() { (middle + 1, end) } else { (first, middle) };
        }
        (first..self.len())
            .take_while(|&state| compare(state).is_eq())
            .find(|&state| self.occasion(state) == Some(occasion))
    }

    /// Whether two states differ at most in their phase.
    pub fn are_together(&self, a: usize, b: usize) -> bool {
        self.cell(a) == self.cell(b) && self.values(a).eq(self.values(b))
    }

    /// As in `5 pot=3`.
    pub fn name(&self, state: usize) -> String {
        let mut name = self.cell(state).to_string();
        for (counter, value) in self.counters.iter().zip(self.values(state)) {
            name += &format!(" {counter}={value}");
        }
        name
    }

    /// Renumbers the states in increasing order, and gives the old number of each.
    pub fn sort(&mut self) -> Vec<u32> {
        let mut order =
            Vec::from_iter((0..self.len()).map(|state| (self.key(state)[0], state as u32)));
        order.par_sort_unstable_by(|a, b| {
            a.0.cmp(&b.0).then_with(|| self.key(a.1 as usize).cmp(self.key(b.1 as usize)))
        });
        self.words =
            order.iter().flat_map(|&(_, state)| self.key(state as usize)).copied().collect();
        order.into_iter().map(|(_, state)| state).collect()
    }

    /// The state with this cell and these counters, if it is new a further one. `index` has all states.
    #[inline]
    pub fn intern(&mut self, index: &mut HashTable<u32>, numbers: &[i64], phase: usize) -> u32 {
        let new = self.len();
        let end = self.words.len();
        self.words.resize(end + self.width, 0);
        let phase = (Self::MOST_PHASES - 1) as i64 - phase as i64;
        for (field, &number) in self.fields.iter().zip(numbers.iter().chain([&phase])) {
            self.words[end + field.word] |= (number as u64) << field.shift;
        }
        let hash = |state: &u32| {
            self.key(*state as usize)
                .iter()
                .fold(0, |hash, word| FxBuildHasher.hash_one(hash ^ word ^ (word >> 32)))
        };
        let is_same =
            |known: &u32| self.key(*known as usize).iter().zip(self.key(new)).all(|(a, b)| a == b);
        let state = *index.entry(hash(&(new as u32)), is_same, hash).or_insert(new as u32).get();
        if state as usize != new {
            self.words.truncate(end);
        }
        state
    }

    pub fn bytes(&self) -> f64 {
        size_of_val(&self.words[..]) as f64
    }
}
