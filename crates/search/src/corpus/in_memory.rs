//! Items that are in no store, such as memory documents, indexed in memory for the same ranker.

use std::path::Path;

use keepsake_embed::{Quantised, Vectors};
use keepsake_model::{Item, Result};
use rustc_hash::FxHashSet;

use super::Corpus;
use super::embeddings::text_to_embed;
use crate::index::vectors_by_text::{TextKey, read_by_text, text_key, write_by_text};
use crate::text::with_analyzer;
use crate::unit::flag;
use crate::{Hit, Ranking, Search, UnitText, searchable_text};

/// An item's position is its index among the items.
pub struct Collection {
    items: Vec<Item>,
    /// Each unit has these too.
    flags: u16,
    corpus: Corpus,
}

impl Collection {
    pub fn new(items: Vec<Item>) -> Self {
        Self::with_flags(items, 0)
    }

    /// Of files that were written to be remembered, as notes are.
    pub fn of_documents(items: Vec<Item>) -> Self {
        Self::with_flags(items, flag::NOTE)
    }

    fn with_flags(items: Vec<Item>, flags: u16) -> Self {
        let mut collection = Self { items: Vec::with_capacity(items.len()), flags, corpus: Corpus::default() };
        collection.extend(items);
        collection
    }

    pub fn extend(&mut self, items: impl IntoIterator<Item = Item>) {
        with_analyzer(|analyzer| {
            for item in items {
                self.corpus.append(analyzer, self.items.len() as i64, &item, self.flags);
                self.items.push(item);
            }
        });
    }

    pub fn units(&self) -> usize {
        self.corpus.units()
    }

    pub fn item(&self, hit: &Hit) -> &Item {
        &self.items[hit.position as usize]
    }

    pub fn rank(&self, search: &Search) -> Result<Ranking> {
        self.corpus.rank(search, &mut |hits| Ok(hits.iter().map(|hit| UnitText::of(self.item(hit), hit)).collect()))
    }

    /// How many units have no vector.
    pub fn unembedded(&self) -> usize {
        let vectors = &self.corpus.embeddings.read().vectors;
        (0..self.corpus.table.len()).filter(|unit| vectors.get(*unit).is_none()).count()
    }

    /// Gives the units the vectors that `file` holds for their texts, and has `embed` make up to `share` of the rest.
    ///
    /// The file is left with these units' vectors alone. If it cannot be written, they are made again next time.
    pub fn embed(
        &self,
        file: &Path,
        background: &Quantised,
        share: usize,
        embed: &dyn Fn(&[String]) -> Result<Vec<Quantised>>,
    ) -> Result<()> {
        let texts: Vec<String> = (0..self.corpus.table.len()).map(|unit| self.text_to_embed(unit)).collect();
        let keys: Vec<TextKey> = texts.iter().map(|text| text_key(text)).collect();
        let mut vectors = read_by_text(file, background);
        let saved = vectors.len();
        let wanted: FxHashSet<&TextKey> = keys.iter().collect();
        vectors.retain(|key, _| wanted.contains(key));
        let missing = keys.iter().copied().zip(texts).filter(|(key, _)| !vectors.contains_key(key));
        let (new_keys, new_texts): (Vec<_>, Vec<_>) = missing.take(share).unzip();
        if !new_texts.is_empty() {
            vectors.extend(new_keys.into_iter().zip(embed(&new_texts)?));
        }
        if (!new_texts.is_empty() || vectors.len() < saved)
            && let Err(error) = write_by_text(file, background, &vectors)
        {
            tracing::debug!(%error, "cannot save the vectors");
        }

        let mut embeddings = self.corpus.embeddings.write();
        embeddings.vectors = Vectors::new(background.view().bytes.len());
        embeddings.background = Some(background.clone());
        for key in &keys {
            embeddings.vectors.push(vectors.get(key).map(Quantised::view));
        }
        Ok(())
    }

    fn text_to_embed(&self, unit: u32) -> String {
        let location = self.corpus.table.location(unit);
        let item = &self.items[location.position as usize];
        text_to_embed(item, &searchable_text(item), location)
    }
}
