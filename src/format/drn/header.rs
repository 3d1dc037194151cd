//! The sections of a DRN file before `@model`.

use rustc_hash::FxHashMap;

use crate::error::{Error, Result};
use crate::format::fields::{count, expected, shown, text, truncated};
use crate::format::lines::Lines;
use crate::format::model_type::{ModelType, not_read};
use crate::format::renamed::OldNames;
use crate::number::Exact;

const SECTIONS: &str =
    "type value_type parameters reward_models nr_states nr_choices placeholders model";

#[derive(Default)]
pub(super) struct Header {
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
    placeholders: FxHashMap<Vec<u8>, Exact>,
}

impl Header {
    /// Reads the `lines` up to `@model`.
    pub fn read(lines: &mut Lines) -> Result<Self> {
        let mut header = Self::default();
        let mut section = "";
        while section != "model" {
            let mut line = lines.next()?.ok_or_else(|| truncated("before @model"))?;
            if let Some(comment) = line.trim_ascii().strip_prefix(b"//") {
                header.old_names.read(comment);
                continue;
            } else if let Some(rest) = line.trim_ascii().strip_prefix(b"@") {
                let name = rest.split(|byte| b": \t".contains(byte)).next().unwrap_or_default();
                let known = SECTIONS.split(' ').find(|known| known.as_bytes() == name);
                section = known
                    .ok_or_else(|| Error::input(format!("there is no section {}", shown(line))))?;
                let value = rest[name.len()..].trim_ascii();
                line = value.strip_prefix(b":").unwrap_or(value).trim_ascii();
            }
            let has_value =
                !line.trim_ascii().is_empty() || section == "reward_models" && !line.is_empty();
            if section == "placeholders" && has_value {
                header.read_placeholder(line.trim_ascii())?;
            } else if section != "model" && has_value {
                header.read_value(std::mem::take(&mut section), line)?;
            }
        }
        if header.kind.is_none() || header.states.is_none() {
            return Err(Error::input("@type and @nr_states must come before @model"));
        }
        Ok(header)
    }

    fn read_value(&mut self, section: &str, line: &[u8]) -> Result<()> {
        let value = line.trim_ascii();
        match section {
            "reward_models" => {
                // A space follows each name, so a space by itself is a reward without one.
                self.rewards = text(line)?.trim_end().split(' ').map(str::to_owned).collect();
                self.may_end_unnamed = line.ends_with(b"  ");
            }
            "type" => self.kind = Some(ModelType::named(value)?),
            "value_type" => match &*value.to_ascii_lowercase() {
                b"double" | b"rational" | b"exact" => {}
                b"parametric" => return Err(not_read("parametric")),
                _ => return Err(not_read(&format!("over values of the type {}", shown(value)))),
            },
            "parameters" => return Err(not_read(&format!("parametric, in {}", shown(value)))),
            "nr_states" => self.states = Some(count(value)?),
            "nr_choices" => self.choices = Some(count(value)?),
            _ => return Err(expected("a section such as \"@type: DTMC\"", line)),
        }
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

    /// The number that a `word` is, or stands for.
    pub fn value(&self, word: &[u8]) -> Result<Exact> {
        if !word.starts_with(b"$") {
            return Exact::from_bytes(word);
        }
        let value = self.placeholders.get(word).cloned();
        value.ok_or_else(|| Error::input(format!("{} is not among the @placeholders", shown(word))))
    }
}
