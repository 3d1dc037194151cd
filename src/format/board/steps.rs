//! Reading steps, `for`, `when` and `choose`.

use super::action::Context;
use super::item::Item;
use super::rules::Rules;
use crate::board::frame::Form;
use crate::board::{Action, Choice, Draw, Guard, Kind, Numbers};
use crate::error::{Error, Result, quoted};
use crate::expression::{first_token, is_name};

const STAY: Draw = Draw::Certain(Action::by(0));

/// The name and the two ends of `i in A..B`.
fn range_parts(text: &str) -> Option<(&str, &str, &str)> {
    let (name, rest) = first_token(text);
    let ("in", range) = first_token(rest) else { return None };
    let (first, last) = range.split_once("..")?;
    (is_name(name) && !last.starts_with('.')).then(|| (name, first, last.trim_start_matches('=')))
}

impl Rules<'_> {
    pub fn turn(&mut self, item: Item<'_>) -> Result<Draw> {
        self.steps(item, Context::PLAIN.with_numbers())
    }

    pub fn steps(&mut self, list: Item<'_>, context: Context) -> Result<Draw> {
        let items = list.list().ok_or_else(|| list.expected("a list of steps"))?;
        let mut steps = items.map(|item| self.rule(item, context)).collect::<Result<Vec<_>>>()?;
        if steps.len() < 2 {
            return steps.pop().ok_or_else(|| Error::input("the list of steps is empty"));
        }
        let label = self.labels + 1;
        self.labels += steps.len();
        Ok(self.made(Kind::Steps { label, steps }, list.source(list.written())))
    }

    /// What `read` gives where the `for` of these `numbers` is known, and their guard with any `condition`.
    pub fn guarded<T>(
        &mut self,
        numbers: Option<Item<'_>>,
        condition: Option<Item<'_>>,
        context: Context,
        read: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<(Option<Box<Guard>>, T)> {
        let Some(shown) = condition.or(numbers) else { return Ok((None, read(self)?)) };
        let names = self.names;
        let numbers = numbers.map(|item| item.locate(|| self.enter(item, context))).transpose()?;
        let holds = |item: Item<'_>| {
            names.expression(item.text("a condition in quotes")?, context.reading())
        };
        let condition = condition.map(|item| item.locate(|| holds(item))).transpose()?;
        let inner = read(self)?;
        if numbers.is_some() {
            names.locals.borrow_mut().loops.pop();
        }
        let source = shown.source(shown.get().as_str().unwrap_or_default());
        Ok((Some(Box::new(Guard { numbers, condition, source })), inner))
    }

    /// Reads the range of a `for`, and makes its name known.
    fn enter(&mut self, item: Item<'_>, context: Context) -> Result<Numbers> {
        let names = self.names;
        let text = item.text("a range in quotes, such as \"i in 1..6\"")?;
        let Some((name, first, last)) = range_parts(text) else {
            return Err(Error::input(format!("{} is no range; write \"i in 1..6\"", quoted(text))));
        };
        if names.is_taken(name) || names.is_built_in(name) {
            return Err(Error::input(format!(
                "{} is taken; give this `for` another name",
                quoted(name)
            )));
        }
        // A step of the roll can set off `move` and an effect, so each has variables of its own.
        let region = usize::from(context.in_move) + 2 * usize::from(context.in_effect);
        let numbers = Numbers {
            first: names.expression(first, context.reading())?,
            last: names.expression(last, context.reading())?,
            variable: names.reused(name, region, Form::Loop)?,
        };
        if numbers.first.constant().and(numbers.last.constant()).is_some() {
            numbers.bounds(&[])?;
        }
        names.locals.borrow_mut().loops.push((name.to_owned(), numbers.variable));
        Ok(numbers)
    }

    /// The rule under `do`, and its guard.
    fn guarded_rule(
        &mut self,
        table: Item<'_>,
        context: Context,
    ) -> Result<(Option<Box<Guard>>, Draw)> {
        let [numbers, condition, rule] = table.fields(["for", "when", "do"])?;
        let rule = rule.ok_or_else(|| Error::input("a `for` or a `when` needs its `do`"))?;
        self.guarded(numbers, condition, context, |rules| rules.rule(rule, context))
    }

    /// A step for each number that passes.
    pub fn repeated(&mut self, table: Item<'_>, context: Context) -> Result<Draw> {
        let (guard, mut body) = self.guarded_rule(table, context)?;
        let Some(Guard { numbers, condition, source }) = guard.map(|guard| *guard) else {
            return Ok(body);
        };
        if let Some(condition) = condition {
            body = self.either(condition, body, STAY, source.clone());
        }
        let Some(numbers) = numbers else { return Ok(body) };
        self.labels += 1;
        let source = range_of(table).map_or(source, |text| table.source(text));
        Ok(self.made(Kind::For { label: self.labels, numbers, body }, source))
    }

    pub fn choice(&mut self, table: Item<'_>, context: Context) -> Result<Draw> {
        let [all, otherwise] = table.fields(["choose", "else"])?;
        let all = all.unwrap_or(table);
        let named: Vec<_> = match all.list() {
            Some(list) => list.map(|item| (String::new(), item)).collect(),
            None if range_of(all).and_then(range_parts).is_some() => vec![(String::new(), all)],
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
        let has_guards = named.iter().any(|(_, item)| item.has_any(&["for", "when"]));
        if let Some(&(_, item)) = named.iter().find(|option| option.0 == "else") {
            let cause = "`else` stands among the options; move it beside `choose` if it is for when none is open, or give the option another name";
            return Err(item.place(Error::input(cause)));
        }
        let is_alone = named.len() == 1;
        let mut options = Vec::new();
        for (position, (mut name, item)) in (1..).zip(named) {
            let (guard, rule) = if item.has_any(&["for", "when"]) {
                item.locate(|| self.guarded_rule(item, context))?
            } else {
                (None, self.rule(item, context)?)
            };
            // Where options come and go, their positions among the open ones would say nothing.
            let range = range_of(item).and_then(range_parts);
            if name.is_empty() && has_guards && !(is_alone && range.is_some()) {
                name = position.to_string();
            }
            if let Some((variable, ..)) = range {
                name = format!("{name} {variable}=").trim_start().to_owned();
            }
            options.push(Choice { name, rule, guard });
        }
        let otherwise = otherwise.map_or(Ok(STAY), |rule| self.rule(rule, context))?;
        Ok(self.made(Kind::Choose { index, options, otherwise }, all.source(table.written())))
    }
}

/// The text under the `for` of `table`.
fn range_of<'a>(table: Item<'a>) -> Option<&'a str> {
    table.get().as_table()?.get("for")?.get_ref().as_str()
}
