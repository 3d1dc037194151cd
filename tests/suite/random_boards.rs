//! On random boards with all the rules, the cell matrix, the (turn, cell) matrix and the DP agree.

use std::collections::BTreeMap;

use firstpass::{Board, Budget, Method, Model, solve};
use proptest::collection::{btree_map, vec};
use proptest::prelude::*;

use crate::support::{assert_close, by, seeded};

fn action(cells: u64) -> impl Strategy<Value = String> {
    let motion = prop_oneof![
        8 => (1..7).prop_map(|step| format!("+{step}")),
        2 => (0..5).prop_map(|step| format!("-{step}")),
        1 => (0..cells).prop_map(|cell| format!("goto {cell}")),
        1 => Just("stay".to_owned()),
    ];
    let rider = prop_oneof![8 => Just(""), 2 => Just(", again"), 1 => Just(", skip"), 1 => Just(", skip 3")];
    (motion, rider).prop_map(|(motion, rider)| format!("'{motion}{rider}'"))
}

fn table<K: std::fmt::Display>(entries: BTreeMap<K, String>) -> String {
    let entries: Vec<_> = entries.iter().map(|(key, value)| format!("{key} = {value}")).collect();
    format!("{{ {} }}", entries.join(", "))
}

fn draw(cells: u64) -> impl Strategy<Value = String> {
    let weight = prop::sample::select(&["1", "2", "0.3", "'2/7'"][..]).prop_map(str::to_owned);
    prop_oneof![
        vec(action(cells), 1..6).prop_map(|faces| format!("[{}]", faces.join(", "))),
        btree_map(action(cells), weight, 1..5).prop_map(table),
    ]
}

fn die(cells: u64) -> impl Strategy<Value = String> {
    let named = prop::sample::select(&["'d6'", "'coin'", "'2d3'", "'d33'", "'d40'"][..]);
    prop_oneof![named.prop_map(str::to_owned), draw(cells)]
}

/// The text of a board with `sizes` cells, of which fewer than `special` have an effect.
pub fn board_text(sizes: std::ops::Range<u64>, special: usize) -> impl Strategy<Value = String> {
    sizes.prop_flat_map(move |cells| {
        let track = prop_oneof![4 => Just(format!("goal = {}", cells - 1)), 1 => Just(format!("ring = {cells}"))];
        let overshoot = prop::sample::select(&["finish", "stay", "bounce", "reroll"][..]);
        let ending = prop::sample::select(&["'pit'", "'well'"][..]).prop_map(str::to_owned);
        let tables = (
            btree_map(0..cells, prop_oneof![3 => action(cells), 1 => draw(cells)], 0..special),
            btree_map(0..cells, die(cells), 0..3),
            btree_map(0..cells, ending, 0..3),
        );
        (track, 0..cells.div_ceil(2), die(cells), overshoot, any::<bool>(), tables).prop_map(|(track, start, die, overshoot, chain, (cells, dice, endings))| {
            let (cells, dice, endings) = (table(cells), table(dice), table(endings));
            format!("{track}\nstart = {start}\ndie = {die}\novershoot = '{overshoot}'\nchain = {chain}\ncells = {cells}\ndice = {dice}\nendings = {endings}")
        })
    })
}

/// The board, unless its effects keep a turn from ending.
pub fn playable(text: &str) -> Option<Board> {
    let board: Board = text.parse().unwrap();
    match board.compile(&Budget::default()) {
        Ok(_) => Some(board),
        Err(error) => {
            assert!(error.cause().contains("a turn can go on for ever"), "{error}");
            None
        }
    }
}

proptest! {
    #![proptest_config(seeded(600))]

    #[test]
    fn the_three_ways_agree(text in board_text(2..70, 12), turns in 0..25_u64) {
        let Some(board) = playable(&text) else { return Ok(()) };
        let written_out = Model::from(board.compile_within(turns, &Budget::default()).unwrap());
        let mut options = by(Method::Direct);
        options.request.within = Some(turns.into());
        options.check = true;
        let solution = solve(&board.into(), &options).unwrap();
        let check = solution.check.unwrap();
        prop_assert!(check.agrees, "{check:#?}");
        prop_assert!(check.differences.iter().all(|difference| difference.relative_difference < 1e-9 || difference.quantity == "standard deviation"), "{check:#?}");

        let cut_off = solve(&written_out, &by(Method::Direct)).unwrap();
        let (_, in_time) = cut_off.endings.split_last().unwrap();
        let in_time = in_time.iter().map(|(_, chance)| chance.value()).sum();
        assert_close(solution.within.unwrap().probability.value(), in_time, 1e-12);
    }
}
