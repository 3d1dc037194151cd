//! Matrix Market, PRISM, Storm and DRN files.

use super::{Folder, fraction, solve_text, summary};

fn mtx(kind: &str, body: &str, flags: &str) -> String {
    summary(&solve_text("mtx", flags, &format!("%%MatrixMarket matrix {kind}\n% remark\n{body}")))
}

#[test]
fn matrix_market_in_every_storage() {
    let entries = "3 3 7\n2 3 .5\n1 1 .25\n1 2 2.5E-1\n1 1 .25\n1 3 .25\n2 1 .5\n3 1 0\n";
    assert_eq!(mtx("coordinate real general", entries, ""), "1: 10/3; 3=1");
    let columns = "3 3\n.5\n.5\n0\n.25\n0\n0\n.25\n.5\n1\n";
    assert_eq!(mtx("array real general", columns, ""), "1: 10/3; 3=1");
    // A walk on the path 1 - 2 - 3 reaches its far end in 4 steps.
    for (kind, body) in [
        ("coordinate pattern symmetric", "3 3 2\n2 1\n3 2\n"),
        ("coordinate unsigned-integer symmetric", "3 3 2\r\n2 1 7\r\n3 2 7\r\n"),
        ("array integer symmetric", "3 3\n0\n5\n0\n0\n5\n0\n"),
    ] {
        assert_eq!(mtx(kind, body, "--normalize --target 3"), "1: 4; 3=1", "{kind}");
    }
}

/// State 1 is visited twice on average and state 0 once; the walk ends on 2 or 3.
const PRISM: &str = "# Transitions (DTMC)\n5 5\n1 0 1/2 a\n1 1 .5 a\n0 2 0.25\n0 3 7.5e-1\n2 2 1\n";
const PRISM_LABELS: &str =
    "0=\"deadlock\" 1=\"init\" 2=\"won big\" 3=\"over\"\n1: 1\n2: 2\n3: 0 2 3\n";

fn reward(folder: &Folder, name: &str) -> String {
    let json = folder.run(&format!("solve @m.tra --exact --json --reward {name}")).json();
    fraction(&json["reward"]).to_owned()
}

#[test]
fn prism_with_its_siblings() {
    let folder = Folder::with(&[
        ("m.tra", PRISM),
        ("m.lab", PRISM_LABELS),
        ("m.sta", "(x,y)\n0:(0,0)\n1:(0,1)\n2:(1,0)\n3:(1,1)\n4:(2,2)\n"),
        ("m.srew", "5 2\n1 3\n2 100\n"),
        ("m1.srew", "# Reward structure \"cost\"\n# State rewards\n5 1\n0 -5\n"),
        ("m1.trew", "# Reward structure \"cost\"\n5 2\n0 2 4\n1 1 1/3\n"),
        ("m2.tra", "1 0\n"),
        ("m2.srew", "1 1\n0 7\n"),
    ]);
    assert_eq!(summary(&folder.run("solve @m.tra --exact --json")), "1: 3; won big=1/4 3=3/4 4=0");
    assert_eq!((reward(&folder, "default"), reward(&folder, "cost")), ("6".into(), "-11/3".into()));
    let by_values =
        folder.run("solve @m.tra --exact --json --from (0,0) --target (1,0) --target over");
    assert_eq!(summary(&by_values), "0: 1; (1,0)=1/4 over=3/4");
}

#[test]
fn prism_in_row_form_with_initial_states() {
    let rows = "4 5\n- 1 -\n0 0.25:2 0.75:3\n1 1/2:0 .5:1 a\n2 1:2\n";
    assert_eq!(summary(&solve_text("tra", "", rows)), "1: 3; 2=1/4 3=3/4");
    let several = rows.replace("- 1 -", "- 1 -\n- 0 -");
    solve_text("tra", "", &several).assert_fails(2, &["2 states are labelled \"init\"", "--from"]);
    assert_eq!(summary(&solve_text("tra", "--from 0", &several)), "0: 1; 2=1/4 3=3/4");
}

#[test]
fn rewards_without_names_stay_apart() {
    let files = [("m.tra", PRISM), ("m1.srew", "5 1\n0 3\n"), ("m2.srew", "5 1\n0 4\n")];
    let folder = Folder::with(&files);
    assert_eq!((reward(&folder, "1"), reward(&folder, "2")), ("3".into(), "4".into()));
}

#[test]
fn storm_with_its_siblings() {
    let folder = Folder::with(&[
        ("m.tra", "DTMC\n0 2 0.25\n0 3 0.75\n1 0 0.5\n1 1 0.5\n2 2 1\n3 3 1\n"),
        ("m.lab", "#DECLARATION\ninit deadlock won\nunused\n#END\n1 init\n2 won deadlock\n"),
        ("m.state.rew", "0 2\n"),
        ("m.coin_flips.trans.rew", "1 1 1\n1 0 1\n"),
        ("m.turns.state.rew", "1 10\n"),
    ]);
    assert_eq!(summary(&folder.run("solve @m.tra --exact --json")), "1: 20; won=1/4 3=3/4");
    assert_eq!(
        (reward(&folder, "default"), reward(&folder, "coin_flips")),
        ("2".into(), "2".into())
    );
    let cut = solve_text("tra", "", "dtmc\n0 1 0.5\n0 2 0.5\n1 2 1\n");
    assert!(cut.stderr.contains("may be truncated"), "{cut:?}");
}

#[test]
fn drn_with_placeholders_labels_and_rewards() {
    let text = "// remark\r\n@type: DTMC\r\n@value_type: double\r\n@parameters\r\n\r\n@placeholders\r\n$h : 1/2\r\n\
        @reward_models\r\ncost turns \r\n@nr_states\r\n3\r\n@nr_choices\r\n3\r\n@model\r\n\
        state 0 [5, 0] \"a [label], spaced\"\n\taction 0\n\t\t0 : 1\n\
        state 1 init [1, 2]\n//[x=1]\n\taction go [-1/4, 1]\n\t\t1 : $h\n\t\t0 : 0.125\n\t\t2:3/8\n\
        state 2 [0, 0] deadlock\n\taction 0\n\t\t2 : 1";
    let run = solve_text("drn", "--reward cost", text);
    assert_eq!(summary(&run), "1: 6; a [label], spaced=1/4 2=3/4");
    assert_eq!(fraction(&run.json()["reward"]), "3/2");
}

#[test]
fn a_drn_reward_without_a_name_is_the_default() {
    for names in [" ", ""] {
        let text = format!(
            "@type: DTMC\n@parameters\n\n@reward_models\n{names}\n@nr_states\n2\n@model\n\
            state 0 [7]\naction 0\n1 : 1\nstate 1 [0]\naction 0\n1 : 1\n"
        );
        assert_eq!(fraction(&solve_text("drn", "--reward default", &text).json()["reward"]), "7");
    }
}

#[test]
fn a_label_and_a_state_of_one_name_are_two_endings() {
    let folder =
        Folder::with(&[("m.tra", "3 2\n0 1 .25\n0 2 .75\n"), ("m.lab", "0=\"2\"\n1: 0\n")]);
    assert_eq!(summary(&folder.run("solve @m.tra --exact --json")), "0: 1; 2=1/4 state 2=3/4");
}

#[test]
fn lines_longer_than_the_buffer_and_across_it_are_read() {
    let fan: String = (1..=50_000).map(|to| format!(" 0.00002:{to}")).collect();
    let rows: String = (1..=50_000).map(|from| format!("{from} 50001 1\n")).collect();
    let json =
        super::piped("solve - --format tra --json", &format!("50002 100000\n0{fan}\n{rows}"))
            .json();
    crate::support::assert_close(json["expected_turns"]["value"].as_f64().unwrap(), 2.0, 1e-11);
    assert_eq!(json["transitions"], 100_001);
}
