//! The reference pages are generated. `UPDATE_DOCS=1 cargo test reference` rewrites them.

use keepsake_engine::internal::engram_operations;
use keepsake_engine::{Code, Descriptor, Reach, operations, workflow_actions};
use schemars::generate::SchemaSettings;
use serde_json::Value;

use crate::help::listed_commands;
use crate::sandbox::Sandbox;

fn check(name: &str, generated: &str) {
    let path = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/reference").join(name);
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(&path, generated).unwrap();
    }
    assert!(
        std::fs::read_to_string(path).unwrap() == generated,
        "{name} is out of date: UPDATE_DOCS=1 cargo test reference"
    );
}

#[test]
fn commands() {
    let sandbox = Sandbox::new();
    let help = |arguments: &[&str]| sandbox.stdout(&[arguments, &["-h"]].concat()).replace("keepsake.exe", "keepsake");
    let overview = help(&[]);
    let mut page = format!("# Commands\n\nGenerated from `keepsake --help`.\n\n```text\n{overview}```\n");
    for command in listed_commands(&overview) {
        let own: Vec<_> = help(&[command])
            .split("\n\n")
            .filter(|part| !part.starts_with("Options for every"))
            .map(str::to_owned)
            .collect();
        page += &format!("\n## {command}\n\n```text\n{}\n```\n", own.join("\n\n").trim_end());
    }
    check("commands.md", &page.lines().map(|line| format!("{}\n", line.trim_end())).collect::<String>());
}

fn type_name(schema: &Value) -> String {
    let variants = ["anyOf", "oneOf"].iter().find_map(|union| schema[union].as_array());
    let mut names: Vec<String> = match (variants, schema.get("const"), schema["enum"].as_array(), &schema["type"]) {
        (Some(variants), ..) => variants.iter().map(type_name).collect(),
        (_, Some(constant), ..) => vec![format!("`{}`", constant.as_str().unwrap())],
        (_, _, Some(choices), _) => {
            choices.iter().filter_map(Value::as_str).map(|choice| format!("`{choice}`")).collect()
        }
        (.., Value::Array(types)) => types.iter().map(|name| name.as_str().unwrap().to_owned()).collect(),
        (.., name) => vec![name.as_str().unwrap_or("any").to_owned()],
    };
    names.retain(|name| name != "null");
    names.dedup();
    names.join(", ")
}

fn describe(introduction: &str, table: &[Descriptor]) -> String {
    let mut generator = SchemaSettings::default().with(|settings| settings.inline_subschemas = true).into_generator();
    let mut page = format!("{introduction} Required fields are in bold.\n");
    for operation in table {
        let [input, output] =
            [operation.input_schema, operation.output_schema].map(|schema| schema(&mut generator).to_value());
        let reach = match operation.reach {
            Reach::Route { method, path, .. } => format!(" `{method} {path}`."),
            Reach::Local => " Local callers only.".into(),
            _ => String::new(),
        };
        let scope = operation.scope.map(|scope| format!(" Scope `{}`.", scope.as_str())).unwrap_or_default();
        page += &format!("\n## {}\n\n{}{reach}{scope}\n", operation.name, operation.summary());
        if let Some(fields) = input["properties"].as_object() {
            page += "\n| Field | Type | Meaning |\n|---|---|---|\n";
            for (name, field) in fields {
                let mark = if input["required"].as_array().is_some_and(|all| all.contains(&name.as_str().into())) {
                    "**"
                } else {
                    ""
                };
                let meaning = field["description"].as_str().unwrap_or_default().replace('\n', " ");
                page += &format!("| {mark}`{name}`{mark} | {} | {meaning} |\n", type_name(field));
            }
        }
        if let Some(fields) = output["properties"].as_object() {
            page += &format!(
                "\nReturns {}.\n",
                fields.keys().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ")
            );
        }
    }
    page
}

#[test]
fn operations_and_errors() {
    let introduction = "# Operations\n\nGenerated from the operation table. Run one with `keepsake api`, the `memory_service` \
        tool, or its route under `/v1/memory`. Times are UTC milliseconds.";
    check("operations.md", &describe(introduction, operations()));
    let introduction = "# Workflow actions\n\nGenerated from the operation table. Send one as the input of the `workflow` \
        operation, with its name in `action`. Each also needs the scope `memory:read`.";
    check("workflow.md", &describe(introduction, workflow_actions()));
    let introduction =
        "# The mem_ tools\n\nGenerated from the operation table. Each is also an operation that `keepsake api` runs.";
    check("mem-tools.md", &describe(introduction, engram_operations()));

    let rows = Code::ALL
        .iter()
        .map(|code| format!("| `{}` | {} | {} |\n", code.as_str(), code.status(), code.usual_next_step()));
    let head = "# Errors\n\nGenerated from the table of codes. An error is `{code, message, next, status}`. The code is stable, \
        the message names the cause, and `next` is the step to take.\n\n\
        Some errors add fields. The graph's have `name`, which is MemEX's name for the fault, and `index`, the failing \
        command's place from 0. A `mem_` tool fails as Engram's does: with text, which for a fault of project or \
        session is the JSON `{error_code, message, hint, available_projects}`.\n\n\
        | Code | Status | Usual next step |\n|---|---|---|\n";
    check("errors.md", &(head.to_owned() + &rows.collect::<String>()));
}
