//! The questions to one model, and their answers with the long lists taken out as columns.

use std::mem::take;
use std::sync::Arc;

use firstpass::judge::{Judge, Problem};
use firstpass::report::{Document, Report, square_latex};
use firstpass::{Command, MatrixKind, Policy, Result, StateRemovals, States};
use pyo3::prelude::*;

use crate::answer::{Answer, Column, Columns};
use crate::keywords::Keywords;
use crate::model::Model;
use crate::refusal::{input_error, refusal};
use crate::values::{seconds, text, word};
use crate::worker::run;

/// `aim` has the objective, unless the model has that already, as it must for a report.
#[pyfunction]
pub fn ask(question: &str, model: &Model, keywords: Keywords, aim: Keywords) -> PyResult<Answer> {
    let command = match question {
        "solve" => Command::Solve,
        "dist" => Command::Dist,
        "trace" => Command::Trace,
        "states" => Command::States,
        "steady" => Command::Steady,
        "policy" => Command::Policy,
        "classes" => Command::Classes,
        "each_state" => Command::EachState,
        "matrix" => Command::Matrix(keywords.get("of", word)?.unwrap_or(MatrixKind::Transition)),
        "compare" => Command::Compare(keywords.get("seconds", seconds)?.unwrap_or_default()),
        "report" => return report(model, &keywords),
        _ => return Err(refusal(input_error(format!("there is no question {question:?}")))),
    };
    let model = Arc::clone(&model.model);
    let mut options = keywords.options()?;
    options.request.query.objective = aim.objective()?;
    run(&keywords, move |budget| {
        options.budget = budget;
        let mut answer = firstpass::ask(&model, command, &options)?;
        let text = match &answer {
            firstpass::Answer::Square(square) => square_latex(square),
            // Python shows this as a table.
            firstpass::Answer::Steady(_) => String::new(),
            _ => answer.text(&model).unwrap_or_default(),
        };
        let columns = take_columns(&mut answer);
        Ok(Answer::new(&Document::new(Some(&model), answer, &options.plan), text).with(columns))
    })
}

fn report(model: &Model, keywords: &Keywords) -> PyResult<Answer> {
    let model = Arc::clone(&model.model);
    let title = keywords.get("title", text)?.unwrap_or_default();
    let mut options = keywords.options()?;
    run(keywords, move |budget| {
        options.budget = budget;
        let report = Report::new(&model, &title, &options)?;
        Ok(Answer::new(&Document::new(Some(&model), &report, &options.plan), report.to_html()))
    })
}

#[pyfunction]
pub fn judge(problem: &str, text: String, keywords: Keywords) -> PyResult<Answer> {
    let problem = match problem {
        "bet" => Problem::Bet,
        "aeroplane" => Problem::Aeroplane,
        _ => return Err(refusal(input_error("the problem is \"bet\" or \"aeroplane\""))),
    };
    let mut options = keywords.options()?;
    run(&keywords, move |budget| {
        options.budget = budget;
        let cases = Judge::new(problem, text.as_bytes(), &options).collect::<Result<Vec<_>>>()?;
        let lines = cases.iter().map(|case| format!("{}\n", case.line)).collect();
        let cases = serde_json::json!({ "cases": cases });
        Ok(Answer::new(&Document::new(None, cases, &options.plan), lines))
    })
}

/// Takes the long lists out of an `answer`, so that its JSON is short.
fn take_columns(answer: &mut firstpass::Answer) -> Columns {
    use firstpass::Answer as Of;

    let mut columns = Columns::default();
    match answer {
        Of::Distribution(distribution) => {
            columns.add(&["pmf"], Column::doubles(take(&mut distribution.pmf)));
        }
        Of::Steady(steady) => {
            let shares = take(&mut steady.shares);
            columns.add(&["states"], Column::names(shares.iter().map(|(state, _)| state)));
            columns.add(&["steady"], Column::quantities(shares.iter().map(|(_, share)| share)));
        }
        Of::Trace(trace) => {
            let chances = take(&mut trace.chances).into_iter().flatten();
            columns.add(&["states"], Column::names(take(&mut trace.states).iter()));
            columns.add(&["chances"], Column::doubles(chances));
        }
        Of::Square(square) => {
            columns.add(&["states"], Column::names(square.states.iter()));
            columns.add(&["rows"], Column::quantities(take(&mut square.rows).iter().flatten()));
        }
        Of::States(states) => take_states(states, &mut columns),
        Of::Policy(policy) => take_decisions(policy, &mut columns),
        Of::StateRemovals(removals) => take_removals(removals, &mut columns),
        Of::Solution(_) | Of::Lifetime(_) | Of::Classes(_) | Of::Comparison(_) => {}
    }
    columns
}

fn take_states(states: &mut States, columns: &mut Columns) {
    let rows = take(&mut states.rows);
    let rows = || rows.iter();
    columns.add(&["states"], Column::names(rows().map(|row| &row.state)));
    for (at, counter) in states.counters.iter().enumerate() {
        let values = rows().map(|row| row.counters[at] as i64);
        columns.add(&["counters", counter], Column::integers(values));
    }
    if states.has_expected_turns {
        columns.add(&["expected_turns"], Column::quantities(rows().map(|row| &row.expected_turns)));
    }
    if states.has_turns_spent {
        columns.add(&["turns_spent"], Column::quantities(rows().map(|row| &row.turns_spent)));
    }
    if rows().all(|row| row.reward.is_some()) {
        columns.add(&["reward"], Column::quantities(rows().flat_map(|row| &row.reward)));
    }
    if rows().all(|row| row.optimum.is_some()) {
        columns.add(&["optimum"], Column::quantities(rows().flat_map(|row| &row.optimum)));
    }
    for (at, ending) in states.endings.iter().enumerate() {
        columns.add(&["endings", ending], Column::quantities(rows().map(|row| &row.chances[at])));
    }

    // A cell on which no turn begins has no figures within a deadline.
    let rows = || rows().map(|row| row.within.as_deref());
    let Some(first) = rows().flatten().next() else { return };
    let chances = rows().map(|row| Some(&row?.probability));
    columns.add(&["within", "probability"], Column::quantities(chances));
    for (at, (ending, _)) in first.endings.iter().enumerate() {
        let chances = rows().map(|row| Some(&row?.endings.get(at)?.1));
        columns.add(&["within", "endings", ending], Column::quantities(chances));
    }
    if first.reward.is_some() {
        let totals = rows().map(|row| row?.reward.as_ref());
        columns.add(&["within", "reward"], Column::quantities(totals));
    }
}

fn take_decisions(policy: &mut Policy, columns: &mut Columns) {
    let rows = take(&mut policy.decisions);
    let rows = || rows.iter();
    let mut add = |key, column| columns.add(&["decisions", key], column);
    add("state", Column::names(rows().map(|row| &row.state)));
    add("choice", Column::Words(rows().map(|row| row.choice.clone()).collect()));
    add("margin", Column::quantities(rows().map(|row| &row.margin)));
    add("value", Column::quantities(rows().map(|row| &row.value)));
    if rows().any(|row| row.turns_left.is_some()) {
        add("turns_left", Column::integers(rows().map(|row| row.turns_left.unwrap_or(0) as i64)));
    }

    // Only a board has the rest.
    let Some(counters) = &policy.counters else { return };
    add("roll", Column::doubles(rows().map(|row| row.roll.map_or(f64::NAN, |roll| roll as f64))));
    add("double", Column::switches(rows().map(|row| row.double)));
    add("again", Column::switches(rows().map(|row| row.again)));
    add("line", Column::integers(rows().map(|row| row.line.unwrap_or(0) as i64)));
    for (at, counter) in counters.iter().enumerate() {
        let values = rows().map(|row| row.counters[at] as i64);
        columns.add(&["decisions", "counters", counter], Column::integers(values));
    }
}

fn take_removals(removals: &mut StateRemovals, columns: &mut Columns) {
    let rows = take(&mut removals.variants);
    columns.add(&["variants", "state"], Column::names(rows.iter().map(|(state, _)| state)));
    for (at, ending) in removals.endings.iter().enumerate() {
        let chances = rows.iter().map(|(_, chances)| &chances[at]);
        columns.add(&["variants", "endings", ending], Column::quantities(chances));
    }
}
