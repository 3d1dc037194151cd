//! Reading an expression, by precedence climbing. The precedences are Python's.

use super::tokens::{first_token, is_name};
use super::tree::{Expression, Relation};
use super::value::Operator;
use crate::error::{Error, Result, quoted};
use crate::number::Exact;

/// These two limits also bound the depth of the tree, and so the stack.
const MOST_CHARACTERS: usize = 2000;
const MOST_NESTING: usize = 50;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Precedence {
    Any,
    Or,
    And,
    Comparison,
    Sum,
    Product,
}

/// What a name stands for.
pub(crate) type Scope<'a> = &'a dyn Fn(&str) -> Result<Expression>;

pub(crate) fn parse(text: &str, scope: Scope<'_>) -> Result<Expression> {
    let whole = || {
        if text.chars().count() > MOST_CHARACTERS {
            return Err(Error::limit(format!(
                "an expression is past the limit of {MOST_CHARACTERS} characters"
            )));
        }
        let mut parser = Parser { rest: text, scope, nesting: 0 };
        let expression = parser.above(Precedence::Any)?;
        parser.expect("", "an operator").map(|()| expression)
    };
    whole().map_err(|error| error.while_in(format_args!("in {}", quoted(text.trim()))))
}

struct Parser<'a> {
    rest: &'a str,
    scope: Scope<'a>,
    nesting: usize,
}

fn relation(token: &str) -> Option<Relation> {
    ["<", "<=", "==", "!=", ">=", ">"]
        .contains(&token)
        .then(|| ['<', '=', '>'].map(|sign| token.contains(sign) != (token == "!=")))
}

impl<'a> Parser<'a> {
    fn peek(&self) -> &'a str {
        first_token(self.rest).0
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

    /// An expression whose operators all bind more tightly than `floor`.
    fn above(&mut self, floor: Precedence) -> Result<Expression> {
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
                token if relation(token).is_some() => (Precedence::Comparison, None),
                _ => return Ok(left),
            };
            if precedence <= floor {
                return Ok(left);
            }
            if precedence == Precedence::Comparison {
                let mut others = Vec::new();
                while let Some(relation) = relation(self.peek()) {
                    self.next();
                    others.push((relation, self.above(precedence)?));
                }
                left = Expression::Comparison(Box::new(left), others).folded();
                continue;
            }
            self.next();
            let right = self.above(precedence)?;
            left = match operator {
                Some(operator) => left.binary(operator, right),
                None if precedence == Precedence::Or => {
                    Expression::Or(Box::new([left, right])).folded()
                }
                None => Expression::And(Box::new([left, right])).folded(),
            };
        }
    }

    fn nested(&mut self, floor: Precedence) -> Result<Expression> {
        if self.nesting == MOST_NESTING {
            return Err(Error::limit(format!(
                "an expression is past the limit of {MOST_NESTING} levels of nesting"
            )));
        }
        self.nesting += 1;
        self.above(floor).inspect(|_| self.nesting -= 1)
    }

    fn operand(&mut self, floor: Precedence) -> Result<Expression> {
        Ok(match self.next() {
            "not" if floor < Precedence::Comparison => {
                let is_zero = vec![([false, true, false], Expression::whole(0))];
                Expression::Comparison(Box::new(self.nested(Precedence::And)?), is_zero).folded()
            }
            "+" => self.nested(Precedence::Product)?,
            "-" => Expression::whole(0).binary(Operator::Minus, self.nested(Precedence::Product)?),
            "(" => {
                let inner = self.nested(Precedence::Any)?;
                self.expect(")", "a closing bracket").map(|()| inner)?
            }
            function @ ("min" | "max" | "abs") => self.call(function)?,
            name if is_name(name) && self.peek() == "(" => {
                return Err(Error::input(format!(
                    "{} is no function; those are min, max and abs",
                    quoted(name)
                )));
            }
            name if is_name(name) => (self.scope)(name)?,
            number if number.starts_with(|first: char| first.is_ascii_digit() || first == '.') => {
                Expression::Number(number.replace('_', "").parse::<Exact>()?.to_rational().into())
            }
            other => return Err(unexpected("a number, a name or a bracket", other)),
        })
    }

    fn call(&mut self, function: &str) -> Result<Expression> {
        self.expect("(", &format!("a bracket after {function}"))?;
        let mut result = self.nested(Precedence::Any)?;
        if function == "abs" {
            result = Expression::Abs(Box::new(result)).folded();
        } else if self.peek() != "," {
            return Err(unexpected("a comma and a second number", self.peek()));
        }
        while function != "abs" && self.peek() == "," {
            self.next();
            let operator = if function == "min" { Operator::Min } else { Operator::Max };
            result = result.binary(operator, self.nested(Precedence::Any)?);
        }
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
        "**" | "^" => "; there are no powers, so multiply",
        "if" | "?" => "; write { if = ..., then = ..., else = ... }, or multiply by the condition",
        _ => "",
    };
    Error::input(format!("expected {what}, found {}{hint}", quoted(found)))
}
