//! A walk in each row: a state a cell, or `a > b > c` in one cell.

use rustc_hash::{FxHashMap, FxHashSet};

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
    // A title has a cell to itself, and is no walk.
    let titles = rows.iter().position(|row| row.width() > 1 || row.cell(0).contains('>'));
    let titles = titles.filter(|&titles| {
        let (titles, table) = rows.split_at(titles);
        table[0].width() > 1 && titles.iter().all(|title| !occurs(title.cell(0), table, 0))
    });
    let rows = &rows[titles.unwrap_or(0)..];
    let first = rows.first().ok_or_else(|| Error::input("the file is empty"))?;
    let given = options
        .columns
        .iter()
        .map(|name| column(first, name).ok_or_else(|| no_column(first, name)))
        .collect::<Result<Vec<_>>>()?;
    let is_named = options.columns.iter().any(|name| name.parse::<usize>().is_err());
    let head = Head { rows, given, is_named, ignored: &options.ignore };
    let warnings = &mut counts.triplets.warnings;
    let (has_header, walks) = match head.path_column(records.has_arrows) {
        Some((path, separator)) => head.in_cell(path, separator, warnings)?,
        None => head.by_cell(warnings),
    };
    let is_by_cell = !matches!(walks, Walks::InCell { .. });
    let has_width = has_header && is_by_cell || matches!(walks, Walks::Down(_));
    let (mut walk, width) = (Vec::new(), has_width.then_some(first.len()));
    let mut count = |row: &Row| match width.filter(|&width| row.width() > width) {
        Some(width) => {
            let first = if has_header { "header" } else { "first" };
            Err(Error::input(format!(
                "this row has {} cells, and the {first} {width}",
                row.width()
            ))
            .at_line(row.line))
        }
        None => walks.count(row, &mut walk, counts).map_err(|error| error.at_line(row.line)),
    };
    rows[usize::from(has_header)..].iter().try_for_each(&mut count)?;
    while records.next()? {
        count(&records.row)?;
    }
    if has_header
        && is_by_cell
        && !is_named
        && first.cells().any(|cell| Kind::of(cell) == Kind::Text && counts.knows(cell))
    {
        let cause = "this line was taken for a header, but names a state of a later walk; \
            put a header above it";
        return Err(Error::input(cause).at_line(first.line));
    }
    Ok(match walks {
        Walks::InCell { .. } => "paths, one in a cell",
        Walks::Down(_) => {
            counts.add(walk.into_iter(), 1).map(|()| "one path, a state in each row")?
        }
        _ => "paths, a state in each cell",
    }
    .to_owned())
}

/// Whether any of the `rows` has this `cell`, from column `first` on.
fn occurs(cell: &str, rows: &[Row], first: usize) -> bool {
    !cell.is_empty() && rows.iter().any(|row| row.cells().skip(first).any(|other| other == cell))
}

/// A heading without its number, which states may have, as in `week1`.
fn stem(heading: &str) -> String {
    headings::plain(heading).replace(char::is_numeric, "")
}

/// The first rows, and what the options say of their columns.
struct Head<'a> {
    rows: &'a [Row],
    given: Vec<usize>,
    is_named: bool,
    ignored: &'a [String],
}

impl Head<'_> {
    /// The column that has a whole walk in each cell, and what separates its states.
    fn path_column(&self, has_arrows: bool) -> Option<(usize, &'static str)> {
        let is_path = |cell: &str| {
            cell.get(1..).is_some_and(|rest| rest.contains('>')) && !cell.ends_with('>')
        };
        let arrows = self.rows.iter().find_map(|row| row.cells().position(is_path));
        match (arrows.filter(|_| has_arrows), &self.given[..]) {
            (Some(found), given) => Some((given.first().copied().unwrap_or(found), ">")),
            (None, &[path, count]) => {
                let is_list = |row: &Row| row.cell(path).contains(',');
                let are_counts = self.rows[1..].iter().all(|row| row.kind(count).is_numeric());
                (are_counts && self.rows.iter().any(is_list)).then_some((path, ","))
            }
            (None, _) => None,
        }
    }

    /// Whether there is a header, and the walks.
    fn in_cell(
        &self,
        path: usize,
        separator: &'static str,
        warnings: &mut Vec<String>,
    ) -> Result<(bool, Walks)> {
        let (first, body, count) = (&self.rows[0], &self.rows[1..], self.given.get(1).copied());
        if self.given.len() > 2 {
            let error = Error::input("takes PATH or PATH,COUNT for paths in one cell");
            return Err(error.of_option("columns"));
        }
        let is_heading = |at: usize| {
            first.kind(at) == Kind::Text && body.iter().all(|row| row.kind(at).is_numeric())
        };
        let has_header = !first.cell(path).contains(separator)
            && (self.is_named
                || PATH_HEADINGS.contains(&&*first.cell(path).to_lowercase())
                || (0..first.len()).any(is_heading));
        let is_unused = |&at: &usize| {
            at != path
                && self.rows.iter().any(|row| !row.cell(at).is_empty())
                && !self.ignored.iter().any(|name| name == first.cell(at))
        };
        let name = |at| if has_header { first.cell(at).to_owned() } else { (at + 1).to_string() };
        let unused = Vec::from_iter((0..first.len()).filter(is_unused).map(name));
        if self.given.is_empty() && !unused.is_empty() {
            let advice = "to count each as often as one says, give PATH,COUNT to {}";
            warnings.push(format!(
                "each path counts once, and these columns are not used: {}; {}",
                listed(unused),
                Advice::option(advice, "columns")
            ));
        }
        Ok((has_header, Walks::InCell { path, separator, count }))
    }

    fn by_cell(&self, warnings: &mut Vec<String>) -> (bool, Walks) {
        let (first, rest) = (&self.rows[0], &self.rows[1..]);
        // A header shares no word with the rows below it, or begins with the heading of their labels.
        let recurs = |cell: &str| occurs(cell, rest, 0);
        let has_header = self.is_named
            || (rest.len() > 1
                && rest.iter().all(|row| row.len() <= first.len())
                && (!first.cells().any(recurs)
                    || first.cell(0).is_empty()
                    || (headings::is_of_observer(first.cell(0)) && !recurs(first.cell(0)))));
        let down = |columns: Vec<usize>| match columns[..] {
            [only] => Walks::Down(only),
            _ => Walks::Across(columns),
        };
        if !self.given.is_empty() {
            return (has_header, down(self.given.clone()));
        }
        let labels = (0..first.len() - 1).take_while(|&at| self.has_labels(at, has_header)).count();
        if !has_header {
            let names = || listed((1..=labels).map(|at| at.to_string()));
            warnings.extend(
                (labels > 0).then(|| format!("these columns are read as IDs: {}", names())),
            );
            let is_list = self.rows.iter().all(|row| row.width() == labels + 1);
            return (false, if is_list { Walks::Down(labels) } else { Walks::From(labels) });
        }
        let is_ignored = |at: usize| self.ignored.iter().any(|name| name == first.cell(at));
        let mut stems = FxHashMap::<_, usize>::default();
        first.cells().for_each(|heading| *stems.entry(stem(heading)).or_default() += 1);
        let is_alone = |at: usize| stems[&stem(first.cell(at))] == 1;
        let is_label =
            |at: usize| at < labels || headings::has_word(first.cell(at), "id") && is_alone(at);
        let (skipped, columns): (Vec<_>, Vec<_>) =
            (0..first.len()).partition(|&at| is_label(at) || is_ignored(at));
        let odd =
            Vec::from_iter(columns.iter().filter(|&&at| is_alone(at)).map(|&at| first.cell(at)));
        if !odd.is_empty() && 2 * odd.len() < columns.len() {
            let advice = Advice::option("if they are none, name them in {}", "ignore");
            warnings
                .push(format!("these columns are read as states too: {}; {advice}", listed(odd)));
        }
        let skipped = Vec::from_iter(skipped.into_iter().map(|at| first.cell(at)));
        warnings.push(match &skipped[..] {
            [] | [""] => format!("line {} is read as a header", first.line),
            _ => format!(
                "line {} is read as a header, and these columns as no states: {}",
                first.line,
                listed(skipped)
            ),
        });
        (true, down(columns))
    }

    /// Whether the column `at` tells the walks apart, by its heading or because it does nothing else.
    fn has_labels(&self, at: usize, has_header: bool) -> bool {
        let (first, body) = (&self.rows[0], &self.rows[usize::from(has_header)..]);
        let (heading, last) = (first.cell(at), first.cell(first.len() - 1));
        let stands_apart = has_header && stem(heading) != stem(last);
        let cells = FxHashSet::from_iter(body.iter().map(|row| row.cell(at)));
        let states = || cells.iter().filter(|cell| occurs(cell, body, at + 1)).count();
        let counts_up =
            body.iter().zip(1..).all(|(row, number)| row.cell(at).parse() == Ok(number));
        has_header && heading.is_empty()
            || stands_apart && headings::is_of_observer(heading)
            || cells.len() == body.len()
                && (stands_apart && (counts_up || states() == 0)
                    || body.len() >= 10 && 2 * states() < body.len())
    }
}

/// Where a row has its walk.
enum Walks {
    InCell {
        path: usize,
        separator: &'static str,
        count: Option<usize>,
    },
    /// In these columns.
    Across(Vec<usize>),
    /// In this column and all later ones.
    From(usize),
    /// The only walk runs down this column.
    Down(usize),
}

impl Walks {
    /// `walk` is scratch space, or gathers the only walk.
    fn count(&self, row: &Row, walk: &mut Vec<Option<u32>>, counts: &mut Counts<'_>) -> Result<()> {
        let mut add = |cell: &str| counts.state(cell).map(|state| walk.push(state));
        let mut times = 1;
        match *self {
            Self::Down(at) => {
                add(row.cell(at))?;
                counts.first_gap =
                    counts.first_gap.or(walk[walk.len() - 1].is_none().then_some(row.line));
                return Ok(());
            }
            Self::From(first) => row.cells().skip(first).try_for_each(add)?,
            Self::Across(ref columns) => columns.iter().try_for_each(|&at| add(row.cell(at)))?,
            Self::InCell { path, separator, count } => {
                let cell = row.cell(path);
                cell.split(if cell.contains("->") { "->" } else { separator })
                    .try_for_each(|name| add(name.trim()))?;
                if let Some(cell) = count.map(|at| row.cell(at)) {
                    // `1.500` may have a mark between thousands.
                    let is_clear =
                        !cell.contains('.') || cell.ends_with(".0") || cell.contains(['e', 'E']);
                    let number = cell.parse::<Exact>().ok().and_then(|number| number.to_count());
                    times = number.filter(|_| is_clear).ok_or_else(|| {
                        Error::input(format!(
                            "the count {} is not a plain whole number",
                            quoted(cell)
                        ))
                    })?;
                }
            }
        }
        let mut runs = walk.chunk_by(|a, b| a.is_some() == b.is_some());
        if runs.by_ref().any(|run| run[0].is_some()) && runs.any(|run| run[0].is_some()) {
            counts.first_gap.get_or_insert(row.line);
        }
        counts.add(walk.drain(..), times)
    }
}
