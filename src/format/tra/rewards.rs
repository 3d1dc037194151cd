//! The reward files beside a `.tra` file.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::path::Path;

use super::steps::Steps;
use crate::budget::Budget;
use crate::chain::{TURNS, Triplets};
use crate::error::{Error, Result, quoted};
use crate::format::lines::{Numbering, Tally, Words, count, each_line, expected, truncated};
use crate::format::renamed::OldNames;
use crate::format::siblings::RewardFile;
use crate::format::{Source, UNNAMED_REWARD, recurring};
use crate::number::Exact;

/// Reads the opening comments of `files`, which name their rewards and keep what an export could not say.
pub(super) fn read_names(files: &mut [RewardFile]) -> Result<OldNames> {
    let mut old_names = OldNames::default();
    for file in files.iter_mut().filter(|file| file.has_sizes) {
        file.name = read_comments(&file.path, &mut old_names)?;
    }
    Ok(old_names)
}

/// Reads the rewards in `files`. A decision process has no `steps`.
pub(super) fn read_all(
    files: &[RewardFile],
    old_names: &OldNames,
    states: usize,
    steps: Option<&Steps>,
    triplets: &mut Triplets,
    budget: &Budget,
) -> Result<()> {
    for (name, [on_states, on_steps]) in by_name(files)? {
        let (name, mut entries) = (old_names.reward(name), Vec::new());
        if let Some(file) = on_steps.filter(|_| steps.is_some()) {
            read(file, states, budget, |from, to, amount| {
                entries.push(((from, to), amount));
                triplets.charge(size_of_val(&entries[0]))
            })?;
        }
        entries.sort_by_key(|entry| entry.0);
        let mean =
            |steps: &Steps, same: &[_]| steps.mean(same, triplets).map(|mean| (same[0].0, mean));
        let means: Result<Vec<_>, _> = steps
            .iter()
            .flat_map(|steps| {
                entries.chunk_by(|a, b| a.0 == b.0).map(move |same| mean(steps, same))
            })
            .collect();
        let means = match means {
            Ok(means) => means,
            // The other answers do not depend on this reward, unless it holds the durations.
            Err(doubt) => {
                let (name_shown, file) =
                    (quoted(name), on_steps.map_or(Path::new(""), |file| &file.path));
                if name == TURNS {
                    return Err(Error::input(doubt).in_file(file.display()));
                }
                let file = file.display();
                triplets
                    .warnings
                    .push(format!("the reward {name_shown} of {file} is left out: {doubt}"));
                continue;
            }
        };
        let reward = triplets.declare_reward(name, on_states.is_some());
        for ((from, to), mean) in means {
            triplets.earn(reward, from, Some(to), mean)?;
        }
        if let Some(file) = on_steps.filter(|_| steps.is_none()) {
            read_by_action(file, states, reward, triplets, budget)?;
        }
        if let Some(file) = on_states {
            read(file, states, budget, |state, _, amount| {
                triplets.earn(reward, state, None, amount)
            })?;
        }
    }
    Ok(())
}

/// A reward's name, with its file for states and its file for transitions.
type Structure<'a> = (&'a str, [Option<&'a RewardFile>; 2]);

fn by_name(files: &[RewardFile]) -> Result<Vec<Structure<'_>>> {
    let mut structures: Vec<Structure<'_>> = Vec::new();
    for file in files {
        let is_another = |other: &RewardFile| other.name.is_none() && other.number != file.number;
        let name = match &file.name {
            Some(name) => name,
            // Several structures without names must not add up, so they go by their numbers.
            None if !file.number.is_empty() && files.iter().any(is_another) => &file.number,
            None => UNNAMED_REWARD,
        };
        let at = structures.iter().position(|known| known.0 == name).unwrap_or_else(|| {
            structures.push((name, [None; 2]));
            structures.len() - 1
        });
        if let Some(other) = structures[at].1[usize::from(!file.on_states)].replace(file) {
            let (name, other) = (quoted(name), other.path.display());
            let cause = format!("the reward {name} is also in {other}; move one of the files away");
            return Err(Error::input(cause).in_file(file.path.display()));
        }
    }
    Ok(structures)
}

/// Reads the opening comments, and gives the name in one such as `# Reward structure "coin_flips"`.
fn read_comments(path: &Path, old_names: &mut OldNames) -> Result<Option<String>> {
    let mut name = None;
    for line in BufReader::new(Source::new(path).open()?).lines().map_while(Result::ok) {
        let Some(comment) = line.trim().strip_prefix('#').or(line.trim().is_empty().then_some(""))
        else {
            break;
        };
        old_names.read(comment.as_bytes());
        let declared = comment.trim().strip_prefix("Reward structure");
        let declared = declared.and_then(|rest| rest.split('"').nth(1));
        name = name.or(declared.filter(|name| !name.is_empty()).map(str::to_owned));
    }
    Ok(name)
}

/// Calls `earn` with each entry: from, to and the amount. A state's own reward has it as both.
fn read(
    file: &RewardFile,
    states: usize,
    budget: &Budget,
    mut earn: impl FnMut(u32, u32, Exact) -> Result<()>,
) -> Result<()> {
    let numbering = Numbering { first: 0, states: Some(states) };
    each_entry(file, states, budget, |line, tally| {
        let mut words = Words(line);
        let from = numbering.state(words.next().unwrap_or_default())?;
        let mut entry = |to: &[u8], amount| {
            tally.as_mut().map(Tally::add).transpose()?;
            earn(from, numbering.state(to)?, recurring::read(amount)?)
        };
        if file.on_states {
            let [state, amount] = Words(line).exactly("STATE REWARD")?;
            entry(state, amount)
        } else if file.has_sizes && words.clone().next().is_none_or(|word| word.contains(&b':')) {
            words.try_for_each(|word| pair(word).and_then(|[amount, to]| entry(to, amount)))
        } else {
            let [_, to, amount] = Words(line).exactly("FROM TO REWARD")?;
            entry(to, amount)
        }
    })
}

/// The two parts of a word in PRISM's row form, which may go on with an action.
fn pair(word: &[u8]) -> Result<[&[u8]; 2]> {
    let mut parts = word.splitn(3, |&byte| byte == b':');
    parts.next().zip(parts.next()).map(Into::into).ok_or_else(|| expected("REWARD:TO", word))
}

/// Reads what the transitions of a decision process earn of the `reward` with this index. The row form
/// has a line for each choice of a state, in their order, also for one that earns nothing.
fn read_by_action(
    file: &RewardFile,
    states: usize,
    reward: usize,
    triplets: &mut Triplets,
    budget: &Budget,
) -> Result<()> {
    let numbering = Numbering { first: 0, states: Some(states) };
    let mut rows = BTreeMap::<u32, u32>::new();
    each_entry(file, states, budget, |line, tally| {
        let mut words = Words(line);
        let from = numbering.state(words.next().unwrap_or_default())?;
        let is_index = |word: &[u8]| word[0].is_ascii_digit() && !word.contains(&b':');
        let (index, entries) = if !words.clone().next().is_some_and(is_index) {
            let lines = rows.entry(from).or_default();
            *lines += 1;
            let pairs = words.filter(|word| !word[0].is_ascii_alphabetic() && word[0] != b'_');
            (*lines - 1, pairs.map(pair).collect::<Result<_>>()?)
        } else {
            let [_, index, to, amount] = Words(line).exactly("FROM CHOICE TO REWARD")?;
            (count(index)?.min(u32::MAX.into()) as u32, vec![[amount, to]])
        };
        entries.into_iter().try_for_each(|[amount, to]| {
            let action = triplets.actions.find(from, index);
            let action = action
                .ok_or_else(|| Error::input(format!("state {from} has no choice {index}")))?;
            tally.as_mut().map(Tally::add).transpose()?;
            triplets.earn_by(reward, action, Some(numbering.state(to)?), recurring::read(amount)?)
        })
    })?;
    let is_short = |&(state, lines): &(u32, u32)| triplets.actions.find(state, lines).is_some();
    let Some((state, lines)) = rows.into_iter().find(is_short) else { return Ok(()) };
    let cause = format!(
        "state {state} has more choices than its {lines} lines, so it is not known which of them earn"
    );
    Err(Error::input(cause).in_file(file.path.display()))
}

/// Calls `read` with each line after the comments and the sizes, and the count that it must keep.
fn each_entry(
    file: &RewardFile,
    states: usize,
    budget: &Budget,
    mut read: impl FnMut(&[u8], &mut Option<Tally>) -> Result<()>,
) -> Result<()> {
    let (source, mut tally) = (Source::new(&file.path), None);
    let last = each_line(&source, budget, |line, _| match line.trim_ascii() {
        [] | [b'#', ..] => Ok(()),
        _ if file.has_sizes && tally.is_none() => {
            sizes(line, states).map(|sizes| tally = Some(sizes))
        }
        _ => read(line, &mut tally),
    })?;
    let complete = match tally {
        Some(tally) => tally.finish(),
        None if file.has_sizes => Err(truncated("before the line of sizes")),
        None => Ok(()),
    };
    complete.map_err(|error| source.blame(error.at_line(last)))
}

fn sizes(line: &[u8], states: usize) -> Result<Tally> {
    let ([claimed, entries] | [claimed, _, entries]) = Vec::from_iter(Words(line).take(4))[..]
    else {
        return Err(expected("the sizes STATES ENTRIES", line));
    };
    match count(claimed)? {
        claimed if claimed == states as u64 => Ok(Tally::new("rewards", count(entries)?)),
        claimed => Err(Error::input(format!(
            "these are the rewards of {claimed} states, but the model has {states}"
        ))),
    }
}
