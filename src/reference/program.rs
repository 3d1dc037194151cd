//! The rules of a board with counters, conditions and choices, played straight from the board.
//!
//! As in `rules.rs`, this repeats the compiler's job on purpose. A position is a list of numbers, every
//! effect has a node, and a move that ends the turn pays for the turns up to the next roll.

use rustc_hash::FxHashMap;

use super::game::{Move, Target};
use super::rules::BoardGame;
use super::tableau::{Node, Tableau, Turning};
use crate::advice::Advice;
use crate::board::{Action, Board, CELL, COUNTERS, Draw, Kind, Motion, Overshoot, Program, Rider};
use crate::budget::Budget;
use crate::chain::Occasion;
use crate::error::{Error, Result};
use crate::expression::{Expression, Value};
use crate::number::{Exact, Scalar, Wide};

/// What an option costs beside its moves and its variables.
const NODE_BYTES: f64 = 500.0;

/// What the token is about to do.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Stage {
    Roll,
    Effect { again: bool },
    Decide(Occasion),
}

/// The option that is played with this cell and these counters, on this occasion.
type Oracle<'a> = &'a dyn Fn(&[i64], Occasion) -> Option<usize>;

/// The state of a turn while its rules are read.
#[derive(Clone, Copy)]
struct Context<'v> {
    /// The variables, with no roll among them.
    variables: &'v [i64],
    roll: Option<(i64, bool)>,
    again: bool,
    by_die: bool,
}

struct Player<'a> {
    board: &'a Board,
    program: &'a Program,
    track: BoardGame<'a>,
    /// Each node with the rules that it picks among: one, or the options of a choice.
    found: Vec<(Vec<i64>, Stage, Vec<&'a Draw>)>,
    numbers: FxHashMap<(Vec<i64>, Stage), u64>,
}

impl Tableau {
    /// The compiler has accepted the board, so its rules hold no fault that the token can meet.
    pub fn of_rules(board: &Board, oracle: Oracle<'_>, budget: &Budget) -> Result<Self> {
        let program = board.program.as_deref().expect("the board has a program");
        let mut player = Player {
            board,
            program,
            track: BoardGame::new(board),
            found: Vec::new(),
            numbers: FxHashMap::default(),
        };
        // Node 0 draws the start.
        let mut entry = Turning::default();
        let sole = [(board.start, Exact::ONE)];
        player.found.push((Vec::new(), Stage::Roll, Vec::new()));
        let starts = program.entry.as_ref().map_or(&sole[..], |entry| &entry.0);
        let total =
            starts.iter().fold(Wide::zero(), |total, start| total + Wide::from_exact(&start.1));
        for (cell, weight) in starts {
            let start = program.opening(*cell);
            let chance = Wide::from_exact(weight) / total;
            let (turns, to) = match player.ending(&start)? {
                Some(ending) => (0, ending),
                None => (1, player.node(start, Stage::Roll, vec![board.die_at(*cell)])),
            };
            entry.moves.push(Move { chance, turns, to });
        }
        let opening = Move { chance: Wide::one(), turns: 0, to: Target::Node(0) };
        let mut nodes = vec![Node { place: board.start, options: vec![entry], played: 0 }];
        let mut bytes = 0.0;
        while let Some((variables, stage, rules)) = player.found.get(nodes.len()).cloned() {
            let (roll, again, by_die, played) = match stage {
                Stage::Roll => (None, false, true, None),
                Stage::Effect { again } => (None, again, false, None),
                Stage::Decide(occasion @ Occasion { roll, again, by_die, .. }) => {
                    (roll, again, by_die, oracle(&variables[CELL..], occasion))
                }
            };
            let play = |rule| {
                let mut turning = Turning::default();
                let context = Context { variables: &variables, roll, again, by_die };
                player.play(rule, context, Wide::one(), &mut turning)?;
                let own = 2 * size_of_val(&turning.moves[..]) + 3 * size_of_val(&variables[..]);
                bytes += own as f64 + NODE_BYTES;
                Ok(turning)
            };
            let options = rules.into_iter().map(play).collect::<Result<_>>()?;
            let place = variables[CELL] as u64;
            nodes.push(Node { place, options, played: played.unwrap_or(0) });
            if nodes.len().is_multiple_of(16) {
                budget.require(bytes, "playing by the rules", &[Advice::MORE_MEMORY])?;
                budget.check_time()?;
            }
        }
        Ok(Self { opening, nodes, endings: board.ending_names.len() })
    }
}

impl Context<'_> {
    fn value(self, expression: &Expression) -> Result<Value> {
        let Some((roll, double)) = self.roll else { return Ok(expression.value(self.variables)?) };
        Ok(expression.value(&[&[roll, double.into()], &self.variables[CELL..]].concat())?)
    }

    fn whole(self, expression: &Expression) -> Result<i64> {
        self.value(expression)?
            .to_whole()
            .ok_or_else(|| Error::input("a move or a counter is not whole"))
    }

    /// The rule that conditions and numbers lead to, unless `draw` is a certain action.
    fn leaf<'a>(&mut self, draw: &'a Draw, motion: Option<&'a Draw>) -> Result<&'a Draw> {
        let Draw::Rule(rule) = draw else { return Ok(draw) };
        match (&rule.kind, motion) {
            (Kind::If { condition, then, otherwise }, _) => {
                let branch = if self.value(condition)?.is_zero() { otherwise } else { then };
                self.leaf(branch, motion)
            }
            (&Kind::Number { roll, double }, Some(motion)) => {
                self.roll = Some((roll, double));
                self.leaf(motion, None)
            }
            _ => Ok(draw),
        }
    }

    fn action(self, leaf: &Draw) -> Result<Option<Action>> {
        let Draw::Rule(rule) = leaf else { return Ok(leaf.faces().next().map(|face| face.0)) };
        let Kind::Act(formula) = &rule.kind else { return Ok(None) };
        let number = self.whole(&formula.motion)?;
        let lost = formula.skip.as_ref().map_or(Ok(0), |turns| self.whole(turns))?;
        let rider = match (lost, formula.again) {
            (1.., _) => Rider::Skip(lost as u64),
            (_, true) => Rider::Again,
            _ => Rider::None,
        };
        let motion = if formula.is_goto { Motion::To(number as u64) } else { Motion::By(number) };
        Ok(Some(Action { motion, rider }))
    }
}

impl<'a> Player<'a> {
    fn node(&mut self, variables: Vec<i64>, stage: Stage, rules: Vec<&'a Draw>) -> Target {
        Target::Node(*self.numbers.entry((variables, stage)).or_insert_with_key(
            |(variables, _)| {
                self.found.push((variables.clone(), stage, rules));
                self.found.len() as u64 - 1
            },
        ))
    }

    fn ending(&self, variables: &[i64]) -> Result<Option<Target>> {
        let mut ending = self.board.endings.get(variables[CELL] as u64).copied();
        for condition in &self.program.conditions {
            if ending.is_none() && condition.holds.holds(variables)? {
                ending = Some(condition.ending);
            }
        }
        Ok(ending.map(Target::Ending))
    }

    /// Adds to `turning` what comes of `draw`, which is reached with this `chance`.
    fn play(
        &mut self,
        draw: &'a Draw,
        mut context: Context<'_>,
        chance: Wide,
        turning: &mut Turning,
    ) -> Result<()> {
        let leaf = context.leaf(draw, self.program.motion.as_ref())?;
        let rule = if let Draw::Rule(rule) = leaf { Some(&**rule) } else { None };
        match rule.map(|rule| (&rule.kind, rule.source.line)) {
            Some((Kind::Choose { index, options }, line)) => {
                let Context { variables, roll, again, by_die } = context;
                let stage = Stage::Decide(Occasion { rule: (*index, line), roll, again, by_die });
                let rules = options.iter().map(|option| &option.1).collect();
                let to = self.node(variables.to_vec(), stage, rules);
                turning.moves.push(Move { chance, turns: 0, to });
                Ok(())
            }
            Some((Kind::Mix(faces), _)) => {
                let faces = self.faces(faces, context)?;
                let total = faces.iter().fold(Wide::zero(), |total, face| total + face.1);
                faces.into_iter().try_for_each(|(face, weight)| {
                    self.play(face, context, chance * weight / total, turning)
                })
            }
            _ => self.carry_out(leaf, context, chance, turning),
        }
    }

    /// The faces that can come up, with their weights.
    fn faces(
        &self,
        faces: &'a [(Draw, Expression)],
        context: Context<'_>,
    ) -> Result<Vec<(&'a Draw, Wide)>> {
        let mut fitting = Vec::new();
        let mut overshooting = Vec::new();
        for (face, weight) in faces {
            let weight = Wide::from_exact(&context.value(weight)?.to_exact());
            let mut own = context;
            let mut action = None;
            if self.board.overshoot == Overshoot::Reroll && context.by_die && !weight.is_zero() {
                let leaf = own.leaf(face, self.program.motion.as_ref())?;
                action = own.action(leaf)?;
            }
            let overshoots = action
                .and_then(|action| self.track.excess(context.variables[CELL] as u64, action))
                .is_some();
            if overshoots { &mut overshooting } else { &mut fitting }
                .extend((!weight.is_zero()).then_some((face, weight)));
        }
        Ok(if fitting.is_empty() { overshooting } else { fitting })
    }

    fn carry_out(
        &mut self,
        leaf: &Draw,
        context: Context<'_>,
        chance: Wide,
        turning: &mut Turning,
    ) -> Result<()> {
        let board = self.board;
        let mut after = context.variables.to_vec();
        let is_over = board.endings.get(after[CELL] as u64).is_some();
        let action = if is_over { Some(Action::by(0)) } else { context.action(leaf)? };
        let action = action.expect("the leaf is an action");
        if let Draw::Rule(rule) = leaf
            && let Kind::Act(formula) = &rule.kind
        {
            for (counter, value) in &formula.assignments {
                after[COUNTERS + counter] =
                    context.whole(value)?.min(self.program.counters[*counter].max).max(0);
            }
            for (total, amount) in &formula.earnings {
                turning.earn(*total, chance * Wide::from_exact(&context.value(amount)?.to_exact()));
            }
        }
        let landing = self.track.landing(after[CELL] as u64, action);
        let cell = landing.unwrap_or(after[CELL] as u64);
        after[CELL] = cell as i64;
        let again = context.again || action.rider == Rider::Again;
        let effect = board
            .effects
            .get(cell)
            .filter(|_| landing.is_some() && (context.by_die || board.chain_effects));
        let (turns, to) = match (self.ending(&after)?, action.rider, effect) {
            (Some(_), _, Some(effect)) if board.has_last_effect(cell) => {
                (0, self.node(after, Stage::Effect { again: false }, vec![effect]))
            }
            (Some(ending), ..) => (0, ending),
            (_, Rider::Skip(lost), _) => {
                (lost + 1, self.node(after, Stage::Roll, vec![board.die_at(cell)]))
            }
            (_, _, Some(effect)) => (0, self.node(after, Stage::Effect { again }, vec![effect])),
            _ => (u64::from(!again), self.node(after, Stage::Roll, vec![board.die_at(cell)])),
        };
        turning.moves.push(Move { chance, turns, to });
        Ok(())
    }
}
