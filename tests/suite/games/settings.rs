//! Dotted keys and ranges.

use crate::support::run;

const BOARD: &str = "goal = 10\ndie = '+step'\nconstants = { step = 1 }\njumps = { 2 = 4, 5 = 6 }\ncells = { 7-9 = 'skip' }";

fn turns(settings: &[&str]) -> f64 {
    let flags = settings.iter().flat_map(|setting| ["--set", setting]);
    run(&Vec::from_iter(["solve", "-", "--json"].into_iter().chain(flags)), BOARD).json()["expected_turns"]["value"].as_f64().unwrap()
}

#[test]
fn a_dotted_key_changes_one_entry() {
    assert_eq!(turns(&[]), 10.0);
    assert_eq!(turns(&["jumps.2=3"]), 11.0);
    assert_eq!(turns(&["jumps.2="]), 12.0);
    assert_eq!(turns(&["cells.8=+1"]), 7.0);
    assert_eq!(turns(&["cells.1-2=stay", "constants.step=2"]), 6.0);
    assert_eq!(turns(&["endings.'cell >= 4'=early"]), 2.0);
    run(&["solve", "-", "--set", "constants.stop=2"], BOARD)
        .assert_fails(2, &["constants.stop=2", "no constant"]);
    run(&["solve", "-", "--set", "step=2"], BOARD).assert_fails(2, &["constants.step"]);
    run(&["solve", "-", "--set", "jumps.3=11"], BOARD)
        .assert_fails(2, &["in the setting jumps.3=11: cell 11 is off"]);
    assert!(
        run(&["solve", "-", "--set", "jumps={2=3}"], BOARD)
            .stderr
            .starts_with("note: the setting jumps={2=3} replaces all")
    );
}

#[test]
fn a_range_is_each_of_its_values() {
    let values = |list: &str| {
        let sweep = run(&["sweep", "-", "--vary", list, "--players", "2"], "goal = 1").stdout;
        assert!(sweep.contains("seat_1,seat_2"), "{sweep}");
        Vec::from_iter(sweep.lines().skip(1).map(|row| row.split(',').next().unwrap().to_owned()))
            .join(" ")
    };
    assert_eq!(values("goal=9..11,20,2..1"), "9 10 11 20 2 1");
    assert_eq!(values("die=d9..d11"), "d9 d10 d11");
    assert_eq!(values("die=1d6..3d6"), "1d6 2d6 3d6");
    run(&["sweep", "-", "--vary", "die=d4..2d6"], "goal = 1").assert_fails(2, &["has a range"]);
}

#[test]
fn only_a_choice_is_told_with_or() {
    let effects = run(&["sweep", "-", "--each-effect"], "goal = 9\nminimize = 'turns'\n[cells]\n2 = ['+1', '-1']\n4.choose = { up = '+2', rest = 'stay' }").stdout;
    assert!(
        effects.contains("at random: +1 | -1") && effects.contains("choose: up or rest"),
        "{effects}"
    );
}
