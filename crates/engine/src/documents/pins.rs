//! A document's `file-pins`: reading and writing them, and judging them as a note's are.

use keepsake_model::{FilePin, FilePremise, FileState, Lines, Statement, check};
use serde_json::{Map, Value, json};

use super::DocTier;
use super::catalog::{Catalog, LoadedDoc};
use crate::core::derived::DocFile;
use crate::core::place::{Baseline, CallerFiles, Detail, Worktree, split_lines};
use crate::support::paths::{is_within, slashed, tidy};

pub(super) const FILE_PINS: &str = "file-pins";

/// However it is spelled, since a pin that is passed over would fail nobody's build.
fn is_pins_key(typed: &str) -> bool {
    matches!(typed.to_ascii_lowercase().replace(['-', '_', ' '], "").as_str(), "filepins" | "filepin")
}

fn parse_lines(lines: &Value) -> Option<Lines> {
    match lines {
        Value::String(range) => split_lines(&format!(":{range}")).1,
        Value::Number(line) => split_lines(&format!(":{line}")).1,
        other => serde_json::from_value(other.clone()).ok(),
    }
}

/// Its hash is empty if it was written by hand.
fn parse_pin(entry: &Value) -> Option<FilePin> {
    let path_of = |typed: &str| tidy(&typed.trim().replace('\\', "/"));
    if let Value::String(place) = entry {
        let (path, lines) = split_lines(place.trim());
        return Some(FilePin { path: path_of(path), lines, ..FilePin::default() });
    }
    let mut pin = FilePin::default();
    for (key, value) in entry.as_object()?.iter().filter(|(_, value)| !value.is_null()) {
        let digits = || value.as_str().map(str::to_ascii_lowercase);
        match key.to_ascii_lowercase().as_str() {
            "path" => pin.path = path_of(value.as_str()?),
            "lines" | "line" => pin.lines = Some(parse_lines(value)?),
            "hash" => pin.hash = digits()?,
            "fingerprint" => pin.fingerprint = Some(digits()?),
            "blob" => pin.blob = Some(digits()?),
            _ => return None,
        }
    }
    Some(pin)
}

/// Each pin, or what is wrong with it.
pub(super) fn written_pins(file: &DocFile) -> Vec<Result<FilePin, String>> {
    let entries = match file.fields.iter().find(|(key, _)| is_pins_key(key)) {
        Some((_, Value::Array(entries))) => entries.as_slice(),
        Some((_, entry)) => std::slice::from_ref(entry),
        None => return Vec::new(),
    };
    let checked = |entry: &Value| {
        let fault = match parse_pin(entry) {
            None => "is no pin; write it as PATH or PATH:FROM-TO, with no space",
            Some(pin) if pin.path.is_empty() || !is_within(&pin.path) => "is not a path from the repository's root",
            Some(FilePin { lines: Some(Lines { from, to }), .. }) if from == 0 || from > to => {
                "must count its lines from 1, and not run backwards"
            }
            Some(pin) => return Ok(pin),
        };
        Err(format!("{} {fault}", check::preview(&entry.to_string(), 200)))
    };
    let mut pins: Vec<_> = entries.iter().filter(|entry| !entry.is_null()).map(checked).collect();
    if pins.len() > Statement::MOST_FILES {
        pins.truncate(Statement::MOST_FILES);
        pins.push(Err(format!("it has over {} pins; split the document", Statement::MOST_FILES)));
    }
    pins
}

/// Puts these in the place of any that the fields had.
pub(super) fn set_pins(fields: &mut Map<String, Value>, pins: &[FilePin]) {
    let key = fields.keys().find(|typed| is_pins_key(typed)).cloned().unwrap_or(FILE_PINS.into());
    let entry = |pin: &FilePin| {
        if pin.hash.is_empty() {
            return json!(pin.place());
        }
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
    /// What a pin that has no hash is to be compared with.
    pub(super) fn baseline(&self, tree: &Worktree, found: &LoadedDoc, pin: &FilePin) -> Baseline {
        let file = self.store(found.entry).root.join(&found.entry.relative);
        let Ok(document) = file.strip_prefix(tree.project().root()) else { return Baseline::Uncommitted };
        let has_pin = |version: &str| written_pins(&DocFile::parse(version.to_owned())).contains(&Ok(pin.clone()));
        tree.baseline(pin, &found.words(), &slashed(document), &has_pin)
    }

    /// Those with no hash are completed, where git can say how their code was.
    pub(super) fn pins(&self, tree: &Worktree, found: &LoadedDoc) -> Vec<FilePin> {
        let complete = |pin: FilePin| match pin.hash.is_empty().then(|| self.baseline(tree, found, &pin)) {
            Some(Baseline::Committed(pin)) => pin,
            _ => pin,
        };
        written_pins(&found.file).into_iter().flatten().map(complete).collect()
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
            unknown.summary = tree.pin_in(&pin.path, pin.lines, "").err().map(|error| error.message().to_owned());
            Some(unknown)
        };
        let mut premises: Vec<FilePremise> = pins.iter().filter_map(judge).collect();
        tree.explain(&mut premises, &pins, &words, detail);
        premises
    }
}
