//! The console: its page, which `serve` offers too, and `ui`, which serves it for the local store.

mod ui;

use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};

pub use ui::UiArgs;

/// Only the page's own files may load or run, and no script may turn a string into markup.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
    base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'";

macro_rules! files {
    ($($name:literal)*) => { &[$(($name, include_str!(concat!("page/", $name)))),*] };
}

const FILES: &[(&str, &str)] = files!(
    "index.html" "base.css" "layout.css" "parts.css" "actions.js" "api.js" "ask.js" "attention.js" "browse.js"
    "concerns.js" "dialog.js" "diff.js" "documents.js" "dom.js" "drawing.js" "forget.js" "keys.js" "main.js"
    "markdown.js" "parts.js" "pins.js" "provenance.js" "record.js" "route.js" "sessions.js" "shell.js" "signin.js" "source.js"
    "tasks.js" "words.js"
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
