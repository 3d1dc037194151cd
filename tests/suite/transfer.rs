//! Boards too long to store, against closed forms; and shorter ones against the direct method.

use firstpass::{Method, Quantity, solve};
use proptest::prelude::*;

use crate::random_boards::{board_text, playable};
use crate::support::{assert_close, assert_encloses, board, by, run, seeded, solved};

#[track_caller]
fn assert_narrow(quantity: &Quantity, expected: f64) {
    assert_encloses(quantity, expected);
    assert!(quantity.relative_width().unwrap() < 1e-12);
}

#[test]
fn a_plain_board_of_the_largest_size() {
    let solution = solved("goal = 1e18");
    assert_eq!(solution.method, Method::Transfer);
    assert_narrow(&solution.expected_turns, 2e18 / 7.0);
    assert_close(solution.std_dev.value(), (1e18 * (35.0 / 12.0) / 3.5_f64.powi(3)).sqrt(), 1e-9);
}

#[test]
fn gamblers_ruin_on_a_trillion_cells() {
    let (n, k) = (1e12, 3e11);
    let ruin = |die: &str| {
        solved(&format!("goal = 1e12\nstart = 3e11\ndie = {die}\n[endings]\n0 = 'ruin'"))
    };
    let fair = ruin("[-1, 1]");
    assert_narrow(&fair.expected_turns, k * (n - k));
    assert_narrow(fair.ending("goal").unwrap(), 0.3);
    assert_close(
        fair.std_dev.value().powi(2),
        k * (n - k) * (k * k + (n - k) * (n - k)) / 3.0,
        1e-9,
    );
    // With odds of ten to one against, the goal has the chance 10^(k - n), and ruin takes 11 k / 9 turns.
    let unfair = ruin("{ '-1' = 10, '+1' = 1 }");
    assert_eq!(format!("{:.12}", unfair.ending("goal").unwrap()), "1e-700000000000");
    assert_narrow(&unfair.expected_turns, 11.0 * k / 9.0);
}

#[test]
fn riders_and_ranges_are_contracted() {
    // Each roll moves 7/2 on average, and costs the mean turns given here.
    for (rules, turns_per_roll) in [
        ("die = [1, 2, 3, 4, 5, '+6, again']", 5.0 / 6.0),
        ("die = ['+1, skip 3', 2, 3, 4, 5, 6]", 1.5),
        ("[cells]\n1-999999999999999999 = ['skip', 'stay']", 1.5),
    ] {
        assert_narrow(
            &solved(&format!("goal = 1e18\n{rules}")).expected_turns,
            turns_per_roll * 2e18 / 7.0,
        );
    }
}

#[test]
fn wide_dice_and_faces_that_go_to_a_cell_are_contracted() {
    let wide = solved("goal = 1e18\ndie = 'd40'");
    assert_narrow(&wide.expected_turns, 2e18 / 41.0);
    assert_close(wide.std_dev.value(), (1e18 * (1599.0 / 12.0) / 20.5_f64.powi(3)).sqrt(), 1e-9);
    // A run of n faces of chance 1/10 takes (10^n - 1) 10 / 9 turns.
    let run = "goal = 1e18\ndie = { '+1' = 1, 'goto 0' = 9 }";
    assert_eq!(format!("{:.12}", solved(run).expected_turns), "1.11111111111e1000000000000000000");
    assert_eq!(format!("{:.6}", solved(run).std_dev), "1.11111e1000000000000000000");
    // Each roll goes to the goal with chance 1/1000, long before the token could walk there.
    assert_narrow(&solved("goal = 1e18\nstart = 1e17\ndie = { '-2' = 500, '+3' = 499, 'goto 1000000000000000000' = 1 }").expected_turns, 1000.0);
}

#[test]
fn a_token_is_not_stuck_on_the_jumps_that_turn_it_back() {
    assert_eq!(solved("goal = 1e18\n[jumps]\n10-20 = 0").stuck.as_deref(), Some("0-9"));
}

#[test]
fn a_snake_over_a_huge_board() {
    // The token lands on the snake with chance 2/7, so it fails 2/5 times on average.
    let solution = solved("goal = 1e18\n[jumps]\n500000000000000000 = 0");
    assert_narrow(&solution.expected_turns, (0.4 * 5e17 + 1e18) * 2.0 / 7.0);
}

#[test]
fn a_huge_board_that_cannot_be_contracted_is_refused() {
    for text in ["goal = 1e18\ndie = [1, -1000]", "goal = 1e18\ndie = 'd100000'"] {
        run(&["solve", "-"], text).assert_fails(3, &["would need"]);
    }
    run(
        &["solve", "-"],
        "goal = 1e18\nchain = true\n[jumps]\n5000000000 = 7000000000\n7000000000 = 5000000000",
    )
    .assert_fails(2, &["line 4", "for ever"]);
}

#[test]
fn the_judge_rounds_huge_boards() {
    let judged = run(&["judge", "aeroplane"], "1000000000 0\n1000000000000000000 0\n");
    assert_eq!(judged.stdout, "285714286.1905\n285714285714285714.7619\n");
}

fn assert_overlap(a: &Quantity, b: &Quantity) {
    assert!(
        a.relative_error(b)
            <= a.relative_width().unwrap_or(0.0) + b.relative_width().unwrap_or(0.0),
        "{a:?} and {b:?}"
    );
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn transfer_and_direct_agree(text in board_text(100..3000, 6), range in prop::sample::select(&["", "'skip'", "['-2', 'again', '+1']", "['goto 20', 'stay', '+1']"][..])) {
        // A range of effects replaces the single ones in some cases.
        let lines = text.lines().map(|line| if line.starts_with("cells") && !range.is_empty() { format!("cells = {{ 9-98 = {range} }}") } else { line.to_owned() });
        let Some(board) = playable(&lines.collect::<Vec<_>>().join("\n")) else { return Ok(()) };
        let [transfer, direct] = [Method::Transfer, Method::Direct].map(|method| solve(&board.clone().into(), &by(method)).unwrap());
        assert_overlap(&transfer.expected_turns, &direct.expected_turns);
        assert_overlap(&transfer.never_probability, &direct.never_probability);
        transfer.endings.iter().zip(&direct.endings).for_each(|(a, b)| assert_overlap(&a.1, &b.1));
        transfer.expected_turns_if_finished.iter().zip(&direct.expected_turns_if_finished).for_each(|(a, b)| assert_overlap(a, b));
        assert_overlap(&transfer.std_dev, &direct.std_dev);
        prop_assert!(transfer.std_dev.relative_width() <= Some(1e-6));
        // A die of over 32 faces has states in each cell, so `direct` also names those that are left at once.
        let is_wide = text.contains("d33") || text.contains("d40");
        prop_assert_eq!(transfer.stuck.is_some(), direct.stuck.is_some());
        prop_assert!(is_wide || transfer.stuck == direct.stuck || transfer.stuck.is_some_and(|stuck| stuck.starts_with("among")));
    }

    #[test]
    fn the_judge_leaps_to_the_answer_of_the_explicit_matrix(goal in 2..5000_u64, flights in prop::collection::btree_map(1..5000_u64, 1..40_u64, 0..300)) {
        let flights: Vec<_> = flights.into_iter().filter(|&(from, _)| from < goal).map(|(from, length)| format!("{from} {}\n", goal.min(from + length.pow(from as u32 % 3)))).collect();
        let input = format!("{goal} {}\n{}", flights.len(), flights.concat());
        let line = |method| firstpass::judge::Judge::new(firstpass::judge::Problem::Aeroplane, input.as_bytes(), &by(method)).next().unwrap().unwrap().line;
        prop_assert_eq!(line(Method::Transfer), line(Method::Direct));
    }
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn a_crowded_forward_board_agrees_with_the_explicit_matrix(
        die in prop::sample::select(&["'d6'", "'2d6'", "'d20'", "[0, 1, 5]", "{ 2 = 1e-30, 3 = 1 }", "[1, 2, '+3, again']"][..]),
        overshoot in prop::sample::select(&["finish", "stay", "reroll", "bounce"][..]),
        effects in prop::sample::subsequence(&["'+7'", "'+900'", "'skip 2'", "'again'", "['+1', 'stay', '+30, skip']", "'+2, again'"][..], 1..4),
        (chain, start, gaps) in (any::<bool>(), 0..50_u64, prop::collection::vec(prop_oneof![1..4_u64, 1..90_u64, Just(300)], 1100)),
    ) {
        let mut cell = 50;
        let cells = gaps.iter().map(|gap| { cell += gap; format!("{cell} = {}\n", effects[cell as usize % effects.len()]) });
        let cells = String::from_iter(cells);
        let text = format!("goal = {}\nstart = {start}\ndie = {die}\novershoot = '{overshoot}'\nchain = {chain}\n[cells]\n{cells}", cell + 1 + start);
        let Some(board) = playable(&text) else { return Ok(()) };
        let [auto, direct] = [Method::Auto, Method::Direct].map(|method| solve(&board.clone().into(), &by(method)).unwrap());
        assert_overlap(&auto.expected_turns, &direct.expected_turns);
        assert_overlap(&auto.std_dev, &direct.std_dev);
        assert_overlap(&auto.finish_probability, &direct.finish_probability);
    }
}

#[test]
fn a_crowded_forward_board_is_solved_without_its_matrix() {
    // Each jump is 400 cells from the last, so it is met with chance 2/7 whatever came before.
    let jumps = String::from_iter((1..=5000).map(|k| format!("{} = {}\n", 400 * k, 400 * k + 70)));
    let mut options = by(Method::Transfer);
    options.budget = options.budget.with_memory(4_000_000);
    let solution = solve(&board(&format!("goal = 2000400\n[jumps]\n{jumps}")), &options).unwrap();
    assert_encloses(
        &solution.expected_turns,
        (2_000_400.0 - 5000.0 * 20.0) * 2.0 / 7.0 + 10.0 / 21.0,
    );
}

#[test]
fn a_check_and_a_deadline_work_on_a_huge_board() {
    let mut options = by(Method::Auto);
    options.request.within = Some(1.into());
    options.check = true;
    let solution =
        solve(&board("goal = 1e18\n[jumps]\n3 = 1000000000000000000"), &options).unwrap();
    assert_encloses(&solution.within.unwrap().probability, 1.0 / 6.0);
    assert!(solution.check.unwrap().agrees);
}

#[test]
fn many_far_jumps_on_a_huge_board() {
    // Snake k goes from k L back to (k - 1/2) L. Each is met with chance 2/7, so it is taken 2/5
    // times on average, and each time costs L/2 cells.
    let (snakes, length) = (99_u64, 10_u64.pow(16));
    let jumps: Vec<_> =
        (1..=snakes).map(|k| format!("{} = {}", k * length, k * length - length / 2)).collect();
    let separate = solved(&format!("goal = 1e18\n[jumps]\n{}", jumps.join("\n")));
    assert_narrow(&separate.expected_turns, (1e18 + 99.0 * 0.4 * 5e15) * 2.0 / 7.0);

    // If snake k goes back over the one before it, the time from passing one to passing the next obeys
    // t[k] = L + 2/5 (t[k - 1] + L), and all the snakes form one cycle.
    let jumps: Vec<_> =
        (2..=snakes).map(|k| format!("{} = {}", k * length, (k - 2) * length + 1000)).collect();
    let (mut last, mut cells) = (1e16, 2e16);
    for _ in 2..=snakes {
        last = 1e16 + 0.4 * (last - 1000.0 + 1e16);
        cells += last;
    }
    let joined = solved(&format!("goal = 1e18\n[jumps]\n{}", jumps.join("\n")));
    assert_close(joined.expected_turns.value(), cells * 2.0 / 7.0, 1e-12);
}
