//! The jumps and effects, ranked by what removing each does.

use super::html::{amount, cell, chance, columns, gauge, grouped, note, section, table};
use crate::engine::Model;
use crate::number::{Precise, Quantity, Slack};
use crate::study::{Change, Effects, Removal, Report};

const MOST_ROWS: usize = 20;
const TITLE: &str = "Which effects matter";

pub(super) fn effects(report: &Report<'_>) -> Option<String> {
    let Model::Board(board) = report.model else { return None };
    let count = board.effects.rules().len();
    if count == 0 || board.ending_names.is_empty() {
        return None;
    }
    let Some(effects) = &report.effects else {
        let text = format!(
            "Solving this board once without each of its {} effects would take too long for this page. \
             For the ranking, run `firstpass sweep --each-effect`.",
            grouped(count as u64)
        );
        return Some(section("effects", TITLE, &text, ""));
    };
    let shown = &effects.variants[..count.min(MOST_ROWS)];
    let (introduction, mut markup) = if effects.baseline.never_probability.is_zero() {
        let text = "The expected turns with one effect removed. An orange bar, to the left, marks an \
                    effect that drags the game out; a green one, to the right, an effect that speeds it up.";
        (text, by_turns(shown))
    } else {
        (
            "The chance to finish, and the expected turns, with one effect removed.",
            by_chance(effects, shown),
        )
    };
    if count > MOST_ROWS {
        markup += &note(&format!(
            "These are the {MOST_ROWS} largest of {}; `firstpass sweep --each-effect` lists them all.",
            grouped(count as u64)
        ));
    }
    Some(section("effects", TITLE, introduction, &columns("", &[markup])))
}

fn names(removal: &Removal) -> String {
    cell(if removal.cells.len() > 9 { "" } else { "word" }, &removal.cells)
        + &cell("", &removal.effect)
}

fn expected_turns(removal: &Removal) -> String {
    removal
        .result
        .as_ref()
        .map_or("no answer".to_owned(), |solution| amount(&solution.expected_turns))
}

/// The change, unless its bounds leave its size in doubt.
fn proven_change(removal: &Removal) -> Option<&Quantity> {
    match &removal.change {
        Some(Change::By(turns)) if turns.relative_width() < Some(0.05) && !turns.is_zero() => {
            Some(turns)
        }
        _ => None,
    }
}

/// A change without its sign.
fn size(turns: &Quantity) -> String {
    let nothing = Quantity::new(&0.0, Slack::NONE);
    let size = if turns.precise().is_negative() { nothing.minus(turns) } else { turns.clone() };
    if size.value() < 100.0 { format!("{size:.3}") } else { amount(&size) }
}

fn by_turns(removals: &[Removal]) -> String {
    let changes = || removals.iter().filter_map(proven_change).map(Quantity::precise);
    let least = changes().fold(Precise::zero(), Precise::min);
    let most = changes().fold(Precise::zero(), Precise::max);
    let share = |turns: Precise| {
        if least == most { 0.0 } else { ((turns - least) / (most - least)).to_f64() }
    };
    let zero = share(Precise::zero());
    let row = |removal: &Removal| {
        let (bar, change) = match (proven_change(removal), &removal.change) {
            (Some(turns), _) if turns.precise().is_negative() => {
                (gauge("shorter", share(turns.precise()), zero), format!("−{}", size(turns)))
            }
            (Some(turns), _) => {
                (gauge("longer", zero, share(turns.precise())), format!("+{}", size(turns)))
            }
            (None, Some(Change::ToInfinite)) => (gauge("longer", zero, 1.0), "+∞".to_owned()),
            (None, Some(_)) => (gauge("", zero, zero), "≈ 0".to_owned()),
            (None, None) => (gauge("", zero, zero), String::new()),
        };
        let change = cell("number", &change);
        let turns = cell("number optional", &expected_turns(removal));
        format!("<tr>{}{bar}{change}{turns}</tr>\n", names(removal))
    };
    let headings = [
        ("", "Cell"),
        ("", "Effect"),
        ("", ""),
        ("number", "Change if removed"),
        ("number optional", "Turns without it"),
    ];
    table(&headings, &removals.iter().map(row).collect::<String>())
}

fn by_chance(effects: &Effects, removals: &[Removal]) -> String {
    let row = |names: String, finish: Option<&Quantity>, turns: String| {
        let bar = gauge("", 0.0, finish.map_or(0.0, Quantity::value));
        let finish = cell("number", &finish.map(chance).unwrap_or_default());
        format!("<tr>{names}{bar}{finish}{}</tr>\n", cell("number", &turns))
    };
    let baseline = &effects.baseline;
    let mut rows = row(
        "<td colspan=\"2\">Nothing removed</td>".to_owned(),
        Some(&baseline.finish_probability),
        amount(&baseline.expected_turns),
    );
    for removal in removals {
        let finish = removal.result.as_ref().ok().map(|solution| &solution.finish_probability);
        rows += &row(names(removal), finish, expected_turns(removal));
    }
    table(
        &[("", "Cell"), ("", "Effect"), ("", ""), ("number", "Finishes"), ("number", "Turns")],
        &rows,
    )
}
