//! What a question must find.

use serde_json::json;

use crate::fixture::Fixture;

const NOTES: [&str; 24] = [
    "parseHttpHeader rejects folded lines",
    "the build cache lives under var",
    "load_user_profile is slow",
    "use the retry-on-timeout flag",
    "token checks live in src/auth/session.rs",
    "the parser is written in C++",
    "the driver is written in C",
    "pin the client at v1.2.3",
    "the client broke in v1.2.4",
    "E0308 means mismatched types",
    "ERR_TLS_CERT_INVALID follows a clock change",
    "Don’t deploy on Fridays",
    "Meet at the café in Zürich",
    "naive resume parsing",
    "我们决定使用缓存来提高性能",
    "数据库在周五迁移",
    "本番環境のデータベースは東京にあります",
    "배포는금요일에진행합니다",
    "Desplegamos la aplicación en los servidores de Madrid",
    "Мы перенесли базу данных на новые серверы",
    "To be or not to be",
    "the team went to Lisbon",
    "Our repositories are on GitHub",
    "ticket ORA-00942 is about a missing table",
];

#[test]
fn questions_find_text_however_it_is_spelled() {
    let fx = Fixture::new();
    NOTES.iter().for_each(|note| drop(fx.note(note)));
    let cases = [
        ("parse http header", 0),
        ("parse_http_header", 0),
        ("buildCache", 1),
        ("load user profile", 2),
        ("loadUserProfile", 2),
        ("retryOnTimeout", 3),
        ("/home/dev/app/src/auth/session.rs", 4),
        (r"C:\app\src\auth\session.rs", 4),
        ("session.rs", 4),
        ("what is written in C++?", 5),
        ("what is written in C?", 6),
        ("client 1.2.3", 7),
        ("v1.2.4", 8),
        ("e0308", 9),
        ("ERR_TLS_CERT_INVALID", 10),
        ("don't", 11),
        ("cafe zurich", 12),
        ("naïve résumé", 13),
        ("缓存", 14),
        ("数据库什么时候迁移？", 15),
        ("東京", 16),
        ("データベース", 16),
        ("금요일", 17),
        ("¿dónde desplegar?", 18),
        ("aplicaciones", 18),
        ("где база данных", 19),
        ("сервер", 19),
        ("to be or not to be", 20),
        ("where did they go?", 21),
        ("github", 22),
        ("ora-00942", 23),
    ];
    let check = |fx: &Fixture| {
        for (question, note) in cases {
            assert_eq!(fx.texts(question).first().map(String::as_str), Some(NOTES[note]), "{question}");
        }
    };
    check(&fx);
    fx.write("flush.txt", "zzz");
    fx.add("flush.txt");
    check(&fx.restart());
}

#[test]
fn a_question_is_never_syntax() {
    let fx = Fixture::new();
    fx.note("alpha beta");
    for question in
        ["alpha AND NOT beta", "\"alpha", "terms:alpha*", "(alpha) -beta ^2 ~", "'; DROP TABLE alpha; --", "alpha\0"]
    {
        assert_eq!(fx.texts(question), ["alpha beta"], "{question}");
    }
    for question in ["???", "@3fact", "😀", "=", "\u{301}"] {
        assert!(fx.texts(question).is_empty(), "{question}");
    }
}

#[test]
fn an_exact_key_title_or_identifier_comes_first() {
    let fx = Fixture::new();
    fx.note("deploy port deploy port: the release checklist for the release checklist");
    fx.note("max retry count, max retry count and again the max retry count");
    let padding = "and a great many unrelated words about other matters entirely ".repeat(5);
    let keyed = fx.id("remember", json!({"content": format!("8443 {padding}"), "key": "deploy/port"}));
    let titled = fx.id("remember", json!({"content": format!("steps {padding}"), "title": "Release checklist"}));
    let named = fx.note(&format!("MAX_RETRY_COUNT {padding}"));
    for (question, id) in [
        ("deploy/port", &keyed),
        ("what is deploy/port?", &keyed),
        ("release checklist", &titled),
        ("MAX_RETRY_COUNT", &named),
        ("who set MAX_RETRY_COUNT?", &named),
    ] {
        assert_eq!(&fx.evidence(question, json!({}))[0]["id"], id, "{question}");
    }
}

#[test]
fn an_id_finds_its_note_before_those_that_mention_it() {
    let fx = Fixture::new();
    let id = fx.note("Zebras graze");
    fx.note(&format!("{id} is about {id}"));
    for question in [id.clone(), format!("what does [{id}] say?")] {
        assert_eq!(fx.texts(&question)[0], "Zebras graze", "{question}");
    }
}

#[test]
fn a_turn_is_found_by_its_neighbours_author_and_date() {
    let fx = Fixture::new();
    let turn = |session, author, time, text| json!({"session": session, "author": author, "time": time, "text": text});
    fx.add_lines(
        "chat.jsonl",
        [
            turn("a", "support", "2023-05-08", "Which region hosts billing?"),
            turn("b", "sales", "2023-09-01", "Lunch is at noon."),
            turn("a", "platform", "2023-05-08", "Frankfurt, since the audit."),
            turn("c", "sales", "2023-07-01", "The invoice run failed."),
            turn("d", "finance", "2023-08-01", "The invoice run failed!"),
            turn("e", "legal", "2023-10-01", "The invoice run failed?"),
        ],
    );
    assert_eq!(fx.texts("billing region"), ["Which region hosts billing?", "Frankfurt, since the audit."]);
    assert_eq!(
        fx.evidence("billing region", json!({"author": "platform"}))[0]["why"],
        json!({"terms": [], "signals": ["context"]})
    );
    assert_eq!(fx.texts("What did finance say about the invoice?")[0], "The invoice run failed!");
    assert_eq!(fx.texts("invoice trouble in July")[0], "The invoice run failed.");
    assert_eq!(fx.texts("What happened on 1 September 2023?"), ["Lunch is at noon."]);
}
