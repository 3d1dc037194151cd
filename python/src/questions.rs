//! The commands that take one model.

use std::mem::take;
use std::sync::Arc;
use std::time::Duration;

use firstpass::cli::output::Reading;
use firstpass::format::judge::{Judge, Problem};
use firstpass::report::{self, Report};
use firstpass::{Exact, MatrixKind, Model, Options, Prepared, Result, Tabulation, Times};
use pyo3::prelude::*;
use serde::Serialize;

use crate::answer::{Answer, Column};
use crate::keywords::Keywords;
use crate::refusal::{input_error, refusal};
use crate::values::{seconds, text, time, word};
use crate::worker::run;

#[pyfunction]
pub fn ask(question: String, model: &crate::model::Model, keywords: Keywords) -> PyResult<Answer> {
    let model = Arc::clone(&model.model);
    let mut options = keywords.options()?;
    let seconds = keywords.get("seconds", seconds)?.unwrap_or_default();
    let turns = keywords.get("turns", time)?;
    let every = keywords.get("every", time)?;
    let kind = keywords.get("of", word)?.unwrap_or(MatrixKind::Transition);
    let title = keywords.get("title", text)?.unwrap_or_default();
    run(&keywords, move |budget| {
        options.budget = budget;
        let asking =
            Asking { model: &model, options: &options, seconds, turns, every, kind, title };
        match &question[..] {
            "solve" => asking.solve(),
            "compare" => asking.compare(),
            "dist" => asking.dist(),
            "states" => asking.states(),
            "steady" => asking.steady(),
            "trace" => asking.trace(),
            "matrix" => asking.matrix(),
            "classes" => asking.classes(),
            "policy" => asking.policy(),
            "each_state" => asking.each_state(),
            "report" => asking.report(),
            _ => Err(input_error(format!("there is no question {question:?}"))),
        }
    })
}

struct Asking<'a> {
    model: &'a Model,
    options: &'a Options,
    seconds: Duration,
    turns: Option<Exact>,
    every: Option<Exact>,
    kind: MatrixKind,
    title: String,
}

impl Asking<'_> {
    fn answer(&self, answer: &impl Serialize, text: String) -> Answer {
        Answer::new(&Reading::of(self.model, answer), text)
    }

    fn table(&self, answer: &impl Serialize) -> Answer {
        self.answer(answer, String::new())
    }

    fn solve(&self) -> Result<Answer> {
        let solution = firstpass::solve(self.model, self.options)?;
        Ok(self.answer(&solution, report::solution_text(self.model, &solution)))
    }

    fn compare(&self) -> Result<Answer> {
        let comparison = firstpass::compare(self.model, self.options, self.seconds)?;
        Ok(self.answer(&comparison, report::comparison_text(self.model, &comparison)))
    }

    fn dist(&self) -> Result<Answer> {
        let Self { model, options, .. } = *self;
        let every = self.every.clone();
        if (model.is_continuous() && options.players.is_none()) || every.is_some() {
            let lifetime = Prepared::new(model).lifetime(self.turns.clone(), every, options)?;
            return Ok(self.answer(&lifetime, report::lifetime_text(&lifetime)));
        }
        let mut wanted = Tabulation::default();
        let whole = |turns: &Exact| {
            turns.to_count().ok_or_else(|| input_error("turns= takes a whole number"))
        };
        wanted.turns = self.turns.as_ref().map(whole).transpose()?;
        wanted.players = options.players;
        let mut distribution = firstpass::distribution(model, &wanted, options)?;
        let text = report::distribution_text(model, &distribution);
        let pmf = Column::doubles(take(&mut distribution.pmf));
        Ok(self.answer(&distribution, text).with(&["pmf"], pmf))
    }

    fn states(&self) -> Result<Answer> {
        let mut states = firstpass::states(self.model, self.options)?;
        let rows = take(&mut states.rows);
        let rows = || rows.iter();
        let answer = self
            .table(&states)
            .with(&["states"], Column::names(rows().map(|row| &row.state)))
            .with_each(&["counters"], &states.counters, |at| {
                Column::integers(rows().map(|row| row.counters[at] as i64))
            })
            .with(&["expected_turns"], Column::quantities(rows().map(|row| &row.expected_turns)))
            .with(&["turns_spent"], Column::quantities(rows().map(|row| &row.turns_spent)))
            .with_each(&["endings"], &states.endings, |at| {
                Column::quantities(rows().map(|row| &row.chances[at]))
            });
        let rewards = rows().map(|row| row.reward.as_ref()).collect::<Option<Vec<_>>>();
        let rewards = rewards.map(|rewards| Column::quantities(rewards.into_iter()));
        Ok(rewards.into_iter().fold(answer, |answer, rewards| answer.with(&["reward"], rewards)))
    }

    fn steady(&self) -> Result<Answer> {
        let mut steady = firstpass::steady(self.model, self.options)?;
        let shares = take(&mut steady.shares);
        Ok(self
            .table(&steady)
            .with(&["states"], Column::names(shares.iter().map(|share| &share.0)))
            .with(&["steady"], Column::quantities(shares.iter().map(|share| &share.1))))
    }

    fn trace(&self) -> Result<Answer> {
        let last = self.turns.clone();
        let mut times =
            Times::until(last.ok_or_else(|| input_error("give the last turn as turns="))?);
        times.every = self.every.clone();
        let mut trace = firstpass::trace(self.model, &times, self.options)?;
        let (states, chances) = (take(&mut trace.states), take(&mut trace.chances));
        Ok(self
            .table(&trace)
            .with(&["states"], Column::names(states.iter()))
            .with(&["chances"], Column::doubles(chances.into_iter().flatten())))
    }

    fn matrix(&self) -> Result<Answer> {
        let mut square = firstpass::matrix(self.model, self.kind, self.options)?;
        let (latex, rows) = (report::square_latex(&square), take(&mut square.rows));
        Ok(self
            .answer(&square, latex)
            .with(&["states"], Column::names(square.states.iter()))
            .with(&["rows"], Column::quantities(rows.iter().flatten())))
    }

    fn classes(&self) -> Result<Answer> {
        let classes = firstpass::classes(self.model, self.options)?;
        Ok(self.answer(&classes, report::classes_text(self.model, &classes)))
    }

    fn policy(&self) -> Result<Answer> {
        let mut policy = firstpass::policy(self.model, self.options)?;
        let rows = take(&mut policy.decisions);
        let rows = || rows.iter();
        let answer = self
            .table(&policy)
            .with(&["decisions", "state"], Column::names(rows().map(|row| &row.state)))
            .with(
                &["decisions", "choice"],
                Column::Words(rows().map(|row| row.choice.clone()).collect()),
            )
            .with(&["decisions", "margin"], Column::quantities(rows().map(|row| &row.margin)));
        let Some(counters) = &policy.counters else { return Ok(answer) };
        let rolls = rows().map(|row| row.roll.map_or(f64::NAN, |roll| roll as f64));
        Ok(answer
            .with_each(&["decisions", "counters"], counters, |at| {
                Column::integers(rows().map(|row| row.counters[at] as i64))
            })
            .with(&["decisions", "roll"], Column::doubles(rolls))
            .with(&["decisions", "double"], Column::switches(rows().map(|row| row.double)))
            .with(&["decisions", "again"], Column::switches(rows().map(|row| row.again)))
            .with(
                &["decisions", "line"],
                Column::integers(rows().map(|row| row.line.unwrap_or(0) as i64)),
            ))
    }

    fn each_state(&self) -> Result<Answer> {
        let mut removals = firstpass::each_state(self.model, self.options)?;
        let rows = take(&mut removals.variants);
        Ok(self
            .table(&removals)
            .with(&["variants", "state"], Column::names(rows.iter().map(|row| &row.0)))
            .with_each(&["variants", "endings"], &removals.endings, |at| {
                Column::quantities(rows.iter().map(|row| &row.1[at]))
            }))
    }

    fn report(&self) -> Result<Answer> {
        let report = Report::new(self.model, &self.title, self.options)?;
        Ok(self.answer(&report, report.to_html()))
    }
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
        Ok(Answer::new(&serde_json::json!({ "cases": cases }), lines))
    })
}
