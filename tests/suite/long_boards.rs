//! Long boards, against short ones that are alike as far as the token gets.

use firstpass::{Key, Method, Options, Quantity, Request, Result, solve};

use crate::support::board;

fn chance(text: &str, turns: u64, options: &Options) -> Result<Quantity> {
    let mut request = Request::only(&[Key::Within]);
    request.within = Some(turns.into());
    Ok(solve(&board(text), &options.asking(request))?.within.unwrap().probability)
}

#[test]
fn a_long_board_is_answered_from_its_beginning() {
    let rules = [
        "endings = { 40 = 'pit' }\ncells = { 7 = 'skip 2', 9 = 'again', 30 = ['-9', 'goto 2'] }",
        "die = 'd40'\nendings = { 100-120 = 'pit' }",
        "die = [1, 2, '+3, again']\nendings = { 20 = 'pit' }",
    ];
    let mut precise = Options::default();
    precise.tolerance = 1e-17;
    for rules in rules {
        let long = chance(&format!("goal = 1e18\n{rules}"), 12, &precise).unwrap();
        let short = chance(&format!("goal = 900\n{rules}"), 12, &precise).unwrap();
        assert!(long.value() > 0.01 && long.relative_error(&short) < 1e-25, "{rules}");
    }
}

#[test]
fn a_far_goal_is_reached_exactly_or_not_at_all() {
    let exact = Options::default().with_method(Method::Exact);
    let leap = "goal = 1e18\ndie = 'coin'\njumps = { 2 = 999999999999999999 }";
    assert_eq!(chance(leap, 2, &exact).unwrap().exact().unwrap().to_string(), "1/2");
    assert!(chance(leap, 1, &exact).unwrap().is_zero());
    let last_hopeless_turn = 1_000_000_000_000_000_000 / 6;
    assert!(chance("goal = 1e18", last_hopeless_turn, &exact).unwrap().is_zero());
}

#[test]
fn the_part_that_is_compiled_grows_until_it_holds_the_game() {
    let board = "goal = 1e18\ndie = [1]\nendings = { 9000 = 'pit' }";
    assert_eq!(chance(board, u64::MAX, &Options::default()).unwrap().value(), 1.0);
}
