//! Fitting names to what a format can hold, and keeping them apart.

use rustc_hash::FxHashSet;

use crate::error::quoted;
use crate::format::cells::identity;

/// Hands out names of which no two are the same.
pub(super) struct Distinct(FxHashSet<String>);

impl Distinct {
    /// Keeps these names from being handed out.
    pub fn reserving(names: &[&str]) -> Self {
        Self(names.iter().map(|&name| name.to_owned()).collect())
    }

    /// `name`, with underscores after it if it is empty or taken.
    pub fn take(&mut self, mut name: String) -> String {
        while name.is_empty() || !self.0.insert(identity(&name).into_owned()) {
            name.push('_');
        }
        name
    }

    /// The names of endings or rewards as `fit` changes them, with a warning if any is changed.
    pub fn take_all<'a>(
        &mut self,
        names: impl IntoIterator<Item = &'a String>,
        fit: impl Fn(&str) -> String,
        warnings: &mut Vec<String>,
    ) -> Vec<String> {
        let mut changed = Vec::new();
        let mut take = |name: &'a String| {
            let written = self.take(fit(name));
            changed.extend((written != *name).then(|| (name, written.clone())));
            written
        };
        let written = names.into_iter().map(&mut take).collect();
        if let [(name, written), others @ ..] = &changed[..] {
            let (name, written) = (quoted(name), quoted(written));
            let others = match others.len() {
                0 => String::new(),
                count => format!(", and {count} more are changed"),
            };
            warnings.push(format!(
                "the format cannot hold the name {name}: it is written as {written}{others}"
            ));
        }
        written
    }
}

/// `name` for use between double quotes on one line, in a format that has no escapes.
pub(super) fn quotable(name: &str) -> String {
    name.replace('"', "'").replace(char::is_control, " ")
}
