//! Fitting names to what a format can hold, and keeping them apart.

use rustc_hash::FxHashSet;

use crate::error::quoted;
use crate::format::cells::identity;
use crate::format::renamed::Renamed;

/// The words that PRISM or Storm keeps from being identifiers.
const KEYWORDS: &str = "A C E F G I P Pmax Pmin Pmaxmax Pmaxmin Pminmax Pminmin R Rmax Rmin \
    Rmaxmax Rmaxmin Rminmax Rminmin S U W X atLeastOneOf atMostOneOf bool ceil clock const csg \
    ctmc ctmdp double dtmc endinit endinvariant endmodule endobservables endplayer endrewards \
    endsystem exactlyOneOf false filter floor formula func global init int invariant label lts ma \
    max mdp min module nondeterministic observable observables of player pomdp popta prob \
    probabilistic pta rate rewards smg stochastic system true";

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
        warn(&changed, "the format cannot hold the name", warnings);
        written
    }
}

/// An identifier for each of the `names`, which are distinct. One that is an identifier keeps it.
pub(super) fn identifiers(names: Vec<String>, warnings: &mut Vec<String>) -> Vec<Renamed> {
    let keywords: Vec<_> = KEYWORDS.split(' ').collect();
    let is_kept = |name: &str| identifier(name) == name && !keywords.contains(&name);
    let kept = names.iter().map(String::as_str).filter(|name| is_kept(name));
    let mut distinct = Distinct::reserving(&Vec::from_iter(kept.chain(keywords.clone())));
    let rename = |name: String| Renamed {
        identifier: if is_kept(&name) { name.clone() } else { distinct.take(identifier(&name)) },
        name,
    };
    let all: Vec<_> = names.into_iter().map(rename).collect();
    let changed = all.iter().filter(|one| one.identifier != one.name);
    let changed: Vec<_> = changed.map(|one| (&one.name, one.identifier.clone())).collect();
    warn(&changed, "PRISM and Storm need an identifier for the name", warnings);
    all
}

/// `name` in ASCII letters, digits and underscores, with no digit first.
fn identifier(name: &str) -> String {
    let first = name.starts_with(|first: char| first.is_ascii_digit()).then(|| "_".to_owned());
    let letters = name.chars().map(|letter| match letter {
        _ if letter.is_ascii_alphanumeric() => letter.to_string(),
        _ if letter.is_ascii() => "_".to_owned(),
        _ => format!("_u{:04x}", u32::from(letter)),
    });
    first.into_iter().chain(letters).collect()
}

fn warn(changed: &[(&String, String)], why: &str, warnings: &mut Vec<String>) {
    let [(name, written), others @ ..] = changed else { return };
    let others = match others.len() {
        0 => String::new(),
        count => format!(", and {count} more are changed"),
    };
    warnings.push(format!("{why} {}: it is written as {}{others}", quoted(name), quoted(written)));
}

/// `name` for use between double quotes on one line, in a format that has no escapes.
pub(super) fn quotable(name: &str) -> String {
    name.replace('"', "'").replace(char::is_control, " ")
}
