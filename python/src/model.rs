//! Models from files, text and arrays.

use std::path::PathBuf;
use std::sync::Arc;

use firstpass::format::{self, Source};
use firstpass::{Compressed, Prepared};
use pyo3::buffer::PyBuffer;
use pyo3::prelude::*;
use pyo3::types::{PyList, PySlice};

use crate::keywords::Keywords;
use crate::worker::run;

/// So many values are copied at a time, which stay in the cache.
const BATCH: isize = 1 << 13;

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
        let mut reading = keywords.reading(&options)?;
        reading.is_frame = true;
        reading.decimal.get_or_insert(format::DecimalMark::Point);
        format::read_source(&Source::held("table.csv", text), &reading).map(Model::new)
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

/// Compressed sparse rows, from where each begins and the columns and values of all. The values are
/// doubles, or numbers such as fractions as their text.
#[derive(FromPyObject)]
pub struct Rows<'py>(Bound<'py, PyAny>, Bound<'py, PyAny>, Bound<'py, PyAny>);

impl Rows<'_> {
    fn compressed(&self) -> PyResult<Compressed> {
        let (Self(starts, columns, values), py) = (self, self.0.py());
        let mut rows = Compressed::new(
            PyBuffer::get(starts)?.to_vec(py)?,
            PyBuffer::get(columns)?.to_vec(py)?,
        );
        for start in (0..values.len()? as isize).step_by(BATCH as usize) {
            let batch = values.get_item(PySlice::new(py, start, start + BATCH, 1))?;
            match batch.is_instance_of::<PyList>() {
                true => {
                    rows.extend(batch.extract::<Vec<String>>()?.iter().map(|text| text.parse()))
                }
                false => rows.extend_doubles(&PyBuffer::get(&batch)?.to_vec(py)?),
            }
            py.check_signals()?;
        }
        Ok(rows)
    }
}

/// Each reward is a matrix like the chain's, or else one row with an amount for each state.
#[pyfunction]
pub fn from_matrix(
    py: Python<'_>,
    matrix: Rows<'_>,
    names: Option<Vec<String>>,
    rewards: Vec<(String, bool, Rows<'_>)>,
    keywords: Keywords,
) -> PyResult<Model> {
    let rewards = rewards
        .into_iter()
        .map(|(name, is_matrix, amounts)| Ok((name, is_matrix, amounts.compressed()?)));
    let (matrix, rewards) = (matrix.compressed()?, rewards.collect::<PyResult<Vec<_>>>()?);
    run(py, keywords, move |keywords, options| {
        matrix.into_chain(names, &rewards, &keywords.setup()?, &options.budget).map(Model::new)
    })
}
