//! From the settings to an engine and a space. The engine itself reads neither flags nor the environment.

use std::path::Path;
use std::sync::Arc;

use keepsake_engine::internal::Connection;
use keepsake_engine::{Call, Engine, Operation, Options, Project, Result, Target};
use serde::Serialize;

use crate::compat;
use crate::environment::unless_inherited;
use crate::output::{self, CommandResult, shell_word};
use crate::progress::DelayedBar;
use crate::settings::Globals;

pub struct App {
    pub engine: Engine,
    pub globals: Globals,
    /// Failing to tell the project matters only to operations that need a space and name none.
    pub project: Result<Arc<Project>>,
    pub connection: Arc<Connection>,
}

impl App {
    pub fn open(globals: Globals) -> Result<Self> {
        let folder = std::env::current_dir().unwrap_or_default();
        let options = globals.options()?;
        Ok(Self::new(options, globals, Project::at(Path::new(".")), Connection::new(folder, None)))
    }

    pub fn new(options: Options, globals: Globals, project: Result<Project>, connection: Connection) -> Self {
        Self {
            engine: Engine::open(options),
            globals,
            project: project.map(Arc::new),
            connection: Arc::new(connection),
        }
    }

    pub fn call(&self) -> Call<'_> {
        self.call_on(&self.engine)
    }

    /// The same call to another engine, such as one with settings that have just changed.
    pub fn call_on<'a>(&self, engine: &'a Engine) -> Call<'a> {
        let target = match &self.globals.space {
            Some(name) => Target::Name(name.clone()),
            None if compat::uses_space_of_token() => Target::None,
            None => match self.project.clone() {
                Ok(project) => Target::Project(project),
                Err(error) => Target::Unknown(error),
            },
        };
        let mut call = engine.call(target);
        if let Ok(project) = &self.project {
            call = call.from_project(Arc::clone(project));
        }
        call.through(Arc::clone(&self.connection))
    }

    pub fn run<O: Operation>(&self, operation: O) -> Result<O::Output> {
        self.run_in(None, operation)
    }

    /// `space` is the id or name of an existing space to use in place of the usual one.
    pub fn run_in<O: Operation>(&self, space: Option<String>, operation: O) -> Result<O::Output> {
        let bar = DelayedBar::default();
        let show = |progress| bar.show(progress);
        let mut call = self.call();
        if let Some(space) = space {
            call = call.to(Target::Existing(space));
        }
        call.on_progress(&show).run(operation)
    }

    /// Prints `result` as JSON under `--json`, and otherwise as `for_people` words it.
    pub fn show<T: Serialize>(&self, result: &T, for_people: impl FnOnce(&T) -> String) -> CommandResult {
        if self.globals.json {
            output::print_json(result)
        } else {
            output::print(&output::printable(&for_people(result)))
        }
    }

    /// A command to suggest, with the flags that keep it in this store and space.
    pub fn command(&self, arguments: &str) -> String {
        format!("keepsake {arguments}{}", self.flags())
    }

    /// Each after a space. A value that came from a variable needs none, since the next command inherits it.
    pub fn flags(&self) -> String {
        let globals = &self.globals;
        let mut flags = String::new();
        if let Some(space) = unless_inherited(&globals.space, "KEEPSAKE_SPACE") {
            flags += &format!(" --space {}", shell_word(space));
        }
        if let Some(db) = unless_inherited(&globals.db, "KEEPSAKE_DB") {
            // A URL may hold a password.
            let shown = if db.contains("://") { "URL".into() } else { shell_word(db) };
            flags += &format!(" --db {shown}");
        }
        if let Some(url) = unless_inherited(&globals.url, "KEEPSAKE_URL") {
            flags += &format!(" --url {}", shell_word(url));
        }
        if globals.url.is_some()
            && let Some(file) = &globals.credentials
        {
            flags += &format!(" --credentials {}", shell_word(&file.display().to_string()));
        }
        if let Some(home) = unless_inherited(&globals.home, "KEEPSAKE_HOME") {
            flags += &format!(" --home {}", shell_word(home));
        }
        flags
    }
}
