//! The pure checks on trajectories, plans, evidence and admission.

use serde_json::{Value, json};

use crate::fixture::{Fixture, each, overlay};

pub fn events() -> Value {
    json!([
        {"name": "search", "args": {"query": "refund policy"}, "ok": true},
        {"name": "read_document", "args": {"document_id": "refunds"}, "ok": true},
        {"name": "approve_answer", "args": {"answer_id": "answer-7"}, "ok": true},
    ])
}

fn phase(family: &str, start: Value, end: Value) -> Value {
    json!({"name": format!(" {family} "), "family": family, "start": start, "end": end, "substate": "done"})
}

pub fn labels() -> Value {
    let phases = [phase("discover", json!(0), json!("1")), phase("approve", json!(2.9), json!(2))];
    json!({"workflow": "Look the policy up, read it, then approve.", "activity": "Answering", "category": "support",
        "intent": "refunds", "phases": phases})
}

#[test]
fn labels_become_an_analysis_and_then_a_plan() {
    let fx = Fixture::new();
    let analysis = fx.ok("learn_parse", json!({"events": events(), "model_output": labels()}));
    assert_eq!(each(&analysis["steps"], "action_family"), json!(["discover", "inspect", "approve"]));
    assert_eq!((each(&analysis["phases"], "steps"), &analysis["warnings"]), (json!([2, 1]), &json!([])));
    assert_eq!((&analysis["macro_intent"], &analysis["phases"][0]["name"]), (&json!("refunds"), &json!("discover")));
    let candidates = json!({"procedure:refunds": analysis["grounded_workflow"]});
    let plan = fx
        .ok("learn_plan", json!({"candidates": candidates, "decisions": {"procedure:refunds": {"operation": "add"}}}));
    assert_eq!(plan["writes"][0]["target_id"], "procedure:refunds");
    assert_eq!(fx.ok("learn_apply", json!({ "plan": plan }))["memories"], candidates);
}

#[test]
fn labels_that_do_not_fit_are_refused_and_doubtful_ones_reported() {
    let fx = Fixture::new();
    let with = |change: Value| json!({"events": events(), "model_output": overlay(labels(), change)});
    let spans = |spans: &[(i64, i64)]| json!({"phases": spans.iter().map(|(start, end)| phase("change", json!(start), json!(end))).collect::<Vec<_>>()});
    let bad_spans = [&[][..], &[(0, 1)], &[(1, 2)], &[(0, 3)], &[(0, 1), (1, 2)], &[(0, -1), (0, 2)]].map(spans);
    for change in [json!({"rework": null}), json!({"rework": -1}), json!({"intent": " "}), json!({"phases": {}})]
        .into_iter()
        .chain(bad_spans)
    {
        assert_eq!(fx.fails("learn_parse", with(change.clone())), "malformed_model_output", "{change}");
    }
    assert_eq!(
        fx.fails("learn_parse", json!({"events": [], "model_output": labels().to_string()})),
        "malformed_model_output"
    );
    let warnings =
        fx.ok("learn_parse", with(overlay(spans(&[(0, 2)]), json!({"rework": "2"}))))["warnings"].to_string();
    assert!(warnings.contains("of its family, change") && warnings.contains("rework is 2"), "{warnings}");
}

#[test]
fn odd_events_are_defaulted_and_secrets_go_by_key_and_by_value() {
    let args = json!({"API-Key": 1, "keyword": "x", "list": [1], "a b": 1, "ab": 2, "authorization": format!("Bearer {}", "a1".repeat(12))});
    let event = json!({"name": "My Tool!", "args": args, "ok": 1, "id": 7, "started_at": "2", "ended_at": 5.5, "input_tokens": -1, "output_tokens": "3"});
    let labels = overlay(labels(), json!({"phases": [phase("mine", json!(false), json!(true))]}));
    let input = json!({"events": [event, null], "model_output": labels, "family_map": {"mytool": "mine"}});
    let steps = Fixture::new().ok("learn_parse", input)["steps"].take();
    assert_eq!(steps[0]["arguments"], json!({"ab": 2, "authorization": "Bearer [REDACTED]"}));
    let fields = ["action_family", "ok", "event_id", "duration", "tokens"].map(|field| steps[0][field].clone());
    assert_eq!((json!(fields), &steps[1]["tool"]), (json!(["mine", null, "7", 3.5, 3]), &json!("unknown")));
}

#[test]
fn a_plan_changes_each_target_once_and_only_as_it_stands() {
    let fx = Fixture::new();
    let plan = |a: (&str, &str), b: (&str, &str)| {
        let [a, b] = [a, b].map(|(operation, target)| json!({"operation": operation, "target_id": target}));
        json!({"existing": {"x": 1, "y": 2}, "candidates": {"b": 4, "a": 3}, "decisions": {"a": a, "b": b}})
    };
    let good = fx.ok("learn_plan", plan(("update", " x "), ("delete", "y")));
    assert_eq!(fx.ok("learn_apply", json!({"existing": {"x": 1, "y": 2}, "plan": good}))["memories"], json!({"x": 3}));
    assert_eq!(fx.fails("learn_apply", json!({ "plan": good })), "invalid_mutation");
    assert_eq!(
        each(&fx.ok("learn_plan", plan(("noop", ""), ("noop", "")))["noops"], "candidate_id"),
        json!(["a", "b"])
    );
    for first in [("add", "x"), ("update", ""), ("delete", "z"), ("noop", "x"), ("delete", "y")] {
        assert_eq!(fx.fails("learn_plan", plan(first, ("update", "y"))), "invalid_mutation", "{first:?}");
    }
    let unmatched = json!({"candidates": {"a": 1}, "decisions": {"b": {"operation": "add"}}});
    assert!(
        fx.try_with_key("learn_plan", unmatched, None)
            .unwrap_err()
            .message()
            .ends_with(r#"missing ["a"], extra ["b"]"#)
    );
}

#[test]
fn evidence_and_edits_are_checked_in_code_points() {
    let fx = Fixture::new();
    let [known, gone, hidden] = ["1", "2", "3"].map(|revision| json!({"artifact_id": "a", "revision": revision}));
    let evidence = json!([{"ref": known, "quote": "😀b", "start": 1, "end": 3}, {"ref": hidden}, {"ref": gone},
        {"ref": known, "start": 0, "end": 4}, {"ref": known, "quote": "x"}]);
    let input = json!({"evidence": evidence, "artifacts": [{"ref": known, "text": "é😀b"}], "visible": [known, gone]});
    let report = fx.ok("learn_check_evidence", input);
    assert_eq!(each(&report["issues"], "kind"), json!(["not_visible", "unresolved", "invalid_span", "quote_mismatch"]));
    assert_eq!((report["valid"].as_array().unwrap().len(), &report["accepted"]), (1, &json!(false)));

    let edit = |id, revision, original| json!({"document_id": id, "source_revision": revision, "original": original, "replacement": "X"});
    let check = |edits: Value| {
        fx.ok(
            "learn_check_changeset",
            json!({"documents": {"d": {"revision": "1", "text": "aaa bé c"}}, "edits": edits}),
        )
    };
    let good = check(json!([edit("d", "1", "c"), edit("d", "1", "bé")]));
    assert_eq!((&good["entries"][0]["preview"], &good["valid"]), (&json!("aaa X X"), &json!(true)));
    let bad = check(json!([
        edit("e", "1", "c"),
        edit("d", "2", "c"),
        edit("d", "1", "aa"),
        edit("d", "1", "bé"),
        edit("d", "1", "é c")
    ]));
    assert_eq!(
        each(&bad["issues"], "kind"),
        json!(["unknown_document", "revision_mismatch", "original_not_unique", "overlapping_edits"])
    );
}

#[test]
fn admission_takes_the_first_rule_that_applies() {
    let fx = Fixture::new();
    let sound =
        json!({"has_provenance": true, "evidence_span_valid": true, "source_authorized": true, "confidence": 0.9});
    for (change, disposition, reasons) in [
        (json!({}), "accept", json!([])),
        (json!({"confidence": 0.65}), "defer", json!(["confidence_review_band"])),
        (json!({"confidence": 0.6}), "reject", json!(["confidence_below_defer"])),
        (
            json!({"has_provenance": false, "recalled_input": true}),
            "reject",
            json!(["missing_provenance", "recalled_input"]),
        ),
        (json!({"has_provenance": false, "contains_secret": true}), "quarantine", json!(["contains_secret"])),
    ] {
        let admitted = fx.ok("learn_admit", json!({"signals": overlay(sound.clone(), change)}));
        assert_eq!(admitted, json!({"disposition": disposition, "reasons": reasons}));
    }
    assert_eq!(fx.fails("learn_admit", json!({"signals": sound, "thresholds": {"accept": 0.5}})), "invalid_input");
    let write = json!({"source_ids": ["s"], "taints": ["secret", "other"], "trust": "untrusted", "interpretation": "procedure"});
    assert_eq!(fx.ok("learn_evaluate_write", write)["reasons"], json!(["secret", "untrusted_behavior"]));
    assert_eq!(fx.ok("learn_evaluate_write", json!({}))["disposition"], "reject");
}
