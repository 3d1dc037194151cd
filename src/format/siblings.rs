//! Finding the reward files that belong to a `.tra` file.

use std::path::{Path, PathBuf};

use crate::error::Result;

/// A file of rewards.
pub(super) struct RewardFile {
    pub path: PathBuf,
    /// The reward's name, if the file's name gives it.
    pub name: Option<String>,
    /// The number of a PRISM reward structure; empty if the file has none.
    pub number: String,
    pub on_states: bool,
    /// Whether it is PRISM's, and so has a line of sizes.
    pub has_sizes: bool,
}

/// The reward files of `model.tra`, in order of name: PRISM's `model.srew` and `model2.trew`, and
/// Storm's `model.state.rew` and `model.NAME.trans.rew`.
pub(super) fn reward_files(tra: &Path) -> Result<Vec<RewardFile>> {
    let Some(stem) = tra.file_stem().and_then(|stem| stem.to_str()) else { return Ok(Vec::new()) };
    let mut files = Vec::new();
    for entry in folder_of(tra).read_dir()? {
        let name = entry?.file_name();
        files.extend(name.to_str().and_then(|name| reward_file(tra, stem, name)));
    }
    files.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(files)
}

/// What the file called `file_name` is to `tra`, if anything.
pub(super) fn reward_file(tra: &Path, stem: &str, file_name: &str) -> Option<RewardFile> {
    let kinds = [
        (".srew", true, true),
        (".trew", false, true),
        (".state.rew", true, false),
        (".trans.rew", false, false),
    ];
    let rest = file_name.strip_prefix(stem)?;
    let (middle, on_states, has_sizes) = kinds
        .into_iter()
        .find_map(|(end, on_states, sizes)| Some((rest.strip_suffix(end)?, on_states, sizes)))?;
    let (name, number) = match middle {
        "" => (None, ""),
        _ if !has_sizes => (Some(middle.strip_prefix('.')?.to_owned()), ""),
        _ if middle.bytes().all(|byte| byte.is_ascii_digit()) => (None, middle),
        _ => return None,
    };
    // `lec31.srew` belongs to `lec31.tra` or `lec3.tra`, if there is one, rather than to `lec.tra`.
    let mut longer = middle.char_indices().map(|(at, last)| &middle[..at + last.len_utf8()]);
    let has_other_owner = longer.any(|part| {
        (has_sizes || middle[part.len()..].chars().next().is_none_or(|next| next == '.'))
            && tra.with_file_name(format!("{stem}{part}.tra")).exists()
    });
    let (path, number) = (tra.with_file_name(file_name), number.to_owned());
    (!has_other_owner).then_some(RewardFile { path, name, number, on_states, has_sizes })
}

/// The folder that holds `file`.
pub(super) fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
