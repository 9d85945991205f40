//! Documents, as people read them.

use keepsake_engine::internal::preview;
use keepsake_engine::{Doc, DocHistory, DocHit, DocPage, DocRevision, DocSummary, Finding, Linted, Severity};

use crate::app::App;
use crate::brief::changes::what_changed;
use crate::output::{count, joined, json_name, shell_word};

fn heading(summary: &DocSummary) -> String {
    let shadowed = summary.candidates.iter().map(|other| json_name(&other.scope)).collect::<Vec<_>>().join(" and ");
    let labels = [
        Some(format!("{} {}", json_name(&summary.place.scope), json_name(&summary.kind))),
        summary.place.plugin.as_ref().map(|plugin| format!("of the plugin {plugin}")),
        (!shadowed.is_empty()).then(|| format!("shadows {shadowed}")),
    ];
    format!("[{}] {}\n> {}\n", summary.place.name, joined(labels, ", "), preview(&summary.when_and_why_to_read, 400))
}

fn more(cursor: &str) -> String {
    format!("For more, repeat this command with --after {}\n", shell_word(cursor))
}

pub fn list(app: &App, page: &DocPage<DocSummary>) -> String {
    let next = match page.data.last() {
        Some(last) if page.has_more => more(&last.place.name),
        Some(_) => format!("Read one: {}\n", app.command("docs get NAME")),
        None => {
            let lint = app.command("docs lint");
            format!("There are no such documents. A broken file is not listed; to see those: {lint}\n")
        }
    };
    page.data.iter().map(heading).collect::<String>() + &next
}

fn finding(finding: &Finding) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    let path = std::path::Path::new(&finding.path);
    format!(
        "{}: {}[{}]: {}\n",
        path.strip_prefix(here).unwrap_or(path).display(),
        json_name(&finding.severity),
        finding.rule,
        finding.error
    )
}

pub fn doc(doc: &Doc) -> String {
    let findings: String = doc.findings.iter().map(finding).collect();
    let changed = what_changed(&doc.summary.file_premises);
    format!("{}{findings}\n{}\n{changed}", heading(&doc.summary), doc.body)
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
    let mut text: String = page.data.iter().map(hit_line).collect();
    match page.data.last() {
        Some(last) if page.has_more => text += &more(last.cursor.as_ref().unwrap_or(&last.name)),
        Some(_) => {}
        None if has_read_bodies => text += "No document matches.\n",
        None => text += "No document matches. --body also searches their bodies.\n",
    }
    text
}

fn hit_line(hit: &DocHit) -> String {
    if let (Some(line), Some(text)) = (hit.line, &hit.text) {
        return format!("{}:{line}: {}\n", hit.name, preview(text, 400));
    }
    let labels = [
        Some(format!("score {}", hit.score.unwrap_or(0))),
        hit.short_form.as_deref().filter(|text| !text.is_empty()).map(|text| preview(text, 200)),
    ];
    format!("[{}] {}, {}\n", hit.name, json_name(&hit.scope), joined(labels, ", "))
}

fn revision(one: &DocRevision) -> String {
    let labels = [
        Some(format!("{} {}", one.op, one.at)),
        one.node.as_ref().map(|node| format!("by node {node}")),
        one.from.as_ref().map(|from| format!("from {from}")),
        one.rationale.clone(),
    ];
    let mut text = format!("{}. {}\n", one.revision.unwrap_or(0), preview(&joined(labels, ", "), 600));
    if let Some(before) = &one.before {
        text += &format!("Before:\n{before}");
    }
    if let Some(after) = &one.after {
        text += &format!("After:\n{after}");
    }
    if let Some(diff) = &one.diff {
        text += diff;
    }
    text
}

pub fn history(history: &DocHistory) -> String {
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
        json_name(&history.scope),
        history.revisions.iter().map(revision).collect::<String>()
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
    linted.findings.iter().map(finding).collect::<String>() + &summary
}
