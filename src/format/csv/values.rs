//! What a cell holds, and numbers with decimal commas or marks between thousands.

use std::borrow::Cow;

use crate::advice::Advice;
use crate::chain::{Triplets, ValueId};
use crate::error::{Error, ErrorKind, Result, quoted};
use crate::format::lines::Weights;
use crate::number::Exact;

/// What R writes in a matrix where pandas leaves the cell empty.
pub(super) const NOT_AVAILABLE: &str = "NA";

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
            Err(_) if ungrouped(cell, &[',', '.']).is_some() => Self::Integer,
            Err(_) => Self::Text,
        }
    }

    pub fn is_numeric(self) -> bool {
        matches!(self, Self::Integer | Self::Number)
    }
}

/// The marks between thousands that can be nothing else.
const GROUPING: &[char] = &['\'', '\u{2019}', ' ', '\u{a0}', '\u{202f}', '\u{2009}'];

/// As it is printed.
const MINUS: char = '\u{2212}';

/// The cell without the `marks` between its thousands, if it has such.
fn ungrouped(cell: &str, marks: &[char]) -> Option<String> {
    let (first, rest) = cell.split_once(marks)?;
    let mark = cell[first.len()..].chars().next()?;
    let end = rest.find(|at: char| at != mark && matches!(at, '.' | ',')).unwrap_or(rest.len());
    let decimals = rest.get(end + 1..).unwrap_or_default();
    (rest[..end].split(mark).all(|group| may_be_grouped(first, group))
        && decimals.bytes().all(|byte| byte.is_ascii_digit()))
    .then(|| cell.replace(mark, ""))
}

fn with_point(cell: &str) -> Cow<'_, str> {
    if let Some(size) = cell.strip_prefix(MINUS).filter(|size| !size.starts_with(MINUS)) {
        return format!("-{}", with_point(size)).into();
    }
    match ungrouped(cell, GROUPING) {
        Some(digits) => digits.replacen(',', ".", 1).into(),
        None if cell.contains(',') => cell.replacen(',', ".", 1).into(),
        None => cell.into(),
    }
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
    /// Whether some number but 0 has no mark, so that the two readings are not in proportion.
    has_unmarked: bool,
}

impl Numbers {
    pub fn new(delimiter: u8) -> Self {
        let (comma, point) = Default::default();
        Self {
            weights: Weights::default(),
            comma,
            point,
            has_semicolons: delimiter == b';',
            has_unmarked: false,
        }
    }

    /// The same conventions, with nothing seen yet.
    pub fn fresh(&self) -> Self {
        Self { has_semicolons: self.has_semicolons, ..Self::new(b',') }
    }

    #[inline]
    pub fn weight(&mut self, cell: &str, line: usize, triplets: &mut Triplets) -> Result<ValueId> {
        let text = self.standard(cell, line);
        self.weights.read(text.as_bytes(), triplets).or_else(|error| {
            let digits = respelled(cell, error)?;
            self.weights.read(digits.as_bytes(), triplets)
        })
    }

    pub fn amount(&mut self, cell: &str, line: usize) -> Result<Exact> {
        Exact::from_bytes(self.standard(cell, line).as_bytes())
            .or_else(|error| respelled(cell, error)?.parse())
    }

    /// The cell with a decimal point.
    #[inline]
    fn standard<'a>(&mut self, cell: &'a str, line: usize) -> Cow<'a, str> {
        if self.note(cell, line) { cell.replacen(',', ".", 1).into() } else { cell.into() }
    }

    /// Records the first mark of a `cell`, and says whether it is a comma.
    #[inline]
    pub fn note(&mut self, cell: &str, line: usize) -> bool {
        let Some(at) = cell.bytes().position(|byte| matches!(byte, b',' | b'.')) else {
            self.has_unmarked |= cell != "0";
            return false;
        };
        let is_comma = cell.as_bytes()[at] == b',';
        let mark = if is_comma { &mut self.comma } else { &mut self.point };
        if !may_be_grouped(&cell[..at], &cell[at + 1..]) {
            mark.is_decimal = true;
        } else if mark.doubtful.is_none() {
            mark.doubtful = Some((cell.to_owned(), line));
        }
        is_comma
    }

    /// Whether every mark may group thousands, beside numbers that have none.
    pub fn may_be_grouped(&self) -> bool {
        let is_doubtful = |mark: &Mark| mark.doubtful.is_some() && !mark.is_decimal;
        self.has_unmarked && (is_doubtful(&self.comma) || is_doubtful(&self.point))
    }

    /// Fails if a mark may group thousands and nothing in the file shows that it does not. A point
    /// gets only a warning, where nothing suggests decimal commas.
    pub fn require_clear(&self, warnings: &mut Vec<String>) -> Result<()> {
        let doubtful = |mark: &Mark| mark.doubtful.clone().filter(|_| !mark.is_decimal);
        let (comma, point) = (doubtful(&self.comma), doubtful(&self.point));
        let is_refused = comma.is_some() || self.has_semicolons || self.comma.is_decimal;
        let Some((cell, line)) = comma.or(point) else { return Ok(()) };
        let (whole, cell) = (cell.replace([',', '.'], ""), quoted(&cell));
        let advice = "write thousands without a mark, or a decimal with one more 0";
        if is_refused {
            let error = Error::input(format!("{cell} may be {whole} or a decimal"));
            return Err(error.advise(&[Advice::plain(advice)]).at_line(line));
        }
        if self.has_unmarked {
            warnings.push(format!(
                "{cell} (line {line}) is read as a decimal, but may be {whole}; {advice}"
            ));
        }
        Ok(())
    }
}

/// The number in a `cell` that gave this `error` only for its minus, or the marks between its thousands.
#[cold]
fn respelled(cell: &str, error: Error) -> Result<String> {
    let advice = match cell {
        _ if cell.starts_with(MINUS) || ungrouped(cell, GROUPING).is_some() => {
            return Ok(with_point(cell).into_owned());
        }
        _ if parse(cell).is_ok() || error.kind() == ErrorKind::Limit => return Err(error),
        _ if cell.contains(',') || ungrouped(cell, &['.']).is_some() => {
            "leave out any marks between thousands"
        }
        NOT_AVAILABLE | "-" => "if it means no transition, write 0",
        _ => return Err(error),
    };
    Err(Error::input(format!("{} is not a number", quoted(cell))).advise(&[Advice::plain(advice)]))
}

#[inline]
fn may_be_grouped(before: &str, after: &str) -> bool {
    if after.len() != 3 {
        return false;
    }
    let before = before.trim_start_matches(['+', '-', MINUS]);
    (1..=3).contains(&before.len())
        && !before.starts_with('0')
        && before.bytes().chain(after.bytes()).all(|byte| byte.is_ascii_digit())
}
