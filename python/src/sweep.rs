//! Variants of a board.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Mutex;

use firstpass::Budget;
use firstpass::format::{parse_board, read_board_text};
use pyo3::prelude::*;

use crate::answer::Answer;
use crate::keywords::Keywords;
use crate::worker::run;

/// Sweeps the board at `path`, or else that of `text`: over `vary` if it is given, or else over its effects.
#[pyfunction]
pub fn sweep(
    py: Python<'_>,
    path: Option<PathBuf>,
    text: String,
    keywords: Keywords,
) -> PyResult<Answer> {
    run(py, keywords, move |keywords, options| {
        let text = path.map_or(Ok(text), |path| read_board_text(path, &options.budget))?;
        let (shared, variations) =
            (keywords.all("set", str::parse)?, keywords.all("vary", str::parse)?);
        let warnings = Mutex::new(BTreeSet::new());
        let build = |varied: &[(String, String)], budget: &Budget| {
            let varied = varied.iter().map(|(key, value)| format!("{key}={value}").parse());
            let settings = shared.iter().cloned().map(Ok).chain(varied);
            let board = parse_board(&text, &settings.collect::<Result<Vec<_>, _>>()?, budget)?;
            let heard = board.warnings().iter().chain(board.notes()).cloned();
            warnings.lock().expect("no holder panics").extend(heard);
            Ok(board)
        };
        let answer = match &variations[..] {
            [] => Answer::new(
                &firstpass::each_effect(&build(&[], &options.budget)?, &options)?,
                String::new(),
            ),
            _ => Answer::new(&firstpass::sweep(&variations, build, &options)?, String::new()),
        };
        Ok(answer.warning(Vec::from_iter(warnings.into_inner().expect("no holder panics"))))
    })
}
