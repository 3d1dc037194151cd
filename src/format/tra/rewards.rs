//! The reward files beside a `.tra` file.

use rustc_hash::FxHashMap;

use super::entries::{Entries, Entry};
use super::steps::Steps;
use crate::budget::Budget;
use crate::chain::{TURNS, Triplets};
use crate::error::{Error, Result, quoted};
use crate::format::fields::{Tally, Words, count, expected, truncated};
use crate::format::lines::Lines;
use crate::format::model_type::UNNAMED_REWARD;
use crate::format::recurring;
use crate::format::renamed::OldNames;
use crate::format::siblings::RewardFile;
use crate::format::source::Source;
use crate::number::Exact;

/// Reads the opening comments of `files`. One such as `# Reward structure "coin_flips"` names a reward,
/// and others keep what an export could not say.
pub(super) fn read_names(files: &mut [RewardFile], budget: &Budget) -> Result<OldNames> {
    let mut old_names = OldNames::default();
    for file in files.iter_mut().filter(|file| file.has_sizes) {
        Lines::of(&Source::new(&file.path), budget, |lines| {
            while let Some(line @ ([] | [b'#', ..])) = lines.next()?.map(<[u8]>::trim_ascii) {
                let comment = String::from_utf8_lossy(line.get(1..).unwrap_or_default());
                old_names.read(comment.as_bytes());
                let rest = comment.trim().strip_prefix("Reward structure").unwrap_or_default();
                if let Some(name) = rest.split('"').nth(1).filter(|name| !name.is_empty()) {
                    file.name.get_or_insert_with(|| name.to_owned());
                }
            }
            Ok(())
        })?;
    }
    Ok(old_names)
}

/// Reads the rewards in `files`. A decision process has no `steps`.
pub(super) fn read_all(
    files: &[RewardFile],
    old_names: &OldNames,
    steps: Option<&Steps>,
    triplets: &mut Triplets,
    budget: &Budget,
) -> Result<()> {
    let states = triplets.claimed;
    for (name, [on_states, on_steps]) in by_name(files)? {
        let name = old_names.reward(name);
        let mut means = Vec::new();
        if let Some((file, steps)) = on_steps.zip(steps) {
            let mut amounts = Vec::new();
            read(file, states, false, budget, |entry, amount| {
                amounts.push(((entry.from, entry.to), amount));
                triplets.charge(size_of_val(&amounts[0]))
            })?;
            let path = file.path.display();
            match steps.means(amounts, triplets) {
                Ok(known) => means = known,
                Err(doubt) if name == TURNS => return Err(Error::input(doubt).in_file(path)),
                // The other answers do not depend on this reward.
                Err(doubt) => {
                    let name = quoted(name);
                    triplets
                        .warnings
                        .push(format!("the reward {name} of {path} is left out: {doubt}"));
                    continue;
                }
            }
        }
        let reward = triplets.declare_reward(name, on_states.is_some());
        for ((from, to), mean) in means {
            triplets.earn(reward, from, Some(to), mean)?;
        }
        if let Some(file) = on_steps.filter(|_| steps.is_none()) {
            read_by_action(file, reward, triplets, budget)?;
        }
        if let Some(file) = on_states {
            read(file, states, false, budget, |entry, amount| {
                triplets.earn(reward, entry.from, None, amount)
            })?;
        }
    }
    Ok(())
}

/// A reward's name, with its file for states and its file for transitions.
type Structure<'a> = (&'a str, [Option<&'a RewardFile>; 2]);

fn by_name(files: &[RewardFile]) -> Result<Vec<Structure<'_>>> {
    let unnamed = Vec::from_iter(files.iter().filter(|file| file.name.is_none()));
    // Several structures without names must not add up, so they go by their numbers.
    let go_by_numbers = unnamed.iter().any(|file| file.number != unnamed[0].number);
    let mut structures: Vec<Structure<'_>> = Vec::new();
    let mut indices = FxHashMap::default();
    for file in files {
        let name = match &file.name {
            Some(name) => name,
            None if go_by_numbers && !file.number.is_empty() => &file.number,
            None => UNNAMED_REWARD,
        };
        let at = *indices.entry(name).or_insert_with(|| {
            structures.push((name, [None; 2]));
            structures.len() - 1
        });
        if let Some(other) = structures[at].1[usize::from(!file.on_states)].replace(file) {
            let cause = format!("the reward {} is also in {}", quoted(name), other.path.display());
            return Err(Error::input(cause)
                .hint("move one of the files away")
                .in_file(file.path.display()));
        }
    }
    Ok(structures)
}

/// Reads what the transitions of a decision process earn of the `reward` with this index.
fn read_by_action(
    file: &RewardFile,
    reward: usize,
    triplets: &mut Triplets,
    budget: &Budget,
) -> Result<()> {
    let entries = read(file, triplets.claimed, true, budget, |entry, amount| {
        let Entry { from, choice, to, .. } = entry;
        let unknown = || Error::input(format!("state {from} has no choice {choice}"));
        let action = triplets.actions.find(from, choice).ok_or_else(unknown)?;
        triplets.earn_by(reward, action, Some(to), amount)
    })?;
    let is_short = |&(state, lines): &(u32, u32)| triplets.actions.find(state, lines).is_some();
    let Some((state, lines)) = entries.rows.into_iter().filter(is_short).min() else {
        return Ok(());
    };
    let cause = format!(
        "state {state} has more choices than its {lines} lines, so it is not known which of them earn"
    );
    Err(Error::input(cause).in_file(file.path.display()))
}

/// Calls `earn` with each entry of a `file` and its amount. A state's own reward leads to that state.
fn read(
    file: &RewardFile,
    states: usize,
    has_choices: bool,
    budget: &Budget,
    mut earn: impl FnMut(Entry, Exact) -> Result<()>,
) -> Result<Entries> {
    Lines::of(&Source::new(&file.path), budget, |lines| {
        let mut entries =
            Entries::new("REWARD", Some(states), has_choices, Tally::new("rewards", None));
        let mut earn = |entry: Entry| earn(entry, recurring::read(entry.number)?);
        while let Some(line) = lines.next()? {
            match line.trim_ascii() {
                [] | [b'#', ..] => {}
                line if file.has_sizes && !entries.tally.is_claimed() => {
                    entries.tally = sizes(line, states)?
                }
                line if file.on_states => {
                    let [state, number] = Words(line).exactly("STATE REWARD")?;
                    let state = entries.numbering.state(state)?;
                    entries.tally.add()?;
                    earn(Entry { from: state, choice: 0, to: state, number, action: b"" })?;
                }
                line => entries.read(line, &mut earn)?,
            }
        }
        entries.tally.finish()?;
        if file.has_sizes && !entries.tally.is_claimed() {
            return Err(truncated("before the line of sizes"));
        } else if lines.ends_in_word() && entries.tally.seen > 0 {
            return Err(Triplets::no_line_break());
        }
        Ok(entries)
    })
}

fn sizes(line: &[u8], states: usize) -> Result<Tally> {
    let ([claimed, entries] | [claimed, _, entries]) = Vec::from_iter(Words(line).take(4))[..]
    else {
        return Err(expected("the sizes STATES ENTRIES", line));
    };
    let claimed = count(claimed)?;
    if claimed != states as u64 {
        let cause =
            format!("these are the rewards of {claimed} states, but the model has {states}");
        return Err(Error::input(cause));
    }
    Ok(Tally::new("rewards", Some(count(entries)?)))
}
