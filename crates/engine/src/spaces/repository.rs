//! Git repositories: finding one, and what identifies it wherever it is cloned.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

#[derive(Clone, Debug)]
pub(crate) struct Repository {
    pub work_tree: PathBuf,
    /// The git folder that all of a clone's worktrees share.
    pub common: PathBuf,
    pub deadline: Option<Instant>,
}

impl Repository {
    /// Looks at the file system alone, because every command does this and starting git is slow.
    pub fn containing(folder: &Path) -> Option<Self> {
        folder.ancestors().find_map(Self::at)
    }

    pub fn at(work_tree: &Path) -> Option<Self> {
        let mut git = work_tree.join(".git");
        if git.is_file() {
            git = work_tree.join(fs::read_to_string(&git).ok()?.strip_prefix("gitdir:")?.trim());
        }
        git.join("HEAD").exists().then_some(())?;
        let common = fs::read_to_string(git.join("commondir")).map_or(git.clone(), |path| git.join(path.trim()));
        Some(Self { work_tree: work_tree.to_owned(), common: dunce::canonicalize(common).ok()?, deadline: None })
    }

    /// The first worktree's folder.
    pub fn home(&self) -> &Path {
        self.common.parent().filter(|_| self.common.ends_with(".git")).unwrap_or(&self.work_tree)
    }

    /// Tells this clone from one that was later made at the same path.
    pub fn birth(&self) -> u128 {
        let created = fs::metadata(&self.common).and_then(|metadata| metadata.created()).ok();
        created.and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok()).map_or(0, |age| age.as_nanos())
    }

    pub fn remote(&self) -> Option<Remote> {
        self.git(&["config", "--get", "remote.origin.url"]).map(|url| Remote::parse(&url))
    }

    pub fn root_commit(&self) -> Option<String> {
        self.git(&["rev-list", "--first-parent", "--max-parents=0", "HEAD", "--"])
    }

    pub fn is_past_deadline(&self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    /// The first line of output; None if git is missing or has no answer.
    fn git(&self, arguments: &[&str]) -> Option<String> {
        let mut command = Command::new("git");
        // Inside a git hook these name the hook's repository.
        command.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").current_dir(&self.work_tree);
        command.args(arguments).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut git = (!self.is_past_deadline()).then(|| command.spawn())?.ok()?;
        while self.deadline.is_some() && git.try_wait().is_ok_and(|status| status.is_none()) {
            if self.is_past_deadline() {
                drop((git.kill(), git.wait()));
                return None;
            }
            std::thread::sleep(Duration::from_micros(200));
        }
        let output = git.wait_with_output().ok().filter(|output| output.status.success())?;
        String::from_utf8_lossy(&output.stdout).lines().next().map(str::to_owned)
    }
}

/// A remote's address, the same for its SSH and HTTPS forms, without credentials.
#[derive(Debug, PartialEq)]
pub(crate) struct Remote {
    pub address: String,
    pub is_hosted: bool,
}

impl Remote {
    fn parse(url: &str) -> Self {
        let url = url.trim().replace('\\', "/");
        let url = url.trim_end_matches('/').trim_end_matches(".git").trim_end_matches('/');
        let hosted = match url.split_once("://") {
            Some(("file", _)) => None,
            Some((_, rest)) => rest.split_once('/'),
            None => url.split_once(':').filter(|(host, _)| host.len() > 1 && !host.contains('/')),
        };
        let Some((authority, path)) = hosted else {
            return Self { address: url.trim_start_matches("file://").to_owned(), is_hosted: false };
        };
        let host = authority.rsplit('@').next().and_then(|host| host.split(':').next()).unwrap_or_default();
        Self { address: format!("{host}/{}", path.trim_start_matches('/')).to_lowercase(), is_hosted: true }
    }

    pub fn name(&self) -> &str {
        self.address.rsplit('/').next().unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::Remote;

    #[test]
    fn forms_of_one_remote_agree() {
        for url in [
            "git@example.com:Team/App.git",
            "https://me:pw@example.com/team/app/",
            "ssh://git@example.com:22/team/app.git",
        ] {
            assert_eq!(Remote::parse(url), Remote { address: "example.com/team/app".into(), is_hosted: true });
        }
        assert_eq!(Remote::parse(r"C:\code\app\.git"), Remote { address: "C:/code/app".into(), is_hosted: false });
    }
}
