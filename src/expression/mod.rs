//! Exact arithmetic over named variables. It knows nothing of boards.

mod parse;
mod split;
mod tokens;
mod tree;
mod value;

pub(crate) use parse::parse;
pub(crate) use split::{key_and_value, split_outside};
pub(crate) use tokens::{KEYWORDS, first_token, is_name};
pub(crate) use tree::Expression;
pub(crate) use value::{Operator, Value};
