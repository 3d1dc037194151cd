//! The text of `compare`.

use super::solution::counted;
use super::table::{aligned, printable};
use crate::engine::{Method, Model};
use crate::number::Quantity;
use crate::study::{Comparison, Trial};

/// A table with a row for each method, and below it the reason for each that is not right.
pub fn comparison_text(model: &Model, comparison: &Comparison) -> String {
    let trials = &comparison.methods;
    let is_certain = trials
        .iter()
        .filter_map(|trial| trial.expected_turns.as_ref())
        .all(|turns| !turns.is_infinite());
    let turns = trials.iter().find_map(|trial| Some(trial.within.as_ref()?.turns));
    let within = turns.map(|turns| format!("within {turns}")).unwrap_or_default();
    let heading = [
        "method",
        "status",
        if is_certain { "expected turns" } else { "chance to finish" },
        &within,
        "error",
        "seconds",
        "work",
    ];
    let digits = |quantity: Option<&Quantity>| {
        quantity.map(|quantity| format!("{quantity:.12}")).unwrap_or_default()
    };
    let row = |trial: &Trial| {
        let headline = if is_certain { &trial.expected_turns } else { &trial.finish_probability };
        [
            trial.method.to_string(),
            trial.status.name().to_owned(),
            digits(headline.as_ref()),
            digits(trial.within.as_ref().map(|within| &within.probability)),
            trial
                .relative_error
                .map(|error| if error == 0.0 { "0".to_owned() } else { format!("{error:.1e}") })
                .unwrap_or_default(),
            format!("{:.4}", trial.seconds),
            work(trial),
        ]
    };
    let mut text = model.name().map(|name| printable(name) + "\n").unwrap_or_default();
    text += &aligned([heading.map(str::to_owned)].into_iter().chain(trials.iter().map(row)));
    text += &match comparison.reference {
        Method::Exact => "\nErrors are relative to the exact fractions.\n".to_owned(),
        method => format!(
            "\nErrors are relative to method {method}, whose proven bounds are the narrowest.\n"
        ),
    };
    text + &aligned(
        trials
            .iter()
            .filter_map(|trial| Some([format!("{}:", trial.method), trial.reason.clone()?])),
    )
}

fn work(trial: &Trial) -> String {
    match (trial.effort.fill, trial.effort.iterations as u64) {
        (0, 0) => String::new(),
        (fill, 0) => format!("fill {fill}"),
        (_, games) if trial.method == Method::Simulate => counted(games, "game"),
        (_, iterations) => counted(iterations, "iteration"),
    }
}
