//! Running another program within a time limit.

use std::io::{Read, Write};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

const MOST_OUTPUT_BYTES: u64 = 32 << 20;
/// A program that it started may keep its output open after it has ended.
const LAST_WORDS: Duration = Duration::from_secs(2);

pub enum Stopped {
    NotStarted(std::io::Error),
    TimedOut,
}

pub struct Finished {
    pub succeeded: bool,
    pub stdout: String,
    pub stderr: String,
}

pub fn run(mut command: Command, input: &str, limit: Duration) -> Result<Finished, Stopped> {
    let deadline = Instant::now() + limit;
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .map_err(Stopped::NotStarted)?;
    if let Some(mut stdin) = child.stdin.take() {
        let input = input.to_owned();
        std::thread::spawn(move || stdin.write_all(input.as_bytes()));
    }
    let pipes = [drain(child.stdout.take()), drain(child.stderr.take())];
    while Instant::now() < deadline {
        if let Some(status) = child.try_wait().map_err(Stopped::NotStarted)? {
            let [stdout, stderr] = pipes.map(|chunks| {
                let until = Instant::now() + LAST_WORDS;
                let next = || chunks.recv_timeout(until.saturating_duration_since(Instant::now())).ok();
                String::from_utf8_lossy(&std::iter::from_fn(next).flatten().collect::<Vec<u8>>()).into_owned()
            });
            return Ok(Finished { succeeded: status.success(), stdout, stderr });
        }
        std::thread::sleep(Duration::from_millis(2));
    }
    let _ = child.kill();
    let _ = child.wait();
    Err(Stopped::TimedOut)
}

fn drain(pipe: Option<impl Read + Send + 'static>) -> Receiver<Vec<u8>> {
    let (sender, receiver) = mpsc::channel();
    if let Some(mut pipe) = pipe.map(|pipe| pipe.take(MOST_OUTPUT_BYTES)) {
        std::thread::spawn(move || {
            let mut buffer = [0; 8192];
            while let Ok(length @ 1..) = pipe.read(&mut buffer)
                && sender.send(buffer[..length].to_vec()).is_ok()
            {}
        });
    }
    receiver
}
