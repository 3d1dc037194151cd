//! Every combination of several values of a board's keys.

use std::ops::Range;
use std::str::FromStr;

use serde::{Serialize, Serializer};

use super::variants::{each_variant, flat_result};
use crate::advice::Advice;
use crate::board::Board;
use crate::budget::Budget;
use crate::engine::Options;
use crate::error::{Error, Result, quoted};
use crate::expression::{key_and_value, split_outside};
use crate::number::{Exact, Quantity};
use crate::study::solution::Solution;
use crate::study::solve::solve;

const MOST_VARIANTS: usize = 100_000;
/// A batch is long enough to keep the threads busy, and short enough to keep in memory.
const VARIANTS_PER_THREAD: usize = 128;

/// `KEY=A,B,C`: the values to try for a key. A comma inside brackets, braces or quotes belongs to
/// its value, as in `die=d6,[1,2,2]`. A value may be an inclusive range: `40..100`, `d4..d20`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variation {
    key: String,
    values: Vec<String>,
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
    let (mut before, mut after) = ("", "");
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
    let options = &options.begin();
    let grid = Grid::new(variations, build, options)?;
    let mut variants = Vec::new();
    for batch in grid.batches() {
        variants.extend(batch?);
        // All have much the same answers as the last.
        let last = variants.last().and_then(|variant| variant.result.as_ref().ok());
        let named =
            last.map_or(0, |last| last.endings.len() + last.totals.iter().flatten().count());
        let each = 2 * size_of::<Variant>() + named * size_of::<(String, Quantity)>();
        let instead = [Advice::plain("try fewer keys or values"), Advice::MORE_MEMORY];
        if !options.budget.affords((variants.len() * each) as f64) && variants.len() < grid.len {
            options.budget.require((grid.len * each) as f64, "keeping all variants", &instead)?;
        }
    }
    Ok(Sweep { variants })
}

/// The variants of a [`sweep`], solved a batch at a time so that they need not all be kept.
#[doc(hidden)]
pub struct Grid<'a, B> {
    variations: &'a [Variation],
    build: B,
    options: &'a Options,
    len: usize,
}

impl<'a, B: Fn(&[(String, String)], &Budget) -> Result<Board> + Sync> Grid<'a, B> {
    /// Fails if a key is varied twice, or if there are too many variants.
    pub fn new(variations: &'a [Variation], build: B, options: &'a Options) -> Result<Self> {
        let mut len = 1;
        for (index, Variation { key, values }) in variations.iter().enumerate() {
            if variations[..index].iter().any(|earlier| earlier.key == *key) {
                return Err(Error::input(format!("{} is varied twice", quoted(key)))
                    .advise(&[Advice::option("list all its values in one {}", "vary")]));
            }
            len = values.len().saturating_mul(len);
            if len > MOST_VARIANTS {
                return Err(Error::limit(format!(
                    "the grid has more than {MOST_VARIANTS} variants"
                ))
                .advise(&[Advice::plain("try fewer keys or values")]));
            }
        }
        Ok(Self { variations, build, options, len })
    }

    /// Every variant with its answers, in order.
    pub fn batches(&self) -> impl Iterator<Item = Result<Vec<Variant>>> + Clone {
        self.ranges().map(|range| {
            let results = each_variant(range.clone(), self.len, self.options, |index, options| {
                solve(&self.board(index, options)?.into(), options)
            })?;
            let variant = |(index, result)| Variant { settings: self.settings(index), result };
            Ok(range.zip(results).map(variant).collect())
        })
    }

    /// Calls `visit` with the names of the answers of each variant past the first batch. It solves none.
    pub fn preview(&self, mut visit: impl FnMut(&AnswerNames)) -> Result<()> {
        let options = &Options {
            budget: self.options.budget.with_progress(&|_, _| ()),
            ..self.options.clone()
        };
        for range in self.ranges().skip(1) {
            let names = each_variant(range, self.len, options, |index, options| {
                let board = self.board(index, options)?;
                Ok(AnswerNames {
                    totals: board.totals().into_iter().map(str::to_owned).collect(),
                    has_optimum: board.objective.is_some(),
                    endings: board.ending_names,
                })
            })?;
            names.iter().flatten().for_each(&mut visit);
        }
        Ok(())
    }

    fn ranges(&self) -> impl Iterator<Item = Range<usize>> + Clone {
        let size = VARIANTS_PER_THREAD * rayon::current_num_threads();
        (0..self.len).step_by(size).map(move |first| first..self.len.min(first + size))
    }

    fn board(&self, index: usize, options: &Options) -> Result<Board> {
        (self.build)(&self.settings(index), &options.budget)
    }

    /// The digits of `index` pick the values, and the last key has the lowest digit.
    fn settings(&self, index: usize) -> Vec<(String, String)> {
        let mut stride = self.len;
        let setting = |Variation { key, values }: &Variation| {
            stride /= values.len();
            (key.clone(), values[index / stride % values.len()].clone())
        };
        self.variations.iter().map(setting).collect()
    }
}

/// The answers that a board has beside those of every board.
#[doc(hidden)]
pub struct AnswerNames {
    pub(crate) endings: Vec<String>,
    pub(crate) totals: Vec<String>,
    pub(crate) has_optimum: bool,
}
