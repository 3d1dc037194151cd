//! On random boards with counters, totals, conditions and choices, the compiler and the DP agree.

use firstpass::{Board, Budget, ErrorKind, Method, solve};
use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::sample::select;

use crate::random_boards::{board_text, playable};
use crate::support::{by, seeded};

fn action(in_move: bool) -> impl Strategy<Value = String> {
    let motions = [
        "+1",
        "+2",
        "+3",
        "+a+1",
        "-b",
        "goto a % 3",
        "stay",
        "+max(a, b) - 1",
        "+roll",
        "+roll * (1 + double)",
    ];
    let changes = [
        "",
        "",
        ", a += 1",
        ", b -= 1",
        ", a = b, b = a",
        ", a = cell // 2",
        ", gold += cell/3",
        ", gold += 1, b += 2",
    ];
    let riders = ["", "", "", "", ", again", ", skip", ", skip a"];
    let parts = (
        select(motions[..if in_move { 10 } else { 8 }].to_vec()),
        select(changes.to_vec()),
        select(riders.to_vec()),
    );
    parts.prop_map(|(motion, change, rider)| format!("'{motion}{change}{rider}'"))
}

fn rule(in_move: bool) -> impl Strategy<Value = String> {
    let dice =
        select(&["'d3'", "'2d2'", "'d2+d3-2'", "'-coin'", "[1, 2, 4]"][..]).prop_map(str::to_owned);
    let leaf = if in_move {
        action(true).boxed()
    } else {
        prop_oneof![3 => action(false), 1 => dice].boxed()
    };
    leaf.prop_map(|leaf| leaf.replace("[1, 2, 4]", "[{ do = 1 }, { do = 4 }]")).prop_recursive(3, 10, 3, |inner| {
        let (condition, weight) = (select(&["a > b", "cell % 2", "not a or b == 2", "0 < b < 3"][..]), select(&["1", "0.3", "'a'", "'1/(1 + b)'"][..]));
        prop_oneof![
            3 => (inner.clone(), vec((weight, inner.clone()), 0..3)).prop_map(|(first, others)| {
                format!("[{first}{}]", others.iter().map(|(weight, rule)| format!(", {{ weight = {weight}, do = {rule} }}")).collect::<String>())
            }),
            2 => (condition, inner.clone(), inner.clone()).prop_map(|(condition, then, other)| format!("{{ if = '{condition}', then = {then}, else = {other} }}")),
            1 => vec(inner, 1..3).prop_map(|options| format!("{{ choose = [{}] }}", options.join(", "))),
        ]
    })
}

pub fn game_text() -> impl Strategy<Value = String> {
    let keys = (
        select(&["goal = 9", "goal = 6", "ring = 7"][..]),
        select(&["finish", "stay", "bounce", "reroll"][..]),
        select(
            &[
                "minimize = 'turns'",
                "maximize = 'full'",
                "minimize = 'full'",
                "minimize = 'gold'",
                "maximize = 'gold'",
            ][..],
        ),
        any::<bool>(),
    );
    let rules = (
        rule(false),
        rule(false),
        prop::option::of(rule(true)),
        btree_map(0..7, rule(false), 0..4),
    );
    (keys, rules).prop_map(|((track, overshoot, objective, chain), (first, second, motion, cells))| {
        let motion = motion.map(|rule| format!("move = {rule}\n")).unwrap_or_default();
        let cells: String = cells.iter().map(|(cell, rule)| format!("{cell} = {rule}\n")).collect();
        format!(
            "{track}\novershoot = '{overshoot}'\n{objective}\nchain = {chain}\ncounters = {{ a = 3, b = {{ start = 1, max = 3 }} }}\n\
             totals = ['gold']\ndie = [{first}, {second}]\n{motion}[cells]\n{cells}[endings]\n'a + b == 6' = 'full'\n"
        )
    })
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn the_rules_and_their_chain_agree(text in game_text(), turns in 0..12_u64) {
        let Some(board) = playable(&text) else { return Ok(()) };
        let mut options = by(Method::Direct);
        options.request.within = Some(turns.into());
        options.check = true;
        let check = solve(&board.into(), &options).unwrap().check.unwrap();
        prop_assert!(check.agrees, "{check:#?}");
    }

    /// A counter that nothing uses sends a plain board through the other compiler.
    #[test]
    fn both_compilers_give_the_same_fractions(text in board_text(2..25, 6)) {
        let counted: Board = format!("counters = {{ idle = 1 }}\n{text}").parse().unwrap();
        let Some(plain) = playable(&text) else {
            prop_assert_eq!(counted.compile(&Budget::default()).unwrap_err().kind(), ErrorKind::Input);
            return Ok(());
        };
        let mut options = by(Method::Exact);
        options.request.within = Some(5.into());
        let [plain, counted] = [plain, counted].map(|board| {
            let solution = solve(&board.into(), &options).unwrap();
            let endings = Vec::from_iter(solution.endings.iter().map(|ending| ending.1.exact()));
            (solution.expected_turns.exact(), solution.within.unwrap().probability.exact(), endings)
        });
        prop_assert_eq!(plain, counted);
    }
}
