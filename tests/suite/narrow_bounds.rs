//! Bounds that are too narrow for doubles.

use dashu_ratio::RBig;
use firstpass::{Budget, Chain, Exact, Method, Model, Quantity, Setup, solve};

use crate::support::{board, by};

fn fraction(number: &Exact) -> RBig {
    number.to_string().parse().unwrap()
}

#[track_caller]
fn assert_encloses(quantity: &Quantity, truth: &RBig, tolerance: f64) {
    assert!(quantity.exact().is_none(), "fractions took over");
    let [lower, upper] = quantity.exact_bounds().unwrap().each_ref().map(fraction);
    assert!(lower <= *truth && *truth <= upper, "{truth} is not in [{lower}, {upper}]");
    assert!(lower < upper, "fractions took over");
    assert!(upper - lower <= truth * RBig::try_from(tolerance).unwrap());
}

#[test]
fn bounds_of_1e_minus_18_hold_the_fractions_of_gamblers_ruin() {
    let ruin = board("goal = 30000\nstart = 10000\ndie = [-1, 1]\n[endings]\n0 = 'ruin'");
    let mut options = by(Method::Direct);
    options.tolerance = 1e-18;
    let solution = solve(&ruin, &options).unwrap();
    assert_encloses(&solution.expected_turns, &RBig::from(10_000 * 20_000), 1e-18);
    assert_encloses(solution.ending("goal").unwrap(), &"1/3".parse().unwrap(), 1e-18);
    assert_encloses(solution.ending("ruin").unwrap(), &"2/3".parse().unwrap(), 1e-18);
}

/// Each state leads to four others, some with tiny weights. Two states also lead to an ending each.
fn badly_scaled(states: usize) -> Model {
    let mut matrix = sprs::TriMat::new((states + 2, states + 2));
    for from in 0..states {
        for by in [1, 7, 31, 101] {
            let halvings = if matrix.nnz().is_multiple_of(17) { from as i32 % 90 } else { 0 };
            let weight = (1 + (from + by) % 5) as f64 / 2_f64.powi(halvings);
            matrix.add_triplet(from, (from * by + by * by) % states, weight);
        }
    }
    matrix.add_triplet(1, states, 1.0);
    matrix.add_triplet(states / 2, states + 1, 1.0 / 1024.0);
    let mut setup = Setup::default();
    setup.normalize = true;
    Chain::from_sprs(matrix.to_csr::<usize>().view(), &setup, &Budget::default()).unwrap().into()
}

#[test]
fn bounds_of_1e_minus_20_hold_the_fractions_of_badly_scaled_chains() {
    for model in [23, 101, 211].map(badly_scaled) {
        let [exact, direct] = [Method::Exact, Method::Direct].map(|method| {
            let mut options = by(method);
            options.tolerance = 1e-20;
            options.request.within = Some(9.into());
            let solution = solve(&model, &options).unwrap();
            let chances = solution.endings.into_iter().map(|ending| ending.1);
            Vec::from_iter(
                chances.chain([solution.expected_turns, solution.within.unwrap().probability]),
            )
        });
        for (exact, direct) in exact.iter().zip(&direct) {
            assert_encloses(direct, &fraction(&exact.exact().unwrap()), 1e-20);
        }
    }
}
