//! Reading Storm's DRN files.

mod header;

use self::header::Header;
use super::fields::{Numbering, Tally, Weights, Words, expected, shown, text, truncated};
use super::lines::{Line, Lines, Shape};
use super::model_type::{ModelType, UNNAMED_REWARD};
use super::source::Source;
use crate::budget::Budget;
use crate::chain::{Names, Setup, Triplets, ValueId};
use crate::error::{Error, Result};

pub(super) fn read(source: &Source, setup: &Setup, budget: &Budget) -> Result<Triplets> {
    Lines::of(source, budget, |lines| {
        let mut body = Body::new(Header::read(lines)?, setup, budget)?;
        lines.read_rest(Shape::Colon, |line| body.read(line))?;
        body.require_end(lines.ends_in_word(), setup)?;
        body.header.old_names.restore(&mut body.triplets.labels);
        Ok(body.triplets)
    })
}

/// The states after `@model`.
struct Body {
    header: Header,
    triplets: Triplets,
    numbering: Numbering,
    states: Tally,
    choices: Tally,
    weights: Weights,
    /// The number of reward models, which the triplets hold in their order.
    rewards: usize,
    /// The state that is being read, and what it has had so far.
    state: Option<u32>,
    row: Row,
}

#[derive(Default)]
struct Row {
    /// How many actions there were, and in a decision process the number of the last.
    actions: u32,
    action: Option<u32>,
    has_transition: bool,
    /// The exit rate, and the share of it that rounding can explain.
    exit: Option<(f64, f64)>,
    sum_of_rates: f64,
}

impl Body {
    fn new(header: Header, setup: &Setup, budget: &Budget) -> Result<Self> {
        let mut triplets = Triplets::new(Names::Numbered { first: 0 }, setup, budget);
        triplets.is_continuous = header.kind == Some(ModelType::Ctmc);
        triplets.keeps_loops = true;
        if setup.rates && !triplets.is_continuous {
            let cause = "does not apply, since the @type is not CTMC";
            return Err(Error::input(cause).of_option("rates"));
        }
        let states = header.states.map(Triplets::check_count).transpose()?;
        let choices = header.choices.filter(|_| header.kind == Some(ModelType::Mdp));
        let mut body = Self {
            numbering: Numbering { first: 0, states },
            states: Tally::new("states", header.states),
            choices: Tally::new("choices", choices),
            header,
            triplets,
            weights: Weights::default(),
            rewards: 0,
            state: None,
            row: Row::default(),
        };
        body.header.rewards.clone().iter().try_for_each(|name| body.declare_reward(name))?;
        Ok(body)
    }

    fn declare_reward(&mut self, written: &str) -> Result<()> {
        let mut name = self.header.old_names.reward(written).to_owned();
        if written.is_empty() {
            name.push_str(UNNAMED_REWARD);
            while self.header.rewards.contains(&name) {
                name.push('_');
            }
        }
        if self.triplets.declare_reward(&name, true) != self.rewards {
            let name = shown(name.as_bytes());
            return Err(Error::input(format!("@reward_models names {name} twice")));
        }
        self.rewards += 1;
        Ok(())
    }

    #[inline(always)]
    fn read(&mut self, line: Line) -> Result<()> {
        if let Some(((from, to), weight)) =
            self.state.zip(self.numbering.known(line.to)).zip(line.weight)
        {
            let weight = weight.weight(&mut self.triplets)?;
            return self.push(from, to, weight, line.number);
        }
        let text = line.text.trim_ascii();
        match (text, self.state) {
            ([b'0'..=b'9', ..], Some(state)) => self.read_transition(state, text, line.number),
            (_, Some(state)) if text.starts_with(b"action") => self.read_action(state, &text[6..]),
            _ if text.starts_with(b"state") => self.read_state(&text[5..]),
            ([] | [b'/', b'/', ..], _) => Ok(()),
            (_, Some(_)) => Err(expected("a state, an action or TARGET : PROBABILITY", text)),
            (_, None) => Err(expected("\"state 0\"", text)),
        }
    }

    fn read_transition(&mut self, state: u32, line: &[u8], number: usize) -> Result<()> {
        let digits = line.iter().take_while(|byte| byte.is_ascii_digit()).count();
        let [b':', value @ ..] = line[digits..].trim_ascii_start() else {
            return Err(expected("TARGET : PROBABILITY", line));
        };
        let weight = match value.trim_ascii_start() {
            name @ [b'$', ..] => self.triplets.weight(&self.header.value(name)?)?,
            value => self.weights.read(value, &mut self.triplets)?,
        };
        self.push(state, self.numbering.state(&line[..digits])?, weight, number)
    }

    #[inline(always)]
    fn push(&mut self, state: u32, to: u32, weight: ValueId, number: usize) -> Result<()> {
        // A chance of 0 alone is what a cut leaves of one such as 0.5.
        self.row.has_transition |= weight != ValueId::ZERO || self.triplets.is_continuous;
        if self.row.exit.is_some() {
            self.row.sum_of_rates += self.triplets.values.nearest(weight);
        }
        if let Some(action) = self.row.action {
            return self.triplets.push_by(action, to, weight, number);
        } else if self.header.kind == Some(ModelType::Mdp) {
            let cause = "in an MDP, a line such as \"action 0\" comes before the transitions";
            return Err(Error::input(cause));
        }
        self.triplets.push(state, to, weight, number)
    }

    fn read_action(&mut self, state: u32, rest: &[u8]) -> Result<()> {
        let open = rest.iter().position(|&byte| byte == b'[');
        let index = self.row.actions;
        if self.header.kind == Some(ModelType::Mdp) {
            self.choices.add()?;
            // Storm writes an action's index where it has no name.
            let name = text(rest[..open.unwrap_or(rest.len())].trim_ascii())?;
            let is_unnamed = name == "__NOLABEL__" || name == itoa::Buffer::new().format(index);
            let name = if is_unnamed { "" } else { self.header.old_names.action(name) };
            self.row.action = Some(self.triplets.add_action(state, index, name)?);
            self.row.has_transition = false;
        } else if index > 0 {
            let cause = format!("state {state} has a second action, so the @type must be MDP");
            return Err(Error::input(cause));
        }
        self.row.actions += 1;
        open.map_or(Ok(()), |open| self.read_rewards(state, &rest[open + 1..]).map(drop))
    }

    /// Reads a number, and then labels and rewards in either order.
    fn read_state(&mut self, rest: &[u8]) -> Result<()> {
        self.check_exit()?;
        self.states.add()?;
        let mut words = Words(rest);
        let state = self.numbering.state(words.next().unwrap_or_default())?;
        if u64::from(state) + 1 != self.states.seen {
            let due = self.states.seen - 1;
            return Err(Error::input(format!("expected state {due}, found state {state}")));
        }
        self.triplets.mention(state);
        self.state = Some(state);
        self.row = Row::default();
        loop {
            let label = match words.0.trim_ascii_start() {
                [] | [b'/', b'/', ..] => return Ok(()),
                // A label such as `!(x)` is no rate.
                [b'!', b'0'..=b'9' | b'$', ..] => {
                    if !self.triplets.is_continuous {
                        let cause = "this state has an exit rate, so the @type must be CTMC";
                        return Err(Error::input(cause));
                    }
                    let rate = &words.next().unwrap_or_default()[1..];
                    self.row.exit = Some((self.header.value(rate)?.to_f64(), precision(rate)));
                    continue;
                }
                [b'[', rest @ ..] => {
                    words.0 = self.read_rewards(state, rest)?;
                    continue;
                }
                [b'"', rest @ ..] => {
                    let label;
                    (label, words.0) = until(b'"', rest)?;
                    label
                }
                _ => words.next().unwrap_or_default(),
            };
            let label = self.triplets.labels.declare(text(label)?);
            self.triplets.mark(label, state)?;
        }
    }

    /// Holds the rates of the last state to its exit rate.
    fn check_exit(&self) -> Result<()> {
        let Some(((exit, share), state)) = self.row.exit.zip(self.state) else { return Ok(()) };
        let rates = self.row.sum_of_rates;
        if self.row.has_transition && (rates - exit).abs() > share * exit {
            let cause =
                format!("the rates of state {state} sum to {rates}, and its exit rate is {exit}");
            return Err(Error::input(cause).hint("the file may be truncated"));
        }
        Ok(())
    }

    /// Reads the amounts up to a closing bracket, and returns what follows it.
    fn read_rewards<'a>(&mut self, state: u32, rest: &'a [u8]) -> Result<&'a [u8]> {
        let (amounts, rest) = until(b']', rest)?;
        let amounts = amounts.split(|&byte| byte == b',');
        let given = amounts.clone().count();
        if (std::mem::take(&mut self.header.may_end_unnamed) || self.rewards == 0)
            && given > self.rewards
        {
            self.declare_reward("")?;
        }
        let due = self.rewards;
        if given != due {
            let cause = format!("@reward_models names {due}, and this line gives {given}");
            return Err(Error::input(cause));
        }
        for (index, amount) in amounts.enumerate() {
            let amount = self.header.value(amount.trim_ascii())?;
            match self.row.action {
                Some(action) => self.triplets.earn_by(index, action, None, amount)?,
                None if self.triplets.is_continuous && self.row.actions > 0 => {
                    self.triplets.earn_by(index, state, None, amount)?
                }
                None => self.triplets.earn(index, state, None, amount)?,
            }
        }
        Ok(rest)
    }

    /// Refuses a file that may have lost its end.
    fn require_end(&self, ends_in_word: bool, setup: &Setup) -> Result<()> {
        self.states.finish()?;
        self.choices.finish()?;
        self.check_exit()?;
        if let Some(state) = self.state.filter(|_| !self.row.has_transition) {
            return Err(truncated(&format!("before the transitions of state {state}")));
        }
        let sum = self.row.exit.map(|exit| exit.0).or(self.triplets.due_sum(setup));
        if ends_in_word {
            let may_lack_actions = self.row.action.is_some() && !self.choices.is_claimed();
            self.triplets.require_whole_last_number(sum.filter(|_| !may_lack_actions))?;
        }
        self.triplets.require_whole_last_row(sum.filter(|_| setup.rest.is_none()))
    }
}

/// The text before and after the first `closing` byte.
fn until(closing: u8, text: &[u8]) -> Result<(&[u8], &[u8])> {
    match text.iter().position(|&byte| byte == closing) {
        Some(at) => Ok((&text[..at], &text[at + 1..])),
        None => Err(Error::input(format!("a closing {} is missing", closing as char))),
    }
}

/// The share by which rounding may have moved this `number`. Storm writes six significant digits or more.
fn precision(number: &[u8]) -> f64 {
    let mantissa = number.iter().take_while(|byte| !b"eE/".contains(byte));
    let digits =
        mantissa.skip_while(|byte| b"0.".contains(byte)).filter(|byte| byte.is_ascii_digit());
    10_f64.powi(1 - digits.count().clamp(6, 10) as i32)
}
