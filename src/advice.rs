//! What to try after an error.

use std::fmt;

/// A remedy. Where it names an option, each front end spells that in its own way; it prints with
/// the flags of the command line.
///
/// ```
/// use firstpass::{Budget, Chain, Setup};
///
/// let counts = nalgebra::Matrix2::new(9.0, 1.0, 0.0, 0.0);
/// let error = Chain::from_nalgebra(&counts, &Setup::default(), &Budget::default()).unwrap_err();
/// let advice = error.advice()[0];
/// assert_eq!(advice.name(), Some("normalize"));
/// let words = advice.worded(|name, value| format!("{name}={}", value.unwrap_or("True")));
/// assert_eq!(words, "for counts or percentages, use normalize=True");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Advice {
    /// The option stands in place of `{}`.
    words: &'static str,
    name: Option<&'static str>,
    value: Option<&'static str>,
}

impl Advice {
    pub(crate) const MORE_MEMORY: Self = Self::option("raise {}", "max-memory");
    pub(crate) const WIDER_TOLERANCE: Self = Self::option("try a wider {}", "tolerance");
    pub(crate) const FEWER_TURNS: Self = Self::plain("ask for fewer turns");
    pub(crate) const AUTO: Self = Self::method("auto");
    pub(crate) const DIRECT: Self = Self::method("direct");
    pub(crate) const ITERATIVE: Self = Self::method("iterative");

    /// Advice that names no option.
    pub(crate) const fn plain(words: &'static str) -> Self {
        Self { words, name: None, value: None }
    }

    /// Advice whose `words` have `{}` for the option `name`.
    pub(crate) const fn option(words: &'static str, name: &'static str) -> Self {
        Self { words, name: Some(name), value: None }
    }

    /// The same advice, with a value for its option.
    pub(crate) const fn set_to(self, value: &'static str) -> Self {
        Self { value: Some(value), ..self }
    }

    const fn method(name: &'static str) -> Self {
        Self::option("try {}", "method").set_to(name)
    }

    /// The option that it names, such as `max-memory`: the flag without its dashes.
    pub fn name(&self) -> Option<&'static str> {
        self.name
    }

    /// The value that it suggests for that option.
    pub fn value(&self) -> Option<&'static str> {
        self.value
    }

    /// The advice in words, with its option as `spell` writes a name and a value.
    pub fn worded(&self, spell: impl FnOnce(&str, Option<&str>) -> String) -> String {
        self.words.replace("{}", &self.name.map(|name| spell(name, self.value)).unwrap_or_default())
    }
}

impl fmt::Display for Advice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.worded(for_shell))
    }
}

/// Options by name, each with its value unless it is a switch. They print ready to paste into a shell.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Flags(pub Vec<(&'static str, Option<String>)>);

impl From<&'static str> for Flags {
    fn from(switch: &'static str) -> Self {
        Self(vec![(switch, None)])
    }
}

impl From<(&'static str, &str)> for Flags {
    fn from((name, value): (&'static str, &str)) -> Self {
        Self(vec![(name, Some(value.to_owned()))])
    }
}

impl Flags {
    /// These, and then any `others`.
    pub(crate) fn and(mut self, others: impl IntoIterator<Item = Self>) -> Self {
        self.0.extend(others.into_iter().flat_map(|other| other.0));
        self
    }
}

impl fmt::Display for Flags {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words = self.0.iter().map(|(name, value)| for_shell(name, value.as_deref()));
        f.write_str(&Vec::from_iter(words).join(" "))
    }
}

/// A flag, with its value in quotes if a shell needs them.
fn for_shell(name: &str, value: Option<&str>) -> String {
    let Some(value) = value else { return format!("--{name}") };
    let is_word = |letter: char| letter.is_alphanumeric() || ",._-+/:@".contains(letter);
    let joint = if value.starts_with('-') { '=' } else { ' ' };
    if !value.is_empty() && value.chars().all(is_word) {
        return format!("--{name}{joint}{value}");
    }
    let value = value.replace(char::is_control, "\u{fffd}").replace('\'', r"'\''");
    format!("--{name}{joint}'{value}'")
}
