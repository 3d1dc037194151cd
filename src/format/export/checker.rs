//! Writing the formats of the model checkers PRISM and Storm, which have labels and rewards.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use super::names::{Distinct, identifiers, quotable};
use super::numbers::{Notation, RowTexts, write_amount, write_entry};
use super::staged::Staged;
use crate::budget::Budget;
use crate::chain::{Chain, Labels, Names, Portable, TURNS, Way};
use crate::error::{Error, Result};
use crate::format::renamed::{HOLDS_RATES, Renamed};
use crate::format::siblings::Siblings;
use crate::number::{Exact, ExactList};

/// So many files of rewards stay open until all are written. Each takes two handles, of which there may be only 256.
const MOST_OPEN: usize = 50;

/// A chain as a model checker sees it: endings are labels, and durations are the first reward.
pub(super) struct Checked<'a> {
    pub portable: Portable<'a>,
    /// By ending.
    labels: Vec<Renamed>,
    reward_names: Vec<Renamed>,
    /// The names of the options, and the index of each among them.
    action_names: Vec<Renamed>,
    action_indices: FxHashMap<&'a str, usize>,
    /// For each reward after the first, the amount for a visit to each state of the source.
    amounts: Vec<Vec<Exact>>,
    /// The same, for each of its options.
    option_amounts: Vec<ExactList>,
}

impl<'a> Checked<'a> {
    pub fn new(whole: &'a Chain, budget: &Budget, warnings: &mut Vec<String>) -> Result<Self> {
        let chain = whole.absorbing();
        let bytes = whole.own_rewards().count() * chain.states() * size_of::<Exact>();
        let portable = Portable::labelled(whole, &budget.less(bytes as f64))?;
        let mut distinct = Distinct::reserving(&[Labels::INIT, Labels::DEADLOCK]);
        let labels = distinct.take_all(&chain.endings().names, quotable, warnings);
        let names = whole.own_rewards().map(|reward| &chain.rewards()[reward].name);
        let mut reward_names = Distinct::reserving(&[TURNS]).take_all(names, quotable, warnings);
        reward_names.insert(0, TURNS.to_owned());
        let mut action_names = Vec::new();
        let mut action_indices = FxHashMap::default();
        if let Some(choices) = chain.choices() {
            for name in (0..choices.len()).map(|option| choices.name(option)) {
                action_indices.entry(name).or_insert_with(|| {
                    action_names.push(quotable(name));
                    action_names.len() - 1
                });
            }
        }
        // An ending that pays on its loop needs that loop back.
        let resting = chain.resting(whole.own_rewards())?;
        let amounts = |reward: usize| {
            let mut amounts = chain.or_at(&resting).reward_per_visit(&chain.rewards()[reward]);
            for (state, amount) in amounts.iter_mut().enumerate() {
                // In continuous time a state earns by the unit of time.
                if chain.is_continuous() && !amount.is_zero() {
                    let rate = amount.to_rational() / chain.duration(state).to_rational();
                    *amount = Exact::from_rational(rate);
                }
            }
            amounts
        };
        Ok(Self {
            portable,
            labels: identifiers(labels, warnings),
            reward_names: identifiers(reward_names, warnings),
            action_names: identifiers(action_names, warnings),
            action_indices,
            amounts: whole.own_rewards().map(amounts).collect(),
            option_amounts: whole.own_rewards().map(|one| chain.reward_per_option(one)).collect(),
        })
    }

    fn states(&self) -> std::ops::Range<usize> {
        0..self.portable.chain().states()
    }

    /// What a visit to `state` adds to a reward. An ending takes no turns.
    fn amount(&self, reward: usize, state: usize) -> Exact {
        match (reward.checked_sub(1), self.portable.earner(state)) {
            (None, _) if self.portable.chain().graph().is_ending(state) => Exact::ZERO,
            (None, _) if self.portable.chain().is_continuous() => Exact::ONE,
            (None, _) => self.portable.chain().duration(state),
            (Some(reward), Some(origin)) => self.amounts[reward][origin].clone(),
            (Some(_), None) => Exact::ZERO,
        }
    }

    /// What a `way` of `state` adds to a reward, beside the state's own amount.
    fn option_amount(&self, reward: usize, state: usize, way: Option<Way<'_>>) -> Exact {
        let chain = self.portable.chain();
        let option = way.and_then(|way| way.option).zip(chain.choices());
        let Some(((option, choices), origin)) = option.zip(self.portable.origin(state)) else {
            return Exact::ZERO;
        };
        let first = self.portable.source().choices().map_or(0, |choices| choices.of(origin).start);
        match reward.checked_sub(1) {
            Some(reward) => {
                self.option_amounts[reward].get(first + option - choices.of(state).start)
            }
            None => chain.value(choices.duration(option)),
        }
    }

    /// The actions of `state`, with their indices. An ending without options has one, which is no way.
    fn actions(&self, state: usize) -> impl Iterator<Item = (usize, Option<Way<'_>>)> {
        let chain = self.portable.chain();
        let is_ending = chain.graph().is_ending(state);
        let choices = chain.choices().filter(|choices| is_ending && !choices.of(state).is_empty());
        let loops = choices.into_iter().flat_map(move |choices| {
            choices.of(state).map(|option| {
                let (targets, weights) = choices.row(option);
                Way { targets, weights, option: Some(option) }
            })
        });
        let stay = (is_ending && choices.is_none()).then_some(None);
        chain.ways(state).chain(loops).map(Some).chain(stay).enumerate()
    }

    fn action_name(&self, way: Option<Way<'_>>) -> Option<&str> {
        let name = self.portable.chain().choices()?.name(way?.option?);
        let index = self.action_indices.get(name).filter(|_| !name.is_empty())?;
        Some(&self.action_names[*index].identifier)
    }

    fn comments(&self) -> impl Iterator<Item = String> {
        Renamed::comments(&self.labels, &self.reward_names, &self.action_names)
    }

    fn all_actions(&self) -> impl Iterator<Item = (usize, usize, Option<Way<'_>>)> {
        self.states()
            .flat_map(|state| self.actions(state).map(move |(index, way)| (state, index, way)))
    }

    fn has_choices(&self) -> bool {
        self.portable.chain().choices().is_some()
    }

    fn write_amounts(
        &self,
        out: &mut impl Write,
        amount: impl Fn(usize) -> Exact,
    ) -> io::Result<()> {
        for reward in 0..self.reward_names.len() {
            out.write_all(if reward == 0 { b" [" } else { b", " })?;
            write_amount(out, &amount(reward), Notation::Fractions)?;
        }
        out.write_all(b"]")
    }

    pub fn write_drn(&self, out: &mut impl Write) -> io::Result<()> {
        let chain = self.portable.chain();
        let states = self.states().len();
        self.comments().try_for_each(|comment| writeln!(out, "// {comment}"))?;
        let rewards = Vec::from_iter(self.reward_names.iter().map(Renamed::to_string)).join(" ");
        let plain = if chain.is_continuous() { "CTMC" } else { "DTMC" };
        let kind = if self.has_choices() { "MDP" } else { plain };
        let actions = self.all_actions().count();
        writeln!(out, "@type: {kind}\n@parameters\n\n@reward_models\n{rewards}")?;
        writeln!(out, "@nr_states\n{states}\n@nr_choices\n{actions}\n@model")?;
        let mut rows = RowTexts::new(chain, Notation::Fractions);
        let mut number = itoa::Buffer::new();
        for state in self.states() {
            write!(out, "state {state}")?;
            if chain.is_continuous() {
                let rate = chain.row(state).fold(Exact::ZERO, |sum, (_, rate)| sum.plus(&rate));
                let rate = if rate.is_zero() { Exact::ONE } else { rate };
                out.write_all(b" !")?;
                write_amount(out, &rate, Notation::Fractions)?;
            }
            self.write_amounts(out, |reward| self.amount(reward, state))?;
            out.write_all(if state == 0 { b" init" } else { b"" })?;
            if let Some(ending) = self.portable.ending(state) {
                write!(out, " \"{}\"", self.labels[ending])?;
            }
            if let Some(name) =
                self.portable.name(state).filter(|name| name != number.format(state))
            {
                write!(out, "\n// \"{}\"", quotable(&name))?;
            }
            out.write_all(b"\n")?;
            for (index, way) in self.actions(state) {
                out.write_all(b"\taction ")?;
                out.write_all(self.action_name(way).unwrap_or(number.format(index)).as_bytes())?;
                if self.has_choices() {
                    self.write_amounts(out, |reward| self.option_amount(reward, state, way))?;
                }
                out.write_all(b"\n")?;
                rows.each_of(state, way, |target, text| {
                    let parts = ["\t\t", number.format(target), " : ", text, "\n"];
                    parts.iter().try_for_each(|part| out.write_all(part.as_bytes()))
                })?;
            }
        }
        Ok(())
    }

    pub fn write_tra(&self, out: &mut impl Write) -> io::Result<()> {
        let chain = self.portable.chain();
        let mut rows = RowTexts::new(chain, Notation::Decimals);
        if self.has_choices() {
            let transitions: usize =
                self.all_actions().map(|(.., way)| way.map_or(1, |way| way.targets.len())).sum();
            writeln!(out, "{} {} {transitions}", chain.states(), self.all_actions().count())?;
            return self.all_actions().try_for_each(|(from, index, way)| {
                let name = self.action_name(way).map(|name| format!(" {name}")).unwrap_or_default();
                rows.each_of(from, way, |to, text| {
                    writeln!(out, "{from} {index} {to} {text}{name}")
                })
            });
        }
        writeln!(out, "{} {}", chain.states(), chain.transitions())?;
        self.states()
            .try_for_each(|from| rows.each(from, |to, text| write_entry(out, from, to, text)))
    }

    /// The labels, the states and the rewards of the file `tra`, and a reward file of an earlier
    /// export that these replace under another name. Fails if the folder holds files that would
    /// make a reader pair rewards with the wrong model.
    pub fn stage_siblings(&self, tra: &Path) -> Result<(Vec<Staged>, Option<PathBuf>)> {
        let siblings = Siblings::of(tra);
        let clash = |path: &Path, why: &str| {
            Error::input(format!("{why}; choose another name or folder")).in_file(path.display())
        };
        let mut namesakes = [".tra", ".tra.gz"].map(|end| siblings.path(end)).into_iter();
        if let Some(other) = namesakes.find(|other| other != tra && other.exists()) {
            return Err(clash(&other, "this model would be read with the siblings of the export"));
        }
        // PRISM looks for numbered files only if there is none without a number.
        let count = self.reward_names.len();
        let kinds = if self.has_choices() { &["srew", "trew"][..] } else { &["srew"] };
        let number =
            |reward: usize| if count == 1 { String::new() } else { (reward + 1).to_string() };
        let others = siblings.shorter_models().flat_map(|model| model.rewards()).flatten();
        let others: FxHashSet<_> = others.map(|file| file.path).collect();
        let mut files = Vec::new();
        for (kind, reward) in kinds.iter().flat_map(|kind| (0..count).map(move |at| (*kind, at))) {
            let suffix = format!("{}.{kind}", number(reward));
            let path = siblings.path(&suffix);
            if siblings.reward(&suffix).is_none() || others.contains(&path) {
                return Err(clash(&path, "this name belongs to another .tra file"));
            }
            files.push((path, kind, reward));
        }
        let paths = FxHashSet::from_iter(files.iter().map(|file| &file.0));
        let unnumbered = Some(siblings.path(".srew"));
        let replaced =
            unnumbered.filter(|path| tra.is_file() && path.is_file() && !paths.contains(path));
        let is_stale = |path: &PathBuf| !paths.contains(path) && Some(path) != replaced.as_ref();
        if let Some(path) = siblings.rewards()?.into_iter().map(|file| file.path).find(is_stale) {
            return Err(clash(&path, "this file would be read as a reward of the export"));
        }

        let mut staged = Vec::new();
        for (path, kind, reward) in files {
            staged.push(Staged::new(&path, staged.len() < MOST_OPEN, |out| match kind {
                "srew" => self.write_srew(reward, out),
                _ => self.write_trew(reward, out),
            })?);
        }
        staged.push(Staged::new(&siblings.path(".lab"), true, |out| self.write_lab(out))?);
        staged.push(Staged::new(&siblings.path(".sta"), true, |out| self.write_sta(out))?);
        Ok((staged, replaced))
    }

    fn write_lab(&self, out: &mut impl Write) -> io::Result<()> {
        write!(out, "0=\"{}\" 1=\"{}\"", Labels::INIT, Labels::DEADLOCK)?;
        for (index, label) in (2..).zip(&self.labels) {
            write!(out, " {index}=\"{label}\"")?;
        }
        write!(out, "\n0: 0")?;
        for &(state, ending) in &self.portable.chain().endings().states {
            if state > 0 {
                write!(out, "\n{state}:")?;
            }
            write!(out, " {}", ending + 2)?;
        }
        writeln!(out)
    }

    /// On a board, the cell and how many of its states come later; else the number in the source.
    /// States that the export adds are told apart by negative numbers.
    fn write_sta(&self, out: &mut impl Write) -> io::Result<()> {
        let names = self.portable.source().names();
        if let Some(positions) = names.positions() {
            let mut distinct = Distinct::reserving(&["cell", "part"]);
            let counters = positions.counters.iter().map(|name| distinct.take(name.clone()));
            let counters = identifiers(counters.collect(), &mut Vec::new());
            let header: String = counters.iter().map(|name| format!(",{name}")).collect();
            writeln!(out, "(cell{header},part)")?;
            return self.states().try_for_each(|state| {
                let Some(origin) = self.portable.origin(state) else {
                    return writeln!(out, "{state}:(-1{},{state})", ",0".repeat(counters.len()));
                };
                let values: String =
                    positions.values(origin).map(|one| format!(",{one}")).collect();
                let cell = positions.cell(origin);
                writeln!(out, "{state}:({cell}{values},{})", positions.phase(origin))
            });
        }
        writeln!(out, "{}", if let Names::Cells { .. } = names { "(cell,part)" } else { "(s)" })?;
        self.states().try_for_each(|state| match (names, self.portable.origin(state)) {
            (Names::Cells { starts }, Some(origin)) => {
                let cell = names.place_of(origin) as usize;
                writeln!(out, "{state}:({cell},{})", starts[cell + 1] as usize - 1 - origin)
            }
            (Names::Cells { .. }, None) => writeln!(out, "{state}:(-1,{state})"),
            (Names::Numbered { first }, Some(origin)) => {
                writeln!(out, "{state}:({})", first + origin)
            }
            (_, Some(origin)) => writeln!(out, "{state}:({origin})"),
            (_, None) => writeln!(out, "{state}:(-{state})"),
        })
    }

    /// What an action earns is written on each of its transitions.
    fn write_trew(&self, reward: usize, out: &mut impl Write) -> io::Result<()> {
        let earning = || {
            self.all_actions()
                .filter(|&(state, _, way)| !self.option_amount(reward, state, way).is_zero())
        };
        let entries: usize = earning().flat_map(|(.., way)| way).map(|way| way.targets.len()).sum();
        let name = &self.reward_names[reward];
        writeln!(out, "# Reward structure \"{name}\"\n# Transition rewards")?;
        writeln!(out, "{} {} {entries}", self.states().len(), self.all_actions().count())?;
        for (state, index, way) in earning() {
            for to in way.iter().flat_map(|way| way.targets) {
                write!(out, "{state} {index} {to} ")?;
                write_amount(out, &self.option_amount(reward, state, way), Notation::Decimals)?;
                writeln!(out)?;
            }
        }
        Ok(())
    }

    fn write_srew(&self, reward: usize, out: &mut impl Write) -> io::Result<()> {
        let earning = || self.states().filter(|&state| !self.amount(reward, state).is_zero());
        writeln!(out, "# Reward structure \"{}\"\n# State rewards", self.reward_names[reward])?;
        // Every export has this file, and PRISM skips comments here in releases that do not in `.lab`.
        if reward == 0 {
            let kind = self.portable.chain().is_continuous().then(|| HOLDS_RATES.to_owned());
            self.comments().chain(kind).try_for_each(|comment| writeln!(out, "# {comment}"))?;
        }
        writeln!(out, "{} {}", self.states().len(), earning().count())?;
        earning().try_for_each(|state| {
            write!(out, "{state} ")?;
            write_amount(out, &self.amount(reward, state), Notation::Decimals)?;
            writeln!(out)
        })
    }
}
