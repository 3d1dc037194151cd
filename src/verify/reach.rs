//! Chances and rewards without a bound on the time. The graph settles what it can, and the rest is a
//! chain with endings, for `solve` or for the best play.

use super::part::{Fate, Part, REWARD};
use super::shortcuts::{Shortened, shortened};
use super::space::Space;
use crate::chain::{ActionAmounts, Aim, Chain, Objective, ValueTable};
use crate::engine::{Criterion, Model, Optimal, Options, Prepared, Request, first_optima};
use crate::error::Result;
use crate::graph::{ActionGraph, Block, EndComponents, NONE, Qualitative};
use crate::number::Quantity;
use crate::question::{Columns, rows_at};
use crate::solver::{Maximand, Payoff, Process};

/// A number that is asked of some states of a space.
#[derive(Clone, Copy)]
pub(super) struct Task<'a> {
    pub space: &'a Space,
    /// The states, which are distinct.
    pub roots: &'a [u32],
    pub is_maximum: bool,
    /// Whether any positive number may stand for another.
    pub asks_sign: bool,
    pub options: &'a Options,
}

/// The `states`, and all that can get to them by `allowed` actions.
pub(super) fn ancestors(
    graph: &ActionGraph<'_>,
    mut states: Vec<bool>,
    allowed: impl Fn(usize) -> bool,
) -> Vec<bool> {
    if states.contains(&true) && states.contains(&false) {
        graph.attract(&mut states, allowed, &mut vec![NONE; graph.states()]);
    }
    states
}

/// What stands for a positive number whose size is not asked for.
pub(super) fn some_chance() -> Quantity {
    Quantity::of_doubles([0.5; 3])
}

/// What is left of a question for the solvers. Its first states are the roots.
enum Open {
    Chain(Box<Chain>),
    /// With the table of its weights, what its actions earn, and the fates of its last states.
    Process(Process, Box<ValueTable>, Box<ActionAmounts>, Vec<Fate>),
}

impl Open {
    fn of(part: &Part<'_>, amounts: Option<&ActionAmounts>, may_quit: bool) -> Self {
        if !may_quit && !part.has_choices() {
            return Self::Chain(Box::new(part.chain(amounts)));
        }
        let (process, values, earned) = part.process(amounts, may_quit);
        Self::Process(process, Box::new(values), Box::new(earned), part.endings.clone())
    }
}

impl Task<'_> {
    /// For each root what `settled` makes of its fate. `solve` gives the numbers of those that are open.
    pub fn by_fates(
        self,
        fates: &[Fate],
        settled: impl Fn(Fate) -> Quantity,
        solve: impl FnOnce(&[u32]) -> Result<Vec<Quantity>>,
    ) -> Result<Vec<Quantity>> {
        let fate = |root: &u32| fates[*root as usize];
        let open =
            Vec::from_iter(self.roots.iter().copied().filter(|root| fate(root) == Fate::Open));
        let mut solved = if open.is_empty() { Vec::new() } else { solve(&open)? }.into_iter();
        let number = |root| match fate(root) {
            Fate::Open => solved.next().expect("each open root has a number"),
            fate => settled(fate),
        };
        Ok(self.roots.iter().map(number).collect())
    }

    /// Widens the goals and the misses among `fates` to states whose chance of a goal is 1, and all whose chance
    /// is 0. For the best play, states of the first kind may be left open unless `finds_all`.
    fn settle(self, mut fates: Vec<Fate>, finds_all: bool) -> Result<Vec<Fate>> {
        let graph = self.space.graph();
        let is_open = |action: usize| fates[graph.owner(action)] == Fate::Open;
        let goals = Vec::from_iter(fates.iter().map(|&fate| fate == Fate::Goal));
        let is_played = self.space.has_choices();
        let has_chance = if is_played && !self.is_maximum {
            graph.unavoidable_by(goals.clone(), is_open).states
        } else {
            ancestors(&graph, goals.clone(), is_open)
        };
        let may_miss = if is_played && self.is_maximum && finds_all && has_chance.contains(&false) {
            EndComponents::new(&graph, is_open, &self.options.budget)?
                .risk(&graph, is_open, &goals)
                .states
        } else {
            ancestors(&graph, has_chance.iter().map(|has| !has).collect(), is_open)
        };
        for (state, fate) in fates.iter_mut().enumerate() {
            if !has_chance[state] {
                *fate = Fate::Miss;
            } else if !may_miss[state] {
                *fate = Fate::Goal;
            }
        }
        Ok(fates)
    }

    /// The chance to come to a goal before any miss; or if that `is_negated`, the chance not to.
    pub fn until(self, fates: Vec<Fate>, is_negated: bool) -> Result<Vec<Quantity>> {
        let is_maximum = self.is_maximum != is_negated;
        let fates = Self { is_maximum, ..self }.settle(fates, is_negated)?;
        let wanted = if is_negated { Fate::Miss } else { Fate::Goal };
        self.by_fates(
            &fates,
            |fate| Quantity::certainly(fate == wanted),
            |roots| {
                if self.asks_sign {
                    return Ok(vec![some_chance(); roots.len()]);
                }
                let open = self.open(&fates, roots, None)?;
                // Only the best play for a goal may stay among the open states for ever, which counts as a miss.
                if is_negated && is_maximum && matches!(open, Open::Process(..)) {
                    let chances =
                        Self { is_maximum, ..self }.chances(open, roots.len(), Fate::Goal)?;
                    let one = Quantity::certainly(true).exactly();
                    return Ok(chances.iter().map(|chance| one.minus(chance)).collect());
                }
                self.chances(open, roots.len(), wanted)
            },
        )
    }

    /// What gives the chances and the totals of the open `roots`.
    fn open(self, fates: &[Fate], roots: &[u32], amounts: Option<&ActionAmounts>) -> Result<Open> {
        Ok(match &shortened(self.space, fates, roots, amounts, self.is_maximum)? {
            Some(Shortened { space, fates, roots, amounts }) => {
                Open::of(&Part::new(space, fates, roots), amounts.as_ref(), false)
            }
            None => Open::of(&Part::new(self.space, fates, roots), amounts, false),
        })
    }

    fn optima(
        self,
        process: Process,
        values: ValueTable,
        payoff: Payoff,
        roots: usize,
    ) -> Result<Vec<Quantity>> {
        first_optima(
            process,
            values,
            Maximand { payoff, is_negated: !self.is_maximum },
            roots,
            self.options,
        )
    }

    /// The chance of an `ending` from the first so many states.
    fn chances(self, open: Open, roots: usize, ending: Fate) -> Result<Vec<Quantity>> {
        match open {
            Open::Process(process, values, _, endings) => {
                let mut is_wanted = vec![false; process.states() - endings.len()];
                is_wanted.extend(endings.iter().map(|&fate| fate == ending));
                self.optima(process, *values, Payoff::Chance(is_wanted), roots)
            }
            Open::Chain(chain) => {
                let model = Model::from(*chain);
                let prepared = Prepared::new(&model);
                let places = (0..roots).map(|root| root..root + 1).collect();
                let columns = Columns::of_aim(Aim::Ending(ending as usize));
                let table =
                    rows_at(prepared.explicit(0.0, self.options)?, places, columns, self.options);
                Ok(table?.chances.remove(0))
            }
        }
    }

    /// The total of non-negative `amounts` until one of the `goals`. It is infinite if they may be missed: for
    /// the maximum by any play, and for the minimum by all.
    pub fn reward_until(self, amounts: &ActionAmounts, goals: &[bool]) -> Result<Vec<Quantity>> {
        let own = |&is_goal: &bool| if is_goal { Fate::Goal } else { Fate::Open };
        let mut fates = Vec::from_iter(goals.iter().map(own));
        // The best play for a minimum avoids by itself what may not finish.
        if self.is_maximum || !self.space.has_choices() {
            let settled = Self { is_maximum: false, ..self }.settle(fates.clone(), true)?;
            for (fate, _) in fates.iter_mut().zip(settled).filter(|own| own.1 != Fate::Goal) {
                *fate = Fate::Miss;
            }
        }
        let settled = |fate| {
            if fate == Fate::Goal { Quantity::certainly(false) } else { Quantity::infinite() }
        };
        self.by_fates(&fates, settled, |roots| {
            self.totals(self.open(&fates, roots, Some(amounts))?, roots.len())
        })
    }

    /// The total of non-negative `amounts` over all time.
    pub fn reward_ever(self, amounts: &ActionAmounts) -> Result<Vec<Quantity>> {
        if self.is_maximum && self.space.has_choices() {
            let fates = vec![Fate::Open; self.space.states()];
            let open = Open::of(&Part::new(self.space, &fates, self.roots), Some(amounts), true);
            return self.totals(open, self.roots.len());
        }
        // The total is finite only on a walk that comes to stay where nothing is earned.
        let graph = self.space.graph();
        let idle =
            EndComponents::new(&graph, |action| amounts.is_zero(action), &self.options.budget)?;
        let is_idle = |state| self.space.actions(state).any(|action| idle.stays[action]);
        self.reward_until(amounts, &Vec::from_iter((0..self.space.states()).map(is_idle)))
    }

    /// The total from the first so many states; infinite where it may not finish, or has no limit.
    fn totals(self, open: Open, roots: usize) -> Result<Vec<Quantity>> {
        let totals = match open {
            Open::Process(process, values, earned, _) => {
                self.optima(process, *values, Payoff::Total(earned), roots)?
            }
            Open::Chain(chain) => Prepared::new(&Model::from(*chain)).totals_from(
                &Vec::from_iter(0..roots),
                0,
                self.options,
            )?,
        };
        let or_infinite = |total: Quantity| {
            if total.is_unknown() || total.is_infinite() { Quantity::infinite() } else { total }
        };
        Ok(totals.into_iter().map(or_infinite).collect())
    }

    /// The average of `amounts` in the long run.
    pub fn long_run(self, amounts: &ActionAmounts) -> Result<Vec<Quantity>> {
        if let Some(average) = self.average_by_sweeps(amounts)? {
            return Ok(vec![average; self.roots.len()]);
        }
        let fates = vec![Fate::Open; self.space.states()];
        let chain = Part::new(self.space, &fates, self.roots).chain(Some(amounts));
        let is_one_for_all = self.roots.len() == 1 || has_one_closed_class(&chain);
        if chain.has_choices() || !is_one_for_all {
            let objective = if self.is_maximum { Objective::Maximize } else { Objective::Minimize };
            let objective = objective(REWARD.to_owned());
            let optimal = Optimal::new(
                chain.absorbing(),
                &objective,
                &Criterion::LongRun,
                0..0,
                self.options,
            )?;
            return Ok((0..self.roots.len()).map(|root| optimal.value(root)).collect());
        }
        let mut request = Request::default();
        request.query.reward = Some(REWARD.to_owned());
        let steady = Prepared::new(&chain.into()).steady(&self.options.asking(request))?;
        Ok(vec![steady.reward_per_turn.expect("a reward is asked for"); self.roots.len()])
    }
}

/// Whether all walks in a `chain` without endings come to one closed class.
fn has_one_closed_class(chain: &Chain) -> bool {
    let bottom = Qualitative::among(chain.absorbing().graph(), |_| true).bottom;
    let classes =
        |block: Block<'_>| if let Block::Run(run) = block { run.range().len() } else { 1 };
    bottom.blocks().map(classes).sum::<usize>() == 1
}
