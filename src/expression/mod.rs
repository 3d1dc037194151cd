//! Exact arithmetic over named variables. It knows nothing of boards.

mod parse;
mod split;
mod tokens;
mod value;

mod tree;

pub(crate) use parse::parse;
pub(crate) use split::key_and_value;
pub(crate) use split::split_outside;
pub(crate) use tokens::KEYWORDS;
pub(crate) use tokens::first_token;
pub(crate) use tokens::is_name;
pub(crate) use tree::Expression;
pub(crate) use value::Operator;
pub(crate) use value::Value;
