//! Telling an edge list from a matrix, and names from numbers, by the first rows alone.

use rustc_hash::{FxHashMap, FxHashSet};

use super::columns::Columns;
use super::headings::{self, Vocabulary, directed};
use super::layout::{Layout, Matching};
use super::names::{loose, spellings};
use super::observed;
use super::table::{Table, are_distinct};
use super::values::{Kind, rough};
use crate::advice::Flags;
use crate::chain::Totals;
use crate::error::{Error, Result};
use crate::format::ReadOptions;

/// How to read a table.
pub(super) enum Plan {
    Edges(Columns),
    /// Any names of the rows are in the table's first column.
    Matrix(Layout),
    Observed,
}

impl Plan {
    /// The plan that the `options` ask for, or else the only one that fits.
    pub fn choose(table: &mut Table, options: &ReadOptions) -> Result<Self> {
        let is_log = options.step.is_some()
            || options.dates.is_some()
            || options.columns.iter().any(|name| name == "-");
        table.ignore(options)?;
        if options.layout != Some(Layout::Paths) {
            // A row that is longer than the first is a fault of its own.
            table.drop_columns(&Vec::from_iter(
                (1..table.width()).filter(|&at| table.sources[at] >= table.file_width),
            ));
        }
        let layout = match options.layout {
            Some(layout) => layout,
            None if is_log => Layout::Log,
            None if !options.columns.is_empty() => Layout::Edges,
            None => infer(table, options)?,
        };
        Ok(match layout {
            Layout::Paths | Layout::Log => Self::Observed,
            Layout::Edges => Self::Edges(Columns::choose(table, options)?),
            Layout::Named => Self::Matrix(put_names_first(table, options)),
            layout => Self::Matrix(layout),
        })
    }
}

/// The column that repeats the headings of the columns of numbers, and so names the rows of a matrix.
fn names_column(table: &Table) -> Option<usize> {
    let bare = |name| [name, directed(name).map_or(name, |bare| bare.0)];
    let is_text = Vec::from_iter((0..table.width()).map(|at| table.is_text(at)));
    let headings = (0..table.width()).filter(|&at| !is_text[at] && !table.first()[at].is_empty());
    let headings: FxHashSet<_> =
        headings.flat_map(|at| bare(table.first()[at])).map(loose).collect();
    let is_heading =
        |cell| bare(cell).into_iter().flat_map(spellings).any(|name| headings.contains(&name));
    let matches =
        |at: usize| {
            let corner = table.first()[at];
            let is_at_edge = at < 2 || at + 1 == table.width();
            if !is_text[at]
                && (!is_at_edge || Kind::of(corner).is_numeric() || !table.holds_names(at))
            {
                return None;
            }
            let count = table.column(at).filter(|&cell| is_heading(cell)).count();
            let is_most = 2 * count > table.column(at).count();
            let is_key = are_distinct(table.column(at));
            (if is_text[at] { is_most || count > 0 && is_key } else { is_most && is_key })
                .then_some((is_text[at], count, at))
        };
    (0..table.width()).filter_map(matches).max().map(|best| best.2)
}

/// Moves the names of a matrix's rows to the front, and leaves out row numbers. If the rows go by
/// their order, it leaves out their names too.
fn put_names_first(table: &mut Table, options: &ReadOptions) -> Layout {
    let found = names_column(table);
    let last = table.width() - 1;
    let names = found
        .or_else(|| [0, 1, last].into_iter().find(|&at| at <= last && table.is_text(at)))
        .unwrap_or(0);
    table.move_to_front(names);
    let is_index = |&at: &usize| {
        table.is_index(at)
            || headings::is_subject(table.first()[at]) && table.counts_rows(at)
            || at == 1 && names == 1 && table.first()[0].is_empty() && table.counts_rows(1)
    };
    table.drop_columns(&Vec::from_iter(
        [1, last].into_iter().take(last.min(2)).filter(|_| names > 0).filter(is_index),
    ));
    // pandas gives the heading of the names a row of its own.
    let has_second = table.rows.get(1).is_some_and(|row| {
        row[1..].iter().all(|cell| cell.is_empty()) && !table.first().contains(&row[0])
    });
    table.header_rows = 1 + usize::from(has_second);
    let is_numbered = found.is_none()
        && table.counts_rows(0)
        && !table.first()[1..].iter().all(|cell| Kind::of(cell).is_numeric());
    if is_numbered || options.matching == Some(Matching::Order) {
        table.drop_columns(&[0]);
        return Layout::NamedColumns;
    }
    Layout::Named
}

/// The layout of a table of which the user has said nothing.
fn infer(table: &mut Table, options: &ReadOptions) -> Result<Layout> {
    let (first, width) = (&table.first().to_vec()[..], table.width());
    if table.rows.len() == 1 && first.iter().all(|cell| !Kind::of(cell).is_numeric()) {
        return Err(Error::input("the file has a header and no rows"));
    }
    let texts = Vec::from_iter((0..width).filter(|&at| table.is_text(at)));
    let has_names = names_column(table).is_some();
    if let Some((from, to)) = headings::ends(first).map(|ends| ends[0]) {
        // Words such as "source" and "target" may also be the states of a matrix.
        let is_square = table.has_rows(width + 1) && Totals::are_shares(&row_sums(table, 1, 0));
        let holds_chances = !table.holds_names(from) || !table.holds_names(to);
        let is_list =
            table.is_text(to) || Vocabulary::WEIGHT.find(first).is_some() && !holds_chances;
        if is_list || !(has_names || holds_chances || is_square && first[from] != "from") {
            return Ok(Layout::Edges);
        }
    }
    if has_names {
        return Ok(Layout::Named);
    }
    observed::refuse_lookalike(table)?;
    let index = usize::from(width > 2 && table.is_index(0));
    let is_named_matrix = first[0].is_empty() && !first[1.min(width - 1)].is_empty() && index == 0;
    if !is_named_matrix
        && (texts.len() > 1 && width < 5 + index
            || texts.contains(&(index + 1)) && texts.len() + 3 > width)
    {
        return Ok(Layout::Edges);
    }

    let headings = |kind| first[1..].iter().filter(|cell| Kind::of(cell) == kind).count();
    let has_header = headings(Kind::Text) > headings(Kind::Number) * width / 2;
    let has_row_per_column = !table.is_complete || table.has_rows(width + 1);
    let can_be_header =
        first.iter().all(|cell| Kind::of(cell).is_name()) && are_distinct(first.iter());
    let matrix = if has_header
        && (first[0].is_empty() || !texts.is_empty() || !has_row_per_column && table.counts_rows(0))
        || is_named_matrix
            && table.column(0).all(|cell| Kind::of(cell).is_name())
            && headings(Kind::Integer) == width - 1
            && are_distinct(first.iter())
    {
        Layout::Named
    } else if has_header || texts.is_empty() && has_row_per_column && can_be_header {
        Layout::NamedColumns
    } else if texts.contains(&0) {
        Layout::NamedRows
    } else {
        Layout::Bare
    };
    let ends_hold_names = (index..width.min(index + 2))
        .all(|at| table.holds_names(at) && Kind::of(first[at]) != Kind::Number);
    if !ends_hold_names || !(2..=3).contains(&(width - index)) || is_named_matrix {
        return Ok(matrix);
    }

    // Two or three columns may be either. Their shape may rule out one reading, or else their sums.
    let fits = match matrix {
        Layout::Named => {
            table.has_rows(width)
                && table.counts_rows(0)
                && !Vocabulary::WEIGHT.has(first[width - 1])
        }
        Layout::NamedColumns => table.has_rows(width + 1),
        Layout::NamedRows => table.has_rows(width - 1),
        _ => table.has_rows(width),
    };
    let is_matrix = Totals::are_shares(&row_sums(
        table,
        matrix.names_columns().into(),
        matrix.names_rows().into(),
    ));
    let mut sums = FxHashMap::<_, f64>::default();
    for row in table.rows[usize::from(has_header)..].iter().filter(|_| width - index == 3) {
        *sums.entry(row[index]).or_default() += rough(row[index + 2]);
    }
    let is_list = sums.values().any(|&sum| sum > 0.0)
        && Totals::are_shares(&Vec::from_iter(sums.into_values()));
    let are_free = options.setup.normalizes() || options.setup.rates;
    let is_headed = index > 0
        || first.iter().all(|cell| Kind::of(cell) == Kind::Text)
            && headings::comes_before(first[0], first[1]).is_none()
        || first == ["0", "1"] && are_free;
    match (fits, is_list, is_matrix) {
        (false, ..) => Ok(Layout::Edges),
        (true, true, false) if !are_free => Ok(Layout::Edges),
        (true, false, true) if !are_free || has_header => Ok(matrix),
        (true, false, false) if is_headed && (index > 0 || width == 2) => Ok(matrix),
        _ => Err(Error::input("these columns may be an edge list or a matrix")
            .offer(Flags::with("layout", "edges"), "each row is a transition")
            .offer(Flags::with("layout", matrix.name()), "each row is a state")),
    }
}

/// The sum of each row, without so many rows `above` and columns on the `left`.
fn row_sums(table: &Table, above: usize, left: usize) -> Vec<f64> {
    table.rows[above..].iter().map(|row| row[left..].iter().map(|cell| rough(cell)).sum()).collect()
}
