//! Credentials that are known by their own format, wherever they stand.

use super::Span;
use super::scan::Detector;
use super::shapes::{has_digit, is_placeholder, is_random};
use super::text::{is_base64, line_after, line_before, run_end, skip, starts_word, window};

/// Prefixes, by the least number of characters that follow them.
const PREFIXES: [(usize, &str); 6] = [
    (
        10,
        "sk_live_ sk_test_ sk_prod_ rk_live_ rk_test_ rk_prod_ xoxa- xoxb- xoxe- xoxo- xoxp- xoxr- xoxs- xoxc- xoxd- \
        xoxe. xapp- FLWSECK_TEST- FLWSECK- django-insecure-",
    ),
    (16, "AKIA ASIA ABIA ACCA LTAI sm_aat_ sm_pat_ sm_sat_ whsec_ sb_secret_ tskey- secret-token:"),
    (
        20,
        "sk- ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- glcbt- gldt- glffct- glft- glimt- glagent- gloas- glptt- glrt- \
        glsoat- GR1348941 GOCSPX- ya29. sq0atp- sq0csp- hvs. hvb. hvr. dckr_pat_ dckr_oat_ NRAK- NRII- NRJS- NRAA- \
        tvly- xai- gsk_ pplx- nvapi- AGE-SECRET-KEY-1 ATBB cfpat- CFPAT- rnd_ sk.eyJ hf_ npm_ SG.",
    ),
    (
        26,
        "API- A3- re_ AIza shpat_ shpca_ shppa_ shpss_ pypi- glc_ glsa_ dop_v1_ doo_v1_ dor_v1_ lin_api_ lin_oauth_ \
        sntrys_ sntryu_ ATATT ATCTT pat-na1- pat-eu1- ops_eyJ sbp_ figd_ nfp_ r8_ phx_ api_org_ PMAK- CCIPAT_",
    ),
    (
        32,
        "ks_ sk_ key- SK dapi p8e- ico- pul- pnu_ rdme_ rubygems_ CLOJARS_ dp.pt. dp.st. dp.sa. dp.ct. duffel_test_ \
        duffel_live_ dt0c01. EZAK EZTK fo1_ fm1a_ fm1r_ fm2_ fio-u- HRKU- ntn_ secret_ sha256~ pscale_tkn_ pscale_pw_ \
        pscale_oauth_ tk-us- xkeysib- xsmtpsib- shippo_live_ shippo_test_ sgp_ squ_ sqp_ sqa_ s-s4t2ud- s-s4t2af- \
        lsv2_ pcsk_ bkua_ dnkey- tfp_ AQVN y0_ 1//0 eyJrIjoi jina_ csk- fc- vcp_ napi_ rpa_ access_token$production$",
    ),
    (56, "AKCp cmVmd ABSK bedrock-api-key- EAA v1.0- pat. sat. sl. ZXlK AAAAAAAAAAAAAAAAAAAAA"),
];

pub const DETECTORS: &[(&str, Detector)] = &[
    ("-----BEGIN ", private_key),
    ("---- BEGIN ", private_key),
    ("Private-Lines: ", putty_key),
    ("eyJ", web_token),
    (":AA", telegram),
    (".atlasv1.", infixed),
    ("Q~", infixed),
    ("_mmk", infixed),
    ("-us", mailchimp),
    ("pat", airtable),
    (".G", discord),
    ("$2a$", password_hash),
    ("$2b$", password_hash),
    ("$2y$", password_hash),
    ("$1$", password_hash),
    ("$5$", password_hash),
    ("$6$", password_hash),
    ("$y$", password_hash),
    ("$apr1$", password_hash),
    ("$argon2", password_hash),
    ("{SHA}", password_hash),
    ("{SSHA}", password_hash),
];

pub fn prefixes() -> impl Iterator<Item = (&'static str, usize)> {
    PREFIXES.into_iter().flat_map(|(min, prefixes)| prefixes.split(' ').map(move |prefix| (prefix, min)))
}

fn is_url_safe(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '-' || c == '_'
}

/// Where a token ends. Dots count only inside it.
fn token_end(text: &str, start: usize) -> usize {
    let end = run_end(text, start, |c| is_base64(c) || ".=~".contains(c));
    start + text[start..end].trim_end_matches('.').len()
}

/// A token that starts with a provider's prefix.
pub fn token(text: &str, cue: Span, prefix: &str, min: usize) -> Option<Span> {
    if &text[cue.clone()] != prefix || !starts_word(text, cue.start) {
        return None;
    }
    let rest = window(text, cue.end);
    let body = &rest[..token_end(rest, 0)];
    if prefix == "django-insecure-" {
        let key = rest.split([' ', '\n', '"', '\'', '`']).next()?;
        return (key.len() >= min && !is_placeholder(key)).then_some(cue.start..cue.end + key.len());
    }
    // What follows an ellipsis is no part of it.
    let body = body.split("..").next()?;
    if body.len() < min {
        return None;
    }
    // A short prefix also starts ordinary names, and turns up by chance in encoded data.
    let first = body.split(['.', '/', '+']).next()?;
    let is_secret = if prefix.chars().all(char::is_alphanumeric) {
        let is_exact = match prefix {
            "AKIA" | "ASIA" | "ABIA" | "ACCA" => {
                (16..=20).contains(&first.len()) && !first.contains(char::is_lowercase)
            }
            "SK" => first.len() == 32 && first.chars().all(|c| c.is_ascii_hexdigit()),
            "AIza" => true,
            _ => !text[..cue.start].ends_with(['+', '/']) && is_random(body),
        };
        is_exact && (matches!(prefix, "AKIA" | "AIza") || has_digit(body) || is_random(body))
    } else {
        let is_distinct = prefix.len() > 4 && prefix != "secret_" || prefix.starts_with("gh") || prefix == "sk-";
        let runs = || body.split(['-', '_', '.', '/']);
        let has_long_run = runs().any(|run| run.len() >= 20 || run.len() >= 10 && has_digit(run));
        let is_inside_name = text[..cue.start].ends_with(['-', '_']);
        is_distinct && has_long_run
            || !is_inside_name && (is_random(body) || runs().any(|run| run.len() >= min.max(26)))
    };
    if is_secret && !is_placeholder(body) { Some(cue.start..token_end(text, cue.end)) } else { None }
}

/// A PEM block. One that is never ended takes the rest of the text.
fn private_key(text: &str, cue: Span) -> Option<Span> {
    let (label, _) = line_after(text, cue.end).split_once("----")?;
    if !label.contains("PRIVATE KEY") && !label.contains("Static key") {
        return None;
    }
    let body = skip(text, cue.end + label.len(), |c| c == '-');
    // Documentation and parsers mention the first line without any key after it.
    let opening = window(text, body).split("----").next()?;
    let is_key = |run: &str| run.len() >= 16 && (is_random(run) || run.starts_with("MI") || run.contains("AAAA"));
    let lines = opening.replace("\\n", "\n");
    let first_line = lines.strip_prefix(['\n', '\r']).and_then(|lines| lines.trim_start().lines().next());
    let is_wrapped =
        first_line.is_some_and(|line| line.chars().all(|c| is_base64(c) || c == '=') && !is_placeholder(line));
    let is_cut = lines.trim_start().starts_with("MII") && lines.trim().len() > 12;
    if !is_wrapped && !is_cut && !opening.split(|c| !is_base64(c)).any(is_key) {
        return None;
    }
    let Some(footer) = text[body..].find("END ").filter(|at| text[..body + at].ends_with(['-', ' '])) else {
        return Some(cue.start..text.len());
    };
    let label_end = skip(text, body + footer, |c| c.is_ascii_alphanumeric() || c == ' ');
    Some(cue.start..skip(text, label_end, |c| c == '-'))
}

fn putty_key(text: &str, cue: Span) -> Option<Span> {
    let start = skip(text, cue.end, |c| c.is_ascii_digit() || c.is_whitespace());
    if start == cue.end || !is_random(line_after(text, start)) {
        return None;
    }
    Some(start..text[start..].find("\nPrivate-MAC").map_or(text.len(), |length| start + length))
}

/// A JWT, signed or encrypted.
fn web_token(text: &str, cue: Span) -> Option<Span> {
    if &text[cue.clone()] != "eyJ" || !starts_word(text, cue.start) {
        return None;
    }
    // A header can be longer than a window. It is read to its end only from the start of a run, and so only once.
    let is_inside_run = text[..cue.start].ends_with(['-', '_']);
    let header_end = if is_inside_run { skip(text, cue.end, is_url_safe) } else { run_end(text, cue.end, is_url_safe) };
    let payload = window(text, header_end).strip_prefix('.')?.trim_start_matches('.');
    if header_end - cue.end < 8 || skip(payload, 0, is_url_safe) < 8 {
        return None;
    }
    Some(cue.start..token_end(text, cue.end))
}

/// Where the run of characters that ends here starts.
fn run_start(text: &str, at: usize, belongs: fn(char) -> bool) -> usize {
    let before = line_before(text, at);
    at - before.len() + before.trim_end_matches(belongs).len()
}

/// A bot's number, a colon and its key.
fn telegram(text: &str, cue: Span) -> Option<Span> {
    let start = run_start(text, cue.start, |c| c.is_ascii_digit());
    let is_token = cue.start - start >= 6 && skip(text, cue.end, is_url_safe) - cue.end >= 30;
    if is_token { Some(start..run_end(text, cue.end, is_url_safe)) } else { None }
}

/// Terraform, Azure and MaxMind put their marks after the start.
fn infixed(text: &str, cue: Span) -> Option<Span> {
    let belongs = |c: char| is_url_safe(c) || c == '.' || c == '~';
    let start = run_start(text, cue.start, belongs);
    let token = &text[start..skip(text, cue.end, belongs)];
    let is_token = cue.start - start <= 40 && token.len() >= 36 && is_random(token) && !is_placeholder(token);
    if is_token { Some(start..token_end(text, cue.end)) } else { None }
}

/// 32 hexadecimal digits and a data centre.
fn mailchimp(text: &str, cue: Span) -> Option<Span> {
    let end = skip(text, cue.end, |c| c.is_ascii_digit());
    let start = run_start(text, cue.start, |c| c.is_ascii_hexdigit());
    if end > cue.end && cue.start - start == 32 { Some(start..end) } else { None }
}

/// An id of 14 characters, a dot and 64 hexadecimal digits.
fn airtable(text: &str, cue: Span) -> Option<Span> {
    let dot = cue.end + 14;
    if text.as_bytes().get(dot) != Some(&b'.') || skip(text, cue.end, is_url_safe) != dot {
        return None;
    }
    let end = skip(text, dot + 1, |c| c.is_ascii_hexdigit());
    if end - dot > 64 { Some(cue.start..end) } else { None }
}

/// A bot's id, a time of six characters and a signature, with dots between them.
fn discord(text: &str, cue: Span) -> Option<Span> {
    let dot = cue.start + 7;
    if text.as_bytes().get(dot) != Some(&b'.') {
        return None;
    }
    let start = run_start(text, cue.start, is_url_safe);
    let end = skip(text, dot + 1, is_url_safe);
    let is_token = (23..=28).contains(&(cue.start - start)) && end - dot > 27 && is_random(&text[start..end]);
    if is_token { Some(start..end) } else { None }
}

/// As in shadow and htpasswd files.
fn password_hash(text: &str, cue: Span) -> Option<Span> {
    let end = skip(text, cue.end, |c| c.is_ascii_alphanumeric() || "./$=,+".contains(c));
    let hash = text[cue.end..end].trim_end_matches(',');
    if hash.len() >= 22 && is_random(hash) { Some(cue.start..cue.end + hash.len()) } else { None }
}
