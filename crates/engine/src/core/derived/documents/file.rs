//! Reading one document's text: its front matter, and its body.

use std::ops::Range;
use std::sync::OnceLock;

use keepsake_model::{check, with_plain_line_ends};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub(crate) const KIND: &str = "kind";
pub(crate) const ROUTING: &str = "when-and-why-to-read";
pub(crate) const SHORT_FORM: &str = "short-form";
pub(crate) const EXTENSIONS: &str = "extensions";
pub(crate) const MOST_BYTES: usize = 4 << 20;
const MOST_MATTER_BYTES: usize = 64 << 10;

pub(crate) struct DocFile {
    /// As it is on disk.
    pub raw: String,
    /// With no byte order mark, and with plain line ends.
    pub text: String,
    /// The YAML between the fences.
    pub matter: Range<usize>,
    pub body: Range<usize>,
    pub fields: Map<String, Value>,
    /// The rule of lint that keeps it from being a document, and how.
    pub kind: Result<DocKind, (&'static str, String)>,
    lowered: OnceLock<[String; 3]>,
}

pub(crate) fn parse_yaml(yaml: &str) -> Result<Map<String, Value>, String> {
    if yaml.len() > MOST_MATTER_BYTES {
        return Err("the front matter has over 64 KiB".into());
    }
    // Otherwise `on` and `no` would be booleans.
    let options = serde_saphyr::options! { strict_booleans: true, with_snippet: false };
    match serde_saphyr::from_str_with_options(yaml, options) {
        Ok(Value::Object(fields)) => Ok(fields),
        Ok(_) => Err("the front matter is not a map of keys".into()),
        Err(error) => {
            let cause = error.to_string().replace(", set DuplicateKeyPolicy in Options if acceptable", "");
            Err(format!("the front matter is not valid YAML: {}", check::preview(&cause, 200)))
        }
    }
}

/// The YAML, and where the rest begins.
fn fenced(text: &str) -> Option<(Range<usize>, usize)> {
    let mut lines = text.split_inclusive('\n').scan(0, |end, line| {
        *end += line.len();
        Some((*end - line.len()..*end, line.trim_end()))
    });
    let (opening, _) = lines.find(|(_, line)| !line.is_empty()).filter(|(_, line)| *line == "---")?;
    let (closing, _) = lines.find(|(_, line)| *line == "---")?;
    Some((opening.end..closing.start, closing.end))
}

impl DocFile {
    pub fn parse(raw: String) -> Self {
        let text = with_plain_line_ends(raw.trim_start_matches('\u{feff}'));
        let Some((matter, rest)) = fenced(&text) else {
            return Self {
                raw,
                text,
                ..Self::unreadable("it does not start with front matter between two lines of ---".into())
            };
        };
        let blank: usize =
            text[rest..].split_inclusive('\n').take_while(|line| line.trim().is_empty()).map(str::len).sum();
        let body = rest + blank..text.trim_end().len().max(rest + blank);
        // From the first line of the file, so that an error's line number is the editor's.
        let parsed = parse_yaml(&("\n".repeat(text[..matter.start].lines().count()) + &text[matter.clone()]));
        let kind = match &parsed {
            Ok(fields) => serde_json::from_value(words(fields, KIND).to_lowercase().into())
                .map_err(|_| ("invalid-kind", "kind must be knowledge or preference".into())),
            Err(cause) => Err(("invalid-frontmatter", cause.clone())),
        };
        Self { raw, text, matter, body, fields: parsed.unwrap_or_default(), kind, lowered: OnceLock::new() }
    }

    pub fn unreadable(cause: String) -> Self {
        Self {
            raw: String::new(),
            text: String::new(),
            matter: 0..0,
            body: 0..0,
            fields: Map::new(),
            kind: Err(("invalid-frontmatter", cause)),
            lowered: OnceLock::new(),
        }
    }

    pub fn body(&self) -> &str {
        &self.text[self.body.clone()]
    }

    pub fn words(&self, key: &str) -> String {
        words(&self.fields, key)
    }

    pub fn extensions(&self) -> Map<String, Value> {
        self.fields.get(EXTENSIONS).and_then(Value::as_object).cloned().unwrap_or_default()
    }

    /// The routing sentence, the short form and the body, in lower case.
    pub fn lowered(&self) -> &[String; 3] {
        self.lowered.get_or_init(|| [&self.words(ROUTING), &self.words(SHORT_FORM), self.body()].map(str::to_lowercase))
    }

    /// `text` with this file's byte order mark and line ends.
    pub fn in_its_style(&self, text: &str) -> String {
        let mark = if self.raw.starts_with('\u{feff}') { "\u{feff}" } else { "" };
        if self.raw.contains("\r\n") {
            format!("{mark}{}", text.replace('\n', "\r\n"))
        } else {
            format!("{mark}{text}")
        }
    }
}

/// Whether two spellings are one key.
pub(crate) fn is_key(typed: &str, key: &str) -> bool {
    typed.replace('_', "-").eq_ignore_ascii_case(key)
}

/// A field as text, however it was typed: a number, or a list of phrases, counts too.
fn words(fields: &Map<String, Value>, key: &str) -> String {
    fn text(value: &Value) -> String {
        match value {
            Value::Null | Value::Object(_) => String::new(),
            Value::String(text) => text.trim().to_owned(),
            Value::Array(items) => items.iter().map(text).collect::<Vec<_>>().join(", "),
            other => other.to_string(),
        }
    }
    fields
        .get(key)
        .or_else(|| fields.iter().find(|(typed, _)| is_key(typed, key)).map(|(_, value)| value))
        .map(text)
        .unwrap_or_default()
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum DocKind {
    /// To consult.
    #[default]
    Knowledge,
    /// How someone wants things done.
    Preference,
}
