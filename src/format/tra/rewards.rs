//! The reward files beside a `.tra` file.

use std::io::{BufRead, BufReader};
use std::path::Path;

use crate::budget::Budget;
use crate::chain::Triplets;
use crate::error::{Error, Result, quoted};
use crate::format::lines::{Numbering, Tally, Words, count, each_line, truncated};
use crate::format::siblings::{RewardFile, reward_files};
use crate::format::{Source, UNNAMED_REWARD};
use crate::number::Exact;

/// Reads every reward of the file `tra`, whose model has this many `states`.
pub(super) fn read_all(
    tra: &Path,
    states: usize,
    triplets: &mut Triplets,
    budget: &Budget,
) -> Result<()> {
    let mut files = reward_files(tra)?;
    for file in files.iter_mut().filter(|file| file.has_sizes) {
        file.name = declared_name(&file.path)?;
    }
    // Several structures without names must not add up, so they go by their numbers.
    let unnamed = || files.iter().filter(|file| file.name.is_none());
    let name_of = |file: &RewardFile| match &file.name {
        Some(name) => name.clone(),
        None if !file.number.is_empty() && unnamed().any(|other| other.number != file.number) => {
            file.number.clone()
        }
        None => UNNAMED_REWARD.to_owned(),
    };
    let names: Vec<_> = files.iter().map(name_of).collect();
    for (index, (file, name)) in files.iter().zip(&names).enumerate() {
        let mut earlier = files.iter().zip(&names).take(index);
        if let Some((other, _)) =
            earlier.find(|other| other.1 == name && other.0.on_states == file.on_states)
        {
            let (name, other) = (quoted(name), other.path.display());
            let cause = format!("the reward {name} is also in {other}; move one of the files away");
            return Err(Error::input(cause).in_file(file.path.display()));
        }
        let reward = triplets.declare_reward(name, file.on_states);
        read(file, reward, states, triplets, budget)?;
    }
    Ok(())
}

/// The name in an opening comment such as `# Reward structure "coin_flips"`.
fn declared_name(path: &Path) -> Result<Option<String>> {
    let lines = BufReader::new(Source::new(path).open()?).lines().map_while(Result::ok);
    let mut comments =
        lines.take_while(|line| line.trim().is_empty() || line.trim().starts_with('#'));
    Ok(comments.find_map(|line| {
        let name = line.split_once("Reward structure")?.1.split('"').nth(1)?;
        (!name.is_empty()).then(|| name.to_owned())
    }))
}

fn read(
    file: &RewardFile,
    reward: usize,
    states: usize,
    triplets: &mut Triplets,
    budget: &Budget,
) -> Result<()> {
    let (source, numbering) =
        (Source::new(&file.path), Numbering { first: 0, states: Some(states) });
    let mut tally = None::<Tally>;
    let last = each_line(&source, budget, |line, _| {
        if matches!(line.trim_ascii(), [] | [b'#', ..]) {
            return Ok(());
        }
        if file.has_sizes && tally.is_none() {
            return sizes(line, states).map(|sizes| tally = Some(sizes));
        }
        tally.as_mut().map(Tally::add).transpose()?;
        let (from, to, amount) = if file.on_states {
            let [state, amount] = Words(line).exactly("STATE REWARD")?;
            (state, None, amount)
        } else {
            let [from, to, amount] = Words(line).exactly("FROM TO REWARD")?;
            (from, Some(numbering.state(to)?), amount)
        };
        triplets.earn(reward, numbering.state(from)?, to, Exact::from_bytes(amount)?)
    })?;
    let complete = match tally {
        Some(tally) => tally.finish(),
        None if file.has_sizes => Err(truncated("before the line of sizes")),
        None => Ok(()),
    };
    complete.map_err(|error| source.blame(error.at_line(last)))
}

fn sizes(line: &[u8], states: usize) -> Result<Tally> {
    let [claimed, entries] = Words(line).exactly("the sizes STATES ENTRIES")?;
    match count(claimed)? {
        claimed if claimed == states as u64 => Ok(Tally::new("rewards", count(entries)?)),
        claimed => Err(Error::input(format!(
            "these are the rewards of {claimed} states, but the model has {states}"
        ))),
    }
}
