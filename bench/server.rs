//! A `keepsake serve`, and tokens for it.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use serde_json::Value;

use crate::Result;

pub struct Server {
    pub process: Child,
    /// Its host and port.
    pub address: String,
    db: String,
    home: PathBuf,
    pub owner: Tenant,
}

pub struct Tenant {
    address: String,
    token: String,
    pub space: String,
}

fn keepsake(db: &str, home: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_keepsake"));
    command.env("KEEPSAKE_DB", db).env("KEEPSAKE_HOME", home).stdout(Stdio::piped());
    command
}

impl Server {
    pub fn start(db: &str, home: &Path) -> Result<Self> {
        std::fs::create_dir_all(home)?;
        let log = std::fs::File::create(home.join("serve.log"))?;
        let mut process = keepsake(db, home).args(["serve", "--port", "0", "--json"]).stderr(log).spawn()?;
        let announcement = process.stdout.take().and_then(|output| BufReader::new(output).lines().next());
        let announcement: Value = serde_json::from_str(&announcement.ok_or("the server did not start")??)?;
        let address = announcement["url"].as_str().unwrap_or_default().trim_start_matches("http://").to_owned();
        let owner = Tenant::new(keepsake(db, home).args(["init", "--owner"]), &home.join("owner.json"), &address)?;
        Ok(Self { process, address, db: db.to_owned(), home: home.to_owned(), owner })
    }

    pub fn tenant(&self, name: &str) -> Result<Tenant> {
        let file = self.home.join(format!("{name}.json"));
        Tenant::new(keepsake(&self.db, &self.home).args(["init", "--name", name]), &file, &self.address)
    }
}

impl Tenant {
    fn new(init: &mut Command, file: &Path, address: &str) -> Result<Self> {
        init.arg("--credentials").arg(file).output()?;
        let credentials: Value = serde_json::from_slice(&std::fs::read(file)?)?;
        let field = |name: &str| credentials[name].as_str().map(str::to_owned).ok_or("there is no token");
        Ok(Self { address: address.to_owned(), token: format!("Bearer {}", field("token")?), space: field("spaceId")? })
    }

    pub fn post(&self, http: &ureq::Agent, path: &str, key: &str, body: &Value) -> Result<String> {
        let request = http.post(format!("http://{}/v1/memory/spaces/{path}", self.address));
        let request = request.header("Authorization", &self.token).header("Idempotency-Key", key);
        Ok(request.send(body.to_string())?.into_body().read_to_string()?)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
