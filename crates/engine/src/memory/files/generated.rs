//! Telling the files that tools write for other tools, which would only crowd out what people wrote.

use std::path::Path;

use serde::Deserialize;
use serde::de::IgnoredAny;

const LOCK_ENDINGS: [&str; 7] = [".lock", ".lockb", ".lockfile", "-lock.json", "-lock.yaml", ".lock.json", ".lock.hcl"];
const LOCK_NAMES: [&str; 10] = [
    "cabal.project.freeze",
    "cartfile.resolved",
    "conda-lock.yml",
    "go.sum",
    "go.work.sum",
    "maven_install.json",
    "npm-shrinkwrap.json",
    "package.resolved",
    "pylock.toml",
    "shrinkwrap.yaml",
];
/// How lines start in the output of compilers, webpack and esbuild.
const BUNDLE_MARKS: [&str; 4] =
    ["//# sourceMappingURL=", "/*# sourceMappingURL=", "/******/ ", "var __defProp = Object.defineProperty;"];
const LONG_LINE_BYTES: usize = 500;

fn file_name(path: &str) -> String {
    Path::new(path).file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

pub(super) fn is_lock_file(path: &str) -> bool {
    let name = file_name(path);
    LOCK_NAMES.contains(&name.as_str()) || LOCK_ENDINGS.iter().any(|ending| name.ends_with(ending))
}

/// `head` is how the file starts. A text about PDFs may start with their header too, but goes on in the same line.
pub(super) fn is_pdf(path: &str, head: &[u8]) -> bool {
    match head.trim_ascii_start().strip_prefix(b"%PDF-") {
        Some([_, b'.', _, b'\r' | b'\n' | b'%', ..]) => true,
        _ => file_name(path).ends_with(".pdf") && head.windows(5).take(1024).any(|bytes| bytes == b"%PDF-"),
    }
}

/// Whether it is a source map, or a script or style sheet that was minified or bundled.
pub(super) fn is_build_output(path: &str, text: &str) -> bool {
    let name = file_name(path);
    match name.rsplit_once('.') {
        Some((stem, "js" | "mjs" | "cjs" | "css" | "jsbundle" | "bundle")) => {
            stem.ends_with(".min") || is_minified(text) || text.lines().any(is_bundle_mark)
        }
        Some((_, "map" | "json")) => is_source_map(text),
        _ => false,
    }
}

fn is_bundle_mark(line: &str) -> bool {
    BUNDLE_MARKS.iter().any(|mark| line.trim_start().starts_with(mark))
}

/// Most of it is long lines of dense code. Prose in a string has more spaces, and an inlined image less punctuation.
fn is_minified(text: &str) -> bool {
    let is_dense = |part: &&[u8]| {
        let count = |wanted: &[u8]| part.iter().filter(|byte| wanted.contains(byte)).count();
        count(b" ") * 10 < part.len() && count(b";:,=(){}") * 30 > part.len()
    };
    let long_lines = text.lines().filter(|line| line.len() > LONG_LINE_BYTES);
    let parts = long_lines.flat_map(|line| line.as_bytes().chunks(LONG_LINE_BYTES));
    parts.filter(is_dense).map(<[u8]>::len).sum::<usize>() * 2 > text.len()
}

fn is_source_map(text: &str) -> bool {
    #[derive(Deserialize)]
    struct SourceMap {
        version: u8,
        #[serde(rename = "mappings")]
        _mappings: String,
        #[serde(rename = "sources")]
        _sources: IgnoredAny,
    }
    // The format allows this prefix, which keeps a browser from running the file.
    let json = text.trim_start_matches(")]}'");
    text.contains("\"mappings\"") && serde_json::from_str(json).is_ok_and(|map: SourceMap| map.version == 3)
}
