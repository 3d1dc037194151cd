//! The text that a board is read from, and places in it.

use std::borrow::Cow;
use std::ops::Range;

use super::setting::Setting;
use crate::error::{Error, quoted};

/// The text of a file, followed by the value of each setting.
pub(super) struct Origin<'a> {
    text: Cow<'a, str>,
    newlines: Vec<usize>,
    /// Each setting, with the position where its value begins.
    pub settings: Vec<(usize, &'a Setting)>,
}

impl<'a> Origin<'a> {
    pub fn new(file: &'a str, settings: &'a [Setting]) -> Self {
        let mut text = Cow::Borrowed(file);
        let append = |setting: &'a Setting| {
            *text.to_mut() += &format!("\n{}", setting.value);
            (text.len() - setting.value.len(), setting)
        };
        let settings = settings.iter().map(append).collect();
        Self { text, newlines: file.match_indices('\n').map(|(at, _)| at).collect(), settings }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    fn setting_at(&self, position: usize) -> Option<&Setting> {
        self.settings.iter().rev().find(|setting| setting.0 <= position).map(|setting| setting.1)
    }

    /// The line of the file; none within a setting.
    pub fn line(&self, position: usize) -> Option<usize> {
        self.setting_at(position)
            .is_none()
            .then(|| 1 + self.newlines.partition_point(|&at| at < position))
    }

    pub fn place(&self, error: Error, position: usize) -> Error {
        match self.setting_at(position) {
            Some(Setting { key, value }) => {
                error.at_place(format_args!("in the setting {key}={value:.40}"))
            }
            None => error.at_line(self.line(position).unwrap_or(1)),
        }
    }

    /// The `error` of parsing the text from `offset` on.
    pub fn syntax_error(&self, error: &toml::de::Error, offset: usize) -> Error {
        let span: Range<usize> =
            error.span().map_or(offset..offset, |span| span.start + offset..span.end + offset);
        let (before, after) = self.text().split_at_checked(span.start).unwrap_or_default();
        let line_start = before.rfind('\n').map_or(0, |at| at + 1);
        let line = self.text()[line_start..].lines().next().unwrap_or_default();
        if error.message().contains("recursion") {
            let cause = "brackets or dotted keys are nested past the limit of 80 levels";
            return self.place(Error::limit(cause), span.start);
        }
        let cause = if error.message().contains("duplicate key") {
            format!("{} is given twice", quoted(after.get(..span.len()).unwrap_or(line)))
        } else {
            let is_typeset =
                line.contains(['\u{a0}', '\u{2018}', '\u{2019}', '\u{201c}', '\u{201d}']);
            let hint = if is_typeset { "; use plain spaces and straight quotes" } else { "" };
            format!("not valid TOML in {}: {}{hint}", quoted(line), error.message())
        };
        self.place(Error::input(cause), span.start)
    }
}
