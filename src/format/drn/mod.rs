//! Reading Storm's DRN files.

mod header;

use self::header::Header;
use super::entries::{Entry, Reader, Shape, read_all};
use super::lines::{Numbering, Tally, Weights, Words, expected, shown, text, truncated};
use super::model_type::ModelType;
use super::{Source, UNNAMED_REWARD};
use crate::budget::Budget;
use crate::chain::{Names, Setup, Triplets, ValueId};
use crate::error::{Error, Result};
use crate::number::Exact;

pub(super) fn read(source: &Source, setup: &Setup, budget: &Budget) -> Result<Triplets> {
    let mut file = File { header: Header::default(), body: None, setup, budget };
    let last = read_all(source, Shape::Colon, budget, &mut file)?;
    let body = file.body.ok_or_else(|| truncated("before @model"));
    body.and_then(Body::finish).map_err(|error| error.at_line(last))
}

struct File<'a> {
    header: Header,
    body: Option<Body>,
    setup: &'a Setup,
    budget: &'a Budget,
}

impl Reader for File<'_> {
    #[inline(always)]
    fn take(&mut self, entry: Entry, number: usize) -> Result<bool> {
        let Some(body) = &mut self.body else { return Ok(false) };
        let Some((from, to)) = body.state.zip(body.numbering.known(entry.to)) else {
            return Ok(false);
        };
        let weight = entry.weight(&mut body.triplets)?;
        body.push(from, to, weight, number).map(|()| true)
    }

    fn read(&mut self, line: &[u8], number: usize) -> Result<()> {
        if let Some(body) = &mut self.body {
            return body.read(line.trim_ascii(), number);
        }
        if self.header.read(line)? {
            self.body = Some(Body::new(std::mem::take(&mut self.header), self.setup, self.budget)?);
        }
        Ok(())
    }
}

/// The states after `@model`.
struct Body {
    header: Header,
    triplets: Triplets,
    numbering: Numbering,
    states: Tally,
    choices: Option<Tally>,
    weights: Weights,
    /// The number of reward models, which the triplets hold in their order.
    rewards: usize,
    /// The state that is being read.
    state: Option<u32>,
    /// The actions that it has had, and in a decision process the number of the last.
    actions: u32,
    action: Option<u32>,
    has_transition: bool,
    /// The exit rate of the state, the share of it that rounding can explain, and the sum of its rates so far.
    exit: Option<(f64, f64)>,
    rates: f64,
}

impl Body {
    fn new(header: Header, setup: &Setup, budget: &Budget) -> Result<Self> {
        let mut triplets = Triplets::new(Names::Numbered { first: 0 }, setup, budget);
        (triplets.is_continuous, triplets.keeps_loops) =
            (header.kind == Some(ModelType::Ctmc), true);
        if setup.rates && !triplets.is_continuous {
            return Err(
                Error::input("does not apply, since the @type is not CTMC").of_option("rates")
            );
        }
        let states = Triplets::check_count(header.states.unwrap_or(0))?;
        let choices = header.choices.filter(|_| header.kind == Some(ModelType::Mdp));
        let mut body = Self {
            choices: choices.map(|claimed| Tally::new("choices", claimed)),
            exit: None,
            rates: 0.0,
            header,
            triplets,
            numbering: Numbering { first: 0, states: Some(states) },
            states: Tally::new("states", states as u64),
            weights: Weights::default(),
            rewards: 0,
            state: None,
            actions: 0,
            action: None,
            has_transition: false,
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
    fn read(&mut self, line: &[u8], number: usize) -> Result<()> {
        match (line, self.state) {
            ([b'0'..=b'9', ..], Some(state)) => self.read_transition(state, line, number),
            ([b'a', b'c', b't', b'i', b'o', b'n', rest @ ..], Some(state)) => {
                self.read_action(state, rest)
            }
            ([b's', b't', b'a', b't', b'e', rest @ ..], _) => self.read_state(rest),
            ([] | [b'/', b'/', ..], _) => Ok(()),
            (_, Some(_)) => Err(expected("a state, an action or TARGET : PROBABILITY", line)),
            (_, None) => Err(expected("\"state 0\"", line)),
        }
    }

    #[inline(always)]
    fn read_transition(&mut self, state: u32, line: &[u8], number: usize) -> Result<()> {
        let digits = line.iter().take_while(|byte| byte.is_ascii_digit()).count();
        let [b':', value @ ..] = line[digits..].trim_ascii_start() else {
            return Err(expected("TARGET : PROBABILITY", line));
        };
        let weight = match value.trim_ascii_start() {
            name @ [b'$', ..] => self.triplets.weight(&self.value(name)?)?,
            value => self.weights.read(value, &mut self.triplets)?,
        };
        self.push(state, self.numbering.state(&line[..digits])?, weight, number)
    }

    #[inline(always)]
    fn push(&mut self, state: u32, to: u32, weight: ValueId, number: usize) -> Result<()> {
        // A chance of 0 alone is what a cut leaves of one such as 0.5.
        self.has_transition |= weight != ValueId::ZERO || self.triplets.is_continuous;
        if self.exit.is_some() {
            self.rates += self.triplets.values.nearest(weight);
        }
        match (self.action, self.header.kind) {
            (Some(action), _) => self.triplets.push_by(action, to, weight, number),
            (_, Some(ModelType::Mdp)) => Err(Error::input(
                "in an MDP, a line such as \"action 0\" comes before the transitions",
            )),
            _ => self.triplets.push(state, to, weight, number),
        }
    }

    fn value(&self, word: &[u8]) -> Result<Exact> {
        if !word.starts_with(b"$") {
            return Exact::from_bytes(word);
        }
        let value = self.header.placeholders.get(word).cloned();
        value.ok_or_else(|| Error::input(format!("{} is not among the @placeholders", shown(word))))
    }

    fn read_action(&mut self, state: u32, rest: &[u8]) -> Result<()> {
        let open = rest.iter().position(|&byte| byte == b'[');
        if self.header.kind == Some(ModelType::Mdp) {
            self.choices.as_mut().map(Tally::add).transpose()?;
            // Storm writes an action's index where it has no name.
            let name = rest[..open.unwrap_or(rest.len())].trim_ascii();
            let is_unnamed = name == b"__NOLABEL__"
                || name == itoa::Buffer::new().format(self.actions).as_bytes();
            self.action = Some(self.triplets.action(
                state,
                self.actions,
                if is_unnamed { "" } else { self.header.old_names.action(text(name)?) },
            )?);
            self.has_transition = false;
        } else if self.actions > 0 {
            return Err(Error::input(format!(
                "state {state} has a second action, so the @type must be MDP"
            )));
        }
        self.actions += 1;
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
        (self.state, self.actions, self.action, self.has_transition) =
            (Some(state), 0, None, false);
        loop {
            let label = match words.0.trim_ascii_start() {
                [] | [b'/', b'/', ..] => return Ok(()),
                // A label such as `!(x)` is no rate.
                [b'!', b'0'..=b'9' | b'$', ..] if self.triplets.is_continuous => {
                    let rate = &words.next().unwrap_or_default()[1..];
                    self.exit = Some((self.value(rate)?.to_f64(), precision(rate)));
                    continue;
                }
                [b'!', b'0'..=b'9' | b'$', ..] => {
                    return Err(Error::input(
                        "this state has an exit rate, so the @type must be CTMC",
                    ));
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
    fn check_exit(&mut self) -> Result<()> {
        let rates = std::mem::take(&mut self.rates);
        let Some(((exit, share), state)) = self.exit.take().zip(self.state) else { return Ok(()) };
        if self.has_transition && (rates - exit).abs() > share * exit {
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
            return Err(Error::input(format!(
                "@reward_models names {due}, and this line gives {given}"
            )));
        }
        for (index, amount) in amounts.enumerate() {
            let amount = self.value(amount.trim_ascii())?;
            match self.action {
                Some(action) => self.triplets.earn_by(index, action, None, amount)?,
                None if self.triplets.is_continuous && self.actions > 0 => {
                    self.triplets.earn_by(index, state, None, amount)?
                }
                None => self.triplets.earn(index, state, None, amount)?,
            }
        }
        Ok(rest)
    }

    fn finish(mut self) -> Result<Triplets> {
        self.header.old_names.restore(&mut self.triplets.labels);
        self.states.finish()?;
        self.choices.map(Tally::finish).transpose()?;
        self.check_exit()?;
        match self.state {
            Some(state) if !self.has_transition => {
                Err(truncated(&format!("before the transitions of state {state}")))
            }
            _ => Ok(self.triplets),
        }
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
