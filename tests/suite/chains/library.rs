//! Chains that are built in Rust, and the example programs.

#[expect(dead_code, reason = "the example's `main` only prints")]
#[path = "../../../examples/goose.rs"]
mod goose;
#[expect(dead_code, reason = "the example's `main` only prints")]
#[path = "../../../examples/monopoly.rs"]
mod monopoly;

use firstpass::{Budget, Chain, ErrorKind, Method, Setup, Step, solve};
use nalgebra::{Matrix2, Matrix2x3, Matrix3};
use sprs::TriMat;

use crate::support::by;

fn exact_turns(chain: Chain) -> String {
    solve(&chain.into(), &by(Method::Exact)).unwrap().expected_turns.exact().unwrap().to_string()
}

#[test]
fn monopoly_matches_the_table_of_truman_collins() {
    let shares = monopoly::shares().unwrap();
    let percent = [0, 10, 24, 30].map(|square| format!("{:.6}", 100.0 * shares[square]));
    assert_eq!(percent, ["3.096123", "6.219515", "3.185766", "0.000000"]);
}

#[test]
fn the_game_of_the_goose_matches_its_known_odds() {
    let solution = goose::solution().unwrap();
    let chances = ["first", "second", "draw"]
        .map(|name| format!("{:.13}", solution.ending(name).unwrap().value()));
    assert_eq!(chances, ["0.3936251373938", "0.3799853120789", "0.2263895505274"]);
}

#[test]
fn sparse_and_dense_matrices_give_the_same_chain() {
    let (mut setup, budget) = (Setup::default(), Budget::default());
    let (rows, columns) = (vec![0, 0, 0, 1, 1], vec![0, 1, 2, 0, 2]);
    let entries = TriMat::from_triplets((3, 3), rows, columns, vec![0.5, 0.25, 0.25, 0.5, 0.5]);
    for matrix in [entries.to_csr::<usize>(), entries.to_csc()] {
        assert_eq!(exact_turns(Chain::from_sprs(matrix.view(), &setup, &budget).unwrap()), "10/3");
    }
    let by_column = Matrix3::new(0.5, 0.5, 0.0, 0.25, 0.0, 0.0, 0.25, 0.5, 1.0);
    (setup.transpose, setup.from) = (true, Some("1".to_owned()));
    assert_eq!(exact_turns(Chain::from_nalgebra(&by_column, &setup, &budget).unwrap()), "8/3");
}

#[test]
fn bad_matrices_are_refused_and_doubtful_ones_warn() {
    let (setup, budget) = (Setup::default(), Budget::default());
    let with = |entry| Chain::from_nalgebra(&Matrix2::new(0.5, entry, 0.0, 1.0), &setup, &budget);
    assert_eq!(with(f64::NAN).unwrap_err().cause(), "entry (0, 1): NaN is not a finite number");
    assert!(with(-0.5).unwrap_err().cause().contains("negative"));
    assert!(with(0.6).unwrap_err().cause().contains("sums to 1.1"));
    assert!(with(0.49).unwrap().warnings()[0].contains("sums to 0.99"));
    let oblong = Chain::from_nalgebra(&Matrix2x3::zeros(), &setup, &budget);
    assert!(oblong.unwrap_err().cause().contains("2 by 3"));
}

#[test]
fn exploring_takes_any_state_type_and_durations() {
    let (chain, words) = Chain::explore(String::new(), &Budget::default(), |word| match &**word {
        "ab" => Step::end("spelled"),
        "a" => Step::to([("ab".to_owned(), 1), ("a".to_owned(), 1), ("never".to_owned(), 0)])
            .lasting(2.5),
        _ => Step::to([("a".to_owned(), 0.5), (String::new(), 0.5)]),
    })
    .unwrap();
    assert_eq!(words, ["", "a", "ab"]);
    assert!(chain.clone().with_names(["x", "x", "y"]).is_err());
    let named = chain.with_names(words).unwrap();
    assert_eq!(named.state_name(1), "a");
    assert_eq!(exact_turns(named), "7");
}

#[test]
fn exploring_stops_at_a_bad_weight_or_at_the_budget() {
    let budget = Budget::default().with_memory(1_000_000);
    let endless = Chain::explore(0_u64, &budget, |&count| Step::to([(count + 1, 1)]));
    assert_eq!(endless.unwrap_err().kind(), ErrorKind::Limit);
    let negative = Chain::explore(0, &budget, |&at| Step::to([(1, 1 - 2 * at)]));
    assert_eq!(negative.unwrap_err().cause(), "state 1: -1 is negative");
}
