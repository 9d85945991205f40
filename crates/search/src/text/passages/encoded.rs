//! Finding runs of encoded data, such as a notebook's images, which no question could match.

use std::ops::{Range, RangeInclusive};

/// Longer than any hash, token or public key in common use.
const MIN_BYTES: usize = 1024;
/// For base64 that the text before it declares to be so.
const MIN_DECLARED_BYTES: usize = 64;
/// For the content of a `data:` URI that is not base64.
const MIN_URI_BYTES: usize = 256;
/// The widths at which encoders wrap lines.
const WIDTHS: RangeInclusive<usize> = 60..=128;
/// A line break, with the quotes and indent of a list in JSON.
const MAX_BREAK_BYTES: usize = 32;

/// In order, and in linear time. A run starts and ends at character boundaries.
pub(super) fn encoded_runs(text: &str) -> Vec<Range<usize>> {
    let bytes = text.as_bytes();
    let mut runs = Vec::new();
    let mut at = 0;
    while at < bytes.len() {
        let end = line_end(bytes, at);
        if end == at {
            // The letter of an escape is not part of what follows it.
            at += if bytes[at] == b'\\' { 2 } else { 1 };
        } else if let Some(content) = uri_content(bytes, at..end) {
            at = content.end;
            runs.push(content);
        } else {
            let run = at..wrapped_end(bytes, at..end);
            at = run.end;
            if is_encoded(text, &run, run.end > end) {
                runs.push(run);
            }
        }
    }
    runs
}

/// Where the base64 characters from `at` end. JSON may escape a slash.
fn line_end(bytes: &[u8], mut at: usize) -> usize {
    loop {
        match bytes[at..] {
            [b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'+' | b'/' | b'=' | b'-' | b'_', ..] => at += 1,
            [b'\\', b'/', ..] => at += 2,
            _ => return at,
        }
    }
}

/// Follows base64 over lines of one width, to a last that may be shorter.
fn wrapped_end(bytes: &[u8], first: Range<usize>) -> usize {
    let width = first.len();
    let mut last = first.clone();
    while WIDTHS.contains(&width) && last.len() == width && bytes[last.end - 1] != b'=' {
        let Some(start) = after_break(bytes, last.end) else { break };
        let next = start..line_end(bytes, start);
        let is_alone = matches!(bytes.get(next.end), None | Some(b'\r' | b'\n' | b'"' | b'\\' | b'<' | b')'));
        let is_tail = last != first && is_alone && (1..width).contains(&next.len()) && next.len().is_multiple_of(4);
        // Dashes and underscores make it a list of names or tokens.
        if (next.len() != width && !is_tail) || bytes[next.clone()].iter().any(|byte| b"-_".contains(byte)) {
            break;
        }
        last = next;
    }
    last.end
}

fn after_break(bytes: &[u8], start: usize) -> Option<usize> {
    let mut at = start;
    while at - start < MAX_BREAK_BYTES {
        match bytes[at..] {
            [b'\\', b'n' | b'r', ..] => at += 2,
            [b' ' | b'\t' | b'\r' | b'\n' | b'"' | b',', ..] => at += 1,
            _ => return (at > start).then_some(at),
        }
    }
    None
}

fn is_encoded(text: &str, run: &Range<usize>, is_wrapped: bool) -> bool {
    if run.len() < MIN_DECLARED_BYTES {
        return false;
    }
    let before = text[..run.start].trim_end_matches(['"', ':', '[', ' ', '\r', '\n']);
    if ["base64,", "image/png", "image/jpeg", "image/gif"].iter().any(|mark| before.ends_with(mark)) {
        return true;
    }
    let has = |class: fn(&u8) -> bool| text.as_bytes()[run.clone()].iter().any(class);
    let is_mixed_case = || has(u8::is_ascii_uppercase) && has(u8::is_ascii_lowercase);
    // A list of hashes is in one case, and a rule of dashes has no letters.
    run.len() >= MIN_BYTES
        && (is_mixed_case() || (!is_wrapped && has(u8::is_ascii_digit) && has(u8::is_ascii_alphabetic)))
}

/// The long, percent-encoded content of the `data:` URI that starts with `word`.
fn uri_content(bytes: &[u8], word: Range<usize>) -> Option<Range<usize>> {
    const MAX_HEADER_BYTES: usize = 80;
    if &bytes[word.clone()] != b"data" {
        return None;
    }
    let rest = bytes[word.end..].strip_prefix(b":")?;
    let header = &rest[..rest.iter().take(MAX_HEADER_BYTES).position(|byte| *byte == b',')?];
    let is_media_type = header.contains(&b'/') && header.iter().all(|byte| byte.is_ascii_graphic() && *byte != b'"');
    if !is_media_type || header.ends_with(b"base64") {
        return None;
    }
    let start = word.end + header.len() + 2;
    // In quotes it may hold spaces and the other kind of quote.
    let quote = bytes[..word.start].last().filter(|byte| b"\"'".contains(byte));
    let ends = |byte: &u8| quote.map_or(b" \"')".contains(byte), |quote| byte == quote) || byte.is_ascii_control();
    let length = bytes[start..].iter().take_while(|byte| !ends(byte)).count();
    (length >= MIN_URI_BYTES).then_some(start..start + length)
}

#[cfg(test)]
mod tests {
    use super::*;

    const LINE: &str = "iVBORw0KGgoAAAANSUhEUgAAAXcAAAD8CAYAAABw+/mXAAAABHNCSVQICAgIfAhkiAAAAAlwSFlz";

    #[test]
    fn data_is_found_however_it_is_wrapped() {
        let wrapped = |line_break: &str| format!("{}Qg==", format!("{LINE}{line_break}").repeat(20));
        for (before, data, after) in [
            ("\"image/png\": \"", LINE.to_owned(), "\\n\","),
            ("![é](data:image/webp;base64,", LINE.to_owned(), ") é"),
            ("blob: ", LINE.repeat(20).replace('/', "\\/"), " end"),
            ("blob: ", "0f".repeat(600), ""),
            ("Attached\n\n", wrapped("\r\n"), "\r\nDone"),
            ("\"x\\n", wrapped("\\n"), "\\n\""),
            ("[\"", wrapped("\\n\",\n      \""), "\"]"),
            ("url(\"data:image/svg+xml,", "%3Cg x='é'/%3E".repeat(30), "\");"),
        ] {
            let text = format!("{before}{data}{after}");
            let runs: Vec<_> = encoded_runs(&text).into_iter().map(|run| &text[run]).collect();
            assert_eq!(runs, [&data], "{before}");
        }
    }

    #[test]
    fn hashes_keys_and_rules_are_text() {
        let hashes = format!("{}\n", "0123456789abcdef".repeat(4)).repeat(100);
        for text in [hashes, format!("ssh-rsa {} me", LINE.repeat(9)), "-".repeat(2000), "data:a/b,c \\é\\".into()] {
            assert!(encoded_runs(&text).is_empty(), "{text}");
        }
    }
}
