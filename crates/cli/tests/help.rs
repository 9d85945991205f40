//! The overview that `keepsake --help` shows.

use crate::sandbox::Sandbox;
use crate::snapshot;

/// The commands that the overview names, in its order.
pub fn listed_commands(overview: &str) -> Vec<&str> {
    let (groups, _) = overview.split_once("\nOptions:").unwrap();
    let mut names = Vec::new();
    for line in groups.lines().filter_map(|line| line.strip_prefix("  ")) {
        match line.split_once("  ") {
            Some((name, _summary)) => names.push(name),
            None => names.extend(line.split(", ")),
        }
    }
    names
}

#[test]
fn the_overview_fits_80_columns_however_it_is_asked_for() {
    let sandbox = Sandbox::new();
    let overview = sandbox.stdout(&["--help"]);
    for line in overview.lines() {
        assert!(line.chars().count() <= 80, "too long: {line}");
    }
    assert_eq!(sandbox.stdout(&["-h"]), overview);
    assert_eq!(sandbox.stdout(&["help"]), overview);
    assert_eq!(sandbox.session(&[]), format!("$ keepsake \n{overview}[exit 2]\n\n"));
    let with_a_variable = sandbox.command(&[]).env("KEEPSAKE_SPACE", "app").output().unwrap();
    assert_eq!(String::from_utf8(with_a_variable.stderr).unwrap(), overview);
    snapshot!("help", overview);
}

#[test]
fn every_command_is_in_exactly_one_group() {
    let sandbox = Sandbox::new();
    // The completions are made from clap's own list.
    let script = sandbox.stdout(&["completions", "fish"]);
    let mut commands: Vec<&str> = script
        .lines()
        .filter_map(|line| line.split_once("__fish_keepsake_needs_command\" -f -a \"")?.1.split('"').next())
        .filter(|name| !["help", "search"].contains(name))
        .collect();
    commands.sort_unstable();

    let overview = sandbox.stdout(&["--help"]);
    let mut listed = listed_commands(&overview);
    listed.sort_unstable();
    assert_eq!(listed, commands);
}

#[test]
fn search_is_retrieve() {
    let sandbox = Sandbox::new();
    sandbox.stdout(&["remember", "Staging listens on port 8443"]);
    let found = sandbox.stdout(&["search", "staging port"]);
    assert!(found.contains("8443"));
    assert_eq!(found, sandbox.stdout(&["retrieve", "staging port"]));
}

#[test]
fn a_misspelt_command_gets_a_suggestion() {
    let sandbox = Sandbox::new();
    assert!(sandbox.session(&["remembr"]).contains("'remember'"));
    assert!(sandbox.session(&["episode-exprt"]).contains("'episode-export'"));
}
