mod forms;
mod tokens;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::*;

/// Letters and digits in no order. Tokens are built from it at run time, so that no scanner trips on this source.
fn noise(length: usize) -> String {
    "q7Zk2Vx9Rb4Tn8Wm3Jd6Hc5Lf1Pg0Ys".chars().cycle().take(length).collect()
}

fn pem(label: &str) -> String {
    format!("-----BEGIN {label}-----\n{}\n{}==\n-----END {label}-----", noise(64), noise(10))
}

#[track_caller]
fn assert_removed(before: &str, secret: &str, after: &str) {
    let mut text = [before, secret, after].concat();
    assert!(has_credential(&text), "{text}");
    assert_eq!((redact(&mut text), &text), (1, &[before, REDACTED, after].concat()), "{secret}");
    assert!(!has_credential(&text), "{text}");
}

#[test]
fn private_spans_nest_and_need_not_close() {
    for (text, expected) in [
        ("a <PRIVATE>x <private>é</private>\nz</Private> b", "a [REDACTED] b"),
        ("<private why=\"x\">y</private > <privateer>", "[REDACTED] <privateer>"),
        ("a </private> <private>x", "a </private> [REDACTED]"),
        ("key<private>x</private> y", "key[REDACTED] y"),
        ("<private>a b<private>c</private> d</private> e", "[REDACTED] e"),
        ("PKey<Private> a <private>x</private> b", "PKey<Private> a [REDACTED] b"),
        ("Vec<private> a <private>x</private> b", "Vec<private> a [REDACTED] b"),
        ("<private>a PKey<Private> b</private> c", "[REDACTED] c"),
    ] {
        assert_eq!(redacted(text), expected);
    }
    for text in
        ["PKey<Private>; a", "Vec<private> a", "a <Private> b", "PKey<Private> a </private>", "-i <private key>"]
    {
        assert_eq!(redacted(text), text);
    }
}

#[test]
fn a_json_key_can_name_a_secret() {
    let mut value = json!({
        "password": "hunter2", "db": {"pin": 4829, "max_tokens": 1048576, "apiKey": "${KEY}", "contraseña": "girasol"},
        "env": [{"name": "DB_PASS", "value": "sunshine"}], "notes": ["run mysql -phunter2"], "token": "expired",
    });
    assert_eq!(redact_value(&mut value), 5);
    let expected = json!({
        "password": REDACTED, "db": {"pin": REDACTED, "max_tokens": 1048576, "apiKey": "${KEY}", "contraseña": REDACTED},
        "env": [{"name": "DB_PASS", "value": REDACTED}], "notes": ["run mysql -p[REDACTED]"], "token": "expired",
    });
    assert_eq!((redact_value(&mut value), value), (0, expected));
}

#[test]
fn a_file_is_credentials_by_its_name_or_by_most_of_its_content() {
    let key = pem("PRIVATE KEY");
    let settings = "HOST=db\nPORT=5432\nUSER=app\nDB_PASSWORD=hunter2\n";
    let account = json!({"type": "service_account", "project_id": "p".repeat(400), "private_key": key}).to_string();
    for (path, text) in [
        ("deploy/prod.env", settings),
        (".env.local", settings),
        ("config/secrets.yaml", "host: db\nport: 1\npassword: hunter2"),
        ("terraform.tfvars", "region = \"eu\"\ndb_password = \"hunter2\""),
        (".netrc", "machine a login b password hunter2"),
        (".pgpass", "db:6543:app:app:sunshine"),
        (".kube/config", &format!("users:\n- name: a\n  user:\n    token: {}", noise(40))),
        ("config/master.key", &noise(32)),
        ("id_rsa", &key),
        ("db_password.txt", "hunter2x\n"),
        ("secrets/db_root_password", "Tr0ub4dor&3"),
        ("api_token.txt", &noise(32)),
        ("stripe-key.txt", &noise(32)),
        ("Chrome Passwords.csv", "name,url,username,password,note\r\nshop,https://a.example,ann,sunshine,\r\n"),
        ("notes/backup.txt", &key),
        ("project-4711.json", &account),
        ("list.txt", "mail password: hunter2\nbank password: hunter3\n"),
    ] {
        assert!(is_credentials_file(path, text), "{path}");
    }
    for (path, text) in [
        ("env.example", "DB_PASSWORD=changeme\nAPI_KEY=<your-key>\nTOKEN="),
        ("server.pem", &pem("CERTIFICATE")),
        ("src/secrets.rs", "const PASSWORD: &str = \"hunter2\";"),
        ("docs/credentials.md", &format!("# Keys\n\nOne looks like this:\n\n{key}")),
        ("compose.yaml", settings),
        ("empty.env", ""),
        ("password-policy.txt", "Passwords have twelve characters, and expire."),
        ("cache_key.txt", "v2-linux"),
    ] {
        assert!(!is_credentials_file(path, text), "{path}");
    }
}

#[test]
fn a_long_run_of_cues_is_read_once() {
    // Quadratic time would take minutes.
    for cue in
        ["password=", "<private>", "a<private>", "://a:", "sk-", "eyJ", "token=\"", "-----BEGIN PRIVATE KEY-----"]
    {
        redacted(&cue.repeat(100_000 / cue.len()));
    }
}

/// Scraps of the examples, cut anywhere and joined to each other and to awkward characters.
fn scraps() -> impl Strategy<Value = String> {
    let example = (prop::sample::select(forms::all()), 0..40_usize, 1..80_usize)
        .prop_map(|(text, from, length)| text.chars().skip(from.saturating_sub(20)).take(length).collect());
    let marks = ["\"", "'", "\\", "\n", " ", "|", "é", "密", "<private>", "</private>", "sk-", "eyJ", REDACTED];
    let scrap = prop_oneof![
        4 => example,
        3 => prop::sample::select(marks.to_vec()).prop_map(String::from),
        1 => any::<char>().prop_map(String::from),
        1 => (0..300_usize).prop_map(noise),
    ];
    prop::collection::vec(scrap, 0..10).prop_map(|scraps| scraps.concat())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn redacting_twice_changes_nothing(text in scraps()) {
        let once = redacted(&format!("Kept.\n{text}"));
        prop_assert!(once.starts_with("Kept."), "the passes ran out");
        let mut twice = once.clone();
        prop_assert_eq!((redact(&mut twice), twice), (0, once));
        is_credentials_file(&text, &text);
        redact_value(&mut json!({&text: &text}));
    }
}

#[test]
fn a_chosen_password_may_look_like_code() {
    for secret in ["Winter(2024)", "Blue_Walrus", "Kq7v<Lm2x>"] {
        for before in ["DB_PASSWORD=", "password: ", "my password is "] {
            assert_removed(before, secret, "");
        }
    }
    for text in
        ["password: bcrypt", "sed 's/password=.*/password=x/' app.ini", "password = String(255)", "token: Vec<u8>"]
    {
        assert_eq!(redacted(text), text);
    }
}

#[test]
fn a_flag_or_a_title_can_name_a_secret() {
    let mut command = json!(["psql", "--password", "sunshine", "--token", "--verbose", "--user", "ann"]);
    assert_eq!((redact_value(&mut command), &command[2]), (1, &json!(REDACTED)));
    for (title, text, is_secret) in [
        ("Staging DB password", "hunter2x", true),
        ("db/password", "Tr0ub4dor&3", true),
        ("Password", "argon2id", false),
        ("Password", "Rotated every 90 days", false),
        ("Release", "v2.10.1-rc1", false),
    ] {
        assert_eq!(redact_titled(title, &mut text.to_owned()), is_secret, "{title}: {text}");
    }
}
