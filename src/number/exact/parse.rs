//! Reading a number from text. Up to 19 digits need no allocation.

use std::str::FromStr;

use dashu_int::IBig;

use super::{Exact, Form, decimal};
use crate::error::{Error, Result, quoted};

/// The powers of five that fit.
pub(super) const FIVES: [u64; 28] = {
    let mut powers = [1; 28];
    let mut at = 1;
    while at < powers.len() {
        powers[at] = 5 * powers[at - 1];
        at += 1;
    }
    powers
};

/// The value of the digits that `bytes` begin with, and how many they are.
#[inline(always)]
pub(crate) fn leading_digits(bytes: [u8; 8]) -> (u32, usize) {
    const ONES: u64 = u64::MAX / 255;
    let digits = u64::from_le_bytes(bytes) ^ (0x30 * ONES);
    let others = (digits | digits.wrapping_add(0x76 * ONES)) & (0x80 * ONES);
    let len = others.trailing_zeros() / 8;
    // Neighbours are joined into numbers of two digits, then four, then eight.
    let ones = digits.unbounded_shl(64 - 8 * len);
    let twos = (ones.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (twos.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    ((fours.wrapping_mul(10_000 << 32 | 1) >> 32) as u32, len as usize)
}

/// `2^126` over each of the [`FIVES`] with its first bit at the top, rounded down.
const INVERSE_FIVES: [u64; 28] = {
    let mut inverses = FIVES;
    let mut at = 0;
    while at < inverses.len() {
        inverses[at] = ((1 << 126) / (FIVES[at] << FIVES[at].leading_zeros()) as u128) as u64;
        at += 1;
    }
    inverses
};

/// The double nearest to `digits / 10^places`, where `digits` is not 0 and `places` is at most 27.
#[inline(always)]
fn nearest_quotient(digits: u64, places: u32) -> f64 {
    let fives = FIVES[places as usize];
    let up = digits.leading_zeros();
    let down = fives.leading_zeros();
    let above = u128::from(digits << up);
    // The quotient has over 61 bits, and this is less than 2 below it. So both round alike, unless the last 8
    // bits are about to carry or have just done so.
    let mut quotient = ((above * u128::from(INVERSE_FIVES[places as usize])) >> 64) as i64;
    if matches!(quotient as u8, 0 | 254..) {
        // The last bit stands for the remainder, and breaks a tie.
        let below = u128::from(fives << down);
        quotient = ((above << 62) / below) as i64 | i64::from(!(above << 62).is_multiple_of(below));
    }
    quotient as f64 * f64::from_bits(u64::from(1023 + down - up - 62 - places) << 52)
}

/// An integer or a decimal, taken apart. Its size is `digits * 10^exponent`.
struct Written<'a> {
    /// The text before any exponent.
    mantissa: &'a [u8],
    /// Meaningless if there are more than 19 `significant` digits.
    digits: u64,
    /// Where there are from 1 to 19, any number in that range.
    significant: usize,
    exponent: i64,
}

impl<'a> Written<'a> {
    #[inline(always)]
    fn scan(text: &'a [u8]) -> Option<Self> {
        let first = usize::from(matches!(text.first()?, b'+' | b'-'));
        let mut end = first;
        let mut digits = 0_u64;
        let mut point = None;
        while let Some(&byte) = text.get(end) {
            match byte {
                b'0'..=b'9' => digits = digits.wrapping_mul(10).wrapping_add((byte - b'0').into()),
                b'.' if point.is_none() => {
                    point = Some(end);
                    // Eight digits at a time. Near the end, the last eight bytes are shifted down.
                    while let Some(bytes) = text[..text.len().min(end + 9)].last_chunk() {
                        let past = (end + 9).saturating_sub(text.len()) as u32;
                        let bytes = u64::from_le_bytes(*bytes).unbounded_shr(8 * past);
                        let (more, len) = leading_digits(bytes.to_le_bytes());
                        digits = digits.wrapping_mul(FIVES[len] << len).wrapping_add(more.into());
                        end += len;
                        if len < 8 {
                            break;
                        }
                    }
                }
                _ => break,
            }
            end += 1;
        }
        let count = end - first - usize::from(point.is_some());
        let leading = text[first..end].iter().take_while(|byte| matches!(byte, b'0' | b'.'));
        let significant = match count - usize::from(text.get(first) == Some(&b'0')) {
            ..=19 => usize::from(digits != 0),
            _ => count - leading.filter(|&&byte| byte == b'0').count(),
        };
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
        if self.significant > 19 || self.exponent + shift < -(Exact::MOST_DIGITS as i64) {
            return None;
        }
        let mut digits = self.digits;
        let mut exponent = self.exponent + shift;
        while exponent < 0 && digits.is_multiple_of(10) {
            (digits, exponent) = (digits / 10, exponent + 1);
        }
        let signed = if self.mantissa[0] == b'-' { -(digits as f64) } else { digits as f64 };
        let nearest: f64 = match exponent {
            0 if digits < 1 << 53 => return Some(Exact { nearest: signed, form: Form::Double }),
            -27..0 => nearest_quotient(digits, -exponent as u32).copysign(signed),
            _ if shift == 0 => fast_float2::parse(text).ok()?,
            _ => return None,
        };
        let form = Form::Decimal { digits, exponent: exponent as i32 };
        // So few digits never spell a subnormal double exactly.
        let nearest = f64::max(nearest.abs(), f64::MIN_POSITIVE).copysign(signed);
        nearest.is_finite().then_some(Exact { nearest, form })
    }

    #[cold]
    fn to_long(&self, text: &[u8], shift: i64) -> Result<Exact> {
        let exponent = self.exponent + shift;
        let most = Exact::MOST_DIGITS;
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
    Ok(match (above.abs().small_count(), below.small_count()) {
        (Some(_), Some(denominator)) => Exact::from_ratio(above.nearest as i64, denominator),
        _ => Exact::from_rational(above.to_rational() / below.to_rational()),
    })
}

impl Exact {
    /// Reads an integer, a decimal, a fraction or a percentage that has no space around it.
    #[inline]
    pub(crate) fn from_bytes(text: &[u8]) -> Result<Self> {
        parse_decimal(text, 0).unwrap_or_else(|| Self::from_compound(text))
    }

    /// A decimal like `0.25` of up to 19 digits, in the first `len` bytes of `text`; and zero for anything else.
    /// No branch depends on its length.
    #[inline(always)]
    pub(crate) fn from_share(text: &[u8; 32], len: usize) -> Self {
        let eight = |at: usize| {
            let bytes = u64::from_le_bytes(*text[at..].first_chunk().expect("it fits"));
            let past = u64::MAX.unbounded_shl(8 * len.saturating_sub(at) as u32);
            leading_digits((bytes & !past).to_le_bytes())
        };
        let (first, second, third) = (eight(2), eight(10), eight(18));
        let places = first.1 + second.1 + third.1;
        let head = u64::from(first.0) * (FIVES[second.1] << second.1) + u64::from(second.0);
        let digits = u128::from(head) * u128::from(FIVES[third.1] << third.1) + u128::from(third.0);
        let is_share = text[..2] == *b"0." && places > 0 && places + 2 == len;
        let is_short = is_share && digits < 10_u128.pow(19) && text[len - 1] != b'0';
        let digits = if is_short { digits as u64 } else { 0 };
        let nearest = if is_short { nearest_quotient(digits, places as u32) } else { 0.0 };
        // With one form for either case, the number is never put together on the stack.
        Self { nearest, form: Form::Decimal { digits, exponent: -(places as i32) } }
    }

    /// A short decimal without an exponent. Unlike a `Result`, it stays in registers.
    #[inline(always)]
    pub(crate) fn from_plain(text: &[u8]) -> Option<Self> {
        let written = Written::scan(text)?;
        let is_plain = written.significant > 0 && written.mantissa.len() == text.len();
        if is_plain { written.to_short(text, 0) } else { None }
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
    fn a_decimal_of_any_length_and_size_is_rounded_as_its_fraction_is() {
        let mut random = 1_u64;
        for round in 0..60_000_u32 {
            random = random.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            let (digits, places) = match round % 3 {
                // Halfway between two doubles, or next to that.
                0 => ((random >> 10 | 1 << 53 | 1) * 125 + u64::from(round % 5) - 2, 3),
                1 => (random >> (round % 61) | 1, round % 31),
                _ => (random >> (round % 61) | 1, 300 + round % 50),
            };
            let fraction = Exact::from_rational(decimal(digits.into(), -(places as i32)));
            let text = format!("0.{digits:020}e{}", 20 - places as i32);
            let read: Exact = text.parse().unwrap();
            assert_eq!((read.to_f64(), &read), (fraction.to_f64(), &fraction), "{text}");
        }
    }

    #[test]
    fn a_share_is_read_as_any_decimal_is_or_not_at_all() {
        let read = |text: &str| {
            let mut padded = [b'7'; 32];
            padded[..text.len()].copy_from_slice(text.as_bytes());
            Exact::from_share(&padded, text.len())
        };
        for places in 1..=24 {
            let digits = 9_876_543_210_123_456_789_u64 % 10_u64.pow(places.min(19));
            let text = format!("0.{digits:0width$}", width = places as usize);
            assert!(read(&text).is_identical(&text.parse().unwrap()), "{text}");
            assert_eq!(read(&text).to_f64(), text.parse::<f64>().unwrap());
        }
        for text in
            ["0.", "0.50", "1.5", "0.5e-3", "0.1234567e1", "0.12345678901234567891", "0.5 1"]
        {
            assert!(read(text).is_zero(), "{text}");
        }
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
