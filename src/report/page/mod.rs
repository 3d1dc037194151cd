//! One self-contained page that answers a designer's questions, with pictures.

mod answers;
mod board;
mod diagram;
mod drawing;
mod effects;
mod findings;
mod html;
mod lengths;
mod methods;
mod places;

use serde::Serialize;

use super::plot::escaped;
use crate::analysis::{Comparison, Distribution, Effects, Model, Solution};
use crate::number::Precise;

/// Everything that the page of `firstpass report` shows. It serializes to that command's JSON.
///
/// ```
/// use firstpass::{Board, Model, Options, report::Report};
///
/// let model = Model::from("name = 'Up & away'\ngoal = 20".parse::<Board>()?);
/// let report = Report::new(&model, "Untitled", &Options::default())?;
/// assert!(report.to_html().contains("<h1>Up &amp; away</h1>"));
/// # Ok::<(), firstpass::Error>(())
/// ```
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Report<'a> {
    /// The heading of the page.
    pub title: String,
    /// The main answers.
    pub solution: Solution,
    /// The distribution of the length, with a race of two on a board.
    pub distribution: Option<Distribution>,
    /// A board's effects, ranked.
    pub effects: Option<Effects>,
    /// The methods side by side.
    pub comparison: Option<Comparison>,
    /// What was left out, and why.
    pub notes: Vec<String>,
    #[serde(skip)]
    model: &'a Model,
    #[serde(skip)]
    places: Option<places::Places>,
    /// The expected turns from each place, or from a sample of a long board's cells. If the game
    /// may never end, the chance to finish from each place.
    #[serde(skip)]
    remaining: Vec<(u64, Precise)>,
    #[serde(skip)]
    pattern: Option<methods::Pattern>,
}

impl Report<'_> {
    /// The page. It has no scripts and loads nothing, and its size does not grow with the model's.
    pub fn to_html(&self) -> String {
        let sections = [
            Some(answers::header(self)),
            answers::endings(self),
            board::board(self),
            lengths::lengths(self),
            places::spent(self),
            places::remaining(self),
            effects::effects(self),
            Some(methods::methods(self)),
        ];
        format!(
            "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\"/>\n\
             <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\"/>\n\
             <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\"/>\n\
             <title>{}</title>\n<style>\n{}</style>\n</head>\n<body>\n<main>\n{}\
             <footer>Made by firstpass {}. Figures are rounded for reading; <code>--json</code> gives every digit.</footer>\n\
             </main>\n</body>\n</html>\n",
            escaped(&self.title),
            include_str!("style.css"),
            sections.into_iter().flatten().collect::<String>(),
            env!("CARGO_PKG_VERSION"),
        )
    }

    /// What one run of the model is called.
    fn game_noun(&self) -> &'static str {
        match self.model {
            Model::Board(_) => "game",
            Model::Chain(_) => "walk",
        }
    }
}
