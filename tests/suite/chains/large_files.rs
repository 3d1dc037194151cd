//! Files that are long enough to be read in pieces, on several threads.

use super::Folder;
use super::file_kinds::gzipped;

/// Each state but the last is left with chance 1/4, so it takes four turns.
const STEPS: usize = 40_000;
const STAY: &str = "0.750000000000000000";
const LEAVE: &str = "2.5000000000000000E-1";
const FORMATS: [&str; 4] = ["mtx", "tra", "drn", "csv"];

/// The lines of the chain, spaced in several ways, with the targets of a row out of order.
fn lines(format: &str) -> Vec<String> {
    let (states, entries) = (STEPS + 1, 2 * STEPS);
    let mut text = match format {
        "mtx" => {
            format!("%%MatrixMarket matrix coordinate real general\n{states} {states} {entries}\n")
        }
        "tra" => format!("{states} {entries}\n"),
        "drn" => format!("@type: DTMC\n@nr_states\n{states}\n@model\n"),
        _ => "from,to,probability\n".to_owned(),
    };
    for state in 0..STEPS {
        if format == "drn" {
            text += &format!("state {state}\n\taction 0\n");
        }
        for (to, weight) in [(state + 1, LEAVE), (state, STAY)] {
            let (gap, end) = [(" ", "\n"), (" \t", " \r\n"), (" ", "\n\n")][(state + to) % 3];
            let width = to % 11;
            text += &match format {
                "mtx" => format!("{}{gap}{:0width$} {weight}{end}", state + 1, to + 1),
                "tra" => format!("{state}{gap}{to:0width$} {weight}{end}"),
                "drn" => format!("\t\t{to:0width$}{gap}: {weight}{end}"),
                _ => format!("the state {state},the state {to},{weight}{end}"),
            };
        }
    }
    if format == "drn" {
        text += &format!("state {STEPS}\n\taction 0\n\t\t{STEPS} : 1");
    }
    text.trim_end().split('\n').map(str::to_owned).collect()
}

#[test]
fn the_answer_is_the_same_in_any_encoding_and_on_any_threads() {
    for format in FORMATS {
        let (folder, text) = (Folder::with(&[]), lines(format).join("\n"));
        let wide = "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_le_bytes);
        for (name, bytes, threads) in [
            (format!("m.{format}"), text.clone().into_bytes(), 1),
            (format!("m.{format}.gz"), gzipped(&text), 2),
            (format!("wide.{format}"), wide.collect(), 5),
        ] {
            std::fs::write(folder.path(&name), bytes).unwrap();
            let json = folder.run(&format!("solve @{name} --json --threads {threads}")).json();
            let turns = json["expected_turns"]["value"].as_f64().unwrap();
            assert!((turns - 4.0 * STEPS as f64).abs() < 1e-3, "{name}: {turns}");
        }
    }
}

#[test]
fn the_first_of_two_late_faults_is_reported_with_its_line() {
    for format in FORMATS {
        for (fault, cause) in [("0.7x", "\"0.7x\" is not a number"), ("-0.75", "is negative")] {
            let mut lines = lines(format);
            let late = |from| (from..).find(|&at: &usize| lines[at].contains(STAY)).unwrap();
            let (first, second) = (late(lines.len() * 4 / 5), late(lines.len() * 9 / 10));
            lines[first] = lines[first].replace(STAY, fault);
            lines[second] = "\"".to_owned();
            let name = format!("m.{format}");
            let folder = Folder::with(&[(&name, &lines.join("\n"))]);
            for threads in [1, 3] {
                let run = folder.run(&format!("solve @{name} --threads {threads}"));
                run.assert_fails(2, &[&format!("{name}, line {}:", first + 1), cause]);
            }
        }
    }
}

#[test]
fn a_late_entry_is_held_to_the_header_and_the_sums() {
    let lines = lines("mtx");
    let (text, last) = (lines.join("\n"), lines.len());
    for (text, line, cause) in [
        (format!("{text}\n1 1 0.5"), last + 1, "more entries than"),
        (lines[..last - 1].join("\n") + "\n1 40002 0.75", last, "no state \"40002\""),
        (text.replacen(" 80000\n", " 99999999999\n", 1), last, "after 80000 of"),
        (text.replace("\n39998 ", "\n39999 "), 0, "state 39999 sums to 2"),
    ] {
        let place =
            if line > 0 { format!("m.mtx, line {line}:") } else { "m.mtx, line".to_owned() };
        Folder::with(&[("m.mtx", &text)]).run("solve @m.mtx").assert_fails(2, &[&place, cause]);
    }
}

#[test]
fn late_rows_of_an_edge_list_mean_the_same_in_any_spelling() {
    let mut text = ";from;note;to;p;cost\n".to_owned();
    for at in 0..STEPS {
        let next = at + 1;
        text += &format!("{};{at};;{at};0,75;1\r\n", 2 * at);
        text += &match at % 5 {
            0 => format!("\"{}\";\"{at}\";\"x;y\";\"{next}\";0.25;-1,5\n", 2 * at + 1),
            1 => format!("{}; {at}.0;x; \"{next}\" ;1/4;-3/2\n# a comment\n", 2 * at + 1),
            // The line within the quotes looks like an edge.
            2 => format!("{};{at};\"x\n0;0;;0;1;1\n\"\"\";{next};25%;-1.5\n", 2 * at + 1),
            3 => format!("{};{at};é;{next}.0;.25;-1.5;\n", 2 * at + 1),
            _ => format!("{};{at} ;;{next};\"0,25\";-1.5\n{0};{at};;All;1;1\n", 2 * at + 1),
        };
    }
    let folder = Folder::with(&[("m.csv", &text)]);
    for flags in ["--threads 1 --ignore note", "--threads 3 --columns from,to,p"] {
        let json =
            folder.run(&format!("solve @m.csv --json --reward cost --ignore All {flags}")).json();
        assert_eq!(json["states"], STEPS + 1);
        // Each step stays three times, and leaves once.
        let reward = json["reward"]["value"].as_f64().unwrap();
        assert!((reward - 1.5 * STEPS as f64).abs() < 1e-3, "{reward}");
    }
}

#[test]
fn a_numbered_edge_list_means_the_same_with_an_index_or_an_odd_line() {
    let lines = |index: &str| {
        let edge =
            |at: usize| format!("{index}{at},{at},{STAY}\r\n{index}{at},{},{LEAVE}\n", at + 1);
        String::from_iter((0..STEPS).map(edge))
    };
    let plain = format!("from,to,p\n{}", lines(""));
    for text in [
        format!(",from,to,p\n{}", lines("7,")),
        plain.replace("\n30000,30001,", "\n30000.0,\"30001\","),
        plain.replace(",30001,", ",030001,").replace("\n30001,", "\n030001,"),
        plain.clone(),
    ] {
        let json = Folder::with(&[("m.csv", &text)]).run("solve @m.csv --json").json();
        assert_eq!(json["states"], STEPS + 1);
        let turns = json["expected_turns"]["value"].as_f64().unwrap();
        assert!((turns - 4.0 * STEPS as f64).abs() < 1e-3, "{turns}");
    }
    let negative = plain.replace("\n30000,30000,", "\n30000,30000,-");
    Folder::with(&[("m.csv", &negative)])
        .run("solve @m.csv")
        .assert_fails(2, &["line 60002:", "negative"]);
}
