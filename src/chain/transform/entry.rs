//! A start that is drawn at random.

use crate::chain::boundary::Boundary;
use crate::chain::builder::Builder;
use crate::chain::model::Chain;
use crate::chain::names::{Names, list_ranges};
use crate::chain::values::ValueId;
use crate::error::{Error, Result, quoted};
use crate::number::Exact;

/// The states and the weights that `starts` name, each as `STATE=WEIGHT` or as a state of weight 1, and
/// all that in words. `find` gives the state of a name.
pub(crate) fn weighted_starts<T>(
    starts: &[String],
    find: impl Fn(&str) -> Result<T>,
) -> Result<(Vec<(T, Exact)>, String)> {
    let weighted = |text: &String| match (find(text), text.rsplit_once('=')) {
        (Err(_), Some((name, weight))) => {
            let wrong = || {
                Error::input(format!("{} has no weight from 0 up after its =", quoted(text)))
                    .of_option("from")
            };
            Ok((
                find(name.trim())?,
                weight
                    .trim()
                    .parse()
                    .ok()
                    .filter(|weight: &Exact| !weight.is_negative())
                    .ok_or_else(wrong)?,
            ))
        }
        (state, _) => Ok((state?, Exact::ONE)),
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
        let (starts, words) = weighted_starts(starts, |name| self.start_named(name))?;
        self.drawn(&starts, words)
    }

    /// The same, given how many observed walks began in each state.
    pub(crate) fn entered_as_observed(self, walks: &[(u32, u64)]) -> Result<Self> {
        let named =
            |&(state, count): &(u32, u64)| format!("{}={count}", self.state_name(state as usize));
        let words = list_ranges(walks.iter().map(named));
        let starts = walks.iter().map(|&(state, count)| (state as usize, count.into()));
        self.drawn(&Vec::from_iter(starts), words)
    }

    fn drawn(mut self, starts: &[(usize, Exact)], words: String) -> Result<Self> {
        if let [(state, _)] = starts[..] {
            (self.boundary.start, self.boundary.reaches_all) = (state, false);
            return Ok(self);
        }
        let states = self.absorbing().own_states();
        let (mut builder, mut entries) = (
            Builder::new(self.absorbing().value_table(), states + 1, self.transitions()),
            Vec::new(),
        );
        let graph = self.matrix.graph();
        for state in 0..states {
            entries.extend(
                graph
                    .successors(state)
                    .iter()
                    .copied()
                    .zip(self.matrix.weights.data()[graph.span(state)].iter().copied()),
            );
            if entries.is_empty() {
                builder.push_ending(0)
            } else {
                builder.push_row(&mut entries, self.matrix.duration(state))
            }
        }
        entries.extend(
            starts.iter().map(|(state, weight)| (*state as u32, builder.values.add(weight))),
        );
        builder.push_row(&mut entries, ValueId::ZERO);
        let Self { matrix, values, .. } =
            builder.finish(states, Vec::new(), Names::Numbered { first: 0 });
        let stopped =
            matrix.stopped_at(self.boundary.endings.states.iter().map(|&(state, _)| state));
        match &mut self.names {
            Names::Listed(names) => names.resize(states + 1, format!("({words})").into()),
            Names::Numbered { .. } => {}
            _ => {
                return Err(Error::unsupported(
                    "give several starts to the board, not to its chain",
                ));
            }
        }
        Ok(Self {
            matrix,
            values,
            entry: Some(words),
            boundary: Boundary { stopped, start: states, reaches_all: false, ..self.boundary },
            ..self
        })
    }
}
