//! The model that embeds text: in process, or behind an endpoint.

use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use keepsake_embed::{Encoder, MODEL_FILES, Pooling, Quantised};
use keepsake_model::{Code, Error, Result, json};
use keepsake_search::MOST_DIMENSIONS;
use parking_lot::Mutex;

use super::endpoint::{TEXTS_PER_REQUEST, request_embeddings};
use crate::support::web::{Endpoint, ModelEndpoint};

/// After a failure, searches go by words for this long before the model is tried again.
pub(super) const RETRY_AFTER: Duration = Duration::from_secs(15);
const ENDPOINT_TIMEOUT: Duration = Duration::from_secs(60);
const QUESTION_TIMEOUT: Duration = Duration::from_secs(10);
/// For each request. Rate limits are usually counted by the minute.
const PATIENCE: Duration = Duration::from_secs(300);

/// Plain statements on scattered subjects. Their mean shows how alike the model finds texts that share nothing.
pub const BACKGROUND: [&str; 8] = [
    "The meeting was moved.",
    "This returns a list of values.",
    "We walked along the river.",
    "The results are shown in the second table.",
    "Prices rose slightly over the last year.",
    "Change the setting and save the file.",
    "She said that it was a good idea.",
    "The system has several parts that work together.",
];

#[derive(Clone, Debug)]
enum ModelLocation {
    Folder(PathBuf),
    Endpoint(ModelEndpoint),
}

/// A model with which to search by meaning. See [`Options::embeddings`](crate::Options::embeddings).
#[derive(Clone, Debug)]
pub struct Embeddings {
    location: ModelLocation,
    name: String,
    question_prefix: String,
    text_prefix: String,
    patience: Duration,
}

impl Embeddings {
    /// A BERT model that runs in process: `config.json`, `tokenizer.json` and `model.safetensors`.
    pub fn in_folder(folder: impl Into<PathBuf>) -> Self {
        let folder = folder.into();
        Self::new(folder.file_name().unwrap_or_default().to_string_lossy().into_owned(), ModelLocation::Folder(folder))
    }

    /// A model behind an OpenAI-compatible API, whose `url` usually ends in `/v1`. Stored text is sent to it.
    pub fn at_endpoint(url: impl Into<Endpoint>, model: &str, api_key: Option<String>) -> Self {
        let endpoint = url.into();
        Self::new(
            format!("{model} at {}", endpoint.url),
            ModelLocation::Endpoint(ModelEndpoint::new(endpoint, model, api_key, ENDPOINT_TIMEOUT)),
        )
    }

    fn new(name: String, location: ModelLocation) -> Self {
        Self { location, name, question_prefix: String::new(), text_prefix: String::new(), patience: Duration::ZERO }
    }

    /// What the model was trained to see before a question, and before a stored text.
    pub fn with_prefixes(self, question: &str, text: &str) -> Self {
        Self { question_prefix: question.to_owned(), text_prefix: text.to_owned(), ..self }
    }

    /// Waits out an endpoint's rate limit, for up to five minutes at a time. For an engine that only embeds a backlog.
    pub fn patient(self) -> Self {
        Self { patience: PATIENCE, ..self }
    }

    /// Fails unless the model works.
    pub fn check(&self) -> Result<()> {
        EmbeddingModel::new(self.clone()).background()?;
        Ok(())
    }
}

pub(crate) struct EmbeddingModel {
    settings: Embeddings,
    tag: OnceLock<String>,
    encoder: Mutex<Option<Arc<Encoder>>>,
    background: OnceLock<Quantised>,
    failure: Mutex<Option<(Instant, Error)>>,
}

impl EmbeddingModel {
    pub fn new(settings: Embeddings) -> Self {
        Self {
            settings,
            tag: OnceLock::new(),
            encoder: Mutex::default(),
            background: OnceLock::new(),
            failure: Mutex::default(),
        }
    }

    pub fn name(&self) -> &str {
        &self.settings.name
    }

    /// Differs between models whose vectors must not be mixed.
    pub fn tag(&self) -> Result<&str> {
        if let Some(tag) = self.tag.get() {
            return Ok(tag);
        }
        let Embeddings { location, name, text_prefix, .. } = &self.settings;
        let identity = match location {
            ModelLocation::Endpoint(_) => name.clone().into_bytes(),
            ModelLocation::Folder(folder) => {
                let mut sample = sample_of_weights(folder.join(MODEL_FILES[2]))?;
                sample.extend((Pooling::of(folder)? == Pooling::First).then_some(1));
                sample
            }
        };
        Ok(self.tag.get_or_init(|| json::fingerprint(&(hex::encode(identity), text_prefix), 8)))
    }

    pub fn question(&self, question: &str) -> Result<Quantised> {
        let vectors = self.embed(&self.settings.question_prefix, &[question], QUESTION_TIMEOUT)?;
        Ok(Quantised::new(&vectors.concat()))
    }

    /// If the model fails part of the way, this gives the first few vectors, and the next call gives the error.
    pub fn texts(&self, texts: &[String]) -> Result<Vec<Quantised>> {
        let vectors = self.embed(&self.settings.text_prefix, texts, ENDPOINT_TIMEOUT)?;
        Ok(vectors.iter().map(|vector| Quantised::new(vector)).collect())
    }

    pub fn background(&self) -> Result<&Quantised> {
        if let Some(background) = self.background.get() {
            return Ok(background);
        }
        let vectors = self.texts(&BACKGROUND.map(str::to_owned))?;
        Ok(self.background.get_or_init(|| Quantised::mean(&vectors)))
    }

    fn embed(&self, prefix: &str, texts: &[impl AsRef<str>], timeout: Duration) -> Result<Vec<Vec<f32>>> {
        if let Some((_, error)) = self.failure.lock().as_ref().filter(|(at, _)| at.elapsed() < RETRY_AFTER) {
            return Err(error.clone());
        }
        let texts: Vec<String> = texts.iter().map(|text| format!("{prefix}{}", text.as_ref())).collect();
        let at_once = match self.settings.location {
            ModelLocation::Folder(_) => usize::MAX,
            ModelLocation::Endpoint(_) => TEXTS_PER_REQUEST,
        };
        let mut vectors = Vec::new();
        for chunk in texts.chunks(at_once) {
            match self.run(chunk, timeout) {
                Ok(more) => vectors.extend(more),
                Err(error) => {
                    *self.failure.lock() = Some((Instant::now(), error.clone()));
                    return if vectors.is_empty() { Err(error) } else { Ok(vectors) };
                }
            }
        }
        Ok(vectors)
    }

    fn run(&self, texts: &[String], timeout: Duration) -> Result<Vec<Vec<f32>>> {
        let vectors = match &self.settings.location {
            ModelLocation::Folder(folder) => self.encoder(folder)?.embed(texts)?,
            ModelLocation::Endpoint(endpoint) => {
                request_embeddings(&endpoint.within(timeout), texts, self.settings.patience)?
            }
        };
        let known = self.background.get().map(|background| background.view().bytes.len());
        let size = known.or(vectors.first().map(Vec::len)).unwrap_or(1);
        let is_sound = |vector: &Vec<f32>| vector.len() == size && vector.iter().all(|value| value.is_finite());
        if vectors.len() != texts.len() || !(1..=MOST_DIMENSIONS).contains(&size) || !vectors.iter().all(is_sound) {
            return Err(Error::new(Code::ModelFailed, "the model did not give a vector of one size for each text"));
        }
        Ok(vectors)
    }

    fn encoder(&self, folder: &Path) -> Result<Arc<Encoder>> {
        let mut loaded = self.encoder.lock();
        if let Some(encoder) = &*loaded {
            return Ok(Arc::clone(encoder));
        }
        let encoder = Arc::new(Encoder::load(folder)?);
        *loaded = Some(Arc::clone(&encoder));
        Ok(encoder)
    }
}

/// A kilobyte from each of 16 places. Hashing it all would take longer than the search.
fn sample_of_weights(path: PathBuf) -> Result<Vec<u8>> {
    let read = || {
        let mut file = std::fs::File::open(&path)?;
        let length = file.metadata()?.len();
        let mut sample = length.to_le_bytes().to_vec();
        for part in 0..16 {
            file.seek(SeekFrom::Start(length / 16 * part))?;
            (&file).take(1024).read_to_end(&mut sample)?;
        }
        std::io::Result::Ok(sample)
    };
    read().map_err(|error| {
        Error::new(Code::ModelFailed, format!("the embedding model cannot be read: {}: {error}", path.display()))
            .with_next("Run `keepsake embeddings enable` again, or `keepsake embeddings disable`.")
    })
}
