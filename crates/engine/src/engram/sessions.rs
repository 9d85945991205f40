//! Starting and ending sessions, and saving what was said in them.

use std::sync::Arc;

use keepsake_model::rules::Lookup;
use keepsake_model::{
    Body, Code, Content, Error, Result, Session, SessionEnding, Statement, StoredSource, check, json, redact,
};
use keepsake_store::SpaceWriter;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::attribution::check_not_ended;
use super::observation::ObservationView;
use super::resolve::{Destination, ProjectSource, ResolvedProject, ambiguity, unknown_session};
use super::sanitize::Sanitizer;
use super::{Envelope, given, save};
use crate::core::access::Need;
use crate::core::connection::Connection;
use crate::core::context::Context;
use crate::core::operation::Perform;
use crate::core::place::{Project, Target};

/// Starts a session. Writes through this connection that name no session then belong to it.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct MemSessionStart {
    /// An id of your own choosing.
    id: String,
    /// By default, the working directory.
    directory: Option<String>,
}

impl Perform for MemSessionStart {
    type Output = Envelope;

    fn perform(self, context: &Context) -> Result<Envelope> {
        let id = checked_id(&self.id)?;
        let mut target = context.target.clone();
        if let Some(directory) = given(&self.directory)
            && !matches!(target, Target::Name(_) | Target::Existing(_))
        {
            let folder = Connection::of(context).folder.join(directory);
            target = match Project::at(&folder) {
                Ok(project) => Target::Project(Arc::new(project)),
                Err(error) if error.code() == Code::AmbiguousProject => {
                    return Err(ask_for_directory(ambiguity(context, &Project::all_in(&folder))));
                }
                Err(error) => return Err(error),
            };
        }
        context.within(target, |context| context.at_store(StartSession { id: id.to_owned() }))
    }
}

/// The part of `mem_session_start` that needs the store.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct StartSession {
    id: String,
}

fn checked_id(typed: &str) -> Result<&str> {
    let id = typed.trim();
    check::text("id", id, check::NAME_BYTES)?;
    if redact::redacted(id) != id {
        return Err(Error::invalid("id holds private text or a credential").with_next("Choose another."));
    }
    Ok(id)
}

/// It takes no `project`, which the usual advice asks for.
fn ask_for_directory(error: Error) -> Error {
    match error.code() {
        Code::AmbiguousProject => error.with_next("Ask the user which, then send its folder as directory."),
        _ => error,
    }
}

impl Perform for StartSession {
    type Output = Envelope;

    fn perform(self, context: &Context) -> Result<Envelope> {
        let id = checked_id(&self.id)?;
        let mut resolved =
            ResolvedProject::of_caller(context, &context.engine.store.read()?).map_err(ask_for_directory)?;
        let connection = Connection::of(context);
        let space = context.within(resolved.target.clone(), |context| {
            context.write_in_bulk(Need::Write, |_, writer| {
                let now = writer.stamp().at;
                let before = writer.session(&context.principal, id)?.unwrap_or_else(|| Session::new(id, now));
                check_not_ended(&before)?;
                let directory = Some(resolved.path.clone()).filter(|path| !path.is_empty()).or(before.directory);
                writer.put_session(&Session {
                    directory,
                    branch: context.project().and_then(|project| project.branch()).or(before.branch),
                    host: before.host.or_else(|| connection.state().host.clone()),
                    started_by: Some(connection.id.clone()),
                    seen_at: now,
                    ..before
                })?;
                Ok(writer.space().clone())
            })
        })?;
        let started = &mut connection.state().started;
        started.retain(|(_, known)| known != id);
        started.push((space.id, id.to_owned()));
        resolved.name = space.name;
        Ok(resolved.answer(format!("Session \"{id}\" started for project \"{}\"", resolved.name)))
    }
}

/// Ends a session that you started. It takes no more writes.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct MemSessionEnd {
    id: String,
    summary: Option<String>,
}

impl Perform for MemSessionEnd {
    type Output = Envelope;

    fn perform(self, context: &Context) -> Result<Envelope> {
        let id = self.id.trim();
        let mut sanitizer = Sanitizer::of(context);
        check::text("id", id, check::NAME_BYTES)?;
        let summary = match given(&self.summary) {
            Some(summary) => Some(sanitizer.content("summary", Some(summary.into()))?),
            None => None,
        };
        let resolved = project_of_session(context, id)?;
        context.writing(|writing| {
            writing.change(writing.open(&resolved.target, Need::Write)?, |writer| {
                let before = writer.session(&context.principal, id)?.ok_or_else(|| unknown_session(id))?;
                writer.put_session(&Session {
                    ended_at: before.ended_at.or(Some(writer.stamp().at)),
                    ending: Some(SessionEnding::Completed),
                    summary: summary.or(before.summary),
                    ..before
                })
            })
        })?;
        Ok(sanitizer.report(resolved.answer(format!("Session \"{id}\" completed"))))
    }
}

/// Prefers the session of this id that the connection started.
fn project_of_session(context: &Context, id: &str) -> Result<ResolvedProject> {
    let started = Connection::of(context).started_sessions(&context.principal, &context.engine.store.read()?)?;
    if let Some((space, _)) = started.into_iter().find(|(_, session)| session.id == id) {
        return ResolvedProject::new(
            context,
            &context.engine.store.read()?,
            Target::Existing(space),
            ProjectSource::Session,
        );
    }
    let destination = Destination { session_id: Some(id.into()), ..Destination::default() };
    ResolvedProject::to_write(context, &destination).map_err(|error| match error.code() {
        Code::UnknownSession => error.with_next("mem_context lists recent sessions."),
        _ => error,
    })
}

/// Saves a summary of this session for the next: its goal, what was done and learned, and what remains.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct MemSessionSummary {
    content: String,
    #[serde(flatten)]
    destination: Destination,
}

impl Perform for MemSessionSummary {
    type Output = Envelope;

    fn perform(self, context: &Context) -> Result<Envelope> {
        let mut sanitizer = Sanitizer::of(context);
        let content = Content::Text(sanitizer.content("content", Some(self.content))?);
        let mut resolved = ResolvedProject::to_write(context, &self.destination)?;
        let saved = resolved.write(context, &self.destination.session_id, None, |write| {
            let title = Some(format!("Session summary: {}", write.space.space.name));
            let kind = Some("session_summary".into());
            let statement =
                Statement { content, title, kind, session_id: Some(write.session.id), ..Statement::default() };
            write.writing.change(write.space, |writer| {
                save::store(context, writer, statement).map(|saved| ObservationView::new(writer, saved))
            })
        })?;
        let result = format!("Session summary saved for project \"{}\"", resolved.name);
        Ok(sanitizer.report(resolved.answer(result).with(saved.receipt(context.engine.now()))))
    }
}

/// Saves what the user asked, in their words.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct MemSavePrompt {
    content: String,
    #[serde(flatten)]
    destination: Destination,
}

impl Perform for MemSavePrompt {
    type Output = Envelope;

    fn perform(self, context: &Context) -> Result<Envelope> {
        let mut sanitizer = Sanitizer::of(context);
        let content = sanitizer.content("content", Some(self.content))?;
        let result = format!("Prompt saved: \"{}\"", check::preview(&content, 80));
        let mut resolved = ResolvedProject::to_write(context, &self.destination)?;
        resolved.write(context, &self.destination.session_id, None, |write| {
            write.writing.change(write.space, |writer| keep_prompt(writer, &write.session.id, content))
        })?;
        Ok(sanitizer.report(resolved.answer(result)))
    }
}

/// The same words in one session are kept once.
pub(super) fn keep_prompt(writer: &mut SpaceWriter, session_id: &str, text: String) -> Result<()> {
    let id = format!("prompt-{}", json::fingerprint(&(session_id, &text), 8));
    if writer.source_state(&id)?.is_none() {
        let actor = writer.stamp().actor.clone();
        let now = writer.stamp().at;
        writer.capture(&StoredSource {
            id,
            body: Body::of_text(text),
            session_id: Some(session_id.to_owned()),
            author: Some("user".to_owned()),
            time: Some(now),
            actor,
            created_at: now,
            ..Default::default()
        })?;
    }
    Ok(())
}
