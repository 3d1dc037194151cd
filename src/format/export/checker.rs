//! Writing the formats of the model checkers PRISM and Storm, which have labels and rewards.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::names::{Distinct, identifiers, quotable};
use super::numbers::{Notation, RowTexts, write_amount, write_entry};
use super::staged::Staged;
use crate::budget::Budget;
use crate::chain::{Chain, Labels, Names, Portable, TURNS};
use crate::error::{Error, Result};
use crate::format::renamed::Renamed;
use crate::format::siblings::Siblings;
use crate::number::Exact;

static NOTHING: Exact = Exact::ZERO;

/// A chain as a model checker sees it: endings are labels, and durations are the first reward.
pub(super) struct Checked<'a> {
    pub portable: Portable<'a>,
    /// By ending.
    labels: Vec<Renamed>,
    reward_names: Vec<Renamed>,
    /// For each reward after the first, the amount for a visit to each state of the source.
    amounts: Vec<Vec<Exact>>,
}

impl<'a> Checked<'a> {
    pub fn new(whole: &'a Chain, budget: &Budget, warnings: &mut Vec<String>) -> Result<Self> {
        let chain = whole.absorbing();
        let bytes = whole.own_rewards().count() * chain.states() * size_of::<Exact>();
        let portable = Portable::labelled(whole, &budget.less(bytes as f64))?;
        let labels = Distinct::reserving(&[Labels::INIT, Labels::DEADLOCK]).take_all(
            &chain.endings().names,
            quotable,
            warnings,
        );
        let names = whole.own_rewards().map(|reward| &reward.name);
        let mut reward_names = Distinct::reserving(&[TURNS]).take_all(names, quotable, warnings);
        reward_names.insert(0, TURNS.to_owned());
        let (labels, reward_names) =
            (identifiers(labels, warnings), identifiers(reward_names, warnings));
        let amounts = whole.own_rewards().map(|reward| chain.reward_per_visit(reward)).collect();
        Ok(Self { portable, labels, reward_names, amounts })
    }

    fn states(&self) -> std::ops::Range<usize> {
        0..self.portable.chain().states()
    }

    /// What a visit to `state` adds to a reward. An ending earns nothing.
    fn amount(&self, reward: usize, state: usize) -> &Exact {
        match (reward.checked_sub(1), self.portable.origin(state)) {
            _ if self.portable.chain().graph().is_ending(state) => &NOTHING,
            (None, _) => self.portable.chain().duration(state),
            (Some(reward), Some(origin)) => &self.amounts[reward][origin],
            (Some(_), None) => &NOTHING,
        }
    }

    pub fn write_drn(&self, out: &mut impl Write) -> io::Result<()> {
        let (chain, states) = (self.portable.chain(), self.states().len());
        Renamed::comments(&self.labels, &self.reward_names)
            .try_for_each(|comment| writeln!(out, "// {comment}"))?;
        let rewards = Vec::from_iter(self.reward_names.iter().map(Renamed::to_string)).join(" ");
        writeln!(out, "@type: DTMC\n@parameters\n\n@reward_models\n{rewards}")?;
        writeln!(out, "@nr_states\n{states}\n@nr_choices\n{states}\n@model")?;
        let (mut rows, mut number) =
            (RowTexts::new(chain, Notation::Fractions), itoa::Buffer::new());
        for state in self.states() {
            write!(out, "state {state} ")?;
            for reward in 0..self.reward_names.len() {
                out.write_all(if reward == 0 { b"[" } else { b", " })?;
                write_amount(out, self.amount(reward, state), Notation::Fractions)?;
            }
            out.write_all(if state == 0 { b"] init" } else { b"]" })?;
            if let Some(ending) = self.portable.ending(state) {
                write!(out, " \"{}\"", self.labels[ending])?;
            }
            if let Some(name) =
                self.portable.name(state).filter(|name| name != number.format(state))
            {
                write!(out, "\n// \"{}\"", quotable(&name))?;
            }
            out.write_all(b"\n\taction 0\n")?;
            rows.each(state, |target, text| {
                let parts = ["\t\t", number.format(target), " : ", text, "\n"];
                parts.iter().try_for_each(|part| out.write_all(part.as_bytes()))
            })?;
        }
        Ok(())
    }

    pub fn write_tra(&self, out: &mut impl Write) -> io::Result<()> {
        let chain = self.portable.chain();
        writeln!(out, "{} {}", chain.states(), chain.transitions())?;
        let mut rows = RowTexts::new(chain, Notation::Decimals);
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
        let suffixes = match self.reward_names.len() {
            1 => vec![".srew".to_owned()],
            count => (1..=count).map(|number| format!("{number}.srew")).collect(),
        };
        let others = siblings.shorter_models().flat_map(|model| model.rewards()).flatten();
        let others: Vec<_> = others.map(|file| file.path).collect();
        let paths: Vec<_> = suffixes.iter().map(|suffix| siblings.path(suffix)).collect();
        for (suffix, path) in suffixes.iter().zip(&paths) {
            if siblings.reward(suffix).is_none() || others.contains(path) {
                return Err(clash(path, "this name belongs to another .tra file"));
            }
        }
        let mut stale = siblings.rewards()?.into_iter().map(|file| file.path);
        let unnumbered = Some(siblings.path(".srew"));
        let replaced =
            unnumbered.filter(|path| tra.is_file() && path.is_file() && !paths.contains(path));
        if let Some(path) =
            stale.find(|path| !paths.contains(path) && Some(path) != replaced.as_ref())
        {
            return Err(clash(&path, "this file would be read as a reward of the export"));
        }
        let rewards = paths.iter().enumerate();
        let files = rewards
            .map(|(reward, path)| Staged::new(path, |out| self.write_srew(reward, out)))
            .chain([Staged::new(&siblings.path(".lab"), |out| self.write_lab(out))])
            .chain([Staged::new(&siblings.path(".sta"), |out| self.write_sta(out))]);
        Ok((files.collect::<Result<_>>()?, replaced))
    }

    fn write_lab(&self, out: &mut impl Write) -> io::Result<()> {
        write!(out, "0=\"{}\" 1=\"{}\"", Labels::INIT, Labels::DEADLOCK)?;
        (2..)
            .zip(&self.labels)
            .try_for_each(|(index, label)| write!(out, " {index}=\"{label}\""))?;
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
        writeln!(out, "{}", if let Names::Cells { .. } = names { "(cell,part)" } else { "(s)" })?;
        self.states().try_for_each(|state| match (names, self.portable.origin(state)) {
            (Names::Cells { starts }, Some(origin)) => {
                let cell = names.place_of(origin);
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

    fn write_srew(&self, reward: usize, out: &mut impl Write) -> io::Result<()> {
        let earning = || self.states().filter(|&state| !self.amount(reward, state).is_zero());
        writeln!(out, "# Reward structure \"{}\"\n# State rewards", self.reward_names[reward])?;
        // Every export has this file, and PRISM skips comments here in releases that do not in `.lab`.
        if reward == 0 {
            Renamed::comments(&self.labels, &self.reward_names)
                .try_for_each(|comment| writeln!(out, "# {comment}"))?;
        }
        writeln!(out, "{} {}", self.states().len(), earning().count())?;
        earning().try_for_each(|state| {
            write!(out, "{state} ")?;
            write_amount(out, self.amount(reward, state), Notation::Decimals)?;
            writeln!(out)
        })
    }
}
