//! Reading an edge list.

use super::columns::{Columns, NAME_THEM, choices};
use super::headings;
use super::margins::SkippedRows;
use super::numbered::{Edge, Numbered};
use super::row::Row;
use super::scan::{BATCH, Reader, Span};
use super::states::{Key, States};
use super::table::Table;
use super::values::Numbers;
use crate::chain::{Triplets, ValueId, ValueTable};
use crate::error::{Error, Result, quoted};
use crate::format::ReadOptions;
use crate::format::recurring;
use crate::format::spellings::{ABSENT, Found, Spellings};
use crate::number::{Exact, Rational};

pub(super) fn read(
    table: &mut Table,
    columns: &Columns,
    options: &ReadOptions,
    skipped: &mut SkippedRows,
    numbers: &mut Numbers,
    triplets: &mut Triplets,
) -> Result<()> {
    let first = table.head()[0].clone();
    doubt_weights(columns, &first, options.setup.normalize, triplets);
    if columns.has_header {
        table.skip_header();
    }
    let reward = options.reward.as_deref().zip(columns.reward).map(|(name, column)| RewardColumn {
        name,
        column,
        numbers: numbers.fresh(),
        amounts: ValueTable::default(),
        entries: Vec::new(),
    });
    let mut list = List {
        columns,
        width: first.width().max(columns.weight.map_or(0, |at| at + 1)),
        skipped,
        numbers,
        reward,
        states: States::default(),
        has_row: Vec::new(),
        triplets,
        is_linked: false,
        has_apostrophe: false,
    };
    let roles = [Some(columns.from), Some(columns.to), columns.weight, columns.reward];
    table.each_line(roles, list.width, &mut list)?;
    if let Some(name) = options.reward.as_deref().filter(|_| columns.has_header)
        && list.reward.is_none()
        && list.states.find(name).is_none()
    {
        let cause = format!("there is no reward named {}; {}", quoted(name), choices(&first));
        return Err(Error::input(cause).at_line(first.line));
    }
    let [from, to] = [columns.from, columns.to].map(|at| list.states.find(first.cell(at)));
    if columns.has_header && from.and(to).is_some() && !first.kind(columns.from).is_numeric() {
        list.triplets.warnings.push(
            "the headings are read as states too; remove any repeat of the header".to_owned(),
        );
    }
    list.finish(!options.setup.normalize && columns.weight.is_some())
}

/// Says what the weights may be instead: in a warning if no sums will check them, and else in the
/// advice for a wrong sum.
fn doubt_weights(columns: &Columns, first: &Row, normalize: bool, triplets: &mut Triplets) {
    let Some(weight) = columns.weight else { return triplets.is_counted = true };
    let name = columns.name(first, weight);
    let (warning, advice): (_, &[_]) = if columns.has_header
        && headings::is_rate(first.cell(weight))
    {
        if triplets.is_continuous {
            return;
        }
        (format!("the column {name} is read as weights; {}", Triplets::RATES), &[Triplets::RATES])
    } else if columns.is_weight_guessed {
        (
            format!(
                "the column {name} is read as weights, though its heading does not say so; {NAME_THEM}"
            ),
            &[NAME_THEM],
        )
    } else {
        return;
    };
    triplets.warnings.extend(normalize.then_some(warning));
    triplets.sum_advice = Some(advice);
}

struct List<'a> {
    columns: &'a Columns,
    /// The cells of the first row. A row with more has one that was split.
    width: usize,
    skipped: &'a mut SkippedRows,
    numbers: &'a mut Numbers,
    reward: Option<RewardColumn<'a>>,
    states: States,
    has_row: Vec<bool>,
    triplets: &'a mut Triplets,
    /// Whether some state is known to be both entered and left.
    is_linked: bool,
    /// Whether a state may have the name `'=x`, which as a cell stands for `=x`.
    has_apostrophe: bool,
}

/// Reads a `word` of at most 32 bytes, with either decimal mark.
fn parse(word: &[u8], read: impl Fn(&[u8]) -> Result<Exact>) -> Result<Exact> {
    let mut copy = [0; 32];
    copy[..word.len()].copy_from_slice(word);
    copy.iter_mut().find(|byte| **byte == b',').into_iter().for_each(|comma| *comma = b'.');
    read(&copy[..word.len()])
}

/// The columns are from, to, weight and reward.
impl Reader for List<'_> {
    /// The two states, and the indices of the weight and the reward among those found.
    type Parsed = ([Key; 2], [u32; 2]);
    type Shared = [Vec<Found>; 2];

    #[inline(always)]
    fn parser(
        found: &mut Self::Shared,
        [.., has_weight, has_reward]: [bool; 4],
    ) -> impl FnMut(&[u8], &[Span; 4]) -> Option<Self::Parsed> {
        let [mut weights, mut rewards] = found.each_mut().map(Spellings::new);
        move |text: &[u8], cells: &[Span; 4]| {
            let mut numbers = [0; 2];
            if has_weight {
                let (text, len) = cells[2].onward(text);
                numbers[0] = weights.index(text, len, |word| parse(word, recurring::read));
            }
            if has_reward {
                let (text, len) = cells[3].onward(text);
                numbers[1] = rewards.index(text, len, |word| parse(word, Exact::from_bytes));
            }
            let keys = [Key::of(cells[0].onward(text)), Key::of(cells[1].onward(text))];
            (!numbers.contains(&ABSENT)).then_some((keys, numbers))
        }
    }

    #[inline(always)]
    fn foresee(&self, (keys, _): &Self::Parsed) {
        keys.iter().for_each(|&key| self.states.foresee(key));
    }

    #[inline(always)]
    fn take(
        &mut self,
        text: &str,
        (cells, (keys, numbers)): (&[Span; 4], &Self::Parsed),
        [weights, amounts]: &mut Self::Shared,
        number: usize,
    ) -> Result<bool> {
        let cell = |at: usize| &text[cells[at].range()];
        let known = self.states.names.len() as u32;
        let from = self.states.get(keys[0], || cell(0));
        let to = self.states.get(keys[1], || cell(1));
        let edge = match (from, to) {
            (Some(from), Some(to)) if !self.has_apostrophe => (from, to),
            _ => {
                let is_bare = |name: &str| !name.is_empty() && name.trim().len() == name.len();
                if !is_bare(cell(0)) || !is_bare(cell(1)) {
                    return Ok(false);
                }
                let Some(edge) = self.edge([cell(0), cell(1)], [from, to])? else {
                    return Ok(true);
                };
                edge
            }
        };
        let weight = match weights.get_mut(numbers[0] as usize) {
            None => ValueId::ONE,
            Some(found) => self.weight(found, || cell(2), number)?,
        };
        if let Some(reward) = self.reward.as_mut().filter(|_| weight != ValueId::ZERO) {
            let (amount, id) = &mut amounts[numbers[1] as usize];
            let amount = *id.get_or_insert_with(|| {
                reward.numbers.note(cell(3), number);
                reward.amounts.add(amount)
            });
            reward.push(edge, weight, amount, self.triplets)?;
        }
        self.push(edge, known, weight, number).map(|()| true)
    }

    fn takes_numbered(&self) -> bool {
        !self.skipped.may_have_ends()
    }

    fn take_numbered(&mut self, text: &str, piece: &mut Numbered, first: usize) -> Result<()> {
        for (index, batch) in piece.edges.chunks(BATCH).enumerate() {
            batch.iter().for_each(|edge| self.states.foresee(Key::Small(edge.states[1])));
            for (&Edge { states: [from, to], weight, cell }, number) in
                batch.iter().zip(first + index * BATCH..)
            {
                let mut take = || {
                    let known = self.states.names.len() as u32;
                    let edge = (
                        self.states.numbered(from, self.triplets)?,
                        self.states.numbered(to, self.triplets)?,
                    );
                    self.has_row.resize(self.states.names.len(), false);
                    let weight = self.weight(
                        &mut piece.weights[weight as usize],
                        || &text[cell.range()],
                        number,
                    )?;
                    self.push(edge, known, weight, number)
                };
                take().map_err(|error| error.at_line(number))?;
            }
        }
        Ok(())
    }

    fn read(&mut self, row: &Row) -> Result<()> {
        if row.len() > self.width && row.width() > self.width {
            return Err(Error::input(format!(
                "this row has {} cells, and the first has {}; put quotes around a name or a number with a comma",
                row.width(),
                self.width
            )));
        }
        let (known, names) = (
            self.states.names.len() as u32,
            [self.columns.from, self.columns.to].map(|at| row.cell(at)),
        );
        let Some(edge) = self.edge(names, [None; 2])? else { return Ok(()) };
        let weight = match self.columns.weight.map(|column| row.cell(column)) {
            None => ValueId::ONE,
            Some("") => return Err(Error::input("the probability is missing")),
            Some(cell) => self.numbers.weight(cell, row.line, self.triplets)?,
        };
        if let Some(reward) = self.reward.as_mut().filter(|_| weight != ValueId::ZERO) {
            let amount = reward.read(row)?;
            reward.push(edge, weight, amount, self.triplets)?;
        }
        self.push(edge, known, weight, row.line)
    }
}

impl List<'_> {
    /// The states with these `names`, of which some may have been `found`, unless one is left out.
    fn edge(&mut self, names: [&str; 2], found: [Option<u32>; 2]) -> Result<Option<(u32, u32)>> {
        if names.iter().any(|name| self.skipped.has_end(name)) {
            return Ok(None);
        }
        let mut state = |at: usize| {
            self.has_apostrophe |= names[at].starts_with('\'');
            found[at]
                .filter(|_| !self.has_apostrophe)
                .map_or_else(|| self.states.state(names[at], self.triplets), Ok)
        };
        let edge = (state(0)?, state(1)?);
        self.has_row.resize(self.states.names.len(), false);
        Ok(Some(edge))
    }

    /// The weight that was `found` in a `cell` on the line of this `number`.
    #[inline(always)]
    fn weight<'t>(
        &mut self,
        (weight, id): &mut Found,
        cell: impl FnOnce() -> &'t str,
        number: usize,
    ) -> Result<ValueId> {
        if let Some(known) = id {
            return Ok(*known);
        }
        self.numbers.note(cell(), number);
        Ok(*id.insert(self.triplets.weight(weight)?))
    }

    /// Adds an edge, before whose `line` this many states were `known`.
    #[inline(always)]
    fn push(
        &mut self,
        (from, to): (u32, u32),
        known: u32,
        weight: ValueId,
        line: usize,
    ) -> Result<()> {
        if !self.is_linked {
            // A state that is known and has no row came as a target.
            self.is_linked = from == to
                || self.has_row[to as usize]
                || (from < known && !self.has_row[from as usize]);
        }
        self.has_row[from as usize] = true;
        self.triplets.push(from, to, weight, line)
    }

    fn finish(self, are_checked: bool) -> Result<()> {
        let triplets = self.triplets;
        triplets.warnings.extend(self.states.doubt(are_checked));
        if self.states.names.is_empty() {
            return Err(Error::input("the file has a header and no rows"));
        }
        if !self.is_linked && self.has_row.iter().filter(|&&has| has).nth(1).is_some() {
            triplets.warnings.push("no state is both entered and left, so every walk ends after one step; check that this is an edge list".to_owned());
        }
        let numbers = self.states.finish(&self.has_row, are_checked, triplets);
        self.reward.map_or(Ok(()), |reward| reward.finish(&numbers, triplets))
    }
}

/// A column of rewards on transitions.
struct RewardColumn<'a> {
    name: &'a str,
    column: usize,
    numbers: Numbers,
    amounts: ValueTable,
    /// An edge, its weight and its amount.
    entries: Vec<((u32, u32), ValueId, ValueId)>,
}

impl RewardColumn<'_> {
    fn read(&mut self, row: &Row) -> Result<ValueId> {
        match row.cell(self.column) {
            "" => Err(Error::input(format!("the reward {} is missing", quoted(self.name)))),
            cell => Ok(self.amounts.add(&self.numbers.amount(cell, row.line)?)),
        }
    }

    #[inline(always)]
    fn push(
        &mut self,
        edge: (u32, u32),
        weight: ValueId,
        amount: ValueId,
        triplets: &mut Triplets,
    ) -> Result<()> {
        self.entries.push((edge, weight, amount));
        triplets.charge(size_of_val(&self.entries[0]) + size_of::<Exact>())
    }

    /// Rows that repeat an edge are outcomes of their own, so the edge earns their weighted mean.
    fn finish(mut self, numbers: &[u32], triplets: &mut Triplets) -> Result<()> {
        self.numbers.require_clear(&mut triplets.warnings)?;
        let reward = triplets.declare_reward(self.name, false);
        for ((from, to), ..) in &mut self.entries {
            (*from, *to) = (numbers[*from as usize], numbers[*to as usize]);
        }
        // Counting sorts by state in two passes.
        let mut starts = vec![0; numbers.len() + 1];
        self.entries.iter().for_each(|entry| starts[entry.0.0 as usize + 1] += 1);
        (1..starts.len()).for_each(|at| starts[at] += starts[at - 1]);
        let mut sorted = self.entries.clone();
        for entry in std::mem::take(&mut self.entries) {
            let at: &mut usize = &mut starts[entry.0.0 as usize];
            (sorted[*at], *at) = (entry, *at + 1);
        }
        sorted
            .chunk_by_mut(|a, b| a.0.0 == b.0.0)
            .for_each(|row| row.sort_unstable_by_key(|entry| entry.0.1));
        for outcomes in sorted.chunk_by(|a, b| a.0 == b.0) {
            let ((from, to), _, first) = &outcomes[0];
            let amount = if outcomes.len() == 1 {
                self.amounts.get(*first).clone()
            } else {
                let (mut earned, mut total) = (Rational::ZERO, Rational::ZERO);
                for (_, weight, amount) in outcomes {
                    let weight = triplets.values.get(*weight).to_rational();
                    earned += &weight * self.amounts.get(*amount).to_rational();
                    total += weight;
                }
                Exact::from_rational(earned / total)
            };
            triplets.earn(reward, *from, Some(*to), amount)?;
        }
        Ok(())
    }
}
