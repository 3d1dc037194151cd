//! What all text shares: aligned columns, counts and percentages.

use unicode_width::UnicodeWidthStr;

/// Pads each column to its widest entry. Control characters in entries are written as escapes, so
/// that a name from the input cannot break a line or drive the terminal.
pub(super) fn aligned(rows: impl IntoIterator<Item = impl IntoIterator<Item = String>>) -> String {
    let rows = Vec::from_iter(
        rows.into_iter().map(|row| Vec::from_iter(row.into_iter().map(|entry| printable(&entry)))),
    );
    let width = |column: usize| {
        rows.iter().filter_map(|row| row.get(column)).map(|entry| entry.width()).max()
    };
    let widths = Vec::from_iter((0..).map_while(width));
    let mut text = String::new();
    for row in &rows {
        for (entry, width) in row.iter().zip(&widths) {
            text += entry;
            text.extend(std::iter::repeat_n(' ', width - entry.width() + 2));
        }
        text.truncate(text.trim_end_matches(' ').len());
        text.push('\n');
    }
    text
}

/// `text` with its control characters written as escapes.
pub fn printable(text: &str) -> String {
    let mut printable = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control() {
            printable.extend(character.escape_default());
        } else {
            printable.push(character);
        }
    }
    printable
}

pub(super) fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A chance in percent, to about `digits` significant digits; a tiny one as a plain number.
pub(super) fn percent(chance: f64, digits: usize) -> String {
    let rounded: f64 = format!("{:.*e}", digits - 1, 100.0 * chance).parse().unwrap_or_default();
    match rounded {
        100.0 if chance < 1.0 - 1e-14 => "almost 100%".to_owned(),
        0.0 | 1e-4.. => format!("{rounded}%"),
        _ => format!("{chance:.*e}", digits.min(2) - 1),
    }
}

/// How many significant digits of `chance` lie above its absolute `error`, up to the 17 of a double.
fn digits_above(chance: f64, error: f64) -> usize {
    if error == 0.0 {
        return 17;
    }
    (chance.log10().floor() - (2.0 * error).log10().ceil() + 1.0).clamp(0.0, 17.0) as usize
}

/// [`percent`] without the digits that lie inside the absolute `error`; an upper bound if all do.
pub(super) fn proven_percent(chance: f64, error: f64, digits: usize) -> String {
    match digits_above(chance, error).min(digits) {
        0 => format!("below 1e{}", (1.01 * (chance + error)).log10().ceil()),
        digits => percent(chance, digits),
    }
}

/// A chance for CSV, without the digits that lie inside its absolute `error`; 0 if all do.
pub(super) fn proven_decimal(chance: f64, error: f64) -> String {
    let rounded = match digits_above(chance, error) {
        0 => 0.0,
        17 => chance,
        digits => format!("{chance:.*e}", digits - 1).parse().unwrap_or(chance),
    };
    format!("{rounded:?}")
}
