//! Finding and reading memory documents.

use std::fs;

use serde_json::{Value, json};

use crate::fixture::{Fixture, each, overlay};

fn names(fx: &Fixture, input: Value) -> Value {
    each(&fx.docs("list", input)["data"], "name")
}

#[test]
fn five_tiers_shadow_in_order_and_a_target_chooses_among_them() {
    let fx = Fixture::new();
    fx.ok("docs_register_node", json!({"id": "n", "cwd": fx.at("app/deep").path("app/deep"), "profile": "p"}));
    let stores = [
        "~/nodes/n/context/memory/keepsake",
        "memory/keepsake",
        "plugins/keepsake/memory",
        "~/profiles/p/memory/keepsake",
        "~/memory/keepsake",
    ];
    for store in stores {
        fx.document(&format!("{store}/guide.md"), store);
    }
    let read = |target: Value| fx.ok("docs_retrieve", overlay(json!({"name": "keepsake/guide"}), target));
    let all = read(json!({"node": "n"}));
    assert_eq!(
        [&all["scope"], &each(&all["candidates"], "scope")],
        [&json!("node"), &json!(["project", "project", "profile", "user", "builtin"])]
    );
    assert_eq!(all["candidates"][1]["plugin"], "keepsake");
    assert_eq!(
        [
            &read(json!({}))["scope"],
            &read(json!({"profile": "p"}))["scope"],
            &read(json!({"node": "n", "store": "user"}))["scope"]
        ],
        ["user", "profile", "user"]
    );
    // The user's home holds a folder of the same name, and is no project.
    assert_eq!(read(json!({"cwd": fx.at("other").path("other")}))["scope"], "user");

    fx.ok("docs_register_node", json!({"id": "reader", "cwd": fx.path("app"), "scopes": ["memory:read"]}));
    for (target, code) in [
        (json!({"node": "n", "profile": "p"}), "invalid_request"),
        (json!({"store": "node"}), "invalid_request"),
        (json!({"store": "profile"}), "invalid_request"),
        (json!({"store": "cloud"}), "invalid_request"),
        (json!({"cwd": "app"}), "invalid_request"),
        (json!({"node": "../nodes/n"}), "invalid_request"),
        (json!({"node": "absent"}), "node_not_found"),
        (json!({"profile": "absent"}), "profile_not_found"),
        (json!({"node": "reader"}), "scope_denied"),
        (json!({"store": "builtin"}), "memory_read_only"),
    ] {
        assert_eq!(fx.fails("docs_delete", overlay(json!({"name": "keepsake/guide"}), target)), code);
    }
    fx.docs("delete", json!({"name": "keepsake/guide"}));
    assert_eq!(
        fx.docs_fails("update", json!({"name": "keepsake/guide", "rationale": "r", "body": "b"})),
        "memory_read_only"
    );
}

#[test]
fn names_follow_paths_indexes_and_the_namespace() {
    let fx = Fixture::new();
    for path in [
        "ops/INDEX.md",
        "ops/on call.md",
        "both.md",
        "both/INDEX.md",
        "cafe\u{301}.MD",
        "SKILL.md",
        ".hidden/x.md",
        "notes.txt",
    ] {
        fx.document(
            &format!("memory/{path}"),
            "See [[shop/ops]], [[ops|label]], [[gone]], `[[code]]`\n\n```sh\n[[fenced]] $(rm -rf /)\n```\n[[gone]]",
        );
    }
    fx.write(".keepsake/memory/INDEX.md", "---\nkind: knowledge\nwhen-and-why-to-read: First\nnamespace: shop\n---\n");
    assert_eq!(
        names(&fx, json!({"store": "project"})),
        json!(["shop", "shop/both", "shop/café", "shop/ops", "shop/ops/on call"])
    );
    assert_eq!(names(&fx, json!({"after": "shop/c", "limit": 1})), json!(["shop/café"]));

    let [both, ops] = ["both", "shop/ops"].map(|name| fx.docs("retrieve", json!({ "name": name })));
    assert_eq!([&both["representation"], &ops["representation"]], ["leaf-file", "directory-index"]);
    assert_eq!(
        [&both["links"], &each(&both["findings"], "rule")],
        [&json!(["shop/ops", "ops", "gone"]), &json!(["dangling-link", "name-collision"])]
    );
    assert!(both["body"].as_str().unwrap().contains("$(rm -rf /)"));
    assert_eq!(
        fx.docs("create", json!({"name": "new", "kind": "preference", "when_and_why_to_read": "w", "body": "b"}))["name"],
        "shop/new"
    );
    assert_eq!(names(&fx, json!({"kind": "preference"})), json!(["shop/new"]));
}

#[test]
fn files_are_read_as_people_save_them_and_a_broken_one_is_only_reported() {
    let fx = Fixture::new();
    let typed = "---\nKind: Knowledge\nwhen-and-why-to-read: >\n  When paying\n  twice\nshort-form: 2024\nlast-updated: 2024-01-05\nsurfaces:\n- on: boot\n  match: [a, no]\n---\n\nOne\nTwo\n";
    fx.write(".keepsake/memory/clean.md", typed);
    fx.write(".keepsake/memory/windows.md", format!("\u{feff}\r\n{}", typed.replace('\n', "\r\n")));
    fx.write(
        ".keepsake/memory/wide.md",
        format!("\u{feff}{typed}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>(),
    );
    for name in ["clean", "windows", "wide"] {
        let doc = fx.docs("retrieve", json!({ "name": name }));
        assert_eq!(
            [&doc["when_and_why_to_read"], &doc["short_form"], &doc["body"], &doc["frontmatter"]["last-updated"]],
            ["When paying twice", "2024", "One\nTwo", "2024-01-05"]
        );
        assert_eq!(doc["frontmatter"]["surfaces"], json!([{"on": "boot", "match": ["a", "no"]}]));
    }
    let long = format!("---\nkind: knowledge\n---\n{}", "word ".repeat(1001));
    for (name, text) in [
        ("a", &b"No front matter"[..]),
        ("b", b"---\nkind: [\n---\n"),
        ("c", b"---\nkind: idea\nwhen-and-why-to-read: w\n---\n"),
        ("d", b"---\n\xff"),
        ("e", long.as_bytes()),
    ] {
        fx.write(&format!(".keepsake/memory/{name}.md"), text);
    }
    assert_eq!(names(&fx, json!({"store": "project"})), json!(["clean", "e", "wide", "windows"]));
    let rules = [
        "invalid-frontmatter",
        "invalid-frontmatter",
        "invalid-kind",
        "invalid-frontmatter",
        "missing-routing",
        "long-body",
    ];
    assert_eq!(each(&fx.docs("lint", json!({}))["findings"], "rule"), json!(rules));
    assert!(fx.try_docs("retrieve", json!({"name": "c"})).unwrap_err().message().contains("kind must be"));
}

#[test]
fn ranked_search_and_grep_score_and_page_as_promised() {
    let fx = Fixture::new();
    fx.document("memory/refund.md", "Refund one\nnothing\nRefund two");
    fx.document("memory/body.md", "A REFUND");
    fx.document("~/memory/refund.md", "Refund, shadowed");
    fx.write(
        ".keepsake/memory/front.md",
        "---\nkind: preference\nwhen-and-why-to-read: On a refund\nshort-form: Refunds\n---\n",
    );
    let search = |more: Value| fx.docs("search", overlay(json!({"query": "ReFund"}), more));
    assert_eq!(each(&search(json!({}))["data"], "score"), json!([10, 8]));
    assert_eq!(each(&search(json!({"body": true, "query": "refund refund"}))["data"], "score"), json!([22, 16, 2]));
    assert_eq!(
        each(&search(json!({"body": true, "min_score": 8, "after": "refund"}))["data"], "name"),
        json!(["front"])
    );

    let first = search(json!({"grep": true, "query": "^Refund", "limit": 1}));
    let second = search(json!({"grep": true, "query": "^Refund", "after": first["data"][0]["cursor"]}));
    assert_eq!(
        [&first["has_more"], &first["data"][0]["line"], &each(&second["data"], "line"), &second["has_more"]],
        [&json!(true), &json!(1), &json!([3]), &json!(false)]
    );
    for bad in [
        json!({"query": " "}),
        json!({"grep": true, "body": true}),
        json!({"grep": true, "min_score": 1}),
        json!({"grep": true, "query": "(?=x)"}),
        json!({"grep": true, "after": "refund"}),
        json!({"after": "body"}),
        json!({"limit": 101}),
    ] {
        assert_eq!(fx.docs_fails("search", overlay(json!({"query": "refund"}), bad)), "invalid_request");
    }
}

#[test]
fn retrieval_get_and_the_brief_see_each_change_with_no_command() {
    let fx = Fixture::new();
    let path = fx.document("memory/billing/refunds.md", "Refunds last 60 days");
    let found = fx.evidence("How long do refunds last?", json!({}))[0].clone();
    assert_eq!(
        [&found["id"], &found["ref"], &found["document"]],
        ["doc:billing/refunds", "billing/refunds", "project knowledge"]
    );
    assert_eq!(found["lines"], json!({"from": 6, "to": 6}));
    assert_eq!(fx.ok("get", json!({"id": found["id"], "lines": found["lines"]}))["text"], "Refunds last 60 days\n");
    assert_eq!(fx.ok("brief", json!({}))["documents"][0]["when_and_why_to_read"], "When it comes up");

    // The same size and the same old time, as a checkout may leave it.
    let age = || fs::File::options().write(true).open(&path).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    age();
    fx.texts("refunds");
    fs::remove_file(&path).unwrap();
    fs::rename(fx.document("memory/next.md", "Refunds last 90 days"), &path).unwrap();
    fx.note("Refunds go to the card");
    fx.document("~/memory/tone.md", "Be kind about refunds");
    assert_eq!(fx.texts("refunds days")[0], "Refunds last 90 days");
    assert_eq!((fx.texts("refunds").len(), fx.at("other").texts("refunds")), (3, vec!["Be kind about refunds".into()]));
    assert_eq!(fx.evidence("refunds", json!({"selection": "sources_first"})).len(), 1);
    fs::remove_file(&path).unwrap();
    assert_eq!((fx.texts("days").len(), fx.texts("memory document kind").len()), (0, 1));

    let reader = fx.principal("reader");
    fx.grant(&reader, json!("reader"));
    assert_eq!(reader.within(&fx.space_id()).texts("refunds"), ["Refunds go to the card"]);
    assert_eq!(reader.within(&fx.space_id()).fails("get", json!({"id": "doc:tone"})), "memory_not_found");
}

#[cfg(unix)]
#[test]
fn no_name_and_no_link_reaches_outside_a_store() {
    use std::os::unix::fs::symlink;

    let fx = Fixture::new();
    let (secret, inside) =
        (fx.document("../../outside/secret.md", "Secret"), fx.document("memory/inside.md", "Inside"));
    let (outside, store) = (secret.parent().unwrap(), inside.parent().unwrap());
    for (target, link) in [(&*secret, "file.md"), (outside, "folder"), (&*inside, "alias.md"), (outside, ".history")] {
        symlink(target, store.join(link)).unwrap();
    }
    assert_eq!(names(&fx, json!({"store": "project"})), json!(["alias", "inside"]));
    assert_eq!(each(&fx.docs("lint", json!({}))["findings"], "rule"), json!(["unusable-file"]));
    let create = |name: &str| json!({"name": name, "kind": "knowledge", "when_and_why_to_read": "w", "body": "b", "store": "project"});
    for name in ["../x", "/x", "a//b", "a\\b", "c:x", ".x", "a/INDEX", "SKILL", "a\0", "file", "folder/new", "logged"] {
        assert_eq!(fx.docs_fails("create", create(name)), "invalid_request", "{name}");
    }
    fs::remove_dir_all(store).unwrap();
    symlink(outside, store).unwrap();
    assert_eq!(
        (names(&fx, json!({"store": "project"})), fx.docs_fails("create", create("new"))),
        (json!([]), "invalid_request")
    );
    assert_eq!(fx.docs_fails("lint", json!({"store": "project"})), "invalid_request");
    assert_eq!(fs::read_dir(fx.path("outside")).unwrap().count(), 1);
}
