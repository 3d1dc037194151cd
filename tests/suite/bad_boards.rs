//! Bad board files get a status, a line and a cause.

use crate::support::run;

#[test]
fn mistakes_are_refused_with_their_line_and_cause() {
    for (text, line, fragments) in [
        ("goal = 9\novershot = 'stay'", 2, &["unknown key", "\"overshoot\""][..]),
        ("goal = 9\n[jump]\n1 = 2", 2, &["\"jumps\""]),
        ("goal = 9\novershoot = 'bounse'", 2, &["\"bounce\""]),
        ("goal = 9\n[snakes]\n5 = 2", 2, &["go under [jumps]"]),
        ("goal = 9\ncolour = 'red'", 2, &["the keys are name, goal"]),
        ("die = 'd6'", 1, &["goal = N"]),
        ("[jumps]\n1 = 2\ngoal = 9", 3, &["move it above"]),
        ("goal = 9\nring = 9", 2, &["not both"]),
        ("goal = -1", 1, &["whole number"]),
        ("goal = 2.5", 1, &["whole number"]),
        ("ring = 0", 1, &["from 1 up"]),
        ("goal = 9\nstart = 10", 2, &["off the board"]),
        ("goal = 9\n[jumps]\n\n10 = 2", 4, &["cell 10 is off the board"]),
        ("goal = 9\n[jumps]\n1 = 99", 3, &["cell 99 is off the board"]),
        ("goal = 9\n[cells]\n1 = 'goto 10'", 3, &["off the board"]),
        ("goal = 9\n[cells]\n5-2 = 'skip'", 3, &["runs backward"]),
        (
            "goal = 9\n[jumps]\n3 = 5\n[cells]\n2-4 = 'skip'",
            5,
            &["cell 3 is given twice", "line 3"],
        ),
        ("goal = 9\n[jumps]\n3 = 5\n3 = 6", 4, &["given twice"]),
        ("goal = 9\n[jumps]\n3 = 5\n03 = 6", 4, &["given twice"]),
        ("goal = 9\n[cells]\n1 = +3", 3, &["\"+3\"", "[jumps]"]),
        ("goal = 9\n[cells]\n1 = '3'", 3, &["\"+3\"", "[jumps]"]),
        ("goal = 9\n[cells]\n1 = ['skip',\n 3]", 4, &["\"+3\"", "[jumps]"]),
        ("goal = 9\n[jumps]\n1 = +3", 3, &["\"+3\"", "[jumps]"]),
        ("goal = 9\n[jumps]\n5 = -3", 3, &["\"-3\"", "[jumps]"]),
        ("goal = 9\ndie = { '+1' = -1, '+2' = 2 }", 2, &["negative"]),
        ("goal = 9\ndie = { '+1' = 0 }", 2, &["all weights are zero"]),
        ("goal = 9\ndie = { '+1' = nan }", 2, &["not a number"]),
        ("goal = 9\ndie = { '+1' = '1/0' }", 2, &["divides by zero"]),
        ("goal = 9\ndie = []", 2, &["empty"]),
        ("goal = 9\ndie = 'd0'", 2, &["not a die"]),
        ("goal = 9\ndie = ['+1, +2']", 2, &["two moves"]),
        ("goal = 9\n[cells]\n1 = 'skip, again'", 3, &["two riders"]),
        ("goal = 9\n[cells]\n1 = 'fly'", 3, &["not an action"]),
        ("goal = 9\nchain = true\n[jumps]\n3 = 5\n5 = 3", 4, &["3 -> 5 -> 3"]),
        ("goal = 9\ndie = ['again']", 2, &["0 -> 0"]),
        ("goal = 9\ndie = [1]\n[cells]\n2 = '-1, again'", 4, &["1 -> 1"]),
        ("goal\u{a0}= 9", 1, &["plain spaces"]),
        ("goal = 9\ndie = \u{201c}d6\u{201d}", 2, &["straight quotes"]),
        ("```toml\ngoal = 9\n```", 1, &["```toml"]),
        ("goal = 9\nname = \"open", 2, &["not valid TOML"]),
    ] {
        let refusal = run(&["solve", "-"], text);
        refusal.assert_fails(2, &[&format!("standard input, line {line}:")]);
        refusal.assert_fails(2, fragments);
        assert_eq!(refusal.stdout, "");
    }
}

#[test]
fn sizes_past_a_limit_get_status_3() {
    for text in [
        "goal = 1000000000000000001",
        "goal = 99999999999999999999999999999999999999999999",
        "goal = 1e999999999999",
        "goal = 9\ndie = '999999999d999999999'",
        "goal = 9\ndie = 'd1000001'",
        "goal = 9\ndie = { '+1' = '1e999999999999' }",
        "goal = 9\n[cells]\n1 = 'skip 99999999999999999999'",
    ] {
        run(&["solve", "-"], text).assert_fails(3, &["line"]);
    }
    let arguments = ["solve", "-", "--method", "direct", "--max-memory", "10M"];
    run(&arguments, "goal = 1000000").assert_fails(3, &["would need about", "--max-memory"]);
}

#[test]
fn a_bad_setting_is_named() {
    let with = |setting| run(&["solve", "examples/aeroplane.toml", "--set", setting], "");
    with("dye=d8").assert_fails(2, &["setting dye=d8", "\"die\""]);
    with("die=[1,").assert_fails(2, &["setting die=[1,", "TOML"]);
    with("die=eight").assert_fails(2, &["setting die=eight", "not a die"]);
    with("goal=3").assert_fails(2, &["aeroplane.toml, line 6", "off the board"]);
    with("goal").assert_fails(2, &["KEY=VALUE"]);
}

#[test]
fn unreadable_input_is_named() {
    run(&["solve", "no-such-board.toml"], "").assert_fails(2, &["no-such-board.toml"]);
    run(&["solve", "-"], b"goal = 9\nname = 'G\xe4nse'").assert_fails(2, &["line 2", "UTF-8"]);
    run(&["solve", "-"], format!("goal = 9\ndie = {}", "[".repeat(100_000)))
        .assert_fails(3, &["line 2"]);
}

#[test]
fn a_board_too_large_to_parse_is_refused_before_that() {
    let jumps: String = (1..20_000).map(|cell| format!("{cell} = 0\n")).collect();
    let text = format!("goal = 20000\n[jumps]\n{jumps}");
    for command in [&["solve", "-"][..], &["sweep", "-", "--each-effect"]] {
        let refusal = run(&[command, &["--max-memory", "2M"]].concat(), &text);
        refusal.assert_fails(3, &["reading the board", "--max-memory"]);
    }
    let refusal = run(&["solve", "-", "--max-memory", "100G"], vec![b'x'; 128_000_001]);
    refusal.assert_fails(3, &["128 MB", "--format"]);
}

#[test]
fn percentages_that_do_not_sum_to_100_get_one_warning() {
    let die = "goal = 2\ndie = { '+1' = '60%', '+2' = '30%' }";
    let effect = "goal = 9\n[cells]\n3 = { skip = '50%', stay = '50.5%' }";
    for (text, warning) in [
        (die, "line 2: the percentages sum to 90%"),
        (effect, "line 3: the percentages sum to 100.5%"),
    ] {
        for command in ["solve -", "dist -", "states -", "sweep - --vary start=0,1"] {
            let answer = run(&Vec::from_iter(command.split(' ')), text);
            assert_eq!(
                (answer.status, answer.stderr.matches(warning).count()),
                (0, 1),
                "{answer:?}"
            );
        }
    }
    let solved = run(&["solve", "-", "--exact", "--json"], die);
    assert_eq!(solved.json()["expected_turns"]["exact"], "5/3");
    assert_eq!(run(&["solve", "-"], die.replace("30", "40")).stderr, "");
}

#[test]
fn inline_choices_are_nested_up_to_a_limit() {
    let solve = |depth| {
        let die = (0..depth).fold("'+1'".to_owned(), |rule, _| format!("{{ choose = [{rule}] }}"));
        run(&["solve", "-", "--json"], format!("goal = 3\nminimize = 'turns'\ndie = {die}"))
    };
    assert_eq!(solve(40).json()["expected_turns"]["value"], 3.0);
    solve(41).assert_fails(3, &["line 3", "limit of 80 levels"]);
}
