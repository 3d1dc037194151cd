//! Chains from the matrices of `sprs` and `nalgebra`.

use std::iter;

use nalgebra::{Dim, Matrix, RawStorage};
use sprs::{CsMatViewI, SpIndex};

use super::setup::Setup;
use super::triplets::Triplets;
use crate::budget::Budget;
use crate::chain::Chain;
use crate::chain::names::Names;
use crate::error::{Error, Result, quoted};
use crate::number::Exact;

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
        let entries = matrix.iter().map(|(&value, (from, to))| (from.index(), to.index(), value));
        from_doubles(matrix.shape(), entries, setup, budget)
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
        let (rows, columns) = matrix.shape();
        let row = |from| (0..columns).map(move |to| (from, to, matrix[(from, to)]));
        from_doubles((rows, columns), (0..rows).flat_map(row), setup, budget)
    }

    /// For the Python package: a chain from the `entries` of a square matrix. Each of the `rewards`
    /// has a name, and amounts that are earned in a state or on the way from it to another.
    #[doc(hidden)]
    pub fn from_entries<'a, A: Iterator<Item = (usize, Option<usize>, Result<Exact>)>>(
        states: usize,
        names: Option<Vec<String>>,
        mut entries: impl Iterator<Item = (usize, usize, Result<Exact>)>,
        rewards: impl Iterator<Item = (&'a str, A)>,
        setup: &Setup,
        budget: &Budget,
    ) -> Result<Self> {
        let names = names.map_or(Names::Numbered { first: 0 }, Names::Listed);
        let mut triplets = Triplets::new(names, setup, budget);
        if let Some(last) = Triplets::check_count(states as u64)?.checked_sub(1) {
            triplets.mention(last as u32);
        }
        entries.try_for_each(|(from, to, value)| {
            let weight = value.and_then(|value| triplets.weight(&value)).map_err(|error| {
                let [from, to] = [from, to].map(|state| triplets.names.state(state));
                error.while_in(format_args!("entry ({from}, {to})"))
            })?;
            triplets.push(from as u32, to as u32, weight, 0)
        })?;
        for (name, amounts) in rewards {
            let mut amounts = amounts.peekable();
            let on_states = amounts.peek().is_none_or(|amount| amount.1.is_none());
            let reward = triplets.declare_reward(name, on_states);
            for (from, to, amount) in amounts {
                let earn =
                    |amount| triplets.earn(reward, from as u32, to.map(|to| to as u32), amount);
                amount.and_then(earn).map_err(|error| {
                    let state = triplets.names.state(from);
                    error.while_in(format_args!("the reward {} of state {state}", quoted(name)))
                })?;
            }
        }
        triplets.finish(setup)
    }
}

fn from_doubles(
    (rows, columns): (usize, usize),
    entries: impl Iterator<Item = (usize, usize, f64)>,
    setup: &Setup,
    budget: &Budget,
) -> Result<Chain> {
    if rows != columns {
        return Err(Error::input(format!("the matrix is {rows} by {columns}, not square")));
    }
    let entries = entries.map(|(from, to, value)| (from, to, value.try_into()));
    Chain::from_entries(rows, None, entries, iter::empty::<(_, iter::Empty<_>)>(), setup, budget)
}
