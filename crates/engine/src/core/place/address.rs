//! A remote's address, and when two of them may lead to one repository.

/// The same for a remote's SSH and HTTPS forms, without credentials or a port. Stores hold these, so the form is fixed.
#[derive(Debug, PartialEq)]
pub(super) struct RemoteUrl {
    pub address: String,
    pub is_hosted: bool,
}

impl RemoteUrl {
    pub fn parse(url: &str) -> Self {
        let url = url.trim().replace('\\', "/");
        let url = url.trim_end_matches('/').trim_end_matches(".git").trim_end_matches('/');
        let hosted = match url.split_once("://") {
            Some(("file", _)) => None,
            Some((_, rest)) => rest.split_once('/'),
            // The short form takes a port only in brackets.
            None => (url.strip_prefix('[').and_then(|rest| rest.split_once("]:")).or_else(|| url.split_once(':')))
                .filter(|(host, _)| host.len() > 1 && !host.contains('/')),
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

/// A hosted address, without what its host adds for one protocol alone.
#[derive(Debug)]
pub(super) struct HostedAddress {
    host: String,
    pub path: String,
}

impl HostedAddress {
    pub fn parse(address: &str) -> Self {
        let address = address.replace("%20", " ");
        let (mut host, path) = address.split_once('/').unwrap_or((&address, ""));
        let mut parts: Vec<&str> = path.split('/').filter(|part| !part.is_empty()).collect();
        if let Some(organisation) = host.strip_suffix(".visualstudio.com") {
            if parts.first() != Some(&"v3") {
                parts.retain(|part| *part != "defaultcollection");
                parts.insert(0, organisation);
            }
            host = "dev.azure.com";
        }
        let parts = match parts[..] {
            // Azure leaves out a project that has the repository's name.
            [organisation, "_git", name] => vec![organisation, name, name],
            ["v3", organisation, project, name] | [organisation, project, "_git", name] => {
                vec![organisation, project, name]
            }
            // Bitbucket Data Center, over HTTPS.
            ["scm", project, name] => vec![project, name],
            _ => parts,
        };
        Self { host: host.to_owned(), path: parts.join("/") }
    }

    /// The host is a name from someone's SSH settings, such as `work` or `github.com-work`, and no domain.
    pub fn is_alias(&self) -> bool {
        self.host.rsplit_once('.').is_none_or(|(_, ending)| ending.contains(['-', '_']))
    }

    /// One host is the other, a subdomain of it, or an alias that is named after it.
    pub fn has_host_like(&self, other: &Self) -> bool {
        let stands_for = |one: &Self, real: &Self| {
            let is_named_after = |label: &str| one.host.split(['.', '-', '_']).any(|word| word == label);
            one.host.strip_suffix(&real.host).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
                || (one.is_alias() && !real.is_alias() && real.host.rsplit('.').nth(1).is_some_and(is_named_after))
        };
        stands_for(self, other) || stands_for(other, self)
    }
}

#[cfg(test)]
mod tests {
    use super::{HostedAddress, RemoteUrl};

    #[test]
    fn forms_of_one_remote_agree() {
        for url in [
            "git@example.com:Team/App.git",
            "https://me:pw@example.com/team/app/",
            "ssh://git@example.com:22/team/app.git",
            "[git@example.com:2222]:team/app.git",
        ] {
            assert_eq!(RemoteUrl::parse(url), RemoteUrl { address: "example.com/team/app".into(), is_hosted: true });
        }
        assert_eq!(
            RemoteUrl::parse(r"C:\code\app\.git"),
            RemoteUrl { address: "C:/code/app".into(), is_hosted: false }
        );
    }

    #[test]
    fn azures_forms_agree() {
        let first = HostedAddress::parse("dev.azure.com/team/my app/_git/my app");
        for url in [
            "https://team@dev.azure.com/team/_git/My%20App",
            "git@ssh.dev.azure.com:v3/team/My%20App/My%20App",
            "https://team.visualstudio.com/DefaultCollection/My%20App/_git/My%20App",
            "https://team.visualstudio.com/_git/My%20App",
            "team@vs-ssh.visualstudio.com:v3/team/My%20App/My%20App",
            "azure-work:v3/team/My%20App/My%20App",
        ] {
            let other = HostedAddress::parse(&RemoteUrl::parse(url).address);
            assert!(other.path == first.path && other.has_host_like(&first), "{other:?}");
        }
    }

    #[test]
    fn hosts_are_alike_by_name_and_not_by_a_shared_word() {
        let alike = |a, b| HostedAddress::parse(a).has_host_like(&HostedAddress::parse(b));
        for host in ["ssh.example.com", "example.com-work", "work_example", "example"] {
            assert!(alike("example.com", host), "{host}");
        }
        for host in ["example.org", "myexample.com", "example.team.com", "work"] {
            assert!(!alike("example.com", host), "{host}");
        }
    }
}
