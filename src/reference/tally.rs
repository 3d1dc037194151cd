//! What the direct DP finds.

use crate::number::Wide;

#[derive(Default)]
pub(crate) struct Tally {
    /// The chance of each ending.
    pub endings: Vec<Wide>,
    /// The chance of never reaching one. It is zero only if that cannot happen.
    pub never: Wide,
    /// The places where the token can stay for ever, in increasing order.
    pub stuck: Vec<u64>,
    /// `E[T]` over the games that finish, counting the others as zero.
    pub finished_turns: Wide,
    /// The variance of `T`, if finishing is certain.
    pub variance: Option<Wide>,
    /// The moves followed, which bounds the roundings along any path.
    pub work: u64,
}
