//! The endings of a board file.

use rustc_hash::FxHashMap;

use super::declarations::Reading;
use super::item::{Item, KEYS};
use super::keys::Keys;
use super::tables::CellTable;
use super::words::digits;
use crate::board::{CellMap, Condition, Ranged, Track, seat_name};
use crate::error::{Error, Result, quoted};
use crate::number::Exact;

/// The names of a game's endings. With players, those of the seats come first.
#[derive(Default)]
pub(super) struct EndingNames {
    pub names: Vec<String>,
    indices: FxHashMap<String, usize>,
    players: usize,
    /// The index of the seat whose rules are being read.
    pub seat: usize,
    /// Whether an action has `end`.
    pub has_end: bool,
    /// Whether any ending is a seat's.
    has_win: bool,
}

impl EndingNames {
    /// A board without `players` has 0.
    pub fn new(players: usize) -> Self {
        let names = Vec::from_iter((0..players).map(seat_name));
        Self {
            indices: names.iter().cloned().zip(0..).collect(),
            names,
            players,
            ..Self::default()
        }
    }

    /// The index of the ending that `name` stands for, which is the next one if it is new.
    pub fn index(&mut self, name: &str) -> usize {
        let index = match (name, self.players) {
            ("win" | "goal", 1..) => self.seat,
            ("lose", 2) => 1 - self.seat,
            _ => self.indices.get(name).copied().unwrap_or_else(|| {
                self.indices.insert(name.to_owned(), self.names.len());
                self.names.push(name.to_owned());
                self.names.len() - 1
            }),
        };
        self.has_win |= index < self.players;
        index
    }

    /// Refuses an ending that would count as a draw, though its name says that a seat wins, or two seats
    /// have `choices` and nothing else to play for.
    pub fn refuse_miswritten_wins(&self, choices: bool) -> Result<()> {
        const WINS: [&str; 5] = ["win", "wins", "won", "winner", "victory"];
        const LOSSES: [&str; 5] = ["lose", "loses", "lost", "loss", "defeat"];
        let players = self.players;
        for name in self.names[players..].iter().filter(|_| players > 0) {
            let word = name.to_lowercase();
            let seat = word
                .strip_prefix("seat")
                .and_then(|rest| digits(rest.trim_start_matches([' ', '_'])));
            let mut parts = word.split(|letter: char| !letter.is_alphabetic());
            let is_decisive = parts.any(|part| WINS.contains(&part) || LOSSES.contains(&part));
            let hint = match seat {
                Some(seat) if (1..=players as u64).contains(&seat) => format!("write seat {seat}"),
                Some(_) => format!("the seats are 1 to {players}"),
                None if WINS.contains(&&*word) => "write win".to_owned(),
                None if players != 2 || word == "draw" => continue,
                None if LOSSES.contains(&&*word) => "write lose".to_owned(),
                None if !self.has_win && (choices || is_decisive) => {
                    "no seat can win, so write win, lose, seat 1 or seat 2; or else draw".to_owned()
                }
                None if is_decisive && word.contains(['1', '2']) => {
                    "write seat 1 or seat 2 for the winner".to_owned()
                }
                None => continue,
            };
            let cause = format!("the ending {} would count as a draw", quoted(name));
            return Err(Error::input(format!("{cause}; {hint}")));
        }
        Ok(())
    }
}

/// Whether a key of `[endings]` is a condition, and no list of cells.
pub(super) fn is_condition(key: &str) -> bool {
    key.contains(char::is_alphabetic) && key.parse::<Exact>().is_err()
}

impl<'a> Keys<'a> {
    /// The endings by cell and by condition.
    pub fn endings(
        &self,
        track: Track,
        has_track: bool,
        names: &mut EndingNames,
    ) -> Result<(CellMap<usize>, Vec<Condition>)> {
        let name = |item: Item<'a>| match item.text("the ending's name in quotes")? {
            name if name.trim().is_empty() => Err(Error::input("an ending needs a name")),
            name => Ok(name),
        };
        let mut by_cell = CellTable::new();
        let mut conditions = Vec::new();
        for (order, (key, item)) in (1..).zip(self.entries("endings")?) {
            let text = &**key.get_ref();
            if is_condition(text) && (!KEYS.contains(&text) || self.names.meaning(text).is_some()) {
                let holds = item.locate(|| self.names.expression(text, Reading::State))?;
                conditions.push((holds, item.source(text), (order, item.locate(|| name(item))?)));
            } else {
                by_cell.add((key, item), track, || Ok((order, name(item)?)))?;
            }
        }
        let mut by_cell = by_cell.finish("an ending")?.rules().to_vec();
        if let Track::Line { goal } = track
            && has_track
        {
            match by_cell.last_mut().filter(|entry| entry.last == goal) {
                // The mover wins on the goal, whatever else it is called.
                Some(entry) if names.players > 0 && !["lose", "draw"].contains(&entry.value.1) => {
                    entry.value.1 = "goal"
                }
                Some(_) => {}
                None => {
                    by_cell.push(Ranged { first: goal, last: goal, value: (0, "goal"), line: None })
                }
            }
        }
        // The goal comes first, unless the file gives its cell another name; then the others in order.
        let mut all = Vec::from_iter(by_cell.iter().map(|entry| entry.value));
        all.extend(conditions.iter().map(|condition| condition.2));
        all.sort_unstable();
        for (_, name) in all {
            names.index(name);
        }
        let by_cell = by_cell.into_iter().map(|Ranged { first, last, value, line }| Ranged {
            first,
            last,
            value: names.index(value.1),
            line,
        });
        let by_cell = CellMap::new(by_cell.collect()).unwrap_or_default();
        let conditions = conditions.into_iter().map(|(holds, source, (_, name))| Condition {
            holds,
            ending: names.index(name),
            source,
        });
        Ok((by_cell, conditions.collect()))
    }
}
