//! Sparse rows in slices of eight, which a processor works on at once (SELL; Kreutzer et al. 2014).

use std::array::from_fn;
use std::ops::{Add, Div, Mul, Sub};

use bytemuck::TransparentWrapper;

/// The rows of a slice.
pub(super) const HEIGHT: usize = 8;

/// The precision of a hierarchy.
pub(crate) trait Float:
    Copy
    + Default
    + PartialOrd
    + Into<f64>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Send
    + Sync
    + 'static
{
    /// How far a residual can fall before its recurrence has lost touch with it.
    const REDUCTION: f64;

    fn of(value: f64) -> Self;
    fn size(self) -> Self;
}

impl Float for f32 {
    const REDUCTION: f64 = 1e-6;

    #[inline(always)]
    fn of(value: f64) -> Self {
        value as f32
    }

    #[inline(always)]
    fn size(self) -> Self {
        self.abs()
    }
}

impl Float for f64 {
    const REDUCTION: f64 = 1e-12;

    #[inline(always)]
    fn of(value: f64) -> Self {
        value
    }

    #[inline(always)]
    fn size(self) -> Self {
        self.abs()
    }
}

/// The entries of eight states in each of `L` vectors, the *lanes*.
#[derive(Clone, Copy, TransparentWrapper)]
#[repr(transparent)]
pub(super) struct Slice<F, const L: usize>(pub [[F; L]; HEIGHT]);

impl<F: Float, const L: usize> Slice<F, L> {
    #[inline(always)]
    pub fn zero() -> Self {
        Self::of_lanes([F::default(); L])
    }

    /// The same in every row.
    #[inline(always)]
    pub fn of_lanes(lanes: [F; L]) -> Self {
        Self([lanes; HEIGHT])
    }

    /// The same in every lane.
    #[inline(always)]
    pub fn of_rows(rows: &[F; HEIGHT]) -> Self {
        let mut slice = Self::zero();
        for (lanes, &value) in slice.0.iter_mut().zip(rows) {
            *lanes = [value; L];
        }
        slice
    }

    /// The entries of `x` at these `states`.
    #[inline(always)]
    pub fn gather(states: &[u32; HEIGHT], x: &[Self]) -> Self {
        let x = Self::peel_slice(x).as_flattened();
        let mut slice = Self::zero();
        for (lanes, &state) in slice.0.iter_mut().zip(states) {
            *lanes = x[state as usize];
        }
        slice
    }

    /// `combine` of each entry and its like in `other`.
    #[inline(always)]
    pub fn with<G: Float>(mut self, other: Slice<G, L>, combine: impl Fn(F, G) -> F) -> Self {
        for (own, &other) in self.0.as_flattened_mut().iter_mut().zip(other.0.as_flattened()) {
            *own = combine(*own, other);
        }
        self
    }

    #[inline(always)]
    pub fn in_doubles(self) -> Slice<f64, L> {
        Slice::zero().with(self, |_, value| value.into())
    }
}

macro_rules! by_entries {
    ($($name:ident $method:ident),*) => {$(
        impl<F: Float, const L: usize> $name for Slice<F, L> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                self.with(other, F::$method)
            }
        }
    )*};
}

by_entries!(Add add, Sub sub, Mul mul);

/// The next entry of each row of a slice. A shorter row is padded with zeros.
#[derive(Clone, Copy)]
struct Entries<F> {
    columns: [u32; HEIGHT],
    weights: [F; HEIGHT],
}

/// Entries whose columns follow one another from the `first`, as most do on a lattice. One load reads them all.
#[derive(Clone, Copy)]
struct Run<F> {
    first: u32,
    weights: [F; HEIGHT],
}

pub(super) struct Sliced<F> {
    /// Where each slice begins among the entries, and among the runs. It has only one of the two kinds.
    starts: Vec<[u32; 2]>,
    entries: Vec<Entries<F>>,
    runs: Vec<Run<F>>,
    /// Where the next entry of each row goes, in the slice that is being filled.
    ends: [usize; HEIGHT],
}

/// The entries of one slice.
#[derive(Clone, Copy)]
pub(super) struct Rows<'a, F> {
    sliced: &'a Sliced<F>,
    slice: usize,
    is_backward: bool,
}

impl<F> Rows<'_, F> {
    /// The same, to be read from the last to the first.
    #[inline(always)]
    pub fn rev(self) -> Self {
        Self { is_backward: true, ..self }
    }

    #[inline(always)]
    fn next<I: DoubleEndedIterator>(&self, entries: &mut I) -> Option<I::Item> {
        if self.is_backward { entries.next_back() } else { entries.next() }
    }
}

impl<F: Float> Sliced<F> {
    pub fn with_capacity(entries: usize) -> Self {
        let room = entries / HEIGHT;
        Self {
            starts: vec![[0; 2]],
            entries: Vec::with_capacity(room),
            runs: Vec::with_capacity(room),
            ends: [0; HEIGHT],
        }
    }

    /// Adds an entry to a `row` of the slice that is being filled.
    #[inline(always)]
    pub fn push(&mut self, row: usize, column: u32, weight: f64) {
        let at = self.ends[row];
        self.ends[row] += 1;
        if at == self.entries.len() {
            // The padding reads a column that is in the cache anyway.
            let weights = [F::default(); HEIGHT];
            self.entries.push(Entries { columns: [column; HEIGHT], weights });
        }
        self.entries[at].columns[row] = column;
        self.entries[at].weights[row] = F::of(weight);
    }

    pub fn end_slice(&mut self) {
        let start = self.starts[self.starts.len() - 1][0] as usize;
        let is_run = |own: &Entries<F>| own.columns == from_fn(|row| own.columns[0] + row as u32);
        if self.entries[start..].iter().all(is_run) {
            let run = |Entries { columns, weights }| Run { first: columns[0], weights };
            self.runs.extend(self.entries.drain(start..).map(run));
        }
        self.starts.push([self.entries.len() as u32, self.runs.len() as u32]);
        self.ends = [self.entries.len(); HEIGHT];
    }

    #[inline(always)]
    pub fn of(&self, slice: usize) -> Rows<'_, F> {
        Rows { sliced: self, slice, is_backward: false }
    }
}

impl<F: Float, const L: usize> Slice<F, L> {
    /// Adds the product of some `rows` with `x`.
    #[inline(always)]
    pub fn add_product(self, rows: Rows<'_, F>, x: &[Self]) -> Self {
        self.add_terms(rows, x, |values| values)
    }

    /// The same, with a `term` of the entries of `x` in their place.
    #[inline(always)]
    pub fn add_terms(mut self, rows: Rows<'_, F>, x: &[Self], term: impl Fn(Self) -> Self) -> Self {
        let Sliced { starts, entries, runs, .. } = rows.sliced;
        let span =
            |kind: usize| starts[rows.slice][kind] as usize..starts[rows.slice + 1][kind] as usize;
        if !span(1).is_empty() {
            let x = Self::peel_slice(x).as_flattened();
            let mut runs = runs[span(1)].iter();
            while let Some(Run { first, weights }) = rows.next(&mut runs) {
                let values = x[*first as usize..].first_chunk().expect("a run lies within x");
                self = self + Self::of_rows(weights) * term(Self(*values));
            }
        } else if !span(0).is_empty() {
            let mut entries = entries[span(0)].iter();
            while let Some(Entries { columns, weights }) = rows.next(&mut entries) {
                self = self + Self::of_rows(weights) * term(Self::gather(columns, x));
            }
        }
        self
    }
}
