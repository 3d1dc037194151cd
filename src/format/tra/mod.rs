//! Reading the explicit formats of PRISM and Storm: a `.tra` file and its siblings.

mod labels;
mod rewards;
mod steps;

use self::steps::{Step, Steps};
use super::Source;
use super::entries::{Entry, Reader, Shape, read_all};
use super::lines::{Numbering, Tally, Weights, Words, count, expected, text, truncated};
use super::model_type::{ModelType, not_read};
use super::renamed::OldNames;
use super::siblings::Siblings;
use crate::budget::Budget;
use crate::chain::{Labels, Names, Setup, Triplets, ValueId};
use crate::error::{Error, Result};

const HEADER: &str = "\"dtmc\", \"mdp\" or the sizes STATES TRANSITIONS";
const CHOICE_ENTRY: &str = "FROM CHOICE TO PROBABILITY";
const ENTRY: &str = "FROM TO PROBABILITY";

pub(super) fn read(source: &Source, setup: &Setup, budget: &Budget) -> Result<Triplets> {
    let mut triplets = Triplets::new(Names::Numbered { first: 0 }, setup, budget);
    triplets.hints.may_be_rates = true;
    triplets.keeps_loops = true;
    let siblings = source.path().filter(|path| path.is_file()).map(Siblings::of);
    let mut reward_files = siblings.as_ref().map_or(Ok(Vec::new()), Siblings::rewards)?;
    let old_names = rewards::read_names(&mut reward_files)?;
    triplets.is_continuous |= old_names.holds_rates;
    let has_paid_steps = reward_files.iter().any(|file| !file.on_states);
    let mut file = File { triplets, has_paid_steps, old_names: &old_names, transitions: None };
    let last = read_all(source, Shape::Words, budget, &mut file)?;
    let File { mut triplets, transitions, .. } = file;
    let transitions = transitions.ok_or_else(|| truncated("before its header").at_line(last))?;
    [transitions.tally, transitions.choices]
        .into_iter()
        .flatten()
        .try_for_each(Tally::finish)
        .map_err(|error| error.at_line(last))?;

    let states = transitions.numbering.states.unwrap_or(triplets.mentioned());
    triplets.claimed = states;
    let numbering = Numbering { first: 0, states: Some(states) };
    let sibling = |extension| siblings.as_ref()?.find(extension);
    if let Some(path) = sibling("lab") {
        labels::read_lab(&path, numbering, &mut triplets, budget)?;
    }
    if let Some(path) = sibling("sta") {
        labels::read_sta(&path, numbering, setup, &mut triplets, budget)?;
    }
    let steps = Steps::new(transitions.lines.unwrap_or_default());
    old_names.restore(&mut triplets.labels);
    rewards::read_all(
        &reward_files,
        &old_names,
        states,
        (!transitions.has_choices).then_some(&steps),
        &mut triplets,
        budget,
    )?;
    // Storm's format has no count of transitions, so a cut shows only as states without rows.
    let deadlocks = triplets.labels.states(Labels::DEADLOCK).unwrap_or_default();
    let rows = transitions.rows;
    let is_target = |target: &String| {
        *target == rows.to_string()
            || triplets.labels.states(target).is_some_and(|states| states.contains(&(rows as u32)))
    };
    if transitions.tally.is_none()
        && rows < states
        && !deadlocks.contains(&(rows as u32))
        && !setup.targets.iter().any(is_target)
    {
        let cause = format!(
            "the rows end before state {rows}, so the file may be truncated; if that state is absorbing, add the line \"{rows} {rows} 1\""
        );
        return Err(Error::input(cause).at_line(last));
    }
    Ok(triplets)
}

struct File<'a> {
    old_names: &'a OldNames,
    triplets: Triplets,
    has_paid_steps: bool,
    transitions: Option<Transitions>,
}

impl File<'_> {
    fn take_type(&mut self, name: &[u8]) -> Result<()> {
        let is_continuous = ModelType::named(name)? == ModelType::Ctmc;
        match std::mem::replace(&mut self.triplets.is_continuous, is_continuous) && !is_continuous {
            true => Err(Error::input("does not apply, since the file says that it is no CTMC")
                .of_option("rates")),
            false => Ok(()),
        }
    }
}

impl Reader for File<'_> {
    #[inline(always)]
    fn take(&mut self, entry: Entry, number: usize) -> Result<bool> {
        let Self { triplets, transitions: Some(transitions), .. } = self else { return Ok(false) };
        let numbering = transitions.numbering;
        let Some(step) = numbering
            .known(entry.from)
            .zip(numbering.known(entry.to))
            .filter(|_| !transitions.has_choices)
        else {
            return Ok(false);
        };
        transitions.rows = transitions.rows.max(step.0 as usize + 1);
        transitions.tally.as_mut().map(Tally::add).transpose()?;
        transitions.record(step, entry.weight(triplets)?, number, triplets).map(|()| true)
    }

    fn read(&mut self, line: &[u8], number: usize) -> Result<()> {
        match (line.trim_ascii(), &mut self.transitions) {
            ([], _) => Ok(()),
            ([b'#', comment @ ..], _) => {
                model_type(comment).map_or(Ok(()), |name| self.take_type(name))
            }
            (line, Some(transitions)) => {
                transitions.read(line, number, self.old_names, &mut self.triplets)
            }
            (line, None) => {
                if line[0].is_ascii_alphabetic() && !line.contains(&b' ') {
                    self.take_type(line)?;
                }
                self.transitions = Some(Transitions::new(line, self.has_paid_steps)?);
                Ok(())
            }
        }
    }
}

/// The type in a comment such as `Transitions (DTMC)`.
fn model_type(comment: &[u8]) -> Option<&[u8]> {
    comment.trim_ascii().strip_prefix(b"Transitions (")?.strip_suffix(b")")
}

struct Transitions {
    numbering: Numbering,
    /// None in Storm's format.
    tally: Option<Tally>,
    has_choices: bool,
    choices: Option<Tally>,
    /// In the row form of an MDP: the state of the last line, and its index among the lines of that state.
    last_row: Option<(u32, u32)>,
    weights: Weights,
    /// One more than the highest state that has a row.
    rows: usize,
    /// Kept only if there are rewards to match with them.
    lines: Option<Vec<(Step, ValueId)>>,
}

impl Transitions {
    fn new(header: &[u8], keeps_lines: bool) -> Result<Self> {
        let words: Vec<_> = Words(header).take(5).collect();
        let (sizes, has_choices) = match words[..] {
            [kind] if kind[0].is_ascii_alphabetic() => {
                (Vec::new(), ModelType::named(kind)? == ModelType::Mdp)
            }
            _ => (
                words
                    .iter()
                    .map(|word| count(word))
                    .collect::<Result<_>>()
                    .map_err(|_| expected(HEADER, header))?,
                words.len() == 3,
            ),
        };
        match sizes.len() {
            1 => return Err(expected(HEADER, header)),
            4.. => {
                return Err(not_read(
                    "partially observable or a game, since its header has four sizes or more",
                ));
            }
            _ => {}
        }
        let states = sizes.first().copied().map(Triplets::check_count).transpose()?;
        let tally = sizes.last().map(|&claimed| Tally::new("transitions", claimed));
        Ok(Self {
            numbering: Numbering { first: 0, states },
            tally,
            has_choices,
            choices: sizes.get(2).map(|_| Tally::new("choices", sizes[1])),
            last_row: None,
            weights: Weights::default(),
            rows: 0,
            lines: keeps_lines.then(Vec::new),
        })
    }

    #[inline(always)]
    fn read(
        &mut self,
        line: &[u8],
        number: usize,
        old_names: &OldNames,
        triplets: &mut Triplets,
    ) -> Result<()> {
        let mut words = Words(line);
        let (first, second) = (words.next().unwrap_or_default(), words.clone().next());
        if first == b"-" {
            let [_, state, b"-"] = Words(line).exactly("- STATE -")? else {
                return Err(expected("- STATE -", line));
            };
            let init = triplets.labels.declare(Labels::INIT);
            return triplets.mark(init, self.numbering.state(state)?);
        }
        let from = self.numbering.state(first)?;
        self.rows = self.rows.max(from as usize + 1);
        if self.has_choices {
            return self.read_choice(from, line, number, old_names, triplets);
        }
        if self.tally.is_some() && second.is_none_or(|word| word.contains(&b':')) {
            return words.try_for_each(|word| self.read_pair(from, word, number, triplets));
        }
        match (words.next(), words.next(), words.next(), words.next()) {
            (Some(to), Some(value), action, None) if action.is_none_or(is_action) => {
                self.push(from, to, value, number, triplets)
            }
            _ => Err(expected(ENTRY, line)),
        }
    }

    /// A line of a decision process: one transition, or in PRISM's row form a whole choice.
    fn read_choice(
        &mut self,
        from: u32,
        line: &[u8],
        number: usize,
        old_names: &OldNames,
        triplets: &mut Triplets,
    ) -> Result<()> {
        let mut words = Vec::from_iter(Words(line).skip(1));
        let name =
            words.pop_if(|word| is_action(word) && !word.starts_with(b"-")).map_or(Ok(""), text)?;
        let pair = |word: &'_ [u8]| word.iter().position(|&byte| byte == b':');
        let (index, entries) = match words[..] {
            [index, to, value] if pair(index).is_none() => {
                (count(index)?.min(u32::MAX.into()) as u32, vec![(to, value)])
            }
            [_, ..] if words.iter().all(|word| pair(word).is_some()) => {
                let index =
                    self.last_row.filter(|last| last.0 == from).map_or(0, |last| last.1 + 1);
                self.last_row = Some((from, index));
                (
                    index,
                    words
                        .iter()
                        .filter_map(|word| pair(word).map(|at| (&word[at + 1..], &word[..at])))
                        .collect(),
                )
            }
            _ => return Err(expected(CHOICE_ENTRY, line)),
        };
        if triplets.actions.find(from, index).is_none() {
            self.choices.as_mut().map(Tally::add).transpose()?;
        }
        let action = triplets.action(from, index, old_names.action(name))?;
        entries.into_iter().try_for_each(|(to, value)| {
            self.tally.as_mut().map(Tally::add).transpose()?;
            let weight = self.weights.read(value, triplets)?;
            triplets.push_by(action, self.numbering.state(to)?, weight, number)
        })
    }

    /// A word of PRISM's row form.
    fn read_pair(
        &mut self,
        from: u32,
        word: &[u8],
        number: usize,
        triplets: &mut Triplets,
    ) -> Result<()> {
        let mut parts = word.splitn(3, |&byte| byte == b':');
        match (parts.next(), parts.next(), parts.next()) {
            (Some(value), Some(to), action) if action.is_none_or(is_action) => {
                self.push(from, to, value, number, triplets)
            }
            _ if is_action(word) => Ok(()),
            _ => Err(expected("PROBABILITY:TO", word)),
        }
    }

    #[inline(always)]
    fn push(
        &mut self,
        from: u32,
        to: &[u8],
        value: &[u8],
        number: usize,
        triplets: &mut Triplets,
    ) -> Result<()> {
        self.tally.as_mut().map(Tally::add).transpose()?;
        let weight = self.weights.read(value, triplets)?;
        self.record((from, self.numbering.state(to)?), weight, number, triplets)
    }

    #[inline(always)]
    fn record(
        &mut self,
        (from, to): Step,
        weight: ValueId,
        number: usize,
        triplets: &mut Triplets,
    ) -> Result<()> {
        if let Some(lines) = &mut self.lines {
            lines.push(((from, to), weight));
            triplets.charge(size_of_val(&lines[0]))?;
        }
        triplets.push(from, to, weight, number)
    }
}

/// Whether `word` can name an action.
fn is_action(word: &[u8]) -> bool {
    !matches!(word, [b'0'..=b'9' | b'.', ..])
}
