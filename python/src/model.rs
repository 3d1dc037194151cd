//! Models from files, text and arrays.

use std::path::PathBuf;
use std::sync::Arc;

use firstpass::format::{self, Source};
use firstpass::{Chain, Exact, Prepared, Result};
use pyo3::buffer::{Element, PyBuffer};
use pyo3::prelude::*;

use crate::keywords::Keywords;
use crate::worker::run;

/// A board or a chain.
#[pyclass(frozen, module = "firstpass._native")]
pub struct Model {
    pub model: Arc<firstpass::Model>,
    /// What was doubtful in making it.
    #[pyo3(get)]
    warnings: Vec<String>,
}

impl Model {
    pub fn new(model: impl Into<firstpass::Model>) -> Self {
        let model = model.into();
        let warnings = match &model {
            firstpass::Model::Board(board) => [board.warnings(), board.notes()].concat(),
            firstpass::Model::Chain(chain) => chain.warnings().to_vec(),
            _ => Vec::new(),
        };
        Self { model: Arc::new(model), warnings }
    }
}

#[pyfunction]
pub fn read_file(py: Python<'_>, path: PathBuf, keywords: Keywords) -> PyResult<Model> {
    run(py, keywords, move |keywords, options| {
        format::read_model(path, &keywords.reading(&options)?).map(Model::new)
    })
}

#[pyfunction]
pub fn read_table(py: Python<'_>, text: String, keywords: Keywords) -> PyResult<Model> {
    run(py, keywords, move |keywords, options| {
        format::read_source(&Source::held("table.csv", text), &keywords.reading(&options)?)
            .map(Model::new)
    })
}

#[pyfunction]
pub fn read_board(py: Python<'_>, text: String, keywords: Keywords) -> PyResult<Model> {
    run(py, keywords, move |keywords, options| {
        format::read_source(&Source::held("board.toml", text), &keywords.reading(&options)?)
            .map(Model::new)
    })
}

/// `model` with the start, the targets and the objective of the keywords.
#[pyfunction]
pub fn asked(py: Python<'_>, model: &Model, keywords: Keywords) -> PyResult<Model> {
    let model = Arc::clone(&model.model);
    run(py, keywords, move |keywords, _| {
        let prepared = Prepared::with_query(&model, &keywords.query()?)?;
        let warnings = prepared.warnings().to_vec();
        Ok(Model { warnings, model: Arc::new(prepared.into_model()) })
    })
}

fn copied<T: Element>(array: &Bound<'_, PyAny>) -> PyResult<Vec<T>> {
    PyBuffer::get(array)?.to_vec(array.py())
}

/// Doubles, or numbers such as fractions as their text.
#[derive(FromPyObject)]
enum Numbers {
    Doubles(#[pyo3(from_py_with = copied)] Vec<f64>),
    Texts(Vec<String>),
}

/// Compressed sparse rows: where each row begins, and the columns and values of all.
#[derive(FromPyObject)]
pub struct Rows(
    #[pyo3(from_py_with = copied)] Vec<i64>,
    #[pyo3(from_py_with = copied)] Vec<i32>,
    Numbers,
);

impl Rows {
    fn len(&self) -> usize {
        self.0.len() - 1
    }

    fn entries(&self) -> impl Iterator<Item = (usize, usize, Result<Exact>)> {
        let Self(starts, columns, values) = self;
        let value = move |at: usize| match values {
            Numbers::Doubles(doubles) => doubles[at].try_into(),
            Numbers::Texts(texts) => texts[at].parse(),
        };
        starts.windows(2).enumerate().flat_map(move |(row, span)| {
            (span[0] as usize..span[1] as usize)
                .map(move |at| (row, columns[at] as usize, value(at)))
        })
    }
}

/// Each reward is a matrix like the chain's, or else one row with an amount for each state.
#[pyfunction]
pub fn from_matrix(
    py: Python<'_>,
    matrix: Rows,
    names: Option<Vec<String>>,
    rewards: Vec<(String, bool, Rows)>,
    keywords: Keywords,
) -> PyResult<Model> {
    run(py, keywords, move |keywords, options| {
        let rewards = rewards.iter().map(|(name, is_matrix, amounts)| {
            let amounts = amounts.entries().map(move |(row, column, amount)| match is_matrix {
                true => (row, Some(column), amount),
                false => (column, None, amount),
            });
            (&name[..], amounts)
        });
        let (states, setup) = (matrix.len(), keywords.setup()?);
        Chain::from_entries(states, names, matrix.entries(), rewards, &setup, &options.budget)
            .map(Model::new)
    })
}
