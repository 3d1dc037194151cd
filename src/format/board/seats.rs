//! From a board file to a game: its keys as each seat has them, and then the board of each.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::declarations::Declarations;
use super::endings::{EndingNames, is_condition};
use super::item::{Item, KEYS, Key};
use super::keys::Keys;
use super::origin::Origin;
use super::words::digits;
use crate::board::{Board, Draw, Kind, LARGEST, Program, Rider, Seating, Track, seat_name};
use crate::budget::Budget;
use crate::chain::Objective;
use crate::error::{Error, Result, quoted};
use crate::expression::Value;

const MOST_PLAYERS: u64 = 16;
/// The track of a board that gives none.
const ENDLESS: Track = Track::Line { goal: LARGEST };

/// The keys of each seat. A board without players has one.
pub(super) struct Game<'a> {
    seats: Vec<Keys<'a>>,
    seating: Option<Seating>,
}

impl<'a> Game<'a> {
    pub fn new(
        entries: impl Iterator<Item = (Key<'a>, Item<'a>)>,
        origin: &Origin<'_>,
    ) -> Result<Self> {
        let entries = Vec::from_iter(entries);
        let items =
            FxHashMap::from_iter(entries.iter().map(|(key, item)| (&**key.get_ref(), *item)));
        let players =
            items.get("players").map(|item| item.locate(|| players(*item, &items))).transpose()?;
        let mut table = Keys::new(items, players.map(|players| (0, players)), None)?;
        let mut game = match players {
            Some(players) => Self::seated(table, players)?,
            None => {
                let shapes = table.declare("counters", Declarations::shapes)?.unwrap_or_default();
                table.declare("totals", Declarations::declare_totals)?;
                table.names.place_alone(&shapes);
                Self { seats: vec![table], seating: None }
            }
        };
        let first = &game.seats[0];
        if let Some((key, _)) = entries.iter().find(|(key, _)| !KEYS.contains(&&**key.get_ref())) {
            return Err(origin.place(first.unknown(key.get_ref()), key.span().start));
        }
        for key in ["shared", "seats"].into_iter().filter(|_| players.is_none()) {
            first.read(key, |_| {
                Err::<(), _>(Error::input(format!("`{key}` needs `players = K`")))
            })?;
        }
        for Keys { items, names, .. } in &mut game.seats {
            let rules = ["move", "die", "turn", "cells", "dice"].map(|key| items.get(key).copied());
            names.declare_lets(rules.into_iter().flatten())?;
        }
        Ok(game)
    }

    /// `table` has the keys that all seats share.
    fn seated(mut table: Keys<'a>, players: usize) -> Result<Self> {
        let mut own = vec![None; players];
        let what = "a table for each seat, such as [seats.2]";
        for (number, item) in table.read("seats", |all| all.entries(what))?.into_iter().flatten() {
            let seat = digits(number.get_ref()).and_then(|seat| seat.checked_sub(1));
            let Some(place @ None) = seat.and_then(|seat| own.get_mut(seat as usize)) else {
                let number = quoted(number.get_ref());
                let cause = format!("{number} is no further seat; the seats are 1 to {players}");
                return Err(item.place(Error::input(cause)));
            };
            *place = Some(item);
        }
        let mut seats = Vec::new();
        let mut shapes = Vec::new();
        for (seat, own) in own.into_iter().enumerate() {
            let mut keys = Keys::new(table.items.clone(), Some((seat, players)), own)?;
            shapes.push(keys.declare("counters", Declarations::shapes)?.unwrap_or_default());
            // This only keeps their names apart from the seat's own.
            keys.declare("shared", Declarations::shapes)?;
            keys.declare("totals", Declarations::declare_totals)?;
            seats.push(keys);
        }
        let shared = table.declare("shared", Declarations::shapes)?.unwrap_or_default();
        let mut seating = None;
        for (seat, keys) in seats.iter_mut().enumerate() {
            seating = Some(keys.names.place_seats(seat, &shapes, &shared));
        }
        Ok(Self { seats, seating })
    }

    /// Whether an expression of any seat has read `name`.
    pub fn is_read(&self, name: &str) -> bool {
        self.seats.iter().any(|keys| keys.names.is_read(name))
    }

    pub fn board(&self, budget: &Budget) -> Result<Board> {
        let first = &self.seats[0];
        let has_conditions = first.entries("endings")?.any(|(key, _)| is_condition(key.get_ref()));
        let Some(track) = first.track()? else { return self.without_track(has_conditions, budget) };
        let Declarations { counters, totals, has_move, .. } = &first.names;
        if counters.is_empty()
            && totals.is_empty()
            && !has_move
            && !has_conditions
            && let Some(board) = first.plain_board(track, budget)?
        {
            return Ok(Board { objective: first.objective(&board, false)?, ..board });
        }
        self.with_program(None, budget).map(|(board, _)| board)
    }

    /// A warning for each key of a board that was typed below the heading of its constants or its counters.
    /// Only these have values that pass for either.
    pub fn misplaced_keys(&self) -> Result<Vec<String>> {
        let mut warnings = Vec::new();
        for heading in ["constants", "counters", "shared"] {
            let table = self.seats[0].items.get(heading);
            if table.is_none_or(|table| table.written().starts_with('{')) {
                continue;
            }
            for (key, _) in self.seats[0].entries(heading)? {
                let key = &**key.get_ref();
                let is_read = self.seats.iter().any(|keys| keys.names.is_read(key));
                if ["players", "start"].contains(&key) && !is_read {
                    warnings.push(format!(
                        "{key} stands inside [{heading}], and no rule reads it; if it is the board's key, move it above the first [table]"
                    ));
                }
            }
        }
        Ok(warnings)
    }

    /// Its cells go on without end; if nothing tells them apart, there is just one.
    fn without_track(&self, has_conditions: bool, budget: &Budget) -> Result<Board> {
        // The likeliest cause of a missing size is a key typed below a table's heading, which this reports.
        let (board, has_end) = self.with_program(Some(ENDLESS), budget)?;
        if !has_conditions && !has_end {
            let cause = "the board has no size; give it `goal = N`, `ring = N` for a circle, a condition under [endings], or an action with `end`";
            return Err(Error::input(cause).at_line(1));
        }
        let marks_cells = |seat: &Board| {
            seat.effects.rules().len() + seat.dice.rules().len() + seat.endings.rules().len() > 0
        };
        if board.seats().any(marks_cells) || self.seats.iter().any(|keys| keys.names.reads_cell()) {
            return Ok(board);
        }
        let ahead = board.seats().position(|seat| seat.start > 0);
        match ahead {
            Some(seat) if self.seating.is_some() => {
                let cause = "`start` is a cell, and no rule reads the cell; for a head start in a counter, let that start at a constant, and give the seat its own";
                Err(self.seats[seat].items["start"].place(Error::input(cause)))
            }
            Some(_) => Ok(board),
            None => {
                self.with_program(Some(Track::Ring { cells: 1 }), budget).map(|(board, _)| board)
            }
        }
    }

    /// The board on the file's track, or on one that stands `instead`; and whether an action has `end`.
    fn with_program(&self, instead: Option<Track>, budget: &Budget) -> Result<(Board, bool)> {
        let mut endings = EndingNames::new(self.seating.map_or(0, |seating| seating.players));
        let mut seats = Vec::new();
        for (seat, keys) in self.seats.iter().enumerate() {
            endings.seat = seat;
            let track = keys.track()?.or(instead).expect("one of them is given");
            let read = keys.with_program(track, instead.is_none(), &mut endings, budget);
            seats.push(read.map_err(|error| match seat {
                0 => error,
                _ => error.while_in(format_args!("for {}", seat_name(seat))),
            })?);
            keys.refuse_unread_constants()?;
        }
        let choosers = Vec::from_iter((0..seats.len()).filter(|&seat| seats[seat].1.has_choices));
        if let Some(seating) = self.seating {
            join(&mut seats, seating);
        }
        let mut seats = seats.into_iter();
        let (mut board, mut first) = seats.next().expect("there is a seat");
        for (seat, program) in seats {
            let new = seat.warnings.iter().filter(|warning| !board.warnings.contains(warning));
            board.warnings.extend(Vec::from_iter(new.cloned()));
            first.later_seats.push(Board { program: Some(Arc::new(program)), ..seat });
        }
        first.has_choices = !choosers.is_empty();
        board.program = Some(Arc::new(first));
        endings.refuse_miswritten_wins(!choosers.is_empty())?;
        board.ending_names = endings.names;
        board.objective = self.objective_of_seats(&choosers)?;
        board.objective = self.seats[0].objective(&board, self.seating.is_some())?;
        Ok((board, endings.has_end))
    }

    /// What is played for, if these seats are the `choosers`.
    fn objective_of_seats(&self, choosers: &[usize]) -> Result<Option<Objective>> {
        let winner = match (self.seats.len(), choosers) {
            _ if self.seating.is_none() => None,
            (2, _) => Some(0),
            (_, [] | [_]) => choosers.first().copied(),
            (players, [first, second, ..]) => {
                let cause = format!(
                    "seats {} and {} both have choices, and of {players} players only one may",
                    first + 1,
                    second + 1
                );
                let error = Error::input(cause).hint("give the others fixed rules under [seats.N]");
                return Err(self.seats[0].items["players"].place(error));
            }
        };
        Ok(winner.map(|seat| Objective::Maximize(seat_name(seat))))
    }
}

/// The number of players that `item` gives. Unless it is a plain number, it reads the constants among the `items`.
fn players<'a>(item: Item<'a>, items: &FxHashMap<&'a str, Item<'a>>) -> Result<usize> {
    let known = if item.integer().is_some() { FxHashMap::default() } else { items.clone() };
    match Keys::new(known, None, None)?.names.size(item, 1)? {
        players @ ..=MOST_PLAYERS => Ok(players as usize),
        _ => Err(Error::limit(format!("a board is past the limit of {MOST_PLAYERS} players"))),
    }
}

/// Gives each of the `seats` what it needs to know of the others: their tracks, and whether any can lose turns.
fn join(seats: &mut [(Board, Program)], seating: Seating) {
    let skips = |draw: &Draw| match (draw, draw.kind()) {
        (Draw::Certain(action), _) => matches!(action.rider, Rider::Skip(_)),
        (_, kind) => matches!(kind, Some(Kind::Act(formula)) if formula.skip.is_some()),
    };
    let has_skips = seats.iter().any(|(board, program)| has_rule(board, program, skips));
    let tracks = Vec::from_iter(seats.iter().map(|seat| seat.0.track));
    for (seat, (_, program)) in seats.iter_mut().enumerate() {
        program.seating = Some(seating);
        let (cells, rest) = program.counters.split_at_mut(seating.players - 1);
        for (cell, track) in cells.iter_mut().zip(tracks.iter().cycle().skip(seat + 1)) {
            cell.max = Some(track.cells() as i64 - 1);
            cell.wraps = matches!(track, Track::Ring { .. });
            if track.cells() == 1 {
                cell.name.clear();
            }
        }
        for lost in rest.iter_mut().rev().take(seating.players).filter(|_| !has_skips) {
            lost.name.clear();
            lost.max = Some(0);
        }
    }
}

/// Whether a `test` holds for any rule of one seat.
pub(super) fn has_rule(board: &Board, program: &Program, test: impl Fn(&Draw) -> bool) -> bool {
    let by_cell = board.effects.rules().iter().chain(board.dice.rules()).map(|rule| &rule.value);
    by_cell.chain(&program.motion).chain([&board.die]).any(|draw| draw.has(&test))
}

/// Whether `draw` is a `choose` that may have two open options.
pub(super) fn is_choice(draw: &Draw) -> bool {
    let Some(Kind::Choose { options, .. }) = draw.kind() else { return false };
    let most_open = options.iter().map(|option| match option.guard.as_deref() {
        Some(guard)
            if guard.condition.as_ref().and_then(|own| own.constant()) == Some(&Value::ZERO) =>
        {
            0
        }
        Some(guard) if guard.numbers.is_some() => 2,
        _ => 1,
    });
    most_open.sum::<usize>() > 1
}
