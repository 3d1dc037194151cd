//! The sections of a DRN file before `@model`.

use rustc_hash::FxHashMap;

use crate::error::{Error, Result};
use crate::format::lines::{count, expected, shown, text};
use crate::format::model_type::{ModelType, not_read};
use crate::format::renamed::OldNames;
use crate::number::Exact;

#[derive(Clone, Copy, Default, PartialEq)]
enum Section {
    #[default]
    None,
    Type,
    ValueType,
    Parameters,
    Rewards,
    States,
    Choices,
    Placeholders,
}

#[derive(Default)]
pub(super) struct Header {
    section: Section,
    pub kind: Option<ModelType>,
    /// A reward without a name has an empty one.
    pub rewards: Vec<String>,
    /// Whether one more reward, without a name, may follow. It shows only as a space, which an
    /// editor may have added or trimmed.
    pub may_end_unnamed: bool,
    pub old_names: OldNames,
    pub states: Option<u64>,
    pub choices: Option<u64>,
    /// By name, with its `$`.
    pub placeholders: FxHashMap<Vec<u8>, Exact>,
}

impl Header {
    /// Reads a line, and tells whether it was `@model`.
    pub fn read(&mut self, line: &[u8]) -> Result<bool> {
        if let Some(comment) = line.trim_ascii().strip_prefix(b"//") {
            self.old_names.read(comment);
            return Ok(false);
        }
        let Some(rest) = line.trim_ascii().strip_prefix(b"@") else {
            return self.read_value(line).map(|()| false);
        };
        let end = rest.iter().position(|byte| b": \t".contains(byte)).unwrap_or(rest.len());
        self.section = match &rest[..end] {
            b"type" => Section::Type,
            b"value_type" => Section::ValueType,
            b"parameters" => Section::Parameters,
            b"reward_models" => Section::Rewards,
            b"nr_states" => Section::States,
            b"nr_choices" => Section::Choices,
            b"placeholders" => Section::Placeholders,
            b"model" if self.kind.is_some() && self.states.is_some() => return Ok(true),
            b"model" => return Err(Error::input("@type and @nr_states must come before @model")),
            _ => return Err(Error::input(format!("there is no section {}", shown(line)))),
        };
        let value = rest[end..].trim_ascii();
        self.read_value(value.strip_prefix(b":").unwrap_or(value).trim_ascii()).map(|()| false)
    }

    fn read_value(&mut self, line: &[u8]) -> Result<()> {
        match (self.section, line.trim_ascii()) {
            (Section::Rewards, _) if !line.is_empty() => {
                // A space follows each name, so a space by itself is a reward without one.
                self.rewards = text(line)?.trim_end().split(' ').map(str::to_owned).collect();
                self.may_end_unnamed = line.ends_with(b"  ");
            }
            (_, []) => return Ok(()),
            (Section::Type, kind) => self.kind = Some(ModelType::named(kind)?),
            (Section::ValueType, kind) => match &*kind.to_ascii_lowercase() {
                b"double" | b"rational" | b"exact" => {}
                b"parametric" => return Err(not_read("parametric")),
                _ => return Err(not_read(&format!("over values of the type {}", shown(kind)))),
            },
            (Section::Parameters, names) => {
                return Err(not_read(&format!("parametric, in {}", shown(names))));
            }
            (Section::States, number) => self.states = Some(count(number)?),
            (Section::Choices, number) => self.choices = Some(count(number)?),
            (Section::Placeholders, line) => return self.read_placeholder(line),
            (Section::None | Section::Rewards, _) => {
                return Err(expected("a section such as \"@type: DTMC\"", line));
            }
        }
        self.section = Section::None;
        Ok(())
    }

    fn read_placeholder(&mut self, line: &[u8]) -> Result<()> {
        let colon = line.iter().position(|&byte| byte == b':').filter(|_| line[0] == b'$');
        let colon = colon.ok_or_else(|| expected("$NAME : VALUE", line))?;
        let value = Exact::from_bytes(line[colon + 1..].trim_ascii())?;
        match self.placeholders.insert(line[..colon].trim_ascii().to_vec(), value) {
            Some(_) => Err(Error::input(format!("{} is given twice", shown(&line[..colon])))),
            None => Ok(()),
        }
    }
}
