//! The documents of one target, as a log that the ranker can index in memory.

use std::sync::Arc;

use keepsake_model::{Body, Item, Result, StoredSource};
use keepsake_search::{Corpus, Log};

use super::file::{DocFile, ROUTING, SHORT_FORM};

/// The documents of one target, and their index. A document's position is its place here, from 1.
pub(crate) struct DocumentIndex {
    /// Each with its name.
    pub documents: Vec<(String, Arc<DocFile>)>,
    has_bodies: bool,
    pub corpus: Corpus,
}

/// What is searched before the body. The other keys would match every question about reading or updating.
pub(crate) fn preface(file: &DocFile) -> String {
    format!("{}\n{}\n", file.words(ROUTING), file.words(SHORT_FORM))
}

impl DocumentIndex {
    pub fn build(documents: Vec<(String, Arc<DocFile>)>, has_bodies: bool) -> Result<Self> {
        let log = Self { documents, has_bodies, corpus: Corpus::default() };
        let mut corpus = Corpus::default();
        corpus.catch_up(&log)?;
        Ok(Self { corpus, ..log })
    }

    pub fn text(&self, position: i64) -> String {
        let (_, file) = &self.documents[position as usize - 1];
        preface(file) + if self.has_bodies { file.body() } else { "" }
    }
}

impl Log for DocumentIndex {
    fn store_id(&self) -> Result<String> {
        Ok(String::new())
    }

    fn head(&self) -> i64 {
        self.documents.len() as i64
    }

    fn token(&self, _: i64) -> Result<i64> {
        Ok(0)
    }

    fn vacated(&self, _: i64, _: i64) -> Result<Vec<i64>> {
        Ok(Vec::new())
    }

    fn has_erased(&self, _: i64, _: i64) -> Result<bool> {
        Ok(false)
    }

    fn each_item(&self, after: i64, until: i64, visit: &mut dyn FnMut(i64, Item) -> Result<()>) -> Result<()> {
        for position in after + 1..=until {
            let (name, _) = &self.documents[position as usize - 1];
            let source = StoredSource {
                reference: Some(format!("{name}.md")),
                body: Body { text: self.text(position), ..Body::default() },
                is_file: true,
                ..StoredSource::default()
            };
            visit(position, Item::Source(Box::new(source)))?;
        }
        Ok(())
    }
}
