//! Cursors for listings that go by id.

use keepsake_model::{Code, Error, Result, json};
use keepsake_store::SpaceReader;
use serde::Serialize;

/// A place in a listing, good for one filter while the space's `retrieval_generation` stands.
pub(crate) struct Cursors {
    filter: String,
    generation: i64,
}

impl Cursors {
    pub fn new(reader: &SpaceReader, filter: &impl Serialize) -> Self {
        let space = reader.space();
        Self { filter: json::fingerprint(&(&space.id, filter), 6), generation: space.retrieval_generation }
    }

    pub fn after(&self, id: &str) -> String {
        format!("{}.{}.{id}", self.filter, self.generation)
    }

    /// The id that the cursor comes after.
    pub fn read<'a>(&self, cursor: &'a str) -> Result<&'a str> {
        match cursor.splitn(3, '.').collect::<Vec<_>>()[..] {
            [filter, generation, id] if filter == self.filter && generation == self.generation.to_string() => Ok(id),
            [filter, _, _] if filter == self.filter => {
                Err(Error::new(Code::QueryChanged, "the space has changed since this cursor was made"))
            }
            _ => Err(Error::new(Code::InvalidCursor, "this cursor is from another query")),
        }
    }
}
