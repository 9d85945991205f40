//! Erasing, down to the bytes on disk.

mod erasure;
mod journals;
mod paths;
mod plan;
mod quotes;
mod targets;
mod tombstones;

pub(crate) use erasure::{Erasure, Targets, texts_of_plan};
pub(crate) use journals::erase_space;
pub(crate) use quotes::{Holder, Quotes, texts_of};
pub(crate) use tombstones::{TombstoneMatch, is_relied_on, remember_moved};

use keepsake_model::{Error, Result, check};
use keepsake_store::StoredSpace;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::core::access::Need;
use crate::core::context::Context;
use crate::core::operation::Perform;

use crate::core::writing::Writing;
use crate::memory::files::line_tombstone;
use journals::erase_tasks;
use plan::ErasurePlan;

/// Erases records and sources for good, with their history and every record that ever rested on them.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Forget {
    /// Up to 100 keys, ids of any kind, or paths of added files, folders or transcripts. A path, or the id of a file's
    /// current version, means every version. A conversation's id means all that was said and done in it.
    #[schemars(length(max = 100))]
    pub ids: Vec<String>,
    /// Up to 100.
    #[schemars(length(max = 100))]
    pub record_ids: Vec<String>,
    /// Up to 100.
    #[schemars(length(max = 100))]
    pub source_ids: Vec<String>,
    /// Erase the whole space instead.
    pub all: bool,
    /// With `all`: the space's `generation`, to show that you have seen all it holds.
    pub expected_generation: Option<i64>,
    /// Also erase the sources that hold the words of the records named.
    pub with_sources: bool,
    /// Only list what would be erased.
    pub dry_run: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Forgotten {
    /// The space.
    pub id: String,
    pub seq: i64,
    pub record_ids: Vec<String>,
    pub source_ids: Vec<String>,
    /// Intents and tasks of the graph.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub plan_ids: Vec<String>,
    /// Tasks of the workflow that were named, or that quote what is erased.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub task_ids: Vec<String>,
    /// Checkpoints that cite or quote what is erased.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub checkpoint_names: Vec<String>,
    /// Helpers' jobs that cite or quote it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub job_ids: Vec<String>,
    /// The conversations that were named.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub conversation_ids: Vec<String>,
    /// Your other sessions, in any space, that lose a title, a last request, a last reply or a summary that quotes it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub session_ids: Vec<String>,
    /// Sources that are kept, although they hold the words of a record that was named.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sources_with_its_words: Vec<String>,
    pub dry_run: bool,
    /// No call can read the text any more, but its bytes are still in a file that another process holds open.
    pub erasure_pending: bool,
}

impl Forget {
    fn check(&self) -> Result<()> {
        check::count("ids", &self.ids, 0..=100)?;
        check::ids("record_ids", &self.record_ids, 100)?;
        check::ids("source_ids", &self.source_ids, 100)?;
        if self.all == (self.ids.len() + self.record_ids.len() + self.source_ids.len() > 0) {
            return Err(Error::invalid("give either ids to forget, or all: true"));
        }
        if self.all && self.expected_generation.is_none() && !self.dry_run {
            return Err(Error::invalid("forgetting a whole space needs expected_generation"));
        }
        Ok(())
    }

    fn run(&self, context: &Context) -> Result<Forgotten> {
        let need = if self.all { Need::Own } else { Need::Write };
        let holders = self.holders(context)?;
        if self.dry_run {
            let transaction = context.engine.store.read()?;
            let space = context.note_space(context.find_space(&transaction, &context.target, need)?);
            return Ok(self.plan(context, &transaction, &transaction.reader(space), &holders)?.list);
        }
        let (forgotten, changed) = context.writing(|writing| {
            let space = context.note_space(writing.open(&context.target, need)?);
            let forgotten = writing.once(&space, "", || self.erase(writing, space.clone(), &holders))?;
            Ok((forgotten, writing.leave_indexing_to_caller()))
        })?;
        Ok(Forgotten { erasure_pending: !scrub(context, &changed), ..forgotten })
    }

    fn erase(&self, writing: &Writing, space: StoredSpace, holders: &[String]) -> Result<Forgotten> {
        let transaction = &writing.transaction;
        let ErasurePlan { list, own, in_journals } =
            self.plan(writing.context, transaction, &transaction.reader(space.clone()), holders)?;
        if self.all {
            erase_space(writing, space)?;
        } else {
            writing.change(space, |writer| {
                // The line is still in its file, and must not return when the file is added again.
                let mut turns = Vec::new();
                for id in &own.conversations {
                    turns.extend(writer.turn_ids_of(id)?);
                }
                for id in self.ids.iter().chain(&self.source_ids).chain(self.holders_to_erase(holders)).chain(&turns) {
                    if let Some(line) = writer.source(id)?
                        && line.file.is_some()
                        && !line.is_file
                    {
                        writer.remember_forgotten(&line_tombstone(&line))?;
                    }
                }
                own.apply(writer)
            })?;
            for (journal_id, targets) in in_journals {
                erase_tasks(writing, &journal_id, targets)?;
            }
        }
        Ok(Forgotten { seq: transaction.space(&list.id)?.map_or(list.seq, |now| now.space.generation), ..list })
    }
}

impl Perform for Forget {
    type Output = Forgotten;

    fn subject(&mut self) -> Option<&mut String> {
        self.ids.first_mut().or(self.record_ids.first_mut())
    }

    fn complete_ids(&mut self, context: &Context) -> Result<()> {
        // First, so that a request with too many ids has none looked up.
        self.check()?;
        self.complete_every_id(context)
    }

    fn perform(self, context: &Context) -> Result<Forgotten> {
        self.run(context)
    }
}

/// Removes erased bytes from the database's log, and from the indexes of the call's space and of `others`.
/// False if some remain.
fn scrub(context: &Context, others: &[String]) -> bool {
    let engine = context.engine;
    let own = context.space_id.borrow().clone();
    for id in own.iter().chain(others) {
        engine.mirrors.close(id);
    }
    // Every step runs, even after one has failed.
    let mut is_clean = true;
    for id in others {
        if Some(id) != own.as_ref() {
            is_clean &= engine.indexes.erase(id);
        }
    }
    is_clean &= context.index_now();
    is_clean &= engine.indexes.remove_orphans();
    is_clean &= engine.store.scrub().unwrap_or(false);
    is_clean
}
