//! Results for each state.
