//! Where settings come from: flags, the environment, and `config.toml` in Keepsake's home. Never a repository.

use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};

use keepsake_engine::internal::{decode, json};
use keepsake_engine::{Code, Error, Mount, Options, Result};
use serde::Deserialize;

use crate::args::Globals;
use crate::commands::input::json_object_or_file;
use crate::config::{Config, MountSettings};

pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.trim().is_empty())
}

pub fn path_variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// Under this name the defaults are Engram's, so that a link can stand in for it.
pub fn runs_as_engram() -> bool {
    std::env::args_os()
        .next()
        .is_some_and(|name| Path::new(&name).file_stem().is_some_and(|stem| stem.eq_ignore_ascii_case("engram")))
}

/// A host's configuration file, and ours, are not read by a shell.
pub fn expand(path: &str) -> Result<PathBuf> {
    match path.strip_prefix("~/").zip(std::env::home_dir()) {
        Some((rest, home)) => Ok(home.join(rest)),
        None => Ok(std::path::absolute(path)?),
    }
}

fn default_home() -> Option<PathBuf> {
    std::env::home_dir().map(|home| home.join(".keepsake"))
}

impl Globals {
    pub fn home(&self) -> Result<PathBuf> {
        let missing = || Error::invalid("there is no home folder").with_next("Set KEEPSAKE_HOME.");
        self.home.as_deref().map_or_else(|| default_home().ok_or_else(missing), expand)
    }

    /// Closes `~/.keepsake` to other users, whatever made it. A folder elsewhere may be open on purpose.
    pub fn guard_home(&self) {
        #[cfg(unix)]
        if let Some(home) = default_home().filter(|default| self.home().is_ok_and(|home| home == *default))
            && let Ok(metadata) = home.metadata()
        {
            use std::os::unix::fs::PermissionsExt;
            let mode = metadata.permissions().mode();
            if metadata.is_dir() && mode & 0o077 != 0 {
                drop(std::fs::set_permissions(home, PermissionsExt::from_mode(mode & !0o077)));
            }
        }
    }

    pub fn config_file(&self) -> Result<PathBuf> {
        Ok(self.home()?.join("config.toml"))
    }

    /// With no file, every setting has its default.
    pub fn config(&self) -> Result<Config> {
        let Ok(path) = self.config_file() else { return Ok(Config::default()) };
        let mut text = String::new();
        match std::fs::File::open(&path).and_then(|file| decode(file).read_to_string(&mut text)) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                Ok(Config::default())
            }
            Err(error) => Err(Error::from(error).at(path.display())),
            // The library's own wording quotes the line, which may hold a password.
            Ok(_) => toml_edit::de::from_str(&text).map_err(|error| {
                let line =
                    text.get(..error.span().map_or(0, |span| span.start)).unwrap_or_default().matches('\n').count() + 1;
                Error::new(Code::InvalidFile, error.message()).at(format_args!("{}, line {line}", path.display()))
            }),
        }
    }

    pub fn store(&self) -> Result<Store> {
        let db = match (&self.db, &self.url) {
            (Some(_), Some(_)) => {
                return Err(Error::invalid("both a store and a server are named")
                    .with_next("Leave out --db or --url; KEEPSAKE_DB and KEEPSAKE_URL count too."));
            }
            (Some(db), None) => db.clone(),
            (None, Some(url)) => return Ok(Store::Server(url.clone())),
            (None, None) => match self.config()? {
                Config { url: Some(url), .. } => return Ok(Store::Server(url)),
                Config { db: Some(db), .. } if db.contains("://") || db.starts_with("~/") => db,
                Config { db, .. } => return Ok(Store::File(self.home()?.join(db.as_deref().unwrap_or("keepsake.db")))),
            },
        };
        match db.split_once("://") {
            Some(("postgres" | "postgresql", _)) => Ok(Store::Url(db)),
            Some(_) => Err(Error::invalid("--db takes the path of a file, or a URL that starts with postgres://")),
            None => expand(&db).map(Store::File),
        }
    }

    pub fn credentials_file(&self) -> Result<Option<PathBuf>> {
        let saved = self
            .config()?
            .credentials
            .map(|file| if file.starts_with("~/") { expand(&file) } else { Ok(self.home()?.join(file)) });
        self.credentials.as_ref().map(|file| expand(&file.display().to_string())).or(saved).transpose()
    }

    fn token(&self) -> Result<String> {
        #[derive(Deserialize)]
        struct Credentials {
            token: String,
        }
        let set = variable("KEEPSAKE_TOKEN")
            .or_else(|| variable("MARINA_MEMORY_TOKEN"))
            .filter(|_| self.credentials.is_none());
        let token = match (set, self.credentials_file()?) {
            (Some(token), _) => token,
            (None, Some(file)) => json_object_or_file::<Credentials>(file.display().to_string())?.token,
            (None, None) => {
                return Err(Error::new(Code::InvalidCredential, "a server needs a token")
                    .with_next("Name the file that `keepsake init` wrote with --credentials, or set KEEPSAKE_TOKEN."));
            }
        };
        Ok(token.trim().to_owned())
    }

    fn mounts(&self) -> Result<Vec<Mount>> {
        let mut listed = self.config()?.mounts;
        if let Some(path) = path_variable("MARINA_MEMORY_FEDERATION_CONFIG") {
            let read = || {
                let list: Vec<MountSettings> = serde_json::from_reader(decode(std::fs::File::open(&path)?))
                    .map_err(|error| Error::new(Code::InvalidFile, format!("it is not a list of mounts: {error}")))?;
                Ok(list)
            };
            listed.extend(read().map_err(|error: Error| error.at(path.display()))?);
        }
        let mount = |(at, one): (usize, &MountSettings)| {
            let mut earlier = listed[..at].iter().filter(|other| other.owner_principal_id == one.owner_principal_id);
            if earlier.clone().count() == 8 || earlier.any(|other| other.alias == one.alias) {
                return Err(Error::new(Code::InvalidFile, "a principal has up to 8 mounts, each with its own alias"));
            }
            Mount::new(&one.owner_principal_id, &one.alias, &one.url, &one.space_id, variable(&one.token_env))
        };
        listed
            .iter()
            .enumerate()
            .map(|one| mount(one).map_err(|error| error.at(format_args!("the mount {}", one.1.alias))))
            .collect()
    }

    pub fn options(&self) -> Result<Options> {
        let options = match self.store()? {
            Store::File(path) => Options::sqlite(path),
            Store::Url(url) => Options::postgres(&url, self.home()?.join("index")),
            Store::Server(url) => Options::server(&url, &self.token()?),
        };
        let embeddings = self.config()?.embeddings.map(|settings| Ok::<_, Error>(settings.embeddings(&self.home()?)));
        let options = options.mounts(self.mounts()?).embeddings(embeddings.transpose()?);
        let documents = self.home().ok().map(|home| self.config()?.documents.in_home(home)).transpose()?;
        Ok(documents.into_iter().fold(options, Options::documents))
    }

    /// Stands for the store's place, so it is the same before the store exists.
    pub fn instance_id(&self) -> Result<String> {
        let place = match self.store()? {
            Store::File(path) => path.display().to_string(),
            Store::Url(url) | Store::Server(url) => {
                url.split('?').next().and_then(|address| address.rsplit('@').next()).unwrap_or_default().to_owned()
            }
        };
        Ok(json::fingerprint(&place, 16))
    }
}

pub enum Store {
    File(PathBuf),
    Url(String),
    Server(String),
}
