//! What features keep in a space beside its memory, as those who erase or import it must know it.

use keepsake_model::rules::{Lookup, Premise};
use keepsake_model::{Checkpoint, Result, Statement, json};
use keepsake_store::SpaceReader;
use serde::Deserialize;

/// Starts a transcript's name among the added files, where `add` then leaves it alone.
pub(crate) const TRANSCRIPT_PREFIX: &str = "<transcript>";
/// A transcript's name is without this ending, which its host may add at any time.
pub(crate) const COMPRESSED: &str = ".zst";
pub(crate) const CURSOR_PREFIX: &str = "learn:";
pub(crate) const TASK_PREFIX: &str = "task:";
pub(crate) const WATCH_PREFIX: &str = "watch:";
pub(crate) const TASK_ID_BYTES: usize = 100;

/// Of the checkpoint that says how far `learn` has read a transcript.
pub(crate) fn cursor_name(transcript: &str) -> String {
    format!("{CURSOR_PREFIX}{}", json::fingerprint(transcript, 12))
}

pub(crate) struct TaskContents {
    pub id: String,
    pub corpus: String,
    pub goal: String,
    /// Its episode, and the source that holds its goal.
    pub items: Vec<Premise>,
    /// What people and agents have written in any version of it.
    pub texts: Vec<String>,
}

/// The fields of an episode that say whose it is, and that people have written.
#[derive(Deserialize)]
struct EpisodeText {
    corpus: String,
    goal: String,
    next_action: String,
}

impl EpisodeText {
    fn of(said: &Statement) -> Option<Self> {
        serde_json::from_str(&said.content.text()).ok()
    }
}

impl TaskContents {
    pub fn all(journal: &SpaceReader) -> Result<Vec<Self>> {
        let checkpoints = journal.checkpoints(TASK_PREFIX, i64::MAX, usize::MAX)?;
        checkpoints.iter().filter_map(|(_, checkpoint)| Self::of(journal, checkpoint).transpose()).collect()
    }

    /// None unless the checkpoint leads to an episode.
    pub fn of(journal: &SpaceReader, checkpoint: &Checkpoint) -> Result<Option<Self>> {
        let episode_id = checkpoint.data.get("episode_id").and_then(|id| id.as_str());
        let Some((id, episode_id)) = checkpoint.name.strip_prefix(TASK_PREFIX).zip(episode_id) else { return Ok(None) };
        let Some(record) = journal.record(episode_id)? else { return Ok(None) };
        let Some(EpisodeText { corpus, goal, .. }) = EpisodeText::of(record.statement()) else { return Ok(None) };
        let mut texts: Vec<String> =
            journal.versions(&record)?.iter().flat_map(|version| Self::texts_of(&version.statement)).collect();
        texts.sort();
        texts.dedup();
        let wording = record.statement().source_ids().iter().cloned().map(Premise::Source);
        let items = wording.chain([Premise::Record(record.id.clone())]).collect();
        Ok(Some(Self { id: id.to_owned(), corpus, goal, items, texts }))
    }

    /// The name for its checkpoint in a journal where another task may have its id. None if it is there already.
    pub fn free_name(&self, journal: &SpaceReader) -> Result<Option<String>> {
        let suffix = format!("~{}", json::fingerprint(&self.goal, 6));
        let id = self.id.strip_suffix(&suffix).unwrap_or(&self.id);
        let longer = format!("{}{suffix}", &id[..id.floor_char_boundary(TASK_ID_BYTES - suffix.len())]);
        for id in [id, &longer] {
            if let Some(checkpoint) = journal.checkpoint(&format!("{TASK_PREFIX}{id}"))?
                && let Some(holder) = Self::of(journal, &checkpoint)?
                && holder.goal == self.goal
            {
                return Ok(None);
            }
        }
        let name = format!("{TASK_PREFIX}{}", self.id);
        Ok(Some(if journal.checkpoint(&name)?.is_none() { name } else { format!("{TASK_PREFIX}{longer}") }))
    }

    /// Nothing unless it is an episode.
    pub fn texts_of(said: &Statement) -> Vec<String> {
        EpisodeText::of(said).map_or(Vec::new(), |episode| vec![episode.goal, episode.next_action])
    }
}
