//! Whether a value is a secret, given its name and how it is written.

use super::names::{NameKind, SecretName, is_translation};
use super::shapes::{
    has_digit, is_common_word, is_expression, is_identifier, is_joined_words, is_location, is_mixed, is_number,
    is_placeholder, is_random, is_slug, is_versioned_name, mentions_secret, pieces,
};
use super::text::is_among;

/// A sentence has these, and a passphrase seldom does.
const FUNCTION_WORDS: &str = "the a an is are was be to of for in on at if or and not no must should will can with from \
    that this it as by you when then has have see use de la el le est es ist der die das";

/// The names of stored secrets have these.
const RESOURCE_WORDS: &str = "creds credentials secrets tls cert certs auth db prod staging dev config registry v";

/// Whether it could be a secret under any name.
pub fn is_candidate(value: &str) -> bool {
    value.chars().nth(2).is_some() && !is_common_word(value) && !is_placeholder(value) && !is_location(value)
}

pub fn is_sentence(value: &str) -> bool {
    value.split_whitespace().any(|word| is_among(word, FUNCTION_WORDS) || is_common_word(word))
}

/// Judges a value that is known to be data and not code, as a quoted one is.
pub fn is_secret_literal(name: &SecretName, value: &str) -> bool {
    let value = value.trim();
    if !is_candidate(value) || is_label(name, value) {
        return false;
    }
    if is_number(value) {
        let is_chosen = name.kind == NameKind::Password || name.ends_with_any("pin code");
        return is_chosen && name.kind > NameKind::Unlikely && value.len() >= 4
            || name.kind == NameKind::Secret && value.len() >= 6;
    }
    match name.kind {
        NameKind::Password => true,
        NameKind::Secret => !(is_reference(name, value) && pieces(value).any(|word| is_among(word, RESOURCE_WORDS))),
        NameKind::Ambiguous => {
            let is_long_word = value.len() >= 15
                && value.chars().all(|c| c.is_ascii_alphabetic())
                && (pieces(value).count() == 1 || name.ends_with_any("token") && !is_type(value));
            let is_resource = is_slug(value) && !name.is_upper_case();
            is_long_word || is_mixed(value) && !is_resource && !is_numbered_word(value)
        }
        // Agents name their sessions with UUIDs.
        NameKind::Unlikely => is_key(value) && !(name.ends_with_any("session sessionid") && value.contains('-')),
    }
}

/// Manifests refer to a secret by its name: `secret: prod-db-creds-v2`.
fn is_reference(name: &SecretName, value: &str) -> bool {
    matches!(name.text, "secret" | "Secret") && is_slug(value)
}

/// Such as `token2`.
fn is_numbered_word(value: &str) -> bool {
    value.strip_suffix(|c: char| c.is_ascii_digit()).is_some_and(is_common_word)
}

/// Whether it is random and long enough to be a key by its looks alone.
pub fn is_key(value: &str) -> bool {
    let is_encoded = value.chars().all(|c| c.is_ascii_alphanumeric() || "+/=_-.:%~".contains(c));
    value.len() >= 16 && is_encoded && is_random(value)
}

/// Whether it is the name over again, or a message about it: `"password": "Wrong password"`.
fn is_label(name: &SecretName, value: &str) -> bool {
    if has_digit(value) && !value.contains(' ') {
        return false;
    }
    let is_in_name = |word: &str| pieces(name.text).any(|other| other.eq_ignore_ascii_case(word));
    if value.is_ascii() && pieces(value).all(is_in_name) {
        return true;
    }
    let is_worded = value.contains(' ') && (value.starts_with(char::is_uppercase) || is_sentence(value));
    let is_translation = !value.contains(['_', '-']) && value.len() < 24 && is_translation(value);
    is_translation || is_worded && value.split(' ').any(|word| word.len() > 2 && pieces(word).any(is_in_name))
}

/// Where a value without quotes stands, which tells how likely it is to be code.
#[derive(Clone, Copy, PartialEq)]
pub enum ValueContext {
    /// `NAME=value`, `--flag=value`, or a connection string: nothing else stands there.
    Setting,
    /// The value is all that is left of the line: INI, YAML, or a statement.
    LineEnd,
    /// More follows: a sentence, or a list of arguments or fields.
    Inline,
    /// After `let` or `self.`.
    Declaration,
}

/// Judges a value without quotes.
pub fn is_secret_bare(name: &SecretName, value: &str, context: ValueContext) -> bool {
    if !is_secret_literal(name, value) {
        return false;
    }
    if context == ValueContext::Setting {
        let is_lookup = value.contains(['(', '[']) || mentions_secret(value) || value.contains("env.");
        return !(is_lookup && is_expression(value));
    }
    if is_expression(value) || is_reference(name, value) {
        return false;
    }
    if context == ValueContext::Declaration {
        return is_key(value);
    }
    if is_random(value) && value.len() > 8 || name.kind == NameKind::Password && is_joined_words(value) {
        return true;
    }
    let is_variable = is_identifier(value.trim_start_matches(['&', '*']).trim_end_matches(['?', '!', ':']));
    if is_mixed(value) || is_number(value) {
        // `oauth2Client`, `Token2022Program` and `token2`.
        let ends_in_word = !value.ends_with(|c: char| c.is_ascii_digit()) && pieces(value).count() > 2;
        let is_compound = value.contains(|c: char| c.is_ascii_uppercase() || c == '_');
        let is_named = ends_in_word && is_compound && (name.kind == NameKind::Ambiguous || mentions_secret(value));

        let is_code = is_variable && (is_named || is_numbered_word(value) || is_versioned_name(value));
        return !is_code || name.kind == NameKind::Password && context == ValueContext::LineEnd;
    }
    // Only words are left. They are a value where a configuration file would have one.
    let is_compound = pieces(value).count() > 1;
    let is_code = is_variable
        && is_compound
        && (!value.starts_with(char::is_uppercase) || is_type(value) || name.kind == NameKind::Ambiguous);
    let is_short_for_password = name.ends_with_any("pass pwd pw") && name.text.len() <= 4;
    let is_state = is_participle(value) && (name.kind != NameKind::Password || value.ends_with("ed"));
    context == ValueContext::LineEnd && !is_code && !is_state && (!is_short_for_password || value.len() >= 8)
}

fn is_type(value: &str) -> bool {
    let endings = "str string bytes type field hash input key token provider manager config ref options error";
    value.contains('_') || pieces(value).last().is_some_and(|last| is_among(last, endings))
}

/// Such as "expired", "missing" and "unavailable".
pub fn is_participle(value: &str) -> bool {
    let is_word = value.len() <= 13 && value.chars().skip(1).all(|c| c.is_ascii_lowercase() || c == '-');
    is_word && ["ed", "ing", "ble", "ly"].iter().any(|ending| value.ends_with(ending))
}

/// How much of a line is a passphrase of several words without quotes, if it starts with one.
pub fn passphrase_length(line: &str, min_words: usize) -> Option<usize> {
    let phrase = line.split(['#', ',', ';', '.']).next()?.trim_end();
    let is_words = phrase.chars().all(|c| c.is_alphanumeric() || " -_!@$%&*".contains(c)) && !phrase.contains(" -");
    let count = phrase.split(' ').count();
    // "correct" opens the best known passphrase, and a wallet's many words are drawn from common ones.
    let is_worded = count < 12 && (is_sentence(phrase.trim_start_matches("correct ")) || mentions_secret(phrase));
    if is_words && count >= min_words && !is_worded { Some(phrase.len()) } else { None }
}
