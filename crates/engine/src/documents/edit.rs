//! Changing some keys of a document's front matter, and leaving every other line as it was typed.

use keepsake_model::{Error, Result, json, with_plain_line_ends};
use serde_json::{Map, Value, json};

use crate::core::derived::{DocFile, parse_yaml};

pub(super) fn yaml(fields: &Value) -> Result<String> {
    let options = serde_saphyr::ser_options! { prefer_block_scalars: false };
    serde_saphyr::to_string_with_options(fields, options)
        .map_err(|error| Error::invalid(format!("it cannot be written as YAML: {error}")))
}

pub(super) fn tidy_body(body: &str) -> String {
    let body = with_plain_line_ends(body);
    match body.trim_start_matches('\n').trim_end() {
        "" => String::new(),
        words => format!("\n{words}\n"),
    }
}

/// The file's text with these fields, and with this body if one is given.
pub(super) fn rewritten(file: &DocFile, fields: &Map<String, Value>, body: Option<&str>) -> Result<String> {
    let matter = rewritten_matter(file, fields)?;
    let rest = match body {
        Some(body) => format!("---\n{}", tidy_body(body)),
        None => file.text[file.matter.end..].to_owned(),
    };
    Ok(file.in_its_style(&format!("{}{matter}{rest}", &file.text[..file.matter.start])))
}

fn rewritten_matter(file: &DocFile, fields: &Map<String, Value>) -> Result<String> {
    let old = &file.text[file.matter.clone()];
    let has_the_fields = |yaml: &str| parse_yaml(yaml).is_ok_and(|read| json::same(&read.into(), &json!(fields)));
    let lines: Vec<&str> = old.split_inclusive('\n').collect();
    if let Some(matter) = edited(&lines, &file.fields, fields)
        && has_the_fields(&matter)
    {
        return Ok(matter);
    }
    // With no comment to lose, it can be written afresh.
    let fresh = yaml(&json!(fields))?;
    if !old.contains('#') && has_the_fields(&fresh) {
        return Ok(fresh);
    }
    let cause =
        "the front matter cannot take this change in place: it has anchors or is on one line, or would pass 64 KiB";
    Err(Error::invalid(cause).with_next("Edit the file itself."))
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

fn is_content(line: &str) -> bool {
    !line.trim().is_empty() && !line.trim_start().starts_with('#')
}

/// The comment at the end of a key's first line, with the space before it.
fn comment_after<'a>(own: &[&'a str]) -> &'a str {
    let line = own[0].trim_end();
    let whole = parse_yaml(&own.concat());
    let is_comment =
        |at: &usize| whole.is_ok() && parse_yaml(&format!("{}\n{}", &line[..*at], own[1..].concat())) == whole;
    line.match_indices(" #")
        .map(|(at, _)| at)
        .take(8)
        .find(is_comment)
        .map_or("", |at| &line[line[..at].trim_end().len()..])
}

/// The lines of a block map that said `old`, now saying `new`. None if they are not one key after another.
fn edited(lines: &[&str], old: &Map<String, Value>, new: &Map<String, Value>) -> Option<String> {
    let depth = indent(lines.iter().find(|line| is_content(line))?);
    let opens_key =
        |line: &str| is_content(line) && indent(line) == depth && line.split_whitespace().next() != Some("-");
    let starts: Vec<usize> = (0..lines.len()).filter(|at| opens_key(lines[*at])).chain([lines.len()]).collect();
    if starts.len() != old.len() + 1 {
        return None;
    }
    let write = |key: &str, value: &Value| {
        let fresh = yaml(&json!({ key: value })).ok()?;
        Some(fresh.lines().map(|line| format!("{}{line}\n", " ".repeat(depth))).collect::<String>())
    };
    let mut text = lines[..starts[0]].concat();
    for (bounds, (key, before)) in starts.windows(2).zip(old) {
        let block = &lines[bounds[0]..bounds[1]];
        // Comments and blank lines at its end are about the next key.
        let last =
            block.iter().rposition(|line| is_content(line) || (indent(line) > depth && !line.trim().is_empty()))?;
        let (own, after) = block.split_at(last + 1);
        text += &match (before, new.get(key)) {
            (_, None) => String::new(),
            (_, Some(value)) if value == before => own.concat(),
            (Value::Object(inner), Some(value @ Value::Object(changed))) if !changed.is_empty() => {
                edited(&own[1..], inner, changed)
                    .map(|rest| format!("{}{rest}", own[0]))
                    .or_else(|| write(key, value))?
            }
            (_, Some(value)) => write(key, value)?.replacen('\n', &format!("{}\n", comment_after(own)), 1),
        };
        text += &after.concat();
    }
    for (key, value) in new.iter().filter(|(key, _)| !old.contains_key(*key)) {
        text += &write(key, value)?;
    }
    Some(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hash_that_looks_like_a_number_is_read_back_as_text() {
        for hash in [
            "123456",
            "012345",
            "000000",
            "1e5432",
            "12e999",
            "0e0012",
            "0b1010",
            "9007199254740993123",
            "1.2",
            "12.1.3",
        ] {
            let fields = json!({ "hash": hash });
            assert_eq!(parse_yaml(&yaml(&fields).unwrap()).map(Value::from), Ok(fields));
        }
    }
}
