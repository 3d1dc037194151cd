//! From the top-level keys of a board file to a board.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::declarations::{Declarations, Meaning};
use super::item::{Item, KEYS, Key};
use super::origin::Origin;
use super::rules::Rules;
use super::tables::CellTable;
use super::words::{cell, digits, nearest};
use crate::board::{Board, CellMap, Condition, LARGEST, Overshoot, Program, Ranged, Track};
use crate::budget::Budget;
use crate::chain::Objective;
use crate::error::{Error, Result, quoted};
use crate::number::Exact;

const OVERSHOOTS: [(&str, Overshoot); 4] = [
    ("finish", Overshoot::Finish),
    ("stay", Overshoot::Stay),
    ("bounce", Overshoot::Bounce),
    ("reroll", Overshoot::Reroll),
];
/// The track of a board that gives none.
const ENDLESS: Track = Track::Line { goal: LARGEST };

/// The top-level values of a board.
pub(super) struct Keys<'a> {
    items: FxHashMap<&'a str, Item<'a>>,
    pub names: Declarations,
}

/// Whether a key of `[endings]` is a condition, and no list of cells.
fn is_condition(key: &str) -> bool {
    key.contains(char::is_alphabetic) && key.parse::<Exact>().is_err()
}

impl<'a> Keys<'a> {
    pub fn new(
        entries: impl Iterator<Item = (Key<'a>, Item<'a>)>,
        origin: &Origin<'_>,
    ) -> Result<Self> {
        let entries = Vec::from_iter(entries);
        let items = entries.iter().map(|(key, item)| (&**key.get_ref(), *item)).collect();
        let mut keys = Self { items, names: Declarations::default() };
        let mut names = Declarations::default();
        names.has_move = keys.items.contains_key("move");
        keys.read("constants", |table| names.declare_constants(table))?;
        keys.read("counters", |table| names.declare_counters(table))?;
        keys.read("totals", |list| names.declare_totals(list))?;
        keys.names = names;
        match entries.iter().find(|(key, _)| !KEYS.contains(&&**key.get_ref())) {
            Some((key, _)) => Err(origin.place(keys.unknown(key.get_ref()), key.span().start)),
            None => Ok(keys),
        }
    }

    fn unknown(&self, key: &str) -> Error {
        let is_jump = ["snake", "ladder", "chute", "slide"]
            .iter()
            .any(|word| key.to_lowercase().contains(word));
        let hint = match (self.names.meaning(key), nearest(key, KEYS)) {
            _ if digits(key.split(['-', ',']).next().unwrap_or(key)).is_some() => {
                "a cell belongs under [jumps], [cells], [dice] or [endings]".to_owned()
            }
            (Some(Meaning::Constant(_)), _) => format!("did you mean \"constants.{key}\"?"),
            (Some(Meaning::Counter(_)), _) => {
                format!("did you mean \"counters.{key}.start\" or \"counters.{key}.max\"?")
            }
            _ if is_jump => "snakes and ladders go under [jumps], as FROM = TO".to_owned(),
            (_, Some(near)) => format!("did you mean \"{near}\"?"),
            (_, None) => format!("the keys are {}", KEYS.join(", ")),
        };
        Error::input(format!("unknown key {}; {hint}", quoted(key)))
    }

    /// What `read` makes of the value of `key`, if it has one.
    fn read<T>(&self, key: &str, read: impl FnOnce(Item<'a>) -> Result<T>) -> Result<Option<T>> {
        self.items.get(key).map(|&item| item.locate(|| read(item))).transpose()
    }

    fn entries(&self, key: &str) -> Result<impl Iterator<Item = (Key<'a>, Item<'a>)> + use<'a>> {
        Ok(self.read(key, |table| table.entries("a table of cells"))?.into_iter().flatten())
    }

    fn track(&self) -> Result<Option<Track>> {
        let goal = self.read("goal", |goal| self.names.size(goal, 0))?;
        let ring = self.read("ring", |ring| match goal {
            Some(_) => Err(Error::input("a board has a goal or is a ring, not both")),
            None => self.names.size(ring, 1),
        })?;
        Ok(goal.map(|goal| Track::Line { goal }).or(ring.map(|cells| Track::Ring { cells })))
    }

    pub fn board(&self, budget: &Budget) -> Result<Board> {
        let has_conditions = self.entries("endings")?.any(|(key, _)| is_condition(key.get_ref()));
        let Some(track) = self.track()? else {
            return self.board_without_track(has_conditions, budget);
        };
        let Declarations { counters, totals, has_move, .. } = &self.names;
        if counters.is_empty()
            && totals.is_empty()
            && !has_move
            && !has_conditions
            && let Some(board) = self.plain_board(track, budget)?
        {
            return Ok(board);
        }
        self.board_with_program(track, true, budget)
    }

    /// Its cells go on without end; if nothing tells them apart, there is just one.
    fn board_without_track(&self, has_conditions: bool, budget: &Budget) -> Result<Board> {
        // The likeliest cause of a missing size is a key typed below a table's heading, which this reports.
        let board = self.board_with_program(ENDLESS, false, budget)?;
        if !has_conditions {
            return Err(Error::input("the board has no size; give it `goal = N`, `ring = N` for a circle, or a condition under [endings]").at_line(1));
        }
        let has_cells = board.start > 0
            || self.names.is_read("cell")
            || board.effects.rules().len() + board.dice.rules().len() + board.endings.rules().len()
                > 0;
        if has_cells {
            Ok(board)
        } else {
            self.board_with_program(Track::Ring { cells: 1 }, false, budget)
        }
    }

    /// `None` if it has a rule that is no plain draw.
    fn plain_board(&self, track: Track, budget: &Budget) -> Result<Option<Board>> {
        let mut rules = Rules::new(&self.names, track, true, budget);
        let (board, _) = self.read_board(&mut rules, track, true)?;
        Ok((!rules.has_rule).then_some(board))
    }

    fn board_with_program(&self, track: Track, has_track: bool, budget: &Budget) -> Result<Board> {
        let mut rules = Rules::new(&self.names, track, false, budget);
        // Dice need to know whether it reads `double`.
        let motion = self.read("move", |rule| rules.motion(rule))?;
        let (board, conditions) = self.read_board(&mut rules, track, has_track)?;
        let counters = self.names.counters.clone();
        let totals = self.names.totals.clone();
        let program = Program {
            entry: None,
            counters,
            totals,
            motion,
            conditions,
            has_choices: rules.choices > 0,
            has_track,
        };
        Ok(Board { program: Some(Arc::new(program)), ..board })
    }

    fn read_board(
        &self,
        rules: &mut Rules<'_>,
        track: Track,
        has_track: bool,
    ) -> Result<(Board, Vec<Condition>)> {
        const MOST_WARNINGS: usize = 10;
        let mut effects = CellTable::new();
        let mut dice = CellTable::new();
        self.entries("jumps")?
            .try_for_each(|entry| effects.add(entry, track, || rules.jump(entry.1)))?;
        self.entries("cells")?
            .try_for_each(|entry| effects.add(entry, track, || rules.effect(entry.1)))?;
        self.entries("dice")?
            .try_for_each(|entry| dice.add(entry, track, || rules.die(entry.1)))?;
        let Endings { by_cell, conditions, names } = self.endings(track, has_track)?;
        let start = |item: Item<'a>| match item.integer() {
            Some(number) => cell(&number, track),
            None => cell(&self.names.size(item, 0)?.to_string(), track),
        };
        let flag =
            |item: Item<'a>| item.get().as_bool().ok_or_else(|| item.expected("true or false"));
        let board = Board {
            name: self.read("name", |name| name.text("a name in quotes"))?.map(str::to_owned),
            track,
            start: self.read("start", start)?.unwrap_or(0),
            die: self.read("die", |die| rules.die(die))?.map_or_else(|| rules.default_die(), Ok)?,
            die_line: self.items.get("die").or(self.items.get("move")).and_then(|die| die.line()),
            overshoot: self.read("overshoot", overshoot)?.unwrap_or(Overshoot::Finish),
            chain_effects: self.read("chain", flag)?.unwrap_or(false),
            effects: effects.finish("an effect or a jump")?,
            dice: dice.finish("a die")?,
            endings: by_cell,
            objective: self.objective(&names)?,
            ending_names: names,
            warnings: {
                rules.warnings.sort();
                rules.warnings.drain(..).map(|warning| warning.1).take(MOST_WARNINGS).collect()
            },
            notes: Vec::new(),
            program: None,
        };
        Ok((board, conditions))
    }

    fn objective(&self, endings: &[String]) -> Result<Option<Objective>> {
        let totals = Vec::from_iter(self.names.totals.iter().map(String::as_str));
        let read = |item: Item<'a>, objective: fn(String) -> Objective| {
            let objective =
                objective(item.text("\"turns\", a total or an ending, in quotes")?.to_owned());
            objective.aim(&totals, endings).map(|_| objective)
        };
        let least = self.read("minimize", |item| read(item, Objective::Minimize))?;
        let most = self.read("maximize", |item| match least {
            Some(_) => Err(Error::input("a board has `minimize` or `maximize`, not both")),
            None => read(item, Objective::Maximize),
        })?;
        Ok(least.or(most))
    }

    fn endings(&self, track: Track, has_track: bool) -> Result<Endings> {
        let name = |item: Item<'a>| match item.text("the ending's name in quotes")? {
            name if name.trim().is_empty() => Err(Error::input("an ending needs a name")),
            name => Ok(name),
        };
        let mut by_cell = CellTable::new();
        let mut conditions = Vec::new();
        for (order, (key, item)) in (1..).zip(self.entries("endings")?) {
            let text = &**key.get_ref();
            if is_condition(text) && (!KEYS.contains(&text) || self.names.meaning(text).is_some()) {
                let holds = item.locate(|| self.names.expression(text, false))?;
                conditions.push((holds, item.source(text), (order, item.locate(|| name(item))?)));
            } else {
                by_cell.add((key, item), track, || Ok((order, name(item)?)))?;
            }
        }
        let mut by_cell = by_cell.finish("an ending")?.rules().to_vec();
        if let Track::Line { goal } = track
            && has_track
            && by_cell.iter().all(|entry| entry.last < goal)
        {
            by_cell.push(Ranged { first: goal, last: goal, value: (0, "goal"), line: None });
        }
        // The goal comes first, unless the file gives its cell another name; then the others in order.
        let mut all = Vec::from_iter(by_cell.iter().map(|entry| entry.value));
        all.extend(conditions.iter().map(|condition| condition.2));
        all.sort_unstable();
        let mut names = Vec::new();
        let mut indices = FxHashMap::default();
        for (_, name) in all {
            indices.entry(name).or_insert_with(|| {
                names.push(name.to_owned());
                names.len() - 1
            });
        }
        let by_cell = by_cell.into_iter().map(|Ranged { first, last, value, line }| Ranged {
            first,
            last,
            value: indices[value.1],
            line,
        });
        let conditions = conditions.into_iter().map(|(holds, source, (_, name))| Condition {
            holds,
            ending: indices[name],
            source,
        });
        Ok(Endings {
            by_cell: CellMap::new(by_cell.collect()).unwrap_or_default(),
            conditions: conditions.collect(),
            names,
        })
    }
}

struct Endings {
    by_cell: CellMap<usize>,
    conditions: Vec<Condition>,
    names: Vec<String>,
}

fn overshoot(item: Item<'_>) -> Result<Overshoot> {
    let word = item.text("finish, stay, bounce or reroll in quotes")?.trim();
    let found = OVERSHOOTS.iter().find(|(name, _)| name.eq_ignore_ascii_case(word));
    found.map(|&(_, overshoot)| overshoot).ok_or_else(|| {
        let hint = nearest(word, OVERSHOOTS.map(|(name, _)| name));
        let hint = hint.map(|near| format!("; did you mean \"{near}\"?")).unwrap_or_default();
        let word = quoted(word);
        Error::input(format!("overshoot is finish, stay, bounce or reroll, not {word}{hint}"))
    })
}
