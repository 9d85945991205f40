//! An HTTP server on loopback that answers as a test tells it to.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

pub struct Mock {
    pub url: String,
    /// Each request, with its head.
    pub requests: Arc<Mutex<Vec<String>>>,
}

impl Mock {
    /// `answer` is given the request, and returns a status, with any further header lines, and a body.
    pub fn start(answer: impl Fn(&str) -> (String, String) + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let mock = Self { url: format!("http://{}", listener.local_addr().unwrap()), requests: Arc::default() };
        let (requests, answer) = (Arc::clone(&mock.requests), Arc::new(answer));
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let (requests, answer) = (Arc::clone(&requests), Arc::clone(&answer));
                std::thread::spawn(move || {
                    let (mut reader, mut request) = (BufReader::new(&stream), String::new());
                    while reader.read_line(&mut request).unwrap_or(0) > 2 {}
                    let length = request.to_lowercase().split("content-length:").nth(1).map(str::to_owned);
                    let length = length.map_or(0, |rest| rest.lines().next().unwrap().trim().parse().unwrap());
                    reader.take(length).read_to_string(&mut request).unwrap();
                    requests.lock().unwrap().push(request.clone());
                    let (status, body) = answer(&request);
                    let head = format!("HTTP/1.1 {status}\r\nContent-Length: {}\r\nConnection: close", body.len());
                    drop(write!(stream, "{head}\r\n\r\n{body}"));
                });
            }
        });
        mock
    }

    pub fn always(status: &str, body: impl ToString) -> Self {
        let reply = (status.to_owned(), body.to_string());
        Self::start(move |_| reply.clone())
    }

    /// An embedding model that knows two subjects, and takes every other text to be about a third.
    pub fn embeddings() -> Self {
        Self::start(|request| {
            let body: serde_json::Value = serde_json::from_str(request.split_once("\r\n\r\n").unwrap().1).unwrap();
            let embed = |(index, text): (usize, &serde_json::Value)| {
                let about =
                    |words: &[&str]| words.iter().any(|word| text.as_str().unwrap().to_lowercase().contains(word));
                let subjects = [about(&["logins", "signin", "auth"]), about(&["lunch", "dinner"])].map(f32::from);
                serde_json::json!({"index": index, "embedding": [subjects[0], subjects[1], 0.3]})
            };
            let data: Vec<_> = body["input"].as_array().unwrap().iter().enumerate().map(embed).rev().collect();
            ("200 OK".into(), serde_json::json!({ "data": data }).to_string())
        })
    }

    pub fn seen(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }
}
