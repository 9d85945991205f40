//! Nodes and profiles. Both are folders on the machine, so only local commands change them.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use keepsake_model::{Code, Error, Result, Scope, check};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::store::DocStore;
use super::target::document_folders;
use super::{DocTier, name};
use crate::core::context::Context;
use crate::core::document_folders::Documents;
use crate::core::operation::Perform;
use crate::support::text::decode;

/// An agent's place of work, and what it may do to documents.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Node {
    pub id: String,
    pub cwd: PathBuf,
    pub profile: Option<String>,
    pub scopes: Vec<Scope>,
}

fn check_name(field: &str, name: &str) -> Result<()> {
    check::text(field, name, 128)?;
    if name::is_segment(name) {
        Ok(())
    } else {
        Err(Error::invalid(format!("{field} may not start with a dot, or hold / \\ or :")))
    }
}

pub(super) fn folders_in(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten().filter(|entry| entry.path().is_dir());
    let mut names: Vec<String> =
        entries.filter_map(|entry| entry.file_name().into_string().ok()).filter(|own| name::is_segment(own)).collect();
    names.sort();
    names
}

impl Documents {
    pub(super) fn node(&self, id: &str) -> Result<Node> {
        check_name("node", id)?;
        let path = self.home.join("nodes").join(id).join("node.json");
        let mut text = String::new();
        let file =
            fs::File::open(&path).map_err(|_| Error::new(Code::NodeNotFound, format!("there is no node {id}")))?;
        decode(file).take(1 << 20).read_to_string(&mut text)?;
        let node = serde_json::from_str(&text)
            .map_err(|error| Error::new(Code::InvalidFile, error.to_string()).at(path.display()))?;
        Ok(Node { id: id.to_owned(), ..node })
    }

    pub(super) fn profile(&self, name: &str) -> Result<PathBuf> {
        check_name("profile", name)?;
        let folder = self.profiles().join(name);
        if !folder.is_dir() {
            return Err(Error::new(Code::ProfileNotFound, format!("there is no profile {name}")));
        }
        Ok(folder)
    }

    /// One writer at a time, among all the processes that share this home.
    pub(super) fn lock(&self) -> Result<fs::File> {
        keepsake_store::create_private_folder(&self.home)?;
        let file = fs::File::options().append(true).create(true).read(true).open(self.home.join("documents.lock"))?;
        file.lock()?;
        Ok(file)
    }
}

/// Registers a node for documents, or replaces its entry.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct DocsRegisterNode {
    pub id: String,
    /// An absolute path.
    pub cwd: PathBuf,
    /// It is created if need be.
    pub profile: Option<String>,
    /// `memory:read` and `memory:write`. By default, both.
    pub scopes: Option<Vec<Scope>>,
}

impl Perform for DocsRegisterNode {
    type Output = Node;

    fn perform(self, context: &Context) -> Result<Node> {
        let Self { id, cwd, profile, scopes } = self;
        check_name("id", &id)?;
        let documents = document_folders(context)?;
        let scopes = scopes.unwrap_or(vec![Scope::Read, Scope::Write]);
        if !cwd.is_absolute() || !cwd.is_dir() {
            return Err(Error::invalid("cwd must be the absolute path of a folder"));
        }
        if scopes.iter().any(|scope| !matches!(scope, Scope::Read | Scope::Write)) {
            return Err(Error::invalid("a node's scopes are memory:read and memory:write"));
        }
        if let Some(name) = profile.clone() {
            DocsCreateProfile { name }.perform(context)?;
        }
        let node = Node { id, cwd, profile, scopes };
        let _lock = documents.lock()?;
        let entry = serde_json::to_string_pretty(&node).map_err(|_| Error::invalid("cwd is not valid Unicode"))? + "\n";
        DocStore::new(DocTier::Node, documents.home.join("nodes"))
            .stage(&format!("{}/node.json", node.id), &entry)?
            .publish()?;
        Ok(node)
    }
}

/// Creates a profile for documents, unless it exists.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct DocsCreateProfile {
    pub name: String,
}

impl Perform for DocsCreateProfile {
    type Output = Registry;

    fn perform(self, context: &Context) -> Result<Registry> {
        check_name("name", &self.name)?;
        let _lock = document_folders(context)?.lock()?;
        fs::create_dir_all(document_folders(context)?.profiles().join(self.name).join("memory"))?;
        DocsRegistry {}.perform(context)
    }
}

/// Lists the nodes and the profiles.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct DocsRegistry {}

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Registry {
    pub nodes: Vec<Node>,
    pub profiles: Vec<String>,
}

impl Perform for DocsRegistry {
    type Output = Registry;

    fn perform(self, context: &Context) -> Result<Registry> {
        let documents = document_folders(context)?;
        let nodes = folders_in(&documents.home.join("nodes")).into_iter().filter_map(|id| documents.node(&id).ok());
        Ok(Registry { nodes: nodes.collect(), profiles: folders_in(&documents.profiles()) })
    }
}
