//! Value iteration under a discount, up to a deadline and in the long run. It proves nothing.

use super::game::{Move, Target};
use super::tableau::{Tableau, Turning};
use crate::budget::Budget;
use crate::chain::Aim;
use crate::error::Result;
use crate::number::Wide;

/// A change of this share of the values counts as none.
const SETTLED: f64 = 1e-15;
/// The share of a turn that a step of the long run takes. Below 1, it keeps the values from oscillating.
const LAZINESS: f64 = 0.5;

/// What is maximized over the options of a tableau.
pub(crate) struct Sweeps<'a> {
    pub tableau: &'a Tableau,
    pub aim: Aim,
    pub is_maximum: bool,
    /// What a turn leaves of later amounts.
    pub factor: f64,
    /// The most moves that may be followed.
    pub most_work: u64,
    pub budget: &'a Budget,
}

impl Sweeps<'_> {
    fn sign(&self) -> Wide {
        Wide::from_f64(if self.is_maximum { 1.0 } else { -1.0 })
    }

    fn turns(option: &Turning) -> u64 {
        option.moves.first().map_or(0, |step| step.turns)
    }

    /// What takes no time belongs to the turn before.
    fn earned(&self, option: &Turning) -> Wide {
        let Aim::Total(total) = self.aim else { return Wide::zero() };
        let early = if Self::turns(option) == 0 { 1.0 / self.factor } else { 1.0 };
        self.sign() * option.earned(total) * Wide::from_f64(early)
    }

    fn value(&self, values: &[Wide], target: Target) -> Wide {
        match target {
            Target::Node(node) => values[node as usize],
            Target::Ending(ending) if self.aim == Aim::Ending(ending) => self.sign(),
            Target::Ending(_) => Wide::zero(),
        }
    }

    fn onward(&self, option: &Turning, values: &[Wide]) -> Wide {
        let term = |step: &Move| step.chance * self.value(values, step.to);
        let left = Wide::from_f64(self.factor).pow(Self::turns(option).into());
        left * option.moves.iter().fold(Wide::zero(), |sum, step| sum + term(step))
    }

    /// Gives each node the best `worth` of its options until none changes. `false` if the `work` runs out.
    fn settle(
        &self,
        values: &mut [Wide],
        work: &mut u64,
        worth: impl Fn(usize, &Turning, &[Wide]) -> Wide,
    ) -> Result<bool> {
        while *work < self.most_work {
            self.budget.check_time()?;
            let mut is_settled = true;
            for (index, node) in self.tableau.nodes.iter().enumerate().rev() {
                *work += node.options.iter().map(|own| own.moves.len() as u64 + 2).sum::<u64>() + 1;
                let worths = node.options.iter().map(|option| worth(index, option, values));
                let best = worths.reduce(Wide::max).unwrap_or(Wide::zero());
                is_settled &= (best - values[index]).abs() <= best.abs() * Wide::from_f64(SETTLED);
                values[index] = best;
            }
            if is_settled {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn at_start(&self, values: &[Wide]) -> Wide {
        self.sign() * self.value(values, self.tableau.opening.to)
    }

    /// The best discounted total; `None` if it has not settled.
    pub fn discounted(&self) -> Result<Option<Wide>> {
        let mut values = vec![Wide::zero(); self.tableau.nodes.len()];
        let worth = |_, option: &Turning, values: &[Wide]| {
            self.earned(option) + self.onward(option, values)
        };
        Ok(self.settle(&mut values, &mut 0, worth)?.then(|| self.at_start(&values)))
    }

    /// The best within so many `turns`.
    pub fn within(&self, turns: u64) -> Result<Option<Wide>> {
        // The values by the turns left.
        let mut layers: Vec<Vec<Wide>> = Vec::new();
        let longest =
            self.tableau.nodes.iter().flat_map(|node| &node.options).map(Self::turns).max();
        let mut work = 0;
        for left in 0..=turns {
            let worth = |_, option: &Turning, values: &[Wide]| match Self::turns(option) {
                0 => self.earned(option) + self.onward(option, values),
                _ if left == 0 => Wide::zero(),
                own if own > left => self.earned(option),
                own => self.earned(option) + self.onward(option, &layers[(left - own) as usize]),
            };
            let mut values = vec![Wide::zero(); self.tableau.nodes.len()];
            if !self.settle(&mut values, &mut work, worth)? {
                return Ok(None);
            }
            layers.push(values);
            if let Some(past) = left.checked_sub(longest.unwrap_or(0).max(1)) {
                layers[past as usize] = Vec::new();
            }
        }
        Ok(layers.last().map(|values| self.at_start(values)))
    }

    /// The best average for each turn, by Schweitzer's (1971) steps of equal length.
    pub fn long_run(&self) -> Result<Option<Wide>> {
        let mut values = vec![Wide::zero(); self.tableau.nodes.len()];
        let mut gains = values.clone();
        let mut work = 0;
        for step in 1_u64.. {
            let before = values.clone();
            let worth = |node: usize, option: &Turning, values: &[Wide]| match Self::turns(option) {
                0 => self.earned(option) + self.onward(option, values),
                turns => {
                    let change = self.earned(option) + self.onward(option, &before) - before[node];
                    before[node] + change * Wide::from_f64(LAZINESS / turns as f64)
                }
            };
            if !self.settle(&mut values, &mut work, worth)? {
                break;
            }
            // A gain can stand still for long before a slow way to a better one is worth taking,
            // so the sweeps go on while there is work to spare.
            let scale = values.iter().fold(Wide::zero(), |most, value| most.max(value.abs()));
            let mut is_settled = step > 2 * values.len() as u64 && work > self.most_work / 64;
            for ((gain, &now), &then) in gains.iter_mut().zip(&values).zip(&before) {
                let new = (now - then) / Wide::from_f64(LAZINESS);
                is_settled &= (new - *gain).abs() <= scale * Wide::from_f64(8.0 * SETTLED);
                *gain = new;
            }
            if is_settled {
                return Ok(Some(self.at_start(&gains)));
            }
        }
        Ok(None)
    }
}
