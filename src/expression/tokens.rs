//! Cutting an expression into numbers, names and signs.

/// The first token of `text`, which is empty at its end, and what follows it.
pub(crate) fn first_token(text: &str) -> (&str, &str) {
    const PAIRS: [&str; 11] = ["==", "!=", "<=", ">=", "//", "+=", "-=", "**", "&&", "||", "<>"];
    let text = text.trim_start();
    let Some(first) = text.chars().next() else { return ("", "") };
    let is_number = first.is_ascii_digit() || first == '.';
    let mut last = first;
    let mut goes_on = |letter: char| {
        let is_exponent_sign =
            matches!((std::mem::replace(&mut last, letter), letter), ('e' | 'E', '+' | '-'));
        letter.is_alphanumeric()
            || letter == '_'
            || (is_number && (letter == '.' || is_exponent_sign))
    };
    text.split_at(match text.find(|letter| !goes_on(letter)) {
        Some(0) if PAIRS.iter().any(|pair| text.starts_with(pair)) => 2,
        Some(0) => first.len_utf8(),
        end => end.unwrap_or(text.len()),
    })
}

/// The words that an expression keeps for itself.
pub(crate) const KEYWORDS: [&str; 6] = ["and", "or", "not", "min", "max", "abs"];

/// Whether `word` can name a variable.
pub(crate) fn is_name(word: &str) -> bool {
    word.starts_with(|first: char| first.is_alphabetic() || first == '_')
        && first_token(word).0 == word
        && !KEYWORDS.contains(&word)
}
