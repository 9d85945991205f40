//! Where hosts keep their history for this user.

use std::path::PathBuf;

use keepsake_model::Millis;

use super::{READERS, Transcript, is_database};

/// Where to look for hosts' history.
#[derive(Clone, Debug)]
pub struct Machine {
    /// The user's home folder.
    pub home: PathBuf,
    /// Gives the path in an environment variable, such as `CODEX_HOME`.
    pub variable: fn(&str) -> Option<PathBuf>,
}

impl Machine {
    /// The variable's folder, or else this one in the home folder.
    pub(super) fn folder(&self, variable: &str, in_home: &str) -> PathBuf {
        (self.variable)(variable).unwrap_or_else(|| self.home.join(in_home))
    }

    fn history_of(&self, host: &str) -> Vec<PathBuf> {
        READERS.iter().filter(|reader| reader.host() == Some(host)).flat_map(|reader| reader.history(self)).collect()
    }

    #[doc(hidden)]
    pub fn databases_of(&self, host: &str) -> Vec<PathBuf> {
        self.history_of(host).into_iter().filter(|path| is_database(path)).collect()
    }

    /// The id and the start of the last conversation that the host has written to since this time.
    #[doc(hidden)]
    pub fn last_conversation(&self, host: &str, since: Millis) -> Option<(String, Millis)> {
        let recent = Transcript::changed_since(&self.history_of(host), since, 0);
        let header = recent.iter().flat_map(Transcript::header).find(|header| !header.is_helpers)?;
        header.about.session.zip(header.started_at)
    }
}
