//! What a cell holds, and numbers with decimal commas.

use std::borrow::Cow;

use crate::chain::{Triplets, ValueId};
use crate::error::{Error, ErrorKind, Result, quoted};
use crate::format::lines::Weights;
use crate::number::Exact;

/// What a cell looks like.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Empty,
    Integer,
    /// Any other number, or what programs write for the lack of one.
    Number,
    Text,
}

impl Kind {
    pub fn of(cell: &str) -> Self {
        const NO_NUMBER: [&str; 6] = ["nan", "inf", "-inf", "#div/0!", "#n/a", "#value!"];
        match parse(cell) {
            _ if cell.is_empty() => Self::Empty,
            Ok(number) if number.to_f64().fract() == 0.0 && !cell.ends_with('%') => Self::Integer,
            Ok(_) => Self::Number,
            Err(error) if error.kind() == ErrorKind::Limit => Self::Number,
            Err(_) if NO_NUMBER.iter().any(|word| cell.eq_ignore_ascii_case(word)) => Self::Number,
            Err(_) => Self::Text,
        }
    }

    pub fn is_numeric(self) -> bool {
        matches!(self, Self::Integer | Self::Number)
    }
}

fn with_point(cell: &str) -> Cow<'_, str> {
    if cell.contains(',') { cell.replacen(',', ".", 1).into() } else { cell.into() }
}

fn parse(cell: &str) -> Result<Exact> {
    Exact::from_bytes(with_point(cell).as_bytes())
}

/// The rough value of a cell, for telling layouts apart; 0 if it holds no number.
pub(super) fn rough(cell: &str) -> f64 {
    parse(cell).map_or(0.0, |number| number.to_f64())
}

/// What the file has shown of one mark, the comma or the point.
#[derive(Default)]
struct Mark {
    /// It was seen where it can only be a decimal mark.
    is_decimal: bool,
    /// The first cell, with its line, in which it may as well group thousands.
    doubtful: Option<(String, usize)>,
}

/// Reads numbers with either decimal mark, and notes those like `1,234` that have two readings.
pub(super) struct Numbers {
    weights: Weights,
    comma: Mark,
    point: Mark,
    /// Semicolons come with the conventions in which a point groups thousands.
    has_semicolons: bool,
}

impl Numbers {
    pub fn new(delimiter: u8) -> Self {
        let (comma, point) = Default::default();
        Self { weights: Weights::default(), comma, point, has_semicolons: delimiter == b';' }
    }

    /// The same conventions, with nothing seen yet.
    pub fn fresh(&self) -> Self {
        Self { has_semicolons: self.has_semicolons, ..Self::new(b',') }
    }

    #[inline]
    pub fn weight(&mut self, cell: &str, line: usize, triplets: &mut Triplets) -> Result<ValueId> {
        let text = self.standard(cell, line)?;
        self.weights.read(text.as_bytes(), triplets)
    }

    pub fn amount(&mut self, cell: &str, line: usize) -> Result<Exact> {
        Exact::from_bytes(self.standard(cell, line)?.as_bytes())
    }

    /// The cell with a decimal point.
    #[inline]
    fn standard<'a>(&mut self, cell: &'a str, line: usize) -> Result<Cow<'a, str>> {
        let Some(at) = cell.bytes().position(|byte| matches!(byte, b',' | b'.')) else {
            return Ok(cell.into());
        };
        let is_comma = cell.as_bytes()[at] == b',';
        let mark = if is_comma { &mut self.comma } else { &mut self.point };
        if !may_be_grouped(&cell[..at], &cell[at + 1..]) {
            mark.is_decimal = true;
        } else if mark.doubtful.is_none() {
            mark.doubtful = Some((cell.to_owned(), line));
        }
        match is_comma {
            true if Kind::of(cell) == Kind::Text => Err(Error::input(format!(
                "{} is not a number; leave out any marks between thousands",
                quoted(cell)
            ))),
            true => Ok(with_point(cell)),
            false => Ok(cell.into()),
        }
    }

    /// Fails if a mark may group thousands and nothing in the file shows that it does not.
    pub fn require_clear(&self) -> Result<()> {
        let doubtful = |mark: &Mark| mark.doubtful.clone().filter(|_| !mark.is_decimal);
        let point = doubtful(&self.point).filter(|_| self.has_semicolons || self.comma.is_decimal);
        let Some((cell, line)) = doubtful(&self.comma).or(point) else { return Ok(()) };
        let cause = format!(
            "{} may be {} or a decimal; write thousands without a mark, or a decimal with one more 0",
            quoted(&cell),
            cell.replace([',', '.'], "")
        );
        Err(Error::input(cause).at_line(line))
    }
}

fn may_be_grouped(before: &str, after: &str) -> bool {
    let before = before.trim_start_matches(['+', '-']);
    after.len() == 3
        && (1..=3).contains(&before.len())
        && !before.starts_with('0')
        && before.bytes().chain(after.bytes()).all(|byte| byte.is_ascii_digit())
}
