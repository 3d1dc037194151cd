//! Reading the value of a keyword. Each function fails with the words for what it expected.

use std::fmt::Display;
use std::str::FromStr;
use std::time::Duration;

use firstpass::Exact;
use firstpass::cli::values as written;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyString};

pub type Value<'a, 'py> = &'a Bound<'py, PyAny>;
pub type Read<T> = Result<T, String>;

pub fn switch(value: Value) -> Read<bool> {
    value.extract().map_err(|_| "expected True or False".to_owned())
}

pub fn text(value: Value) -> Read<String> {
    value.extract().map_err(|_| "expected a string".to_owned())
}

/// A string that names one of the library's values, such as a method.
pub fn word<T: FromStr<Err: Display>>(value: Value) -> Read<T> {
    text(value)?.parse().map_err(|error: T::Err| error.to_string())
}

/// Any kind of number, or a string such as "1/3". A float counts as the decimal that it prints as.
pub fn number(value: Value) -> Read<Exact> {
    let expected = || "expected a number".to_owned();
    if value.is_instance_of::<PyBool>() {
        return Err(expected());
    }
    match value.extract::<u64>() {
        Ok(whole) => Ok(whole.into()),
        Err(_) => value.to_string().replace('_', "").parse().map_err(|_| expected()),
    }
}

pub fn count(value: Value) -> Read<u64> {
    let count = number(value).ok().and_then(|number| number.to_count());
    count.ok_or_else(|| "expected a whole number from 0 to 1.8e19".to_owned())
}

/// A number of turns, or a time.
pub fn time(value: Value) -> Read<Exact> {
    let time = number(value).ok().filter(|time| (0.0..f64::INFINITY).contains(&time.to_f64()));
    time.ok_or_else(|| "expected a number of turns, or a time, from 0 up".to_owned())
}

pub fn tolerance(value: Value) -> Read<f64> {
    let tolerance = number(value).ok().map(|number| number.to_f64());
    let tolerance = tolerance.filter(|&tolerance| 0.0 < tolerance && tolerance < 1.0);
    tolerance.ok_or_else(|| "expected a number between 0 and 1, such as 1e-9".to_owned())
}

pub fn seconds(value: Value) -> Read<Duration> {
    let time = Duration::try_from_secs_f64(number(value)?.to_f64()).ok();
    let time = time.filter(|time| !time.is_zero());
    time.ok_or_else(|| "expected a positive number of seconds".to_owned())
}

pub fn threads(value: Value) -> Read<usize> {
    match count(value) {
        Ok(threads @ 1..=1024) => Ok(threads as usize),
        _ => Err("expected a whole number from 1 to 1024".to_owned()),
    }
}

/// A count, or a string such as "2G".
pub fn bytes(value: Value) -> Read<u64> {
    if value.is_instance_of::<PyString>() { written::bytes(&text(value)?) } else { count(value) }
}
