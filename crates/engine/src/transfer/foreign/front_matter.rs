//! Front matter as people and models type it. YAML would cut a value at `#`, turn `1.10` into 1.1, and refuse a colon.

use std::sync::LazyLock;

use regex::Regex;

/// The entries that nobody has taken yet.
#[derive(Default)]
pub(super) struct FrontMatter(Vec<MatterEntry>);

struct MatterEntry {
    /// Empty for a comment.
    key: String,
    /// What follows the colon, then the lines that continue it.
    lines: Vec<String>,
}

impl FrontMatter {
    /// With the body. A file that only starts with a rule is all body. Line ends must be `\n`.
    pub fn split(file: &str) -> (Self, &str) {
        Self::parse(file).unwrap_or_else(|| (Self::default(), file))
    }

    fn parse(file: &str) -> Option<(Self, &str)> {
        let (opening, rest) = file.trim_start().split_once('\n')?;
        if !is_rule(opening) {
            return None;
        }
        let (block, body) = split_at_closing_rule(rest)?;
        let lines: Vec<&str> = block.lines().collect();
        let first = lines.iter().map(|line| line.trim()).find(|line| !line.is_empty() && !line.starts_with('#'));
        if first.is_some_and(|line| key_of(line).is_none()) {
            return None;
        }
        Some((Self(entries(&lines).into_iter().flat_map(MatterEntry::unnested).collect()), body))
    }

    /// Takes the first value of `key` that `read` accepts.
    pub fn take<T>(&mut self, key: &str, read: impl Fn(&str) -> Option<T>) -> Option<T> {
        let mut named = self.0.iter().enumerate().filter(|(_, entry)| entry.key.eq_ignore_ascii_case(key));
        let (at, value) = named.find_map(|(at, entry)| Some((at, read(&entry.value())?)))?;
        self.0.remove(at);
        Some(value)
    }

    /// For a word or a date, after which `#` does start a comment. That stays, as an entry of its own.
    pub fn take_word<T>(&mut self, key: &str, read: impl Fn(&str) -> Option<T>) -> Option<T> {
        let (word, comment) = self.take(key, |value| {
            let (word, comment) = value.split_at(value.find(" #").unwrap_or(value.len()));
            Some((read(word.trim().trim_matches(['"', '\'']))?, comment.to_owned()))
        })?;
        self.0.push(MatterEntry { key: String::new(), lines: vec![comment] });
        Some(word)
    }

    /// What is left, an entry to a line.
    pub fn rest(&self) -> String {
        let shown = self.0.iter().filter_map(|entry| match (entry.key.as_str(), entry.value()) {
            (_, value) if value.is_empty() => None,
            ("", comment) => Some(comment),
            (key, value) if value.contains('\n') || value.starts_with("- ") => Some(format!("{key}:\n{value}")),
            (key, value) => Some(format!("{key}: {value}")),
        });
        shown.collect::<Vec<_>>().join("\n")
    }
}

fn split_at_closing_rule(text: &str) -> Option<(&str, &str)> {
    let mut end = 0;
    for line in text.split_inclusive('\n') {
        if is_rule(line) || line.trim_end() == "..." {
            return Some((&text[..end], &text[end + line.len()..]));
        }
        end += line.len();
    }
    None
}

fn is_rule(line: &str) -> bool {
    line.starts_with("---") && line.trim_end().trim_matches('-').is_empty()
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start_matches([' ', '\t']).len()
}

/// The key, and what follows its colon.
fn key_of(line: &str) -> Option<(&str, &str)> {
    let (key, rest) = line.split_once(':')?;
    let key = key.trim().trim_matches(['"', '\'']);
    let is_name = (1..=64).contains(&key.len()) && !key.starts_with(['-', '#', '*']) && !rest.starts_with("//");
    is_name.then_some((key, rest))
}

fn entries(lines: &[impl AsRef<str>]) -> Vec<MatterEntry> {
    let lines = lines.iter().map(AsRef::as_ref).skip_while(|line| line.trim().is_empty());
    let mut entries = Vec::<MatterEntry>::new();
    let mut level = usize::MAX;
    for line in lines {
        let is_outer = !line.trim().is_empty() && indent(line) <= level;
        match (key_of(line), entries.last_mut()) {
            (Some((key, rest)), _) if is_outer => {
                level = indent(line);
                entries.push(MatterEntry { key: key.into(), lines: vec![rest.into()] });
            }
            (_, Some(last)) if !(is_outer && line.trim_start().starts_with('#')) => last.lines.push(line.into()),
            _ => entries.push(MatterEntry { key: String::new(), lines: vec![line.into()] }),
        }
    }
    entries
}

impl MatterEntry {
    /// Claude Code moves every key but two under `metadata`.
    fn unnested(self) -> Vec<MatterEntry> {
        if !self.key.eq_ignore_ascii_case("metadata") {
            return vec![self];
        }
        match self.lines.split_first() {
            Some((first, below)) if first.trim().is_empty() => entries(below),
            Some(_) => flow_entries(&self.value()).unwrap_or_else(|| vec![self]),
            None => vec![self],
        }
    }

    fn value(&self) -> String {
        const QUOTED: &str = r#"(?s)^("([^"\\]|\\.)*"|'([^']|'')*')$"#;
        static IS_QUOTED: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(QUOTED).ok());

        let Some((first, below)) = self.lines.split_first() else { return String::new() };
        let first = first.trim();
        let margin = below.iter().filter(|line| !line.trim().is_empty()).map(|line| indent(line)).min().unwrap_or(0);
        let below: Vec<&str> = below.iter().map(|line| line.get(margin..).unwrap_or_default().trim_end()).collect();
        let is_header = |style: char| {
            first.strip_prefix(style).is_some_and(|rest| rest.chars().all(|c| matches!(c, '+' | '-' | '1'..='9')))
        };
        let is_structure = |line: &&str| line.starts_with("- ") || line.ends_with(':') || line.contains(": ");
        let folded = fold(&[&[first], &below[..]].concat());
        let value = if IS_QUOTED.as_ref().is_some_and(|quoted| quoted.is_match(&folded)) {
            // A Windows path in double quotes has escapes that YAML does not know.
            serde_saphyr::from_str(&folded.replace('\n', "\n\n"))
                .unwrap_or_else(|_| folded[1..folded.len() - 1].to_owned())
        } else if is_header('>') {
            fold(&below)
        } else if is_header('|') || (first.is_empty() && below.iter().any(is_structure)) {
            below.join("\n")
        } else {
            folded
        };
        value.trim().to_owned()
    }
}

/// Joins wrapped lines. An empty line stands for a break, and an item of a list starts its own line.
fn fold(lines: &[&str]) -> String {
    let mut text = String::new();
    for line in lines.iter().map(|line| line.trim()) {
        match line {
            "" => text.push('\n'),
            _ if text.is_empty() || text.ends_with('\n') => {}
            _ => text.push(if line.starts_with("- ") { '\n' } else { ' ' }),
        }
        text += line;
    }
    text.trim().to_owned()
}

/// The entries of `{a: b, c: [d]}`, split at the commas that are outside all brackets and quotes.
fn flow_entries(text: &str) -> Option<Vec<MatterEntry>> {
    let inside = text.strip_prefix('{')?.strip_suffix('}')?;
    let mut depth = 0_usize;
    let mut quote = None;
    let mut previous = ' ';
    let parts = inside.split(|c: char| {
        match (quote, c) {
            (Some(open), _) if c == open && previous != '\\' => quote = None,
            (Some(_), _) => {}
            (None, '"' | '\'') if !previous.is_alphanumeric() => quote = Some(c),
            (None, '[' | '{') => depth += 1,
            (None, ']' | '}') => depth = depth.saturating_sub(1),
            _ => {}
        }
        previous = c;
        c == ',' && depth == 0 && quote.is_none()
    });
    Some(entries(&parts.map(str::trim).collect::<Vec<_>>()))
}
