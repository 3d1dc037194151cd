//! Reading an edge list. With a column of actions it is a decision process.

mod doubts;
mod earnings;
mod process;
mod roles;

use std::cell::LazyCell;

use self::earnings::Earnings;
use self::process::Process;
use self::roles::Roles;
use super::amounts::DecimalMark;
use super::headings::{Vocabulary, plain};
use super::layout::Matching;
use super::marks::Marks;
use super::names::{require_apart, require_met, require_states, states_left};
use super::scan::{Row, Rows};
use super::states::{ABSENT, IGNORED, Key, States};
use super::stream::Stream;
use super::suspects::Suspects;
use super::table::Table;
use super::values::{self, is_word};
use crate::chain::{Totals, Triplets, ValueId};
use crate::error::{Error, Result, quoted};
use crate::format::spellings::{self, Found, Spellings};

/// The rows whose states are fetched together, so that those loads overlap.
const BATCH: usize = 64;
/// Smaller weights often equal the sum of the others by chance.
const LEAST_TOTAL: f64 = 10.0;

/// The two states of a row, and the index of its weight among those of its piece.
type Edge = ([Key; 2], u32);

/// What the rows of a piece say by themselves.
#[derive(Default)]
struct Parsed {
    edges: Vec<Edge>,
    /// The different weights.
    weights: Vec<Found>,
    /// Whether none of them has more than digits at its ends, such as a currency.
    are_bare: bool,
    /// For each reward.
    amounts: Vec<earnings::Parsed>,
}

struct List<'a> {
    table: &'a Table<'a>,
    /// Where the file has the two states, and the weight.
    ends: [usize; 2],
    weight: Option<usize>,
    /// Of the weights.
    marks: Marks,
    states: States<'a>,
    has_row: Vec<bool>,
    earnings: Earnings<'a>,
    process: Option<Process<'a>>,
    /// Of a decision process, these also hold the edges between the states, for the checks of their names.
    triplets: &'a mut Triplets,
}

pub(super) fn read(stream: Stream, table: &Table, triplets: &mut Triplets) -> Result<String> {
    let roles = Roles::choose(table).map_err(|error| error.at_line(table.line()))?;
    let heading = roles.weight.map_or("", |column| column.heading);
    let are_counts = Vocabulary::COUNT.is_in(heading);
    let are_weights =
        are_counts || plain(heading).starts_with("weight") || Vocabulary::AMOUNT.has(heading);
    triplets.reserve(stream.expected_lines);
    triplets.is_counted = roles.weight.is_none();
    triplets.hints.places = values::places(roles.weight.iter().flat_map(|column| column.data()));
    triplets.hints.are_counts = are_counts;
    triplets.hints.are_chances = Vocabulary::WEIGHT.has(heading);
    triplets.hints.may_be_anything = !are_weights;

    let numbers = roles.weight.into_iter().chain(roles.rewards.iter().map(|reward| reward.column));
    let marks = Marks::new(table, numbers.flat_map(|column| column.data()));
    let decimal = marks.decimal;
    let ends = [roles.from.source, roles.to.source];
    let weight = roles.weight.map(|column| column.source);
    let reward_sources = Vec::from_iter(roles.rewards.iter().map(|reward| reward.column.source));
    let parse = |rows: &Rows, Parsed { edges, weights, are_bare, amounts }: &mut Parsed| {
        amounts.resize_with(reward_sources.len(), Default::default);
        for (&column, parsed) in reward_sources.iter().zip(amounts) {
            let mut found = Spellings::new(&mut parsed.found);
            let index = |row| number_index(row, Some(column), decimal, &mut found);
            parsed.indices.clear();
            parsed.indices.extend(rows.iter().map(index));
        }
        let mut found = Spellings::new(weights);
        // A source that repeats the one above, as in most lists, has its key already.
        let mut last = None;
        let mut source = Key::Long;
        edges.clear();
        edges.extend(rows.iter().map(|row| {
            let (text, len) = row.padded(ends[0]);
            let start = text.first_chunk().map(|bytes| u64::from_le_bytes(*bytes));
            let spelling =
                start.filter(|_| len < 8).map(|bits| (bits & !(u64::MAX << (8 * len)), len));
            if spelling.is_none() || spelling != last {
                last = spelling;
                source = Key::of((text, len));
            }
            let target = Key::of(row.padded(ends[1]));
            ([source, target], number_index(row, weight, decimal, &mut found))
        }));
        *are_bare = found.are_bare;
    };
    let mut list = List {
        table,
        ends,
        weight,
        earnings: Earnings::new(&roles.rewards, &marks),
        marks,
        states: States::new(table.options, &[]),
        has_row: Vec::new(),
        process: roles.action.map(|action| Process::new(table.options, action, roles.done)),
        triplets,
    };
    list.states.is_verbatim = table.filter.is_export && table.options.ignore.is_empty();
    stream.read(table, parse, |rows, parsed| list.take(rows, parsed))?;
    if list.states.is_verbatim && !list.states.names.iter().all(|name| name.is_ascii()) {
        list.join_spellings()?;
    }
    list.confirm(&roles)?;
    list.finish().map(|()| roles.describe())
}

/// The index of the number in a `column` of a `row` among those that were `found`, unless it is not kept there.
#[inline(always)]
fn number_index(
    row: Row,
    column: Option<usize>,
    decimal: Option<DecimalMark>,
    found: &mut Spellings,
) -> u32 {
    // The spellings take a point for a decimal mark.
    let is_kept = |&at: &usize| decimal != Some(DecimalMark::Comma) || !row.cell(at).contains('.');
    let Some(column) = column.filter(is_kept) else { return spellings::ABSENT };
    let (text, len) = row.padded(column);
    found.index(text, len, |_| values::parse(row.cell(column), decimal))
}

impl List<'_> {
    fn take(&mut self, rows: &Rows, parsed: &mut Parsed) -> Result<()> {
        let Parsed { edges, weights, are_bare, amounts } = parsed;
        let has_only_edges = self.earnings.is_unused() && self.process.is_none();
        let is_plain = has_only_edges && rows.widest <= self.table.file_width;
        // Once the decimal mark is settled, only a currency can be news.
        let are_clear = *are_bare && self.marks.decimal.is_some();
        for (first, batch) in (0..).step_by(BATCH).zip(edges.chunks(BATCH)) {
            for (keys, _) in batch {
                std::hint::black_box(self.states.small(keys[1]));
            }
            for (index, edge @ ([from, to], weight)) in (first..).zip(batch) {
                // A row of numbered states and a clear weight is not looked at again.
                let line = rows.line(index);
                let ends = (self.states.small(*from), self.states.small(*to));
                let taken = match (ends, weights.get_mut(*weight as usize)) {
                    ((Some(from), Some(to)), Some(found))
                        if is_plain && (are_clear || found.id.is_some()) =>
                    {
                        self.has_row[from as usize] = true;
                        let weight = found.weight(self.triplets);
                        weight.and_then(|weight| self.triplets.push(from, to, weight, line))
                    }
                    _ => self.take_edge(rows.get(index), edge, weights, (index, amounts)),
                };
                taken.map_err(|error| error.at_line(line))?;
            }
        }
        Ok(())
    }

    /// Takes a `row`, whose rewards are at this index of the `amounts` of its piece.
    #[inline(always)]
    fn take_edge(
        &mut self,
        row: Row,
        &(keys, weight): &Edge,
        weights: &mut [Found],
        (index, amounts): (usize, &mut [earnings::Parsed]),
    ) -> Result<()> {
        self.table.require_width(row)?;
        let from = self.states.get(keys[0], || row.cell(self.ends[0]));
        let to = self.states.get(keys[1], || row.cell(self.ends[1]));
        let edge = match from.zip(to) {
            Some((from, to)) if from.max(to) < IGNORED => Some([from, to]),
            _ => self.new_edge(row, keys)?,
        };
        let Some([from, to]) = edge else { return Ok(()) };
        let weight = match (self.weight, weights.get_mut(weight as usize)) {
            (None, _) => ValueId::ONE,
            (_, Some(Found { id: Some(known), .. })) => *known,
            (Some(at), Some(found)) => {
                self.marks.note(row.cell(at), row.line)?;
                found.weight(self.triplets)?
            }
            (Some(at), None) if row.cell(at).is_empty() => {
                return Err(Error::input("the probability is missing"));
            }
            (Some(at), None) => self.triplets.weight(&self.marks.read(row.cell(at), row.line)?)?,
        };
        if weight != ValueId::ZERO {
            let source = match &mut self.process {
                Some(process) => process.take(row, [from, to], weight, self.triplets)?,
                None => from,
            };
            self.earnings.take(row, [source, to], weight, index, amounts)?;
        }
        self.has_row[from as usize] = true;
        self.triplets.push(from, to, weight, row.line)
    }

    /// The states of a row that has a new name, unless the row is left out.
    fn new_edge(&mut self, row: Row, keys: [Key; 2]) -> Result<Option<[u32; 2]>> {
        let cells = [row.cell(self.ends[0]), row.cell(self.ends[1])];
        let is_total = cells.iter().any(|cell| cell.is_empty())
            && row.cells().any(|cell| Vocabulary::TOTAL.has(cell));
        if is_total || self.states.ignores(cells[0]) | self.states.ignores(cells[1]) {
            return Ok(None);
        }
        let edge =
            [self.states.keyed(keys[0], || cells[0]), self.states.keyed(keys[1], || cells[1])];
        self.has_row.resize(self.states.names.len(), false);
        let Some(end) = edge.iter().position(|&state| state == ABSENT) else {
            return Ok(Some(edge));
        };
        let error = Error::input("the name of a state is missing");
        // A spreadsheet leaves a cell empty where it repeats the one above.
        if cells[0].is_empty() && self.weight.is_some() {
            return Err(error.hint("name it in every row, or clear a row that is no transition"));
        }
        Err(error.offer(("ignore", cells[end]), "leave out such rows"))
    }

    /// Makes one state of names that are equal after Unicode normalization, unless the list is a whole
    /// export, in which each of them has a full row.
    fn join_spellings(&mut self) -> Result<()> {
        let count = self.states.names.len();
        let options = self.table.options;
        let (joined, numbers) = self.states.read_anew(0..count as u32);
        let twin = (0..count).find(|&state| numbers[state] as usize != state);
        if let Some(twin) = twin.filter(|_| !self.has_row.contains(&false)) {
            let sums = Totals::of(count, self.triplets.entries(false)).rows;
            if options.matching == Some(Matching::Exact)
                || !options.setup.rates && Totals::are_shares(&sums)
            {
                return Ok(());
            } else if options.setup.rates {
                let name = quoted(&self.states.names[twin]);
                return Err(Error::input(format!(
                    "{name} has two spellings, which may be one state or two"
                ))
                .offer(("match", "loose"), "case, accents and spacing do not count")
                .offer(("match", "exact"), "each spelling is a state of its own"));
            }
        }
        let mut has_row = vec![false; joined.names.len()];
        for (&number, has) in numbers.iter().zip(&self.has_row) {
            has_row[number as usize] |= has;
        }
        self.earnings.renumber(&numbers, self.process.is_some());
        self.triplets.renumber(&numbers);
        self.has_row = has_row;
        self.states = joined;
        Ok(())
    }

    /// Refuses what the list leaves in doubt.
    fn confirm(&self, roles: &Roles) -> Result<()> {
        let Self { table, states, has_row, triplets, .. } = self;
        let options = table.options;
        let setup = &table.options.setup;
        if has_row.is_empty() {
            return Err(Error::input("no row is left"));
        }
        require_met(states, table)?;
        // The states 0 and 1 are those of the first row, which is data if another has them.
        let is_met_again = || triplets.entries(false).skip(1).any(|(from, to, _)| from.min(to) < 2);
        if table.has_header.is_none() && !(is_word(roles.from.first) && is_met_again()) {
            return Err(table.header_in_doubt());
        }
        let confirm_roles = || {
            roles.confirm_rewards(states)?;
            roles.confirm(triplets, has_row.len())
        };
        confirm_roles().map_err(|error| error.at_line(table.line()))?;

        let are_chances = roles.weight.is_some() && !setup.normalizes() && !setup.rates;
        if !(table.filter.is_export && !setup.normalizes() && !has_row.contains(&false)) {
            let are_checked = are_chances && setup.rest.is_none();
            let steps = || triplets.entries(false).map(|(from, to, _)| (from, to));
            let is_left = LazyCell::new(|| states_left(has_row.len(), steps()));
            // One action sums to 1 by itself, so no sum shows that its state is a whole one.
            require_apart(states, has_row, are_checked && self.process.is_none())?;
            require_states(states, !are_checked, |state| is_left[state])?;
        }
        let are_counts = roles.weight.is_some() && setup.normalizes() && self.process.is_none();
        if are_counts && !states.are_small_numbers() {
            let totals = Totals::of(has_row.len(), triplets.entries(setup.transpose));
            Suspects::new(states, &totals, triplets).require_no_total(LEAST_TOTAL)?;
        }
        if !are_chances || setup.rest.is_some() {
            self.marks.require_clear_weights(table)?;
        }
        let is_said = options.layout.is_some() || !options.columns.is_empty();
        let has_sources = has_row.iter().filter(|&&has| has).nth(1).is_some();
        if !is_said && has_sources && !triplets.entries(false).any(|(_, to, _)| has_row[to]) {
            let cause = "no state is both entered and left, so every walk would end after one step";
            let error = Error::input(cause).hint("name the states alike in both columns");
            return Err(error.offer(("layout", "edges"), "that is meant"));
        }
        if let Some(process) = &self.process {
            process.require_clear_actions(states, are_chances)?;
            process.require_ended(states, triplets, self.earnings.earners())?;
        }
        self.earnings.require_clear()
    }

    fn finish(mut self) -> Result<()> {
        let triplets = self.triplets;
        triplets.rowless =
            Vec::from_iter((0..).zip(self.has_row).filter(|row| !row.1).map(|row| row.0));
        let numbers = self.states.finish(triplets);
        self.earnings.renumber(&numbers, self.process.is_some());
        self.earnings.finish(triplets, self.process.is_some())
    }
}
