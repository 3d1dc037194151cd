//! Variants of a board.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Mutex;

use firstpass::Budget;
use firstpass::format::{Setting, parse_board, read_board_text};
use firstpass::report::Document;
use pyo3::prelude::*;

use crate::answer::{Answer, Json};
use crate::keywords::Keywords;
use crate::worker::run;

/// Sweeps the board at `path`, or else that of `text`: over `vary` if it is given, or else over its effects.
#[pyfunction]
pub fn sweep(path: Option<PathBuf>, text: String, keywords: Keywords) -> PyResult<Answer> {
    let mut options = keywords.options()?;
    let shared = keywords.settings()?;
    let variations = keywords.variations()?;
    run(&keywords, move |budget| {
        options.budget = budget;
        let text = path.map_or(Ok(text), |path| read_board_text(path, &options.budget))?;
        let warnings = Mutex::new(BTreeSet::new());
        let build = |varied: &[(String, String)], budget: &Budget| {
            let varied = varied.iter().map(|(key, value)| Setting::new(key, value));
            let settings = Vec::from_iter(shared.iter().cloned().chain(varied));
            let board = parse_board(&text, &settings, budget)?;
            let heard = board.warnings().iter().chain(board.notes()).cloned();
            warnings.lock().expect("no holder panics").extend(heard);
            Ok(board)
        };
        let answer = if variations.is_empty() {
            let effects = firstpass::each_effect(&build(&[], &options.budget)?, &options)?;
            let results = effects.variants.iter().map(|variant| &variant.result);
            Answer::new(Json::written(&Document::new(None, &effects, &options.plan)), String::new())
                .with_errors(results)
        } else {
            let sweep = firstpass::sweep(&variations, build, &options)?;
            let results = sweep.variants.iter().map(|variant| &variant.result);
            Answer::new(Json::written(&Document::new(None, &sweep, &options.plan)), String::new())
                .with_errors(results)
        };
        Ok(answer.warning(Vec::from_iter(warnings.into_inner().expect("no holder panics"))))
    })
}
