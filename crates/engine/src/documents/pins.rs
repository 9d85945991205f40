//! A document's `file-pins`: reading and writing them, and judging them as a note's are.

use keepsake_model::{FilePin, FilePremise, FileState, Lines, Statement, check};
use serde_json::{Map, Value, json};

use super::DocTier;
use super::catalog::{Catalog, LoadedDoc};
use crate::core::derived::{DocFile, is_key};
use crate::core::place::{CallerFiles, Detail, Worktree, split_lines};
use crate::support::paths::{is_within, slashed, tidy};

pub(super) const FILE_PINS: &str = "file-pins";

pub(super) struct WrittenPin {
    /// Its hash is empty if it was written by hand.
    pub pin: FilePin,
    /// The line of the document on which it starts.
    line: usize,
}

fn field<'a>(fields: &'a Map<String, Value>, key: &str) -> Option<&'a Value> {
    fields.iter().find(|(typed, _)| is_key(typed, key)).map(|(_, value)| value).filter(|value| !value.is_null())
}

fn parse_lines(lines: &Value) -> Option<Lines> {
    match lines {
        Value::String(range) => split_lines(&format!(":{range}")).1,
        Value::Number(line) => split_lines(&format!(":{line}")).1,
        other => serde_json::from_value(other.clone()).ok(),
    }
}

/// With the text by which it is found in the document.
fn parse_pin(entry: &Value) -> Option<(FilePin, &str)> {
    let path_of = |typed: &str| tidy(&typed.trim().replace('\\', "/"));
    if let Value::String(place) = entry {
        let (path, lines) = split_lines(place.trim());
        return Some((FilePin { path: path_of(path), lines, ..FilePin::default() }, place));
    }
    let fields = entry.as_object()?;
    let text = |key: &str| field(fields, key).and_then(Value::as_str);
    let lines = match field(fields, "lines") {
        Some(lines) => Some(parse_lines(lines)?),
        None => None,
    };
    let [hash, fingerprint, blob] = ["hash", "fingerprint", "blob"].map(|key| text(key).map(str::to_ascii_lowercase));
    let typed = text("path")?;
    let has_hash_or_none = hash.is_some() || field(fields, "hash").is_none();
    has_hash_or_none
        .then(|| (FilePin { path: path_of(typed), lines, hash: hash.unwrap_or_default(), fingerprint, blob }, typed))
}

/// Each pin, or what is wrong with it.
pub(super) fn written_pins(file: &DocFile) -> Vec<Result<WrittenPin, String>> {
    let entries = match field(&file.fields, FILE_PINS) {
        Some(Value::Array(entries)) => entries.as_slice(),
        Some(entry) => std::slice::from_ref(entry),
        None => return Vec::new(),
    };
    let matter = &file.text[..file.matter.end];
    let lowered = matter.to_ascii_lowercase().replace('_', "-");
    let mut at = lowered.find(&format!("\n{FILE_PINS}")).unwrap_or(0);
    let mut pins = Vec::new();
    for entry in entries.iter().filter(|entry| !entry.is_null()) {
        if pins.len() == Statement::MOST_FILES {
            pins.push(Err(format!("it has over {} pins; split the document", Statement::MOST_FILES)));
            break;
        }
        let shown = || check::preview(&entry.to_string(), 200);
        let Some((pin, typed)) = parse_pin(entry) else {
            pins.push(Err(format!("{} is no pin; write it as PATH or PATH:FROM-TO, with no space", shown())));
            continue;
        };
        at = matter[at..].find(typed).map_or(at, |found| at + found + typed.len());
        pins.push(if pin.path.is_empty() || !is_within(&pin.path) {
            Err(format!("{} is not a path from the repository's root", shown()))
        } else if pin.lines.is_some_and(|lines| lines.from == 0 || lines.from > lines.to) {
            Err(format!("the lines of {} must count from 1, and not run backwards", shown()))
        } else {
            Ok(WrittenPin { pin, line: matter[..at].lines().count() })
        });
    }
    pins
}

/// Puts these in the place of any that the fields had.
pub(super) fn set_pins(fields: &mut Map<String, Value>, pins: &[FilePin]) {
    let key = fields.keys().find(|typed| is_key(typed, FILE_PINS)).cloned().unwrap_or(FILE_PINS.into());
    let entry = |pin: &FilePin| {
        let mut entry = json!(pin);
        if let Some(lines) = pin.lines {
            entry["lines"] = lines.to_string().into();
        }
        entry
    };
    if pins.is_empty() {
        fields.shift_remove(&key);
    } else {
        fields.insert(key, pins.iter().map(entry).collect());
    }
}

impl Catalog {
    /// A pin with no hash means the code as it was when that pin was committed. Where git cannot say, it stays without.
    pub(super) fn pins(&self, tree: &Worktree, found: &LoadedDoc) -> Vec<FilePin> {
        let complete = |written: &WrittenPin| {
            let WrittenPin { pin, line } = Some(written).filter(|written| written.pin.hash.is_empty())?;
            let file = self.store(found.entry).root.join(&found.entry.relative);
            tree.pin_as_committed(pin, &found.words(), &slashed(file.strip_prefix(tree.project().root()).ok()?), *line)
        };
        written_pins(&found.file)
            .into_iter()
            .flatten()
            .map(|written| complete(&written).unwrap_or(written.pin))
            .collect()
    }

    pub(super) fn judge(&self, tree: Option<&Worktree>, found: &LoadedDoc, detail: Detail) -> Vec<FilePremise> {
        let Some(tree) = tree else { return Vec::new() };
        let mut pins = self.pins(tree, found);
        if self.store(found.entry).tier != DocTier::Project {
            // It reaches every project, and most have no such file.
            pins.retain(|pin| tree.has_entry(&pin.path));
        }
        if pins.is_empty() {
            return Vec::new();
        }
        let words = found.words();
        let judge = |pin: &FilePin| {
            if !pin.hash.is_empty() || !tree.has_entry(&pin.path) {
                return tree.judge_pin(pin, &words);
            }
            let mut unknown = FilePremise::new(&pin.path, FileState::Unchecked);
            unknown.lines = pin.lines;
            Some(unknown)
        };
        let mut premises: Vec<FilePremise> = pins.iter().filter_map(judge).collect();
        tree.explain(&mut premises, &pins, &words, detail);
        premises
    }
}
