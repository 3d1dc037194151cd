//! What headings say of the order of their columns in time.

use super::dates::{self, DateOrder};
use super::headings::{Vocabulary, series, words};

/// A key for each of some headings, which sorts from early to late.
pub(super) type Timeline = Vec<Vec<i64>>;

/// Each way in which these `headings` may be placed in time, the likeliest first.
pub(super) fn timelines(headings: &[&str]) -> Vec<Timeline> {
    let by_date = |order| headings.iter().map(|heading| date_in(heading, order)).collect();
    let by_dates = Vec::from_iter([DateOrder::Dmy, DateOrder::Mdy].into_iter().filter_map(by_date));
    let names: Option<Vec<_>> = headings.iter().map(|heading| dates::in_cycle(heading)).collect();
    let numbers = || headings.iter().map(|heading| series(heading).1);
    if !by_dates.is_empty() {
        by_dates
    } else if let Some(names) = names {
        // Months and weekdays may also run on into the next cycle, by at most half of it a step.
        let running = names.iter().scan(names[0].0, |last, &(at, len)| {
            *last += len / 2 - (*last - at + len / 2).rem_euclid(len);
            Some(vec![*last])
        });
        vec![names.iter().map(|name| vec![name.0]).collect(), running.collect()]
    } else if headings.iter().any(|heading| counts_back(heading)) {
        let key = |(heading, numbers): (&&str, Vec<i64>)| match numbers.last() {
            steps if counts_back(heading) => vec![-steps.unwrap_or(&1)],
            steps => vec![*steps.unwrap_or(&0)],
        };
        vec![headings.iter().zip(numbers()).map(key).collect()]
    } else if headings.iter().any(|heading| series(heading).0 != series(headings[0]).0) {
        Vec::new()
    } else if numbers().all(|own| own.first().is_none_or(|&year| year > 1000)) {
        vec![numbers().collect()]
    } else {
        // Without a year in front, the last number may be the one that counts most.
        vec![numbers().collect(), numbers().map(|own| own.into_iter().rev().collect()).collect()]
    }
}

/// The parts of the date in a `heading` such as `rating_Q1_2024`, from the year on.
fn date_in(heading: &str, order: DateOrder) -> Option<Vec<i64>> {
    let is_part = |word: &&str| word.contains(char::is_numeric) || dates::is_name(word);
    let date = Vec::from_iter(heading.split([' ', '_']).filter(is_part)).join(" ");
    Some(series(&dates::read(&date, order)?.0.to_string()).1)
}

/// Whether a `heading` counts steps into the past, as `t-2`, `lag2` and `2 months ago` do.
pub(super) fn counts_back(heading: &str) -> bool {
    let before_minus = heading.split_once(['-', '−']).and_then(|(start, _)| words(start).pop());
    Vocabulary::PAST.is_in(heading)
        || before_minus.is_some_and(|word| word.eq_ignore_ascii_case("t"))
}

/// Whether the heading `first` is of the earlier of two states, if the two headings show that.
pub(super) fn comes_before(first: &str, second: &str) -> Option<bool> {
    let lateness = |heading: &str| {
        i8::from(Vocabulary::LATE.is_in(heading)) - i8::from(Vocabulary::EARLY.is_in(heading))
    };
    if lateness(first) != lateness(second) {
        return Some(lateness(first) < lateness(second));
    }
    let timelines = timelines(&[first, second]);
    let all = |test: fn(&Timeline) -> bool| !timelines.is_empty() && timelines.iter().all(test);
    if counts_back(first) || counts_back(second) {
        return all(|keys| keys[0] != keys[1]).then(|| all(|keys| keys[0] < keys[1]));
    }
    // Programs write `Var1,Var2`, `index,variable` or nothing for columns in order.
    let next_stem = series(second).0;
    let is_unnamed = first.is_empty() && next_stem.is_empty() || next_stem == "variable";
    (is_unnamed || lateness(first) == 0 && all(|keys| keys[0] < keys[1])).then_some(true)
}

/// Whether the labels of a matrix say that it leads from its columns to its rows: the `corner`, as
/// `to\from` does, or beside that a `title` over the columns, such as "Origin".
pub(super) fn leads_to_rows(corner: &str, title: &[&str]) -> bool {
    let is_label = |cell: &&&str| !cell.is_empty() && words(cell).len() < 3;
    let mut labels = title.iter().filter(is_label).filter(|_| title[0].is_empty());
    if labels.any(|label| comes_before(label, corner) == Some(true)) {
        return true;
    } else if let Some((rows, columns)) = corner.split_once(['\\', '/']) {
        return !rows.is_empty()
            && !columns.is_empty()
            && comes_before(columns, rows) == Some(true);
    }
    let is_late = |word: &String| Vocabulary::LATE.has(word) && !word.eq_ignore_ascii_case("lead");
    let direction =
        words(corner).into_iter().find(|word| Vocabulary::EARLY.has(word) || is_late(word));
    direction.as_ref().is_some_and(is_late)
}
