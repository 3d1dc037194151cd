//! Replacing a file only once its new content is complete.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;

use crate::error::{Error, Result};
use crate::format::Source;

pub(super) type Output<'a> = BufWriter<&'a File>;

/// A complete file that waits for its name. Dropping it removes it; on Linux it is in no folder
/// yet, so the end of the process does too.
pub(super) struct Staged {
    /// None for a pipe or a device, which cannot be replaced and was written directly.
    waiting: Option<AtomicWriteFile>,
    path: PathBuf,
}

impl Staged {
    pub fn new(path: &Path, write: impl FnOnce(&mut Output<'_>) -> io::Result<()>) -> Result<Self> {
        // A link stays a link: the file behind it is replaced.
        let destination = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let fill = |file: &File| {
            let mut out = BufWriter::with_capacity(1 << 18, file);
            write(&mut out).and_then(|()| out.flush())
        };
        let waiting = match fs::metadata(&destination) {
            _ if Source::new(path).is_gzipped() => {
                Err(io::Error::other("output is not compressed; leave out .gz"))
            }
            Ok(existing) if !existing.is_file() => {
                File::create(&destination).and_then(|file| fill(&file)).map(|()| None)
            }
            Ok(existing) if existing.permissions().readonly() => {
                Err(io::ErrorKind::PermissionDenied.into())
            }
            // Waiting for the disk now keeps short the time in which only some siblings are new.
            _ => AtomicWriteFile::open(&destination)
                .and_then(|file| fill(&file).and_then(|()| file.sync_all()).map(|()| Some(file))),
        };
        Ok(Self { waiting: waiting.map_err(|error| failure(path, &error))?, path: path.to_owned() })
    }

    pub fn commit(self) -> Result<()> {
        let committed = self.waiting.map_or(Ok(()), AtomicWriteFile::commit);
        committed.map_err(|error| failure(&self.path, &error))
    }
}

/// Writes `text` to `path` through a temporary file, so that a failure leaves an existing file whole.
pub fn save_text(path: impl AsRef<Path>, text: &str) -> Result<()> {
    Staged::new(path.as_ref(), |out| out.write_all(text.as_bytes()))?.commit()
}

pub(super) fn failure(path: &Path, error: &io::Error) -> Error {
    Error::input(format!("cannot write the file: {error}")).in_file(path.display())
}
