//! Where input comes from, as text.

use std::fmt;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;

use crate::error::{Error, Result};
use crate::host;

/// A file, or standard input if its path is `-`. It prints as messages name it.
#[derive(Clone, Debug)]
pub struct Source(PathBuf, Option<Arc<[u8]>>);

impl Source {
    /// The source at `path`.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self(path.into(), None)
    }

    /// A `text` in memory, as if it were a file of this `name`.
    #[doc(hidden)]
    pub fn held(name: &str, text: String) -> Self {
        Self(name.into(), Some(text.into_bytes().into()))
    }

    /// The path, unless this is standard input.
    pub fn path(&self) -> Option<&Path> {
        (self.0.as_os_str() != "-").then_some(&self.0)
    }

    /// Its bytes as they are stored; 0 if that is unknown.
    pub(super) fn size(&self) -> u64 {
        match &self.1 {
            Some(held) => held.len() as u64,
            None => self.path().and_then(|path| path.metadata().ok()).map_or(0, |file| file.len()),
        }
    }

    pub(super) fn is_gzipped(&self) -> bool {
        self.0.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz"))
    }

    /// The path without any `.gz`.
    pub(super) fn unzipped_path(&self) -> PathBuf {
        if self.is_gzipped() { self.0.with_extension("") } else { self.0.clone() }
    }

    /// The extension before any `.gz`, in lower case.
    pub(super) fn extension(&self) -> Option<String> {
        Some(self.unzipped_path().extension()?.to_str()?.to_ascii_lowercase())
    }

    /// The bytes, unpacked if the name ends in `.gz`, and as UTF-8 without the mark if they begin
    /// with a byte-order mark.
    pub fn open(&self) -> Result<impl Read + Send + use<>> {
        Ok(DecodeReaderBytesBuilder::new()
            .utf8_passthru(true)
            .strip_bom(true)
            .build(self.unpacked()?))
    }

    fn unpacked(&self) -> Result<Box<dyn Read + Send>> {
        let file = |path| host::open(path).map_err(|error| self.blame(error));
        Ok(match (&self.1, self.path()) {
            (Some(held), _) => Box::new(io::Cursor::new(Arc::clone(held))),
            (None, Some(path)) if self.is_gzipped() => {
                gunzipped(file(path)?).map_err(|error| self.blame(error))?
            }
            (None, Some(path)) => file(path)?,
            (None, None) => Box::new(io::stdin()),
        })
    }

    /// The bytes of a file that is no text, up to so many.
    pub(super) fn bytes(&self, most: u64) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.unpacked()?.take(most).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    /// All of the text.
    pub fn text(&self) -> Result<String> {
        let mut bytes = Vec::new();
        self.open()?.read_to_end(&mut bytes).map_err(|error| self.blame(error))?;
        self.decode(bytes)
    }

    /// The text of these `bytes`, which came from here.
    pub(super) fn decode(&self, bytes: Vec<u8>) -> Result<String> {
        String::from_utf8(bytes).map_err(|error| {
            let line = line_at(error.as_bytes(), error.utf8_error().valid_up_to());
            self.blame(Error::input("the text is not UTF-8; save the file as UTF-8").at_line(line))
        })
    }

    /// Names this source in `error`.
    pub fn blame(&self, error: impl Into<Error>) -> Error {
        error.into().in_file(self)
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.path() {
            Some(path) => path.display().fmt(f),
            None => f.write_str("standard input"),
        }
    }
}

/// What a `.gz` file holds. Storm packs a tar archive of one file, and stormpy writes plain text under that name.
fn gunzipped(file: Box<dyn Read + Send>) -> io::Result<Box<dyn Read + Send>> {
    const BLOCK: u64 = 512;
    let mut file = BufReader::with_capacity(1 << 15, file);
    if !file.fill_buf()?.starts_with(&[0x1f]) {
        return Ok(Box::new(file));
    }
    let mut bytes = MultiGzDecoder::new(file);
    loop {
        let mut block = Vec::new();
        bytes.by_ref().take(BLOCK).read_to_end(&mut block)?;
        let header = (block.len() as u64 == BLOCK).then(|| tar::Header::from_byte_slice(&block));
        let Some(header) =
            header.filter(|header| header.as_ustar().is_some() || header.as_gnu().is_some())
        else {
            return Ok(Box::new(io::Cursor::new(block).chain(bytes)));
        };
        let size = header.entry_size()?;
        if header.entry_type().is_file() {
            return Ok(Box::new(bytes.take(size)));
        }
        let padded = size.div_ceil(BLOCK).saturating_mul(BLOCK);
        io::copy(&mut bytes.by_ref().take(padded), &mut io::sink())?;
    }
}

/// The line, counted from 1, that holds the byte at `offset`.
fn line_at(text: &[u8], offset: usize) -> usize {
    1 + text[..offset].iter().filter(|&&byte| byte == b'\n').count()
}
