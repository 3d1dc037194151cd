//! Pieces of an edge list in which every line is whole numbers and then a weight. Their cells need no
//! splitting, and little of a line passes between the threads.

use super::scan::{Role, Span};
use super::states::SMALL;
use crate::format::pieces::Piece;
use crate::format::recurring;
use crate::format::spellings::{ABSENT, Found, Spellings};
use crate::number::leading_digits;

pub(super) struct Edge {
    /// The numbers that are their names.
    pub states: [u32; 2],
    /// The index of the weight among those found, and its cell.
    pub weight: u32,
    pub cell: Span,
}

#[derive(Default)]
pub(super) struct Numbered {
    /// One for each line, or none if any line is of another form.
    pub edges: Vec<Edge>,
    pub weights: Vec<Found>,
}

impl Numbered {
    /// The number of cells before the weight, if the `roles` are those of such a list, with or without an index.
    pub fn width(roles: &[Role]) -> Option<usize> {
        let cells = roles.strip_prefix(&[Role::Unused]).unwrap_or(roles);
        (cells == [0, 1, 2].map(Role::Used)).then(|| roles.len() - 1)
    }

    /// Says whether the `piece` is of this form.
    pub fn scan(&mut self, piece: &Piece, delimiter: u8, width: usize) -> bool {
        let (text, mut weights, mut at) = (&piece.padded[..], Spellings::new(&mut self.weights), 0);
        let mut edge = |end: usize| {
            let mut states = [0; 2];
            for _ in 0..width {
                let (number, len) = leading_digits(*text[at..].first_chunk()?);
                let is_plain = len == 1 || len > 1 && text[at] != b'0';
                (is_plain && text[at + len] == delimiter).then_some(())?;
                (states, at) = ([states[1], number], at + len + 1);
            }
            let last = end - usize::from(text[end - 1] == b'\r');
            let cell = Span(std::mem::replace(&mut at, end + 1) as u32, u32::try_from(last).ok()?);
            let (text, len) = cell.onward(text);
            let weight = weights.index(text, len, recurring::read);
            (weight != ABSENT && states[0].max(states[1]) < SMALL).then_some(Edge {
                states,
                weight,
                cell,
            })
        };
        self.edges.clear();
        for end in memchr::memchr_iter(b'\n', &text[..piece.len]) {
            let Some(edge) = edge(end) else {
                self.edges.clear();
                break;
            };
            self.edges.push(edge);
        }
        !self.edges.is_empty()
    }
}
