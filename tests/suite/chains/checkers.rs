//! Rewards and names as PRISM and Storm write them, and as they need them.

use super::{Folder, fraction, piped, solve_text, summary};

/// The reward of a walk whose one step has the `lines` of a `.tra` file, paid by `entries`.
fn fare(lines: &[&str], entries: &[&str]) -> crate::support::Run {
    let file = |lines: &[&str]| format!("3 {}\n{}\n", lines.len(), lines.join("\n"));
    let folder = Folder::with(&[("m.tra", &file(lines)), ("m.trew", &file(entries))]);
    assert_eq!(folder.run("solve @m.tra").status, 0);
    folder.run("solve @m.tra --reward default --exact --json")
}

#[test]
fn a_reward_counts_by_the_chance_of_its_own_line() {
    let even = ["0 1 0.5 bus", "0 1 0.5 taxi"];
    let uneven = ["0 1 0.1 bus", "0 2 0.6", "0 1 0.3 taxi"];
    let final_loops = ["0 1 1", "1 1 0.25 a", "1 1 0.75 b"];
    for (lines, entries, total) in [
        (&even[..], &["0 1 2", "0 1 10"][..], "6"),
        (&even, &["0 1 2"], "1"),
        (&uneven, &["0 1 20", "0 2 5", "0 1 -10"], "2"),
        (&uneven, &["0 1 0", "0 1 10"], "3"),
        (&final_loops, &["0 1 4", "1 1 9"], "4"),
    ] {
        assert_eq!(fraction(&fare(lines, entries).json()["reward"]), total, "{entries:?}");
    }
    fare(&uneven, &["0 1 2"]).assert_fails(2, &["m.trew", "which line earns"]);
    fare(&even, &["0 1 2"; 3]).assert_fails(2, &["m.trew", "which line earns"]);
    fare(&even, &["0 2 2"]).assert_fails(2, &["m.trew", "from 0 to 2, which the model lacks"]);
}

#[test]
fn transition_rewards_in_row_form() {
    let folder = Folder::with(&[
        ("m.tra", "3 5\n0 0.25:1:a 0.25:1:b 0.5:2\n1 1:2\n2 1:2\n"),
        ("m.trew", "3 4\n0 2:1 6:1 6:2\n1 1:2\n2\n"),
    ]);
    let json = folder.run("solve @m.tra --reward default --exact --json").json();
    assert_eq!(fraction(&json["reward"]), "11/2");
}

#[test]
fn a_drn_reward_without_a_name_in_any_place() {
    for (names, amounts, name, total) in [
        ("fare  ", "3, 5", "fare", "3"),
        ("fare  ", "3, 5", "default", "5"),
        (" fare ", "3, 5", "default", "3"),
        ("a  b ", "3, 5, 7", "b", "7"),
        ("fare  ", "3", "fare", "3"),
        ("default  ", "3, 5", "default", "3"),
        ("default  ", "3, 5", "default_", "5"),
    ] {
        let text = format!(
            "@type: DTMC\n@reward_models\n{names}\n@nr_states\n2\n@model\n\
            state 0 [{amounts}] !(done)\naction 0\n1 : 1\nstate 1\naction 0\n1 : 1\n"
        );
        let json = solve_text("drn", &format!("--reward {name}"), &text).json();
        assert_eq!(fraction(&json["reward"]), total, "{names:?}");
    }
}

#[test]
fn labels_are_identifiers_and_come_back_with_their_names() {
    let names = ["out of time", "out_of_time", "3", "-3", "勝ち", "max", "max_", "F", "a is b"];
    let chain: String = names.iter().map(|name| format!("start,{name},1/9\n")).collect();
    let folder = Folder::with(&[("c.csv", &format!("from,to,p\n{chain}"))]);
    let endings = names.map(|name| format!("{name}=1/9")).join(" ");
    for format in ["tra", "drn"] {
        assert_eq!(folder.run(&format!("export @c.csv --match exact -o @m.{format}")).status, 0);
        let solve =
            |flags| summary(&folder.run(&format!("solve @m.{format} --exact --json{flags}")));
        assert_eq!(solve(""), format!("0: 1; {endings}"));
        assert_eq!(solve(" --target 勝ち --target _3"), "0: inf; 勝ち=1/9 _3=1/9");
    }
    let written = "out_of_time_ out_of_time _3 _3_ _u52dd_u3061 max__ max_ F_ a_is_b".split(' ');
    let declared: String =
        (2..).zip(written.clone()).map(|(at, name)| format!(" {at}=\"{name}\"")).collect();
    assert!(folder.read("m.lab").starts_with(&format!("0=\"init\" 1=\"deadlock\"{declared}\n")));
    let drn = folder.read("m.drn");
    written.for_each(|name| assert!(drn.contains(&format!("[0] \"{name}\"\n")), "{name}"));
}

#[test]
fn several_rewards_are_numbered_decimals_with_identifiers() {
    let model = "@type: DTMC\n@reward_models\nrate coût\n@nr_states\n2\n@model\n\
        state 0 [1/3, -27/7]\n1 : 1\nstate 1\n1 : 1\n";
    let earlier = "# Reward structure \"turns\"\n2 1\n0 1\n";
    let folder = Folder::with(&[("c.drn", model), ("m.tra", "2 1\n0 1 1\n"), ("m.srew", earlier)]);
    assert_eq!(folder.run("export @c.drn -o @m.tra").status, 0);
    assert!(!folder.0.path().join("m.srew").exists());
    for (number, name, amount) in
        [(1, "turns", 1.0), (2, "rate_", 1.0 / 3.0), (3, "co_u00fbt", -27.0 / 7.0)]
    {
        let text = folder.read(&format!("m{number}.srew"));
        assert!(text.starts_with(&format!("# Reward structure \"{name}\"\n")), "{text}");
        assert_eq!(text.split_whitespace().last().unwrap().parse(), Ok(amount));
    }
    for (name, total) in [("rate", "1/3"), ("coût", "-27/7")] {
        let json = folder.run(&format!("solve @m.tra --exact --json --reward {name}")).json();
        assert_eq!(fraction(&json["reward"]), total);
    }
}

#[test]
fn a_short_decimal_stays_short_beside_recurring_ones() {
    let chain = "from,to,p\na,b,3/4\na,c,1/6\na,d,1/12\n";
    let written =
        |format| piped(&format!("export - --format csv -o - --to {format}"), chain).stdout;
    assert!(written("csv").contains("\na,b,0.75\n") && written("mtx").contains("\n1 2 0.75\n"));
    assert_eq!(summary(&solve_text("csv", "", &written("csv"))), "a: 1; b=3/4 c=1/6 d=1/12");
    assert_eq!(summary(&solve_text("mtx", "", &written("mtx"))), "1: 1; 2=3/4 3=1/6 4=1/12");
}

#[test]
fn a_tra_file_of_rates_has_no_comment_and_comes_back_as_rates() {
    let folder = Folder::with(&[("c.csv", "from,to,rate\nup,down,0.25\n")]);
    assert_eq!(folder.run("export @c.csv --rates -o @m.tra").status, 0);
    assert!(!folder.read("m.tra").contains('#'));
    assert_eq!(summary(&folder.run("solve @m.tra --exact --json")), "0: 4; down=1");
}

#[test]
fn actions_that_are_keywords_are_renamed_and_come_back() {
    let board = "goal = 2\nminimize = 'turns'\ndie = { choose = { A = '+1', max = '+2' } }";
    let folder = Folder::with(&[("b.toml", board)]);
    for name in ["m.tra", "m.drn"] {
        let export = folder.run(&format!("export @b.toml -o @{name}"));
        assert!(export.status == 0 && export.stderr.contains("written as \"A_\""), "{export:?}");
        let text = folder.read(name);
        let words =
            text.lines().filter(|line| !line.starts_with("//")).flat_map(str::split_whitespace);
        let words = Vec::from_iter(words);
        assert!(
            words.contains(&"max_") && !words.contains(&"max") && !words.contains(&"A"),
            "{text}"
        );
        let policy = folder.run(&format!("policy @{name} --minimize turns")).stdout;
        assert!(policy.contains(",max,"), "{policy}");
    }
}

#[test]
fn the_row_form_gives_the_rewards_of_choices() {
    let folder = Folder::with(&[
        ("m.tra", "3 4 5\n0 0.5:1 0.5:2 risky\n0 1:1 safe\n1 1:2 go\n2 1:2 stay\n"),
        ("m.trew", "# Reward structure \"cost\"\n3 4 3\n0 8:1 risky\n0 3:1 safe\n1 2:2 go\n2\n"),
    ]);
    // The risky choice costs (8 + 2) / 2, and the safe one 3 + 2. With 10 for 8 the risky one costs 6.
    let optimum = |flags| fraction(&folder.run(flags).json()["optimum"]).to_owned();
    assert_eq!(optimum("solve @m.tra --minimize cost --exact --json"), "5");
    std::fs::write(folder.path("m.trew"), folder.read("m.trew").replace("8:1", "10:1")).unwrap();
    assert_eq!(optimum("solve @m.tra --maximize cost --exact --json"), "6");
}

#[test]
fn a_drn_file_is_found_in_the_archive_that_storm_packs() {
    let text = crate::support::read("tests/data/chains/die.drn");
    let folder = Folder::with(&[("plain.drn.gz", &text)]);
    let file = std::fs::File::create(folder.path("m.drn.gz")).unwrap();
    let mut archive = tar::Builder::new(flate2::write::GzEncoder::new(file, Default::default()));
    let mut header = tar::Header::new_ustar();
    header.set_size(text.len() as u64);
    archive.append_data(&mut header, "m.drn", text.as_bytes()).unwrap();
    drop(archive);
    for name in ["m.drn.gz", "plain.drn.gz"] {
        let json = folder.run(&format!("solve @{name} --exact --json")).json();
        assert_eq!(fraction(&json["expected_turns"]), "11/3");
    }
}
