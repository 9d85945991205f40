//! The tools about projects as wholes.

use std::collections::BTreeSet;

use keepsake_model::{Code, Error, Result, check};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::resolve::{ResolvedProject, project_names, projects, projects_and_global};
use super::{Envelope, given};
use crate::core::connection::Connection;
use crate::core::context::Context;
use crate::core::operation::Perform;
use crate::core::place::{Target, normalise};
use crate::transfer::MergeSpace;

/// Says which project the working directory is, or lists the candidates if it holds several.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct MemCurrentProject {}

impl Perform for MemCurrentProject {
    type Output = Value;

    fn perform(self, context: &Context) -> Result<Value> {
        let cwd = Connection::of(context).folder.display().to_string();
        let mut reply =
            json!({"project": "", "project_source": "", "project_path": cwd, "cwd": cwd, "available_projects": null});
        match context.engine.store.read().and_then(|transaction| ResolvedProject::of_caller(context, &transaction)) {
            Ok(resolved) => {
                if let Some(warning) = resolved.warning() {
                    reply["warning"] = warning.into();
                }
                reply["project"] = resolved.name.into();
                reply["project_source"] = resolved.source.as_str().into();
                reply["project_path"] = resolved.path.into();
            }
            Err(error) => {
                reply["project_source"] =
                    if error.code() == Code::AmbiguousProject { "ambiguous" } else { "error" }.into();
                reply["error_hint"] = format!("{error}. {}", error.next()).into();
                for (field, value) in error.details() {
                    reply[field] = value.clone();
                }
            }
        }
        Ok(reply)
    }
}

/// Lists the projects that have memory.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct MemListProjects {}

impl Perform for MemListProjects {
    type Output = Value;

    fn perform(self, context: &Context) -> Result<Value> {
        let transaction = context.engine.store.read()?;
        let mut list = Vec::new();
        for space in projects(context, &transaction)? {
            let reader = transaction.reader(space);
            let directories: BTreeSet<_> =
                reader.sessions(&context.principal, 100)?.into_iter().filter_map(|session| session.directory).collect();
            list.push(json!({
                "name": reader.space().name,
                "observation_count": reader.count_records()?,
                "session_count": reader.count_sessions()?,
                "prompt_count": reader.count_prompts()?,
                "directories": directories,
            }));
        }
        Ok(json!({"projects": list, "count": list.len()}))
    }
}

/// Counts what the whole store holds.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct MemStats {
    /// Only repeated in the reply.
    project: Option<String>,
}

impl Perform for MemStats {
    type Output = Envelope;

    fn perform(self, context: &Context) -> Result<Envelope> {
        let resolved = match ResolvedProject::to_read(context, &self.project) {
            Err(_) if given(&self.project).is_none() => None,
            resolved => Some(resolved?),
        };
        let transaction = context.engine.store.read()?;
        let mut sessions = 0;
        let mut notes = 0;
        let mut prompts = 0;
        for space in projects_and_global(context, &transaction)? {
            let reader = transaction.reader(space);
            sessions += reader.count_sessions()?;
            notes += reader.count_records()?;
            prompts += reader.count_prompts()?;
        }
        let names = project_names(context, &transaction)?.join(", ");
        let result = format!(
            "Memory System Stats:\n- Sessions: {sessions}\n- Observations: {notes}\n- Prompts: {prompts}\n- Projects: {names}"
        );
        Ok(if let Some(resolved) = resolved { resolved.answer(result) } else { Envelope::for_all_projects(result) })
    }
}

/// Merges projects whose names differ only in case and punctuation. `keepsake spaces merge` takes any two.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct MemMergeProjects {
    /// Names, separated by commas.
    from: String,
    to: String,
}

impl Perform for MemMergeProjects {
    type Output = String;

    fn perform(self, context: &Context) -> Result<String> {
        let to = normalise(&self.to).ok_or_else(|| Error::invalid("to is not a project's name"))?;
        check::text("from", &self.from, 4096)?;
        let letters = |name: &str| name.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
        let names: Vec<&str> = self.from.split(',').map(str::trim).filter(|name| !name.is_empty()).collect();
        if let Some(other) = names.iter().find(|name| letters(name) != letters(&to)) {
            return Err(Error::invalid(format!("{other} is not another spelling of {to}"))
                .with_next("The user can run `keepsake spaces merge`."));
        }
        let mut spaces = projects(context, &context.engine.store.read()?)?;
        spaces.retain(|one| {
            one.space.name != to && names.iter().any(|name| normalise(name) == normalise(&one.space.name))
        });
        let mut notes = 0;
        let mut sessions = 0;
        let mut prompts = 0;
        for one in &spaces {
            let moved = context.within(Target::Name(to.clone()), |context| {
                MergeSpace { from: one.space.id.clone() }.perform(context)
            })?;
            notes += moved.records;
            sessions += moved.sessions;
            prompts += moved.sources;
        }
        let count = spaces.len();
        Ok(format!(
            "Merged {count} source(s) into \"{to}\":\n  Observations moved: {notes}\n  Sessions moved: {sessions}\n  Prompts moved: {prompts}"
        ))
    }
}
