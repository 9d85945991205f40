//! Items and support trees, as people read them.

use std::collections::{BTreeMap, HashMap};

use keepsake_engine::graph::Item;
use keepsake_engine::internal::{json, preview, time};
use keepsake_engine::{OpenContradiction, Paged, Remark, ScoredItem, SupportLine};

use crate::output::joined;

/// Deeper lines say their depth instead, so that a long chain stays on the screen.
const MAX_INDENT: usize = 16;

fn words(item: &Item, length: usize) -> String {
    match item.content.get("text").and_then(|text| text.as_str()) {
        Some(text) if item.content.len() == 1 => preview(text, length),
        _ => preview(&json::compact(&item.content), length),
    }
}

fn rounded(score: f64) -> f64 {
    (score * 1000.0).round() / 1000.0
}

fn listing(label: &str, ids: &[String]) -> Option<String> {
    (!ids.is_empty()).then(|| format!("{label} {}", preview(&ids.join(" "), 200)))
}

fn heading(item: &Item, more: Option<String>) -> String {
    let labels = [
        Some(format!("{} by {}", preview(&item.kind, 40), preview(&item.author, 80))),
        Some(format!("authority {}", rounded(item.authority))),
        item.conviction.map(|score| format!("conviction {}", rounded(score))),
        item.importance.map(|score| format!("importance {}", rounded(score))),
        more,
    ];
    format!("[{}] {}", preview(&item.id, 128), joined(labels, ", "))
}

pub fn item(item: &Item, more: Option<String>) -> String {
    format!("{}\n> {}\n", heading(item, more), words(item, 300))
}

pub fn scored(found: &ScoredItem) -> String {
    let labels = [Some(format!("score {}", rounded(found.score))), listing("contradicted by", &found.contradicted_by)];
    item(&found.item, Some(joined(labels, ", ")))
}

pub fn contradiction(open: &OpenContradiction) -> String {
    format!("{}contradicts\n{}\n", item(&open.a, None), item(&open.b, None))
}

pub fn listed<T>(page: &Paged<T>, offset: usize, if_none: &str, show: impl Fn(&T) -> String) -> String {
    let next = offset.saturating_add(page.results.len());
    let mut text: String = page.results.iter().map(show).collect();
    if page.total == 0 {
        text += &format!("{if_none}\n");
    } else if next < page.total {
        text += &format!("{} more; repeat this command with --offset {next}\n", page.total - next);
    }
    text
}

pub fn support(line: &SupportLine) -> String {
    let indent = "  ".repeat(line.depth.min(MAX_INDENT));
    if line.is_repeat {
        return format!("{indent}[{}] as above\n", preview(&line.item.id, 128));
    }
    let notes = [
        (line.depth > MAX_INDENT).then(|| format!("at depth {}", line.depth)),
        listing("from source", &line.source_ids),
        listing("MISSING PARENT", &line.missing_parents),
        listing("contradicted by", &line.contradicted_by),
    ];
    let notes = joined(notes, ", ");
    let notes = (!notes.is_empty()).then_some(notes);
    format!("{indent}{}\n{indent}> {}\n", heading(&line.item, notes), words(&line.item, 200))
}

/// Arrows run from a premise to what rests on it. Stored text appears only in labels, with its markup as entities.
pub fn mermaid(tree: &Paged<SupportLine>) -> String {
    let mut chart = Flowchart { text: "flowchart BT\n".into(), nodes: HashMap::new() };
    let mut latest_at_depth = HashMap::new();
    for line in &tree.results {
        let own = chart.node(&line.item.id, &words(&line.item, 60));
        latest_at_depth.insert(line.depth, own);
        if line.depth > 0
            && let Some(above) = latest_at_depth.get(&(line.depth - 1))
        {
            chart.arrow(own, "-->", *above);
        }
        if line.is_repeat {
            continue;
        }
        for id in &line.source_ids {
            let source = chart.node(id, "source");
            chart.arrow(source, "-->", own);
        }
        for id in &line.missing_parents {
            let parent = chart.node(id, "missing");
            chart.arrow(parent, "-.->", own);
        }
    }
    let left_out = tree.total - tree.results.len();
    if left_out > 0 {
        chart.text += &format!("  more[\"{left_out} more, not shown\"]\n");
    }
    chart.text
}

struct Flowchart {
    text: String,
    /// Each id's number in the chart.
    nodes: HashMap<String, usize>,
}

impl Flowchart {
    /// The node's number. It is drawn the first time that it is asked for.
    fn node(&mut self, id: &str, about: &str) -> usize {
        if let Some(number) = self.nodes.get(id) {
            return *number;
        }
        let number = self.nodes.len();
        self.nodes.insert(id.to_owned(), number);
        self.text += &format!("  n{number}[\"{}<br>{}\"]\n", escaped(&preview(id, 128)), escaped(about));
        number
    }

    fn arrow(&mut self, from: usize, arrow: &str, to: usize) {
        self.text += &format!("  n{from} {arrow} n{to}\n");
    }
}

fn escaped(text: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        if character.is_alphanumeric() || " .,_-".contains(character) {
            escaped.push(character);
        } else {
            escaped += &format!("#{};", character as u32);
        }
    }
    escaped
}

pub fn tally(counts: &BTreeMap<String, usize>) -> String {
    let parts: Vec<String> = counts.iter().map(|(name, count)| format!("{count} {}", preview(name, 40))).collect();
    if parts.is_empty() { String::new() } else { format!(": {}", parts.join(", ")) }
}

pub fn remark_line(remark: &Remark) -> String {
    let score = |value: &serde_json::Value| value.as_f64().map_or("none".into(), |score| rounded(score).to_string());
    let author = preview(remark.by.author.as_ref().unwrap_or(&remark.actor), 80);
    let mut labels = vec![format!("{} by {author}", preview(&remark.event, 40)), time::show(remark.at)];
    for (name, pair) in remark.scores.iter().flatten() {
        labels.push(format!("{name} {} to {}", score(&pair[0]), score(&pair[1])));
    }
    if let Some(reason) = &remark.by.reason {
        labels.push(preview(reason, 400));
    }
    labels.join(", ") + "\n"
}
