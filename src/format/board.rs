//! Board files: TOML, format version 1.

use std::ops::Range;
use std::str::FromStr;

use rustc_hash::FxHashMap;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::action::{self, Context};
use crate::board::{Action, Board, CellMap, Draw, Overshoot, Rule, Track};
use crate::budget::Budget;
use crate::error::{Error, Result, quoted};
use crate::number::Exact;

const KEYS: [&str; 11] = [
    "name",
    "goal",
    "ring",
    "start",
    "die",
    "overshoot",
    "chain",
    "jumps",
    "cells",
    "dice",
    "endings",
];
const OVERSHOOTS: [(&str, Overshoot); 4] = [
    ("finish", Overshoot::Finish),
    ("stay", Overshoot::Stay),
    ("bounce", Overshoot::Bounce),
    ("reroll", Overshoot::Reroll),
];

/// `KEY=VALUE`: a value that replaces a top-level key of a board file. The value is TOML, or else
/// plain text, so `die=d8` needs no quotes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Setting {
    key: String,
    value: String,
}

impl FromStr for Setting {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (key, value) = text
            .split_once('=')
            .ok_or_else(|| Error::input(format!("{} is not KEY=VALUE", quoted(text))))?;
        Ok(Self { key: key.trim().to_owned(), value: value.trim().to_owned() })
    }
}

impl FromStr for Board {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        parse_board(text, &[], &Budget::default())
    }
}

/// Reads the text of a board file, with `settings` in place of its own values.
///
/// ```
/// use firstpass::{Budget, format::parse_board};
///
/// let board = parse_board("goal = 100", &["goal=30".parse()?], &Budget::default())?;
/// assert_eq!(board.cells(), 31);
/// # Ok::<(), firstpass::Error>(())
/// ```
pub fn parse_board(text: &str, settings: &[Setting], budget: &Budget) -> Result<Board> {
    let file =
        Origin::File { text, newlines: text.match_indices('\n').map(|(at, _)| at).collect() };
    let document = DeTable::parse(text).map_err(|error| file.syntax_error(&error))?;
    let mut keys = Keys::default();
    for (key, value) in in_file_order(document.get_ref()) {
        keys.set(key.get_ref(), Item { value, origin: &file })
            .map_err(|error| file.place(error, key.span()))?;
    }
    let overrides: Vec<_> =
        settings.iter().map(|setting| (Origin::Setting(setting), setting.parse_value())).collect();
    for (setting, (origin, value)) in settings.iter().zip(&overrides) {
        let value = value.as_ref().map_err(|error| origin.syntax_error(error))?;
        if matches!(&*setting.key, "goal" | "ring") {
            keys.0.retain(|key, _| !matches!(*key, "goal" | "ring"));
        }
        keys.set(&setting.key, Item { value, origin })
            .map_err(|error| origin.place(error, 0..0))?;
    }
    keys.board(budget)
}

impl Setting {
    fn parse_value(&self) -> Result<Spanned<DeValue<'_>>, toml::de::Error> {
        let as_text =
            || Ok(Spanned::new(0..self.value.len(), DeValue::String(self.value.as_str().into())));
        match DeValue::parse(&self.value) {
            Ok(value) if self.key == "name" && !value.get_ref().is_str() => as_text(),
            Err(_) if !self.value.starts_with(['[', '{', '"', '\'']) => as_text(),
            parsed => parsed,
        }
    }
}

/// The text that a value was read from.
enum Origin<'a> {
    File { text: &'a str, newlines: Vec<usize> },
    Setting(&'a Setting),
}

impl Origin<'_> {
    fn text(&self) -> &str {
        match self {
            Self::File { text, .. } => text,
            Self::Setting(setting) => &setting.value,
        }
    }

    fn line(&self, span: Range<usize>) -> Option<usize> {
        match self {
            Self::File { newlines, .. } => {
                Some(1 + newlines.partition_point(|&at| at < span.start))
            }
            Self::Setting(_) => None,
        }
    }

    fn place(&self, error: Error, span: Range<usize>) -> Error {
        match (self, self.line(span)) {
            (Self::Setting(Setting { key, value }), _) => {
                error.while_in(format_args!("in the setting {key}={value:.40}"))
            }
            (_, line) => error.at_line(line.unwrap_or(1)),
        }
    }

    fn syntax_error(&self, error: &toml::de::Error) -> Error {
        let span = error.span().unwrap_or(0..0);
        let cause = match self.text().get(span.clone()).filter(|found| !found.trim().is_empty()) {
            Some(key) if error.message().contains("duplicate key") => {
                format!("{} is given twice", quoted(key))
            }
            Some(found) => format!("not valid TOML at {}: {}", quoted(found), error.message()),
            None => format!("not valid TOML: {}", error.message()),
        };
        self.place(Error::input(cause), span)
    }
}

type Entry<'a> = (&'a Spanned<std::borrow::Cow<'a, str>>, &'a Spanned<DeValue<'a>>);

fn in_file_order<'a>(table: &'a DeTable<'a>) -> Vec<Entry<'a>> {
    let mut entries: Vec<_> = table.iter().collect();
    entries.sort_by_key(|(key, _)| key.span().start);
    entries
}

/// A value, with the means to say where it stands.
#[derive(Clone, Copy)]
struct Item<'a> {
    value: &'a Spanned<DeValue<'a>>,
    origin: &'a Origin<'a>,
}

impl<'a> Item<'a> {
    fn inner(self, value: &'a Spanned<DeValue<'a>>) -> Self {
        Self { value, ..self }
    }

    /// The value as it was typed.
    fn written(self) -> &'a str {
        self.origin.text().get(self.value.span()).unwrap_or_default()
    }

    fn line(self) -> Option<usize> {
        self.origin.line(self.value.span())
    }

    /// Runs `read` and gives its error this item's line. A setting is named by [`Keys::read`].
    fn locate<T>(self, read: impl FnOnce() -> Result<T>) -> Result<T> {
        read().map_err(|error| match self.line() {
            Some(line) => error.at_line(line),
            None => error,
        })
    }

    fn expected(self, what: &str) -> Error {
        Error::input(format!(
            "expected {what}, found the {} {:.40}",
            self.value.get_ref().type_str(),
            self.written()
        ))
    }

    fn text(self, what: &str) -> Result<&'a str> {
        self.value.get_ref().as_str().ok_or_else(|| self.expected(what))
    }

    /// An integer in decimal, with its minus sign if it has one.
    fn integer(self) -> Option<String> {
        let integer = self.value.get_ref().as_integer()?;
        Some(
            i128::from_str_radix(integer.as_str(), integer.radix())
                .map_or_else(|_| integer.as_str().to_owned(), |value| value.to_string()),
        )
    }

    /// A whole number from `least` up, which may be written like `1e18`.
    fn size(self, least: u64) -> Result<u64> {
        let wrong = || self.expected(&format!("a whole number from {least} up"));
        let number = self.number().map_err(|error| {
            if error.kind() == crate::ErrorKind::Limit { error } else { wrong() }
        })?;
        let size = if number.to_f64() > 2e18 { Some(u64::MAX) } else { number.to_count() };
        action::within_limit(size.filter(|&size| size >= least).ok_or_else(wrong)?, self.written())
    }

    fn number(self) -> Result<Exact> {
        match self.value.get_ref() {
            DeValue::Float(float) => float.as_str().parse(),
            DeValue::String(text) => text.parse(),
            _ => self.integer().ok_or_else(|| self.expected("a number"))?.parse(),
        }
    }

    fn weight(self) -> Result<Exact> {
        let weight = self.number()?;
        if weight.is_negative() {
            return Err(Error::input(format!("the weight {:.40} is negative", self.written())));
        }
        Ok(weight)
    }

    fn action(self, context: Context, track: Track) -> Result<Action> {
        match self.integer() {
            Some(number) if context == Context::Effect => Err(action::ambiguous(&number)),
            Some(number) => action::action(&number, context, track),
            None => action::action(self.text("an action in quotes")?, context, track),
        }
    }

    /// One action, a list of equally likely ones, or a table of action = weight.
    fn draw(self, context: Context, track: Track) -> Result<Draw> {
        let faces: Result<Vec<_>> = match self.value.get_ref() {
            DeValue::Array(list) if list.is_empty() => {
                Err(Error::input("the list is empty; it needs at least one action"))
            }
            DeValue::Array(list) => list
                .iter()
                .map(|face| self.inner(face))
                .map(|face| face.locate(|| Ok((face.action(context, track)?, Exact::ONE))))
                .collect(),
            DeValue::Table(table) => in_file_order(table)
                .into_iter()
                .map(|(face, weight)| {
                    let weight = self.inner(weight);
                    weight.locate(|| {
                        Ok((action::action(face.get_ref(), context, track)?, weight.weight()?))
                    })
                })
                .collect(),
            _ => return self.action(context, track).map(Draw::Certain),
        };
        Draw::weighted(faces?)
    }

    fn die(self, track: Track, budget: &Budget) -> Result<Draw> {
        match self.value.get_ref() {
            DeValue::Array(_) | DeValue::Table(_) => self.draw(Context::Face, track),
            _ => action::named_die(
                self.text("a die such as \"d6\", a list of faces, or a table of face = weight")?,
                budget,
            ),
        }
    }

    fn jump(self, track: Track) -> Result<Draw> {
        let target =
            self.integer().map_or_else(|| self.text("the cell to go to").map(str::to_owned), Ok)?;
        let signed = |text: &str| text.trim_start().starts_with(['+', '-']);
        if signed(self.written()) || signed(&target) {
            let size = target.trim().trim_start_matches(['+', '-']);
            let sign = if target.trim_start().starts_with('-') { '-' } else { '+' };
            return Err(Error::input(format!(
                "a jump's target has no sign; write \"{sign}{size}\" in quotes under [cells] to move by that much, or {size} under [jumps] to go to cell {size}"
            )));
        }
        Ok(Draw::Certain(Action::to(action::cell(&target, track)?)))
    }

    /// A table from cells or ranges to what `read` makes of each value.
    fn rules<T>(
        self,
        track: Track,
        mut read: impl FnMut(Item<'a>) -> Result<T>,
    ) -> Result<Vec<Rule<T>>> {
        let table =
            self.value.get_ref().as_table().ok_or_else(|| self.expected("a table of cells"))?;
        let rule = |(key, value): Entry<'a>| {
            let (key, item) = (key.get_ref(), self.inner(value));
            item.locate(|| {
                if KEYS.contains(&&**key) {
                    return Err(Error::input(format!(
                        "{key} stands inside a table of cells; move it above the first [table]"
                    )));
                }
                let (first, last) = action::cells(key, track)?;
                Ok(Rule { first, last, value: read(item)?, line: item.line() })
            })
        };
        in_file_order(table).into_iter().map(rule).collect()
    }
}

/// The top-level values of a board.
#[derive(Default)]
struct Keys<'a>(FxHashMap<&'static str, Item<'a>>);

impl<'a> Keys<'a> {
    fn set(&mut self, key: &str, item: Item<'a>) -> Result<()> {
        let Some(known) = KEYS.into_iter().find(|known| *known == key) else {
            let hint = match action::digits(key.split('-').next().unwrap_or(key)) {
                Some(_) => "a cell belongs under [jumps], [cells], [dice] or [endings]".to_owned(),
                None => format!("did you mean \"{}\"?", nearest(key, KEYS)),
            };
            return Err(Error::input(format!("unknown key {}; {hint}", quoted(key))));
        };
        self.0.insert(known, item);
        Ok(())
    }

    /// What `read` makes of the value of `key`, if it has one.
    fn read<T>(&self, key: &str, read: impl FnOnce(Item<'a>) -> Result<T>) -> Result<Option<T>> {
        let read = |&item: &Item<'a>| {
            read(item).map_err(|error| item.origin.place(error, item.value.span()))
        };
        self.0.get(key).map(read).transpose()
    }

    fn rules<T>(
        &self,
        key: &str,
        track: Track,
        read: impl FnMut(Item<'a>) -> Result<T>,
    ) -> Result<Vec<Rule<T>>> {
        Ok(self.read(key, |table| table.rules(track, read))?.unwrap_or_default())
    }

    fn track(&self) -> Result<Track> {
        let goal = self.read("goal", |goal| goal.size(0))?;
        let ring = self.read("ring", |ring| match goal {
            Some(_) => Err(Error::input("a board has a goal or is a ring, not both")),
            None => ring.size(1),
        })?;
        let track =
            goal.map(|goal| Track::Line { goal }).or(ring.map(|cells| Track::Ring { cells }));
        match track {
            Some(track) => Ok(track),
            None => {
                // The likeliest cause is a key typed below a table's heading.
                let endless = Track::Line { goal: crate::board::LARGEST };
                ["jumps", "cells", "dice", "endings"]
                    .into_iter()
                    .try_for_each(|key| self.rules(key, endless, |_| Ok(())).map(drop))?;
                Err(Error::input(
                    "the board has no size; give it `goal = N`, or `ring = N` for a circle",
                )
                .at_line(1))
            }
        }
    }

    fn board(&self, budget: &Budget) -> Result<Board> {
        let track = self.track()?;
        let overshoot = |item: Item<'a>| {
            let word = item.text("finish, stay, bounce or reroll in quotes")?.trim();
            let found = OVERSHOOTS.iter().find(|(name, _)| name.eq_ignore_ascii_case(word));
            found.map(|&(_, overshoot)| overshoot).ok_or_else(|| {
                let hint = nearest(word, OVERSHOOTS.map(|(name, _)| name));
                Error::input(format!(
                    "overshoot is finish, stay, bounce or reroll, not {}; did you mean \"{hint}\"?",
                    quoted(word)
                ))
            })
        };
        let mut effects = self.rules("jumps", track, |jump| jump.jump(track))?;
        effects.extend(self.rules("cells", track, |effect| effect.draw(Context::Effect, track))?);
        let (endings, ending_names) = self.endings(track)?;
        Ok(Board {
            name: self.read("name", |name| name.text("a name in quotes"))?.map(str::to_owned),
            track,
            start: self
                .read("start", |start| {
                    action::cell(
                        &start
                            .integer()
                            .map_or_else(|| start.size(0).map(|cell| cell.to_string()), Ok)?,
                        track,
                    )
                })?
                .unwrap_or(0),
            die: self
                .read("die", |die| die.die(track, budget))?
                .unwrap_or(Draw::Uniform { sides: 6 }),
            die_line: self.0.get("die").and_then(|die| die.line()),
            overshoot: self.read("overshoot", overshoot)?.unwrap_or(Overshoot::Finish),
            chain_effects: self
                .read("chain", |chain| {
                    chain.value.get_ref().as_bool().ok_or_else(|| chain.expected("true or false"))
                })?
                .unwrap_or(false),
            effects: cell_map(effects, "an effect or a jump")?,
            dice: cell_map(self.rules("dice", track, |die| die.die(track, budget))?, "a die")?,
            endings,
            ending_names,
        })
    }

    /// The goal comes first, unless the file gives its cell another name; then the others in order.
    fn endings(&self, track: Track) -> Result<(CellMap<usize>, Vec<String>)> {
        let mut rules = self.rules("endings", track, |item| {
            match item.text("the ending's name in quotes")? {
                name if name.trim().is_empty() => Err(Error::input("an ending needs a name")),
                name => Ok(name),
            }
        })?;
        if let Track::Line { goal } = track
            && rules.iter().all(|rule| rule.last < goal)
        {
            rules.insert(0, Rule { first: goal, last: goal, value: "goal", line: None });
        }
        let (mut names, mut indices) = (Vec::new(), FxHashMap::default());
        let indexed = rules.into_iter().map(|Rule { first, last, value: name, line }| {
            let value = *indices.entry(name).or_insert_with(|| {
                names.push(name.to_owned());
                names.len() - 1
            });
            Rule { first, last, value, line }
        });
        Ok((cell_map(indexed.collect(), "an ending")?, names))
    }
}

fn cell_map<T>(rules: Vec<Rule<T>>, what: &str) -> Result<CellMap<T>> {
    CellMap::new(rules).map_err(|overlap| {
        let [earlier, later] = overlap.lines;
        let other = earlier.map_or("in a setting".to_owned(), |line| format!("on line {line}"));
        let error = Error::input(format!(
            "cell {} is given twice: it also has {what} {other}",
            overlap.cell
        ));
        later.map_or(error.clone(), |line| error.at_line(line))
    })
}

fn nearest<const N: usize>(word: &str, known: [&'static str; N]) -> &'static str {
    let word: String = word.chars().take(32).flat_map(char::to_lowercase).collect();
    let likeness = |known: &&str| {
        strsim::normalized_damerau_levenshtein(&word, known) + strsim::jaro_winkler(&word, known)
    };
    known.into_iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b))).unwrap_or_default()
}
