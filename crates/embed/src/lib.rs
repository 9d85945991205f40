//! Text embeddings: a BERT encoder that runs in process, and a scan over the vectors that it gives.
//!
//! This crate is internal and may change in any release. Use `keepsake-engine`.

mod bert;
mod encoder;
mod linear;
mod pooling;
mod quantised;
mod simd;
mod vectors;
mod weights;

use keepsake_model::{Code, Error};

pub use encoder::Encoder;
pub use pooling::{POOLING_FILES, Pooling};
pub use quantised::{Quantised, Vector};
pub use vectors::Vectors;

/// What a model's folder holds.
pub const MODEL_FILES: [&str; 3] = ["config.json", "tokenizer.json", "model.safetensors"];

fn unusable(cause: impl std::fmt::Display) -> Error {
    Error::new(Code::ModelFailed, format!("the embedding model cannot be used: {cause}"))
        .with_next("Run `keepsake embeddings enable` again, or `keepsake embeddings disable`.")
}

fn unusable_file(path: &std::path::Path, cause: impl std::fmt::Display) -> Error {
    unusable(format_args!("{}: {cause}", path.display()))
}
