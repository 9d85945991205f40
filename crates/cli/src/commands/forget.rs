use clap::Args;
use keepsake_engine::internal::preview;
use keepsake_engine::{self as engine, Forgotten, Got};

use crate::app::App;
use crate::output::{Outcome, count, shell_word};

const NAMED_ITEMS: usize = 50;

#[derive(Args)]
pub struct Forget {
    /// Ids, keys of notes, or paths of added files. A path means every version of the file
    #[arg(required = true, value_name = "ID")]
    ids: Vec<String>,
    /// Only show what would be erased
    #[arg(long)]
    dry_run: bool,
}

impl Forget {
    pub fn run(self, app: &App) -> Outcome {
        let forgotten =
            app.run(engine::Forget { ids: self.ids.clone(), dry_run: self.dry_run, ..Default::default() })?;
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
                text += &format!("To erase them for good: {}\n", app.command(&format!("forget {}", ids.join(" "))));
            }
            text + pending_note(forgotten)
        })
    }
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
