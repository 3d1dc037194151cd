//! Telling an edge list from a matrix, and names from numbers, by the first rows alone.

use super::columns::{Columns, NAME_THEM};
use super::head::{Head, are_distinct, are_near, sums_by};
use super::headings;
use super::layout::Layout;
use super::row::Row;
use super::table::Table;
use super::values::{Kind, rough};
use crate::advice::Advice;
use crate::error::{Error, Result, quoted};
use crate::format::ReadOptions;

const PAIR_THEM: Advice =
    Advice::option("to count its transitions, use {} with the columns ID,TIME,STATE", "layout")
        .set_to("log");
const AS_PAIRS: Advice = Advice::option("for a list of pairs, use {}", "layout").set_to("edges");

/// How to read a table.
pub(super) enum Plan {
    Edges(Columns),
    Matrix(Layout),
}

impl Plan {
    /// The plan that the `options` ask for, or else the only one that fits. What it leaves
    /// unexplained goes to `warnings`.
    pub fn choose(
        table: &Table,
        options: &ReadOptions,
        warnings: &mut Vec<String>,
    ) -> Result<Self> {
        let (head, normalize) = (&Head::of(table), options.setup.normalize);
        let in_order = || Columns::in_order(head, table.is_commented);
        let is_given = !options.columns.is_empty();
        let mut columns = match (options.layout, Columns::named(head)) {
            _ if is_given => Columns::given(head, &options.columns, table.is_commented)?,
            (Some(Layout::Edges), named) => named.unwrap_or_else(in_order),
            (Some(layout), _) => return Ok(Self::Matrix(layout)),
            (None, Some(columns)) if !is_matrix_of(head, columns) => columns,
            (None, _) => match infer(head, in_order(), normalize, warnings)? {
                Self::Edges(columns) => columns,
                matrix => return Ok(matrix),
            },
        };
        let ends = [columns.from, columns.to].map(|at| head.first.cell(at));
        if columns.has_header && Columns::named(head).is_none() {
            if let Some(name) = ends.iter().find(|name| headings::is_of_observer(name))
                && headings::is_of_log(head.first)
            {
                warnings.push(format!(
                    "the column {} is read as states, but this looks like a log; {PAIR_THEM}",
                    quoted(name)
                ));
            } else if !is_given {
                columns = columns.directed(head.first, warnings);
            }
        }
        columns = columns.with_reward(head.first, options.reward.as_deref());
        if !is_given {
            columns = columns.with_weight(head, &options.setup)?;
            warnings.extend(columns.leftovers(head)?);
        }
        let may_be_header = match columns.weight {
            Some(_) => normalize && head.first.cells().eq(["0", "1", "2"]),
            None => head.first.kind(columns.from) == Kind::Text && !columns.first_row_recurs(head),
        };
        if !columns.has_header && may_be_header && !head.body.is_empty() {
            let line = head.first.line;
            warnings.push(format!(
                "line {line} is read as an edge; if it is a header, write from and to in it"
            ));
        }
        Ok(Self::Edges(columns))
    }
}

/// Whether headings such as "source" and "target" are only the names of a matrix's states.
fn is_matrix_of(head: &Head, columns: Columns) -> bool {
    let is_plain_list = columns.weight.is_some() && head.first.kind(0) != Kind::Empty;
    let headings = || head.first.cells().skip(1).filter(|&heading| heading != "0");
    let has_row = head.rows_repeat_header()
        && (head.is_text(0) || headings().any(|at| Kind::of(at).is_numeric()));
    let is_square = fits(head, Layout::NamedColumns) && rows_sum_to_one(head, Layout::NamedColumns);
    let has_chances =
        is_square && headings::find(head.first, "from").is_none() && !head.is_text(columns.from);
    !is_plain_list && (has_row || has_chances) && !head.is_text(columns.to)
}

/// The plan for a table without known headings, which has these `edges` if it is a list.
fn infer(head: &Head, edges: Columns, normalize: bool, warnings: &mut Vec<String>) -> Result<Plan> {
    if head.body.is_empty() && head.first.cells().all(|cell| !Kind::of(cell).is_numeric()) {
        return Err(Error::input("the file has a header and no rows"));
    }
    let (matrix, width) = (matrix_layout(head), head.width - edges.from);
    let data = &head.rows[usize::from(edges.has_header)..];
    let is_name = |kind| matches!(kind, Kind::Integer | Kind::Text);
    let has_names =
        data.iter().all(|row| is_name(row.kind(edges.from)) && is_name(row.kind(edges.to)));
    let has_corner = head.first.kind(0) != Kind::Empty || head.first.kind(1) == Kind::Empty;
    let has_text_targets = (has_corner || edges.from > 0) && head.is_text(edges.to) && width > 1;
    let repeats_names = !are_distinct(data.iter().map(|row| row.cell(edges.from)));
    let may_be_matrix = (!repeats_names && head.rows_repeat_header())
        || (head.len == Some(width + 1) && !head.is_text(head.width - 1));
    if edges.has_header && !may_be_matrix && headings::is_of_log(head.first) {
        // A subject, a time and a state leave no column for the next state.
        let advice = &[PAIR_THEM, NAME_THEM][..if width > 3 { 2 } else { 1 }];
        return Err(
            Error::input("this looks like a log, with one observed state a row").advise(advice)
        );
    }
    if has_text_targets {
        let is_pairs = width == 2 && !edges.has_header && edges.first_row_recurs(head);
        return match width == 3 || is_pairs {
            true => Ok(Plan::Edges(edges)),
            false if width == 2 && !edges.first_row_recurs(head) => {
                let names = [edges.from, edges.to].map(|at| head.first.cell(at)).join(",");
                Err(Error::input(format!(
                    "this looks like an edge list that begins with {}",
                    quoted(&names)
                ))
                .advise(&[
                    Advice::option("if that is its header, give those words to {}", "columns"),
                    Advice::option("if it is an edge, use {}", "layout").set_to("edges"),
                ]))
            }
            false => Err(Error::input("this looks like an edge list").advise(&[NAME_THEM])),
        };
    }
    if edges.from > 0 {
        // Numbered rows are a matrix if there is one for each column.
        let has_headings = (1..3).all(|at| head.first.kind(at) == Kind::Text);
        let is_square =
            head.len == Some(4) && (edges.weight.is_none() || head.first.cell(3).len() == 1);
        let is_list = width == 3
            && has_names
            && has_headings
            && !is_square
            && (repeats_names || edges.weight.is_some());
        return Ok(if is_list { Plan::Edges(edges) } else { Plan::Matrix(matrix) });
    }
    if width == 2
        && has_names
        && !edges.has_header
        && matrix == Layout::NamedColumns
        && !rows_sum_to_one(head, matrix)
    {
        let cause = "these two columns may be an edge list or a matrix";
        if !normalize {
            return Err(Error::input(cause).advise(&[
                AS_PAIRS,
                Advice::option("for a matrix of counts, use {}", "normalize"),
            ]));
        } else if !head.first.cells().eq(["0", "1"]) {
            warnings.push(format!("{cause}, and are read as a matrix; {AS_PAIRS}"));
        }
    }
    let is_clearly_named =
        head.rows_repeat_header() && (1..3).all(|at| head.first.kind(at) == Kind::Text);
    if width != 3 || !has_corner || !has_names || is_clearly_named {
        return Ok(Plan::Matrix(matrix));
    }
    // Of two readings that fit, the sums may rule out one.
    let edges_sum_to_one = are_near(1.0, sums_by(data, 2, |row| row.cell(0)));
    match (fits(head, matrix), edges_sum_to_one, rows_sum_to_one(head, matrix)) {
        (false, ..) => Ok(Plan::Edges(edges)),
        (true, true, false) if !normalize => Ok(Plan::Edges(edges)),
        (true, false, true) if !normalize => Ok(Plan::Matrix(matrix)),
        _ => Err(Error::input("these three columns may be an edge list or a matrix").advise(
            &["edges", matrix.name()].map(|name| Advice::option("use {}", "layout").set_to(name)),
        )),
    }
}

/// Where the names are, if this is a matrix.
fn matrix_layout(head: &Head) -> Layout {
    let headings = || (1..head.width).map(|column| head.first.cell(column));
    let count = |kind| headings().filter(|cell| Kind::of(cell) == kind).count();
    let has_text_header = count(Kind::Text) > count(Kind::Number) * head.width / 2;
    let corner = head.first.kind(0);
    let names_match = head.rows_repeat_header()
        && !corner.is_numeric()
        && count(Kind::Empty) == 0
        && are_distinct(headings())
        && are_distinct(head.column(0));
    let has_row_per_column = head.len.is_none_or(|len| len == head.width + 1);
    if has_text_header {
        let has_numbered_rows = !has_row_per_column && head.counts_rows();
        let has_numeric_names = names_match && head.holds_names(0);
        match corner == Kind::Empty || head.is_text(0) || has_numeric_names || has_numbered_rows {
            true => Layout::Named,
            false => Layout::NamedColumns,
        }
    } else if names_match && head.width > 2 {
        Layout::Named
    } else if head.is_text(0) {
        Layout::NamedRows
    } else if has_row_per_column && head.first_row_can_be_names() {
        Layout::NamedColumns
    } else {
        Layout::Bare
    }
}

fn fits(head: &Head, layout: Layout) -> bool {
    match layout {
        Layout::Named => head.rows_repeat_header() && are_distinct(head.column(0)),
        Layout::NamedColumns => head.len == Some(head.width + 1),
        Layout::NamedRows => head.len == Some(head.width - 1),
        _ => head.len == Some(head.width),
    }
}

fn rows_sum_to_one(head: &Head, layout: Layout) -> bool {
    let sum = |row: &Row| row.cells().skip(layout.names_rows().into()).map(rough).sum();
    are_near(1.0, head.rows.iter().skip(layout.names_columns().into()).map(sum))
}
