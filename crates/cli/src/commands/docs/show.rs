//! Documents, as people read them.

use keepsake_engine::internal::preview;
use keepsake_engine::{Doc, DocHistory, DocHit, DocPage, DocRevision, DocSummary, Finding, Linted, Severity};

use crate::app::App;
use crate::brief::task::word;
use crate::output::{count, joined, shell_word};

fn heading(summary: &DocSummary) -> String {
    let shadowed = joined(summary.candidates.iter().map(|other| Some(word(&other.scope))), " and ");
    let labels = [
        Some(format!("{} {}", word(&summary.place.scope), word(&summary.kind))),
        summary.place.plugin.as_ref().map(|plugin| format!("of the plugin {plugin}")),
        (!shadowed.is_empty()).then(|| format!("shadows {shadowed}")),
    ];
    format!("[{}] {}\n> {}\n", summary.place.name, joined(labels, ", "), preview(&summary.when_and_why_to_read, 400))
}

fn more(cursor: Option<&String>) -> Option<String> {
    cursor.map(|cursor| format!("For more, repeat this command with --after {}\n", shell_word(cursor)))
}

pub fn list(app: &App, page: &DocPage<DocSummary>) -> String {
    let last = more(page.data.last().filter(|_| page.has_more).map(|last| &last.place.name)).unwrap_or_else(|| {
        match page.data.is_empty() {
            true => format!(
                "There are no such documents. A broken file is not listed; to see those: {}\n",
                app.command("docs lint")
            ),
            false => format!("Read one: {}\n", app.command("docs get NAME")),
        }
    });
    page.data.iter().map(heading).chain([last]).collect()
}

fn finding(finding: &Finding) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    let path = std::path::Path::new(&finding.path);
    format!(
        "{}: {}[{}]: {}\n",
        path.strip_prefix(here).unwrap_or(path).display(),
        word(&finding.severity),
        finding.rule,
        finding.error
    )
}

pub fn doc(doc: &Doc) -> String {
    format!("{}{}\n{}\n", heading(&doc.summary), doc.findings.iter().map(finding).collect::<String>(), doc.body)
}

pub fn written(verb: &str, doc: &Doc) -> String {
    format!(
        "{verb} {}, at revision {}.\n{}",
        doc.summary.place.path,
        doc.revision,
        doc.findings.iter().map(finding).collect::<String>()
    )
}

pub fn hits(page: &DocPage<DocHit>, has_read_bodies: bool) -> String {
    let line = |hit: &DocHit| match hit.line.zip(hit.text.as_ref()) {
        Some((line, text)) => format!("{}:{line}: {}\n", hit.name, preview(text, 400)),
        None => {
            let labels = [
                Some(format!("score {}", hit.score.unwrap_or(0))),
                hit.short_form.as_deref().filter(|text| !text.is_empty()).map(|text| preview(text, 200)),
            ];
            format!("[{}] {}, {}\n", hit.name, word(&hit.scope), joined(labels, ", "))
        }
    };
    let none = page.data.is_empty().then(|| {
        if has_read_bodies {
            "No document matches.\n"
        } else {
            "No document matches. --body also searches their bodies.\n"
        }
        .into()
    });
    let cursor = page.data.last().filter(|_| page.has_more).map(|last| last.cursor.as_ref().unwrap_or(&last.name));
    page.data.iter().map(line).chain(none).chain(more(cursor)).collect()
}

pub fn history(history: &DocHistory) -> String {
    let entry = |one: &DocRevision| {
        let labels = [
            Some(format!("{} {}", one.op, one.at)),
            one.node.as_ref().map(|node| format!("by node {node}")),
            one.from.as_ref().map(|from| format!("from {from}")),
            one.rationale.clone(),
        ];
        let texts = [("Before", &one.before), ("After", &one.after)]
            .map(|(label, text)| text.as_ref().map(|text| format!("{label}:\n{text}")));
        format!(
            "{}. {}\n{}",
            one.revision.unwrap_or(0),
            preview(&joined(labels, ", "), 600),
            joined(texts.into_iter().chain([one.diff.clone()]), "")
        )
    };
    let state = if history.deleted {
        ", deleted"
    } else if history.revisions.is_empty() {
        ", never changed through Keepsake"
    } else {
        ""
    };
    format!(
        "[{}] {}{state}\n{}",
        history.name,
        word(&history.scope),
        history.revisions.iter().map(entry).collect::<String>()
    )
}

pub fn lint(linted: &Linted) -> String {
    let errors = linted.findings.iter().filter(|finding| finding.severity == Severity::Error).count();
    let summary = format!(
        "Checked {}: {}, {}.\n",
        count(linted.files, "file"),
        count(errors, "error"),
        count(linted.findings.len() - errors, "warning")
    );
    linted.findings.iter().map(finding).chain([summary]).collect()
}
