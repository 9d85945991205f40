//! The console: its page, which `serve` offers too, and `ui`, which serves it for the local store.

mod ask;
mod calls;
mod markdown;
mod ui;

use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};

pub use calls::PageCall;
pub use ui::UiArgs;

pub const CALL_PATH: &str = "/console/call";
/// A document has up to 4 MiB, and the page may send two versions of it.
pub const CALL_BYTES: usize = 16 << 20;

/// Only the page's own files may load or run, and no script may turn a string into markup.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
    base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'";

macro_rules! files {
    ($($name:literal)*) => { &[$(($name, include_str!(concat!("page/", $name)))),*] };
}

const FILES: &[(&str, &str)] = files!(
    "actions.js" "api.js" "ask.js" "attention.js" "base.css" "browse.js" "buttons.js" "changes.js" "chart.js" "code.js"
    "concerns.js" "connection.js" "contests.js" "conversation.js" "conversations.js" "dialog.js" "diff.js" "document.js"
    "documents.js" "dom.js" "drawing.js" "editing.js" "failure.js" "figures.css" "file.js" "forget.js" "history.js"
    "index.html" "keys.js" "layout.css" "loading.js" "main.js" "markdown.js" "overview.js" "parts.css" "parts.js"
    "pins.js" "position.js" "proposals.js" "provenance.js" "reading.css" "reaffirm.js" "record.js" "route.js" "shell.js"
    "signin.js" "source.js" "spaces.js" "standing.js" "tasks.js" "turns.js" "words.js"
);

/// The page holds nothing of any store, so it needs no token.
pub fn file(path: &str) -> Option<Response> {
    let name = match path.strip_prefix("/console")? {
        // The page's links are relative, so that it works under a proxy's prefix.
        "" => return Some((StatusCode::FOUND, [(header::LOCATION, "console/")]).into_response()),
        "/" => "index.html",
        rest => rest.strip_prefix('/')?,
    };
    let (_, content) = FILES.iter().find(|(known, _)| *known == name)?;
    let kind = match name.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        _ => "text/javascript; charset=utf-8",
    };
    let headers = [
        (header::CONTENT_TYPE, kind),
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "no-referrer"),
        (header::CACHE_CONTROL, "no-cache"),
    ];
    Some((headers, *content).into_response())
}
