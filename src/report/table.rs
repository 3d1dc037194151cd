//! Columns of text, aligned.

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
