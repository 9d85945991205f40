//! State that is derived from the store or from files, and may be deleted at any time.

mod documents;
mod embeddings;
mod indexes;
mod mirror;
mod orphans;
mod sweeper;

pub use documents::DocKind;
pub(crate) use documents::{
    DocFile, DocumentCache, DocumentIndex, EXTENSIONS, KIND, MOST_BYTES, ParsedFiles, ROUTING, SHORT_FORM, is_key,
    parse_yaml, preface,
};
pub use embeddings::{BACKGROUND, EmbeddingStatus, Embeddings};
pub(crate) use embeddings::{QueryEmbedding, SemanticSearch};
pub(crate) use indexes::{Indexes, Maintenance};
pub(crate) use mirror::Mirrors;
pub(crate) use orphans::IndexRoot;
pub(crate) use sweeper::Sweeper;
