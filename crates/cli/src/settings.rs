//! Where settings come from: flags, the environment, and `config.toml` in Keepsake's home. Never a repository.

use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};

use clap::Args;
use keepsake_engine::internal::{GivenLog, decode, json};
use keepsake_engine::{Code, Distiller, Error, Mount, Options, Result};
use serde::Deserialize;

use crate::compat;
use crate::config::{ConfigFile, MountSettings};
use crate::environment::{expand, unless_inherited, variable};
use crate::hosts::Host;
use crate::input::json_object_or_file;

pub fn default_home() -> Option<PathBuf> {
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
        let non_blank = |value: Option<String>| value.filter(|value| !value.is_empty());
        Self {
            home: non_blank(self.home),
            db: non_blank(self.db),
            url: non_blank(self.url).or_else(compat::server_url),
            space: non_blank(self.space).or_else(compat::space),
            ..self
        }
    }

    /// With the store that `setup` gave this host. It comes before the environment, of which a host may pass on a part.
    pub fn of_host(mut self, host: Host) -> Self {
        let Ok(chosen) = self.config().map(|config| config.host(host)) else { return self };
        let has_flag =
            unless_inherited(&self.db, "KEEPSAKE_DB").or(unless_inherited(&self.url, "KEEPSAKE_URL")).is_some();
        if has_flag {
            return self;
        }
        if chosen.db.is_some() || chosen.url.is_some() {
            self.db = chosen.db;
            self.url = chosen.url;
        }
        self.credentials = self.credentials.or(chosen.credentials.map(PathBuf::from));
        self
    }

    pub fn given(&self) -> Result<GivenLog> {
        Ok(GivenLog::in_folder(self.home()?.join("given")))
    }

    pub fn home(&self) -> Result<PathBuf> {
        match &self.home {
            Some(home) => expand(home),
            None => {
                default_home().ok_or_else(|| Error::invalid("there is no home folder").with_next("Set KEEPSAKE_HOME."))
            }
        }
    }

    /// Closes `~/.keepsake` to other users, whatever made it. A folder elsewhere may be open on purpose.
    pub fn restrict_home_permissions(&self) {
        #[cfg(unix)]
        if let Some(home) = default_home()
            && self.home().is_ok_and(|chosen| chosen == home)
            && let Ok(metadata) = home.metadata()
        {
            use std::os::unix::fs::PermissionsExt;
            let mode = metadata.permissions().mode();
            if metadata.is_dir() && mode & 0o077 != 0 {
                let _ = std::fs::set_permissions(home, PermissionsExt::from_mode(mode & !0o077));
            }
        }
    }

    pub fn config_file(&self) -> Result<PathBuf> {
        Ok(self.home()?.join("config.toml"))
    }

    /// With no file, every setting has its default.
    pub fn config(&self) -> Result<ConfigFile> {
        let Ok(path) = self.config_file() else { return Ok(ConfigFile::default()) };
        let mut text = String::new();
        match std::fs::File::open(&path).and_then(|file| decode(file).read_to_string(&mut text)) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                Ok(ConfigFile::default())
            }
            Err(error) => Err(Error::from(error).at(path.display())),
            // The library's own wording quotes the line, which may hold a password.
            Ok(_) => toml_edit::de::from_str(&text).map_err(|error| {
                let offset = error.span().map_or(0, |span| span.start);
                let line = text.get(..offset).unwrap_or_default().matches('\n').count() + 1;
                Error::new(Code::InvalidFile, error.message()).at(format_args!("{}, line {line}", path.display()))
            }),
        }
    }

    pub fn store(&self) -> Result<StoreLocation> {
        let db = match (&self.db, &self.url) {
            (Some(_), Some(_)) => {
                return Err(Error::invalid("both a store and a server are named")
                    .with_next("Leave out --db or --url; KEEPSAKE_DB and KEEPSAKE_URL count too."));
            }
            (Some(db), None) => db.clone(),
            (None, Some(url)) => return Ok(StoreLocation::Server(url.clone())),
            (None, None) => match self.config()? {
                ConfigFile { url: Some(url), .. } => return Ok(StoreLocation::Server(url)),
                ConfigFile { db: Some(db), .. } if db.contains("://") || db.starts_with("~/") => db,
                ConfigFile { db, .. } => {
                    return Ok(StoreLocation::File(self.home()?.join(db.as_deref().unwrap_or("keepsake.db"))));
                }
            },
        };
        match db.split_once("://") {
            Some(("postgres" | "postgresql", _)) => Ok(StoreLocation::Postgres(db)),
            // libpq's other form would become a file's name, password and all.
            None if !db.split(' ').any(|word| word.starts_with("host=") || word.starts_with("dbname=")) => {
                expand(&db).map(StoreLocation::File)
            }
            _ => Err(Error::invalid("--db takes the path of a file, or a URL that starts with postgres://")),
        }
    }

    pub fn credentials_file(&self) -> Result<Option<PathBuf>> {
        let file = match (&self.credentials, self.config()?.credentials) {
            (Some(flag), _) => expand(&flag.display().to_string())?,
            (None, Some(saved)) if saved.starts_with("~/") => expand(&saved)?,
            (None, Some(saved)) => self.home()?.join(saved),
            (None, None) => return Ok(None),
        };
        Ok(Some(file))
    }

    fn token(&self) -> Result<String> {
        #[derive(Deserialize)]
        struct Credentials {
            token: String,
        }
        let from_environment = match self.credentials {
            Some(_) => None,
            None => variable("KEEPSAKE_TOKEN").or_else(compat::token),
        };
        let token = match (from_environment, self.credentials_file()?) {
            (Some(token), _) => token,
            (None, Some(file)) => json_object_or_file::<Credentials>(file.display().to_string())?.token,
            (None, None) => {
                return Err(Error::new(Code::InvalidCredential, "a server needs a token")
                    .with_next("Name the file that `keepsake init` wrote with --credentials, or set KEEPSAKE_TOKEN."));
            }
        };
        Ok(token.trim().to_owned())
    }

    pub fn options(&self) -> Result<Options> {
        let options = match self.store()? {
            StoreLocation::File(path) => Options::sqlite(path),
            StoreLocation::Postgres(url) => Options::postgres_with(&url, self.home()?.join("index"), variable),
            StoreLocation::Server(url) => Options::server(&url, &self.token()?),
        };
        let config = self.config()?;
        let embeddings = match config.embeddings {
            Some(settings) => Some(settings.embeddings(&self.home()?)),
            None => None,
        };
        let mut options = options.mounts(mounts(config.mounts)?).embeddings(embeddings).in_local_time();
        if let Ok(home) = self.home() {
            // A fault in this setting stops only the commands that use it.
            let distiller = config.learn.distil.and_then(|settings| settings.distiller(&home).ok());
            options = options.documents(config.documents.in_home(home)?).given(self.given()?).distiller(distiller);
        }
        Ok(options)
    }

    pub fn distiller(&self) -> Result<Option<Distiller>> {
        self.config()?.learn.distil.map(|settings| settings.distiller(&self.home()?)).transpose()
    }

    /// Stands for the store's place, so it is the same before the store exists.
    pub fn instance_id(&self) -> Result<String> {
        let place = match self.store()? {
            StoreLocation::File(path) => path.display().to_string(),
            StoreLocation::Postgres(url) | StoreLocation::Server(url) => {
                url.split('?').next().and_then(|address| address.rsplit('@').next()).unwrap_or_default().to_owned()
            }
        };
        Ok(json::fingerprint(&place, 16))
    }
}

pub enum StoreLocation {
    File(PathBuf),
    Postgres(String),
    Server(String),
}

fn mounts(mut listed: Vec<MountSettings>) -> Result<Vec<Mount>> {
    if let Some(path) = compat::mounts_file() {
        listed.extend(read_mounts(&path).map_err(|error| error.at(path.display()))?);
    }
    let mut mounts = Vec::new();
    for (index, settings) in listed.iter().enumerate() {
        let mount = checked_mount(settings, &listed[..index]);
        mounts.push(mount.map_err(|error| error.at(format_args!("the mount {}", settings.alias)))?);
    }
    Ok(mounts)
}

fn read_mounts(path: &Path) -> Result<Vec<MountSettings>> {
    serde_json::from_reader(decode(std::fs::File::open(path)?))
        .map_err(|error| Error::new(Code::InvalidFile, format!("it is not a list of mounts: {error}")))
}

fn checked_mount(settings: &MountSettings, earlier: &[MountSettings]) -> Result<Mount> {
    let MountSettings { owner_principal_id, alias, url, space_id, token_env } = settings;
    let siblings: Vec<_> = earlier.iter().filter(|other| other.owner_principal_id == *owner_principal_id).collect();
    if siblings.len() == 8 || siblings.iter().any(|other| other.alias == *alias) {
        return Err(Error::new(Code::InvalidFile, "a principal has up to 8 mounts, each with its own alias"));
    }
    Mount::new(owner_principal_id, alias, url, space_id, variable(token_env))
}
