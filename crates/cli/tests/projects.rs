//! Which project a command finds, where that depends on the user's home and on git's settings.

use std::process::{Command, Output};

use serde_json::json;

use crate::sandbox::Sandbox;
use crate::server::Server;

fn command(sandbox: &Sandbox, program: &str, folder: &str, arguments: &str) -> Command {
    std::fs::create_dir_all(sandbox.path(folder)).unwrap();
    let mut command = sandbox.command_of(program.into(), &arguments.split(' ').collect::<Vec<_>>());
    command.current_dir(sandbox.path(folder)).env("GIT_CONFIG_NOSYSTEM", "1");
    command
}

#[track_caller]
fn succeeded(output: Output) -> String {
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[track_caller]
fn git(sandbox: &Sandbox, folder: &str, arguments: &str) {
    let arguments =
        format!("-c user.name=test -c user.email=test@example.com -c protocol.file.allow=always {arguments}");
    succeeded(command(sandbox, "git", folder, &arguments).output().unwrap());
}

#[track_caller]
fn run(sandbox: &Sandbox, folder: &str, arguments: &str) -> String {
    succeeded(command(sandbox, env!("CARGO_BIN_EXE_keepsake"), folder, arguments).output().unwrap())
}

fn repository(sandbox: &Sandbox, folder: &str) {
    git(sandbox, folder, "init");
    git(sandbox, folder, "add .");
    git(sandbox, folder, &format!("commit --allow-empty -m in-{folder}"));
}

#[test]
fn a_home_that_is_a_repository_owns_only_what_it_tracks() {
    let sandbox = Sandbox::new();
    sandbox.write("../vim/rc", "set number");
    sandbox.write("../.gitignore", "*.md");
    repository(&sandbox, "");
    sandbox.write("plan.md", "narwhal");
    run(&sandbox, "", "remember tabs");
    run(&sandbox, "app", "add .");
    assert!(run(&sandbox, "app", "retrieve narwhal").contains("> narwhal"));
    assert!(!run(&sandbox, "other", "retrieve narwhal tabs").contains("> "));
    assert!(run(&sandbox, "vim", "retrieve tabs").contains("> tabs"));
}

#[test]
fn the_rules_of_dotfiles_whose_repository_is_elsewhere_hide_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("../.gitignore", "*\n");
    sandbox.write("plan.md", "narwhal");
    assert_eq!(sandbox.json(&["add", "."])["files_added"], 1);
    run(&sandbox, "app", "remember late --file plan.md");
}

#[test]
fn a_repository_that_git_refuses_is_an_error_until_it_is_trusted() {
    let sandbox = Sandbox::new();
    repository(&sandbox, "app");
    let as_stranger = |arguments: &str| {
        let mut command = command(&sandbox, env!("CARGO_BIN_EXE_keepsake"), "app", arguments);
        command.env("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1").output().unwrap()
    };
    for arguments in ["remember walrus", "retrieve walrus"] {
        let output = as_stranger(arguments);
        assert!(!output.status.success() && String::from_utf8_lossy(&output.stderr).contains("--add safe.directory"));
    }
    succeeded(as_stranger("remember walrus --space named"));
    git(&sandbox, "", "config --global --add safe.directory *");
    succeeded(as_stranger("remember walrus"));
}

#[test]
fn disable_covers_every_worktree_of_a_bare_repository() {
    let sandbox = Sandbox::new();
    repository(&sandbox, "app");
    git(&sandbox, "", "clone --bare app mill.git");
    git(&sandbox, "mill.git", "worktree add ../one");
    git(&sandbox, "mill.git", "worktree add ../two");
    let is_heard = |folder: &str| {
        run(&sandbox, folder, "remember walrus");
        let session = format!("{:?}", std::time::Instant::now());
        let event = json!({"hook_event_name": "SessionStart", "session_id": session, "cwd": sandbox.path(folder)});
        succeeded(sandbox.pipe(&["hook", "claude-code"], event.to_string().as_bytes())).contains("walrus")
    };
    run(&sandbox, "one", "disable");
    assert!(!is_heard("two") && is_heard("app"));
    run(&sandbox, "two", "enable");
    assert!(is_heard("one"));

    sandbox.write("../.keepsake/config.toml", "disabled = [\"~/one\"]");
    assert!(run(&sandbox, "one", "enable").contains("is on"));
}

#[test]
fn the_command_that_an_empty_space_suggests_finds_the_memory() {
    let sandbox = Sandbox::new();
    run(&sandbox, "mill", "remember walrus");
    run(&sandbox, "mill", "remember tabs --global");
    // The second has a space already, since something was once stored in it.
    run(&sandbox, "mill-old", "remember gone --key gone");
    run(&sandbox, "mill-old", "forget gone");
    for (folder, verb) in [("mill-new", "link"), ("mill-old", "merge")] {
        let miss = run(&sandbox, folder, "retrieve walrus");
        let suggested = miss.lines().find_map(|line| line.split_once("If it is: keepsake ")).unwrap().1;
        assert!(miss.contains("The space mill ") && suggested.contains(verb), "{miss}");
        run(&sandbox, folder, suggested);
        assert!(run(&sandbox, folder, "retrieve walrus").contains("> walrus"));
    }
}

fn client_of(server: &Server) -> Sandbox {
    let sandbox = Sandbox::sqlite();
    sandbox.write("../.keepsake/token.json", &json!({"token": server.client("dev", &[]).token}).to_string());
    sandbox.write("../.keepsake/config.toml", &format!("url = \"{}\"\ncredentials = \"token.json\"\n", server.url));
    sandbox
}

#[test]
fn every_read_keeps_global_notes_out_of_a_shared_space() {
    let server = Server::start(&[]);
    let sandbox = client_of(&server);
    run(&sandbox, "app", "remember walrus");
    sandbox.stdout(&["remember", "A narwhal has a tusk", "--global"]);
    let finds = |tool: &str, arguments: serde_json::Value| {
        let client =
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}});
        let hello = json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": client});
        let call = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}});
        let input = format!("{hello}\n{call}\n");
        succeeded(sandbox.pipe(&["mcp", "--tools", "memory,all"], input.as_bytes())).contains("narwhal")
    };
    let reads = || {
        let is_retrieved = run(&sandbox, "app", "retrieve tusk").contains("narwhal");
        [is_retrieved, finds("mem_search", json!({"query": "tusk"})), finds("mem_context", json!({}))]
    };
    assert_eq!(reads(), [true; 3]);
    run(&sandbox, "app", &format!("grant {} reader", server.client("guest", &[]).principal));
    assert_eq!(reads(), [false; 3]);
    assert!(finds("mem_context", json!({"scope": "global"})));
}

#[test]
fn a_server_knows_aliases_and_submodules() {
    let server = Server::start(&[]);
    let sandbox = client_of(&server);
    sandbox.write("../gears/gear.md", "brass");
    repository(&sandbox, "gears");
    repository(&sandbox, "app");
    git(&sandbox, "", "clone app copy");
    git(&sandbox, "app", "submodule add ../gears gears");
    git(&sandbox, "app", "remote add origin https://example.com/team/mill");
    git(&sandbox, "copy", "remote set-url origin office:team/mill");
    run(&sandbox, "app/gears", "remember walrus --key a --file gear.md");
    assert!(run(&sandbox, "copy", "get a --json").contains("\"gears/gear.md\""));

    run(&sandbox, "app/gears", "spaces create parts");
    run(&sandbox, "app/gears", "spaces link parts");
    run(&sandbox, "app/gears", "remember narwhal --key b --file gear.md");
    assert!(run(&sandbox, "app/gears", "get b --json --space parts").contains("\"gear.md\""));
    assert!(run(&sandbox, "app", "retrieve walrus").contains("> walrus"));
}

#[cfg(unix)]
#[test]
fn the_home_folder_is_private_whichever_command_makes_it() {
    use std::os::unix::fs::PermissionsExt;
    let mode = |path: std::path::PathBuf| path.metadata().unwrap().permissions().mode() & 0o777;
    for arguments in
        ["disable", "remember x", "init --name a --credentials ../data/a.json", "docs create x text --when Always"]
    {
        let sandbox = Sandbox::sqlite();
        run(&sandbox, "app", &format!("{arguments} --home ../data"));
        assert_eq!(mode(sandbox.path("data")), 0o700, "{arguments}");
    }
    let sandbox = Sandbox::sqlite();
    sandbox.write("../.keepsake/config.toml", "");
    std::fs::set_permissions(sandbox.path(".keepsake"), PermissionsExt::from_mode(0o755)).unwrap();
    run(&sandbox, "app", "spaces");
    assert_eq!(mode(sandbox.path(".keepsake")), 0o700);
}
