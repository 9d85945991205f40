//! Notes that reach every project. Each principal keeps them in one space, which cannot be shared.

use keepsake_model::Result;
use keepsake_store::SpaceReader;

use super::reserved::GLOBAL_SPACE;
use super::target::Target;
use crate::core::call::Call;
use crate::core::context::Context;
use crate::core::lookup::{full_id, ids_abbreviated, item_named};
use crate::support::prefixes::complete;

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
///
/// It fails only for the start of an id that items of both spaces have. Other faults are the operation's to find.
pub(crate) fn where_global<'a>(context: &Context<'a>, name: &str) -> Result<Option<Call<'a>>> {
    let here = context.read(|reader| match global_notes(context, reader)? {
        Some(global) if item_named(reader, name)?.is_none() => Ok(Some((global, ids_abbreviated(reader, name)?))),
        _ => Ok(None),
    });
    let Ok(Some((global, ids_here))) = here else { return Ok(None) };
    let there = Context::new(&global).read(|reader| Ok((item_named(reader, name)?, ids_abbreviated(reader, name)?)));
    match there {
        Ok((Some(_), _)) => Ok(Some(global)),
        Ok((None, ids_there)) if !ids_there.is_empty() => {
            complete(name, [ids_here, ids_there].concat())?;
            Ok(Some(global))
        }
        _ => Ok(None),
    }
}

/// As [`where_global`], for a name that is not to be taken for the start of an id.
pub(crate) fn where_global_exactly<'a>(context: &Context<'a>, name: &str) -> Option<Call<'a>> {
    let global = where_global(context, name).ok().flatten()?;
    Context::new(&global).read(|reader| item_named(reader, name)).ok().flatten()?;
    Some(global)
}

/// As [`full_id`], among the call's space and the caller's global notes.
pub(crate) fn full_id_among_global(context: &Context, name: &str) -> Result<String> {
    match where_global(context, name)? {
        Some(global) => Context::new(&global).read(|reader| full_id(reader, name)),
        None => context.read(|reader| full_id(reader, name)),
    }
}
