//! The comments in which an export keeps names that it had to write as identifiers, and what else
//! its format cannot say.

use std::fmt;

use rustc_hash::FxHashMap;

use crate::chain::Labels;

const LABEL: &str = "firstpass label ";
const REWARD: &str = "firstpass reward ";
const ACTION: &str = "firstpass action ";
/// Says that the `.tra` file beside it holds rates. PRISM takes no comment there.
pub(super) const HOLDS_RATES: &str = "firstpass model is \"ctmc\"";

/// A name, and the identifier that stands for it in the file. The name has no line break.
pub(super) struct Renamed {
    pub identifier: String,
    pub name: String,
}

impl Renamed {
    /// The text of a comment for each of the `labels`, `rewards` and `actions` whose name is no identifier.
    pub fn comments<'a>(
        labels: &'a [Self],
        rewards: &'a [Self],
        actions: &'a [Self],
    ) -> impl Iterator<Item = String> {
        let of = |kind: &'static str, all: &'a [Self]| {
            let changed = all.iter().filter(|one| one.identifier != one.name);
            changed.map(move |one| format!("{kind}{} is \"{}\"", one.identifier, one.name))
        };
        of(LABEL, labels).chain(of(REWARD, rewards)).chain(of(ACTION, actions))
    }
}

impl fmt::Display for Renamed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.identifier)
    }
}

/// The names that the comments of a file give, by identifier.
#[derive(Default)]
pub(super) struct OldNames {
    labels: FxHashMap<String, String>,
    rewards: FxHashMap<String, String>,
    actions: FxHashMap<String, String>,
    pub holds_rates: bool,
}

impl OldNames {
    /// Takes note of a comment, without its mark, if it gives a name.
    pub fn read(&mut self, comment: &[u8]) {
        let pair = |kind| {
            let rest = str::from_utf8(comment).ok()?.trim().strip_prefix(kind)?;
            let (identifier, name) = rest.strip_suffix('"')?.split_once(" is \"")?;
            Some((identifier.to_owned(), name.to_owned()))
        };
        self.labels.extend(pair(LABEL));
        self.rewards.extend(pair(REWARD));
        self.actions.extend(pair(ACTION));
        self.holds_rates |= comment.trim_ascii() == HOLDS_RATES.as_bytes();
    }

    pub fn reward<'a>(&'a self, identifier: &'a str) -> &'a str {
        self.rewards.get(identifier).map_or(identifier, String::as_str)
    }

    pub fn action<'a>(&'a self, identifier: &'a str) -> &'a str {
        self.actions.get(identifier).map_or(identifier, String::as_str)
    }

    pub fn restore(&self, labels: &mut Labels) {
        for (identifier, name) in &self.labels {
            labels.rename(identifier, name);
        }
    }
}
