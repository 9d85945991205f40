//! Changing an observation by its number.

use keepsake_model::compat::{audience, topic_key};
use keepsake_model::rules::{self, Change, Draft, Lookup, Premise};
use keepsake_model::{Error, FilePin, Result, Statement, StoredRecord, note_words, redact};
use keepsake_store::{SpaceWriter, StoredSpace};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::observation::{self, ObservationView};
use super::resolve::ResolvedProject;
use super::sanitize::Sanitizer;
use super::save::PinWords;
use super::{Envelope, given, save};
use crate::core::access::Need;
use crate::core::context::Context;
use crate::core::operation::Perform;
use crate::core::place::{GLOBAL_SPACE, Target};
use crate::core::writing::Writing;
use crate::memory::conflicts::reinstate;
use crate::memory::forget::{Forget, is_relied_on, remember_moved};
use crate::memory::records::{check_version, mark};

pub(super) fn restate(writer: &mut SpaceWriter, before: StoredRecord, statement: Statement) -> Result<()> {
    let changes = rules::revise(&**writer, before, Draft { statement, ..Draft::default() }, writer.stamp())?;
    writer.apply(changes)
}

/// Changes a note. What you leave out stays, and its earlier text is kept as history.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct MemUpdate {
    id: i64,
    /// Fail unless the note belongs to this project.
    expected_project: Option<String>,
    title: Option<String>,
    content: Option<String>,
    #[serde(rename = "type")]
    kind: Option<String>,
    /// project, personal or global.
    scope: Option<String>,
    topic_key: Option<String>,
    /// Literal text to replace wherever it occurs, in place of sending content.
    find: Option<String>,
    replace: Option<String>,
    /// The files that it describes, as PATH or PATH:FROM-TO, in place of those pinned so far.
    files: Option<Vec<String>>,
}

impl MemUpdate {
    fn new_content(&self, before: &Statement) -> Result<Option<String>> {
        let content = given(&self.content).map(str::to_owned);
        match (self.find.as_deref().filter(|find| !find.is_empty()), &self.replace, content) {
            (None, replace, content) if given(replace).is_none() => Ok(content),
            (Some(find), Some(replace), None) => match before.content.text().matches(find).count() {
                0 => Err(Error::invalid("find matches nothing in the content")),
                matches if matches.saturating_mul(replace.len()) > 1 << 20 => {
                    Err(Error::invalid("the replacements would add over 1 MiB"))
                }
                _ => Ok(Some(before.content.text().replace(find, replace))),
            },
            _ => Err(Error::invalid("find and replace go together, and exclude content")),
        }
    }

    fn restated(&self, context: &Context, found: &ObservationView, sanitizer: &mut Sanitizer) -> Result<Statement> {
        let before = found.record.statement().clone();
        let mut content = None;
        if let Some(mut text) = self.new_content(&before)? {
            // A replacement can complete a secret that neither text held alone.
            sanitizer.redacted += redact::redact(&mut text);
            content = Some(sanitizer.content("content", Some(text))?);
        }
        let title = given(&self.title).map(str::to_owned);
        let kind = given(&self.kind).map(str::to_owned);
        let key = given(&self.topic_key).map(topic_key);
        if [&content, &title, &kind, &key].iter().all(|field| field.is_none())
            && given(&self.scope).is_none()
            && self.files.is_none()
        {
            return Err(Error::invalid("send at least one field to change"));
        }
        let scope = given(&self.scope).map_or(found.audience, |scope| audience(Some(scope)));
        let all = note_words(
            title.as_deref().or(before.title.as_deref()),
            content.as_deref().unwrap_or(&before.content.text()),
        );
        let words = PinWords { new: content.as_deref().unwrap_or_default(), all: &all };
        let file_pins = self.new_pins(context, found, scope.is_some(), words)?;
        Ok(Statement {
            content: match content {
                Some(text) => before.content.reworded(text),
                None => before.content,
            },
            title: title.or(before.title),
            kind: kind.or(before.kind),
            key: key.or(before.key),
            project: (scope.is_some() && !found.project.is_empty()).then(|| found.project.clone()),
            scope,
            file_pins: file_pins.unwrap_or(before.file_pins),
            ..before
        })
    }

    /// None if the pins stay as they are.
    fn new_pins(
        &self,
        context: &Context,
        found: &ObservationView,
        is_global: bool,
        words: PinWords,
    ) -> Result<Option<Vec<FilePin>>> {
        let is_notes_project = |here: &ResolvedProject| !is_global && here.name == found.project;
        let here = ResolvedProject::of_caller(context, &context.engine.store.read()?).ok().filter(is_notes_project);
        let pins = match (&here, &self.files) {
            (Some(here), Some(files)) => save::pins(context, here, true, files.clone(), &[], words)?,
            // New words describe the files as they are now.
            (Some(here), None) if given(&self.content).is_some() => {
                save::pins(context, here, true, Vec::new(), &found.record.statement().file_pins, words)?
            }
            (None, Some(files)) if !files.is_empty() => {
                return Err(Error::invalid("files can be pinned only from the note's own project"));
            }
            _ if is_global => Vec::new(),
            _ => return Ok(None),
        };
        Ok(Some(pins))
    }
}

impl Perform for MemUpdate {
    type Output = Envelope;

    fn perform(self, context: &Context) -> Result<Envelope> {
        let found = observation::read(context, self.id, |_, found| Ok(found))?;
        let mut sanitizer = Sanitizer::of(context);
        found.check_project(&self.expected_project)?;
        let statement = self.restated(context, &found, &mut sanitizer)?;
        let origin = Target::Existing(found.space_id.clone());
        let home = match (found.audience.is_none(), statement.scope.is_none()) {
            (true, false) => Some(Target::Name(GLOBAL_SPACE.into())),
            (false, true) => Some(ResolvedProject::to_read(context, &Some(found.project.clone()))?.target),
            _ => None,
        };
        let updated = context.writing(|writing| {
            let id = &found.record.id;
            let version = found.record.current.version;
            if let Some(home) = &home {
                writing.lock_in_order(&[origin.clone(), home.clone()])?;
            }
            let space = writing.open(&origin, Need::Write)?;
            let now = observation::live(&writing.transaction.reader(space.clone()), id, self.id)?;
            check_version(&format!("observation #{}", self.id), now.record.current.version, version)?;
            let space = match &home {
                Some(home) => relocate(writing, space, home, &now.record)?,
                None => space,
            };
            writing.change(space, |writer| {
                let has_new_words = now.record.statement().content != statement.content;
                restate(writer, now.record, statement)?;
                if has_new_words {
                    reinstate(writer, id)?;
                }
                observation::live(writer, id, self.id)
            })
        })?;
        if home.is_some() {
            context.engine.indexes.update(&found.space_id, &|_, _| {});
        }
        let result = format!(
            "Memory updated: #{} \"{}\" ({}, scope={})",
            self.id,
            updated.title(),
            updated.kind(),
            updated.scope()
        );
        Ok(sanitizer.report(updated.answer(context, result)?.with(updated.receipt(context.engine.now()))))
    }
}

/// Moves a record, with its history and its number. Returns its new space.
fn relocate(writing: &Writing, from: StoredSpace, to: &Target, record: &StoredRecord) -> Result<StoredSpace> {
    let past = writing.change(from, |writer| {
        let mut past = writer.versions(record)?;
        if past.iter().any(|one| one.statement.has_premises()) || is_relied_on(writer, &record.id)? {
            return Err(Error::invalid("this note is linked to others in its space, so its scope cannot change")
                .with_next("Save a new note."));
        }
        remember_moved(writer, &record.id, &past)?;
        past.pop();
        writer.apply(vec![Change::Erase(Premise::Record(record.id.clone()))])?;
        Ok(past)
    })?;
    writing.change(writing.open(to, Need::Write)?, |writer| {
        if writer.record(&record.id)?.is_some() {
            return Err(
                Error::invalid("a copy of this note already has that scope").with_next("Delete one of the two.")
            );
        }
        writer.apply(rules::receive(&**writer, past, record.clone())?)
    })?;
    writing.open(to, Need::Write)
}

/// Hides a note and keeps its history, or with hard_delete erases it for good, with whatever rests on it.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct MemDelete {
    id: i64,
    /// Fail unless the note belongs to this project.
    expected_project: Option<String>,
    hard_delete: Option<bool>,
}

impl Perform for MemDelete {
    type Output = String;

    fn perform(self, context: &Context) -> Result<String> {
        if self.hard_delete != Some(true) {
            observation::change(context, self.id, |writer, found| {
                found.check_project(&self.expected_project)?;
                let changes = rules::retract(&**writer, found.record, None, writer.stamp())?;
                writer.apply(changes)
            })?;
            return Ok(format!("Memory #{} soft-deleted", self.id));
        }
        let (space, id) = observation::locate(context, &context.engine.store.read()?, self.id)?;
        let forgotten = context.within(Target::Existing(space.space.id), |context| {
            context.read(|reader| {
                ObservationView::new(reader, reader.existing_record(&id)?).check_project(&self.expected_project)
            })?;
            Forget { record_ids: vec![id], ..Forget::default() }.perform(context)
        })?;
        let mut result = format!("Memory #{} permanently deleted", self.id);
        if forgotten.record_ids.len() > 1 {
            result += &format!(", with what rested on it: {}", forgotten.record_ids[1..].join(", "));
        }
        let sources = forgotten.sources_with_its_words.join(" ");
        if !sources.is_empty() {
            result += &format!(". Its words are still in sources, which `keepsake forget {sources}` erases");
        }
        Ok(result)
    }
}

fn set_pinned(context: &Context, id: i64, pinned: bool) -> Result<Value> {
    let found = observation::change(context, id, |writer, found| {
        let marks = found.record.marks.clone().with_pin(pinned);
        mark(writer, found.record, marks)?;
        Ok(())
    })?;
    let result = format!("Memory #{id} {}", if pinned { "pinned" } else { "unpinned" });
    Ok(json!({"result": result, "id": id, "sync_id": found.record.id, "pinned": pinned}))
}

/// Shows a note at the start of every session.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct MemPin {
    id: i64,
}

impl Perform for MemPin {
    type Output = Value;

    fn perform(self, context: &Context) -> Result<Value> {
        set_pinned(context, self.id, true)
    }
}

/// Undoes mem_pin.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct MemUnpin {
    id: i64,
}

impl Perform for MemUnpin {
    type Output = Value;

    fn perform(self, context: &Context) -> Result<Value> {
        set_pinned(context, self.id, false)
    }
}
