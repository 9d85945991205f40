//! Finding private spans and credentials in text that is captured on a user's behalf.

use std::sync::LazyLock;

use regex::Regex;

pub const REDACTED: &str = "[REDACTED]";

/// Where a pattern has a group, only the group is secret.
const CREDENTIALS: [&str; 16] = [
    r"\bks_[0-9a-f]{64}",
    r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?su:.*?)(?:-----END [A-Z ]*PRIVATE KEY[A-Z ]*-----|\z)",
    r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b",
    r"\b(?:gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{30,}|glpat-[\w-]{20,})",
    r"\bsk-(?:(?:ant|proj|svcacct|admin|or)-[\w-]{20,}|[A-Za-z0-9]{20,})",
    r"\b[sr]k_(?:live|test)_[A-Za-z0-9]{16,}",
    r"\bxox[abeprs]-[A-Za-z0-9-]{10,}",
    r"\bAIza[\w-]{35}",
    r"\b(?:npm_|hf_)[A-Za-z0-9]{30,}|\bpypi-[\w-]{40,}",
    r"\beyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,}",
    r"://[\w.%+-]*:([\w.%+!*~#^&$@=-]{3,})@",
    r"\b(?:[Bb]earer|: Basic) ([\w.~+/-]{16,}=*)",
    r"hooks\.slack\.com/services/([\w/]{20,})",
    r"\bcurl [ -~]{0,200}?(?:-u|--user) ?[\w.@-]+:([!#-&(-~]{3,})",
    r#"(?i:password|passwd|_pass)["']? ?[=:] ?["']([ !#-&(-~]{7,200})["']"#,
    r#"(?:(?i:password|passwd|_pass|secret|(?:secret|access|account|api)[_-]?key|token)["']? ?[=:] ?["']?|--password )([\w+/!@#$%^&*-]*[0-9][\w+/!@#$%^&*=-]*\(?)"#,
];

/// A value after `password=` or the like is taken for a setting if it is shorter than this, and for code if it is a call.
const SHORTEST_ASSIGNED_SECRET: usize = 7;

static CREDENTIAL: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(&format!("(?-u){}", CREDENTIALS.join("|"))).ok());

fn credentials(text: &str) -> impl Iterator<Item = std::ops::Range<usize>> {
    CREDENTIAL.iter().flat_map(move |pattern| pattern.captures_iter(text)).filter_map(|found| {
        let assigned = found.get(found.len() - 1);
        if assigned.is_some_and(|value| value.len() < SHORTEST_ASSIGNED_SECRET || value.as_str().ends_with('(')) {
            return None;
        }
        found.iter().flatten().last().filter(|secret| secret.as_str() != REDACTED).map(|secret| secret.range())
    })
}

pub fn has_credential(text: &str) -> bool {
    credentials(text).next().is_some()
}

/// Replaces each `<private>` span and each recognisable credential, and counts them.
pub fn redact(text: &mut String) -> usize {
    let private = private_spans(text);
    replace(text, &private);
    let secrets: Vec<_> = credentials(text).collect();
    replace(text, &secrets);
    private.len() + secrets.len()
}

/// Two keys that differ only in what is hidden must not name one note, so such a key is dropped. Counts the spans.
pub fn drop_if_secret(key: &mut Option<String>) -> usize {
    let spans = key.iter_mut().map(redact).sum();
    key.take_if(|_| spans > 0);
    spans
}

pub fn redacted(text: &str) -> String {
    let mut text = text.to_owned();
    redact(&mut text);
    text
}

fn replace(text: &mut String, spans: &[std::ops::Range<usize>]) {
    let mut kept = String::with_capacity(text.len());
    let mut from = 0;
    for span in spans {
        kept.extend([&text[from..span.start], REDACTED]);
        from = span.end;
    }
    *text = kept + &text[from..];
}

/// Tags nest, and one that is never closed hides the rest of the text.
fn private_spans(text: &str) -> Vec<std::ops::Range<usize>> {
    static TAG: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r"(?-u)</?(?i:private)(?:\s[ -;=?-~]{0,200})?>").ok());
    let (mut spans, mut depth, mut start) = (Vec::new(), 0, 0);
    for tag in
        text.contains('<').then(|| TAG.as_ref()).flatten().into_iter().flat_map(|pattern| pattern.find_iter(text))
    {
        if !tag.as_str().starts_with("</") {
            start = if depth == 0 { tag.start() } else { start };
            depth += 1;
        } else if depth > 0 {
            depth -= 1;
            spans.extend((depth == 0).then_some(start..tag.end()));
        }
    }
    spans.extend((depth > 0).then_some(start..text.len()));
    spans
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn private_spans_nest_and_need_not_close() {
        assert_eq!(redacted("a <PRIVATE>x <private>é</private>\nz</Private> b"), "a [REDACTED] b");
        assert_eq!(redacted("<private why=\"x\">y</private > <privateer>"), "[REDACTED] <privateer>");
        assert_eq!(redacted("a </private> <private>x"), "a </private> [REDACTED]");
    }

    #[test]
    fn each_kind_of_credential_is_removed() {
        let noise = "a1B2c3D4e5".repeat(4);
        let whole = [
            "-----BEGIN RSA PRIVATE KEY-----\nabc\n-----END RSA PRIVATE KEY-----".to_owned(),
            format!("AKIA{}", "A1".repeat(8)),
            format!("ghp_{noise}"),
            format!("sk-ant-api03-{noise}"),
            format!("sk_live_{noise}"),
            format!("xoxb-{noise}"),
            format!("AIza{}", &noise[..35]),
            format!("hf_{noise}"),
            format!("eyJ{noise}.eyJ{noise}.{noise}"),
        ];
        for secret in whole {
            assert_eq!(redacted(&format!("use {secret} now")), "use [REDACTED] now");
        }
        assert_eq!(redacted("postgres://app:s3cr3t@db/x"), "postgres://app:[REDACTED]@db/x");
        for (before, secret, after) in [
            ("DB_PASS=", "Xk9$mP2!vL#8", ""),
            ("PASSWORD=\"", "correct horse battery", "\""),
            ("postgres://admin:", "p@ss9Word", "@db/x"),
            ("Authorization: Basic ", &noise, ""),
            ("curl -s -u admin:", "hunter2", " host"),
            ("login --password ", "hunter2pw", ""),
            ("AccountKey=", "a1B2c3D4==", ";"),
            ("hooks.slack.com/services/", &noise, ""),
        ] {
            assert_eq!(redacted(&[before, secret, after].concat()), [before, REDACTED, after].concat());
        }
        assert_eq!(redacted(&format!("Bearer {noise}")), "Bearer [REDACTED]");
        assert_eq!(redacted("DB_PASSWORD=\"hunter2!\""), "DB_PASSWORD=\"[REDACTED]\"");
    }

    #[test]
    fn talk_about_credentials_is_kept() {
        for text in [
            "the token: expired",
            "max_token=4096",
            "password = os.environ",
            "password = hash_v2(input)",
            "task-list-of-twenty-characters",
        ] {
            assert_eq!(redacted(text), text);
        }
    }
}
