//! Files that are credentials, as against those that merely contain one.

use super::shapes::is_mixed;
use super::text::is_among;
use super::values::{is_candidate, is_key};
use super::{merged, scan};

const NAMES: &str = "credentials credential secrets secret kubeconfig netrc _netrc pgpass npmrc pypirc yarnrc htpasswd \
    htdigest shadow git-credentials dockercfg s3cfg boto envrc env vault-token passwords password token tokens auth \
    creds id_rsa id_dsa id_ecdsa id_ed25519 my service-account service_account serviceaccount client_secret";
const EXTENSIONS: &str = "env pem key p8 ppk tfvars tfstate kubeconfig secret secrets credentials token ovpn htpasswd";
const ENDINGS: [&str; 5] = [".kube/config", ".docker/config.json", "gh/hosts.yml", ".m2/settings.xml", "rclone.conf"];

/// A file with a credential's name is one only in these formats: `secrets.rs` and `credentials.md` are not.
const DATA_EXTENSIONS: &str = "json yaml yml toml ini cfg conf cnf properties xml txt csv";
const WRITTEN_EXTENSIONS: &str = "md mdx markdown rst adoc org tex html rs py js jsx mjs cjs ts tsx go java kt scala rb \
    php c h cc cpp hpp cs swift sh bash zsh ps1 sql lua pl ex exs dart vue tf ipynb";

/// Whether a file should be left out whole. The path has forward slashes.
pub fn is_credentials_file(path: &str, text: &str) -> bool {
    let path = path.to_ascii_lowercase();
    let file = path.rsplit('/').next().unwrap_or_default().trim_start_matches('.');
    let extension = file.rsplit_once('.').map_or("", |(_, extension)| extension);
    let is_written = is_among(extension, WRITTEN_EXTENSIONS);
    // Any other source file or document is spared the scan.
    if is_written && !text.trim_start().starts_with("-----BEGIN") {
        return false;
    }
    let is_named = !is_written && has_credentials_name(&path, file, extension);
    let secrets = merged(scan::credentials(text));
    if secrets.is_empty() && file == "pgpass" {
        // Its lines are known elsewhere only by the usual port.
        return text.lines().any(|line| !line.starts_with('#') && line.splitn(5, ':').nth(4).is_some_and(is_candidate));
    }
    if secrets.is_empty() {
        // Such a file may hold a bare value and nothing else.
        let word = text.trim();
        let is_bare = is_mixed(word) && !word.contains(['=', ':']) || is_key(word);
        let is_keyed = is_key(word) && !is_written && has_word(file, "key apikey");
        let is_table = is_named && extension == "csv" && is_password_table(text);
        return is_table || (is_named || is_keyed) && is_bare && is_candidate(word);
    }
    let is_known_format = text.contains("\"service_account\"") || text.contains("client-key-data:");
    if is_named || is_known_format && !text.contains("```") {
        return true;
    }
    let secret_bytes: usize = secrets.iter().map(|span| span.len()).sum();
    let lines = text.lines().filter(|line| line.contains(char::is_alphanumeric) && !line.starts_with('#')).count();
    secret_bytes * 3 >= text.trim().len() * 2
        || secrets.len() >= 2 && secrets.len() * 2 > lines && text.len() < lines * 200
}

fn has_credentials_name(path: &str, file: &str, extension: &str) -> bool {
    // Any part may say so: `prod.env`, `env.local`, `terraform.tfstate.backup`.
    let mut parts = file.split('.');
    let stem = parts.next().unwrap_or_default();
    if stem == "env" || parts.any(|part| is_among(part, EXTENSIONS)) || ENDINGS.iter().any(|end| path.ends_with(end)) {
        return true;
    }
    let is_data = extension.is_empty() || is_among(extension, DATA_EXTENSIONS);
    is_data
        && (is_among(stem, NAMES) || has_word(file, "credentials secrets secret password passwords passwd token creds"))
}

fn has_word(file: &str, words: &str) -> bool {
    file.split(['-', '_', '.', ' ']).any(|word| is_among(word, words))
}

/// What browsers and password managers export.
fn is_password_table(text: &str) -> bool {
    let Some((header, rows)) = text.split_once(['\r', '\n']) else { return false };
    header.split(|c: char| !c.is_alphabetic()).any(|word| is_among(word, "password")) && rows.contains([',', ';'])
}
