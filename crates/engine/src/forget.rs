//! Erasing, down to the bytes on disk.

use std::collections::BTreeSet;

use keepsake_model::graph::Kind;
use keepsake_model::rules::{self, Change, Lookup, Premise, missing};
use keepsake_model::{Code, Error, Result, check};
use keepsake_search::content_terms;
use keepsake_store::{SpaceReader, SpaceWriter};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::access::Need;
use crate::call::Context;
use crate::files::line_tombstone;
use crate::learning::TRANSCRIPT_PREFIX;
use crate::operation::Perform;
use crate::records::find_record;
use crate::spaces::require_existing;
use crate::{MatchMode, SourceSearch};

/// Erases records and sources for good, with their history and every record that ever rested on them.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Forget {
    /// Up to 100 ids of any kind, keys, or paths of added files or transcripts. A path means all that was read from it.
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

    fn plan(&self, reader: &SpaceReader, holders: &[String]) -> Result<(Vec<Change>, Forgotten)> {
        let space = reader.space();
        if self.all {
            require_existing(reader)?;
            if self.expected_generation.is_some_and(|expected| expected != space.generation) {
                return Err(Error::new(
                    Code::VersionConflict,
                    format!("the space is at generation {}", space.generation),
                ));
            }
        }
        let mut targets = Vec::new();
        for id in &self.record_ids {
            targets.push(Premise::Record(reader.existing_record(id)?.id));
        }
        for source in self.source_ids.iter().cloned().map(Premise::Source) {
            reader.source_state(source.id())?.ok_or_else(|| missing(&source))?;
            targets.push(source);
        }
        let mut plan_ids = Vec::new();
        for name in &self.ids {
            match named(reader, name) {
                Err(_) if reader.plan(Kind::Intent, name)?.or(reader.plan(Kind::Task, name)?).is_some() => {
                    plan_ids.push(name.clone())
                }
                found => targets.extend(found?),
            }
        }

        for id in holders.iter().filter(|_| self.with_sources) {
            targets.extend(reader.source_state(id)?.map(|_| Premise::Source(id.clone())));
        }

        let changes = with_assistance(reader, targets)?;
        let mut list = Forgotten {
            id: space.id.clone(),
            seq: space.generation,
            plan_ids,
            dry_run: self.dry_run,
            ..Forgotten::default()
        };
        for change in &changes {
            match change {
                Change::Erase(Premise::Record(id)) => list.record_ids.push(id.clone()),
                Change::Erase(Premise::Source(id)) => list.source_ids.push(id.clone()),
                _ => {}
            }
        }
        list.sources_with_its_words = holders.iter().filter(|id| !list.source_ids.contains(id)).cloned().collect();
        Ok((changes, list))
    }

    /// The sources that a named record was drawn from, and those that have its wording.
    fn holders(&self, context: &Context) -> Result<Vec<String>> {
        let mut holders = BTreeSet::new();
        for name in self.ids.iter().chain(&self.record_ids) {
            let Some(record) = context.read(|reader| find_record(reader, name))? else { continue };
            let (said, text) = (record.statement(), record.statement().content.text());
            let terms = content_terms(&text);
            for id in said.source_ids() {
                let source = context.read(|reader| reader.source(id))?;
                let shared = source.map_or(0, |source| content_terms(&source.body.text).intersection(&terms).count());
                holders.extend((shared >= terms.len().clamp(1, 2)).then(|| id.clone()));
            }
            if terms.len() > 1 {
                let query = text.split_whitespace().take(24).collect::<Vec<_>>().join(" ");
                let search =
                    SourceSearch { query, mode: Some(MatchMode::Phrase), limit: Some(20), ..Default::default() };
                // Nothing that is wrong with the index may stop an erasure.
                holders.extend(search.perform(context).into_iter().flat_map(|found| found.results).map(|hit| hit.id));
            }
        }
        Ok(holders.into_iter().collect())
    }

    fn erase(&self, writer: &mut SpaceWriter, holders: &[String]) -> Result<Forgotten> {
        let (changes, list) = self.plan(writer, holders)?;
        if self.all {
            writer.erase_space()?;
        } else {
            // The line is still in its file, and must not return when the file is added again.
            for id in self.ids.iter().chain(&self.source_ids).chain(holders.iter().filter(|_| self.with_sources)) {
                let line = writer.source(id)?.filter(|source| source.file.is_some() && !source.is_file);
                line.map_or(Ok(()), |line| writer.remember_forgotten(&line_tombstone(&line)))?;
            }
            writer.apply(changes)?;
            list.plan_ids.iter().try_for_each(|id| writer.erase_plans(id))?;
            writer.complete_erasure()?;
        }
        Ok(Forgotten { seq: writer.space().generation, ..list })
    }
}

/// The erasure of `targets`. A helper may have seen them, so requests for assistance and their results go too.
pub(crate) fn with_assistance(reader: &SpaceReader, mut targets: Vec<Premise>) -> Result<Vec<Change>> {
    for stored in reader.jobs()? {
        targets.push(Premise::Source(stored.job.input_source_id));
        targets.extend(stored.job.result_record_id.map(Premise::Record));
    }
    rules::forget(reader, targets)
}

fn named(reader: &SpaceReader, name: &str) -> Result<Vec<Premise>> {
    if let Some(record) = find_record(reader, name)? {
        return Ok(vec![Premise::Record(record.id)]);
    }
    if reader.source_state(name)?.is_some() {
        return Ok(vec![Premise::Source(name.to_owned())]);
    }
    let file = reader.file(name)?.or(reader.file(&format!("{TRANSCRIPT_PREFIX}{name}"))?);
    let file = file.ok_or_else(|| missing(&Premise::Record(name.to_owned())))?;
    Ok(reader.source_ids_of(file.key)?.into_iter().map(|(id, _)| Premise::Source(id)).collect())
}

impl Perform for Forget {
    type Output = Forgotten;

    fn names(&self) -> Option<&str> {
        self.ids.first().or(self.record_ids.first()).map(String::as_str)
    }

    fn perform(self, context: &Context) -> Result<Forgotten> {
        self.check()?;
        let need = if self.all { Need::Own } else { Need::Write };
        let holders = self.holders(context)?;
        if self.dry_run {
            let transaction = context.engine.store.read()?;
            let space = context.note(context.find_space(&transaction, &context.target, need)?);
            return Ok(self.plan(&transaction.reader(space), &holders)?.1);
        }
        let forgotten = context.write_as(need, |writer| self.erase(writer, &holders))?;
        Ok(Forgotten { erasure_pending: !scrub(context), ..forgotten })
    }
}

/// Removes erased bytes from the index and the database's log. False if some remain.
pub(crate) fn scrub(context: &Context) -> bool {
    context.space_id.borrow().iter().for_each(|id| context.engine.mirrors.close(id));
    context.index_now() & context.engine.store.scrub().unwrap_or(false)
}
