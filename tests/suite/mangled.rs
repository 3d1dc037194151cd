//! No damage to a valid file makes a reader panic, and every refusal says where or what.

use firstpass::format::{ReadOptions, export, read_model};
use firstpass::judge::{Judge, Problem};
use firstpass::{Budget, Options, solve};
use proptest::collection::vec;
use proptest::prelude::*;

use crate::support::{example, read, seeded};

const SPLINTERS: &[&str] = &[
    "",
    "\n",
    " ",
    ",",
    ";",
    "\"",
    "-",
    "+",
    ":",
    "=",
    "[",
    "]",
    "{",
    "#",
    "/",
    "%",
    ".",
    "0",
    "1",
    "7",
    "e",
    "L",
    "\r",
    "\0",
    "\u{e9}",
    "\u{feff}",
    "nan",
    "1e-400",
    "4294967295",
    "1000000000000000000",
    "18446744073709551616",
    "goto ",
    "again",
    "skip",
    "state ",
];

/// Where to cut, how many bytes, and what to put there.
fn damage() -> impl Strategy<Value = Vec<(prop::sample::Index, usize, &'static str)>> {
    vec((any::<prop::sample::Index>(), 0..4_usize, prop::sample::select(SPLINTERS)), 1..4)
}

fn damaged(text: &[u8], damage: &[(prop::sample::Index, usize, &str)]) -> Vec<u8> {
    let mut bytes = text.to_vec();
    for (at, cut, splinter) in damage {
        let at = at.index(bytes.len() + 1);
        bytes.splice(at..bytes.len().min(at + cut), splinter.bytes());
    }
    bytes
}

fn frugal() -> Options {
    let mut options = Options::default();
    options.budget = Budget::default().with_memory(20_000_000);
    options
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn models(extension in prop::sample::select(&["toml", "csv", "mtx", "tra", "drn"][..]), damage in damage()) {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join(format!("model.{extension}"));
        if extension == "toml" {
            std::fs::write(&path, read("examples/every-rule.toml")).unwrap();
        } else {
            let budget = Budget::default();
            export(&example("gamblers-ruin").chain(&budget).unwrap(), &path, &budget).unwrap();
        }
        std::fs::write(&path, damaged(&std::fs::read(&path).unwrap(), &damage)).unwrap();
        let mut options = ReadOptions::default();
        options.budget = frugal().budget;
        match read_model(&path, &options).map(|model| solve(&model, &frugal())) {
            Ok(Ok(solution)) => prop_assert!((solution.finish_probability.value() + solution.never_probability.value() - 1.0).abs() < 1e-9),
            Ok(Err(error)) => prop_assert!(!error.cause().is_empty()),
            Err(error) => prop_assert!(error.to_string().contains("model."), "{error}"),
        }
    }

    #[test]
    fn judge_inputs((problem, file) in prop::sample::select(&[(Problem::Bet, "bet-basic"), (Problem::Aeroplane, "aeroplane-sample")][..]), damage in damage()) {
        let input = damaged(read(&format!("tests/data/judge/{file}.in")).as_bytes(), &damage);
        for verdict in Judge::new(problem, &input[..], &frugal()) {
            match verdict {
                Ok(verdict) => prop_assert!(verdict.line.rsplit('.').next().is_some_and(|decimals| decimals.len() == 4)),
                Err(error) => prop_assert!(error.line().is_some(), "{error}"),
            }
        }
    }
}
