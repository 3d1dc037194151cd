//! The sparse LU of `faer` as a peer of `peers.py`, which starts it with a Matrix Market file.
//!
//! It reads the file, prints `{}`, and then solves `(I - Q) x = 1` again and again until it is
//! stopped, printing the time and `x[0]` of each run as a line of JSON.

use std::error::Error;
use std::io::{self, Write};
use std::time::Instant;

use faer::Col;
use faer::linalg::solvers::Solve;
use faer::sparse::{SparseColMat, Triplet};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// `I - Q`, over the states that lead to another state.
fn equations(path: &str) -> Result<SparseColMat<u32, f64>> {
    let chain = sprs::io::read_matrix_market::<f64, usize, _>(path)?;
    let mut is_live = vec![false; chain.rows()];
    for (_, (from, to)) in chain.triplet_iter() {
        is_live[from] |= from != to;
    }
    let mut count = 0..;
    let unknowns: Vec<Option<u32>> =
        is_live.iter().map(|&is_live| if is_live { count.next() } else { None }).collect();
    let identity = (0..count.start).map(|state| Triplet::new(state, state, 1.0));
    let steps = chain.triplet_iter().filter_map(|(&chance, (from, to))| {
        Some(Triplet::new(unknowns[from]?, unknowns[to]?, -chance))
    });
    let (size, entries) = (count.start as usize, identity.chain(steps).collect::<Vec<_>>());
    Ok(SparseColMat::try_new_from_triplets(size, size, &entries)?)
}

fn main() -> Result<()> {
    // `cargo bench` passes `--bench`.
    let Some(path) = std::env::args().skip(1).find(|argument| !argument.starts_with('-')) else {
        eprintln!("this is a peer of benches/peers.py; run that instead");
        return Ok(());
    };
    let matrix = equations(&path)?;
    let ones = Col::<f64>::ones(matrix.nrows());
    writeln!(io::stdout(), "{{}}")?;
    loop {
        let began = Instant::now();
        let factors = matrix.sp_lu()?;
        let answer = factors.solve(&ones)[0];
        let seconds = began.elapsed().as_secs_f64();
        let run = serde_json::json!({ "seconds": seconds, "answer": answer.to_string() });
        writeln!(io::stdout(), "{run}")?;
    }
}
