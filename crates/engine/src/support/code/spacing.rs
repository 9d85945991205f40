//! What a file's indentation means.

#[rustfmt::skip]
const FREE: &[&str] = &[
    "astro", "bash", "c", "cc", "cjs", "clj", "cljs", "cmake", "cpp", "cs", "csproj", "css", "cts", "cxx", "dart",
    "dockerfile", "el", "erl", "ex", "exs", "gemfile", "go", "gql", "gradle", "graphql", "groovy", "h", "hcl", "hh", "hpp",
    "htm", "html", "java", "jl", "js", "json", "json5", "jsonc", "jsx", "kt", "kts", "less", "lisp", "lua", "m", "mjs", "ml",
    "mm", "mts", "nix", "php", "pl", "pm", "prisma", "proto", "ps1", "r", "rakefile", "rb", "rs", "scss", "sh", "sol", "sql",
    "svelte", "svg", "swift", "tf", "toml", "ts", "tsx", "vue", "xml", "zig", "zsh",
];
const BLOCKS: &[&str] = &["bzl", "coffee", "elm", "fs", "gd", "hs", "nim", "py", "pyi", "pyx", "scala"];
const EXACT: &[&str] = &["csv", "diff", "gnumakefile", "makefile", "mk", "patch", "snap", "tsv"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Spacing {
    /// Brackets or keywords give the structure.
    Free,
    /// How deep a line stands matters, but a whole block says the same at any depth, as in Python.
    Blocks,
    /// How deep a line stands matters, though not how wide a level is. So it is in YAML, and in whatever is unknown.
    Nested,
    /// Every space matters.
    Exact,
}

impl Spacing {
    pub fn of(path: &str) -> Self {
        let kind = path.rsplit(['/', '.']).next().unwrap_or_default().to_ascii_lowercase();
        let kinds = [(FREE, Self::Free), (BLOCKS, Self::Blocks), (EXACT, Self::Exact)];
        kinds.into_iter().find(|(names, _)| names.contains(&kind.as_str())).map_or(Self::Nested, |(_, spacing)| spacing)
    }

    pub fn counts_depth(self) -> bool {
        matches!(self, Self::Blocks | Self::Nested)
    }

    /// The part of a line that counts, beside its depth.
    pub fn significant(self, line: &str) -> &str {
        match self {
            Self::Exact => line,
            // A space after a backslash stops it from joining two lines.
            _ if line.trim_end().ends_with('\\') => line.trim_start(),
            _ => line.trim(),
        }
    }
}

/// In columns.
pub(super) fn indentation(line: &str) -> usize {
    let margin = line.bytes().take_while(|byte| matches!(byte, b' ' | b'\t'));
    margin.fold(0, |column, byte| if byte == b'\t' { column / 8 * 8 + 8 } else { column + 1 })
}

/// How many levels deep each line stands. A blank line or a comment stands with the line before it.
pub(super) fn depths<'a>(lines: impl Iterator<Item = &'a str>) -> Vec<u64> {
    let mut levels: Vec<usize> = Vec::new();
    let depth = |line: &str| {
        if !line.trim().is_empty() && !line.trim_start().starts_with('#') {
            let column = indentation(line);
            levels.truncate(levels.partition_point(|level| *level < column));
            levels.extend((column > 0).then_some(column));
        }
        levels.len() as u64
    };
    lines.map(depth).collect()
}
