//! Values that replace those of a board file.

use std::str::FromStr;

use toml::Spanned;
use toml::de::DeValue;

use crate::error::{Error, Result, quoted};

/// `KEY=VALUE`: a value that replaces a top-level key of a board file. The value is TOML, or else
/// plain text, so `die=d8` needs no quotes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Setting {
    pub(super) key: String,
    pub(super) value: String,
}

impl FromStr for Setting {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (key, value) = text
            .split_once('=')
            .ok_or_else(|| Error::input(format!("{} is not KEY=VALUE", quoted(text))))?;
        Ok(Self { key: key.trim().to_owned(), value: value.trim().to_owned() })
    }
}

impl Setting {
    pub(super) fn parse_value(&self) -> Result<Spanned<DeValue<'_>>, toml::de::Error> {
        let as_text =
            || Ok(Spanned::new(0..self.value.len(), DeValue::String(self.value.as_str().into())));
        match DeValue::parse(&self.value) {
            Ok(value) if self.key == "name" && !value.get_ref().is_str() => as_text(),
            Err(_) if !self.value.starts_with(['[', '{', '"', '\'']) => as_text(),
            parsed => parsed,
        }
    }
}
