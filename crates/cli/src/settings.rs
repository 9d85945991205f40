//! Where settings come from: flags, the environment, and `config.toml` in Keepsake's home. Never a repository.

use std::collections::BTreeMap;
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use keepsake_engine::internal::{decode, json, resolve};
use keepsake_engine::{Code, Documents, Embeddings, Error, Labeller, Mount, Options, Project, Result};
use serde::{Deserialize, Serialize};

use crate::args::Globals;
use crate::commands::input::json_object_or_file;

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
fn expand(path: &str) -> Result<PathBuf> {
    match path.strip_prefix("~/").zip(std::env::home_dir()) {
        Some((rest, home)) => Ok(home.join(rest)),
        None => Ok(std::path::absolute(path)?),
    }
}

impl Globals {
    pub fn home(&self) -> Result<PathBuf> {
        let missing = || Error::invalid("there is no home folder").with_next("Set KEEPSAKE_HOME.");
        self.home
            .as_deref()
            .map_or_else(|| std::env::home_dir().map(|home| home.join(".keepsake")).ok_or_else(missing), expand)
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

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    db: Option<String>,
    url: Option<String>,
    credentials: Option<String>,
    mounts: Vec<MountSettings>,
    /// Folders in which hooks do nothing and agents are offered no tools.
    disabled: Vec<String>,
    pub serve: crate::http::Serve,
    documents: DocumentSettings,
    pub learn: LearnSettings,
    pub embeddings: Option<EmbeddingSettings>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct MountSettings {
    owner_principal_id: String,
    alias: String,
    url: String,
    space_id: String,
    /// The variable that holds the peer's token.
    token_env: String,
}

pub const KINDS: [&str; 4] = ["fix", "correction", "learning", "procedure"];

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LearnSettings {
    /// The kinds of proposal that need no review.
    pub approve: Vec<String>,
    url: Option<String>,
    model: Option<String>,
    api_key_env: Option<String>,
    timeout_seconds: Option<u64>,
}

impl LearnSettings {
    pub fn labeller(&self) -> Result<Option<Labeller>> {
        let timeout = Duration::from_secs(self.timeout_seconds.unwrap_or(120).clamp(1, 3600));
        match (&self.url, &self.model) {
            (Some(url), Some(model)) => Ok(Some(Labeller::new(url, model, secret(&self.api_key_env)?, timeout))),
            (None, None) => Ok(None),
            _ => Err(Error::new(Code::InvalidFile, "config.toml: [learn] needs both url and model, or neither")),
        }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct EmbeddingSettings {
    /// With `url`, the endpoint's name for it. Otherwise an absolute path, or a repository that was downloaded.
    pub model: String,
    pub url: Option<String>,
    api_key_env: Option<String>,
    pub question_prefix: Option<String>,
    pub text_prefix: Option<String>,
}

impl EmbeddingSettings {
    pub fn new(model: String, url: Option<String>, api_key_env: Option<String>) -> Self {
        let name = Path::new(&model).file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let is_e5 = name.split(|c: char| !c.is_alphanumeric()).any(|word| word == "e5");
        let [question_prefix, text_prefix] = ["query: ", "passage: "].map(|prefix| is_e5.then(|| prefix.to_owned()));
        Self { model, url, api_key_env, question_prefix, text_prefix }
    }

    pub fn folder(&self, home: &Path) -> PathBuf {
        home.join("models").join(&self.model)
    }

    /// A key that is not set must not stop commands that need no model, so the endpoint is left to refuse the call.
    pub fn embeddings(&self, home: &Path) -> Embeddings {
        let embeddings = match &self.url {
            Some(url) => Embeddings::at_endpoint(url, &self.model, self.api_key_env.as_deref().and_then(variable)),
            None => Embeddings::in_folder(self.folder(home)),
        };
        let [question, text] = [&self.question_prefix, &self.text_prefix].map(|prefix| prefix.as_deref().unwrap_or(""));
        embeddings.with_prefixes(question, text)
    }
}

/// The value of the variable that a setting names.
pub fn secret(name: &Option<String>) -> Result<Option<String>> {
    let unset = |name| Error::invalid(format!("the variable {name} is not set")).with_next("Set it to the key.");
    name.as_ref().map(|name| variable(name).ok_or_else(|| unset(name))).transpose()
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct DocumentSettings {
    /// Use crouter's stores in place of Keepsake's.
    crouter: bool,
    /// By a principal's name, the folders whose projects' documents it may use.
    roots: BTreeMap<String, Vec<String>>,
}

impl DocumentSettings {
    fn in_home(self, home: PathBuf) -> Result<Documents> {
        let mut documents = Documents::in_home(home);
        if let Some(user) = std::env::home_dir() {
            let canvas = path_variable("CRTR_HOME").unwrap_or_else(|| user.join(".crouter").join("canvas"));
            documents = if self.crouter {
                documents.of_crouter(user.join(".crouter"), &canvas)
            } else {
                documents.ignoring(user.join(".keepsake"))
            };
        }
        let mut roots =
            self.roots.iter().flat_map(|(principal, roots)| roots.iter().map(move |root| (principal, root)));
        roots.try_fold(documents, |documents, (principal, root)| {
            match Path::new(root).is_absolute() || root.starts_with("~/") {
                true => Ok(documents.with_root(principal, expand(root)?)),
                false => {
                    Err(Error::new(Code::InvalidFile, format!("config.toml: the root {root} is not an absolute path")))
                }
            }
        })
    }
}

impl Config {
    pub fn disables(&self, folder: &Path) -> bool {
        if self.disabled.is_empty() {
            return false;
        }
        let project = Project::at(folder).ok();
        let places = [Some(folder), project.as_ref().map(Project::home)].map(|place| resolve(place?).ok());
        self.disabled_folders().iter().any(|disabled| places.iter().flatten().any(|place| place.starts_with(disabled)))
    }

    pub fn disabled_folders(&self) -> Vec<PathBuf> {
        self.disabled.iter().filter_map(|path| resolve(&expand(path).ok()?).ok()).collect()
    }
}
