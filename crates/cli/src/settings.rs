//! Where settings come from: flags, the environment, and `config.toml` in Keepsake's home. Never a repository.

use std::io::{ErrorKind, Read};
use std::path::PathBuf;

use clap::Args;
use keepsake_engine::internal::{decode, json};
use keepsake_engine::{Code, Error, Mount, Options, Result};
use serde::Deserialize;

use crate::compat;
use crate::config::{Config, MountSettings};
use crate::environment::{expand, variable};
use crate::input::json_object_or_file;

fn default_home() -> Option<PathBuf> {
    std::env::home_dir().map(|home| home.join(".keepsake"))
}

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Options for every command")]
pub struct Globals {
    /// Keepsake's own folder [default: ~/.keepsake]
    #[arg(long, global = true, env = "KEEPSAKE_HOME", hide_env_values = true, value_name = "PATH")]
    pub home: Option<String>,
    /// A SQLite file or a postgres:// URL [default: keepsake.db in that folder]
    #[arg(long, global = true, env = "KEEPSAKE_DB", hide_env_values = true, value_name = "PATH|URL")]
    pub db: Option<String>,
    /// A team's server, in place of a store
    #[arg(long, global = true, env = "KEEPSAKE_URL", hide_env_values = true)]
    pub url: Option<String>,
    /// The file that holds your token for that server [default: the token in $KEEPSAKE_TOKEN]
    #[arg(long, global = true, value_name = "FILE")]
    pub credentials: Option<PathBuf>,
    /// A space's name or id [default: the project of the working directory]
    #[arg(long, global = true, env = "KEEPSAKE_SPACE", hide_env_values = true, value_name = "NAME")]
    pub space: Option<String>,
    /// Print the operation's result as JSON
    #[arg(long, global = true)]
    pub json: bool,
}

impl Globals {
    /// A variable that is set to nothing counts as unset.
    pub fn without_blanks(self) -> Self {
        let [home, db, url, space] =
            [self.home, self.db, self.url, self.space].map(|value| value.filter(|value| !value.is_empty()));
        let url = url.or_else(compat::server_url);
        Self { home, db, url, space: space.or_else(compat::space), ..self }
    }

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
        let set = variable("KEEPSAKE_TOKEN").or_else(compat::token).filter(|_| self.credentials.is_none());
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
        if let Some(path) = compat::mounts_file() {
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
