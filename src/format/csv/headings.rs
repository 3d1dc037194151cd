//! What the headings of columns say.

use super::row::Row;
use super::values::Kind;

// In each list, the earlier names are preferred.
const FROM: &str =
    "from fromstate statefrom source sourcestate src origin currentstate current state row";
const TO: &str =
    "to tostate stateto target targetstate dst dest destination nextstate next column col";
const WEIGHT: &str = "probability transitionprobability prob p chance weight count frequency freq \
    n percent value probabilities proportion share fraction percentage pct weights counts";
const TIME: &str = "time t date datetime timestamp step period year month week day wave visit";
const TOTAL: &str = "all sum total totals grandtotal rowsum rowtotal σ gesamt summe \
    gesamtergebnis totale totaal totalgénéral totalgeneral итого 合計 合计 总计";
const EARLY: &str = "from source src origin previous prev prior lag lagged old before initial";
const LATE: &str = "to target dst dest destination next lead new after final";
/// Words that set apart two headings which are otherwise alike, as in `page` and `next_page`.
const PAIRS: &[(&str, &str)] = &[
    ("from", "to"),
    ("source", "target"),
    ("src", "dst"),
    ("origin", "destination"),
    ("before", "after"),
    ("current", "next"),
    ("prev", "next"),
    ("previous", "next"),
    ("previous", "current"),
    ("old", "new"),
    ("", "next"),
    ("prev", ""),
    ("previous", ""),
    ("lag", ""),
];

/// A heading in lower case, with only its letters and digits.
pub(super) fn plain(heading: &str) -> String {
    heading.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

fn is_among(heading: &str, names: &str) -> bool {
    let heading = plain(heading);
    names.split(' ').any(|name| name == heading)
}

fn plain_headings(header: &Row) -> Vec<String> {
    const WIDEST_LIST: usize = 200;
    header.cells().take(WIDEST_LIST).map(plain).collect()
}

/// The column of `header` that has the earliest of the `names`, which spaces separate.
pub(super) fn find(header: &Row, names: &str) -> Option<usize> {
    let headings = plain_headings(header);
    names.split(' ').find_map(|name| headings.iter().position(|heading| heading == name))
}

/// The columns for the two ends of an edge, if `header` names both.
pub(super) fn ends(header: &Row) -> Option<(usize, usize)> {
    // A row with a number is data, though pandas heads a column of counts with 0.
    if !header.cells().all(|cell| cell == "0" || !Kind::of(cell).is_numeric()) {
        return None;
    }
    find(header, FROM).zip(find(header, TO))
}

/// The same, if two headings differ only by a pair of words such as "from" and "to".
pub(super) fn paired_ends(header: &Row) -> Option<(usize, usize)> {
    let headings = plain_headings(header);
    let column = |name: String| headings.iter().position(|at| *at == name && !name.is_empty());
    PAIRS.iter().find_map(|(early, late)| {
        headings.iter().enumerate().filter(|at| !at.1.is_empty()).find_map(|(from, heading)| {
            let before = heading.strip_prefix(early).map(|stem| format!("{late}{stem}"));
            let after = heading.strip_suffix(early).map(|stem| format!("{stem}{late}"));
            Some((from, before.into_iter().chain(after).find_map(column)?))
        })
    })
}

/// Whether a `heading` has one of the `words`, as `state_lag1` and `lagState` have "lag".
pub(super) fn has_word(heading: &str, words: &str) -> bool {
    let letters: Vec<_> = heading.chars().collect();
    let is_joined = |a: &char, b: &char| {
        a.is_alphabetic() && b.is_alphabetic() && !(a.is_lowercase() && b.is_uppercase())
    };
    letters.chunk_by(is_joined).any(|word| is_among(&String::from_iter(word), words))
}

/// Negative if a `heading` speaks of the earlier state, and positive if of the later.
pub(super) fn lateness(heading: &str) -> i8 {
    i8::from(has_word(heading, LATE)) - i8::from(has_word(heading, EARLY))
}

pub(super) fn weight(header: &Row) -> Option<usize> {
    let is_weight =
        |heading: &String| ["probability", "prob"].iter().any(|end| heading.ends_with(end));
    find(header, WEIGHT).or_else(|| plain_headings(header).iter().position(is_weight))
}

/// Whether this is what a program writes over a column that has no name.
pub(super) fn is_placeholder(heading: &str) -> bool {
    let heading = plain(heading);
    let word = heading.trim_end_matches(|last: char| last.is_ascii_digit());
    matches!(word, "" | "unnamed" | "v")
}

pub(super) fn is_identifier(heading: &str) -> bool {
    plain(heading).ends_with("id") || is_among(heading, "index idx")
}

/// Whether `header` speaks of a subject or a time, and so of observations rather than transitions.
pub(super) fn is_of_log(header: &Row) -> bool {
    let has_subject = header.cells().filter(|cell| is_identifier(cell)).count() == 1;
    let has_time = find(header, TIME).is_some();
    // `t,t+1` heads pairs.
    let is_series =
        || match &Vec::from_iter(header.cells().map(plain).filter(|at| !at.is_empty()))[..] {
            [first, second] => !second.contains(first) && !first.contains(second),
            _ => false,
        };
    match find(header, "state status") {
        Some(_) => has_time || (has_subject && weight(header).is_none()),
        None => has_time && (has_subject || is_series()),
    }
}

/// Whether a log has this `heading` over its subjects or its times.
pub(super) fn is_of_observer(heading: &str) -> bool {
    is_among(heading, TIME) || is_identifier(heading)
}

pub(super) fn is_rate(heading: &str) -> bool {
    has_word(heading, "rate rates intensity hazard lambda q")
}

pub(super) fn is_total(name: &str) -> bool {
    is_among(name, TOTAL)
}

pub(super) fn is_target(heading: &str) -> bool {
    is_among(heading, "to tostate tofrom target destination next nextstate")
}

/// A name such as `to_well` without its word for a direction, and whether that word means "to".
pub(super) fn directed(name: &str) -> Option<(&str, bool)> {
    // R prints `[,1]` over a column and `[1,]` before a row.
    if let Some((row, column)) =
        name.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')?.split_once(','))
        && row.is_empty() != column.is_empty()
    {
        return Some(if row.is_empty() { (column, true) } else { (row, false) });
    }
    let is_gap = |mark: char| " _.:-".contains(mark);
    let last_word = name.rsplit_once(is_gap).map(|(rest, word)| (word, rest));
    name.split_once(is_gap).into_iter().chain(last_word).find_map(|(word, rest)| {
        let is_to = ["to", "next"].iter().any(|to| word.eq_ignore_ascii_case(to));
        (is_to || word.eq_ignore_ascii_case("from")).then_some((rest.trim(), is_to))
    })
}
