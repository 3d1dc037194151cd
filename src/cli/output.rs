//! Writing results and messages, and the exit status.

use std::fmt::Display;
use std::io::{self, BufWriter, Write};

use crate::format::Source;
use crate::report::printable;
use crate::{Error, ErrorKind, Model};
use serde::Serialize;

use super::progress;

/// How a command ended that ran to its end.
#[derive(Clone, Copy, PartialEq)]
pub enum Outcome {
    Answered,
    MethodsDisagree,
}

/// Why a command stopped.
pub enum Failure {
    Refused(Error),
    Output(io::Error),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Refused(error)
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Output(error)
    }
}

/// Reports a failure, and gives the status that scripts rely on.
pub fn exit_status(result: Result<Outcome, Failure>) -> u8 {
    match result {
        Ok(Outcome::Answered) => 0,
        Ok(Outcome::MethodsDisagree) => 1,
        // The reader has all it wants.
        Err(Failure::Output(error)) if error.kind() == io::ErrorKind::BrokenPipe => 0,
        Err(Failure::Output(error)) => {
            message("error", format_args!("cannot write the output: {error}"));
            2
        }
        Err(Failure::Refused(error)) => {
            message("error", &error);
            if matches!(error.kind(), ErrorKind::Input | ErrorKind::Unsupported) { 2 } else { 3 }
        }
    }
}

/// Writes to standard error, without the control characters that names from the input may hold. If that is closed, there is nowhere left to complain.
pub fn message(label: &str, text: impl Display) {
    let _pause = progress::pause();
    let lines = Vec::from_iter(text.to_string().split('\n').map(printable));
    let _ = writeln!(io::stderr(), "{label}: {}", lines.join("\n"));
}

pub fn warn(source: &Source, warning: &str) {
    message("warning", format_args!("{source}: {warning}"));
}

/// Runs `write` on buffered standard output.
pub fn print_with(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let _pause = progress::pause();
    let mut out = BufWriter::new(io::stdout().lock());
    write(&mut out)?;
    out.flush()
}

pub fn print_text(text: &str) -> io::Result<()> {
    print_with(|out| out.write_all(text.as_bytes()))
}

pub fn print_json(value: &impl Serialize) -> io::Result<()> {
    print_with(|out| {
        // The many small writes go to a buffer whose type is known, and so are inlined.
        let mut out = BufWriter::with_capacity(1 << 16, out);
        serde_json::to_writer_pretty(&mut out, value)?;
        writeln!(out).and_then(|()| out.flush())
    })
}

fn read_as(model: &Model) -> Option<&str> {
    if let Model::Chain(chain) = model { chain.read_as() } else { None }
}

/// Prints the `text` of an answer, below how a chain file was read.
pub fn print_answer_text(model: &Model, text: &str) -> io::Result<()> {
    let reading = read_as(model).map(|reading| format!("Read as {}\n", printable(reading)));
    print_text(&(reading.unwrap_or_default() + text))
}

/// An answer, which is an object, with how its model was read.
#[derive(Serialize)]
pub struct Reading<'a, A> {
    #[serde(skip_serializing_if = "Option::is_none")]
    read_as: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    time: Option<&'a str>,
    #[serde(flatten)]
    answer: A,
}

impl<'a, A> Reading<'a, A> {
    pub fn of(model: &'a Model, answer: A) -> Self {
        Self {
            read_as: read_as(model),
            time: model.is_continuous().then_some("continuous"),
            answer,
        }
    }
}

pub fn print_answer_json(model: &Model, answer: &impl Serialize) -> io::Result<()> {
    print_json(&Reading::of(model, answer))
}

/// Says how a chain file was read, where standard output has no room for that.
pub fn note_reading(model: &Model) {
    if let Some(reading) = read_as(model) {
        message("note", format_args!("read as {reading}"));
    }
}

/// Prints an `answer` as JSON, or as the table that `write` makes.
pub fn print_table(
    model: &Model,
    answer: &impl Serialize,
    json: bool,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<Outcome, Failure> {
    if json {
        print_answer_json(model, answer)?;
    } else {
        note_reading(model);
        print_with(write)?;
    }
    Ok(Outcome::Answered)
}
