//! The program still gives what release 0.1.0 gave, as far as docs/limits.md promises.
//!
//! Each line of a record in `tests/data/released/` is one run of that release: its `arguments`, any
//! `input`, its `status`, and its output as `json`, as `text`, or by the `header` of its CSV. `TMP`
//! stands for a folder that the runs of one record share. The files in `exports/` are that
//! release's too. Nothing there is to be recorded again, unless it is shown to be wrong.

use std::mem::discriminant;

use dashu_base::Abs;
use dashu_ratio::RBig;
use serde_json::{Value, json};

use crate::support::{read, run, written};

/// Keys of which only the type is promised: times, work, wording, and the size of rounding errors.
const FREE: &[&str] = &[
    "seconds",
    "solve_seconds",
    "peak_bytes",
    "effort",
    "reason",
    "effect",
    "error",
    "relative_error",
    "absolute_error",
    "worst_error",
    "relative_difference",
    "relative_width",
    "reference_width",
];

/// What may differ in one part of the output.
#[derive(Clone, Copy)]
struct Leeway {
    /// Whether `auto` chose the method.
    is_auto: bool,
    /// The tolerance that was asked for.
    tolerance: f64,
    /// The relative change allowed to a number without bounds.
    digits: f64,
    is_free: bool,
}

fn fraction(number: f64) -> RBig {
    RBig::try_from(number).unwrap()
}

fn has_same_type(old: &Value, new: &Value) -> bool {
    discriminant(old) == discriminant(new) && old.is_f64() == new.is_f64()
}

/// Whether two numbers are within a relative `tolerance`.
fn is_near(old: &Value, new: &Value, tolerance: f64) -> bool {
    old == new
        || (old != "inf" && new != "inf")
            && (written(old) - written(new)).abs() <= written(old).abs() * fraction(tolerance)
}

fn keeps_quantity(old: &Value, new: &Value, leeway: Leeway) -> bool {
    let mut members = old.as_object().unwrap().iter();
    if !members.all(|(key, old)| has_same_type(old, &new[key]))
        || old.get("exact").is_some_and(|exact| *exact != new["exact"])
    {
        return false;
    }
    let both = |key: &str| (written(&old[key]), written(&new[key]));
    if old["value"] == "inf" || new["value"] == "inf" {
        old["value"] == new["value"]
    } else if old.get("lower").is_some() {
        let (lower, value, upper) = (both("lower"), both("value"), both("upper"));
        // The bounds meet, and have not grown so wide that this says nothing. Those of a
        // difference may be wider than the tolerance.
        let widest =
            value.0.abs() * fraction(leeway.tolerance) + (&upper.0 - &lower.0) * fraction(4.0);
        (lower.1 <= upper.0 && lower.0 <= upper.1)
            && (lower.1 <= value.1 && value.1 <= upper.1)
            && upper.1 - lower.1 <= widest
    } else if old.get("margin").is_some() {
        let (value, margin) = (both("value"), both("margin"));
        (value.0 - value.1).abs() <= margin.0 + margin.1
            && is_near(&old["margin"], &new["margin"], 0.1)
    } else {
        is_near(&old["value"], &new["value"], leeway.digits)
    }
}

/// Adds to `broken` each place under `path` where `new` breaks the promise of `old`.
fn find_breaks(old: &Value, new: &Value, mut leeway: Leeway, path: &str, broken: &mut Vec<String>) {
    let is_kept = match (old, new) {
        _ if !has_same_type(old, new) => false,
        _ if old.get("value").is_some() => keeps_quantity(old, new, leeway),
        (Value::Object(members), _) => {
            leeway.digits = match new["method"].as_str() {
                Some("jacobi" | "gauss-seidel" | "bicgstab") => 1e-4,
                Some("iterative") => leeway.tolerance,
                _ => leeway.digits,
            };
            let is_contracted = new["method"] == "transfer";
            let chose_anew = leeway.is_auto && old["method"] != new["method"];
            for (key, old) in members {
                let path = format!("{path}.{key}");
                let Some(new) = new.get(key) else {
                    broken.push(format!("{path} is missing"));
                    continue;
                };
                let is_free = match key.as_str() {
                    "notes"
                        if new.as_array().is_some_and(|new| new.iter().all(Value::is_string)) =>
                    {
                        continue;
                    }
                    // A report leaves this out if no method is done within a second.
                    "comparison" if new.is_null() => continue,
                    "peak_bytes" if !cfg!(target_os = "linux") => continue,
                    "method" => chose_anew && new != "auto",
                    // The size of a contracted chain is the work that contraction left.
                    "states" | "transitions" => (chose_anew || is_contracted) && old.is_number(),
                    key => leeway.is_free || FREE.contains(&key),
                };
                let is_auto = leeway.is_auto && key != "methods" && key != "runs";
                find_breaks(old, new, Leeway { is_free, is_auto, ..leeway }, &path, broken);
            }
            true
        }
        (Value::Array(old), Value::Array(new)) => {
            for (index, (old, new)) in old.iter().zip(new).enumerate() {
                find_breaks(old, new, leeway, &format!("{path}[{index}]"), broken);
            }
            old.len() == new.len()
        }
        _ => leeway.is_free || old == new || old.is_f64() && is_near(old, new, leeway.digits),
    };
    if !is_kept {
        broken.push(format!("{path} was {:.300} and is {:.300}", old.to_string(), new.to_string()));
    }
}

fn breaks(old: &Value, new: &Value, arguments: &[&str]) -> Vec<String> {
    let flag = |name| arguments.windows(2).find(|pair| pair[0] == name).map(|pair| pair[1]);
    let leeway = Leeway {
        is_auto: flag("--method").is_none_or(|name| name == "auto")
            && !arguments.contains(&"--exact"),
        tolerance: flag("--tolerance").map_or(1e-6, |text| text.parse().unwrap()),
        digits: 1e-10,
        is_free: false,
    };
    let mut broken = Vec::new();
    find_breaks(old, new, leeway, "", &mut broken);
    broken
}

fn replay(record: &str) {
    let folder = tempfile::tempdir().unwrap();
    let (record, mut broken) = (read(&format!("tests/data/released/{record}.jsonl")), Vec::new());
    assert!(!record.is_empty());
    for line in record.lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        let placed = |word: &Value| match word.as_str().unwrap().strip_prefix("TMP/") {
            Some(file) => folder.path().join(file).to_str().unwrap().to_owned(),
            None => word.as_str().unwrap().to_owned(),
        };
        let arguments = Vec::from_iter(case["arguments"].as_array().unwrap().iter().map(placed));
        let arguments = Vec::from_iter(arguments.iter().map(String::as_str));
        let answer = run(&arguments, case["input"].as_str().unwrap_or_default());
        let now = json!({
            "arguments": case["arguments"],
            "input": case["input"],
            "status": answer.status,
            "json": serde_json::from_str::<Value>(&answer.stdout).ok(),
            "text": answer.stdout,
            "header": answer.stdout.lines().next(),
        });
        let found = breaks(&case, &now, &arguments);
        if !found.is_empty() {
            let found = found[..found.len().min(5)].join("\n  ");
            broken.push(format!("{}\n  {found}\n{}", arguments.join(" "), answer.stderr));
        }
    }
    assert!(broken.is_empty(), "{} runs have changed:\n{}", broken.len(), broken.join("\n"));
}

#[test]
fn the_example_boards() {
    replay("boards");
}

#[test]
fn the_chain_files() {
    replay("chains");
}

#[test]
fn the_methods_and_flags() {
    replay("methods");
}

#[test]
fn the_other_commands() {
    replay("commands");
}

#[test]
fn stored_and_fresh_exports() {
    replay("exports");
}

#[test]
fn the_refusals() {
    replay("refusals");
}

#[test]
fn only_what_the_manual_allows_may_change() {
    let old = json!({
        "method": "direct",
        "states": 3,
        "mean": { "value": 2.5, "lower": 2.4999999, "upper": 2.5000001, "exact": "5/2" },
        "std_dev": { "value": 1.5 },
        "pmf": [0.25, 0.75],
        "notes": ["a note"],
        "seconds": { "solve": 0.5 },
    });
    let mean = |lower, value, upper| json!({ "value": value, "lower": lower, "upper": upper, "exact": "5/2" });
    for (place, new, is_allowed) in [
        ("/method", json!("transfer"), true),
        ("/method", json!("auto"), false),
        ("/states", json!(4), false),
        ("/states", json!(3.0), false),
        ("/mean", mean(2.5, 2.5000001, 2.5000002), true),
        ("/mean", mean(2.5000002, 2.5000003, 2.5000004), false),
        ("/mean", mean(2.0, 2.5, 3.0), false),
        ("/mean", json!({ "value": 2.5, "exact": "5/2" }), false),
        ("/mean/value", json!(2.6), false),
        ("/mean/exact", json!("10/4"), false),
        ("/std_dev", json!({ "value": 1.500000000001, "lower": 1.0 }), true),
        ("/std_dev/value", json!(1.500001), false),
        ("/std_dev/value", json!("inf"), false),
        ("/pmf", json!([0.25]), false),
        ("/pmf/1", json!(0.750001), false),
        ("/notes", json!(["other", "words"]), true),
        ("/notes", json!("a note"), false),
        ("/seconds", json!({ "solve": 9.0, "wait": 1.0 }), true),
        ("/seconds", json!({}), false),
    ] {
        let mut changed = old.clone();
        *changed.pointer_mut(place).unwrap() = new;
        assert_eq!(breaks(&old, &changed, &[]).is_empty(), is_allowed, "{changed}");
    }
    let other = json!({ "method": "transfer" });
    assert_eq!(breaks(&json!({ "method": "direct" }), &other, &["--method", "direct"]).len(), 1);
}
