//! The one way to a server that holds the store: an operation goes out whole, and its result comes back.
//!
//! A server cannot see its client's files. An operation that needs them leaves questions, and no write commits while
//! any is open. The client then sends the operation again, with the answers.

use std::collections::BTreeMap;
use std::sync::Arc;

use keepsake_model::{Code, Error, FilePin, FilePremise, Result, json};
use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::core::context::Context;
use crate::core::operation::{Descriptor, Reply};
use crate::core::place::{CallerFiles, Project, WrittenLines};
use crate::support::parse::parse;

/// A server in place of a store.
pub(crate) trait Relay: Send + Sync {
    fn send(&self, context: &Context, operation: &'static Descriptor, input: Value) -> Result<Reply>;
}

/// A call to one of the methods of [`CallerFiles`].
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum FileQuestion {
    Pin { places: Vec<String>, note: String },
    PinAgain { pins: Vec<FilePin>, note: String },
    Follow { pins: Vec<FilePin> },
    FollowFiles { pins: Vec<FilePin> },
    PinMentions { text: String, note: String },
    InstructionsHolding { suspects: Vec<String> },
    JudgePins { pins: Vec<FilePin>, note: String },
    JudgeWritten { files: Vec<WrittenLines> },
    JudgePassage { path: String, passage: String },
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct FileAnswer {
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pins: Vec<FilePin>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    premises: Vec<FilePremise>,
}

/// By the digest of each question.
pub(crate) type FileAnswers = BTreeMap<String, FileAnswer>;

impl FileQuestion {
    pub fn digest(&self) -> String {
        json::fingerprint(self, 12)
    }

    pub fn answer(&self, files: &dyn CallerFiles) -> Result<FileAnswer> {
        let mut answer = FileAnswer::default();
        match self {
            FileQuestion::Pin { places, note } => answer.pins = files.pin(places, note)?,
            FileQuestion::PinAgain { pins, note } => answer.pins = files.pin_again(pins, note),
            FileQuestion::Follow { pins } => answer.pins = files.follow(pins),
            FileQuestion::FollowFiles { pins } => answer.pins = files.follow_files(pins),
            FileQuestion::PinMentions { text, note } => answer.pins = files.pin_mentions(text, note),
            FileQuestion::InstructionsHolding { suspects } => {
                // A server learns nothing of a file that git ignores.
                answer.pins = files.instructions_holding(suspects);
                let is_readable = |file: &FilePremise| !file.state.has_changed();
                answer.pins.retain(|pin| files.judge_pins(std::slice::from_ref(pin), "").iter().all(is_readable));
            }
            FileQuestion::JudgePins { pins, note } => answer.premises = files.judge_pins(pins, note),
            FileQuestion::JudgeWritten { files: written } => answer.premises = files.judge_written(written),
            FileQuestion::JudgePassage { path, passage } => answer.premises = files.judge_passage(path, passage),
        }
        Ok(answer)
    }
}

/// What a server knows of its client's machine, for one round of one call.
pub(crate) struct RemoteClient {
    /// The project in effect there, if the client is in one.
    project: Option<Arc<Project>>,
    answers: FileAnswers,
    open_questions: Mutex<BTreeMap<String, FileQuestion>>,
}

impl RemoteClient {
    pub fn new(project: Option<Arc<Project>>, answers: FileAnswers) -> Self {
        Self { project, answers, open_questions: Mutex::default() }
    }

    pub fn files(&self) -> Option<RemoteFiles<'_>> {
        Some(RemoteFiles { client: self, project: self.project.as_ref()? })
    }

    pub fn has_open_questions(&self) -> bool {
        !self.open_questions.lock().is_empty()
    }

    pub fn take_open_questions(&self) -> Vec<FileQuestion> {
        std::mem::take(&mut *self.open_questions.lock()).into_values().collect()
    }

    /// Empty until the client has answered, so that the operation goes on and asks the rest in the same round.
    fn ask(&self, question: FileQuestion) -> FileAnswer {
        let digest = question.digest();
        if let Some(answer) = self.answers.get(&digest) {
            return answer.clone();
        }
        self.open_questions.lock().insert(digest, question);
        FileAnswer::default()
    }
}

pub(crate) struct RemoteFiles<'a> {
    client: &'a RemoteClient,
    project: &'a Project,
}

impl CallerFiles for RemoteFiles<'_> {
    fn project(&self) -> &Project {
        self.project
    }

    fn pin(&self, places: &[String], note: &str) -> Result<Vec<FilePin>> {
        Ok(self.client.ask(FileQuestion::Pin { places: places.to_vec(), note: note.to_owned() }).pins)
    }

    fn pin_again(&self, pins: &[FilePin], note: &str) -> Vec<FilePin> {
        self.client.ask(FileQuestion::PinAgain { pins: pins.to_vec(), note: note.to_owned() }).pins
    }

    fn follow(&self, pins: &[FilePin]) -> Vec<FilePin> {
        self.client.ask(FileQuestion::Follow { pins: pins.to_vec() }).pins
    }

    fn follow_files(&self, pins: &[FilePin]) -> Vec<FilePin> {
        self.client.ask(FileQuestion::FollowFiles { pins: pins.to_vec() }).pins
    }

    fn pin_mentions(&self, text: &str, note: &str) -> Vec<FilePin> {
        self.client.ask(FileQuestion::PinMentions { text: text.to_owned(), note: note.to_owned() }).pins
    }

    fn instructions_holding(&self, suspects: &[String]) -> Vec<FilePin> {
        self.client.ask(FileQuestion::InstructionsHolding { suspects: suspects.to_vec() }).pins
    }

    fn judge_pins(&self, pins: &[FilePin], note: &str) -> Vec<FilePremise> {
        self.client.ask(FileQuestion::JudgePins { pins: pins.to_vec(), note: note.to_owned() }).premises
    }

    fn judge_written(&self, files: &[WrittenLines]) -> Vec<FilePremise> {
        self.client.ask(FileQuestion::JudgeWritten { files: files.to_vec() }).premises
    }

    fn judge_passage(&self, path: &str, passage: &str) -> Vec<FilePremise> {
        self.client.ask(FileQuestion::JudgePassage { path: path.to_owned(), passage: passage.to_owned() }).premises
    }
}

/// As [`parse`], for what a server sent.
pub(crate) fn parse_reply<T: DeserializeOwned>(reply: Value) -> Result<T> {
    parse(reply).map_err(|error| Error::new(Code::ServerFailed, format!("the server's reply cannot be read: {error}")))
}
