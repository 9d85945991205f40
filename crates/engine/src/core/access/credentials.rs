//! Tokens. Issuing and revoking them is the operator's work, so neither is an operation that a call can reach.

use std::time::Duration;

use keepsake_model::check::{self, NAME_BYTES};
use keepsake_model::{Code, Credential, Error, Millis, Result, Scope, SpaceStatus};
use keepsake_store::Principal;
use sha2::{Digest, Sha256};

use crate::core::call::{Call, LOCAL_PRINCIPAL};
use crate::core::context::Context;
use crate::core::engine::Engine;
use crate::core::place::Target;
use crate::core::writing::Writing;
use crate::support::prefixes::complete;

const LONGEST_LIFETIME: Duration = Duration::from_secs(100 * 365 * 86_400);

/// The token to issue.
#[derive(Clone, Debug)]
pub struct NewCredential {
    /// The principal's name, and that of its private space. The same name again means the same principal.
    pub name: String,
    /// Issue it to the principal that local commands act as. `name` then only chooses the space.
    pub for_local_owner: bool,
    pub scopes: Vec<Scope>,
    pub lifetime: Duration,
}

impl Default for NewCredential {
    /// Every scope, for 30 days.
    fn default() -> Self {
        Self {
            name: String::new(),
            for_local_owner: false,
            scopes: Scope::ALL.to_vec(),
            lifetime: Duration::from_secs(30 * 86_400),
        }
    }
}

/// This is the only time that the token can be read.
#[non_exhaustive]
pub struct Issued {
    pub token: String,
    pub credential: Credential,
}

/// Someone who has shown a valid token.
#[derive(Clone)]
pub struct Caller {
    credential: Credential,
    token_hash: [u8; 32],
}

impl Caller {
    pub fn credential(&self) -> &Credential {
        &self.credential
    }
}

impl Engine {
    /// The id of the principal that the token would be issued to, if that exists yet.
    pub fn principal_of(&self, new: &NewCredential) -> Result<Option<String>> {
        if new.for_local_owner {
            return Ok(Some(LOCAL_PRINCIPAL.into()));
        }
        Ok(self.store.read()?.principal_named(new.name.trim())?.map(|principal| principal.id))
    }

    pub fn issue_credential(&self, new: &NewCredential) -> Result<Issued> {
        check::text("the name", &new.name, NAME_BYTES)?;
        if new.scopes.is_empty() || new.lifetime.is_zero() || new.lifetime > LONGEST_LIFETIME {
            return Err(Error::invalid(
                "a token needs at least one scope, and a lifetime above zero and up to 100 years",
            ));
        }
        let name = new.name.trim();
        let token = format!("ks_{}", hex::encode(rand::random::<[u8; 32]>()));
        let operator = self.call(Target::None);
        let credential = Context::new(&operator).writing(|writing| {
            let transaction = &writing.transaction;
            let now = self.now();
            let principal = principal_for(writing, name, new.for_local_owner)?;
            transaction.put_principal(&principal, now)?;
            let credential = Credential {
                id: self.new_id(),
                principal_id: principal.id,
                space_id: principal.space_id,
                scopes: Scope::ALL.iter().copied().filter(|scope| new.scopes.contains(scope)).collect(),
                expires_at: now.saturating_add(new.lifetime.as_millis() as Millis),
                revoked_at: None,
            };
            transaction.insert_credential(&Sha256::digest(&token).into(), &credential)?;
            Ok(credential)
        })?;
        Ok(Issued { token, credential })
    }

    /// The token stops working at once, in every process.
    pub fn revoke_credential(&self, id: &str) -> Result<Credential> {
        let transaction = self.store.write()?;
        let ids = transaction.credentials()?.into_iter().map(|credential| credential.id).collect();
        let id = complete(id, ids)?.unwrap_or_else(|| id.to_owned());
        let revoked = transaction.revoke_credential(&id, self.now())?;
        let revoked = revoked.ok_or_else(|| Error::new(Code::CredentialNotFound, "no credential has that id"))?;
        transaction.commit()?;
        Ok(revoked)
    }

    /// Every credential, oldest first, with its principal's name. The local owner has none.
    pub fn credentials(&self) -> Result<Vec<(Credential, Option<String>)>> {
        let transaction = self.store.read()?;
        let named = |credential: Credential| {
            let name = transaction.principal(&credential.principal_id)?.and_then(|principal| principal.name);
            Ok((credential, name))
        };
        transaction.credentials()?.into_iter().map(named).collect()
    }

    /// An unknown, expired or revoked token all fail alike.
    pub fn authenticate(&self, token: &str) -> Result<Caller> {
        self.caller_with(Sha256::digest(token).into())
    }

    fn caller_with(&self, token_hash: [u8; 32]) -> Result<Caller> {
        let credential =
            self.store.read()?.credential(&token_hash)?.filter(|credential| credential.is_valid_at(self.now()));
        let credential = credential
            .ok_or_else(|| Error::new(Code::InvalidCredential, "the token is missing, unknown, expired or revoked"))?;
        Ok(Caller { credential, token_hash })
    }

    /// A call in the caller's private space, bound by its scopes, its grants and the quotas.
    pub fn call_as<'a>(&'a self, caller: &'a Caller) -> Call<'a> {
        let Credential { principal_id, space_id, .. } = caller.credential.clone();
        Call { principal: principal_id, caller: Some(caller), ..self.call(Target::Existing(space_id)) }
    }
}

/// Finds or makes the principal, and gives it a private space if it has none that is active.
fn principal_for(writing: &Writing, name: &str, for_local_owner: bool) -> Result<Principal> {
    let transaction = &writing.transaction;
    transaction.lock_principal(&format!("named {name}"))?;
    let (id, private_space) = if for_local_owner {
        (LOCAL_PRINCIPAL.to_owned(), None)
    } else if let Some(known) = transaction.principal_named(name)? {
        (known.id, transaction.space(&known.space_id)?)
    } else {
        (writing.context.engine.new_id(), None)
    };
    let space_id = match private_space {
        Some(stored) if stored.space.status == SpaceStatus::Active => stored.space.id,
        _ => writing.ensure_space(&id, name)?.0.space.id,
    };
    Ok(Principal { id, name: (!for_local_owner).then(|| name.to_owned()), space_id })
}

/// For an operation that has waited long enough for its token to have been revoked.
pub(crate) fn authenticate_again(context: &Context) -> Result<()> {
    if let Some(caller) = context.caller {
        context.engine.caller_with(caller.token_hash)?;
    }
    Ok(())
}
