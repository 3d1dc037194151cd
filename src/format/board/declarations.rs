//! The names that a board file declares: constants, counters and totals.

use std::cell::RefCell;

use rustc_hash::{FxHashMap, FxHashSet};
use toml::de::DeValue;

use super::item::Item;
use super::words::{dice, nearest, within_limit};
use crate::board::{CELL, COUNTERS, Counter, DOUBLE, ROLL};
use crate::chain::TURNS;
use crate::error::{Error, ErrorKind, Result, quoted};
use crate::expression::{Expression, KEYWORDS, Value, is_name, parse};
use crate::number::Exact;

const BUILT_IN: [&str; 3] = ["cell", "roll", "double"];

pub(super) enum Meaning {
    Constant(Value),
    Counter(usize),
    Total(usize),
}

/// What stands where a number is due.
pub(super) enum Number {
    Fixed(Exact),
    Computed(Expression),
}

impl Number {
    pub fn fixed(&self) -> Option<&Exact> {
        if let Self::Fixed(number) = self { Some(number) } else { None }
    }

    pub fn into_expression(self) -> Expression {
        match self {
            Self::Fixed(number) => Expression::Number(number.to_rational().into()),
            Self::Computed(expression) => expression,
        }
    }
}

#[derive(Default)]
pub(super) struct Declarations {
    meanings: FxHashMap<String, Meaning>,
    pub counters: Vec<Counter>,
    pub totals: Vec<String>,
    /// Whether the file says what a rolled number does.
    pub has_move: bool,
    /// The names that expressions have read so far.
    read: RefCell<FxHashSet<String>>,
}

impl Declarations {
    pub fn meaning(&self, name: &str) -> Option<&Meaning> {
        self.meanings.get(name)
    }

    pub fn is_read(&self, name: &str) -> bool {
        self.read.borrow().contains(name)
    }

    fn declare(&mut self, name: &str, meaning: Meaning) -> Result<()> {
        let fault = if BUILT_IN.contains(&name)
            || KEYWORDS.contains(&name)
            || (name == TURNS && matches!(meaning, Meaning::Total(_)))
        {
            "is a word of the format; choose another name"
        } else if !is_name(name) {
            "is no name; use letters, digits and underscores, with no digit first"
        } else if self.meanings.insert(name.to_owned(), meaning).is_some() {
            "is declared twice"
        } else {
            return Ok(());
        };
        Err(Error::input(format!("{} {fault}", quoted(name))))
    }

    /// Each may read those before it.
    pub fn declare_constants(&mut self, table: Item<'_>) -> Result<()> {
        table.entries("a table of name = number")?.try_for_each(|(name, item)| {
            item.locate(|| self.declare(name.get_ref(), Meaning::Constant(self.constant(item)?)))
        })
    }

    pub fn declare_counters(&mut self, table: Item<'_>) -> Result<()> {
        for (name, item) in table.entries("a table of name = max")? {
            let name = name.get_ref();
            item.locate(|| {
                let [start, max] = match item.get() {
                    DeValue::Table(_) => item.fields(["start", "max"])?,
                    _ => [None, Some(item)],
                };
                let max =
                    max.ok_or_else(|| Error::input(format!("the counter {name} needs a max")))?;
                let max = self.size(max, 0)? as i64;
                let start = start.map_or(Ok(0), |start| self.size(start, 0))? as i64;
                if start > max {
                    let cause =
                        format!("the counter {name} starts at {start}, above its max of {max}");
                    return Err(Error::input(cause));
                }
                self.counters.push(Counter { name: name.to_string(), start, max });
                self.declare(name, Meaning::Counter(self.counters.len() - 1))
            })?;
        }
        Ok(())
    }

    pub fn declare_totals(&mut self, list: Item<'_>) -> Result<()> {
        for item in
            list.list().ok_or_else(|| list.expected("a list of names, such as [\"gold\"]"))?
        {
            let name = item.locate(|| item.text("a name in quotes"))?;
            item.locate(|| self.declare(name, Meaning::Total(self.totals.len())))?;
            self.totals.push(name.to_owned());
        }
        Ok(())
    }

    pub fn expression(&self, text: &str, in_move: bool) -> Result<Expression> {
        parse(text, &|name| {
            self.read.borrow_mut().insert(name.to_owned());
            match (self.meaning(name), name) {
                (Some(Meaning::Constant(value)), _) => Ok(Expression::Number(value.clone())),
                (Some(Meaning::Counter(index)), _) => Ok(Expression::Variable(COUNTERS + index)),
                (Some(Meaning::Total(_)), _) => Err(Error::input(format!(
                    "{name} is a total, which is only added to and never read; make it a counter"
                ))),
                (None, "cell") => Ok(Expression::Variable(CELL)),
                (None, "roll" | "double") if !in_move => {
                    Err(Error::input(format!("{name} is known only inside `move`")))
                }
                (None, "roll") => Ok(Expression::Variable(ROLL)),
                (None, "double") => Ok(Expression::Variable(DOUBLE)),
                (None, _) => Err(self.unknown(name)),
            }
        })
    }

    /// A number as it is written, or else an expression.
    pub fn number(&self, item: Item<'_>, in_move: bool) -> Result<Number> {
        let is_numeral = |text: &str| {
            text.split('/').count() < 3
                && text.chars().all(|letter| letter.is_ascii_digit() || "/., ".contains(letter))
        };
        match (item.number(), item.get()) {
            (Err(error), DeValue::String(text))
                if error.kind() == ErrorKind::Input && !is_numeral(text) =>
            {
                self.expression(text, in_move).map(Number::Computed)
            }
            (number, _) => number.map(Number::Fixed),
        }
    }

    /// A number that is the same in every state.
    fn constant(&self, item: Item<'_>) -> Result<Value> {
        match self.number(item, false)?.into_expression() {
            Expression::Number(value) => Ok(value),
            other => {
                other.value(&vec![1; COUNTERS + self.counters.len()])?;
                Err(item.expected("a number that reads nothing but constants"))
            }
        }
    }

    /// A whole number from `least` up, which may be written like `1e18` or with constants.
    pub fn size(&self, item: Item<'_>, least: u64) -> Result<u64> {
        let wrong = || item.expected(&format!("a whole number from {least} up"));
        let is_telling = |error: &Error| {
            error.kind() == ErrorKind::Limit || (item.get().is_str() && !self.meanings.is_empty())
        };
        let value = self
            .constant(item)
            .map_err(|error| if is_telling(&error) { error } else { wrong() })?;
        let size = value.to_whole().filter(|&size| size >= least as i64).ok_or_else(wrong)?;
        within_limit(size as u64, item.written())
    }

    pub fn unknown(&self, name: &str) -> Error {
        let mut known = Vec::from_iter(self.meanings.keys().map(String::as_str).chain(BUILT_IN));
        known.sort_unstable();
        let hint = match nearest(name, known) {
            _ if dice(name).is_some() => {
                "dice stand alone, and `move` reads them as roll".to_owned()
            }
            _ if ["true", "false"].contains(&&*name.to_lowercase()) => {
                "true is 1, and false is 0".to_owned()
            }
            Some(near) => format!("did you mean \"{near}\"?"),
            None => "declare it under constants, counters or totals".to_owned(),
        };
        Error::input(format!("unknown name {}; {hint}", quoted(name)))
    }
}
