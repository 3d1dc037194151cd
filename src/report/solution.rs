//! The text of `solve`.

use super::table::{aligned, printable};
use crate::chain::{Objective, TURNS};
use crate::engine::{Method, Model};
use crate::number::Quantity;
use crate::solver::Effort;
use crate::study::{Check, Solution};

/// Text lists at most this many endings; JSON has them all.
const MOST_ENDINGS: usize = 20;

/// A few aligned lines that say how long the game lasts and how it ends.
pub fn solution_text(model: &Model, solution: &Solution) -> String {
    let mut lines = Vec::new();
    let mut line = |label: &str, value: String| lines.push([label.to_owned(), value]);
    let with_residue =
        |quantity: &Quantity, text: String| match quantity.residue().zip(solution.modulus) {
            Some((residue, prime)) => format!("{text} = {residue} mod {prime}"),
            None => text,
        };
    let (number, chance) = (
        |quantity| with_residue(quantity, number(quantity)),
        |quantity| with_residue(quantity, chance(quantity)),
    );
    if matches!(model, Model::Chain(_)) {
        line("Start", format!("state {}", solution.start));
    }
    let turns = if solution.is_continuous { "time" } else { "turns" };
    if let Some(objective) = &solution.objective {
        let value = match &solution.optimum {
            Some(optimum) if optimum.is_infinite() => {
                optimum.to_string().replace("inf", "infinite").replace('-', "minus ")
            }
            Some(optimum) if solution.aims_at_ending() => chance(optimum),
            Some(optimum) => number(optimum),
            None => "none: no play is sure to finish".to_owned(),
        };
        line(&optimum_label(solution, objective), value);
    }
    if solution.never_probability.is_zero() {
        line(&format!("Expected {turns}"), number(&solution.expected_turns));
        line("Standard deviation", format!("{:.6}", solution.std_dev));
    } else {
        let reason =
            if solution.finish_probability.is_zero() { "never ends" } else { "may never end" };
        line(&format!("Expected {turns}"), format!("infinite: the game {reason}"));
        line("Finishes", chance(&solution.finish_probability));
        line("Never finishes", chance(&solution.never_probability));
    }
    if let Some(stuck) = &solution.stuck {
        let plural = if stuck.contains([',', '-']) { "s" } else { "" };
        line("Gets stuck on", format!("{}{plural} {stuck}", model.place_noun()));
    }
    if let Some(turns) = &solution.expected_turns_if_finished {
        line(
            if solution.is_continuous { "Time if it finishes" } else { "Turns if it finishes" },
            number(turns),
        );
    }
    let mut endings: Vec<_> = solution.endings.iter().collect();
    if endings.len() > MOST_ENDINGS {
        endings.sort_by(|a, b| b.1.value().total_cmp(&a.1.value()));
    }
    endings
        .iter()
        .take(MOST_ENDINGS)
        .for_each(|(name, quantity)| line(&format!("Ends at {name}"), chance(quantity)));
    if endings.len() > MOST_ENDINGS {
        line(
            "Other endings",
            format!("{}, less likely; --json lists them all", endings.len() - MOST_ENDINGS),
        );
    }
    if let Some(within) = &solution.within {
        let span = if solution.is_continuous {
            format!("a time of {}", super::tables::time(&within.time))
        } else {
            counted(within.turns, "turn")
        };
        line(&format!("Ends within {span}"), chance(&within.probability));
        let endings =
            within.endings.iter().filter(|_| (2..=MOST_ENDINGS).contains(&within.endings.len()));
        endings.for_each(|(name, quantity)| line(&format!("  at {name}"), chance(quantity)));
        within
            .reward
            .iter()
            .for_each(|reward| line(&format!("Reward within {span}"), number(reward)));
    }
    solution
        .totals
        .iter()
        .flatten()
        .for_each(|(name, total)| line(&format!("Expected {name}"), number(total)));
    if let Some(reward) = &solution.reward {
        line("Expected reward", number(reward));
    }
    for (seat, &share) in (1..).zip(solution.players.iter().flatten()).take(MOST_ENDINGS) {
        line(&format!("Seat {seat} finishes first"), super::distribution::percent(share, 6));
    }
    line("Method", method(solution));
    if let Some(check) = &solution.check {
        line("Check", check_text(check));
    }
    model.name().map(|name| printable(name) + "\n").unwrap_or_default() + &aligned(lines)
}

/// As in `Fewest turns` or `Highest chance of win`.
pub(super) fn optimum_label(solution: &Solution, objective: &Objective) -> String {
    let word = match (solution.aims_at_ending(), objective.is_maximum()) {
        (true, true) => "Highest chance of",
        (true, false) => "Lowest chance of",
        (false, true) => "Most",
        (false, false) if objective.name() == TURNS => "Fewest",
        (false, false) => "Least",
    };
    format!("{word} {}", objective.name())
}

/// One line that says whether the direct DP agrees, and by how much it differs.
pub fn check_text(check: &Check) -> String {
    let Some(worst) = check.worst() else { return "nothing to compare".to_owned() };
    let difference = match worst.relative_difference {
        0.0 => "no difference".to_owned(),
        relative => format!("relative difference {relative:.1e}"),
    };
    let values =
        format!("{:.15} against {:.15}", Quantity::unproven(worst.solved.precise()), worst.dp);
    match (check.agrees, check.first_turns) {
        (false, _) => {
            format!("THE DIRECT DP DISAGREES on the {}: {values} ({difference})", worst.quantity)
        }
        (true, None) if worst.relative_difference == 0.0 => {
            format!("the direct DP agrees ({difference})")
        }
        (true, None) => {
            format!("the direct DP agrees (largest {difference}, in the {})", worst.quantity)
        }
        (true, Some(turns)) => format!(
            "the direct DP cannot converge in reasonable time, so only the first {} were compared; {}",
            counted(turns, "turn"),
            if worst.dp.is_zero() {
                "both say that no game ends that soon".to_owned()
            } else {
                format!("they agree ({difference})")
            }
        ),
    }
}

fn method(solution: &Solution) -> String {
    let size = format!(
        "{}, {}",
        counted(solution.states as u64, "state"),
        counted(solution.transitions as u64, "transition")
    );
    let Effort { eliminated, iterated, iterations, .. } = solution.effort;
    let remark = match solution.method {
        Method::Simulate => format!("; {}, 95% confidence", counted(iterations as u64, "game")),
        Method::Transfer => " after contraction".to_owned(),
        Method::Iterative if eliminated > 0 => {
            format!("; {} iterated, {eliminated} eliminated", counted(iterated as u64, "cycle"))
        }
        Method::Iterative => format!("; {}", counted(iterations as u64, "sweep")),
        method if !method.proves_bounds() => "; no error bounds".to_owned(),
        _ => String::new(),
    };
    let search = if solution.effort.policies > 0 {
        ", under the play that policy iteration finds"
    } else {
        ""
    };
    format!("{} ({size}{remark}){search}", solution.method)
}

pub(super) fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A number, then its fraction if it has one.
pub(super) fn number(quantity: &Quantity) -> String {
    with_fraction(quantity, format!("{quantity:.10}"))
}

/// A probability in percent, then its fraction if it has one.
fn chance(quantity: &Quantity) -> String {
    let percent = format!("{:.8}", quantity.percent());
    let is_certain = quantity.lower().unwrap_or(quantity.value()) == 1.0;
    with_fraction(
        quantity,
        if percent == "100" && !is_certain { "almost 100%".to_owned() } else { percent + "%" },
    )
}

fn with_fraction(quantity: &Quantity, rounded: String) -> String {
    match quantity.exact().map(|exact| exact.to_string()) {
        Some(exact) if exact != rounded && (exact.contains('/') || !rounded.ends_with('%')) => {
            format!("{rounded} = {exact}")
        }
        _ => rounded,
    }
}
