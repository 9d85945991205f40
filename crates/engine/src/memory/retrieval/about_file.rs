//! What a space holds about one file.

use keepsake_model::Result;
use keepsake_search::Among;
use keepsake_store::SpaceReader;

use crate::core::place::FileJudge;
use crate::support::paths::is_under;

/// The conversations that edited the file or folder, the notes that are pinned to it, and its own text.
pub(super) fn items_about(reader: &SpaceReader, judge: &FileJudge, path: &str) -> Result<Among> {
    let notes = judge.notes_pinned_to(|pinned| is_under(pinned, path))?;
    let mut ids: Vec<String> = notes.into_iter().map(|(record, _)| record.id).collect();
    for file in reader.files_starting_with(path)?.into_iter().filter(|file| is_under(&file.path, path)) {
        ids.extend(reader.current_sources_of(file.key)?.into_iter().map(|(id, _)| id));
    }
    let mut among = Among { sessions: reader.sessions_that_edited(path)?.into_iter().collect(), positions: Vec::new() };
    for id in ids {
        among.positions.extend(reader.positions_of(&id)?);
    }
    Ok(among)
}
