//! A walk in each row: a state a cell, or `a > b > c` in one cell.

use rustc_hash::FxHashSet;

use super::counts::{Counts, GAPS};
use super::dates;
use crate::advice::{Advice, Flags};
use crate::chain::{Triplets, listed};
use crate::error::{Error, Result, quoted};
use crate::format::ReadOptions;
use crate::format::csv::headings::{Vocabulary, is_subject, series};
use crate::format::csv::scan::Row;
use crate::format::csv::states::{Key, States};
use crate::format::csv::stream::Stream;
use crate::format::csv::table::{Table, are_distinct};
use crate::format::csv::values::{Kind, Marks};

/// What stands between the states of a walk in one cell. The arrows need no heading to show that.
const ARROWS: [&str; 4] = ["->", "=>", "→", ">"];
const SEPARATORS: [&str; 6] = [",", ";", "|", " - ", "-", " "];

/// Where a row has its walk.
pub(super) enum Walks {
    /// Several `counts` are those of the endings that their headings name.
    InCell { path: usize, separator: &'static str, counts: Vec<usize> },
    /// In these columns. If there is just one, the only walk runs down it.
    InColumns(Vec<usize>),
}

impl Walks {
    /// None if the table is a log.
    pub fn choose(table: &mut Table, options: &ReadOptions) -> Result<Option<Self>> {
        let given = table.given(&options.columns)?;
        let holds = |at: usize, mark: &str| {
            table.rows.iter().any(|row| {
                row[at].split_once(mark).is_some_and(|(before, after)| {
                    !before.trim().is_empty() && !after.trim().is_empty()
                })
            })
        };
        let is_listed = |at: usize| {
            Vocabulary::PATH.has(table.first()[at])
                || given.len() > 1 && given[1..].iter().all(|&count| !table.is_text(count))
        };
        let separator = |at: usize| {
            ARROWS
                .into_iter()
                .chain(SEPARATORS.into_iter().filter(|&mark| {
                    Vocabulary::PATH.has(table.first()[at]) || mark == "," && is_listed(at)
                }))
                .find(|mark| holds(at, mark))
        };
        let in_cell = (0..table.width())
            .filter(|at| given.first().is_none_or(|path| path == at))
            .find_map(|at| Some((at, separator(at)?)));
        let by_heading = given
            .first()
            .filter(|&&at| given.len() > 1 && Vocabulary::PATH.has(table.first()[at]))
            .map(|&at| (at, ">"));
        match in_cell.or(by_heading) {
            Some((path, separator)) => {
                Self::in_cell(table, path, separator, &given, options).map(Some)
            }
            None => Self::by_cell(table, given, options),
        }
    }

    fn in_cell(
        table: &mut Table,
        path: usize,
        separator: &'static str,
        given: &[usize],
        options: &ReadOptions,
    ) -> Result<Self> {
        let first = table.first().to_vec();
        let others = Vec::from_iter((0..table.width()).filter(|&at| at != path));
        let is_over_numbers = |&at: &usize| Kind::of(first[at]) == Kind::Text && !table.is_text(at);
        if !first[path].contains(separator) || Vocabulary::PATH.has(first[path]) {
            let recurs = table
                .column(path)
                .any(|cell| cell.split(separator).any(|name| name.trim() == first[path]));
            if Vocabulary::PATH.is_in(first[path])
                || others.iter().any(|at| is_over_numbers(at) || is_subject(first[*at]))
            {
                table.header_rows = 1;
            } else if table.header_rows == 0 && !recurs && !options.keeps(first[path]) {
                return Err(header_or_walk(&first[path..=path]));
            }
        }
        if let [_, counts @ ..] = given {
            if counts.len() > 1 && table.header_rows == 0 {
                return Err(Error::input(
                    "takes several counts only under headings, which name their endings",
                )
                .of_option("columns"));
            }
            return Ok(Self::InCell { path, separator, counts: counts.to_vec() });
        }
        let is_label = |at: usize| {
            table.is_index(at)
                || is_subject(first[at])
                || dates::fill(table, at)
                || table.header_rows == 0 && at < path && are_distinct(table.column(at))
        };
        let unused = Vec::from_iter(others.into_iter().filter(|&at| !is_label(at)));
        let counts = Vec::from_iter(unused.iter().copied().filter(|&at| !table.is_text(at)));
        let is_count = |at: usize| {
            Vocabulary::COUNT.has(first[at])
                || Vocabulary::SUBJECT.has(first[at].trim_end_matches('s'))
        };
        let is_outcome =
            |&at: &usize| table.is_text(at) && table.column(at).collect::<FxHashSet<_>>().len() > 1;
        if !unused.iter().any(is_outcome)
            && counts.len() < 2
            && counts.iter().all(|&at| is_count(at))
        {
            return Ok(Self::InCell { path, separator, counts });
        }
        let names = Vec::from_iter(unused.iter().take(8).map(|&at| table.name(at))).join(", ");
        let mut error =
            Error::input(format!("the paths may be counted or ended by the columns {names}"));
        if counts.len() > 1 && table.header_rows > 0 {
            let endings = counts.iter().copied().filter(|&at| !Vocabulary::MONEY.is_in(first[at]));
            error = error.offer(
                table.picking([path].into_iter().chain(endings)),
                "each counts the walks that have the ending of its name",
            );
        }
        for &at in counts.iter().take(8).filter(|&&at| counts.len() == 1 || is_count(at)) {
            error = error.offer(
                table.picking([path, at]),
                format_args!("{} counts the walks", table.name(at)),
            );
        }
        Err(error.offer(table.picking([path]), "each path is one whole walk"))
    }

    fn by_cell(
        table: &mut Table,
        given: Vec<usize>,
        options: &ReadOptions,
    ) -> Result<Option<Self>> {
        let (first, width) = (table.first().to_vec(), table.width());
        if table.delimiter == b' ' && width == 2 && table.column(1).any(str::is_empty) {
            return Err(Error::input("the spaces may lie between states or within their names")
                .advise(&[Advice::plain("put commas between the states, or quotes around them")]));
        }
        if table.header_rows == 0 && has_header(table, options)? {
            table.header_rows = 1;
        }
        if let [_] = given[..]
            && table.header_rows > 0
            && (0..width).any(|at| is_subject(first[at]) && !are_distinct(table.column(at)))
        {
            return Err(Error::input("this looks like a log of several subjects")
                .offer(Flags::with("layout", "log"), "in place of paths"));
        } else if !given.is_empty() {
            return Ok(Some(Self::InColumns(given)));
        }
        let values = Vec::from_iter((0..width).map(|at| {
            FxHashSet::from_iter(
                table.rows[table.header_rows..]
                    .iter()
                    .map(|row| row[at])
                    .filter(|cell| Kind::of(cell) != Kind::Empty),
            )
        }));
        let rows = table.rows.len() - table.header_rows;
        let is_key = |at: usize| {
            values[at].len() == rows
                && (0..width).all(|other| other == at || values[at].is_disjoint(&values[other]))
        };
        if table.header_rows == 0 {
            let all = Vec::from_iter(0..width);
            let stem = |cell: &str| series(cell).0;
            let is_numbered = table.column(0).all(|cell| stem(cell) == stem(first[0]))
                && values.iter().skip(1).flatten().all(|cell| stem(cell) != stem(first[0]));
            let counts_up =
                (1..).zip(&table.rows).all(|(number, row)| row[0].parse() == Ok(number));
            return if width > 1
                && rows > 1
                && (values[0].len() == rows && is_numbered
                    || rows >= 10 && (is_key(0) || counts_up))
            {
                Ok((width > 2 || !dates::fill(table, 0))
                    .then(|| Self::InColumns(all[1..].to_vec())))
            } else if width > 1 && (rows > 3 && is_key(0) || rows > 2 && counts_up) {
                Err(Error::input("column 1 may hold IDs or states")
                    .offer(table.picking(1..width), "IDs")
                    .offer(table.picking(all), "the first state of each walk"))
            } else {
                Ok(Some(Self::InColumns(all)))
            };
        }

        // The steps are the columns whose headings differ only by a number, as `week1` and `week2` do.
        let headings = Vec::from_iter(first.iter().map(|heading| series(heading)));
        let alike =
            |at: usize| {
                Vec::from_iter((0..width).filter(|&other| {
                    !first[other].is_empty() && headings[other].0 == headings[at].0
                }))
            };
        let steps = (0..width.min(64))
            .map(alike)
            .max_by_key(Vec::len)
            .filter(|steps| steps.len() > 1)
            .unwrap_or_default();
        let is_label = |at: usize| {
            !steps.contains(&at)
                && (first[at].is_empty()
                    || is_subject(first[at])
                    || Vocabulary::TIME.has(first[at])
                    || at == 0 && rows > 1 && width > 1 && is_key(0))
        };
        let columns = Vec::from_iter((0..width).filter(|&at| !is_label(at)));
        let is_step = |&at: &usize| {
            let shares = |other: &usize| *other != at && !values[at].is_disjoint(&values[*other]);
            steps.contains(&at)
                || if steps.is_empty() {
                    columns.iter().any(shares)
                } else {
                    table.is_text(at) && steps.iter().any(shares)
                }
        };
        let (mut sure, unsure): (Vec<_>, Vec<_>) = columns.iter().copied().partition(is_step);
        let numbers = Vec::from_iter(steps.iter().map(|&at| &headings[at].1));
        if columns.len() < 2 {
            let is_log = (0..width).any(|at| {
                Vocabulary::TIME.has(first[at])
                    || is_label(at) && !are_distinct(table.column(at))
                    || dates::fill(table, at)
            });
            Ok((!is_log && !columns.is_empty()).then_some(Self::InColumns(columns)))
        } else if !unsure.is_empty() {
            let mut error = Error::input(format!(
                "these columns may hold states or something else: {}",
                listed(unsure.iter().map(|&at| first[at]))
            ));
            if sure.len() > 1 {
                error = error.offer(table.picking(sure), "they are no part of the walks");
            }
            Err(error.offer(table.picking(columns), "they are steps of the walks"))
        } else if numbers.iter().all(|numbers| numbers.len() == 1 || numbers.first() > Some(&1000))
            && !numbers.is_sorted()
        {
            sure.sort_by_key(|&at| &headings[at].1);
            Err(Error::input("the headings of the steps are not in the order of their numbers")
                .offer(table.picking(sure), "the walks go by those numbers")
                .offer(table.picking(columns), "they go from left to right"))
        } else {
            Ok(Some(Self::InColumns(columns)))
        }
    }
}

/// Whether the first row is a header: it heads IDs, or steps that are no states.
fn has_header(table: &Table, options: &ReadOptions) -> Result<bool> {
    let (first, rest) = (table.first(), &table.rows[1..]);
    let cells =
        FxHashSet::from_iter(rest.iter().flatten().copied().filter(|cell| !cell.is_empty()));
    let stems = FxHashSet::from_iter(cells.iter().map(|cell| series(cell).0));
    let words = Vec::from_iter(first.iter().copied().filter(|cell| !cell.is_empty()));
    let new = Vec::from_iter(words.iter().copied().filter(|word| !cells.contains(word)));
    let is_step = |word: &&&str| {
        let (stem, numbers) = series(word);
        !numbers.is_empty() && (!stems.contains(&stem) || stem.is_empty() && numbers[0] > 1000)
            || dates::is_name(word)
    };
    let is_known = |word: &&str| {
        is_subject(word)
            || Vocabulary::TIME.has(word)
            || new.len() == words.len() && Vocabulary::STATE.is_in(word)
    };
    let counts_from = |start: usize| {
        first.len() > 2 && (start..).zip(first).all(|(number, cell)| cell.parse() == Ok(number))
    };
    let are_all_new = new.len() == words.len();
    if rest.is_empty()
        || words.is_empty()
        || options.keeps(words[0]) && !are_all_new
        || options.keep.iter().any(|kept| kept == words[0])
    {
        Ok(false)
    } else if new.iter().filter(is_step).count() >= 2.min(first.len())
        || new.first().is_some_and(|word| *word == first[0] && is_known(word))
        || are_all_new && (first[0].is_empty() || new.iter().any(is_known))
        || first[0].is_empty() && table.is_index(0)
    {
        Ok(true)
    } else if are_all_new
        && (Kind::of(words[0]) == Kind::Text || words == ["0"])
        && !options.keeps(words[0])
        || counts_from(0)
        || counts_from(1) && !new.is_empty()
    {
        Err(header_or_walk(&words))
    } else {
        Ok(false)
    }
}

fn header_or_walk(words: &[&str]) -> Error {
    let error =
        Error::input(format!("{} may be a header or part of a walk", quoted(&words.join(","))));
    let error = match Kind::of(words[0]) == Kind::Text || words[0] == "0" {
        true => error.offer(
            Flags::with("columns", &words.join(",")),
            "it is the header, and these columns hold states",
        ),
        false => error.advise(&[Advice::plain("if it is a header, remove it")]),
    };
    error.offer(Flags::with("keep", words[0]), "it is part of a walk")
}

pub(super) fn read(
    stream: Stream,
    table: &Table,
    walks: &Walks,
    options: &ReadOptions,
    triplets: &mut Triplets,
) -> Result<String> {
    let (mut states, mut counts, mut walk) = (States::new(options), Counts::default(), Vec::new());
    let require_width = |row: Row| match row.width() > table.file_width {
        true => Err(Error::input(format!(
            "this row has {} cells, and the first {}",
            row.width(),
            table.file_width
        ))),
        false => Ok(()),
    };
    let layout = match walks {
        Walks::InColumns(columns) => {
            states.gaps = GAPS;
            let mut sources = Vec::from_iter(columns.iter().map(|&at| table.sources[at]));
            // Without a header, a walk goes on to the end of its row.
            let is_open = table.header_rows == 0
                && columns.len() > 1
                && columns.last() == Some(&(table.width() - 1));
            let mut charged = 0;
            stream.each_row(table, |row| {
                if is_open {
                    sources.extend(sources[sources.len() - 1] + 1..row.len());
                } else if table.header_rows > 0 || columns.len() == 1 {
                    require_width(row)?;
                }
                for &column in sources.iter().take_while(|&&column| !is_open || column < row.len())
                {
                    walk.push(states.keyed(
                        Key::of(row.padded(column)),
                        || row.cell(column),
                        triplets,
                    )?);
                }
                if columns.len() > 1 {
                    counts.add(walk.drain(..).map(|state| (state, 1)), 1);
                }
                triplets.charge(
                    64 * (counts.pairs.len() - std::mem::replace(&mut charged, counts.pairs.len())),
                )
            })?;
            if walk.len() > 3
                && walk.len() == states.names.len()
                && states.names.iter().all(|name| name.len() > 4)
            {
                return Err(Error::input("no state occurs twice, so each row may be a whole walk")
                    .advise(&[Advice::plain("put > or commas between its states")]));
            }
            counts.add(walk.into_iter().map(|state| (state, 1)), 1);
            if columns.len() > 1 {
                "paths, a state in each cell"
            } else {
                "one path, a state in each row"
            }
        }
        Walks::InCell { path, separator, counts: columns } => {
            states.gaps = &GAPS[..2];
            let mut marks =
                Marks::new(options.decimal, columns.iter().flat_map(|&at| table.column(at)));
            let mut times = Vec::new();
            stream.each_row(table, |row| {
                require_width(row)?;
                times.clear();
                for &at in columns {
                    times.push(count(
                        row.cell(table.sources[at]),
                        columns.len() > 1,
                        row.line,
                        &mut marks,
                    )?);
                }
                times.extend(columns.is_empty().then_some(1));
                let cell = row.cell(table.sources[*path]);
                let separator = ARROWS
                    .into_iter()
                    .find(|arrow| ARROWS.contains(separator) && cell.contains(arrow))
                    .unwrap_or(separator);
                walk.clear();
                for name in cell.split(separator) {
                    walk.push(states.state(name.trim(), triplets)?);
                }
                let known = counts.pairs.len();
                for (index, &times) in times.iter().enumerate().filter(|times| *times.1 > 0) {
                    let ending = (columns.len() > 1)
                        .then(|| states.state(table.first()[columns[index]], triplets))
                        .transpose()?;
                    counts.add(
                        walk.iter().copied().chain(ending).map(|state| (state, 1)),
                        times.into(),
                    );
                }
                triplets.charge(64 * (counts.pairs.len() - known))
            })?;
            marks.require_clear(true)?;
            "paths, one in a cell"
        }
    };
    counts.confirm(&states, matches!(walks, Walks::InCell { .. }), options)?;
    Ok(format!("{layout}, fitted {}", counts.fit(states, None, options, triplets)?))
}

/// The number of walks in a `cell`, which `may_be_empty` for none.
fn count(cell: &str, may_be_empty: bool, line: usize, marks: &mut Marks) -> Result<u64> {
    if cell.is_empty() && may_be_empty {
        return Ok(0);
    }
    match marks.read(cell, line)?.to_count() {
        Some(count) => Ok(count),
        None => marks
            .require_clear(false)
            .and(Err(Error::input(format!("the count {} is not a whole number", quoted(cell))))),
    }
}
