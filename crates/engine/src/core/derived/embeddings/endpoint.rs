//! Asking an OpenAI-compatible API for vectors, in requests that it will take.

use std::time::Duration;

use keepsake_model::{Code, Error, Result};
use serde::Deserialize;

use crate::support::web::ModelEndpoint;

pub(super) const TEXTS_PER_REQUEST: usize = 32;
/// How servers refuse an input. llama.cpp answers 500 to a text that is too long, and no two word it alike.
const REFUSALS: [u16; 4] = [400, 413, 422, 500];
/// A text that is refused at this length is not refused for its length.
const SHORTEST_BYTES: usize = 64;
/// Stands for a text that is empty, or that the server cannot take at all.
const PLACEHOLDER: &str = "-";

#[derive(Deserialize)]
struct Embedded {
    #[serde(default)]
    index: usize,
    embedding: Vec<f32>,
}

/// Texts that are refused together are sent in halves, and one that is refused alone is cut shorter.
pub(super) fn request_embeddings(
    endpoint: &ModelEndpoint,
    texts: &[String],
    patience: Duration,
) -> Result<Vec<Vec<f32>>> {
    let input = texts.iter().map(|text| if text.trim().is_empty() { PLACEHOLDER } else { text }).collect();
    let mut pending: Vec<Vec<&str>> = vec![input];
    let mut vectors = Vec::new();
    while let Some(input) = pending.pop() {
        let reply = endpoint.send("embeddings", &serde_json::json!({ "input": input }), patience)?;
        if !REFUSALS.contains(&reply.status) || input == [PLACEHOLDER] {
            let mut data = Vec::<Embedded>::deserialize(&endpoint.accept(&reply)?["data"])
                .map_err(|_| Error::new(Code::ModelFailed, "the model's endpoint sent no list of embeddings"))?;
            data.sort_by_key(|one| one.index);
            vectors.extend(data.into_iter().map(|one| one.embedding));
            continue;
        }
        match input[..] {
            [text] if text.len() > SHORTEST_BYTES => {
                pending.push(vec![&text[..text.floor_char_boundary(text.len() * 2 / 3)]])
            }
            [_] => {
                // If the placeholder is refused too, the fault is the server's, and that is reported.
                tracing::debug!("the model's endpoint refuses a text at any length");
                pending.push(vec![PLACEHOLDER]);
            }
            _ => {
                let (first, second) = input.split_at(input.len() / 2);
                pending.extend([second.to_vec(), first.to_vec()]);
            }
        }
    }
    Ok(vectors)
}
