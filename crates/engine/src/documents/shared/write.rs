//! Writing notes into the project's documents.

use keepsake_model::{Code, Error, FilePin, FilePremise, Record, Result, check};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::super::catalog::LoadedDoc;
use super::super::edit::{tidy_body, yaml};
use super::super::pins::set_pins;
use super::super::store::DocStore;
use super::super::write::store_for_new;
use super::super::writer::{DocWriter, LAST_UPDATED, document_writer};
use super::super::{DocRevision, DocTarget, DocTier, name};
use super::cleaning::{CleanNote, without_marks};
use super::{NOTE, ORIGIN, SharedAs, SharedNotes, WORDS, digest, link};
use crate::core::context::Context;
use crate::core::derived::{DocKind, KIND, ROUTING, SHORT_FORM};
use crate::core::place::{CallerFiles, Worktree};
use crate::support::paths::{is_within, slashed};

const FOLDER: &str = "notes";
const TYPE: &str = "type";
const WHY: &str = "read this because it is the team's note on";
const TOPIC_WORDS: usize = 8;
const NAME_CHARACTERS: usize = 48;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ShareOutcome {
    Created,
    Updated,
    Unchanged,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct SharedNote {
    pub note_id: String,
    /// The document's, which `get` accepts.
    pub id: String,
    /// From the project's root.
    pub path: String,
    pub outcome: ShareOutcome,
    /// How many private spans, credentials and local paths were left out.
    pub removed: usize,
    /// Git ignores that path, so the document will not travel.
    pub is_ignored: bool,
    /// The note's files that have changed, for which the document is flagged too.
    pub file_premises: Vec<FilePremise>,
}

/// A document, ready to be written.
struct Draft<'a> {
    id: String,
    store: &'a DocStore,
    relative: String,
    /// None if it is as it should be.
    revision: Option<DocRevision>,
}

/// Every note is checked before any document is written.
pub(crate) fn share(context: &Context, tree: &Worktree, notes: &[Record]) -> Result<Vec<SharedNote>> {
    let project = tree.project();
    let folder = Some(project.folder()).filter(|folder| folder.starts_with(project.root())).unwrap_or(project.root());
    let target = |cwd: &std::path::Path| DocTarget {
        cwd: Some(cwd.into()),
        store: Some(DocTier::Project),
        ..DocTarget::default()
    };
    let mut writer = document_writer(context, &target(folder))?;
    if writer.catalog.resolved.fresh_project.is_some() {
        drop(writer);
        writer = document_writer(context, &target(project.root()))?;
    }
    let store = store_for_new(&writer.catalog, FOLDER)?;
    if !store.root.starts_with(project.root()) {
        return Err(Error::invalid(format!("this project's documents are in {}, outside it", store.root.display()))
            .with_next("Make a .keepsake folder in the repository's root, so that git can carry them."));
    }

    let known = SharedNotes::of(context, &writer.catalog);
    let mut planned = Vec::new();
    for note in notes {
        let prepared = Prepared::of(tree, note).map_err(|error| error.at(&note.id))?;
        let draft = match known.find(note) {
            Some((found, shared)) => prepared.over(&writer, tree, found, &shared),
            None => prepared.as_new(&writer, store),
        };
        planned.push((draft.map_err(|error| error.at(&note.id))?, prepared));
    }
    let mut shared = Vec::new();
    for (Draft { id, store, relative, revision }, prepared) in planned {
        let outcome = match &revision {
            Some(revision) if revision.op == "create" => ShareOutcome::Created,
            Some(_) => ShareOutcome::Updated,
            None => ShareOutcome::Unchanged,
        };
        if let Some(revision) = revision {
            writer.put(store, &relative, &DocRevision { cwd: None, ..revision })?;
        }
        let file = store.root.join(&relative);
        let path = file.strip_prefix(project.root()).unwrap_or(&file);
        shared.push(SharedNote {
            note_id: prepared.note.id.clone(),
            id,
            path: slashed(path),
            outcome,
            removed: prepared.clean.removed,
            is_ignored: tree.is_ignored(path, false),
            file_premises: if outcome == ShareOutcome::Unchanged { Vec::new() } else { prepared.changed },
        });
    }
    Ok(shared)
}

struct Prepared<'a> {
    note: &'a Record,
    clean: CleanNote,
    pins: Vec<FilePin>,
    changed: Vec<FilePremise>,
}

impl<'a> Prepared<'a> {
    fn of(tree: &Worktree, note: &'a Record) -> Result<Self> {
        let clean = CleanNote::of(note, Some(tree.project()));
        if !clean.says_anything() {
            return Err(Error::invalid("nothing is left of it without its private text, credentials and local paths")
                .with_next("Keep it as a note."));
        }
        let mut pins = Vec::new();
        let mut changed = Vec::new();
        for pin in &note.file_pins {
            if !is_within(&pin.path) {
                return Err(
                    Error::invalid("it is pinned to a file outside the project").with_next("Reaffirm it with unpin.")
                );
            }
            // Sharing is no check of a note, so a pin whose code has changed stays as it is.
            match tree.judge_pin(pin, &note.words()).filter(|file| file.state.has_changed()) {
                Some(file) => {
                    changed.push(file);
                    pins.push(pin.clone());
                }
                None => pins.extend(tree.pin_again(std::slice::from_ref(pin), &clean.words())),
            }
        }
        Ok(Self { note, clean, pins, changed })
    }

    /// What it is about, without the values in it, which its body may come to have others of.
    fn topic(&self) -> String {
        let label = self.clean.title.as_ref().or(self.clean.key.as_ref()).map(|label| without_marks(label));
        if let Some(label) = label.filter(|label| label.contains(char::is_alphanumeric)) {
            return check::preview(&label, 120);
        }
        let content = without_marks(&self.clean.content);
        let words = content.split_whitespace().filter(|word| !word.contains(|c: char| c.is_ascii_digit()));
        let opening = words.take(TOPIC_WORDS).collect::<Vec<_>>().join(" ");
        check::preview(opening.split(". ").next().unwrap_or_default().trim_end_matches(['.', ',', ':', ';']), 120)
    }

    /// It ends in part of its link, so that two people's notes never have one name.
    fn name(&self) -> String {
        let topic = self.topic().to_lowercase();
        let mut slug = String::new();
        for word in topic.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()) {
            if slug.chars().count() + word.chars().count() <= NAME_CHARACTERS {
                slug += &format!("{word}-");
            }
        }
        format!("{FOLDER}/{slug}{}", &link(self.note)[..8])
    }

    fn routing(&self) -> String {
        let mut paths: Vec<&str> = self.pins.iter().map(|pin| pin.path.as_str()).collect();
        paths.dedup();
        let when = match paths[..] {
            [] => "When this comes up".to_owned(),
            [only] => format!("When working on {only}"),
            [first, second, ..] => format!("When working on {first} or {second}"),
        };
        format!("{when}, {WHY}: {}", self.topic())
    }

    fn set_fields(&self, fields: &mut Map<String, Value>) {
        let kind =
            if self.clean.kind.eq_ignore_ascii_case("preference") { DocKind::Preference } else { DocKind::Knowledge };
        fields.insert(KIND.into(), json!(kind));
        // A sentence that someone has written is kept.
        if fields.get(ROUTING).and_then(Value::as_str).is_none_or(|sentence| sentence.contains(WHY)) {
            fields.insert(ROUTING.into(), self.routing().into());
        }
        match &self.clean.title {
            Some(title) => fields.insert(SHORT_FORM.into(), title.trim().into()),
            None => fields.shift_remove(SHORT_FORM),
        };
        fields.insert(TYPE.into(), self.clean.kind.as_str().into());
        set_pins(fields, &self.pins);
    }

    fn as_new<'w>(&self, writer: &DocWriter, store: &'w DocStore) -> Result<Draft<'w>> {
        let (name, relative) = writer.free_path(store, &name::checked_as_new("its name", &self.name())?, false)?;
        let mut fields = Map::new();
        self.set_fields(&mut fields);
        fields.insert(LAST_UPDATED.into(), writer.at.as_str().into());
        fields.insert(
            ORIGIN.into(),
            json!({"created": writer.at, NOTE: link(self.note), WORDS: digest(&self.clean.words())}),
        );
        let text = format!("---\n{}---\n{}", yaml(&json!(fields))?, tidy_body(&self.clean.content));
        let revision = Some(writer.revision(store, "create", ["", &text]));
        Ok(Draft { id: format!("{}{name}", name::ID_PREFIX), store, relative, revision })
    }

    fn over<'w>(
        &self,
        writer: &'w DocWriter,
        tree: &Worktree,
        found: &LoadedDoc,
        shared: &SharedAs,
    ) -> Result<Draft<'w>> {
        if shared.is_note_changed && shared.is_document_changed {
            return Err(Error::new(
                Code::VersionConflict,
                format!("both it and {} have changed since it was shared", shared.id),
            )
            .with_next("Edit the document itself, and retract the note."));
        }
        let store = writer.catalog.store(found.entry);
        let mut draft = Draft { id: found.id(), store, relative: found.entry.relative.clone(), revision: None };
        // A teammate may have checked the document since, so only pins that hold replace its own.
        let has_new_pins = self.changed.is_empty() && self.pins != writer.catalog.pins(tree, found);
        let has_new_type = found.file.words(TYPE) != self.clean.kind;
        if shared.is_note_changed || (!shared.is_document_changed && (has_new_pins || has_new_type)) {
            store.check_writable(&found.entry.name)?;
            let mut fields = found.file.fields.clone();
            self.set_fields(&mut fields);
            fields[ORIGIN][WORDS] = digest(&self.clean.words()).into();
            let text = writer.stamped(&found.file, fields, Some(&self.clean.content))?;
            let revision = writer.revision(store, "edit", [&found.file.raw, &text]);
            draft.revision = Some(DocRevision { rationale: Some("Shared again".into()), ..revision });
        }
        Ok(draft)
    }
}
