//! Rewards that are given apart from their chain.

use std::collections::HashMap;

use firstpass::{Amounts, Compressed, Result};
use pyo3::prelude::*;
use pyo3::types::PyList;

use crate::model::{Rows, names};
use crate::refusal::input_error;

/// A `Reward` of `firstpass/_rewards.py`, which describes the fields.
pub struct Reward {
    name: String,
    rows: Compressed,
    is_matrix: bool,
    states: Option<Vec<String>>,
}

impl FromPyObject<'_, '_> for Reward {
    type Error = PyErr;

    fn extract(reward: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let states: Option<Bound<'_, PyList>> = reward.getattr("states")?.extract()?;
        Ok(Self {
            name: reward.getattr("name")?.extract()?,
            rows: reward.getattr("rows")?.extract::<Rows>()?.compressed()?,
            is_matrix: reward.getattr("is_matrix")?.extract()?,
            states: states.as_ref().map(names).transpose()?,
        })
    }
}

/// The `rewards` for a chain whose states have these `names`.
pub fn amounts(
    rewards: &[Reward],
    names: &mut dyn Iterator<Item = String>,
) -> Result<Vec<Amounts>> {
    if rewards.is_empty() {
        return Ok(Vec::new());
    }
    let numbers = HashMap::from_iter(names.zip(0..));
    rewards.iter().map(|reward| reward.amounts(&numbers)).collect()
}

impl Reward {
    fn amounts(&self, numbers: &HashMap<String, u32>) -> Result<Amounts> {
        let mut amounts = Vec::new();
        for (row, column, amount) in self.rows.entries() {
            let from = if self.is_matrix { row } else { column };
            let amount = amount.map_err(|error| {
                let state = self.states.as_ref().map(|names| names[from as usize].clone());
                let state = state.unwrap_or_else(|| from.to_string());
                input_error(format!("the reward {:?} of state {state}: {error}", self.name))
            })?;
            let to = self.is_matrix.then(|| self.state(column, numbers)).transpose()?;
            amounts.push((self.state(from, numbers)?, to, amount));
        }
        Ok((self.name.clone(), amounts))
    }

    /// The chain's number for the state at a `position` of the reward.
    fn state(&self, position: u32, numbers: &HashMap<String, u32>) -> Result<u32> {
        let Some(states) = &self.states else { return Ok(position) };
        let name = &states[position as usize];
        // A table calls the state 1.0 by the name 1.
        let number = numbers.get(name).or_else(|| numbers.get(name.strip_suffix(".0")?));
        let unknown = || format!("the reward {:?} has {name:?}, which is no state", self.name);
        number.copied().ok_or_else(|| input_error(unknown()))
    }
}
