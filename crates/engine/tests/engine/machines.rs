//! One person's store on two machines, and copies of a whole store.

use keepsake_engine::{Engine, Options, Spaces, Target};
use serde_json::{Value, json};

use crate::fixture::{Fixture, each};

pub fn carry(from: &Fixture, to: &Fixture) -> Value {
    let file = json!({"path": from.path("all.jsonl"), "all": true});
    from.ok("export", file.clone());
    to.ok("import", file)
}

fn clone_of(fx: &Fixture, folder: &str, remote: &str) -> Fixture {
    fx.repository(folder);
    fx.git(folder, &format!("remote add origin https://example.com/{remote}/shop.git"));
    fx.at(folder)
}

#[test]
fn two_stores_that_diverged_meet_again() {
    let (laptop, desktop) = (Fixture::new(), Fixture::new());
    let (here, there) = (clone_of(&laptop, "shop", "team"), clone_of(&desktop, "elsewhere", "team"));
    let stranger = clone_of(&laptop, "other", "others");
    let [revised, contested, erased, retracted] =
        ["port 1", "region a", "a walrus", "old news"].map(|text| here.note(text));
    stranger.note("not the same shop");
    there.note("only on the desktop");
    here.act("start", json!({"goal": "port", "task_id": "t"}));
    here.act("run", json!({"task_id": "t", "expected_version": 1}));
    laptop.ok("create_space", json!({"name": "customer"}));
    carry(&laptop, &desktop);
    assert_eq!((there.texts("desktop"), there.texts("shop")), (vec!["only on the desktop".to_owned()], vec![]));

    here.revise(&revised, "port 2");
    here.revise(&contested, "region b");
    there.revise(&contested, "region c");
    here.ok("forget", json!({"ids": [erased]}));
    here.ok("retract", json!({ "id": retracted }));
    laptop
        .call()
        .to(Target::Existing("customer".into()))
        .run(keepsake_engine::Forget { all: true, expected_generation: Some(1), ..Default::default() })
        .unwrap();
    let report = carry(&laptop, &desktop);
    assert_eq!((&report["conflicts"], &report["erased"]), (&json!([contested]), &json!(2)));
    assert_eq!((there.texts("port"), there.texts("walrus news")), (vec!["port 2".to_owned()], vec![]));
    assert_eq!(each(&there.act("resume", json!({"task_id": "t"}))["premises"], "state"), json!(["changed"]));
    assert!(!desktop.ok("spaces", json!({})).to_string().contains("customer"));

    carry(&desktop, &laptop);
    for side in [&here, &there] {
        let sides = side.evidence("region", json!({}));
        assert!(
            sides.len() == 2 && sides.iter().all(|one| one["contradicted_by"].as_array().unwrap().len() == 1),
            "{sides:?}"
        );
    }
    assert_eq!(here.texts("desktop"), ["only on the desktop"]);
    let before = desktop.ok("spaces", json!({}));
    carry(&laptop, &desktop);
    assert_eq!(desktop.ok("spaces", json!({})), before);
}

#[test]
fn a_store_export_that_is_cut_short_imports_nothing() {
    let (from, to) = (Fixture::new(), Fixture::new());
    from.note("one");
    from.act("start", json!({"goal": "two"}));
    from.ok("export", json!({"path": from.path("all"), "all": true}));
    let whole = std::fs::read_to_string(from.path("all")).unwrap();
    for (end, _) in whole.trim_end().match_indices('\n') {
        assert_eq!(to.fails("import", json!({"path": to.write("cut", &whole[..end])})), "invalid_file");
    }
    assert_eq!(to.ok("spaces", json!({}))["spaces"], json!([]));
}

#[test]
fn a_copy_is_whole_and_never_reuses_a_number() {
    let (from, to) = (Fixture::sqlite(), Fixture::new());
    let note = from.note("a\0b");
    from.principal("agent").note("theirs");
    let last = from.save("Last", "erased soon", json!({}));
    from.ok("mem_delete", json!({"id": last, "hard_delete": true}));
    let copied = from.engine.copy_to(to.options(), &|_| {}).unwrap();
    assert_eq!(from.engine.copy_to(to.options(), &|_| {}).unwrap_err().code().as_str(), "import_not_empty");
    assert_eq!(
        (to.at(from.path("app").to_str().unwrap()).get(&note), to.engine.credentials().unwrap().len()),
        (from.get(&note), 1)
    );

    let backed_up = to.engine.back_up(&to.path("backup.db"), &|_| {}).unwrap();
    assert_eq!(json!(backed_up), json!(copied));
    assert!(to.save("Next", "new", json!({})).as_i64() > last.as_i64());
    let restored = Engine::open(Options::sqlite(to.path("backup.db")));
    assert_eq!(json!(restored.call(Target::None).run(Spaces::default()).unwrap()), from.ok("spaces", json!({})));
}

#[test]
fn a_copy_and_its_original_stay_apart_on_both_machines() {
    let (laptop, desktop) = (Fixture::new(), Fixture::new());
    let id = laptop.note("walrus");
    let import = keepsake_engine::Import { path: laptop.write("one.jsonl", laptop.exported()), ..Default::default() };
    laptop.call().to(Target::Name("copy".into())).run(import).unwrap();
    assert_eq!(carry(&laptop, &desktop)["space"], "app, copy");
    desktop
        .call()
        .to(Target::Existing("app".into()))
        .run(keepsake_engine::Forget { ids: vec![id], ..Default::default() })
        .unwrap();
    assert_eq!(carry(&desktop, &laptop)["space"], "app, copy");
    let in_copy =
        laptop.call().to(Target::Existing("copy".into())).run(keepsake_engine::Retrieve::relevant("walrus")).unwrap();
    assert_eq!((laptop.texts("walrus").len(), in_copy.evidence.len()), (0, 1));
}

#[test]
fn a_retraction_that_was_undone_does_not_come_back() {
    let (laptop, desktop) = (Fixture::new(), Fixture::new());
    let (here, there) = (clone_of(&laptop, "shop", "team"), clone_of(&desktop, "shop", "team"));
    let [revised, restored] = ["port 1", "region a"].map(|text| here.note(text));
    carry(&laptop, &desktop);
    for operation in ["retract", "restore"] {
        [&laptop, &desktop].iter().for_each(|machine| machine.advance(1000));
        for id in [&revised, &restored] {
            here.ok(operation, json!({ "id": id }));
        }
        desktop.advance(5000);
        carry(&laptop, &desktop);
    }
    here.revise(&revised, "port 2");
    carry(&laptop, &desktop);
    carry(&desktop, &laptop);
    assert_eq!([here.texts("port"), there.texts("port"), here.texts("region")], [["port 2"], ["port 2"], ["region a"]]);
}

fn sync(a: &Fixture, b: &Fixture) {
    carry(a, b);
    carry(b, a);
}

#[test]
fn one_key_made_on_both_becomes_one_note_with_its_conflict_marked() {
    let (a, b) = (Fixture::new(), Fixture::new());
    a.ok("remember", json!({"content": "Staging on 8080", "key": "port"}));
    b.ok("remember", json!({"content": "Staging on 8443", "key": "port"}));
    sync(&a, &b);
    assert_eq!(a.get("port")["id"], b.get("port")["id"]);
    assert!([&a, &b].iter().all(|side| side.get("port")["contradicted_by"].as_array().unwrap().len() == 1));
    b.ok("remember", json!({"content": "Staging on 9000", "key": "port"}));
    sync(&b, &a);
    assert_eq!([a.texts("staging"), b.texts("staging")], [["Staging on 9000"]; 2]);
    a.ok("forget", json!({"ids": ["port"]}));
    assert!(!a.exported().contains("Staging"));
}

#[test]
fn adding_a_file_that_came_from_the_other_machine_changes_nothing() {
    let (a, b) = (Fixture::new(), Fixture::new());
    for text in ["limit 10", "limit 20"] {
        for side in [&a, &b] {
            side.write("f.md", text);
        }
        a.add("f.md");
        let note = a.id("remember", json!({"content": "Stay under it", "source_ids": [a.get("f.md")["id"]]}));
        carry(&a, &b);
        assert_eq!(b.add("f.md")["files_unchanged"], 1);
        carry(&b, &a);
        assert_eq!(a.get(&note)["freshness"], "current");
    }
}

#[test]
fn a_forgotten_file_stays_out_on_the_other_machine() {
    let (a, b) = (Fixture::new(), Fixture::new());
    for (side, text) in [(&a, "heron one"), (&b, "heron two")] {
        side.write("d/f.md", text);
        side.add("d");
    }
    sync(&a, &b);
    a.ok("forget", json!({"ids": ["d/f.md"]}));
    sync(&b, &a);
    for side in [&a, &b] {
        assert_eq!(side.add("d")["skipped"]["forgotten"], json!(["d/f.md"]));
        assert!(!side.exported().contains("heron"));
    }
}

#[test]
fn an_empty_store_never_replaces_a_full_export() {
    let (full, empty) = (Fixture::new(), Fixture::new());
    full.note("precious");
    let file = json!({"path": full.path("all.jsonl"), "all": true});
    full.ok("export", file.clone());
    assert_eq!(empty.fails("export", file.clone()), "already_exists");
    empty.ok("create_space", json!({"name": "bare"}));
    assert_eq!(empty.fails("export", file.clone()), "already_exists");
    empty.ok("forget", json!({"ids": [empty.note("a trial")]}));
    assert_eq!(empty.fails("export", file), "already_exists");
    assert!(std::fs::read_to_string(full.path("all.jsonl")).unwrap().contains("precious"));
}

#[test]
fn a_change_of_scope_does_not_erase_what_the_other_machine_did_meanwhile() {
    for is_mover_first in [true, false] {
        let (a, b) = (Fixture::new(), Fixture::new());
        let numbers = ["heron", "otter", "stoat"].map(|word| a.save(word, &format!("{word} one"), json!({})));
        carry(&a, &b);
        let [edited, relied_on] = ["heron", "otter"].map(|word| b.evidence(word, json!({}))[0]["id"].clone());
        b.revise(edited.as_str().unwrap(), "heron two");
        b.ok("remember", json!({"content": "A conclusion", "depends_on": [relied_on]}));
        for id in numbers {
            a.ok("mem_update", json!({"id": id, "scope": "global"}));
        }
        if is_mover_first {
            sync(&a, &b)
        } else {
            sync(&b, &a)
        }
        carry(&b, &a);
        for side in [&a, &b] {
            let project = side.exported();
            assert!(project.contains("heron two") && project.contains("A conclusion") && !project.contains("stoat"));
        }
    }
}

#[test]
fn forgetting_an_id_spares_another_machines_note_of_that_id() {
    for is_forgetter_first in [true, false] {
        let (a, b) = (Fixture::new(), Fixture::new());
        a.note("shared");
        sync(&a, &b);
        a.ok("remember", json!({"id": "todo", "content": "Feed the heron"}));
        b.ok("remember", json!({"id": "todo", "content": "Wash the otter"}));
        a.ok("forget", json!({"ids": ["todo"]}));
        if is_forgetter_first {
            sync(&a, &b)
        } else {
            sync(&b, &a)
        }
        assert_eq!([&a, &b].map(|side| side.texts("heron otter")), [["Wash the otter"]; 2]);
    }
}

#[test]
fn a_merge_travels_and_so_does_what_is_forgotten_after_it() {
    let (a, b) = (Fixture::new(), Fixture::new());
    let (old_here, old_there) = (clone_of(&a, "shop", "team"), clone_of(&b, "shop", "team"));
    let erased = old_here.note("heron");
    old_here.act("start", json!({"goal": "port", "task_id": "t"}));
    a.note("otter");
    sync(&a, &b);
    old_there.note("stoat");
    b.note("a note that binds its folder");
    a.ok("merge_space", json!({"from": "shop"}));
    a.ok("forget", json!({"ids": [erased]}));
    sync(&a, &b);
    for side in [&a, &b, &old_there] {
        assert_eq!(["heron", "otter", "stoat"].map(|word| side.texts(word).len()), [0, 1, 1]);
        assert_eq!(side.act("tasks", json!({}))["tasks"].as_array().unwrap().len(), 1);
    }
}

#[test]
fn a_space_that_is_forgotten_goes_on_the_other_machine_although_a_copy_remains() {
    let (a, b) = (Fixture::new(), Fixture::new());
    a.note("walrus");
    let import = keepsake_engine::Import { path: a.write("one.jsonl", a.exported()), ..Default::default() };
    a.call().to(Target::Name("copy".into())).run(import).unwrap();
    a.note("heron");
    sync(&a, &b);
    let generation = a.ok("forget", json!({"all": true, "dry_run": true}))["seq"].clone();
    a.ok("forget", json!({"all": true, "expected_generation": generation}));
    sync(&b, &a);
    carry(&b, &a);
    assert!(!std::fs::read_to_string(b.path("all.jsonl")).unwrap().contains("heron"));
}

#[test]
fn two_tasks_of_one_id_are_both_kept() {
    let (a, b) = (Fixture::new(), Fixture::new());
    for (side, goal) in [(&a, "Feed the heron"), (&b, "Wash the otter")] {
        side.note(goal);
        side.act("start", json!({"goal": goal, "task_id": "t"}));
    }
    sync(&a, &b);
    sync(&a, &b);
    for side in [&a, &b] {
        let tasks = side.act("tasks", json!({}))["tasks"].as_array().unwrap().clone();
        let goals = tasks.iter().map(|task| side.act("resume", json!({"task_id": task["task_id"]}))["goal"].clone());
        let mut goals: Vec<String> = goals.map(|goal| goal.as_str().unwrap().to_owned()).collect();
        goals.sort();
        assert_eq!(goals, ["Feed the heron", "Wash the otter"]);
    }
}

#[test]
fn a_winner_that_rests_on_its_loser_at_one_remove_arrives_current() {
    let (a, b) = (Fixture::new(), Fixture::new());
    let loser = a.note("The port is 80");
    let between = a.id("remember", json!({"content": "It needs root", "depends_on": [loser]}));
    let winner = a.id("remember", json!({"content": "The port is 8080", "depends_on": [between]}));
    carry(&a, &b);
    a.ok("graph_contradict", json!({"a": winner, "b": loser}));
    a.ok("graph_resolve", json!({"winner": winner, "loser": loser}));
    a.revise(&winner, "The port is 8081");
    carry(&a, &b);
    assert_eq!([&a, &b].map(|side| side.get(&winner)["freshness"].clone()), ["current"; 2]);
}
