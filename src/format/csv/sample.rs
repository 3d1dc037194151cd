//! The first rows of a table, and its delimiter.

use super::scan::Rows;
use crate::budget::Budget;
use crate::error::Result;
use crate::format::pieces::{Piece, Pieces};

/// The layout is told from this many rows, not counting comments.
const SAMPLE_ROWS: usize = 100;
/// Fewer will do once they fill these bytes, but not fewer than these.
const SAMPLE_BYTES: usize = 1 << 20;
const FEWEST_ROWS: usize = 8;

pub(super) struct Sample {
    pub rows: Rows,
    pub delimiter: u8,
    /// Whether there are no other rows.
    pub is_complete: bool,
}

impl Sample {
    /// Reads the first `pieces` into `text`. The delimiter is told from that, unless it is `known`.
    pub fn read(
        pieces: &mut Pieces,
        text: &mut Vec<u8>,
        known: Option<u8>,
        budget: &Budget,
    ) -> Result<Self> {
        let mut piece = Piece::default();
        let mut rows = Rows::default();
        let mut lines = 0;
        loop {
            pieces.fill(&mut piece);
            lines += filled_lines(piece.text()).count();
            text.extend(piece.text());
            // Each byte may be a cell, which is held in several forms.
            budget.require(32.0 * text.len() as f64, "the first lines", &[])?;
            let enough = if text.len() < SAMPLE_BYTES { 4 * SAMPLE_ROWS } else { FEWEST_ROWS };
            if lines < enough && !pieces.is_done {
                continue;
            }
            let delimiter = known.unwrap_or_else(|| delimiter(text));
            rows.scan(text, delimiter, |_| true);
            rows.first_line = 1;
            pieces.finish(rows.lines)?;
            let telling =
                rows.iter().enumerate().filter(|(_, row)| !is_comment(&text[row.start..]));
            let indices = Vec::from_iter(telling.map(|(index, _)| index).take(SAMPLE_ROWS + 1));
            let is_whole = rows.len == text.len();
            if let Some(&end) = indices.get(SAMPLE_ROWS) {
                rows.truncate(end);
                return Ok(Self { rows, delimiter, is_complete: false });
            }
            rows.require_sound(text.len(), pieces.is_done)?;
            if is_whole || indices.len() >= FEWEST_ROWS {
                return Ok(Self { rows, delimiter, is_complete: pieces.is_done });
            }
        }
    }
}

/// Whether the first line of `text` is plainly a comment.
fn is_comment(text: &[u8]) -> bool {
    let is_one_cell = || {
        text.iter().find(|byte| b",;|\t\r\n".contains(byte)).is_none_or(|end| b"\r\n".contains(end))
    };
    matches!(text, [b'#' | b'%', b' ' | b'#' | b'%', ..] | [b'/', b'/', ..])
        || text.starts_with(b"#") && is_one_cell()
}

/// The lines of `text` that are neither comments nor empty rows, each with its line break.
fn filled_lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let is_filled = |line: &&[u8]| line.iter().any(|byte| !b" \t,;\r\n".contains(byte));
    let lines = text.split_inclusive(|&byte| byte == b'\n' || byte == b'\r');
    lines.filter(is_filled).filter(|line| !is_comment(line))
}

/// The delimiter that splits the most rows in succession. A comma loses a tie, since it may be a decimal mark.
fn delimiter(whole: &[u8]) -> u8 {
    /// So many bytes are enough, if they hold a few lines.
    const ENOUGH: usize = 1 << 14;
    let mut text = Vec::new();
    for (count, line) in filled_lines(whole).enumerate() {
        if count > FEWEST_ROWS && text.len() > ENOUGH {
            break;
        }
        text.extend(line);
    }
    let mut rows = Rows::default();
    let mut splits = |delimiter| {
        rows.scan(&text, delimiter, |_| true);
        let is_split = Vec::from_iter(rows.iter().take(SAMPLE_ROWS).map(|row| row.len() > 1));
        let runs = is_split.split(|is_split| !is_split).map(<[_]>::len);
        (runs.max().unwrap_or(0), is_split.len())
    };
    let has = |part: &str| memchr::memmem::find(&text, part.as_bytes()).is_some();
    let marks = b"\t;,|".map(|mark| (splits(mark), mark));
    let ((run, rows), mark) =
        marks.into_iter().rev().max_by_key(|mark| mark.0.0).unwrap_or_default();
    let (spaced, _) = splits(b' ');
    let has_arrows = [">", "→", "»", " / "].into_iter().any(has);
    // R prints a matrix so.
    if has("[,1]") || has("\n[1,]") || has("\r[1,]") {
        b' '
    } else if run > 1 || run == 1 && (rows < 3 || spaced < 2) {
        mark
    } else if 2 * spaced >= rows.min(FEWEST_ROWS) && !has_arrows {
        b' '
    } else {
        b','
    }
}
