use std::fs;
use std::process::Command;
use std::sync::Arc;

use keepsake_engine::{Call, GetSpace, Project, Remember, Target};

use crate::fixture::Fixture;

fn git(fx: &Fixture, folder: &str, arguments: &str) {
    fs::create_dir_all(fx.path(folder)).unwrap();
    let mut git = Command::new("git");
    git.env("GIT_CONFIG_GLOBAL", fx.path("none")).env("GIT_CONFIG_NOSYSTEM", "1").current_dir(fx.path(folder));
    let output = git
        .args(["-c", "user.name=test", "-c", "user.email=test@example.com"])
        .args(arguments.split(' '))
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
}

fn repository(fx: &Fixture, folder: &str) {
    git(fx, folder, "init");
    git(fx, folder, &format!("commit --allow-empty -m {folder}"));
}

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
    repository(&fx, "one/Shop");
    assert_eq!(space_written(&fx, "one/Shop/src/deep"), "shop");
    git(&fx, "one/Shop", "worktree add ../feature");
    git(&fx, "two", "clone ../one/Shop copy");
    for folder in ["one/feature", "two/copy", "one", "two"] {
        assert_eq!(space_read(&fx, folder).as_deref(), Some("shop"), "{folder}");
    }
    fs::rename(fx.path("one/Shop"), fx.path("renamed")).unwrap();
    assert_eq!(space_read(&fx, "renamed").as_deref(), Some("shop"));
}

#[test]
fn unrelated_projects_of_one_name_stay_apart() {
    let fx = Fixture::new();
    repository(&fx, "a/api");
    repository(&fx, "b/api");
    assert_eq!(
        [space_written(&fx, "a/api"), space_written(&fx, "b/api"), space_written(&fx, "c/api")],
        ["api", "api-2", "api-3"]
    );
    fs::rename(fx.path("c"), fx.path("d")).unwrap();
    assert_eq!(space_read(&fx, "d/api").as_deref(), Some("api-3"));

    // A repository may suggest a name, but that does not let it into another's space.
    repository(&fx, "intruder");
    fs::create_dir(fx.path("intruder/.engram")).unwrap();
    fs::write(fx.path("intruder/.engram/config.json"), "\u{feff}{\"project_name\": \" API \"}").unwrap();
    assert_eq!(space_written(&fx, "intruder"), "api-4");
}

#[test]
fn a_remote_names_the_project_and_tells_copies_of_a_template_apart() {
    let fx = Fixture::new();
    repository(&fx, "template");
    for (folder, url) in [
        ("x", "git@example.com:team/Billing.git"),
        ("y", "https://example.com/team/mail"),
        ("z", "https://example.com/team/billing"),
    ] {
        git(&fx, "", &format!("clone template {folder}"));
        git(&fx, folder, &format!("remote set-url origin {url}"));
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
    repository(&fx, "notes");
    assert_eq!(space_written(&fx, "notes"), "notes");
    git(&fx, "", "clone notes elsewhere");
    assert_eq!(space_read(&fx, "elsewhere").as_deref(), Some("notes"));
}
