//! Credentials inside addresses.

use super::Span;
use super::scan::Detector;
use super::shapes::{has_digit, is_number, is_placeholder};
use super::text::{is_base64, line_after, line_before, run_end, window};
use super::values::{is_candidate, is_key};

pub const DETECTORS: &[(&str, Detector)] = &[
    ("://", user_info),
    ("@tcp(", data_source),
    (":thin:", oracle),
    (":5432:", password_file),
    (":*:", password_file),
    ("hooks.slack.com/", webhook),
    ("discord.com/api/webhooks/", webhook),
    ("discordapp.com/api/webhooks/", webhook),
    ("webhook.office.com/", webhook),
    ("hooks.zapier.com/hooks/", webhook),
];

/// `scheme://user:password@host`, or a token in the user's place.
fn user_info(text: &str, cue: Span) -> Option<Span> {
    // Tokens for passwords can be longer than a window.
    let rest = &text[cue.end..];
    let ends = |(at, c): &(usize, char)| c.is_whitespace() || "\"`".contains(*c) || rest[*at..].starts_with("://");
    let address = &rest[..rest.char_indices().find(ends).map_or(rest.len(), |(at, _)| at)];
    // People leave `@` and `/` in passwords unescaped, so the host starts at the last `@` before its own path.
    let first = address.find('@')?;
    let mut host_end = address[first..].find(['/', '?', ',', '\'']).map_or(address.len(), |length| first + length);
    // A host with no dot or port, and another `@` after it, is taken for more of the password.
    if !address[first..host_end].contains(['.', ':']) {
        host_end = address.len();
    }
    let user_info = &address[..address[..host_end].rfind('@')?];
    let Some((user, password)) = user_info.split_once(':') else {
        let is_token = is_key(user_info) && !user_info.contains('/') && !is_placeholder(user_info);
        return if is_token { Some(cue.end..cue.end + user_info.len()) } else { None };
    };
    let is_port = password.split_once(['/', '?']).is_some_and(|(port, _)| is_number(port));
    if user.contains(['/', '?', '[']) || is_port {
        return None;
    }
    if is_key(user) && (password.is_empty() || password.starts_with("x-oauth")) {
        return Some(cue.end..cue.end + user.len());
    }
    let start = cue.end + user.len() + 1;
    if is_candidate(password) { Some(start..start + password.len()) } else { None }
}

/// Go's `user:password@tcp(host)`.
fn data_source(text: &str, cue: Span) -> Option<Span> {
    let user_info = line_before(text, cue.start).rsplit([' ', '"', '\'', '`']).next()?;
    let (_, password) = user_info.split_once(':')?;
    let is_secret = is_candidate(password) && !password.starts_with("//");
    if is_secret { Some(cue.start - password.len()..cue.start) } else { None }
}

/// `jdbc:oracle:thin:user/password@host`
pub fn oracle(text: &str, cue: Span) -> Option<Span> {
    let address = line_after(text, cue.end).split(' ').next()?;
    let user_info = address.rsplit_once('@').map_or(address, |(user_info, _)| user_info);
    let (user, password) = user_info.split_once('/')?;
    let start = cue.end + user.len() + 1;
    if !user.contains('@') && is_candidate(password) { Some(start..start + password.len()) } else { None }
}

/// PostgreSQL's `host:port:database:user:password`.
fn password_file(text: &str, cue: Span) -> Option<Span> {
    let fields = window(text, cue.end).split([' ', '\r', '\n', '"', '\'', '`']).next()?;
    let password = fields.splitn(3, ':').nth(2)?;
    let end = cue.end + fields.len();
    // Amazon's resource names have such fields too, further on.
    if line_before(text, cue.start).contains(':') && &text[cue] == ":*:" {
        return None;
    }
    if is_candidate(password) { Some(end - password.len()..end) } else { None }
}

/// Whoever has a webhook's path can post to it.
fn webhook(text: &str, cue: Span) -> Option<Span> {
    let belongs = |c: char| is_base64(c) || c == '@';
    let start = cue.end + if text[cue.end..].starts_with("services/") { "services/".len() } else { 0 };
    let path = window(text, start).split(|c| !belongs(c)).next()?;
    let is_secret = path.len() >= 16 && has_digit(path) && !is_placeholder(path);
    if is_secret { Some(start..run_end(text, start, belongs)) } else { None }
}
