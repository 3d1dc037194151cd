//! Every released public item, with its type. A change that would break a caller fails to
//! compile here, so lines may be added but not altered.

#![allow(clippy::type_complexity)]

use std::borrow::Cow;
use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::io::{self, Read, Write};
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;

use firstpass::format::judge::{Judge, Problem, Verdict};
use firstpass::format::{self, Export, Format, Layout, ReadOptions, Setting, Source};
use firstpass::report::{self, Report};
use firstpass::{
    Board, Budget, Chain, Change, Check, Comparison, Difference, Distribution, Effects, Effort,
    Error, ErrorKind, Exact, Family, Method, Model, Options, Quantiles, Quantity, Race, Removal,
    Result, Seconds, Setup, Solution, StateRow, States, Status, Steady, Step, Sweep, Tabulation,
    Trial, Variant, Variation, Within,
};
use nalgebra::{Dim, Matrix, RawStorage};
use serde::Serialize;
use sprs::{CsMatViewI, SpIndex};

/// Each function has its type.
macro_rules! functions {
    ($($function:expr => $signature:ty;)*) => { $(let _: $signature = $function;)* };
}

/// Each field is public, and has its type.
macro_rules! fields {
    ($($owner:ty { $($field:ident: $kind:ty),* $(,)? })*) => {
        $($(let _: fn($owner) -> $kind = |owner| owner.$field;)*)*
    };
}

/// Each type meets the bounds.
macro_rules! implement {
    ($([$($bounds:tt)*] $($kind:ty),+;)*) => {$({
        fn meets<T: $($bounds)*>() {}
        $(meets::<$kind>();)+
    })*};
}

type Listener = &'static (dyn Fn(&'static str, f64) + Sync);

fn plain_functions() {
    functions! {
        firstpass::solve => fn(&Model, &Options) -> Result<Solution>;
        firstpass::states => fn(&Model, &Options) -> Result<States>;
        firstpass::steady => fn(&Model, &Options) -> Result<Steady>;
        firstpass::distribution => fn(&Model, &Tabulation, &Options) -> Result<Distribution>;
        firstpass::compare => fn(&Model, &Options, Duration) -> Result<Comparison>;
        firstpass::each_effect => fn(&Board, &Options) -> Result<Effects>;

        Board::name => fn(&Board) -> Option<&str>;
        Board::cells => fn(&Board) -> u64;
        Board::compile => fn(&Board, &Budget) -> Result<Chain>;
        Board::compile_within => fn(&Board, u64, &Budget) -> Result<Chain>;
        Budget::with_memory => fn(Budget, u64) -> Budget;
        Budget::with_time => fn(Budget, Duration) -> Budget;
        Budget::with_progress => fn(Budget, Listener) -> Budget;
        Chain::states => fn(&Chain) -> usize;
        Chain::transitions => fn(&Chain) -> usize;
        Chain::start => fn(&Chain) -> usize;
        Chain::state_name => fn(&Chain, usize) -> String;
        Chain::warnings => fn(&Chain) -> &[String];
        Chain::within => fn(&Chain, u64, &Budget) -> Result<Chain>;
        Check::worst => fn(&Check) -> Option<&Difference>;
        Distribution::last_turn => fn(&Distribution) -> u64;
        Distribution::cumulative => fn(&Distribution) -> Vec<f64>;
        Distribution::survival => fn(&Distribution) -> Vec<f64>;
        Error::kind => fn(&Error) -> ErrorKind;
        Error::line => fn(&Error) -> Option<usize>;
        Error::cause => fn(&Error) -> &str;
        Exact::to_f64 => fn(&Exact) -> f64;
        Exact::to_count => fn(&Exact) -> Option<u64>;
        Family::ALL => &'static [Family];
        Family::name => fn(Family) -> &'static str;
        Family::model => fn(Family, u64, u64, &Budget) -> Result<Model>;
        Family::board_file => fn(Family, u64, u64, &Budget) -> Result<String>;
        Method::ALL => &'static [Method];
        Method::name => fn(Method) -> &'static str;
        Method::proves_bounds => fn(Method) -> bool;
        Model::Board => fn(Board) -> Model;
        Model::Chain => fn(Chain) -> Model;
        Model::chain => for<'a> fn(&'a Model, &Budget) -> Result<Cow<'a, Chain>>;
        Model::name => fn(&Model) -> Option<&str>;
        Model::place_noun => fn(&Model) -> &'static str;
        Options::with_method => fn(&Options, Method) -> Options;
        Quantiles::at => fn(&Quantiles, f64) -> Option<u64>;
        Quantity::value => fn(&Quantity) -> f64;
        Quantity::lower => fn(&Quantity) -> Option<f64>;
        Quantity::upper => fn(&Quantity) -> Option<f64>;
        Quantity::margin => fn(&Quantity) -> Option<f64>;
        Quantity::exact => fn(&Quantity) -> Option<Exact>;
        Quantity::is_infinite => fn(&Quantity) -> bool;
        Quantity::is_zero => fn(&Quantity) -> bool;
        Quantity::relative_width => fn(&Quantity) -> Option<f64>;
        Quantity::relative_error => fn(&Quantity, &Quantity) -> f64;
        Quantity::percent => fn(&Quantity) -> Quantity;
        Solution::ending => for<'a> fn(&'a Solution, &str) -> Option<&'a Quantity>;
        Status::name => fn(Status) -> &'static str;
        Steady::share => for<'a> fn(&'a Steady, &str) -> Option<&'a Quantity>;

        format::parse_board => fn(&str, &[Setting], &Budget) -> Result<Board>;
        Export::format_of => fn(&Path) -> Result<Format>;
        Format::READ => &'static [Format];
        Format::WRITTEN => &'static [Format];
        Format::name => fn(Format) -> &'static str;
        Format::of => fn(&Path) -> Option<Format>;
        Layout::ALL => &'static [Layout];
        Layout::name => fn(Layout) -> &'static str;
        Source::path => fn(&Source) -> Option<&Path>;
        Source::text => fn(&Source) -> Result<String>;

        report::check_text => fn(&Check) -> String;
        report::comparison_text => fn(&Model, &Comparison) -> String;
        report::distribution_text => fn(&Model, &Distribution) -> String;
        report::solution_text => fn(&Model, &Solution) -> String;
        report::steady_text => fn(&Model, &Steady) -> String;
    }
}

/// The type parameters are opaque here, so a stricter bound is caught too.
fn generic_functions<'a, Text, Shown, File, Owned, Cause, In, Out, Build>(_: &'a ())
where
    Text: Into<String>,
    Shown: Display,
    File: AsRef<Path>,
    Owned: Into<PathBuf>,
    Cause: Into<Error>,
    In: Read,
    Out: Write,
    Build: Fn(&[(String, String)], &Budget) -> Result<Board> + Sync,
{
    functions! {
        firstpass::sweep => fn(&[Variation], Build, &Options) -> Result<Sweep>;
        Error::new => fn(ErrorKind, Text) -> Error;
        Error::in_file => fn(Error, Shown) -> Error;

        format::read_model => fn(File, &ReadOptions) -> Result<Model>;
        format::export => fn(&Chain, File, &Budget) -> Result<Vec<String>>;
        format::save_text => fn(File, &str) -> Result<()>;
        Export::new => fn(&'a Chain, Format, &Budget) -> Result<Export<'a>>;
        Export::warnings => for<'b> fn(&'b Export<'a>) -> &'b [String];
        Export::write => fn(&Export<'a>, Out) -> io::Result<()>;
        Export::save => fn(&Export<'a>, File) -> Result<()>;
        Judge::new => fn(Problem, In, &'a Options) -> Judge<'a, In>;
        Iterator::next => fn(&mut Judge<'a, In>) -> Option<Result<Verdict>>;
        Source::new => fn(Owned) -> Source;
        Source::blame => fn(&Source, Cause) -> Error;

        Report::new => fn(&'a Model, &str, &Options) -> Result<Report<'a>>;
        Report::to_html => fn(&Report<'a>) -> String;
        report::write_distribution_csv => fn(&Distribution, Out) -> io::Result<()>;
        report::write_effects_csv => fn(&Effects, Out) -> io::Result<()>;
        report::write_states_csv => fn(&States, Out) -> io::Result<()>;
        report::write_sweep_csv => fn(&Sweep, Out) -> io::Result<()>;
    }
    let _ = |source: &Source| -> Result<Box<dyn Read>> { Ok(Box::new(source.open()?)) };
    let _ = |quantiles: &Quantiles| -> Option<(f64, Option<u64>)> { quantiles.iter().next() };
}

fn chains_from_rules<Any, State, Rule, Weight, Pairs, Text, Names>()
where
    State: Hash + Eq + Clone,
    Rule: FnMut(&State) -> Step<State>,
    Weight: TryInto<Exact, Error: Display>,
    Pairs: IntoIterator<Item = (Any, Weight)>,
    Text: Into<String>,
    Names: IntoIterator<Item = Text>,
{
    functions! {
        Chain::explore::<State> => fn(State, &Budget, Rule) -> Result<(Chain, Vec<State>)>;
        Chain::with_names => fn(Chain, Names) -> Result<Chain>;
        Step::to::<Weight> => fn(Pairs) -> Step<Any>;
        Step::end => fn(Text) -> Step<Any>;
        Step::lasting => fn(Step<Any>, Weight) -> Step<Any>;
    }
}

fn chains_from_matrices<I: SpIndex, P: SpIndex, R: Dim, C: Dim, S: RawStorage<f64, R, C>>() {
    functions! {
        Chain::from_sprs::<I, P> => fn(CsMatViewI<'_, f64, I, P>, &Setup, &Budget) -> Result<Chain>;
        Chain::from_nalgebra::<R, C, S> => fn(&Matrix<f64, R, C, S>, &Setup, &Budget) -> Result<Chain>;
    }
}

fn public_fields() {
    fields! {
        Check { agrees: bool, first_turns: Option<u64>, differences: Vec<Difference> }
        Comparison { reference: Method, methods: Vec<Trial> }
        Difference {
            quantity: String, solved: Quantity, dp: Quantity, relative_difference: f64, agrees: bool,
        }
        Distribution {
            start: String, pmf: Vec<f64>, tail: f64, stuck: Option<f64>, shortest: Option<u64>,
            mode: Option<u64>, median: Option<u64>, quantiles: Quantiles, players: Option<Vec<f64>>,
            race: Option<Race>, relative_error: f64, absolute_error: f64, notes: Vec<String>,
        }
        Effects { baseline: Solution, variants: Vec<Removal> }
        Effort { eliminated: usize, iterated: usize, fill: usize, iterations: usize }
        Options {
            method: Method, within: Option<u64>, reward: Option<String>, std_dev: bool, check: bool,
            tolerance: f64, seed: u64, budget: Budget,
        }
        Race {
            pmf: Vec<f64>, tail: f64, expected_rounds: Option<Quantity>, median: Option<u64>,
            quantiles: Quantiles,
        }
        ReadOptions {
            format: Option<Format>, settings: Vec<Setting>, setup: Setup, layout: Option<Layout>,
            reward: Option<String>, budget: Budget,
        }
        Removal { cells: String, effect: String, change: Option<Change>, result: Result<Solution> }
        Report<'_> {
            title: String, solution: Solution, distribution: Option<Distribution>,
            effects: Option<Effects>, comparison: Option<Comparison>, notes: Vec<String>,
        }
        Seconds { read: f64, compile: f64, solve: f64 }
        Setup { from: Option<String>, targets: Vec<String>, normalize: bool, transpose: bool }
        Solution {
            method: Method, states: usize, transitions: usize, start: String,
            expected_turns: Quantity, std_dev: Quantity, finish_probability: Quantity,
            never_probability: Quantity, expected_turns_if_finished: Option<Quantity>,
            endings: Vec<(String, Quantity)>, stuck: Option<String>, within: Option<Within>,
            reward: Option<Quantity>, check: Option<Check>, notes: Vec<String>, effort: Effort,
            seconds: Seconds,
        }
        StateRow {
            state: String, expected_turns: Quantity, turns_spent: Quantity, chances: Vec<Quantity>,
        }
        States { method: Method, start: String, endings: Vec<String>, rows: Vec<StateRow> }
        Steady { method: Method, start: String, classes: usize, shares: Vec<(String, Quantity)> }
        Sweep { variants: Vec<Variant> }
        Tabulation { turns: Option<u64>, players: Option<u64> }
        Trial {
            method: Method, status: Status, reason: Option<String>,
            expected_turns: Option<Quantity>, finish_probability: Option<Quantity>,
            within: Option<Within>, relative_error: Option<f64>, worst_error: Option<f64>,
            seconds: f64, effort: Effort,
        }
        Variant { settings: Vec<(String, String)>, result: Result<Solution> }
        Verdict { line: String, check: Option<Check> }
        Within { turns: u64, probability: Quantity }
    }
}

fn traits() {
    // A budget holds a listener, so what holds a budget is not unwind-safe.
    implement! {
        [Clone + Debug + Send + Sync + Unpin + 'static] Budget, Options, ReadOptions;
        [Clone + Debug + Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + 'static]
            Board, Chain, Change, Check, Comparison, Difference, Distribution, Effects, Effort,
            Error, ErrorKind, Exact, Family, Format, Layout, Method, Model, Problem, Quantiles,
            Quantity, Race, Removal, Report<'static>, Seconds, Setting, Setup, Solution, Source,
            StateRow, States, Status, Steady, Step<u8>, Sweep, Tabulation, Trial, Variant,
            Variation, Verdict, Within;
        [Send + Sync + Unpin] Export<'static>, Judge<'static, io::Empty>;
        [UnwindSafe + RefUnwindSafe] Export<'static>;
        [Copy]
            Budget, Effort, ErrorKind, Family, Format, Layout, Method, Problem, Seconds, Status,
            Tabulation;
        [Default] Budget, Effort, Method, Options, ReadOptions, Seconds, Setup, Tabulation;
        [PartialEq] Exact, Quantiles;
        [Eq]
            Effort, Error, ErrorKind, Family, Format, Layout, Method, Problem, Setting, Status,
            Variation;
        [Display] Error, Exact, Family, Format, Method, Quantity, Source;
        [FromStr<Err = Error>] Board, Exact, Family, Format, Layout, Method, Setting, Variation;
        [Serialize]
            Change, Check, Comparison, Difference, Distribution, Effects, Effort, Family, Method,
            Quantiles, Quantity, Race, Removal, Report<'static>, Seconds, Solution, States, Status,
            Steady, Sweep, Trial, Variant, Verdict, Within;
        [std::error::Error + From<io::Error>] Error;
        [std::iter::Sum] Effort;
        [From<i32> + From<u32> + From<u64> + TryFrom<f64, Error = Error>] Exact;
        [From<Board> + From<Chain>] Model;
    }
    let _: fn(Result<u8>) -> std::result::Result<u8, Error> = |result| result;
    let _: fn(Result<u8, bool>) -> std::result::Result<u8, bool> = |result| result;
}

fn patterns() {
    let _: fn(Model) -> (Option<Board>, Option<Chain>) = |model| match model {
        Model::Board(board) => (Some(board), None),
        Model::Chain(chain) => (None, Some(chain)),
        _ => (None, None),
    };
    // The one enum that is exhaustive.
    let _: fn(Change) -> Option<Quantity> = |change| match change {
        Change::By(turns) => Some(turns),
        Change::ToInfinite | Change::ToFinite => None,
    };
    let _ = [Problem::Bet, Problem::Aeroplane];
    use ErrorKind::*;
    let _ = [Input, Unsupported, Limit, Accuracy, Convergence, Range];
}

fn choices_and_questions() {
    use firstpass::{
        Class, Classes, Decision, Lifetime, MatrixKind, Objective, Policy, Prepared, Query, Square,
        StateRemovals, Times, Trace,
    };
    type Asked = Prepared<'static>;
    functions! {
        firstpass::policy => fn(&Model, &Options) -> Result<Policy>;
        firstpass::classes => fn(&Model, &Options) -> Result<Classes>;
        firstpass::each_state => fn(&Model, &Options) -> Result<StateRemovals>;
        firstpass::matrix => fn(&Model, MatrixKind, &Options) -> Result<Square>;
        firstpass::trace => fn(&Model, &Times, &Options) -> Result<Trace>;
        Asked::lifetime => fn(&Asked, Option<Exact>, Option<Exact>, &Options) -> Result<Lifetime>;
        Asked::chain => for<'a> fn(&'a Asked, &Options) -> Result<Cow<'a, Chain>>;
        Board::notes => fn(&Board) -> &[String];
        Chain::has_choices => fn(&Chain) -> bool;
        Chain::is_continuous => fn(&Chain) -> bool;
        Model::is_continuous => fn(&Model) -> bool;
        Objective::Minimize => fn(String) -> Objective;
        Objective::Maximize => fn(String) -> Objective;
        Objective::name => fn(&Objective) -> &str;
        Options::set_deadline => fn(&mut Options, Option<Exact>);
        Quantity::residue => fn(&Quantity) -> Option<u64>;
        Step::choose => fn(Vec<(String, Step<u8>)>) -> Step<u8>;
        Step::earning => fn(Step<u8>, String, f64) -> Step<u8>;
        Times::until => fn(u64) -> Times;
        report::classes_text => fn(&Model, &Classes) -> String;
        report::lifetime_text => fn(&Lifetime) -> String;
        report::square_latex => fn(&Square) -> String;
        report::write_lifetime_csv => fn(&Lifetime, io::Sink) -> io::Result<()>;
        report::write_policy_csv => fn(&Policy, io::Sink) -> io::Result<()>;
        report::write_removals_csv => fn(&StateRemovals, io::Sink) -> io::Result<()>;
        report::write_square_csv => fn(&Square, io::Sink) -> io::Result<()>;
        report::write_trace_csv => fn(&Trace, io::Sink) -> io::Result<()>;
    }
    fields! {
        Class { states: Vec<String>, closed: bool, period: Option<u64> }
        Classes { classes: Vec<Class> }
        Decision {
            state: String, counters: Vec<u64>, roll: Option<i64>, double: bool, again: bool,
            line: Option<usize>, choice: String, margin: Quantity,
        }
        Lifetime {
            start: String, turns: Vec<Exact>, pmf: Vec<f64>, cumulative: Vec<f64>, survival: Vec<f64>,
            tail: f64, median: Option<f64>, relative_error: f64, absolute_error: f64,
        }
        Options {
            within_time: Option<Exact>, discount: Option<Exact>, modulus: Option<u64>,
            players: Option<u64>, by_state: bool,
        }
        Policy {
            objective: Option<Objective>, optimum: Option<Quantity>, counters: Option<Vec<String>>,
            decisions: Vec<Decision>, notes: Vec<String>,
        }
        Query { starts: Vec<String>, objective: Option<Objective> }
        Setup { starts: Vec<String>, rates: bool, rest: Option<String>, objective: Option<Objective> }
        Square { states: Vec<String>, rows: Vec<Vec<Quantity>> }
        StateRemovals {
            endings: Vec<String>, baseline: Vec<Quantity>, variants: Vec<(String, Vec<Quantity>)>,
        }
        Times { until: Exact, every: Option<Exact> }
        Trace {
            start: String, turns: Vec<Exact>, states: Vec<String>, chances: Vec<Vec<f64>>,
            exact: Option<Vec<Vec<String>>>, relative_error: f64, absolute_error: f64,
        }
    }
    let _ = [MatrixKind::Transition, MatrixKind::Fundamental, MatrixKind::Passage];
}

/// The names of `variants`, each of which must be among `all`.
fn names<T: Copy + PartialEq>(variants: &[T], all: &[T], name: fn(T) -> &'static str) -> String {
    assert!(variants.iter().all(|variant| all.contains(variant)));
    Vec::from_iter(variants.iter().copied().map(name)).join(" ")
}

#[test]
fn the_released_items_keep_their_types_and_names() {
    type Build = fn(&[(String, String)], &Budget) -> Result<Board>;
    type Dyn = nalgebra::Dyn;
    plain_functions();
    generic_functions::<String, u8, PathBuf, PathBuf, Error, io::Empty, io::Sink, Build>(&());
    chains_from_rules::<u8, u8, fn(&u8) -> Step<u8>, f64, Vec<_>, String, Vec<_>>();
    chains_from_matrices::<u32, usize, Dyn, Dyn, nalgebra::VecStorage<f64, Dyn, Dyn>>();
    public_fields();
    traits();
    patterns();
    choices_and_questions();

    let methods = {
        use Method::*;
        [
            Auto,
            Direct,
            Transfer,
            Iterative,
            Exact,
            Dp,
            Dense,
            Jacobi,
            GaussSeidel,
            Bicgstab,
            Simulate,
        ]
    };
    assert_eq!(
        names(&methods, Method::ALL, Method::name),
        "auto direct transfer iterative exact dp dense jacobi gauss-seidel bicgstab simulate"
    );
    use Family::*;
    assert_eq!(
        names(&[Forward, Local, Long, Ruin, Grid, Expander], Family::ALL, Family::name),
        "forward local long ruin grid expander"
    );
    use Format::{Csv, Dot, Drn, Mtx, Tra};
    let read = [Format::Board, Csv, Mtx, Tra, Drn];
    assert_eq!(names(&read, Format::READ, Format::name), "toml csv mtx tra drn");
    let written = [Mtx, Csv, Tra, Drn, Dot];
    assert_eq!(names(&written, Format::WRITTEN, Format::name), "mtx csv tra drn dot");
    use Layout::*;
    assert_eq!(
        names(&[Edges, Bare, Named, NamedColumns, NamedRows], Layout::ALL, Layout::name),
        "edges bare named named-columns named-rows"
    );
    let statuses = [Status::Ok, Status::Wrong, Status::Failed, Status::Skipped];
    assert_eq!(statuses.map(Status::name), ["ok", "wrong", "failed", "skipped"]);

    let Options { method, std_dev, check, tolerance, seed, .. } = Options::default();
    assert_eq!((method, std_dev, check, tolerance, seed), (Method::Auto, true, false, 1e-6, 1));
}
