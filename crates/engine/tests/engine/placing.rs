//! Transcripts whose folders are gone.

use serde_json::{Value, json};

use crate::fixture::{Fixture, each};
use crate::talk::{Talk, lines};

fn code(file: &str) -> String {
    (0..5).map(|number| format!("let telling_line_{number} = read(\"{file}\");\n")).collect()
}

fn talk(id: &str, folder: impl AsRef<std::path::Path>) -> Talk {
    let mut talk = Talk::new(id, folder);
    talk.user(&format!("Work on the {id} problem"));
    talk
}

/// The files of each conversation that the project has.
fn held(fx: &Fixture) -> Value {
    let sessions = fx.ok("sessions", json!({"limit": 100}))["sessions"].take();
    let by_id =
        sessions.as_array().unwrap().iter().map(|one| (one["id"].as_str().unwrap().to_owned(), one["files"].clone()));
    Value::Object(by_id.collect())
}

#[test]
fn a_path_a_commit_a_remote_or_the_edits_show_the_project_and_the_rest_is_listed() {
    let fx = Fixture::new();
    let (shop, blog) = (fx.repository("shop"), fx.repository("blog"));
    fx.git("shop", "remote add origin git@example.com:team/shop.git");
    for file in ["src/cart.rs", "src/tax.rs", "README.md"] {
        fx.write(&format!("../shop/{file}"), code(file));
    }
    fx.write("../blog/README.md", "");
    let head =
        std::process::Command::new("git").current_dir(fx.path("blog")).args(["rev-parse", "--short", "HEAD"]).output();
    let head = String::from_utf8(head.unwrap().stdout).unwrap();

    let transcripts = [
        talk("nested", fx.path("shop/.worktrees/fix")).edit("src/cart.rs", "").text(),
        talk("subfolder", fx.path("shop/removed")).edit("old.rs", "").text(),
        talk("named", "/gone/workspaces/shop/oslo").text(),
        talk("sibling", "/gone/shop-login").edit("src/cart.rs", "").edit("src/tax.rs", "").text(),
        talk("lines", "/gone/1/src").edit("cart.rs", &code("src/cart.rs")).edit("tax.rs", &code("src/tax.rs")).text(),
        talk("agreeing", "/gone/1/src").text(),
        talk("reaching", "/gone/shop").edit("/gone/shop.worktrees/fix/src/new.rs", "").text(),
        talk("blogging", fx.path("blog")).text(),
        talk("committing", "/gone/2").commit(head.trim(), "Post").text(),
        talk("readme", "/gone/3").edit("README.md", "").text(),
        talk("namesake", "/gone/other/shop").edit("a.py", "").edit("b.py", "").edit("c.py", "").text(),
        lines(&[
            json!({"type": "session_meta", "payload": {"id": "remote", "cwd": "/gone/4", "git": {"repository_url": "https://example.com/team/shop"}}}),
            json!({"type": "response_item", "payload": {"role": "user", "content": "Work on the remote"}}),
        ]),
    ];
    for (number, text) in transcripts.iter().enumerate() {
        fx.write(&format!("../history/{number}.jsonl"), text);
    }
    let request = json!({"paths": [fx.path("absent"), fx.path("history")], "by_project": true});
    let learned = shop.ok("learn", request.clone());
    let both = ["src/cart.rs", "src/tax.rs"];
    let expected = json!({"nested": ["src/cart.rs"], "subfolder": ["removed/old.rs"], "named": [], "sibling": both, "lines": both,
        "agreeing": [], "reaching": ["src/new.rs"], "remote": []});
    assert_eq!((held(&shop), held(&blog)), (expected, json!({"blogging": [], "committing": []})));
    assert_eq!(each(&learned["unplaced"], "folder"), json!(["/gone/other/shop", "/gone/3"]));
    assert_eq!(
        (
            learned["absent"].as_array().unwrap().len(),
            each(&fx.ok("spaces", json!({}))["spaces"], "name").as_array().unwrap().len()
        ),
        (1, 2)
    );

    // Once it is given a space, it stays there.
    blog.ok("learn", json!({"paths": [fx.path("history/9.jsonl")]}));
    assert_eq!(each(&shop.ok("learn", request.clone())["unplaced"], "folder"), json!(["/gone/other/shop"]));
    // So does one that was forgotten there.
    fx.write("../history/12.jsonl", talk("erased", "/gone/shop").text());
    blog.ok("learn", json!({"paths": [fx.path("history/12.jsonl")]}));
    blog.ok("forget", json!({"ids": [fx.path("history/12.jsonl")]}));
    shop.ok("learn", request);
    assert!(held(&shop).get("erased").is_none() && held(&blog).get("erased").is_none());
}
