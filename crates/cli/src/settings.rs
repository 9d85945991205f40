//! Where settings come from: flags, the environment, and `config.toml` in Keepsake's home. Never a repository.

use std::io::{ErrorKind, Read};
use std::path::PathBuf;

use keepsake_engine::internal::decode;
use keepsake_engine::{Code, Error, Options, Result};
use serde::Deserialize;

use crate::args::Globals;

pub fn path_variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

fn home() -> Result<PathBuf> {
    let missing = || Error::invalid("there is no home folder").with_next("Set KEEPSAKE_HOME.");
    path_variable("KEEPSAKE_HOME").or_else(|| Some(std::env::home_dir()?.join(".keepsake"))).ok_or_else(missing)
}

pub fn store(globals: &Globals) -> Result<Options> {
    let Some(db) = globals.db.as_deref().filter(|db| !db.is_empty()) else {
        return Ok(Options::sqlite(home()?.join("keepsake.db")));
    };
    match db.split_once("://") {
        Some(("postgres" | "postgresql", _)) => Ok(Options::postgres(db, home()?.join("index"))),
        Some(_) => Err(Error::invalid("--db takes the path of a file, or a URL that starts with postgres://")),
        // A host's configuration file is not read by a shell.
        None => Ok(Options::sqlite(match db.strip_prefix("~/").zip(std::env::home_dir()) {
            Some((rest, home)) => home.join(rest),
            None => std::path::absolute(db)?,
        })),
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub serve: crate::http::Serve,
}

impl Config {
    /// With no file, every setting has its default.
    pub fn load() -> Result<Self> {
        let Ok(path) = home().map(|home| home.join("config.toml")) else { return Ok(Self::default()) };
        let mut text = String::new();
        match std::fs::File::open(&path).and_then(|file| decode(file).read_to_string(&mut text)) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Self::default()),
            Err(error) => Err(Error::from(error).at(path.display())),
            Ok(_) => toml::from_str(&text)
                .map_err(|error| Error::new(Code::InvalidFile, error.to_string().trim_end()).at(path.display())),
        }
    }
}
