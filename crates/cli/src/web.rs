//! What the service and the console share: listening, reading a request's token and body, and writing a reply.

use std::io::Read;
use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use keepsake_engine::internal::decode;
use keepsake_engine::{Code, Error, Result};
use serde_json::{Map, Value, json};
use tokio::net::TcpListener;

use crate::input::parse_object;

pub const BODY_BYTES: usize = 2 << 20;
const BODY_WAIT: Duration = Duration::from_secs(30);

pub fn bearer_token(headers: &HeaderMap) -> String {
    let value = headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok()).unwrap_or_default();
    match value.split_once(' ') {
        Some((scheme, token)) if scheme.eq_ignore_ascii_case("bearer") => token.trim().to_owned(),
        _ => String::new(),
    }
}

pub async fn read_body(body: &mut Body, max_bytes: usize) -> Result<Bytes> {
    let too_large = || Error::new(Code::TooLarge, format!("the body is over {} MiB", max_bytes >> 20));
    if axum::body::HttpBody::size_hint(body).lower() > max_bytes as u64 {
        return Err(too_large());
    }
    match tokio::time::timeout(BODY_WAIT, Limited::new(body, max_bytes).collect()).await {
        Ok(Ok(collected)) => Ok(collected.to_bytes()),
        Ok(Err(error)) if error.is::<LengthLimitError>() => Err(too_large()),
        _ => Err(Error::new(Code::InvalidJson, "the body was cut short, or took over 30 seconds to arrive")),
    }
}

/// Closing a socket that has unread bytes resets it, and a client that is still sending would never see the refusal.
pub async fn discard(body: Body) {
    let mut rest = Limited::new(body, 32 * BODY_BYTES);
    let drained = async { while let Some(Ok(_)) = rest.frame().await {} };
    let _ = tokio::time::timeout(BODY_WAIT, drained).await;
}

pub fn input_of_body(bytes: Bytes) -> Result<Map<String, Value>> {
    let mut text = String::with_capacity(bytes.len());
    decode(&*bytes).read_to_string(&mut text).map_err(|_| Error::new(Code::InvalidJson, "the body is not UTF-8"))?;
    if text.is_empty() { Ok(Map::new()) } else { parse_object(&text) }
}

pub fn reply(status: u16, body: String) -> Response {
    let headers = [
        (header::CONTENT_TYPE, "application/json"),
        (header::CACHE_CONTROL, "no-store"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    ];
    (StatusCode::from_u16(status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR), headers, body).into_response()
}

pub fn failure(error: &Error) -> Response {
    let mut response = reply(error.status(), json!({ "error": error }).to_string());
    let headers = response.headers_mut();
    if let Some(wait) = error.retry_after() {
        headers.insert(header::RETRY_AFTER, HeaderValue::from(wait.as_secs()));
    }
    if error.status() == 401 {
        headers.insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
    }
    response
}

/// The socket, and what completes when the process is told to stop.
pub async fn listening(host: &str, port: u16) -> Result<(TcpListener, impl Future<Output = ()> + use<>)> {
    let stop_requested = stop_signal()?;
    let listener = TcpListener::bind((host.trim_matches(['[', ']']), port)).await.map_err(|error| {
        Error::invalid(format!("cannot listen on {host}:{port}: {error}"))
            .with_next("Choose another with --host or --port.")
    })?;
    Ok((listener, stop_requested))
}

/// Listens from the moment it is called, so that a signal sent just after the announcement is not fatal.
fn stop_signal() -> Result<impl Future<Output = ()>> {
    #[cfg(unix)]
    let (mut first, mut second) = {
        use tokio::signal::unix::{SignalKind, signal};
        (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?)
    };
    #[cfg(windows)]
    let (mut first, mut second) = (tokio::signal::windows::ctrl_break()?, tokio::signal::windows::ctrl_c()?);
    Ok(async move {
        tokio::select! {
            _ = first.recv() => {}
            _ = second.recv() => {}
        }
    })
}
