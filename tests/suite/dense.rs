//! Dense arithmetic in fractions, as a textbook has it.

use dashu_ratio::RBig;

pub type Matrix = Vec<Vec<RBig>>;

/// The solution of `a x = b`, by Gauss-Jordan elimination. `a` is regular.
pub fn solved(mut a: Matrix, mut b: Vec<RBig>) -> Vec<RBig> {
    for column in 0..b.len() {
        let pivot = (column..b.len()).find(|&row| a[row][column] != RBig::ZERO).unwrap();
        a.swap(column, pivot);
        b.swap(column, pivot);
        let (own, right) = (a[column].clone(), b[column].clone());
        for row in (0..b.len()).filter(|&row| row != column) {
            let factor = &a[row][column] / &own[column];
            a[row].iter_mut().zip(&own).for_each(|(entry, own)| *entry -= &factor * own);
            b[row] -= factor * &right;
        }
    }
    b.iter().enumerate().map(|(row, right)| right / &a[row][row]).collect()
}

/// `x = costs + P x`, where a row of zeros is an ending, and `x` is 0 wherever none can be reached.
pub fn totals(chances: &Matrix, mut costs: Vec<RBig>) -> Vec<RBig> {
    let states = chances.len();
    let mut can_end =
        Vec::from_iter(chances.iter().map(|row| row.iter().all(|chance| *chance == RBig::ZERO)));
    for state in (0..states * states).map(|step| step % states) {
        can_end[state] |= chances[state]
            .iter()
            .zip(&can_end)
            .any(|(chance, ends)| *ends && *chance != RBig::ZERO);
    }
    (0..states).filter(|&state| !can_end[state]).for_each(|state| costs[state] = RBig::ZERO);
    let entry = |from: usize, to: usize| {
        RBig::from(u8::from(from == to)) - &chances[from][to] * RBig::from(u8::from(can_end[from]))
    };
    solved((0..states).map(|from| (0..states).map(|to| entry(from, to)).collect()).collect(), costs)
}
