//! crouter's stores of documents.

use std::path::Path;

use keepsake_engine::Documents;

use crate::environment::path_variable;

/// Uses them in place of Keepsake's own.
pub fn with_foreign_stores(documents: Documents, user_home: &Path) -> Documents {
    let base = user_home.join(".crouter");
    let canvas = path_variable("CRTR_HOME").unwrap_or_else(|| base.join("canvas"));
    documents.with_stores(base, canvas.join("nodes"), ".crouter")
}
