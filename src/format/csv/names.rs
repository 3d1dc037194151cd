//! Names that may not be the states that they seem: near misses, missing values, totals and endings.

use std::borrow::Cow;

use rustc_hash::{FxHashMap, FxHashSet};

use super::headings::Vocabulary;
use super::loose::{loose, mangled};
use super::states::States;
use super::table::Table;
use crate::advice::Flags;
use crate::chain::{Totals, Triplets};
use crate::error::{Error, Result, quoted};
use crate::format::ReadOptions;

/// Refuses two names that may be one state. If the sums of the rows `are_checked`, a name that has a
/// row is a whole state.
pub(super) fn require_apart(states: &States, has_row: &[bool], are_checked: bool) -> Result<()> {
    if states.are_small_numbers() || states.options.matching.is_some() {
        return Ok(());
    }
    // Two spellings share this hash of their ASCII letters and digits, which spares most names the rest.
    let trace = |name: &str| {
        let name = if name.is_ascii() { Cow::from(name) } else { loose(name).into() };
        let letters =
            name.bytes().filter(|byte| byte.is_ascii_alphanumeric() && !b"xX".contains(byte));
        let letters = letters.skip_while(|&byte| byte == b'0');
        letters.fold(0_u64, |hash, letter| hash.wrapping_mul(131) ^ u64::from(letter | 0x20))
    };
    let is_suspect = |state: usize| !are_checked || !has_row[state];
    let mut order = Vec::from_iter(states.names.iter().map(|name| trace(name)).zip(0_usize..));
    let suspects =
        FxHashSet::from_iter(order.iter().filter(|one| !has_row[one.1]).map(|one| one.0));
    order.retain(|one| !are_checked || suspects.contains(&one.0));
    order.sort_unstable();
    for group in order.chunk_by(|a, b| a.0 == b.0).filter(|group| group.len() > 1) {
        let mut seen = FxHashMap::default();
        for &(_, state) in group {
            let name = &states.names[state];
            let near = seen.insert(loose(name), state);
            let near = near.filter(|&other| is_suspect(state) || is_suspect(other));
            // Melted by R, the targets are spelled as its columns were.
            let by_r = states.find(&mangled(name)).map(|other| other as usize);
            let by_r = by_r.filter(|&other| other != state && has_row.get(other) == Some(&false));
            let Some(other) = near.or(by_r) else { continue };
            let [name, other] = [name, &states.names[other]].map(|name| quoted(name));
            let mut error = Error::input(format!("{name} and {other} may be one state or two"));
            if near.is_some() {
                error = error.offer(("match", "loose"), "case, accents and spacing do not count");
            }
            return Err(error.offer(("match", "exact"), "each spelling is a state of its own"));
        }
    }
    Ok(())
}

/// Refuses a name that is more likely a missing value, a total, a path or a comment than a state. A
/// state `is_unchecked` if its row need not sum to 1, and is an ending unless it `is_left`.
pub(super) fn require_states(
    states: &States,
    is_unchecked: bool,
    is_left: impl Fn(usize) -> bool,
) -> Result<()> {
    let is_comment = |rest: &str| rest.starts_with(' ') || states.find(rest).is_some();
    let may_be_total = |name: &str| name.len() < 16 && !name.contains(char::is_numeric);
    let names = if states.are_small_numbers() { &[] } else { &states.names[..] };
    for (state, name) in names.iter().enumerate() {
        let other = match name.as_str() {
            "NA" | "<NA>" | "N/A" | "n/a" | "NULL" | "[NULL]" | "\\N" | "#NV" => "a missing value",
            "(blank)" | "(Leer)" | "(vide)" | "(en blanco)" => "a missing value",
            _ if name.strip_prefix(['#', '%']).is_some_and(is_comment) => "the start of a comment",
            _ if !is_unchecked => continue,
            "." | ".a" | "k.A." | "--" | "?" | "missing" | "Missing" => "a missing value",
            "-" if states.find("+").is_none() => "a missing value",
            "-9" | "-99" | "-999" | "-9999" if states.find("-1").is_none() => "a missing value",
            "None" | "null" | "-" if !is_left(state) => "a missing value",
            "(null)" if is_left(state) && states.find("(conversion)").is_none() => {
                "a missing value"
            }
            _ if name.contains('>') && name.contains(" > ") => "a path, as in the layout paths",
            _ if state > 0 && may_be_total(name) && Vocabulary::TOTAL.has(name) => "a total",
            _ => continue,
        };
        if !states.options.keeps(name) {
            return Err(in_doubt(name, other));
        }
    }
    Ok(())
}

/// The refusal of a `name` that may be a state or some `other` thing.
pub(super) fn in_doubt(name: &str, other: &str) -> Error {
    let error = Error::input(format!("{} may be a state or {other}", quoted(name)));
    error.offer(("ignore", name), "leave it out").offer(("keep", name), "it is a state")
}

/// Fails if a name that is to be left out is no heading and no state.
pub(super) fn require_met(states: &States, table: &Table) -> Result<()> {
    let is_unmet = |name: &&String| !table.ignored.contains(name) && states.find(name).is_none();
    let Some(name) = table.options.ignore.iter().find(is_unmet) else { return Ok(()) };
    let cause = format!("{} matches no row or column; {}", quoted(name), table.choices());
    Err(Error::input(cause).of_option("ignore"))
}

/// For each of so many `states`, whether one of these `steps` leads from it to another.
pub(super) fn states_left(states: usize, steps: impl Iterator<Item = (usize, usize)>) -> Vec<bool> {
    let mut is_left = vec![false; states];
    for (from, to) in steps {
        is_left[from] |= from != to;
    }
    is_left
}

/// Refuses a row of zeros that would lose all to the rest, if it may as well be that of an ending. The
/// last age of a life table has such a row, but there no state stays as it is.
pub(super) fn require_clear_losses(triplets: &Triplets, options: &ReadOptions) -> Result<()> {
    let setup = &options.setup;
    let Some(rest) = setup.rest.as_ref().filter(|_| !setup.rates && !triplets.is_counted) else {
        return Ok(());
    };
    let totals = Totals::of(triplets.mentioned(), triplets.entries(setup.transpose));
    if !(totals.has_loop || totals.may_be_percentages() || triplets.hints.has_empty_row) {
        return Ok(());
    }
    let steps = triplets.entries(setup.transpose).map(|(from, to, _)| (from, to));
    let is_left = states_left(triplets.mentioned(), steps);
    let rowless = FxHashSet::from_iter(triplets.rowless.iter().filter(|_| !setup.transpose));
    let mut endings = Vec::new();
    let mut unclear = Vec::new();
    for state in (0..is_left.len()).filter(|&state| !is_left[state]) {
        let name = triplets.names.state(state);
        let sum = totals.rows[state];
        if name == *rest || setup.targets.contains(&name) || options.keep.contains(&name) {
            continue;
        } else if sum == 0.0 && !rowless.contains(&(state as u32)) {
            unclear.push(name);
        } else if Totals::are_shares(&[sum]) {
            endings.push(name);
        }
    }
    let Some(first) = unclear.first() else { return Ok(()) };
    let flag = |option, name: &String| Flags::from((option, name.as_str()));
    // Once one ending is named, all must be.
    let others = endings.iter().chain([rest]).filter(|_| setup.targets.is_empty());
    let targets = unclear[1..].iter().chain(others).map(|name| flag("target", name));
    let kept = unclear[1..].iter().map(|name| flag("keep", name));
    Err(Error::input(format!(
        "{} leads nowhere, so it may be an ending or lose all",
        quoted(first)
    ))
    .offer(flag("target", first).and(targets), "it is an ending")
    .offer(flag("keep", first).and(kept), format!("it loses all to {}", quoted(rest))))
}
