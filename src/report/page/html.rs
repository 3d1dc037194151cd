//! The pieces that the page is made of. Arguments are text unless they are called markup.
//!
//! All of it is well-formed XML too, so that any parser can read the page.

use crate::number::Quantity;
use crate::report::plot::escaped;
use crate::report::table::percent;

/// A name is cut off after this many characters.
const LONGEST_NAME: usize = 60;

pub(super) fn section(id: &str, title: &str, introduction: &str, markup: &str) -> String {
    let title = escaped(title);
    let introduction = prose(introduction);
    format!("<section id=\"{id}\">\n<h2>{title}</h2>\n<p>{introduction}</p>\n{markup}</section>\n")
}

/// Blocks of markup side by side, or stacked on a narrow screen.
pub(super) fn columns(class: &str, markups: &[String]) -> String {
    let filled = markups.iter().filter(|markup| !markup.is_empty());
    let blocks: String = filled.map(|markup| format!("<div>\n{markup}</div>\n")).collect();
    format!("<div class=\"columns {class}\">\n{blocks}</div>\n")
}

pub(super) fn heading(text: &str) -> String {
    format!("<h3>{}</h3>\n", escaped(text))
}

pub(super) fn note(text: &str) -> String {
    format!("<p class=\"note\">{}</p>\n", prose(text))
}

/// Text in which what stands between backticks is a command.
fn prose(text: &str) -> String {
    let piece = |(index, piece): (usize, &str)| match index % 2 {
        0 => escaped(piece),
        _ => format!("<code>{}</code>", escaped(piece)),
    };
    text.split('`').enumerate().map(piece).collect()
}

/// A table whose `headings` are a class and a text each.
pub(super) fn table(headings: &[(&str, &str)], rows_markup: &str) -> String {
    let heading =
        |(class, text): &(&str, &str)| format!("<th class=\"{class}\">{}</th>", escaped(text));
    let headings: String = headings.iter().map(heading).collect();
    format!(
        "<table>\n<thead><tr>{headings}</tr></thead>\n<tbody>\n{rows_markup}</tbody>\n</table>\n"
    )
}

pub(super) fn cell(class: &str, text: &str) -> String {
    format!("<td class=\"{class}\">{}</td>", escaped(text))
}

/// A table cell with a bar that fills the shares `from..to` of its width.
pub(super) fn gauge(class: &str, from: f64, to: f64) -> String {
    let left = 100.0 * from;
    let width = 100.0 * (to - from);
    let bar = format!(
        "<span class=\"{class}\" style=\"margin-left:{left:.1}%;width:{width:.1}%\"></span>"
    );
    format!("<td class=\"gauge\">{}</td>", if to > from { &bar } else { "" })
}

/// A table with a name, a bar and a value in each row. A full bar has a share of 1.
pub(super) fn bar_list(
    [name, value]: [&str; 2],
    rows: impl IntoIterator<Item = (String, f64, String)>,
) -> String {
    let row = |(name, share, value): (String, f64, String)| {
        let name = cell("name", &shortened(&name));
        let bar = gauge("", 0.0, share.min(1.0));
        format!("<tr>{name}{bar}{}</tr>\n", cell("number", &value))
    };
    table(
        &[("", name), ("", ""), ("number", value)],
        &rows.into_iter().map(row).collect::<String>(),
    )
}

pub(super) fn shortened(name: &str) -> String {
    match name.char_indices().nth(LONGEST_NAME) {
        Some((end, _)) => format!("{}…", &name[..end]),
        None => name.to_owned(),
    }
}

/// A whole number with its thousands set off.
pub(super) fn grouped(count: u64) -> String {
    match count {
        0..1000 => count.to_string(),
        _ => format!("{},{:03}", grouped(count / 1000), count % 1000),
    }
}

pub(super) fn count_of(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count), if count == 1 { "" } else { "s" })
}

/// A number to four digits, or to a whole number if that has a few more and they are proven.
pub(super) fn amount(quantity: &Quantity) -> String {
    let value = quantity.value();
    let width = quantity.relative_width().unwrap_or(1e-8);
    match value {
        f64::NEG_INFINITY if quantity.is_infinite() => "minus infinite".to_owned(),
        _ if quantity.is_infinite() => "infinite".to_owned(),
        1e3..1e12 if value * width < 0.5 => grouped(value.round() as u64),
        _ => format!("{quantity:.4}"),
    }
}

/// A probability, which is 0% or 100% only if it truly is.
pub(super) fn chance(quantity: &Quantity) -> String {
    let is_certain = quantity.lower().unwrap_or(quantity.value()) == 1.0;
    match percent(quantity.value(), 4) {
        text if text == "100%" && !is_certain => "almost 100%".to_owned(),
        _ if quantity.value() < 1e-6 && !quantity.is_zero() => format!("{quantity:.2}"),
        text => text,
    }
}

/// `text` with a capital first letter, for a noun of our own.
pub(super) fn capitalized(text: &str) -> String {
    let mut characters = text.chars();
    characters.next().into_iter().flat_map(char::to_uppercase).chain(characters).collect()
}
