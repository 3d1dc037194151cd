//! What the tests share.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use approx::relative_eq;
use dashu_ratio::RBig;
use firstpass::{Board, Exact, Method, Model, Options, Quantity, Solution};
use proptest::test_runner::{Config, RngSeed};

/// A path in the repository.
pub fn path(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(relative)
}

pub fn read(relative: &str) -> String {
    std::fs::read_to_string(path(relative)).unwrap()
}

pub fn board(text: &str) -> Model {
    text.parse::<Board>().unwrap().into()
}

/// A board from `examples/`.
pub fn example(name: &str) -> Model {
    board(&read(&format!("examples/{name}.toml")))
}

pub fn by(method: Method) -> Options {
    Options::default().with_method(method)
}

/// The options for a distribution up to `turns`, with a race of so many `players`.
pub fn race(turns: Option<u64>, players: Option<u64>) -> Options {
    let mut options = Options::default();
    options.request.turns = turns.map(Exact::from);
    options.request.players = players;
    options
}

pub fn solved(text: &str) -> Solution {
    firstpass::solve(&board(text), &Options::default()).unwrap()
}

#[track_caller]
pub fn assert_close(actual: f64, expected: f64, tolerance: f64) {
    assert!(
        actual == expected
            || relative_eq!(actual, expected, epsilon = 0.0, max_relative = tolerance),
        "{actual} is not within a relative {tolerance} of {expected}"
    );
}

/// The proven bounds hold `expected`, but for the rounding of `expected` itself.
#[track_caller]
pub fn assert_encloses(quantity: &Quantity, expected: f64) {
    let (lower, upper) = (quantity.lower().unwrap(), quantity.upper().unwrap());
    assert!(
        lower <= expected.next_up() && expected.next_down() <= upper,
        "{expected} is outside [{lower}, {upper}]"
    );
}

/// The value is no farther from the `exact` one than its bounds reach, and those are within
/// `tolerance`. Unlike the bounds as doubles, this tells apart numbers that agree to 16 digits.
#[track_caller]
pub fn assert_right_beyond_doubles(quantity: &Quantity, exact: &Quantity, tolerance: f64) {
    assert!(exact.exact().is_some());
    let (error, width) = (quantity.relative_error(exact), quantity.relative_width().unwrap());
    assert!(error <= width && width <= tolerance, "off by {error:e}, with a width of {width:e}");
}

/// The exact value of a JSON number or string, as it is written.
pub fn written(number: &serde_json::Value) -> RBig {
    let text = number.as_str().map_or_else(|| number.to_string(), str::to_owned);
    text.parse::<Exact>().unwrap().to_string().parse().unwrap()
}

/// The same random cases on every run.
pub fn seeded(cases: u32) -> Config {
    Config {
        rng_seed: RngSeed::Fixed(1541),
        failure_persistence: None,
        ..Config::with_cases(cases)
    }
}

/// What a run of the program gave.
#[derive(Debug)]
pub struct Run {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        assert_eq!(self.status, 0, "{}", self.stderr);
        serde_json::from_str(&self.stdout).unwrap()
    }

    #[track_caller]
    pub fn assert_fails(&self, status: i32, fragments: &[&str]) {
        assert_eq!(self.status, status, "{self:?}");
        for fragment in fragments {
            assert!(self.stderr.contains(fragment), "{fragment:?} is not in {:?}", self.stderr);
        }
    }
}

/// The program, started in the repository with all its streams piped.
pub fn program(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_firstpass"));
    command.args(arguments).current_dir(path(""));
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

/// Runs the program with `input` on its standard input.
pub fn run(arguments: &[&str], input: impl AsRef<[u8]>) -> Run {
    let mut child = program(arguments).spawn().unwrap();
    let (mut stdin, input) = (child.stdin.take().unwrap(), input.as_ref());
    let output = std::thread::scope(|scope| {
        // The program may stop reading early.
        scope.spawn(move || stdin.write_all(input));
        child.wait_with_output().unwrap()
    });
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Run {
        status: output.status.code().unwrap(),
        stdout: text(output.stdout),
        stderr: text(output.stderr),
    }
}
