//! What was chosen for a host, as `config.toml` keeps it.

use keepsake_engine::{Error, Result};

use super::edit::{FileEdit, remove_from, table_in};
use crate::config::HostSettings;
use crate::hosts::Host;
use crate::settings::{Globals, StoreLocation};
use crate::wiring::Layout;

/// The store that `setup` was given by a flag or a variable, of which a host has neither. Or else the one that it had.
pub fn store(globals: &Globals, layout: &Layout, before: HostSettings) -> Result<HostSettings> {
    if globals.space.is_some() {
        return Err(Error::invalid("a host is set up for every project, and each has its own space")
            .with_next("Leave out --space and KEEPSAKE_SPACE. `keepsake spaces link` gives a project another space."));
    }
    let keeps_store = globals.db.is_none() && globals.url.is_none();
    let mut chosen = if keeps_store { store_so_far(layout, before) } else { HostSettings::default() };
    if globals.url.is_some() || globals.credentials.is_some() {
        chosen.credentials = globals.credentials_file()?.map(|file| file.display().to_string());
    }
    if keeps_store {
        return Ok(chosen);
    }
    match globals.store()? {
        StoreLocation::File(path) => chosen.db = Some(path.display().to_string()),
        StoreLocation::Server(url) if chosen.credentials.is_some() => chosen.url = Some(url),
        StoreLocation::Server(_) => {
            return Err(
                Error::invalid("a token is not written into settings").with_next("Name its file with --credentials.")
            );
        }
        StoreLocation::Postgres(_) => {
            let file = globals.config_file()?;
            let next = format!("Put db = \"URL\" in {}, and run this without --db or KEEPSAKE_DB.", file.display());
            return Err(
                Error::invalid("a database's URL may hold a password, so it is not written for you").with_next(next)
            );
        }
    }
    Ok(chosen)
}

/// What `config.toml` says, or else what the server's entry does.
fn store_so_far(layout: &Layout, mut chosen: HostSettings) -> HostSettings {
    if chosen.db.is_none() && chosen.url.is_none() {
        chosen.db = layout.server_setting("db");
        chosen.url = layout.server_setting("url");
    }
    chosen.credentials = chosen.credentials.or_else(|| layout.server_setting("credentials"));
    chosen
}

/// Only what differs from the default is written.
pub fn save(config: &mut FileEdit, host: Host, chosen: &HostSettings) -> Result<()> {
    let table = toml_edit::ser::to_document(chosen).map_err(super::unexpected)?.into_table();
    config.toml(|document| {
        remove_from(document.get_mut("hosts"), host.name());
        for (name, value) in table {
            table_in(table_in(document.as_item_mut(), "hosts")?, host.name())?[&*name] = value;
        }
        Ok(())
    })
}
