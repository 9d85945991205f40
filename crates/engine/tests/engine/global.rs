use serde_json::json;

use crate::fixture::{Fixture, each};

#[test]
fn a_global_note_reaches_every_project_even_one_with_no_memory() {
    let fx = Fixture::new();
    let id = fx.id("remember", json!({"content": "Commits are signed", "global": true}));
    let personal = fx.save("Editor", "Commits are written in Helix", json!({"scope": "personal"}));
    let other = fx.at("other");
    assert_eq!(other.texts("commits").len(), 2);
    assert_eq!(other.ok("brief", json!({}))["global"].as_array().unwrap().len(), 2);
    assert_eq!(other.found("commits", json!({"scope": "personal"})), json!([personal]));
    assert_eq!(other.found("commits", json!({"scope": "project"})), json!([]));
    assert_eq!(each(&other.ok("mem_list_projects", json!({}))["projects"], "name"), json!(["app"]));

    other.revise(&id, "Commits are not signed");
    assert_eq!(fx.texts("signed"), ["Commits are not signed"]);
    other.ok("forget", json!({"record_ids": [id]}));
    assert_eq!(fx.texts("signed"), [] as [&str; 0]);
}

#[test]
fn a_global_note_is_never_visible_in_a_shared_space() {
    let fx = Fixture::new();
    let (owner, reader) = (fx.principal("owner"), fx.principal("reader"));
    let id = owner.id("remember", json!({"content": "My salary review is in May", "global": true}));
    owner.note("The review queue is long");
    assert_eq!(owner.texts("review").len(), 2);

    owner.grant(&reader, json!("reader"));
    let guest = reader.within(&owner.space_id());
    for caller in [&owner, &guest] {
        assert_eq!(caller.texts("review"), ["The review queue is long"]);
        assert_eq!(caller.fails("get", json!({ "id": id })), "memory_not_found");
        assert!(!caller.ok("brief", json!({})).to_string().contains("salary"));
    }
    let spaces = owner.ok("spaces", json!({}))["spaces"].as_array().unwrap().clone();
    let global = spaces.iter().find(|space| space["name"] == "@global").unwrap()["id"].as_str().unwrap();
    let grant = json!({"principal_id": reader.ok("me", json!({}))["principal_id"], "role": "reader"});
    assert_eq!(owner.within(global).fails("grant", grant), "invalid_input");
}

#[test]
fn the_global_space_has_no_twin_and_no_files_and_its_ids_work_in_the_graph() {
    let fx = Fixture::new();
    fx.note("of the project");
    let global = fx.id("remember", json!({"content": "everywhere", "global": true}));
    fx.id("remember", json!({"content": "so here too", "global": true, "depends_on": [global]}));
    assert_eq!(fx.fails("create_space", json!({"name": " @global"})), "invalid_input");
    assert_eq!(fx.ok("graph_neighbours", json!({"id": global, "kinship": "children"}))["total"], 1);

    fx.write("a.txt", "one\n");
    let pins = fx.get(&fx.id("remember", json!({"content": "about a", "files": ["a.txt"]})))["file_pins"].take();
    assert_eq!(fx.fails("remember", json!({"content": "x", "global": true, "file_pins": pins})), "invalid_input");
}
