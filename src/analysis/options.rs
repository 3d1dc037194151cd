//! What to ask, and how to answer it.

use std::fmt;
use std::str::FromStr;

use crate::budget::Budget;
use crate::error::{Error, Result, quoted};

/// A way to compute the answers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Method {
    /// Chooses among the methods with proven bounds.
    #[default]
    Auto,
    /// Sparse elimination without subtraction, with proven bounds.
    Direct,
    /// The same elimination, giving reduced fractions.
    Exact,
    /// Dynamic programming on the rules, without the matrix.
    Dp,
}

impl Method {
    /// Every method.
    pub const ALL: &[Self] = &[Self::Auto, Self::Direct, Self::Exact, Self::Dp];

    /// The name on the command line and in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::Direct => "direct",
            Self::Exact => "exact",
            Self::Dp => "dp",
        }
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
    /// Also total the reward of this name.
    pub reward: Option<String>,
    /// Also run the direct DP, and compare.
    pub check: bool,
    /// The widest that proven bounds may be, relative to their value.
    pub tolerance: f64,
    /// Seeds the method `simulate`.
    pub seed: u64,
    /// Limits on memory and time.
    pub budget: Budget,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            method: Method::Auto,
            within: None,
            reward: None,
            check: false,
            tolerance: 1e-6,
            seed: 1,
            budget: Budget::default(),
        }
    }
}

impl Options {
    /// The same options with another method.
    #[must_use]
    pub fn with_method(&self, method: Method) -> Self {
        Self { method, ..self.clone() }
    }
}
