//! Bytes as text, and text as lines.

use std::io::{BufRead, BufReader, Read};

use keepsake_model::{Code, Error, Result};

/// UTF-8, or UTF-16 after its byte order mark, without the mark.
pub fn decode(bytes: impl Read) -> impl BufRead {
    let decoder = encoding_rs_io::DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
    BufReader::with_capacity(1 << 16, decoder)
}

/// All of the text, unless it has more than `most_bytes`.
pub fn read_up_to(bytes: impl Read, most_bytes: usize) -> Result<String> {
    let mut text = Vec::new();
    if decode(bytes).take(most_bytes as u64 + 1).read_to_end(&mut text)? > most_bytes {
        return Err(Error::new(Code::TooLarge, format!("it is over {} MiB", most_bytes >> 20)));
    }
    String::from_utf8(text).map_err(|_| not_utf8())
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
    let (mut reader, mut line, mut read) = (decode(bytes), Vec::new(), 0);
    for number in 1u64.. {
        line.clear();
        if reader.by_ref().take(most_bytes as u64 + 1).read_until(b'\n', &mut line)? == 0 {
            break;
        }
        read += line.len() as u64;
        let visited = match str::from_utf8(&line) {
            _ if line.len() > most_bytes => {
                Err(Error::new(Code::TooLarge, format!("it is over {} MiB", most_bytes >> 20)))
            }
            Err(_) => Err(not_utf8()),
            // Files that were joined end to end have a byte order mark at each join.
            // A lone carriage return ends a line too, and JSON has none inside a string.
            Ok(text) => (text.trim_start_matches('\u{feff}').split('\r').map(str::trim))
                .filter(|text| !text.is_empty())
                .try_for_each(|text| visit(text, read)),
        };
        visited.map_err(|error| error.at(format_args!("line {number}")))?;
    }
    Ok(())
}

/// Serde counts lines within the one that it was given, which would mislead.
pub(crate) fn json_fault(error: &serde_json::Error) -> Error {
    let cause = error.to_string();
    let cause = keepsake_model::check::preview(cause.split(" at line ").next().unwrap_or_default(), 200);
    Error::new(Code::InvalidFile, format!("{cause} at column {}", error.column()))
}
