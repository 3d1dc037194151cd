//! Lists that are objects in JSON.

use serde::{Serialize, Serializer};

use crate::error::Result;
use crate::number::{Exact, Quantity};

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

/// A whole number as one, and any other as the nearest double.
pub(crate) fn as_time<S: Serializer>(time: &Exact, serializer: S) -> Result<S::Ok, S::Error> {
    match time.to_count() {
        Some(turns) => serializer.serialize_u64(turns),
        None => serializer.serialize_f64(time.to_f64()),
    }
}

pub(super) fn as_times<S: Serializer>(times: &[Exact], serializer: S) -> Result<S::Ok, S::Error> {
    #[derive(Serialize)]
    struct Time<'a>(#[serde(serialize_with = "as_time")] &'a Exact);
    serializer.collect_seq(times.iter().map(Time))
}
