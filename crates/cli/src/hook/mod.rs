//! `hook`: one event from a host. Whatever happens, it exits 0 within a second.

mod event;
mod prompt;
mod recall;
mod state;
mod turn;

use std::path::Path;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use clap::Args;
use keepsake_engine::internal::Connection;
use keepsake_engine::{Code, Error, Project, Result};

pub use state::HookStatus;

use crate::app::App;
use crate::hosts::Host;
use crate::output::{self, CommandResult};
use crate::settings::Globals;
use event::{HookEvent, HookEventKind};
use state::{ConversationFile, ConversationState};

/// Each is counted from the start. Git is stopped first, so that no process is left behind.
const GIT_LIMIT: Duration = Duration::from_millis(450);
const TRANSCRIPT_LIMIT: Duration = Duration::from_millis(350);
const STORE_LIMIT: Duration = Duration::from_millis(700);
const TOTAL_LIMIT: Duration = Duration::from_millis(850);

#[derive(Args)]
pub struct HookArgs {
    #[arg(ignore_case = true)]
    host: Host,
    /// Also learn from the conversation's transcript
    #[arg(long)]
    learn: bool,
}

fn too_slow() -> Error {
    Error::new(Code::StorageBusy, "the store did not answer in time")
        .with_next("It may be locked by a long write; `keepsake doctor` checks.")
}

fn gave_up() -> Error {
    Error::new(Code::Internal, "the hook gave up before it had read and answered the event")
}

impl HookArgs {
    pub fn run(self, globals: Globals) -> CommandResult {
        let started = Instant::now();
        let home = globals.home().ok();
        let HookArgs { host, learn } = self;
        let (sender, receiver) = mpsc::channel();
        // On a thread, so that neither a panic nor an input that never comes can hold up the host.
        let _ = std::thread::Builder::new().spawn(move || match HookEvent::read(host, learn, std::io::stdin()) {
            Ok(event) => sender.send((event.host, handle(&globals, &event, started))),
            Err(error) => sender.send((host, Some(Err(error)))),
        });
        let (host, outcome) = receiver.recv_timeout(TOTAL_LIMIT).unwrap_or_else(|_| (host, Some(Err(gave_up()))));

        let Some(outcome) = outcome else { return Ok(()) };
        if let Err(error) = &outcome {
            output::warn(&output::describe(error));
        }
        if let Some(home) = &home {
            let _ = HookStatus::write(home, host, outcome.as_ref().err());
        }
        Ok(())
    }
}

/// Prints the answer. None if the store was not asked.
fn handle(globals: &Globals, event: &HookEvent, started: Instant) -> Option<Result<()>> {
    let config = globals.config();
    if event.kind == HookEventKind::Other || config.as_ref().is_ok_and(|config| config.disables(&event.folder)) {
        let _ = output::print(&event.answer(""));
        return None;
    }
    let home = globals.home().ok();
    let opened = home.as_ref().and_then(|home| ConversationFile::open(home, &event.conversation, started + GIT_LIMIT));
    let (file, mut conversation) = match opened {
        Some((file, conversation)) => (Some(file), conversation),
        None => (None, ConversationState::default()),
    };
    let mut context = String::new();
    let mut outcome = None;
    if conversation.observe(event) {
        outcome = Some(config.and_then(|_| ask_store(globals, event, started, &mut conversation, &mut context)));
    }

    // With nowhere to note that it was said, it is said only at the start.
    let may_tell = event.accepts_context()
        && !conversation.was_told_of_failure
        && (file.is_some() || event.kind == HookEventKind::Start);
    if may_tell && let Some(Err(error)) = &outcome {
        conversation.was_told_of_failure = true;
        context +=
            &format!("Keepsake's memory is not working here: {error}. {} This is said only once.\n", error.next());
    }
    let _ = output::print(&event.answer(&context));
    if let Some(file) = file {
        let _ = file.save(&conversation);
    }
    if event.kind == HookEventKind::End
        && let Some(home) = &home
    {
        state::remove_expired(home);
    }
    outcome
}

/// What there is to say is kept even if the write that follows does not finish.
fn ask_store(
    globals: &Globals,
    event: &HookEvent,
    started: Instant,
    conversation: &mut ConversationState,
    context: &mut String,
) -> Result<()> {
    let (context_sender, context_receiver) = mpsc::channel();
    let (outcome_sender, outcome_receiver) = mpsc::channel();
    let globals = globals.clone();
    let event = event.clone();
    let mut updated = conversation.clone();
    let work = move || {
        let app = open(globals, &event.folder, started + GIT_LIMIT)?;
        let read = match updated.context_for(&app, &event) {
            Ok(text) => {
                let _ = context_sender.send((text, updated));
                Ok(())
            }
            Err(error) => Err(error),
        };
        // Each step runs even if an earlier one failed.
        let tracked = turn::track(&app, &event);
        let learned = turn::learn(&app, &event, started + TRANSCRIPT_LIMIT);
        tracked.and(read).and(learned)
    };
    std::thread::Builder::new().spawn(move || outcome_sender.send(work()))?;
    let outcome = outcome_receiver.recv_timeout((started + STORE_LIMIT).saturating_duration_since(Instant::now()));
    if let Ok((text, updated)) = context_receiver.try_recv() {
        *context = text;
        *conversation = updated;
    }
    outcome.unwrap_or_else(|_| Err(too_slow()))
}

fn open(globals: Globals, folder: &Path, git_deadline: Instant) -> Result<App> {
    let project = Project::at(folder).map(|project| project.with_deadline(git_deadline));
    Ok(App::new(globals.options()?.under_deadline(), globals, project, Connection::new(folder.to_owned(), None)))
}
