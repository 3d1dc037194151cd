//! What `export` writes, and what it leaves alone.

use super::{Folder, fraction, piped, summary};

#[test]
fn a_small_board_in_each_format() {
    let board = "goal = 2\nstart = 1\ndie = { '+1' = 1, 'stay' = 2 }";
    let written = |format| piped(&format!("export - -o - --to {format}"), board).stdout;
    let (third, two_thirds) = ("0.33333333333333333", "0.66666666666666666");
    assert!(written("mtx").ends_with(&format!("\n2 2 3\n1 1 {two_thirds}\n1 2 {third}\n2 2 1\n")));
    assert_eq!(
        written("csv"),
        format!("from,to,probability\n1,1,{two_thirds}\n1,goal,{third}\ngoal,goal,1\n")
    );
    assert_eq!(
        written("drn"),
        "@type: DTMC\n@parameters\n\n@reward_models\nturns\n@nr_states\n2\n@nr_choices\n2\n@model\n\
        state 0 [1] init\n// \"1\"\n\taction 0\n\t\t0 : 2/3\n\t\t1 : 1/3\n\
        state 1 [0] \"goal\"\n// \"2\"\n\taction 0\n\t\t1 : 1\n"
    );
    assert!(
        written("dot")
            .contains("  0 -> 1 [label=\"1/3\"];\n  1 [label=\"2\\ngoal\", peripheries=2];\n")
    );

    let folder = Folder::with(&[("b.toml", board)]);
    assert_eq!(folder.run("export @b.toml -o @b.tra").status, 0);
    assert_eq!(folder.read("b.lab"), "0=\"init\" 1=\"deadlock\" 2=\"goal\"\n0: 0\n1: 2\n");
    assert_eq!(folder.read("b.srew"), "# Reward structure \"turns\"\n# State rewards\n2 1\n0 1\n");
    assert_eq!(folder.read("b.sta"), "(cell,part)\n0:(1,0)\n1:(2,0)\n");
}

#[test]
fn a_deadline_is_an_ending_of_the_matrix_over_turns() {
    let folder = Folder::with(&[("b.toml", "goal = 4\ndie = 'coin'")]);
    assert_eq!(folder.run("export @b.toml --within 3 -o @b.csv").status, 0);
    let solved = folder.run("solve @b.csv --exact --json");
    assert_eq!(summary(&solved), "0:0: 11/4; goal=7/8 out of time=1/8");
}

#[test]
fn rewards_are_kept_or_their_loss_is_told() {
    let folder = Folder::with(&[
        ("m.tra", "3 3\n0 0 2/3\n0 1 1/3\n1 2 1\n"),
        ("m.trew", "# Reward structure \"net gain\"\n3 2\n0 0 -1\n1 2 1/7\n"),
    ]);
    for format in ["tra", "drn"] {
        let export = folder.run(&format!("export @m.tra -o @out.{format}"));
        assert!(export.stderr.contains("written as \"net_gain\""), "{export:?}");
        let json =
            folder.run(&format!("solve @out.{format} --exact --json --reward net_gain")).json();
        assert_eq!((fraction(&json["reward"]), fraction(&json["expected_turns"])), ("-13/7", "4"));
    }
    assert!(folder.run("export @m.tra -o @out.mtx").stderr.contains("rewards are left out"));
}

#[test]
fn names_stay_text() {
    let chain =
        "from,to,p\n=1+1,@SUM(A1),1/4\n=1+1,\"x\"\" ]; \\N&lt;\",1/4\n=1+1,init,1/4\n=1+1,-3,1/4\n";
    let written = |format| piped(&format!("export - --format csv -o - --to {format}"), chain);
    assert!(written("csv").stdout.contains("\n'=1+1,'@SUM(A1),0.25\n"));
    assert!(written("csv").stdout.ends_with("\n-3,-3,1\n"));
    assert!(written("dot").stdout.contains(r#"[label="x\" ]; \\N&amp;lt;", peripheries=2]"#));
    let drn = written("drn");
    assert!(drn.stdout.starts_with("// firstpass label _SUM_A1_ is \"@SUM(A1)\"\n"), "{drn:?}");
    assert!(drn.stdout.contains("label x______N_lt_ is \"x' ]; \\N&lt;\"\n"), "{drn:?}");
    assert!(
        drn.stdout.contains("[0] \"x______N_lt_\"\n") && drn.stdout.contains("[0] \"init_\"\n")
    );
    assert!(drn.stderr.contains("cannot hold the name"), "{drn:?}");
    assert!(piped("states - --format csv", chain).stdout.contains("\n'=1+1,1,1,0.25,"));
}

#[test]
fn a_probability_below_doubles_is_written_in_full_with_a_warning() {
    let export = piped("export - --format csv -o - --to mtx", "a,a,1\na,b,2.5e-700\n");
    assert!(export.stdout.contains("\n1 2 2.5e-700\n") && export.stderr.contains("below 1e-307"));
}

#[test]
fn what_whole_turns_cannot_say_is_refused() {
    let chain = |turns| {
        format!(
            "@type: DTMC\n@reward_models\nturns\n@nr_states\n2\n@model\nstate 0 [{turns}]\n1 : 1\nstate 1\n1 : 1\n"
        )
    };
    let export = |turns| piped("export - --format drn -o - --to mtx", &chain(turns));
    export("1/2").assert_fails(2, &["lasts 1/2 turns", ".drn"]);
    export("0").assert_fails(2, &["takes no turn", ".drn"]);
    export("1e18").assert_fails(3, &[".drn"]);
    let dense = "goal = 3000\ndie = [1, '+2, again']";
    piped("export - -o - --to csv --max-memory 20M", dense)
        .assert_fails(3, &["parts of each turn", ".drn"]);
}

#[test]
fn a_failure_leaves_existing_files_whole() {
    let folder = Folder::with(&[
        ("b.toml", "goal = 3"),
        ("long.csv", "a,b,1\nb,c,1e-9000\nb,d,3e9000\n"),
        ("out.drn", "precious"),
        ("old.tra", "precious"),
        ("old.trew", "4 0\n"),
    ]);
    folder.run("export @long.csv --weights -o @out.drn").assert_fails(2, &["out.drn", "digits"]);
    folder
        .run("export @b.toml -o @old.tra")
        .assert_fails(2, &["old.trew", "would be read as a reward"]);
    folder.run("export @b.toml -o @nowhere/out.csv").assert_fails(2, &["cannot write"]);
    folder.run("export @b.toml -o @b.toml").assert_fails(2, &["must end in .mtx"]);
    assert_eq!([folder.read("out.drn"), folder.read("old.tra")], ["precious"; 2]);
    assert_eq!(folder.0.path().read_dir().unwrap().count(), 5);
}

#[test]
fn an_export_names_the_labels_that_it_leaves_out() {
    let text = "@type: DTMC\n@nr_states\n2\n@model\nstate 0 init busy\naction 0\n1 : 1\nstate 1 done\naction 0\n1 : 1\n";
    let run = super::piped("export - --format drn -o - --to drn --target done", text);
    assert!(run.stderr.contains("left out: \"busy\";"), "{run:?}");
}

#[test]
#[cfg(unix)]
fn an_export_has_more_rewards_than_file_handles() {
    let names = String::from_iter((1..=400).map(|reward| format!("r{reward} ")));
    let amounts = Vec::from_iter(1..=400);
    let drn = format!(
        "@type: DTMC\n@reward_models\n{names}\n@nr_states\n2\n@model\nstate 0 {amounts:?}\n1 : 1\nstate 1\n1 : 1\n"
    );
    let folder = Folder::with(&[("m.drn", &drn)]);
    let export = std::process::Command::new("sh")
        .args(["-c", "ulimit -n 200 && exec \"$@\"", "sh", env!("CARGO_BIN_EXE_firstpass")])
        .args(["export", &folder.path("m.drn"), "-o", &folder.path("m.tra")])
        .output();
    assert!(export.as_ref().unwrap().status.success(), "{export:?}");
    // There is one for the turns, and there are .drn, .tra, .lab and .sta.
    assert_eq!(std::fs::read_dir(folder.path("")).unwrap().count(), 405);
    let json = folder.run("solve @m.tra --exact --json --reward r399").json();
    assert_eq!(fraction(&json["reward"]), "399");
}
