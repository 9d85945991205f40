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

impl Destination {
    /// Whether it answers an `ambiguous_project` error with the user's choice.
    fn is_recovery(&self, context: &Context) -> bool {
        context.target.is_ambiguous() && given(&self.project_choice_reason) == Some(CHOSEN_BY_USER)
    }
}

/// How a call's project was decided.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ProjectSource {
    /// From the working directory.
    Detected(NameSource),
    /// The process was started for one project or space.
    ProcessOverride,
    /// The call names it.
    ExplicitOverride,
    /// It holds the session that the call names.
    Session,
    /// The user chose among the projects of one folder.
    ChosenByUser,
}

impl ProjectSource {
    /// As a reply's `project_source` spells it.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Detected(NameSource::InnerRepository) => "git_child",
            Self::Detected(NameSource::ConfigFile) => "config",
            Self::Detected(NameSource::Remote) => "git_remote",
            Self::Detected(NameSource::RepositoryFolder) => "git_root",
            Self::Detected(NameSource::PlainFolder) => "dir_basename",
            Self::ProcessOverride => "process_override",
            Self::ExplicitOverride => "explicit_override",
            Self::Session => "session",
            Self::ChosenByUser => CHOSEN_BY_USER,
        }
    }
}

pub(super) struct ResolvedProject {
    pub name: String,
    pub source: ProjectSource,
    pub path: String,
    pub target: Target,
    /// It holds nothing if the project has no space yet.
    space: StoredSpace,
}

impl ResolvedProject {
    pub fn new(context: &Context, transaction: &Transaction, target: Target, source: ProjectSource) -> Result<Self> {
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
                let source = ProjectSource::Detected(project.in_effect(transaction, &context.principal)?.name_source());
                Self::new(context, transaction, context.target.clone(), source)
            }
            Target::Name(name) => {
                let target = context.project_named(transaction, name)?.unwrap_or_else(|| context.target.clone());
                Self::new(context, transaction, target, ProjectSource::ProcessOverride)
            }
            Target::Unknown(error) if error.code() == Code::AmbiguousProject => {
                Err(ambiguity(context, &Connection::of(context).candidates()))
            }
            other => Self::new(context, transaction, other.clone(), ProjectSource::ProcessOverride),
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
        let mut sessions = Vec::new();
        if let Some(id) = given(&asked.session_id) {
            sessions = transaction.sessions_named(&context.principal, id)?;
            if sessions.is_empty() {
                return Err(unknown_session(id).with("available_projects", project_names(context, &transaction)?));
            }
        }
        if let Some(name) = given(&asked.project) {
            return Self::named(context, &transaction, name, asked, need);
        }
        let Some((first_home, _)) = sessions.first() else { return Self::of_caller(context, &transaction) };
        // Several projects may have a session of this id, and the caller's own comes first.
        let own = context.find_space(&transaction, &context.target, Need::Read);
        let is_here = own.is_ok_and(|own| sessions.iter().any(|(home, _)| *home == own.space.id));
        let target = if is_here { context.target.clone() } else { Target::Existing(first_home.clone()) };
        Self::new(context, &transaction, target, ProjectSource::Session)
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

        let mut known = context.project_named(transaction, &name)?;
        if known.is_none() {
            known = context.project_named(transaction, typed)?;
        }
        let overridden = matches!(&context.target, Target::Name(own) if *own == name).then(|| context.target.clone());
        if !asked.is_recovery(context)
            && let Some(target) = known.or(overridden)
        {
            return Self::new(context, transaction, target, ProjectSource::ExplicitOverride);
        }

        Self::among_candidates(context, transaction, &name, asked, need)
    }

    /// Chooses among the projects of a folder that holds several.
    fn among_candidates(
        context: &Context,
        transaction: &Transaction,
        name: &str,
        asked: &Destination,
        need: Need,
    ) -> Result<Self> {
        let is_recovery = asked.is_recovery(context);
        let connection = Connection::of(context);
        let candidates = if context.target.is_ambiguous() { connection.candidates() } else { Vec::new() };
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
                let source = if is_recovery { ProjectSource::ChosenByUser } else { ProjectSource::ExplicitOverride };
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
        let sibling = context.within(self.target.clone(), likely_sibling)?;
        Ok(sibling.map(|sibling| {
            let name = check::preview(&sibling.name, 40);
            let command = sibling.joining(&self.space.space.id);
            format!("This project has no memory, but {name} has. If they are one, the user can run: keepsake {command}")
        }))
    }

    pub fn warning(&self) -> Option<String> {
        (self.source == ProjectSource::Detected(NameSource::InnerRepository))
            .then(|| format!("The working directory is no repository, so the one inside it, {}, was used.", self.name))
    }

    pub fn answer(&self, result: String) -> Envelope {
        Envelope {
            project: self.name.clone(),
            project_source: self.source.as_str().into(),
            project_path: self.path.clone(),
            result,
            warning: self.warning(),
            ..Envelope::default()
        }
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

/// Every space that may hold an observation: the projects, and then the global notes.
pub(super) fn projects_and_global(context: &Context, transaction: &Transaction) -> Result<Vec<StoredSpace>> {
    let mut spaces = projects(context, transaction)?;
    if let Some(global) = global_space(context, transaction)? {
        spaces.push(global);
    }
    Ok(spaces)
}
