//! `enable` and `disable`: the switch for one repository.

use keepsake_engine::Project;
use serde_json::json;

use crate::config::listed_folder;
use crate::output::{self, CommandResult};
use crate::settings::Globals;
use crate::setup::{FileEdit, unexpected};

/// Adds the working directory's repository to `disabled` in `config.toml`, or takes it out.
pub fn run(globals: &Globals, on: bool) -> CommandResult {
    let outermost = Project::at(".".as_ref())?;
    let project = outermost.submodules().first().map_or(&outermost, |submodule| submodule);
    let root = project.home().display().to_string();
    let mut edit = FileEdit::of(globals.config_file()?)?;
    edit.toml(|document| {
        let list = document.entry("disabled").or_insert(toml_edit::value(toml_edit::Array::new()));
        let list = list.as_array_mut().ok_or_else(|| unexpected("its disabled is not a list"))?;
        let means = |entry: &toml_edit::Value, folder: &std::path::Path| {
            entry.as_str().and_then(listed_folder).is_some_and(|listed| listed == folder)
        };
        if on {
            list.retain(|entry| !means(entry, project.home()) && !means(entry, project.root()));
        } else if !list.iter().any(|entry| means(entry, project.home())) {
            list.extend([&root]);
        }
        Ok(())
    })?;
    if edit.has_changes() {
        edit.apply()?;
    }
    let is_off = globals.config()?.disables(project.root());
    let text = if globals.json {
        format!("{}\n", json!({"path": root, "disabled": is_off}))
    } else if !is_off {
        format!("Keepsake is on for {root}.\n")
    } else if on {
        format!("Keepsake is still off for {root}, because {} lists a folder that holds it.\n", edit.path.display())
    } else {
        format!(
            "Keepsake is off for {root}: hooks do nothing there, and new conversations get no tools.\n\
             To undo it: keepsake enable\n"
        )
    };
    output::print(&text)
}
