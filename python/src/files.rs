//! Writing files, and keeping them off the input.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use firstpass::Options;
use firstpass::cli::export::export_model;
use firstpass::format::{self, Export, Format, protect_input};
use pyo3::prelude::*;

use crate::keywords::Keywords;
use crate::model::Model;
use crate::refusal::refusal;
use crate::values::{count, word};
use crate::worker::run;

/// The file that a model came from, and its format unless the extension gives that.
#[derive(FromPyObject)]
pub struct Input(PathBuf, Option<String>);

impl Input {
    fn format(&self) -> PyResult<Option<Format>> {
        self.1.as_deref().map(str::parse).transpose().map_err(refusal)
    }

    fn protect(&self, output: (&Path, Option<Format>)) -> PyResult<()> {
        protect_input((&self.0, self.format()?), output).map_err(refusal)
    }
}

/// The files that reading `input` uses.
#[pyfunction]
pub fn model_files(input: Input) -> PyResult<Vec<PathBuf>> {
    Ok(format::model_files(&input.0, input.format()?))
}

/// Writes `text` to `output` whole or not at all, unless that would change the `input`.
#[pyfunction]
pub fn save_text(text: &str, input: Option<Input>, output: PathBuf) -> PyResult<()> {
    if let Some(input) = input {
        input.protect((&output, None))?;
    }
    format::save_text(output, text).map_err(refusal)
}

/// The same for `model`. Gives the warnings.
#[pyfunction]
pub fn export(
    model: &Model,
    input: Option<Input>,
    output: PathBuf,
    keywords: Keywords,
) -> PyResult<Vec<String>> {
    let format = match keywords.get("to", word)? {
        Some(format) => format,
        None => Export::format_of(&output).map_err(refusal)?,
    };
    if let Some(input) = input {
        input.protect((&output, Some(format)))?;
    }
    let within = keywords.get("within", count)?;
    let model = Arc::clone(&model.model);
    run(&keywords, move |budget| {
        let mut options = Options::default();
        options.budget = budget;
        let mut warnings = Vec::new();
        let hear = |_: &str, warning: &str| warnings.push(warning.to_owned());
        export_model(&model, format, within, &options, hear, |export| export.save(&output))??;
        Ok(warnings)
    })
}
