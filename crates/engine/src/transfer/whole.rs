//! Every space in one file, and finding each one's counterpart in another store.

use std::collections::HashMap;
use std::fs::File;
use std::io;
use std::io::Write;

use keepsake_model::compat::JOURNAL_PREFIX;
use keepsake_model::{Result, SpaceMark, SpaceStatus, json};
use keepsake_store::{StoredSpace, Transaction};

use super::export::write_space;
use super::merge::{check_mergeable, merge};
use super::restore::{Importer, LINE_BYTES, invalid};
use super::{Exported, FORMAT, Imported, Line, Opening};
use crate::core::access::Need;
use crate::core::context::Context;
use crate::core::document_folders::Documents;
use crate::core::place::{Target, are_one_repository};
use crate::core::writing::Writing;
use crate::documents::CarriedFile;
use crate::memory::forget::erase_space;
use crate::support::text::{each_line, json_fault};

/// A server's own documents are not its callers'.
pub(super) fn home_documents<'a>(context: &'a Context) -> Option<&'a Documents> {
    context.engine.documents.as_ref().filter(|_| context.caller.is_none())
}

/// Puts the home folder's documents after the first line of an export of every space, as it is written.
pub(super) struct WithDocuments<'a> {
    out: &'a mut dyn Write,
    first_line: Vec<u8>,
    /// None once they are written.
    files: Option<Vec<CarriedFile>>,
}

impl<'a> WithDocuments<'a> {
    pub fn new(out: &'a mut dyn Write, files: Vec<CarriedFile>) -> Self {
        Self { out, first_line: Vec::new(), files: Some(files) }
    }
}

impl Write for WithDocuments<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.files.is_none() {
            return self.out.write(bytes);
        }
        let Some(end) = bytes.iter().position(|byte| *byte == b'\n') else {
            self.first_line.extend_from_slice(bytes);
            return Ok(bytes.len());
        };
        self.first_line.extend_from_slice(&bytes[..end]);
        let Ok(Line::KeepsakeStore(opening)) = serde_json::from_slice(&self.first_line) else {
            return Err(io::Error::other("the store did not send an export"));
        };
        let files = self.files.take().unwrap_or_default();
        let first = Line::KeepsakeStore(Opening { documents: files.len(), ..opening });
        for line in [first].into_iter().chain(files.into_iter().map(Line::Document)) {
            writeln!(self.out, "{}", json::compact(&line))?;
        }
        Ok(end + 1)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

/// For a server's client: takes the documents out of an export, so that they stay on this machine.
pub(super) fn without_documents(export: String) -> Result<(String, Vec<CarriedFile>)> {
    let mut lines = export.lines().filter(|line| !line.trim().is_empty());
    let Some(Ok(Line::KeepsakeStore(opening))) = lines.next().map(serde_json::from_str) else {
        return Ok((export, Vec::new()));
    };
    let file = |line: Option<&str>| match line.map(serde_json::from_str) {
        Some(Ok(Line::Document(file))) => file.place().map(drop).map(|()| file),
        _ => Err(invalid("lines have been added or removed")),
    };
    let files = (0..opening.documents).map(|_| file(lines.next())).collect::<Result<_>>()?;
    let first = json::compact(&Line::KeepsakeStore(Opening { documents: 0, ..opening }));
    Ok(([first.as_str()].into_iter().chain(lines).collect::<Vec<_>>().join("\n"), files))
}

/// The caller's own spaces, journals last, from one snapshot.
pub(super) fn write_spaces(context: &Context, mut out: &mut dyn Write) -> Result<Exported> {
    let (transaction, principal) = (context.engine.store.read()?, &context.principal);
    let mut spaces = transaction.spaces(principal)?;
    spaces.retain(|one| one.space.owner_id == *principal);
    spaces.sort_by_key(|one| one.space.name.starts_with(JOURNAL_PREFIX));
    let mut opening = Opening { format: FORMAT, spaces: spaces.len(), ..Opening::default() };
    for id in transaction.forgotten_spaces(principal)? {
        let Some(gone) = transaction.space(&id)? else { continue };
        let (heir, marks) = (heir_of(&transaction, principal, &gone)?, transaction.reader(gone).marks(principal)?);
        let ids = marks.iter().filter_map(|mark| mark.twin()).map(str::to_owned).chain([id]);
        match heir {
            None => opening.forgotten.extend(ids),
            Some(heir) if marks.contains(&SpaceMark::Merged) => {
                opening.merged.extend(ids.map(|id| (id, heir.space.id.clone())))
            }
            Some(_) => {}
        }
    }
    writeln!(out, "{}", json::compact(&Line::KeepsakeStore(opening)))?;
    let mut all = Exported::default();
    for space in spaces {
        let one = write_space(&transaction.reader(space), &mut out, false)?;
        (all.spaces, all.sources) = (all.spaces + 1, all.sources + one.sources);
        (all.records, all.versions) = (all.records + one.records, all.versions + one.versions);
    }
    Ok(all)
}

/// The caller's space in which one that was merged away lives on.
fn heir_of(transaction: &Transaction, principal: &str, gone: &StoredSpace) -> Result<Option<StoredSpace>> {
    if transaction.reader(gone.clone()).marks(principal)?.contains(&SpaceMark::Erased) {
        return Ok(None);
    }
    let mut kin = transaction.spaces_marked(principal, &SpaceMark::Origin(gone.space.id.to_owned()))?.into_iter();
    Ok(kin.find(|one| one.space.owner_id == principal && one.space.status == SpaceStatus::Active))
}

/// The caller's space that stands for the one with this id in the export, unless it is gone too.
fn open_twin(writing: &Writing, id: &str) -> Result<Option<StoredSpace>> {
    let (transaction, principal) = (&writing.transaction, &writing.context.principal);
    let mut twins = transaction
        .spaces_marked(principal, &SpaceMark::Twin(id.to_owned()))?
        .into_iter()
        .chain(transaction.space(id)?);
    open_unless_forgotten(writing, twins.find(|one| one.space.owner_id == *principal))
}

/// Repeats here the merges that made the export's space with this id, so that what it has since erased goes here too.
fn repeat_merges(writing: &Writing, opening: &Opening, id: &str, mut into: StoredSpace) -> Result<StoredSpace> {
    for (merged, _) in opening.merged.iter().filter(|(_, heir)| *heir == id) {
        if let Some(from) = open_twin(writing, merged)?.filter(|from| check_mergeable(writing, from, &into).is_ok()) {
            merge(writing, &from, &into)?;
            into = writing.open(&Target::Existing(into.space.id), Need::Own)?;
        }
    }
    Ok(into)
}

fn open_unless_forgotten(writing: &Writing, space: Option<StoredSpace>) -> Result<Option<StoredSpace>> {
    let active = space.filter(|one| one.space.status == SpaceStatus::Active);
    active.map(|one| writing.open(&Target::Existing(one.space.id), Need::Own)).transpose()
}

fn counterpart(writing: &Writing, id: &str, name: &str, marks: &[SpaceMark]) -> Result<StoredSpace> {
    let (transaction, principal) = (&writing.transaction, writing.context.principal.as_str());
    // A copy made with plain `import` shares its original's origin, so only a space's twins stand for it.
    for id in [id].into_iter().chain(marks.iter().filter_map(|mark| mark.twin())) {
        let mut twins = transaction
            .space(id)?
            .into_iter()
            .chain(transaction.spaces_marked(principal, &SpaceMark::Twin(id.to_owned()))?);
        match twins.find(|one| one.space.owner_id == principal) {
            Some(twin) if twin.space.status == SpaceStatus::Active => return Ok(twin),
            Some(twin) => return Ok(heir_of(transaction, principal, &twin)?.unwrap_or(twin)),
            None => {}
        }
    }
    let by_repository =
        marks.iter().filter(|mark| mark.is_repository()).map(|mark| transaction.spaces_marked(principal, mark));
    let namesakes = transaction.spaces_named(principal, name)?;
    for candidate in by_repository.collect::<Result<Vec<_>>>()?.concat().into_iter().chain(namesakes.clone()) {
        let own_marks = transaction.reader(candidate.clone()).marks(principal)?;
        if candidate.space.owner_id == principal && are_one_repository(marks, &own_marks) {
            return Ok(candidate);
        }
    }
    let name = if namesakes.is_empty() {
        name.to_owned()
    } else {
        format!("{name}-{}", &id[id.ceil_char_boundary(id.len().saturating_sub(4))..])
    };
    writing.create_space(principal, &name)
}

/// Reads the spaces one after another. Also returns the documents, which are not the store's to keep.
pub(super) fn read_all(writing: &Writing, file: File, progress: impl Fn(u64)) -> Result<(Imported, Vec<CarriedFile>)> {
    let (context, transaction) = (writing.context, &writing.transaction);
    transaction.lock_principal(&context.principal)?;
    let mut all = Imported { format: "keepsake".into(), ..Imported::default() };
    let (mut files, mut opening) = (Vec::new(), Opening::default());
    let (mut left, mut names, mut ids) = (None, Vec::new(), HashMap::<String, String>::new());
    // The space being read, unless it was forgotten here, and the ids to replace in its lines.
    let mut open = None;
    each_line(file, LINE_BYTES, |text, read| {
        progress(read);
        if open.is_none() {
            match (serde_json::from_str(text).map_err(|error| invalid(json_fault(&error).message()))?, &mut left) {
                (Line::Document(file), Some(_)) => {
                    file.place()?;
                    files.push(file);
                    return Ok(());
                }
                (Line::KeepsakeStore(first), None) => {
                    super::restore::check_format(first.format)?;
                    (left, opening) = (Some(first.spaces), first);
                    for id in &opening.forgotten {
                        if let Some(space) = open_twin(writing, id)? {
                            erase_space(writing, space)?;
                            all.erased += 1;
                        }
                    }
                    return Ok(());
                }
                (Line::KeepsakeExport { space_id, name, marks, .. }, Some(left @ 1..)) => {
                    *left -= 1;
                    keepsake_model::check::text("a space's name", &name, keepsake_model::check::NAME_BYTES)?;
                    let corpus =
                        name.strip_prefix(JOURNAL_PREFIX).and_then(|id| Some((id.to_owned(), ids.get(id)?.clone())));
                    let name = corpus.as_ref().map_or(name, |(_, here)| format!("{JOURNAL_PREFIX}{here}"));
                    let here = open_unless_forgotten(writing, Some(counterpart(writing, &space_id, &name, &marks)?))?;
                    let is_fresh = here.as_ref().is_some_and(|here| here.space.generation == 1);
                    let here = here.map(|here| repeat_merges(writing, &opening, &space_id, here)).transpose()?;
                    let mut renames = Vec::from_iter(corpus);
                    if let Some(here) = &here {
                        let marks =
                            marks.into_iter().filter(|mark| mark.is_repository() && mark.to_string().len() < 2000);
                        let is_new = transaction
                            .spaces_marked(&context.principal, &SpaceMark::Twin(space_id.to_owned()))?
                            .is_empty();
                        let twin = (is_new && (is_fresh || here.space.name == name))
                            .then(|| SpaceMark::Twin(space_id.to_owned()));
                        let marks: Vec<SpaceMark> =
                            marks.chain([SpaceMark::Origin(space_id.to_owned())]).chain(twin).collect();
                        marks.iter().try_for_each(|mark| transaction.add_mark(&context.principal, here, mark))?;
                        renames.extend((!renames.is_empty()).then(|| (space_id.clone(), here.space.id.clone())));
                        ids.insert(space_id, here.space.id.clone());
                    }
                    open = Some((
                        here.map(|here| (Importer::default(), here.clone(), transaction.writer(here, context.stamp()))),
                        renames,
                    ));
                }
                _ => return Err(invalid("lines have been added or removed")),
            }
        }
        let Some((space, renames)) = &mut open else { return Ok(()) };
        if let Some((importer, _, writer)) = space {
            // A journal names its corpus, and itself, by the ids that they had there.
            let renamed =
                renames.iter().fold(std::borrow::Cow::Borrowed(text), |text, (old, new)| text.replace(old, new).into());
            importer.read(writer, if text.contains("\"keepsake_export\":") { text } else { &renamed })?;
        }
        let has_ended = text.len() < 64 && matches!(serde_json::from_str(text), Ok(Line::End { .. }));
        if let Some((Some((mut importer, before, mut writer)), _)) = open.take_if(|_| has_ended) {
            let one = importer.finish(&mut writer)?;
            writing.finish(&before, writer)?;
            names.extend((!one.space.starts_with(JOURNAL_PREFIX)).then(|| one.space.clone()));
            all.absorb(one);
        }
        Ok(())
    })?;
    if left != Some(0) || open.is_some() || files.len() != opening.documents {
        return Err(invalid("the export is cut short"));
    }
    Ok((Imported { space: names.join(", "), ..all }, files))
}
