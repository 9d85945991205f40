//! `ui`: the console on loopback, for whoever opens its one-time link.

use std::process::{Command, Stdio};
use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::{HeaderMap, Method, header};
use axum::response::Response;
use clap::Args;
use keepsake_engine::internal::{Connection, json, parse};
use keepsake_engine::{Code, Error, Project, Result};
use parking_lot::Mutex;
use serde_json::json;

use super::{CALL_BYTES, CALL_PATH, PageCall};
use crate::activity::unsaved;
use crate::app::App;
use crate::blocking;
use crate::output::{self, CommandResult};
use crate::settings::Globals;
use crate::web::{bearer_token, failure, input_of_body, listening, read_body, reply};

#[derive(Args)]
pub struct UiArgs {
    /// [default: a free one]
    #[arg(long)]
    port: Option<u16>,
    /// Only print the link
    #[arg(long)]
    no_open: bool,
}

struct Console {
    app: App,
    /// The one name under which the page is served.
    host: String,
    /// Digests of the link's token, until it is used, and of the token that it is exchanged for.
    link: Mutex<Option<[u8; 32]>>,
    session: Mutex<Option<[u8; 32]>>,
}

fn new_token() -> String {
    format!("{:032x}", rand::random::<u128>())
}

impl UiArgs {
    pub fn run(self, globals: Globals) -> CommandResult {
        let folder = std::env::current_dir().unwrap_or_default();
        let options = globals.options()?.long_lived();
        let app = App::new(options, globals, Project::at(".".as_ref()), Connection::new(folder, None));
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(Error::from)?;
        let (listener, stop_requested) = runtime.block_on(listening("127.0.0.1", self.port.unwrap_or(0)))?;
        let host = listener.local_addr().map_err(Error::from)?.to_string();
        let token = new_token();
        // A fragment is never sent to a server.
        let url = format!("http://{host}/console/#token={token}");
        if app.globals.json {
            output::print_json(&json!({ "url": url }))?;
        } else {
            output::print(&format!("The console is at {url}\nThe link works once. Press Ctrl-C to stop.\n"))?;
        }
        if !self.no_open && !app.globals.json {
            open_browser(&url);
        }
        // The engine blocks as it closes, so its last owner must be outside the runtime.
        let console = Arc::new(Console { app, host, link: Some(json::hash(&token)).into(), session: Mutex::default() });
        let router = Router::new().fallback(handle).with_state(Arc::clone(&console));
        runtime.spawn(axum::serve(listener, router).into_future());
        runtime.block_on(stop_requested);
        drop(runtime);
        Ok(())
    }
}

/// The link is printed too, so a machine with no browser loses nothing.
fn open_browser(url: &str) {
    let (program, arguments): (&str, &[&str]) = match std::env::consts::OS {
        "macos" => ("open", &[]),
        "windows" => ("rundll32", &["url.dll,FileProtocolHandler"]),
        _ => ("xdg-open", &[]),
    };
    let mut command = Command::new(program);
    command.args(arguments).arg(url).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    let _ = std::thread::Builder::new().spawn(move || command.status());
}

async fn handle(State(console): State<Arc<Console>>, request: Request) -> Response {
    respond(console, request).await.unwrap_or_else(|error| failure(&error))
}

impl Console {
    /// A page that rebinds its own name to loopback sends that name as the host, and any other page its origin.
    fn is_own_page(&self, headers: &HeaderMap) -> bool {
        headers.get(header::HOST).is_some_and(|host| *host == *self.host)
            && headers.get(header::ORIGIN).is_none_or(|origin| *origin == *format!("http://{}", self.host))
    }
}

async fn respond(console: Arc<Console>, request: Request) -> Result<Response> {
    let (head, mut body) = request.into_parts();
    if !console.is_own_page(&head.headers) {
        return Err(Error::new(Code::ScopeDenied, "only the console's own page may ask")
            .with_next("Open the link that `keepsake ui` printed."));
    }
    let shown = Some(json::hash(&bearer_token(&head.headers)));
    let refused = || {
        Error::new(Code::InvalidCredential, "this link is wrong, or has been used")
            .with_next("Run `keepsake ui` again.")
    };
    match (&head.method, head.uri.path()) {
        (&Method::POST, "/console/session") => {
            console.link.lock().take_if(|link| Some(*link) == shown).ok_or_else(refused)?;
            let token = new_token();
            *console.session.lock() = Some(json::hash(&token));
            Ok(reply(200, json!({ "token": token }).to_string()))
        }
        (&Method::POST, CALL_PATH) if *console.session.lock() != shown => Err(refused()),
        (&Method::POST, CALL_PATH) => {
            let asked: PageCall = parse(input_of_body(read_body(&mut body, CALL_BYTES).await?)?.into())?;
            let run = move || {
                let app = &console.app;
                if asked.request.operation == "forget" {
                    unsaved::deliver(app)?;
                }
                asked.run(app.call(), Some(&app.globals))
            };
            Ok(reply(200, json!({ "result": blocking::run(run).await? }).to_string()))
        }
        (&Method::GET, path) => super::file(path).ok_or_else(no_such_page),
        _ => Err(no_such_page()),
    }
}

fn no_such_page() -> Error {
    Error::new(Code::RouteNotFound, "there is no such page").with_next("Open /console/.")
}
