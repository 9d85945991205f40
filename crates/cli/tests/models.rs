//! Model servers and the model hub, as they really behave.

use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::process::Output;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use serde_json::{Value, json};

use crate::mock::Mock;
use crate::sandbox::Sandbox;

fn inputs(request: &str) -> Vec<String> {
    let body: Value = serde_json::from_str(request.split_once("\r\n\r\n").unwrap().1).unwrap();
    serde_json::from_value(body["input"].clone()).unwrap()
}

/// Embeds every text alike, unless `refuse` gives a status and a message.
fn model(refuse: impl Fn(&[String]) -> Option<(&'static str, &'static str)> + Send + Sync + 'static) -> Mock {
    Mock::start(move |request| {
        let inputs = inputs(request);
        match refuse(&inputs) {
            Some((status, message)) => (status.into(), json!({"error": {"message": message}}).to_string()),
            None => {
                ("200 OK".into(), json!({"data": vec![json!({"embedding": [1.0, 0.5]}); inputs.len()]}).to_string())
            }
        }
    })
}

fn with_texts(count: usize) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .write("t.jsonl", &(0..count).map(|number| format!("{{\"text\": \"turn {number}\"}}\n")).collect::<String>());
    sandbox.stdout(&["add", "t.jsonl"]);
    sandbox
}

fn told(output: Output) -> String {
    String::from_utf8([output.stderr, output.stdout].concat()).unwrap()
}

#[test]
fn a_text_that_the_server_refuses_stops_nothing() {
    let sandbox = with_texts(3);
    sandbox.stdout(&["remember", &"長い文。".repeat(60)]);
    sandbox.stdout(&["remember", "poison"]);
    let mock =
        model(|texts| texts.iter().any(|text| text.len() > 200 || text == "poison").then_some(("400 Bad", "no")));
    assert!(sandbox.stdout(&["embeddings", "enable", "m", "--endpoint", &mock.url]).contains("5 of 5 texts"));
    let is_shortened = |text: &String| text.starts_with("長い文") && (130..=200).contains(&text.len());
    assert!(mock.seen().iter().any(|request| inputs(request).iter().any(is_shortened)));

    let faults = AtomicUsize::new(0);
    let recovering = model(move |texts| {
        (texts[0].starts_with("turn") && faults.fetch_add(1, Relaxed) < 3).then_some(("500 Failed", "restarting"))
    });
    sandbox.stdout(&["embeddings", "enable", "m", "--endpoint", &recovering.url]);
    assert_eq!(recovering.seen().iter().filter(|request| inputs(request) == ["turn 0"]).count(), 2);

    let broken = model(|_| Some(("500 Failed", "the model is not loaded")));
    assert!(
        sandbox
            .session(&["embeddings", "enable", "m", "--endpoint", &broken.url])
            .contains("500: the model is not loaded")
    );
    assert!(broken.seen().len() < 10);
}

#[test]
fn a_rate_limit_is_waited_out_and_what_was_done_is_kept() {
    let (sandbox, batches) = (with_texts(300), AtomicUsize::new(0));
    let mock = model(move |texts| match texts[0].contains("turn").then(|| batches.fetch_add(1, Relaxed))? {
        1 => Some(("429 Slow\r\nRetry-After: 1", "3 requests a minute")),
        3 => Some(("429 Slow\r\nRetry-After: 86400", "the day's limit is used up")),
        _ => None,
    });
    let stopped = sandbox.session(&["embeddings", "enable", "m", "--endpoint", &mock.url]);
    for part in ["429: 3 requests a minute; trying again in 1 s", "429: the day's limit is used up", "[exit 1]"] {
        assert!(stopped.contains(part), "{stopped}");
    }
    assert_eq!(sandbox.json(&["embeddings", "status"])["embedded"], 64);
    let finished = sandbox.session(&["embeddings", "enable"]);
    assert!(finished.contains("Embedding: 54%\n") && finished.contains("300 of 300"), "{finished}");
}

#[test]
#[ignore = "needs llama.cpp: run it under .ci/with-llama"]
fn llama_cpp_embeds_a_store_with_a_text_over_its_limit() {
    let (sandbox, url) = (with_texts(2), std::env::var("KEEPSAKE_TEST_LLAMA").unwrap());
    let long = "q7,z9;".repeat(150);
    let http = ureq::Agent::from(ureq::Agent::config_builder().proxy(None).build());
    assert!(http.post(format!("{url}/embeddings")).send(json!({ "input": long }).to_string()).is_err());
    for note in [&long, "Auth tokens are rejected following a release.", "The cafeteria serves soup on Mondays."] {
        sandbox.stdout(&["remember", note]);
    }
    assert!(sandbox.stdout(&["embeddings", "enable", "minilm", "--endpoint", &url]).contains("5 of 5 texts"));
    let found = sandbox.json(&["retrieve", "where can I eat lunch"]);
    assert!(
        found["evidence"][0].to_string().contains("cafeteria")
            && found["degraded"].as_array().is_none_or(Vec::is_empty),
        "{found}"
    );
}

#[test]
fn the_token_goes_to_the_hub_alone_and_a_named_models_files_are_verified() {
    let (sandbox, files) = (Sandbox::new(), Mock::always("200 OK", "{}"));
    let elsewhere = format!("302 Found\r\nLocation: {}/blob", files.url);
    let hub = Mock::start(move |request| {
        let status = if request.starts_with("GET /cache") { &elsewhere } else { "307 Moved\r\nLocation: /cache" };
        (status.into(), String::new())
    });
    let mut command = sandbox.command(&["embeddings", "enable"]);
    let shown = told(command.envs([("HF_ENDPOINT", hub.url.as_str()), ("HF_TOKEN", "made-up")]).output().unwrap());
    assert!(shown.contains("SHA-256 is not the one"), "{shown}");
    assert!(!sandbox.path(".keepsake/models/intfloat/e5-small-v2/config.json").exists());
    assert!(
        hub.seen()[0].contains("/resolve/ffb93f3b")
            && hub.seen().iter().all(|request| request.contains("Bearer made-up"))
    );
    assert!(files.seen().len() == 1 && !files.seen()[0].contains("made-up"));
}

#[test]
fn a_model_that_pools_in_another_way_is_refused_by_name_before_its_weights_are_fetched() {
    let dense = json!([{"type": "sentence_transformers.models.Dense", "path": "2_Dense"}]);
    for (modules, pooling, named) in [
        (json!([]), json!({"pooling_mode_max_tokens": true, "pooling_mode_mean_tokens": false}), "max_tokens pooling"),
        (json!([]), json!({"pooling_mode": "lasttoken"}), "lasttoken pooling"),
        (dense, json!({"pooling_mode_cls_token": true}), "a Dense module"),
    ] {
        let hub = Mock::start(move |request| {
            ("200 OK".into(), if request.contains("modules.json") { &modules } else { &pooling }.to_string())
        });
        let sandbox = Sandbox::new();
        let shown =
            told(sandbox.command(&["embeddings", "enable", "a/b"]).env("HF_ENDPOINT", &hub.url).output().unwrap());
        assert!(shown.contains(named) && hub.seen().len() == 2, "{shown}");
    }
}

#[test]
fn proxies_are_used_except_for_loopback() {
    let proxy = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", proxy.local_addr().unwrap());
    let (sender, asked) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        for stream in proxy.incoming().flatten() {
            drop(sender.send(BufReader::new(&stream).lines().next().unwrap().unwrap()));
        }
    });
    let (sandbox, local) = (Sandbox::new(), Mock::embeddings());
    let enable = |variable: &str, arguments: &[&str]| {
        let mut command = sandbox.command(&[&["embeddings", "enable"], arguments].concat());
        let shown = told(command.env(variable, &address).env("HF_ENDPOINT", "https://hub.invalid").output().unwrap());
        (shown.contains("Embeddings are on"), asked.try_iter().collect::<String>())
    };
    assert_eq!(enable("HTTPS_PROXY", &[]), (false, "CONNECT hub.invalid:443 HTTP/1.1".into()));
    assert_eq!(
        enable("http_proxy", &["m", "--endpoint", "http://gpu.invalid/v1"]).1,
        "CONNECT gpu.invalid:80 HTTP/1.1"
    );
    assert_eq!(enable("ALL_PROXY", &["m", "--endpoint", &local.url]), (true, String::new()));
}
