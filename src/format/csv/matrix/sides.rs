//! Matching the rows of a matrix with its columns, by name. Column `c` of the numbers is state `c`.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::advice::Flags;
use crate::error::{Error, Result, quoted};
use crate::format::cells::restored;
use crate::format::csv::chronology::comes_before;
use crate::format::csv::column::Column;
use crate::format::csv::headings::{Vocabulary, directed, series};
use crate::format::csv::layout::Matching;
use crate::format::csv::loose::{loose, mangled, spellings};
use crate::format::csv::states::{ABSENT, IGNORED, States};
use crate::format::csv::values::is_number;

pub(super) struct Sides<'a> {
    pub states: States<'a>,
    /// The state of each row so far.
    pub rows: Vec<u32>,
    columns: usize,
    /// Whether most names of rows have a word for "to", or else most have one for "from".
    row_direction: Option<bool>,
    /// The columns that no row is seen to name exactly, by their loose names; none if two share one.
    unclaimed: FxHashMap<String, Option<u32>>,
}

fn direction(names: &[&str]) -> Option<bool> {
    let count =
        |to| names.iter().filter(|name| directed(name).is_some_and(|bare| bare.1 == to)).count();
    [true, false].into_iter().find(|&to| 2 * count(to) > names.len())
}

/// A `name` without the word for the `direction` that its side of the matrix has.
fn undirected(name: &str, direction: Option<bool>) -> &str {
    direction.and_then(|to| directed(name).filter(|bare| bare.1 == to)).map_or(name, |bare| bare.0)
}

pub(super) fn goes_by_columns() -> Error {
    Error::input("the headings say that the matrix leads from its columns to its rows")
        .hint("if it does not, correct them")
        .offer("transpose", "each column is a state that is left")
}

impl<'a> Sides<'a> {
    /// Takes the states of any `named` columns, given the first `row_names`.
    pub fn new(mut states: States<'a>, named: &[Column], row_names: &[&str]) -> Result<Self> {
        let headings = Vec::from_iter(named.iter().map(|column| column.first));
        let is_shared = |name: &&str| headings.contains(name) && !Vocabulary::TOTAL.has(name);
        let are_unlike =
            !row_names.is_empty() && !named.is_empty() && !row_names.iter().any(is_shared);
        let row_direction = direction(row_names).filter(|_| are_unlike);
        let column_direction = direction(&headings).filter(|_| are_unlike);
        let is_reversed = row_direction == Some(true) || column_direction == Some(false);
        if is_reversed && !states.options.setup.transpose {
            return Err(goes_by_columns());
        }
        for (number, column) in (0..).zip(named) {
            let cause = match states.state(undirected(column.first, column_direction)) {
                state if state == number => continue,
                ABSENT | IGNORED => {
                    format!("column {} has no name; name it, or clear its cells", column.source + 1)
                }
                _ => format!("two columns are named {}", column.name()),
            };
            return Err(Error::input(cause));
        }
        let claimed =
            row_names.iter().filter_map(|name| states.find(undirected(name, row_direction)));
        let claimed = FxHashSet::from_iter(claimed);
        let mut unclaimed = FxHashMap::default();
        for (column, name) in (0..).zip(&states.names).filter(|name| !claimed.contains(&name.0)) {
            let entry = unclaimed.entry(loose(name));
            entry.and_modify(|shared| *shared = None).or_insert(Some(column));
        }
        Ok(Self { states, rows: Vec::new(), columns: named.len(), row_direction, unclaimed })
    }

    /// The state of the next row, which has this `name`.
    pub fn state(&mut self, name: &str) -> u32 {
        let name = undirected(name, self.row_direction);
        let is_exact = self.states.options.matching == Some(Matching::Exact);
        let is_new = !is_exact && self.states.find(name).is_none();
        let Some(column) = is_new.then(|| self.near_column(name)).flatten() else {
            return self.states.state(name);
        };
        self.states.names[column as usize] = restored(name).into();
        column
    }

    /// Refuses to take the next row by its position, if its `name` is that of another column.
    pub fn require_in_place(&self, name: &str) -> Result<()> {
        let column = self.states.find(name).or_else(|| self.near_column(name));
        if column.is_some_and(|column| column < IGNORED && column as usize != self.rows.len()) {
            let cause = format!(
                "cannot go by order, since the row {} has its column elsewhere",
                quoted(name)
            );
            return Err(Error::input(cause)
                .of_option("match")
                .hint("leave it out, and name the rows and the columns alike"));
        }
        Ok(())
    }

    /// The column that has the `name` of the next row in another spelling.
    fn near_column(&self, name: &str) -> Option<u32> {
        // R heads `A+` and `A-` with `A.` and `A..1`, which only their order tells apart.
        let own = self.states.names[..self.columns].get(self.rows.len());
        let count = own.and_then(|own| own.strip_prefix(&mangled(name))?.strip_prefix('.'));
        if count.is_some_and(|count| count.parse::<u32>().is_ok()) {
            return Some(self.rows.len() as u32);
        }
        spellings(name).iter().find_map(|name| *self.unclaimed.get(name)?)
    }

    /// Refuses a row without a column, if a column without a row may be the same state.
    pub fn require_matched(&self, has_row: &[bool]) -> Result<()> {
        /// The rows and the columns that are compared.
        const MOST: usize = 1000;
        let names = &self.states.names;
        let options = self.states.options;
        let columns = self.columns;
        let rowless = Vec::from_iter((0..columns).filter(|&column| !has_row[column]).take(MOST));
        let rows = || self.rows.iter().map(|&state| state as usize).enumerate();
        let are_in_order = rows().all(|(position, state)| state == position || state >= columns);
        let is_unlinked = self.rows.len() > 1 && rows().all(|(_, state)| state >= columns);
        let is_meant = |name: &str| {
            options.keep.iter().any(|kept| kept == name)
                || Vocabulary::START.has(name)
                || options.matching == Some(Matching::Exact)
        };
        for (position, state) in
            rows().filter(|row| row.1 >= columns && !is_meant(&names[row.1])).take(MOST)
        {
            let row = loose(&names[state]);
            let may_be_same = |&&column: &&usize| {
                is_unlinked
                    || are_in_order && column == position
                    || are_alike(&row, &loose(&names[column]))
            };
            let Some(&column) = rowless.iter().find(may_be_same) else { continue };
            let [name, heading] = [state, column].map(|state| quoted(&names[state]));
            let cause = format!("the row {name} has no column, and the column {heading} no row");
            let mut error = Error::input(cause).hint("name the rows and the columns alike");
            if self.rows.len() == columns && (are_in_order || is_number(&row)) {
                // Names such as `forest 2010` and `forest 2020` also give the direction.
                let has_year = series(&names[state]).1.iter().any(|&year| year > 1000);
                let is_reversed = is_unlinked
                    && has_year
                    && comes_before(&names[column], &names[state]) == Some(true);
                let transpose =
                    (is_reversed && !options.setup.transpose).then(|| "transpose".into());
                let flags = Flags::from(("match", "order")).and(transpose);
                error = error.offer(flags, "the rows are in the order of the columns");
            }
            return Err(error.offer(("match", "exact"), "they are different states"));
        }
        Ok(())
    }
}

fn are_alike(one: &str, other: &str) -> bool {
    let is_part = one.contains(other) || other.contains(one);
    let are_near = is_part || strsim::jaro_winkler(one, other) > 0.85;
    is_number(one) && is_number(other) || one.len().min(other.len()) > 2 && are_near
}
