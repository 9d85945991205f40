//! Every space in one file, and finding each one's counterpart in another store.

use std::collections::HashMap;
use std::fs::File;
use std::io::Write;

use keepsake_model::{Result, SpaceStatus, json};
use keepsake_store::{StoredSpace, Transaction};

use super::export::write_space;
use super::restore::{Importer, LINE_BYTES, invalid};
use super::{Exported, FORMAT, Imported, Line};
use crate::Target;
use crate::access::Need;
use crate::call::Context;
use crate::files::{each_line, json_fault};
use crate::spaces::{are_one_repository, is_repository_mark, origin_mark, twin_mark};
use crate::workflow::JOURNAL_PREFIX;
use crate::writing::Writing;

/// The caller's own spaces, journals last, from one snapshot.
pub(super) fn write_all(context: &Context, mut out: impl Write) -> Result<Exported> {
    let (transaction, principal) = (context.engine.store.read()?, &context.principal);
    let mut spaces = transaction.spaces(principal)?;
    spaces.retain(|one| one.space.owner_id == *principal);
    spaces.sort_by_key(|one| one.space.name.starts_with(JOURNAL_PREFIX));
    let mut forgotten = Vec::new();
    for id in transaction.forgotten_spaces(principal)? {
        // A space that was merged into another lives on there.
        let heir = descendant(&transaction, principal, &id)?.filter(|one| one.space.status == SpaceStatus::Active);
        if let (None, Some(erased)) = (heir, transaction.space(&id)?) {
            let origins = transaction.reader(erased).marks(principal)?;
            forgotten.extend(
                origins.iter().filter_map(|mark| mark.strip_prefix(&twin_mark(""))).map(str::to_owned).chain([id]),
            );
        }
    }
    writeln!(out, "{}", json::compact(&Line::KeepsakeStore { format: FORMAT, spaces: spaces.len(), forgotten }))?;
    let mut all = Exported::default();
    for space in spaces {
        let one = write_space(&transaction.reader(space), &mut out, false)?;
        (all.spaces, all.sources) = (all.spaces + 1, all.sources + one.sources);
        (all.records, all.versions) = (all.records + one.records, all.versions + one.versions);
    }
    Ok(all)
}

/// The caller's space that is, or has taken in, the one with this id.
fn descendant(transaction: &Transaction, principal: &str, id: &str) -> Result<Option<StoredSpace>> {
    let kin = transaction.spaces_marked(principal, &origin_mark(id))?.into_iter().chain(transaction.space(id)?);
    Ok(kin.filter(|one| one.space.owner_id == principal).min_by_key(|one| one.space.status != SpaceStatus::Active))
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
            Some(twin) => return Ok(descendant(transaction, principal, &twin.space.id)?.unwrap_or(twin)),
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

/// Reads the spaces one after another. Also returns whether anything was erased.
pub(super) fn read_all(writing: &Writing, file: File, progress: impl Fn(u64)) -> Result<(Imported, bool)> {
    let (context, transaction) = (writing.context, &writing.transaction);
    transaction.lock_principal(&context.principal)?;
    let (mut all, mut has_erased) = (Imported { format: "keepsake".into(), ..Imported::default() }, false);
    let (mut left, mut names, mut ids) = (None, Vec::new(), HashMap::<String, String>::new());
    // The space being read, unless it was forgotten here, and the ids to replace in its lines.
    let mut open = None;
    each_line(file, LINE_BYTES, |text, read| {
        progress(read);
        if open.is_none() {
            match (serde_json::from_str(text).map_err(|error| invalid(json_fault(&error).message()))?, &mut left) {
                (Line::KeepsakeStore { format, spaces, forgotten }, None) => {
                    super::restore::check_format(format)?;
                    left = Some(spaces);
                    for id in forgotten {
                        let twins = transaction.spaces_marked(&context.principal, &twin_mark(&id))?;
                        let here = twins
                            .into_iter()
                            .chain(transaction.space(&id)?)
                            .find(|one| one.space.owner_id == context.principal);
                        if let Some(space) = open_unless_forgotten(writing, here)? {
                            writing.change(space, |writer| writer.erase_space())?;
                            (all.erased, has_erased) = (all.erased + 1, true);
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
                    let mut renames = Vec::from_iter(corpus);
                    if let Some(here) = &here {
                        let marks = marks.into_iter().filter(|mark| is_repository_mark(mark) && mark.len() < 2000);
                        let is_new = transaction.spaces_marked(&context.principal, &twin_mark(&space_id))?.is_empty();
                        let twin = (is_new && (here.space.generation == 1 || here.space.name == name))
                            .then(|| twin_mark(&space_id));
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
            let (one, erased) = importer.finish(&mut writer)?;
            writing.finish(&before, writer)?;
            names.extend((!one.space.starts_with(JOURNAL_PREFIX)).then(|| one.space.clone()));
            all.absorb(one);
            has_erased |= erased;
        }
        Ok(())
    })?;
    if left != Some(0) || open.is_some() {
        return Err(invalid("the export is cut short"));
    }
    Ok((Imported { space: names.join(", "), ..all }, has_erased))
}
