//! Back-substitution through the components of a chain. It always applies.

use crate::engine::plan::{Forecast, Route};
use crate::engine::{Instance, Options};
use crate::error::Result;
use crate::question::{Hitting, Wanted};
use crate::study::solution::{Outline, Solution};

pub(super) struct ByEquations<'a> {
    pub instance: Instance<'a>,
    pub wanted: Wanted,
    pub options: &'a Options,
}

impl Route<Solution> for ByEquations<'_> {
    fn name(&self) -> &'static str {
        "substitution"
    }

    fn forecast(&self, _: f64) -> Forecast {
        Forecast::Costs(self.instance.cost())
    }

    fn run(&self) -> Result<Option<Solution>> {
        let Self { instance, wanted, options } = *self;
        let answered = Hitting { instance, wanted, tolerance: options.tolerance }.ask(options)?;
        let stuck = instance.qualitative().bottom_states();
        let mut outline = Outline::of(instance.chain, &stuck);
        if let Some(contracted) = instance.contracted {
            outline.stuck = contracted.cells_of(&stuck);
        }
        Ok(Some(Solution::new(outline, answered)))
    }
}
