//! Games whose values are published, or have a closed form.

use std::time::Duration;

use firstpass::{Method, Options, Status, compare, solve, steady};

use crate::support::{assert_close, assert_encloses, board, by, example, run, solved};

#[test]
fn the_bundled_games_have_their_published_values() {
    let mut options = Options::default();
    options.check = true;
    for (name, optimum) in [
        ("optional-ladders", 15.904759293881),
        ("roulettes", 215.913355350494),
        ("pig", 12.545232351955),
        ("orchard", 0.768496932619),
    ] {
        let solution = solve(&example(name), &options).unwrap();
        assert_close(solution.optimum.unwrap().value(), optimum, 1e-12);
        let check = solution.check.unwrap();
        assert!(
            check.agrees
                && check.differences.iter().any(|difference| difference.quantity == "optimum"),
            "{name}"
        );
    }
    options.request.players = Some(2);
    let holding = solve(&example("pig-hold-at"), &options).unwrap();
    assert_close(holding.expected_turns.value(), 12.636769490454, 1e-12);
    assert_close(holding.players.unwrap()[0], 0.534698326165, 1e-11);
    let shares = steady(&example("monopoly"), &Options::default()).unwrap();
    for (cell, share) in [("0", 0.030961230334), ("24", 0.031857662867), ("10", 0.062195146820)] {
        assert_close(shares.share(cell).unwrap().value(), share, 1e-10);
    }
}

#[test]
fn classic_games_have_their_closed_forms() {
    let exact = |text: &str, pick: fn(firstpass::Solution) -> firstpass::Quantity| {
        pick(solve(&board(text), &by(Method::Exact)).unwrap()).exact().unwrap().to_string()
    };
    let craps = "counters = { point = 10, result = 2 }\ndie = '2d6'\n\
        move = { if = 'point == 0', then = 'point = roll, result = (roll == 7 or roll == 11) + 2 * (roll < 4 or roll == 12)', else = 'result = (roll == point) + 2 * (roll == 7)' }\n\
        endings = { 'result == 1' = 'win', 'result == 2' = 'lose' }";
    assert_eq!(exact(craps, |solution| solution.endings[0].1.clone()), "244/495");
    let coupons = "counters = { seen = 6 }\ndie = { 'seen += 1' = '6 - seen', stay = 'seen' }\nendings = { 'seen == 6' = 'all' }";
    assert_eq!(exact(coupons, |solution| solution.expected_turns), "147/10");
    let three_rolls = "counters = { rolls = 3 }\ntotals = ['prize']\nmaximize = 'prize'\nendings = { 'rolls == 3' = 'done' }\n\
        move = { choose = { keep = 'prize += roll, rolls = 3', pass = 'rolls += 1' } }";
    assert_eq!(exact(three_rolls, |solution| solution.optimum.unwrap()), "14/3");
    // Bold play is best in an unfair game (Dubins and Savage): from 3 of 4, p + (1 - p) p.
    let bets = "goal = 4\nstart = 3\nmaximize = 'goal'\nconstants = { p = '2/5' }\nendings = { 0 = 'ruin' }\n\
        [die.choose]\ntimid = { '+1' = 'p', '-1' = '1 - p' }\nbold = { '+min(cell, 4 - cell)' = 'p', '-min(cell, 4 - cell)' = '1 - p' }\nwait = 'stay'";
    assert_eq!(exact(bets, |solution| solution.optimum.unwrap()), "16/25");
}

#[test]
fn expressions_follow_python() {
    let cases = [
        ("-7 // 2", -4.0),
        ("-7 % 3", 2.0),
        ("7 % -3", -2.0),
        ("-2 * 3 + 1", -5.0),
        ("not 1 == 2", 1.0),
        ("3 > 2 > 2", 0.0),
        ("0.1 + 0.2 == 0.3", 1.0),
        ("0 and 1 / 0", 0.0),
        ("1 or 0 and 0", 1.0),
        ("min(3, abs(-2), 5) - max(1, 1 / 2)", 1.0),
        ("(7 / 2) // (1 / 3)", 10.0),
        ("4e18 * 4e18 / 16e36", 1.0),
    ];
    for (text, value) in cases {
        // The second form cannot be folded while the file is read.
        for text in
            [text.to_owned(), text.replace(" 1 ", " (cell + 1) ").replace(" 2", " (cell + 2)")]
        {
            let total = solved(&format!("goal = 1\ntotals = ['x']\ndie = '+1, x += {text}'"))
                .total("x")
                .unwrap()
                .value();
            assert_eq!(total, value, "{text}");
        }
    }
}

#[test]
fn a_long_row_of_free_loops_does_not_stall_the_player() {
    let text = "goal = 30000\nstart = 10000\nmaximize = 'goal'\nendings = { 0 = 'ruin' }\ndie.choose = { wait = 'stay', bet = ['+1', '-1'] }";
    let solution = solved(text);
    assert_encloses(&solution.optimum.unwrap(), 1.0 / 3.0);
    assert_encloses(&solution.expected_turns, 2e8);
}

#[test]
fn every_method_finds_the_optimum_and_the_totals() {
    let comparison =
        compare(&example("roulettes"), &Options::default(), Duration::from_secs(600)).unwrap();
    for trial in comparison.methods.iter().filter(|trial| trial.method != Method::Transfer) {
        assert_eq!(trial.status, Status::Ok, "{trial:?}");
        assert_close(trial.optimum.as_ref().unwrap().value(), 215.913355350494, 1e-2);
    }
}

#[test]
fn results_are_by_cell_or_by_state() {
    let text = "goal = 2\ncounters = { n = 1 }\ndie = ['+1', '+1, n = 1']";
    assert_eq!(
        run(&["states", "-"], text).stdout,
        "state,expected_turns,turns_spent,p_goal\n0,2,1,1\n1,1,1,1\n2,0,0,1\n"
    );
    let apart = run(&["states", "-", "--by-state", "--exact"], text).stdout;
    assert_eq!(
        apart,
        "state,n,expected_turns,turns_spent,p_goal\n0,0,2,1,1\n1,0,1,1/2,1\n1,1,1,1/2,1\n2,0,0,0,1\n2,1,0,0,1\n"
    );
    assert_eq!(
        run(&["steady", "-", "--by-state", "--exact", "--json"], text).json()["steady"]["2 n=1"]["exact"],
        "3/4"
    );
    let unlike =
        run(&["states", "-"], "goal = 2\ncounters = { n = 2 }\ndie = ['+1, n = 2', '+1, n = 1']");
    assert!(
        unlike.stdout.contains("\n1,,1,\n") && unlike.stderr.contains("--by-state"),
        "{unlike:?}"
    );
}

#[test]
fn the_page_tells_the_play_in_words_or_in_a_picture() {
    let page = |name: &str| {
        run(&["report", &format!("examples/{name}.toml"), "-o", "-", "--players", "3"], "").stdout
    };
    let (ladders, pig) = (page("optional-ladders"), page("pig"));
    assert!(
        ladders.contains("<strong>decline</strong> at cell 20") && ladders.contains("Of 3 players")
    );
    assert!(pig.contains("The best choice in each state") && pig.contains(">pot<"));
    for page in [ladders, pig, page("orchard"), page("monopoly")] {
        roxmltree::Document::parse(page.trim_start_matches("<!DOCTYPE html>\n")).unwrap();
    }
}
