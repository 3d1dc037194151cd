//! Chains from a Python function. The Python side numbers the states as it meets them.

use firstpass::{Chain, Exact, Step};
use pyo3::prelude::*;
use pyo3::types::PyFloat;

use crate::keywords::Keywords;
use crate::memory;
use crate::model::{self, Model};
use crate::refusal::refusal;

/// A double, or any other number as its text.
struct Number(firstpass::Result<Exact>);

impl FromPyObject<'_, '_> for Number {
    type Error = PyErr;

    fn extract(number: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        Ok(Self(match number.cast::<PyFloat>() {
            Ok(double) => double.value().try_into(),
            Err(_) => number.str()?.to_cow()?.parse(),
        }))
    }
}

impl TryFrom<Number> for Exact {
    type Error = firstpass::Error;

    fn try_from(number: Number) -> firstpass::Result<Self> {
        number.0
    }
}

/// The successors with their weights, the turns taken, and the amounts earned.
#[derive(FromPyObject)]
struct Move(Vec<(usize, Number)>, Number, Vec<(String, Number)>);

impl From<Move> for Step<usize> {
    fn from(Move(successors, turns, amounts): Move) -> Self {
        let step = Step::to(successors).lasting(turns);
        amounts.into_iter().fold(step, |step, (name, amount)| step.earning(name, amount))
    }
}

/// The name of an ending, or the options of a choice, or a move.
type Outcome = (Option<String>, Vec<(String, Move)>, Option<Move>);

/// `expand(number)` says what happens in a state. `names(numbers)` names them all, in the chain's order.
#[pyfunction]
pub fn explore(
    expand: &Bound<'_, PyAny>,
    names: &Bound<'_, PyAny>,
    keywords: Keywords,
) -> PyResult<Model> {
    memory::require(0)?;
    let budget = memory::fitted(keywords.budget()?);
    let mut raised = None;
    let explored = Chain::explore(0, &budget, |&state| {
        match expand.call1((state,)).and_then(|outcome| outcome.extract::<Outcome>()) {
            Ok((Some(ending), ..)) => Step::end(ending),
            Ok((_, _, Some(only))) => only.into(),
            Ok((_, options, _)) => {
                Step::choose(options.into_iter().map(|(name, option)| (name, option.into())))
            }
            Err(exception) => {
                raised = Some(exception);
                // A step that is refused ends the search.
                Step::to([(state, f64::NAN)])
            }
        }
    });
    let (chain, order) = explored.map_err(|error| raised.unwrap_or_else(|| refusal(error)))?;
    let names = model::names(names.call1((order,))?.cast()?)?;
    chain.with_names(names).map(Model::new).map_err(refusal)
}
