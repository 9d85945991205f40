//! The `mem_` tools through a server. The server keeps nothing between calls, so the connection travels with each.
//!
//! The server cannot see the client's files. When it needs them it answers with questions and writes nothing, and the
//! client sends the call again with the answers.

use std::path::PathBuf;
use std::sync::Arc;

use keepsake_model::{Code, Error, FilePin, Result, Scope, check, json};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::connection::{Connection, State};
use super::place::TOKEN_LIFETIME;
use super::save::pins_in_tree;
use super::sessions::ask_for_directory;
use crate::call::Context;
use crate::operation::{Perform, descriptor};
use crate::parse::parse;
use crate::remote::Remote;
use crate::spaces::ProjectCard;
use crate::{Project, Request, Target, engram_operations};

/// Notes can change between the rounds, and bring new questions.
const ROUNDS: usize = 4;

#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum FileQuestion {
    Pin { files: Vec<String>, earlier: Vec<FilePin>, content: String },
    Judge(Vec<FilePin>),
}

/// What a server knows of its client's machine, for one call.
pub(super) struct Visitor {
    /// The projects that make the client's folder ambiguous.
    pub candidates: Vec<ProjectCard>,
    answers: Vec<(FileQuestion, Value)>,
    unanswered: parking_lot::Mutex<Vec<FileQuestion>>,
}

impl Context<'_> {
    pub(crate) fn has_visitor(&self) -> bool {
        self.connection.as_ref().is_some_and(|connection| connection.visitor.is_some())
    }

    /// None until the client has answered.
    pub(crate) fn ask_visitor<T: DeserializeOwned>(&self, question: FileQuestion) -> Option<T> {
        let visitor = self.connection.as_ref()?.visitor.as_ref()?;
        let answer = visitor.answers.iter().find(|(asked, _)| *asked == question);
        visitor.unanswered.lock().extend(answer.is_none().then_some(question));
        T::deserialize(&answer?.1).ok()
    }
}

/// Runs one `mem_` tool for a client.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct RelayEngram {
    operation: String,
    input: Option<Map<String, Value>>,
    id: String,
    host_session: Option<String>,
    folder: String,
    state: State,
    candidates: Vec<ProjectCard>,
    answers: Vec<(FileQuestion, Value)>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Outcome {
    Done { result: Value, state: State },
    Questions(Vec<FileQuestion>),
}

impl Perform for RelayEngram {
    type Output = Outcome;

    fn perform(self, context: &Context) -> Result<Outcome> {
        let Self { operation, input, id, host_session, folder, state, candidates, answers } = self;
        check::text("a connection's id", &id, check::ID_BYTES)?;
        check::count("answers", &answers, 0..=1000)?;
        check::count("sessions", &state.started, 0..=1000)?;
        let row = descriptor(engram_operations(), &operation, Code::OperationNotFound)?;
        let mut call = context.unkeyed();
        if !candidates.is_empty() {
            call.target = Target::Unknown(Error::new(Code::AmbiguousProject, "this folder holds several projects"));
        }
        let visitor = Some(Visitor { candidates, answers, unanswered: Default::default() });
        let connection = Arc::new(Connection { folder: folder.into(), host_session, id, state: state.into(), visitor });
        let reply = call.through(Arc::clone(&connection)).request_of(row, Request { input, ..Request::default() });

        let questions: Vec<_> =
            connection.visitor.iter().flat_map(|visitor| visitor.unanswered.lock().clone()).collect();
        if !questions.is_empty() && (reply.is_err() || row.scope == Some(Scope::Read)) {
            return Ok(Outcome::Questions(questions));
        }
        Ok(Outcome::Done { result: reply?.result, state: connection.state().clone() })
    }
}

fn answer(context: &Context, question: &FileQuestion) -> Result<Value> {
    Ok(match question {
        FileQuestion::Pin { files, earlier, content } => json::value(&pins_in_tree(context, files, earlier, content)?),
        FileQuestion::Judge(pins) => {
            json::value(&context.worktree().map(|tree| tree.judge_pins(pins)).unwrap_or_default())
        }
    })
}

impl Remote {
    pub(crate) fn run_engram(&self, context: &Context, operation: &str, input: Value) -> Result<Value> {
        let (connection, mut call) = (context.connection(), context.unkeyed());
        if let Some(directory) = input["directory"].as_str().filter(|directory| !directory.trim().is_empty())
            && !matches!(call.target, Target::Name(_) | Target::Existing(_))
        {
            let folder: PathBuf = connection.folder.join(directory.trim());
            call.target = Target::Project(Arc::new(Project::at(&folder).map_err(ask_for_directory)?));
        }
        let is_ambiguous = matches!(&call.target, Target::Unknown(error) if error.code() == Code::AmbiguousProject);
        let candidates = if is_ambiguous { connection.candidates() } else { Vec::new() };
        let mut relayed = RelayEngram {
            operation: operation.to_owned(),
            input: input.as_object().cloned(),
            id: connection.id.clone(),
            host_session: connection.host_session.clone(),
            folder: connection.folder.display().to_string(),
            state: connection.state().clone(),
            candidates: candidates.iter().map(Project::card).collect(),
            answers: Vec::new(),
        };
        let keep_token = |error: &Error| {
            let token =
                error.details().find(|(field, _)| *field == "recovery_token").and_then(|(_, token)| token.as_str());
            let expiry = context.engine.now() + TOKEN_LIFETIME;
            connection.state().recovery_tokens.extend(token.map(|token| (token.to_owned(), expiry)));
        };
        for _ in 0..ROUNDS {
            match parse(
                self.send(&Context::bare(&call), "relay_engram", json::value(&relayed)).inspect_err(keep_token)?,
            )? {
                Outcome::Done { result, state } => {
                    *connection.state() = state;
                    return Ok(result);
                }
                Outcome::Questions(questions) => {
                    for question in questions {
                        let answer = answer(context, &question)?;
                        relayed.answers.push((question, answer));
                    }
                }
            }
        }
        Err(Error::new(Code::ServerFailed, "the server went on asking about this machine's files"))
    }
}
