//! A saved note, as people and agents are told of it.

use keepsake_engine::Remembered;

use crate::output::count;

pub fn describe(saved: &Remembered) -> String {
    let (id, version) = (&saved.receipt.id, saved.receipt.version.unwrap_or(1));
    let mut text = match version {
        _ if saved.unchanged => format!("Unchanged: {id} already says this, at version {version}.\n"),
        1 => format!("Saved {id}.\n"),
        _ => format!("Updated {id} to version {version}.\n"),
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
