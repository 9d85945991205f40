//! What `keepsake --help` shows: the commands by job, where clap would list them in one column.

use clap::Command;
use clap::builder::Styles;

const WIDTH: usize = 80;

type Group = (&'static str, &'static [&'static str]);

/// Each command gets a line, with its summary.
const DESCRIBED: &[Group] = &[
    ("Every day", &["remember", "retrieve", "add", "get", "list", "forget", "setup", "status", "ui", "doctor"]),
    ("Keep notes true", &["revise", "reaffirm", "retract", "pin", "history", "share"]),
    ("Past conversations", &["learn", "sessions", "why"]),
    ("Coding agents", &["brief", "review", "proposals", "approve", "reject", "disable", "enable", "mcp", "probe"]),
    ("Hand over a task", &["guide", "start", "run", "resume", "finish", "feedback", "tasks"]),
    ("Go further", &["docs", "graph", "embeddings", "api", "completions"]),
    ("Look after the store", &["spaces", "export", "import", "backup", "migrate"]),
    ("Serve a team", &["serve", "init", "credentials", "revoke", "grant"]),
];

/// Few people type these, so each group is one line of names.
const NAMED: &[Group] = &[
    ("Recipes and watches", &["recipes", "recipe", "recipe-save", "recipe-compare", "watch", "poll", "unwatch"]),
    ("Plumbing", &["hook", "ack", "changes", "episode-export", "episode-import", "instance-id", "sync"]),
];

const CLOSING: &str = "\
Try it:
  keepsake remember \"Staging listens on port 8443\"
  keepsake retrieve \"which port is staging on?\"

`keepsake help COMMAND` explains any command.
";

pub fn overview(cli: &Command) -> String {
    let styles = cli.get_styles();
    let literal = styles.get_literal();
    let about = cli.get_about().unwrap_or_default();
    let mut text = format!("{about}\n\n{} keepsake [OPTIONS] <COMMAND>\n", heading("Usage", styles));

    let name_width = DESCRIBED.iter().flat_map(|(_, names)| *names).map(|name| name.len()).max().unwrap_or(0);
    for (title, names) in DESCRIBED {
        text += &format!("\n{}\n", heading(title, styles));
        for command in names.iter().filter_map(|name| cli.find_subcommand(name)) {
            text += &format!("  {literal}{:name_width$}{literal:#}  {}\n", command.get_name(), summary(command));
        }
    }
    for (title, names) in NAMED {
        text += &format!("\n{}\n  {}\n", heading(title, styles), names.join(", "));
    }
    text + &format!("\n{}\n{}\n{CLOSING}", heading("Options", styles), options(cli))
}

fn heading(title: &str, styles: &Styles) -> String {
    let style = styles.get_header();
    format!("{style}{title}:{style:#}")
}

fn summary(command: &Command) -> String {
    let mut summary = command.get_about().unwrap_or_default().to_string();
    for alias in command.get_visible_aliases() {
        summary += &format!(" [alias: {alias}]");
    }
    summary
}

/// Rendered apart, because a width that is set on `cli` would narrow every command's own help too.
fn options(cli: &Command) -> String {
    let mut options = Command::new("keepsake")
        .version(env!("CARGO_PKG_VERSION"))
        .args(cli.get_arguments())
        .max_term_width(WIDTH)
        .help_template("{options}");
    options.render_help().ansi().to_string()
}
