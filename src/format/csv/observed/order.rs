//! Putting the observations of a log in the order of time, unless the file leaves that in doubt.

use rayon::prelude::*;

use super::fit::{Observation, Subject};
use super::time::Clock;
use crate::error::{Error, Result};

/// How the rows of a walk stray from the order of their times. The first kind that a log has decides.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Disorder {
    /// Times of day go back, and there are no dates.
    Daytime,
    /// They run backward, so two states at one time may be in either order.
    Tied,
    /// Sorting mends it. That also explains a walk which seems to wrap.
    Shuffled,
    /// The times go back only where a count of weeks, say, would begin again.
    Wrapped,
}

/// Sorts each of the `parts` by subject, by time and then as in the file. `name` gives a subject in words.
pub(super) fn sort(
    parts: &mut [Vec<Observation>],
    clock: &Clock,
    name: impl Fn(Subject) -> String,
) -> Result<()> {
    let sort_part = |part: &mut Vec<Observation>| {
        part.sort_by_key(|seen| seen.subject);
        let walks = part.chunk_by_mut(|a, b| a.subject == b.subject);
        walks.filter_map(|walk| Some((sort_walk(walk, clock)?, walk[0].subject))).min()
    };
    let Some((disorder, subject)) = parts.par_iter_mut().filter_map(sort_part).min() else {
        return Ok(());
    };
    let cause = match disorder {
        Disorder::Shuffled => return Ok(()),
        Disorder::Daytime => "has times of day that go back, and no dates",
        Disorder::Tied => {
            "runs backwards in the file, so the order of its states at one time is not known"
        }
        Disorder::Wrapped => "has times that begin again, as weeks do in a new year",
    };
    let error = Error::input(format!("{} {cause}", name(subject)));
    Err(error.hint("give full times, or put the rows in the order of time"))
}

fn sort_walk(walk: &mut [Observation], clock: &Clock) -> Option<Disorder> {
    let ticks = |seen: &Observation| clock.ticks(seen.time);
    if walk.is_sorted_by_key(ticks) {
        return None;
    }
    let is_backward = walk.is_sorted_by(|a, b| ticks(a) >= ticks(b));
    // Numbers that were sorted as text go back too, as in 1, 10, 11, 12, 2; but not as far as the first.
    let wraps = |a, b| clock.wraps(a, b) && b <= ticks(&walk[0]);
    let is_wrapped = walk.is_sorted_by(|a, b| ticks(a) <= ticks(b) || wraps(ticks(a), ticks(b)));
    walk.sort_by_key(ticks);

    let is_tie =
        |pair: &[Observation]| ticks(&pair[0]) == ticks(&pair[1]) && pair[0].state != pair[1].state;
    Some(if clock.is_daytime {
        Disorder::Daytime
    } else if is_backward && walk.windows(2).any(is_tie) {
        Disorder::Tied
    } else if is_wrapped {
        Disorder::Wrapped
    } else {
        Disorder::Shuffled
    })
}
