//! What work costs, and how much of it is worth doing. Costs are nanoseconds on one core, and are
//! right to a factor of about three; they only have to put routes in order.

use crate::solver::Effort;

// The matrix of a board.

/// Compiling a transition, and passing over it in each solve.
const MATRIX_TRANSITION: f64 = 15.0;
/// Cycles under a wide die cost more than their transitions show: so many faces add as much again.
const WIDE_DIE_FACES: f64 = 24.0;
/// The matrix is for solving only if so many times its states fit, for the vectors and the factors.
pub const MATRIX_HEADROOM: f64 = 4.0;

/// Compiling a matrix and solving it.
pub fn matrix(states: f64, transitions: f64) -> f64 {
    transitions * MATRIX_TRANSITION * (0.75 + transitions / states / WIDE_DIE_FACES)
}

// Contracting a board.

/// The least that a contraction costs; a matrix that is quicker has the plainer states.
pub const CONTRACTION_SETUP: f64 = 1e6;
/// A special cell, which plays by the rules.
pub const CONTRACTION_SPECIAL_CELL: f64 = 300.0;
/// Solving the contracted chain costs about as much as making it.
pub const CONTRACTION_AND_SOLVE: f64 = 2.0;
/// Under `auto`, a contraction must leave at most this share of the cells.
pub const CONTRACTION_MOST_SHARE: f64 = 0.1;

// Leaps through a forward board.

/// Leaps prove some digits fewer than a contraction or a matrix, so they must save this much.
pub const LEAPS_LEAST_SAVING: f64 = 2e6;
/// The table of leaps, for each cell of the die's reach.
pub const LEAPS_TABLE: f64 = 1e5;

/// Passing one special cell under a die of this `reach`.
pub fn leaps_edge(reach: f64) -> f64 {
    60.0 + 4.0 * reach + 1.3 * reach * reach
}

// The equations of a chain, for each transition.

/// Substitution through a chain without cycles.
pub const SUBSTITUTION_TRANSITION: f64 = 3.0;
/// Finding the cycles, copying them and solving them. Each large cycle gets a forecast of its own.
pub const CYCLES_TRANSITION: f64 = 100.0;
/// The sweeps of Poisson's equation on a well-connected chain.
pub const POISSON_TRANSITION: f64 = 40.0;
/// Poisson's equation pays once a level of a search is this many times as wide as a square mesh,
/// and has so many states: in a large chain, and in a small one, where elimination has time to give
/// more digits.
pub const POISSON_MESH_WIDTHS: f64 = 2.5;
pub const POISSON_LEAST_LEVEL: f64 = 250.0;
pub const POISSON_LEAST_LEVEL_IF_SMALL: f64 = 600.0;
/// Playing a transition by the rules, over all the turns that the reference methods take.
pub const REFERENCE_TRANSITION: f64 = 1000.0;

// One cycle.

/// Elimination is far more accurate than iteration, so it is always taken if the job is this quick,
pub const QUICK_ELIMINATION: f64 = 1e7;
/// or if it costs no more for each transition of the chain than tearing its cycle did.
pub const TEARING_TRANSITION: f64 = 30.0;
/// A cycle of up to so many states is eliminated without further thought.
pub const SMALL_CYCLE_STATES: usize = 200;
/// Finding an order of elimination, for each state and each transition.
pub const ORDERING_STATE: f64 = 800.0;
pub const ORDERING_TRANSITION: f64 = 60.0;
/// The operations of all fronts, in cubes of the largest; and those of a band, in squares of its width.
pub const FRONTS: f64 = 2.0;
pub const BAND_ROW: f64 = 10.0;
/// A sweep of multigrid through all its levels, for each state and each transition.
pub const SWEEP_STATE: f64 = 8.0;
pub const SWEEP_TRANSITION: f64 = 2.5;
/// What the many small levels of a mesh add to that.
pub const SWEEP_LEVELS: f64 = 6e4;
/// The sweeps of a job, with as many as take the time of its setup.
pub const SWEEPS: f64 = 45.0;
/// Values that span many digits take so many times as long: from a natural logarithm of this size on.
pub const GRADED_SWEEPS: f64 = 4.0;
pub const GRADED_CLIMB: f64 = 60.0;
/// Iteration is taken if it is forecast to be this many times quicker: as a rule, on a cycle of long
/// paths, and after it has failed once.
pub const ITERATION_MARGIN: f64 = 1.2;
pub const ITERATION_MARGIN_ON_PATHS: f64 = 6.0;
pub const ITERATION_MARGIN_AFTER_FAILURE: f64 = 20.0;
/// A cycle is made of long paths if it has fewer edges beyond a tree's than this share of its states.
pub const PATHS_SURPLUS_SHARE: f64 = 0.1;
/// Iteration on a guess is given up after the cost of elimination, but within these multiples of
/// its own forecast.
pub const LEAST_OVERRUN: f64 = 3.0;
pub const MOST_OVERRUN: f64 = 8.0;

/// A solve that took this `effort` on so many `transitions`, in hindsight.
pub fn of_solve(transitions: usize, effort: &Effort) -> f64 {
    let search = if effort.policies > 0 { CYCLES_TRANSITION } else { 0.0 };
    let passes = MATRIX_TRANSITION + search + effort.iterations as f64 * SWEEP_TRANSITION;
    let once = transitions as f64 * passes + effort.fill as f64 * CYCLES_TRANSITION;
    once * effort.policies.max(1) as f64
}

// Deadlines.

/// A transition in one turn of a walk.
pub const WALK_TRANSITION: f64 = 2.0;
/// A walk this short is tried before any thought is given to other ways.
pub const QUICK_WALK: f64 = 2e7;
/// A walk longer than this is worth a solve that may show that it is not needed.
pub const LONG_WALK: f64 = 1e9;
/// The longest that a walk may take.
pub const LONGEST_WALK: f64 = 3e10;
/// A state or a transition in one step of a flow, and in one turn of a stepper.
pub const FLOW_ENTRY: f64 = 0.5;
pub const STEPPER_ENTRY: f64 = 5.0;
/// The longest that a stepper may take.
pub const LONGEST_STEPPER: f64 = 1.5e10;

// Deadlines from every state, or with choices.

/// A transition in one turn of backward induction, for the choice and for each figure.
pub const INDUCTION_TRANSITION: f64 = 1.5;
/// What a turn of it takes besides.
pub const INDUCTION_TURN: f64 = 80.0;
/// With choices, an induction this quick takes twice the digits, which tells near ties apart.
pub const QUICK_INDUCTION: f64 = 3e6;
/// A longer one first looks whether its figures settle, in double-doubles and for one in so many of its turns.
pub const SETTLING_INDUCTION: f64 = 1e8;
pub const SETTLING_DIVISOR: f64 = 200.0;
/// A transition of the process over (turn, state), to write it out and to solve it.
pub const UNROLLED_TRANSITION: f64 = 400.0;
/// Solving from one start, beside its walk; and the most that its walk costs on a small chain, for
/// each cube of its states.
pub const EACH_START: f64 = 1e5;
pub const EACH_START_CUBE: f64 = 2e3;

// Work that only narrows bounds, or that a page can do without.

/// Fractions for a figure whose gains and losses cancel.
pub const SPARE_FRACTIONS: f64 = 2e9;
/// Actions that doubles cannot tell apart get double-doubles in a process of up to so many states and
/// transitions, and fractions in one of up to so many states.
pub const TIES_TRANSITIONS: usize = 30_000;
pub const TIES_EXACT_STATES: usize = 300;
/// A second walk, for an ending that is too rare for the first.
pub const SPARE_WALK: f64 = 1e9;
/// Each further walk for a figure below 1e-1300.
pub const DEEPER_WALK: f64 = 5e9;
/// Each part of a report: so much, or so many times its main answers.
pub const REPORT_PART: f64 = 2e10;
pub const REPORT_PART_SOLVES: f64 = 4.0;
/// The longest solve that a report repeats by every method.
pub const REPORT_COMPARED_SOLVE: f64 = 3e8;
