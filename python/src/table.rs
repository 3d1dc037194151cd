//! Typed columns, as the text that the reader of tables takes.

use std::fmt::Write;

use pyo3::buffer::PyBuffer;
use pyo3::exceptions::PyMemoryError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyList, PyString};

use crate::memory;

/// No number takes more bytes than this, with the comma after it.
const NUMBER_BYTES: usize = 32;
const ROWS_BETWEEN_SIGNAL_CHECKS: usize = 1 << 14;

/// The cells of a column. A missing one is NaN or `None`.
enum Column<'py> {
    Doubles(Vec<f64>),
    Singles(Vec<f32>),
    Integers(Vec<i64>),
    Words(Bound<'py, PyList>),
}

impl<'py> Column<'py> {
    fn of(cells: &Bound<'py, PyAny>) -> PyResult<Self> {
        if let Ok(words) = cells.cast::<PyList>() {
            return Ok(Self::Words(words.clone()));
        }
        let py = cells.py();
        memory::require(size_of::<f64>() * cells.len()?)?;
        if let Ok(doubles) = PyBuffer::get(cells) {
            doubles.to_vec(py).map(Self::Doubles)
        } else if let Ok(singles) = PyBuffer::get(cells) {
            singles.to_vec(py).map(Self::Singles)
        } else {
            PyBuffer::get(cells)?.to_vec(py).map(Self::Integers)
        }
    }

    /// Writes the cell of a `row`. A float becomes the shortest decimal that rounds to it.
    fn write(&self, row: usize, text: &mut String) -> PyResult<()> {
        reserve(text, NUMBER_BYTES)?;
        let written = match self {
            Self::Doubles(cells) if cells[row].is_nan() => return write_word("", text),
            Self::Singles(cells) if cells[row].is_nan() => return write_word("", text),
            Self::Doubles(cells) => write!(text, "{:?}", cells[row]),
            Self::Singles(cells) => write!(text, "{:?}", cells[row]),
            Self::Integers(cells) => write!(text, "{}", cells[row]),
            Self::Words(cells) => {
                return match cells.get_item(row)?.cast::<PyString>() {
                    Ok(word) => write_word(word.to_str()?, text),
                    Err(_) => write_word("", text),
                };
            }
        };
        written.expect("a string takes any text");
        Ok(())
    }
}

fn reserve(text: &mut String, bytes: usize) -> PyResult<()> {
    text.try_reserve(bytes).map_err(|_| PyMemoryError::new_err("the table does not fit in memory"))
}

/// Writes a `word` in quotes, with its own quotes doubled.
fn write_word(word: &str, text: &mut String) -> PyResult<()> {
    reserve(text, 2 * word.len() + 3)?;
    text.push('"');
    for piece in word.split_inclusive('"') {
        text.push_str(piece);
        if piece.ends_with('"') {
            text.push('"');
        }
    }
    text.push('"');
    Ok(())
}

/// CSV with these `headings`, and `columns` of so many `rows`.
#[pyfunction]
pub fn table_text<'py>(
    py: Python<'py>,
    headings: Vec<String>,
    columns: Vec<Bound<'py, PyAny>>,
    rows: usize,
) -> PyResult<Bound<'py, PyBytes>> {
    let columns = columns.iter().map(Column::of).collect::<PyResult<Vec<_>>>()?;
    let mut text = String::new();
    let end_line = |text: &mut String| {
        text.pop();
        text.push('\n');
    };
    for heading in &headings {
        write_word(heading, &mut text)?;
        text.push(',');
    }
    end_line(&mut text);
    for row in 0..rows {
        for column in &columns {
            column.write(row, &mut text)?;
            text.push(',');
        }
        end_line(&mut text);
        if row % ROWS_BETWEEN_SIGNAL_CHECKS == 0 {
            py.check_signals()?;
        }
    }
    PyBytes::new_with(py, text.len(), |bytes| {
        bytes.copy_from_slice(text.as_bytes());
        Ok(())
    })
}
