//! Where a worktree's work stands, whatever was said after the last request and whatever the clock did.

use keepsake_engine::{Brief, Session, TrackSession};

use crate::fixture::Fixture;

fn exchange(fx: &Fixture, id: &str, request: &str, reply: &str) {
    for (request, reply) in [(Some(request.into()), None), (None, Some(reply.into()))] {
        fx.call().run(TrackSession { id: id.into(), request, reply, ..Default::default() }).unwrap();
    }
}

fn handed_over(fx: &Fixture, brief: Brief) -> [String; 3] {
    let Session { id, last_request, last_reply, .. } = fx.call().run(brief).unwrap().last_conversation.unwrap();
    [id, last_request.unwrap(), last_reply.unwrap()]
}

#[test]
fn the_conversation_that_spoke_last_is_the_last_though_the_clock_was_set_back() {
    let fx = Fixture::new().repository("shop");
    for id in ["first", "second", "third"] {
        exchange(&fx, id, &format!("Move the {id} table"), "Moved");
        fx.advance(-3_600_000);
        assert_eq!(handed_over(&fx, Brief::default())[0], id);
    }
    let listed = fx.call().run(Brief::default()).unwrap().conversations;
    assert_eq!(Vec::from_iter(listed.iter().map(|session| &session.id)), ["third", "second", "first"]);
    assert_eq!(listed[2].seen_at, fx.engine.now() + 3 * 3_600_000);
}

#[test]
fn going_on_keeps_the_request_and_moves_the_reply() {
    let fx = Fixture::new().repository("shop");
    exchange(&fx, "first", "Move the billing tables", "Shall I start with invoices?");
    exchange(&fx, "first", "yes", "Invoices are moved.");
    let reply = "Shall I start with invoices?\n[The user: yes]\nInvoices are moved.";
    assert_eq!(handed_over(&fx, Brief::default()), ["first", "Move the billing tables", reply]);

    let report = "Refunds are moved too. ".repeat(10);
    exchange(&fx, "first", "<task-notification>Done</task-notification>", &report);
    assert_eq!(handed_over(&fx, Brief::default()), ["first", "Move the billing tables", report.trim()]);

    fx.advance(1000);
    exchange(&fx, "second", "continue", "Only payouts are left.");
    let reply = format!("{}\nOnly payouts are left.", report.trim());
    assert_eq!(handed_over(&fx, Brief::default()), ["second", "Move the billing tables", &reply]);
    assert_eq!(handed_over(&fx, Brief { own_session: Some("first".into()), ..Brief::default() })[0], "first");
}

#[test]
fn what_is_stored_late_does_not_overtake_what_was_said_since() {
    let fx = Fixture::new().repository("shop");
    let at = Some(fx.engine.now());
    fx.advance(60_000);
    exchange(&fx, "later", "Move the billing tables", "Moved");
    fx.advance(60_000);
    fx.call()
        .run(TrackSession { id: "early".into(), request: Some("Fix it".into()), at, ..Default::default() })
        .unwrap();
    assert_eq!(handed_over(&fx, Brief::default())[0], "later");
}
