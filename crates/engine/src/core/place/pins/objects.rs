//! Reading files out of git, through one process that stays open.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

use crate::support::text::{decode, lossy};

/// A larger file is treated as one that git does not have.
const MOST_BYTES: u64 = 4 << 20;

pub(super) struct Blob {
    pub id: String,
    pub text: String,
}

pub(super) struct ObjectReader {
    git: Child,
    requests: ChildStdin,
    replies: BufReader<ChildStdout>,
}

impl ObjectReader {
    pub fn start(mut git: Command) -> Option<Self> {
        git.args(["cat-file", "--batch"]).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut git = git.spawn().ok()?;
        Some(Self { requests: git.stdin.take()?, replies: BufReader::new(git.stdout.take()?), git })
    }

    /// `name` is an id, its start, or `COMMIT:PATH`. After an error, no more can be read.
    pub fn read(&mut self, name: &str) -> std::io::Result<Option<Blob>> {
        if name.contains(char::is_control) {
            return Ok(None);
        }
        self.requests.write_all(format!("{name}\n").as_bytes())?;
        let mut header = String::new();
        if self.replies.read_line(&mut header)? == 0 {
            return Err(std::io::ErrorKind::UnexpectedEof.into());
        }
        // Any other reply ends in a word such as `missing`.
        let [id, kind, size] = header.trim_end().split(' ').collect::<Vec<_>>()[..] else { return Ok(None) };
        let Ok(size) = size.parse::<u64>() else { return Ok(None) };
        if size > MOST_BYTES {
            return Err(std::io::ErrorKind::FileTooLarge.into());
        }
        let mut bytes = vec![0; size as usize + 1];
        self.replies.read_exact(&mut bytes)?;
        let mut text = Vec::with_capacity(bytes.len());
        decode(&bytes[..size as usize]).read_to_end(&mut text)?;
        Ok((kind == "blob").then(|| Blob { id: id.to_owned(), text: lossy(text) }))
    }
}

impl Drop for ObjectReader {
    fn drop(&mut self) {
        let _ = self.git.kill();
        let _ = self.git.wait();
    }
}
