//! From flags and the environment to an engine and a space. Nothing below this reads either.

use std::path::Path;
use std::sync::Arc;

use keepsake_engine::internal::{Connection, json};
use keepsake_engine::{Call, Engine, Operation, Options, Project, Result, Target};
use serde::Serialize;

use crate::compat;
use crate::output::{self, Outcome};
use crate::progress::Bar;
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
        Ok(Self::new(globals.options()?, globals, Project::at(Path::new(".")), Connection::new(folder, None)))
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
        let call = self.engine.call(match &self.globals.space {
            Some(name) => Target::Name(name.clone()),
            None if compat::uses_space_of_token() => Target::None,
            None => self.project.clone().map_or_else(Target::Unknown, Target::Project),
        });
        self.project.iter().cloned().fold(call, Call::from_project).through(Arc::clone(&self.connection))
    }

    pub fn run<O: Operation>(&self, operation: O) -> Result<O::Output> {
        self.run_in(None, operation)
    }

    /// `space` is the id or name of an existing space to use in place of the usual one.
    pub fn run_in<O: Operation>(&self, space: Option<String>, operation: O) -> Result<O::Output> {
        let bar = Bar::default();
        let show = |progress| bar.show(progress);
        let call = space.into_iter().fold(self.call(), |call, space| call.to(Target::Existing(space)));
        call.on_progress(&show).run(operation)
    }

    /// Prints `result` as JSON under `--json`, and otherwise as `for_people` words it.
    pub fn show<T: Serialize>(&self, result: &T, for_people: impl FnOnce(&T) -> String) -> Outcome {
        if self.globals.json {
            output::print(&(json::compact(result) + "\n"))
        } else {
            output::print(&output::harmless(&for_people(result)))
        }
    }

    /// A command to suggest, with the flags that keep it in this store and space.
    pub fn command(&self, arguments: &str) -> String {
        format!("keepsake {arguments}{}", self.flags())
    }

    /// Each after a space.
    pub fn flags(&self) -> String {
        let flag = |name: &str, variable: &str, value: &Option<String>| match value {
            Some(value) if std::env::var(variable).ok().as_ref() != Some(value) => {
                // A URL may hold a password.
                format!(
                    " --{name} {}",
                    if name == "db" && value.contains("://") { "URL".into() } else { output::shell_word(value) }
                )
            }
            _ => String::new(),
        };
        format!(
            "{}{}{}{}{}",
            flag("space", "KEEPSAKE_SPACE", &self.globals.space),
            flag("db", "KEEPSAKE_DB", &self.globals.db),
            flag("url", "KEEPSAKE_URL", &self.globals.url),
            flag(
                "credentials",
                "",
                &self
                    .globals
                    .url
                    .as_ref()
                    .and(self.globals.credentials.as_ref())
                    .map(|file| file.display().to_string())
            ),
            flag("home", "KEEPSAKE_HOME", &self.globals.home)
        )
    }
}
