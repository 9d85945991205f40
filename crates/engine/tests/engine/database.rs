//! With `KEEPSAKE_TEST_POSTGRES` set to a URL, every test gets a schema there in place of a SQLite file.

use std::sync::atomic::{AtomicUsize, Ordering};

pub struct Schema {
    name: String,
    pub url: String,
}

impl Schema {
    pub fn if_asked_for() -> Option<Self> {
        static CREATED: AtomicUsize = AtomicUsize::new(0);
        let server = std::env::var("KEEPSAKE_TEST_POSTGRES").ok()?;
        let name = format!("keepsake_test_{}_{}", std::process::id(), CREATED.fetch_add(1, Ordering::Relaxed));
        let separator = if server.contains('?') { '&' } else { '?' };
        let schema =
            Self { url: format!("{server}{separator}options=-csearch_path%3D{name}&application_name={name}"), name };
        schema.execute(&format!("DROP SCHEMA IF EXISTS {0} CASCADE; CREATE SCHEMA {0}", schema.name));
        Some(schema)
    }

    /// On a thread of its own, because the client cannot block inside an async test.
    pub fn execute(&self, sql: &str) {
        let run = || postgres::Client::connect(&self.url, postgres::NoTls).unwrap().batch_execute(sql).unwrap();
        std::thread::scope(|scope| scope.spawn(run).join().unwrap());
    }
}

impl Drop for Schema {
    fn drop(&mut self) {
        self.execute(&format!("DROP SCHEMA {} CASCADE", self.name));
    }
}
