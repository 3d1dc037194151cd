//! Decimal digits of a wide number, rounded in a chosen direction.

use std::f64::consts::LOG10_2;
use std::fmt;

use super::{Precise, Scalar};

/// Which way to round.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Rounding {
    Down,
    Nearest,
    Up,
}

/// `d.ddd * 10^exponent`, where `digits` is `dddd` without trailing zeros.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Decimal {
    negative: bool,
    digits: u64,
    exponent: i128,
}

impl Decimal {
    /// `value`, which is finite, to `significant` digits: at most 17.
    pub fn new(value: Precise, significant: u32, rounding: Rounding) -> Self {
        if value.is_zero() {
            return Self { negative: false, digits: 0, exponent: 0 };
        }
        let negative = value.is_negative();
        let (leading, exponent) = leading_digits(value.abs());
        let scaled = leading * Precise::from_count(10_u64.pow(significant - 1));
        // Scaling by 10^exponent costs at most |exponent| roundings, and a few more.
        let error = scaled.to_f64() * (exponent.unsigned_abs() as f64 + 16.0) * Precise::UNIT;
        let whole = scaled.to_f64() as u64;
        let rest = (scaled - Precise::from_count(whole)).to_f64();
        let rest = match (rounding, negative) {
            (Rounding::Nearest, _) => rest.round(),
            (Rounding::Up, false) | (Rounding::Down, true) => (rest + error).next_up().ceil(),
            (Rounding::Down, false) | (Rounding::Up, true) => (rest - error).next_down().floor(),
        };
        let mut digits = whole.saturating_add_signed(rest as i64).max(1);
        let exponent = exponent + i128::from(digits.ilog10()) - i128::from(significant - 1);
        while digits.is_multiple_of(10) {
            digits /= 10;
        }
        Self { negative, digits, exponent }
    }
}

/// Splits a positive number into a factor in about `[1, 10)` and a power of ten.
fn leading_digits(mut value: Precise) -> (Precise, i128) {
    let ten = Precise::from_count(10);
    let mut exponent = 0;
    // The logarithm of an astronomical number is itself rough, so this may take a few rounds.
    loop {
        let shift = (value.log2() * LOG10_2).trunc() as i128;
        if shift == 0 {
            break;
        }
        let power = ten.pow(shift.unsigned_abs());
        value = if shift < 0 { value * power } else { value / power };
        exponent += shift;
    }
    if value < Precise::one() { (value * ten, exponent - 1) } else { (value, exponent) }
}

impl fmt::Display for Decimal {
    /// Plain notation for numbers of everyday size, scientific for the others.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = if self.negative { "-" } else { "" };
        let digits = self.digits.to_string();
        let zeros = |count: usize| "0".repeat(count);
        // Zeros that pad a whole number must be among the significant digits.
        let widest_whole = f.precision().unwrap_or(15) as i128;
        if (-5..0).contains(&self.exponent) {
            return write!(f, "{sign}0.{}{digits}", zeros((-1 - self.exponent) as usize));
        }
        let plain = (0..widest_whole).contains(&self.exponent);
        let whole = if plain { self.exponent as usize + 1 } else { 1 };
        match digits.split_at_checked(whole) {
            Some((head, tail)) if !tail.is_empty() => write!(f, "{sign}{head}.{tail}")?,
            _ => write!(f, "{sign}{digits}{}", zeros(whole - digits.len()))?,
        }
        if plain { Ok(()) } else { write!(f, "e{}", self.exponent) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Exact;

    fn written(text: &str, significant: u32, rounding: Rounding) -> String {
        let value = Precise::from_exact(&text.parse::<Exact>().unwrap());
        Decimal::new(value, significant, rounding).to_string()
    }

    #[test]
    fn rounds_to_nearest() {
        for (text, digits) in [
            ("2/3", "0.6667"),
            ("1000", "1000"),
            ("9.99996", "10"),
            ("-39.2251", "-39.23"),
            ("0.00012", "0.00012"),
            ("1.23456e-700", "1.235e-700"),
            ("1e700", "1e700"),
            ("0", "0"),
        ] {
            assert_eq!(written(text, 4, Rounding::Nearest), digits);
        }
    }

    #[test]
    fn rounds_outward() {
        assert_eq!(written("2e700/3", 17, Rounding::Down), "6.6666666666666666e699");
        assert_eq!(written("1e-700/3", 17, Rounding::Up), "3.3333333333333334e-701");
        assert_eq!(written("-1/3", 3, Rounding::Down), "-0.334");
    }
}
