//! From a request's target to the stores that it may use, in order of precedence.

use std::path::{Path, PathBuf};

use keepsake_model::{Code, Error, Result, Scope};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::name;
use super::registry::folders_in;
use super::store::DocStore;
use crate::core::call::LOCAL_PRINCIPAL;
use crate::core::context::Context;
use crate::core::document_folders::Documents;
use crate::support::paths::slashed;

/// From the highest precedence to the lowest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum DocTier {
    Node,
    Project,
    Profile,
    User,
    Builtin,
}

/// Whose documents are meant. With nothing set, the user's and the builtin ones.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct DocTarget {
    /// A registered node, whose directory and profile are used. It excludes `cwd` and `profile`.
    pub node: Option<String>,
    /// An absolute path in the project.
    pub cwd: Option<PathBuf>,
    pub profile: Option<String>,
    /// Use only this tier.
    pub store: Option<DocTier>,
}

/// What a target comes to.
pub(super) struct ResolvedTarget {
    /// Every store in its reach, whatever `only` says.
    pub stores: Vec<DocStore>,
    pub only: Option<DocTier>,
    pub node: Option<String>,
    /// The directory, from its project's. Files may be committed, so no other path is written to them.
    pub cwd: Option<String>,
    /// The directory itself, with its links resolved.
    pub folder: Option<PathBuf>,
    /// Where a project's store would be made.
    pub fresh_project: Option<DocStore>,
}

fn denied(cause: &str) -> Error {
    Error::new(Code::ScopeDenied, cause)
}

/// A tier's own store, and then its plugins'. A repository may hold links, so a project's must all lie within it.
fn with_plugins(tier: DocTier, folder: &Path, within: Option<&Path>) -> Vec<DocStore> {
    let plugins = folders_in(&folder.join("plugins")).into_iter().map(|plugin| {
        let root = folder.join("plugins").join(&plugin).join("memory");
        DocStore { tier, root, prefix: name::composed(&plugin), plugin: Some(plugin) }
    });
    let is_plain = |store: &DocStore| {
        within.is_none_or(|project| !store.root.ancestors().take_while(|part| *part != project).any(Path::is_symlink))
    };
    [DocStore::new(tier, folder.join("memory"))].into_iter().chain(plugins).filter(is_plain).collect()
}

pub(super) fn document_folders<'a>(context: &'a Context) -> Result<&'a Documents> {
    context.engine.documents.as_ref().ok_or_else(|| {
        Error::invalid("this engine has no home for documents").with_next("Give it one with Options::documents.")
    })
}

/// None for the store's owner, who reaches everything.
fn listed_roots(context: &Context) -> Result<Option<Vec<PathBuf>>> {
    if context.principal == LOCAL_PRINCIPAL {
        return Ok(None);
    }
    let name = context.engine.store.read()?.principal(&context.principal)?.and_then(|principal| principal.name);
    let roots = context.engine.documents.as_ref().zip(name).and_then(|(documents, name)| documents.roots.get(&name));
    Ok(Some(roots.into_iter().flatten().filter_map(|root| dunce::canonicalize(root).ok()).collect()))
}

pub(super) fn resolve_target(context: &Context, target: &DocTarget, need: Scope) -> Result<ResolvedTarget> {
    let DocTarget { node, mut cwd, mut profile, store: only } = target.clone();
    if node.is_some() && (cwd.is_some() || profile.is_some()) {
        return Err(Error::invalid("node excludes cwd and profile"));
    }
    if only == Some(DocTier::Node) && node.is_none() {
        return Err(Error::invalid("the store node needs a node"));
    }
    if cwd.as_ref().is_some_and(|cwd| !cwd.is_absolute()) {
        return Err(Error::invalid("cwd must be an absolute path"));
    }
    let roots = listed_roots(context)?;
    let mut stores = Vec::new();
    if roots.is_some() && (node.is_some() || profile.is_some() || only == Some(DocTier::User)) {
        return Err(denied("nodes, profiles and the user's documents are for the store's owner alone"));
    }
    if let Some(id) = &node {
        let found = document_folders(context)?.node(id)?;
        if !found.scopes.contains(&need) {
            return Err(denied(&format!("node {id} lacks the scope {}", need.as_str())));
        }
        let root = document_folders(context)?.nodes.join(id).join("context").join("memory");
        stores.push(DocStore::new(DocTier::Node, root));
        cwd = Some(found.cwd);
        profile = found.profile;
    }
    if only == Some(DocTier::Profile) && profile.is_none() {
        return Err(Error::invalid("the store profile needs a profile, or a node that has one"));
    }

    let mut resolved = ResolvedTarget { stores, only, node, cwd: None, folder: None, fresh_project: None };
    if let Some(cwd) = cwd {
        add_project(context, &mut resolved, &cwd, roots.as_deref())?;
    }
    if let Some(profile) = profile {
        resolved
            .stores
            .push(DocStore::new(DocTier::Profile, document_folders(context)?.profile(&profile)?.join("memory")));
    }
    if roots.is_none()
        && let Some(documents) = &context.engine.documents
    {
        resolved.stores.extend(with_plugins(DocTier::User, &documents.base, None));
    }
    resolved.stores.push(DocStore::new(DocTier::Builtin, "builtin:".into()));
    Ok(resolved)
}

fn is_same_folder(a: &Path, b: &Path) -> bool {
    a == b || dunce::canonicalize(a).is_ok_and(|a| dunce::canonicalize(b).is_ok_and(|b| a == b))
}

fn add_project(context: &Context, resolved: &mut ResolvedTarget, cwd: &Path, roots: Option<&[PathBuf]>) -> Result<()> {
    let is_allowed = |folder: &Path| roots.is_none_or(|roots| roots.iter().any(|root| folder.starts_with(root)));
    let cwd = match dunce::canonicalize(cwd).ok().filter(|cwd| cwd.is_dir() && is_allowed(cwd)) {
        Some(cwd) => cwd,
        // The same whether or not it exists, so that a stranger learns nothing.
        None if roots.is_some() => return Err(denied("cwd is not a folder under a root that is listed for you")),
        None if resolved.node.is_some() => return Ok(()),
        None => return Err(Error::invalid(format!("cwd {} is not a folder", cwd.display()))),
    };
    let documents = context.engine.documents.as_ref();
    let marker = documents.map_or(".keepsake", |documents| documents.marker);
    let is_home = |folder: &Path| {
        documents.is_some_and(|documents| documents.homes.iter().any(|home| is_same_folder(home, folder)))
    };
    let is_project = |folder: &&Path| folder.join(marker).is_dir() && !is_home(&folder.join(marker));
    let project = cwd.ancestors().take_while(|folder| is_allowed(folder)).find(is_project);
    let stores = |project: &Path| with_plugins(DocTier::Project, &project.join(marker), Some(project));
    match project {
        Some(project) => {
            resolved.stores.extend(stores(project));
            let inside = cwd.strip_prefix(project).ok().map(slashed);
            resolved.cwd = inside.map(|inside| if inside.is_empty() { ".".into() } else { inside });
        }
        None if is_home(&cwd.join(marker)) => {}
        None => resolved.fresh_project = stores(&cwd).into_iter().next(),
    }
    resolved.folder = Some(cwd);
    Ok(())
}
