//! Putting Keepsake's entries into a host's files, or with `None` taking them out.

use jsonc_parser::cst::CstObject;
use keepsake_engine::Result;
use serde_json::{Value, json};
use toml_edit::{Array, DocumentMut, Item};

use super::edit::{array_in, input, merge, object_in, objects, prune, remove_from, table_in};
use crate::hosts::Host;
use crate::wiring::{NAME, is_own_hook};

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
        remove_from(document.get_mut(servers), NAME);
        return Ok(());
    };
    let own = table_in(table_in(document.as_item_mut(), servers)?, NAME)?;
    let words = |field: &str| entry[field].as_array().into_iter().flatten().filter_map(Value::as_str);
    let command = entry["command"].as_str();
    if own.get("command").and_then(Item::as_str) != command {
        own["command"] = toml_edit::value(command.unwrap_or_default());
    }
    let old_arguments = own.get("args").and_then(Item::as_array);
    if !old_arguments.is_some_and(|old| old.iter().filter_map(|word| word.as_str()).eq(words("args"))) {
        own["args"] = toml_edit::value(words("args").collect::<Array>());
    }
    // The user may pass on variables of their own.
    if let Some(passed) = own["env_vars"].or_insert(toml_edit::value(Array::new())).as_array_mut() {
        let missing: Vec<&str> =
            words("env_vars").filter(|name| !passed.iter().any(|one| one.as_str() == Some(name))).collect();
        passed.extend(missing);
    }
    Ok(())
}

pub fn hooks(root: &CstObject, host: Host, events: &[&str], entry: Option<&Value>) -> Result<()> {
    let is_wanted = entry.is_some();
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
        own.retain(|handler| handler.is_own(host));
        match entry {
            Some(entry) if own.is_empty() => {
                let new = if is_flat { entry.clone() } else { json!({ "hooks": [entry] }) };
                array_in(&all, event)?.append(input(&new));
            }
            // The first is kept, with whatever the user has added to it.
            Some(entry) => merge(&own.remove(0).object, &json!({"command": entry["command"]})),
            None => {}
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
    fn is_own(&self, host: Host) -> bool {
        let command = self.object.get("command").and_then(|field| field.to_serde_value()).unwrap_or_default();
        is_own_hook(command.as_str().unwrap_or_default(), host)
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
