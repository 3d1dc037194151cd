//! Commands whose obvious answer is wrong, with the right one.

use firstpass::Exact;

use crate::support::{assert_close, path, program, read};

#[test]
fn a_doubtful_file_is_read_rightly_or_refused() {
    assert_rows_hold("tests/data/doubts");
}

#[test]
fn the_play_is_the_best_for_the_question() {
    assert_rows_hold("tests/data/play");
}

/// A row has a verdict, a command, a path into its JSON and the right value there. The command must
/// be `right`, be `refused`, or do `either`.
fn assert_rows_hold(folder: &str) {
    for row in read(&format!("{folder}/expected.tsv")).lines() {
        let cells = Vec::from_iter(row.split('\t'));
        let mut command = program(&Vec::from_iter(cells[1].split(' ').chain(["--json"])));
        let output = command.current_dir(path(folder)).output().unwrap();
        let message = String::from_utf8(output.stderr).unwrap();
        if output.status.code() == Some(2) && cells[0] != "right" {
            assert!(!message.contains("Usage:") && !message.contains("No such file"), "{message}");
            continue;
        }
        assert!(output.status.success() && cells[0] != "refused", "{row}: {message}");
        let json: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
        let figure = json.pointer(&format!("/{}", cells[2])).unwrap();
        let value = figure.get("value").unwrap_or(figure).as_f64().unwrap();
        assert_close(value, cells[3].parse::<Exact>().unwrap().to_f64(), 1e-9);
    }
}
