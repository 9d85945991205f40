//! The documents of one target, indexed in memory for the ranker.

use std::sync::Arc;

use keepsake_model::{Body, Item, StoredSource};
use keepsake_search::Collection;

use super::file::{DocFile, ROUTING, SHORT_FORM};

/// The documents of one target, and their index. A document's position is its place here.
pub(crate) struct DocumentIndex {
    /// Each with its name.
    pub documents: Vec<(String, Arc<DocFile>)>,
    pub collection: Collection,
}

/// What is searched before the body. The other keys would match every question about reading or updating.
pub(crate) fn preface(file: &DocFile) -> String {
    format!("{}\n{}\n", file.words(ROUTING), file.words(SHORT_FORM))
}

impl DocumentIndex {
    pub fn build(documents: Vec<(String, Arc<DocFile>)>, has_bodies: bool) -> Self {
        let item = |(name, file): &(String, Arc<DocFile>)| {
            Item::Source(Box::new(StoredSource {
                reference: Some(format!("{name}.md")),
                body: Body { text: preface(file) + if has_bodies { file.body() } else { "" }, ..Body::default() },
                is_file: true,
                ..StoredSource::default()
            }))
        };
        Self { collection: Collection::of_documents(documents.iter().map(item).collect()), documents }
    }
}
