//! Documents as they are held in memory: parsed, and indexed for the ranker.

mod cache;
mod file;
mod index;

pub(crate) use cache::{DocumentCache, ParsedFiles};
pub use file::DocKind;
pub(crate) use file::{DocFile, EXTENSIONS, KIND, MOST_BYTES, ROUTING, SHORT_FORM, is_key, parse_yaml};
pub(crate) use index::{DocumentIndex, preface};
