//! The native module of the Python package. `firstpass/_native.pyi` gives its Python types.

mod answer;
mod explore;
mod files;
mod keywords;
mod many;
mod memory;
mod model;
mod process;
mod questions;
mod refusal;
mod repeats;
mod rewards;
mod sweep;
mod table;
mod values;
mod verify;
mod worker;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::{
        explore::explore,
        files::{export, model_files, save_text},
        many::solve_many,
        model::{Model, asked, from_matrix, read_board, read_file, read_table},
        process::from_actions,
        questions::{ask, judge},
        refusal::Refusal,
        repeats::different_rows,
        sweep::sweep,
        table::table_text,
        verify::verify,
        worker::end_threads,
    };

    /// Runs the command line, and gives its exit status.
    #[pyo3::pyfunction]
    fn command(program: Vec<std::ffi::OsString>, arguments: Vec<std::ffi::OsString>) -> u8 {
        firstpass::cli::run(program, arguments, |_| ())
    }
}
