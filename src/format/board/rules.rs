//! Reading what stands for a die, a face, an effect or `move`.

use std::sync::Arc;

use toml::de::DeValue;

use super::action::{Context, ambiguous};
use super::declarations::{Declarations, Number};
use super::endings::EndingNames;
use super::item::{Item, refuse_top_level};
use super::words::{cell, dice, digits, signed};
use crate::board::frame::Form;
use crate::board::{
    Action, Dice, Draw, Face, Formula, Guard, Kind, MOST_FACES, Rule, Track, WIDEST_DIRECT_DIE,
    Written, no_weight,
};
use crate::budget::Budget;
use crate::error::{Error, Result, quoted};
use crate::expression::{Expression, Operator, Throw, first_token};
use crate::number::{Exact, Quantity};

/// A plain board pays for every side of each of its wide dice. Past so many dice and sides it gets a
/// program, in which all of them share their ranges of cells.
const FEW_WIDE_DICE: usize = 16;
const FEW_WIDE_SIDES: u64 = 1 << 19;

/// A face whose weight may be a plain number.
type Weighed = (Draw, Number, Option<Box<Guard>>);

pub(super) struct Rules<'a> {
    pub names: &'a Declarations,
    track: Track,
    endings: &'a mut EndingNames,
    budget: &'a Budget,
    /// Whether to make plain draws. Once a rule turns up, the board is read again without.
    is_plain: bool,
    pub has_rule: bool,
    /// The `choose`s so far, and the last label of a step.
    pub choices: usize,
    pub labels: usize,
    /// The wide dice so far, and their sides.
    wide: (usize, u64),
    /// Each with its position in the file.
    pub warnings: Vec<(usize, String)>,
}

impl<'a> Rules<'a> {
    pub fn new(
        names: &'a Declarations,
        track: Track,
        is_plain: bool,
        endings: &'a mut EndingNames,
        budget: &'a Budget,
    ) -> Self {
        Self {
            names,
            track,
            endings,
            budget,
            is_plain,
            has_rule: false,
            choices: 0,
            labels: 0,
            wide: (0, 0),
            warnings: Vec::new(),
        }
    }

    pub fn has_steps(&self) -> bool {
        self.labels > 0
    }

    pub fn die(&mut self, item: Item<'_>) -> Result<Draw> {
        if let Some(number @ 2..) = item.integer().and_then(|number| digits(&number)) {
            self.warn(item, format!("this die always rolls {number}; for a die of {number} sides, write \"d{number}\""));
        }
        self.rule(item, Context { is_die: item.get().is_str(), ..Context::PLAIN.with_numbers() })
    }

    pub fn default_die(&mut self) -> Result<Draw> {
        let source = Written { line: None, text: "d6".to_owned() };
        self.dice(&Dice { kinds: vec![(1, 6)], constant: 0 }, source)
    }

    pub fn effect(&mut self, item: Item<'_>) -> Result<Draw> {
        let is_draw = matches!(item.get(), DeValue::Array(_) | DeValue::Table(_));
        let takes_numbers = is_draw && self.names.has_move;
        self.rule(item, Context { takes_numbers, in_effect: true, ..Context::PLAIN })
    }

    pub fn motion(&mut self, item: Item<'_>) -> Result<Draw> {
        self.rule(item, Context { in_move: true, ..Context::PLAIN.with_numbers() })
    }

    pub fn jump(&mut self, item: Item<'_>) -> Result<Draw> {
        let target =
            item.integer().map_or_else(|| item.text("the cell to go to").map(str::to_owned), Ok)?;
        let has_sign = |text: &str| text.trim_start().starts_with(['+', '-']);
        if has_sign(item.written()) || has_sign(&target) {
            let size = target.trim().trim_start_matches(['+', '-']);
            let sign = if target.trim_start().starts_with('-') { '-' } else { '+' };
            return Err(Error::input(format!(
                "a jump's target has no sign; write \"{sign}{size}\" in quotes under [cells] to move by that much, or {size} under [jumps] to go to cell {size}"
            )));
        }
        match self.names.meaning(first_token(&target).0) {
            Some(_) => self.word(&format!("goto {target}"), item, Context::PLAIN),
            None => Ok(Draw::Certain(Action::to(cell(&target, self.track)?))),
        }
    }

    fn warn(&mut self, item: Item<'_>, cause: String) {
        self.warnings.push((item.start(), item.place(Error::input(cause)).to_string()));
    }

    pub fn made(&mut self, kind: Kind, source: Written) -> Draw {
        self.has_rule = true;
        Draw::Rule(Arc::new(Rule { kind, source }))
    }

    pub fn rule(&mut self, item: Item<'_>, context: Context) -> Result<Draw> {
        item.locate(|| match (item.get(), item.integer()) {
            (_, Some(number)) => self.number(&number, item, context),
            (DeValue::String(text), _) => self.word(text, item, context),
            (DeValue::Array(_), _) => self.list(item, context),
            _ if item.has_any(&["choose"]) => self.choice(item, context.with_numbers()),
            _ if item.has_any(&["steps"]) => {
                let [steps] = item.fields(["steps"])?;
                self.steps(steps.unwrap_or(item), context.with_numbers())
            }
            _ if item.has_any(&["if", "then", "else"]) => {
                self.condition(item, context.with_numbers())
            }
            _ if item.has_any(&["weight"]) => {
                Err(Error::input("{ weight = ..., do = ... } stands only as an item of a list"))
            }
            _ if item.has_any(&["do", "for", "when"]) => {
                self.repeated(item, context.with_numbers())
            }
            (DeValue::Table(_), _) => self.table(item, context),
            _ => Err(item.expected("an action in quotes, a die such as \"d6\", a list or a table")),
        })
    }

    fn number(&mut self, number: &str, item: Item<'_>, context: Context) -> Result<Draw> {
        if context.in_move {
            return Err(Error::input(format!(
                "`move` cannot roll the number {number} again; to move by it, write it with a sign and in quotes"
            )));
        }
        let roll =
            signed(number).filter(|_| context.takes_numbers).ok_or_else(|| ambiguous(number))??;
        Ok(self.rolled(roll, false, || item.source(number)))
    }

    fn rolled(&mut self, roll: i64, double: bool, source: impl FnOnce() -> Written) -> Draw {
        if self.names.has_move {
            self.made(Kind::Number { roll, double }, source())
        } else {
            Draw::Certain(Action::by(roll))
        }
    }

    /// A number, dice or an action.
    fn word(&mut self, text: &str, item: Item<'_>, context: Context) -> Result<Draw> {
        let text = text.trim();
        if digits(text).is_some() {
            return self.number(text, item, context);
        }
        // With a sign, a counter's name is the counter, even if it is `d1`.
        let is_move = text
            .strip_prefix(['+', '-'])
            .is_some_and(|rest| context.in_move || self.names.is_taken(first_token(rest).0));
        match dice(text).filter(|_| !is_move && !self.names.has_local(text)) {
            Some(_) if context.in_move => {
                return Err(Error::input(format!(
                    "`move` cannot roll the dice {} again; to move by them, write them with a sign",
                    quoted(text)
                )));
            }
            Some(dice) => return self.dice(&dice?, item.source(text)),
            None => {}
        }
        let formula = self.names.formula(text, context, self.track, self.endings)?;
        let is_fixed = formula.motion.constant().is_some()
            && formula.skip.as_ref().is_none_or(|turns| turns.constant().is_some());
        let action = is_fixed.then(|| formula.action(&[], self.track)).transpose();
        match action.map_err(|error| error.while_in(format_args!("in {}", quoted(text))))? {
            Some(action) if !formula.assigns() => Ok(Draw::Certain(action)),
            _ => Ok(self.made(Kind::Act(formula), item.source(text))),
        }
    }

    fn dice(&mut self, dice: &Dice, source: Written) -> Result<Draw> {
        if let [(sign @ (1 | -1), sides)] = dice.kinds[..]
            && (WIDEST_DIRECT_DIE + 1..=MOST_FACES as i64).contains(&sides)
            && !self.names.has_move
        {
            self.wide = (self.wide.0 + 1, self.wide.1 + sides as u64);
            let are_many =
                self.wide.0 > FEW_WIDE_DICE && self.wide.1 > FEW_WIDE_SIDES.max(self.track.cells());
            if are_many || !self.is_plain {
                return self.wide_die(sign, sides, dice.constant, source);
            }
        }
        if let Some(sides @ 2..) = dice.sole().filter(|_| self.is_plain) {
            return Ok(Draw::Uniform { sides });
        }
        let mut faces = Vec::new();
        for (roll, ways) in dice.sums(self.budget)? {
            if faces.len().is_multiple_of(1 << 10) {
                self.budget.check_time()?;
            }
            let doubles = if self.names.is_read("double") { dice.doubles(roll) } else { 0 };
            for (double, ways) in [(false, ways - doubles), (true, doubles.into())] {
                if !ways.is_zero() {
                    let weight = Number::Fixed(Exact::from_rational(ways.into()));
                    faces.push((self.rolled(roll, double, || source.clone()), weight, None));
                }
            }
        }
        self.mix(faces, || source)
    }

    /// The move by `constant + sign * die`, as an action that throws the die, so that no face is listed.
    fn wide_die(&mut self, sign: i64, sides: i64, constant: i64, source: Written) -> Result<Draw> {
        let variable = self.names.reused("", 0, Form::Whole)?;
        let operator = if sign > 0 { Operator::Plus } else { Operator::Minus };
        let motion = Expression::whole(constant).binary(operator, Expression::Variable(variable));
        let die =
            Throw { count: Expression::whole(1), sides: Expression::whole(sides), is_pool: false };
        let formula = Formula { throws: vec![(variable, die)], ..Formula::moving(motion) };
        Ok(self.made(Kind::Act(formula), source))
    }

    fn list(&mut self, list: Item<'_>, context: Context) -> Result<Draw> {
        let faces = list.list().into_iter().flatten();
        let faces = faces.map(|item| item.locate(|| self.face(item, context)));
        let faces = faces.collect::<Result<Vec<_>>>()?;
        if faces.is_empty() {
            return Err(Error::input("the list is empty; it needs at least one action"));
        }
        self.mix(faces, || list.source(list.written()))
    }

    /// An `item` of a list: a rule, or one under `do` with any of `weight`, `for` and `when`.
    fn face(&mut self, item: Item<'_>, context: Context) -> Result<Weighed> {
        if !item.has_any(&["do", "weight", "for", "when"])
            || item.has_any(&["choose", "steps", "if"])
        {
            return Ok((self.inner_draw(item, context)?, Number::Fixed(Exact::ONE), None));
        }
        let [weight, rule, numbers, condition] = item.fields(["weight", "do", "for", "when"])?;
        let rule =
            rule.ok_or_else(|| Error::input("a weight, a `for` or a `when` needs its `do`"))?;
        let context = context.with_numbers();
        let (guard, (draw, weight)) = self.guarded(numbers, condition, context, |rules| {
            let draw = rules.inner_draw(rule, context)?;
            Ok((draw, weight.map(|weight| rules.weight(weight, context)).transpose()?))
        })?;
        Ok((draw, weight.unwrap_or(Number::Fixed(Exact::ONE)), guard))
    }

    fn inner_draw(&mut self, rule: Item<'_>, context: Context) -> Result<Draw> {
        // A draw within a draw counts as one for `overshoot`, even if it has a single face.
        self.has_rule |= matches!(rule.get(), DeValue::Array(_) | DeValue::Table(_));
        self.rule(rule, context)
    }

    fn table(&mut self, table: Item<'_>, context: Context) -> Result<Draw> {
        let mut faces = Vec::new();
        let mut has_percent = false;
        for (key, weight) in table.entries("a table")? {
            has_percent |= weight.get().as_str().is_some_and(|text| text.ends_with('%'));
            // As in a list, -1 is a number and "-1" a move.
            let is_number = context.takes_numbers
                && !context.in_move
                && table.is_bare(key)
                && signed(key.get_ref()).is_some();
            faces.push(weight.locate(|| {
                refuse_top_level(key.get_ref())?;
                let face = if is_number {
                    self.number(key.get_ref(), weight, context)
                } else {
                    self.word(key.get_ref(), weight, context)
                };
                Ok((face?, self.weight(weight, context)?, None))
            })?);
        }
        let add = |sum: Exact, face: &Weighed| Some(sum.plus(face.1.fixed()?));
        let sum = has_percent.then(|| faces.iter().try_fold(Exact::ZERO, add));
        if let Some(sum) = sum.flatten().filter(|sum| *sum != Exact::ONE) {
            let percent = Quantity::unproven(sum.to_precise()).percent();
            let cause =
                format!("the percentages sum to {percent:.12}%, not 100%, and were rescaled");
            self.warn(table, cause);
        }
        self.mix(faces, || table.source(table.written()))
    }

    fn weight(&self, item: Item<'_>, context: Context) -> Result<Number> {
        let negative = || format!("the weight {:.40} is negative", item.written());
        match self.names.number(item, context.reading())? {
            Number::Fixed(weight) if weight.is_negative() => Err(Error::input(negative())),
            Number::Computed(Expression::Number(weight)) if weight.is_negative() => {
                Err(Error::input(format!("{}: it is {weight}", negative())))
            }
            Number::Computed(Expression::Number(weight)) => Ok(Number::Fixed(weight.to_exact())),
            weight => Ok(weight),
        }
    }

    fn mix(&mut self, faces: Vec<Weighed>, source: impl FnOnce() -> Written) -> Result<Draw> {
        let plain = |face: &Weighed| match face {
            (Draw::Certain(action), Number::Fixed(weight), None) => Some((*action, weight.clone())),
            _ => None,
        };
        if self.is_plain
            && let Some(faces) = faces.iter().map(plain).collect()
        {
            return Draw::weighted(faces);
        }
        if faces.iter().all(|face| face.1.fixed().is_some_and(Exact::is_zero)) {
            return Err(no_weight());
        }
        let faces = faces.into_iter().map(|(rule, weight, guard)| Face {
            rule,
            weight: weight.into_expression(),
            guard,
        });
        Ok(self.made(Kind::Mix(faces.collect()), source()))
    }

    fn condition(&mut self, table: Item<'_>, context: Context) -> Result<Draw> {
        let [Some(condition), Some(then), otherwise] = table.fields(["if", "then", "else"])? else {
            return Err(Error::input("a condition needs both `if` and `then`"));
        };
        let text = condition.text("a condition in quotes")?;
        let source = condition.source(text);
        let condition = condition.locate(|| self.names.expression(text, context.reading()))?;
        let then = self.rule(then, context)?;
        let otherwise = otherwise
            .map_or(Ok(Draw::Certain(Action::by(0))), |otherwise| self.rule(otherwise, context))?;
        Ok(self.either(condition, then, otherwise, source))
    }

    /// The rule that goes by a `condition`, which may be the same in every state.
    pub fn either(
        &mut self,
        condition: Expression,
        then: Draw,
        otherwise: Draw,
        source: Written,
    ) -> Draw {
        match condition.constant() {
            Some(value) if value.is_zero() => otherwise,
            Some(_) => then,
            None => self.made(Kind::If { condition, then, otherwise }, source),
        }
    }
}
