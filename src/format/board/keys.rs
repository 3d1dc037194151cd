//! From the top-level keys of a board file to the board of one seat.

use rustc_hash::FxHashMap;

use super::declarations::{Declarations, Meaning};
use super::endings::EndingNames;
use super::item::{Item, KEYS, Key};
use super::rules::Rules;
use super::seats::{has_rule, is_choice};
use super::tables::CellTable;
use super::words::{cell, digits, nearest};
use crate::board::{Board, Change, Condition, Draw, Kind, Motion, Overshoot, Program, Track};
use crate::budget::Budget;
use crate::chain::Objective;
use crate::error::{Error, Result, quoted};

const OVERSHOOTS: [(&str, Overshoot); 4] = [
    ("finish", Overshoot::Finish),
    ("stay", Overshoot::Stay),
    ("bounce", Overshoot::Bounce),
    ("reroll", Overshoot::Reroll),
];
/// The calls that can be under way: `move`, an effect and its `move`; and where effects set each other off.
const MOST_CALLS: usize = 3;
const MOST_CHAINED_CALLS: usize = 12;

/// The top-level values of a board, as one seat has them.
pub(super) struct Keys<'a> {
    pub items: FxHashMap<&'a str, Item<'a>>,
    pub names: Declarations,
    /// The constants that only this seat has.
    own_constants: Vec<(&'a str, Item<'a>)>,
}

impl<'a> Keys<'a> {
    /// Declares the constants. A `seat` is its index and the number of players, and may have a table of its `own`.
    pub fn new(
        mut items: FxHashMap<&'a str, Item<'a>>,
        seat: Option<(usize, usize)>,
        own: Option<Item<'a>>,
    ) -> Result<Self> {
        let fields = |own: Item<'a>| own.locate(|| seat_fields(own));
        let [start, constants, die, turn] = own.map(fields).transpose()?.unwrap_or_default();
        if die.or(turn).is_some() {
            items.retain(|&key, _| key != "die" && key != "turn");
        }
        let own = [("start", start), ("die", die), ("turn", turn)];
        items.extend(own.into_iter().filter_map(|(key, item)| Some((key, item?))));

        let listed = |table: Option<Item<'a>>| {
            let entries =
                table.map(|table| table.locate(|| table.entries("a table of name = number")));
            let entries = entries.transpose()?.into_iter().flatten();
            Ok::<_, Error>(Vec::from_iter(entries.map(|(name, item)| (&**name.get_ref(), item))))
        };
        let mut common = listed(items.get("constants").copied())?;
        let mut own_constants = listed(constants)?;
        own_constants.retain(|own| {
            common
                .iter_mut()
                .find(|common| common.0 == own.0)
                .map(|common| *common = *own)
                .is_none()
        });
        let mut names = Declarations::new(items.contains_key("move"), seat);
        for &(name, item) in common.iter().chain(&own_constants) {
            item.locate(|| names.declare_constant(name, item))?;
        }
        Ok(Self { items, names, own_constants })
    }

    /// Refuses a constant that only this seat has and never reads: it was meant to replace another.
    pub fn refuse_unread_constants(&self) -> Result<()> {
        let Some((name, item)) = self.own_constants.iter().find(|own| !self.names.is_read(own.0))
        else {
            return Ok(());
        };
        let cause = format!(
            "the board has no constant {}, and no rule of this seat reads one",
            quoted(name)
        );
        Err(item.place(Error::input(cause)))
    }

    pub fn unknown(&self, key: &str) -> Error {
        let is_jump = ["snake", "ladder", "chute", "slide"]
            .iter()
            .any(|word| key.to_lowercase().contains(word));
        let hint = match (self.names.meaning(key), nearest(key, KEYS)) {
            _ if digits(key.split(['-', ',']).next().unwrap_or(key)).is_some() => {
                "a cell belongs under [jumps], [cells], [dice] or [endings]".to_owned()
            }
            (Some(Meaning::Constant(_)), _) => format!("did you mean \"constants.{key}\"?"),
            (Some(Meaning::Counter(_) | Meaning::Counters { .. }), _) => {
                format!("did you mean \"counters.{key}.start\" or \"counters.{key}.max\"?")
            }
            _ if is_jump => "snakes and ladders go under [jumps], as FROM = TO".to_owned(),
            (_, Some(near)) => format!("did you mean \"{near}\"?"),
            (_, None) => format!("the keys are {}", KEYS.join(", ")),
        };
        Error::input(format!("unknown key {}; {hint}", quoted(key)))
    }

    /// What `read` makes of the value of `key`, if it has one.
    pub fn read<T>(
        &self,
        key: &str,
        read: impl FnOnce(Item<'a>) -> Result<T>,
    ) -> Result<Option<T>> {
        self.items.get(key).map(|&item| item.locate(|| read(item))).transpose()
    }

    /// Lets the names `declare` the value of `key`, if it has one.
    pub fn declare<T>(
        &mut self,
        key: &str,
        declare: fn(&mut Declarations, Item<'a>) -> Result<T>,
    ) -> Result<Option<T>> {
        self.items.get(key).map(|&item| item.locate(|| declare(&mut self.names, item))).transpose()
    }

    pub fn entries(
        &self,
        key: &str,
    ) -> Result<impl Iterator<Item = (Key<'a>, Item<'a>)> + use<'a>> {
        Ok(self.read(key, |table| table.entries("a table of cells"))?.into_iter().flatten())
    }

    pub fn track(&self) -> Result<Option<Track>> {
        let goal = self.read("goal", |goal| self.names.size(goal, 0))?;
        let ring = self.read("ring", |ring| match goal {
            Some(_) => Err(Error::input("a board has a goal or is a ring, not both")),
            None => self.names.size(ring, 1),
        })?;
        Ok(goal.map(|goal| Track::Line { goal }).or(ring.map(|cells| Track::Ring { cells })))
    }

    /// `None` if it has a rule that is no plain draw.
    pub fn plain_board(&self, track: Track, budget: &Budget) -> Result<Option<Board>> {
        let mut endings = EndingNames::default();
        let (by_cell, _) = self.endings(track, true, &mut endings)?;
        let mut rules = Rules::new(&self.names, track, true, &mut endings, budget);
        let board = self.read_board(&mut rules, track)?;
        Ok((!rules.has_rule).then_some(Board {
            endings: by_cell,
            ending_names: endings.names,
            ..board
        }))
    }

    /// The board, without the names of its endings and its objective, and its program.
    pub fn with_program(
        &self,
        track: Track,
        has_track: bool,
        endings: &mut EndingNames,
        budget: &Budget,
    ) -> Result<(Board, Program)> {
        let names = &self.names;
        let (by_cell, conditions): (_, Vec<Condition>) = self.endings(track, has_track, endings)?;
        let mut rules = Rules::new(names, track, false, endings, budget);
        // Dice need to know whether it reads `double`.
        let motion = self.read("move", |rule| rules.motion(rule))?;
        let board = Board { endings: by_cell, ..self.read_board(&mut rules, track)? };
        let most_calls = match (rules.has_steps(), board.effects.rules()) {
            (true, [_, ..]) if board.chain_effects => MOST_CHAINED_CALLS,
            (true, [_, ..]) => MOST_CALLS,
            (has_steps, _) => usize::from(has_steps && motion.is_some()),
        };
        let mut program = Program {
            counters: names.counters.clone(),
            sorted: names.sorted.clone(),
            locals: names.locals.borrow().all.clone(),
            most_calls,
            totals: names.totals.clone(),
            motion,
            conditions,
            has_track,
            ..Program::default()
        };
        program.has_choices = has_rule(&board, &program, is_choice);
        let moves_by_earlier_roll = |draw: &Draw| moves_by_earlier_roll(draw, &program);
        if board.overshoot == Overshoot::Reroll && has_rule(&board, &program, moves_by_earlier_roll)
        {
            let cause = "\"reroll\" cannot go back to the step that rolled the number";
            let hint = "put the dice in the move, as in \"+d6\"";
            return Err(self.items["overshoot"].place(Error::input(cause).hint(hint)));
        }
        Ok((board, program))
    }

    /// All but its endings, its objective and its program.
    fn read_board(&self, rules: &mut Rules<'_>, track: Track) -> Result<Board> {
        const MOST_WARNINGS: usize = 10;
        let die = self.read("die", |die| rules.die(die))?;
        let turn = self.read("turn", |turn| match die {
            Some(_) => Err(Error::input("a board has `die` or `turn`, not both")),
            None => rules.turn(turn),
        })?;
        let mut effects = CellTable::new();
        let mut dice = CellTable::new();
        self.entries("jumps")?
            .try_for_each(|entry| effects.add(entry, track, || rules.jump(entry.1)))?;
        self.entries("cells")?
            .try_for_each(|entry| effects.add(entry, track, || rules.effect(entry.1)))?;
        self.entries("dice")?
            .try_for_each(|entry| dice.add(entry, track, || rules.die(entry.1)))?;
        let start = |item: Item<'a>| match item.integer() {
            Some(number) => cell(&number, track),
            None => cell(&self.names.size(item, 0)?.to_string(), track),
        };
        Ok(Board {
            name: self.read("name", |name| name.text("a name in quotes"))?.map(str::to_owned),
            track,
            start: self.read("start", start)?.unwrap_or(0),
            die: die.or(turn).map_or_else(|| rules.default_die(), Ok)?,
            die_line: ["die", "turn", "move"].iter().find_map(|key| self.items.get(key)?.line()),
            overshoot: self.read("overshoot", overshoot)?.unwrap_or(Overshoot::Finish),
            chain_effects: self.read("chain", Item::flag)?.unwrap_or(false),
            effects: effects.finish("an effect or a jump")?,
            dice: dice.finish("a die")?,
            endings: Default::default(),
            objective: None,
            ending_names: Vec::new(),
            warnings: {
                rules.warnings.sort();
                rules.warnings.drain(..).map(|warning| warning.1).take(MOST_WARNINGS).collect()
            },
            notes: Vec::new(),
            program: None,
        })
    }

    /// The objective that the file names, or else the one that `board` has. If it `is_seated`, to win is no news.
    pub fn objective(&self, board: &Board, is_seated: bool) -> Result<Option<Objective>> {
        let read = |item: Item<'a>, objective: fn(String) -> Objective| {
            let objective =
                objective(item.text("\"turns\", a total or an ending, in quotes")?.to_owned());
            if is_seated && objective.is_maximum() && ["win", "goal"].contains(&objective.name()) {
                return Ok(None);
            }
            board.admit_objective(&objective)?;
            objective.aim(&board.totals(), &board.ending_names).map(|_| Some(objective))
        };
        let least = self.read("minimize", |item| read(item, Objective::Minimize))?;
        let most = self.read("maximize", |item| match least {
            Some(_) => Err(Error::input("a board has `minimize` or `maximize`, not both")),
            None => read(item, Objective::Maximize),
        })?;
        Ok(least.or(most).flatten().or_else(|| board.objective.clone()))
    }
}

/// The values in the table of one seat.
fn seat_fields(table: Item<'_>) -> Result<[Option<Item<'_>>; 4]> {
    const OWN: [&str; 4] = ["start", "constants", "die", "turn"];
    let is_common = |key: &str| KEYS.contains(&key) && !OWN.contains(&key);
    if let Some((key, item)) = table.entries("a table")?.find(|own| is_common(own.0.get_ref())) {
        let cause = format!("a seat has no {} of its own, only {}", key.get_ref(), OWN.join(", "));
        let hint = "write it for all seats, and where they differ let it read a constant";
        return Err(item.place(Error::input(cause).hint(hint)));
    }
    table.fields(OWN)
}

/// Whether `draw` has a step that moves, without dice of its own, by what an earlier one drew at random,
/// or on a condition about that.
fn moves_by_earlier_roll(draw: &Draw, program: &Program) -> bool {
    let Some(Kind::Steps { steps, .. }) = draw.kind() else { return false };
    let mut drawn = Vec::new();
    let mut moves = false;
    for step in steps {
        let mut formulas = Vec::new();
        let mut is_random = false;
        step.visit(&mut |rule| match rule.kind() {
            Some(Kind::Act(formula)) => formulas.push(formula),
            Some(Kind::Mix(_)) => is_random = true,
            Some(Kind::If { condition, then, otherwise }) => {
                let mut hangs_on_roll = false;
                condition
                    .visit_variables(&mut |variable| hangs_on_roll |= drawn.contains(&variable));
                moves |= hangs_on_roll && (advances_at_once(then) || advances_at_once(otherwise));
                is_random |= hangs_on_roll;
            }
            _ => {}
        });
        for formula in formulas.iter().filter(|formula| formula.throws.is_empty()) {
            formula.motion.visit_variables(&mut |variable| moves |= drawn.contains(&variable));
        }
        for formula in formulas {
            let mut is_drawn = is_random || !formula.throws.is_empty();
            formula.visit_variables(&mut |variable| is_drawn |= drawn.contains(&variable));
            let set = formula.changes.iter().map(|change| match *change {
                Change::Counter { first, .. } | Change::Counters { first, .. } => first,
                Change::Let { local, .. } => program.locals[local].first,
            });
            drawn.extend(set.filter(|_| is_drawn));
        }
    }
    moves
}

/// Whether `draw` may move forward with no draw or choice of its own before that.
fn advances_at_once(draw: &Draw) -> bool {
    match (draw, draw.kind()) {
        (Draw::Certain(action), _) => matches!(action.motion, Motion::By(1..)),
        (_, Some(Kind::Act(formula))) => {
            let is_still =
                formula.motion.constant().is_some_and(|by| by.is_zero() || by.is_negative());
            formula.throws.is_empty() && !formula.is_goto && !is_still
        }
        (_, Some(Kind::Number { .. })) => true,
        (_, Some(Kind::If { then, otherwise, .. })) => {
            advances_at_once(then) || advances_at_once(otherwise)
        }
        (_, Some(Kind::Steps { steps, .. })) => steps.iter().any(advances_at_once),
        (_, Some(Kind::For { body, .. })) => advances_at_once(body),
        _ => false,
    }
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
