//! Which columns of an edge list hold what.

use super::head::{Head, are_distinct, are_near, sums_by};
use super::headings::{self, is_identifier, is_placeholder, plain};
use super::row::Row;
use super::values::{Kind, rough};
use crate::advice::Advice;
use crate::chain::{Setup, listed};
use crate::error::{Error, Result, quoted};

pub(super) const NAME_THEM: Advice =
    Advice::option("say which columns are FROM,TO[,WEIGHT] with {}", "columns");

#[derive(Clone, Copy)]
pub(super) struct Columns {
    pub has_header: bool,
    pub from: usize,
    pub to: usize,
    /// Without one, each row counts once.
    pub weight: Option<usize>,
    pub reward: Option<usize>,
    /// Whether neither its heading nor the user says that the column holds weights.
    pub is_weight_guessed: bool,
}

/// The column with this heading, or else with one that differs only in letter case and marks.
pub(super) fn headed(header: &Row, name: &str) -> Option<usize> {
    let near = || headings::find(header, &plain(name)).filter(|_| !plain(name).is_empty());
    header.cells().position(|heading| heading == name).or_else(near)
}

/// As in `the columns are "from", "to"`.
pub(super) fn choices(header: &Row) -> String {
    format!("the columns are {}", listed(header.cells().take(header.width())))
}

impl Columns {
    fn new(has_header: bool, (from, to): (usize, usize), weight: Option<usize>) -> Self {
        Self { has_header, from, to, weight, reward: None, is_weight_guessed: false }
    }

    /// The columns that the first row names, if it names both ends of an edge.
    pub fn named(head: &Head) -> Option<Self> {
        let is_paired = |&(from, to): &(usize, usize)| {
            let is_header = head.first.cells().all(|at| at == "0" || !Kind::of(at).is_numeric());
            let recurs =
                [from, to].iter().any(|&at| head.headings_in(at, 0) > 0 && head.is_text(at));
            let holds_names = |at| head.holds_only(at, &[Kind::Integer, Kind::Text, Kind::Empty]);
            is_header && !recurs && holds_names(from) && holds_names(to)
        };
        let ends = headings::ends(head.first)
            .or_else(|| headings::paired_ends(head.first).filter(is_paired))?;
        let weight = headings::weight(head.first).filter(|&at| at != ends.0 && at != ends.1);
        Some(Self::new(true, ends, weight))
    }

    /// The first two columns and any third, after those that number the rows.
    pub fn in_order(head: &Head, is_commented: bool) -> Self {
        let is_index = |&at: &usize| {
            head.is_index(at) && head.first.kind(at) == Kind::Empty && head.width - at > 2
        };
        let is_stacked = head.first.kind(1) == Kind::Empty;
        let from = usize::from(is_index(&0) && !is_stacked);
        let weight = (head.width > from + 2).then_some(from + 2);
        let columns = Self::new(is_commented || from > 0, (from, from + 1), weight);
        let has_header = columns.has_header || columns.shows_header(head);
        let is_named = |&at: &usize| !has_header || headings::weight(head.first) == Some(at);
        Self { has_header, weight: weight.filter(is_named), ..columns }
    }

    /// Turns columns that were taken in order round, if their headings say so.
    pub fn directed(self, header: &Row, warnings: &mut Vec<String>) -> Self {
        let names = [self.from, self.to].map(|at| header.cell(at));
        let [first, second] = names.map(headings::lateness);
        let has_state = names.iter().any(|name| headings::has_word(name, "state status"));
        let (from, to) = if first > second { (self.to, self.from) } else { (self.from, self.to) };
        if first - second == i8::from(!has_state) {
            let [from, to] = [from, to].map(|at| self.name(header, at));
            warnings.push(format!("the walk is taken to go from the column {from} to {to}; to confirm or change that, {NAME_THEM}"));
        }
        Self { from, to, ..self }
    }

    /// The columns that the user `names`, by heading or by position from 1.
    pub fn given(head: &Head, names: &[String], is_commented: bool) -> Result<Self> {
        let fault = |cause: String| Error::input(cause).of_option("columns");
        let position = |name: &String| name.parse::<usize>().ok().filter(|&at| at > 0);
        let by_heading = !names.iter().all(|name| position(name).is_some());
        let column = |name: &String| {
            let at = || position(name)?.checked_sub(1 + head.first.margin);
            let column = headed(head.first, name).filter(|_| by_heading).or_else(at);
            column.filter(|&column| column < head.width).ok_or_else(|| {
                fault(format!("{} matches no column; {}", quoted(name), choices(head.first)))
            })
        };
        let found = names.iter().map(column).collect::<Result<Vec<_>>>()?;
        if !(2..=3).contains(&found.len()) || !are_distinct(found.iter()) {
            return Err(fault("takes two or three different columns: FROM,TO[,WEIGHT]".to_owned()));
        }
        let columns = Self::new(false, (found[0], found[1]), found.get(2).copied());
        let is_named = by_heading || is_commented || Self::named(head).is_some();
        Ok(Self { has_header: is_named || columns.shows_header(head), ..columns })
    }

    /// Whether the first row names a state that a later one has too.
    pub fn first_row_recurs(&self, head: &Head) -> bool {
        let names = [self.from, self.to].map(|at| head.first.cell(at));
        head.column(self.from).chain(head.column(self.to)).any(|cell| names.contains(&cell))
    }

    /// Whether the first row cannot be an edge. pandas heads columns without names `0`, or `0,1,2`.
    fn shows_header(&self, head: &Head) -> bool {
        let is_over_numbers = |at| {
            !head.first.kind(at).is_numeric()
                && head.first.kind(at) != Kind::Empty
                && head.holds_only(at, &[Kind::Integer, Kind::Number])
        };
        let is_numbered = (0..).zip(head.first.cells()).all(|(at, cell)| cell.parse() == Ok(at));
        let is_apart = !head.body.is_empty() && !self.first_row_recurs(head);
        match self.weight {
            Some(at) if head.first.kind(at) == Kind::Text => true,
            _ if is_numbered => is_apart && head.is_text(self.from),
            Some(at) => {
                let is_unnamed = matches!(head.first.cell(at), "0" | "");
                is_apart && is_unnamed && !head.first.kind(self.from).is_numeric()
            }
            None => is_apart && (0..head.width).any(is_over_numbers),
        }
    }

    /// Takes the column that is headed `name` for a reward, if there is one.
    pub fn with_reward(self, header: &Row, name: Option<&str>) -> Self {
        let reward = name.filter(|_| self.has_header).and_then(|name| headed(header, name));
        Self { reward, ..self }
    }

    /// The columns that hold something, have no role, and do not just number the rows.
    fn unused(&self, head: &Head) -> Vec<usize> {
        let roles = [Some(self.from), Some(self.to), self.weight, self.reward];
        let is_unused = |&at: &usize| {
            let is_index = at < self.from.min(self.to) && head.is_index(at);
            let is_empty = head.rows.iter().all(|row| row.cell(at).is_empty());
            !roles.contains(&Some(at)) && !is_index && !is_empty
        };
        (0..head.width).filter(is_unused).collect()
    }

    /// Where no heading says which column holds the weights, settles whether one does.
    pub fn with_weight(self, head: &Head, setup: &Setup) -> Result<Self> {
        let mut unused = self.unused(head);
        let is_rate = |&&at: &&usize| {
            setup.rates && self.has_header && headings::is_rate(head.first.cell(at))
        };
        if let [&at] = Vec::from_iter(unused.iter().filter(is_rate))[..] {
            return Ok(Self { weight: Some(at), ..self });
        }
        unused.retain(|&at| !head.is_text(at) && !is_identifier(head.first.cell(at)));
        let sums_to_one = |&at: &usize| {
            let sums = sums_by(head.body, at, |row| row.cell(self.from));
            // The rest of a state's row may be further down.
            let may_grow = head.len.is_none() && sums.iter().all(|sum| (0.0..1.021).contains(sum));
            are_near(1.0, sums) || (may_grow && !head.holds_only(at, &[Kind::Integer]))
        };
        let guess = |at| Ok(Self { weight: Some(at), is_weight_guessed: true, ..self });
        if let Some(at) = self.weight {
            let is_vague = plain(head.first.cell(at)) == "value" && !sums_to_one(&at);
            return unused
                .into_iter()
                .find(|at| is_vague && sums_to_one(at))
                .map_or(Ok(self), guess);
        } else if !self.has_header {
            return Ok(self);
        } else if let Some(at) = self.reward.filter(|at| unused.is_empty() && sums_to_one(at)) {
            return guess(at);
        }
        let pairs = head.body.iter().map(|row| (row.cell(self.from), row.cell(self.to)));
        // A list that repeats an edge has a row for each observation.
        let is_observed = !are_distinct(pairs);
        let are_chances = |at| !setup.normalize && head.column(at).all(|cell| rough(cell) <= 1.0);
        match unused[..] {
            [at] if is_placeholder(head.first.cell(at)) => Ok(Self { weight: Some(at), ..self }),
            [at] if !is_observed || are_chances(at) || headings::is_rate(head.first.cell(at)) => {
                guess(at)
            }
            [first, second, ..] if !is_observed => {
                let [first, second] = [first, second].map(|at| quoted(head.first.cell(at)));
                Err(Error::input(format!("either {first} or {second} may hold the probabilities"))
                    .advise(&[NAME_THEM]))
            }
            _ => Ok(self),
        }
    }

    /// A warning that names the columns left over. One that tells several chains apart is refused.
    pub fn leftovers(&self, head: &Head) -> Result<Option<String>> {
        let unused = self.unused(head);
        let rows = &head.rows[usize::from(self.has_header)..];
        let names: Vec<_> = unused.iter().map(|&at| self.name(head.first, at)).collect();
        for (&group, name) in unused.iter().zip(&names) {
            let Some(weight) = self.weight else { break };
            let pooled = sums_by(rows, weight, |row| row.cell(self.from));
            let apart = sums_by(rows, weight, |row| (row.cell(self.from), row.cell(group)));
            let is_count = rows.iter().all(|row| row.kind(weight) == Kind::Integer);
            let splits = |whole| are_near(whole, apart.clone()) && !are_near(whole, pooled.clone());
            let is_action = plain(head.first.cell(group)) == "action";
            if (splits(1.0) && (is_action || !is_count)) || splits(100.0) {
                let cause = format!("the file holds a chain for each value of the column {name}");
                let advice = match is_action {
                    true => "a choice of actions, as in an MDP, needs a .drn or .tra file",
                    false => "keep the rows of one",
                };
                return Err(Error::input(cause)
                    .advise(&[Advice::plain(advice)])
                    .at_line(rows[0].line));
            }
        }
        let effect = match self.weight {
            Some(_) => "rows with the same two states add up",
            None => "each row counts once",
        };
        if let (None, Some(at), []) = (self.weight, self.reward, &unused[..]) {
            let name = self.name(head.first, at);
            let is_unclear =
                are_distinct(rows.iter().map(|row| (row.cell(self.from), row.cell(self.to))));
            return Ok(is_unclear.then(|| format!("the column {name} is only a reward, and {effect}; to confirm or change that, {NAME_THEM}")));
        }
        let (noun, verb) = if names.len() == 1 { ("column", "is") } else { ("columns", "are") };
        let names = names[..names.len().min(12)].join(", ");
        Ok((!unused.is_empty())
            .then(|| format!("the {noun} {names} {verb} not used, so any groups are pooled, and {effect}; to confirm or change that, {NAME_THEM}")))
    }

    /// The heading of a column, or else its position.
    pub fn name(&self, first: &Row, column: usize) -> String {
        match first.cell(column) {
            heading if self.has_header && !heading.is_empty() => quoted(heading),
            _ => (first.margin + column + 1).to_string(),
        }
    }

    pub fn describe(&self, first: &Row) -> String {
        let [from, to] = [self.from, self.to].map(|at| self.name(first, at));
        let role = |role, at| format!(", {role} {}", self.name(first, at));
        let weight = self.weight.map_or(", each row once".to_owned(), |at| role("weight", at));
        let reward = self.reward.map(|at| role("reward", at)).unwrap_or_default();
        format!("an edge list (from column {from}, to {to}{weight}{reward})")
    }
}
