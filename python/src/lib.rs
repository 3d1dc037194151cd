//! The native module of the Python package. `firstpass/_native.pyi` gives its Python types.

mod answer;
mod explore;
mod keywords;
mod model;
mod questions;
mod sweep;
mod worker;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::{
        explore::explore,
        model::{Model, asked, from_matrix, read_board, read_file, read_table},
        questions::{ask, export, judge},
        sweep::sweep,
        worker::Refusal,
    };

    /// Runs the command line, and gives its exit status.
    #[pyo3::pyfunction]
    fn command(program: Vec<std::ffi::OsString>, arguments: Vec<std::ffi::OsString>) -> u8 {
        firstpass::cli::run(program, arguments, |_| ())
    }
}
