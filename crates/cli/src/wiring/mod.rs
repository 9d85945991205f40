//! What a host's own files say of Keepsake. Nothing is changed here, and a file that cannot be read says nothing.

mod layout;
mod trust;

use std::path::Path;

use jsonc_parser::cst::CstRootNode;
use serde_json::Value;

use crate::environment::program_on_path;
use crate::hosts::Host;
pub use layout::{Hooks, Layout};

/// Of the server, the skill and the plugin.
pub const NAME: &str = "keepsake";
pub const BOM: char = '\u{feff}';

pub fn parse_settings(path: &Path, text: &str) -> Option<Value> {
    let text = text.trim_start_matches(BOM);
    if path.extension().is_some_and(|kind| kind == "toml") {
        toml_edit::de::from_str(text).ok()
    } else {
        CstRootNode::parse(text, &Default::default()).ok()?.value()?.to_serde_value()
    }
}

fn settings(path: &Path) -> Value {
    std::fs::read_to_string(path).ok().and_then(|text| parse_settings(path, &text)).unwrap_or_default()
}

/// Whether it runs `hook` of a binary that has Keepsake's name, or this one's.
pub fn is_own_hook(command: &str, host: Host) -> bool {
    let Some((program, _)) = command.split_once(&format!(" hook {}", host.name())) else { return false };
    let file_name = program.rsplit(['/', '\\']).next().unwrap_or(program);
    let name = file_name.trim_end_matches(['"', '\'']).trim_end_matches(".exe");
    name == NAME || std::env::current_exe().is_ok_and(|own| own.file_stem().is_some_and(|stem| stem == name))
}

/// One of Keepsake's hooks in a host's settings.
struct OwnHook {
    event: &'static str,
    /// The number of its group, and its own within that.
    place: (usize, usize),
    entry: Value,
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

impl Layout {
    pub fn is_installed(&self) -> bool {
        self.folder.is_dir()
            || self.server_file.is_file()
            || self.programs.iter().any(|name| program_on_path(name.as_ref()).is_some())
    }

    /// The entry that `setup` wrote.
    pub fn own_server(&self) -> Option<&Value> {
        self.server.get_or_init(|| settings(&self.server_file).get(self.servers)?.get(NAME).cloned()).as_ref()
    }

    /// What that entry gives the server for a setting such as `db`, by a flag or by a variable of its own.
    pub fn server_setting(&self, name: &str) -> Option<String> {
        let own = self.own_server()?;
        let mut words = items(own.get("args").unwrap_or(&own["command"])).iter().filter_map(Value::as_str);
        let value = match words.find(|word| word.split('=').next() == Some(&format!("--{name}"))) {
            Some(flag) => flag.split_once('=').map(|(_, value)| value).or_else(|| words.next()),
            None => own.get("env").unwrap_or(&own["environment"])[format!("KEEPSAKE_{}", name.to_uppercase())].as_str(),
        };
        // What the host fills in is not known here.
        value.filter(|value| !value.is_empty() && !value.starts_with(['$', '{'])).map(str::to_owned)
    }

    fn own_hooks(&self) -> Vec<OwnHook> {
        let Hooks::Commands(path, events) = &self.hooks else { return Vec::new() };
        let settings = settings(path);
        let mut own = Vec::new();
        for event in *events {
            for (number, group) in items(&settings["hooks"][event]).iter().enumerate() {
                // Cursor has no groups.
                let entries = group.get("hooks").map_or(std::slice::from_ref(group), items);
                for (index, entry) in entries.iter().enumerate() {
                    if is_own_hook(entry["command"].as_str().unwrap_or_default(), self.host) {
                        own.push(OwnHook { event, place: (number, index), entry: entry.clone() });
                    }
                }
            }
        }
        own
    }

    pub fn hooks_have(&self, flag: &str) -> bool {
        if let Hooks::Module(path) = &self.hooks {
            return std::fs::read_to_string(path).is_ok_and(|module| module.contains(&format!("\"{flag}\"")));
        }
        self.own_hooks().iter().filter_map(|hook| hook.entry["command"].as_str()).any(|command| command.contains(flag))
    }

    pub fn has_own_hooks(&self) -> bool {
        match &self.hooks {
            Hooks::Module(path) => path.is_file(),
            _ => !self.own_hooks().is_empty(),
        }
    }

    /// Whether Keepsake's plugin or extension is installed, and turned on.
    pub fn has_plugin(&self) -> bool {
        // A plugin's name is followed by that of its marketplace.
        let any_own = |plugins: &Value, is_on: fn(&Value) -> bool| {
            let mut all = plugins.as_object().into_iter().flatten();
            all.any(|(name, state)| name.split('@').next() == Some(NAME) && is_on(state))
        };
        match self.host {
            Host::ClaudeCode => {
                any_own(&settings(&self.folder.join("settings.json"))["enabledPlugins"], |on| on == true)
            }
            Host::Codex => any_own(&settings(&self.server_file)["plugins"], |plugin| plugin["enabled"] != false),
            Host::Gemini => {
                let extensions = self.folder.join("extensions");
                let rules = settings(&extensions.join("extension-enablement.json"));
                let is_off = |rule: &Value| rule.as_str().is_some_and(|rule| rule.starts_with('!'));
                extensions.join(NAME).is_dir() && !items(&rules[NAME]["overrides"]).iter().any(is_off)
            }
            _ => false,
        }
    }

    /// What the user must do before the host will run Keepsake's hooks, if anything.
    pub fn hooks_wait_for(&self) -> Option<&'static str> {
        let Hooks::Commands(path, _) = &self.hooks else { return None };
        let settings = settings(if self.host == Host::Codex { &self.server_file } else { path });
        if settings["disableAllHooks"] == true {
            Some("Take disableAllHooks out of the settings, or no hook will run.")
        } else if settings["hooksConfig"]["enabled"] == false {
            Some("Turn hooksConfig.enabled on in the settings, or no hook will run.")
        } else if settings["features"]["hooks"] == false {
            Some("Turn features.hooks on in config.toml, or no hook will run.")
        } else if self.host == Host::Codex && !trust::is_trusted(&self.own_hooks(), &settings["hooks"]["state"]) {
            Some("Run /hooks there, and trust Keepsake's hooks. Codex skips them until you do.")
        } else {
            None
        }
    }
}
