//! The CSV of `policy`.

use rustc_hash::FxHashSet;
use std::io::{self, Write};

use super::table::printable;
use super::tables::number;
use crate::format::cells::io_error;
use crate::format::defused;
use crate::number::Quantity;
use crate::question::Policy;

/// Writes a row for each decision: `cell`, each counter, `roll,line,choice,margin`; for a chain file,
/// `state,choice,margin`. Last come `double` and `again`, if two rows differ only in those.
pub fn write_policy_csv(policy: &Policy, out: impl Write) -> io::Result<()> {
    let mut seen = FxHashSet::default();
    let is_ambiguous = !policy
        .decisions
        .iter()
        .all(|row| seen.insert((&row.state, &row.counters, row.roll, row.rule)));
    let mut heading = match &policy.counters {
        Some(counters) => ["cell"]
            .into_iter()
            .chain(counters.iter().map(String::as_str))
            .chain(["roll", "line"])
            .collect(),
        None => vec!["state"],
    };
    heading.extend(["choice", "margin", "double", "again"].into_iter().take(if is_ambiguous {
        4
    } else {
        2
    }));
    let mut csv = csv::Writer::from_writer(out);
    csv.write_record(&heading).map_err(io_error)?;
    let name = |name: &str| defused(&printable(name)).into_owned();
    for row in &policy.decisions {
        let mut record = Vec::from_iter(
            [name(&row.state)].into_iter().chain(row.counters.iter().map(u64::to_string)),
        );
        if policy.counters.is_some() {
            record.extend(
                [row.roll.map(|roll| roll.to_string()), row.line.map(|line| line.to_string())]
                    .map(Option::unwrap_or_default),
            );
        }
        let margin = match &row.margin {
            margin if margin.precise().is_zero() => "0".to_owned(),
            margin if margin.relative_width() > Some(0.05) => {
                format!("{:.1}", Quantity::unproven(margin.precise()))
            }
            margin if margin.exact().is_none() => format!("{margin:.10}"),
            margin => number(margin),
        };
        record.extend([
            name(&row.choice),
            margin,
            u8::from(row.double).to_string(),
            u8::from(row.again).to_string(),
        ]);
        csv.write_record(&record[..heading.len()]).map_err(io_error)?;
    }
    csv.flush()
}
