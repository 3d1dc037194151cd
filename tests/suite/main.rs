//! The integration tests, in one program so that the library is linked once.

mod bad_boards;
mod boards;
mod command_line;
mod judges;
mod large_boards;
mod random_boards;
mod support;
