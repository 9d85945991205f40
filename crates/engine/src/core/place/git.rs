//! What only git itself can say about a repository.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use keepsake_model::{Code, Error, Result};

use super::address::RemoteUrl;
use super::repository::Repository;
use crate::support::paths::slashed;

/// Inside a git hook these name the hook's repository.
const INHERITED: [&str; 4] = ["GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE"];

pub(super) fn git_command(folder: &Path) -> Command {
    let mut command = Command::new("git");
    for variable in INHERITED {
        command.env_remove(variable);
    }
    // Reading the index would otherwise start a program that the repository names.
    command.current_dir(folder).args(["-c", "core.fsmonitor="]);
    command
}

impl Repository {
    pub(super) fn remote(&self) -> Option<RemoteUrl> {
        self.first_line(&["config", "--get", "remote.origin.url"]).map(|url| RemoteUrl::parse(&url))
    }

    pub(super) fn root_commit(&self) -> Option<String> {
        self.first_line(&["rev-list", "--first-parent", "--max-parents=0", "HEAD", "--"])
    }

    /// `hashes` are hexadecimal, whole or short.
    pub(super) fn has_any_commit(&self, hashes: &[&str]) -> bool {
        self.first_line(&[&["rev-list", "--no-walk", "--ignore-missing"], hashes, &["--"]].concat()).is_some()
    }

    pub(super) fn is_shallow(&self) -> bool {
        self.common.join("shallow").exists()
    }

    /// `git config` does not complain of a repository that it refuses to read. It only finds no remote.
    pub(super) fn check_trusted(&self) -> Result<()> {
        self.git(&self.work_tree, &["rev-parse", "--git-dir"])?;
        Ok(())
    }

    /// Whether `folder` holds a tracked file or, `or_untracked`, any other that git does not ignore.
    pub(super) fn has_files_in(&self, folder: &Path, or_untracked: bool) -> Result<bool> {
        let others: &[&str] = if or_untracked { &["--others", "--exclude-standard"] } else { &[] };
        Ok(self.git(folder, &[&["ls-files", "--cached"], others].concat())?.is_some_and(|list| !list.is_empty()))
    }

    /// The files under `folder` that are tracked although an ignore rule matches them.
    pub fn tracked_though_ignored(&self, folder: &Path) -> Result<Vec<PathBuf>> {
        let list = self.git(folder, &["ls-files", "-z", "--cached", "--ignored", "--exclude-standard"])?;
        Ok(list.unwrap_or_default().split_terminator('\0').map(|path| folder.join(path)).collect())
    }

    /// The tracked files that a sparse checkout leaves off the disk. None if git does not say.
    pub fn outside_sparse_checkout(&self) -> Option<Vec<PathBuf>> {
        if !self.git_folder.join("info").join("sparse-checkout").exists() {
            return Some(Vec::new());
        }
        let list = self.git(&self.work_tree, &["ls-files", "-z", "-t"]).ok()??;
        Some(list.split('\0').filter_map(|entry| Some(self.work_tree.join(entry.strip_prefix("S ")?))).collect())
    }

    pub(super) fn is_past_deadline(&self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    fn first_line(&self, arguments: &[&str]) -> Option<String> {
        self.git(&self.work_tree, arguments).ok()??.lines().next().map(str::to_owned)
    }

    /// None if git is missing, is too slow or has no answer. It is an error if git refuses the repository.
    pub(super) fn git(&self, folder: &Path, arguments: &[&str]) -> Result<Option<String>> {
        self.output_of(git_command(folder).args(arguments))
    }

    pub(super) fn output_of(&self, command: &mut Command) -> Result<Option<String>> {
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        if self.is_past_deadline() {
            return Ok(None);
        }
        let Ok(git) = command.spawn() else { return Ok(None) };
        match self.finish(git) {
            Some(output) if output.status.success() => Ok(Some(String::from_utf8_lossy(&output.stdout).into_owned())),
            // The setting's name is the same in every language that git speaks.
            Some(output) if String::from_utf8_lossy(&output.stderr).contains("safe.directory") => Err(self.refusal()),
            _ => Ok(None),
        }
    }

    fn finish(&self, mut git: Child) -> Option<std::process::Output> {
        if self.deadline.is_none() {
            return git.wait_with_output().ok();
        }
        // A long listing fills the pipe, so it is read while the clock is watched.
        let mut pipe = git.stdout.take()?;
        let reader = std::thread::Builder::new().spawn(move || {
            let mut bytes = Vec::new();
            pipe.read_to_end(&mut bytes).map(|_| bytes)
        });
        while git.try_wait().is_ok_and(|status| status.is_none()) {
            if self.is_past_deadline() {
                let _ = git.kill();
                let _ = git.wait();
                return None;
            }
            std::thread::sleep(Duration::from_micros(200));
        }
        Some(std::process::Output { stdout: reader.ok()?.join().ok()?.ok()?, ..git.wait_with_output().ok()? })
    }

    fn refusal(&self) -> Error {
        let path = slashed(&self.work_tree);
        Error::new(Code::InvalidProject, format!("git refuses {path} as unsafe, because another user owns it"))
            .with_next(format!(
                "If you trust it, run `git config --global --add safe.directory \"{path}\"`, and start again."
            ))
    }
}
