//! Where the walk on a given matrix begins and ends.

use rustc_hash::{FxHashMap, FxHashSet};

use super::edges::Rows;
use crate::chain::builder::Endings;
use crate::chain::labels::Labels;
use crate::chain::names::{Names, list_ranges};
use crate::error::{Error, Result, quoted};

/// How to take a matrix or a chain file. Start from the default and change fields.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Setup {
    /// The state where the walk begins, or a label that only it has. By default it is the state
    /// labelled `init`, or else the first.
    pub from: Option<String>,
    /// The labels or states at which the walk stops, each an ending of that name. A state belongs
    /// to the first that matches. By default the endings are the absorbing states.
    pub targets: Vec<String>,
    /// Divide each row by its sum, whatever that is. By default a sum must be within 0.02 of 1.
    pub normalize: bool,
    /// Take each column, not each row, as the chances of leaving a state.
    pub transpose: bool,
}

/// The states of a matrix, as users refer to them.
pub(super) struct Directory<'a> {
    pub rows: &'a Rows,
    pub names: &'a Names,
    pub labels: &'a Labels,
    pub aliases: &'a [(String, u32)],
}

impl Directory<'_> {
    fn state(&self, name: &str) -> Option<usize> {
        let alias = || self.aliases.iter().find(|alias| alias.0 == name);
        self.names.find(name, self.rows.states()).or_else(|| Some(alias()?.1 as usize))
    }

    /// The state that `from` names; else the one marked `init`; else `first`.
    pub fn start(&self, from: Option<&str>, first: usize) -> Result<usize> {
        if let Some(state) = from.and_then(|name| self.state(name)) {
            return Ok(state);
        }
        let label = from.unwrap_or(Labels::INIT);
        let mut states = self.labels.states(label).unwrap_or_default().to_vec();
        states.sort_unstable();
        states.dedup();
        match (&states[..], from) {
            (&[state], _) => Ok(state as usize),
            ([], None) => Ok(first),
            ([], Some(name)) => Err(self.unknown("--from", name)),
            _ => Err(Error::input(format!(
                "{} states are labelled {} ({}); choose the start with --from",
                states.len(),
                quoted(label),
                list_ranges(self.names.places(&states))
            ))),
        }
    }

    /// An ending for each of the `targets`, or without any, for the absorbing states.
    pub fn endings(&self, targets: &[String], warnings: &mut Vec<String>) -> Result<Endings> {
        if targets.is_empty() {
            return Ok(self.absorbing());
        }
        let (mut endings, mut seen) = (Endings::default(), FxHashSet::default());
        for target in targets.iter().filter(|&target| seen.insert(target)) {
            let named = self.state(target).map(|state| [state as u32]);
            let states = match (self.labels.states(target), &named) {
                (Some(labelled), Some(named)) if labelled != named => {
                    let target = quoted(target);
                    warnings
                        .push(format!("--target {target} is taken as the label, not the state"));
                    labelled
                }
                (Some(labelled), _) => labelled,
                (None, Some(named)) => named,
                (None, None) => return Err(self.unknown("--target", target)),
            };
            let ending = endings.names.len() as u32;
            endings.states.extend(states.iter().map(|&state| (state, ending)));
            endings.names.push(target.clone());
        }
        endings.states.sort_unstable();
        endings.states.dedup_by_key(|&mut (state, _)| state);
        Ok(endings)
    }

    /// Absorbing states with the same sole label share an ending; any other is one by itself.
    fn absorbing(&self) -> Endings {
        let sole = self.labels.sole(|state| self.rows.is_absorbing(state));
        let mut by_label: FxHashMap<&str, Option<u32>> =
            sole.values().flatten().map(|&label| (label, None)).collect();
        let mut endings = Endings::default();
        for state in (0..self.rows.states()).filter(|&state| self.rows.is_absorbing(state)) {
            let mut add = |name| {
                endings.names.push(name);
                endings.names.len() as u32 - 1
            };
            let ending = match sole.get(&(state as u32)).copied().flatten() {
                Some(label) => {
                    *by_label.entry(label).or_default().get_or_insert_with(|| add(label.to_owned()))
                }
                None => {
                    let mut name = self.names.state(state);
                    while by_label.contains_key(&*name) {
                        name.insert_str(0, "state ");
                    }
                    add(name)
                }
            };
            endings.states.push((state as u32, ending));
        }
        endings
    }

    fn unknown(&self, flag: &str, name: &str) -> Error {
        const MOST: usize = 1000;
        let states = match self.names {
            Names::Numbered { first } => format!("{first}-{}", first + self.rows.states() - 1),
            names => list_ranges((0..self.rows.states()).map(|state| names.state(state))),
        };
        let labels = list_ranges(self.labels.names().take(MOST).map(quoted));
        let labels = if labels.is_empty() { labels } else { format!(", and the labels {labels}") };
        Error::input(format!(
            "{flag} {} matches no state; the states are {}{labels}",
            quoted(name),
            states.escape_debug()
        ))
    }
}
