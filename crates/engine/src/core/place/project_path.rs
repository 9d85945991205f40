//! A path as a caller types it, and as its project cites it.

use keepsake_model::{Error, Result, check};

use super::binding::project_in_effect;
use crate::core::context::Context;
use crate::support::paths::{is_absolute, relative_to, resolve, slashed, tidy};

/// From the project's root, or absolute if it is outside. The file need not exist.
///
/// A relative path starts from where the caller is, or else, if it is found only there, from the root.
pub(crate) fn path_in_project(context: &Context, typed: &str) -> Result<String> {
    check::text("the path", typed, check::INDEXED_BYTES)?;
    let Some(outermost) = context.project() else { return Ok(tidy(typed)) };
    let root = project_in_effect(context, outermost).unwrap_or(outermost).root();
    // A server never looks at its own disk for a client.
    let absolute = if context.caller.is_none() {
        let [from_here, from_root] = [outermost.folder(), root].map(|base| base.join(typed));
        let is_from_root = !from_here.exists() && (from_root.exists() || !outermost.folder().starts_with(root));
        slashed(&resolve(if is_from_root { &from_root } else { &from_here })?)
    } else if is_absolute(typed) {
        typed.to_owned()
    } else {
        format!("{}/{typed}", outermost.folder().display())
    };
    let absolute = tidy(&absolute);
    match relative_to(&tidy(&root.display().to_string()), &absolute) {
        Some("") => Err(Error::invalid("that path is the whole project").with_next("Name a file or folder within it.")),
        Some(relative) => Ok(relative.to_owned()),
        None => Ok(absolute),
    }
}
