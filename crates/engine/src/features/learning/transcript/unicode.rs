//! JSON whose text a host has cut inside a character.

use std::borrow::Cow;
use std::io::{self, BufRead, Read};
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

/// An escaped backslash, a whole surrogate pair, or else half of one.
static ESCAPES: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"\\\\|\\u[dD][89abAB]..\\u[dD][c-fC-F]..|(\\u[dD][89a-fA-F][[:xdigit:]]{2})").ok());

/// With U+FFFD for each byte that is not UTF-8, and for each half of a surrogate pair.
pub(super) fn mended(json: &[u8]) -> Cow<'_, str> {
    let text = String::from_utf8_lossy(json);
    let Some(escapes) = ESCAPES.as_ref().filter(|_| text.contains("\\u")) else { return text };
    let mend = |found: &Captures| if found.get(1).is_some() { "\u{fffd}".to_owned() } else { found[0].to_owned() };
    escapes.replace_all(&text, mend).into_owned().into()
}

/// Null if it is not JSON.
pub(super) fn parse_mended(json: &[u8]) -> Value {
    serde_json::from_slice(json).or_else(|_| serde_json::from_str(&mended(json))).unwrap_or_default()
}

/// Mends a stream, from one quotation mark to the next, since no character or escape of a character spans one.
pub(super) struct Mended<R> {
    json: R,
    piece: io::Cursor<Vec<u8>>,
}

impl<R: BufRead> Mended<R> {
    pub fn new(json: R) -> Self {
        Self { json, piece: io::Cursor::default() }
    }
}

impl<R: BufRead> Read for Mended<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.piece.fill_buf()?.is_empty() {
            let mut piece = Vec::new();
            self.json.by_ref().take(64 << 20).read_until(b'"', &mut piece)?;
            self.piece = io::Cursor::new(mended(&piece).into_owned().into_bytes());
        }
        self.piece.read(buffer)
    }
}
