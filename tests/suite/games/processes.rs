//! Decision processes in the files of Storm and PRISM.

use std::fs;

use crate::support::run;

/// From state 0, `slow` takes 4 steps of cost 1 on average, and `fast` one of cost 5 that fails one time in ten.
const DRN: &str = "@type: MDP\n@parameters\n\n@reward_models\ncost\n@nr_states\n3\n@model\n\
    state 0 [0] init\n\taction slow [1]\n\t\t0 : 0.75\n\t\t1 : 0.25\n\taction 1 [5]\n\t\t1 : 0.9\n\t\t2 : 0.1\n\
    state 1 [0] done good\n\taction 0 [0]\n\t\t1 : 1\nstate 2 [0] done\n\taction 0 [0]\n\t\t2 : 1\n";

#[test]
fn each_format_gives_the_same_optima() {
    let folder = tempfile::tempdir().unwrap();
    let labels = "#DECLARATION\ninit done good\n#END\n0 init\n1 done good\n2 done\n";
    let lines = "0 1 1 0.9\n0 0 0 0.75 slow\n0 0 1 0.25 slow\n0 1 2 0.1\n1 0 1 1\n2 0 2 1\n";
    let rewards = "0 0 0 1\n0 0 1 1\n0 1 1 5\n0 1 2 5\n";
    let files = [
        ("a.drn", DRN.to_owned()),
        ("b.tra", format!("3 4 6\n{lines}")),
        ("c.tra", format!("mdp\n{lines}")),
        ("d.tra", "3 4 6\n0 0.75:0 0.25:1 slow\n0 0.9:1 0.1:2\n1 1:1\n2 1:2\n".to_owned()),
        ("b.trew", format!("# Reward structure \"cost\"\n3 4 4\n{rewards}")),
        ("c.cost.trans.rew", rewards.to_owned()),
        ("d.cost.trans.rew", rewards.to_owned()),
    ];
    files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    ["b.lab", "c.lab", "d.lab"]
        .iter()
        .for_each(|name| fs::write(folder.path().join(name), labels).unwrap());
    for (name, _) in &files[..4] {
        let path = folder.path().join(name).display().to_string();
        let optimum = |flag, name| {
            run(&["solve", &path, flag, name, "--exact", "--check", "--json"], "").json()["optimum"]
                ["exact"]
                .clone()
        };
        let optima = [
            optimum("--minimize", "cost"),
            optimum("--maximize", "cost"),
            optimum("--minimize", "turns"),
            optimum("--minimize", "good"),
        ];
        assert_eq!(optima, ["4", "5", "1", "9/10"], "{name}");
        assert_eq!(
            run(&["policy", &path, "--minimize", "cost", "--exact"], "").stdout,
            "state,choice,margin\n0,slow,1\n"
        );
        assert_eq!(
            run(&["policy", &path, "--maximize", "cost"], "").stdout,
            "state,choice,margin\n0,2,0.25\n"
        );
        run(&["solve", &path], "").assert_fails(2, &["no objective", "\"cost\""]);
    }
}

#[test]
fn an_export_keeps_the_choices_or_follows_the_best_play() {
    let folder = tempfile::tempdir().unwrap();
    for (board, objective, key) in
        [("roulettes", "yen", "optimum"), ("optional-ladders", "turns", "expected_turns")]
    {
        let board = format!("examples/{board}.toml");
        let truth = run(&["solve", &board, "--exact", "--json"], "").json();
        for extension in ["drn", "tra", "mtx"] {
            let path = folder.path().join(format!("{objective}.{extension}")).display().to_string();
            assert_eq!(run(&["export", &board, "-o", &path], "").status, 0);
            let (flags, key) = if extension == "mtx" {
                (&[][..], "expected_turns")
            } else {
                (&["--minimize", objective][..], key)
            };
            let again = run(&[&["solve", &path, "--exact", "--json"], flags].concat(), "").json();
            assert_eq!(
                (&again[key]["exact"], again.get("optimum").is_some()),
                (&truth[key]["exact"], extension != "mtx"),
                "{path}"
            );
        }
    }
}

#[test]
fn a_faulty_action_is_named() {
    let solve = |text: String| run(&["solve", "-", "--format", "drn", "--minimize", "turns"], text);
    solve(DRN.replace("0.9", "0.5"))
        .assert_fails(2, &["line 14", "state 0, action 1, sums to 0.6"]);
    solve(DRN.replace("\t\t0 : 0.75\n\t\t1 : 0.25\n", ""))
        .assert_fails(2, &["action 0 of state 0 has no transition"]);
    solve(DRN.replace("MDP", "DTMC")).assert_fails(2, &["line 13", "must be MDP"]);
}
