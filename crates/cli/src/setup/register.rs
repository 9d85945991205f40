//! Putting Keepsake's entries into a host's files, or with `None` taking them out.

use jsonc_parser::cst::CstObject;
use keepsake_engine::Result;
use serde_json::{Value, json};
use toml_edit::{DocumentMut, Item, Table};

use super::edit::{Edit, array_in, input, merge, object_in, objects, prune, unexpected};
use crate::hosts::Host;

const NAME: &str = "keepsake";

/// What `--tools` is set to in the entry that the file has now.
pub fn tools_offered(file: &Edit, servers: &str) -> Option<String> {
    let settings = file.settings()?;
    let own = &settings[servers][NAME];
    let mut words = own.get("args").unwrap_or(&own["command"]).as_array()?.iter().filter_map(Value::as_str);
    let flag = words.find(|word| word.starts_with("--tools"))?;
    flag.strip_prefix("--tools=").or_else(|| words.next()).map(str::to_owned)
}

pub fn server_in_json(root: &CstObject, servers: &str, entry: Option<&Value>) -> Result<()> {
    match entry {
        Some(entry) => merge(&object_in(&object_in(root, servers)?, NAME)?, entry),
        None => root.object_value(servers).and_then(|all| all.get(NAME)).into_iter().for_each(|own| {
            own.remove();
            prune(root, servers);
        }),
    }
    Ok(())
}

pub fn server_in_toml(document: &mut DocumentMut, servers: &str, entry: Option<&Value>) -> Result<()> {
    let Some(entry) = entry else {
        document.get_mut(servers).and_then(Item::as_table_like_mut).map(|all| all.remove(NAME));
        return Ok(());
    };
    let mut implicit = Table::new();
    implicit.set_implicit(true);
    let not_a_table = || unexpected(format_args!("its {servers} is not a table of tables"));
    let all = document.entry(servers).or_insert(implicit.into());
    let fresh = if all.is_table() { toml_edit::table() } else { toml_edit::value(toml_edit::InlineTable::new()) };
    let own = all
        .as_table_like_mut()
        .ok_or_else(not_a_table)?
        .entry(NAME)
        .or_insert(fresh)
        .as_table_like_mut()
        .ok_or_else(not_a_table)?;
    let (command, arguments) =
        (entry["command"].as_str(), entry["args"].as_array().into_iter().flatten().filter_map(Value::as_str));
    if own.get("command").and_then(Item::as_str) != command {
        own.insert("command", toml_edit::value(command.unwrap_or_default()));
    }
    if !own
        .get("args")
        .and_then(Item::as_array)
        .is_some_and(|old| old.iter().filter_map(|word| word.as_str()).eq(arguments.clone()))
    {
        own.insert("args", toml_edit::value(arguments.collect::<toml_edit::Array>()));
    }
    Ok(())
}

/// `entry` is how this binary's hook reads, by which it is known even if the binary has another name.
pub fn hooks(root: &CstObject, host: Host, events: &[&str], entry: &Value, is_wanted: bool) -> Result<()> {
    let is_own = |handler: &CstObject| {
        let command = handler.get("command").and_then(|field| field.to_serde_value()).unwrap_or_default();
        let program = command
            .as_str()
            .and_then(|command| command.split_once(&format!(" hook {}", host.name())))
            .map(|(program, _)| program);
        command == entry["command"]
            || program
                .and_then(|program| program.rsplit(['/', '\\']).next())
                .is_some_and(|name| name.trim_end_matches(['"', '\'']).trim_end_matches(".exe") == NAME)
    };
    // Cursor lists handlers directly, and the others in groups.
    let is_flat = host == Host::Cursor;
    if is_wanted && is_flat && root.get("version").is_none() {
        root.append("version", 1.into());
    }
    let Some(all) = (if is_wanted { Some(object_in(root, "hooks")?) } else { root.object_value("hooks") }) else {
        return Ok(());
    };
    let mut has_removed = false;
    for event in events {
        let groups = objects(all.array_value(event)).into_iter();
        let mut own: Vec<(Option<CstObject>, CstObject)> = match is_flat {
            true => groups.map(|handler| (None, handler)).collect(),
            false => groups
                .flat_map(|group| {
                    objects(group.array_value("hooks")).into_iter().map(move |handler| (Some(group.clone()), handler))
                })
                .collect(),
        };
        own.retain(|(_, handler)| is_own(handler));
        match own.first() {
            Some((_, handler)) if is_wanted => merge(handler, &json!({"command": entry["command"]})),
            None if is_wanted => drop(array_in(&all, event)?.append(input(&if is_flat {
                entry.clone()
            } else {
                json!({ "hooks": [entry] })
            }))),
            _ => {}
        }
        for (group, handler) in own.into_iter().skip(usize::from(is_wanted)) {
            handler.remove();
            group
                .filter(|group| group.array_value("hooks").is_some_and(|rest| rest.elements().is_empty()))
                .into_iter()
                .for_each(CstObject::remove);
            prune(&all, event);
            has_removed = true;
        }
    }
    if has_removed && !is_flat {
        prune(root, "hooks");
    }
    Ok(())
}
