//! The DP for games in which no move leads to an earlier node.

use super::game::{Game, Move, Target};
use super::tally::Tally;
use crate::budget::Budget;
use crate::error::Result;
use crate::number::{Scalar, Wide};

/// A forward game gets this many times the work allowed to propagation, since it is sure to end.
const PATIENCE: u64 = 4;
const LONG_ROW: usize = 1000;

/// `None` if a move leads backward, or if the game is too large.
pub(super) fn solve(game: &dyn Game, most_work: u64, budget: &Budget) -> Result<Option<Tally>> {
    let mut table = Vec::new();
    let Some(mut tally) = chances(game, &mut table, most_work.saturating_mul(PATIENCE), budget)?
    else {
        return Ok(None);
    };
    if tally.never.is_zero() {
        let (mean, variance) = moments(game, &mut table, budget)?;
        (tally.finished_turns, tally.variance) = (mean, Some(variance));
    }
    Ok(Some(tally))
}

/// The chance of leaving `node`, and the expected turns spent in loops on it before that.
fn loops(node: usize, moves: &[Move]) -> (Wide, Wide) {
    let mut leaving = Wide::zero();
    let mut looped = Wide::zero();
    for step in moves {
        if step.to == Target::Node(node as u64) {
            looped = looped + step.chance * Wide::from_count(step.turns);
        } else {
            leaving = leaving + step.chance;
        }
    }
    (leaving, if leaving.is_zero() { leaving } else { looped / leaving })
}

/// Fills `table`, from the first node on, with the chance of reaching each node and that chance
/// times the mean turn of arrival.
fn chances(
    game: &dyn Game,
    table: &mut Vec<(Wide, Wide)>,
    most_work: u64,
    budget: &Budget,
) -> Result<Option<Tally>> {
    let zero = Wide::zero();
    let mut tally = Tally { endings: vec![zero; game.endings()], ..Tally::default() };
    let deliver =
        |tally: &mut Tally, table: &mut [(Wide, Wide)], step: &Move, mass: Wide, timed: Wide| {
            let (mass_sum, timed_sum) = match step.to {
                Target::Ending(ending) => (&mut tally.endings[ending], &mut tally.finished_turns),
                Target::Node(node) => {
                    let entry = &mut table[node as usize];
                    (&mut entry.0, &mut entry.1)
                }
            };
            mass_sum.add_product(&step.chance, &mass);
            timed_sum.add_product(&step.chance, &(timed + mass * Wide::from_count(step.turns)));
        };
    // The table grows with the nodes that are met, which on a long board may be few.
    let make_room = |table: &mut Vec<_>, moves: &[Move]| {
        let ends = moves.iter().map(|step| if let Target::Node(to) = step.to { to + 1 } else { 0 });
        let end = ends.max().unwrap_or(0);
        let fits = end <= table.len() as u64
            || budget.affords(end as f64 * size_of::<(Wide, Wide)>() as f64);
        fits.then(|| table.resize(table.len().max(end as usize), (zero, zero))).is_some()
    };
    if !make_room(table, &[game.opening()]) {
        return Ok(None);
    }
    deliver(&mut tally, table, &game.opening(), Wide::one(), zero);
    let mut moves = Vec::new();
    for node in 0.. {
        let Some(&(mass, timed)) = table.get(node) else { break };
        if mass.is_zero() {
            continue;
        }
        game.moves(node as u64, &mut moves)?;
        tally.work += moves.len() as u64;
        let leads_back =
            moves.iter().any(|step| matches!(step.to, Target::Node(to) if to < node as u64));
        // Rows this long on all nodes to come would be too much work.
        let forecast = ((game.nodes() - node as u64) / 4).saturating_mul(moves.len() as u64);
        let hopeless = moves.len() > LONG_ROW && forecast > most_work;
        if leads_back || hopeless || tally.work > most_work || !make_room(table, &moves) {
            return Ok(None);
        }
        if node.is_multiple_of(1 << 10) {
            budget.check_time()?;
        }
        let (leaving, looped) = loops(node, &moves);
        if leaving.is_zero() {
            let place = game.place(node as u64);
            if moves.iter().all(|step| step.turns == 0) {
                game.allow_instant_loop(vec![place])?;
            }
            tally.stuck.extend((tally.stuck.last() != Some(&place)).then_some(place));
            tally.never = tally.never + mass;
            continue;
        }
        let (mass, timed) = (mass / leaving, (timed + mass * looped) / leaving);
        let onward = moves.iter().filter(|step| step.to != Target::Node(node as u64));
        for step in onward {
            deliver(&mut tally, table, step, mass, timed);
        }
    }
    Ok(Some(tally))
}

/// The backward recurrence. It replaces the entry of each reachable node by the mean and variance
/// of the turns still to come, and gives those of the whole game.
fn moments(game: &dyn Game, table: &mut [(Wide, Wide)], budget: &Budget) -> Result<(Wide, Wide)> {
    let after = |table: &[(Wide, Wide)], step: &Move| {
        let (mean, variance) = match step.to {
            Target::Node(node) => table[node as usize],
            Target::Ending(_) => (Wide::zero(), Wide::zero()),
        };
        (mean + Wide::from_count(step.turns), variance)
    };
    let mut moves = Vec::new();
    for node in (0..table.len()).rev() {
        if table[node].0.is_zero() {
            continue;
        }
        if node.is_multiple_of(1 << 10) {
            budget.check_time()?;
        }
        game.moves(node as u64, &mut moves)?;
        let (leaving, looped) = loops(node, &moves);
        let is_loop = |step: &Move| step.to == Target::Node(node as u64);
        let onward = moves.iter().filter(|step| !is_loop(step));
        let mean = looped
            + onward.fold(Wide::zero(), |sum, step| sum + step.chance * after(table, step).0)
                / leaving;
        // The law of total variance; a loop deviates from the mean by its own turns.
        let spread = moves.iter().fold(Wide::zero(), |sum, step| {
            let (next_mean, next_variance) = after(table, step);
            let (deviation, variance) = if is_loop(step) {
                (Wide::from_count(step.turns), Wide::zero())
            } else {
                (next_mean - mean, next_variance)
            };
            sum + step.chance * (deviation * deviation + variance)
        });
        table[node] = (mean, spread / leaving);
    }
    Ok(after(table, &game.opening()))
}
