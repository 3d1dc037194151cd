//! Every combination of several values of a board's keys.

use std::ops::Range;

use serde::{Serialize, Serializer};

use super::variants::{each_variant, flat_result};
use super::variation::{MOST_VARIANTS, Variation};
use crate::advice::Advice;
use crate::board::Board;
use crate::budget::Budget;
use crate::engine::Options;
use crate::error::{Error, Result, quoted};
use crate::study::solution::Solution;
use crate::study::solve::solve;

const FEWER_VARIANTS: Advice = Advice::plain("try fewer keys or values");
/// A batch is long enough to keep the threads busy, and short enough to keep in memory: each thread
/// gets at most so many variants, and of their endings and totals.
const VARIANTS_PER_THREAD: usize = 128;
const NAMES_PER_THREAD: usize = 8192;
/// A sweep with no more variants than this for each thread is one batch, whatever they hold.
const FEW_PER_THREAD: usize = 4;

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
    let mut variants = Vec::with_capacity(grid.len);
    let mut bytes = 0;
    for batch in grid.batches() {
        let batch = batch?;
        bytes +=
            batch.iter().flat_map(|variant| &variant.result).map(Solution::bytes).sum::<usize>();
        variants.extend(batch);
        options.budget.require(
            bytes as f64,
            format_args!("keeping {} of the {} variants", variants.len(), grid.len),
            &[FEWER_VARIANTS, Advice::MORE_MEMORY],
        )?;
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
    batch_len: usize,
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
                .advise(&[FEWER_VARIANTS]));
            }
        }
        let threads = rayon::current_num_threads();
        let mut grid = Self { variations, build, options, len, batch_len: len };
        if len > FEW_PER_THREAD * threads {
            let first = grid.board(0, options);
            let names = first.map_or(0, |board| board.ending_names.len() + board.totals().len());
            let each = (NAMES_PER_THREAD / names.max(1)).clamp(1, VARIANTS_PER_THREAD);
            grid.batch_len = each * threads;
        }
        Ok(grid)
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
    #[cfg(feature = "cli")]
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
        let size = self.batch_len;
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
