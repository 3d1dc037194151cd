//! Reading an expression, by precedence climbing. The precedences are Python's.

use super::array::Array;
use super::tokens::{first_token, is_path};
use super::tree::{Expression, Relation};
use super::value::Operator;
use crate::error::{Error, Result, quoted};
use crate::number::Exact;

/// These two limits also bound the depth of the tree, and so the stack.
const MOST_CHARACTERS: usize = 2000;
const MOST_NESTING: usize = 50;

const EQUAL: Relation = [false, true, false];
const UNEQUAL: Relation = [true, false, true];

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Precedence {
    Any,
    Or,
    And,
    Comparison,
    Sum,
    Product,
    Power,
}

/// What a name or a piece of text stands for.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Term {
    Number(Expression),
    Array(Array),
}

impl Term {
    pub fn number(self) -> Result<Expression> {
        match self {
            Self::Number(expression) => Ok(expression),
            Self::Array(_) => Err(Error::input(
                "an array stands where a number is due; give it an index, or take its sum, min, max or count",
            )),
        }
    }

    fn array(self, reader: &str) -> Result<Array> {
        match self {
            Self::Array(array) => Ok(array),
            Self::Number(_) => Err(Error::input(format!("{reader} needs an array, not a number"))),
        }
    }
}

/// So many dice with so many sides.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Throw {
    pub count: Expression,
    pub sides: Expression,
    /// Whether it gives the sorted array of the faces, and not their sum.
    pub is_pool: bool,
}

/// The names that an expression may use.
pub(crate) trait Scope {
    fn term(&self, name: &str) -> Result<Term>;

    /// Whether `name` is given a meaning, which then wins over a die's.
    fn declares(&self, name: &str) -> bool;

    /// The variable that holds the outcome of `throw` by the time that the expression is read.
    fn outcome(&self, throw: Throw) -> Result<Term>;
}

pub(crate) fn parse(text: &str, scope: &dyn Scope) -> Result<Expression> {
    parse_as(text, scope, Term::number)
}

/// A number or an array.
pub(crate) fn parse_term(text: &str, scope: &dyn Scope) -> Result<Term> {
    parse_as(text, scope, Ok)
}

fn parse_as<T>(text: &str, scope: &dyn Scope, convert: fn(Term) -> Result<T>) -> Result<T> {
    let whole = || {
        if text.chars().count() > MOST_CHARACTERS {
            return Err(Error::limit(format!(
                "an expression is past the limit of {MOST_CHARACTERS} characters"
            )));
        }
        let mut parser = Parser { rest: text, scope, nesting: 0, guards: Vec::new() };
        let term = parser.above(Precedence::Any)?;
        parser.expect("", "an operator")?;
        convert(term)
    };
    whole().map_err(|error| error.while_in(format_args!("in {}", quoted(text.trim()))))
}

struct Parser<'a> {
    rest: &'a str,
    scope: &'a dyn Scope,
    nesting: usize,
    /// The left sides of the `and`s and `or`s that this is the right side of, each with how it must
    /// compare to 0 for this to be read. Dice that are not read are not thrown.
    guards: Vec<(Expression, Relation)>,
}

fn relation(token: &str) -> Option<Relation> {
    ["<", "<=", "==", "!=", ">=", ">"]
        .contains(&token)
        .then(|| ['<', '=', '>'].map(|sign| token.contains(sign) != (token == "!=")))
}

fn against_zero(number: Expression, relation: Relation) -> Expression {
    Expression::Comparison(Box::new(number), vec![(relation, Expression::whole(0))]).folded()
}

fn numeral(text: &str) -> Result<Expression> {
    Ok(Expression::Number(text.replace('_', "").parse::<Exact>()?.to_rational().into()))
}

impl<'a> Parser<'a> {
    fn peek(&self) -> &'a str {
        first_token(self.rest).0
    }

    fn peek_second(&self) -> &'a str {
        first_token(first_token(self.rest).1).0
    }

    fn next(&mut self) -> &'a str {
        let token;
        (token, self.rest) = first_token(self.rest);
        token
    }

    fn expect(&mut self, token: &str, what: &str) -> Result<()> {
        let found = self.next();
        if found == token { Ok(()) } else { Err(unexpected(what, found)) }
    }

    /// A term whose operators all bind more tightly than `floor`.
    fn above(&mut self, floor: Precedence) -> Result<Term> {
        let mut left = self.operand(floor)?;
        loop {
            let (precedence, operator) = match self.peek() {
                "or" => (Precedence::Or, None),
                "and" => (Precedence::And, None),
                "+" => (Precedence::Sum, Some(Operator::Plus)),
                "-" => (Precedence::Sum, Some(Operator::Minus)),
                "*" => (Precedence::Product, Some(Operator::Times)),
                "/" => (Precedence::Product, Some(Operator::Over)),
                "//" => (Precedence::Product, Some(Operator::Floor)),
                "%" => (Precedence::Product, Some(Operator::Modulo)),
                "**" => (Precedence::Power, Some(Operator::Power)),
                _ if self.is_at_membership() => (Precedence::Comparison, None),
                token if relation(token).is_some() => (Precedence::Comparison, None),
                _ => return Ok(left),
            };
            if precedence <= floor {
                return Ok(left);
            }
            let first = left.number()?;
            left = Term::Number(match (precedence, operator) {
                (Precedence::Comparison, _) => self.comparison(first)?,
                (_, None) => self.logic(first, precedence)?,
                (_, Some(operator)) => {
                    self.next();
                    // Powers group from the right.
                    let second = match operator {
                        Operator::Power => self.nested(Precedence::Product)?,
                        _ => self.above(precedence)?,
                    };
                    first.binary(operator, second.number()?)
                }
            });
        }
    }

    fn is_at_membership(&self) -> bool {
        self.peek() == "in" || (self.peek() == "not" && self.peek_second() == "in")
    }

    fn comparison(&mut self, first: Expression) -> Result<Expression> {
        let comparison = if self.is_at_membership() {
            let is_negated = self.next() == "not";
            if is_negated {
                self.next();
            }
            let array = self.above(Precedence::Comparison)?.array("`in`")?;
            let count = Expression::Count(Box::new((array, first))).folded();
            against_zero(count, if is_negated { EQUAL } else { UNEQUAL })
        } else {
            let mut others = Vec::new();
            while let Some(relation) = relation(self.peek()) {
                self.next();
                others.push((relation, self.above(Precedence::Comparison)?.number()?));
            }
            self.refuse_bare_alternative(others[others.len() - 1].0)?;
            Expression::Comparison(Box::new(first), others).folded()
        };
        if self.is_at_membership() || relation(self.peek()).is_some() {
            return Err(Error::input("`in` does not chain with a comparison; join them by and"));
        }
        Ok(comparison)
    }

    /// Refuses the `or 11` of `roll == 7 or 11`, and the `and 11` after `!=`, which would compare nothing.
    fn refuse_bare_alternative(&self, relation: Relation) -> Result<()> {
        let (word, rest) = first_token(self.rest);
        let (number, rest) = first_token(rest);
        let hint = match (relation, word) {
            (EQUAL, "or") => "to test for several numbers, write as in roll in [7, 11]",
            (UNEQUAL, "and" | "or") => "to rule out several, write as in roll not in [7, 11]",
            _ => return Ok(()),
        };
        let stands_alone = ["", ")", "or", "and"].contains(&first_token(rest).0);
        if !(stands_alone && number.parse::<u64>().is_ok_and(|number| number > 0)) {
            return Ok(());
        }
        Err(Error::input(format!("the {number} after {word} is compared with nothing")).hint(hint))
    }

    fn logic(&mut self, first: Expression, precedence: Precedence) -> Result<Expression> {
        let is_or = self.next() == "or";
        self.guards.push((first, if is_or { EQUAL } else { UNEQUAL }));
        let second = self.above(precedence)?.number()?;
        let (first, _) = self.guards.pop().expect("it was just pushed");
        let operands = Box::new([first, second]);
        Ok(if is_or { Expression::Or(operands) } else { Expression::And(operands) }.folded())
    }

    fn nested(&mut self, floor: Precedence) -> Result<Term> {
        if self.nesting == MOST_NESTING {
            return Err(Error::limit(format!(
                "an expression is past the limit of {MOST_NESTING} levels of nesting"
            )));
        }
        self.nesting += 1;
        self.above(floor).inspect(|_| self.nesting -= 1)
    }

    /// The number before a `closing` bracket.
    fn enclosed(&mut self, closing: &str) -> Result<Expression> {
        let inner = self.nested(Precedence::Any)?.number()?;
        self.expect(closing, "a closing bracket").map(|()| inner)
    }

    fn operand(&mut self, floor: Precedence) -> Result<Term> {
        let term = match self.dice(None, false)? {
            Some(dice) => dice,
            None => self.primary(floor)?,
        };
        if self.peek() != "[" {
            return Ok(term);
        }
        self.next();
        let array = term.array("an index")?;
        Ok(Term::Number(Expression::Entry(Box::new((array, self.enclosed("]")?))).folded()))
    }

    fn primary(&mut self, floor: Precedence) -> Result<Term> {
        Ok(Term::Number(match self.next() {
            "not" if floor < Precedence::Comparison => {
                against_zero(self.nested(Precedence::And)?.number()?, EQUAL)
            }
            "+" => self.nested(Precedence::Product)?.number()?,
            "-" => {
                let operand = self.nested(Precedence::Product)?.number()?;
                Expression::whole(0).binary(Operator::Minus, operand)
            }
            "(" => {
                let inner = self.enclosed(")")?;
                return Ok(self.dice(Some(&inner), false)?.unwrap_or(Term::Number(inner)));
            }
            "[" => {
                let mut entries = Vec::new();
                while self.peek() != "]" {
                    entries.push(self.nested(Precedence::Any)?.number()?);
                    if self.peek() != "]" {
                        self.expect(",", "a comma or a closing bracket")?;
                    }
                }
                self.next();
                return Ok(Term::Array(Array::of(entries)));
            }
            function @ ("min" | "max" | "abs") => return self.call(function),
            function if is_path(function) && self.peek() == "(" => return self.call(function),
            name if is_path(name) => return self.scope.term(name),
            number if number.starts_with(|first: char| first.is_ascii_digit() || first == '.') => {
                numeral(number)?
            }
            other => return Err(unexpected("a number, a name or a bracket", other)),
        }))
    }

    /// The dice that come next, if any do: `d6`, `2d6`, `d(E)` or `2d(E)`. After a `count`, one die.
    fn dice(&mut self, count: Option<&Expression>, is_pool: bool) -> Result<Option<Term>> {
        let token = self.peek();
        let Some((before, after)) = token.split_once(['d', 'D']) else { return Ok(None) };
        let is_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
        let has_sides =
            if after.is_empty() { self.peek_second() == "(" } else { !self.scope.declares(token) };
        if !(is_digits(before) && is_digits(after) && has_sides)
            || (count.is_some() && !before.is_empty())
        {
            return Ok(None);
        }
        self.next();
        let mut count = match count {
            Some(count) => count.clone(),
            None if before.is_empty() => Expression::whole(1),
            None => numeral(before)?,
        };
        let sides = if after.is_empty() {
            self.next();
            self.enclosed(")")?
        } else {
            numeral(after)?
        };
        for (left, relation) in self.guards.iter().rev() {
            count = Expression::Only(Box::new([against_zero(left.clone(), *relation), count]));
        }
        self.scope.outcome(Throw { count, sides, is_pool }).map(Some)
    }

    fn call(&mut self, function: &str) -> Result<Term> {
        if !["min", "max", "abs", "sum", "count", "pool"].contains(&function) {
            return Err(Error::input(format!(
                "{} is no function; those are min, max, abs, sum, count and pool",
                quoted(function)
            )));
        }
        self.expect("(", &format!("a bracket after {function}"))?;
        let first = self.nested(Precedence::Any)?;
        let operator = match function {
            "min" => Operator::Min,
            "max" => Operator::Max,
            _ => Operator::Plus,
        };
        let result = match (function, first) {
            ("abs", first) => Term::Number(Expression::Abs(Box::new(first.number()?)).folded()),
            ("count", first) => {
                let array = first.array("count")?;
                self.expect(",", "a comma and the number to count")?;
                let wanted = self.nested(Precedence::Any)?.number()?;
                Term::Number(Expression::Count(Box::new((array, wanted))).folded())
            }
            ("pool", first) => {
                self.expect(",", "a comma and a die")?;
                let pool = self.dice(Some(&first.number()?), true)?;
                pool.ok_or_else(|| unexpected("one die, such as d6", self.peek()))?
            }
            ("min" | "max", Term::Number(mut result)) => {
                if self.peek() != "," {
                    let error = unexpected("a comma and a second number", self.peek());
                    return Err(error.hint("3d6 is one sum, and pool(3, d6) has each die"));
                }
                while self.peek() == "," {
                    self.next();
                    result = result.binary(operator, self.nested(Precedence::Any)?.number()?);
                }
                Term::Number(result)
            }
            (_, first) => {
                Term::Number(Expression::Fold(operator, Box::new(first.array(function)?)).folded())
            }
        };
        self.expect(")", "a closing bracket").map(|()| result)
    }
}

fn unexpected(what: &str, found: &str) -> Error {
    let hint = match found {
        "" => return Error::input(format!("expected {what}, found the end")),
        "=" => "; write == to compare",
        "&&" | "&" | "||" | "|" | "!" | "AND" | "OR" | "NOT" => "; write and, or, not",
        "<>" | "\u{2260}" => "; write !=",
        "\u{2264}" | "\u{2265}" => "; write <= or >=",
        "\u{2212}" | "\u{2013}" => "; write a plain hyphen for minus",
        "," => "; a list has square brackets",
        "^" => "; write ** for a power",
        "if" | "?" => "; write { if = ..., then = ..., else = ... }, or multiply by the condition",
        _ => "",
    };
    Error::input(format!("expected {what}, found {}{hint}", quoted(found)))
}
