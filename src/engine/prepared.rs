//! A model with its query, and the chains that stand for it, each built at most once.

use std::borrow::Cow;
use std::fmt;
use std::sync::OnceLock;
use std::time::Instant;

use super::ask::VECTORS;
use super::instance::{Instance, Memo};
use super::model::Model;
use super::options::{Method, Options};
use crate::advice::Advice;
use crate::board::{Board, Contracted, ContractionPlan};
use crate::budget::Budget;
use crate::chain::{Absorbing, Boundary, Builder, Chain, Matrix, Query, Reward};
use crate::error::{Error, Result};
use crate::reference::{BoardGame, ChainGame, Game};

/// The sizes, in states, of the parts of a long board that are tried in turn.
const PROJECTIONS: [usize; 4] = [1 << 12, 1 << 15, 1 << 18, 1 << 21];
/// A state that is found by search costs about as much as this many of a whole board.
const SEARCH_COST: f64 = 32.0;

/// A model that many questions are put to.
///
/// Nothing is computed until a question needs it. The matrix, the analysis of its graph and its
/// factors are then kept, and serve all later questions, from any thread.
///
/// ```
/// use firstpass::{Board, Model, Options, Prepared, Query};
///
/// let model = Model::from("goal = 4\ndie = \"coin\"".parse::<Board>()?);
/// let mut query = Query::default();
/// query.start = Some("2".to_owned());
/// let (prepared, options) = (Prepared::with_query(&model, &query)?, Options::default());
/// assert_eq!(prepared.solve(&options)?.expected_turns.value(), 1.5);
/// assert_eq!(prepared.states(&options)?.rows[1].turns_spent.value(), 0.5);
/// # Ok::<(), firstpass::Error>(())
/// ```
pub struct Prepared<'a> {
    model: Cow<'a, Model>,
    /// For a chain, if the query moves its start or its endings.
    boundary: Option<Boundary>,
    reward: Option<String>,
    warnings: Vec<String>,
    /// Cells that a contraction keeps, beside those that it needs.
    landmarks: Vec<u64>,
    compiled: Lazy<Chain>,
    contracted: Lazy<Contracted>,
    projections: [Lazy<(Chain, Vec<u32>)>; PROJECTIONS.len()],
}

/// A chain that is built when it is first needed, with the seconds that that took.
struct Lazy<T> {
    built: OnceLock<(T, f64)>,
    memo: Memo,
}

impl<T> Default for Lazy<T> {
    fn default() -> Self {
        Self { built: OnceLock::new(), memo: Memo::default() }
    }
}

impl<T> Lazy<T> {
    /// A failure is not kept, since the next question may have a larger budget.
    fn get(&self, build: impl FnOnce() -> Result<T>) -> Result<&(T, f64)> {
        if let Some(built) = self.built.get() {
            return Ok(built);
        }
        let began = Instant::now();
        let built = build()?;
        Ok(self.built.get_or_init(|| (built, began.elapsed().as_secs_f64())))
    }
}

impl<'a> Prepared<'a> {
    /// Prepares `model` with the start and the endings that it came with.
    pub fn new(model: &'a Model) -> Self {
        let (boundary, reward, warnings, landmarks, compiled, contracted, projections) =
            Default::default();
        let model = Cow::Borrowed(model);
        Self { model, boundary, reward, warnings, landmarks, compiled, contracted, projections }
    }

    /// Prepares `model` for `query`. Fails if the model lacks something that the query names.
    pub fn with_query(model: &'a Model, query: &Query) -> Result<Self> {
        let mut prepared = Self { reward: query.reward.clone(), ..Self::new(model) };
        match (model, query.start.as_deref(), &query.targets[..]) {
            (_, None, []) => {}
            (Model::Chain(chain), start, targets) => {
                prepared.boundary = Some(chain.boundary(start, targets, &mut prepared.warnings)?)
            }
            (Model::Board(board), Some(cell), []) => {
                prepared.model = Cow::Owned(board.clone().starting_on(cell)?.into())
            }
            (Model::Board(_), ..) => {
                let advice = Advice::plain("list them under [endings]");
                return Err(Error::input("a board takes no targets").advise(&[advice]));
            }
        }
        prepared.reward(&Options::default())?;
        Ok(prepared)
    }

    /// What was doubtful about the query, such as a target that is both a label and a state.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    pub(crate) fn with_landmarks(self, landmarks: Vec<u64>) -> Self {
        Self { landmarks, ..self }
    }

    pub(crate) fn model(&self) -> &Model {
        &self.model
    }

    pub(crate) fn board(&self) -> Option<&Board> {
        match self.model() {
            Model::Board(board) => Some(board),
            Model::Chain(_) => None,
        }
    }

    fn given<'s>(&'s self, chain: &'s Chain) -> Absorbing<'s> {
        self.boundary.as_ref().map_or(chain.absorbing(), |boundary| chain.absorbing_at(boundary))
    }

    /// The model as the reference methods play it, which takes no matrix.
    pub(crate) fn game(&self) -> Box<dyn Game + '_> {
        match self.model() {
            Model::Board(board) => Box::new(BoardGame::new(board)),
            Model::Chain(chain) => Box::new(ChainGame(self.given(chain))),
        }
    }

    /// The reward that the options or the query name.
    pub(crate) fn reward(&self, options: &Options) -> Result<Option<&Reward>> {
        let rewards = match self.model() {
            Model::Board(_) => &[],
            Model::Chain(chain) => chain.absorbing().rewards(),
        };
        let name = options.reward.as_ref().or(self.reward.as_ref());
        name.map(|name| Reward::named(name, rewards)).transpose()
    }

    /// The whole chain. A board is refused before it is compiled unless `bytes_per_state` fit
    /// beside its matrix.
    pub(crate) fn explicit(&self, bytes_per_state: f64, budget: &Budget) -> Result<Instance<'_>> {
        let board = match self.model() {
            Model::Board(board) => board,
            Model::Chain(chain) => {
                return Ok(Instance::new(self.given(chain), 0.0, &self.compiled.memo));
            }
        };
        let (chain, seconds) = self.compiled.get(|| {
            let (states, transitions) = board.explicit_size();
            let room = budget.require(
                Matrix::bytes(states, transitions) + states * bytes_per_state,
                format_args!("solving for {states:.0} states"),
                &[Advice::plain("try a smaller board"), Advice::MORE_MEMORY],
            );
            let Err(refusal) = room else { return board.compile(budget) };
            // The token may reach only a few of the cells.
            match board.projection(PROJECTIONS[0], budget) {
                Ok((whole, frontier))
                    if frontier.is_empty()
                        && budget.affords(whole.states() as f64 * bytes_per_state) =>
                {
                    Ok(whole)
                }
                _ => Err(refusal),
            }
        })?;
        Ok(Instance::new(chain.absorbing(), *seconds, &self.compiled.memo))
    }

    /// The chain for a question from the start: a board is contracted if that is asked for or is
    /// the better choice.
    pub(crate) fn smallest(&self, options: &Options) -> Result<Instance<'_>> {
        let Options { method, ref budget, .. } = *options;
        let plan = match (self.board(), method) {
            (Some(board), Method::Transfer) => Some(ContractionPlan::new(board)),
            (Some(board), Method::Auto) => {
                Some(ContractionPlan::new(board)).filter(|plan| plan.pays(budget))
            }
            (None, Method::Transfer) => {
                let error = Error::unsupported("method transfer needs the rules of a board");
                return Err(error.advise(&[Advice::AUTO]));
            }
            // A short board may have far fewer states than cells, and is quick to compile and see.
            (Some(board), Method::Dense) if board.cells() > 1_000_000 => {
                return self.explicit(8.0 * board.cells() as f64, budget);
            }
            _ => None,
        };
        let Some(plan) = plan else { return self.explicit((8 * VECTORS) as f64, budget) };
        let lazy = &self.contracted;
        let (contracted, seconds) = lazy.get(|| plan.contract(&self.landmarks, budget))?;
        let instance = Instance::new(contracted.chain.absorbing(), *seconds, &lazy.memo);
        Ok(Instance { contracted: Some(contracted), ..instance })
    }

    /// Puts `question` to ever larger parts of a long board, unless all of it is compiled already.
    /// It gives `None` if too much of the game goes on beyond the frontier, and always answers
    /// where there is none.
    pub(crate) fn widening<T>(
        &self,
        budget: &Budget,
        mut question: impl FnMut(Instance<'_>) -> Result<Option<T>>,
    ) -> Result<T> {
        let too_far = || {
            Error::limit("the token can get too far along this board to follow it turn by turn")
                .advise(&[
                    Advice::FEWER_TURNS,
                    Advice::plain("use solve for the mean and the spread"),
                ])
        };
        if let Some(board) = self.board().filter(|_| self.compiled.built.get().is_none()) {
            let (states, transitions) = board.explicit_size();
            let parts = PROJECTIONS.into_iter().zip(&self.projections);
            for (size, lazy) in parts.take_while(|&(size, _)| size as f64 * SEARCH_COST < states) {
                let ((chain, frontier), seconds) = lazy.get(|| board.projection(size, budget))?;
                let part = Instance::new(chain.absorbing(), *seconds, &lazy.memo);
                if let Some(answer) = question(Instance { frontier, ..part })? {
                    return Ok(answer);
                }
            }
            if states > Builder::MOST_STATES as f64 {
                return Err(too_far());
            }
            Builder::check_size(states, transitions, budget, &[Advice::FEWER_TURNS])?;
        }
        question(self.explicit(0.0, budget)?)?.ok_or_else(too_far)
    }

    /// Lets go of all factors, so that the next question is timed from the matrix.
    pub(crate) fn forget_factors(&self) {
        self.compiled.memo.factorizations.clear();
        self.contracted.memo.factorizations.clear();
    }
}

impl fmt::Debug for Prepared<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Prepared").field("model", &self.model).finish_non_exhaustive()
    }
}
