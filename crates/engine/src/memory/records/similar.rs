//! The one search for the notes that a new one may repeat or correct.

use keepsake_model::{Item, Millis, Result, StoredRecord};
use keepsake_search::{Corpus, Filter, Kinds, Matching, Resemblance, differ_in_one_value};
use keepsake_store::SpaceReader;

use crate::core::context::Context;
use crate::memory::retrieval::{Finder, TextQuery};

/// The least overlap of content words at which two notes say nearly the same.
const LIKE_CONTENT: f32 = 0.55;
/// The rarest words find a near copy as well as all of them would, and far sooner.
const RARE_WORDS: usize = 12;
const NEAREST: usize = 10;

pub(crate) struct Neighbour {
    pub record: StoredRecord,
    pub has_like_content: bool,
}

/// The current notes that share most with the words of `topic`, the nearest first, each compared with `content`.
pub(crate) fn nearest_notes(context: &Context, topic: &str, content: &str) -> Result<Vec<Neighbour>> {
    let records = context.search(|reader, corpus| notes_near(reader, corpus, context.engine.now(), topic))?;
    let resemblance = Resemblance::to(content);
    let mut neighbours = Vec::new();
    for record in records {
        let text = record.statement().content.text();
        let has_like_content = resemblance.of(&text) >= LIKE_CONTENT || differ_in_one_value(content, &text);
        neighbours.push(Neighbour { record, has_like_content });
    }
    Ok(neighbours)
}

pub(crate) fn notes_near(reader: &SpaceReader, corpus: &Corpus, now: Millis, topic: &str) -> Result<Vec<StoredRecord>> {
    let words = corpus.rarest_words(topic, RARE_WORDS)?.join(", ");
    notes_with_words(reader, corpus, now, &words, NEAREST)
}

/// The current notes that hold any of the words, the nearest first.
pub(crate) fn notes_with_words(
    reader: &SpaceReader,
    corpus: &Corpus,
    now: Millis,
    words: &str,
    limit: usize,
) -> Result<Vec<StoredRecord>> {
    let filter = Filter { kinds: Kinds::Records, valid_at: Some(now), ..Filter::default() };
    let query = TextQuery { matching: Matching::Any, one_per_item: true, ..TextQuery::new(words, filter, limit) };
    let mut records = Vec::new();
    for found in Finder::new(reader, corpus, now).find(&query)?.found {
        if let Item::Record(record) = &*found.item {
            records.push((**record).clone());
        }
    }
    Ok(records)
}
