//! Every space in one file, and finding each one's counterpart in another store.

use std::collections::HashMap;
use std::fs::File;
use std::io::Write;

use keepsake_model::{Result, SpaceStatus, json};
use keepsake_store::{StoredSpace, Transaction};

use super::export::write_space;
use super::restore::{Importer, LINE_BYTES, invalid};
use super::{ExportContent, Exported, FORMAT, Imported, Line, Opening};
use crate::Target;
use crate::access::Need;
use crate::call::Context;
use crate::documents::{CarriedFile, Documents};
use crate::files::{each_line, json_fault};
use crate::spaces::{
    are_one_repository, check_mergeable, erased_mark, is_repository_mark, merge, merged_mark, origin_mark, twin_mark,
};
use crate::workflow::JOURNAL_PREFIX;
use crate::writing::Writing;

impl Context<'_> {
    /// A server's own documents are not its callers'.
    pub(super) fn home_documents(&self) -> Option<&Documents> {
        self.engine.documents.as_ref().filter(|_| self.caller.is_none())
    }
}

/// The home folder's documents, then the caller's spaces.
pub(super) fn write_all(context: &Context, mut out: impl Write) -> Result<Exported> {
    let files = context.home_documents().map_or(Ok(Vec::new()), Documents::carried_files)?;
    let documents = files.iter().filter(|file| file.is_document()).count();
    if context.engine.remote.is_none() {
        return Ok(Exported { documents, ..write_spaces(context, files, out)? });
    }
    let (exported, text) = context.run(ExportContent { all: true })?;
    let (first, rest) = text.split_once('\n').unwrap_or_default();
    let Ok(Line::KeepsakeStore(opening)) = serde_json::from_str(first) else {
        return Err(invalid("the server did not send an export").with_next("Upgrade the server."));
    };
    write_opening(&mut out, opening, files)?;
    out.write_all(rest.as_bytes())?;
    Ok(Exported { documents, ..exported })
}

fn write_opening(mut out: impl Write, opening: Opening, files: Vec<CarriedFile>) -> Result<()> {
    let first = Line::KeepsakeStore(Opening { format: FORMAT, documents: files.len(), ..opening });
    for line in [first].into_iter().chain(files.into_iter().map(Line::Document)) {
        writeln!(out, "{}", json::compact(&line))?;
    }
    Ok(())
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
fn write_spaces(context: &Context, files: Vec<CarriedFile>, mut out: impl Write) -> Result<Exported> {
    let (transaction, principal) = (context.engine.store.read()?, &context.principal);
    let mut spaces = transaction.spaces(principal)?;
    spaces.retain(|one| one.space.owner_id == *principal);
    spaces.sort_by_key(|one| one.space.name.starts_with(JOURNAL_PREFIX));
    let mut opening = Opening { spaces: spaces.len(), ..Opening::default() };
    for id in transaction.forgotten_spaces(principal)? {
        let Some(gone) = transaction.space(&id)? else { continue };
        let (heir, marks) = (heir_of(&transaction, principal, &gone)?, transaction.reader(gone).marks(principal)?);
        let ids = marks.iter().filter_map(|mark| mark.strip_prefix(&twin_mark(""))).map(str::to_owned).chain([id]);
        match heir {
            None => opening.forgotten.extend(ids),
            Some(heir) if marks.contains(&merged_mark()) => {
                opening.merged.extend(ids.map(|id| (id, heir.space.id.clone())))
            }
            Some(_) => {}
        }
    }
    write_opening(&mut out, opening, files)?;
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
    if transaction.reader(gone.clone()).marks(principal)?.contains(&erased_mark()) {
        return Ok(None);
    }
    let mut kin = transaction.spaces_marked(principal, &origin_mark(&gone.space.id))?.into_iter();
    Ok(kin.find(|one| one.space.owner_id == principal && one.space.status == SpaceStatus::Active))
}

/// The caller's space that stands for the one with this id in the export, unless it is gone too.
fn open_twin(writing: &Writing, id: &str) -> Result<Option<StoredSpace>> {
    let (transaction, principal) = (&writing.transaction, &writing.context.principal);
    let mut twins = transaction.spaces_marked(principal, &twin_mark(id))?.into_iter().chain(transaction.space(id)?);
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

fn counterpart(writing: &Writing, id: &str, name: &str, marks: &[String]) -> Result<StoredSpace> {
    let (transaction, principal) = (&writing.transaction, writing.context.principal.as_str());
    // A copy made with plain `import` shares its original's origin, so only a space's twins stand for it.
    for id in [id].into_iter().chain(marks.iter().filter_map(|mark| mark.strip_prefix(&twin_mark("")))) {
        let mut twins = transaction.space(id)?.into_iter().chain(transaction.spaces_marked(principal, &twin_mark(id))?);
        match twins.find(|one| one.space.owner_id == principal) {
            Some(twin) if twin.space.status == SpaceStatus::Active => return Ok(twin),
            Some(twin) => return Ok(heir_of(transaction, principal, &twin)?.unwrap_or(twin)),
            None => {}
        }
    }
    let by_repository =
        marks.iter().filter(|mark| is_repository_mark(mark)).map(|mark| transaction.spaces_marked(principal, mark));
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
                            crate::forget::erase_space(writing, space)?;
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
                        let marks = marks.into_iter().filter(|mark| is_repository_mark(mark) && mark.len() < 2000);
                        let is_new = transaction.spaces_marked(&context.principal, &twin_mark(&space_id))?.is_empty();
                        let twin = (is_new && (is_fresh || here.space.name == name)).then(|| twin_mark(&space_id));
                        let marks: Vec<String> = marks.chain([origin_mark(&space_id)]).chain(twin).collect();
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
