//! Arguments that several commands share.

use std::path::PathBuf;

use crate::format::{
    DateOrder, DecimalMark, Format, Layout, Matching, ReadOptions, Sampling, Setting, Source,
    read_model,
};
use crate::{Budget, Error, Method, Model, Objective, Options};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{ArgAction, Args};

use super::output::{message, warn};
use super::resources::Resources;
use super::values::tolerance;

/// The heading in `--help` of the flags that only chain files take.
const CHAIN_FLAGS: &str = "Chain files";
const TABLE_FLAGS: &str = "Tables and workbooks";

/// The model to read.
#[derive(Args)]
pub struct Input {
    /// A board file, a chain file (.csv, .txt, .xlsx, .mtx, .tra, .drn; also as .gz), or - for standard input
    #[arg(value_name = "FILE")]
    pub file: PathBuf,

    /// The format of FILE [default: by its extension, or else a board]
    #[arg(long, value_parser = formats(Format::READ))]
    format: Option<Format>,

    /// Replace a key of the board, as in --set die=d8 or --set jumps.87=50; may be repeated
    #[arg(long = "set", value_name = "KEY=VALUE")]
    pub settings: Vec<Setting>,

    /// Start from this cell or state; repeat it as STATE=WEIGHT for a start distribution
    #[arg(long, value_name = "STATE", allow_negative_numbers = true)]
    from: Vec<String>,

    #[command(flatten)]
    pub aim: Aim,

    /// End at this label or state, not at the absorbing states; may be repeated
    #[arg(long = "target", value_name = "X", allow_negative_numbers = true, help_heading = CHAIN_FLAGS)]
    targets: Vec<String>,

    /// Divide each row by its sum, as for counts
    #[arg(long, help_heading = CHAIN_FLAGS)]
    normalize: bool,

    /// The same, even if the numbers look like rates or like chances
    #[arg(long, help_heading = CHAIN_FLAGS)]
    weights: bool,

    /// Take columns, not rows, as the chances of leaving a state
    #[arg(long, help_heading = CHAIN_FLAGS)]
    transpose: bool,

    /// Take the entries for rates in continuous time, or fit rates to a log; turns then mean time
    #[arg(long, help_heading = CHAIN_FLAGS)]
    rates: bool,

    /// Send what each row lacks of 1, or of 100%, to the ending NAME, as for a survival matrix
    #[arg(long, value_name = "NAME", help_heading = CHAIN_FLAGS)]
    rest: Option<String>,

    /// How the table holds the chain [default: as the file shows]
    #[arg(long, value_parser = layouts(), help_heading = TABLE_FLAGS)]
    layout: Option<Layout>,

    /// By heading or by position from 1: FROM,TO[,WEIGHT] of an edge list; ID,TIME,STATE of a log, with - for no time; PATH[,COUNT...] of paths
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',', allow_hyphen_values = true, action = ArgAction::Set, help_heading = TABLE_FLAGS)]
    columns: Vec<String>,

    /// Leave out the row and the column of this name, such as totals; may be repeated
    #[arg(long, value_name = "NAME", allow_negative_numbers = true, help_heading = TABLE_FLAGS)]
    ignore: Vec<String>,

    /// Take this name for a state, though it looks like a missing value or a total; may be repeated
    #[arg(long, value_name = "NAME", allow_negative_numbers = true, help_heading = TABLE_FLAGS)]
    keep: Vec<String>,

    /// Which names are one state: exact ones, loose ones that differ in case or spacing, or a matrix's rows and columns in order
    #[arg(long = "match", value_name = "exact|loose|order", help_heading = TABLE_FLAGS)]
    matching: Option<Matching>,

    /// The decimal mark in numbers such as 1,500 and 1.500
    #[arg(long, value_name = "point|comma", help_heading = TABLE_FLAGS)]
    decimal: Option<DecimalMark>,

    /// The order in dates such as 6/7/16
    #[arg(long, value_name = "dmy|mdy|ymd", help_heading = TABLE_FLAGS)]
    dates: Option<DateOrder>,

    /// A turn in a log: "event" for each observation, or a span such as 5, 7d, 1mo or 1y
    #[arg(long, help_heading = TABLE_FLAGS)]
    step: Option<Sampling>,

    /// The sheet of a workbook, if several hold anything
    #[arg(long, value_name = "NAME", help_heading = TABLE_FLAGS)]
    sheet: Option<String>,
}

/// What the choices are made for.
#[derive(Args)]
pub struct Aim {
    /// Choose so as to make this small: turns, a total or reward, or the chance of an ending
    #[arg(long, value_name = "X", allow_negative_numbers = true)]
    minimize: Option<String>,

    /// Choose so as to make this large
    #[arg(long, value_name = "X", allow_negative_numbers = true, conflicts_with = "minimize")]
    maximize: Option<String>,
}

impl Aim {
    pub fn objective(&self) -> Option<Objective> {
        self.minimize
            .clone()
            .map(Objective::Minimize)
            .or(self.maximize.clone().map(Objective::Maximize))
    }
}

impl Input {
    pub fn source(&self) -> Source {
        Source::new(&self.file)
    }

    /// Whether it has any flag but the settings and the objective.
    pub fn has_reading_flags(&self) -> bool {
        let lists = [&self.from, &self.targets, &self.columns, &self.ignore, &self.keep];
        lists.iter().any(|list| !list.is_empty())
            || self.normalize
            || self.weights
            || self.matching.is_some()
            || self.decimal.is_some()
            || self.dates.is_some()
            || self.step.is_some()
            || self.sheet.is_some()
            || self.transpose
            || self.rates
            || self.rest.is_some()
            || self.layout.is_some()
            || self.format.is_some()
    }

    /// Reads the model, and prints its warnings.
    pub fn read(&self, budget: &Budget) -> Result<Model, Error> {
        self.read_with_reward(None, budget)
    }

    /// Like [`Self::read`]; a CSV file gives the column of this name as a reward.
    pub fn read_with_reward(&self, reward: Option<&str>, budget: &Budget) -> Result<Model, Error> {
        let mut options = ReadOptions::default();
        (options.format, options.layout) = (self.format, self.layout);
        (options.reward, options.budget) = (reward.map(str::to_owned), *budget);
        options.settings.clone_from(&self.settings);
        options.columns = self.columns.iter().map(|name| name.trim().to_owned()).collect();
        options.ignore.clone_from(&self.ignore);
        options.keep.clone_from(&self.keep);
        options.sheet.clone_from(&self.sheet);
        options.matching = self.matching;
        options.decimal = self.decimal;
        options.dates = self.dates;
        options.step = self.step;
        options.setup.weights = self.weights;
        match &self.from[..] {
            [sole] if !sole.contains('=') => options.setup.from = Some(sole.clone()),
            starts => options.setup.starts = starts.to_vec(),
        }
        (options.setup.rates, options.setup.rest) = (self.rates, self.rest.clone());
        options.setup.targets.clone_from(&self.targets);
        options.setup.objective = self.aim.objective();
        (options.setup.normalize, options.setup.transpose) = (self.normalize, self.transpose);
        let model = read_model(&self.file, &options)?;
        let warnings = match &model {
            Model::Board(board) => board.warnings(),
            Model::Chain(chain) => chain.warnings(),
        };
        warnings.iter().for_each(|warning| warn(&self.source(), warning));
        if let Model::Board(board) = &model {
            board.notes().iter().for_each(|note| message("note", note));
        }
        Ok(model)
    }
}

fn layouts() -> impl TypedValueParser<Value = Layout> {
    PossibleValuesParser::new(Layout::ALL.iter().map(|layout| layout.name()))
        .try_map(|name| name.parse::<Layout>())
}

/// How to compute.
#[derive(Args)]
pub struct Solving {
    /// How to compute the answers
    #[arg(long, default_value = "auto", value_parser = methods())]
    method: Method,

    /// Give reduced fractions; short for --method exact
    #[arg(long, conflicts_with = "method")]
    exact: bool,

    /// The widest that proven bounds may be, relative to their value
    #[arg(long, default_value = "1e-6", value_parser = tolerance)]
    tolerance: f64,

    /// Seeds --method simulate
    #[arg(long, default_value = "1")]
    seed: u64,

    #[command(flatten)]
    resources: Resources,
}

impl Solving {
    pub fn options(&self) -> Options {
        let mut options = Options::default();
        options.method = if self.exact { Method::Exact } else { self.method };
        options.tolerance = self.tolerance;
        options.seed = self.seed;
        options.budget = self.resources.budget();
        options
    }
}

/// What results by cell or state hold.
#[derive(Args, Default)]
pub struct Detail {
    /// Also give this reward of a chain, or total of a board
    #[arg(long, value_name = "NAME")]
    pub reward: Option<String>,

    /// Keep apart the states of a cell, with a column for each counter
    #[arg(long)]
    pub by_state: bool,
}

/// A question that takes nothing but a model.
#[derive(Args)]
pub struct Query {
    #[command(flatten)]
    input: Input,

    /// Print JSON, which has the bounds
    #[arg(long)]
    pub json: bool,

    #[command(flatten)]
    solving: Solving,
}

impl Query {
    /// Reads the model and puts the `question` to it, with the options that `detail` adds.
    pub fn ask<A>(
        &self,
        detail: &Detail,
        question: impl FnOnce(&Model, &Options) -> Result<A, Error>,
    ) -> Result<(Model, A), Error> {
        let mut options = self.solving.options();
        (options.by_state, options.reward) = (detail.by_state, detail.reward.clone());
        let model = self.input.read_with_reward(options.reward.as_deref(), &options.budget)?;
        let answer =
            question(&model, &options).map_err(|error| self.input.source().blame(error))?;
        Ok((model, answer))
    }
}

pub fn methods() -> impl TypedValueParser<Value = Method> {
    PossibleValuesParser::new(Method::ALL.iter().map(|method| method.name()))
        .try_map(|name| name.parse::<Method>())
}

pub fn formats(formats: &[Format]) -> impl TypedValueParser<Value = Format> + use<> {
    PossibleValuesParser::new(formats.iter().map(|format| format.name()))
        .try_map(|name| name.parse::<Format>())
}
