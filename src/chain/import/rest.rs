//! An ending that takes what the rows of a matrix lack.

use super::edges::Rows;
use super::setup::Setup;
use super::triplets::Triplets;
use crate::chain::names::Names;
use crate::error::{Error, Result, quoted};
use crate::number::{Exact, Rational};

impl Triplets {
    /// What each of the `rows` sums to once it has its rest: 0 for rates, 100 for percentages, or 1.
    pub(super) fn whole(&self, rows: &Rows) -> u8 {
        if self.is_continuous {
            0
        } else if !self.hints.are_counts && rows.totals(&self.values).may_be_percentages() {
            100
        } else {
            1
        }
    }

    /// Gives what each row lacks of the `whole` to the state of this `name`, which is added if there is none.
    pub(super) fn with_rest(
        &mut self,
        rows: Rows,
        whole: u8,
        name: &str,
        setup: &Setup,
    ) -> Result<Rows> {
        let states = rows.states();
        let rest = self.names.find(name, states).unwrap_or_else(|| {
            let names = (0..states).map(|state| self.names.state(state));
            self.names = Names::listed(names.chain([name.to_owned()]));
            states
        });
        let lack = |state: usize| {
            let weights = rows.row(state).map(|(_, weight)| self.values.get(weight).to_rational());
            let lack = weights.fold(Rational::from(whole), |lack, weight| lack - weight);
            let lack = Exact::from_rational(lack);
            // A row of floats lacks about this much by their rounding alone.
            let sizes = rows.row(state).map(|(_, weight)| self.values.nearest(weight).abs());
            let terms = sizes.len() as f64;
            let coarse = setup.epsilon.map(|epsilon| epsilon * (1.0 + terms).log2());
            let round_off = coarse.unwrap_or(f64::EPSILON * terms) * sizes.sum::<f64>();
            (state != rest && lack.to_f64() > round_off).then_some(lack)
        };
        let mut lacks = Vec::from_iter((0..states).map(lack));
        for &state in self.rowless.iter().filter(|_| !setup.transpose) {
            lacks[state as usize] = None;
        }
        if !self.is_continuous {
            self.require_rewards(&rows, &lacks, name)?;
        }
        let added =
            |state: usize| Some((rest as u32, self.values.add(lacks.get(state)?.as_ref()?)));
        Ok(rows.revised(states.max(rest + 1), |_, _| true, added))
    }

    /// A step to the rest earns nothing. That is in doubt where all other steps of its state earn alike.
    fn require_rewards(&self, rows: &Rows, lacks: &[Option<Exact>], name: &str) -> Result<()> {
        for reward in &self.rewards {
            let mut steps = Vec::from_iter(&reward.on_transitions);
            steps.sort_by_key(|step| step.0);
            for steps in steps.chunk_by(|a, b| a.0 == b.0) {
                let state = steps[0].0 as usize;
                let amount = &steps[0].2;
                let earn_alike = steps.len() >= rows.row(state).len()
                    && steps.iter().all(|step| step.2 == *amount);
                if earn_alike && lacks[state].is_some() {
                    let [state, name] = [&self.names.state(state), name].map(quoted);
                    let cause = format!(
                        "every step from {state} earns the same, and the one to {name} may too"
                    );
                    return Err(Error::input(cause).hint("list that step, with its reward"));
                }
            }
        }
        Ok(())
    }
}
