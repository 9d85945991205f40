//! A secret that is told in a sentence: "my password is …".

use super::names::{NameKind, SecretName};
use super::shapes::{
    is_expression, is_identifier, is_joined_words, is_mixed, is_number, is_random, is_slug, is_versioned_name,
    mentions_secret, pieces,
};
use super::text::{RawValue, WINDOW, is_among, is_other_script, last_word, line_after, line_before, skip, skip_blanks};
use super::values::{is_candidate, is_key, is_participle, is_secret_literal, is_sentence, passphrase_length};
use super::{REDACTED, Span};

/// How many words may stand between a name and its value.
const MAX_DISTANCE: usize = 9;

/// "Is", in the languages that put it before the value.
const COPULAS: &str = "is was are 's es era est c'est ist lautet war é è e' ë jest brzmi är er je adalah là это είναι";

/// Other words after which a value comes.
const LINKS: &str = "to be as now still just it's use try a à en auf zu para naar na на будет теперь sera será on";

const POSSESSIVES: &str = "my our mi nuestra mon notre mein unser minha nossa mia nostra mijn moje мой наш";

/// How "wrong", "expired", "too" and the like start in other languages.
const COMPLAINTS: [&str; 20] = [
    "incorrec", "inv", "fals", "fau", "err", "sbagl", "scad", "expir", "abgel", "verl", "onjuist", "fout", "nie", "не",
    "obl", "requ", "segur", "sicher", "ung", "corre",
];

const ADJECTIVE_ENDINGS: &str = "ic al ive ous ent ary ory ful less ete ate en ique where";

const CLAUSE_ENDS: [&str; 15] =
    [".", ",", ";", "\"", ")", "(", "—", "- ", "and ", "。", "，", "です", "입니다", "야", "है"];

pub fn value(text: &str, name: &SecretName) -> Option<Span> {
    if name.ends_with_any("login creds credentials")
        && let Some(span) = after_user(text, name)
    {
        return Some(span);
    }
    if name.ends_with_any("session sig signature pass") && name.kind == NameKind::Unlikely {
        return None;
    }
    // The end of a path, such as `/etc/passwd` or `feature/auth`.
    if text[..name.span.start].ends_with('/') && !name.ends_with_any("password") {
        return None;
    }
    value_after(text, name).or_else(|| value_before(text, name))
}

/// How a word is linked to the name before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Link {
    None,
    /// It comes straight after the name, or after a word such as "to".
    Weak,
    /// It comes after a colon, or a word such as "is".
    Strong,
}

/// Where the sentence goes on after the name, or None if what follows is code.
fn sentence_resumes(text: &str, name: &SecretName) -> Option<usize> {
    let at = skip(text, name.span.end, |c| "*`".contains(c));
    let follows = |c: char| " \t:',?\n".contains(c) || !c.is_ascii();
    if !text[at..].starts_with(follows) || text[at..].starts_with("::") || text[at..].starts_with("' ") {
        return None;
    }
    Some(if text[at..].starts_with("'s ") { at + 2 } else { at })
}

fn value_after(text: &str, name: &SecretName) -> Option<Span> {
    let mut at = sentence_resumes(text, name)?;
    // After "password:" the value comes at once or not at all.
    let max_distance = if text[at..].starts_with(':') { 3 } else { MAX_DISTANCE };
    let is_listed = text[at..].starts_with(',');
    let is_heading = line_before(text, name.span.start).starts_with("##");
    let mut link = Link::Weak;
    for distance in 0..max_distance {
        at = skip_blanks(text, at);
        let c = text[at..].chars().next()?;
        if c == '\n' || c == '\r' {
            return if link == Link::Strong || is_heading { on_next_line(text, name, at) } else { None };
        }
        if at - name.span.end > WINDOW / 2
            || "。{;|".contains(c)
            || text[at..].starts_with(REDACTED)
            || text[at..].starts_with(". ")
        {
            return None;
        }
        let value = RawValue::at(text, if text[at..].starts_with("**") { at + 2 } else { at });
        if !value.is_quoted() && (":：,，()→—–?".contains(c) || is_other_script(c)) {
            // These scripts have their "is" attached, or after the value.
            let is_word = |c: char| is_other_script(c) && !"。「“：".contains(c);
            at = skip(text, at + c.len_utf8(), |next| is_word(c) && is_word(next));
            link = match c {
                '(' => link.min(Link::Weak),
                ',' | '，' | ')' => Link::None,
                _ => Link::Strong,
            };
            continue;
        }
        if let Some(span) = judge_word(text, name, &value, link, distance) {
            return Some(span);
        }
        let word = value.text.trim_end_matches(':');
        // The rest of the line is code, or another setting.
        let is_field = is_listed && distance == 1 && word.len() < value.text.len();
        if is_field || word.contains(['=', '(', '{']) && (distance == 0 || word != "=") {
            return None;
        }
        link = if is_among(word, COPULAS) || is_among(word, "= - -> =>") || word.len() < value.text.len() {
            Link::Strong
        } else if is_among(word, LINKS) {
            link.max(Link::Weak)
        } else {
            Link::None
        };
        at = value.end(text).max(at + c.len_utf8());
    }
    None
}

fn judge_word(text: &str, name: &SecretName, value: &RawValue, link: Link, distance: usize) -> Option<Span> {
    let is_bold = text[..value.start].ends_with("**");
    let word = if is_bold { value.text.trim_end_matches('*') } else { value.text };
    // A quote before punctuation closes something else.
    if word.len() < 4 || word.ends_with(':') || word.starts_with([',', ')', ';']) {
        return None;
    }
    // Spanish has one word for a key and a password.
    let is_password = name.kind == NameKind::Password || name.text.eq_ignore_ascii_case("clave") && link >= Link::Weak;
    let is_said =
        name.kind == NameKind::Password && name.text.len() > 4 && (distance > 0 || value.start > name.span.end + 2);
    let is_secret = if is_said && link >= Link::Weak && value.is_quoted() && value.closing_quote != "`" {
        is_secret_literal(name, word)
    } else if is_number(word) {
        let is_code = is_password && name.text.len() > 4 || name.text.to_lowercase().ends_with("pin");
        is_code && link >= Link::Weak && !word.contains(['.', ',', '-']) && (link == Link::Strong || word.len() >= 6)
    } else if is_password {
        // Russian has no "is": the password ends the sentence.
        let is_last = !name.text.is_ascii() && line_after(text, value.end(text)).len() <= 1;
        looks_like_password(word) && (link >= Link::Weak || is_last || is_strong(word))
    } else {
        looks_like_token(name, word, link, distance)
    };
    if is_secret && is_candidate(word) {
        return Some(if is_bold { value.start..value.start + word.len() } else { value.span(text) });
    }
    let is_direct = link == Link::Strong || link == Link::Weak && !name.text.is_ascii();
    if name.kind == NameKind::Password && name.text.len() > 4 && is_direct {
        in_plain_words(text, name, value)
    } else {
        None
    }
}

/// Whether it looks like a password that a person chose.
fn looks_like_password(word: &str) -> bool {
    // "256-bit", "8-character" and "user@example.com".
    let is_measure = word.starts_with(|c: char| c.is_ascii_digit()) && pieces(word).count() <= 2 && word.len() < 8;
    let is_address =
        word.contains('@') && word.rsplit_once('.').is_some_and(|(_, end)| is_among(end, "com org net io dev"));
    // "base64-encoded" and "auth/v2", but not "tiger-lily99".
    let ends_in_number = word.len() >= 10 && word.ends_with(|c: char| c.is_ascii_digit());
    let is_term = is_slug(word) && (word.contains('/') || word.split(['-', '_']).count() < 3 && !ends_in_number);
    (is_mixed(word) || is_joined_words(word))
        && !is_expression(word)
        && !word.starts_with("--")
        && !is_measure
        && !is_address
        && !is_term
}

fn is_strong(word: &str) -> bool {
    let has_both_cases = word.contains(char::is_uppercase) && word.contains(char::is_lowercase);
    let ends_in_digit = word.ends_with(|c: char| c.is_ascii_digit());
    word.len() >= 8
        && (word.contains(['!', '@', '#', '$', '%']) || has_both_cases && (is_random(word) || ends_in_digit))
}

/// Whether it looks like a token or a key. Talk about those is full of commits' hashes and other identifiers.
fn looks_like_token(name: &SecretName, word: &str, link: Link, distance: usize) -> bool {
    let is_hash = word.chars().all(|c| c.is_ascii_hexdigit() || c == '-');
    let is_near = link == Link::Strong && distance <= 6 || distance == 0;
    if is_key(word) {
        return match name.kind {
            NameKind::Unlikely => is_near && word.len() >= 20,
            NameKind::Ambiguous => is_near || link == Link::Weak && distance == 1 || !is_hash && word.len() >= 20,
            NameKind::Secret | NameKind::Password => true,
        };
    }
    let is_name = is_slug(word) || is_identifier(word) && mentions_secret(word) && !word.ends_with(char::is_numeric);
    let is_near = match name.kind {
        NameKind::Secret => link == Link::Strong && distance <= 5 || distance == 0 && is_strong(word),
        _ => link == Link::Strong && distance <= 2,
    };
    name.kind > NameKind::Unlikely
        && is_near
        && word.len() >= 7
        && looks_like_password(word)
        && !is_name
        && !is_versioned_name(word)
}

/// "My password is sunshine", but not "the password is wrong".
fn in_plain_words(text: &str, name: &SecretName, value: &RawValue) -> Option<Span> {
    let link_word = last_word(line_before(text, value.start).trim_end_matches('`').trim_end_matches("now "));
    let line = line_after(text, value.start);
    let is_colon = link_word.ends_with([':', '：']) && name.span.end + 2 < value.start - 1;
    if !is_among(link_word, COPULAS) && !is_colon && link_word.is_ascii() && name.text.is_ascii() {
        return None;
    }
    if let Some(length) = passphrase_length(line, 4)
        && (link_word == "is" || is_colon)
        && !line[..length].split(' ').take(2).any(is_participle)
    {
        return Some(value.start..value.start + length);
    }
    // A passphrase may be a sentence, but one that is about it starts with "not", "in" or "stored".
    let phrase = line.split(['.', ',', ';']).next()?.trim_end();
    let opens_as_value = !phrase.split(' ').take(2).any(|word| is_sentence(word) || is_participle(word));
    if name.ends_with_any("passphrase")
        && link_word == "is"
        && opens_as_value
        && (4..=8).contains(&phrase.split(' ').count())
    {
        return Some(value.start..value.start + phrase.len());
    }
    let word = value.text;
    let after = line_after(text, value.end(text)).trim_start_matches(' ');
    let ends_clause = after.is_empty() || CLAUSE_ENDS.iter().any(|end| after.starts_with(end));
    // A word in Latin letters stands out from a sentence in another script.
    let stands_out = word.is_ascii() && !name.text.contains(|c: char| c.is_ascii_alphabetic());
    let is_owned = line_before(text, name.span.start).split(' ').rev().take(3).any(|word| is_among(word, POSSESSIVES));
    let is_compound = word.is_ascii()
        && word.len() >= 12
        && (pieces(word).count() >= 3 || word.len() >= 18)
        && !word.contains(['_', '/']);
    let is_complaint =
        COMPLAINTS.iter().any(|start| word.starts_with(start)) || is_participle(word) || is_sentence(word);
    let is_plain = word.len() >= 6 && word.chars().all(char::is_alphabetic) && !is_complaint;
    let is_adjective = ADJECTIVE_ENDINGS.split(' ').any(|ending| word.ends_with(ending));
    let is_announced = is_colon && is_among(link_word.trim_end_matches(':'), COPULAS) || link_word == "lautet";
    let is_meant = is_owned || stands_out || is_announced || link_word == "is" && !is_adjective;
    let is_secret = is_compound && !is_participle(word) || is_plain && ends_clause && is_meant;
    if is_secret && is_candidate(word) && !is_expression(word) { Some(value.span(text)) } else { None }
}

/// A value alone on the line after "password:", perhaps in a fence.
fn on_next_line(text: &str, name: &SecretName, at: usize) -> Option<Span> {
    let mut start = skip(text, at, char::is_whitespace);
    if text[start..].starts_with("```") {
        start = skip(text, start + line_after(text, start).len(), char::is_whitespace);
    } else if text[start..].starts_with("- ") {
        start += 2;
    }
    let value = RawValue::at(text, start);
    let is_alone = line_after(text, value.end(text)).trim().is_empty() || value.text.len() > 200;
    let is_setting = value.text.ends_with(':')
        || value
            .text
            .split_once('=')
            .is_some_and(|(name, _)| name.len() < 32 && is_identifier(name) && !is_key(value.text));
    let is_secret = is_key(value.text) || name.kind >= NameKind::Secret && looks_like_password(value.text);
    if is_alone && !is_setting && is_secret && is_candidate(value.text) { Some(value.span(text)) } else { None }
}

/// "Use … as the password", and "… is my API key".
fn value_before(text: &str, name: &SecretName) -> Option<Span> {
    if name.kind == NameKind::Unlikely {
        return None;
    }
    let mut before = line_before(text, name.span.start);
    let line = name.span.start - before.len();
    for _ in 0..4 {
        let (rest, word) = before.trim_end().rsplit_once(' ')?;
        before = rest;
        if is_among(word, "as is for es est ist como comme als come") {
            let value = RawValue::at(text, line + rest.rfind(' ').map_or(0, |space| space + 1));
            let is_password =
                looks_like_password(value.text) && (word != "for" || last_word(&text[line..value.start]) == "use");
            let is_secret =
                if name.kind == NameKind::Password { is_password } else { is_key(value.text) && word != "for" };
            let start = value.start;
            return (is_secret && is_candidate(value.text)).then_some(start..start + value.text.len());
        }
    }
    None
}

/// The password in "log in with admin / …" and "creds: admin:…".
pub fn after_user(text: &str, name: &SecretName) -> Option<Span> {
    let mut at = name.span.end;
    for _ in 0..6 {
        let user = skip(text, at, |c| " :*`".contains(c));
        at = skip(text, user, |c| c.is_ascii_alphanumeric() || "._-@".contains(c));
        if at == user || user == name.span.end {
            return None;
        }
        let Some(separator) = [" / ", "` / ", "/", ":"].into_iter().find(|mark| text[at..].starts_with(mark)) else {
            continue;
        };
        let value = RawValue::at(text, at + separator.len());
        if looks_like_password(value.text) && is_candidate(value.text) && !value.text.contains(['/', ':']) {
            return Some(value.span(text));
        }
    }
    None
}
