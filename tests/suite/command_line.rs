//! The program as scripts and people meet it.

use std::io::Write;

use crate::support::{program, read, run};

/// Every `console` block of the README and the manual is a session that the program reproduces.
#[test]
fn the_documented_sessions_are_true() {
    let pages = std::fs::read_dir(crate::support::path("docs"))
        .unwrap()
        .map(|page| format!("docs/{}", page.unwrap().file_name().display()));
    let mut sessions = 0;
    for page in pages.filter(|page| page.ends_with(".md")).chain(["README.md".to_owned()]) {
        let text = read(&page);
        let blocks =
            text.split("```console\n").skip(1).map(|block| block.split("```").next().unwrap());
        for session in blocks.flat_map(|block| block.split("$ ").skip(1)) {
            let (command, expected) = session.split_once('\n').unwrap();
            let arguments = command
                .strip_prefix("firstpass ")
                .or(command.strip_prefix("cargo run --release -- "))
                .unwrap();
            let output = run(&arguments.split(' ').collect::<Vec<_>>(), "");
            assert_eq!(output.stderr + &output.stdout, expected, "{page}: {command}");
            sessions += 1;
        }
    }
    assert!(sessions > 0);
}

#[test]
fn a_closed_pipe_ends_the_program_quietly() {
    for (arguments, input) in
        [(&["judge", "aeroplane"][..], "2 0\n"), (&["solve", "-", "--json"], "goal = 9")]
    {
        let mut child = program(arguments).spawn().unwrap();
        drop(child.stdout.take());
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        assert_eq!((output.status.code(), &output.stderr[..]), (Some(0), &[][..]));
    }
}

#[test]
fn a_board_saved_on_windows_gives_the_same_answer() {
    let clean = read("examples/every-rule.toml");
    let windows = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
    let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let expected = run(&["solve", "-"], &clean).stdout;
    assert!(expected.contains("12.0676704"));
    assert_eq!(run(&["solve", "-"], &windows).stdout, expected);
    assert_eq!(run(&["solve", "-"], utf16).stdout, expected);
}

#[test]
fn a_check_that_cannot_converge_says_so() {
    let checked = run(&["solve", "examples/back-to-start.toml", "--check"], "");
    assert_eq!(checked.status, 0);
    assert!(
        checked.stdout.contains("only the first") && checked.stdout.contains("they agree"),
        "{checked:?}"
    );
}

#[test]
fn names_cannot_drive_the_terminal() {
    let text = run(&["solve", "-"], "name = \"a\\u001b[2Jb\"\ngoal = 1").stdout;
    assert!(text.starts_with("a\\u{1b}[2Jb\n"), "{text}");
}
