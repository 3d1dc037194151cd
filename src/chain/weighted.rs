//! A chain's numbers in one arithmetic.

use super::delay::Delay;
use super::model::Absorbing;
use super::values::ValueId;
use crate::error::Result;
use crate::graph::{Graph, SparseRows};
use crate::number::{Exact, Scalar, require_safe, zeros};
use crate::parallel::{PARALLEL_STATES, map_pieces, tabulated};

/// A chain's value table, each entry rounded once to `S`.
pub(crate) struct Rounded<S> {
    /// Empty if the table's own doubles serve.
    values: Vec<S>,
    delays: Vec<Option<Delay<S>>>,
    /// In continuous time, the mean and the variance of each state's time.
    holding: Vec<[S; 2]>,
}

impl<S: Scalar> Rounded<S> {
    /// Fails if a value is outside the safe range of `S`.
    pub fn new(chain: Absorbing<'_>) -> Result<Self> {
        Self::without_holding_times(chain)?.with_holding_times(chain, &S::from_exact)
    }

    /// For work that reads no duration of a chain in continuous time.
    pub fn without_holding_times(chain: Absorbing<'_>) -> Result<Self> {
        let table = &chain.chain.values;
        let len = if S::IS_DOUBLE { 0 } else { table.len() };
        Self::checked(
            chain,
            tabulated(len, |index| S::from_exact(&table.get(index))),
            &S::from_exact,
        )
    }

    /// Like [`Self::new`], with a `convert` of its own.
    pub fn by(chain: Absorbing<'_>, convert: impl Fn(&Exact) -> S + Sync) -> Result<Self> {
        let table = &chain.chain.values;
        let values = tabulated(table.len(), |index| convert(&table.get(index)));
        Self::checked(chain, values, &convert)?.with_holding_times(chain, &convert)
    }

    fn with_holding_times(
        self,
        chain: Absorbing<'_>,
        convert: &(dyn Fn(&Exact) -> S + Sync),
    ) -> Result<Self> {
        let holding = if chain.is_continuous() { chain.holding_times(convert) } else { Vec::new() };
        require_safe(are_safe(holding.as_flattened())).map(|()| Self { holding, ..self })
    }

    fn checked(
        chain: Absorbing<'_>,
        values: Vec<S>,
        convert: &dyn Fn(&Exact) -> S,
    ) -> Result<Self> {
        let round = |delay: &Delay| Delay {
            mean: convert(&delay.mean),
            variance: convert(&delay.variance),
        };
        let delays =
            Vec::from_iter(chain.chain.delays.iter().map(|delay| delay.as_ref().map(round)));
        let rounded = Self { values, delays, holding: Vec::new() };
        let mut delays = rounded.delays.iter().flatten();
        let is_safe = are_safe(rounded.rows(chain).values)
            && delays.all(|delay| delay.mean.is_safe_weight() && delay.variance.in_range());
        require_safe(is_safe).map(|()| rounded)
    }

    /// The rows of the `chain` that this was made from.
    pub fn rows<'a>(&'a self, chain: Absorbing<'a>) -> Weighted<'a, S> {
        let values = S::of_doubles(chain.chain.values.doubles()).filter(|_| self.values.is_empty());
        let rows = Weighted::new(chain, values.unwrap_or(&self.values), &self.delays);
        Weighted { holding: &self.holding, ..rows }
    }
}

fn are_safe<S: Scalar>(weights: &[S]) -> bool {
    let are_safe = |some: &[S]| {
        S::vectorized(
            #[inline(always)]
            || some.iter().fold(true, |safe, value| safe & value.is_safe_weight()),
        )
    };
    !map_pieces(weights.chunks(PARALLEL_STATES), are_safe).contains(&false)
}

/// A view of a chain whose weights and durations are in `S`.
pub(crate) struct Weighted<'a, S> {
    pub chain: Absorbing<'a>,
    pub graph: Graph<'a>,
    /// The position of each transition's weight among the `values`.
    pub weight_ids: &'a [ValueId],
    pub values: &'a [S],
    delays: &'a [Option<Delay<S>>],
    holding: &'a [[S; 2]],
}

impl<'a, S: Scalar> Weighted<'a, S> {
    fn new(chain: Absorbing<'a>, values: &'a [S], delays: &'a [Option<Delay<S>>]) -> Self {
        Self {
            chain,
            graph: chain.graph(),
            weight_ids: &chain.matrix.rows.weights,
            values,
            delays,
            holding: &[],
        }
    }

    /// The successors of `state` in increasing order, with their weights.
    #[inline(always)]
    pub fn row(
        &self,
        state: usize,
    ) -> impl DoubleEndedIterator<Item = (usize, &S)> + ExactSizeIterator + Clone {
        let span = self.graph.span(state);
        let values = self.values;
        let entries = self.graph.targets[span.clone()].iter().zip(&self.weight_ids[span]);
        entries.map(move |(&target, weight)| (target as usize, &values[weight.index()]))
    }

    /// [`Self::row`], with the mean and the variance of the turns that each transition takes.
    #[inline(always)]
    pub fn timed_row(
        &self,
        state: usize,
    ) -> impl DoubleEndedIterator<Item = (usize, &S, &S, &S)> + Clone {
        let duration = self.duration(state);
        let variance = self.holding.get(state).map_or(&self.values[0], |[_, variance]| variance);
        let ids = &self.weight_ids[self.graph.span(state)];
        self.row(state).zip(ids).map(move |((target, weight), id)| {
            match self.delays.get(id.index()) {
                Some(Some(delay)) => (target, weight, &delay.mean, &delay.variance),
                _ => (target, weight, duration, variance),
            }
        })
    }

    /// Other rows with the same values. They serve a solver, which reads no start or duration.
    pub fn with_rows(&self, rows: &'a SparseRows<ValueId>) -> Self {
        Self { graph: rows.graph(), weight_ids: &rows.weights, ..*self }
    }

    /// The rows of the same chain with other endings, for work that reads no duration in continuous time.
    pub fn of(&self, chain: Absorbing<'a>) -> Self {
        Self::new(chain, self.values, self.delays)
    }

    pub fn has_delays(&self) -> bool {
        !self.delays.is_empty()
    }

    /// Names the weights of `state`, if it leads to the next `WIDTH` states and no others.
    #[inline(always)]
    pub fn leading_on<const WIDTH: usize>(&self, state: usize) -> Option<&[ValueId; WIDTH]> {
        let span = self.graph.span(state);
        let targets: &[u32; WIDTH] = self.graph.targets[span.clone()].try_into().ok()?;
        let is_next =
            targets[0] as usize == state + 1 && targets[WIDTH - 1] as usize == state + WIDTH;
        self.weight_ids[span].try_into().ok().filter(|_| is_next)
    }

    /// The weight at `index` in the row of `state`.
    pub fn weight(&self, state: usize, index: usize) -> &S {
        &self.values[self.weight_ids[self.graph.span(state)][index].index()]
    }

    pub fn value(&self, id: ValueId) -> &S {
        &self.values[id.index()]
    }

    /// The sum of a row's weights.
    #[inline(always)]
    pub fn total(&self, state: usize) -> S {
        self.row(state).fold(S::zero(), |total, (_, weight)| total.plus(weight))
    }

    #[inline(always)]
    pub fn duration(&self, state: usize) -> &S {
        match self.holding.get(state) {
            Some([mean, _]) => mean,
            None => &self.values[self.chain.matrix.duration(state).index()],
        }
    }

    /// The cost of a visit that makes the totals the expected turns.
    pub fn durations(&self) -> Vec<S> {
        let mut costs = tabulated(self.graph.len(), |state| self.duration(state).clone());
        for &(state, _) in &self.chain.endings().states {
            costs[state as usize] = S::zero();
        }
        costs
    }

    /// A zero for each state.
    pub fn zeros(&self) -> Vec<S> {
        zeros(self.graph.len())
    }
}

impl<'a> Weighted<'a, f64> {
    /// The rows of a chain without delays, whatever the range of its weights.
    pub fn in_nearest_doubles(chain: Absorbing<'a>) -> Self {
        Self::new(chain, chain.chain.values.doubles(), &[])
    }
}

impl<S> Clone for Weighted<'_, S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<S> Copy for Weighted<'_, S> {}
