//! `hook`: one event from a host. Whatever happens, it exits 0 within a second.

mod event;
mod prompt;
mod recall;
mod turn;
mod work;

use std::sync::mpsc;
use std::time::{Duration, Instant};

use clap::Args;
use keepsake_engine::{Code, Error, Given, Result};

use crate::activity::{ConversationFile, ConversationState, HostActivity, unsaved};
use crate::hosts::Host;
use crate::output::{self, CommandResult};
use crate::settings::Globals;
use crate::wiring::Layout;
use event::{HookEvent, HookEventKind};
use work::{Outcome, Work};

/// Each is counted from the start. Git is stopped first, so that no process is left behind.
const GIT_LIMIT: Duration = Duration::from_millis(450);
const TRANSCRIPT_LIMIT: Duration = Duration::from_millis(350);
const STORE_LIMIT: Duration = Duration::from_millis(700);
const TOTAL_LIMIT: Duration = Duration::from_millis(850);

#[derive(Args, Clone, Copy)]
pub struct HookArgs {
    #[arg(ignore_case = true)]
    host: Host,
    /// Also learn from the conversation's transcript [default: as `setup` chose]
    #[arg(long)]
    learn: bool,
    /// Do nothing if `setup` has given the host hooks of its own
    #[arg(long)]
    plugin: bool,
}

/// Something that the agent is told.
struct Told {
    text: String,
    given: Given,
}

fn gave_up() -> Error {
    Error::new(Code::Internal, "the hook gave up before it had read and answered the event")
}

impl HookArgs {
    pub fn run(self, globals: Globals) -> CommandResult {
        let started = Instant::now();
        let home = globals.home().ok();
        let (sender, receiver) = mpsc::channel();
        // On a thread, so that neither a panic nor an input that never comes can hold up the host.
        let _ = std::thread::Builder::new().spawn(move || match HookEvent::read(self.host, std::io::stdin()) {
            Ok(event) if self.plugin && Layout::of(event.host).is_ok_and(|layout| layout.has_own_hooks()) => {
                let _ = output::print(&event.answer(""));
                sender.send(None)
            }
            Ok(event) => sender.send(Some((event.host, self.handle(globals.of_host(event.host), event, started)))),
            Err(error) => sender.send(Some((self.host, Some(Err(error))))),
        });
        let handled = receiver.recv_timeout(TOTAL_LIMIT).unwrap_or_else(|_| Some((self.host, Some(Err(gave_up())))));
        let Some((host, outcome)) = handled else { return Ok(()) };
        if let Some(Err(error)) = &outcome {
            output::warn(&output::describe(error));
        }
        if let Some(home) = &home {
            HostActivity::note_hook(home, host, outcome.as_ref());
        }
        Ok(())
    }

    /// Prints the answer. None if the store was not asked.
    fn handle(self, globals: Globals, event: HookEvent, started: Instant) -> Option<Result<()>> {
        // A file that cannot be read is reported once the store is opened.
        let config = globals.config().unwrap_or_default();
        if event.kind == HookEventKind::Other || config.disables(&event.folder) {
            let _ = output::print(&event.answer(""));
            return None;
        }
        let home = globals.home().ok();
        let opened = home.and_then(|home| ConversationFile::open(&home, &event.conversation, started + GIT_LIMIT));
        let (file, conversation) = opened.unzip();
        let mut conversation: ConversationState = conversation.unwrap_or_default();
        conversation.observe(&event);
        let step = conversation.step(&event);
        // A turn is whole once it is answered.
        let learns = (self.learn || config.host(event.host).learn)
            && matches!(event.kind, HookEventKind::Reply(_) | HookEventKind::End);

        let mut context = String::new();
        let mut result = None;
        if step.is_some() || learns || conversation.has_something_for(&event) {
            let work = Work {
                globals: globals.clone(),
                event: event.clone(),
                conversation,
                step: step.clone(),
                learns,
                started,
            };
            let Outcome { told, conversation: updated, read, tracked, learned } = work.run();
            conversation = updated;
            context = told.iter().map(|part| part.text.as_str()).collect::<Vec<_>>().join("\n");
            for part in &told {
                let _ = globals.given().map(|log| log.add(&conversation.id, &part.given));
            }
            let is_kept = tracked.as_ref().is_err_and(unsaved::is_passing)
                && step.is_none_or(|step| unsaved::keep(&globals, &event.folder, step).is_ok());
            // What mends itself is no concern of the agent's.
            let lasting = read.as_ref().err().filter(|error| error.code() != Code::IndexBehind);
            let lasting = lasting.or(tracked.as_ref().err().filter(|_| !is_kept));
            // With nowhere to note that it was said, it is said only at the start.
            let may_tell = event.accepts_context() && (file.is_some() || event.kind == HookEventKind::Start);
            if let Some(error) = lasting
                && may_tell
                && !std::mem::replace(&mut conversation.was_told_of_failure, true)
            {
                let next = error.next();
                context += &format!("Keepsake's memory is not working here: {error}. {next} This is said only once.\n");
            }
            result = Some(tracked.and(read).and(learned));
        }
        let _ = output::print(&event.answer(&context));
        if let Some(file) = file {
            let _ = file.save(&conversation);
        }
        result
    }
}
