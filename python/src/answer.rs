//! An answer on its way to Python: its JSON, with the long lists taken out as arrays.

use firstpass::{Quantity, Result, Solution};
use pyo3::IntoPyObject;
use serde::Serialize;

use crate::refusal::Parts;

#[derive(IntoPyObject)]
pub enum Column {
    /// A NumPy type, and the bytes of the array.
    Array(&'static str, Vec<u8>),
    Words(Vec<String>),
    Quantities {
        /// The value, the lower and the upper bound of each, as doubles; NaN where there is none.
        doubles: Vec<u8>,
        /// Empty unless some have a fraction.
        exact: Vec<Option<String>>,
    },
}

impl Column {
    pub fn doubles(values: impl IntoIterator<Item = f64>) -> Self {
        Self::Array("float64", values.into_iter().flat_map(f64::to_ne_bytes).collect())
    }

    pub fn integers(values: impl IntoIterator<Item = i64>) -> Self {
        Self::Array("int64", values.into_iter().flat_map(i64::to_ne_bytes).collect())
    }

    pub fn switches(values: impl IntoIterator<Item = bool>) -> Self {
        Self::Array("bool", values.into_iter().map(u8::from).collect())
    }

    /// Integers, if that is what all the names are.
    pub fn names<'a>(names: impl Iterator<Item = &'a String> + Clone) -> Self {
        let number = |name: &String| {
            name.parse().ok().filter(|_| name == "0" || !name.starts_with(['0', '+', '-']))
        };
        match names.clone().map(number).collect::<Option<Vec<i64>>>() {
            Some(numbers) => Self::integers(numbers),
            None => Self::Words(names.cloned().collect()),
        }
    }

    /// NaN where there is none.
    pub fn quantities<'a>(quantities: impl Iterator<Item: Into<Option<&'a Quantity>>>) -> Self {
        let mut doubles = Vec::new();
        let mut exact = Vec::new();
        for (at, quantity) in quantities.enumerate() {
            let Some(quantity) = quantity.into() else {
                doubles.extend([f64::NAN.to_ne_bytes(); 3].as_flattened());
                continue;
            };
            let unbounded = if quantity.is_infinite() { quantity.value() } else { f64::NAN };
            let [lower, upper] =
                [quantity.lower(), quantity.upper()].map(|bound| bound.unwrap_or(unbounded));
            doubles.extend([quantity.value(), lower, upper].map(f64::to_ne_bytes).as_flattened());
            if let Some(fraction) = quantity.exact() {
                exact.resize(at, None);
                exact.push(Some(fraction.to_string()));
            }
        }
        Self::Quantities { doubles, exact }
    }
}

/// Columns, each with the keys that lead to its place in the JSON.
#[derive(Default, IntoPyObject)]
pub struct Columns(Vec<(Vec<String>, Column)>);

impl Columns {
    pub fn add(&mut self, keys: &[&str], column: Column) {
        self.0.push((keys.iter().map(|&key| key.to_owned()).collect(), column));
    }
}

#[derive(IntoPyObject)]
pub struct Answer {
    json: String,
    columns: Columns,
    /// What the command prints for people, where that is no table.
    text: String,
    warnings: Vec<String>,
    /// For each variant of a sweep, its error if it has one.
    errors: Vec<Option<Parts>>,
}

impl Answer {
    pub fn new(answer: &impl Serialize, text: String) -> Self {
        let json = serde_json::to_string(answer).expect("answers have only strings as keys");
        Self { json, columns: Columns::default(), text, warnings: Vec::new(), errors: Vec::new() }
    }

    pub fn with(self, columns: Columns) -> Self {
        Self { columns, ..self }
    }

    pub fn with_errors<'a>(self, variants: impl Iterator<Item = &'a Result<Solution>>) -> Self {
        let errors = variants.map(|result| result.as_ref().err().map(Parts::from)).collect();
        Self { errors, ..self }
    }

    pub fn warning(self, warnings: Vec<String>) -> Self {
        Self { warnings, ..self }
    }
}
