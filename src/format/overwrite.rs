//! Keeping a command from writing over what it reads.

use std::io;
use std::path::{Path, PathBuf};

use same_file::Handle;

use super::siblings::Siblings;
use super::{Format, Source};
use crate::advice::Advice;
use crate::error::{Error, Result};

/// Fails if writing `output` would change a file that reading `input` uses, by any path or link.
/// Each comes with its format, if that is not the one of its extension; `-` is a standard stream.
pub fn protect_input(
    input: (&Path, Option<Format>),
    output: (&Path, Option<Format>),
) -> Result<()> {
    let read = files(input, Handle::stdin);
    for (path, written) in files(output, Handle::stdout) {
        // Compressed files are never written.
        let lost = read.iter().find(|file| file.1 == written && !Source::new(&path).is_gzipped());
        if let Some((lost, _)) = lost {
            let place = if path == Path::new("-") { "standard output".as_ref() } else { &*path };
            let cause = format!("writing {} would replace its own input", place.display());
            let error =
                Error::input(cause).advise(&[Advice::option("give {} another name", "output")]);
            return Err(Source::new(lost).blame(error));
        }
    }
    Ok(())
}

/// The regular files that exist of a model. What cannot be opened is left for reading or writing
/// to report.
fn files(
    (path, format): (&Path, Option<Format>),
    stream: fn() -> io::Result<Handle>,
) -> Vec<(PathBuf, Handle)> {
    if path == Path::new("-") {
        let is_file = |handle: &Handle| handle.as_file().metadata().is_ok_and(|of| of.is_file());
        return Vec::from_iter(stream().ok().filter(is_file).map(|file| (path.to_owned(), file)));
    }
    let paths = model_files(path, format).into_iter();
    paths.filter_map(|path| Handle::from_path(&path).ok().map(|file| (path, file))).collect()
}

/// The regular files that reading `path` uses: itself, and the siblings of a `.tra` file.
pub fn model_files(path: &Path, format: Option<Format>) -> Vec<PathBuf> {
    let mut paths = vec![path.to_owned()];
    if format.or(Format::of(path)) == Some(Format::Tra) {
        let siblings = Siblings::of(path);
        paths.extend(["lab", "sta"].into_iter().filter_map(|kind| siblings.find(kind)));
        paths.extend(siblings.rewards().into_iter().flatten().map(|file| file.path));
    }
    // Opening a named pipe would wait for its other end.
    paths.into_iter().filter(|path| path.is_file()).collect()
}
