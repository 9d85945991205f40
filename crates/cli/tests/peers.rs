//! Peers, and results from them that are reused: real servers, and mocks that misbehave.

use serde_json::{Value, json};

use crate::mock::Mock;
use crate::sandbox::Sandbox;
use crate::server::{Client, Server};

/// A server whose owner has these mounts, each an alias with a URL, a space and a token.
fn hub(mounts: &[(&str, &str, &str, &str)]) -> (Server, Client) {
    let sandbox = Sandbox::new();
    let mount = |(alias, url, space, _): &(&str, &str, &str, &str)| json!({"owner_principal_id": "local", "alias": alias, "url": url, "space_id": space, "token_env": alias});
    sandbox.write("mounts.json", &json!(mounts.iter().map(mount).collect::<Vec<_>>()).to_string());
    let tokens = mounts.iter().map(|(alias, _, _, token)| (*alias, *token));
    let variables: Vec<_> = tokens.chain([("MARINA_MEMORY_FEDERATION_CONFIG", "mounts.json")]).collect();
    let server = Server::start_with(sandbox, &[], &variables);
    let client = server.client("me", &["--owner"]);
    (server, client)
}

fn statuses(found: &Value) -> Vec<&str> {
    found["peers"].as_array().unwrap().iter().map(|peer| peer["status"].as_str().unwrap()).collect()
}

#[test]
fn peers_share_one_budget_in_the_order_asked() {
    let peer = Server::start(&[]);
    let [team, archive] = ["team", "archive"].map(|name| peer.client(name, &[]));
    for (client, port) in [&team, &team, &archive, &archive].into_iter().zip(8443..) {
        client.post("S/records", json!({"content": format!("The port is {port}.")}));
    }
    team.post("S/records", json!({"content": "A private port.", "global": true}));
    let (server, me) =
        hub(&[("team", &peer.url, &team.space, &team.token), ("archive", &peer.url, &archive.space, &archive.token)]);
    let ask = |mounts: [&str; 2], results: usize, bytes: usize| {
        let retrieval = json!({"task": "port", "max_results": results, "max_bytes": bytes, "selection": "relevance"});
        let found = me.post("S/federated_retrieve", json!({"mounts": mounts, "retrieval": retrieval}));
        assert!(found["evidence"].to_string().len() <= bytes && !found.to_string().contains("private"));
        found
    };
    assert_eq!(statuses(&ask(["team", "archive"], 6, 8192)), ["ok", "ok"]);
    assert_eq!(statuses(&ask(["archive", "team"], 2, 8192)), ["ok", "budget_exhausted"]);
    let tight = ask(["archive", "team"], 6, 800);
    assert_eq!((statuses(&tight), &tight["evidence"][0]["mount"]), (vec!["truncated", "truncated"], &json!("archive")));

    let other = server.client("other", &[]);
    assert_eq!(
        [&me, &other].map(|who| who.get("S/federation_mounts").body["mounts"].take()),
        [json!(["team", "archive"]), json!([])]
    );
    for (who, mounts, code) in [
        (&other, json!(["team"]), "mount_not_found"),
        (&me, json!([peer.url]), "mount_not_found"),
        (&me, json!([]), "invalid_mounts"),
    ] {
        let request = json!({"mounts": mounts, "retrieval": {"task": "port"}});
        assert_eq!(who.send("POST", "S/federated_retrieve", &request).refusal().1, code);
    }
}

#[test]
fn a_peer_that_misbehaves_is_unavailable_and_never_sees_the_callers_token() {
    let elsewhere = Mock::always("200 OK", "{}");
    let answer = json!({"space_id": "s", "retrieval_generation": 2, "valid_at": 1, "evidence": []});
    let mocks = [
        Mock::always(&format!("307 Moved\r\nLocation: {}", elsewhere.url), ""),
        Mock::always("200 OK", "<html>"),
        Mock::always("200 OK", json!({"retrieval_generation": 1, "evidence": [7]})),
        Mock::always("200 OK", padded(&answer)),
        Mock::start(|_| (std::thread::sleep(std::time::Duration::from_secs(40)), ("200 OK".into(), String::new())).1),
        Mock::start(move |request| {
            (
                "200 OK".into(),
                if request.starts_with("POST") { answer.to_string() } else { r#"{"retrieval_generation":1}"#.into() },
            )
        }),
    ];
    let aliases = ["a", "b", "c", "d", "e", "f"];
    let mounts: Vec<_> =
        aliases.iter().zip(&mocks).map(|(alias, mock)| (*alias, mock.url.as_str(), "s", "peer-token")).collect();
    let (_server, me) = hub(&mounts);
    let found = me
        .post("S/federated_retrieve", json!({"mounts": aliases, "retrieval": {"task": "port"}, "allow_partial": true}));
    assert_eq!((statuses(&found), &found["peers"][5]["code"]), (vec!["unavailable"; 6], &json!("peer_changed")));
    let strict = me.send("POST", "S/federated_retrieve", &json!({"mounts": ["a"], "retrieval": {"task": "port"}}));
    assert_eq!((strict.refusal(), strict.body.to_string().contains("127.0.0.1")), ((503, "peer_unavailable"), false));
    let seen = mocks.iter().flat_map(Mock::seen).collect::<String>();
    assert!(seen.contains("Bearer peer-token") && !seen.contains(&me.token) && elsewhere.seen().is_empty());
}

fn padded(answer: &Value) -> String {
    format!("{answer}{}", " ".repeat(2 << 20))
}

#[test]
fn a_peers_result_is_reused_only_while_the_peer_confirms_it() {
    let peer = Server::start(&[]);
    let (team, empty) = (peer.client("team", &[]), peer.client("empty", &[]));
    team.post("S/records", json!({"content": "The port is 8443."}));
    team.post("S/sources", json!({"content": "port 8443 is open"}));
    let (_server, me) =
        hub(&[("team", &peer.url, &team.space, &team.token), ("empty", &peer.url, &empty.space, &empty.token)]);
    let ask = |mounts: &[&str]| {
        let request = json!({"retrieval": {"task": "port", "valid_at": 1}, "mounts": mounts, "cache": "read_write", "allow_partial": true});
        me.post("S/retrieve_cached", request)
    };
    let (first, second) = (ask(&["team"]), ask(&["team"]));
    assert_eq!(
        (&first["cache"]["stored"], &second["cache"]["hit"], &second["retrieval"]),
        (&json!(true), &json!(true), &first["retrieval"])
    );
    assert_eq!(
        ask(&["team", "empty"])["cache"],
        json!({"hit": false, "reason": "incomplete_peer_basis", "stored": false})
    );
    team.post("S/records", json!({"content": "The port moved."}));
    assert_eq!(ask(&["team"])["cache"]["reason"], "peer_basis_changed");
    peer.sandbox.stdout(&["revoke", "--credential", &team.credential]);
    let refused = ask(&["team"]);
    assert_eq!((&refused["cache"]["hit"], &refused["retrieval"]["evidence"]), (&json!(false), &json!([])));
}
