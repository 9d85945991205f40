//! Who the caller is, and whom a space is shared with.

use keepsake_model::{Code, Error, Millis, Result, Role, Scope, check};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::core::access::{Caller, Need};
use crate::core::call::LOCAL_PRINCIPAL;
use crate::core::context::Context;
use crate::core::operation::{Perform, Receipt};
use crate::core::place::GLOBAL_SPACE;

/// Says who you are, and what your token allows.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Me {}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Identity {
    pub principal_id: String,
    /// Null for a local call.
    pub credential_id: Option<String>,
    pub scopes: Vec<Scope>,
    /// The private space that a token's calls use when they name none.
    pub space_id: Option<String>,
    pub expires_at: Option<Millis>,
}

impl Perform for Me {
    type Output = Identity;

    fn perform(self, context: &Context) -> Result<Identity> {
        let credential = context.caller.map(Caller::credential);
        Ok(Identity {
            principal_id: context.principal.clone(),
            credential_id: credential.map(|credential| credential.id.clone()),
            scopes: credential.map_or(Scope::ALL, |credential| &credential.scopes).to_vec(),
            space_id: credential.map(|credential| credential.space_id.clone()),
            expires_at: credential.map(|credential| credential.expires_at),
        })
    }
}

/// Shares your space with another principal, or stops sharing it.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[schemars(extend("required" = ["principal_id", "role"]))]
pub struct Grant {
    /// Local commands may give the principal's name instead.
    pub principal_id: String,
    /// Null revokes. It must be given, so that a misspelling cannot revoke.
    #[serde(deserialize_with = "Option::deserialize")]
    pub role: Option<Role>,
}

impl Perform for Grant {
    type Output = Receipt;

    fn perform(self, context: &Context) -> Result<Receipt> {
        let named = &self.principal_id;
        check::text("principal_id", named, check::NAME_BYTES)?;
        context.writing(|writing| {
            let space = context.note_space(writing.open(&context.target, Need::Own)?);
            if space.space.name == GLOBAL_SPACE {
                return Err(Error::invalid("global notes are yours alone")
                    .with_next("Save what others need in a space that you share."));
            }
            writing.once(&space, "", || {
                let mut principal = writing.transaction.principal(named)?;
                if principal.is_none() && context.caller.is_none() {
                    principal = writing.transaction.principal_named(named)?;
                }
                let id = match principal {
                    Some(principal) => principal.id,
                    None if named == LOCAL_PRINCIPAL => named.clone(),
                    None => return Err(Error::new(Code::PrincipalNotFound, format!("there is no principal {named}"))),
                };
                if id == space.space.owner_id {
                    return Err(Error::invalid("that principal owns the space").with_next("Name another principal."));
                }
                let seq = writing.change(space.clone(), |writer| writer.set_grant(&id, self.role))?;
                Ok(Receipt { id: space.space.id.clone(), seq, version: None })
            })
        })
    }
}
