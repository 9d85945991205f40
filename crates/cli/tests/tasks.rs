//! The workflow and the operator's commands, as a person reads them.

use serde_json::json;

use crate::sandbox::Sandbox;
use crate::snapshot;

#[test]
fn a_task_is_handed_over_on_the_command_line() {
    let sandbox = Sandbox::new();
    sandbox.write("deploy.md", "To deploy billing, open port 7419.\n");
    sandbox.stdout(&["add", "deploy.md"]);
    sandbox.stdout(&["remember", "Billing's health check is /health", "--key", "health"]);
    let session = |line: &str| sandbox.session(&line.split(' ').collect::<Vec<_>>());
    let mut log = [
        "guide",
        "tasks",
        "start Deploy billing --id deploy",
        "run deploy 1",
        "finish deploy 1 completed Done",
        "finish deploy 3 interrupted Check the health path",
        "watch billing health",
        "revise health /ready",
        "resume deploy",
        "poll billing",
        "ack billing 1 4",
        "poll billing --wait 1ms",
        "unwatch billing 2",
        "changes 2",
        "finish deploy 4 completed Nothing",
        "feedback deploy helpful It had the port",
        "tasks",
        "recipes",
    ]
    .map(session)
    .concat();

    let recipe =
        keepsake_engine::Recipe { name: "Short".into(), description: "One result".into(), ..Default::default() };
    let mut recipe = serde_json::to_value(recipe).unwrap();
    recipe["retrieval"] = json!({"selection": "relevance", "max_results": 1});
    sandbox.write("recipe.json", &format!("\u{feff}{recipe:#}").replace('\n', "\r\n"));
    sandbox.write("episode.json", &sandbox.stdout(&["episode-export", "deploy"]));
    log += &["recipe-compare episode.json recipe.json", "recipe-save {}", "recipe-save recipe.json", "recipes"]
        .map(session)
        .concat();
    let id = sandbox.json(&["recipes"])["results"][0]["id"].as_str().unwrap().to_owned();
    log += &[&format!("recipe {id} 1 billing port"), "episode-import episode.json --id copy --space other"]
        .map(session)
        .concat();
    snapshot!("tasks", log);
}

#[test]
fn init_writes_a_private_file_and_never_prints_the_token() {
    let sandbox = Sandbox::new();
    sandbox.write("notes.txt", "not a token");
    let session = |line: &str| sandbox.session(&line.split(' ').collect::<Vec<_>>());
    let log = [
        "credentials",
        "init --name agent --credentials notes.txt",
        "init --name agent --credentials keys/agent.json --ttl 90",
        "init --name agent --credentials keys/agent.json --ttl 90d --scopes read,Export",
        "init --owner --credentials keys/owner.json",
        "grant agent writer",
        "grant nobody reader",
        "revoke --credential nothing",
        "credentials",
    ];
    snapshot!("tokens", log.map(session).concat());
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        assert_eq!(sandbox.path("app/keys/agent.json").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    }
}
