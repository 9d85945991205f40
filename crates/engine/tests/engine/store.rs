use std::fs;

use serde_json::json;

use crate::fixture::Fixture;

#[test]
fn a_store_that_is_not_ours_to_change_is_refused_untouched() {
    // A SQLite header has the user version at byte 60 and the application id at byte 68.
    for (offset, code) in [(63, "store_too_new"), (71, "store_damaged"), (0, "store_damaged")] {
        let fx = Fixture::sqlite();
        fx.note("kept");
        let fx = fx.restart();
        let path = fx.path("data/keepsake.db");
        let mut bytes = fs::read(&path).unwrap();
        bytes[offset] += 1;
        fs::write(&path, &bytes).unwrap();

        assert_eq!(fx.fails("retrieve", json!({"task": "kept"})), code);
        assert_eq!(fx.fails("remember", json!({"content": "new"})), code);
        assert_eq!(fs::read(&path).unwrap(), bytes);
    }
}

#[test]
fn threads_see_their_own_writes_and_one_writer_wins_a_version() {
    let fx = Fixture::new();
    let shared = fx.note("shared");
    let wins = std::thread::scope(|scope| {
        let workers = [0, 1, 2, 3].map(|worker| {
            let (fx, shared) = (&fx, &shared);
            scope.spawn(move || {
                for round in 0..50 {
                    let word = format!("w{worker}r{round}");
                    fx.note(&word);
                    assert_eq!(fx.texts(&word), [word]);
                }
                fx.try_with_key("revise", json!({"id": shared, "expected_version": 1, "content": "mine"}), None).is_ok()
            })
        });
        workers.map(|worker| worker.join().unwrap())
    });
    assert_eq!(wins.iter().filter(|won| **won).count(), 1);
    assert_eq!(fx.ok("space", json!({}))["generation"], 203, "events are gapless");
}

#[cfg(unix)]
#[test]
fn only_the_owner_can_read_a_new_store() {
    use std::os::unix::fs::PermissionsExt;
    let fx = Fixture::sqlite();
    fx.write("a.md", "text");
    fx.add("a.md");
    for path in ["data", "data/keepsake.db", "data/keepsake.db-wal", "data/keepsake.db-index"] {
        assert_eq!(fs::metadata(fx.path(path)).unwrap().permissions().mode() & 0o077, 0, "{path}");
    }
}
