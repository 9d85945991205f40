//! From texts to vectors, on every core.

use std::path::Path;

use keepsake_model::Result;
use rayon::prelude::*;
use tokenizers::{Tokenizer, TruncationParams};

use crate::bert::{Bert, BertConfig};
use crate::weights::WeightsFile;
use crate::{MODEL_FILES, Pooling, unusable, unusable_file};

const MAX_TOKENS: usize = 256;
/// Enough tokens at once to repay reading the weights, and few enough to stay in cache.
const BATCH_TOKENS: usize = 192;

pub struct Encoder {
    tokenizer: Tokenizer,
    bert: Bert,
    pooling: Pooling,
}

impl Encoder {
    pub fn load(folder: &Path) -> Result<Self> {
        let pooling = Pooling::of(folder)?;
        let [config, tokenizer, weights] = MODEL_FILES.map(|name| folder.join(name));
        let text = std::fs::read(&config).map_err(|error| unusable_file(&config, error))?;
        let settings: BertConfig = serde_json::from_slice(&text).map_err(|error| unusable_file(&config, error))?;
        let max_length = settings.max_position_embeddings.clamp(8, MAX_TOKENS);
        let (read, bert) = rayon::join(
            || Tokenizer::from_file(&tokenizer),
            || Bert::load(WeightsFile::open(&weights)?, &settings, max_length),
        );
        let mut tokenizer = read.map_err(|error| unusable_file(&tokenizer, error))?;
        let truncation = TruncationParams { max_length, ..TruncationParams::default() };
        tokenizer.with_padding(None).with_truncation(Some(truncation)).map_err(unusable)?;
        Ok(Self { tokenizer, bert: bert?, pooling })
    }

    /// The vectors are not normalised.
    pub fn embed(&self, texts: &[String]) -> Result<Vec<Vec<f32>>> {
        let tokenized = texts.par_iter().map(|text| self.tokenize(text)).collect::<Result<Vec<_>>>()?;
        let batches = into_batches(tokenized);
        let vectors =
            batches.par_iter().map(|batch| self.bert.embed(batch, self.pooling)).collect::<Result<Vec<_>>>()?;
        Ok(vectors.into_iter().flatten().collect())
    }

    /// At least one token, which the model needs.
    fn tokenize(&self, text: &str) -> Result<Vec<u32>> {
        let encoding = self.tokenizer.encode_fast(text, true).map_err(unusable)?;
        match encoding.get_ids() {
            [] => Ok(vec![0]),
            ids => Ok(ids.to_vec()),
        }
    }
}

/// Keeps the texts in order. A batch ends with the text that brings it to `BATCH_TOKENS`.
fn into_batches(texts: Vec<Vec<u32>>) -> Vec<Vec<Vec<u32>>> {
    let mut batches = Vec::new();
    let mut batch = Vec::new();
    let mut tokens = 0;
    for text in texts {
        tokens += text.len();
        batch.push(text);
        if tokens >= BATCH_TOKENS {
            batches.push(std::mem::take(&mut batch));
            tokens = 0;
        }
    }
    if !batch.is_empty() {
        batches.push(batch);
    }
    batches
}
