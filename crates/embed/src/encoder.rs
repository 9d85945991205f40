//! From texts to vectors, on every core.

use std::path::Path;

use keepsake_model::Result;
use rayon::prelude::*;
use tokenizers::{Tokenizer, TruncationParams};

use crate::bert::{Bert, Config};
use crate::weights::Weights;
use crate::{MODEL_FILES, unusable};

const MOST_TOKENS: usize = 256;
/// Enough tokens at once to repay reading the weights, and few enough to stay in cache.
const BATCH_TOKENS: usize = 192;

pub struct Encoder {
    tokenizer: Tokenizer,
    bert: Bert,
}

impl Encoder {
    pub fn load(folder: &Path) -> Result<Self> {
        let [config, tokenizer, weights] = MODEL_FILES.map(|name| folder.join(name));
        let at = |path: &Path, cause: &dyn std::fmt::Display| unusable(format_args!("{}: {cause}", path.display()));
        let text = std::fs::read(&config).map_err(|error| at(&config, &error))?;
        let settings: Config = serde_json::from_slice(&text).map_err(|error| at(&config, &error))?;
        let max_length = settings.max_position_embeddings.clamp(8, MOST_TOKENS);
        let (read, bert) = rayon::join(
            || Tokenizer::from_file(&tokenizer),
            || Bert::load(Weights::open(&weights)?, &settings, max_length),
        );
        let mut tokenizer = read.map_err(|error| at(&tokenizer, &error))?;
        let truncation = TruncationParams { max_length, ..TruncationParams::default() };
        tokenizer.with_padding(None).with_truncation(Some(truncation)).map_err(unusable)?;
        Ok(Self { tokenizer, bert: bert? })
    }

    /// The vectors are not normalised.
    pub fn embed(&self, texts: &[String]) -> Result<Vec<Vec<f32>>> {
        let tokenize =
            |text: &String| match self.tokenizer.encode_fast(text.as_str(), true).map_err(unusable)?.get_ids() {
                [] => Ok(vec![0]),
                ids => Ok(ids.to_vec()),
            };
        let (mut batches, mut room) = (Vec::<Vec<Vec<u32>>>::new(), 0);
        for text in texts.par_iter().map(tokenize).collect::<Result<Vec<_>>>()? {
            if room == 0 {
                batches.push(Vec::new());
                room = BATCH_TOKENS;
            }
            room = room.saturating_sub(text.len());
            batches.last_mut().into_iter().for_each(|batch| batch.push(text.clone()));
        }
        let vectors = batches.par_iter().map(|batch| self.bert.embed(batch)).collect::<Result<Vec<_>>>()?;
        Ok(vectors.into_iter().flatten().collect())
    }
}
