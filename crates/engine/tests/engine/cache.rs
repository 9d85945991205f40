//! Reusing a retrieval of the call's own space. Peers are tested with real servers, from the command line's tests.

use serde_json::{Value, json};

use crate::fixture::{Fixture, START};

fn ask(who: &Fixture, task: &str, cache: &str) -> Value {
    let retrieval = json!({"task": task, "valid_at": START, "selection": "relevance"});
    who.ok("retrieve_cached", json!({"retrieval": retrieval, "cache": cache}))
}

fn reason(who: &Fixture, cache: &str) -> Value {
    ask(who, "port", cache)["cache"]["reason"].take()
}

#[test]
fn a_hit_needs_the_same_evidence_files_and_time() {
    let fx = Fixture::sqlite();
    fx.write("port.txt", "80");
    let note = fx.id("remember", json!({"content": "The port is zanzibar.", "files": ["port.txt"]}));
    assert_eq!(fx.fails("retrieve_cached", json!({"retrieval": {"task": "port"}})), "invalid_input");
    assert_eq!(
        ["read", "read_write", "read", "refresh"].map(|mode| reason(&fx, mode)),
        ["missing", "missing", "validated", "refresh"]
    );
    assert_eq!(ask(&fx, "port", "read")["retrieval"]["evidence"], json!(fx.evidence("port", json!({}))));
    fx.write("port.txt", "81");
    assert_eq!(reason(&fx, "read_write"), "basis_changed");
    fx.note("Another port.");
    assert_eq!(reason(&fx, "read_write"), "memory_changed");
    fx.advance(60_000);
    assert_eq!(reason(&fx, "read_write"), "expired");
    fx.ok("forget", json!({"ids": [note]}));
    assert_eq!((reason(&fx, "read"), fx.files_holding("zanzibar")), (json!("missing"), vec![]));
    assert_eq!(
        ask(&fx, "walrus", "read_write")["cache"],
        json!({"hit": false, "reason": "incomplete_basis", "stored": false})
    );
}

#[test]
fn an_entry_is_one_principals_and_needs_its_access() {
    let fx = Fixture::new();
    let owner = fx.principal("owner");
    let guest = fx.principal("guest").within(&owner.space_id());
    owner.note("The port is 80.");
    owner.grant(&guest, "writer".into());
    assert_eq!([&owner, &guest, &guest].map(|who| reason(who, "read_write")), ["missing", "missing", "validated"]);
    for (role, cache) in [(json!("reader"), "refresh"), (Value::Null, "read")] {
        owner.grant(&guest, role);
        let request =
            json!({"retrieval": {"task": "port", "valid_at": START, "selection": "relevance"}, "cache": cache});
        assert_eq!(guest.fails("retrieve_cached", request), "space_not_found");
    }
}
