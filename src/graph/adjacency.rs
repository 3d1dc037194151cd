//! Which state leads to which.

/// The structure of a chain's matrix, borrowed for tight loops.
#[derive(Clone, Copy)]
pub(crate) struct Graph<'a> {
    starts: &'a [usize],
    pub targets: &'a [u32],
}

impl<'a> Graph<'a> {
    /// State `i` leads to `targets[starts[i]..starts[i + 1]]`, which increase.
    pub fn new(starts: &'a [usize], targets: &'a [u32]) -> Self {
        Self { starts, targets }
    }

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
    pub fn is_ending(&self, state: usize) -> bool {
        self.span(state).is_empty()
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
        let (mut path, mut passed) = (Vec::new(), vec![false; self.len()]);
        while !std::mem::replace(&mut passed[state], true) {
            path.push(state);
            state = self.successors(state)[0] as usize;
        }
        path.into_iter().skip_while(|&earlier| earlier != state).collect()
    }

    /// Whether a breadth-first search from `root` meets a level so wide that elimination would
    /// likely end in a dense block of many thousands of states. Meshes and boards have no such level.
    pub fn expands_from(&self, root: usize) -> bool {
        let widest = (self.len() / 16).max(4000);
        if self.len() < 2 * widest {
            return false;
        }
        // A search widens so far only if many rows have long transitions, as a sample would show.
        let is_long = |&state: &usize| {
            let mut targets = self.successors(state).iter().map(|&target| target as usize);
            targets.any(|target| state.abs_diff(target) > widest / 2 && !self.is_ending(target))
        };
        let sample = (0..self.len()).step_by(self.len() / 256);
        if sample.filter(is_long).count() < 8 {
            return false;
        }
        let mut seen = vec![false; self.len()];
        let (mut level, mut next) = (vec![root as u32], Vec::new());
        while !level.is_empty() {
            for state in level.drain(..) {
                next.extend(
                    self.successors(state as usize)
                        .iter()
                        .filter(|&&target| !std::mem::replace(&mut seen[target as usize], true)),
                );
                if next.len() > widest {
                    return true;
                }
            }
            std::mem::swap(&mut level, &mut next);
        }
        false
    }
}
