//! A walk in each row: a state a cell, or `a > b > c` in one cell.

use super::counts::Counts;
use super::records::{Records, column, no_column};
use crate::advice::Advice;
use crate::chain::listed;
use crate::error::{Error, Result, quoted};
use crate::format::csv::headings;
use crate::format::csv::row::Row;
use crate::format::csv::values::Kind;
use crate::format::options::ReadOptions;
use crate::number::Exact;

const PATH_HEADINGS: [&str; 6] = ["path", "paths", "journey", "sequence", "walk", "states"];

pub(super) fn read(
    mut records: Records,
    options: &ReadOptions,
    counts: &mut Counts<'_>,
) -> Result<String> {
    let mut rows = Vec::new();
    while rows.len() < 80 && records.next()? {
        rows.push(records.row.clone());
    }
    let first = rows.first().ok_or_else(|| Error::input("the file is empty"))?.clone();
    let given = options
        .columns
        .iter()
        .map(|name| column(&first, name).ok_or_else(|| no_column(&first, name)))
        .collect::<Result<Vec<_>>>()?;
    let arrows = rows.iter().find_map(|row| {
        row.cells().position(|cell| {
            cell.get(1..).is_some_and(|rest| rest.contains('>')) && !cell.ends_with('>')
        })
    });
    let walks = match (arrows.filter(|_| records.has_arrows), &given[..]) {
        (Some(_), [_, _, _, ..]) => {
            return Err(
                Error::input("takes PATH or PATH,COUNT for paths in one cell").of_option("columns")
            );
        }
        (Some(found), _) => Walks::InCell {
            path: given.first().copied().unwrap_or(found),
            count: given.get(1).copied(),
        },
        (None, []) => Walks::ByCell(None),
        (None, _) => Walks::ByCell(Some(given.clone())),
    };
    let is_named = options.columns.iter().any(|name| name.parse::<usize>().is_err());
    let (has_header, walks) = match walks {
        Walks::InCell { path, count } => {
            let is_heading = |at: usize| {
                first.kind(at) == Kind::Text
                    && rows[1..].iter().all(|row| row.kind(at).is_numeric())
            };
            let has_header = !first.cell(path).contains('>')
                && (is_named
                    || PATH_HEADINGS.contains(&&*first.cell(path).to_lowercase())
                    || (0..first.len()).any(is_heading));
            let is_unused = |&at: &usize| {
                at != path
                    && Some(at) != count
                    && rows.iter().any(|row| !row.cell(at).is_empty())
                    && !options.ignore.iter().any(|name| name == first.cell(at))
            };
            let unused = Vec::from_iter((0..first.len()).filter(is_unused).map(|at| {
                if has_header { first.cell(at).to_owned() } else { (at + 1).to_string() }
            }));
            if given.is_empty() && !unused.is_empty() {
                let advice = Advice::option(
                    "to count each as often as one says, give PATH,COUNT to {}",
                    "columns",
                );
                counts.triplets.warnings.push(format!(
                    "each path counts once, and these columns are not used: {}; {advice}",
                    listed(unused)
                ));
            }
            (has_header, walks)
        }
        Walks::ByCell(given) => {
            // A header shares no word with the rows below it, or begins with the heading of their labels.
            let recurs = |cell: &str| {
                !cell.is_empty()
                    && rows[1..].iter().any(|row| row.cells().any(|other| other == cell))
            };
            let is_widest = rows.iter().all(|row| row.len() <= first.len());
            let has_header = is_named
                || (rows.len() > 2
                    && is_widest
                    && (!first.cells().any(recurs)
                        || first.cell(0).is_empty()
                        || (headings::is_of_observer(first.cell(0)) && !recurs(first.cell(0)))));
            let is_label = |at: usize| {
                has_header
                    && (options.ignore.iter().any(|name| name == first.cell(at))
                        || (at == 0
                            && (first.cell(0).is_empty()
                                || headings::is_of_observer(first.cell(0)))))
            };
            let labels = Vec::from_iter((0..first.len()).filter(|&at| is_label(at)));
            if has_header && given.is_none() {
                let skipped = if labels.is_empty() {
                    String::new()
                } else {
                    format!(
                        ", and these columns as no states: {}",
                        listed(labels.iter().map(|&at| first.cell(at)))
                    )
                };
                counts
                    .triplets
                    .warnings
                    .push(format!("line {} is read as a header{skipped}", first.line));
            }
            (
                has_header,
                Walks::ByCell(given.or_else(|| {
                    has_header.then(|| (0..first.len()).filter(|at| !labels.contains(at)).collect())
                })),
            )
        }
    };
    let (mut walk, mut width) = (Vec::new(), has_header.then_some(first.len()));
    width.take_if(|_| matches!(walks, Walks::InCell { .. }));
    let mut count = |row: &Row| match width.filter(|&width| row.width() > width) {
        Some(width) => {
            Err(Error::input(format!("this row has {} cells, and the header {width}", row.width()))
                .at_line(row.line))
        }
        None => walks.count(row, &mut walk, counts).map_err(|error| error.at_line(row.line)),
    };
    rows[usize::from(has_header)..].iter().try_for_each(&mut count)?;
    while records.next()? {
        count(&records.row)?;
    }
    if has_header
        && matches!(walks, Walks::ByCell(_))
        && !is_named
        && first.cells().any(|cell| Kind::of(cell) == Kind::Text && counts.knows(cell))
    {
        return Err(Error::input("this line was taken for a header, but names a state of a later walk; put a header above it").at_line(first.line));
    }
    Ok(if matches!(walks, Walks::InCell { .. }) {
        "paths, one in a cell"
    } else {
        "paths, a state in each cell"
    }
    .to_owned())
}

/// Where a row has its walk.
enum Walks {
    InCell {
        path: usize,
        count: Option<usize>,
    },
    /// In these columns, or in all.
    ByCell(Option<Vec<usize>>),
}

impl Walks {
    /// `walk` is scratch space.
    fn count(&self, row: &Row, walk: &mut Vec<Option<u32>>, counts: &mut Counts<'_>) -> Result<()> {
        walk.clear();
        let mut add = |cell: &str| counts.state(cell).map(|state| walk.push(state));
        let mut times = 1;
        match self {
            Self::ByCell(None) => row.cells().try_for_each(add)?,
            Self::ByCell(Some(columns)) => columns.iter().try_for_each(|&at| add(row.cell(at)))?,
            Self::InCell { path, count } => {
                let cell = row.cell(*path);
                cell.split(if cell.contains("->") { "->" } else { ">" })
                    .try_for_each(|name| add(name.trim()))?;
                if let Some(cell) = count.map(|at| row.cell(at)) {
                    let number = cell
                        .parse::<Exact>()
                        .ok()
                        .and_then(|number| number.to_count())
                        .filter(|_| !cell.contains('.') || cell.ends_with(".0"));
                    times = number.ok_or_else(|| {
                        Error::input(format!(
                            "the count {} is not a plain whole number",
                            quoted(cell)
                        ))
                    })?;
                }
            }
        }
        if walk
            .chunk_by(|a, b| a.is_some() == b.is_some())
            .filter(|run| run[0].is_some())
            .nth(1)
            .is_some()
        {
            counts.first_gap.get_or_insert(row.line);
        }
        counts.add(walk.iter().copied(), times)
    }
}
