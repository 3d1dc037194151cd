//! Decision processes from arrays.

use firstpass::ActionRows;
use pyo3::buffer::PyBuffer;
use pyo3::prelude::*;
use pyo3::types::PyList;

use crate::keywords::Keywords;
use crate::model::{Model, Rows, names};
use crate::rewards::{self, Reward};
use crate::worker::run;

/// The `Actions` of `firstpass/_sources.py`, which describes the fields.
#[derive(FromPyObject)]
pub struct Actions<'py> {
    row_of: Bound<'py, PyAny>,
    firsts: Bound<'py, PyAny>,
    kinds: Bound<'py, PyAny>,
    names: Bound<'py, PyList>,
    rewards: Vec<(String, Rows<'py>, bool)>,
}

#[pyfunction]
pub fn from_actions(
    matrix: Rows,
    actions: Actions,
    states: Option<Bound<'_, PyList>>,
    rewards: Vec<Reward>,
    keywords: Keywords,
) -> PyResult<Model> {
    let setup = keywords.setup()?;
    let earned = actions.rewards.into_iter();
    let process = ActionRows {
        rows: matrix.compressed()?,
        row_of: PyBuffer::get(&actions.row_of)?.to_vec(keywords.py())?,
        firsts: PyBuffer::get(&actions.firsts)?.to_vec(keywords.py())?,
        actions: PyBuffer::get(&actions.kinds)?.to_vec(keywords.py())?,
        action_names: names(&actions.names)?,
        state_names: states.as_ref().map(names).transpose()?,
        rewards: earned
            .map(|(name, rows, is_matrix)| Ok((name, rows.compressed()?, is_matrix)))
            .collect::<PyResult<_>>()?,
    };
    run(&keywords, move |budget| {
        let rewards = rewards::amounts(&rewards, &mut std::iter::empty())?;
        process.into_chain(rewards, &setup, &budget).map(Model::new)
    })
}
