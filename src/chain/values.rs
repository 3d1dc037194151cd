//! The distinct numbers of a chain.
//!
//! A board has millions of transitions but a handful of weights. The matrix stores small indices
//! into one table, so it stays compact, and one conversion of the table serves any arithmetic.

use rustc_hash::FxHashMap;

use crate::graph::sort_by_target;
use crate::number::{Exact, ExactList};

/// The position of a number in its table.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct ValueId(u32);

impl ValueId {
    pub const ZERO: Self = Self(0);
    pub const ONE: Self = Self(1);

    #[inline(always)]
    pub fn index(self) -> usize {
        self.0 as usize
    }

    /// Whether each is one more than the last. No early exit, so that the loop is vectorized.
    #[inline(always)]
    pub fn are_consecutive(ids: &[Self]) -> bool {
        (0..ids.len()).fold(0, |gaps, at| gaps | (ids[at].0.wrapping_sub(at as u32) ^ ids[0].0))
            == 0
    }
}

const RECENT_BITS: u32 = 9;

/// The place of a number among the recent ones.
#[inline(always)]
fn slot(nearest: f64) -> usize {
    (nearest.to_bits().wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - RECENT_BITS)) as usize
}

/// A growing table of numbers. Repeats are caught by a small cache, so that a chain whose weights
/// all differ pays for no large hash table; a missed repeat costs only space.
#[derive(Clone)]
pub(crate) struct ValueTable {
    numbers: ExactList,
    recent: [ValueId; 1 << RECENT_BITS],
    sums: FxHashMap<(ValueId, ValueId), ValueId>,
}

impl Default for ValueTable {
    fn default() -> Self {
        let mut numbers = ExactList::default();
        numbers.push(Exact::ZERO);
        numbers.push(Exact::ONE);
        Self::from_values(numbers)
    }
}

impl ValueTable {
    /// Zero and one always get [`ValueId::ZERO`] and [`ValueId::ONE`].
    #[inline(always)]
    pub fn add(&mut self, number: &Exact) -> ValueId {
        if number.is_zero() {
            return ValueId::ZERO;
        }
        if number.to_f64() == 1.0 && *number == Exact::ONE {
            return ValueId::ONE;
        }
        let slot = slot(number.to_f64());
        if !self.numbers.holds(self.recent[slot].index(), number) {
            self.recent[slot] = self.add_unique(number.clone());
        }
        self.recent[slot]
    }

    /// [`Self::add`] for finite `doubles`. If many of the first are new, the rest are not searched for repeats.
    pub(super) fn add_doubles(&mut self, doubles: &[f64], ids: &mut Vec<ValueId>) {
        let (sample, rest) = doubles.split_at(doubles.len().min(256));
        let known = self.numbers.len();
        let exact = |&double: &f64| Exact::try_from(double).unwrap_or(Exact::ZERO);
        ids.extend(sample.iter().map(|double| self.add(&exact(double))));
        let first = self.numbers.len();
        if 4 * (first - known) < sample.len() {
            return ids.extend(rest.iter().map(|double| match self.recent[slot(*double)] {
                id if self.nearest(id) == *double && self.numbers.are_doubles() => id,
                _ => self.add(&exact(double)),
            }));
        }
        self.numbers.extend_doubles(rest, ids.capacity() - ids.len());
        let end = u32::try_from(self.numbers.len()).expect("fewer than 2^32 numbers");
        ids.extend(rest.iter().zip(first as u32..end).map(|(&double, index)| match double {
            0.0 => ValueId::ZERO,
            1.0 => ValueId::ONE,
            _ => ValueId(index),
        }));
    }

    pub(super) fn reserve(&mut self, numbers: usize) {
        self.numbers.reserve(numbers);
    }

    /// Gives `number` a position that nothing else shares.
    #[inline(always)]
    pub fn add_unique(&mut self, number: Exact) -> ValueId {
        self.numbers.push(number);
        // 2^32 numbers would fill 50 GB with their entries, which the budget refuses first.
        ValueId(u32::try_from(self.numbers.len() - 1).expect("fewer than 2^32 numbers"))
    }

    pub(super) fn has_negative(&self) -> bool {
        self.numbers.doubles().iter().fold(false, |has, &number| has | (number < 0.0))
    }

    /// Makes every negative number zero, once nothing refers to it.
    pub(super) fn forget_negatives(&mut self) {
        self.numbers.forget_negatives();
    }

    #[inline]
    pub fn get(&self, id: ValueId) -> Exact {
        self.numbers.get(id.index())
    }

    #[inline]
    pub fn nearest(&self, id: ValueId) -> f64 {
        self.numbers.doubles()[id.index()]
    }

    /// [`Self::nearest`] of each.
    pub fn doubles(&self) -> &[f64] {
        self.numbers.doubles()
    }

    #[inline(always)]
    pub fn sum(&mut self, a: ValueId, b: ValueId) -> ValueId {
        if b == ValueId::ZERO { a } else { self.sum_of_two(a, b) }
    }

    fn sum_of_two(&mut self, a: ValueId, b: ValueId) -> ValueId {
        if let Some(&sum) = self.sums.get(&(a, b)) {
            return sum;
        }
        let sum = self.add(&self.get(a).plus(&self.get(b)));
        self.sums.insert((a, b), sum);
        sum
    }

    /// Sorts `entries` by target, and adds up those that share one.
    #[inline]
    pub(super) fn sort(&mut self, entries: &mut Vec<(u32, ValueId)>) {
        if entries.is_sorted_by(|a, b| a.0 < b.0) {
            return;
        }
        sort_by_target(entries);
        entries.dedup_by(|later, first| {
            let repeated = later.0 == first.0;
            if repeated {
                first.1 = self.sum(first.1, later.1);
            }
            repeated
        });
    }

    /// For each of so many `rows`, the sum of its `amounts`.
    pub(super) fn sums_by_row(&mut self, amounts: &[(u32, Exact)], rows: usize) -> Vec<ValueId> {
        let mut sums = vec![ValueId::ZERO; rows];
        for (row, amount) in amounts {
            let amount = self.add(amount);
            sums[*row as usize] = self.sum(amount, sums[*row as usize]);
        }
        sums
    }

    /// The memory that the numbers occupy, roughly.
    pub fn bytes(&self) -> f64 {
        self.numbers.bytes()
    }

    /// Goes on from the numbers of a chain, which keep their positions.
    pub(super) fn from_values(numbers: ExactList) -> Self {
        Self { numbers, recent: [ValueId::ZERO; 1 << RECENT_BITS], sums: FxHashMap::default() }
    }

    pub(super) fn into_values(self) -> ExactList {
        self.numbers
    }
}

/// An amount for each action: for a step, or in continuous time for a unit of time.
#[derive(Clone)]
pub(crate) struct ActionAmounts {
    pub ids: Vec<ValueId>,
    pub values: ValueTable,
}

impl ActionAmounts {
    pub fn get(&self, action: usize) -> Exact {
        self.values.get(self.ids[action])
    }

    #[inline]
    pub fn is_zero(&self, action: usize) -> bool {
        self.ids[action] == ValueId::ZERO
    }

    pub fn has_negative(&self) -> bool {
        self.ids.iter().any(|&id| self.values.nearest(id) < 0.0)
    }

    /// The sizes of the amounts that are `negative`, or of those that are not, and zero for the others.
    pub fn part(&self, negative: bool) -> Self {
        let mut values = ValueTable::default();
        let size = |&id: &ValueId| match self.values.get(id) {
            amount if amount.is_negative() == negative => values.add(&amount.abs()),
            _ => ValueId::ZERO,
        };
        Self { ids: self.ids.iter().map(size).collect(), values }
    }
}

impl From<Vec<Exact>> for ActionAmounts {
    fn from(amounts: Vec<Exact>) -> Self {
        let mut values = ValueTable::default();
        Self { ids: amounts.iter().map(|amount| values.add(amount)).collect(), values }
    }
}
