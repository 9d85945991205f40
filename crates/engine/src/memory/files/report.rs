//! What `add` did.

use keepsake_model::Error;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Added {
    pub space_id: String,
    /// The space's name.
    pub space: String,
    pub files_added: usize,
    pub files_changed: usize,
    pub files_unchanged: usize,
    /// Files added earlier that are now deleted or ignored.
    pub files_removed: usize,
    /// JSON Lines files in a folder that were read as one text, since their first line is not a source.
    #[serde(default)]
    pub files_read_as_text: usize,
    pub sources_added: usize,
    /// They have left search, but can still be read.
    pub sources_superseded: usize,
    /// Records that went stale because they rest on those.
    pub records_stale: usize,
    pub skipped: Skipped,
    /// Files of which nothing was stored. The others were.
    pub failed: Vec<Failure>,
    /// Files, stored as given, that seem to hold a credential.
    pub with_credentials: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Skipped {
    /// Files and folders whose names start with a dot.
    pub hidden: usize,
    pub binary: usize,
    /// Lock files, source maps, and minified or bundled code in a folder. Naming one stores it.
    #[serde(default)]
    pub generated: usize,
    /// PDFs in a folder.
    #[serde(default)]
    pub pdf: usize,
    pub empty: usize,
    /// Symbolic links and special files.
    pub links: usize,
    /// Files in a folder that are over 32 MiB or not UTF-8.
    pub unreadable: Vec<Failure>,
    /// Files in a folder that are keys or passwords. Naming one stores it.
    #[serde(default)]
    pub credentials: Vec<String>,
    /// Files in a folder that were forgotten. Naming one stores it again.
    #[serde(default)]
    pub forgotten: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Failure {
    pub path: String,
    pub code: String,
    pub message: String,
    pub next: String,
}

impl Failure {
    pub(crate) fn new(path: String, error: &Error) -> Self {
        Self { path, code: error.code().as_str().into(), message: error.message().into(), next: error.next().into() }
    }
}
