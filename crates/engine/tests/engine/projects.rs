use std::fs;
use std::sync::Arc;

use keepsake_engine::{Call, GetSpace, LinkSpace, Project, Remember, Target};
use serde_json::json;

use crate::fixture::Fixture;

fn within<'a>(fx: &'a Fixture, folder: &str) -> Call<'a> {
    fs::create_dir_all(fx.path(folder)).unwrap();
    fx.engine.call(Target::Project(Arc::new(Project::at(&fx.path(folder)).unwrap())))
}

fn space_read(fx: &Fixture, folder: &str) -> Option<String> {
    within(fx, folder).run(GetSpace::default()).ok().map(|found| found.space.name)
}

fn space_written(fx: &Fixture, folder: &str) -> String {
    within(fx, folder).run(Remember::text("note")).unwrap();
    space_read(fx, folder).unwrap()
}

#[test]
fn worktrees_clones_and_moved_folders_find_their_project() {
    let fx = Fixture::new();
    fx.repository("one/Shop");
    assert_eq!(space_written(&fx, "one/Shop/src/deep"), "shop");
    fx.git("one/Shop", "worktree add ../feature");
    fx.git("two", "clone ../one/Shop copy");
    for folder in ["one/feature", "two/copy", "one", "two"] {
        assert_eq!(space_read(&fx, folder).as_deref(), Some("shop"), "{folder}");
    }
    fs::rename(fx.path("one/Shop"), fx.path("renamed")).unwrap();
    assert_eq!(space_read(&fx, "renamed").as_deref(), Some("shop"));
}

#[test]
fn unrelated_projects_of_one_name_stay_apart() {
    let fx = Fixture::new();
    fx.repository("a/api");
    fx.repository("b/api");
    assert_eq!(
        [space_written(&fx, "a/api"), space_written(&fx, "b/api"), space_written(&fx, "c/api")],
        ["api", "api-2", "api-3"]
    );
    fs::rename(fx.path("c"), fx.path("d")).unwrap();
    assert_eq!(space_read(&fx, "d/api").as_deref(), Some("api-3"));

    // A repository may suggest a name, but that does not let it into another's space.
    fx.repository("intruder");
    fs::create_dir(fx.path("intruder/.engram")).unwrap();
    fs::write(fx.path("intruder/.engram/config.json"), "\u{feff}{\"project_name\": \" API \"}").unwrap();
    assert_eq!(space_written(&fx, "intruder"), "api-4");
}

#[test]
fn a_remote_names_the_project_and_tells_copies_of_a_template_apart() {
    let fx = Fixture::new();
    fx.repository("template");
    for (folder, url) in [
        ("x", "git@example.com:team/Billing.git"),
        ("y", "https://example.com/team/mail"),
        ("z", "https://example.com/team/billing"),
    ] {
        fx.git("", &format!("clone template {folder}"));
        fx.git(folder, &format!("remote set-url origin {url}"));
    }
    assert_eq!(["x", "y", "z"].map(|folder| space_written(&fx, folder)), ["billing", "mail", "billing"]);
    assert_eq!(
        Project::at(&fx.path("")).unwrap_err().message(),
        "this folder holds several projects: template, x, y, z"
    );
}

#[test]
fn a_plain_folder_keeps_its_space_when_it_becomes_a_repository() {
    let fx = Fixture::new();
    assert_eq!(space_written(&fx, "notes"), "notes");
    fx.repository("notes");
    assert_eq!(space_written(&fx, "notes"), "notes");
    fx.git("", "clone notes elsewhere");
    assert_eq!(space_read(&fx, "elsewhere").as_deref(), Some("notes"));
}

#[test]
fn a_clone_finds_the_space_of_a_folder_that_has_not_written_as_a_repository() {
    let fx = Fixture::new();
    assert_eq!(space_written(&fx, "notes"), "notes");
    fx.repository("notes");
    fx.git("", "clone notes elsewhere");
    assert_eq!(space_written(&fx, "elsewhere"), "notes");
    assert_eq!(space_read(&fx, "notes").as_deref(), Some("notes"));
}

#[test]
fn a_shallow_clone_is_known_by_its_address() {
    let fx = Fixture::new();
    fx.repository("seed");
    fx.git("seed", "commit --allow-empty -m second");
    clone_as(&fx, "seed", "first", "https://code.example.com/team/mill.git");
    clone_as(&fx, "--no-local --depth 1 seed", "shallow", "office:team/mill");
    assert_eq!([space_written(&fx, "first"), space_written(&fx, "shallow")], ["mill"; 2]);
}

fn clone_as(fx: &Fixture, origin: &str, folder: &str, url: &str) {
    fx.git("", &format!("clone {origin} {folder}"));
    fx.git(folder, &format!("remote set-url origin {url}"));
}

#[test]
fn other_addresses_of_a_repository_find_its_space_and_forks_do_not() {
    let fx = Fixture::new();
    fx.repository("seed");
    fx.repository("stranger");
    clone_as(&fx, "seed", "first", "https://code.example.com/team/mill.git");
    assert_eq!(space_written(&fx, "first"), "mill");
    for (number, (origin, url, is_same)) in [
        ("seed", "office:team/mill", true),
        ("seed", "ssh://git@gate.example.net:2222/team/mill.git", true),
        ("seed", "https://code.example.com/scm/team/mill.git", true),
        // A shallow clone has another root.
        ("stranger", "git@code.example.com-work:team/mill.git", true),
        ("stranger", "office:team/mill", false),
        ("stranger", "https://example.org/team/mill", false),
        ("seed", "https://code.example.com/me/mill.git", false),
    ]
    .into_iter()
    .enumerate()
    {
        let folder = format!("clone{number}");
        clone_as(&fx, origin, &folder, url);
        assert_eq!(space_read(&fx, &folder).is_some(), is_same, "{url}");
    }
}

#[test]
fn two_machines_match_a_repository_by_either_address() {
    let (here, there) = (Fixture::new(), Fixture::new());
    for (fx, url) in
        [(&here, "https://team.visualstudio.com/web/_git/mill"), (&there, "git@ssh.dev.azure.com:v3/team/web/mill")]
    {
        fx.repository("app");
        fx.git("app", &format!("remote add origin {url}"));
        fx.at("app").note(url);
    }
    here.ok("export", json!({"path": here.path("all.jsonl"), "all": true}));
    there.ok("import", json!({"path": here.path("all.jsonl")}));
    assert_eq!(there.at("app").texts("mill").len(), 2);
}

#[test]
fn a_folder_keeps_its_space_through_init_commit_and_a_remote_of_another_name() {
    for writes_between in [false, true] {
        let fx = Fixture::new();
        let started_early = fx.at("draft");
        assert_eq!(space_written(&fx, "draft"), "draft");
        for step in ["init", "commit --allow-empty -m first", "remote add origin git@example.com:me/mill.git"] {
            fx.git("draft", step);
            let found = if writes_between { Some(space_written(&fx, "draft")) } else { space_read(&fx, "draft") };
            assert_eq!(found.as_deref(), Some("draft"), "{step}");
        }
        assert_eq!(space_written(&fx, "draft"), "draft");
        assert_eq!(started_early.ok("space", json!({}))["name"], "draft");

        clone_as(&fx, "draft", "copy", "https://example.com/me/mill");
        clone_as(&fx, "draft", "fork", "https://example.com/you/other");
        assert_eq!([space_read(&fx, "copy"), space_read(&fx, "fork")], [Some("draft".into()), None]);

        fs::rename(fx.path("draft"), fx.path("gone")).unwrap();
        fx.git("draft", "init");
        assert_eq!(space_read(&fx, "draft"), None);
    }
}

#[test]
fn an_agent_that_started_before_init_shares_the_repositorys_space() {
    let fx = Fixture::new();
    let early = fx.at("draft");
    fx.repository("draft").note("The kiln is hot");
    early.note("The kiln is large");
    assert_eq!(fx.at("draft").texts("kiln").len(), 2);
}

#[test]
fn a_bare_repository_is_one_project_named_after_itself() {
    for (bare, home, name) in [("mill/.bare", "mill", "mill"), ("Kiln.git", "Kiln.git", "kiln")] {
        let fx = Fixture::new();
        fx.repository("seed");
        fx.git("", &format!("clone --bare seed {bare}"));
        fx.git(bare, "remote remove origin");
        fx.git(bare, "worktree add ../one");
        fx.git(bare, "worktree add ../two");
        let [one, two] = ["one", "two"].map(|worktree| format!("{bare}/../{worktree}"));
        fx.git(&one, "sparse-checkout set nothing");
        assert_eq!(space_written(&fx, &one), name);
        for folder in [&two, bare] {
            assert_eq!(space_read(&fx, folder).as_deref(), Some(name));
        }
        assert!(Project::at(&fx.path(&two)).unwrap().home().ends_with(home));
    }
}

#[test]
fn a_binding_of_a_bare_repositorys_single_worktree_still_holds() {
    let fx = Fixture::new();
    fx.repository("seed");
    fx.git("", "clone --bare seed mill.git");
    fx.git("mill.git", "worktree add ../main");
    // While it is not bare, a worktree is bound by its own folder.
    fx.git("mill.git", "config core.bare false");
    assert_eq!(space_written(&fx, "main"), "seed");
    let other = fx.id("create_space", json!({"name": "other"}));
    within(&fx, "seed").to(Target::Existing(other.clone())).run(LinkSpace {}).unwrap();
    fx.git("mill.git", "remote remove origin");
    fx.git("mill.git", "config core.bare true");
    assert_eq!(space_written(&fx, "main"), "seed");

    within(&fx, "main").to(Target::Existing(other)).run(LinkSpace {}).unwrap();
    assert_eq!(space_read(&fx, "main").as_deref(), Some("other"));
}

#[test]
fn a_reserved_name_is_no_projects() {
    let fx = Fixture::new();
    fx.id("remember", json!({"content": "Commits are signed", "global": true}));
    for (folder, name) in [("a", "@global"), ("b", " @GLOBAL\t"), ("c", "Marina.Tasks:x")] {
        fx.write(&format!("../{folder}/.engram/config.json"), json!({ "project_name": name }).to_string());
        assert_eq!(space_written(&fx, folder), folder);
    }
    fx.repository("d");
    fx.git("d", "remote add origin https://example.com/me/@Global.git");
    assert_eq!([space_written(&fx, "d"), space_written(&fx, "@global")], ["d", "default"]);
    assert_eq!(fx.texts("note"), [] as [&str; 0]);
}

#[test]
fn an_empty_space_names_its_likely_sibling() {
    let fx = Fixture::new();
    let sibling = |folder: &str| {
        fx.at(folder).ok("retrieve", json!({"task": "note"}))["diagnostics"]["searched"]["sibling"]["name"].clone()
    };
    fx.repository("seed");
    clone_as(&fx, "seed", "first", "https://example.com/team/mill");
    clone_as(&fx, "seed", "fork", "https://example.com/me/quern");
    for folder in ["first", "letters", "plans/garden"] {
        space_written(&fx, folder);
    }
    fx.repository("plans");
    let found = ["fork", "letters/old", "Mill_2", "plans", "unrelated", "first"].map(sibling);
    assert_eq!(json!(found), json!(["mill", "letters", "mill", "garden", null, null]));
    assert!(fx.at("fork").says("mem_search", json!({"query": "note"})).contains("keepsake spaces link "));
}
