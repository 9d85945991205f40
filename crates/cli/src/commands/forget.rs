use clap::Args;
use keepsake_engine::internal::{preview, resolve, slashed};
use keepsake_engine::{self as engine, Code, Forgotten, Got};

use crate::app::App;
use crate::output::{Outcome, count, shell_word};

const NAMED_ITEMS: usize = 50;

#[derive(Args)]
pub struct Forget {
    /// Ids, keys of notes, or paths of added files or transcripts. A path means all that was read from it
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
        let forget = |ids| app.run(engine::Forget { ids, with_sources, dry_run, ..Default::default() });
        let forgotten = forget(self.ids.clone()).or_else(|error| match error.code() {
            Code::MemoryNotFound => forget(self.ids.iter().map(|id| full_path(id)).collect()).map_err(|_| error),
            _ => Err(error),
        })?;
        app.show(&forgotten, |forgotten| {
            let (notes, sources) = (&forgotten.record_ids, &forgotten.source_ids);
            let verb = if self.dry_run { "Would erase" } else { "Erased" };
            let mut text = format!("{verb} {} and {}:\n", count(notes.len(), "note"), count(sources.len(), "source"));
            for id in sources.iter().chain(notes).take(NAMED_ITEMS) {
                text += &format!("[{id}]{}\n", if self.dry_run { glimpse(app, id) } else { String::new() });
            }
            if let Some(more @ 1..) = (notes.len() + sources.len()).checked_sub(NAMED_ITEMS) {
                text += &format!("and {more} more; --json lists them all.\n");
            }
            text.extend(forgotten.plan_ids.iter().map(|id| format!("[{id}] an intent or a task of the graph\n")));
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

/// A transcript is known by its full path.
fn full_path(id: &str) -> String {
    let is_path = [".jsonl", ".json", ".ndjson"].iter().any(|kind| id.to_lowercase().ends_with(kind));
    is_path.then(|| resolve(id.as_ref()).ok()).flatten().map_or_else(|| id.to_owned(), |path| slashed(&path))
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
