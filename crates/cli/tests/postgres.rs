//! PostgreSQL as it is really run: behind a pooler, with standbys, and with the certificates that its manual has users make.

use std::net::TcpListener;
use std::process::Command;
use std::time::Duration;

use serde_json::json;

use crate::cluster::{Cluster, free_port, url_of};
use crate::sandbox::Sandbox;
use crate::server::{Client, Server};
use crate::servers::{beside, eventually, write_through};

fn serve(url: &str) -> (Server, Client) {
    let sandbox = Sandbox::sqlite();
    sandbox.write("../.keepsake/config.toml", &format!("db = \"{url}\"\n"));
    let server = Server::start_in(sandbox, &[]);
    let client = server.client("dev", &[]);
    (server, client)
}

fn write(client: &Client) -> (u16, String) {
    let reply = client.send("POST", "S/records", &json!({"content": "Staging listens on port 8443."}));
    (reply.status, reply.refusal().1.to_owned())
}

#[test]
#[ignore = "needs PostgreSQL's programs: run it under .ci/with-postgres"]
fn a_restart_loses_no_acknowledged_write() {
    let cluster = Cluster::start("");
    write_through(&cluster.url(), |_| drop(cluster.run("pg_ctl -s -w -D data -l data.log -m immediate restart")));
}

#[test]
#[ignore = "needs PostgreSQL's programs: run it under .ci/with-postgres"]
fn a_transaction_pooler_needs_no_setting_and_its_other_clients_are_left_alone() {
    let cluster = Cluster::start("");
    let port = cluster.pooler();
    cluster.sql(port, "CREATE SCHEMA memory");
    let url = format!("{}?options=-c%20search_path%3Dmemory", url_of(port));
    let sandbox = Sandbox::sqlite();
    sandbox.write("talk.jsonl", "{\"text\": \"the walrus \\u0000 has a port\"}");
    for command in [&["remember", "Staging listens on port 8443."][..], &["add", "talk.jsonl"], &["backup", "b.db"]] {
        sandbox.stdout(&[&["--db", &url], command].concat());
    }
    assert_eq!(sandbox.json(&["--db", &url, "retrieve", "port"])["evidence"].as_array().unwrap().len(), 2);
    write_through(&url, |_| {});
    let stranger = url.replace("keepsake@", "nobody@");
    assert!(sandbox.session(&["--db", &stranger, "spaces"]).contains("storage_failed"));

    let traces = "SELECT (SELECT count(*) FROM pg_settings WHERE source = 'session' AND name <> 'application_name'),
        (SELECT count(*) FROM pg_prepared_statements), (SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'),
        (SELECT count(*) FROM pg_tables WHERE schemaname = 'public')";
    assert_eq!([(); 4].map(|()| cluster.sql(port, traces)), ["0|0|0|0"; 4]);
}

#[test]
#[ignore = "needs PostgreSQL's programs: run it under .ci/with-postgres"]
fn promoting_a_synchronous_standby_under_load_loses_no_acknowledged_write() {
    let (cluster, standby) = (Cluster::start(""), free_port());
    cluster.run(&format!("pg_basebackup -d {} -D standby -R -c fast --no-sync", cluster.url()));
    cluster.serve("standby", standby);
    cluster.sql(cluster.port, "ALTER SYSTEM SET synchronous_standby_names = '*'");
    cluster.sql(cluster.port, "SELECT pg_reload_conf()");
    eventually("it is synchronous", || {
        cluster.sql(cluster.port, "SELECT sync_state FROM pg_stat_replication") == "sync"
    });

    // The standby comes first, so the primary must be looked for.
    let url = format!("postgres://keepsake@127.0.0.1:{standby},127.0.0.1:{}/postgres", cluster.port);
    write_through(&url, |_| {
        cluster.run("pg_ctl -s -w -D data -m immediate stop; sleep 1; pg_ctl -s -w -D standby promote");
    });
}

#[test]
#[ignore = "needs PostgreSQL's programs: run it under .ci/with-postgres"]
fn a_database_that_has_become_read_only_is_not_ready_until_it_takes_writes_again() {
    let cluster = Cluster::start("");
    let (_server, client) = serve(&cluster.url());
    assert_eq!(write(&client).0, 201);
    let set_read_only = |value: &str| {
        cluster.sql(cluster.port, &format!("ALTER SYSTEM SET default_transaction_read_only = {value}"));
        cluster.sql(cluster.port, "SELECT pg_reload_conf()");
    };
    set_read_only("on");
    eventually("it is not ready", || client.get("/ready").refusal() == (503, "storage_read_only"));
    assert_eq!(write(&client), (503, "storage_read_only".into()));
    assert_eq!(client.post("S/retrieve", json!({"task": "staging"}))["status"], "evidence");
    let kept = "SELECT count(*) FROM pg_stat_activity WHERE application_name = 'keepsake'";
    eventually("its connections are dropped", || cluster.sql(cluster.port, kept) == "0");

    set_read_only("off");
    eventually("it is ready", || client.get("/ready").status == 200);
    assert_eq!(write(&client).0, 201);
}

#[test]
#[ignore = "needs PostgreSQL's programs: run it under .ci/with-postgres"]
fn a_database_in_another_encoding_is_refused_by_name() {
    let cluster = Cluster::start("");
    cluster.sql(cluster.port, "CREATE DATABASE postgres_latin ENCODING 'LATIN1' TEMPLATE template0");
    let shown = Sandbox::sqlite().session(&["--db", &format!("{}_latin", cluster.url()), "remember", "plain"]);
    assert!(shown.contains("ENCODING 'UTF8'"), "{shown}");
}

#[test]
fn libpqs_other_form_of_address_is_not_taken_for_a_file() {
    let shown = Sandbox::sqlite().session(&["--db", "user=u password=p host=db", "remember", "plain"]);
    assert!(shown.contains("a URL that starts with postgres://"), "{shown}");
}

#[test]
fn a_server_that_accepts_and_says_nothing_is_given_up() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("{}?connect_timeout=1", url_of(silent.local_addr().unwrap().port()));
    let shown = Sandbox::sqlite().session(&["--db", &url, "list"]);
    assert!(shown.contains("it did not answer within 1 seconds"), "{shown}");
}

#[test]
#[ignore = "needs PostgreSQL's programs: run it under .ci/with-postgres"]
fn a_server_that_falls_silent_is_given_up_and_one_that_is_at_work_is_not() {
    let cluster = Cluster::start("");
    let (_server, client) = serve(&format!("{}?connect_timeout=2", cluster.url()));
    let mut holder = postgres::Client::connect(&cluster.url(), postgres::NoTls).unwrap();
    holder.batch_execute("BEGIN; LOCK records").unwrap();
    std::thread::scope(|scope| {
        let slow = scope.spawn(|| write(&client));
        std::thread::sleep(Duration::from_secs(5));
        holder.batch_execute("COMMIT").unwrap();
        assert_eq!(slow.join().unwrap().0, 201);
    });

    holder.batch_execute("BEGIN; LOCK records").unwrap();
    std::thread::scope(|scope| {
        let under_way = scope.spawn(|| write(&client));
        let waiting = "SELECT count(*) FROM pg_locks WHERE NOT granted";
        eventually("the write waits", || cluster.sql(cluster.port, waiting) != "0");
        cluster.signal("STOP");
        assert_eq!(write(&client), (503, "storage_busy".into()));
        assert_eq!(under_way.join().unwrap(), (503, "storage_busy".into()));
    });
    assert_eq!(client.get("/ready").status, 503);
    cluster.signal("CONT");
    holder.batch_execute("COMMIT").unwrap();
    eventually("writes go on", || write(&client).0 == 201);
}

const CERTIFICATES: &str = r#"
    key() { openssl req -new -newkey rsa:2048 -nodes -keyout $1.key -subj /CN=$2 "${@:3}" 2>/dev/null; }
    sign() { openssl x509 -req -days $2 -CA root.crt -CAkey root.key -out $1.crt "${@:3}" 2>/dev/null; }
    key root root -x509 -out root.crt
    key stranger root -x509 -out stranger.crt
    key own localhost -x509 -out own.crt
    key plain localhost | sign plain 2
    key expired localhost | sign expired 0
    key named other | sign named 2 -extfile <(echo subjectAltName=DNS:localhost)
    key fenced fence | sign fenced 2 -extfile <(printf '%s\n' basicConstraints=CA:TRUE nameConstraints=permitted\;DNS:dev.example)
    key outside db.example | sign outside 2 -CA fenced.crt -CAkey fenced.key -extfile <(echo basicConstraints=CA:FALSE)
    cat fenced.crt >>outside.crt
    key client certified | sign client 2
    cp plain.crt data/server.crt; cp plain.key data/server.key
    printf '%s\n' 'ssl = on' "ssl_ca_file = '$PWD/root.crt'" >>data/postgresql.conf
    printf '%s\n' 'hostssl all certified all cert' 'host all guarded all scram-sha-256' 'hostssl all encrypted all trust' \
        'hostnossl all unencrypted all trust' 'host all keepsake all trust' 'local all keepsake trust' >data/pg_hba.conf
"#;

/// Each is a URL's user and host, its query, and whether it works. `DIR` is the folder of the certificates.
const URLS: &[(&str, &str, &str, bool)] = &[
    ("plain", "keepsake@localhost", "sslmode=require", true),
    ("plain", "keepsake@localhost", "sslmode=require&ssl_max_protocol_version=TLSv1.2&sslrootcert=DIR/absent", true),
    ("plain", "keepsake@localhost", "sslmode=require&sslrootcert=DIR/stranger.crt", false),
    ("plain", "keepsake@127.0.0.1", "sslmode=verify-ca&sslrootcert=DIR/root.crt", true),
    ("plain", "keepsake@127.0.0.1", "sslmode=verify-full&sslrootcert=DIR/root.crt", false),
    ("plain", "keepsake@localhost", "sslmode=verify-full&sslrootcert=DIR/root.crt&hostaddr=127.0.0.1", true),
    ("plain", "certified@localhost", "sslcert=DIR/client.crt&sslkey=DIR/copy.key", true),
    ("plain", "certified@localhost", "", false),
    ("plain", "encrypted@localhost", "sslmode=allow", true),
    ("plain", "encrypted@localhost", "sslmode=disable", false),
    ("plain", "unencrypted@localhost", "", true),
    ("plain", "unencrypted@localhost", "ssl=true", false),
    ("plain", "guarded:p%3Aw@localhost", "channel_binding=require", true),
    ("plain", "guarded:wrong@localhost", "", false),
    ("plain", "guarded@localhost", "", true),
    ("plain", "@localhost", "service=memory", true),
    ("plain", "keepsake@", "host=DIR&sslmode=require", true),
    ("plain", "keepsake@localhost", "gssencmode=disable&client_encoding=LATIN1&keepalives_count=3&sslsni=0", true),
    (
        "plain",
        "keepsake@localhost",
        "target_session_attrs=primary&fallback_application_name=x&tcp_user_timeout=9000",
        true,
    ),
    ("plain", "keepsake@localhost", "target_session_attrs=standby", false),
    ("plain", "keepsake@localhost", "nonsense=1", false),
    ("own", "keepsake@localhost", "sslmode=verify-full&sslrootcert=DIR/own.crt", true),
    ("own", "keepsake@localhost", "sslmode=verify-ca&sslrootcert=DIR/root.crt", false),
    ("named", "keepsake@127.0.0.1", "sslmode=verify-ca&sslrootcert=DIR/root.crt", true),
    ("named", "keepsake@localhost", "sslmode=verify-full&sslrootcert=DIR/root.crt", true),
    ("named", "keepsake@other", "sslmode=verify-full&sslrootcert=DIR/root.crt&hostaddr=127.0.0.1", false),
    ("outside", "keepsake@db.example", "sslmode=verify-full&sslrootcert=DIR/root.crt&hostaddr=127.0.0.1", false),
    ("outside", "keepsake@db.example", "sslmode=require&hostaddr=127.0.0.1", true),
    ("expired", "keepsake@localhost", "sslmode=require", true),
    ("expired", "keepsake@localhost", "sslmode=verify-ca&sslrootcert=DIR/root.crt", false),
];

#[test]
#[ignore = "needs PostgreSQL's programs: run it under .ci/with-postgres"]
fn a_url_works_here_exactly_if_it_works_in_psql() {
    let (cluster, sandbox) = (Cluster::start(CERTIFICATES), Sandbox::sqlite());
    let Cluster { folder, port } = &cluster;
    for user in ["certified", "encrypted", "unencrypted", "guarded PASSWORD 'p:w'"] {
        cluster.sql(*port, &format!("CREATE USER {user}"));
    }
    sandbox.write("../.pgpass", "# mine\r\nlocalhost:*:other:guarded:wrong\r\nlocalhost:*:postgres:guarded:p\\:w\r\n");
    sandbox.write("../.pg_service.conf", "[other]\nuser=certified\n\n[memory]\nuser=keepsake\n");
    // libpq takes secrets only from files that are its user's alone.
    let guard = format!("chmod 600 ../.pgpass; install -m 600 {folder}/client.key {folder}/copy.key");
    assert!(sandbox.command_of("sh".into(), &["-c", &guard]).status().unwrap().success());
    let psql = format!("{}/psql", std::env::var("KEEPSAKE_TEST_POSTGRES_BIN").unwrap());
    let run = |mut command: Command| command.output().unwrap();

    let mut serving = "plain";
    for (certificate, address, query, works) in URLS {
        if std::mem::replace(&mut serving, certificate) != *certificate {
            // Half of them are served over TLS 1.2, which checks signatures in another way.
            let newest = if *certificate == "named" { "TLSv1.3" } else { "TLSv1.2" };
            cluster.run(&format!(
                "cp {certificate}.crt data/server.crt; cp {certificate}.key data/server.key
                echo \"ssl_max_protocol_version = '{newest}'\" >>data/postgresql.conf
                pg_ctl -s -w -D data -l data.log restart"
            ));
        }
        let url = format!("postgres://{address}:{port}/postgres?{}", query.replace("DIR", folder));
        let theirs = run(sandbox.command_of(psql.clone().into(), &["-Xw", &url, "-c", "SELECT 1"]));
        let ours = run(sandbox.command(&["--db", &url, "spaces"]));
        assert_eq!([theirs.status.success(), ours.status.success()], [*works; 2], "{url}: {theirs:?} {ours:?}");
    }

    let mut by_variables = sandbox.command(&["--db", "postgres://", "remember", "kept"]);
    by_variables.envs([("PGHOST", folder.as_str()), ("PGPORT", &port.to_string()), ("PGUSER", "keepsake")]);
    assert!(by_variables.env("PGDATABASE", "postgres").output().unwrap().status.success());
    assert_eq!(cluster.sql(*port, "SELECT count(*) FROM records"), "1");
}

#[test]
#[ignore = "needs PostgreSQL's programs: run it under .ci/with-postgres"]
fn a_retrieval_takes_few_statements() {
    let cluster = Cluster::start("echo \"log_statement = 'all'\" >>data/postgresql.conf");
    let (server, client) = serve(&cluster.url());
    let items: Vec<_> = (0..50).map(|number| json!({"content": format!("staging port {number}")})).collect();
    client.post("S/sources/batch", json!({ "items": items }));
    write(&client);
    drop(server);
    let server = beside(&cluster.url());
    let statements = || cluster.run("grep -c 'LOG: *execute' data.log").parse::<usize>().unwrap();
    let count = || {
        let before = statements();
        client.at(&server).post("S/retrieve", json!({"task": "staging port", "selection": "relevance"}));
        statements() - before
    };
    // The first builds the index, and the sweeper may run beside any. Each statement is a round trip.
    assert_eq!([(); 6].map(|()| count()).into_iter().min(), Some(7));
}
