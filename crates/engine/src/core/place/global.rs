//! Notes that reach every project. Each principal keeps them in one space, which cannot be shared.

use keepsake_model::Result;
use keepsake_store::SpaceReader;

use super::reserved::GLOBAL_SPACE;
use super::target::Target;
use crate::core::call::Call;
use crate::core::context::Context;
use crate::core::lookup::existing_item;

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

/// That call, if `name` means a global note and nothing in this space. So any id that is cited can be used.
pub(crate) fn where_global<'a>(context: &Context<'a>, name: &str) -> Option<Call<'a>> {
    let global = context.read(|reader| match global_notes(context, reader)? {
        Some(global) if existing_item(reader, name).is_err() => Ok(Some(global)),
        _ => Ok(None),
    });
    let global = global.ok().flatten()?;
    Context::bare(&global).read(|reader| existing_item(reader, name)).ok()?;
    Some(global)
}
