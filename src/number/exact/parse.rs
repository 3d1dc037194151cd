//! Reading a number from text. Up to 19 digits need no allocation.

use std::str::FromStr;

use dashu_int::IBig;

use super::{Exact, Form, decimal};
use crate::error::{Error, Result, quoted};

/// The powers of ten that doubles hold exactly.
const POWERS: [f64; 23] = {
    let mut powers = [1.0; 23];
    let mut at = 1;
    while at < powers.len() {
        powers[at] = 10.0 * powers[at - 1];
        at += 1;
    }
    powers
};

/// An integer or a decimal, taken apart. Its size is `digits * 10^exponent`.
struct Written<'a> {
    /// The text before any exponent.
    mantissa: &'a [u8],
    /// Meaningless if there are more than 19 `significant` digits.
    digits: u64,
    significant: usize,
    exponent: i64,
}

impl<'a> Written<'a> {
    #[inline(always)]
    fn scan(text: &'a [u8]) -> Option<Self> {
        let first = usize::from(matches!(text.first()?, b'+' | b'-'));
        let (mut end, mut digits, mut point) = (first, 0_u64, None);
        while let Some(&byte) = text.get(end) {
            match byte {
                b'0'..=b'9' => digits = digits.wrapping_mul(10).wrapping_add((byte - b'0').into()),
                b'.' if point.is_none() => point = Some(end),
                _ => break,
            }
            end += 1;
        }
        let count = end - first - usize::from(point.is_some());
        let leading = text[first..end].iter().take_while(|byte| matches!(byte, b'0' | b'.'));
        let significant = count - leading.filter(|&&byte| byte == b'0').count();
        let power = match &text[end..] {
            [] => 0,
            [b'e' | b'E', b'-', size @ ..] => -power(size)?,
            [b'e' | b'E', b'+', size @ ..] | [b'e' | b'E', size @ ..] => power(size)?,
            _ => return None,
        };
        let exponent = power - point.map_or(0, |point| end - point - 1) as i64;
        (count > 0).then_some(Self { mantissa: &text[..end], digits, significant, exponent })
    }

    /// The value of `text`, which was scanned, times `10^shift`, if it has a form without a box.
    #[inline(always)]
    fn to_short(&self, text: &[u8], shift: i64) -> Option<Exact> {
        if self.significant > 19 {
            return None;
        }
        let (mut digits, mut exponent) = (self.digits, self.exponent + shift);
        while exponent < 0 && digits.is_multiple_of(10) {
            (digits, exponent) = (digits / 10, exponent + 1);
        }
        let signed = if self.mantissa[0] == b'-' { -(digits as f64) } else { digits as f64 };
        // One operation on two exact doubles rounds correctly (Clinger 1990).
        let nearest = match POWERS.get(exponent.unsigned_abs() as usize) {
            Some(_) if digits < 1 << 53 && exponent == 0 => {
                return Some(Exact { nearest: signed, form: Form::Double });
            }
            Some(power) if digits < 1 << 53 && exponent < 0 => signed / power,
            _ if shift == 0 => fast_float2::parse(text).ok()?,
            _ => return None,
        };
        let form = Form::Decimal { digits, exponent: exponent as i32 };
        nearest.is_normal().then_some(Exact { nearest, form })
    }

    #[cold]
    fn to_long(&self, text: &[u8], shift: i64) -> Result<Exact> {
        let (exponent, most) = (self.exponent + shift, Exact::MOST_DIGITS);
        if self.significant > most || exponent.unsigned_abs() > most as u64 {
            return Err(Error::limit(format!(
                "{} is past the limit of {most} digits or decimal places; rescale the numbers",
                quoted(&String::from_utf8_lossy(text))
            )));
        }
        let digits = String::from_utf8_lossy(self.mantissa).replace('.', "");
        let digits: IBig = digits.parse().expect("a sign and digits were scanned");
        Ok(Exact::from_rational(decimal(digits, exponent as i32)))
    }
}

/// The digits of an exponent; one that is too large for any use is capped.
fn power(digits: &[u8]) -> Option<i64> {
    let add = |sum: i64, byte: &u8| {
        byte.is_ascii_digit().then(|| (10 * sum + i64::from(byte - b'0')).min(1 << 40))
    };
    digits.iter().try_fold(0, add).filter(|_| !digits.is_empty())
}

/// An integer or a decimal, with or without an exponent, times `10^shift`.
#[inline(always)]
fn parse_decimal(text: &[u8], shift: i64) -> Option<Result<Exact>> {
    let written = Written::scan(text)?;
    if written.significant == 0 {
        return Some(Ok(Exact::ZERO));
    }
    Some(written.to_short(text, shift).map_or_else(|| written.to_long(text, shift), Ok))
}

fn parse_fraction(text: &[u8]) -> Option<Result<Exact>> {
    let slash = text.iter().position(|&byte| byte == b'/')?;
    let part = |text: &[u8]| parse_decimal(text.trim_ascii(), 0);
    let (numerator, denominator) = (part(&text[..slash])?, part(&text[slash + 1..])?);
    Some(numerator.and_then(|numerator| quotient(&numerator, &denominator?)))
}

fn quotient(above: &Exact, below: &Exact) -> Result<Exact> {
    if below.is_zero() {
        return Err(Error::input("a fraction divides by zero"));
    }
    Ok(match (above.abs().small_count(), below.small_count().map(u32::try_from)) {
        (Some(numerator), Some(Ok(denominator))) => {
            let is_double = denominator.is_power_of_two() || numerator == 0;
            let form =
                if is_double { Form::Double } else { Form::Ratio { numerator, denominator } };
            Exact { nearest: above.nearest / below.nearest, form }
        }
        _ => Exact::from_rational(above.to_rational() / below.to_rational()),
    })
}

impl Exact {
    /// Reads an integer, a decimal, a fraction or a percentage that has no space around it.
    #[inline]
    pub(crate) fn from_bytes(text: &[u8]) -> Result<Self> {
        parse_decimal(text, 0).unwrap_or_else(|| Self::from_compound(text))
    }

    fn from_compound(text: &[u8]) -> Result<Self> {
        let percentage = || {
            let number = str::from_utf8(text.strip_suffix(b"%")?).ok()?;
            parse_decimal(number.trim_end().as_bytes(), -2)
        };
        percentage().or_else(|| parse_fraction(text)).unwrap_or_else(|| {
            let text = quoted(&String::from_utf8_lossy(text));
            Err(Error::input(format!("{text} is not a number")))
        })
    }
}

impl FromStr for Exact {
    type Err = Error;

    /// Reads an integer, a decimal, a fraction or a percentage.
    fn from_str(text: &str) -> Result<Self> {
        Self::from_bytes(text.trim().as_bytes())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ErrorKind;

    #[test]
    fn written_numbers_keep_their_value() {
        for (text, fraction) in [
            ("0.1", "1/10"),
            (".5", "1/2"),
            ("+3.", "3"),
            ("-2.5E+1", "-25"),
            ("5.6e-6", "7/1250000"),
            ("2 / 5", "2/5"),
            ("-6/4", "-3/2"),
            ("0.5/1.5", "1/3"),
            ("1/4294967297", "1/4294967297"),
            ("6.16 %", "77/1250"),
            ("1200", "1200"),
            ("5.000000000000000000e-01", "1/2"),
            ("0e999999999999", "0"),
            ("9007199254740993", "9007199254740993"),
            ("0.99999999999999999996", "24999999999999999999/25000000000000000000"),
        ] {
            assert_eq!(text.parse::<Exact>().unwrap().to_string(), fraction, "{text}");
        }
    }

    #[test]
    fn the_nearest_double_is_that_of_the_standard_parser() {
        for text in ["0.1", "-1e22", "1e23", "4.35e-22", "0.16666666666666667", "9007199254740993"]
        {
            assert_eq!(text.parse::<Exact>().unwrap().to_f64(), text.parse::<f64>().unwrap());
        }
        assert_eq!("1.2345678901234567%".parse::<Exact>().unwrap().to_f64(), 0.012345678901234567);
    }

    #[test]
    fn a_number_below_every_double_is_not_zero() {
        let tiny: Exact = "1e-700".parse().unwrap();
        assert!(!tiny.is_zero());
        assert_eq!(tiny.to_string(), format!("1/1{}", "0".repeat(700)));
    }

    #[test]
    fn other_text_is_refused() {
        for text in [
            "",
            "nan",
            "inf",
            "-infinity",
            "1/0",
            "1/2/3",
            "e5",
            "1e",
            "0x10",
            "1,5",
            "%",
            ".",
            "1.2.3",
            "+-1",
            "1e+",
        ] {
            assert_eq!(text.parse::<Exact>().unwrap_err().kind(), ErrorKind::Input, "{text}");
        }
        assert_eq!("1e999999999999".parse::<Exact>().unwrap_err().kind(), ErrorKind::Limit);
    }
}
