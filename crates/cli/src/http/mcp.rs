//! MCP over streamable HTTP. It keeps no sessions, so each request stands on its own token.

use std::sync::Arc;

use axum::body::Body;
use axum::extract::Request;
use axum::response::Response;
use keepsake_engine::Result;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};

use super::service::{Admitted, may_wait};
use crate::mcp::{Answer, Arguments, Client, OfferedTool, Runner, Server};

pub async fn respond(admitted: Admitted, request: Request) -> Response {
    // Checking Host guards servers that trust whoever reaches them. A page that rebinds DNS has no token.
    let config = StreamableHttpServerConfig::default().disable_allowed_hosts();
    let config = config.with_legacy_session_mode(false).with_json_response(true);
    let server = move || Ok(Server { runner: admitted.clone(), tools: Ok(OfferedTool::named("memory")) });
    StreamableHttpService::new(server, Arc::new(NeverSessionManager::default()), config)
        .handle(request)
        .await
        .map(Body::new)
}

impl Runner for Admitted {
    async fn run(&self, tool: OfferedTool, arguments: Arguments, _: Client) -> Result<Answer> {
        let operation = arguments.get("operation").and_then(|name| name.as_str()).unwrap_or_default();
        Admitted::run(self, may_wait(operation, &arguments), move |call| tool.call(call, arguments)).await
    }
}
