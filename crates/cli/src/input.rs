//! Values as they are typed, and standard input.

use std::fs::File;
use std::io::{Read, Seek};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::LazyLock;

use jiff::ZonedDateTime;
use keepsake_engine::internal::{parse, read_up_to, time};
use keepsake_engine::{Code, Error, Millis, Result, Scope};
use serde::de::DeserializeOwned;

const MAX_TYPED_BYTES: usize = 40 << 20;

/// In the system's zone. All of a command's flags count from one moment.
pub static STARTED: LazyLock<ZonedDateTime> = LazyLock::new(ZonedDateTime::now);

pub fn time_span(text: &str) -> std::result::Result<Range<Millis>, String> {
    time::parse_argument(text, &STARTED).map_err(with_advice)
}

pub fn timestamp(text: &str) -> std::result::Result<Millis, String> {
    time_span(text).map(|span| span.start)
}

pub fn deadline(text: &str) -> std::result::Result<Millis, String> {
    time::parse_deadline(text, &STARTED).map_err(with_advice)
}

fn with_advice(error: Error) -> String {
    format!("{}. {}", error.message(), error.next())
}

pub fn duration(text: &str) -> std::result::Result<std::time::Duration, String> {
    let span = text.trim().to_lowercase().parse::<jiff::Span>();
    let length = span.and_then(|span| span.to_duration(jiff::SpanRelativeTo::days_are_24_hours()));
    length
        .and_then(TryInto::try_into)
        .map_err(|_| "write a length of time with its unit, such as 20s, 12h or 90d".into())
}

/// One of an operation's enum values, by its JSON name.
pub fn choice<T: DeserializeOwned>(text: &str) -> std::result::Result<T, String> {
    serde_json::from_value(text.to_lowercase().replace('-', "_").into()).map_err(|error| error.to_string())
}

pub fn json<T: DeserializeOwned>(text: &str) -> std::result::Result<T, String> {
    serde_json::from_str(text).map_err(|error| error.to_string())
}

/// The argument itself, or standard input for `-`.
pub fn text_or_stdin(argument: String) -> Result<String> {
    if argument != "-" {
        return Ok(argument);
    }
    read_text(std::io::stdin().lock()).map_err(|error| error.at("standard input"))
}

fn read_text(input: impl Read) -> Result<String> {
    Ok(read_up_to(input, MAX_TYPED_BYTES)?.trim_end_matches(['\r', '\n']).to_owned())
}

pub fn parse_object(text: &str) -> Result<serde_json::Map<String, serde_json::Value>> {
    serde_json::from_str(text).map_err(|error| {
        // The library's wording for a value of another type quotes that value, however long.
        let cause = if error.is_data() { String::new() } else { format!(": {error}") };
        Error::new(Code::InvalidJson, format!("this is not a JSON object{cause}"))
    })
}

/// The argument itself, or standard input for `-`.
pub fn json_object<T: DeserializeOwned>(argument: String) -> Result<T> {
    parse(parse_object(&text_or_stdin(argument)?)?.into())
}

/// As [`json_object`], but an argument that does not open with a brace names a file.
pub fn json_object_or_file<T: DeserializeOwned>(argument: String) -> Result<T> {
    if argument == "-" || argument.trim_start().starts_with('{') {
        return json_object(argument);
    }
    read_object(&argument).and_then(|object| parse(object.into())).map_err(|error| error.at(&argument))
}

fn read_object(path: &str) -> Result<serde_json::Map<String, serde_json::Value>> {
    parse_object(&read_text(File::open(path)?)?)
}

/// A copy of standard input in a file with no name, so that a slow pipe never holds the store's lock.
pub fn spool_stdin() -> Result<File> {
    let mut file = tempfile::tempfile()?;
    std::io::copy(&mut std::io::stdin().lock(), &mut file)?;
    file.rewind()?;
    Ok(file)
}

/// Takes `-` out of `paths`, and says whether it was there.
pub fn take_stdin(paths: &mut Vec<PathBuf>) -> bool {
    let before = paths.len();
    paths.retain(|path| path.as_os_str() != "-");
    paths.len() < before
}

pub fn scope(text: &str) -> std::result::Result<Scope, String> {
    let text = text.trim().to_lowercase();
    choice(&format!("memory:{}", text.trim_start_matches("memory:")))
        .map_err(|_| "use read, write, share or export".into())
}
