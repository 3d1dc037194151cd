//! Rules that have no meaning are refused with their line, their cause and a state.

use crate::support::run;

#[test]
fn a_fault_has_its_line_its_cause_and_its_state() {
    let cases: [(&str, &[&str]); 16] = [
        ("die = '+lifes'", &["unknown name \"lifes\"", "did you mean \"lives\""]),
        ("die = '+gold'", &["gold is a total", "never read"]),
        ("die = '+1, gold = 2'", &["cannot be set"]),
        ("die = '+roll'", &["only inside `move`"]),
        ("move = 'd6'", &["cannot roll"]),
        ("die = '+1, lives -= 1, lives -= 1'", &["assigned twice"]),
        ("die = '+2 // lives, lives -= 1'", &["division by zero", "cell 3, lives = 0"]),
        ("move = '+roll / 2'", &["the move is 1/2, which is not whole", "roll = 1"]),
        ("die = '+1, lives = lives / 4'", &["lives is 1/2", "cell 0"]),
        ("die = 'goto cell + 6'", &["cell 12 is off the board", "at cell 6"]),
        ("die = { '+1, lives -= 1' = 'lives - 1/2' }", &["-1/2 is negative", "lives = 0"]),
        ("die = { '+1, lives -= 1' = 'lives' }", &["all weights are zero", "cell 2"]),
        (
            "die = { choose = ['again', 'lives -= 1, again'] }",
            &["a turn can go on for ever", "lives=0"],
        ),
        ("die = { if = 'lives = 0', then = '+1' }", &["write =="]),
        ("die = { if = 'lives', than = '+1' }", &["unknown key \"than\""]),
        ("minimize = 'time'", &["\"turns\", \"gold\", \"goal\""]),
    ];
    for (rule, fragments) in cases {
        let refusal = run(
            &["solve", "-"],
            format!(
                "goal = 9\ncounters.lives = {{ start = 2, max = 2 }}\ntotals = ['gold']\n{rule}"
            ),
        );
        refusal.assert_fails(2, &[fragments, &["line 4"]].concat());
    }
}

#[test]
fn choices_need_an_objective() {
    let text = "goal = 9\ntotals = ['gold']\ndie.choose = ['+1', '+2']";
    run(&["dist", "-"], text).assert_fails(2, &["\"turns\", \"gold\", \"goal\"", "--minimize"]);
    assert_eq!(
        run(&["solve", "-", "--maximize", "turns", "--exact", "--json"], text).json()["optimum"]["exact"],
        "9"
    );
}

#[test]
fn sizes_past_a_limit_are_refused() {
    let vast = "counters = { a = 1e9, b = 1e9 }\ndie = ['a += 1', 'b += 1']\nendings = { 'a < 0' = 'never' }";
    run(&["solve", "-", "--max-memory", "20M"], vast)
        .assert_fails(3, &["states so far", "a 0 to ", "b 0 to "]);
    for (expression, limit) in [
        ("(".repeat(60) + "1" + &")".repeat(60), "nesting"),
        ("1+".repeat(1500) + "1", "characters"),
        ("1e9999*".repeat(9) + "cell", "bits"),
    ] {
        run(&["solve", "-"], format!("goal = 9\ndie = '+{expression}'"))
            .assert_fails(3, &["line 2", limit]);
    }
}

/// Each round of the loop loses 1, so the best is to take the first step's gain and leave.
#[test]
fn a_loop_of_gains_and_losses_is_judged_by_its_average() {
    let mixed = "goal = 1\ntotals = ['x']\nmaximize = 'x'\ncounters.n = 1\ndie.choose = ['+1', { if = 'n', then = 'n = 0, x -= 2', else = 'n = 1, x += 1' }]";
    assert_eq!(run(&["solve", "-", "--exact", "--json"], mixed).json()["optimum"]["exact"], "1");
}

#[test]
fn a_slip_that_would_give_another_game_is_refused() {
    let duel = "players = 2\ncounters.hp.start = 9\nturn = ['rival.hp -= d6']\n";
    let cases = [
        ("endings.'rival.hp == 0' = 'Win'", "would count as a draw; write win"),
        ("endings.'rival.hp == 0' = 'seat1'", "write seat 1"),
        ("endings.'rival.hp == 0' = 'win'\nseats.2.start = 1", "no rule reads the cell"),
        ("goal = 9\nseats.2.goal = 12", "a seat has no goal of its own"),
        ("goal = 9\ncounters.debt.start = -2", "below its min of 0"),
        ("goal = 9\ncells.1 = '+hpd6'", "(n)d6"),
        ("goal = 9\n[cells.1.choose]\na = '+1'\nelse = '+5'", "beside `choose`"),
        ("endings.'rival.hp == 0' = 'P1_wins'", "no seat can win"),
        ("goal = 9\nendings.'hp == 0' = 'P2_wins'", "seat 1 or seat 2 for the winner"),
        ("endings.'rival.hp == 0' = 'KO'\ncells.0.choose = ['hp += 1', '+1']", "no seat can win"),
        ("endings.'rival.hp == 0 or 1' = 'win'", "the 1 after or is compared with nothing"),
        ("goal = 9\ncells.1 = { when = '(seat != 1 and 2)', do = '+1' }", "not in [7, 11]"),
    ];
    for (rule, fragment) in cases {
        run(&["solve", "-"], format!("{duel}{rule}")).assert_fails(2, &[fragment]);
    }
}

#[test]
fn a_reroll_of_an_earlier_step_is_refused() {
    let board = "goal = 4\novershoot = 'reroll'\ncounters.x = { start = 1, max = 6 }\nturn = ";
    let turns = [
        "['let r = d6', '+r']",
        "['let r = d6', { if = 'r == 1', then = '+1', else = '+5' }]",
        "['let r = d6', { if = 'r == 1', then = 'x = 1', else = 'x = 5' }, '+x']",
        "['x = d6', { if = 'x > 1', then = '+x', else = '+1' }]",
        "[['let r = 1', 'let r = 3'], 'let s = r + 1', 'goto cell + s']",
    ];
    for turn in turns {
        run(&["solve", "-"], format!("{board}{turn}")).assert_fails(2, &["line 2", "go back"]);
    }
    // From k cells away the die has k faces, so the turns are the harmonic number 25/12.
    let found = run(&["solve", "-", "--exact"], format!("{board}['+d6', '+x - 1']"));
    assert!(found.stdout.contains("25/12"), "{}", found.stdout);
}

#[test]
fn a_game_that_ends_within_its_first_turn_surely_meets_a_deadline() {
    let text = "maximize = 'g'\ntotals = ['g']\n\
                die.choose = ['g += 1, end stop', ['g += 1, again', 'end bust', 'end bust']]";
    let within = &run(&["solve", "-", "--within", "3", "--json"], text).json()["within"];
    assert_eq!(within["probability"]["lower"], 1.0);
}
