//! Writing every space of the caller's.

use std::io::Write;

use keepsake_model::compat::JOURNAL_PREFIX;
use keepsake_model::{Result, SpaceMark, json};
use keepsake_store::Transaction;

use super::counterpart::successor;
use crate::core::context::Context;
use crate::transfer::space_writer::write_space;
use crate::transfer::{Exported, FORMAT, Line, StoreHeader};

/// The caller's own spaces, journals last, from one snapshot.
pub fn write_spaces(context: &Context, mut out: &mut dyn Write) -> Result<Exported> {
    let transaction = context.engine.store.read()?;
    let principal = &context.principal;
    let mut spaces = transaction.spaces(principal)?;
    spaces.retain(|one| one.space.owner_id == *principal);
    spaces.sort_by_key(|one| one.space.name.starts_with(JOURNAL_PREFIX));

    let header = header(&transaction, principal, spaces.len())?;
    writeln!(out, "{}", json::compact(&Line::KeepsakeStore(header)))?;
    let mut total = Exported::default();
    for space in spaces {
        let exported = write_space(&transaction.reader(space), &mut out, false)?;
        total.spaces += 1;
        total.sources += exported.sources;
        total.records += exported.records;
        total.versions += exported.versions;
    }
    Ok(total)
}

/// Says what became of each space that has gone, under every id that another store may know it by.
fn header(transaction: &Transaction, principal: &str, spaces: usize) -> Result<StoreHeader> {
    let mut header = StoreHeader { format: FORMAT, spaces, ..StoreHeader::default() };
    for id in transaction.forgotten_spaces(principal)? {
        let Some(gone) = transaction.space(&id)? else { continue };
        let successor = successor(transaction, principal, &gone)?;
        let marks = transaction.reader(gone).marks(principal)?;
        let ids = marks.iter().filter_map(|mark| mark.twin()).map(str::to_owned).chain([id]);
        match successor {
            None => header.forgotten.extend(ids),
            Some(successor) if marks.contains(&SpaceMark::Merged) => {
                header.merged.extend(ids.map(|id| (id, successor.space.id.clone())))
            }
            Some(_) => {}
        }
    }
    Ok(header)
}
