//! An event's work in the store. It is done on a thread, and whatever is finished in time counts.

use std::sync::mpsc::{self, Sender};
use std::time::Instant;

use keepsake_engine::internal::{Connection, SpaceAccess};
use keepsake_engine::{Code, Error, Learn, Project, Result, TrackSession};

use super::event::HookEvent;
use super::{GIT_LIMIT, STORE_LIMIT, TRANSCRIPT_LIMIT, Told};
use crate::activity::{ConversationState, unsaved};
use crate::app::App;
use crate::environment::machine;
use crate::hosts::Host;
use crate::settings::Globals;

pub struct Work {
    pub globals: Globals,
    pub event: HookEvent,
    pub conversation: ConversationState,
    pub step: Option<TrackSession>,
    pub learns: bool,
    pub started: Instant,
}

/// How each part fared. One that did not finish has failed for lack of time.
pub struct Outcome {
    pub told: Vec<Told>,
    pub conversation: ConversationState,
    pub read: Result<()>,
    pub tracked: Result<()>,
    pub learned: Result<()>,
}

enum Progress {
    Read(Vec<Told>, ConversationState, Result<()>),
    Tracked(Result<()>),
    Learned(Result<()>),
}

fn too_slow() -> Result<()> {
    Err(Error::new(Code::StorageBusy, "the store did not answer in time")
        .with_next("If a long write has locked it, it will answer again once that ends."))
}

/// Nothing is broken when a caller who may only read is refused a write.
fn unless_read_only(app: &App, written: Result<()>) -> Result<()> {
    let is_refused =
        written.as_ref().is_err_and(|error| matches!(error.code(), Code::SpaceNotFound | Code::ScopeRequired));
    let may_only_read = || app.call().trusting_name().run(SpaceAccess {}).is_ok_and(|access| !access.may_write);
    if is_refused && may_only_read() { Ok(()) } else { written }
}

impl Work {
    pub fn run(self) -> Outcome {
        let deadline = self.started + STORE_LIMIT;
        let mut outcome = Outcome {
            told: Vec::new(),
            conversation: self.conversation.clone(),
            read: too_slow(),
            tracked: too_slow(),
            learned: too_slow(),
        };
        let (sender, receiver) = mpsc::channel();
        let _ = std::thread::Builder::new().spawn(move || self.perform(&sender));
        while let Ok(progress) = receiver.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
            match progress {
                Progress::Read(told, conversation, read) => outcome = Outcome { told, conversation, read, ..outcome },
                Progress::Tracked(tracked) => outcome.tracked = tracked,
                Progress::Learned(learned) => return Outcome { learned, ..outcome },
            }
        }
        outcome
    }

    /// Each part runs even if an earlier one failed.
    fn perform(self, progress: &Sender<Progress>) {
        let app = self.open();
        let app = || app.as_ref().map_err(Error::clone);
        let mut told = Vec::new();
        let mut conversation = self.conversation.clone();
        let read = app().and_then(|app| conversation.tell(app, &self.event, &mut told));
        let _ = progress.send(Progress::Read(told, conversation, read));
        let _ = progress.send(Progress::Tracked(app().and_then(|app| unless_read_only(app, self.track(app)))));
        let _ = progress.send(Progress::Learned(app().and_then(|app| unless_read_only(app, self.learn(app)))));
    }

    fn open(&self) -> Result<App> {
        let folder = &self.event.folder;
        let project = Project::at(folder).map(|project| project.with_deadline(self.started + GIT_LIMIT));
        let options = self.globals.options()?.under_deadline();
        Ok(App::new(options, self.globals.clone(), project, Connection::new(folder.clone(), None)))
    }

    fn track(&self, app: &App) -> Result<()> {
        unsaved::deliver(app)?;
        if let Some(step) = self.step.clone() {
            app.call().trusting_name().run(step)?;
        }
        Ok(())
    }

    fn learn(&self, app: &App) -> Result<()> {
        let HookEvent { host, transcript, conversation, .. } = &self.event;
        let paths = match machine() {
            _ if !self.learns => Vec::new(),
            Some(machine) if *host == Host::Opencode => machine.databases_of(host.name()),
            _ => Vec::from_iter(transcript.is_file().then(|| transcript.clone())),
        };
        if paths.is_empty() {
            return Ok(());
        }
        let learn = Learn {
            paths,
            approve: app.globals.config()?.learn.approve,
            conversation: Some(conversation.clone()),
            deadline: Some(self.started + TRANSCRIPT_LIMIT),
            ..Learn::default()
        };
        match app.call().trusting_name().run(learn) {
            // The host has written no message yet.
            Err(error) if error.code() == Code::InvalidFile => Ok(()),
            outcome => outcome.map(drop),
        }
    }
}
