//! Errors on their way to Python, in parts. `firstpass/_messages.py` puts them into words.

use firstpass::{Error, ErrorKind};
use pyo3::exceptions::PyException;
use pyo3::prelude::*;

pyo3::create_exception!(
    firstpass._native,
    Refusal,
    PyException,
    "An error of the library. Its argument is a dict of the parts."
);

/// The name of an option, and its value unless it is a switch.
type Flag = (&'static str, Option<String>);

/// The parts of an [`Error`].
#[derive(Default, IntoPyObject)]
pub struct Parts {
    is_limit: bool,
    file: Option<String>,
    line: Option<usize>,
    place: Option<String>,
    option: Option<&'static str>,
    /// The value of the option, if that is what is wrong.
    value: Option<String>,
    fault: String,
    /// Words that have `{}` in place of any option, and that option.
    advice: Vec<(String, Option<Flag>)>,
    offers: Vec<(Vec<Flag>, String)>,
}

impl From<&Error> for Parts {
    fn from(error: &Error) -> Self {
        let advice = error.advice().iter().map(|advice| {
            let flag = advice.name().map(|name| (name, advice.value().map(str::to_owned)));
            (advice.worded(|_, _| "{}".to_owned()), flag)
        });
        let offers = error.offers().iter().map(|(flags, words)| (flags.0.clone(), words.clone()));
        Self {
            is_limit: !matches!(error.kind(), ErrorKind::Input | ErrorKind::Unsupported),
            file: error.file().map(str::to_owned),
            line: error.line(),
            place: error.place().map(str::to_owned),
            option: error.option(),
            value: None,
            fault: error.fault().to_owned(),
            advice: advice.collect(),
            offers: offers.collect(),
        }
    }
}

pub fn refusal(error: Error) -> PyErr {
    Refusal::new_err((Parts::from(&error),))
}

/// The refusal of the `value` of a `keyword`.
pub fn wrong_value(keyword: &'static str, value: String, fault: String) -> PyErr {
    Refusal::new_err((Parts {
        option: Some(keyword),
        value: Some(value),
        fault,
        ..Parts::default()
    },))
}

pub fn input_error(fault: impl Into<String>) -> Error {
    Error::new(ErrorKind::Input, fault)
}
