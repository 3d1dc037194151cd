//! Splitting a list whose items have brackets and quotes of their own.

/// The trimmed pieces between the `separator`s that stand outside brackets and strings, and whether
/// all of those are closed.
pub(crate) fn split_outside(text: &str, separator: char) -> (Vec<&str>, bool) {
    let mut pieces = Vec::new();
    let mut begin = 0;
    let mut depth = 0_usize;
    let mut is_paired = true;
    let mut quote = None;
    let mut characters = text.char_indices();
    while let Some((at, character)) = characters.next() {
        match (quote, character) {
            (Some('"'), '\\') => drop(characters.next()),
            (Some(open), _) => quote = (character != open).then_some(open),
            // An apostrophe inside a word opens nothing.
            (None, '"' | '\'')
                if depth > 0 || text[begin..at].trim().is_empty() || text[..at].ends_with('.') =>
            {
                quote = Some(character)
            }
            (None, '[' | '{' | '(') => depth += 1,
            (None, ']' | '}' | ')') => {
                is_paired &= depth > 0 || character == ')';
                depth = depth.saturating_sub(1);
            }
            (None, _) if character == separator && depth == 0 => {
                pieces.push(text[begin..at].trim());
                begin = at + 1;
            }
            (None, _) => {}
        }
    }
    pieces.push(text[begin..].trim());
    (pieces, is_paired && depth == 0 && quote.is_none())
}

/// What stands before and after the first `=` that is not in quotes.
pub(crate) fn key_and_value(text: &str) -> Option<(&str, &str)> {
    let key = split_outside(text, '=').0[0];
    Some((key, text.trim_start()[key.len()..].trim_start().strip_prefix('=')?))
}
