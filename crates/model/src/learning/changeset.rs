//! Edits to documents, checked and previewed together.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Document {
    pub revision: String,
    pub text: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Edit {
    pub document_id: String,
    pub source_revision: String,
    /// It must occur exactly once.
    pub original: String,
    pub replacement: String,
    #[serde(default)]
    pub reason: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct EditIssue {
    /// `unknown_document`, `revision_mismatch`, `original_not_unique` or `overlapping_edits`.
    pub kind: String,
    pub document_id: String,
    /// The edit's place in the list.
    pub edit: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct EditedDocument {
    pub document_id: String,
    pub source_revision: String,
    /// The preview's SHA-256.
    pub proposed_revision: String,
    pub preview: String,
    pub inverse_edits: Vec<Edit>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Changeset {
    pub entries: Vec<EditedDocument>,
    pub issues: Vec<EditIssue>,
    /// There is an entry, and no issue.
    pub valid: bool,
}

/// Occurrences that overlap count as two.
fn only_place(text: &str, part: &str) -> Option<usize> {
    text.find(part).filter(|first| !part.is_empty() && text.rfind(part) == Some(*first))
}

pub fn validate_knowledge_changeset(documents: &BTreeMap<String, Document>, edits: &[Edit]) -> Changeset {
    let mut changeset = Changeset::default();
    let mut placed = BTreeMap::<&String, Vec<(usize, usize)>>::new();
    let issue = |kind: &str, edit: usize| EditIssue {
        kind: kind.to_owned(),
        document_id: edits[edit].document_id.clone(),
        edit,
    };
    for (at, edit) in edits.iter().enumerate() {
        let place = match documents.get(&edit.document_id) {
            None => Err("unknown_document"),
            Some(document) if document.revision != edit.source_revision => Err("revision_mismatch"),
            Some(document) => only_place(&document.text, &edit.original).ok_or("original_not_unique"),
        };
        match place {
            Ok(start) => placed.entry(&edit.document_id).or_default().push((start, at)),
            Err(kind) => changeset.issues.push(issue(kind, at)),
        }
    }
    for (id, mut places) in placed {
        places.sort_unstable();
        match places.windows(2).find(|pair| pair[0].0 + edits[pair[0].1].original.len() > pair[1].0) {
            Some(pair) => changeset.issues.push(issue("overlapping_edits", pair[1].1)),
            None => {
                let places: Vec<_> = places.into_iter().map(|(start, at)| (start, &edits[at])).collect();
                changeset.entries.push(preview(id, &documents[id], &places));
            }
        }
    }
    Changeset { valid: !changeset.entries.is_empty() && changeset.issues.is_empty(), ..changeset }
}

fn preview(id: &str, document: &Document, places: &[(usize, &Edit)]) -> EditedDocument {
    let mut preview = String::new();
    let mut from = 0;
    for (start, edit) in places {
        preview.extend([&document.text[from..*start], &edit.replacement]);
        from = start + edit.original.len();
    }
    preview += &document.text[from..];
    let revision = hex::encode(Sha256::digest(&preview));
    let inverse = |(_, edit): &(usize, &Edit)| Edit {
        source_revision: revision.clone(),
        original: edit.replacement.clone(),
        replacement: edit.original.clone(),
        ..(*edit).clone()
    };
    EditedDocument {
        document_id: id.to_owned(),
        source_revision: document.revision.clone(),
        inverse_edits: places.iter().map(inverse).collect(),
        proposed_revision: revision,
        preview,
    }
}
