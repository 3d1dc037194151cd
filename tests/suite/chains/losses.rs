//! No command loses its input, or drops a part of it unsaid.

use std::fs::{self, File};

use super::{Folder, piped, summary};
use crate::support::program;

const CHAIN: &str = "from,to,p\na,a,0.5\na,b,0.5\n";
const PAID: [(&str, &str); 3] =
    [("m.tra", "2 1\n0 1 1\n"), ("m.lab", "0=\"won\"\n1: 0\n"), ("m1.srew", "2 1\n0 5\n")];

#[cfg(unix)]
#[test]
fn no_path_or_link_leads_back_to_the_input() {
    let folder = Folder::with(&[("c.csv", CHAIN)]);
    fs::create_dir(folder.path("a")).unwrap();
    fs::hard_link(folder.path("c.csv"), folder.path("hard.csv")).unwrap();
    for link in ["soft.csv", "out.lab"] {
        std::os::unix::fs::symlink("c.csv", folder.path(link)).unwrap();
    }
    for command in ["export", "report"] {
        for output in ["c.csv", "./a/../c.csv", "hard.csv", "soft.csv", "out.tra"] {
            folder
                .run(&format!("{command} @c.csv -o @{output}"))
                .assert_fails(2, &["its own input"]);
        }
        let path = folder.path("c.csv");
        let mut redirected = program(&[command, "-", "--format", "csv", "-o", &path]);
        let refusal = redirected.stdin(File::open(&path).unwrap()).output().unwrap();
        assert!(String::from_utf8(refusal.stderr).unwrap().contains("its own input"));
    }
    assert_eq!(folder.read("c.csv"), CHAIN);
}

#[test]
fn the_siblings_of_a_model_are_safe() {
    let folder =
        Folder::with(&[&PAID[..], &[("m.txt", PAID[0].1), ("b.toml", "goal = 2")]].concat());
    for command in [
        "report @m.tra -o @m.lab",
        "export @m.tra -o @m1.srew --to csv",
        "export @m.tra -o @m1.tra",
        "export @m.tra -o @m.out --to tra",
        "export @m.txt --format tra -o @m.tra",
    ] {
        folder.run(command).assert_fails(2, &["its own input"]);
    }
    folder.run("export @b.toml -o @m1.tra").assert_fails(2, &["m1.srew", "another .tra file"]);
    folder.run("export @b.toml -o @m.out --to tra").assert_fails(2, &["m.tra: this model"]);
    folder.run("export @b.toml -o @b.csv.gz --to csv").assert_fails(2, &["not compressed"]);
    PAID.iter().for_each(|(name, text)| assert_eq!(folder.read(name), *text));
    for _ in 0..2 {
        assert_eq!(folder.run("export @b.toml -o @b.tra").status, 0);
    }
}

#[test]
fn every_export_without_the_rewards_says_so() {
    let folder = Folder::with(&PAID);
    for (flags, loses) in
        [("csv", true), ("mtx", true), ("dot", true), ("drn --within 2", true), ("drn", false)]
    {
        let export = folder.run(&format!("export @m.tra -o - --to {flags}"));
        assert_eq!((export.status, export.stderr.contains("rewards are left out")), (0, loses));
    }
}

#[test]
fn an_ending_called_out_of_time_keeps_its_name() {
    let board = "goal = 3\ndie = [1, 1, 2]\n[endings]\n2 = 'out of time'";
    let folder = Folder::with(&[("b.toml", board)]);
    for format in ["csv", "tra", "drn"] {
        assert_eq!(folder.run(&format!("export @b.toml --within 1 -o @b.{format}")).status, 0);
        let solved = summary(&folder.run(&format!("solve @b.{format} --exact --json")));
        assert!(
            solved.contains("out of time=1/3") && solved.contains("out of time'=2/3"),
            "{solved}"
        );
    }
}

#[test]
fn hopeless_work_is_refused_before_it_begins() {
    let export = |board| piped("export - --within 1e18 -o - --to mtx", board);
    for board in ["goal = 9\novershoot = 'stay'", "goal = 9\n[jumps]\n8 = 1", "goal = 9\ndie = [0]"]
    {
        export(board).assert_fails(3, &["writing out 1000000000000000000 turns", "fewer turns"]);
    }
    assert_eq!(export("goal = 9").status, 0);
    piped("solve -", "goal = 9\ndie = '1000d1000'").assert_fails(3, &["1000d1000", "fewer dice"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_killed_export_leaves_nothing_behind() {
    let folder = Folder::with(&[("b.toml", "goal = 20000"), ("b.tra", "precious")]);
    let pipe = folder.path("b.sta");
    assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    // The last sibling is a pipe, so the export waits for it with the other files written.
    let arguments = ["export", &folder.path("b.toml"), "-o", &folder.path("b.tra")];
    let mut export = program(&arguments).spawn().unwrap();
    let _unread = File::open(&pipe).unwrap();
    export.kill().unwrap();
    assert_eq!(export.wait().unwrap().code(), None);
    assert_eq!(
        (folder.0.path().read_dir().unwrap().count(), &*folder.read("b.tra")),
        (3, "precious")
    );
}
