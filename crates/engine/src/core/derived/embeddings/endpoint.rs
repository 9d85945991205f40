//! Asking an OpenAI-compatible API for vectors, in requests that it will take.

use std::time::Duration;

use keepsake_model::{Code, Error, Result};
use serde::Deserialize;

use crate::support::web::{ModelEndpoint, WebReply};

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

type Sender<'a> = &'a dyn Fn(&[&str]) -> Result<WebReply>;

/// Texts that are refused together are sent in halves, and one that is refused alone is cut shorter.
pub(super) fn request_embeddings(
    endpoint: &ModelEndpoint,
    texts: &[String],
    patience: Duration,
) -> Result<Vec<Vec<f32>>> {
    let send = |input: &[&str]| endpoint.send("embeddings", &serde_json::json!({ "input": input }), patience);
    let texts: Vec<&str> = texts.iter().map(|text| if text.trim().is_empty() { PLACEHOLDER } else { text }).collect();
    let mut pending = vec![texts.as_slice()];
    let mut vectors = Vec::new();
    while let Some(input) = pending.pop() {
        let mut reply = send(input)?;
        if is_refusal(&reply) && input.len() > 1 {
            let (first, second) = input.split_at(input.len() / 2);
            pending.extend([second, first]);
            continue;
        } else if is_refusal(&reply)
            && let [text] = input
        {
            reply = send_shortened(&send, text)?;
        }
        let mut data = Vec::<Embedded>::deserialize(&endpoint.accept(&reply)?["data"])
            .map_err(|_| Error::new(Code::ModelFailed, "the model's endpoint sent no list of embeddings"))?;
        data.sort_by_key(|one| one.index);
        vectors.extend(data.into_iter().map(|one| one.embedding));
    }
    Ok(vectors)
}

fn is_refusal(reply: &WebReply) -> bool {
    REFUSALS.contains(&reply.status)
}

/// If even the placeholder is refused, the fault is the server's, and that is the reply.
fn send_shortened(send: Sender, whole: &str) -> Result<WebReply> {
    let mut text = whole;
    loop {
        text = if text.len() > SHORTEST_BYTES {
            &text[..text.floor_char_boundary(text.len() * 2 / 3)]
        } else {
            PLACEHOLDER
        };
        let reply = send(&[text])?;
        if reply.status == 200 {
            // The server may only have recovered from a fault of its own.
            let again = send(&[whole])?;
            return Ok(if is_refusal(&again) { reply } else { again });
        } else if !is_refusal(&reply) || text == PLACEHOLDER {
            return Ok(reply);
        }
    }
}
