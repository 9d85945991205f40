//! `mem_capture_passive`: saving the items of a "Key Learnings" section.

use keepsake_model::{Content, Result, Statement, check};
use keepsake_store::RecordList;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::place::{Destination, Place};
use super::{Cleaning, Envelope, save};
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
        let cleaning = Cleaning::of(context);
        let text = super::label(Some(self.content)).unwrap_or_default();
        check::text("content", &text, usize::MAX)?;
        let (items, tool) = (learnings(&text), Some(super::label(self.source).unwrap_or_else(|| "mcp-passive".into())));
        check::count("the list of learnings", &items, 0..=MOST_ITEMS)?;
        let mut place =
            Place::to_write(context, &Destination { session_id: self.session_id.clone(), ..Destination::default() })?;
        let (extracted, mut saved) = (items.len(), 0);
        if extracted > 0 {
            place.write(context, &self.session_id, None, |write| {
                write.writing.change(write.space, |writer| {
                    for item in items {
                        let title = if item.len() > 60 {
                            format!("{}...", &item[..item.floor_char_boundary(60)])
                        } else {
                            item.clone()
                        };
                        let (kind, session_id) = (Some("passive".into()), Some(write.session.id.clone()));
                        let statement = Statement {
                            content: Content::Text(item),
                            title: Some(title),
                            kind,
                            session_id,
                            tool: tool.clone(),
                            ..Statement::default()
                        };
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
        let answer = place.answer(format!(
            "Passive capture complete: extracted={extracted} saved={saved} duplicates={}",
            extracted - saved
        ));
        Ok(Envelope { warning: cleaning.redaction_notice().or(answer.warning), ..answer })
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
    let numbered = |line: &str| {
        Some(
            line.trim_start_matches(|c: char| c.is_ascii_digit())
                .strip_prefix(['.', ')'])
                .filter(|rest| rest.len() + 1 < line.len())?
                .to_owned(),
        )
    };
    let bulleted = |line: &str| line.strip_prefix(['-', '*']).map(str::to_owned);
    let items = |section: &[&str], item: &dyn Fn(&str) -> Option<String>| -> Vec<String> {
        let marked = section.iter().filter_map(|line| item(line)).filter(|rest| rest.starts_with(char::is_whitespace));
        marked
            .map(|rest| without_emphasis(&rest))
            .filter(|item| item.len() >= 20 && item.split(' ').count() >= 4)
            .collect()
    };
    sections
        .rev()
        .flat_map(|section| [items(section, &numbered), items(section, &bulleted)])
        .find(|items| !items.is_empty())
        .unwrap_or_default()
}

/// Drops bold, italic and code marks, and keeps a star that stands alone or inside code.
fn without_emphasis(item: &str) -> String {
    let parts = item.split('`').enumerate().map(|(at, part)| {
        match at % 2 == 0 && part.matches('*').count() > part.matches(" * ").count() + 1 {
            true => part.replace('*', ""),
            false if at % 2 == 0 => part.replace("**", ""),
            false => part.to_owned(),
        }
    });
    parts.collect::<String>().split_whitespace().collect::<Vec<_>>().join(" ")
}
