//! Reading an edge list.

use super::columns::{Columns, find, plain};
use super::row::Row;
use super::states::{States, misspelling};
use super::table::Table;
use super::values::Numbers;
use crate::advice::Advice;
use crate::chain::{Names, Triplets, ValueId};
use crate::error::{Error, Result, quoted};
use crate::format::cells::identity;
use crate::number::{Exact, Rational};

pub(super) fn read(
    table: &mut Table,
    columns: &Columns,
    reward: Option<&str>,
    numbers: &mut Numbers,
    triplets: &mut Triplets,
) -> Result<()> {
    let header = if columns.has_header { table.next()?.cloned() } else { None };
    if header.as_ref().is_some_and(|header| find(header, &["action"]).is_some()) {
        triplets.other_advice = const {
            &[Advice::plain(
                "if a state has several actions, the model is an MDP, which is not supported",
            )]
        };
    }
    let reward = reward.zip(header.as_ref());
    let reward =
        reward.map(|(name, header)| RewardColumn::new(name, header, numbers)).transpose()?;
    let width = header.as_ref().map(Row::width).or_else(|| table.head().first().map(Row::width));
    let mut list = List {
        columns,
        width: width.unwrap_or(0),
        numbers,
        reward,
        states: States::default(),
        has_row: Vec::new(),
        last_from: 0,
    };
    while let Some(row) = table.next()? {
        list.read(row, triplets).map_err(|error| error.at_line(row.line))?;
    }
    list.finish(triplets)
}

struct List<'a> {
    columns: &'a Columns,
    /// The cells of the first row. A row with more has one that was split.
    width: usize,
    numbers: &'a mut Numbers,
    reward: Option<RewardColumn<'a>>,
    states: States,
    has_row: Vec<bool>,
    last_from: u32,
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
        (self.last_from, self.has_row[from as usize]) = (from, true);
        if let Some(reward) = self.reward.as_mut().filter(|_| weight != ValueId::ZERO) {
            reward.read(row, (from, to), weight, triplets)?;
        }
        triplets.push(from, to, weight, row.line)
    }

    /// States that are all whole numbers go in the order of those, and others as they came.
    fn finish(mut self, triplets: &mut Triplets) -> Result<()> {
        let mut names = std::mem::take(&mut self.states).names;
        if names.is_empty() {
            return Err(Error::input("the file has a header and no rows"));
        }
        let integer = |name: &String| {
            let name = identity(name);
            name.parse::<i64>().ok().filter(|&number| itoa::Buffer::new().format(number) == name)
        };
        let mut numbers: Vec<u32> = (0..names.len() as u32).collect();
        if let Some(values) = names.iter().map(integer).collect::<Option<Vec<_>>>() {
            let mut order = numbers.clone();
            order.sort_by_key(|&state| values[state as usize]);
            (0..).zip(&order).for_each(|(number, &state)| numbers[state as usize] = number);
            names = order.iter().map(|&state| values[state as usize].to_string()).collect();
            triplets.renumber(&numbers);
        } else {
            triplets.warnings.extend(misspelling(&names, &self.has_row));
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

impl<'a> RewardColumn<'a> {
    fn new(name: &'a str, header: &Row, numbers: &Numbers) -> Result<Self> {
        let column = header.cells().position(|heading| heading == name);
        let column = column.or_else(|| find(header, &[&plain(name)])).ok_or_else(|| {
            let headings: Vec<_> = header.cells().take(header.width()).map(quoted).collect();
            let (name, headings) = (quoted(name), headings.join(", "));
            Error::input(format!("there is no reward named {name}; the columns are {headings}"))
                .at_line(header.line)
        })?;
        Ok(Self { name, column, numbers: numbers.fresh(), entries: Vec::new() })
    }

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
        self.numbers.require_clear()?;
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
