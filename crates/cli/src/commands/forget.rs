use clap::Args;
use keepsake_engine::internal::preview;
use keepsake_engine::{self as engine, Forgotten, Got};

use super::share::document_left;
use crate::activity::unsaved;
use crate::app::App;
use crate::output::{CommandResult, count, shell_word};

const NAMED_ITEMS: usize = 50;

#[derive(Args)]
pub struct ForgetArgs {
    /// Ids of notes, sources, conversations or tasks, keys, or paths of files, folders or transcripts. A file goes with every version
    #[arg(required = true, value_name = "ID")]
    ids: Vec<String>,
    /// Also erase the sources that hold the words of these notes
    #[arg(long)]
    with_sources: bool,
    /// Only show what would be erased
    #[arg(long)]
    dry_run: bool,
}

impl ForgetArgs {
    pub fn run(self, app: &App) -> CommandResult {
        unsaved::deliver(app)?;
        let documents: String = self.ids.iter().take(NAMED_ITEMS).map(|id| document_left(app, id)).collect();
        let forgotten = app.run(engine::Forget {
            ids: self.ids.clone(),
            with_sources: self.with_sources,
            dry_run: self.dry_run,
            ..Default::default()
        })?;
        app.show(&forgotten, |forgotten| self.describe(app, forgotten) + &documents)
    }

    fn describe(&self, app: &App, forgotten: &Forgotten) -> String {
        let notes = &forgotten.record_ids;
        let sources = &forgotten.source_ids;
        let total = notes.len() + sources.len();
        let verb = if self.dry_run { "Would erase" } else { "Erased" };
        let mut text = match total {
            0 => format!("{verb}:\n"),
            _ => format!("{verb} {} and {}:\n", count(notes.len(), "note"), count(sources.len(), "source")),
        };
        for id in sources.iter().chain(notes).take(NAMED_ITEMS) {
            text += &format!("[{id}]{}\n", if self.dry_run { item_preview(app, id) } else { String::new() });
        }
        if total > NAMED_ITEMS {
            text += &format!("and {} more; --json lists them all.\n", total - NAMED_ITEMS);
        }
        text += &working_state(forgotten);
        if self.dry_run {
            let ids: Vec<String> = self.ids.iter().map(|id| shell_word(id)).collect();
            let flag = if self.with_sources { " --with-sources" } else { "" };
            text += &format!("To erase them for good: {}\n", app.command(&format!("forget {}{flag}", ids.join(" "))));
        }
        let holders = &forgotten.sources_with_its_words;
        if !holders.is_empty() {
            text += "These sources still hold its words:\n";
            for id in holders.iter().take(NAMED_ITEMS) {
                text += &format!("[{id}]{}\n", item_preview(app, id));
            }
            let ids: Vec<String> = holders.iter().take(100).map(|id| shell_word(id)).collect();
            text += &format!("To erase them too: {}\n", app.command(&format!("forget {}", ids.join(" "))));
        }
        text + pending_note(forgotten)
    }
}

/// What goes besides notes and sources, one to a line.
pub fn working_state(forgotten: &engine::Forgotten) -> String {
    let kinds = [
        (&forgotten.plan_ids, "an intent or a task of the graph"),
        (&forgotten.task_ids, "a task"),
        (&forgotten.checkpoint_names, "a checkpoint that cites or quotes it"),
        (&forgotten.job_ids, "a helper's job that cites or quotes it"),
        (&forgotten.conversation_ids, "a conversation, with all that was done in it"),
        (&forgotten.session_ids, "a conversation's title, last request, last reply or summary that quotes it"),
    ];
    let mut text = String::new();
    for (ids, kind) in kinds {
        for id in ids {
            text += &format!("[{}] {kind}\n", preview(id, 256));
        }
    }
    text
}

fn item_preview(app: &App, id: &str) -> String {
    match app.run(engine::Get { id: id.to_owned(), ..Default::default() }) {
        Ok(Got::Record(view)) => format!(" {}", preview(&view.record.content, 80)),
        Ok(Got::Source(source)) => {
            format!(" {}", preview(&format!("{} {}", source.reference.unwrap_or_default(), source.range.text), 80))
        }
        Ok(Got::Conversation(_)) | Err(_) => String::new(),
    }
}

pub fn pending_note(forgotten: &Forgotten) -> &'static str {
    if forgotten.erasure_pending {
        "Nothing can read it now, but another process holds its bytes on disk. They go when that process ends.\n"
    } else {
        ""
    }
}
