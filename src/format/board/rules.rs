//! Reading what stands for a die, a face, an effect or `move`.

use std::sync::Arc;

use toml::de::DeValue;

use super::action::{Context, ambiguous};
use super::declarations::{Declarations, Number};
use super::item::{Item, refuse_top_level};
use super::words::{cell, dice, digits, signed};
use crate::board::{Action, Dice, Draw, Kind, Rule, Track, Written, no_weight};
use crate::budget::Budget;
use crate::error::{Error, Result, quoted};
use crate::expression::{Expression, first_token};
use crate::number::{Exact, Quantity};

pub(super) struct Rules<'a> {
    names: &'a Declarations,
    track: Track,
    budget: &'a Budget,
    /// Whether to make plain draws. Once a rule turns up, the board is read again without.
    is_plain: bool,
    pub has_rule: bool,
    pub choices: usize,
    /// Each with its position in the file.
    pub warnings: Vec<(usize, String)>,
}

impl<'a> Rules<'a> {
    pub fn new(names: &'a Declarations, track: Track, is_plain: bool, budget: &'a Budget) -> Self {
        Self { names, track, budget, is_plain, has_rule: false, choices: 0, warnings: Vec::new() }
    }

    pub fn die(&mut self, item: Item<'_>) -> Result<Draw> {
        if let Some(number @ 2..) = item.integer().and_then(|number| digits(&number)) {
            self.warn(item, format!("this die always rolls {number}; for a die of {number} sides, write \"d{number}\""));
        }
        self.rule(item, Context { is_die: item.get().is_str(), ..Context::CELL.with_numbers() })
    }

    pub fn default_die(&mut self) -> Result<Draw> {
        let source = Written { line: None, text: "d6".to_owned() };
        self.dice(&Dice { kinds: vec![(1, 6)], constant: 0 }, source)
    }

    pub fn effect(&mut self, item: Item<'_>) -> Result<Draw> {
        let is_draw = matches!(item.get(), DeValue::Array(_) | DeValue::Table(_));
        self.rule(item, Context { takes_numbers: is_draw && self.names.has_move, ..Context::CELL })
    }

    pub fn motion(&mut self, item: Item<'_>) -> Result<Draw> {
        self.rule(item, Context { in_move: true, ..Context::CELL.with_numbers() })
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
            Some(_) => self.word(&format!("goto {target}"), item, Context::CELL),
            None => Ok(Draw::Certain(Action::to(cell(&target, self.track)?))),
        }
    }

    fn warn(&mut self, item: Item<'_>, cause: String) {
        self.warnings.push((item.start(), item.place(Error::input(cause)).to_string()));
    }

    fn made(&mut self, kind: Kind, source: Written) -> Draw {
        self.has_rule = true;
        Draw::Rule(Arc::new(Rule { kind, source }))
    }

    fn rule(&mut self, item: Item<'_>, context: Context) -> Result<Draw> {
        item.locate(|| match (item.get(), item.integer()) {
            (_, Some(number)) => self.number(&number, item, context),
            (DeValue::String(text), _) => self.word(text, item, context),
            (DeValue::Array(_), _) => self.list(item, context),
            (DeValue::Table(_), _) if item.has_any(&["if", "then", "else"]) => {
                self.condition(item, context.with_numbers())
            }
            (DeValue::Table(_), _) if item.has_any(&["choose"]) => {
                self.choice(item, context.with_numbers())
            }
            (DeValue::Table(_), _) if item.has_any(&["do", "weight"]) => {
                Err(Error::input("{ weight = ..., do = ... } stands only as an item of a list"))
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
            .is_some_and(|rest| self.names.meaning(first_token(rest).0).is_some());
        match dice(text).filter(|_| !is_move) {
            Some(_) if context.in_move => {
                return Err(Error::input(format!(
                    "`move` cannot roll the dice {} again; list the moves, with their signs",
                    quoted(text)
                )));
            }
            Some(dice) => return self.dice(&dice?, item.source(text)),
            None => {}
        }
        let formula = self.names.formula(text, context, self.track)?;
        let is_fixed = formula.motion.constant().is_some()
            && formula.skip.as_ref().is_none_or(|turns| turns.constant().is_some());
        let action = is_fixed.then(|| formula.action(&[], self.track)).transpose();
        match action.map_err(|error| error.while_in(format_args!("in {}", quoted(text))))? {
            Some(action) if formula.assignments.is_empty() && formula.earnings.is_empty() => {
                Ok(Draw::Certain(action))
            }
            _ => Ok(self.made(Kind::Act(formula), item.source(text))),
        }
    }

    fn dice(&mut self, dice: &Dice, source: Written) -> Result<Draw> {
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
                    faces.push((self.rolled(roll, double, || source.clone()), weight));
                }
            }
        }
        self.mix(faces, || source)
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

    /// An `item` of a list: a rule, or `{ weight = ..., do = ... }`.
    fn face(&mut self, item: Item<'_>, mut context: Context) -> Result<(Draw, Number)> {
        let [weight, rule] = if item.has_any(&["do", "weight"]) {
            context.takes_numbers = true;
            item.fields(["weight", "do"])?
        } else {
            [None, Some(item)]
        };
        let rule = rule.ok_or_else(|| Error::input("a weight needs its `do`"))?;
        // A draw within a draw counts as one for `overshoot`, even if it has a single face.
        self.has_rule |= matches!(rule.get(), DeValue::Array(_) | DeValue::Table(_));
        let draw = self.rule(rule, context)?;
        let weight = weight.map(|weight| self.weight(weight, context)).transpose()?;
        Ok((draw, weight.unwrap_or(Number::Fixed(Exact::ONE))))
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
                Ok((face?, self.weight(weight, context)?))
            })?);
        }
        let add = |sum: Exact, face: &(Draw, Number)| Some(sum.plus(face.1.fixed()?));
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
        match self.names.number(item, context.in_move)? {
            Number::Fixed(weight) if weight.is_negative() => Err(Error::input(negative())),
            Number::Computed(Expression::Number(weight)) if weight.is_negative() => {
                Err(Error::input(format!("{}: it is {weight}", negative())))
            }
            Number::Computed(Expression::Number(weight)) => Ok(Number::Fixed(weight.to_exact())),
            weight => Ok(weight),
        }
    }

    fn mix(
        &mut self,
        faces: Vec<(Draw, Number)>,
        source: impl FnOnce() -> Written,
    ) -> Result<Draw> {
        let plain = |face: &(Draw, Number)| match face {
            (Draw::Certain(action), Number::Fixed(weight)) => Some((*action, weight.clone())),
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
        let faces = faces.into_iter().map(|(face, weight)| (face, weight.into_expression()));
        Ok(self.made(Kind::Mix(faces.collect()), source()))
    }

    fn condition(&mut self, table: Item<'_>, context: Context) -> Result<Draw> {
        let [Some(condition), Some(then), otherwise] = table.fields(["if", "then", "else"])? else {
            return Err(Error::input("a condition needs both `if` and `then`"));
        };
        let text = condition.text("a condition in quotes")?;
        let source = condition.source(text);
        let condition = condition.locate(|| self.names.expression(text, context.in_move))?;
        let then = self.rule(then, context)?;
        let otherwise = otherwise
            .map_or(Ok(Draw::Certain(Action::by(0))), |otherwise| self.rule(otherwise, context))?;
        Ok(match condition.constant() {
            Some(value) if value.is_zero() => otherwise,
            Some(_) => then,
            None => self.made(Kind::If { condition, then, otherwise }, source),
        })
    }

    fn choice(&mut self, table: Item<'_>, context: Context) -> Result<Draw> {
        let [all] = table.fields(["choose"])?.map(|all| all.unwrap_or(table));
        let named: Vec<_> = match all.list() {
            Some(list) => list.map(|item| (String::new(), item)).collect(),
            None if all.has_any(&["if"]) && all.has_any(&["then"]) => {
                return Err(Error::input(
                    "`choose` takes a list of options, or a table of name = option; put the condition inside one",
                ));
            }
            None => {
                let options = all.entries("a list of options, or a table of name = option")?;
                options.map(|(name, item)| (name.get_ref().to_string(), item)).collect()
            }
        };
        if named.is_empty() {
            return Err(Error::input("`choose` needs at least one option"));
        }
        let index = self.choices;
        self.choices += 1;
        let options = named.into_iter().map(|(name, item)| Ok((name, self.rule(item, context)?)));
        let options = options.collect::<Result<_>>()?;
        Ok(self.made(Kind::Choose { index, options }, all.source(table.written())))
    }
}
