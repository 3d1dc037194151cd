//! The values that a sweep tries for one key.

use std::str::FromStr;

use crate::error::{Error, Result, quoted};
use crate::expression::{key_and_value, split_outside};
use crate::number::Exact;

pub(super) const MOST_VARIANTS: usize = 100_000;

/// `KEY=A,B,C`: the values to try for a key. A comma inside brackets, braces or quotes belongs to
/// its value, as in `die=d6,[1,2,2]`. A value may be an inclusive range: `40..100`, `d4..d20`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variation {
    pub(super) key: String,
    /// At least one.
    pub(super) values: Vec<String>,
}

impl Variation {
    /// Each of the `values` is taken whole, whatever commas it has. Fails if there is none.
    pub fn new(key: String, values: Vec<String>) -> Result<Self> {
        if values.is_empty() {
            return Err(
                Error::input(format!("has no values for {}", quoted(&key))).of_option("vary")
            );
        }
        Ok(Self { key, values })
    }
}

impl FromStr for Variation {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let wrong = |fault: &str| Error::input(format!("{} {fault}", quoted(text)));
        let (key, list) = key_and_value(text).ok_or_else(|| wrong("is not KEY=A,B,C"))?;
        let (pieces, is_paired) = split_outside(list, ',');
        if !is_paired {
            return Err(wrong("has a bracket or a quote without its partner"));
        }
        if key.is_empty() || pieces.contains(&"") {
            return Err(wrong("has an empty key or value"));
        }
        let mut values = Vec::new();
        for piece in pieces {
            match piece.split_once("..").filter(|_| key != "name" && !piece.starts_with(['[', '{', '"', '\''])) {
                Some((first, last)) => values.extend(range(first.trim(), last.trim()).ok_or_else(|| wrong("has a range whose ends do not differ in one whole number, as in 40..100, d4..d20 or 0.10..0.25"))?),
                None => values.push(piece.to_owned()),
            }
            values.truncate(MOST_VARIANTS + 1);
        }
        Ok(Self { key: key.to_owned(), values })
    }
}

/// The values from `first` to `last`, up or down, but no more than can be refused as too many.
fn range(first: &str, last: &str) -> Option<Vec<String>> {
    let whole = |text: &str| {
        text.parse::<Exact>()
            .ok()
            .map(|number| number.to_rational())
            .filter(|number| number.is_int() && !text.ends_with('%'))
    };
    let whole = |text: &str| i64::try_from(whole(text)?.numerator()).ok();
    // What the ends share is kept, but for digits beside the part that differs.
    let shared = |a: &mut dyn Iterator<Item = char>, b: &mut dyn Iterator<Item = char>| {
        a.zip(b).take_while(|(a, b)| a == b).map(|(a, _)| a.len_utf8()).sum::<usize>()
    };
    let is_digit = |letter: char| letter.is_ascii_digit();
    let mut before = "";
    let mut after = "";
    if whole(first).zip(whole(last)).is_none() {
        before = first[..shared(&mut first.chars(), &mut last.chars())].trim_end_matches(is_digit);
        let [first, last] = [first, last].map(|end| &end[before.len()..]);
        after = first[first.len() - shared(&mut first.chars().rev(), &mut last.chars().rev())..]
            .trim_start_matches(is_digit);
    }
    let number = |end: &str| {
        whole(&end[before.len()..end.len() - after.len()])
            .filter(|_| !before.contains('.') || first.len() == last.len())
    };
    let (from, to) = (number(first)?, number(last)?);
    let steps = 0..=from.abs_diff(to).min(MOST_VARIANTS as u64) as i64;
    let width = if before.contains('.') { first.len() - before.len() - after.len() } else { 0 };
    // A sign that both ends have belongs to each value: +1..+3 are moves.
    let plus = if first.starts_with('+') && before.is_empty() { "+" } else { "" };
    Some(
        steps
            .map(|step| from + if from <= to { step } else { -step })
            .map(|value| {
                format!("{before}{}{value:0width$}{after}", if value < 0 { "" } else { plus })
            })
            .collect(),
    )
}
