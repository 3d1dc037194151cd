//! Reading an edge list.

use super::columns::{Columns, NAME_THEM};
use super::headings;
use super::margins::SkippedRows;
use super::row::Row;
use super::states::{States, misspelling};
use super::table::Table;
use super::values::Numbers;
use crate::chain::{Names, Triplets, ValueId};
use crate::error::{Error, Result, quoted};
use crate::format::ReadOptions;
use crate::format::cells::identity;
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
        last_from: 0,
        is_linked: false,
    };
    table.each_row(|row| list.read(row, triplets))?;
    let [from, to] = [columns.from, columns.to].map(|at| list.states.find(first.cell(at)));
    if columns.has_header && from.and(to).is_some() && !first.kind(columns.from).is_numeric() {
        triplets.warnings.push(
            "the headings are read as states too; remove any repeat of the header".to_owned(),
        );
    }
    let are_checked = !options.setup.normalize && !triplets.is_counted;
    triplets.warnings.extend(list.states.doubt(are_checked));
    list.finish(are_checked, triplets)
}

/// Says what the weights may be instead: in a warning if no sums will check them, and else in the
/// advice for a wrong sum.
fn doubt_weights(columns: &Columns, first: &Row, normalize: bool, triplets: &mut Triplets) {
    let Some(weight) = columns.weight else { return triplets.is_counted = true };
    let name = columns.name(first, weight);
    let (warning, advice): (_, &[_]) = if columns.has_header
        && headings::is_rate(first.cell(weight))
    {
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
    last_from: u32,
    /// Whether some state is known to be both entered and left.
    is_linked: bool,
}

impl List<'_> {
    fn read(&mut self, row: &Row, triplets: &mut Triplets) -> Result<()> {
        if row.len() > self.width && row.width() > self.width {
            return Err(Error::input(format!(
                "this row has {} cells, and the first has {}; put quotes around a name or a number with a comma",
                row.width(),
                self.width
            )));
        }
        if [self.columns.from, self.columns.to].iter().any(|&at| self.skipped.has_end(row.cell(at)))
        {
            return Ok(());
        }
        let known = self.states.names.len() as u32;
        let from =
            match (row.cell(self.columns.from), self.states.names.get(self.last_from as usize)) {
                (name, Some(last)) if name == last && !name.starts_with('\'') => self.last_from,
                (name, _) => self.states.state(name, triplets)?,
            };
        let to = self.states.state(row.cell(self.columns.to), triplets)?;
        let weight = match self.columns.weight.map(|column| row.cell(column)) {
            None => ValueId::ONE,
            Some("") => return Err(Error::input("the probability is missing")),
            Some(cell) => self.numbers.weight(cell, row.line, triplets)?,
        };
        self.has_row.resize(self.states.names.len(), false);
        if !self.is_linked {
            // A state that is known and has no row came as a target.
            self.is_linked = from == to
                || self.has_row[to as usize]
                || (from < known && !self.has_row[from as usize]);
        }
        (self.last_from, self.has_row[from as usize]) = (from, true);
        if let Some(reward) = self.reward.as_mut().filter(|_| weight != ValueId::ZERO) {
            reward.read(row, (from, to), weight, triplets)?;
        }
        triplets.push(from, to, weight, row.line)
    }

    /// States that are all whole numbers go in the order of those, and others as they came.
    fn finish(mut self, are_checked: bool, triplets: &mut Triplets) -> Result<()> {
        let mut names = std::mem::take(&mut self.states).names;
        if names.is_empty() {
            return Err(Error::input("the file has a header and no rows"));
        }
        if !self.is_linked && self.has_row.iter().filter(|&&has| has).nth(1).is_some() {
            triplets.warnings.push("no state is both entered and left, so every walk ends after one step; check that this is an edge list".to_owned());
        }
        let integer = |name: &String| {
            let name = identity(name);
            name.parse::<i64>().ok().filter(|&number| itoa::Buffer::new().format(number) == name)
        };
        let mut numbers: Vec<u32> = (0..names.len() as u32).collect();
        if let Some(values) = names.iter().map(integer).collect::<Option<Vec<_>>>() {
            let mut order: Vec<(i64, u32)> = values.into_iter().zip(0..).collect();
            order.sort_unstable();
            for (number, (name, (value, state))) in (0..).zip(names.iter_mut().zip(order)) {
                numbers[state as usize] = number;
                itoa::Buffer::new().format(value).clone_into(name);
            }
            triplets.renumber(&numbers);
        } else {
            triplets.warnings.extend(misspelling(&names, &self.has_row, are_checked));
        }
        triplets.names = Names::Listed(names);
        self.reward.map_or(Ok(()), |reward| reward.finish(&numbers, triplets))
    }
}

/// A column of rewards on transitions.
struct RewardColumn<'a> {
    name: &'a str,
    column: usize,
    numbers: Numbers,
    /// An edge, its weight and its amount.
    entries: Vec<((u32, u32), ValueId, Exact)>,
}

impl RewardColumn<'_> {
    fn read(
        &mut self,
        row: &Row,
        edge: (u32, u32),
        weight: ValueId,
        triplets: &mut Triplets,
    ) -> Result<()> {
        let amount = match row.cell(self.column) {
            "" => return Err(Error::input(format!("the reward {} is missing", quoted(self.name)))),
            cell => self.numbers.amount(cell, row.line)?,
        };
        self.entries.push((edge, weight, amount));
        triplets.charge(size_of_val(&self.entries[0]))
    }

    /// Rows that repeat an edge are outcomes of their own, so the edge earns their weighted mean.
    fn finish(mut self, numbers: &[u32], triplets: &mut Triplets) -> Result<()> {
        self.numbers.require_clear(&mut triplets.warnings)?;
        let reward = triplets.declare_reward(self.name, false);
        self.entries.sort_by_key(|entry| entry.0);
        for outcomes in self.entries.chunk_by(|a, b| a.0 == b.0) {
            let ((from, to), _, first) = &outcomes[0];
            let amount = if outcomes.len() == 1 {
                first.clone()
            } else {
                let (mut earned, mut total) = (Rational::ZERO, Rational::ZERO);
                for (_, weight, amount) in outcomes {
                    let weight = triplets.values.get(*weight).to_rational();
                    earned += &weight * amount.to_rational();
                    total += weight;
                }
                Exact::from_rational(earned / total)
            };
            triplets.earn(reward, numbers[*from as usize], Some(numbers[*to as usize]), amount)?;
        }
        Ok(())
    }
}
