//! `hook`: one event from a host. Whatever happens, it exits 0 within a second.

mod event;
mod state;
mod turn;

use std::path::Path;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use clap::Args;
use keepsake_engine::internal::Connection;
use keepsake_engine::{Code, Error, Project, Result};

pub use state::Record;

use crate::app::App;
use crate::hosts::Host;
use crate::output::{self, Outcome};
use crate::settings::Globals;
use event::{Event, Moment};
use state::{Conversation, Held};

/// Each is counted from the start. Git is stopped first, so that no process is left behind.
const FOR_GIT: Duration = Duration::from_millis(450);
const FOR_READING: Duration = Duration::from_millis(350);
const FOR_THE_STORE: Duration = Duration::from_millis(700);
const FOR_EVERYTHING: Duration = Duration::from_millis(850);

#[derive(Args)]
pub struct Hook {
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

impl Hook {
    pub fn run(self, globals: Globals) -> Outcome {
        let (started, home) = (Instant::now(), globals.home().ok());
        let record = move |host: Host, failure: Option<&Error>| {
            failure.into_iter().for_each(|error| output::warn(&output::describe(error)));
            home.iter().for_each(|home| drop(Record::write(home, host, failure)));
        };
        let (finished, outcome) = mpsc::channel();
        let Hook { host, learn } = self;
        // On a thread, so that neither a panic nor an input that never comes can hold up the host.
        drop(std::thread::Builder::new().spawn(move || {
            finished.send(
                Event::read(host, learn, std::io::stdin()).map(|event| (event.host, handle(&globals, &event, started))),
            )
        }));
        match outcome.recv_timeout(FOR_EVERYTHING) {
            Ok(Ok((_, None))) => {}
            Ok(Ok((host, Some(outcome)))) => record(host, outcome.as_ref().err()),
            Ok(Err(error)) => record(host, Some(&error)),
            Err(_) => record(
                host,
                Some(&Error::new(Code::Internal, "the hook gave up before it had read and answered the event")),
            ),
        }
        Ok(())
    }
}

/// Prints the answer. None if the store was not asked.
fn handle(globals: &Globals, event: &Event, started: Instant) -> Option<Result<()>> {
    let config = globals.config();
    if event.moment == Moment::Other || config.as_ref().is_ok_and(|config| config.disables(&event.folder)) {
        drop(output::print(&event.answer("")));
        return None;
    }
    let home = globals.home().ok();
    let (held, conversation) =
        home.as_ref().and_then(|home| Held::open(home, &event.conversation, started + FOR_GIT)).unzip();
    let (mut conversation, mut context) = (conversation.unwrap_or_default(), String::new());
    let outcome = conversation
        .hear(event)
        .then(|| config.and_then(|_| consult(globals, event, started, &mut conversation, &mut context)));

    // With nowhere to note that it was said, it is said only at the start.
    let may_tell =
        event.can_speak() && !conversation.was_told_of_failure && (held.is_some() || event.moment == Moment::Start);
    if let Some(Err(error)) = outcome.as_ref().filter(|_| may_tell) {
        conversation.was_told_of_failure = true;
        context +=
            &format!("Keepsake's memory is not working here: {error}. {} This is said only once.\n", error.next());
    }
    drop(output::print(&event.answer(&context)));
    held.into_iter().for_each(|held| drop(held.save(&conversation)));
    home.iter().filter(|_| event.moment == Moment::End).for_each(|home| state::sweep(home));
    outcome
}

/// What there is to say is kept even if the write that follows does not finish.
fn consult(
    globals: &Globals,
    event: &Event,
    started: Instant,
    conversation: &mut Conversation,
    context: &mut String,
) -> Result<()> {
    let ((spoke, words), (tracked, outcome)) = (mpsc::channel(), mpsc::channel());
    let (globals, event, mut draft) = (globals.clone(), event.clone(), conversation.clone());
    std::thread::Builder::new().spawn(move || {
        let worked = open(globals, &event.folder, started + FOR_GIT).and_then(|app| {
            let said = draft.speak(&app, &event).map(|text| drop(spoke.send((text, draft))));
            turn::track(&app, &event).and(said).and(turn::learn(&app, &event, started + FOR_READING))
        });
        tracked.send(worked)
    })?;
    let outcome = outcome.recv_timeout((started + FOR_THE_STORE).saturating_duration_since(Instant::now()));
    if let Ok(said) = words.try_recv() {
        (*context, *conversation) = said;
    }
    outcome.unwrap_or_else(|_| Err(too_slow()))
}

fn open(globals: Globals, folder: &Path, git_deadline: Instant) -> Result<App> {
    let project = Project::at(folder).map(|project| project.with_deadline(git_deadline));
    Ok(App::new(globals.options()?.hurried(), globals, project, Connection::new(folder.to_owned(), None)))
}
