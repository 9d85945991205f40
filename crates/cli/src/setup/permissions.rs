//! Letting an agent call the harmless tools unasked. A rule that the user has made for one of them by name is kept.

use jsonc_parser::cst::{CstArray, CstNode, CstObject};
use keepsake_engine::Result;
use serde_json::{Map, Value, json};

use super::edit::{Edits, array_in, input, object_in, prune, table_in};
use crate::hosts::Host;
use crate::mcp::{OfferedTool, chosen_tools};
use crate::wiring::{Layout, NAME};

/// Allows `tools`, in place of those that were allowed for the server as it is now set up.
pub fn allow(edits: &mut Edits, layout: &Layout, tools: &[&str]) -> Result<()> {
    let earlier = layout.own_server().map(|_| harmless(layout.server_setting("tools").as_deref()));
    let mut withdrawn = earlier.and_then(Result::ok).unwrap_or_default();
    withdrawn.retain(|tool| !tools.contains(tool));
    match layout.host {
        Host::ClaudeCode => {
            edits.file(&layout.folder.join("settings.json"))?.json(|root| in_claude_code(root, tools, &withdrawn))
        }
        Host::Codex if !tools.is_empty() => edits.file(&layout.server_file)?.toml(|document| {
            let server = table_in(table_in(document.as_item_mut(), layout.servers)?, NAME)?;
            for tool in tools {
                table_in(table_in(server, "tools")?, tool)?["approval_mode"].or_insert(toml_edit::value("approve"));
            }
            Ok(())
        }),
        Host::Gemini => {
            // The lowest priority, so that any rule of the user's comes first.
            let rule = format!(
                "[[rule]]\nmcpName = \"{NAME}\"\ntoolName = {}\ndecision = \"allow\"\npriority = 0\n",
                json!(tools)
            );
            edits.file(&layout.folder.join("policies").join("keepsake.toml"))?.after =
                (!tools.is_empty()).then_some(rule);
            Ok(())
        }
        Host::Opencode => edits.file(&layout.server_file)?.json(|root| in_opencode(root, tools, &withdrawn)),
        _ => Ok(()),
    }
}

/// The harmless ones among those that `--tools` offers.
pub fn harmless(tools: Option<&str>) -> Result<Vec<&'static str>> {
    let offered = chosen_tools(tools.unwrap_or("memory").split(','))?;
    Ok(offered.into_iter().filter(|tool| tool.is_harmless()).map(OfferedTool::name).collect())
}

fn in_claude_code(root: &CstObject, tools: &[&str], withdrawn: &[&str]) -> Result<()> {
    let rule = |tool: &&str| json!(format!("mcp__{NAME}__{tool}"));
    let has = |element: &CstNode, rule: &Value| element.to_serde_value().as_ref() == Some(rule);
    for rule in withdrawn.iter().map(rule) {
        if let Some(permissions) = root.object_value("permissions")
            && let Some(old) =
                permissions.array_value("allow").iter().flat_map(CstArray::elements).find(|old| has(old, &rule))
        {
            old.remove();
            prune(&permissions, "allow");
            prune(root, "permissions");
        }
    }
    // Its rules that deny or ask come first, wherever they stand.
    for rule in tools.iter().map(rule) {
        let allowed = array_in(&object_in(root, "permissions")?, "allow")?;
        if !allowed.elements().iter().any(|element| has(element, &rule)) {
            allowed.append(input(&rule));
        }
    }
    Ok(())
}

/// The last rule that matches is the one that counts, so these go last, and only where no rule but `*` matches.
fn in_opencode(root: &CstObject, tools: &[&str], withdrawn: &[&str]) -> Result<()> {
    let key = |tool: &&str| format!("{NAME}_{tool}");
    for key in withdrawn.iter().map(key) {
        if let Some(rule) = root.object_value("permission").and_then(|rules| rules.get(&key))
            && rule.to_serde_value().is_some_and(|action| action == "allow")
        {
            rule.remove();
            prune(root, "permission");
        }
    }
    let settings = root.to_serde_value().unwrap_or_default();
    let patterns =
        ["permission", "tools"].into_iter().filter_map(|table| settings[table].as_object()).flat_map(Map::keys);
    let patterns: Vec<&String> = patterns.filter(|pattern| *pattern != "*").collect();
    for key in tools.iter().map(key).filter(|key| !patterns.iter().any(|pattern| matches(pattern, key))) {
        if let Some(for_all) = root.get("permission")
            && let Some(Value::String(action)) = for_all.to_serde_value()
        {
            for_all.set_value(input(&json!({ "*": action })));
        }
        object_in(root, "permission")?.append(&key, "allow".into());
    }
    Ok(())
}

/// In a pattern, `*` stands for any text.
fn matches(pattern: &str, name: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else { return pattern == name };
    let Some(name) = name.strip_prefix(start) else { return false };
    match rest.rsplit_once('*') {
        Some((middle, end)) => {
            name.strip_suffix(end).is_some_and(|name| middle.split('*').all(|part| name.contains(part)))
        }
        None => name.ends_with(rest),
    }
}
