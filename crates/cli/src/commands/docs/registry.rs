use clap::Subcommand;
use keepsake_engine::{self as engine, DocTarget, Node, Scope};

use crate::app::App;
use crate::input::scope;
use crate::output::CommandResult;

#[derive(Subcommand)]
pub enum NodesCommand {
    /// List the nodes (the default)
    List,
    /// Register a node with --cwd and --profile, or replace its entry
    Register {
        id: String,
        /// read and write, separated by commas [default: both]
        #[arg(long, value_name = "LIST", value_delimiter = ',', num_args = 0..=1, value_parser = scope)]
        scopes: Option<Vec<Scope>>,
    },
}

#[derive(Subcommand)]
pub enum ProfilesCommand {
    /// List the profiles (the default)
    List,
    /// Create a profile
    #[command(alias = "register")]
    Create { name: String },
}

fn line(node: &Node) -> String {
    let mut labels: Vec<String> = node.scopes.iter().map(|scope| scope.as_str().to_owned()).collect();
    if let Some(name) = &node.profile {
        labels.push(format!("profile {name}"));
    }
    format!("{}  {}  {}\n", node.id, node.cwd.display(), labels.join(", "))
}

pub fn nodes(app: &App, action: Option<NodesCommand>, target: DocTarget) -> CommandResult {
    if let Some(NodesCommand::Register { id, scopes }) = action {
        let node = app.run(engine::DocsRegisterNode {
            id,
            cwd: target.cwd.unwrap_or_default(),
            profile: target.profile,
            scopes,
        })?;
        return app.show(&node, |node| format!("Registered {}Use it with --node.\n", line(node)));
    }
    app.show(&app.run(engine::DocsRegistry {})?, |all| {
        if all.nodes.is_empty() {
            format!("There are no nodes. To add one: {}\n", app.command("docs nodes register ID"))
        } else {
            all.nodes.iter().map(line).collect()
        }
    })
}

pub fn profiles(app: &App, action: Option<ProfilesCommand>) -> CommandResult {
    let all = match action {
        Some(ProfilesCommand::Create { name }) => app.run(engine::DocsCreateProfile { name })?,
        _ => app.run(engine::DocsRegistry {})?,
    };
    app.show(&all, |all| {
        if all.profiles.is_empty() {
            format!("There are no profiles. To add one: {}\n", app.command("docs profiles create NAME"))
        } else {
            format!("{}\nUse one with --profile.\n", all.profiles.join("\n"))
        }
    })
}
