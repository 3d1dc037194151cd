//! A member of any family, with the modifiers of `firstpass generate`.

use super::Family;
use super::random::Random;
use crate::budget::Budget;
use crate::chain::{Absorbing, Chain, Names, Setup, Triplets};
use crate::engine::Model;
use crate::error::{Error, Result};
use crate::number::{Exact, Rational};

/// No modifier changes the length of the game.
#[derive(Clone, Copy, Debug)]
pub struct Member {
    family: Family,
    size: u64,
    seed: u64,
    /// Renumbers the states at random.
    pub shuffle: bool,
    /// Adds the reward `reward`, of 1 to 100 for each state.
    pub reward: bool,
    /// Diverts 1 to 9 tenths of each transition into an ending to the new ending `second`.
    pub second_ending: bool,
}

impl Family {
    /// Serves `firstpass generate` alone, and may change.
    #[doc(hidden)]
    pub fn member(self, size: u64, seed: u64) -> Member {
        Member { family: self, size, seed, shuffle: false, reward: false, second_ending: false }
    }
}

impl Member {
    /// Whether it differs from [`Family::model`], and so is a chain.
    pub fn is_modified(&self) -> bool {
        self.shuffle || self.reward || self.second_ending
    }

    /// The model, with its modifiers.
    pub fn model(&self, budget: &Budget) -> Result<Model> {
        let model = self.family.model(self.size, self.seed, budget)?;
        if !self.is_modified() {
            return Ok(model);
        }
        let chain = model.chain(budget)?;
        let chain = chain.absorbing();
        if self.second_ending && chain.endings().states.is_empty() {
            return Err(Error::unsupported(format!("{} has no first ending", self.family)));
        }
        Ok(self.modify(chain, &budget.less(chain.bytes()))?.into())
    }

    fn modify(&self, chain: Absorbing<'_>, budget: &Budget) -> Result<Chain> {
        // Each modifier has random numbers of its own, so that it does the same beside the others.
        let [mut order, mut amounts, mut shares] =
            [1, 2, 3].map(|stream| Random::new(self.seed ^ stream << 60));
        let second = chain.states() as u32;
        let mut numbers = Vec::from_iter(0..second);
        if self.shuffle {
            for at in 1..numbers.len() {
                numbers.swap(at, order.within(0..at as u64 + 1) as usize);
            }
        }

        let mut triplets = Triplets::new(Names::Numbered { first: 0 }, &Setup::default(), budget);
        triplets.first = numbers[chain.start()] as usize;
        let endings = chain.endings();
        let named = endings.states.iter().map(|&(state, ending)| {
            (numbers[state as usize], endings.names[ending as usize].as_str())
        });
        for (state, name) in named.chain(self.second_ending.then_some((second, "second"))) {
            let label = triplets.labels.declare(name);
            let certain = triplets.weight(&Exact::ONE)?;
            triplets.mark(label, state)?;
            triplets.push(state, state, certain, 0)?;
        }
        let reward = self.reward.then(|| triplets.declare_reward("reward", true));
        for (state, &from) in numbers.iter().enumerate() {
            if let Some(reward) = reward.filter(|_| !chain.graph().is_ending(state)) {
                triplets.earn(reward, from, None, amounts.within(1..101).into())?;
            }
            let mut push = |to, weight: &Exact| {
                triplets.weight(weight).and_then(|weight| triplets.push(from, to, weight, 0))
            };
            for (target, weight) in chain.row(state) {
                if self.second_ending && chain.graph().is_ending(target) {
                    let share = shares.within(1..10);
                    for (to, tenths) in [(second, share), (numbers[target], 10 - share)] {
                        let part = Rational::from_parts(tenths.into(), 10_u8.into());
                        push(to, &Exact::from_rational(weight.to_rational() * part))?;
                    }
                } else {
                    push(numbers[target], &weight)?;
                }
            }
        }
        triplets.finish(&Setup { normalize: true, ..Setup::default() })
    }
}
