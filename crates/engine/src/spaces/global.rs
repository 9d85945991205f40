//! Notes that reach every project. Each principal keeps them in one space, which cannot be shared.

use keepsake_model::Result;
use keepsake_store::SpaceReader;

use crate::call::Context;
use crate::records::existing_item;
use crate::{Call, Target};

pub(crate) const GLOBAL_SPACE: &str = "@global";

impl<'a> Context<'a> {
    /// The same call in the caller's global notes, if it has any and they may be seen from `reader`'s space.
    ///
    /// What a token retrieves from a shared space may be meant for its other readers too.
    pub(crate) fn global_notes(&self, reader: &SpaceReader) -> Result<Option<Call<'a>>> {
        if reader.space().owner_id != self.principal {
            return Ok(None);
        }
        match reader.sibling_named(GLOBAL_SPACE)? {
            Some(id) if self.caller.is_none() || !reader.is_shared()? => {
                Ok(Some((**self).clone().to(Target::Existing(id))))
            }
            _ => Ok(None),
        }
    }

    /// That call, if `name` means a global note and nothing in this space. So any id that is cited can be used.
    pub(crate) fn where_global(&self, name: &str) -> Option<Call<'a>> {
        let elsewhere =
            self.read(|reader| Ok(self.global_notes(reader)?.filter(|_| existing_item(reader, name).is_err())));
        elsewhere.ok()?.filter(|global| Context::bare(global).read(|reader| existing_item(reader, name)).is_ok())
    }
}
