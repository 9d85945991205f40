//! What is left of an erased conversation, so that no transcript or export brings it back.

use keepsake_model::{Millis, Result, json};
use keepsake_store::{SpaceReader, SpaceWriter};

/// Left when any of a conversation is erased, since its title may quote that.
pub(crate) fn title_tombstone(session_id: &str) -> String {
    format!("title:{}", json::fingerprint(session_id, 12))
}

fn whole_prefix(session_id: &str) -> String {
    format!("conversation:{}:", json::fingerprint(session_id, 12))
}

/// Its turns' own tombstones do not cover a copy in another format, or a transcript that was never read.
pub(crate) fn remember_erased_whole(writer: &SpaceWriter, session_id: &str) -> Result<()> {
    writer.know_forgotten(&format!("{}{}", whole_prefix(session_id), writer.stamp().at), 1)
}

/// When all of it was last erased.
pub(crate) fn erased_whole_at(reader: &SpaceReader, session_id: &str) -> Result<Option<Millis>> {
    let prefix = whole_prefix(session_id);
    Ok(reader.forgotten_under(&prefix)?.iter().filter_map(|id| id.strip_prefix(&prefix)?.parse().ok()).max())
}
