//! Every combination of several values of a board's keys.

use std::str::FromStr;

use serde::{Serialize, Serializer};

use super::variants::{each_variant, flat_result};
use crate::advice::Advice;
use crate::board::Board;
use crate::budget::Budget;
use crate::engine::Options;
use crate::error::{Error, Result, quoted};
use crate::study::solution::Solution;
use crate::study::solve::solve;

const MOST_VARIANTS: usize = 100_000;

/// `KEY=A,B,C`: the values to try for a key. A comma inside brackets, braces or quotes belongs to
/// its value, as in `die=d6,[1,2,2]`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variation {
    key: String,
    values: Vec<String>,
}

impl FromStr for Variation {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let wrong = |fault: &str| Error::input(format!("{} {fault}", quoted(text)));
        let (key, list) = text.split_once('=').ok_or_else(|| wrong("is not KEY=A,B,C"))?;
        let values = split_outside_brackets(list)
            .ok_or_else(|| wrong("has a bracket or a quote without its partner"))?;
        if key.trim().is_empty() || values.iter().any(String::is_empty) {
            return Err(wrong("has an empty key or value"));
        }
        Ok(Self { key: key.trim().to_owned(), values })
    }
}

/// The trimmed pieces between commas that stand outside TOML's brackets and strings.
fn split_outside_brackets(list: &str) -> Option<Vec<String>> {
    let (mut pieces, mut begin, mut depth) = (Vec::new(), 0, 0_usize);
    let (mut quote, mut characters) = (None, list.char_indices());
    while let Some((at, character)) = characters.next() {
        match (quote, character) {
            (Some('"'), '\\') => drop(characters.next()),
            (Some(open), _) => quote = (character != open).then_some(open),
            // An apostrophe inside plain text opens nothing.
            (None, '"' | '\'') if depth > 0 || list[begin..at].trim().is_empty() => {
                quote = Some(character)
            }
            (None, '[' | '{') => depth += 1,
            (None, ']' | '}') => depth = depth.checked_sub(1)?,
            (None, ',') if depth == 0 => {
                pieces.push(list[begin..at].trim().to_owned());
                begin = at + 1;
            }
            (None, _) => {}
        }
    }
    pieces.push(list[begin..].trim().to_owned());
    (depth == 0 && quote.is_none()).then_some(pieces)
}

/// The results of [`sweep`]. It serializes to the JSON of `firstpass sweep --vary`.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Sweep {
    /// Every combination, with the last key changing fastest.
    pub variants: Vec<Variant>,
}

/// One combination of values.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Variant {
    /// Each varied key with its value.
    #[serde(serialize_with = "pairs_as_map")]
    pub settings: Vec<(String, String)>,
    /// The answers, or why this variant has none.
    #[serde(flatten, serialize_with = "flat_result")]
    pub result: Result<Solution>,
}

fn pairs_as_map<S: Serializer>(pairs: &[(String, String)], out: S) -> Result<S::Ok, S::Error> {
    out.collect_map(pairs.iter().map(|(key, value)| (key, value)))
}

/// Solves, in parallel, the board that `build` makes of each combination of keys and values.
///
/// ```
/// use firstpass::{Options, format::parse_board, sweep};
///
/// let build = |settings: &[(String, String)], budget: &_| {
///     let (key, value) = &settings[0];
///     parse_board("goal = 2", &[format!("{key}={value}").parse()?], budget)
/// };
/// let results = sweep(&["die=coin,d0".parse()?], build, &Options::default())?;
/// assert_eq!(results.variants[0].result.as_ref().unwrap().expected_turns.value(), 1.5);
/// assert!(results.variants[1].result.is_err());
/// # Ok::<(), firstpass::Error>(())
/// ```
pub fn sweep(
    variations: &[Variation],
    build: impl Fn(&[(String, String)], &Budget) -> Result<Board> + Sync,
    options: &Options,
) -> Result<Sweep> {
    let mut grid = vec![Vec::new()];
    for (index, Variation { key, values }) in variations.iter().enumerate() {
        if variations[..index].iter().any(|earlier| earlier.key == *key) {
            return Err(Error::input(format!("{} is varied twice", quoted(key)))
                .advise(&[Advice::option("list all its values in one {}", "vary")]));
        }
        if grid.len().saturating_mul(values.len()) > MOST_VARIANTS {
            return Err(Error::limit(format!("the grid has more than {MOST_VARIANTS} variants"))
                .advise(&[Advice::plain("try fewer keys or values")]));
        }
        let extended = |settings: &Vec<(String, String)>| {
            let with = |value: &String| [&settings[..], &[(key.clone(), value.clone())]].concat();
            values.iter().map(with).collect::<Vec<_>>()
        };
        grid = grid.iter().flat_map(extended).collect();
    }
    let results = each_variant(grid.len(), options, |index, options| {
        solve(&build(&grid[index], &options.budget)?.into(), options)
    })?;
    let variants = grid.into_iter().zip(results);
    Ok(Sweep {
        variants: variants.map(|(settings, result)| Variant { settings, result }).collect(),
    })
}
