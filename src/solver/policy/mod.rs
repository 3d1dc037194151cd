//! Policy iteration (Howard 1960), and a proof that its result is the optimum.
//!
//! Everything here maximizes: what is to be minimized is negated. The graph first settles what is 0,
//! 1 or infinite (`reduction`). What is left is searched (`search`), and then proven (`certificate`).

pub(crate) mod certificate;
mod problem;
mod process;
mod reduction;
mod search;

pub(crate) use certificate::Certificate;
pub(crate) use certificate::Finding;
pub(crate) use certificate::Optima;
pub(crate) use problem::Prize;
pub(crate) use problem::Problem;
pub(crate) use problem::Stake;
pub(crate) use problem::Verdict;
pub(crate) use process::Process;
pub(crate) use process::advantage;
pub(crate) use reduction::Reduction;
pub(crate) use search::Evaluate;
pub(crate) use search::Search;
