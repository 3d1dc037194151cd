//! Boards with counters, conditions and choices, and decision processes.

mod known;
mod optima;
mod processes;
mod random_rules;
mod refusals;
mod residues;
mod settings;
