//! Which project a call means, and how that was decided.

use std::sync::Arc;

use keepsake_model::{Code, Error, Result, check};
use keepsake_store::{SpaceReader, StoredSpace, Transaction};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Envelope, given};
use crate::core::access::Need;
use crate::core::connection::Connection;
use crate::core::context::Context;
use crate::core::place::{GLOBAL_SPACE, NameSource, Project, Target, is_reserved, likely_sibling, normalise};

const CHOSEN_BY_USER: &str = "user_selected_after_ambiguous_project";

/// The arguments with which a write says where it belongs.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
pub(super) struct Destination {
    /// A session that has been started. By default, this connection's.
    pub session_id: Option<String>,
    /// By default, the session's or the working directory's.
    pub project: Option<String>,
    /// After an ambiguous_project error: user_selected_after_ambiguous_project.
    pub project_choice_reason: Option<String>,
    /// From that error.
    pub recovery_token: Option<String>,
}

pub(super) struct Place {
    pub name: String,
    pub source: &'static str,
    pub path: String,
    pub target: Target,
    /// It holds nothing if the project has no space yet.
    space: StoredSpace,
}

impl Place {
    pub fn new(context: &Context, transaction: &Transaction, target: Target, source: &'static str) -> Result<Self> {
        let space = match (context.find_space(transaction, &target, Need::Read), &target) {
            (Err(error), Target::Name(name)) if error.code() == Code::SpaceNotFound => context.placeholder_space(name),
            (found, _) => found?,
        };
        let path = match &target {
            Target::Project(project) => {
                project.in_effect(transaction, &context.principal)?.root().display().to_string()
            }
            _ => String::new(),
        };
        Ok(Self { name: space.space.name.clone(), source, path, target, space })
    }

    /// Where the call is, whatever its arguments say.
    pub fn of_caller(context: &Context, transaction: &Transaction) -> Result<Self> {
        match &context.target {
            Target::Project(project) => {
                let source = source_word(project.in_effect(transaction, &context.principal)?.name_source());
                Self::new(context, transaction, context.target.clone(), source)
            }
            Target::Name(name) => {
                let target = context.project_named(transaction, name)?.unwrap_or_else(|| context.target.clone());
                Self::new(context, transaction, target, "process_override")
            }
            Target::Unknown(error) if error.code() == Code::AmbiguousProject => {
                Err(ambiguity(context, &Connection::of(context).candidates()))
            }
            other => Self::new(context, transaction, other.clone(), "process_override"),
        }
    }

    pub fn to_read(context: &Context, project: &Option<String>) -> Result<Self> {
        Self::find(context, &Destination { project: project.clone(), ..Destination::default() }, Need::Read)
    }

    pub fn to_write(context: &Context, destination: &Destination) -> Result<Self> {
        Self::find(context, destination, Need::Write)
    }

    fn find(context: &Context, asked: &Destination, need: Need) -> Result<Self> {
        let transaction = context.engine.store.read()?;
        let sessions =
            given(&asked.session_id).map(|id| transaction.sessions_named(&context.principal, id)).transpose()?;
        if let (Some(id), Some([])) = (given(&asked.session_id), sessions.as_deref()) {
            return Err(unknown_session(id).with("available_projects", project_names(context, &transaction)?));
        }
        match (given(&asked.project), sessions) {
            (Some(name), _) => Self::named(context, &transaction, name, asked, need),
            (None, None) => Self::of_caller(context, &transaction),
            (None, Some(sessions)) => {
                let is_here = |here: &Target| {
                    let space = context.find_space(&transaction, here, Need::Read);
                    space.is_ok_and(|space| sessions.iter().any(|(id, _)| *id == space.space.id))
                };
                let elsewhere = || Target::Existing(sessions.first().map(|(id, _)| id.clone()).unwrap_or_default());
                Self::new(
                    context,
                    &transaction,
                    Some(context.target.clone()).filter(is_here).unwrap_or_else(elsewhere),
                    "session",
                )
            }
        }
    }

    fn named(
        context: &Context,
        transaction: &Transaction,
        typed: &str,
        asked: &Destination,
        need: Need,
    ) -> Result<Self> {
        let invalid = || {
            Error::new(Code::InvalidProject, format!("{} cannot be a project's name", check::preview(typed, 80)))
                .with_next("Send a name with no slash, or leave out project.")
        };
        let name = normalise(typed).ok_or_else(invalid)?;
        let is_ambiguous = context.target.is_ambiguous();
        let is_recovery = is_ambiguous && given(&asked.project_choice_reason) == Some(CHOSEN_BY_USER);
        let mut known = context.project_named(transaction, &name)?;
        if known.is_none() {
            known = context.project_named(transaction, typed)?;
        }
        let overridden = matches!(&context.target, Target::Name(own) if *own == name).then(|| context.target.clone());
        if let Some(target) = known.or(overridden).filter(|_| !is_recovery) {
            return Self::new(context, transaction, target, "explicit_override");
        }

        let connection = Connection::of(context);
        let candidates = if is_ambiguous { connection.candidates() } else { Vec::new() };
        let names: Vec<String> = candidates.iter().map(|candidate| candidate.name().to_owned()).collect();
        let refuse = |code, message: &str| Err(Error::new(code, message).with("available_projects", names.clone()));
        let expiry = given(&asked.recovery_token).map(|token| connection.state().recovery_tokens.get(token).copied());
        match (candidates.into_iter().find(|candidate| candidate.name() == name), expiry) {
            (None, _) if is_recovery => {
                refuse(Code::InvalidProjectChoice, &format!("{name} is not one of this folder's projects"))
            }
            (None, _) => Err(Error::new(Code::UnknownProject, format!("there is no project named {name}"))
                .with("available_projects", [project_names(context, transaction)?, names].concat())),
            (Some(_), _) if !is_recovery && need == Need::Write => Err(ambiguity(context, &connection.candidates())),
            (Some(_), None) if is_recovery => {
                refuse(Code::MissingRecoveryToken, "the choice of a project needs its recovery_token")
            }
            (Some(_), Some(expiry)) if is_recovery && expiry < Some(context.engine.now()) => {
                refuse(Code::InvalidRecoveryToken, "the recovery_token is unknown, or has expired")
            }
            (Some(chosen), _) => {
                let source = if is_recovery { CHOSEN_BY_USER } else { "explicit_override" };
                Self::new(context, transaction, Target::Project(Arc::new(chosen)), source)
            }
        }
    }

    pub fn exists(&self) -> bool {
        self.space.exists()
    }

    pub fn read<T>(&self, context: &Context, read: impl FnOnce(&SpaceReader) -> Result<T>) -> Result<T> {
        if self.exists() {
            return context.within(self.target.clone(), |context| context.read(read));
        }
        read(&context.engine.store.read()?.reader(self.space.clone()))
    }

    /// Says where the memory may be, if there is none here.
    pub fn sibling_hint(&self, context: &Context) -> Result<Option<String>> {
        let sibling = context.within(self.target.clone(), |context| likely_sibling(context))?;
        Ok(sibling.map(|sibling| {
            let (name, command) = (check::preview(&sibling.name, 40), sibling.joining(&self.space.space.id));
            format!("This project has no memory, but {name} has. If they are one, the user can run: keepsake {command}")
        }))
    }

    pub fn warning(&self) -> Option<String> {
        (self.source == "git_child")
            .then(|| format!("The working directory is no repository, so the one inside it, {}, was used.", self.name))
    }

    pub fn answer(&self, result: String) -> Envelope {
        let (project, project_path) = (self.name.clone(), self.path.clone());
        Envelope {
            project,
            project_source: self.source.into(),
            project_path,
            result,
            warning: self.warning(),
            ..Envelope::default()
        }
    }
}

fn source_word(source: NameSource) -> &'static str {
    match source {
        NameSource::InnerRepository => "git_child",
        NameSource::ConfigFile => "config",
        NameSource::Remote => "git_remote",
        NameSource::RepositoryFolder => "git_root",
        NameSource::PlainFolder => "dir_basename",
    }
}

pub(super) fn unknown_session(id: &str) -> Error {
    Error::new(Code::UnknownSession, format!("there is no session {}", check::preview(id, 256)))
        .with("invalid_session_id", id)
        .with("retry_without_session_id", true)
}

/// Lists every candidate, with a token that lets the user's choice be written to.
pub(super) fn ambiguity(context: &Context, candidates: &[Project]) -> Error {
    let names: Vec<String> = candidates.iter().map(|project| project.name().to_owned()).collect();
    let refusal =
        Error::new(Code::AmbiguousProject, format!("this folder holds several projects: {}", names.join(", ")))
            .with_next(format!(
                "Ask the user which, then send it as project. If it has no memory yet, also send recovery_token, and \
             project_choice_reason={CHOSEN_BY_USER}."
            ))
            .with("available_projects", names);
    Connection::of(context).offer_recovery(refusal, context.engine.now())
}

/// Every space that the caller can read, but for journals and global notes.
pub(super) fn projects(context: &Context, transaction: &Transaction) -> Result<Vec<StoredSpace>> {
    Ok(transaction.spaces(&context.principal)?.into_iter().filter(|one| !is_reserved(&one.space.name)).collect())
}

pub(super) fn project_names(context: &Context, transaction: &Transaction) -> Result<Vec<String>> {
    Ok(projects(context, transaction)?.into_iter().map(|one| one.space.name).collect())
}

pub(super) fn global_space(context: &Context, transaction: &Transaction) -> Result<Option<StoredSpace>> {
    Ok(transaction.spaces_named(&context.principal, GLOBAL_SPACE)?.into_iter().next())
}
