//! The labels in a `.lab` file, and the values of variables in a `.sta` file.

use std::path::Path;

use rustc_hash::FxHashMap;

use crate::budget::Budget;
use crate::chain::{Setup, Triplets};
use crate::error::{Error, Result};
use crate::format::Source;
use crate::format::lines::{Numbering, Words, each_line, expected, shown, text, truncated};

#[derive(Clone, Copy, PartialEq)]
enum Part {
    Start,
    /// Between Storm's `#DECLARATION` and `#END`.
    Declaration,
    States,
}

/// Reads the labels of either program.
pub(super) fn read_lab(
    path: &Path,
    numbering: Numbering,
    triplets: &mut Triplets,
    budget: &Budget,
) -> Result<()> {
    // PRISM refers to a label by its index, and Storm by its name.
    let (source, mut declared) = (Source::new(path), FxHashMap::<Vec<u8>, usize>::default());
    let mut part = Part::Start;
    let last = each_line(&source, budget, |line, _| {
        match (part, line.trim_ascii()) {
            (Part::Start, b"#DECLARATION") => part = Part::Declaration,
            (Part::Declaration, b"#END") => part = Part::States,
            (_, [] | [b'#', ..]) => {}
            (Part::Declaration, line) => {
                for name in Words(line) {
                    declared.insert(name.to_vec(), triplets.labels.declare(text(name)?));
                }
            }
            (Part::Start, line) => {
                for (index, name) in
                    indexed_names(text(line)?).ok_or_else(|| expected("0=\"init\" 1=...", line))?
                {
                    declared.insert(index.into(), triplets.labels.declare(name));
                }
                part = Part::States;
            }
            (Part::States, line) => {
                let (state, labels) = split_state(line);
                let state = numbering.state(state)?;
                for label in Words(labels) {
                    let unknown =
                        || Error::input(format!("the label {} is not declared", shown(label)));
                    triplets.mark(*declared.get(label).ok_or_else(unknown)?, state)?;
                }
            }
        }
        Ok(())
    })?;
    match part {
        Part::Declaration => Err(source.blame(truncated("before #END").at_line(last))),
        _ => Ok(()),
    }
}

/// The pairs in `0="init" 1="a name"`.
fn indexed_names(mut line: &str) -> Option<Vec<(&str, &str)>> {
    let mut pairs = Vec::new();
    while !line.is_empty() {
        let (index, rest) = line.split_once("=\"")?;
        let (name, rest) = rest.split_once('"')?;
        pairs.push((index.trim(), name));
        line = rest;
    }
    Some(pairs)
}

/// The state at the start of a line, and what follows it and its colon.
fn split_state(line: &[u8]) -> (&[u8], &[u8]) {
    let end = line.iter().position(|byte| b": \t".contains(byte)).unwrap_or(line.len());
    let rest = line[end..].trim_ascii_start();
    (&line[..end], rest.strip_prefix(b":").unwrap_or(rest))
}

/// Finds the states that the setup asks for by their values, as in `(7,1)`.
pub(super) fn read_sta(
    path: &Path,
    numbering: Numbering,
    setup: &Setup,
    triplets: &mut Triplets,
    budget: &Budget,
) -> Result<()> {
    let names = setup.from.iter().chain(&setup.targets).filter(|name| name.starts_with('('));
    let wanted: Vec<_> = names.map(|name| (name, name.replace(' ', ""))).collect();
    if wanted.is_empty() {
        return Ok(());
    }
    each_line(&Source::new(path), budget, |line, _| {
        let (state, values) = split_state(line.trim_ascii());
        for (name, _) in wanted.iter().filter(|name| name.1.as_bytes() == values.trim_ascii()) {
            triplets.labels.aliases.push(((*name).clone(), numbering.state(state)?));
        }
        Ok(())
    })?;
    triplets
        .labels
        .aliases
        .iter()
        .map(|alias| alias.1)
        .max()
        .into_iter()
        .for_each(|state| triplets.mention(state));
    Ok(())
}
