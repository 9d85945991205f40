//! `mem_capture_passive`: saving the items of a "Key Learnings" section.

use keepsake_model::{Content, Result, Statement, check};
use keepsake_store::RecordList;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::resolve::{Destination, ResolvedProject};
use super::sanitize::Sanitizer;
use super::{Envelope, non_blank, save};
use crate::core::context::Context;
use crate::core::operation::Perform;

const HEADINGS: [&str; 6] =
    ["learning", "learnings", "key learning", "key learnings", "aprendizajes", "aprendizajes clave"];
const MOST_ITEMS: usize = 1000;

/// Saves each item of the text's last "## Key Learnings" section as a note. Repeats are skipped.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct MemCapturePassive {
    content: String,
    /// By default, this connection's.
    session_id: Option<String>,
    /// What produced the text. Default mcp-passive.
    source: Option<String>,
}

impl Perform for MemCapturePassive {
    type Output = Envelope;

    fn perform(self, context: &Context) -> Result<Envelope> {
        let sanitizer = Sanitizer::of(context);
        let text = non_blank(Some(self.content)).unwrap_or_default();
        check::text("content", &text, usize::MAX)?;
        let items = learnings(&text);
        let tool = non_blank(self.source).unwrap_or_else(|| "mcp-passive".into());
        check::count("the list of learnings", &items, 0..=MOST_ITEMS)?;
        let mut resolved = ResolvedProject::to_write(
            context,
            &Destination { session_id: self.session_id.clone(), ..Destination::default() },
        )?;
        let extracted = items.len();
        let mut saved = 0;
        if extracted > 0 {
            resolved.write(context, &self.session_id, None, |write| {
                write.writing.change(write.space, |writer| {
                    for item in items {
                        let statement = statement_of(item, &write.session.id, &tool);
                        if writer.listed_records(RecordList::WithGist(&statement.gist()), 1)?.is_empty() {
                            save::store(context, writer, statement)?;
                            saved += 1;
                        }
                    }
                    Ok(())
                })
            })?;
        }
        // Callers read the counts from the end of the text, so a warning goes only in its own field.
        let answer = resolved.answer(format!(
            "Passive capture complete: extracted={extracted} saved={saved} duplicates={}",
            extracted - saved
        ));
        Ok(Envelope { warning: sanitizer.redaction_notice().or(answer.warning), ..answer })
    }
}

fn statement_of(item: String, session_id: &str, tool: &str) -> Statement {
    let title = if item.len() > 60 { format!("{}...", &item[..item.floor_char_boundary(60)]) } else { item.clone() };
    Statement {
        content: Content::Text(item),
        title: Some(title),
        kind: Some("passive".into()),
        session_id: Some(session_id.to_owned()),
        tool: Some(tool.to_owned()),
        ..Statement::default()
    }
}

/// The items of the last section that has any: numbered ones, or else bullets.
fn learnings(text: &str) -> Vec<String> {
    let lines: Vec<&str> = text.lines().map(str::trim).collect();
    let is_heading = |line: &str| line.starts_with('#') && line.trim_start_matches('#').starts_with(' ');
    let sections = lines.chunk_by(|_, next| !is_heading(next)).filter(|section| {
        let title = ["### ", "## "].iter().find_map(|marks| section[0].strip_prefix(marks)).unwrap_or_default();
        HEADINGS.contains(&title.trim_end_matches(':').trim().to_lowercase().as_str())
    });
    sections
        .rev()
        .flat_map(|section| [list_items(section, after_number), list_items(section, after_bullet)])
        .find(|items| !items.is_empty())
        .unwrap_or_default()
}

/// Leaves out those that are too short to be a learning.
fn list_items(section: &[&str], after_marker: fn(&str) -> Option<&str>) -> Vec<String> {
    let marked =
        section.iter().filter_map(|line| after_marker(line)).filter(|rest| rest.starts_with(char::is_whitespace));
    marked.map(without_emphasis).filter(|item| item.len() >= 20 && item.split(' ').count() >= 4).collect()
}

fn after_number(line: &str) -> Option<&str> {
    let rest = line.trim_start_matches(|c: char| c.is_ascii_digit());
    if rest.len() == line.len() {
        return None;
    }
    rest.strip_prefix(['.', ')'])
}

fn after_bullet(line: &str) -> Option<&str> {
    line.strip_prefix(['-', '*'])
}

/// Drops bold, italic and code marks, and keeps a star that stands alone or inside code.
fn without_emphasis(item: &str) -> String {
    let mut plain = String::new();
    for (index, part) in item.split('`').enumerate() {
        let is_code = index % 2 == 1;
        if is_code {
            plain += part;
        } else if part.matches('*').count() > part.matches(" * ").count() + 1 {
            plain += &part.replace('*', "");
        } else {
            plain += &part.replace("**", "");
        }
    }
    plain.split_whitespace().collect::<Vec<_>>().join(" ")
}
