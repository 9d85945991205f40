//! One request, from its headers to its reply and its line in the log.

use std::sync::{Arc, LazyLock};
use std::time::Instant;

use axum::body::Body;
use axum::extract::Request;
use axum::http::{Method, StatusCode, header};
use axum::response::{IntoResponse, Response};
use keepsake_engine::internal::{Relayed, json, parse};
use keepsake_engine::{self as engine, Result};
use serde_json::json;
use tokio::sync::watch;

use super::connections::Connection;
use super::routes::{self, PREFIX};
use super::service::{Demand, Service};
use super::{mcp, openapi};
use crate::console::{self, PageCall};
use crate::web::{BODY_BYTES, bearer_token, discard, failure, input_of_body, reply};

/// Keepsake's own client sends whole files.
const RELAYED_BYTES: usize = 64 << 20;

/// Ids and the route's pattern. Paths and queries can hold names that a caller chose, so they are not logged.
#[derive(Default)]
struct RequestLog {
    route: &'static str,
    operation: Option<&'static str>,
    principal: Option<String>,
    space: Option<String>,
}

pub async fn handle(service: Arc<Service>, connection: Arc<Connection>, request: Request) -> Response {
    let started = Instant::now();
    let method = request.method().clone();
    let mut entry = RequestLog::default();
    let (head, mut body) = request.into_parts();
    let outcome = respond(&service, &connection, Request::from_parts(head, &mut body), &mut entry).await;
    let error = outcome.as_ref().err().map(|error| error.code().as_str());
    if error.is_some() {
        tokio::spawn(discard(body));
    }
    let response = outcome.unwrap_or_else(|error| failure(&error));
    let RequestLog { route, operation, principal, space } = entry;
    let status = response.status().as_u16();
    service.metrics.record(operation.unwrap_or(route.trim_start_matches('/')), status, started.elapsed());
    let ms = started.elapsed().as_micros() as f64 / 1000.0;
    tracing::info!(%method, route, status, ms, principal, space, error);
    response
}

async fn respond(
    service: &Arc<Service>,
    connection: &Connection,
    request: Request<&mut Body>,
    entry: &mut RequestLog,
) -> Result<Response> {
    let (head, body) = request.into_parts();
    let path = head.uri.path().trim_end_matches('/');
    // The paths that are not operations answer with the prefix or without it.
    let short_path = path.strip_prefix(PREFIX).unwrap_or(path);
    if let Some(response) = respond_without_token(service, &head.method, short_path, entry).await? {
        return Ok(response);
    }

    if head.method == Method::GET
        && let Some(file) = console::file(head.uri.path())
    {
        entry.route = "/console";
        return Ok(file);
    }

    if short_path == "/mcp" {
        entry.route = "/mcp";
        mcp::check_origin(&head.headers)?;
    }
    // It is dropped with this future, when the client hangs up.
    let (_is_present, client) = watch::channel(());
    let admitted = service.admit(bearer_token(&head.headers), client).await?;
    connection.belongs_to(admitted.principal());
    entry.principal = Some(admitted.principal().to_owned());
    if short_path == "/mcp" {
        let (bytes, _place) = admitted.read_body(body, BODY_BYTES).await?;
        return mcp::respond(&admitted, head, bytes).await;
    }
    if (&head.method, short_path) == (&Method::POST, "/call") {
        entry.route = "/call";
        let (bytes, _place) = admitted.read_body(body, RELAYED_BYTES).await?;
        let relayed: Relayed = parse(input_of_body(bytes)?.into())?;
        let answer = admitted.run(Demand::of(relayed.request()), |call| relayed.run(call)).await?;
        entry.space = answer.space_id.clone();
        return Ok(reply(200, json::compact(&answer)));
    }
    if (&head.method, path) == (&Method::POST, console::CALL_PATH) {
        entry.route = console::CALL_PATH;
        let (bytes, _place) = admitted.read_body(body, console::CALL_BYTES).await?;
        let asked: PageCall = parse(input_of_body(bytes)?.into())?;
        let result = admitted.run(Demand::of(&asked.request), |call| asked.run(call, None)).await?;
        return Ok(reply(200, json!({ "result": result }).to_string()));
    }
    let (route, mut request) = routes::find(head.method.as_str(), path)?;
    entry.route = route.path;
    entry.operation = Some(route.operation.name);
    let (bytes, _place) = admitted.read_body(body, BODY_BYTES).await?;
    let mut input = if route.takes_query() {
        route.input_of_query(head.uri.query().unwrap_or_default())
    } else {
        input_of_body(bytes)?
    };
    input.extend(request.input.take().unwrap_or_default());
    route.check(&input)?;
    let key = head.headers.get("idempotency-key").map(|key| String::from_utf8_lossy(key.as_bytes()).into_owned());
    let request = engine::Request { input: Some(input), key, ..request };
    let answered = admitted.run(Demand::of(&request), |call| {
        call.requiring_key().request(request).map(|reply| (json::compact(&reply.result), reply.space_id))
    });
    let (result, space_id) = answered.await?;
    entry.space = space_id;
    Ok(reply(route.status, result))
}

/// None if the request is for anything else.
async fn respond_without_token(
    service: &Arc<Service>,
    method: &Method,
    path: &str,
    entry: &mut RequestLog,
) -> Result<Option<Response>> {
    static OPENAPI: LazyLock<String> = LazyLock::new(|| json::compact(&openapi::document()));
    let response = match (method, path) {
        (&Method::OPTIONS, _) => StatusCode::NO_CONTENT.into_response(),
        (&Method::GET | &Method::HEAD, "/health") => {
            entry.route = "/health";
            reply(200, service.health.clone())
        }
        (&Method::GET | &Method::HEAD, "/ready") => {
            entry.route = "/ready";
            service.ready().await?;
            reply(200, json!({"status": "ready"}).to_string())
        }
        (&Method::GET, "/metrics") => {
            entry.route = "/metrics";
            ([(header::CONTENT_TYPE, "text/plain; version=0.0.4")], service.render_metrics()).into_response()
        }
        (&Method::GET, "/openapi.json") => {
            entry.route = "/openapi.json";
            reply(200, OPENAPI.clone())
        }
        _ => return Ok(None),
    };
    Ok(Some(response))
}
