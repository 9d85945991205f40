use super::{assert_removed, noise, pem};
use crate::redact::{providers, redacted};

fn hex(length: usize) -> String {
    "9f8e7d6c5b4a3210".chars().cycle().take(length).collect()
}

#[test]
fn every_prefix_marks_a_token() {
    for (prefix, min) in providers::prefixes() {
        let body = match prefix {
            "AKIA" | "ASIA" | "ABIA" | "ACCA" => noise(min).to_uppercase(),
            "SK" => hex(min),
            _ => noise(min),
        };
        assert_removed("use ", &format!("{prefix}{body}"), " now");
        let elided = format!("use {prefix}... or {prefix}{}", "x".repeat(min));
        assert_eq!(redacted(&elided), elided);
    }
}

#[test]
fn tokens_of_several_parts_go_whole() {
    let mut tokens = vec![
        format!("sk-ant-api03-{}_{}-AA", noise(40), noise(500)),
        format!("SG.{}.{}", noise(22), noise(43)),
        format!("glc_{}+{}/{}==", noise(9), noise(20), noise(20)),
        format!("eyJ{0}.eyJ{0}.{0}", noise(20)),
        format!("eyJ{0}.eyJ{0}.{0}", noise(400)),
        format!("1234567890:AA{}", noise(33)),
        format!("{}.atlasv1.{}", noise(14), noise(64)),
        format!("abc8Q~{}", noise(34)),
        format!("{}_{}_mmk", noise(6), noise(29)),
        format!("{}-us12", hex(32)),
        format!("pat{}.{}", noise(14), hex(64)),
        format!("M{}.G{}.{}", noise(25), noise(5), noise(38)),
    ];
    for scheme in "$2a$10$ $2b$12$ $2y$05$ $1$ $5$ $6$ $y$ $apr1$ $argon2id$v=19$ {SHA} {SSHA}".split(' ') {
        tokens.push(format!("{scheme}{}", noise(40)));
    }
    for token in tokens {
        assert_removed("use (", &token, "). Then");
    }
}

#[test]
fn a_webhook_loses_its_path() {
    for host in [
        "hooks.slack.com/services",
        "discord.com/api/webhooks",
        "discordapp.com/api/webhooks",
        "a.webhook.office.com",
        "hooks.zapier.com/hooks",
    ] {
        assert_removed(&format!("https://{host}/"), &format!("T01/B02/{}", noise(24)), " ok");
    }
}

#[test]
fn a_private_key_goes_whole_even_if_it_never_ends() {
    for label in ["PRIVATE KEY", "RSA PRIVATE KEY", "OPENSSH PRIVATE KEY", "PGP PRIVATE KEY BLOCK"] {
        assert_removed("a\n", &pem(label), "\nb");
    }
    let key = pem("EC PRIVATE KEY");
    assert_removed("a ", &key[..60], "");
    assert_removed("\"", &key.replace('\n', "\\n"), "\"");
    assert_removed("PRIVATE_KEY=\"", &key, "\"\nb");
    assert_removed("PRIVATE_KEY=", &key, "\nb");
    assert_removed("private_key: |\n  ", &key.replace('\n', "\n  "), "\nb: c");
    assert_removed("", &key.replace("-----B", "---- B").replace("-----E", "---- E"), "");
    assert_removed("Private-Lines: 1\n", &noise(44), "\nPrivate-MAC: 0");
    assert_eq!(redacted(&pem("PUBLIC KEY")), pem("PUBLIC KEY"));
}
