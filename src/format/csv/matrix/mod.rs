//! Reading a matrix. Its zeros are dropped as they stream by.

mod margins;
mod sides;

use self::margins::Margins;
use self::sides::{Sides, goes_by_columns};
use super::chronology::leads_to_rows;
use super::column::Column;
use super::headings::Vocabulary;
use super::layout::Layout;
use super::marks::Marks;
use super::names::{in_doubt, require_apart, require_met, require_states};
use super::scan::Row;
use super::states::{ABSENT, IGNORED, States};
use super::stream::Stream;
use super::suspects::Suspects;
use super::table::Table;
use super::values::{self, is_blank};
use crate::advice::Advice;
use crate::chain::{Names, Totals, Triplets, ValueId, listed};
use crate::error::{Error, Result, quoted};

struct Matrix<'a> {
    table: &'a Table<'a>,
    layout: Layout,
    /// Where the file has the numbers, and the rewards.
    sources: Vec<usize>,
    found: &'a Margins,
    /// The columns that are no states.
    margins: &'a [Column<'a>],
    sides: Sides<'a>,
    has_row: Vec<bool>,
    /// Of the weights, and of each reward.
    marks: Marks,
    reward_marks: Vec<Marks>,
    /// The first cell such as `NA` in a row that has numbers, with its line; and whether any cell says 0.
    gap: Option<(String, usize)>,
    has_zero: bool,
    triplets: &'a mut Triplets,
}

pub(super) fn read(
    stream: Stream,
    mut table: Table,
    layout: Layout,
    triplets: &mut Triplets,
) -> Result<String> {
    let is_headed = layout.names_columns();
    let first = usize::from(layout.names_rows());
    table.set_header_rows(if is_headed { table.columns[0].header_rows.max(1) } else { 0 });
    let marks = Marks::new(&table, table.columns[first..].iter().flat_map(Column::data));
    let found = if is_headed { margins::find(&table, layout) } else { Margins::default() };
    let is_margin =
        |column: &mut Column| found.is_reward(column) || found.others.contains(&column.source);
    let last = table.columns.len() - usize::from(table.columns.iter_mut().all(is_margin));
    let margins = Vec::from_iter(table.columns.extract_if(..last, is_margin));
    let columns = &table.columns[first..];
    triplets.hints.places = values::places(columns.iter().flat_map(Column::data));
    triplets.hints.may_be_anything = true;
    triplets.hints.lacks_columns = !table.ignored.is_empty();

    let mut line = table.line();
    let row_names = if layout.names_rows() { table.columns[0].data() } else { &[] };
    let named = if is_headed { columns } else { &[] };
    let sides = Sides::new(States::new(table.options, &[]), named, row_names);
    let mut matrix = Matrix {
        table: &table,
        layout,
        sources: columns.iter().map(|column| column.source).collect(),
        found: &found,
        margins: &margins,
        sides: sides.map_err(|error| error.at_line(line))?,
        has_row: vec![false; columns.len()],
        reward_marks: vec![marks.clone(); found.rewards.len()],
        marks,
        gap: None,
        has_zero: false,
        triplets,
    };
    stream.each_row(&table, |row| {
        line = row.line;
        matrix.state_of(row)?.map_or(Ok(()), |from| matrix.read(row, from))
    })?;
    let rows = matrix.sides.rows.len();
    if rows == 0 || rows < columns.len() && layout != Layout::Named {
        return Err(matrix.not_square(&format!("only {rows} rows")).at_line(line));
    }
    matrix.confirm().map_err(|error| error.at_line(table.line()))?;
    Ok(matrix.finish())
}

impl Matrix<'_> {
    /// The state of the next `row`; none if it is left out.
    fn state_of(&mut self, row: Row) -> Result<Option<u32>> {
        let layout = self.layout;
        let table = self.table;
        let states = &mut self.sides.states;
        let name = if layout.names_rows() { row.cell(table.columns[0].source) } else { "" };
        let position = self.sides.rows.len();
        let is_past = layout != Layout::Named && position == self.sources.len();
        let is_state = || table.options.keeps(name) || states.find(name).is_some();
        let is_total = Vocabulary::TOTAL.has(name) && !is_state();
        let may_be_total = is_past || layout == Layout::Named && position > 0;
        if layout.names_rows() && (states.ignores(name) || is_total && may_be_total) {
            return Ok(None);
        } else if is_past {
            return Err(self.not_square("more rows"));
        } else if !name.is_empty() && self.margins.iter().any(|column| column.first == name) {
            return Err(in_doubt(name, "a measure of the others"));
        } else if row.len() < table.file_width || row.width() > table.file_width {
            let cells = if row.len() < table.file_width { row.len() } else { row.width() };
            let cause =
                format!("the table has {} columns, and this row has {cells}", table.file_width);
            return Err(Error::input(cause));
        }
        if let Some(column) = table.row_labels {
            self.sides.require_in_place(row.cell(column))?;
        }
        let state = if layout.names_rows() { self.sides.state(name) } else { position as u32 };
        match state {
            ABSENT => return Err(Error::input("the name of a state is missing")),
            IGNORED => return Ok(None),
            _ => {}
        }
        self.has_row.resize(self.has_row.len().max(state as usize + 1), false);
        if std::mem::replace(&mut self.has_row[state as usize], true) {
            let error = Error::input(format!("two rows are named {}", quoted(name)));
            return Err(error.hint("if the file holds several matrices, keep only one"));
        }
        self.sides.rows.push(state);
        Ok(Some(state))
    }

    fn not_square(&self, rows: &str) -> Error {
        Error::input(format!("the matrix has {} columns and {rows}", self.sources.len())).advise(&[
            Advice::option("if it is not truncated, say where its names are with {}", "layout"),
            Advice::option("leave out what is no state with {}", "ignore"),
        ])
    }

    /// Reads the `row` of the state `from`.
    fn read(&mut self, row: Row, from: u32) -> Result<()> {
        let setup = &self.table.options.setup;
        let mut gap = None;
        let mut has_numbers = false;
        let mut may_be_left = setup.transpose || setup.rest.is_some();
        for (to, &column) in (0..).zip(&self.sources) {
            match row.cell(column) {
                // NumPy writes the last.
                "0" | "0.0" | "0.000000000000000000e+00" => {
                    has_numbers = true;
                    self.has_zero = true;
                }
                "" => {}
                // The diagonal of rates follows from the rest of its row.
                cell if is_blank(cell) => {
                    gap = gap.or((to != from || !setup.rates).then_some(cell))
                }
                cell => {
                    let place =
                        |error: Error| error.while_in(format_args!("column {}", column + 1));
                    let number = self.marks.read(cell, row.line).map_err(place)?;
                    let weight = self.triplets.weight(&number).map_err(place)?;
                    self.has_zero |= weight == ValueId::ZERO;
                    may_be_left |= to != from && weight != ValueId::ZERO;
                    has_numbers = true;
                    self.triplets.push(from, to, weight, row.line)?;
                }
            }
        }
        match gap {
            Some(cell) if has_numbers => _ = self.gap.get_or_insert((cell.to_owned(), row.line)),
            // Dividing counts by their sum leaves such a row for a state that was never left.
            Some(_) => self.triplets.rowless.push(from),
            None => self.triplets.hints.has_empty_row |= !has_numbers && !setup.transpose,
        }
        for ((name, column), marks) in self.found.rewards.iter().zip(&mut self.reward_marks) {
            let reward = self.triplets.declare_reward(name, true);
            let cell = row.cell(*column);
            let cell = if !may_be_left && is_blank(cell) { "0" } else { cell };
            self.triplets.earn(reward, from, None, marks.reward(cell, row.line)?)?;
        }
        Ok(())
    }

    /// Refuses what the matrix leaves in doubt.
    fn confirm(&self) -> Result<()> {
        let Self { table, has_row, triplets, .. } = self;
        let states = &self.sides.states;
        let setup = &table.options.setup;
        require_met(states, table)?;
        if self.layout == Layout::Named {
            self.sides.require_matched(has_row)?;
        }
        let totals = Totals::of(has_row.len(), triplets.entries(setup.transpose));
        let are_shares = !setup.rates && Totals::are_shares(&totals.rows);

        let corner = table.columns[0].cells[table.columns[0].header_rows.saturating_sub(1)];
        let corner =
            table.side_label.unwrap_or(if self.layout == Layout::Named { corner } else { "" });
        let is_reversed = leads_to_rows(corner, &table.title);
        if is_reversed && !setup.transpose && (!are_shares || Totals::are_shares(&totals.columns)) {
            return Err(goes_by_columns());
        }
        if !are_shares {
            self.require_no_margins(&Suspects::new(states, &totals, triplets))?;
        }
        require_apart(states, has_row, are_shares || setup.rates)?;
        require_states(states, !are_shares, |_| true)?;
        if let Some((cell, line)) = self.gap.as_ref().filter(|_| self.has_zero && !are_shares) {
            let error =
                Error::input(format!("{} is not a number, and other cells say 0", quoted(cell)));
            return Err(error.hint("if it means no transition, write 0").at_line(*line));
        }
        if !are_shares {
            self.marks.require_clear_weights(table)?;
        }
        self.reward_marks.iter().try_for_each(Marks::require_clear)
    }

    /// Refuses a column that the `suspects` show may be no state.
    fn require_no_margins(&self, suspects: &Suspects) -> Result<()> {
        let Self { table, sources, has_row, .. } = self;
        let is_transposed = table.options.setup.transpose;
        if table.options.layout.is_none()
            && self.layout == Layout::Bare
            && sources.len() > 3
            && suspects.is_total(sources.len() - 1)
        {
            let error =
                Error::input("the last column is the sum of the others").hint("remove any totals");
            return Err(error.offer(("layout", "bare"), "it is a state"));
        }
        suspects.require_no_total(0.0)?;
        let is_ending =
            |state: usize| if is_transposed { state >= sources.len() } else { !has_row[state] };
        let is_empty = |at: usize| table.rows.iter().all(|row| row.cell(at).is_empty());
        let is_apart = |state: usize| !is_transposed && state > 0 && is_empty(sources[state] - 1);
        suspects.require_no_measure(is_ending, is_apart)
    }

    fn finish(self) -> String {
        let triplets = self.triplets;
        triplets.first = self.sides.rows[0] as usize;
        triplets.mention(self.has_row.len() as u32 - 1);
        triplets.rowless.extend((0..).zip(self.has_row).filter(|row| !row.1).map(|row| row.0));
        if self.layout != Layout::Bare {
            triplets.names = Names::Listed(self.sides.states.names);
        }
        let (rewards, others): (Vec<_>, Vec<_>) =
            self.margins.iter().partition(|one| self.found.is_reward(one));
        let mut reading = self.layout.describe().to_owned();
        for (role, columns) in [("reward", rewards), ("without", others)] {
            if !columns.is_empty() {
                reading += &format!(" ({role} {})", listed(columns.iter().map(|one| one.first)));
            }
        }
        reading
    }
}
