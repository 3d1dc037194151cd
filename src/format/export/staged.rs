//! Replacing a file only once its new content is complete.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::error::{Error, Result};
use crate::format::siblings::folder_of;

pub(super) type Output<'a> = BufWriter<&'a File>;

/// A complete file that waits beside its destination. Dropping it removes it.
pub(super) struct Staged {
    /// None for a pipe or a device, which cannot be replaced and was written directly.
    temporary: Option<NamedTempFile>,
    destination: PathBuf,
}

impl Staged {
    pub fn new(path: &Path, write: impl FnOnce(&mut Output<'_>) -> io::Result<()>) -> Result<Self> {
        // A link stays a link: the file behind it is replaced.
        let destination = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let fill = |file: &File| {
            let mut out = BufWriter::with_capacity(1 << 18, file);
            write(&mut out).and_then(|()| out.flush())
        };
        let temporary = match fs::metadata(&destination).ok() {
            Some(existing) if !existing.is_file() => {
                File::create(&destination).and_then(|file| fill(&file)).map(|()| None)
            }
            existing => temporary_beside(&destination, existing)
                .and_then(|temporary| fill(temporary.as_file()).map(|()| Some(temporary))),
        };
        Ok(Self { temporary: temporary.map_err(|error| failure(path, &error))?, destination })
    }

    pub fn commit(self) -> Result<()> {
        let Self { temporary: Some(temporary), destination } = self else { return Ok(()) };
        temporary
            .persist(&destination)
            .map(drop)
            .map_err(|error| failure(&destination, &error.error))
    }
}

/// Writes `text` to `path` through a temporary file, so that a failure leaves an existing file whole.
pub fn save_text(path: impl AsRef<Path>, text: &str) -> Result<()> {
    Staged::new(path.as_ref(), |out| out.write_all(text.as_bytes()))?.commit()
}

/// A new file with the permissions of the `existing` one, or else those of any new file.
fn temporary_beside(path: &Path, existing: Option<fs::Metadata>) -> io::Result<NamedTempFile> {
    let permissions = existing.map(|existing| existing.permissions());
    if permissions.as_ref().is_some_and(fs::Permissions::readonly) {
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    let create = |path: &Path| File::create_new(path);
    let temporary = tempfile::Builder::new().make_in(folder_of(path), create)?;
    permissions.map(|kept| temporary.as_file().set_permissions(kept)).transpose()?;
    Ok(temporary)
}

fn failure(path: &Path, error: &io::Error) -> Error {
    Error::input(format!("cannot write the file: {error}")).in_file(path.display())
}
