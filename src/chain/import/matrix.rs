//! Chains from the matrices of `sprs` and `nalgebra`.

use nalgebra::{Dim, Matrix, RawStorage};
use sprs::{CsMatI, CsMatViewI, SpIndex};

use super::compressed::Compressed;
use super::setup::Setup;
use crate::budget::Budget;
use crate::chain::Chain;
use crate::error::{Error, Result};

impl Chain {
    /// The chain of a sparse transition matrix, in CSR or CSC form. States count from 0.
    ///
    /// The rules are those of a chain file: see [`Setup`] and [`Self::warnings`].
    ///
    /// ```
    /// use firstpass::{Budget, Chain, Options, Setup, solve};
    ///
    /// let matrix = sprs::CsMat::new((2, 2), vec![0, 2, 2], vec![0, 1], vec![0.75, 0.25]);
    /// let chain = Chain::from_sprs(matrix.view(), &Setup::default(), &Budget::default())?;
    /// assert_eq!(solve(&chain.into(), &Options::default())?.expected_turns.value(), 4.0);
    /// # Ok::<(), firstpass::Error>(())
    /// ```
    pub fn from_sprs<I: SpIndex, P: SpIndex>(
        matrix: CsMatViewI<'_, f64, I, P>,
        setup: &Setup,
        budget: &Budget,
    ) -> Result<Self> {
        let by_rows = matrix.is_csc().then(|| matrix.to_other_storage());
        let matrix = by_rows.as_ref().map_or(matrix, CsMatI::view);
        let columns = matrix.indices().iter().map(|column| column.index() as u32).collect();
        let starts = matrix.proper_indptr().iter().map(|start| start.index()).collect();
        from_doubles(matrix.shape(), (starts, columns, matrix.data()), setup, budget)
    }

    /// The chain of a dense transition matrix, of which only the entries that are not zero are
    /// kept. Otherwise like [`Self::from_sprs`].
    ///
    /// ```
    /// use firstpass::{Budget, Chain, Options, Setup, solve};
    ///
    /// let counts = nalgebra::Matrix2::new(9.0, 1.0, 0.0, 0.0);
    /// let mut setup = Setup::default();
    /// setup.normalize = true;
    /// let chain = Chain::from_nalgebra(&counts, &setup, &Budget::default())?;
    /// assert_eq!(solve(&chain.into(), &Options::default())?.expected_turns.value(), 10.0);
    /// # Ok::<(), firstpass::Error>(())
    /// ```
    pub fn from_nalgebra<R: Dim, C: Dim, S: RawStorage<f64, R, C>>(
        matrix: &Matrix<f64, R, C, S>,
        setup: &Setup,
        budget: &Budget,
    ) -> Result<Self> {
        let mut starts = vec![0];
        let mut entries = (Vec::new(), Vec::new());
        for from in 0..matrix.nrows() {
            let row = (0..matrix.ncols()).map(|to| (to as u32, matrix[(from, to)]));
            entries.extend(row.filter(|entry| entry.1 != 0.0));
            starts.push(entries.0.len());
        }
        from_doubles(matrix.shape(), (starts, entries.0, &entries.1), setup, budget)
    }
}

fn from_doubles(
    (rows, columns): (usize, usize),
    (starts, targets, values): (Vec<usize>, Vec<u32>, &[f64]),
    setup: &Setup,
    budget: &Budget,
) -> Result<Chain> {
    if rows != columns {
        return Err(Error::input(format!("the matrix is {rows} by {columns}, not square")));
    }
    let mut matrix = Compressed::new(starts, targets);
    for batch in values.chunks(1 << 13) {
        matrix.extend_doubles(batch);
    }
    matrix.into_chain(None, Vec::new(), setup, budget)
}
