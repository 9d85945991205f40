//! A running `keepsake serve`, and its clients.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

pub struct Server {
    pub process: Child,
    pub url: String,
    pub sandbox: Sandbox,
}

impl Server {
    pub fn start(flags: &[&str]) -> Self {
        Self::start_in(Sandbox::new(), flags)
    }

    pub fn start_in(sandbox: Sandbox, flags: &[&str]) -> Self {
        Self::start_with(sandbox, flags, &[])
    }

    pub fn start_with(sandbox: Sandbox, flags: &[&str], variables: &[(&str, &str)]) -> Self {
        let mut command = sandbox.command(&["serve", "--port", "0", "--embeddings", "none"]);
        command.args(flags).envs(variables.iter().copied());
        Self::spawn(sandbox, command)
    }

    pub fn spawn(sandbox: Sandbox, mut command: Command) -> Self {
        let log = std::fs::File::create(sandbox.path("log")).unwrap();
        let mut process = command.stdout(Stdio::piped()).stderr(log).spawn().unwrap();
        let announcement = BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self { url: announcement.strip_prefix("Listening on ").unwrap().to_owned(), process, sandbox }
    }

    pub fn client(&self, name: &str, flags: &[&str]) -> Client {
        drop(std::fs::remove_file(self.sandbox.path("app/token.json")));
        self.sandbox.stdout(&[&["init", "--name", name, "--credentials", "token.json"], flags].concat());
        let file: Value = serde_json::from_slice(&std::fs::read(self.sandbox.path("app/token.json")).unwrap()).unwrap();
        let [token, principal, space, credential] =
            ["token", "principalId", "spaceId", "credentialId"].map(|field| file[field].as_str().unwrap().to_owned());
        let http =
            ureq::Agent::config_builder().http_status_as_error(false).max_redirects(0).proxy(None).build().into();
        Client { http, url: self.url.clone(), token, principal, space, credential }
    }

    /// The value of a gauge in `/metrics`.
    pub fn gauge(&self, name: &str) -> usize {
        let http = ureq::Agent::from(ureq::Agent::config_builder().proxy(None).build());
        let text = http.get(format!("{}/metrics", self.url)).call().unwrap().into_body().read_to_string().unwrap();
        text.lines().find_map(|line| line.strip_prefix(&format!("keepsake_{name} "))).unwrap().parse().unwrap()
    }

    pub fn log(&self) -> String {
        std::fs::read_to_string(self.sandbox.path("log")).unwrap()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        drop((self.process.kill(), self.process.wait()));
    }
}

#[derive(Clone)]
pub struct Client {
    http: ureq::Agent,
    url: String,
    /// None is sent if it is empty.
    pub token: String,
    pub principal: String,
    pub space: String,
    pub credential: String,
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: ureq::http::HeaderMap,
    pub body: Value,
}

impl Reply {
    pub fn refusal(&self) -> (u16, &str) {
        (self.status, self.body["error"]["code"].as_str().unwrap_or_default())
    }
}

impl Client {
    /// The same token at another server.
    pub fn at(&self, server: &Server) -> Self {
        Self { url: server.url.clone(), ..self.clone() }
    }

    /// `S` at the start of the path stands for the client's space.
    pub fn raw(&self, method: &str, path: &str, key: Option<&str>, body: impl ureq::AsSendBody) -> Reply {
        self.with_header(method, path, ("Idempotency-Key", key), body)
    }

    /// Sends a request, and leaves the connection open with its reply unread.
    pub fn begin(&self, path: &str, body: &Value) -> TcpStream {
        let mut stream = TcpStream::connect(self.url.strip_prefix("http://").unwrap()).unwrap();
        let (path, body) = (path.replace('S', &format!("/v1/memory/spaces/{}", self.space)), body.to_string());
        let head = format!(
            "POST {path} HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {}\r\nIdempotency-Key: {}\r\n\
             Content-Type: application/json\r\nAccept: application/json, text/event-stream\r\nContent-Length: {}",
            self.token,
            rand::random::<u64>(),
            body.len()
        );
        stream.write_all(format!("{head}\r\n\r\n{body}").as_bytes()).unwrap();
        stream
    }

    pub fn with_header(
        &self,
        method: &str,
        path: &str,
        header: (&str, Option<&str>),
        body: impl ureq::AsSendBody,
    ) -> Reply {
        let path =
            path.strip_prefix('S').map_or(path.to_owned(), |rest| format!("/v1/memory/spaces/{}{rest}", self.space));
        let mut request = ureq::http::Request::builder().method(method).uri(format!("{}{path}", self.url));
        let token = (!self.token.is_empty()).then(|| format!("Bearer {}", self.token));
        for (name, value) in [
            ("Authorization", token.as_deref()),
            header,
            ("Content-Type", Some("application/json")),
            ("Accept", Some("application/json, text/event-stream")),
        ] {
            request = value.into_iter().fold(request, |request, value| request.header(name, value));
        }
        let (head, mut body) = self.http.run(request.body(body).unwrap()).unwrap().into_parts();
        let body = serde_json::from_str(&body.read_to_string().unwrap()).unwrap_or_default();
        Reply { status: head.status.as_u16(), headers: head.headers, body }
    }

    /// With a fresh key.
    pub fn send(&self, method: &str, path: &str, body: &Value) -> Reply {
        let key = rand::random::<u64>().to_string();
        if method == "GET" {
            self.raw(method, path, Some(&key), ())
        } else {
            self.raw(method, path, Some(&key), body.to_string())
        }
    }

    #[track_caller]
    pub fn post(&self, path: &str, body: Value) -> Value {
        let reply = self.send("POST", path, &body);
        assert!(reply.status < 300, "{path}: {}", reply.body);
        reply.body
    }

    pub fn get(&self, path: &str) -> Reply {
        self.send("GET", path, &Value::Null)
    }

    /// The same operation through `memory_service`, with its outcome in the form of a route's.
    pub fn service(&self, request: &Value) -> Reply {
        let params = json!({"name": "memory_service", "arguments": request});
        let mut reply =
            self.send("POST", "/mcp", &json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}));
        if reply.status == 200 {
            reply.body = reply.body["result"]["structuredContent"].take();
            reply.status = reply.body["error"]["status"].as_u64().unwrap_or(200) as u16;
        }
        reply
    }
}
