//! Replacing a file only once its new content is complete.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;

use crate::error::{Error, Result};
use crate::format::Source;

pub(super) type Output<'a> = BufWriter<&'a File>;

/// A complete file that waits for its name. Dropping it removes it.
pub(super) struct Staged {
    waiting: Waiting,
    path: PathBuf,
}

enum Waiting {
    /// On Linux it is in no folder yet, so the end of the process removes it too.
    Open(AtomicWriteFile),
    /// It has a hidden name beside its destination, and takes no file handle.
    Closed { hidden: PathBuf, destination: PathBuf },
    /// A pipe or a device cannot be replaced, and was written directly.
    Done,
}

impl Staged {
    /// A file that `stays_open` needs no name while it waits, but only so many can.
    pub fn new(
        path: &Path,
        stays_open: bool,
        write: impl FnOnce(&mut Output<'_>) -> io::Result<()>,
    ) -> Result<Self> {
        let mut staged = Self { waiting: Waiting::Done, path: path.to_owned() };
        staged.fill(stays_open, write).map_err(|error| failure(path, &error))?;
        Ok(staged)
    }

    fn fill(
        &mut self,
        stays_open: bool,
        write: impl FnOnce(&mut Output<'_>) -> io::Result<()>,
    ) -> io::Result<()> {
        // A link stays a link: the file behind it is replaced.
        let destination = fs::canonicalize(&self.path).unwrap_or_else(|_| self.path.clone());
        let fill = |file: &File| {
            let mut out = BufWriter::with_capacity(1 << 18, file);
            write(&mut out).and_then(|()| out.flush())
        };
        match fs::metadata(&destination) {
            _ if Source::new(&self.path).is_gzipped() => {
                Err(io::Error::other("output is not compressed; leave out .gz"))
            }
            Ok(existing) if !existing.is_file() => fill(&File::create(&destination)?),
            Ok(existing) if existing.permissions().readonly() => {
                Err(io::ErrorKind::PermissionDenied.into())
            }
            _ if stays_open => {
                let file = AtomicWriteFile::open(&destination)?;
                // Waiting for the disk now keeps short the time in which only some siblings are new.
                fill(&file).and_then(|()| file.sync_all())?;
                self.waiting = Waiting::Open(file);
                Ok(())
            }
            _ => {
                let name = destination.file_name().unwrap_or_default().display();
                let hidden = destination.with_file_name(format!(".{name}.{}", std::process::id()));
                let file = File::create_new(&hidden)?;
                self.waiting = Waiting::Closed { hidden, destination };
                fill(&file)
            }
        }
    }

    pub fn commit(mut self) -> Result<()> {
        let committed = match std::mem::replace(&mut self.waiting, Waiting::Done) {
            Waiting::Open(file) => file.commit(),
            Waiting::Closed { hidden, destination } => fs::rename(hidden, destination),
            Waiting::Done => Ok(()),
        };
        committed.map_err(|error| failure(&self.path, &error))
    }
}

impl Drop for Staged {
    fn drop(&mut self) {
        if let Waiting::Closed { hidden, .. } = &self.waiting {
            _ = fs::remove_file(hidden);
        }
    }
}

/// Writes `text` to `path` through a temporary file, so that a failure leaves an existing file whole.
pub fn save_text(path: impl AsRef<Path>, text: &str) -> Result<()> {
    Staged::new(path.as_ref(), true, |out| out.write_all(text.as_bytes()))?.commit()
}

pub(super) fn failure(path: &Path, error: &io::Error) -> Error {
    Error::input(format!("cannot write the file: {error}")).in_file(path.display())
}
