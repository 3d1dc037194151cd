//! Files whose obvious reading gives a wrong figure.

use firstpass::Exact;

use crate::support::{assert_close, program, read};

/// A row has a verdict, a command, a path into its JSON and the right value there. The command must
/// be `right`, be `refused`, or do `either`.
#[test]
fn each_is_read_rightly_or_refused() {
    for row in read("tests/data/doubts/expected.tsv").lines() {
        let cells = Vec::from_iter(row.split('\t'));
        let mut command = program(&Vec::from_iter(cells[1].split(' ').chain(["--json"])));
        let output =
            command.current_dir(crate::support::path("tests/data/doubts")).output().unwrap();
        let message = String::from_utf8(output.stderr).unwrap();
        if output.status.code() == Some(2) && cells[0] != "right" {
            assert!(!message.contains("Usage:") && !message.contains("No such file"), "{message}");
            continue;
        }
        assert!(output.status.success() && cells[0] != "refused", "{row}: {message}");
        let json: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
        let value = json.pointer(&format!("/{}/value", cells[2])).unwrap().as_f64().unwrap();
        assert_close(value, cells[3].parse::<Exact>().unwrap().to_f64(), 1e-9);
    }
}
