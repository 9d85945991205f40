//! `enable` and `disable`: the switch for one repository.

use keepsake_engine::Project;
use serde_json::json;

use crate::config::listed_folder;
use crate::output::{self, Outcome};
use crate::settings::Globals;
use crate::setup::{Edit, unexpected};

/// Adds the working directory's repository to `disabled` in `config.toml`, or takes it out.
pub fn run(globals: &Globals, on: bool) -> Outcome {
    let outermost = Project::at(".".as_ref())?;
    let project = outermost.submodules().first().map_or(&outermost, |submodule| submodule);
    let (root, mut edit) = (project.home().display().to_string(), Edit::of(globals.config_file()?)?);
    edit.toml(|document| {
        let list = document.entry("disabled").or_insert(toml_edit::value(toml_edit::Array::new()));
        let list = list.as_array_mut().ok_or_else(|| unexpected("its disabled is not a list"))?;
        let means = |entry: &toml_edit::Value, folder: &std::path::Path| {
            entry.as_str().and_then(listed_folder).is_some_and(|listed| listed == folder)
        };
        let is_listed = list.iter().any(|entry| means(entry, project.home()));
        match on {
            true => list.retain(|entry| !means(entry, project.home()) && !means(entry, project.root())),
            false => list.extend((!is_listed).then_some(&root)),
        }
        Ok(())
    })?;
    (edit.before != edit.after).then(|| edit.apply()).transpose()?;
    let (is_off, file) = (globals.config()?.disables(project.root()), edit.path.display());
    output::print(&match (on, is_off) {
        _ if globals.json => format!("{}\n", json!({"path": root, "disabled": is_off})),
        (true, true) => format!("Keepsake is still off for {root}, because {file} lists a folder that holds it.\n"),
        (_, true) => format!(
            "Keepsake is off for {root}: hooks do nothing there, and new conversations get no tools.\nTo undo it: keepsake enable\n"
        ),
        (_, false) => format!("Keepsake is on for {root}.\n"),
    })
}
