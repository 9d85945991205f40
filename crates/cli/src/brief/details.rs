//! All that is known of a note, beside its words.

use keepsake_engine::internal::{json, preview, time};
use keepsake_engine::{DocSummary, Entry, FilePin, FilePremise, FileState, RecordView, Retraction, SharedAs};

use super::changes;
use crate::output::joined;

/// A line for each field that has a value.
pub fn fields(fields: &[(&str, Option<String>)]) -> String {
    let mut text = String::new();
    for (name, value) in fields {
        if let Some(value) = value {
            text += &format!("{name}: {}\n", preview(value, 1000));
        }
    }
    text
}

fn non_empty(text: String) -> Option<String> {
    (!text.is_empty()).then_some(text)
}

pub fn retraction(retraction: &Retraction) -> String {
    joined([Some(time::show(retraction.at)), retraction.reason.clone()], ", ")
}

pub fn record_details(view: &RecordView) -> String {
    let RecordView { record, file_premises, shared_as, superseded_by, contradicted_by, .. } = view;
    let valid = record.valid_time.unwrap_or_default();
    let rests_on: Vec<&str> = record.depends_on.iter().chain(&record.source_ids).map(String::as_str).collect();
    let claim =
        record.claim.as_ref().map(|claim| format!("{} {} {}", claim.subject, claim.predicate, claim.object.words()));
    fields(&[
        ("Title", record.title.clone()),
        ("Key", record.key.clone()),
        ("Author", record.author.clone()),
        ("Session", record.session_id.clone()),
        ("Claim", claim),
        ("Valid from", valid.from.map(time::show)),
        ("Valid until", valid.until.map(time::show)),
        ("Rests on", non_empty(rests_on.join(" "))),
        ("Files", non_empty(places(&record.file_pins))),
        ("Check", to_check(file_premises)),
        ("Shared as", shared_as.as_ref().map(shared)),
        ("Superseded by", superseded_by.clone()),
        ("Contradicted by", non_empty(contradicted_by.join(" "))),
        ("Scope", record.scope.map(|_| "every project".into())),
        ("Metadata", (!record.metadata.is_empty()).then(|| json::compact(&record.metadata))),
        ("Stale", record.stale_reason.as_ref().map(ToString::to_string)),
        ("Retracted", record.retracted.as_ref().map(retraction)),
    ])
}

/// The files that are not known to be current. Where their code is shown too, it needs no summary.
pub fn to_check(files: &[FilePremise]) -> Option<String> {
    let words = |file: &FilePremise| {
        let mut file = file.clone();
        file.summary.take_if(|_| file.diff.is_some() || file.text.is_some());
        file.to_string()
    };
    non_empty(files.iter().filter(|file| file.state != FileState::Current).map(words).collect::<Vec<_>>().join(", "))
}

fn shared(document: &SharedAs) -> String {
    let standing = match (document.is_note_changed, document.is_document_changed) {
        (false, false) => "which is given in its place",
        (false, true) => "which has been edited since, and is given in its place",
        (true, false) => "which does not have its latest change",
        (true, true) => "and both have changed since",
    };
    format!("{}, {standing}", document.id)
}

pub fn places(pins: &[FilePin]) -> String {
    pins.iter().map(FilePin::place).collect::<Vec<_>>().join(", ")
}

/// A document in a list of what may no longer hold.
pub fn document_line(document: &DocSummary) -> String {
    let labels = joined([Some("document".into()), changes::flag(&document.file_premises)], ", ");
    format!("[doc:{}] {labels}\n> {}\n", document.place.name, preview(&document.when_and_why_to_read, 200))
}

/// An item in a list.
pub fn entry_line(entry: &Entry) -> String {
    let short = |text: &Option<String>| text.as_deref().map(|text| preview(text, 80));
    let labels = [
        (entry.state != "current").then(|| entry.state.to_uppercase()),
        entry
            .record_type
            .as_ref()
            .zip(entry.version)
            .map(|(kind, version)| format!("{} v{version}", preview(kind, 40))),
        short(&entry.reference),
        short(&entry.title),
        short(&entry.author),
        Some(time::show(entry.time)),
        changes::flag(&entry.file_premises),
    ];
    format!("[{}] {}\n> {}\n", entry.id, joined(labels, ", "), preview(&entry.preview, 100))
}
