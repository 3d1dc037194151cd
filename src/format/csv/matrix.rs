//! Reading a matrix. Its zeros are dropped as they stream by.

use rustc_hash::FxHashMap;

use super::headings::{self, Vocabulary, directed};
use super::layout::{Layout, Matching};
use super::margins::{self, Margins};
use super::names::{
    Evidence, in_doubt, loose, mangled, require_apart, require_met, require_states, spellings,
};
use super::scan::Row;
use super::states::{ABSENT, IGNORED, States};
use super::stream::Stream;
use super::table::Table;
use super::values::{self, Kind, Marks, is_blank};
use crate::advice::{Advice, Flags};
use crate::chain::{Names, Totals, Triplets, ValueId, listed};
use crate::error::{Error, Result, quoted};
use crate::format::ReadOptions;
use crate::format::cells::restored;

/// Column `c` of the numbers leads to state `c`.
struct Matrix<'a> {
    layout: Layout,
    /// Where the file has the names of the rows, and the numbers.
    names: usize,
    columns: &'a [usize],
    margins: Margins<'a>,
    /// The cells of a row in the file.
    width: usize,
    states: States<'a>,
    /// See [`direction`].
    row_direction: Option<bool>,
    /// The columns that no row is seen to name exactly, by their loose names; none if two share one.
    unclaimed: FxHashMap<String, Option<u32>>,
    /// The state of each row so far, and whether each state has one.
    rows: Vec<u32>,
    has_row: Vec<bool>,
    /// Of the weights and of the rewards.
    marks: [Marks; 2],
    /// The first cell such as `NA` in a row that has numbers, with its line; and whether any cell says 0.
    gap: Option<(String, usize)>,
    has_zero: bool,
    options: &'a ReadOptions,
    triplets: &'a mut Triplets,
}

pub(super) fn read(
    stream: Stream,
    mut table: Table,
    layout: Layout,
    options: &ReadOptions,
    triplets: &mut Triplets,
) -> Result<String> {
    table.header_rows = table.header_rows.max(layout.names_columns().into());
    let cells = || {
        table.rows[table.header_rows..]
            .iter()
            .flat_map(|row| &row[layout.names_rows().into()..])
            .copied()
    };
    let marks = Marks::new(options.decimal, cells());
    let margins = if layout.names_columns() {
        Margins::take_from(&mut table, layout, options)
    } else {
        Margins::default()
    };
    let first = usize::from(layout.names_rows());
    triplets.hints.places = table.rows[table.header_rows..]
        .iter()
        .flat_map(|row| &row[first..])
        .map(|cell| values::places(cell))
        .max()
        .unwrap_or(0);
    let mut matrix = Matrix {
        layout,
        names: table.sources.first().copied().unwrap_or(0),
        columns: &table.sources[first..],
        margins,
        width: table.file_width,
        states: States::new(options),
        row_direction: None,
        unclaimed: FxHashMap::default(),
        rows: Vec::new(),
        has_row: Vec::new(),
        marks: [marks.clone(), marks],
        gap: None,
        has_zero: false,
        options,
        triplets,
    };
    let mut line = table.line();
    if layout.names_columns() {
        matrix.name_columns(&table).map_err(|error| error.at_line(line))?;
    }
    stream.each_row(&table, |row| {
        line = row.line;
        matrix.read(row)
    })?;
    matrix.require_square().map_err(|error| error.at_line(line))?;
    matrix.confirm(&table).map_err(|error| error.at_line(table.line()))?;
    Ok(matrix.finish())
}

/// Whether most of the `names` have a word for "to", or else most have one for "from".
fn direction<'a>(names: impl Iterator<Item = &'a str>) -> Option<bool> {
    let words = Vec::from_iter(names.map(|name| Some(directed(name)?.1)));
    [true, false]
        .into_iter()
        .find(|&to| 2 * words.iter().filter(|word| **word == Some(to)).count() > words.len())
}

/// A `name` without the word for the `direction` that its side of the matrix has.
fn undirected(name: &str, direction: Option<bool>) -> &str {
    direction.and_then(|to| directed(name).filter(|bare| bare.1 == to)).map_or(name, |bare| bare.0)
}

fn goes_by_columns() -> Error {
    Error::input("the headings say that the matrix leads from its columns to its rows")
        .advise(&[Advice::plain("if it does not, correct them")])
        .offer(Flags::switch("transpose"), "each column is a state that is left")
}

impl Matrix<'_> {
    fn name_columns(&mut self, table: &Table) -> Result<()> {
        let headings = &table.first()[self.layout.names_rows().into()..];
        let mut column_direction = None;
        if self.layout == Layout::Named
            && !table.column(0).any(|name| headings.contains(&name) && !Vocabulary::TOTAL.has(name))
        {
            self.row_direction = direction(table.column(0));
            column_direction = direction(headings.iter().copied());
        }
        if !self.options.setup.transpose
            && (self.row_direction == Some(true) || column_direction == Some(false))
        {
            return Err(goes_by_columns());
        }
        for (column, heading) in (0..).zip(headings) {
            match self.states.state(undirected(heading, column_direction), self.triplets)? {
                ABSENT | IGNORED => {
                    return Err(Error::input(format!(
                        "column {} has no name",
                        self.columns[column as usize] + 1
                    )));
                }
                state if state != column => {
                    return Err(Error::input(format!("two columns are named {}", quoted(heading))));
                }
                _ => {}
            }
        }
        let claimed = Vec::from_iter(
            table
                .column(0)
                .filter_map(|name| self.states.find(undirected(name, self.row_direction))),
        );
        for (column, name) in
            (0..).zip(&self.states.names).filter(|(column, _)| !claimed.contains(column))
        {
            self.unclaimed
                .entry(loose(name))
                .and_modify(|shared| *shared = None)
                .or_insert(Some(column));
        }
        Ok(())
    }

    fn read(&mut self, row: Row) -> Result<()> {
        let Some(from) = self.state_of_row(undirected(row.cell(self.names), self.row_direction))?
        else {
            return Ok(());
        };
        if row.len() < self.width || row.width() > self.width {
            let cells = if row.len() < self.width { row.len() } else { row.width() };
            return Err(Error::input(format!(
                "the table has {} columns, and this row has {cells}",
                self.width
            )));
        }
        self.has_row.resize(self.has_row.len().max(from as usize + 1), false);
        if std::mem::replace(&mut self.has_row[from as usize], true) {
            return Err(Error::input(format!(
                "two rows are named {}",
                quoted(row.cell(self.names))
            ))
            .advise(&[Advice::plain("if the file holds several matrices, keep only one")]));
        }
        self.rows.push(from);
        self.triplets.mention(from);
        let (mut gap, mut has_numbers, mut is_left) = (None, false, false);
        for (to, &column) in (0..).zip(self.columns) {
            match row.cell(column) {
                "0" | "0.0" => (has_numbers, self.has_zero) = (true, true),
                "" => {}
                // The diagonal of rates follows from the rest of its row.
                cell if is_blank(cell) => {
                    gap = gap.or((to != from || !self.options.setup.rates).then_some(cell))
                }
                cell => {
                    let weight = self.marks[0]
                        .read(cell, row.line)
                        .and_then(|number| self.triplets.weight(&number));
                    let weight = weight
                        .map_err(|error| error.while_in(format_args!("column {}", column + 1)))?;
                    self.has_zero |= weight == ValueId::ZERO;
                    is_left |= to != from && weight != ValueId::ZERO;
                    has_numbers = true;
                    self.triplets.push(from, to, weight, row.line)?;
                }
            }
        }
        match gap {
            Some(cell) if has_numbers => {
                _ = self.gap.get_or_insert_with(|| (cell.to_owned(), row.line))
            }
            // Dividing counts by their sum leaves such a row for a state that was never left.
            Some(_) => self.triplets.rowless.push(from),
            None => {}
        }
        let may_be_left =
            is_left || self.options.setup.transpose || self.options.setup.rest.is_some();
        if let Some((column, name)) = self.margins.reward.zip(self.options.reward.as_ref()) {
            let reward = self.triplets.declare_reward(name, true);
            if may_be_left || !is_blank(row.cell(column)) {
                self.triplets.earn(
                    reward,
                    from,
                    None,
                    self.marks[1].reward(row.cell(column), row.line)?,
                )?;
            }
        }
        Ok(())
    }

    /// The state of the next row, which has this `name` if the rows have any; none if it is left out.
    fn state_of_row(&mut self, name: &str) -> Result<Option<u32>> {
        let position = self.rows.len();
        if self.layout.names_rows() {
            let is_total = position > 0
                && Vocabulary::TOTAL.has(name)
                && !self.options.keeps(name)
                && self.states.find(name).is_none();
            if self.states.ignores(name)
                || is_total && (self.layout == Layout::Named || position == self.columns.len())
            {
                return Ok(None);
            }
        }
        if self.layout != Layout::Named && position == self.columns.len() {
            return Err(self.not_square("more rows"));
        } else if !self.layout.names_rows() {
            return Ok(Some(position as u32));
        } else if let Some(column) = self.near_column(name) {
            restored(name).clone_into(&mut self.states.names[column as usize]);
            return Ok(Some(column));
        }
        let reward = self.options.reward.as_deref().filter(|_| self.margins.reward.is_some());
        if self
            .margins
            .left_out
            .iter()
            .copied()
            .chain(reward)
            .any(|heading| heading == name && !name.is_empty())
        {
            return Err(in_doubt(name, "a measure of the others"));
        }
        match self.states.state(name, self.triplets)? {
            ABSENT => Err(Error::input("the name of a state is missing")),
            state => Ok(Some(state)),
        }
    }

    /// The column that has the `name` of the next row in another spelling, if none has it exactly.
    fn near_column(&self, name: &str) -> Option<u32> {
        if self.states.find(name).is_some() || self.options.matching == Some(Matching::Exact) {
            return None;
        }
        // R heads `A+` and `A-` with `A.` and `A..1`, which only their order tells apart.
        let position = self.rows.len();
        let suffix = self
            .states
            .names
            .get(position)
            .filter(|_| position < self.columns.len())
            .and_then(|own| own.strip_prefix(&mangled(name)));
        let is_count = |suffix: &str| {
            suffix.strip_prefix('.').is_some_and(|count| count.parse::<u32>().is_ok())
        };
        let find = |name: &String| self.unclaimed.get(name).copied().flatten();
        suffix
            .filter(|suffix| is_count(suffix) && find(&loose(&mangled(name))).is_some())
            .map(|_| position as u32)
            .or_else(|| spellings(name).iter().find_map(find))
    }

    fn not_square(&self, rows: &str) -> Error {
        Error::input(format!("the matrix has {} columns and {rows}", self.columns.len())).advise(&[
            Advice::option("if it is not truncated, say where its names are with {}", "layout"),
            Advice::option("leave out what is no state with {}", "ignore"),
        ])
    }

    fn require_square(&mut self) -> Result<()> {
        self.has_row.resize(self.states.names.len().max(self.columns.len()), false);
        match self.rows.len() {
            0 => Err(Error::input("no row is left")),
            rows if rows < self.columns.len() && self.layout != Layout::Named => {
                Err(self.not_square(&format!("only {rows} rows")))
            }
            _ => Ok(()),
        }
    }

    /// Refuses what the matrix leaves in doubt.
    fn confirm(&self, table: &Table) -> Result<()> {
        let (options, setup, has_row) = (self.options, &self.options.setup, &self.has_row[..]);
        require_met(&self.states, table, options)?;
        self.require_matched()?;
        let totals = Totals::of(has_row.len(), self.triplets.entries(setup.transpose));
        let is_vouched = !setup.rates && Totals::are_shares(&totals.rows);
        let is_titled = table.titles.last().is_some_and(|title| {
            title[0].is_empty() && title.iter().any(|cell| headings::is_source(cell))
        });
        let is_reversed = is_titled
            || self.layout == Layout::Named
                && headings::begins_with_target(table.rows[table.header_rows - 1][0]);
        if is_reversed && !setup.transpose && (!is_vouched || Totals::are_shares(&totals.columns)) {
            return Err(goes_by_columns());
        }
        if self.layout != Layout::Bare {
            let is_ending = |state: usize| {
                if setup.transpose { state >= self.columns.len() } else { !has_row[state] }
            };
            margins::require_states(
                &self.states.names,
                is_ending,
                &totals,
                self.triplets,
                options,
            )?;
            let evidence = Evidence { has_row, is_checked: is_vouched || setup.rates };
            require_apart(&self.states, &evidence, options)?;
            require_states(
                &self.states,
                &Evidence { is_checked: true, ..evidence },
                |_| true,
                options,
            )?;
        }
        if let Some((cell, line)) = self.gap.as_ref().filter(|_| self.has_zero && !is_vouched) {
            let cause = format!("{} is not a number, and other cells say 0", quoted(cell));
            return Err(Error::input(cause)
                .advise(&[Advice::plain("if it means no transition, write 0")])
                .at_line(*line));
        }
        if !is_vouched
            && setup.rest.is_none()
            && !(setup.rates && table.delimiter == b',' && self.marks[0].doubts_point())
        {
            self.marks[0].require_clear(!setup.rates)?;
        }
        self.marks[1].require_clear(false)
    }

    /// Refuses a row without a column, if a column without a row may be the same state.
    fn require_matched(&self) -> Result<()> {
        let (names, columns) = (&self.states.names, self.columns.len());
        if self.layout != Layout::Named || self.options.matching == Some(Matching::Exact) {
            return Ok(());
        }
        let rowless =
            Vec::from_iter((0..columns).filter(|&column| !self.has_row[column]).take(1000));
        let rows = || self.rows.iter().map(|&state| state as usize).enumerate();
        let are_in_order = rows().all(|(position, state)| state == position || state >= columns);
        let is_unlinked = self.rows.len() > 1 && rows().all(|(_, state)| state >= columns);
        let is_unmatched = |&(_, state): &(usize, usize)| {
            state >= columns
                && !self.options.keep.contains(&names[state])
                && !Vocabulary::START.has(&names[state])
        };
        for (position, state) in rows().filter(is_unmatched).take(1000) {
            let row = loose(&names[state]);
            let may_be_same = |&&column: &&usize| {
                let heading = loose(&names[column]);
                let are_numbers = Kind::of(&row).is_numeric() && Kind::of(&heading).is_numeric();
                let are_alike = row.len().min(heading.len()) > 2
                    && (row.contains(&heading)
                        || heading.contains(&row)
                        || strsim::jaro_winkler(&row, &heading) > 0.85);
                is_unlinked || are_numbers || are_alike || are_in_order && column == position
            };
            let Some(&column) = rowless.iter().find(may_be_same) else { continue };
            let cause = if is_unlinked {
                "no row has the name of a column".to_owned()
            } else {
                format!(
                    "the row {} has no column, and the column {} no row",
                    quoted(&names[state]),
                    quoted(&names[column])
                )
            };
            let mut error =
                Error::input(cause).advise(&[Advice::plain("name the rows and the columns alike")]);
            if self.rows.len() == columns && (are_in_order || Kind::of(&row).is_numeric()) {
                error = error.offer(
                    Flags::with("match", "order"),
                    "the rows are in the order of the columns",
                );
            }
            return Err(error.offer(Flags::with("match", "exact"), "they are different states"));
        }
        Ok(())
    }

    fn finish(self) -> String {
        let triplets = self.triplets;
        triplets.first = self.rows[0] as usize;
        triplets.mention(self.has_row.len() as u32 - 1);
        triplets
            .rowless
            .extend((0..).zip(&self.has_row).filter(|(_, has)| !**has).map(|(state, _)| state));
        if self.layout != Layout::Bare {
            triplets.names = Names::Listed(self.states.names);
        }
        let reward = self
            .options
            .reward
            .as_ref()
            .filter(|_| self.margins.reward.is_some())
            .map(|name| format!("reward {}", quoted(name)));
        let left_out = (!self.margins.left_out.is_empty())
            .then(|| format!("without {}", listed(&self.margins.left_out)));
        match Vec::from_iter(reward.into_iter().chain(left_out))[..] {
            [] => self.layout.describe().to_owned(),
            ref parts => format!("{} ({})", self.layout.describe(), parts.join(", ")),
        }
    }
}
