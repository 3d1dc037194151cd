//! Value iteration on a game's own options: Gauss-Seidel sweeps until nothing changes. It proves nothing.

use super::game::{Move, Target};
use super::tableau::{Tableau, Turning};
use crate::budget::Budget;
use crate::chain::Aim;
use crate::error::Result;
use crate::number::Wide;

/// A total that is to be made small starts this many times above the largest amount. From there it
/// comes down to the best play that finishes; from zero it would stay in a loop that costs nothing.
const FAR: f64 = 1e30;
const SETTLED: f64 = 1e-16;

/// What is maximized.
struct Payoff<'a> {
    reward: &'a dyn Fn(&Turning) -> Wide,
    ending: &'a dyn Fn(usize) -> Wide,
    /// Whether a node's option may be taken, both by their index.
    allowed: &'a dyn Fn(usize, usize) -> bool,
    /// The value of every node before the first sweep.
    first: Wide,
    /// A change this small counts as none.
    floor: Wide,
}

/// Whether a move leads to a node of the `set`.
fn leads_into(set: &[bool], step: &Move) -> bool {
    matches!(step.to, Target::Node(to) if set[to as usize])
}

impl Tableau {
    /// The optimum and the sweeps that it took; `None` if it has not settled within `most_work` moves.
    pub fn optimum(
        &self,
        aim: Aim,
        is_maximum: bool,
        most_work: u64,
        budget: &Budget,
    ) -> Result<Option<(Wide, usize)>> {
        let zero = Wide::zero();
        let sign = Wide::from_f64(if is_maximum { 1.0 } else { -1.0 });
        let reward = &|option: &Turning| match aim {
            Aim::Turns => option
                .moves
                .iter()
                .fold(zero, |sum, step| sum + sign * step.chance * Wide::from_count(step.turns)),
            Aim::Total(total) => sign * option.earned(total),
            Aim::Ending(_) => zero,
        };
        let ending = &|ending| if aim == Aim::Ending(ending) { sign } else { zero };
        let is_lost = if matches!(aim, Aim::Ending(_)) {
            Some(vec![false; self.nodes.len()])
        } else {
            self.uncertain(most_work)
        };
        let Some(is_lost) = is_lost else { return Ok(None) };
        let allowed = &|node: usize, option: usize| {
            !self.nodes[node].options[option].moves.iter().any(|step| leads_into(&is_lost, step))
        };
        let options = self.nodes.iter().flat_map(|node| &node.options);
        let amounts = || options.clone().map(reward).filter(|amount| !amount.is_zero());
        let least = amounts().map(Wide::abs).reduce(Wide::min);
        let most = amounts().map(Wide::abs).fold(zero, Wide::max);
        let far = if amounts().any(Wide::is_negative) { most * Wide::from_f64(FAR) } else { zero };
        let floor = least
            .filter(|_| !far.is_zero())
            .map_or(zero, |least| least / Wide::from_f64(FAR * FAR));
        let payoff = Payoff { reward, ending, allowed, first: zero - far, floor };
        let found = self.iterate(&payoff, most_work, budget)?;

        let has_come_down =
            |value: Wide| far.is_zero() || value.abs() < far * Wide::from_f64(SETTLED);
        let rounded =
            |value: Wide| if value.abs() < floor / Wide::from_f64(SETTLED) { zero } else { value };
        Ok(found
            .filter(|found| has_come_down(found.0))
            .map(|(value, sweeps)| (sign * rounded(value), sweeps)))
    }

    /// The gains and the losses of the total with this index, under the play at hand, which finishes.
    pub fn total(
        &self,
        total: usize,
        most_work: u64,
        budget: &Budget,
    ) -> Result<Option<[Wide; 2]>> {
        let zero = Wide::zero();
        // Where the play does not lead, it may gain for ever.
        let mut is_met = vec![false; self.nodes.len()];
        let mut due = vec![self.opening.to];
        while let Some(target) = due.pop() {
            if let Target::Node(index) = target
                && !std::mem::replace(&mut is_met[index as usize], true)
            {
                due.extend(self.played(index).moves.iter().map(|step| step.to));
            }
        }
        let allowed = &|node: usize, option| is_met[node] && option == self.nodes[node].played;
        let part = |sign: f64| {
            let reward =
                &|option: &Turning| (option.earned(total) * Wide::from_f64(sign)).max(zero);
            let payoff = Payoff { reward, ending: &|_| zero, allowed, first: zero, floor: zero };
            self.iterate(&payoff, most_work, budget)
        };
        Ok(part(1.0)?.zip(part(-1.0)?).map(|(gains, losses)| [gains.0, losses.0]))
    }

    fn iterate(
        &self,
        payoff: &Payoff<'_>,
        most_work: u64,
        budget: &Budget,
    ) -> Result<Option<(Wide, usize)>> {
        let value_of = |values: &[Wide], target| match target {
            Target::Node(index) => values[index as usize],
            Target::Ending(ending) => (payoff.ending)(ending),
        };
        // Each option that counts, from the last node to the first, with its reward.
        let mut options = Vec::new();
        for (index, node) in self.nodes.iter().enumerate().rev() {
            for (at, option) in node.options.iter().enumerate() {
                if (payoff.allowed)(index, at) {
                    options.push((index, &option.moves, (payoff.reward)(option)));
                }
            }
        }
        let work = options.iter().map(|option| option.1.len() as u64 + 2).sum::<u64>();
        let mut values = vec![payoff.first; self.nodes.len()];
        for sweep in 1..=most_work / work.max(16) {
            budget.check_time()?;
            let mut is_settled = true;
            for own in options.chunk_by(|a, b| a.0 == b.0) {
                let index = own[0].0;
                let worth = |&(_, moves, reward): &(usize, &Vec<Move>, Wide)| {
                    let onward = moves.iter().filter(|step| step.to != Target::Node(index as u64));
                    let (sum, leaving) =
                        onward.fold((reward, Wide::zero()), |(sum, leaving), step| {
                            (sum + step.chance * value_of(&values, step.to), leaving + step.chance)
                        });
                    if leaving.is_zero() { values[index] + reward } else { sum / leaving }
                };
                let best = own.iter().map(worth).reduce(Wide::max).unwrap_or(payoff.first);
                is_settled &= (best - values[index]).abs()
                    <= best.abs() * Wide::from_f64(SETTLED) + payoff.floor;
                values[index] = best;
            }
            if is_settled {
                return Ok(Some((value_of(&values, self.opening.to), sweep as usize)));
            }
        }
        Ok(None)
    }

    /// The nodes from which no play finishes for certain; `None` if finding them is too much work.
    fn uncertain(&self, most_work: u64) -> Option<Vec<bool>> {
        let mut is_lost = vec![false; self.nodes.len()];
        let mut work = 0;
        loop {
            let mut is_stuck = vec![true; self.nodes.len()];
            let mut has_changed = true;
            while std::mem::take(&mut has_changed) {
                for (index, node) in self.nodes.iter().enumerate().rev() {
                    let helps = |option: &Turning| {
                        !option.moves.iter().any(|step| leads_into(&is_lost, step))
                            && !option.moves.iter().all(|step| leads_into(&is_stuck, step))
                    };
                    if is_stuck[index] && node.options.iter().any(helps) {
                        (is_stuck[index], has_changed) = (false, true);
                    }
                }
                work += self.nodes.len() as u64;
                (work <= most_work).then_some(())?;
            }
            if is_stuck == is_lost {
                return Some(is_lost);
            }
            is_lost = is_stuck;
        }
    }
}
