//! The labels in a `.lab` file, and the values of variables in a `.sta` file.

use rustc_hash::FxHashMap;

use crate::chain::{Setup, Triplets};
use crate::error::{Error, Result};
use crate::format::fields::{Numbering, Words, expected, shown, text, truncated};
use crate::format::lines::Lines;

/// Reads the labels of either program.
pub(super) fn read_lab(
    lines: &mut Lines,
    numbering: Numbering,
    triplets: &mut Triplets,
) -> Result<()> {
    // PRISM refers to a label by its index, and Storm by its name.
    let mut declared = FxHashMap::<Vec<u8>, usize>::default();
    let mut is_declaring = false;
    while let Some(line) = lines.next()? {
        match line.trim_ascii() {
            b"#DECLARATION" => is_declaring = true,
            b"#END" => is_declaring = false,
            [] | [b'#', ..] => {}
            line if is_declaring => {
                for name in Words(line) {
                    declared.insert(name.to_vec(), triplets.labels.declare(text(name)?));
                }
            }
            line if declared.is_empty() => {
                let names = indexed_names(text(line)?);
                for (index, name) in names.ok_or_else(|| expected("0=\"init\" 1=...", line))? {
                    declared.insert(index.into(), triplets.labels.declare(name));
                }
            }
            line => {
                let (state, labels) = split_state(line);
                let state = numbering.state(state)?;
                for label in Words(labels) {
                    let unknown =
                        || Error::input(format!("the label {} is not declared", shown(label)));
                    triplets.mark(*declared.get(label).ok_or_else(unknown)?, state)?;
                }
            }
        }
    }
    if is_declaring { Err(truncated("before #END")) } else { Ok(()) }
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
    lines: &mut Lines,
    numbering: Numbering,
    setup: &Setup,
    triplets: &mut Triplets,
) -> Result<()> {
    let names = setup.from.iter().chain(&setup.targets).filter(|name| name.starts_with('('));
    let wanted: Vec<_> = names.map(|name| (name, name.replace(' ', ""))).collect();
    while !wanted.is_empty()
        && let Some(line) = lines.next()?
    {
        let (state, values) = split_state(line.trim_ascii());
        for (name, _) in wanted.iter().filter(|name| name.1.as_bytes() == values.trim_ascii()) {
            let state = numbering.state(state)?;
            triplets.mention(state);
            triplets.labels.aliases.push(((*name).clone(), state));
        }
    }
    Ok(())
}
