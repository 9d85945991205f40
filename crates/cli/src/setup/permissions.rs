//! Letting an agent call the harmless tools unasked. A rule that the user has made for one of them is kept.

use jsonc_parser::cst::CstObject;
use keepsake_engine::Result;
use serde_json::{Value, json};

use super::edit::{Edits, array_in, input, object_in, prune, table_in};
use crate::hosts::Host;
use crate::mcp::OfferedTool;
use crate::wiring::{Layout, NAME};

/// Afterwards `tools` are allowed, and none of the others that `setup` ever allows.
pub fn allow(edits: &mut Edits, layout: &Layout, tools: &[&str], by_plugin: bool) -> Result<()> {
    match layout.host {
        // Their plugins bring their own.
        Host::ClaudeCode => {
            let tools = if by_plugin { &[] } else { tools };
            edits.file(&layout.folder.join("settings.json"))?.json(|root| in_claude_code(root, tools))
        }
        Host::Codex if !by_plugin && !tools.is_empty() => edits.file(&layout.server_file)?.toml(|document| {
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
        Host::Opencode => edits.file(&layout.server_file)?.json(|root| in_opencode(root, tools)),
        _ => Ok(()),
    }
}

fn unwanted<'a>(tools: &'a [&str]) -> impl Iterator<Item = &'static str> + 'a {
    OfferedTool::all().filter(|tool| tool.is_harmless()).map(OfferedTool::name).filter(|name| !tools.contains(name))
}

fn in_claude_code(root: &CstObject, tools: &[&str]) -> Result<()> {
    let rule = |tool: &str| json!(format!("mcp__{NAME}__{tool}"));
    if let Some(permissions) = root.object_value("permissions")
        && let Some(allowed) = permissions.array_value("allow")
    {
        let unwanted: Vec<Value> = unwanted(tools).map(rule).collect();
        let mut old = allowed.elements();
        old.retain(|element| element.to_serde_value().is_some_and(|rule| unwanted.contains(&rule)));
        if !old.is_empty() {
            old.into_iter().for_each(|element| element.remove());
            prune(&permissions, "allow");
            prune(root, "permissions");
        }
    }
    for rule in tools.iter().map(|tool| rule(tool)) {
        let allowed = array_in(&object_in(root, "permissions")?, "allow")?;
        if !allowed.elements().iter().any(|element| element.to_serde_value().as_ref() == Some(&rule)) {
            allowed.append(input(&rule));
        }
    }
    Ok(())
}

/// The last rule that matches is the one that counts, so these go last.
fn in_opencode(root: &CstObject, tools: &[&str]) -> Result<()> {
    let key = |tool: &str| format!("{NAME}_{tool}");
    if let Some(rules) = root.object_value("permission") {
        let is_allowed =
            |rule: &jsonc_parser::cst::CstObjectProp| rule.to_serde_value().is_some_and(|action| action == "allow");
        for rule in unwanted(tools).filter_map(|tool| rules.get(&key(tool))).filter(is_allowed) {
            rule.remove();
            prune(root, "permission");
        }
    }
    for tool in tools {
        if let Some(for_all) = root.get("permission")
            && let Some(Value::String(action)) = for_all.to_serde_value()
        {
            for_all.set_value(input(&json!({ "*": action })));
        }
        let rules = object_in(root, "permission")?;
        if rules.get(&key(tool)).is_none() && rules.get(&key("*")).is_none() {
            rules.append(&key(tool), "allow".into());
        }
    }
    Ok(())
}
