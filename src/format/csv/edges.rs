//! Reading an edge list.

use std::cell::LazyCell;

use super::columns::Columns;
use super::headings::{self, Vocabulary};
use super::names::{Evidence, require_apart, require_met, require_states};
use super::scan::{Row, Rows};
use super::states::{ABSENT, IGNORED, Key, States};
use super::stream::Stream;
use super::table::Table;
use super::values::{self, DecimalMark, Marks};
use crate::advice::{Advice, Flags};
use crate::chain::{Triplets, ValueId, ValueTable};
use crate::error::{Error, Result, quoted};
use crate::format::ReadOptions;
use crate::format::spellings::{self, Found, Spellings};
use crate::number::{Exact, Rational};

/// The rows whose states are fetched together, so that those loads overlap.
const BATCH: usize = 64;

/// What the rows of a piece say by themselves.
#[derive(Default)]
struct Parsed {
    /// For each row, its two states and the indices of its weight and its reward among the numbers.
    edges: Vec<([Key; 2], [u32; 2])>,
    numbers: [Vec<Found>; 2],
}

struct List<'a> {
    /// Where the file has the two states, and the weight and the reward.
    ends: [usize; 2],
    numbers: [Option<usize>; 2],
    /// A row with more cells has one that was split.
    width: usize,
    /// Of the weights and of the rewards.
    marks: [Marks; 2],
    states: States<'a>,
    has_row: Vec<bool>,
    amounts: ValueTable,
    /// An edge, its weight and what it earns.
    earnings: Vec<([u32; 2], ValueId, ValueId)>,
    triplets: &'a mut Triplets,
}

pub(super) fn read(
    stream: Stream,
    table: &Table,
    columns: &Columns,
    options: &ReadOptions,
    triplets: &mut Triplets,
) -> Result<String> {
    let cells = |column: Option<usize>| column.into_iter().flat_map(|at| table.column(at));
    let marks = Marks::new(options.decimal, cells(columns.weight).chain(cells(columns.reward)));
    let heading =
        columns.weight.filter(|_| table.header_rows > 0).map_or("", |at| table.first()[at]);
    triplets.is_counted = columns.weight.is_none();
    triplets.hints.places = cells(columns.weight).map(values::places).max().unwrap_or(0);
    triplets.hints.are_counts = Vocabulary::COUNT.is_in(heading);
    triplets.hints.may_be_anything = !triplets.hints.are_counts
        && !headings::plain(heading).starts_with("weight")
        && !Vocabulary::AMOUNT.has(heading);

    let ends = [columns.from, columns.to].map(|at| table.sources[at]);
    let numbers = [columns.weight, columns.reward].map(|column| column.map(|at| table.sources[at]));
    let decimal = marks.decimal;
    let mut list = List {
        ends,
        numbers,
        width: table.file_width,
        marks: [marks.clone(), marks],
        states: States::new(options),
        has_row: Vec::new(),
        amounts: ValueTable::default(),
        earnings: Vec::new(),
        triplets,
    };
    stream.read(
        table,
        |rows, parsed| parse(rows, ends, numbers, decimal, parsed),
        |rows, parsed| list.take(rows, parsed),
    )?;
    list.confirm(table, columns, options)?;
    list.finish(options)?;
    Ok(columns.describe(table))
}

fn parse(
    rows: &Rows,
    ends: [usize; 2],
    numbers: [Option<usize>; 2],
    decimal: Option<DecimalMark>,
    parsed: &mut Parsed,
) {
    let [mut weights, mut rewards] = parsed.numbers.each_mut().map(Spellings::new);
    let index = |row: Row, column: Option<usize>, found: &mut Spellings| {
        // The spellings take a point for a decimal mark.
        let Some(column) =
            column.filter(|&at| decimal != Some(DecimalMark::Comma) || !row.cell(at).contains('.'))
        else {
            return spellings::ABSENT;
        };
        let (text, len) = row.padded(column);
        found.index(text, len, |_| values::parse(row.cell(column), decimal))
    };
    parsed.edges.clear();
    parsed.edges.extend(rows.iter().map(|row| {
        let keys = [Key::of(row.padded(ends[0])), Key::of(row.padded(ends[1]))];
        (keys, [index(row, numbers[0], &mut weights), index(row, numbers[1], &mut rewards)])
    }));
}

impl List<'_> {
    fn take(&mut self, rows: &Rows, parsed: &mut Parsed) -> Result<()> {
        for (first, batch) in (0..).step_by(BATCH).zip(parsed.edges.chunks(BATCH)) {
            batch.iter().for_each(|(keys, _)| self.states.prefetch(keys[1]));
            for (index, edge) in (first..).zip(batch) {
                let row = rows.get(index);
                self.take_edge(row, edge, &mut parsed.numbers)
                    .map_err(|error| error.at_line(row.line))?;
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn take_edge(
        &mut self,
        row: Row,
        &(keys, indices): &([Key; 2], [u32; 2]),
        found: &mut [Vec<Found>; 2],
    ) -> Result<()> {
        if row.len() > self.width && row.width() > self.width {
            let cause =
                format!("this row has {} cells, and the first has {}", row.width(), self.width);
            return Err(Error::input(cause)
                .advise(&[Advice::plain("put quotes around a name or a number with a comma")]));
        }
        let known = [0, 1].map(|end| self.states.get(keys[end], || row.cell(self.ends[end])));
        let [from, to] = match known {
            [Some(from), Some(to)] if from.max(to) < IGNORED => [from, to],
            _ => match self.new_edge(row, keys)? {
                Some(edge) => edge,
                None => return Ok(()),
            },
        };
        let weight = match (self.numbers[0], found[0].get_mut(indices[0] as usize)) {
            (None, _) => ValueId::ONE,
            (_, Some((_, Some(id)))) => *id,
            (Some(column), Some((number, id))) => {
                self.marks[0].note(row.cell(column), row.line)?;
                *id.insert(self.triplets.weight(number)?)
            }
            (Some(column), None) if row.cell(column).is_empty() => {
                return Err(Error::input("the probability is missing"));
            }
            (Some(column), None) => {
                self.triplets.weight(&self.marks[0].read(row.cell(column), row.line)?)?
            }
        };
        if let Some(column) = self.numbers[1].filter(|_| weight != ValueId::ZERO) {
            let amount = match found[1].get_mut(indices[1] as usize) {
                Some((_, Some(id))) => *id,
                Some((number, id)) => {
                    self.marks[1].note(row.cell(column), row.line)?;
                    *id.insert(self.amounts.add(number))
                }
                None => self.amounts.add(&self.marks[1].reward(row.cell(column), row.line)?),
            };
            self.earnings.push(([from, to], weight, amount));
            self.triplets.charge(size_of_val(&self.earnings[0]) + size_of::<Exact>())?;
        }
        self.has_row[from as usize] = true;
        self.triplets.push(from, to, weight, row.line)
    }

    /// The states of a row that has a new name, unless the row is left out.
    fn new_edge(&mut self, row: Row, keys: [Key; 2]) -> Result<Option<[u32; 2]>> {
        let cells = self.ends.map(|column| row.cell(column));
        let is_total = cells.contains(&"") && row.cells().any(|cell| Vocabulary::TOTAL.has(cell));
        if is_total || cells.map(|cell| self.states.ignores(cell)).contains(&true) {
            return Ok(None);
        }
        let mut edge = [0; 2];
        for end in 0..2 {
            edge[end] = self.states.keyed(keys[end], || cells[end], self.triplets)?;
            if edge[end] == ABSENT {
                let error = Error::input("the name of a state is missing");
                // A spreadsheet leaves a cell empty where it repeats the one above.
                return Err(match self.numbers[0] {
                    Some(_) if cells[0].is_empty() => {
                        error.advise(&[Advice::plain("name it in every row")])
                    }
                    _ => error.offer(Flags::with("ignore", cells[end]), "leave out such rows"),
                });
            }
        }
        self.has_row.resize(self.states.names.len(), false);
        Ok(Some(edge))
    }

    /// Refuses what the list leaves in doubt.
    fn confirm(&self, table: &Table, columns: &Columns, options: &ReadOptions) -> Result<()> {
        let (setup, has_row) = (&options.setup, &self.has_row[..]);
        if has_row.is_empty() {
            return Err(Error::input("no row is left"));
        }
        require_met(&self.states, table, options)?;
        if let Some(name) = options
            .reward
            .as_deref()
            .filter(|name| columns.reward.is_none() && self.states.find(name).is_none())
        {
            let cause = format!("there is no reward named {}; {}", quoted(name), table.choices());
            return Err(Error::input(cause).at_line(table.line()));
        }
        columns
            .confirm(table, self.triplets, has_row.len(), options)
            .map_err(|error| error.at_line(table.line()))?;
        let is_checked = columns.weight.is_some() && !setup.normalizes() && !setup.rates;
        if !(table.is_export && (is_checked || setup.rates) && !has_row.contains(&false)) {
            let evidence = Evidence { has_row, is_checked: is_checked && setup.rest.is_none() };
            let is_left = LazyCell::new(|| self.triplets.states_left(has_row.len()));
            require_apart(&self.states, &evidence, options)?;
            require_states(&self.states, &evidence, |state| is_left[state], options)?;
        }
        // Where commas are delimiters, only counts and money have points between thousands.
        if !is_checked && !(setup.rates && table.delimiter == b',' && self.marks[0].doubts_point())
        {
            self.marks[0].require_clear(!setup.rates)?;
        }
        self.marks[1].require_clear(false)?;
        let is_said = options.layout.is_some() || !options.columns.is_empty();
        let has_sources = has_row.iter().filter(|&&has| has).nth(1).is_some();
        if !is_said && has_sources && !self.triplets.entries(false).any(|(_, to, _)| has_row[to]) {
            return Err(Error::input(
                "no state is both entered and left, so every walk would end after one step",
            )
            .advise(&[Advice::plain("name the states alike in both columns")])
            .offer(Flags::with("layout", "edges"), "that is meant"));
        }
        Ok(())
    }

    fn finish(mut self, options: &ReadOptions) -> Result<()> {
        let triplets = self.triplets;
        triplets.rowless =
            (0..).zip(&self.has_row).filter(|(_, has)| !**has).map(|(state, _)| state).collect();
        let numbers = self.states.finish(triplets);
        let Some(name) = options.reward.as_ref().filter(|_| self.numbers[1].is_some()) else {
            return Ok(());
        };
        let reward = triplets.declare_reward(name, false);
        for (edge, ..) in &mut self.earnings {
            *edge = edge.map(|state| numbers[state as usize]);
        }
        self.earnings.sort_by_key(|&([from, to], ..)| u64::from(from) << 32 | u64::from(to));
        // Rows that repeat an edge are outcomes of their own, so the edge earns their weighted mean.
        for rows in self.earnings.chunk_by(|a, b| a.0 == b.0) {
            let ([from, to], _, first) = rows[0];
            let mut amount = self.amounts.get(first);
            if rows.iter().any(|row| row.2 != first) {
                let (mut total, mut earned) = (Rational::ZERO, Rational::ZERO);
                for &(_, weight, amount) in rows {
                    let weight = triplets.values.get(weight).to_rational();
                    earned += &weight * self.amounts.get(amount).to_rational();
                    total += weight;
                }
                amount = Exact::from_rational(if total.is_zero() { total } else { earned / total });
            }
            triplets.earn(reward, from, Some(to), amount)?;
        }
        Ok(())
    }
}
