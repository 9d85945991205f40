//! Fetches a model's files from the Hugging Face hub.

use std::path::Path;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use keepsake_engine::internal::{MODEL_FILES, create_private_folder, system_tls};
use keepsake_engine::{Code, Error, Result};

use crate::environment::variable;

/// A file is renamed into place once it is whole, so one that is there is not fetched again.
pub fn download(repository: &str, folder: &Path) -> Result<()> {
    let hub = variable("HF_ENDPOINT").unwrap_or_else(|| "https://huggingface.co".into());
    let config = ureq::Agent::config_builder().tls_config(system_tls()).timeout_connect(Some(Duration::from_secs(30)));
    let agent: ureq::Agent = config.timeout_recv_response(Some(Duration::from_secs(300))).build().into();
    for name in MODEL_FILES.iter().filter(|name| !folder.join(name).is_file()) {
        let url = format!("{}/{repository}/resolve/main/{name}", hub.trim_end_matches('/'));
        let failed = |cause: &dyn std::fmt::Display| {
            Error::new(Code::ModelFailed, format!("cannot download {url}: {cause}"))
                .with_next("Check the model's name and the connection, or name a folder that holds the model.")
        };
        let mut body = agent.get(&url).call().map_err(|error| failed(&error))?.into_body();
        let style = ProgressStyle::with_template("{prefix} {wide_bar} {bytes}/{total_bytes}");
        let bar = ProgressBar::new(body.content_length().unwrap_or(0))
            .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
            .with_prefix(*name);
        create_private_folder(folder).map_err(|error| Error::from(error).at(folder.display()))?;
        let mut temporary = tempfile::NamedTempFile::new_in(folder)?;
        let copied = std::io::copy(&mut bar.wrap_read(body.as_reader()), &mut temporary);
        bar.finish_and_clear();
        copied.and_then(|_| temporary.as_file().sync_all()).map_err(|error| failed(&error))?;
        temporary.persist(folder.join(name)).map_err(|error| error.error)?;
    }
    Ok(())
}
