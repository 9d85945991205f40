//! What only PostgreSQL does. `.ci/run` starts a server with TLS, and runs these too.

use std::sync::Barrier;

use keepsake_engine::{Code, Engine, Export, Import, List, Options, Remember, Result, Spaces, Target};
use serde_json::json;

use crate::database::Schema;
use crate::fixture::Fixture;

const CLOSE_OTHERS: &str = "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity
    WHERE application_name = current_setting('application_name') AND pid <> pg_backend_pid()";

fn open(url: &str) -> (Engine, tempfile::TempDir) {
    let folder = tempfile::tempdir().unwrap();
    (Engine::open(Options::postgres(url, folder.path())), folder)
}

fn remember(engine: &Engine) -> Result<()> {
    engine.call(Target::Name("team".into())).run(Remember::text("kept")).map(drop)
}

#[test]
#[ignore = "needs KEEPSAKE_TEST_POSTGRES"]
fn servers_that_start_together_migrate_once_and_share_a_space() {
    let (schema, start) = (Schema::if_asked_for().unwrap(), Barrier::new(8));
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| {
                let (engine, _folder) = open(&schema.url);
                start.wait();
                engine.prepare().unwrap();
                remember(&engine).unwrap();
            });
        }
    });
    let spaces = open(&schema.url).0.call(Target::None).run(Spaces { counts: true }).unwrap().spaces;
    assert_eq!(spaces.iter().map(|one| (one.records, one.space.generation)).collect::<Vec<_>>(), [(Some(8), 9)]);
}

#[test]
#[ignore = "needs KEEPSAKE_TEST_POSTGRES"]
fn a_newer_store_is_refused_even_by_an_open_engine() {
    let schema = Schema::if_asked_for().unwrap();
    let (engine, _folder) = open(&schema.url);
    remember(&engine).unwrap();
    schema.execute("UPDATE keepsake SET format = format + 1");
    assert_eq!(remember(&engine).unwrap_err().code(), Code::StoreTooNew);
    assert_eq!(remember(&open(&schema.url).0).unwrap_err().code(), Code::StoreTooNew);
}

#[test]
#[ignore = "needs KEEPSAKE_TEST_POSTGRES"]
fn a_pooled_connection_that_the_server_closed_is_replaced() {
    let schema = Schema::if_asked_for().unwrap();
    let (engine, _folder) = open(&schema.url);
    remember(&engine).unwrap();
    schema.execute(CLOSE_OTHERS);
    remember(&engine).unwrap();
    assert_eq!(engine.call(Target::Name("team".into())).run(List::default()).unwrap().results.len(), 2);
}

#[test]
#[ignore = "needs KEEPSAKE_TEST_POSTGRES and KEEPSAKE_TEST_POSTGRES_CERT"]
fn tls_is_used_and_verified_when_asked_for() {
    let (schema, root) = (Schema::if_asked_for().unwrap(), std::env::var("KEEPSAKE_TEST_POSTGRES_CERT").unwrap());
    for (options, is_encrypted) in [
        ("sslmode=disable", false),
        ("", true),
        ("sslmode=require", true),
        (&format!("sslmode=verify-full&sslrootcert={root}"), true),
    ] {
        let name = format!("probe{}", options.len());
        let (engine, _folder) = open(&format!("{}&{options}&application_name={name}", schema.url));
        remember(&engine).unwrap();
        schema.execute(&format!(
            "DO $$ BEGIN ASSERT (SELECT bool_and(ssl = {is_encrypted}) FROM pg_stat_ssl JOIN pg_stat_activity USING (pid)
             WHERE application_name = '{name}'); END $$"
        ));
    }
    let unknown_issuer = remember(&open(&format!("{}&sslmode=verify-full", schema.url)).0).unwrap_err();
    assert!(unknown_issuer.next().contains("sslrootcert"), "{unknown_issuer}");
}

#[test]
#[ignore = "needs KEEPSAKE_TEST_POSTGRES"]
fn a_bulk_import_does_not_scan_the_space_for_each_record() {
    const RECORDS: usize = 4000;
    let origin = crate::fixture::Fixture::sqlite();
    (0..RECORDS).for_each(|number| drop(origin.note(&format!("note {number} {}", "word ".repeat(60)))));
    let path = origin.path("export.jsonl");
    origin.call().run(Export { all: false, path: path.clone(), stream: None }).unwrap();

    let schema = Schema::if_asked_for().unwrap();
    let (engine, _folder) = open(&schema.url);
    engine.call(Target::Name("copy".into())).run(Import { path, ..Import::default() }).unwrap();
    // A connection reports its counts as it ends.
    schema.execute(CLOSE_OTHERS);
    schema.execute(&format!(
        "DO $$ BEGIN ASSERT (SELECT sum(idx_tup_read) BETWEEN {RECORDS} AND {RECORDS} * 500 FROM pg_stat_user_indexes
         WHERE schemaname = current_schema() AND relname = 'records'); END $$"
    ));
}

#[test]
fn a_url_that_does_not_work_is_explained_without_its_password() {
    let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let port = closed.local_addr().unwrap().port();
    std::thread::spawn(move || closed.incoming().for_each(drop));
    for (rest, code) in
        [("", Code::StorageBusy), ("?sslmode=maybe", Code::StorageFailed), ("?nonsense=1", Code::StorageFailed)]
    {
        let error = remember(&open(&format!("postgres://someone:hunter2@127.0.0.1:{port}/db{rest}")).0).unwrap_err();
        assert_eq!(error.code(), code, "{error}");
        assert!(!format!("{error:?}").contains("hunter2"));
    }
}

#[test]
#[ignore = "needs KEEPSAKE_TEST_POSTGRES"]
fn a_global_save_and_a_change_of_scope_never_wait_for_each_other() {
    let fx = Fixture::new();
    fx.save("Editor", "Uses tabs.", json!({"scope": "global"}));
    let id = fx.save("Port", "It is 8443.", json!({}));
    let other = fx.another();
    std::thread::scope(|scope| {
        scope.spawn(|| {
            for number in 0..100 {
                other.save(&format!("Habit{number}"), &format!("habit{number}"), json!({"scope": "global"}));
            }
        });
        // PostgreSQL ends a deadlock by failing one side.
        for scope in ["global", "project"].repeat(50) {
            fx.ok("mem_update", json!({"id": id, "scope": scope}));
        }
    });
}
