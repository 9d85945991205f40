//! The peers that an engine is handed.

use keepsake_model::{Result, check, json};

use crate::support::web::server_url;

/// A space on another server, which one principal may search by an alias.
#[derive(Clone)]
pub struct Mount {
    pub(crate) owner_id: String,
    pub(crate) alias: String,
    pub(crate) url: String,
    pub(crate) space_id: String,
    pub(crate) token: Option<String>,
}

impl Mount {
    /// `token` is the peer's own. With none, the peer is unavailable.
    pub fn new(owner_id: &str, alias: &str, url: &str, space_id: &str, token: Option<String>) -> Result<Self> {
        for (field, value) in [("owner_principal_id", owner_id), ("alias", alias), ("space_id", space_id)] {
            check::text(field, value, check::ID_BYTES)?;
        }
        let url = server_url(url)?;
        Ok(Self { owner_id: owner_id.into(), alias: alias.into(), url, space_id: space_id.into(), token })
    }

    /// Changes when the alias is pointed elsewhere.
    pub(crate) fn fingerprint(&self) -> String {
        hex::encode(json::hash(&(&self.url, &self.space_id)))
    }
}
