//! Writing the formats of the model checkers PRISM and Storm, which have labels and rewards.

use std::io::{self, Write};
use std::path::Path;

use super::names::{Distinct, quotable};
use super::numbers::{Notation, RowTexts, write_amount, write_entry};
use super::staged::Staged;
use crate::budget::Budget;
use crate::chain::{Absorbing, Chain, Labels, Names, Portable, Reward, TURNS};
use crate::error::{Error, Result};
use crate::format::siblings::{reward_file, reward_files};
use crate::number::Exact;

static NOTHING: Exact = Exact::ZERO;

/// The rewards of `chain`, but for one that only repeats its durations.
pub(super) fn own_rewards(chain: Absorbing<'_>) -> impl Iterator<Item = &Reward> {
    chain
        .rewards()
        .iter()
        .filter(|reward| reward.name != TURNS || !reward.on_transitions.is_empty())
}

/// A chain as a model checker sees it: endings are labels, and durations are the first reward.
pub(super) struct Checked<'a> {
    pub portable: Portable<'a>,
    /// By ending.
    labels: Vec<String>,
    reward_names: Vec<String>,
    /// For each reward after the first, the amount for a visit to each state of the source.
    amounts: Vec<Vec<Exact>>,
}

impl<'a> Checked<'a> {
    pub fn new(whole: &'a Chain, budget: &Budget, warnings: &mut Vec<String>) -> Result<Self> {
        let chain = whole.absorbing();
        let bytes = own_rewards(chain).count() * chain.states() * size_of::<Exact>();
        let portable = Portable::labelled(whole, &budget.less(bytes as f64))?;
        let labels = Distinct::reserving(&[Labels::INIT, Labels::DEADLOCK]).take_all(
            &chain.endings().names,
            quotable,
            warnings,
        );
        let mut reward_names = Distinct::reserving(&[TURNS]).take_all(
            own_rewards(chain).map(|reward| &reward.name),
            |name| {
                quotable(name).replace(|letter: char| letter.is_whitespace() || letter == '@', "_")
            },
            warnings,
        );
        reward_names.insert(0, TURNS.to_owned());
        let amounts = own_rewards(chain).map(|reward| chain.reward_per_visit(reward)).collect();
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
        writeln!(
            out,
            "@type: DTMC\n@parameters\n\n@reward_models\n{}",
            self.reward_names.join(" ")
        )?;
        writeln!(out, "@nr_states\n{states}\n@nr_choices\n{states}\n@model")?;
        let (mut rows, mut number) =
            (RowTexts::new(chain, Notation::Fractions), itoa::Buffer::new());
        for state in self.states() {
            write!(out, "state {state} ")?;
            for reward in 0..self.reward_names.len() {
                out.write_all(if reward == 0 { b"[" } else { b", " })?;
                write_amount(out, self.amount(reward, state))?;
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

    /// The labels, the states and the rewards of the file `tra`. Fails if the folder holds files
    /// that would make a reader pair rewards with the wrong model.
    pub fn stage_siblings(&self, tra: &Path) -> Result<Vec<Staged>> {
        let stem = tra.file_stem().unwrap_or_default().to_string_lossy();
        let clash = |path: &Path, why: &str| {
            Error::input(format!("{why}; choose another name or folder")).in_file(path.display())
        };
        let mut paths = Vec::new();
        for reward in 0..self.reward_names.len() {
            let name =
                if reward == 0 { format!("{stem}.srew") } else { format!("{stem}{reward}.srew") };
            let file = reward_file(tra, &stem, &name);
            let taken =
                || clash(&tra.with_file_name(&name), "this name belongs to another .tra file");
            paths.push(file.ok_or_else(taken)?.path);
        }
        if let Some(stale) = reward_files(tra)?.iter().find(|file| !paths.contains(&file.path)) {
            return Err(clash(&stale.path, "this file would be read as a reward of the export"));
        }
        let rewards = paths.iter().enumerate();
        rewards
            .map(|(reward, path)| Staged::new(path, |out| self.write_srew(reward, out)))
            .chain([Staged::new(&tra.with_extension("lab"), |out| self.write_lab(out))])
            .chain([Staged::new(&tra.with_extension("sta"), |out| self.write_sta(out))])
            .collect()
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
        writeln!(out, "{} {}", self.states().len(), earning().count())?;
        earning().try_for_each(|state| {
            write!(out, "{state} ")?;
            write_amount(out, self.amount(reward, state))?;
            writeln!(out)
        })
    }
}
