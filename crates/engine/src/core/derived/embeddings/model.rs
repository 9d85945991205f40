//! The model that embeds text: in process, or behind an endpoint.

use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use keepsake_embed::{Encoder, MODEL_FILES, Quantised};
use keepsake_model::{Code, Error, Result, json};
use keepsake_search::MOST_DIMENSIONS;
use parking_lot::Mutex;
use serde::Deserialize;

use crate::support::web::ModelEndpoint;

/// After a failure, searches go by words for this long before the model is tried again.
const RETRY_AFTER: Duration = Duration::from_secs(15);
const ENDPOINT_TIMEOUT: Duration = Duration::from_secs(60);
const QUESTION_TIMEOUT: Duration = Duration::from_secs(10);
const TEXTS_PER_REQUEST: usize = 32;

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
}

impl Embeddings {
    /// A BERT model that runs in process: `config.json`, `tokenizer.json` and `model.safetensors`.
    pub fn in_folder(folder: impl Into<PathBuf>) -> Self {
        let folder = folder.into();
        Self::new(folder.file_name().unwrap_or_default().to_string_lossy().into_owned(), ModelLocation::Folder(folder))
    }

    /// A model behind an OpenAI-compatible API, whose `url` usually ends in `/v1`. Stored text is sent to it.
    pub fn at_endpoint(url: &str, model: &str, api_key: Option<String>) -> Self {
        Self::new(
            format!("{model} at {url}"),
            ModelLocation::Endpoint(ModelEndpoint::new(url, model, api_key, ENDPOINT_TIMEOUT)),
        )
    }

    fn new(name: String, location: ModelLocation) -> Self {
        Self { location, name, question_prefix: String::new(), text_prefix: String::new() }
    }

    /// What the model was trained to see before a question, and before a stored text.
    pub fn with_prefixes(self, question: &str, text: &str) -> Self {
        Self { question_prefix: question.to_owned(), text_prefix: text.to_owned(), ..self }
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
            ModelLocation::Folder(folder) => sample_of_weights(folder.join(MODEL_FILES[2]))?,
        };
        Ok(self.tag.get_or_init(|| json::fingerprint(&(hex::encode(identity), text_prefix), 8)))
    }

    pub fn question(&self, question: &str) -> Result<Quantised> {
        let vectors = self.embed(&self.settings.question_prefix, &[question], QUESTION_TIMEOUT)?;
        Ok(Quantised::new(&vectors.concat()))
    }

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
        let vectors = self.run(&texts, timeout);
        if let Err(error) = &vectors {
            *self.failure.lock() = Some((Instant::now(), error.clone()));
        }
        vectors
    }

    fn run(&self, texts: &[String], timeout: Duration) -> Result<Vec<Vec<f32>>> {
        let vectors = match &self.settings.location {
            ModelLocation::Folder(folder) => self.encoder(folder)?.embed(texts)?,
            ModelLocation::Endpoint(endpoint) => {
                let mut vectors = Vec::new();
                for chunk in texts.chunks(TEXTS_PER_REQUEST) {
                    vectors.extend(request_embeddings(&endpoint.within(timeout), chunk)?);
                }
                vectors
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

fn request_embeddings(endpoint: &ModelEndpoint, texts: &[String]) -> Result<Vec<Vec<f32>>> {
    #[derive(Deserialize)]
    struct Embedded {
        #[serde(default)]
        index: usize,
        embedding: Vec<f32>,
    }
    // Some endpoints refuse an empty text.
    let input: Vec<&str> = texts.iter().map(|text| if text.trim().is_empty() { "-" } else { text }).collect();
    let reply = endpoint.post("embeddings", serde_json::json!({ "input": input }))?;
    let mut data = Vec::<Embedded>::deserialize(&reply["data"])
        .map_err(|_| Error::new(Code::ModelFailed, "the model's endpoint sent no list of embeddings"))?;
    data.sort_by_key(|one| one.index);
    Ok(data.into_iter().map(|one| one.embedding).collect())
}
