//! What the terminal gets: results, warnings and failures.

use std::borrow::Cow;
use std::io::{ErrorKind, Write};
use std::process::ExitCode;

use keepsake_engine::Error;
use keepsake_engine::internal::json;
use serde::Serialize;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

pub type CommandResult = Result<(), CommandError>;

pub enum CommandError {
    Error(Error),
    /// Part of the work failed, and the output has said which.
    Partial,
    /// The reader has gone, as `head` does once it has seen enough.
    PipeClosed,
}

impl From<Error> for CommandError {
    fn from(error: Error) -> Self {
        CommandError::Error(error)
    }
}

impl CommandError {
    pub fn report(self, as_json: bool) -> ExitCode {
        match self {
            CommandError::PipeClosed => return ExitCode::SUCCESS,
            CommandError::Partial => {}
            CommandError::Error(error) => {
                warn(&describe(&error));
                if as_json {
                    let _ = print_json(&serde_json::json!({ "error": error }));
                }
            }
        }
        ExitCode::FAILURE
    }
}

pub fn describe(error: &Error) -> String {
    format!("error[{}]: {}\n{}", error.code().as_str(), error.message(), error.next())
}

pub fn print(text: &str) -> CommandResult {
    let mut stdout = std::io::stdout().lock();
    stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()).map_err(|error| match error.kind() {
        ErrorKind::BrokenPipe => CommandError::PipeClosed,
        _ => Error::from(error).at("standard output").into(),
    })
}

pub fn print_json(value: &impl Serialize) -> CommandResult {
    print(&(json::compact(value) + "\n"))
}

pub fn warn(text: &str) {
    let _ = writeln!(std::io::stderr(), "{}", printable(text));
}

/// Only Keepsake's own logs: those of libraries can quote stored text.
pub fn log_to_stderr(level: tracing::Level) {
    let lines = tracing_subscriber::fmt::layer().with_writer(std::io::stderr).with_target(false);
    let filter = Targets::new().with_target("keepsake", level);
    let _ = tracing_subscriber::registry().with(lines.with_filter(filter)).try_init();
}

/// Stored text must not move a terminal's cursor or recolour it. The result is never longer.
pub fn printable(text: &str) -> Cow<'_, str> {
    let is_control = |character: char| character.is_control() && !matches!(character, '\n' | '\t');
    // C1 controls start with the byte C2.
    let is_suspect = |byte: &u8| (*byte < 0x20 && !matches!(byte, b'\n' | b'\t')) || matches!(byte, 0x7f | 0xc2);
    if text.as_bytes().iter().any(is_suspect) {
        text.replace("\r\n", "\n").replace(is_control, "?").into()
    } else {
        text.into()
    }
}

pub fn shell_word(word: &str) -> String {
    if word.chars().all(|character| character.is_alphanumeric() || "-_./:@".contains(character)) {
        return word.to_owned();
    }
    format!("'{}'", word.replace('\'', r"'\''"))
}

/// "1 file", "2 files".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Joins the parts that are there.
pub fn joined(parts: impl IntoIterator<Item = Option<String>>, separator: &str) -> String {
    parts.into_iter().flatten().collect::<Vec<_>>().join(separator)
}

/// An enum value's name in JSON.
pub fn json_name(value: &impl Serialize) -> String {
    json::value(value).as_str().unwrap_or_default().to_owned()
}
