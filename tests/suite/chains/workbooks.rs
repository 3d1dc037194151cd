//! Workbooks, as openpyxl, pandas and xlwt write them.

use super::{Folder, summary};
use crate::support::{Run, path, run};

fn solve(name: &str, flags: &[&str]) -> Run {
    let file = format!("tests/data/workbooks/{name}");
    run(&[&["solve", &file, "--exact", "--json"], flags].concat(), "")
}

#[test]
fn the_only_visible_sheet_that_holds_anything_is_read() {
    for name in ["matrix.xlsx", "matrix.xls", "matrix.ods"] {
        // x = 1 + x/2 + y/4 and y = 1 + x/2.
        let run = solve(name, &[]);
        assert_eq!((&*summary(&run), &*run.stderr), ("a: 10/3; c=1", ""), "{name}");
    }
}

#[test]
fn one_of_several_sheets_is_picked_by_name() {
    solve("sheets.xlsx", &[]).assert_fails(2, &["--sheet Counts  #", "--sheet 'Log of visits'  #"]);
    solve("sheets.xlsx", &["--sheet", "x"]).assert_fails(2, &["no sheet", "\"Counts\""]);
    // pandas merges the cells that repeat a state.
    assert_eq!(summary(&solve("sheets.xlsx", &["--sheet", "counts", "--normalize"])), "a: 4; b=1");
    let log = solve("sheets.xlsx", &["--sheet", "Log of visits", "--layout", "log"]);
    assert_eq!(summary(&log), "a: 2; c=1");
    assert!(log.stdout.contains("turns of 1mo"), "{log:?}");
    solve("sheets.xlsx", &["--sheet", "Unsaved"]).assert_fails(2, &["line 2", "no saved value"]);
}

#[test]
fn a_cut_workbook_is_refused() {
    let folder = Folder::with(&[]);
    for name in ["matrix.xlsx", "matrix.xls", "matrix.ods"] {
        let bytes = std::fs::read(path(&format!("tests/data/workbooks/{name}"))).unwrap();
        for end in [0, 100, 600, bytes.len() / 4] {
            std::fs::write(folder.path(name), &bytes[..end]).unwrap();
            folder.run(&format!("solve @{name}")).assert_fails(2, &[name, "damaged"]);
        }
    }
}

#[test]
fn a_stray_cell_is_named_as_the_cause() {
    solve("far.ods", &[]).assert_fails(3, &["far apart", "stray cell"]);
    solve("stray.xlsx", &[]).assert_fails(2, &["line 140", "clear the cells beside the table"]);
}
