use std::fs;
use std::sync::Arc;

use keepsake_engine::{Call, GetSpace, Project, Remember, Target};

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
