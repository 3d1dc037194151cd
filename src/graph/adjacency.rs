//! Which state leads to which.

/// So many rows are fetched from memory at once.
pub(super) const BATCH: usize = 128;
/// A graph of up to so many states stays in the cache.
pub(super) const CACHED_STATES: usize = 1 << 14;

/// The structure of a chain's matrix, borrowed for tight loops. State `i` leads to
/// `targets[starts[i]..starts[i + 1]]`, which increase.
#[derive(Clone, Copy)]
pub(crate) struct Graph<'a> {
    pub starts: &'a [usize],
    pub targets: &'a [u32],
}

impl<'a> Graph<'a> {
    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    /// The positions of a state's transitions in the matrix.
    #[inline(always)]
    pub fn span(&self, state: usize) -> std::ops::Range<usize> {
        self.starts[state]..self.starts[state + 1]
    }

    /// The states that `state` leads to, in increasing order.
    #[inline(always)]
    pub fn successors(&self, state: usize) -> &'a [u32] {
        &self.targets[self.span(state)]
    }

    #[inline(always)]
    pub fn leads(&self, from: usize, to: usize) -> bool {
        const SHORT: usize = 32;
        match self.successors(from) {
            few if few.len() < SHORT => few.contains(&(to as u32)),
            many => many.binary_search(&(to as u32)).is_ok(),
        }
    }

    #[inline(always)]
    pub fn is_ending(&self, state: usize) -> bool {
        self.span(state).is_empty()
    }

    /// The transitions out of these `states`.
    pub fn transitions_of(&self, states: &[u32]) -> usize {
        states.iter().map(|&state| self.span(state as usize).len()).sum()
    }

    /// Brings the rows of a batch of `states` into the cache, and counts their transitions. The loads
    /// overlap, which they would not between the branches of a search.
    pub(super) fn fetch(&self, states: &[u32]) -> usize {
        let first = |&state: &u32| self.targets.get(self.starts[state as usize]).copied();
        std::hint::black_box(states.iter().fold(0, |all, state| all ^ first(state).unwrap_or(0)));
        self.transitions_of(states)
    }

    pub fn longest_row(&self) -> usize {
        self.starts.windows(2).map(|row| row[1] - row[0]).max().unwrap_or(0)
    }

    /// The number of transitions out of a range of states.
    pub fn transitions(&self, states: std::ops::Range<usize>) -> usize {
        self.starts[states.end] - self.starts[states.start]
    }

    /// The loop that a walk from `state` comes into by always taking the first successor. It must
    /// not be able to reach an ending.
    pub fn loop_from(&self, mut state: usize) -> Vec<usize> {
        let mut path = Vec::new();
        let mut passed = vec![false; self.len()];
        while !std::mem::replace(&mut passed[state], true) {
            path.push(state);
            state = self.successors(state)[0] as usize;
        }
        path.into_iter().skip_while(|&earlier| earlier != state).collect()
    }

    /// The share of a sample of the transitions, evenly spread, for which a condition `holds`.
    pub fn share(&self, holds: impl Fn(usize, usize) -> bool) -> f64 {
        const ROWS: usize = 256;
        const PER_ROW: usize = 8;
        let mut all = 0.0;
        let mut some = 0.0;
        for state in (0..self.len()).step_by(self.len() / ROWS + 1) {
            let successors = self.successors(state);
            let sample = successors.iter().step_by(successors.len() / PER_ROW + 1);
            for &target in sample.filter(|&&target| !self.is_ending(target as usize)) {
                all += 1.0;
                some += f64::from(holds(state, target as usize));
            }
        }
        some / f64::max(all, 1.0)
    }

    /// About the share of the transitions that have a reverse.
    pub fn reciprocity(&self) -> f64 {
        self.share(|from, to| self.leads(to, from))
    }

    /// About the edges beyond those of a tree, where a transition and its reverse are one.
    pub fn surplus_edges(&self) -> f64 {
        (self.targets.len() as f64 * (1.0 - self.reciprocity() / 2.0) - self.len() as f64).max(0.0)
    }

    /// About the share of the transitions that join states whose numbers lie far apart.
    fn far_share(&self) -> f64 {
        self.share(|from, to| from.abs_diff(to) > self.len() / 16)
    }

    /// Whether many transitions lead far.
    pub fn is_scattered(&self) -> bool {
        self.far_share() > 0.1
    }

    /// Whether nearly all do, so that the order of the states is no help to a search.
    pub(super) fn is_shuffled(&self) -> bool {
        self.len() > CACHED_STATES && self.far_share() > 0.75
    }
}
