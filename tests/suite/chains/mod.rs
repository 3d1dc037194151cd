//! Chain files, exports, `states`, `steady`, and chains built in Rust.

mod bad_files;
mod cases;
mod checkers;
mod continuous;
mod csv;
mod exports;
mod file_kinds;
mod formats;
mod large_files;
mod library;
mod losses;
mod paying_endings;
mod questions;
mod round_trip;
mod states;
mod steady;
mod tables;
mod workbooks;
mod writers;

use serde_json::{Map, Value};
use tempfile::TempDir;

use crate::support::{Run, run};

/// A scratch folder of files.
struct Folder(TempDir);

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(TempDir::new().unwrap());
        files.iter().for_each(|(name, text)| std::fs::write(folder.path(name), text).unwrap());
        folder
    }

    fn path(&self, name: &str) -> String {
        self.0.path().join(name).to_str().unwrap().to_owned()
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// Runs a command, split at spaces, in which `@name` is a file of this folder.
    fn run(&self, command: &str) -> Run {
        let word =
            |word: &str| word.strip_prefix('@').map_or(word.to_owned(), |name| self.path(name));
        let words: Vec<_> = command.split(' ').map(word).collect();
        run(&words.iter().map(String::as_str).collect::<Vec<_>>(), "")
    }
}

/// Runs a command, split at spaces, with `input` on standard input.
fn piped(command: &str, input: &str) -> Run {
    run(&command.split_whitespace().collect::<Vec<_>>(), input)
}

/// Solves `text` in a format exactly, giving JSON.
fn solve_text(format: &str, flags: &str, text: &str) -> Run {
    piped(&format!("solve - --format {format} --exact --json {flags}"), text)
}

/// The fractions of a map of quantities, as `name=p/q name=p/q`.
fn fractions(quantities: &Value) -> String {
    let quantities: &Map<_, _> = quantities.as_object().unwrap();
    let pair = |(name, quantity): (&String, &Value)| format!("{name}={}", fraction(quantity));
    quantities.iter().map(pair).collect::<Vec<_>>().join(" ")
}

fn fraction(quantity: &Value) -> &str {
    quantity.get("exact").unwrap_or(&quantity["value"]).as_str().unwrap()
}

/// The exact answers of `solve` as `start: turns; ending=chance ...`.
#[track_caller]
fn summary(run: &Run) -> String {
    let json = run.json();
    let (start, turns) = (json["start"].as_str().unwrap(), fraction(&json["expected_turns"]));
    format!("{start}: {turns}; {}", fractions(&json["endings"]))
}
