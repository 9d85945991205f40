//! Bytes as text, and text as lines.

use std::io::{BufRead, BufReader, Read};

use keepsake_model::{Code, Error, Result};

/// UTF-8, or UTF-16 after its byte order mark, without the mark.
pub fn decode(bytes: impl Read) -> impl BufRead {
    let decoder = encoding_rs_io::DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
    BufReader::with_capacity(1 << 16, decoder)
}

/// As `String::from_utf8_lossy`, which is several times slower on text that needs no mending.
pub(crate) fn lossy(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
}

/// All of the text, unless it has more than `most_bytes`.
pub fn read_up_to(bytes: impl Read, most_bytes: usize) -> Result<String> {
    let mut text = Vec::new();
    if decode(bytes).take(most_bytes as u64 + 1).read_to_end(&mut text)? > most_bytes {
        return Err(too_large(most_bytes));
    }
    String::from_utf8(text).map_err(|_| not_utf8())
}

fn too_large(most_bytes: usize) -> Error {
    Error::new(Code::TooLarge, format!("it is over {} MiB", most_bytes >> 20))
}

pub(crate) fn not_utf8() -> Error {
    Error::new(Code::InvalidFile, "the text is not UTF-8").with_next("Save the file as UTF-8.")
}

/// Visits each line that is not blank, with the bytes read so far. An error gains the line's number.
pub(crate) fn each_line(
    bytes: impl Read,
    most_bytes: usize,
    mut visit: impl FnMut(&str, u64) -> Result<()>,
) -> Result<()> {
    let mut reader = decode(bytes);
    let mut line = Vec::new();
    let mut read = 0;
    for number in 1u64.. {
        line.clear();
        if reader.by_ref().take(most_bytes as u64 + 1).read_until(b'\n', &mut line)? == 0 {
            break;
        }
        read += line.len() as u64;
        visit_line(&line, most_bytes, &mut |text| visit(text, read))
            .map_err(|error| error.at(format_args!("line {number}")))?;
    }
    Ok(())
}

fn visit_line(line: &[u8], most_bytes: usize, visit: &mut dyn FnMut(&str) -> Result<()>) -> Result<()> {
    if line.len() > most_bytes {
        return Err(too_large(most_bytes));
    }
    let text = str::from_utf8(line).map_err(|_| not_utf8())?;
    // Files that were joined end to end have a byte order mark at each join.
    let text = text.trim_start_matches('\u{feff}');
    // A lone carriage return ends a line too, and JSON has none inside a string.
    for part in text.split('\r').map(str::trim) {
        if !part.is_empty() {
            visit(part)?;
        }
    }
    Ok(())
}

/// Serde counts lines within the one that it was given, which would mislead.
pub(crate) fn json_fault(error: &serde_json::Error) -> Error {
    let cause = error.to_string();
    let cause = keepsake_model::check::preview(cause.split(" at line ").next().unwrap_or_default(), 200);
    Error::new(Code::InvalidFile, format!("{cause} at column {}", error.column()))
}
