//! Lists that are objects in JSON.

use serde::{Serialize, Serializer};

use crate::error::Result;
use crate::number::Quantity;

pub(crate) fn as_map<S: Serializer>(
    pairs: &[(String, Quantity)],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_map(pairs.iter().map(|(name, quantity)| (name, quantity)))
}

/// Names, and a value for each.
pub(super) struct Named<'a, T>(pub &'a [String], pub &'a [T]);

impl<T: Serialize> Serialize for Named<'_, T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().zip(self.1))
    }
}
