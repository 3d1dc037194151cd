//! From a board to a sparse chain.

use super::moves::Node;
use super::numbering::{Numbering, PlainStretch, TOO_LARGE};
use super::{Board, Draw, Rider};
use crate::budget::Budget;
use crate::chain::{Absorbing, Builder, Chain, Names, ValueId, ValueTable};
use crate::error::{Error, Result};
use crate::graph::Qualitative;

impl Board {
    /// The chain over the cells that the token can reach.
    ///
    /// A cell has more than one state where the token can lose turns on it, or pass it in mid-turn.
    /// Fails if effects can keep a turn from ever ending, or if the matrix is past the budget.
    pub fn compile(&self, budget: &Budget) -> Result<Chain> {
        let (states, transitions) = self.explicit_size();
        Builder::check_size(states, transitions, budget, TOO_LARGE)?;
        budget.report("compiling", 0.0);
        let numbering = Numbering::new(self, budget)?;
        let mut rows = Rows {
            board: self,
            numbering: &numbering,
            builder: Builder::new(ValueTable::default(), numbering.states(), numbering.transitions),
            entries: Vec::new(),
            budget,
        };
        let mut cell = 0;
        for stretch in self.plain_stretches() {
            (cell..stretch.cells.start).try_for_each(|cell| rows.add_cell(cell))?;
            rows.add_stretch(&stretch)?;
            cell = stretch.cells.end;
        }
        (cell..self.cells() as usize).try_for_each(|cell| rows.add_cell(cell))?;

        let (builder, start) = (rows.builder, numbering.state(Node::rest(self.start)));
        let chain = builder.finish_reachable(
            start as usize,
            self.ending_names.clone(),
            Names::Cells { starts: numbering.starts },
        );
        self.check_turns_end(chain.absorbing())?;
        Ok(chain)
    }

    /// The chain over (turn, cell) for a game that is cut off after `turns` turns; see [`Chain::within`].
    pub fn compile_within(&self, turns: u64, budget: &Budget) -> Result<Chain> {
        self.compile(budget)?.within(turns, budget)
    }

    /// Roughly the states and transitions of [`Self::compile`].
    pub(crate) fn explicit_size(&self) -> (f64, f64) {
        let size = |die: &Draw, cells: u64| match die.spanned_sides() {
            Some(_) => (3.0 * cells as f64, 6.0 * cells as f64),
            None => {
                // A face that rolls again gives each cell a second row, and one that skips a short one.
                let has = |rider: fn(Rider) -> bool| {
                    f64::from(die.faces().any(|(action, _)| rider(action.rider)))
                };
                let (rolls, waits) = (
                    1.0 + has(|rider| rider == Rider::Again),
                    has(|rider| matches!(rider, Rider::Skip(_))),
                );
                (cells as f64 * (rolls + waits), cells as f64 * (rolls * die.len() as f64 + waits))
            }
        };
        let own = || self.dice.rules().iter().map(|rule| (&rule.value, rule.last - rule.first + 1));
        let others = self.cells() - own().map(|(_, cells)| cells).sum::<u64>();
        own()
            .map(|(die, cells)| size(die, cells))
            .fold(size(&self.die, others), |sum, part| (sum.0 + part.0, sum.1 + part.1))
    }

    /// Refuses a set of mid-turn states that the token can enter and never leave.
    pub(super) fn check_turns_end(&self, chain: Absorbing<'_>) -> Result<()> {
        if chain.has_unit_durations() || chain.forward_reach().is_some() {
            return Ok(());
        }
        let graph = chain.graph();
        let traps =
            Qualitative::among(graph, |state| chain.duration(state).is_zero()).bottom_states();
        let reached = if traps.is_empty() { Vec::new() } else { chain.qualitative().doomed };
        let is_reached = |state: &&u32| reached.binary_search(state).is_ok();
        let Some(&first) = traps.iter().find(is_reached) else { return Ok(()) };
        let round = graph.loop_from(first as usize).into_iter();
        Err(self.endless_turn(round.map(|state| chain.names().place_of(state) as u64).collect()))
    }

    /// The error for a turn that can go round these `cells` for ever.
    pub(crate) fn endless_turn(&self, mut cells: Vec<u64>) -> Error {
        const MOST: usize = 12;
        cells.dedup();
        let lowest = (0..cells.len()).min_by_key(|&index| cells[index]).unwrap_or(0);
        cells.rotate_left(lowest);
        let mut names: Vec<String> = cells.iter().take(MOST).map(u64::to_string).collect();
        names.extend((cells.len() > MOST).then(|| "...".to_owned()));
        names.extend(names.first().cloned());
        let error = Error::input(format!(
            "a turn can go on for ever, in the loop {}; give one of these cells a way out",
            names.join(" -> ")
        ));
        // The cause is on the loop, or is the first effect that a roll from it can meet.
        let own_rule = |&cell: &u64| self.effects.rule(cell).or(self.dice.rule(cell))?.line;
        let met = || self.effects.rules_from(*cells.first()?).first()?.line;
        let always_again = self.die.faces().all(|(action, _)| action.rider == Rider::Again);
        let line = cells
            .iter()
            .find_map(own_rule)
            .or_else(|| met().filter(|_| !always_again))
            .or(self.die_line);
        line.map_or(error.clone(), |line| error.at_line(line))
    }
}

/// Writes a board's rows in order of state.
struct Rows<'a> {
    board: &'a Board,
    numbering: &'a Numbering,
    builder: Builder,
    entries: Vec<(u32, ValueId)>,
    budget: &'a Budget,
}

impl Rows<'_> {
    fn add_cell(&mut self, cell: usize) -> Result<()> {
        let Self { board, numbering, builder, entries, budget } = self;
        if cell % 4096 == 4095 {
            budget.check_time()?;
            budget.report("compiling", cell as f64 / board.cells() as f64);
        }
        for node in numbering.nodes(cell) {
            if let Some(ending) = board.ending_at(node) {
                builder.push_ending(ending);
                continue;
            }
            board.successors(node, &mut |successor, weight| {
                entries.push((numbering.state(successor), builder.values.add(weight)))
            });
            let duration = builder.values.add(&node.duration().into());
            builder.push_row(entries, duration);
        }
        Ok(())
    }

    /// Copies rows wherever all cells within the die's reach have one state each, so that states
    /// lie as far apart as cells.
    fn add_stretch(&mut self, stretch: &PlainStretch<'_>) -> Result<()> {
        let (mut offsets, mut weights) = (Vec::new(), Vec::<ValueId>::new());
        for &(offset, weight) in &stretch.moves {
            let weight = self.builder.values.add(weight);
            match weights.last_mut() {
                Some(sum) if offsets.last() == Some(&offset) => {
                    *sum = self.builder.values.sum(*sum, weight)
                }
                _ => {
                    offsets.push(offset);
                    weights.push(weight);
                }
            }
        }
        let (back, forward) =
            (offsets[0].min(0).unsigned_abs() as usize, offsets[offsets.len() - 1].max(0) as usize);
        let (mut cell, end) = (stretch.cells.start, stretch.cells.end);
        while cell < end {
            self.budget.check_cancelled()?;
            let window = cell - back..end.min(cell + (1 << 20)) + forward;
            let obstacle = cell - back + self.numbering.count_simple(window);
            let copied = obstacle.saturating_sub(forward).saturating_sub(cell);
            self.builder.push_shifted_rows(copied, &offsets, &weights);
            let past_obstacle = end.min(obstacle + back + 1);
            (cell + copied..past_obstacle).try_for_each(|cell| self.add_cell(cell))?;
            cell = past_obstacle;
        }
        Ok(())
    }
}
