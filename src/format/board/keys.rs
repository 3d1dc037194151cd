//! From the top-level keys of a board file to a board.

use rustc_hash::FxHashMap;

use super::item::{Item, KEYS};
use crate::board::{Board, CellMap, Draw, Overshoot, Rule, Track};
use crate::budget::Budget;
use crate::error::{Error, Result, quoted};
use crate::format::action;
use crate::format::action::Context;

const OVERSHOOTS: [(&str, Overshoot); 4] = [
    ("finish", Overshoot::Finish),
    ("stay", Overshoot::Stay),
    ("bounce", Overshoot::Bounce),
    ("reroll", Overshoot::Reroll),
];

/// The top-level values of a board.
#[derive(Default)]
pub(super) struct Keys<'a>(FxHashMap<&'static str, Item<'a>>);

impl<'a> Keys<'a> {
    pub fn set(&mut self, key: &str, item: Item<'a>) -> Result<()> {
        let Some(known) = KEYS.into_iter().find(|known| *known == key) else {
            let is_jump = ["snake", "ladder", "chute", "slide"]
                .iter()
                .any(|word| key.to_lowercase().contains(word));
            let hint =
                match (action::digits(key.split('-').next().unwrap_or(key)), nearest(key, KEYS)) {
                    (Some(_), _) => {
                        "a cell belongs under [jumps], [cells], [dice] or [endings]".to_owned()
                    }
                    _ if is_jump => "snakes and ladders go under [jumps], as FROM = TO".to_owned(),
                    (_, Some(near)) => format!("did you mean \"{near}\"?"),
                    (_, None) => format!("the keys are {}", KEYS.join(", ")),
                };
            return Err(Error::input(format!("unknown key {}; {hint}", quoted(key))));
        };
        self.0.insert(known, item);
        Ok(())
    }

    /// Forgets the size, so that another can be set.
    pub fn drop_track(&mut self) {
        self.0.retain(|key, _| !matches!(*key, "goal" | "ring"));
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

    pub fn board(&self, budget: &Budget) -> Result<Board> {
        let track = self.track()?;
        let overshoot = |item: Item<'a>| {
            let word = item.text("finish, stay, bounce or reroll in quotes")?.trim();
            let found = OVERSHOOTS.iter().find(|(name, _)| name.eq_ignore_ascii_case(word));
            found.map(|&(_, overshoot)| overshoot).ok_or_else(|| {
                let hint = nearest(word, OVERSHOOTS.map(|(name, _)| name));
                let hint =
                    hint.map(|near| format!("; did you mean \"{near}\"?")).unwrap_or_default();
                Error::input(format!(
                    "overshoot is finish, stay, bounce or reroll, not {}{hint}",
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
            warnings: self.warnings(),
        })
    }

    fn warnings(&self) -> Vec<String> {
        const MOST: usize = 10;
        let tables = ["cells", "dice"].into_iter().filter_map(|key| self.0.get(key));
        let mut draws: Vec<_> =
            tables.flat_map(|table| table.values()).chain(self.0.get("die").copied()).collect();
        draws.sort_by_key(|draw| draw.value.span().start);
        draws.into_iter().filter_map(Item::odd_percentages).take(MOST).collect()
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

/// The `known` word that `word` may be a slip for.
fn nearest<const N: usize>(word: &str, known: [&'static str; N]) -> Option<&'static str> {
    let word: String = word.chars().take(32).flat_map(char::to_lowercase).collect();
    let slips = |known: &&str| strsim::damerau_levenshtein(&word, known);
    let is_near =
        |known: &&str| slips(known) <= (known.len() / 3).max(1) || word.starts_with(known);
    known.into_iter().filter(is_near).min_by_key(slips)
}
