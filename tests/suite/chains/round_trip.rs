//! Export followed by reading keeps the exact answers.

use std::collections::BTreeMap;

use firstpass::format::{ReadOptions, export, read_model};
use firstpass::{Budget, Chain, ErrorKind, Exact, Method, Model, Quantity, Step, solve};
use proptest::collection::vec;
use proptest::prelude::*;

use super::Folder;
use crate::random_boards::{board_text, playable};
use crate::support::{by, seeded};

fn exact(quantity: &Quantity) -> String {
    quantity.exact().map_or_else(|| quantity.to_string(), |exact| exact.to_string())
}

/// The answers that do not depend on names, and the chance of each ending.
fn answers(model: &Model) -> (Vec<String>, BTreeMap<String, String>) {
    let mut options = by(Method::Exact);
    options.request.within = Some(4.into());
    let solution = solve(model, &options).unwrap();
    let within = solution.within.unwrap().probability;
    let totals = [solution.expected_turns, solution.never_probability, within];
    let totals = totals.iter().chain(&solution.expected_turns_if_finished).map(exact).collect();
    (totals, solution.endings.iter().map(|(name, chance)| (name.clone(), exact(chance))).collect())
}

/// Checks every format; returns those that refused the chain.
fn refusals(chain: &Chain) -> Vec<&'static str> {
    let (folder, (totals, endings)) = (Folder::with(&[]), answers(&chain.clone().into()));
    let sorted = |endings: &BTreeMap<String, String>| {
        let mut chances: Vec<_> = endings.values().cloned().collect();
        chances.sort();
        chances
    };
    let is_refused = |format: &&str| {
        let path = folder.path(&format!("chain.{format}"));
        if let Err(error) = export(chain, &path, &Budget::default()) {
            assert!(
                error.kind() == ErrorKind::Unsupported && error.cause().contains("takes no turn"),
                "{error}"
            );
            return true;
        }
        let model = read_model(&path, &ReadOptions::default()).unwrap();
        assert_eq!(model.chain(&Budget::default()).unwrap().warnings(), [""; 0], "{format}");
        let (read_totals, read_endings) = answers(&model);
        assert_eq!(read_totals, totals, "{format}");
        match *format {
            "mtx" => assert_eq!(sorted(&read_endings), sorted(&endings)),
            _ => assert_eq!(read_endings, endings, "{format}"),
        }
        false
    };
    ["mtx", "csv", "tra", "drn"].into_iter().filter(is_refused).collect()
}

/// What happens in each of `states` states, with tiny weights and awkward names.
fn steps(states: usize) -> impl Strategy<Value = Vec<Step<usize>>> {
    let weight = prop::sample::select(&["1", "2", "0.3", "2/7", "1e-30", "3e-400", "1e25"][..]);
    let weight = weight.prop_map(|weight| weight.parse::<Exact>().unwrap());
    let names = ["won", "0", "1", "=A1+1", "'=x", "-3", "a, b; c", "to", "#5 [x]", "é // \\"];
    let step = prop_oneof![
        4 => (vec((0..states, weight), 1..4), prop::sample::select(&[1, 1, 1, 0, 3][..]))
            .prop_map(|(successors, turns)| Step::to(successors).lasting(turns)),
        1 => prop::sample::select(names.to_vec()).prop_map(Step::end),
    ];
    vec(step, states)
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn boards_keep_their_answers(text in board_text(2..14, 5), within in prop::option::weighted(0.2, 1..4_u64)) {
        let (Some(board), budget) = (playable(&text), Budget::default()) else { return Ok(()) };
        let chain = within.map_or_else(|| board.compile(&budget), |turns| board.compile_within(turns, &budget));
        prop_assert_eq!(refusals(&chain.unwrap()), [""; 0]);
    }

    #[test]
    fn chains_keep_their_answers_or_need_a_format_with_durations(steps in (1..9_usize).prop_flat_map(steps)) {
        let (chain, _) = Chain::explore(0, &Budget::default(), |&state| steps[state].clone()).unwrap();
        let refused = refusals(&chain);
        prop_assert!(refused.is_empty() || refused == ["mtx", "csv"]);
    }
}
