//! What to ask, and how to answer it.

use std::fmt;
use std::str::FromStr;

use crate::budget::Budget;
use crate::error::{Error, Result, quoted};
use crate::number::Exact;

/// A way to compute the answers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Method {
    /// Chooses among the methods with proven bounds.
    #[default]
    Auto,
    /// Sparse elimination without subtraction, with proven bounds.
    Direct,
    /// Contracts a board's long stretches by matrix powers, then eliminates; with proven bounds.
    Transfer,
    /// Preconditioned iteration, stopped by proven bounds.
    Iterative,
    /// The same elimination as `Direct`, giving reduced fractions.
    Exact,
    /// Dynamic programming on the rules, without the matrix.
    Dp,
    /// Dense LU with partial pivoting.
    Dense,
    /// Jacobi iteration, stopped by a small step.
    Jacobi,
    /// Gauss-Seidel iteration, stopped by a small step.
    GaussSeidel,
    /// BiCGSTAB without a preconditioner, stopped by a small residual.
    Bicgstab,
    /// Many games with seeded random dice, with confidence intervals.
    Simulate,
}

impl Method {
    /// Every method.
    pub const ALL: &[Self] = &[
        Self::Auto,
        Self::Direct,
        Self::Transfer,
        Self::Iterative,
        Self::Exact,
        Self::Dp,
        Self::Dense,
        Self::Jacobi,
        Self::GaussSeidel,
        Self::Bicgstab,
        Self::Simulate,
    ];

    /// The name on the command line and in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::Direct => "direct",
            Self::Transfer => "transfer",
            Self::Iterative => "iterative",
            Self::Exact => "exact",
            Self::Dp => "dp",
            Self::Dense => "dense",
            Self::Jacobi => "jacobi",
            Self::GaussSeidel => "gauss-seidel",
            Self::Bicgstab => "bicgstab",
            Self::Simulate => "simulate",
        }
    }

    /// Whether its answers come with proven bounds.
    pub fn proves_bounds(self) -> bool {
        matches!(self, Self::Auto | Self::Direct | Self::Transfer | Self::Iterative | Self::Exact)
    }
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Method {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let found = Self::ALL.iter().find(|method| method.name() == name);
        found.copied().ok_or_else(|| Error::input(format!("there is no method {}", quoted(name))))
    }
}

impl serde::Serialize for Method {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

/// The settings of a computation. Start from the default and change fields.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// How to compute.
    pub method: Method,
    /// Also find the chance of finishing within this many turns.
    pub within: Option<u64>,
    /// In continuous time, the same for any time; it takes the place of `within`.
    pub within_time: Option<Exact>,
    /// What the reward earns in turn `t`, from 0, counts `(1 + discount)^-t`.
    pub discount: Option<Exact>,
    /// Also total the reward of this name.
    pub reward: Option<String>,
    /// Whether to find the standard deviation, which takes a second solve. If not, it is left infinite.
    pub std_dev: bool,
    /// Also run the direct DP, and compare.
    pub check: bool,
    /// The widest that proven bounds may be, relative to their value.
    pub tolerance: f64,
    /// Seeds the method `simulate`.
    pub seed: u64,
    /// Also give each rational answer modulo this prime, which is below 2^63.
    pub modulus: Option<u64>,
    /// Also race this many tokens that take turns and never meet.
    pub players: Option<u64>,
    /// Keep apart, in results by cell, the states that differ in their counters.
    pub by_state: bool,
    /// Limits on memory and time.
    pub budget: Budget,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            method: Method::Auto,
            within: None,
            within_time: None,
            discount: None,
            reward: None,
            std_dev: true,
            check: false,
            tolerance: 1e-6,
            seed: 1,
            modulus: None,
            players: None,
            by_state: false,
            budget: Budget::default(),
        }
    }
}

impl Options {
    /// Sets `within`, or `within_time` if `time` is no whole number.
    pub fn set_deadline(&mut self, time: Option<Exact>) {
        self.within = time.as_ref().and_then(Exact::to_count);
        self.within_time = time.filter(|_| self.within.is_none());
    }

    pub(crate) fn deadline(&self) -> Option<Exact> {
        self.within_time.clone().or(self.within.map(Exact::from))
    }

    /// The same options, with their budget's job begun.
    pub(crate) fn begin(&self) -> Self {
        Self { budget: self.budget.begin(), ..self.clone() }
    }

    /// The same options with another method.
    #[must_use]
    pub fn with_method(&self, method: Method) -> Self {
        Self { method, ..self.clone() }
    }
}
