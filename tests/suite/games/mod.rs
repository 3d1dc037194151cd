//! Boards with counters, conditions and choices, and decision processes.

mod criteria;
mod known;
mod last_effects;
mod optima;
mod processes;
mod random_rules;
mod refusals;
mod residues;
mod settings;
mod turns;
