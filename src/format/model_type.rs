//! The kinds of model that the files of PRISM and Storm hold.

use super::fields::shown;
use crate::error::{Error, Result};

/// The name of a reward that its file gives none.
pub(super) const UNNAMED_REWARD: &str = "default";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum ModelType {
    Dtmc,
    Mdp,
    Ctmc,
}

impl ModelType {
    pub fn named(name: &[u8]) -> Result<Self> {
        match &*name.to_ascii_uppercase() {
            b"DTMC" => Ok(Self::Dtmc),
            b"MDP" => Ok(Self::Mdp),
            b"CTMC" => Ok(Self::Ctmc),
            _ => Err(not_read(&format!("of the type {}", shown(name)))),
        }
    }
}

pub(super) fn not_read(what: &str) -> Error {
    Error::unsupported(format!(
        "the model is {what}; only Markov chains and decision processes over numbers are read"
    ))
}
