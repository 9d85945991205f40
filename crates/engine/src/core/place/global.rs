//! Notes that reach every project. Each principal keeps them in one space, which cannot be shared.

use keepsake_model::Result;
use keepsake_store::SpaceReader;

use super::reserved::GLOBAL_SPACE;
use super::target::Target;
use crate::core::call::Call;
use crate::core::context::Context;
use crate::core::lookup::{completed_id, item_named};
use crate::support::prefixes::may_be_prefix;

/// The same call in the caller's global notes, if it has any and they may be seen from `reader`'s space.
///
/// What a token retrieves from a shared space may be meant for its other readers too.
pub(crate) fn global_notes<'a>(context: &Context<'a>, reader: &SpaceReader) -> Result<Option<Call<'a>>> {
    if reader.space().owner_id != context.principal {
        return Ok(None);
    }
    match reader.sibling_named(GLOBAL_SPACE)? {
        Some(id) if context.caller.is_none() || !reader.is_shared()? => {
            Ok(Some((**context).clone().to(Target::Existing(id))))
        }
        _ => Ok(None),
    }
}

/// That call, if `name` is the whole name of a global note and of nothing in this space. So any id that is cited can be used.
///
/// Faults are the operation's to find.
pub(crate) fn where_global<'a>(context: &Context<'a>, name: &str) -> Option<Call<'a>> {
    let global = context.read(|reader| match global_notes(context, reader)? {
        Some(global) if item_named(reader, name)?.is_none() => Ok(Some(global)),
        _ => Ok(None),
    });
    let global = global.ok()??;
    Context::new(&global).read(|reader| item_named(reader, name)).ok()??;
    Some(global)
}

/// The id of the one item that `name` is the start of, in the call's space or the caller's global notes. Or else `name`.
pub(crate) fn full_id_among_global(context: &Context, name: &str) -> Result<String> {
    if !may_be_prefix(name) {
        return Ok(name.to_owned());
    }
    let transaction = context.engine.store.read()?;
    let own = transaction.reader(context.own_space(&transaction)?);
    let mut global = None;
    if let Some(call) = global_notes(context, &own)? {
        global = Some(transaction.reader(Context::new(&call).own_space(&transaction)?));
    }
    let readers: Vec<&SpaceReader> = [&own].into_iter().chain(&global).collect();
    Ok(completed_id(&readers, name)?.unwrap_or_else(|| name.to_owned()))
}
