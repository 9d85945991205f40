//! Which session and which project a `mem_` write belongs to.

use serde_json::{Value, json};

use crate::fixture::{Fixture, each, overlay};

const HOUR: i64 = 3_600_000;

fn session_of_a_save(fx: &Fixture, more: Value) -> String {
    fx.detail(&fx.save("Note", &rand::random::<u64>().to_string(), more), "Session")
}

fn refusal(fx: &Fixture, more: Value) -> Value {
    let error =
        fx.try_with_key("mem_save", overlay(json!({"title": "Lost", "content": "Lost"}), more), None).unwrap_err();
    let details = error.details().map(|(field, value)| (field, value.clone())).collect();
    overlay(details, json!({"code": error.code().as_str(), "message": error.message()}))
}

#[test]
fn a_write_goes_to_the_session_started_else_the_hosts_else_its_own() {
    let fx = Fixture::new();
    let (hosted, plain) = (fx.hosted_at("app", Some("from-host")), fx.at("app"));
    fx.ok("mem_session_start", json!({"id": "bystander"}));
    assert_eq!(session_of_a_save(&hosted, json!({})), "from-host");
    let own = session_of_a_save(&plain, json!({}));
    assert!(own.starts_with("mcp-") && own == session_of_a_save(&plain, json!({})));
    assert_ne!(own, session_of_a_save(&fx.at("app"), json!({})));
    assert_eq!(session_of_a_save(&plain, json!({"session_id": "bystander"})), "bystander");

    hosted.ok("mem_session_start", json!({"id": "started"}));
    assert_eq!(session_of_a_save(&hosted, json!({})), "started");
    hosted.ok("mem_session_end", json!({"id": "started"}));
    assert_eq!(session_of_a_save(&hosted, json!({})), "from-host");
}

#[test]
fn several_started_sessions_are_listed_until_they_end_or_age_out() {
    let fx = Fixture::new();
    for id in ["one", "two", "two"] {
        fx.ok("mem_session_start", json!({ "id": id }));
    }
    assert_eq!(refusal(&fx, json!({}))["message"], "this connection has multiple active runtime sessions: one, two");
    assert_eq!(fx.found("lost", json!({})), json!([]));
    assert_eq!(fx.at("app").ok("mem_doctor", json!({}))["status"], "warning");

    fx.advance(11 * HOUR);
    session_of_a_save(&fx, json!({"session_id": "two"}));
    fx.advance(2 * HOUR);
    assert_eq!(session_of_a_save(&fx, json!({})), "two");
    assert_eq!(fx.ok("mem_doctor", json!({}))["status"], "ok");
    assert!(fx.says("mem_context", json!({})).contains("**one** (2024-03-10 12:00:00, aged out)"));
}

#[test]
fn unknown_and_ended_sessions_take_no_write() {
    let fx = Fixture::new();
    assert_eq!(fx.fails("mem_session_end", json!({"id": "never"})), "unknown_session");
    let unknown = refusal(&fx, json!({"session_id": "never"}));
    assert_eq!([&unknown["invalid_session_id"], &unknown["retry_without_session_id"]], [&json!("never"), &json!(true)]);
    fx.ok("mem_session_start", json!({"id": "done"}));
    fx.ok("mem_session_end", json!({"id": "done"}));
    assert_eq!(refusal(&fx, json!({"session_id": "done"}))["code"], "session_already_ended");
    assert_eq!(fx.fails("mem_session_start", json!({"id": "done"})), "session_already_ended");
    assert_eq!(fx.found("lost", json!({})), json!([]));
}

#[test]
fn an_ambiguous_folder_lists_every_project_and_takes_the_users_choice() {
    let fx = Fixture::new();
    let known = ["a", "b", "c", "d"].map(|name| fx.repository(&format!("work/{name}")));
    known[0].save("Known", "This project has memory", json!({}));
    let above = fx.at("work");
    let current = above.ok("mem_current_project", json!({}));
    assert_eq!(
        [&current["project_source"], &current["available_projects"]],
        [&json!("ambiguous"), &json!(["a", "b", "c", "d"])]
    );

    let ambiguous = refusal(&above, json!({}));
    assert_eq!([&ambiguous["code"], &ambiguous["token_ttl_seconds"]], [&json!("ambiguous_project"), &json!(300)]);
    assert_eq!(above.ok("mem_session_summary", json!({"content": "Done", "project": " A "}))["project"], "a");
    let choice = |project: &str, token: &Value| json!({"project": project, "recovery_token": token, "project_choice_reason": "user_selected_after_ambiguous_project"});
    let token = &ambiguous["recovery_token"];
    for (arguments, code) in [
        (json!({"project": "b"}), "ambiguous_project"),
        (json!({"project": "z"}), "unknown_project"),
        (json!({"project": "a/b"}), "invalid_project"),
        (choice("z", token), "invalid_project_choice"),
        (choice("b", &Value::Null), "missing_recovery_token"),
        (choice("b", &json!("guess")), "invalid_recovery_token"),
    ] {
        assert_eq!(refusal(&above, arguments)["code"], code);
    }
    let id = above.save("Chosen", "Saved from above", choice("b", token));
    assert_eq!(known[1].found("chosen", json!({})), json!([id]));
    fx.advance(301_000);
    assert_eq!(refusal(&above, choice("c", token))["code"], "invalid_recovery_token");
}

#[test]
fn a_session_carries_its_project_and_all_projects_searches_every_one() {
    let fx = Fixture::new();
    let shop = fx.repository("shop");
    fx.ok("mem_session_start", json!({"id": "s", "directory": fx.path("shop")}));
    let saved = fx.ok("mem_save", json!({"title": "Carts", "content": "Carts expire", "session_id": "s"}));
    assert_eq!([&saved["project"], &saved["project_source"]], ["shop", "session"]);
    let elsewhere = fx.at("third");
    elsewhere.ok("mem_session_start", json!({"id": "t", "directory": fx.path("shop")}));
    assert_eq!(session_of_a_save(&elsewhere, json!({})), "t");
    assert_eq!([fx.found("carts", json!({})), shop.found("carts", json!({}))], [json!([]), json!([saved["id"]])]);
    let everywhere = fx.ok("mem_search", json!({"query": "carts", "project": "nowhere", "all_projects": true}));
    assert_eq!(
        [&everywhere["project"], &everywhere["project_source"], &everywhere["results"][0]["project"]],
        ["", "all_projects", "shop"]
    );
    assert_eq!(each(&fx.ok("mem_list_projects", json!({}))["projects"], "observation_count"), json!([1, 1]));
    assert!(fx.says("mem_stats", json!({})).contains("Sessions: 2\n- Observations: 2"));
}
