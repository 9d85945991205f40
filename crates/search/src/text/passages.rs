//! Cutting long text into passages, at headings and blank lines where it can.

mod encoded;

use std::ops::Range;

use encoded::encoded_runs;

/// Six of these, with their citations, fit the default budget.
const MAX_BYTES: usize = 1200;
/// A heading or blank line any earlier would leave a passage that says too little.
const MIN_BYTES: usize = 240;

#[derive(Debug, PartialEq)]
pub(crate) struct Passage<'a> {
    pub span: Range<usize>,
    /// The Markdown headings in force where it starts, which say what it is about.
    pub headings: Vec<&'a str>,
}

/// Runs of encoded data are in no passage.
pub(crate) fn passages(text: &str, is_markdown: bool) -> Vec<Passage<'_>> {
    let mut passages = Vec::new();
    let mut outline = Outline::default();
    let mut start = 0;
    for run in encoded_runs(text) {
        passages.extend(passages_from(&text[..run.start], start, is_markdown, &mut outline));
        start = run.end;
    }
    passages.extend(passages_from(text, start, is_markdown, &mut outline));
    if start > 0 {
        // The quotes and brackets that closed a run.
        passages.retain(|passage| text[passage.span.clone()].contains(char::is_alphanumeric));
    }
    passages
}

fn passages_from<'a>(
    text: &'a str,
    mut start: usize,
    is_markdown: bool,
    outline: &mut Outline<'a>,
) -> Vec<Passage<'a>> {
    let mut passages = Vec::new();
    while let Some(first) = text[start..].find(|character: char| !character.is_whitespace()) {
        // Leading blank lines are dropped, but the first line keeps its indent.
        start += text[start..start + first].rfind('\n').map_or(0, |newline| newline + 1);
        start = start.max(text.floor_char_boundary((start + indent(&text[start..])).saturating_sub(MIN_BYTES)));
        let end = start + cut(&text[start..], is_markdown.then_some(outline.in_fence));
        let part = &text[start..end];
        if is_markdown {
            outline.leave_for(part.lines().next().unwrap_or_default());
        }
        passages.push(Passage { span: start..start + part.trim_end().len(), headings: outline.titles() });
        if is_markdown {
            for line in part.lines() {
                outline.read(line);
            }
        }
        start = end;
    }
    passages
}

fn indent(text: &str) -> usize {
    text.len() - text.trim_start().len()
}

/// The length of the first passage. For Markdown, `in_fence` says whether it starts in a code block.
fn cut(text: &str, mut in_fence: Option<bool>) -> usize {
    let window = &text[..text.floor_char_boundary(MAX_BYTES)];
    let mut at = 0;
    let mut after_blank = None;
    for line in window.split_inclusive('\n') {
        if at >= MIN_BYTES && in_fence == Some(false) && heading_level(line).is_some() {
            return at;
        }
        in_fence = in_fence.map(|inside| inside != is_fence(line));
        at += line.len();
        if line.ends_with('\n') && line.trim().is_empty() {
            after_blank = Some(at);
        }
    }
    if window.len() == text.len() {
        return text.len();
    }
    let after = |pattern: &str| window.rfind(pattern).map(|at| at + pattern.len());
    let breaks = [after_blank, after("\n"), after(". "), after("。"), after(" ")];
    breaks.into_iter().flatten().find(|length| *length > 2 * MIN_BYTES).unwrap_or(window.len())
}

fn is_fence(line: &str) -> bool {
    ["```", "~~~"].iter().any(|fence| line.trim_start().starts_with(fence))
}

fn heading_level(line: &str) -> Option<usize> {
    let level = line.bytes().take_while(|byte| *byte == b'#').count();
    ((1..=6).contains(&level) && line[level..].starts_with(' ')).then_some(level)
}

#[derive(Default)]
struct Outline<'a> {
    headings: Vec<(usize, &'a str)>,
    in_fence: bool,
}

impl<'a> Outline<'a> {
    /// Drops the headings that `line` ends, and returns its own level.
    fn leave_for(&mut self, line: &str) -> Option<usize> {
        if self.in_fence {
            return None;
        }
        let level = heading_level(line)?;
        self.headings.retain(|(above, _)| *above < level);
        Some(level)
    }

    fn read(&mut self, line: &'a str) {
        self.in_fence ^= is_fence(line);
        if let Some(level) = self.leave_for(line) {
            self.headings.push((level, &line[..line.floor_char_boundary(MIN_BYTES)]));
        }
    }

    fn titles(&self) -> Vec<&'a str> {
        self.headings.iter().map(|(_, title)| *title).collect()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn markdown_is_cut_at_headings_outside_code() {
        let body = "word ".repeat(60);
        let text = format!("# Guide\n## One\n{body}\n```\n# comment\n```\n## Two\n{body}\n### Deep\n{body}\n");
        let found: Vec<_> =
            passages(&text, true).into_iter().map(|p| (text[p.span].lines().next().unwrap(), p.headings)).collect();
        assert_eq!(found, [("# Guide", vec![]), ("## Two", vec!["# Guide"]), ("### Deep", vec!["# Guide", "## Two"])]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 64, ..ProptestConfig::default() })]
        #[test]
        fn passages_are_bounded_and_lose_only_space(
            text in "(# h\n|\r?\n\n?|```\n|[a-z。é漢]{1,700}| {1,1500}|\\. ){0,30}",
            markdown: bool,
        ) {
            let parts: Vec<_> = passages(&text, markdown).into_iter().map(|passage| &text[passage.span]).collect();
            prop_assert!(parts.iter().all(|part| !part.trim().is_empty() && part.len() <= MAX_BYTES));
            let solid = |text: &str| text.split_whitespace().collect::<String>();
            prop_assert_eq!(solid(&parts.concat()), solid(&text));
        }
    }
}
