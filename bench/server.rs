//! A `keepsake serve` with a token for the store's owner.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use serde_json::Value;

use crate::Result;

pub struct Server {
    pub process: Child,
    url: String,
    token: String,
}

impl Server {
    pub fn start(db: &str, home: &Path) -> Result<Self> {
        let keepsake = || {
            let mut command = Command::new(env!("CARGO_BIN_EXE_keepsake"));
            command.env("KEEPSAKE_DB", db).env("KEEPSAKE_HOME", home).stdout(Stdio::piped());
            command
        };
        std::fs::create_dir_all(home)?;
        let file = home.join("token.json");
        keepsake().args(["init", "--owner", "--credentials"]).arg(&file).output()?;
        let credentials: Value = serde_json::from_slice(&std::fs::read(file)?)?;
        let token = format!("Bearer {}", credentials["token"].as_str().ok_or("there is no token")?);
        let log = std::fs::File::create(home.join("serve.log"))?;
        let mut process = keepsake().args(["serve", "--port", "0", "--json"]).stderr(log).spawn()?;
        let announcement = process.stdout.take().and_then(|output| BufReader::new(output).lines().next());
        let announcement: Value = serde_json::from_str(&announcement.ok_or("the server did not start")??)?;
        Ok(Self {
            process,
            url: format!("{}/v1/memory/spaces", announcement["url"].as_str().unwrap_or_default()),
            token,
        })
    }

    pub fn post(&self, http: &ureq::Agent, path: &str, key: &str, body: &Value) -> Result<String> {
        let request = http.post(format!("{}/{path}", self.url)).header("Authorization", &self.token);
        Ok(request.header("Idempotency-Key", key).send(body.to_string())?.into_body().read_to_string()?)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
