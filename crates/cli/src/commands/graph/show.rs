//! Items and support trees, as people read them.

use std::collections::{BTreeMap, HashMap};

use keepsake_engine::graph::Item;
use keepsake_engine::internal::{json, preview, time};
use keepsake_engine::{Paged, Remark, ScoredItem, SupportLine};

use crate::output::joined;

/// Deeper lines say their depth instead, so that a long chain stays on the screen.
const DEEPEST_INDENT: usize = 16;

fn words(item: &Item, length: usize) -> String {
    match item.content.get("text").and_then(|text| text.as_str()).filter(|_| item.content.len() == 1) {
        Some(text) => preview(text, length),
        None => preview(&json::compact(&item.content), length),
    }
}

fn rounded(score: f64) -> f64 {
    (score * 1000.0).round() / 1000.0
}

fn listing(label: &str, ids: &[String]) -> Option<String> {
    (!ids.is_empty()).then(|| format!("{label} {}", preview(&ids.join(" "), 200)))
}

fn heading(item: &Item, more: Option<String>) -> String {
    let scores =
        [("authority", Some(item.authority)), ("conviction", item.conviction), ("importance", item.importance)];
    let scores = scores.map(|(name, score)| Some(format!("{name} {}", rounded(score?))));
    let labels = [Some(format!("{} by {}", preview(&item.kind, 40), preview(&item.author, 80)))]
        .into_iter()
        .chain(scores)
        .chain([more]);
    format!("[{}] {}", preview(&item.id, 128), joined(labels, ", "))
}

pub fn item(item: &Item, more: Option<String>) -> String {
    format!("{}\n> {}\n", heading(item, more), words(item, 300))
}

pub fn scored(found: &ScoredItem) -> String {
    let labels = [Some(format!("score {}", rounded(found.score))), listing("contradicted by", &found.contradicted_by)];
    item(&found.item, Some(joined(labels, ", ")))
}

pub fn listed<T>(page: &Paged<T>, offset: usize, if_none: &str, show: impl Fn(&T) -> String) -> String {
    let next = offset.saturating_add(page.results.len());
    let last = match page.total {
        0 => Some(format!("{if_none}\n")),
        total => (next < total).then(|| format!("{} more; repeat this command with --offset {next}\n", total - next)),
    };
    page.results.iter().map(show).chain(last).collect()
}

pub fn support(line: &SupportLine) -> String {
    let indent = "  ".repeat(line.depth.min(DEEPEST_INDENT));
    if line.is_repeat {
        return format!("{indent}[{}] as above\n", preview(&line.item.id, 128));
    }
    let notes = [
        (line.depth > DEEPEST_INDENT).then(|| format!("at depth {}", line.depth)),
        listing("from source", &line.source_ids),
        listing("MISSING PARENT", &line.missing_parents),
        listing("contradicted by", &line.contradicted_by),
    ];
    let notes = Some(joined(notes, ", ")).filter(|notes| !notes.is_empty());
    format!("{indent}{}\n{indent}> {}\n", heading(&line.item, notes), words(&line.item, 200))
}

/// Arrows run from a premise to what rests on it. Stored text appears only in labels, with its markup as entities.
pub fn mermaid(tree: &Paged<SupportLine>) -> String {
    let label = |text: String| -> String {
        text.chars()
            .map(|c| if c.is_alphanumeric() || " .,_-".contains(c) { c.to_string() } else { format!("#{};", c as u32) })
            .collect()
    };
    let (mut chart, mut numbers, mut by_depth) = ("flowchart BT\n".to_owned(), HashMap::new(), HashMap::new());
    let mut node = |chart: &mut String, id: &str, about: String| {
        let next = numbers.len();
        *numbers.entry(id.to_owned()).or_insert_with(|| {
            *chart += &format!("  n{next}[\"{}<br>{}\"]\n", label(preview(id, 128)), label(about));
            next
        })
    };
    for line in &tree.results {
        let own = node(&mut chart, &line.item.id, words(&line.item, 60));
        by_depth.insert(line.depth, own);
        chart.extend(
            line.depth
                .checked_sub(1)
                .and_then(|depth| by_depth.get(&depth))
                .map(|above| format!("  n{own} --> n{above}\n")),
        );
        for (ids, about, arrow) in [(&line.source_ids, "source", "-->"), (&line.missing_parents, "missing", "-.->")] {
            for id in ids.iter().filter(|_| !line.is_repeat) {
                let other = node(&mut chart, id, about.into());
                chart += &format!("  n{other} {arrow} n{own}\n");
            }
        }
    }
    let left_out = tree.total - tree.results.len();
    chart.extend((left_out > 0).then(|| format!("  more[\"{left_out} more, not shown\"]\n")));
    chart
}

pub fn tally(counts: &BTreeMap<String, usize>) -> String {
    let parts = joined(counts.iter().map(|(name, count)| Some(format!("{count} {}", preview(name, 40)))), ", ");
    if parts.is_empty() { parts } else { format!(": {parts}") }
}

pub fn remark_line(remark: &Remark) -> String {
    let score = |value: &serde_json::Value| value.as_f64().map_or("none".into(), |score| rounded(score).to_string());
    let scores = remark
        .scores
        .iter()
        .flatten()
        .map(|(name, pair)| Some(format!("{name} {} to {}", score(&pair[0]), score(&pair[1]))));
    let author = preview(remark.by.author.as_ref().unwrap_or(&remark.actor), 80);
    let labels = [Some(format!("{} by {author}", preview(&remark.event, 40))), Some(time::show(remark.at))]
        .into_iter()
        .chain(scores);
    joined(labels.chain([remark.by.reason.as_deref().map(|reason| preview(reason, 400))]), ", ") + "\n"
}
