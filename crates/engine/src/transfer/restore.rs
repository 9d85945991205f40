//! Reading Keepsake's own export into a space.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs::File;

use keepsake_model::graph::Kind;
use keepsake_model::rules::{self, Change, Lookup, Premise};
use keepsake_model::{
    Body, Checkpoint, Code, Edge, Error, EventKind, Millis, Plan, Proposal, Remark, Result, Retraction, SourceState,
    StoredRecord, StoredSource, Version, check, json,
};
use keepsake_store::{SpaceWriter, StoredFile, StoredSpace};

use super::rivals;
use super::{FORMAT, Imported, Line};
use crate::files::{each_line, json_fault};
use crate::spaces::origin_mark;
use crate::writing::Writing;

/// JSON can spell one byte of text as six.
pub(super) const LINE_BYTES: usize = 8 * Body::MAX_BYTES;

/// Also returns whether anything had to be erased again. `progress` is given the bytes read.
pub(super) fn restore(
    writing: &Writing,
    space: StoredSpace,
    file: File,
    progress: impl Fn(u64),
) -> Result<(Imported, bool)> {
    let mut importer = Importer::default();
    let outcome = writing.change(space.clone(), |writer| importer.read_all(writer, file, progress))?;
    writing.transaction.add_mark(&writing.context.principal, &space, &origin_mark(&importer.origin)).map(|()| outcome)
}

pub(super) fn check_format(format: u32) -> Result<()> {
    let newer = || Error::new(Code::InvalidFile, "a newer Keepsake wrote this export").with_next("Upgrade Keepsake.");
    if format > FORMAT { Err(newer()) } else { Ok(()) }
}

/// For a space of the same store that has just been emptied. Its records keep their numbers.
pub(crate) fn take_over(writer: &mut SpaceWriter, file: File) -> Result<Imported> {
    Ok(Importer { keeps_numbers: true, ..Importer::default() }.read_all(writer, file, |_| {})?.0)
}

#[derive(Default)]
pub(super) struct Importer {
    imported: Imported,
    keeps_numbers: bool,
    /// The id of the space that was exported.
    origin: String,
    /// That space and this one have exchanged content before, so an id means the same in both.
    is_kin: bool,
    /// Items that are here, and that the export has only as forgotten.
    to_erase: BTreeSet<String>,
    /// The export's newest version of each record whose history differs.
    rivals: BTreeMap<String, StoredRecord>,
    lines: u64,
    has_ended: bool,
    /// By their number in the export, and whether they were here before.
    files: HashMap<i64, (StoredFile, bool)>,
    /// Imported records that rest on others, to be judged once all are in.
    dependents: BTreeSet<String>,
    /// Records that were here and gained versions.
    advanced: BTreeSet<String>,
    new_record: String,
    diverged: BTreeSet<String>,
    /// Left out because they were forgotten here. What rests on them goes too.
    refused: Vec<Premise>,
}

pub(super) fn invalid(message: &str) -> Error {
    Error::new(Code::InvalidFile, message)
        .with_next("Import a whole file that `keepsake export` wrote. Nothing was imported.")
}

fn take_remark(writer: &mut SpaceWriter, remark: &Remark) -> Result<()> {
    check::text("id", &remark.id, check::ID_BYTES)?;
    Remark::check(&remark.by)?;
    let mut is_wanted = !writer.has_remark(remark)?;
    for id in remark.ends.iter().flatten().chain([&remark.id]) {
        is_wanted &= !writer.was_forgotten(id)?;
    }
    if is_wanted { writer.add_remark(remark) } else { Ok(()) }
}

/// A review made elsewhere settles a proposal that still waits here.
fn take_proposal(writer: &mut SpaceWriter, proposal: &Proposal) -> Result<()> {
    check::text("id", &proposal.id, check::ID_BYTES)?;
    crate::learning::check_proposal(proposal)?;
    let mut is_wanted = match writer.proposal(&proposal.id)? {
        Some(here) => here.is_waiting() && !proposal.is_waiting(),
        None => !proposal.is_waiting() || !writer.knows_proposal(proposal)?,
    };
    for id in proposal.items() {
        is_wanted &= !writer.was_forgotten(id)?;
    }
    if is_wanted { writer.put_proposal(proposal) } else { Ok(()) }
}

impl Importer {
    fn read_all(&mut self, writer: &mut SpaceWriter, file: File, progress: impl Fn(u64)) -> Result<(Imported, bool)> {
        each_line(file, LINE_BYTES, |line, read| {
            progress(read);
            self.read(writer, line)
        })?;
        self.finish(writer)
    }

    pub fn read(&mut self, writer: &mut SpaceWriter, text: &str) -> Result<()> {
        let line = serde_json::from_str(text);
        self.lines += 1;
        match line {
            Ok(Line::KeepsakeExport { format, space_id, marks, .. }) if self.lines == 1 => {
                check::text("space_id", &space_id, check::ID_BYTES)?;
                let (own_id, own_marks) = (&writer.space().id, writer.marks(&writer.stamp().actor)?);
                let is_own = space_id == *own_id || marks.contains(&origin_mark(own_id));
                self.is_kin = !self.keeps_numbers && (is_own || own_marks.contains(&origin_mark(&space_id)));
                self.origin = space_id;
                check_format(format)
            }
            _ if self.lines == 1 => {
                Err(invalid("this is not a Keepsake export").with_next("Use `keepsake add` for other files."))
            }
            Err(error) => Err(invalid(json_fault(&error).message())),
            Ok(Line::End { lines }) if !self.has_ended && lines + 1 == self.lines => {
                self.has_ended = true;
                Ok(())
            }
            Ok(Line::End { .. }) => Err(invalid("lines have been added or removed")),
            Ok(line) if self.has_ended || matches!(line, Line::KeepsakeExport { .. }) => {
                Err(invalid("two exports are joined here"))
            }
            Ok(line) => self.take(writer, line),
        }
    }

    fn take(&mut self, writer: &mut SpaceWriter, line: Line) -> Result<()> {
        match line {
            Line::KeepsakeStore { .. } | Line::KeepsakeExport { .. } | Line::End { .. } => Ok(()),
            Line::Checkpoint { name, version, after_source, data, updated_at } => {
                check::text("a checkpoint's name", &name, check::NAME_BYTES)?;
                // It may have been worked out from something that was forgotten here.
                if self.refused.is_empty() && writer.checkpoint(&name)?.is_none() {
                    let source_cursor =
                        after_source.map(|id| writer.source(&id)).transpose()?.flatten().map_or(0, |source| source.seq);
                    writer.put_checkpoint(&Checkpoint {
                        name,
                        version: version.clamp(1, 1 << 53),
                        source_cursor,
                        source_ids: Vec::new(),
                        data,
                        updated_at,
                    })?;
                }
                Ok(())
            }
            Line::Forgotten(id) => {
                check::text("id", &id, check::ID_BYTES)?;
                let is_here = writer.record(&id)?.is_some() || writer.source_state(&id)?.is_some();
                // An id that was forgotten here too has been used again since.
                self.to_erase.extend((is_here && self.is_kin && !writer.was_forgotten(&id)?).then(|| id.clone()));
                if is_here { Ok(()) } else { writer.remember_forgotten(&id) }
            }
            Line::File { number, path, added_as, hash } => {
                check::text("path", &path, 4096)?;
                let hash = hash
                    .map(|hash| hex::FromHex::from_hex(hash).map_err(|_| invalid("a hash is malformed")))
                    .transpose()?;
                let here = writer.file(&path)?;
                let was_here = here.is_some();
                self.files.insert(number, (here.unwrap_or(StoredFile { key: 0, path, added_as, hash }), was_here));
                Ok(())
            }
            Line::Source {
                id,
                content,
                reference,
                session_id,
                author,
                time,
                metadata,
                file,
                is_file,
                state,
                actor,
                created_at,
            } => {
                json::check_depth("content", &content)?;
                let body = Body::of_value(content);
                let source = StoredSource {
                    id,
                    seq: 0,
                    body,
                    reference,
                    session_id,
                    author,
                    time,
                    metadata,
                    file,
                    is_file,
                    state,
                    actor,
                    created_at,
                };
                self.take_source(writer, source)
            }
            Line::Record { id, number, version, marks, stale, retraction } => {
                let (number, marks) = (number.filter(|_| self.keeps_numbers).unwrap_or(0), marks.unwrap_or_default());
                self.take_version(writer, StoredRecord { id, number, current: *version, marks, stale, retraction })
            }
            Line::Standing { record_id, standing } => {
                // Its rationale may quote something that was forgotten here.
                let is_wanted = self.refused.is_empty() && !self.diverged.contains(&record_id);
                match writer.record(&record_id)?.filter(|_| is_wanted) {
                    Some(record) if writer.standing(&record)?.is_none() => writer.put_standing(&record, &standing),
                    _ => Ok(()),
                }
            }
            Line::Edge(edge) => self.take_edge(writer, &edge),
            Line::StoreOrder(ids) => writer.reorder_new_records(&ids),
            Line::Plan(plan) => self.take_plan(writer, &plan),
            Line::Remark(remark) => take_remark(writer, &remark),
            Line::Proposal(proposal) => take_proposal(writer, &proposal),
            Line::Session(session) => {
                if writer.session(&writer.stamp().actor, &session.id)?.is_none() {
                    self.imported.sessions += 1;
                    writer.put_session(&session)?;
                }
                Ok(())
            }
        }
    }

    /// Whether a copy that differs is a later state of the one here, given when each was created and last changed.
    fn advances(&mut self, id: &str, [here, copy]: [(Millis, Millis); 2]) -> bool {
        let is_another = here.0 != copy.0 || self.keeps_numbers;
        self.diverged.extend(is_another.then(|| id.to_owned()));
        !is_another && here.1 < copy.1
    }

    fn take_edge(&mut self, writer: &mut SpaceWriter, edge: &Edge) -> Result<()> {
        let is_wanted = match writer.edge(&edge.id)? {
            None if rivals::is_copy_of_ours(writer, &edge.from)? => false,
            None => !writer.was_forgotten(&edge.from)? && !writer.was_forgotten(&edge.to)?,
            Some(here) if here.clone().into_graph_edge() == edge.clone().into_graph_edge() => false,
            Some(here) => self.advances(&edge.id, [&here, edge].map(|one| (one.created_at, one.updated_at))),
        };
        self.imported.relations += usize::from(is_wanted);
        if is_wanted { writer.put_edge(edge) } else { Ok(()) }
    }

    fn take_plan(&mut self, writer: &mut SpaceWriter, plan: &Plan) -> Result<()> {
        let (kind, id) = (plan.record.kind(), plan.record.id());
        let [created, updated] =
            if kind == Kind::Intent { ["intent.created", "intent.updated"] } else { ["task.created", "task.updated"] };
        match writer.plan(kind, id)? {
            None if !writer.was_forgotten(id)? => writer.put_plan(created, plan),
            Some(here)
                if here.record != plan.record
                    && self.advances(id, [&here, plan].map(|one| (one.created_at, one.updated_at))) =>
            {
                writer.put_plan(updated, plan)
            }
            _ => Ok(()),
        }
    }

    fn refuses(&mut self, writer: &SpaceWriter, item: Premise) -> Result<bool> {
        let was_forgotten = writer.was_forgotten(item.id())?;
        self.imported.forgotten += usize::from(was_forgotten);
        self.refused.extend(was_forgotten.then_some(item));
        Ok(was_forgotten)
    }

    fn take_source(&mut self, writer: &mut SpaceWriter, mut source: StoredSource) -> Result<()> {
        source.check()?;
        self.to_erase.remove(&source.id);
        if let Some(state) = writer.source_state(&source.id)? {
            self.imported.already_present += 1;
            if (state, source.state) == (SourceState::Current, SourceState::Superseded) {
                writer.apply(vec![Change::RetireSource(source.id.clone())])?;
                writer.apply(rules::follow_source(&**writer, &source.id)?)?;
            }
            return Ok(());
        }
        if self.refuses(writer, Premise::Source(source.id.clone()))? {
            return Ok(());
        }
        if let Some(number) = source.file {
            let (file, was_here) =
                self.files.get_mut(&number).ok_or_else(|| invalid("a source names a file that is not listed"))?;
            // With sources from two places, no hash is right; this one makes the next `add` sort them out.
            if std::mem::take(was_here) || file.key == 0 {
                file.key = writer.put_file(
                    &file.path,
                    &file.added_as,
                    if file.key == 0 { file.hash } else { Some([0; 32]) },
                )?;
            }
            source.file = Some(file.key);
        }
        self.imported.sources += 1;
        writer.capture(&source).map(drop)
    }

    fn take_version(&mut self, writer: &mut SpaceWriter, mut record: StoredRecord) -> Result<()> {
        check::text("id", &record.id, check::ID_BYTES)?;
        record.statement().check()?;
        let (id, number) = (record.id.clone(), record.current.version);
        let here = writer.record(&id)?;
        self.to_erase.remove(&id);
        if self.diverged.contains(&id) {
            self.rivals.insert(id, record);
            return Ok(());
        }
        if here.is_none()
            && (self.refuses(writer, Premise::Record(id.clone()))? || rivals::is_copy_of_ours(writer, &id)?)
        {
            return Ok(());
        }
        let newest = here.as_ref().map_or(0, |here| here.current.version);
        if !(1..=newest + 1).contains(&number) {
            return Err(invalid("a record's versions are out of order"));
        }
        match here {
            Some(here) if number <= newest => {
                let same =
                    if number == newest { Some(here.current) } else { writer.past_versions(&id, number + 1, 1)?.pop() };
                // Scores change without a version, so they do not tell two histories apart.
                let words = |version: Version| json::compact(&version.statement.without_scores());
                if same.map(words) == Some(words(record.current.clone())) {
                    self.imported.already_present += 1;
                    if let Some(retraction) = record.retraction.filter(|_| self.is_kin && number == newest) {
                        self.take_retraction(writer, &id, retraction)?;
                    }
                } else {
                    self.diverged.insert(id.clone());
                    self.rivals.insert(id, record);
                }
                return Ok(());
            }
            Some(here) if id != self.new_record => {
                // A version that was written after the retraction shows that it was undone.
                let standing = here.retraction.filter(|retraction| retraction.at >= record.current.created_at);
                record.retraction = record.retraction.or(standing);
                record.marks.pinned |= here.marks.pinned;
                self.advanced.insert(id.clone());
            }
            Some(_) => {}
            None => {
                self.imported.records += 1;
                self.new_record.clone_from(&id);
            }
        }
        let holder = writer.holder_of_key(record.statement())?.map(|holder| holder.id);
        self.imported.conflicts.extend(holder.filter(|holder| *holder != id).map(|_| id.clone()));
        self.dependents.extend((!record.statement().depends_on().is_empty()).then_some(id));
        self.imported.versions += 1;
        let event = if number == 1 { EventKind::MemoryCreated } else { EventKind::MemoryRevised };
        writer.apply(vec![Change::Record(event, Box::new(record))])
    }

    /// It keeps its time, so that when it comes back it cannot outweigh a later undoing.
    fn take_retraction(&mut self, writer: &mut SpaceWriter, id: &str, retraction: Retraction) -> Result<()> {
        if writer.existing_record(id)?.marks.restorations.is_some() {
            return Ok(());
        }
        let (here, stamp) = (writer.existing_record(id)?, rules::Stamp { actor: retraction.actor, at: retraction.at });
        writer.apply(rules::retract(&**writer, here, retraction.reason, &stamp)?)
    }

    /// Also returns whether anything had to be erased again.
    pub fn finish(&mut self, writer: &mut SpaceWriter) -> Result<(Imported, bool)> {
        if !self.has_ended {
            return Err(invalid(if self.lines == 0 { "the file is empty" } else { "the export is cut short" }));
        }
        let mut erasures = rules::forget(&**writer, self.refused.clone())?;
        erasures.drain(..self.refused.iter().collect::<std::collections::HashSet<_>>().len());
        let has_erased = !erasures.is_empty();
        self.imported.forgotten += erasures.len();
        self.imported.records = self.imported.records.saturating_sub(erasures.len());
        writer.apply(erasures)?;
        if !self.keeps_numbers {
            std::mem::take(&mut self.rivals).into_values().try_for_each(|rival| rivals::keep(writer, rival))?;
        }
        let mut targets = Vec::new();
        for id in std::mem::take(&mut self.to_erase) {
            targets.push(if writer.source_state(&id)?.is_some() { Premise::Source(id) } else { Premise::Record(id) });
        }
        let has_erased = has_erased || !targets.is_empty();
        if has_erased {
            let erasures = crate::forget::with_assistance(writer, targets)?;
            self.imported.erased += erasures.len();
            writer.apply(erasures)?;
            writer.complete_erasure()?;
        }

        for id in &self.advanced {
            self.dependents.extend(writer.dependents(&Premise::Record(id.clone()), rules::Versions::Current)?);
        }
        for id in &self.dependents {
            writer.apply(rules::reassess(&**writer, id, &Default::default())?)?;
        }
        if self.keeps_numbers && !self.diverged.is_empty() {
            let ids = check::preview(&Vec::from_iter(self.diverged.clone()).join(" "), 400);
            let next =
                "Nothing was moved. Copy them with `graph export` and `graph import --re-id`, then forget the space.";
            return Err(Error::new(
                Code::AlreadyExists,
                format!("both spaces have these ids, for different things: {ids}"),
            )
            .with_next(next));
        }
        self.imported.conflicts.append(&mut self.diverged);
        let space = writer.space();
        Ok((
            Imported {
                format: "keepsake".into(),
                space_id: space.id.clone(),
                space: space.name.clone(),
                ..std::mem::take(&mut self.imported)
            },
            has_erased,
        ))
    }
}
