//! From flags and the environment to an engine and a space. Nothing below this reads either.

use std::path::PathBuf;
use std::sync::Arc;

use keepsake_engine::internal::json;
use keepsake_engine::{Call, Code, Engine, Error, Operation, Options, Project, Reply, Request, Result, Target};
use serde::Serialize;

use crate::args::Globals;
use crate::output::{self, Outcome};
use crate::progress::Bar;

pub struct App {
    pub engine: Engine,
    pub globals: Globals,
    /// Failing to tell the project matters only to operations that need a space and name none.
    project: Result<Arc<Project>>,
}

fn variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

fn home() -> Result<PathBuf> {
    let missing =
        || Error::invalid("there is no home folder").with_next("Set KEEPSAKE_HOME, or name a store with --db.");
    variable("KEEPSAKE_HOME").or_else(|| Some(std::env::home_dir()?.join(".keepsake"))).ok_or_else(missing)
}

impl App {
    pub fn open(mut globals: Globals, is_server: bool) -> Outcome<Self> {
        globals.db = globals.db.filter(|db| !db.is_empty());
        globals.space = globals.space.filter(|space| !space.is_empty());
        let database = match &globals.db {
            Some(url) if url.contains("://") => {
                return Err(Error::invalid("--db takes the path of a file, not a URL").into());
            }
            // A host's configuration file is not read by a shell.
            Some(path) => match path.strip_prefix("~/").zip(std::env::home_dir()) {
                Some((rest, home)) => home.join(rest),
                None => std::path::absolute(path).map_err(Error::from)?,
            },
            None => home()?.join("keepsake.db"),
        };
        let options = Options::sqlite(database);
        let engine = Engine::open(if is_server { options.long_lived() } else { options });
        let folder = variable("CLAUDE_PROJECT_DIR").filter(|_| is_server).unwrap_or_else(|| ".".into());
        Ok(Self { engine, globals, project: Project::at(&folder).map(Arc::new) })
    }

    pub fn call(&self) -> Call<'_> {
        let call = self.engine.call(self.globals.space.clone().map_or(Target::None, Target::Name));
        match (&self.project, &self.globals.space) {
            (Ok(project), None) => call.from_project(Arc::clone(project)).to(Target::Project(Arc::clone(project))),
            (Ok(project), Some(_)) => call.from_project(Arc::clone(project)),
            (Err(_), _) => call,
        }
    }

    fn explain(&self, error: Error) -> Error {
        self.project.as_ref().err().filter(|_| error.code() == Code::SpaceRequired).cloned().unwrap_or(error)
    }

    pub fn run<O: Operation>(&self, operation: O) -> Result<O::Output> {
        self.run_in(None, operation)
    }

    /// `space` is the id or name of an existing space to use in place of the usual one.
    pub fn run_in<O: Operation>(&self, space: Option<String>, operation: O) -> Result<O::Output> {
        let bar = Bar::default();
        let show = |progress| bar.show(progress);
        let call = space.into_iter().fold(self.call(), |call, space| call.to(Target::Existing(space)));
        call.on_progress(&show).run(operation).map_err(|error| self.explain(error))
    }

    pub fn request(&self, request: Request) -> Result<Reply> {
        self.call().request(request).map_err(|error| self.explain(error))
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
        let flag = |name: &str, variable: &str, value: &Option<String>| match value {
            Some(value) if std::env::var(variable).ok().as_ref() != Some(value) => {
                format!(" --{name} {}", output::shell_word(value))
            }
            _ => String::new(),
        };
        format!(
            "keepsake {arguments}{}{}",
            flag("space", "KEEPSAKE_SPACE", &self.globals.space),
            flag("db", "KEEPSAKE_DB", &self.globals.db)
        )
    }
}
