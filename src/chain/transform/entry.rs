//! A start that is drawn at random.

use rustc_hash::FxHashMap;

use crate::chain::boundary::Boundary;
use crate::chain::builder::Builder;
use crate::chain::model::Chain;
use crate::chain::names::{Names, list_ranges};
use crate::chain::values::ValueId;
use crate::error::{Error, Result, quoted};
use crate::graph::pairs;
use crate::number::Exact;

const FEW_STARTS: usize = 16;

/// The states and the weights that `starts` name, each as `STATE=WEIGHT` or as a state of weight 1, and
/// all that in words. `find` gives the state of a name.
pub(crate) fn weighted_starts<T>(
    starts: &[String],
    find: impl Fn(&str) -> Result<T>,
) -> Result<(Vec<(T, Exact)>, String)> {
    // A name may itself hold a `=`, as in `5 pot=3`.
    let weighted = |text: &String| {
        let whole = find(text);
        let Some((name, weight)) = text.rsplit_once('=').filter(|_| whole.is_err()) else {
            return Ok((whole?, Exact::ONE));
        };
        let weight = weight.parse().ok().filter(|weight: &Exact| !weight.is_negative());
        let cause = || format!("{} has no weight from 0 up after its =", quoted(text));
        Ok((find(name.trim())?, weight.ok_or_else(|| Error::input(cause()).of_option("from"))?))
    };
    let mut found = starts.iter().map(weighted).collect::<Result<Vec<_>>>()?;
    found.retain(|start| !start.1.is_zero());
    if found.is_empty() {
        return Err(Error::input("gives every start a weight of zero").of_option("from"));
    }
    Ok((found, list_ranges(starts.iter().cloned())))
}

impl Chain {
    /// The chain that begins as `starts` says. If they are several, a further state draws one.
    pub(crate) fn entered(self, starts: &[String]) -> Result<Self> {
        // Searching the names for each of many starts would take quadratic time.
        let own = 0..if starts.len() > FEW_STARTS { self.absorbing().own_states() } else { 0 };
        let known = FxHashMap::from_iter(own.rev().map(|state| (self.state_name(state), state)));
        let is_weighted = |text: &str| {
            let has_name =
                text.rsplit_once('=').is_some_and(|(name, _)| known.contains_key(name.trim()));
            has_name && self.labels.states(text).is_none()
        };
        let find = |name: &str| match known.get(name) {
            Some(&state) => Ok(state),
            None if is_weighted(name) => {
                Err(Error::input("a start has two weights").of_option("from"))
            }
            None => self.start_named(name),
        };
        let (starts, words) = weighted_starts(starts, find)?;
        self.drawn(&starts, words)
    }

    /// The chain that begins as the observed `walks` did: so many in each state.
    pub(crate) fn entered_as_observed(self, walks: &[(u32, u64)]) -> Result<Self> {
        let named =
            |&(state, count): &(u32, u64)| format!("{}={count}", self.state_name(state as usize));
        let words = list_ranges(walks.iter().map(named));
        let starts = walks.iter().map(|&(state, count)| (state as usize, count.into()));
        self.drawn(&Vec::from_iter(starts), words)
    }

    /// The chain that begins in `state`.
    pub(crate) fn starting_at(mut self, state: usize) -> Self {
        self.boundary.start = state;
        self.boundary.reaches_all = false;
        self
    }

    fn drawn(mut self, starts: &[(usize, Exact)], words: String) -> Result<Self> {
        if let [(state, _)] = starts[..] {
            return Ok(self.starting_at(state));
        }
        let states = self.absorbing().own_states();
        let mut builder =
            Builder::new(self.absorbing().value_table(), states + 1, self.transitions());
        let mut entries = Vec::new();
        let graph = self.matrix.graph();
        for state in 0..states {
            let weights = self.matrix.rows.slices(state).1;
            entries.extend(pairs((graph.successors(state), weights)));
            if entries.is_empty() {
                builder.push_ending(0)
            } else {
                builder.push_row(&mut entries, self.matrix.duration(state))
            }
        }
        for (state, weight) in starts {
            entries.push((*state as u32, builder.values.add(weight)));
        }
        builder.push_row(&mut entries, ValueId::ZERO);
        let Self { matrix, values, .. } =
            builder.finish(states, Vec::new(), Names::Numbered { first: 0 });
        let stopped =
            matrix.stopped_at(self.boundary.endings.states.iter().map(|&(state, _)| state));
        match &mut self.names {
            Names::Listed(names) => names.resize(states + 1, format!("({words})").into()),
            Names::Numbered { .. } | Names::Variables(_) => {}
            _ => {
                let cause = "give several starts to the board, not to its chain";
                return Err(Error::unsupported(cause));
            }
        }
        let boundary = Boundary { stopped, start: states, reaches_all: false, ..self.boundary };
        Ok(Self { matrix, values, entry: Some(words), boundary, ..self })
    }
}
