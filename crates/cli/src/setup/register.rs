//! Putting Keepsake's entries into a host's files, or with `None` taking them out.

use jsonc_parser::cst::CstObject;
use keepsake_engine::Result;
use serde_json::{Value, json};
use toml_edit::{DocumentMut, Item, Table};

use super::edit::{FileEdit, array_in, input, merge, object_in, objects, prune, unexpected};
use crate::hosts::Host;

const NAME: &str = "keepsake";

/// What `--tools` is set to in the entry that the file has now.
pub fn tools_offered(file: &FileEdit, servers: &str) -> Option<String> {
    let settings = file.settings()?;
    let own = &settings[servers][NAME];
    let mut words = own.get("args").unwrap_or(&own["command"]).as_array()?.iter().filter_map(Value::as_str);
    let flag = words.find(|word| word.starts_with("--tools"))?;
    flag.strip_prefix("--tools=").or_else(|| words.next()).map(str::to_owned)
}

pub fn server_in_json(root: &CstObject, servers: &str, entry: Option<&Value>) -> Result<()> {
    if let Some(entry) = entry {
        merge(&object_in(&object_in(root, servers)?, NAME)?, entry);
    } else if let Some(own) = root.object_value(servers).and_then(|all| all.get(NAME)) {
        own.remove();
        prune(root, servers);
    }
    Ok(())
}

pub fn server_in_toml(document: &mut DocumentMut, servers: &str, entry: Option<&Value>) -> Result<()> {
    let Some(entry) = entry else {
        if let Some(all) = document.get_mut(servers).and_then(Item::as_table_like_mut) {
            all.remove(NAME);
        }
        return Ok(());
    };
    let mut implicit = Table::new();
    implicit.set_implicit(true);
    let not_a_table = || unexpected(format_args!("its {servers} is not a table of tables"));
    let all = document.entry(servers).or_insert(implicit.into());
    let fresh = if all.is_table() { toml_edit::table() } else { toml_edit::value(toml_edit::InlineTable::new()) };
    let all = all.as_table_like_mut().ok_or_else(not_a_table)?;
    let own = all.entry(NAME).or_insert(fresh).as_table_like_mut().ok_or_else(not_a_table)?;
    let command = entry["command"].as_str();
    let arguments = entry["args"].as_array().into_iter().flatten().filter_map(Value::as_str);
    if own.get("command").and_then(Item::as_str) != command {
        own.insert("command", toml_edit::value(command.unwrap_or_default()));
    }
    let old_arguments = own.get("args").and_then(Item::as_array);
    if !old_arguments.is_some_and(|old| old.iter().filter_map(|word| word.as_str()).eq(arguments.clone())) {
        own.insert("args", toml_edit::value(arguments.collect::<toml_edit::Array>()));
    }
    Ok(())
}

/// `entry` is how this binary's hook reads, by which it is known even if the binary has another name.
pub fn hooks(root: &CstObject, host: Host, events: &[&str], entry: &Value, is_wanted: bool) -> Result<()> {
    // Cursor lists handlers directly, and the others in groups.
    let is_flat = host == Host::Cursor;
    if is_wanted && is_flat && root.get("version").is_none() {
        root.append("version", 1.into());
    }
    let all = match root.object_value("hooks") {
        Some(all) => all,
        None if is_wanted => object_in(root, "hooks")?,
        None => return Ok(()),
    };
    let mut has_removed = false;
    for event in events {
        let mut own = handlers(&all, event, is_flat);
        own.retain(|handler| handler.is_own(host, entry));
        if is_wanted && own.is_empty() {
            let new = if is_flat { entry.clone() } else { json!({ "hooks": [entry] }) };
            array_in(&all, event)?.append(input(&new));
        } else if is_wanted {
            // The first is kept, with whatever the user has added to it.
            merge(&own.remove(0).object, &json!({"command": entry["command"]}));
        }
        for handler in own {
            handler.remove();
            prune(&all, event);
            has_removed = true;
        }
    }
    if has_removed && !is_flat {
        prune(root, "hooks");
    }
    Ok(())
}

/// One hook in a host's settings.
struct Handler {
    object: CstObject,
    group: Option<CstObject>,
}

fn handlers(all: &CstObject, event: &str, is_flat: bool) -> Vec<Handler> {
    let mut handlers = Vec::new();
    for element in objects(all.array_value(event)) {
        if is_flat {
            handlers.push(Handler { object: element, group: None });
            continue;
        }
        for object in objects(element.array_value("hooks")) {
            handlers.push(Handler { object, group: Some(element.clone()) });
        }
    }
    handlers
}

impl Handler {
    fn is_own(&self, host: Host, entry: &Value) -> bool {
        let command = self.object.get("command").and_then(|field| field.to_serde_value()).unwrap_or_default();
        if command == entry["command"] {
            return true;
        }
        let command = command.as_str().unwrap_or_default();
        let Some((program, _)) = command.split_once(&format!(" hook {}", host.name())) else { return false };
        let file_name = program.rsplit(['/', '\\']).next().unwrap_or(program);
        file_name.trim_end_matches(['"', '\'']).trim_end_matches(".exe") == NAME
    }

    /// Its group goes too, if that is now empty.
    fn remove(self) {
        self.object.remove();
        if let Some(group) = self.group
            && group.array_value("hooks").is_some_and(|rest| rest.elements().is_empty())
        {
            group.remove();
        }
    }
}
