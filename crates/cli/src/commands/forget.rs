use clap::Args;
use keepsake_engine::internal::preview;
use keepsake_engine::{self as engine, Forgotten, Got};

use crate::app::App;
use crate::output::{Outcome, count, shell_word};

const NAMED_ITEMS: usize = 50;

#[derive(Args)]
pub struct Forget {
    /// Ids of notes, sources or tasks, keys, or paths of files, folders or transcripts. A file goes with every version
    #[arg(required = true, value_name = "ID")]
    ids: Vec<String>,
    /// Also erase the sources that hold the words of these notes
    #[arg(long)]
    with_sources: bool,
    /// Only show what would be erased
    #[arg(long)]
    dry_run: bool,
}

impl Forget {
    pub fn run(self, app: &App) -> Outcome {
        let (with_sources, dry_run) = (self.with_sources, self.dry_run);
        let forgotten =
            app.run(engine::Forget { ids: self.ids.clone(), with_sources, dry_run, ..Default::default() })?;
        app.show(&forgotten, |forgotten| {
            let (notes, sources) = (&forgotten.record_ids, &forgotten.source_ids);
            let verb = if self.dry_run { "Would erase" } else { "Erased" };
            let mut text = match notes.len() + sources.len() {
                0 => format!("{verb}:\n"),
                _ => format!("{verb} {} and {}:\n", count(notes.len(), "note"), count(sources.len(), "source")),
            };
            for id in sources.iter().chain(notes).take(NAMED_ITEMS) {
                text += &format!("[{id}]{}\n", if self.dry_run { glimpse(app, id) } else { String::new() });
            }
            if let Some(more @ 1..) = (notes.len() + sources.len()).checked_sub(NAMED_ITEMS) {
                text += &format!("and {more} more; --json lists them all.\n");
            }
            text += &working_state(forgotten);
            if self.dry_run {
                let ids: Vec<String> = self.ids.iter().map(|id| shell_word(id)).collect();
                let flag = if with_sources { " --with-sources" } else { "" };
                text +=
                    &format!("To erase them for good: {}\n", app.command(&format!("forget {}{flag}", ids.join(" "))));
            }
            if let holders @ [_, ..] = &forgotten.sources_with_its_words[..] {
                text += "These sources still hold its words:\n";
                text.extend(holders.iter().take(NAMED_ITEMS).map(|id| format!("[{id}]{}\n", glimpse(app, id))));
                let ids: Vec<String> = holders.iter().take(100).map(|id| shell_word(id)).collect();
                text += &format!("To erase them too: {}\n", app.command(&format!("forget {}", ids.join(" "))));
            }
            text + pending_note(forgotten)
        })
    }
}

/// What goes besides notes and sources, one to a line.
pub fn working_state(forgotten: &engine::Forgotten) -> String {
    let kinds = [
        (&forgotten.plan_ids, "an intent or a task of the graph"),
        (&forgotten.task_ids, "a task"),
        (&forgotten.checkpoint_names, "a checkpoint that cites or quotes it"),
        (&forgotten.job_ids, "a helper's job that cites or quotes it"),
        (&forgotten.session_ids, "a conversation's last request, last reply or summary that quotes it"),
    ];
    kinds.iter().flat_map(|(ids, kind)| ids.iter().map(move |id| format!("[{}] {kind}\n", preview(id, 256)))).collect()
}

fn glimpse(app: &App, id: &str) -> String {
    match app.run(engine::Get { id: id.to_owned(), ..Default::default() }) {
        Ok(Got::Record(view)) => format!(" {}", preview(&view.record.content, 80)),
        Ok(Got::Source(source)) => {
            format!(" {}", preview(&format!("{} {}", source.reference.unwrap_or_default(), source.range.text), 80))
        }
        Err(_) => String::new(),
    }
}

pub fn pending_note(forgotten: &Forgotten) -> &'static str {
    match forgotten.erasure_pending {
        true => {
            "Nothing can read it now, but another process holds its bytes on disk. They go when that process ends.\n"
        }
        false => "",
    }
}
