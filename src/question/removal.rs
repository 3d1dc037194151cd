//! Removal effects: the chance of each ending, if walks that enter one state are lost.
//!
//! With `h` the chance of an ending and `N` the visits, that is `h[start] - h[s] N[start][s] / N[s][s]`, all from one
//! factorization. It subtracts, so a state that it leaves too wide gets equations of its own.

use std::ops::Range;

use rayon::prelude::*;
use serde::ser::{Serialize, SerializeMap, Serializer};

use super::hitting::{Hitting, Wanted};
use super::json::Named;
use super::places::places;
use super::places::{place_name, require_printable};
use crate::advice::Advice;
use crate::engine::{Criterion, Instance, Model, Optimal, Options, Prepared, Question, Scope};
use crate::error::{Error, Result};
use crate::graph::Components;
use crate::number::{Quantity, Real, Slack};
use crate::solver::Equations;

/// The most entries that all solves may pass over: some minutes' worth.
const MOST_WORK: f64 = 1e11;
/// The search for a best play takes about as long as so many solves on known factors.
const POLICY_PASSES: f64 = 100.0;

/// The results of [`each_state`]. It serializes to the JSON of `firstpass sweep --each-state`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct StateRemovals {
    /// The names of the endings.
    pub endings: Vec<String>,
    /// The chance of each with nothing removed.
    pub baseline: Vec<Quantity>,
    /// Each cell or state but the start and the endings, with those chances without it.
    pub variants: Vec<(String, Vec<Quantity>)>,
}

/// Finds, for each state, the chance of each ending if walks that enter that state are lost. On a board, a walk
/// enters a cell by beginning or spending a turn there, or by drawing its effect.
///
/// ```
/// use firstpass::{Board, Options, each_state};
///
/// let board: Board = "goal = 2\ndie = \"coin\"".parse()?;
/// let (cell, chances) = &each_state(&board.into(), &Options::default())?.variants[0];
/// assert_eq!(format!("{cell}: {:.6}", chances[0]), "1: 0.5");
/// # Ok::<(), firstpass::Error>(())
/// ```
pub fn each_state(model: &Model, options: &Options) -> Result<StateRemovals> {
    Prepared::asked(model, options)?.each_state(options)
}

impl Prepared<'_> {
    /// The answers of [`each_state`].
    pub fn each_state(&self, options: &Options) -> Result<StateRemovals> {
        let options = &self.begin(Scope::EachState, options)?;
        let instance = self.explicit(0.0, options)?;
        let chain = instance.chain;
        let endings = instance.chain.endings().names.clone();
        if endings.is_empty() {
            return Err(Error::input("there is no ending whose chance could change")
                .advise(&[Advice::option("name one with {}", "target")]));
        }
        let is_removed = |place: &Range<usize>| {
            !place.contains(&chain.start())
                && !place.clone().all(|state| chain.graph().is_ending(state))
        };
        let places = Vec::from_iter(
            places(chain, self.board().is_some(), options.request.by_state).filter(is_removed),
        );
        let instead = [Advice::option("make one state an ending with {}, and solve", "target")];
        require_printable(places.len() as f64, endings.len(), 1e7, &instead)?;
        let passes = if self.has_choices(options)? { POLICY_PASSES } else { 1.0 };
        if places.len() as f64 * chain.transitions() as f64 * passes > MOST_WORK {
            return Err(Error::limit(format!(
                "removing each of {} states is too much work",
                places.len()
            ))
            .advise(&instead));
        }
        let bytes = places.len() * endings.len() * size_of::<Quantity>();
        options.budget.require(bytes as f64, "the table", &[instead[0], Advice::MORE_MEMORY])?;
        let chances = |instance: Instance<'_>| {
            let question =
                Hitting { instance, wanted: Wanted::default(), tolerance: options.tolerance };
            let mut chances =
                instance.ask(&instance.qualitative().live, &Outcomes(question), options)?.answer;
            chances.truncate(endings.len());
            Ok::<_, Error>(chances)
        };
        let baseline = chances(instance)?;
        let question = Shared {
            places: &places,
            live: &instance.qualitative().live,
            tolerance: options.tolerance,
        };
        // With choices, each variant has a best play of its own.
        let whole = self.whole(0.0, &options.budget)?.chain;
        let objective = whole.choices().map(|_| self.objective_for(whole)).transpose()?;
        let shared = objective.is_none().then(|| instance.ask(question.live, &question, options));
        let shared = match shared {
            Some(Ok(answered)) => answered.answer,
            _ => vec![None; places.len()],
        };
        let variant = |(place, shared): (&Range<usize>, Option<Vec<Quantity>>)| {
            let own = || {
                let Some(objective) = objective else {
                    return instance.at(&chain.stopped_at(place.clone(), true), chances);
                };
                let optimal =
                    Optimal::new(whole, objective, &Criterion::Total, place.clone(), options)?;
                let model = Model::from(whole.under(&optimal.policy));
                let played = Prepared::new(&model);
                let played = played.whole(0.0, &options.budget)?;
                played.at(&played.chain.stopped_at(place.clone(), true), chances)
            };
            Ok((place_name(chain, place, options.request.by_state), shared.map_or_else(own, Ok)?))
        };
        let variants = places.par_iter().zip(shared).map(variant).collect::<Result<_>>()?;
        Ok(StateRemovals { endings, baseline, variants })
    }
}

struct Outcomes<'a>(Hitting<'a>);

impl Question for Outcomes<'_> {
    type Answer = Vec<Quantity>;

    fn answer<S: Real>(&self, equations: &Equations<'_, S>) -> Result<Self::Answer> {
        Ok(self.0.chances(equations)?.endings)
    }
}

/// The chances without each place that is a single state, where the one factorization proves them.
struct Shared<'a> {
    places: &'a [Range<usize>],
    live: &'a Components,
    tolerance: f64,
}

impl Question for Shared<'_> {
    type Answer = Vec<Option<Vec<Quantity>>>;

    fn answer<S: Real>(&self, equations: &Equations<'_, S>) -> Result<Self::Answer> {
        let rows = &equations.rows;
        let start = equations.rows.chain.start();
        let endings = equations.rows.chain.endings();
        let bytes = endings.names.len() * rows.graph.len() * size_of::<S>();
        equations.goal.budget.require(bytes as f64, "the chances from every state", &[])?;
        let mut visits = rows.zeros();
        let mut chances = vec![rows.zeros(); endings.names.len()];
        let is_live = self.live.marks(rows.graph.len());
        visits[start] = S::one();
        for &(state, ending) in endings.states.iter() {
            chances[ending as usize][state as usize] = S::one();
        }
        let visit_slack = equations.visits(&mut visits)?;
        let slacks = chances
            .iter_mut()
            .map(|chances| equations.totals(chances))
            .collect::<Result<Vec<_>>>()?;
        let without = |place: &Range<usize>| {
            equations.goal.budget.check_time()?;
            let state = place.start;
            let mut returns = rows.zeros();
            returns[state] = S::one();
            let slack = visit_slack
                + Slack::roundings::<S>(4)
                + if is_live[state] { equations.totals(&mut returns)? } else { Slack::NONE };
            let entering = visits[state].over(&returns[state]);
            let chance = |(chances, &own): (&Vec<S>, &Slack)| {
                Quantity::new(&chances[start], own)
                    .minus(&Quantity::new(&chances[state].times(&entering), slack + own))
                    .at_most_one()
            };
            let chances = Vec::from_iter(chances.iter().zip(&slacks).map(chance));
            Ok((entering.in_range() && chances.iter().all(|chance| chance.meets(self.tolerance)))
                .then_some(chances))
        };
        self.places
            .par_iter()
            .map(|place| if place.len() == 1 { without(place) } else { Ok(None) })
            .collect()
    }
}

impl Serialize for StateRemovals {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(serde::Serialize)]
        struct Row<'a> {
            #[serde(skip_serializing_if = "Option::is_none")]
            state: Option<&'a str>,
            endings: Named<'a, Quantity>,
        }
        let rows = self.variants.iter().map(|(state, chances)| Row {
            state: Some(state),
            endings: Named(&self.endings, chances),
        });
        let mut map = serializer.serialize_map(Some(2))?;
        map.serialize_entry(
            "baseline",
            &Row { state: None, endings: Named(&self.endings, &self.baseline) },
        )?;
        map.serialize_entry("variants", &Vec::from_iter(rows))?;
        map.end()
    }
}
