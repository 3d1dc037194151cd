//! Absorbing states that go on paying: as files hold them, and after an export.

use super::{Folder, fraction};
use crate::support::assert_close;

/// Work pays 1 and leads with chance 1/2 to retirement, where the best of two pensions pays 10.
const TABLE: &str = "state,action,next,p,pay\nwork,go,work,0.5,1\nwork,go,old,0.5,1\n\
    old,small,old,1,4\nold,large,old,1,10\n";
const DRN: &str = "@type: MDP\n@parameters\n\n@reward_models\npay\n@nr_states\n2\n@model\n\
    state 0 [1] init\naction go [0]\n0 : 0.5\n1 : 0.5\n\
    state 1 [3] old\naction small [1]\n1 : 1\naction large [7]\n1 : 1\n";
const TRA: &str = "2 3 4\n0 0 0 0.5 go\n0 0 1 0.5 go\n1 0 1 1 small\n1 1 1 1 large\n";
const TREW: &str = "# Reward structure \"pay\"\n2 3 4\n0 0 0 1\n0 0 1 1\n1 0 1 4\n1 1 1 10\n";
const LAB: &str = "0=\"init\" 1=\"old\"\n0: 0\n1: 1\n";

/// The exact figure under this `key`.
#[track_caller]
fn exact(folder: &Folder, command: &str, key: &str) -> String {
    fraction(&folder.run(&format!("{command} --exact --json")).json()[key]).to_owned()
}

fn long_run_pay(folder: &Folder, model: &str) -> String {
    exact(folder, &format!("steady {model} --reward pay"), "reward_per_turn")
}

/// The `file` with its `flags`, and then its exports as DRN and as tra.
fn with_exports(folder: &Folder, file: &str, flags: &str) -> [String; 3] {
    let source = format!("@{file} {flags}").trim().to_owned();
    for export in ["out.drn", "out.tra"] {
        let run = folder.run(&format!("export {source} -o @{export}"));
        assert_eq!(run.status, 0, "{run:?}");
    }
    [source, "@out.drn".to_owned(), "@out.tra".to_owned()]
}

/// With a discount of 1, retirement is worth twice its pension P, and work v = 1 + (v + 2P) / 4.
/// Within three turns, work pays 1 + 1/2 + 1/4 and retirement (1/2 + 3/4) P.
#[track_caller]
fn assert_pays_pension(folder: &Folder, model: &str) {
    let best = |question: &str| exact(folder, &question.replace("MODEL", model), "optimum");
    assert_eq!(best("steady MODEL --maximize pay"), "10", "{model}");
    assert_eq!(best("steady MODEL --minimize pay"), "4", "{model}");
    assert_eq!(best("solve MODEL --maximize pay --discount 1"), "8", "{model}");
    assert_eq!(best("solve MODEL --minimize pay --discount 1"), "4", "{model}");
    assert_eq!(best("solve MODEL --maximize pay --within 3"), "57/4", "{model}");
}

fn processes() -> Folder {
    let tra = [("m.tra", TRA), ("m.trew", TREW), ("m.lab", LAB)];
    Folder::with(&[&[("m.csv", TABLE), ("m.drn", DRN)], &tra[..]].concat())
}

#[test]
fn an_absorbing_state_earns_by_its_best_action() {
    let folder = processes();
    for file in ["m.csv", "m.drn", "m.tra"] {
        for model in with_exports(&folder, file, "") {
            assert_pays_pension(&folder, &model);
            assert_eq!(exact(&folder, &format!("solve {model} --maximize pay"), "optimum"), "2");
        }
    }
}

#[test]
fn a_target_stops_the_pay() {
    for file in ["m.csv", "m.drn", "m.tra"] {
        let folder = processes();
        for model in with_exports(&folder, file, "--target old") {
            for (question, best) in [("--discount 1", "4/3"), ("--within 3", "7/4")] {
                let command = format!("solve {model} --maximize pay {question}");
                assert_eq!(exact(&folder, &command, "optimum"), best, "{command}");
            }
            assert_eq!(exact(&folder, &format!("steady {model} --maximize pay"), "optimum"), "0");
        }
    }
}

#[test]
fn a_state_where_the_walk_is_stuck_keeps_its_actions() {
    let folder = Folder::with(&[("m.csv", &format!("{TABLE}young,go,gone,1,0\n"))]);
    for model in with_exports(&folder, "m.csv", "--target gone") {
        assert_pays_pension(&folder, &model);
    }
}

#[test]
fn a_process_with_one_action_everywhere_is_a_chain_that_pays() {
    let folder = Folder::with(&[("m.csv", &TABLE.replace("old,small,old,1,4\n", ""))]);
    for model in with_exports(&folder, "m.csv", "") {
        assert_eq!(long_run_pay(&folder, &model), "10");
        let command = format!("solve {model} --reward pay --discount 1");
        assert_eq!(exact(&folder, &command, "reward"), "8");
    }
}

/// State 0 pays 1 and is left at the rate 2. State 1 pays 4, and 2 on a loop of rate 3, so 10 in all.
/// Up to time t the walk earns 10 t - 9 (1 - exp(-2 t)) / 2.
#[test]
fn an_absorbing_state_pays_in_continuous_time() {
    let drn = "@type: CTMC\n@parameters\n\n@reward_models\npay\n@nr_states\n3\n@model\n\
        state 0 !2 [1] init\naction 0 [0]\n1 : 2\nstate 1 !3 [4]\naction 0 [2]\n1 : 3\n\
        state 2 !1 [0] gone\naction 0 [0]\n2 : 1\n";
    let folder = Folder::with(&[("m.drn", drn)]);
    let force = 2_f64.ln();
    for flags in ["", "--target gone"] {
        for model in with_exports(&folder, "m.drn", flags) {
            assert_eq!(long_run_pay(&folder, &model), "10");
            for (question, key, expected) in [
                ("--within 1", "/within/reward/value", 10.0 + 4.5 * (-2_f64).exp_m1()),
                ("--discount 1", "/reward/value", 10.0 / force - 9.0 / (2.0 + force)),
            ] {
                let json =
                    folder.run(&format!("solve {model} --reward pay {question} --json")).json();
                let earned = json.pointer(key).unwrap_or_else(|| panic!("{json}"));
                assert_close(earned.as_f64().unwrap(), expected, 1e-6);
            }
        }
    }
}

#[test]
fn an_ending_that_pays_in_longer_steps_is_refused_where_that_counts() {
    let text = "@type: DTMC\n@parameters\n\n@reward_models\nturns pay\n@nr_states\n2\n@nr_choices\n2\n@model\n\
        state 0 [1, 3] init\naction 0\n1 : 1\nstate 1 [2, 10]\naction 0\n1 : 1\n";
    let folder = Folder::with(&[("m.drn", text)]);
    assert_eq!(exact(&folder, "solve @m.drn --reward pay", "reward"), "3");
    for command in [
        "steady @m.drn --reward pay",
        "solve @m.drn --reward pay --within 5",
        "export @m.drn -o @copy.drn",
    ] {
        folder.run(command).assert_fails(2, &["pays in steps of 2 turns"]);
    }
}
