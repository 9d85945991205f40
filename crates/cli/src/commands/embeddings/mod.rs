//! `embeddings`: turning search by meaning on and off.

mod download;
mod known;

use std::path::Path;

use clap::{Args, Subcommand};
use keepsake_engine::internal::MODEL_FILES;
use keepsake_engine::{EmbeddingStatus, Engine, Error, Result};

use crate::app::App;
use crate::config::EmbeddingSettings;
use crate::output::{CommandResult, count};
use crate::progress::DelayedBar;
use crate::settings::StoreLocation;
use crate::setup::FileEdit;
use known::{KNOWN, KnownModel};

#[derive(Subcommand)]
pub enum EmbeddingsCommand {
    /// Get a model, and embed what is stored; run it again to embed what is waiting
    Enable(EnableArgs),
    /// Show the model, and how much is embedded
    Status,
    /// Search by words alone, and delete the vectors
    Disable,
}

#[derive(Args)]
pub struct EnableArgs {
    /// e5, minilm, multilingual, OWNER/NAME on huggingface.co, or a folder [default: the model in use, or e5]
    #[arg(value_name = "MODEL|FOLDER")]
    named: Option<String>,
    /// The same, as a flag
    #[arg(long, conflicts_with = "named", value_name = "MODEL|FOLDER")]
    model: Option<String>,
    /// An OpenAI-compatible API that serves MODEL, such as http://localhost:11434/v1
    #[arg(long, value_name = "URL")]
    endpoint: Option<String>,
    /// The variable that holds that API's key
    #[arg(long, value_name = "NAME", requires = "endpoint")]
    api_key_env: Option<String>,
    /// What the model expects before a question [default: "query: " for e5 models]
    #[arg(long, value_name = "TEXT")]
    question_prefix: Option<String>,
    /// What it expects before a stored text [default: "passage: " for e5 models]
    #[arg(long, value_name = "TEXT")]
    text_prefix: Option<String>,
}

impl EnableArgs {
    fn settings(self, app: &App) -> Result<EmbeddingSettings> {
        let named = self.named.or(self.model);
        let saved = app.globals.config()?.embeddings;
        let mut settings = match (named, self.endpoint, saved) {
            (None, Some(_), _) => return Err(Error::invalid("--endpoint needs the name of the model that it serves")),
            (Some(model), url @ Some(_), _) => EmbeddingSettings::new(model, url, self.api_key_env),
            (None, None, Some(saved)) => saved,
            (Some(folder), None, _) if Path::new(&folder).is_dir() => {
                EmbeddingSettings::new(std::path::absolute(folder)?.display().to_string(), None, None)
            }
            (name, None, _) => {
                EmbeddingSettings::new(repository(name.as_deref().unwrap_or(KNOWN[0].short_name))?, None, None)
            }
        };
        settings.question_prefix = self.question_prefix.or(settings.question_prefix);
        settings.text_prefix = self.text_prefix.or(settings.text_prefix);
        Ok(settings)
    }

    fn run(self, app: &App) -> Result<EmbeddingSettings> {
        let settings = self.settings(app)?;
        let home = app.globals.home()?;
        let embeddings = settings.embeddings(&home).patient();
        if settings.url.is_some() || Path::new(&settings.model).is_absolute() {
            embeddings.check()?;
            return Ok(settings);
        }
        let folder = settings.folder(&home);
        let repository = repository(&settings.model)?;
        let was_whole = MODEL_FILES.iter().all(|name| folder.join(name).is_file());
        download::download(&repository, &folder)?;
        // Where no hash is known, only using a file shows that it is damaged.
        if was_whole && embeddings.check().is_err() {
            std::fs::remove_dir_all(&folder)?;
            download::download(&repository, &folder)?;
        }
        embeddings.check()?;
        Ok(settings)
    }
}

fn repository(name: &str) -> Result<String> {
    for KnownModel { short_name: short, repository: full, .. } in KNOWN {
        let model = full.rsplit('/').next().unwrap_or(full);
        if name.eq_ignore_ascii_case(short) || name.eq_ignore_ascii_case(model) {
            return Ok(full.to_owned());
        }
    }
    let is_part = |part: &str| {
        part.starts_with(char::is_alphanumeric) && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    match name.split_once('/') {
        Some((owner, model)) if is_part(owner) && is_part(model) => Ok(name.to_owned()),
        _ => Err(Error::invalid(format!("{name} is neither a model nor a folder"))
            .with_next("Name e5, minilm, multilingual, OWNER/NAME on huggingface.co, or a folder.")),
    }
}

fn save(app: &App, settings: Option<&EmbeddingSettings>) -> Result<()> {
    let mut edit = FileEdit::of(app.globals.config_file()?)?;
    edit.toml(|document| {
        if let Some(settings) = settings {
            let table = toml_edit::ser::to_document(settings).map_err(|error| Error::invalid(error.to_string()))?;
            document.insert("embeddings", table.into_item());
        } else {
            document.remove("embeddings");
        }
        Ok(())
    })?;
    if edit.has_changes() {
        edit.apply()?;
    }
    Ok(())
}

impl EmbeddingsCommand {
    pub fn run(self, app: &App) -> CommandResult {
        if let StoreLocation::Server(_) = app.globals.store()? {
            let error = Error::new(keepsake_engine::Code::LocalOnly, "a server's operator chooses its embeddings");
            return Err(error.with_next("Run this on the server.").into());
        }
        let settings = match self {
            Self::Status => return app.show(&app.engine.embedding_status()?, |status| describe(app, status)),
            Self::Enable(enable) => Some(enable.run(app)?),
            Self::Disable => None,
        };
        save(app, settings.as_ref())?;
        let bar = DelayedBar::or_lines();
        let home = app.globals.home()?;
        let embeddings = settings.as_ref().map(|settings| settings.embeddings(&home).patient());
        let engine = Engine::open(app.globals.options()?.embeddings(embeddings));
        let mut status = engine.update_embeddings(&|progress| bar.show(progress))?;
        if settings.is_some() {
            let passages = app.call_on(&engine).update_document_embeddings()?;
            status.texts += passages;
            status.embedded += passages;
        }
        drop(bar);
        app.show(&status, |status| {
            describe(app, status) + "Restart any agent or server that is running, so that it follows.\n"
        })
    }
}

fn describe(app: &App, status: &EmbeddingStatus) -> String {
    let enable = app.command("embeddings enable");
    let Some(model) = &status.model else {
        return format!("Embeddings are off, so search goes by words. To turn them on: {enable}\n");
    };
    let rest =
        if status.embedded < status.texts { format!("To embed the rest now: {enable}\n") } else { String::new() };
    format!("Embeddings are on, with {model}: {} of {} embedded.\n{rest}", status.embedded, count(status.texts, "text"))
}
