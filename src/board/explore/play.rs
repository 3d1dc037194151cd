//! The rules of a program, as the rows of one state after another.
//!
//! Nested draws are multiplied out. A random effect and a decision each get a state of duration zero.

use hashbrown::HashTable;
use rustc_hash::FxHashMap;

use super::rows::{Rows, merge};
use crate::advice::Advice;
use crate::board::action::{Action, Motion, Rider};
use crate::board::draw::{Draw, Kind, no_weight};
use crate::board::formula::{CELL, COUNTERS, DOUBLE, ROLL, Written, whole};
use crate::board::program::{Condition, Program};
use crate::board::{Board, Overshoot, Track};
use crate::budget::Budget;
use crate::chain::{Builder, Occasion, Positions};
use crate::error::{Error, Result};
use crate::expression::{Expression, Operator, Value};

/// What the token is about to do.
#[derive(Clone, Copy)]
enum Phase<'a> {
    /// Begin a turn, or, at an ending, do nothing more.
    Rest,
    Reroll,
    /// Carry out the cell's effect, with or without another roll owed.
    Fire(bool),
    /// Draw the cell to start on.
    Enter,
    /// Lose this many turns.
    Wait(u64),
    Choose(Occasion, &'a [(String, Draw)]),
}

/// What tells apart the phases that wait or choose.
#[derive(PartialEq, Eq, Hash)]
enum RarePhase {
    Wait(u64),
    Choose(Occasion),
}

/// How far the turn has come.
#[derive(Clone, Copy)]
struct Turn {
    /// The index of its variables: the actions since the state.
    frame: usize,
    roll: Option<(i64, bool)>,
    again: bool,
    by_die: bool,
}

const MANY_FACES: usize = 1000;
const OPENING: Turn = Turn { frame: 0, roll: None, again: false, by_die: true };

pub(super) struct Play<'a> {
    board: &'a Board,
    program: &'a Program,
    budget: &'a Budget,
    pub positions: Positions,
    index: HashTable<u32>,
    phases: Vec<Phase<'a>>,
    rare_phases: FxHashMap<RarePhase, usize>,
    /// The variables of the state, after a first action, and after its effect.
    frames: [Vec<i64>; 3],
    /// The faces of the draws under way.
    faces: Vec<(&'a Draw, Turn, Value)>,
    pub rows: Rows,
}

impl<'a> Play<'a> {
    /// The start is state 0.
    pub fn new(board: &'a Board, program: &'a Program, budget: &'a Budget) -> Result<Self> {
        let names = program.counters.iter().map(|counter| counter.name.clone()).collect();
        let largest = [board.cells() - 1]
            .into_iter()
            .chain(program.counters.iter().map(|counter| counter.max as u64));
        let common =
            [Phase::Rest, Phase::Reroll, Phase::Fire(false), Phase::Fire(true), Phase::Enter];
        let mut play = Self {
            board,
            program,
            budget,
            positions: Positions::new(names, largest),
            index: HashTable::new(),
            phases: common.into(),
            rare_phases: FxHashMap::default(),
            frames: [(); 3].map(|()| program.opening(board.start)),
            faces: Vec::new(),
            rows: Rows::new(&program.totals),
        };
        let first = if program.entry.is_some() { Phase::Enter } else { Phase::Rest };
        play.arrive(0, first, Value::ONE)?;
        play.rows.row.clear();
        Ok(play)
    }

    pub fn finish(mut self) -> (Positions, Rows) {
        let occasion = |phase: &Phase<'_>| {
            if let Phase::Choose(occasion, _) = phase { Some(*occasion) } else { None }
        };
        self.positions.entry = self.program.entry.as_ref().map(|entry| entry.1.clone());
        self.positions.occasions = self.phases.iter().map(occasion).collect();
        (self.positions, self.rows)
    }

    /// Adds `state` to the `builder`.
    pub fn play(&mut self, state: usize, builder: &mut Builder) -> Result<()> {
        let board = self.board;
        let cell = self.positions.cell(state);
        for (field, variable) in self.frames[0][CELL..].iter_mut().enumerate() {
            *variable = self.positions.get(state, field) as i64;
        }
        let mut turns = 0;
        match self.phases[self.positions.phase(state)] {
            Phase::Rest => {
                if let Some(ending) = self.ending(0)? {
                    builder.push_ending(ending);
                    return Ok(());
                }
                turns = 1;
                self.follow(board.die_at(cell), OPENING, None)?;
            }
            Phase::Reroll => self.follow(board.die_at(cell), OPENING, None)?,
            Phase::Fire(again) => {
                let effect = board.effects.get(cell).expect("only an effect fires");
                self.follow(effect, Turn { again, by_die: false, ..OPENING }, None)?;
            }
            Phase::Enter => {
                for (cell, weight) in self.program.entry.iter().flat_map(|entry| &entry.0) {
                    self.frames[0][CELL] = *cell as i64;
                    self.arrive(0, Phase::Rest, weight.to_rational().into())?;
                }
            }
            Phase::Wait(lost) => {
                turns = lost;
                self.arrive(0, Phase::Rest, Value::ONE)?;
            }
            Phase::Choose(Occasion { roll, again, by_die, .. }, options) => {
                for (name, option) in options {
                    self.follow(option, Turn { frame: 0, roll, again, by_die }, None)?;
                    self.rows.end_row(builder, Some(name), 0)?;
                }
                self.rows.end_choice(builder);
                return Ok(());
            }
        }
        self.rows.end_row(builder, None, turns)
    }

    /// Reads the variables of `turn` for the rule at `source`.
    #[inline(always)]
    fn read<T, E: Into<Error>>(
        &mut self,
        turn: Turn,
        source: &Written,
        read: impl FnOnce(&[i64]) -> Result<T, E>,
    ) -> Result<T> {
        let variables = &mut self.frames[turn.frame];
        let (roll, double) = turn.roll.unwrap_or_default();
        (variables[ROLL], variables[DOUBLE]) = (roll, double.into());
        read(variables).map_err(|error| self.program.blame(error, source, variables, turn.roll))
    }

    fn ending(&mut self, frame: usize) -> Result<Option<usize>> {
        if let Some(&ending) = self.board.endings.get(self.frames[frame][CELL] as u64) {
            return Ok(Some(ending));
        }
        for Condition { holds, ending, source } in &self.program.conditions {
            if self.read(Turn { frame, ..OPENING }, source, |variables| holds.holds(variables))? {
                return Ok(Some(*ending));
            }
        }
        Ok(None)
    }

    /// Follows conditions and numbers down to an action, a draw or a choice.
    #[inline]
    fn resolve(&mut self, mut draw: &'a Draw, mut turn: Turn) -> Result<(&'a Draw, Turn)> {
        while let Draw::Rule(rule) = draw {
            draw = match &rule.kind {
                Kind::If { condition, then, otherwise } => {
                    let holds = self.read(turn, &rule.source, |values| condition.holds(values))?;
                    if holds { then } else { otherwise }
                }
                &Kind::Number { roll, double } => {
                    turn.roll = Some((roll, double));
                    self.program.motion.as_ref().expect("without a move, a number is an action")
                }
                _ => break,
            };
        }
        Ok((draw, turn))
    }

    /// The move and the rider, if `draw` is an action.
    #[inline]
    fn action(&mut self, draw: &Draw, turn: Turn) -> Result<Option<Action>> {
        let track = self.board.track;
        // The effect of an ending's cell neither moves nor rides.
        let cell = self.frames[turn.frame][CELL] as u64;
        let is_last = !turn.by_die && self.board.endings.get(cell).is_some();
        match draw {
            Draw::Certain(_) if is_last => Ok(Some(Action::by(0))),
            Draw::Certain(action) => Ok(Some(*action)),
            Draw::Rule(rule) => match &rule.kind {
                Kind::Act(_) if is_last => Ok(Some(Action::by(0))),
                Kind::Act(formula) => self
                    .read(turn, &rule.source, |variables| formula.action(variables, track))
                    .map(Some),
                _ => Ok(None),
            },
            _ => Ok(None),
        }
    }

    /// Adds all that `draw` leads to. Its share of the row is `weight`; with none it is the whole row.
    fn follow(&mut self, draw: &'a Draw, turn: Turn, weight: Option<Value>) -> Result<()> {
        let (draw, turn) = self.resolve(draw, turn)?;
        if let Draw::Rule(rule) = draw
            && let Kind::Mix(faces) = &rule.kind
        {
            return self.draw(faces, &rule.source, turn, weight);
        }
        let weight = weight.unwrap_or(Value::ONE);
        match self.action(draw, turn)? {
            Some(action) => self.act(draw, action, turn, weight),
            None => {
                self.arrive(turn.frame, decision(draw, turn).expect("nothing else is left"), weight)
            }
        }
    }

    fn draw(
        &mut self,
        faces: &'a [(Draw, Expression)],
        source: &Written,
        turn: Turn,
        share: Option<Value>,
    ) -> Result<()> {
        let first = self.faces.len();
        for (face, weight) in faces {
            let weight = self.read(turn, source, |variables| match weight.value(variables)? {
                weight if weight.is_negative() => {
                    Err(Error::input(format!("the weight {weight} is negative")))
                }
                weight => Ok(weight),
            })?;
            if !weight.is_zero() {
                self.faces.push((face, turn, weight));
            }
        }
        if self.faces.len() == first {
            return self.read(turn, source, |_| Err(no_weight()));
        }
        if self.board.overshoot == Overshoot::Reroll && turn.by_die {
            self.leave_out_overshoots(first)?;
        }
        let total = || {
            self.faces[first..]
                .iter()
                .try_fold(Value::ZERO, |total, face| total.apply(Operator::Plus, &face.2))
        };
        let mut scale = share.map(|share| share.apply(Operator::Over, &total()?)).transpose()?;
        // The sums of many dice have long weights and often few targets. Adding whole numbers first
        // spares a reduction of fractions for each face. Totals need each face's true share at once.
        let is_wide = self.faces.len() - first > MANY_FACES && self.program.totals.is_empty();
        let late_scale = scale.take_if(|_| is_wide);
        let first_entry = self.rows.row.len();
        for at in first..self.faces.len() {
            let (face, turn, weight) = self.faces[at].clone();
            let weight = scale
                .as_ref()
                .map_or(Ok(weight.clone()), |scale| weight.apply(Operator::Times, scale))?;
            self.follow(face, turn, Some(weight))?;
        }
        self.faces.truncate(first);
        late_scale.map_or(Ok(()), |scale| self.scale_entries(first_entry, &scale))
    }

    /// Multiplies the weights of the row's entries from `first` on by `scale`.
    fn scale_entries(&mut self, first: usize, scale: &Value) -> Result<()> {
        let mut entries = self.rows.row.split_off(first);
        merge(&mut entries)?;
        for (target, weight) in entries {
            self.budget.check_time()?;
            self.rows.row.push((target, weight.apply(Operator::Times, scale)?));
        }
        Ok(())
    }

    /// Drops the faces from `first` on that move past the goal, unless all do.
    fn leave_out_overshoots(&mut self, first: usize) -> Result<()> {
        let Track::Line { goal } = self.board.track else { return Ok(()) };
        let mut end = first;
        for at in first..self.faces.len() {
            let (face, turn) = self.resolve(self.faces[at].0, self.faces[at].1)?;
            let room = goal as i64 - self.frames[turn.frame][CELL];
            if !matches!(self.action(face, turn)?, Some(Action { motion: Motion::By(cells), .. }) if cells > room)
            {
                self.faces.swap(end, at);
                end += 1;
            }
        }
        self.faces.truncate(if end > first { end } else { usize::MAX });
        Ok(())
    }

    /// Carries out the `action` of `draw`, and goes on to the next state.
    fn act(&mut self, draw: &Draw, action: Action, turn: Turn, weight: Value) -> Result<()> {
        let board = self.board;
        let frame = turn.frame + 1;
        let (before, after) = self.frames.split_at_mut(frame);
        after[0].copy_from_slice(&before[turn.frame]);
        if let Draw::Rule(rule) = draw
            && let Kind::Act(formula) = &rule.kind
        {
            for (index, value) in &formula.assignments {
                let counter = &self.program.counters[*index];
                let value = self
                    .read(turn, &rule.source, |variables| whole(value, variables, &counter.name))?;
                self.frames[frame][COUNTERS + index] = value.clamp(0, counter.max);
            }
            for (index, amount) in &formula.earnings {
                let amount = self.read(turn, &rule.source, |variables| amount.value(variables))?;
                self.rows.earn(*index, &amount.apply(Operator::Times, &weight)?)?;
            }
        }
        let landed = board.destination(action.motion, self.frames[frame][CELL] as u64);
        if let Some(cell) = landed {
            self.frames[frame][CELL] = cell as i64;
        }

        let effect = landed
            .filter(|_| turn.by_die || board.chain_effects)
            .and_then(|cell| board.effects.get(cell));
        let is_last = effect.is_some() && landed.is_some_and(|cell| board.has_last_effect(cell));
        let again = !is_last && (turn.again || action.rider == Rider::Again);
        let phase = match (action.rider, effect) {
            (Rider::None, None) if !again => Phase::Rest,
            _ if !is_last && self.ending(frame)?.is_some() => Phase::Rest,
            (Rider::Skip(turns), _) if !is_last => Phase::Wait(turns),
            (_, Some(effect)) => {
                let (effect, next) =
                    self.resolve(effect, Turn { frame, roll: None, again, by_die: false })?;
                // One certain effect needs no state. Those that follow it get one, so loops can be seen.
                if turn.by_die
                    && let Some(action) = self.action(effect, next)?
                {
                    return self.act(effect, action, next, weight);
                }
                decision(effect, next).unwrap_or(Phase::Fire(again))
            }
            _ if self.program.has_choices => {
                let die = board.die_at(self.frames[frame][CELL] as u64);
                let (die, next) = self.resolve(die, Turn { frame, ..OPENING })?;
                decision(die, next).unwrap_or(Phase::Reroll)
            }
            _ => Phase::Reroll,
        };
        self.arrive(frame, phase, weight)
    }

    /// Adds to the row the state that has the variables of `frame`.
    fn arrive(&mut self, frame: usize, phase: Phase<'a>, weight: Value) -> Result<()> {
        let mut rare = |key| {
            *self.rare_phases.entry(key).or_insert_with(|| {
                self.phases.push(phase);
                self.phases.len() - 1
            })
        };
        let index = match phase {
            Phase::Rest => 0,
            Phase::Reroll => 1,
            Phase::Fire(again) => 2 + usize::from(again),
            Phase::Enter => 4,
            Phase::Wait(turns) => rare(RarePhase::Wait(turns)),
            Phase::Choose(occasion, _) => rare(RarePhase::Choose(occasion)),
        };
        if index as u64 == Positions::MOST_PHASES {
            return Err(Error::limit(format!(
                "the game has more than {index} kinds of decision and of lost turns"
            )));
        }
        let target = self.positions.intern(&mut self.index, &self.frames[frame][CELL..], index);
        self.rows.row.push((target, weight));
        if self.rows.row.len().is_multiple_of(1 << 10) {
            let bytes = 3.0 * (size_of_val(&self.rows.row[..]) as f64 + self.positions.bytes());
            let instead = [Advice::plain("use smaller dice"), Advice::MORE_MEMORY];
            self.budget.require(bytes, "multiplying out the draws of one roll", &instead)?;
            self.budget.check_time()?;
        }
        Ok(())
    }
}

/// The phase in which the player decides, if `draw` is a choice.
fn decision(draw: &Draw, Turn { roll, again, by_die, .. }: Turn) -> Option<Phase<'_>> {
    let Draw::Rule(rule) = draw else { return None };
    let Kind::Choose { index, options } = &rule.kind else { return None };
    Some(Phase::Choose(Occasion { rule: (*index, rule.source.line), roll, again, by_die }, options))
}
