//! Values as they are typed, and standard input.

use std::fs::File;
use std::io::{Read, Seek};

use clap::Args;
use keepsake_engine::internal::{decode, time};
use keepsake_engine::{Code, Error, Millis, Result};
use serde::de::DeserializeOwned;

const MOST_TYPED_BYTES: u64 = 40 << 20;

pub fn moment(text: &str) -> std::result::Result<Millis, String> {
    time::parse(text).map_err(|error| format!("{}. {}", error.message(), error.next()))
}

/// One of an operation's enum values, by its JSON name.
pub fn choice<T: DeserializeOwned>(text: &str) -> std::result::Result<T, String> {
    serde_json::from_value(text.to_lowercase().replace('-', "_").into()).map_err(|error| error.to_string())
}

pub fn json<T: DeserializeOwned>(text: &str) -> std::result::Result<T, String> {
    serde_json::from_str(text).map_err(|error| error.to_string())
}

#[derive(Args)]
#[command(next_help_heading = "Filters")]
pub struct Filters {
    /// Only this session
    #[arg(long, value_name = "ID")]
    pub session: Option<String>,
    /// Only this author
    #[arg(long, value_name = "NAME")]
    pub author: Option<String>,
    /// Only notes of this type
    #[arg(long = "type", value_name = "TYPE")]
    pub kind: Option<String>,
    /// Only from this time on, such as 2024-05-31 or 2024-05-31T14:30:00Z
    #[arg(long, value_name = "TIME", value_parser = moment)]
    pub since: Option<Millis>,
    /// Only from before this time
    #[arg(long, value_name = "TIME", value_parser = moment)]
    pub until: Option<Millis>,
}

/// The argument itself, or standard input for `-`.
pub fn text_or_stdin(argument: String) -> Result<String> {
    if argument != "-" {
        return Ok(argument);
    }
    let mut text = String::new();
    let read = decode(std::io::stdin().lock()).take(MOST_TYPED_BYTES + 1).read_to_string(&mut text);
    if read.map_err(|error| Error::from(error).with_next("Send UTF-8 text.").at("standard input"))? as u64
        > MOST_TYPED_BYTES
    {
        return Err(Error::new(Code::TooLarge, "standard input is over 40 MiB"));
    }
    Ok(text.trim_end_matches(['\r', '\n']).to_owned())
}

/// A copy of standard input in a file with no name, so that a slow pipe never holds the store's lock.
pub fn spool_stdin() -> Result<File> {
    let mut file = tempfile::tempfile()?;
    std::io::copy(&mut std::io::stdin().lock(), &mut file)?;
    file.rewind()?;
    Ok(file)
}
