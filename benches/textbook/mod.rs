//! Forward d6 boards as a competent contestant solves them: plain arrays of doubles.

use std::fmt::Write;

pub type Matrix = sprs::CsMatI<f64, u32, usize>;

const SIDES: usize = 6;

/// For each cell before the goal, the end of its jump, or 0.
pub fn jump_table(goal: usize, jumps: impl Iterator<Item = (usize, u32)>) -> Vec<u32> {
    let mut table = vec![0; goal];
    jumps.for_each(|(from, to)| table[from] = to);
    table
}

/// The expected throws from cell 0, where a jump does not lead on to another.
pub fn expected_throws(jumps: &[u32]) -> f64 {
    // `resting[i]` is for a token that stands on cell i, `landing[i]` for one that a throw brings
    // there. Only the next six of the latter are ever needed.
    let mut resting = vec![0.0; jumps.len() + 1];
    let mut landing = [0.0; SIDES];
    for (cell, &jump) in jumps.iter().enumerate().rev() {
        resting[cell] = throw(&landing);
        let [a, b, c, d, e, _] = landing;
        landing = [resting[if jump == 0 { cell } else { jump as usize }], a, b, c, d, e];
    }
    resting[0]
}

/// One throw, and the mean of the next six cells. The nearest was computed last, so it is added last.
#[inline]
fn throw(ahead: &[f64]) -> f64 {
    1.0 + ahead.iter().rev().sum::<f64>() / SIDES as f64
}

/// The upper triangular `I - Q` of the board of [`expected_throws`].
pub fn equations(jumps: &[u32]) -> Matrix {
    let goal = jumps.len();
    let (mut starts, mut columns, mut values) = (vec![0], Vec::new(), Vec::new());
    for cell in 0..goal {
        let mut targets: [usize; SIDES] = std::array::from_fn(|face| {
            let reached = cell + face + 1;
            jumps.get(reached).filter(|&&jump| jump != 0).map_or(reached, |&jump| jump as usize)
        });
        targets.sort_unstable();
        columns.push(cell as u32);
        values.push(1.0);
        for same in targets.chunk_by(|a, b| a == b).filter(|same| same[0] < goal) {
            columns.push(same[0] as u32);
            values.push(-(same.len() as f64) / SIDES as f64);
        }
        starts.push(columns.len());
    }
    Matrix::new((goal, goal), starts, columns, values)
}

/// HDU 4405, from input to output, with the arrays reused from case to case.
pub fn aeroplane(input: &str) -> String {
    let mut numbers = input.split_ascii_whitespace().map(|token| token.parse::<usize>().unwrap());
    let mut next = || numbers.next().unwrap();
    let (mut flights, mut throws, mut output) = (Vec::new(), Vec::new(), String::new());
    while let (goal @ 1.., count) = (next(), next()) {
        flights.clear();
        flights.resize(goal, 0_u32);
        for _ in 0..count {
            let from = next();
            flights[from] = next() as u32;
        }
        throws.resize(goal + SIDES, 0.0);
        throws[goal..].fill(0.0);
        for (cell, &flight) in flights.iter().enumerate().rev() {
            throws[cell] = match flight {
                0 => throw(&throws[cell + 1..][..SIDES]),
                end => throws[end as usize],
            };
        }
        writeln!(output, "{:.4}", throws[0]).unwrap();
    }
    output
}
