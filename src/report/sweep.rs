//! The CSV of `sweep`.

use std::io::{self, Write};

use rustc_hash::FxHashMap;

use super::table::printable;
use crate::engine::{MOST_PLAYERS, Method, Options};
use crate::error::Result;
use crate::format::cells::{defused, io_error};
use crate::number::Quantity;
use crate::study::{AnswerNames, Change, Effects, Solution, Variant};

/// Writes a row for each removed effect: `cells,effect,expected_turns,change`, and the other results.
pub fn write_effects_csv(effects: &Effects, out: impl Write) -> io::Result<()> {
    let columns = SweepColumns::of(effects.variants.iter().map(|removal| &removal.result));
    let mut writer = SweepWriter::new(["cells", "effect"], Some("change"), columns, out)?;
    for removal in &effects.variants {
        let change = match &removal.change {
            Some(Change::By(turns)) => number(Some(turns)),
            Some(Change::ToInfinite) => "inf".to_owned(),
            Some(Change::ToFinite) => "-inf".to_owned(),
            None => String::new(),
        };
        writer.write_row([&removal.cells, &removal.effect], Some(change), &removal.result)?;
    }
    writer.csv.flush()
}

/// The columns that only some sweeps have.
#[derive(Default)]
pub struct SweepColumns {
    endings: Names,
    within: Option<u64>,
    totals: Names,
    has_optimum: bool,
    seats: usize,
    is_exact: bool,
}

impl SweepColumns {
    /// The columns for all answers among `results`.
    pub fn of<'a>(results: impl Iterator<Item = &'a Result<Solution>>) -> Self {
        let mut columns = Self::default();
        for solution in results.flatten() {
            columns.endings.add(solution.endings.iter().map(|(name, _)| name));
            columns.within = solution.within.as_ref().map(|within| within.turns);
            columns.totals.add(solution.totals.iter().flatten().map(|(name, _)| name));
            columns.has_optimum |= solution.objective.is_some();
            columns.seats = solution.players.as_ref().map_or(0, Vec::len);
            columns.is_exact |= solution.method == Method::Exact;
        }
        columns
    }

    /// Adds the columns of a variant that is still to be solved with these `options`.
    pub fn expect(&mut self, names: &AnswerNames, options: &Options) {
        self.endings.add(&names.endings);
        self.within = options.request.within_turns();
        self.totals.add(&names.totals);
        self.has_optimum |= names.has_optimum;
        self.seats =
            options.request.players.filter(|&seats| seats <= MOST_PLAYERS).unwrap_or(0) as usize;
        self.is_exact |= options.method == Method::Exact;
    }
}

/// Distinct names, each with its place in the order in which they came.
#[derive(Default)]
struct Names(FxHashMap<String, usize>);

impl Names {
    fn add<'a>(&mut self, names: impl IntoIterator<Item = &'a String>) {
        for name in names {
            if !self.0.contains_key(name) {
                self.0.insert(name.clone(), self.0.len());
            }
        }
    }

    fn headings(&self, prefix: &str) -> Vec<String> {
        let mut headings = vec![String::new(); self.0.len()];
        for (name, &place) in &self.0 {
            headings[place] = format!("{prefix}{}", printable(name));
        }
        headings
    }

    /// An entry for each name, which is empty unless it is among the `answers`.
    fn entries(&self, answers: Option<&Vec<(String, Quantity)>>) -> Vec<String> {
        let mut entries = vec![String::new(); self.0.len()];
        for (name, answer) in answers.into_iter().flatten() {
            if let Some(&place) = self.0.get(name) {
                entries[place] = number(Some(answer));
            }
        }
        entries
    }
}

/// Writes the rows of a sweep as they come.
pub struct SweepWriter<W: Write> {
    csv: csv::Writer<W>,
    columns: SweepColumns,
}

impl<W: Write> SweepWriter<W> {
    /// Writes the heading, and the rows of the `first` variants.
    pub fn start(columns: SweepColumns, first: &[Variant], out: W) -> io::Result<Self> {
        let settings = first.iter().take(1).flat_map(|variant| &variant.settings);
        let mut writer = Self::new(settings.map(|(key, _)| key.as_str()), None, columns, out)?;
        writer.write(first)?;
        Ok(writer)
    }

    /// Writes and flushes the rows of further `variants`.
    pub fn write(&mut self, variants: &[Variant]) -> io::Result<()> {
        for Variant { settings, result } in variants {
            self.write_row(settings.iter().map(|(_, value)| value), None, result)?;
        }
        self.csv.flush()
    }

    fn new<'a>(
        keys: impl IntoIterator<Item = &'a str>,
        change: Option<&str>,
        columns: SweepColumns,
        out: W,
    ) -> io::Result<Self> {
        let results = ["std_dev", "finish_probability", "never_probability", "turns_if_finished"];
        let fixed = keys.into_iter().chain(["expected_turns"]);
        let mut heading = Vec::from_iter(fixed.map(text));
        heading.extend(change.into_iter().chain(results).map(text));
        heading.extend(columns.endings.headings("p_"));
        heading.extend(columns.within.map(|turns| format!("within_{turns}")));
        heading.extend(columns.totals.headings("total_"));
        heading.extend(columns.has_optimum.then(|| "optimum".to_owned()));
        heading.extend((1..=columns.seats).map(|seat| format!("seat_{seat}")));
        heading.extend(columns.is_exact.then(|| "exact_turns".to_owned()));
        heading.push("error".to_owned());
        let mut csv = csv::Writer::from_writer(out);
        csv.write_record(&heading).map_err(io_error)?;
        Ok(Self { csv, columns })
    }

    fn write_row<'a>(
        &mut self,
        keys: impl IntoIterator<Item = &'a String>,
        change: Option<String>,
        result: &Result<Solution>,
    ) -> io::Result<()> {
        let columns = &self.columns;
        let solution = result.as_ref().ok();
        let entry = |answer: fn(&Solution) -> Option<&Quantity>| number(solution.and_then(answer));
        let mut record = Vec::from_iter(keys.into_iter().map(|key| text(key)));
        record.push(entry(|solution| Some(&solution.expected_turns)));
        record.extend(change);
        record.extend([
            entry(|solution| Some(&solution.std_dev)),
            entry(|solution| Some(&solution.finish_probability)),
            entry(|solution| Some(&solution.never_probability)),
            entry(|solution| solution.expected_turns_if_finished.as_ref()),
        ]);
        record.extend(columns.endings.entries(solution.map(|solution| &solution.endings)));
        if columns.within.is_some() {
            record.push(entry(|solution| Some(&solution.within.as_ref()?.probability)));
        }
        record.extend(columns.totals.entries(solution.and_then(|own| own.totals.as_ref())));
        if columns.has_optimum {
            record.push(entry(|solution| solution.optimum.as_ref()));
        }
        let chances = solution.and_then(|solution| solution.players.as_ref());
        for seat in 0..columns.seats {
            record.push(chances.map(|chances| format!("{:?}", chances[seat])).unwrap_or_default());
        }
        if columns.is_exact {
            let exact = solution.and_then(|solution| solution.expected_turns.exact());
            record.push(exact.map(|exact| exact.to_string()).unwrap_or_default());
        }
        record
            .push(result.as_ref().err().map(|error| text(&error.to_string())).unwrap_or_default());
        self.csv.write_record(&record).map_err(io_error)
    }
}

/// The user's own text, which must drive neither a terminal nor a spreadsheet.
fn text(text: &str) -> String {
    defused(&printable(text)).into_owned()
}

/// The value as JSON has it, or nothing.
fn number(quantity: Option<&Quantity>) -> String {
    let value = |quantity| serde_json::json!(quantity)["value"].to_string().replace('"', "");
    quantity.map(value).unwrap_or_default()
}
