//! Who is calling, and which spaces they may use.

mod credentials;
mod quotas;

pub(crate) use credentials::authenticate_again;
pub use credentials::{Caller, Issued, NewCredential};
pub use quotas::Quotas;

use keepsake_model::{Code, Error, Result, Role, SpaceStatus};
use keepsake_store::{StoredSpace, Transaction};

use crate::core::context::Context;

/// What an operation must be allowed to do in a space.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Need {
    Read,
    /// Keep where its own conversations stand, which nobody else sees. A reader may.
    Track,
    Write,
    Own,
}

/// The one access check. A grant that is too weak has the code of no space at all.
pub(crate) fn admit(
    context: &Context,
    transaction: &Transaction,
    found: StoredSpace,
    need: Need,
) -> Result<StoredSpace> {
    let space = &found.space;
    if space.owner_id == context.principal {
        return match space.status {
            SpaceStatus::Active => Ok(found),
            SpaceStatus::Forgotten => {
                Err(Error::new(Code::SpaceForgotten, format!("space {} was forgotten", space.id)))
            }
        };
    }
    match (transaction.role(&found, &context.principal)?, need) {
        (Some(_), Need::Read | Need::Track) | (Some(Role::Writer), Need::Write) => Ok(found),
        (Some(role), _) => {
            let role = if role == Role::Reader { "reader" } else { "writer" };
            let message = format!("you are a {role} of space {}, which does not allow this", space.id);
            Err(Error::new(Code::SpaceNotFound, message).with_next("Ask its owner, or use a space of your own."))
        }
        (None, _) => Err(context.no_such_space(transaction, &space.id)),
    }
}
