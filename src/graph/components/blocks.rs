//! Components in the order of back-substitution.

use std::ops::Range;

/// Consecutive states that are components by themselves. It yields them in the order in which a walk can
/// meet them, so they are solved in reverse.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Run {
    states: Range<u32>,
    /// Whether they lead to lower numbers, as in a chain that counts down.
    is_falling: bool,
}

impl Run {
    pub fn rising(states: Range<usize>) -> Self {
        Self { states: states.start as u32..states.end as u32, is_falling: false }
    }

    pub fn range(&self) -> Range<usize> {
        self.states.start as usize..self.states.end as usize
    }
}

impl Iterator for Run {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let state = if self.is_falling { self.states.next_back() } else { self.states.next() };
        state.map(|state| state as usize)
    }
}

impl DoubleEndedIterator for Run {
    #[inline(always)]
    fn next_back(&mut self) -> Option<usize> {
        let state = if self.is_falling { self.states.next() } else { self.states.next_back() };
        state.map(|state| state as usize)
    }
}

/// A piece of the chain that can be solved once all earlier pieces are.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Block<'a> {
    Run(Run),
    /// A component of several states, in increasing order.
    Cycle(&'a [u32]),
}

impl<'a> Block<'a> {
    /// The states in their order.
    pub fn states(&self) -> impl DoubleEndedIterator<Item = usize> + use<'a> {
        let (run, members) = match self {
            Self::Run(run) => (run.clone(), &[][..]),
            Self::Cycle(members) => (Run::rising(0..0), *members),
        };
        run.chain(members.iter().map(|&state| state as usize))
    }
}

#[derive(Clone, Debug, PartialEq)]
enum Span {
    Run(Run),
    /// Positions in `members`.
    Cycle(Range<u32>),
}

/// The components of a subset of the states. Transitions lead only to earlier blocks, to later
/// states of the same run, within one cycle, or out of the subset.
#[derive(Clone, Debug, Default)]
pub(crate) struct Components {
    spans: Vec<Span>,
    pub(super) members: Vec<u32>,
    /// Whether some state has no successor with a higher number.
    pub(super) has_peak: bool,
    /// Whether some state leads only to itself.
    pub(super) has_sink: bool,
}

impl Components {
    /// The components of a chain in which no state leads to an earlier one, from `start` on.
    pub fn forward(
        start: usize,
        states: usize,
        endings: impl DoubleEndedIterator<Item = u32>,
    ) -> Self {
        let mut spans = Vec::new();
        let mut end = states;
        for ending in endings.rev().map(|own| own as usize).take_while(|&ending| ending >= start) {
            spans.extend((ending + 1 < end).then_some(Span::Run(Run::rising(ending + 1..end))));
            end = ending;
        }
        spans.extend((start < end).then_some(Span::Run(Run::rising(start..end))));
        Self { spans, ..Self::default() }
    }

    #[inline(always)]
    pub(super) fn push_single(&mut self, state: u32) {
        if let Some(Span::Run(Run { states, is_falling })) = self.spans.last_mut() {
            if !*is_falling && states.start == state + 1 {
                states.start = state;
                return;
            } else if states.end == state && (*is_falling || states.len() == 1) {
                states.end += 1;
                *is_falling = true;
                return;
            }
        }
        self.spans.push(Span::Run(Run { states: state..state + 1, is_falling: false }));
    }

    pub(super) fn push_cycle(&mut self, members: impl Iterator<Item = u32>) {
        let start = self.members.len() as u32;
        self.members.extend(members);
        self.spans.push(Span::Cycle(start..self.members.len() as u32));
    }

    /// The blocks in the order of back-substitution: those nearest the endings come first.
    pub fn blocks(&self) -> impl DoubleEndedIterator<Item = Block<'_>> + ExactSizeIterator {
        self.spans.iter().map(|span| self.block(span))
    }

    fn block(&self, span: &Span) -> Block<'_> {
        match span {
            Span::Run(run) => Block::Run(run.clone()),
            Span::Cycle(at) => Block::Cycle(&self.members[at.start as usize..at.end as usize]),
        }
    }

    /// The component of `state`, which lies in the block with this `index`.
    pub fn component(&self, index: usize, state: usize) -> Block<'_> {
        match self.block(&self.spans[index]) {
            Block::Run(_) => Block::Run(Run::rising(state..state + 1)),
            cycle => cycle,
        }
    }

    /// Of the states of the run with this `index`, those that a walk can meet earlier have a higher rank.
    pub fn rank(&self, index: usize, state: u32) -> u32 {
        if matches!(self.spans[index], Span::Run(Run { is_falling: true, .. })) {
            state
        } else {
            !state
        }
    }

    /// Calls `visit` on the members of each component, in the order of back-substitution.
    pub fn for_each(&self, mut visit: impl FnMut(&[u32])) {
        for block in self.blocks() {
            match block {
                Block::Run(run) => run.rev().for_each(|state| visit(&[state as u32])),
                Block::Cycle(members) => visit(members),
            }
        }
    }

    /// Calls `visit` on every state, in the order of back-substitution.
    #[inline(always)]
    pub fn for_each_state(&self, mut visit: impl FnMut(usize)) {
        self.for_each(|members| members.iter().rev().for_each(|&state| visit(state as usize)));
    }

    /// The states in increasing order, and the index in that list of each of the chain's `states`.
    pub fn numbered(&self, states: usize) -> (Vec<usize>, Vec<Option<u32>>) {
        let mut indices = vec![None; states];
        self.for_each_state(|state| indices[state] = Some(0));
        let listed: Vec<usize> = (0..states).filter(|&state| indices[state].is_some()).collect();
        for (index, &state) in (0..).zip(&listed) {
            indices[state] = Some(index);
        }
        (listed, indices)
    }

    /// Which of the chain's `states` are among these.
    pub fn marks(&self, states: usize) -> Vec<bool> {
        let mut marks = vec![false; states];
        self.for_each_state(|state| marks[state] = true);
        marks
    }

    /// The number of states.
    pub fn len(&self) -> usize {
        let len = |(Span::Run(Run { states, .. }) | Span::Cycle(states)): &Span| states.len();
        self.spans.iter().map(len).sum()
    }

    /// The number of states that lie in cycles.
    pub fn cyclic_len(&self) -> usize {
        self.members.len()
    }

    /// False only if every state can leave the subset, because each leads to a higher one or none comes back.
    pub fn may_trap(&self) -> bool {
        self.has_sink || (self.has_peak && self.cyclic_len() > 0)
    }

    /// The components whose states are `kept`, which must be all or none of each.
    pub fn filtered(&self, kept: impl Fn(usize) -> bool) -> Self {
        let mut components = Self { spans: Vec::new(), members: Vec::new(), ..*self };
        self.for_each(|members| match *members {
            [first, ..] if !kept(first as usize) => {}
            [single] => components.push_single(single),
            _ => components.push_cycle(members.iter().copied()),
        });
        components
    }
}

impl PartialEq for Components {
    fn eq(&self, other: &Self) -> bool {
        self.spans == other.spans && self.members == other.members
    }
}
