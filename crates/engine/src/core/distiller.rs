//! The model that an engine may send conversations to.

use std::sync::Arc;
use std::time::Duration;

use keepsake_model::Result;
use serde_json::Value;

use crate::support::chat::ChatModel;
use crate::support::web::{Endpoint, ModelEndpoint};

const DEFAULT_PART_BYTES: usize = 48_000;
const SMALLEST_PART_BYTES: usize = 500;

/// Given a prompt and the JSON Schema of its reply.
type Ask = dyn Fn(&str, &Value) -> Result<String> + Send + Sync;

/// A model that is sent conversations' words and the nearest notes, both redacted, and suggests what to keep.
#[derive(Clone)]
pub struct Distiller {
    pub(crate) ask: Arc<Ask>,
    part_bytes: usize,
}

impl Distiller {
    /// `ask` is given a prompt, and returns the model's reply.
    pub fn new(ask: impl Fn(&str) -> Result<String> + Send + Sync + 'static) -> Self {
        Self { ask: Arc::new(move |prompt, _| ask(prompt)), part_bytes: DEFAULT_PART_BYTES }
    }

    /// An OpenAI-compatible endpoint. `url` is the part before `/chat/completions`.
    pub fn at_endpoint(url: impl Into<Endpoint>, model: &str, api_key: Option<String>, timeout: Duration) -> Self {
        let model = ChatModel::new(ModelEndpoint::new(url.into(), model, api_key, timeout));
        Self { ask: Arc::new(move |prompt, schema| model.ask(prompt, schema)), part_bytes: DEFAULT_PART_BYTES }
    }

    /// How much of a conversation one prompt holds. Default 48,000. Its notes take up to a quarter as much again.
    pub fn with_part_bytes(self, bytes: usize) -> Self {
        Self { part_bytes: bytes.max(SMALLEST_PART_BYTES), ..self }
    }

    pub(crate) fn part_bytes_of(distiller: Option<&Self>) -> usize {
        distiller.map_or(DEFAULT_PART_BYTES, |distiller| distiller.part_bytes)
    }
}
