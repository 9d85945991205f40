//! Principals, their credentials, and their grants.

use keepsake_model::{Credential, Millis, Result, Role, json};

use crate::sql::{SqlRow, params};
use crate::{StoredSpace, Transaction};

const CREDENTIAL: &str = "id, principal_id, space_id, scopes, expires_at, revoked_at";

#[derive(Clone, Debug)]
pub struct Principal {
    pub id: String,
    /// None for the local owner.
    pub name: Option<String>,
    /// Its private space.
    pub space_id: String,
}

fn read_principal(row: &mut SqlRow) -> Result<Principal> {
    Ok(Principal { id: row.get()?, name: row.get()?, space_id: row.get()? })
}

fn read_credential(row: &mut SqlRow) -> Result<Credential> {
    Ok(Credential {
        id: row.get()?,
        principal_id: row.get()?,
        space_id: row.get()?,
        scopes: row.json()?,
        expires_at: row.get()?,
        revoked_at: row.get()?,
    })
}

impl Transaction<'_> {
    pub fn principal(&self, id: &str) -> Result<Option<Principal>> {
        self.sql().first("SELECT id, name, space_id FROM principals WHERE id = ?1", params![id], read_principal)
    }

    pub fn principal_named(&self, name: &str) -> Result<Option<Principal>> {
        self.sql().first("SELECT id, name, space_id FROM principals WHERE name = ?1", params![name], read_principal)
    }

    pub fn put_principal(&self, principal: &Principal, now: Millis) -> Result<()> {
        let sql = "INSERT INTO principals (id, name, space_id, created_at) VALUES (?1, ?2, ?3, ?4)
            ON CONFLICT (id) DO UPDATE SET space_id = excluded.space_id";
        self.sql().execute(sql, params![principal.id, principal.name, principal.space_id, now])?;
        Ok(())
    }

    pub fn credential(&self, token_hash: &[u8; 32]) -> Result<Option<Credential>> {
        let sql = format!("SELECT {CREDENTIAL} FROM credentials WHERE token_hash = ?1");
        self.sql().first(&sql, params![token_hash], read_credential)
    }

    pub fn credential_with_id(&self, id: &str) -> Result<Option<Credential>> {
        self.sql().first(&format!("SELECT {CREDENTIAL} FROM credentials WHERE id = ?1"), params![id], read_credential)
    }

    pub fn credentials(&self) -> Result<Vec<Credential>> {
        self.sql().all(&format!("SELECT {CREDENTIAL} FROM credentials ORDER BY id"), &[], read_credential)
    }

    pub fn insert_credential(&self, token_hash: &[u8; 32], credential: &Credential) -> Result<()> {
        let Credential { id, principal_id, space_id, scopes, expires_at, revoked_at } = credential;
        let sql = format!("INSERT INTO credentials (token_hash, {CREDENTIAL}) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)");
        let scopes = json::compact(scopes);
        self.sql().execute(&sql, params![token_hash, id, principal_id, space_id, scopes, expires_at, revoked_at])?;
        Ok(())
    }

    /// None if there is no such credential.
    pub fn revoke_credential(&self, id: &str, now: Millis) -> Result<Option<Credential>> {
        let sql = format!(
            "UPDATE credentials SET revoked_at = coalesce(revoked_at, ?2) WHERE id = ?1 RETURNING {CREDENTIAL}"
        );
        self.sql().first(&sql, params![id, now], read_credential)
    }

    pub fn role(&self, space: &StoredSpace, principal_id: &str) -> Result<Option<Role>> {
        let sql = "SELECT can_write FROM grants WHERE space = ?1 AND principal_id = ?2";
        self.sql().first(sql, params![space.key, principal_id], |row| {
            Ok(if row.get()? { Role::Writer } else { Role::Reader })
        })
    }
}
