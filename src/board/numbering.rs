//! Which states a board's token can reach, and their numbers.
//!
//! States are numbered by cell and then by phase, so a forward board gives a triangular matrix.

use rayon::slice::ParallelSliceMut;
use rustc_hash::FxHashSet;

use super::Board;
use super::action::Motion;
use super::moves::{Node, Phase};
use crate::advice::Advice;
use crate::budget::Budget;
use crate::chain::{Builder, Matrix};
use crate::error::Result;
use crate::number::Exact;

const REST: u8 = 1;
const REROLL: u8 = 2;
/// What a state in the hash table costs, with its place in the sorted list.
const RARE_STATE_BYTES: f64 = 200.0;
pub(super) const TOO_LARGE: &[Advice] =
    &[Advice::plain("try a smaller board"), Advice::MORE_MEMORY];

/// A stretch whose die only moves, so that each cell's row is its neighbour's, shifted by one.
pub(super) struct PlainStretch<'a> {
    pub cells: std::ops::Range<usize>,
    /// The moves in increasing order, with their weights. A move may be repeated.
    pub moves: Vec<(i64, &'a Exact)>,
}

impl Board {
    /// Their cells are those from which every move lands on the stretch again.
    pub(super) fn plain_stretches(&self) -> impl Iterator<Item = PlainStretch<'_>> {
        self.stretches().filter_map(|stretch| {
            let cells = stretch.cells.start + stretch.back
                ..stretch.cells.end.saturating_sub(stretch.forward);
            // A shorter stretch would not repay its list of moves.
            if !stretch.is_plain
                || cells.start + 2 >= cells.end
                || stretch.die.spanned_sides().is_some()
            {
                return None;
            }
            let moves = stretch.die.faces().map(|(action, weight)| match action.motion {
                Motion::By(cells) => Some((cells, weight)),
                Motion::To(_) => None,
            });
            let mut moves: Vec<_> = moves.collect::<Option<_>>()?;
            moves.sort_by_key(|&(cells, _)| cells);
            Some(PlainStretch { cells: cells.start as usize..cells.end as usize, moves })
        })
    }
}

/// The reachable states. The two phases that most cells have are bits; the rare ones are listed.
pub(super) struct Numbering {
    /// Cell `c` holds the states `starts[c]..starts[c + 1]`.
    pub starts: Vec<u32>,
    /// At least the number of transitions.
    pub transitions: usize,
    common: Vec<u8>,
    /// In order. Those of cell `c` are at `rare_starts[c]..rare_starts[c + 1]`, unless both lists are empty.
    rare: Vec<Node>,
    rare_starts: Vec<u32>,
}

/// A search that sweeps up the cells, with a stack for what it finds behind the sweep.
struct CellSweep {
    common: Vec<u8>,
    rare: FxHashSet<Node>,
    sweep: usize,
    stack: Vec<Node>,
    transitions: usize,
}

impl CellSweep {
    fn find(&mut self, node: Node) {
        self.transitions += 1;
        let due = match bit(node.phase) {
            Some(bit) => {
                let known = self.common[node.cell as usize] & bit != 0;
                self.common[node.cell as usize] |= bit;
                !known && node.cell as usize <= self.sweep
            }
            None => self.rare.insert(node),
        };
        if due {
            self.stack.push(node);
        }
    }

    fn drain(&mut self, board: &Board, budget: &Budget) -> Result<()> {
        while let Some(node) = self.stack.pop() {
            if board.ending_at(node).is_none() {
                board.successors(node, &mut |successor, _| self.find(successor));
            }
            let rare_bytes = self.rare.len() as f64 * RARE_STATE_BYTES;
            if !budget.affords(rare_bytes + Matrix::bytes(0.0, self.transitions as f64)) {
                let states = self.common.len() as f64;
                let transitions = self.transitions as f64;
                Builder::check_size(states, transitions, &budget.less(rare_bytes), TOO_LARGE)?;
            }
        }
        Ok(())
    }
}

fn bit(phase: Phase) -> Option<u8> {
    match phase {
        Phase::Rest => Some(REST),
        Phase::Reroll => Some(REROLL),
        _ => None,
    }
}

fn common_nodes(cell: usize, bits: u8) -> impl Iterator<Item = Node> {
    let present = [(REROLL, Phase::Reroll), (REST, Phase::Rest)]
        .into_iter()
        .filter(move |(bit, _)| bits & bit != 0);
    present.map(move |(_, phase)| Node { cell: cell as u64, phase })
}

impl Numbering {
    pub fn new(board: &Board, budget: &Budget) -> Result<Self> {
        let cells = board.cells() as usize;
        let start = board.start as usize;
        let mut search = CellSweep {
            common: vec![0; cells],
            rare: FxHashSet::default(),
            sweep: 0,
            stack: Vec::new(),
            transitions: 0,
        };
        search.common[start] = REST;
        let mut stretches = board.plain_stretches().peekable();
        for cell in start..cells {
            search.sweep = cell;
            if cell.is_multiple_of(1 << 14) {
                budget.check_time()?;
            }
            while stretches.next_if(|stretch| stretch.cells.end <= cell).is_some() {}
            match (search.common[cell], stretches.peek()) {
                (0, _) => continue,
                (REST, Some(stretch)) if stretch.cells.start <= cell => {
                    for (offset, _) in &stretch.moves {
                        search.find(Node::rest((cell as i64 + offset) as u64));
                    }
                }
                (bits, _) => search.stack.extend(common_nodes(cell, bits)),
            }
            if !search.stack.is_empty() {
                search.drain(board, budget)?;
            }
        }
        Self::number(search, budget)
    }

    fn number(search: CellSweep, budget: &Budget) -> Result<Self> {
        let CellSweep { common, rare, transitions, .. } = search;
        let states =
            rare.len() + common.iter().map(|bits| bits.count_ones() as usize).sum::<usize>();
        let in_use = 9.0 * common.len() as f64 + rare.len() as f64 * RARE_STATE_BYTES;
        Builder::check_size(states as f64, transitions as f64, &budget.less(in_use), TOO_LARGE)?;
        let mut rare = Vec::from_iter(rare);
        rare.par_sort_unstable();
        let mut starts = Vec::with_capacity(common.len() + 1);
        let mut rare_starts = Vec::new();
        let mut common_states = 0;
        let mut rare_states = 0;
        for (cell, bits) in (0..).zip(common.iter().chain([&0])) {
            starts.push(common_states + rare_states as u32);
            common_states += bits.count_ones();
            if !rare.is_empty() {
                rare_starts.push(rare_states as u32);
                rare_states +=
                    rare[rare_states..].iter().take_while(|node| node.cell == cell).count();
            }
        }
        Ok(Self { starts, transitions, common, rare, rare_starts })
    }

    fn rare_on(&self, cell: usize) -> &[Node] {
        match self.rare_starts.get(cell..=cell + 1) {
            Some(&[first, end]) => &self.rare[first as usize..end as usize],
            _ => &[],
        }
    }

    pub fn states(&self) -> usize {
        self.starts[self.common.len()] as usize
    }

    /// The number of a reachable state.
    pub fn state(&self, node: Node) -> u32 {
        let cell = node.cell as usize;
        match node.phase {
            Phase::Rest => self.starts[cell + 1] - 1,
            Phase::Reroll => self.starts[cell + 1] - self.common[cell].count_ones(),
            _ => {
                self.starts[cell]
                    + self.rare_on(cell).partition_point(|&earlier| earlier < node) as u32
            }
        }
    }

    /// The states on `cell`, in order.
    pub fn nodes(&self, cell: usize) -> impl Iterator<Item = Node> {
        self.rare_on(cell).iter().copied().chain(common_nodes(cell, self.common[cell]))
    }

    /// How many of `cells`, from the first on, hold a resting state and no other.
    pub fn count_simple(&self, cells: std::ops::Range<usize>) -> usize {
        let is_single = |cell: usize| self.starts[cell + 1] == self.starts[cell] + 1;
        cells.take_while(|&cell| self.common[cell] == REST && is_single(cell)).count()
    }
}
