//! Principals, quotas, and what builders of agents need. The full matrix of refusals is tested over HTTP.

use keepsake_engine::{NewCredential, Quotas};
use serde_json::{Value, json};

use crate::fixture::{Fixture, START, each, texts};

#[test]
fn a_name_keeps_its_principal_and_a_token_lasts_its_lifetime() {
    let fx = Fixture::sqlite();
    let new = NewCredential { name: "agent".into(), lifetime: std::time::Duration::from_secs(1), ..Default::default() };
    let [first, second] = [1, 2].map(|_| fx.engine.issue_credential(&new).unwrap());
    assert_eq!(
        (&first.credential.principal_id, &first.credential.space_id),
        (&second.credential.principal_id, &second.credential.space_id)
    );
    assert!(fx.files_holding(&first.token[3..]).is_empty() && !fx.files_holding(&first.credential.id).is_empty());

    fx.engine.revoke_credential(&first.credential.id).unwrap();
    fx.advance(999);
    assert!(fx.engine.authenticate(&first.token).is_err() && fx.engine.authenticate(&second.token).is_ok());
    fx.advance(1);
    assert!(fx.engine.authenticate(&second.token).is_err());
}

#[test]
fn a_key_belongs_to_one_principal_in_one_space_and_access_is_checked_before_a_replay() {
    let fx = Fixture::new();
    let owner = fx.principal("owner");
    let writer = fx.principal("writer");
    let guest = writer.within(&owner.space_id());
    owner.grant(&guest, "writer".into());
    let save = |who: &Fixture| who.try_with_key("remember", json!({"content": "same"}), Some("k"));
    let ids = [&owner, &guest, &writer].map(|who| save(who).unwrap()["id"].clone());
    assert!(ids[0] != ids[1] && ids[1] != ids[2]);
    assert_eq!(save(&guest).unwrap()["id"], ids[1]);
    owner.grant(&guest, Value::Null);
    assert_eq!(save(&guest).unwrap_err().code().as_str(), "space_not_found");
}

#[test]
fn a_shared_space_cannot_capture_a_name_and_a_forgotten_one_loses_its_grants() {
    let fx = Fixture::new();
    let (owner, guest) = (fx.principal("owner"), fx.principal("guest"));
    let space = owner.space_id();
    owner.grant(&guest, "writer".into());
    assert_eq!(each(&guest.ok("spaces", json!({}))["spaces"], "name"), json!(["owner", "guest"]));
    assert_eq!(guest.within("owner").fails("space", json!({})), "space_not_found");
    let everything = json!({"all": true, "expected_generation": 2});
    assert_eq!(guest.within(&space).fails("forget", everything.clone()), "space_not_found");
    owner.ok("forget", everything);
    assert_eq!(
        (owner.fails("space", json!({})), guest.within(&space).fails("space", json!({}))),
        ("space_forgotten", "space_not_found")
    );
    assert_ne!(fx.principal("owner").space_id(), space);
}

#[test]
fn quotas_bind_tokens_only_and_forgetting_frees_them() {
    let fx = Fixture::new();
    let quotas = Quotas { bytes: 2000, sources: 1, versions: 2, spaces: 2 };
    let agent = fx.principal("agent").with_quotas(quotas);
    assert_eq!(agent.fails("capture", json!({"content": "x".repeat(2001)})), "quota_exceeded");
    let (source, note) = (agent.id("capture", json!({"content": "a"})), agent.note("a"));
    agent.revise(&note, "b");
    let second = agent.within(&agent.id("create_space", json!({"name": "second"}))).with_quotas(quotas);
    for (operation, input) in [
        ("capture", json!({"content": "a"})),
        ("remember", json!({"content": "a"})),
        ("create_space", json!({"name": "c"})),
    ] {
        assert_eq!(second.fails(operation, input), "quota_exceeded", "{operation}");
    }
    assert_eq!(second.ok("space", json!({}))["generation"], 1);
    agent.ok("forget", json!({"ids": [source, note]}));
    second.ok("capture", json!({"content": "x".repeat(1500)}));
    second.note("a");

    let local = fx.with_quotas(quotas);
    (0..3).for_each(|_| drop(local.note(&"x".repeat(2001))));
}

#[test]
fn a_space_for_each_customer_is_created_once_filled_in_batches_and_searched_with_others() {
    let fx = Fixture::new();
    let agent = fx.principal("agent");
    let ensured = std::thread::scope(|scope| {
        [(); 4]
            .map(|()| scope.spawn(|| agent.ok("ensure_space", json!({"name": "customer-1"}))))
            .map(|thread| thread.join().unwrap())
    });
    assert_eq!(ensured.iter().filter(|space| space["created"] == true).count(), 1);
    assert!(ensured.iter().all(|space| space["id"] == ensured[0]["id"]));

    let customer = agent.within("customer-1");
    let message =
        |text: &str, time: Value| json!({"content": text, "session_id": "chat", "author": "customer", "time": time});
    let messages = [
        message("The refund for the blue kettle never came", "2024-03-01T10:00:00Z".into()),
        message("Thanks", START.into()),
    ];
    assert_eq!(
        customer.fails("capture_batch", json!({"items": [messages[0], message("x", "someday".into())]})),
        "invalid_input"
    );
    let receipts = customer.ok("capture_batch", json!({ "items": messages }))["receipts"].clone();
    assert_eq!(each(&receipts, "seq"), json!([2, 3]));
    agent.note("A refund takes five days");
    agent.note("Shipping is free");

    let across =
        |spaces: Value| json!({"spaces": spaces, "retrieval": {"task": "blue kettle refund", "max_results": 2}});
    let found = agent.ok("retrieve_across", across(json!([agent.space_id(), "customer-1"])));
    assert_eq!(texts(found["evidence"].as_array().unwrap())[0], "The refund for the blue kettle never came");
    assert_eq!(
        (&found["evidence"][0]["author"], &found["evidence"][0]["space_id"]),
        (&json!("customer"), &ensured[0]["id"])
    );
    let policy = agent.ok(
        "retrieve_across",
        json!({"spaces": ["customer-1", "agent"], "retrieval": {"task": "how many days does a refund take"}}),
    );
    assert_eq!(texts(policy["evidence"].as_array().unwrap())[0], "A refund takes five days");
    assert_eq!(
        agent.fails("retrieve_across", across(json!(["customer-1", fx.principal("other").space_id()]))),
        "space_not_found"
    );
}

#[test]
fn a_listing_refuses_filters_that_it_cannot_apply() {
    let fx = Fixture::new();
    fx.ok("capture", json!({"content": "one", "session": "s"}));
    assert_eq!(fx.ok("list", json!({"session": "t"}))["results"], json!([]));
    assert_eq!(fx.fails("list", json!({"sesion_id": "s"})), "invalid_input");
    assert_eq!(fx.principal("agent").fails("list", json!({"changed_files": true})), "local_only");
}

#[test]
fn a_space_is_found_by_its_name_without_the_blanks_around_it() {
    let fx = Fixture::new();
    let id = fx.id("create_space", json!({"name": "acme "}));
    assert_eq!(fx.id("ensure_space", json!({"name": " acme"})), id);
}
