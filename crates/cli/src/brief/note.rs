//! A saved note, as people and agents are told of it.

use keepsake_engine::Remembered;

use crate::output::count;

pub fn describe(saved: &Remembered) -> String {
    let id = &saved.receipt.id;
    let version = saved.receipt.version.unwrap_or(1);
    let mut text = if saved.unchanged {
        format!("Unchanged: {id} already says this, at version {version}.\n")
    } else if version == 1 {
        format!("Saved {id}.\n")
    } else {
        format!("Updated {id} to version {version}.\n")
    };
    text += &redaction_notice(saved.redacted);
    for similar in &saved.similar {
        text += &format!("Very similar to [{}]:\n> {}\n", similar.id, similar.content);
    }
    text
}

pub fn redaction_notice(spans: usize) -> String {
    match spans {
        0 => String::new(),
        _ => format!("Private text and credentials were redacted in {}.\n", count(spans, "place")),
    }
}
