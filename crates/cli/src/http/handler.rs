//! One request, from its headers to its reply and its line in the log.

use std::io::Read;
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use axum::body::{Body, Bytes};
use axum::extract::{Request, State};
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode, header};
use axum::response::{IntoResponse, Response};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use keepsake_engine::internal::{decode, json};
use keepsake_engine::{self as engine, Code, Error, Result};
use serde_json::{Map, Value, json};

use super::routes::{self, PREFIX};
use super::service::{Service, may_wait};
use super::{mcp, openapi};
use crate::commands::input::parse_object;

const BODY_BYTES: usize = 2 << 20;
const BODY_WAIT: Duration = Duration::from_secs(30);

/// Ids and the route's pattern. Paths and queries can hold names that a caller chose, so they are not logged.
#[derive(Default)]
struct LogEntry {
    route: &'static str,
    principal: Option<String>,
    space: Option<String>,
}

pub async fn handle(State(service): State<Arc<Service>>, request: Request) -> Response {
    let (started, method, mut entry) = (Instant::now(), request.method().clone(), LogEntry::default());
    let (head, mut body) = request.into_parts();
    let outcome = respond(&service, Request::from_parts(head, &mut body), &mut entry).await;
    let error = outcome.as_ref().err().map(|error| error.code().as_str());
    if error.is_some() {
        tokio::spawn(discard(body));
    }
    let response = outcome.unwrap_or_else(|error| failure(&error));
    let (LogEntry { route, principal, space }, status) = (entry, response.status().as_u16());
    let ms = started.elapsed().as_micros() as f64 / 1000.0;
    tracing::info!(%method, route, status, ms, principal, space, error);
    response
}

async fn respond(service: &Arc<Service>, request: Request<&mut Body>, entry: &mut LogEntry) -> Result<Response> {
    static OPENAPI: LazyLock<String> = LazyLock::new(|| json::compact(&openapi::document()));
    let (head, body) = request.into_parts();
    let path = head.uri.path().trim_end_matches('/');
    // These few answer with the prefix or without it.
    let short_path = path.strip_prefix(PREFIX).unwrap_or(path);
    match (&head.method, short_path) {
        (&Method::OPTIONS, _) => return Ok(StatusCode::NO_CONTENT.into_response()),
        (&Method::GET | &Method::HEAD, "/health") => {
            entry.route = "/health";
            return Ok(reply(200, service.health.clone()));
        }
        (&Method::GET, "/openapi.json") => {
            entry.route = "/openapi.json";
            return Ok(reply(200, OPENAPI.clone()));
        }
        _ => {}
    }

    let admitted = service.admit(bearer_token(&head.headers)).await?;
    entry.principal = Some(admitted.caller.credential().principal_id.clone());
    if short_path == "/mcp" {
        entry.route = "/mcp";
        return Ok(mcp::respond(admitted, Request::from_parts(head, read_body(body).await?.into())).await);
    }
    let (route, mut request) = routes::find(head.method.as_str(), path)?;
    entry.route = route.path;
    let mut input = match route.takes_query() {
        true => route.input_of_query(head.uri.query().unwrap_or_default()),
        false => input_of_body(&read_body(body).await?)?,
    };
    input.extend(request.input.take().unwrap_or_default());
    route.check(&input)?;
    let key = head.headers.get("idempotency-key").map(|key| String::from_utf8_lossy(key.as_bytes()).into_owned());
    let (may_wait, request) = (may_wait(&input), engine::Request { input: Some(input), key, ..request });
    let answered = admitted.run(may_wait, |call| {
        call.requiring_key().request(request).map(|reply| (json::compact(&reply.result), reply.space_id))
    });
    let (result, space_id) = answered.await?;
    entry.space = space_id;
    Ok(reply(route.status, result))
}

fn bearer_token(headers: &HeaderMap) -> String {
    let parts = headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
    parts.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map_or("", |(_, token)| token.trim()).to_owned()
}

async fn read_body(body: &mut Body) -> Result<Bytes> {
    let too_large = || Error::new(Code::TooLarge, "the body is over 2 MiB");
    if axum::body::HttpBody::size_hint(body).lower() > BODY_BYTES as u64 {
        return Err(too_large());
    }
    match tokio::time::timeout(BODY_WAIT, Limited::new(body, BODY_BYTES).collect()).await {
        Ok(Ok(collected)) => Ok(collected.to_bytes()),
        Ok(Err(error)) if error.is::<LengthLimitError>() => Err(too_large()),
        _ => Err(Error::new(Code::InvalidJson, "the body was cut short, or took over 30 seconds to arrive")),
    }
}

/// Closing a socket that has unread bytes resets it, and a client that is still sending would never see the refusal.
async fn discard(body: Body) {
    let mut rest = Limited::new(body, 32 * BODY_BYTES);
    let drained = async { while let Some(Ok(_)) = rest.frame().await {} };
    tokio::time::timeout(BODY_WAIT, drained).await.unwrap_or_default();
}

fn input_of_body(bytes: &[u8]) -> Result<Map<String, Value>> {
    let mut text = String::with_capacity(bytes.len());
    decode(bytes).read_to_string(&mut text).map_err(|_| Error::new(Code::InvalidJson, "the body is not UTF-8"))?;
    if text.is_empty() { Ok(Map::new()) } else { parse_object(&text) }
}

fn reply(status: u16, body: String) -> Response {
    let headers = [
        (header::CONTENT_TYPE, "application/json"),
        (header::CACHE_CONTROL, "no-store"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    ];
    (StatusCode::from_u16(status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR), headers, body).into_response()
}

fn failure(error: &Error) -> Response {
    let mut response = reply(error.status(), json!({ "error": error }).to_string());
    let headers = response.headers_mut();
    headers.extend(error.retry_after().map(|wait| (header::RETRY_AFTER, HeaderValue::from(wait.as_secs()))));
    headers.extend((error.status() == 401).then(|| (header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"))));
    response
}
