//! The CSV of `sweep`.

use std::io::{self, Write};

use rustc_hash::FxHashSet;

use crate::engine::Method;
use crate::error::Result;
use crate::format::cells::{defused, io_error};
use crate::number::Quantity;
use crate::study::{Change, Effects, Solution, Sweep};

/// What tells a variant from the others, and its answers.
struct Row<'a> {
    keys: Vec<String>,
    /// The entries that follow `expected_turns`.
    differences: Vec<String>,
    result: &'a Result<Solution>,
}

/// Writes a row a variant: the varied keys, `expected_turns`, and the other results.
pub fn write_sweep_csv(sweep: &Sweep, out: impl Write) -> io::Result<()> {
    let settings = sweep.variants.first().into_iter().flat_map(|first| &first.settings);
    let keys: Vec<_> = settings.map(|(key, _)| key.as_str()).collect();
    let rows = sweep.variants.iter().map(|variant| Row {
        keys: variant.settings.iter().map(|(_, value)| value.clone()).collect(),
        differences: Vec::new(),
        result: &variant.result,
    });
    write_rows(&keys, &[], &rows.collect::<Vec<_>>(), out)
}

/// Writes a row for each removed effect: `cells,effect,expected_turns,change`, and the other results.
pub fn write_effects_csv(effects: &Effects, out: impl Write) -> io::Result<()> {
    let rows = effects.variants.iter().map(|removal| Row {
        keys: vec![removal.cells.clone(), removal.effect.clone()],
        differences: vec![match &removal.change {
            Some(Change::By(turns)) => number(turns),
            Some(Change::ToInfinite) => "inf".to_owned(),
            Some(Change::ToFinite) => "-inf".to_owned(),
            None => String::new(),
        }],
        result: &removal.result,
    });
    write_rows(&["cells", "effect"], &["change"], &rows.collect::<Vec<_>>(), out)
}

fn write_rows(
    keys: &[&str],
    differences: &[&str],
    rows: &[Row<'_>],
    out: impl Write,
) -> io::Result<()> {
    let solutions = || rows.iter().filter_map(|row| row.result.as_ref().ok());
    let endings = distinct(solutions().flat_map(|solution| &solution.endings));
    let totals = distinct(solutions().flat_map(|solution| solution.totals.iter().flatten()));
    let has_optimum = solutions().any(|solution| solution.objective.is_some());
    let seats = solutions().find_map(|solution| solution.players.as_ref()).map_or(0, Vec::len);
    let within = solutions().find_map(|solution| Some(solution.within.as_ref()?.turns));

    let results = ["std_dev", "finish_probability", "never_probability", "turns_if_finished"];
    let mut heading: Vec<_> = [keys, &["expected_turns"], differences, &results]
        .concat()
        .into_iter()
        .map(|name| defused(name).into_owned())
        .collect();
    heading.extend(endings.iter().map(|name| format!("p_{name}")));
    heading.extend(within.map(|turns| format!("within_{turns}")));
    heading.extend(totals.iter().map(|name| format!("total_{name}")));
    heading.extend(has_optimum.then(|| "optimum".to_owned()));
    heading.extend((1..=seats).map(|seat| format!("seat_{seat}")));
    let is_exact = solutions().any(|solution| solution.method == Method::Exact);
    heading.extend(is_exact.then(|| "exact_turns".to_owned()));
    heading.push("error".to_owned());

    let mut csv = csv::Writer::from_writer(out);
    csv.write_record(&heading).map_err(io_error)?;
    for Row { keys, differences, result } in rows {
        let entry = |answer: &dyn Fn(&Solution) -> Option<&Quantity>| {
            result.as_ref().ok().and_then(answer).map(number).unwrap_or_default()
        };
        let mut record: Vec<_> = keys.iter().map(|key| defused(key).into_owned()).collect();
        record.push(entry(&|solution| Some(&solution.expected_turns)));
        record.extend_from_slice(differences);
        record.extend([
            entry(&|solution| Some(&solution.std_dev)),
            entry(&|solution| Some(&solution.finish_probability)),
            entry(&|solution| Some(&solution.never_probability)),
            entry(&|solution| solution.expected_turns_if_finished.as_ref()),
        ]);
        record.extend(endings.iter().map(|name| entry(&|solution| solution.ending(name))));
        record.extend(
            within.map(|_| entry(&|solution| Some(&solution.within.as_ref()?.probability))),
        );
        record.extend(totals.iter().map(|name| entry(&|solution| solution.total(name))));
        record.extend(has_optimum.then(|| entry(&|solution| solution.optimum.as_ref())));
        let chances = result.as_ref().ok().and_then(|solution| solution.players.as_ref());
        record.extend(
            (0..seats).map(|seat| {
                chances.map(|chances| format!("{:?}", chances[seat])).unwrap_or_default()
            }),
        );
        let exact = result.as_ref().ok().and_then(|solution| solution.expected_turns.exact());
        record.extend(is_exact.then(|| exact.map(|exact| exact.to_string()).unwrap_or_default()));
        let error = result.as_ref().err().map(ToString::to_string).unwrap_or_default();
        record.push(defused(&error).into_owned());
        csv.write_record(&record).map_err(io_error)?;
    }
    csv.flush()
}

/// The value as JSON has it.
fn number(quantity: &Quantity) -> String {
    serde_json::json!(quantity)["value"].to_string().replace('"', "")
}

/// The names among `answers`, each once.
fn distinct<'a>(answers: impl Iterator<Item = &'a (String, Quantity)>) -> Vec<&'a String> {
    let mut seen = FxHashSet::default();
    answers.map(|(name, _)| name).filter(|&name| seen.insert(name)).collect()
}
