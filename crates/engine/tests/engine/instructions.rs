//! Paths that instruction files name.

use serde_json::json;

use crate::fixture::Fixture;

fn missing(fx: &Fixture) -> Vec<String> {
    let found = fx.ok("learn_check_instructions", json!({}))["missing"].take();
    let line = |one: &serde_json::Value| format!("{}:{} {}", one["file"], one["line"], one["path"]).replace('"', "");
    found.as_array().unwrap().iter().map(line).collect()
}

#[test]
fn only_paths_that_were_or_should_be_there_are_listed() {
    let fx = Fixture::new().repository("app");
    for path in
        ["cmd/shop/cli/main.go", "cmd/shop/cli/commands/help.go", "docs/old.md", "docs/new.md", "web/a.js", "dist/a.js"]
    {
        fx.write(path, "x");
    }
    let instructions = [
        "\u{feff}# In `cmd/`",
        "- `shop/cli` has `cli/main.go:10`, and `shop/cli/commands` the commands",
        "Read [this](docs/old.md#top) and docs/new.md, on `origin/main` and/or https://example.com/docs/old.md.",
        "The guide is `docs/guide.md`. Bundles go to `dist/a.js`, and runs to `docs/<id>/run.json`.",
        "Name it, for example, `docs/topic.md`. `/etc/shop/cli.toml` and `~/.shop/key` are the machine's.",
    ];
    fx.write("AGENTS.md", instructions.join("\r\n"));
    fx.write(
        "web/CLAUDE.md",
        "Start at `./a.js`, which is imported as `web/a`.\n`docs/old.md` was removed.\nSee `web/b.js`.",
    );
    fx.git("app", "add .");
    fx.git("app", "commit -m all");
    assert_eq!(missing(&fx), ["AGENTS.md:4 docs/guide.md", "web/CLAUDE.md:3 web/b.js"]);

    fx.write(".gitignore", "dist/\n/shop\n");
    fx.git("app", "rm -r cmd/shop/cli/commands dist");
    fx.git("app", "commit -m less");
    std::fs::remove_file(fx.path("app/docs/old.md")).unwrap();
    assert_eq!(
        missing(&fx)[..3],
        ["AGENTS.md:2 shop/cli/commands", "AGENTS.md:3 docs/old.md", "AGENTS.md:4 docs/guide.md"]
    );
    assert_eq!(missing(&fx).len(), 4);

    let other = fx.ok("create_space", json!({"name": "other"}))["id"].take();
    let call = fx.call().to(keepsake_engine::Target::Existing(other.as_str().unwrap().into()));
    assert!(call.run(keepsake_engine::LearnCheckInstructions::default()).unwrap().missing.is_empty());
}
