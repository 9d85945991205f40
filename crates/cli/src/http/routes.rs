//! From a method and a path to a row of the operation table, and from the rest of a request to its input.

use keepsake_engine::{Code, Descriptor, Error, Reach, Request, Result, operations};
use percent_encoding::percent_decode_str;
use schemars::SchemaGenerator;
use serde_json::{Map, Value};

pub const PREFIX: &str = "/v1/memory";
/// The routes promise these. The model, and so every other interface, takes any word.
pub const RECORD_TYPES: [&str; 6] = ["fact", "observation", "decision", "inference", "skill", "episode"];

#[derive(Clone, Copy)]
pub struct Route {
    pub operation: &'static Descriptor,
    pub method: &'static str,
    /// After the prefix, with `{space}` and `{id}` in it.
    pub path: &'static str,
    pub status: u16,
}

pub fn all() -> impl Iterator<Item = Route> {
    operations().iter().filter_map(|operation| match operation.reach {
        Reach::Route { method, path, status } => Some(Route { operation, method, path, status }),
        _ => None,
    })
}

/// `path` has no trailing slash. The request that is returned has only the input that the path gives.
pub fn find(method: &str, path: &str) -> Result<(Route, Request)> {
    for route in all().filter(|route| route.method == method) {
        if let Some(request) = route.match_path(path) {
            return Ok((route, request));
        }
    }
    Err(Error::new(Code::RouteNotFound, "no route has this method and path"))
}

impl Route {
    fn match_path(&self, path: &str) -> Option<Request> {
        let given = path.strip_prefix(PREFIX)?.split('/');
        let wanted = self.path.trim_end_matches('/').split('/');
        if given.clone().count() != wanted.clone().count() {
            return None;
        }
        let mut request = Request { operation: self.operation.name.into(), ..Request::default() };
        for (given, wanted) in given.zip(wanted) {
            let given = percent_decode_str(given).decode_utf8().ok()?;
            match wanted {
                "{space}" => request.space_id = Some(given.into_owned()),
                "{id}" => request.id = Some(given.into_owned()),
                "{name}" => request.input = Some(Map::from_iter([("name".into(), given.into_owned().into())])),
                fixed if given == fixed => {}
                _ => return None,
            }
        }
        Some(request)
    }

    pub fn takes_query(&self) -> bool {
        matches!(self.method, "GET" | "DELETE")
    }

    pub fn writes_record(&self) -> bool {
        matches!(self.operation.name, "remember" | "revise")
    }

    /// A query string has only text, so the input's schema says which values are meant as JSON.
    pub fn input_of_query(&self, query: &str) -> Map<String, Value> {
        if query.is_empty() {
            return Map::new();
        }
        let schema = (self.operation.input_schema)(&mut SchemaGenerator::default()).to_value();
        let mut input = Map::new();
        for (name, text) in form_urlencoded::parse(query.as_bytes()) {
            // A blank in a read means nothing was chosen. In a delete it may be a guard that failed to expand.
            if text.is_empty() && self.method == "GET" {
                continue;
            }
            let kind = &schema["properties"][&*name]["type"];
            let is_text = kind == "string" || kind[0] == "string";
            let value = if is_text { text.into() } else { serde_json::from_str(&text).unwrap_or_else(|_| text.into()) };
            input.insert(name.into_owned(), value);
        }
        input
    }

    pub fn check(&self, input: &Map<String, Value>) -> Result<()> {
        if self.writes_record()
            && let Some(kind) = input.get("type").and_then(Value::as_str)
            && !RECORD_TYPES.contains(&kind)
        {
            return Err(Error::invalid(format!("type must be one of {}", RECORD_TYPES.join(", "))));
        }
        Ok(())
    }
}
