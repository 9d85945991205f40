//! What a value looks like, whatever its name.

use super::text::is_among;
use super::{REDACTED, names};

/// Words that mark a value as one to be filled in.
const FILL_IN: &str = "your yours here example placeholder dummy fake mock sample redacted removed hidden masked \
    changeme change replace replaceme insert enter todo tbd fixme some test foo tu votre dein seu";

/// Words that stand where a value would: literals, types, and what is said of a secret.
const NOT_VALUES: &str = "true false null nil none undefined yes no not on off ok n/a empty unset blank default auto \
    string str text int integer number bool boolean bytes any object varchar char optional required unknown \
    password passwd pass pwd pw secret token key apikey value val input data arg args self this new await async \
    function fn lambda include omit same-origin inherit basic bearer digest oauth read write fail error env \
    wrong incorrect invalid valid correct weak strong short long bad good fine safe secure set unchanged the same \
    sent shown kept known lost reset different plaintext mandatory sensitive case-sensitive private public \
    below above there here it that what ready gone stale old present absent right necessary too also \
    enabled disabled expired missing random description bcrypt scrypt argon2 argon2id pbkdf2";

const ALGORITHMS: &str = "sha md base utf argon pbkdf aes rsa hs rs es ed oauth http tls ssl ipv x v u i int uint \
    python wpa log bip pkcs";

const EXTENSIONS: &str = "pem key crt json yaml yml toml txt env md go rs py js ts tsx sh conf cfg ini xml html jsonl";

/// The words and numbers of an identifier: `oauth2ClientID` has oauth, 2, Client and ID.
pub fn pieces(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches(|c: char| !c.is_ascii_alphanumeric());
        let bytes = rest.as_bytes();
        let run = |from: usize, class: fn(&u8) -> bool| from + bytes[from..].iter().take_while(|b| class(b)).count();
        let capitals = run(0, u8::is_ascii_uppercase);
        let length = if bytes.first()?.is_ascii_digit() {
            run(0, u8::is_ascii_digit)
        } else if capitals <= 1 {
            run(capitals, u8::is_ascii_lowercase)
        } else if bytes.get(capitals).is_some_and(u8::is_ascii_lowercase) {
            capitals - 1
        } else {
            capitals
        };
        let (piece, after) = rest.split_at(length);
        rest = after;
        Some(piece)
    })
}

pub fn has_digit(value: &str) -> bool {
    value.contains(|c: char| c.is_ascii_digit())
}

pub fn is_number(value: &str) -> bool {
    has_digit(value) && value.chars().all(|c| c.is_ascii_digit() || "_,.-".contains(c))
}

/// A flag's bits or a colour.
fn is_short_hex(value: &str) -> bool {
    let digits = value.strip_prefix("0x").or_else(|| value.strip_prefix('#'));
    digits.is_some_and(|digits| digits.len() <= 8 && digits.chars().all(|c| c.is_ascii_hexdigit()))
}

pub fn is_identifier(value: &str) -> bool {
    value.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && value.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// Whether a machine seems to have drawn it: it changes often between cases and digits, and little of it can be said.
pub fn is_random(value: &str) -> bool {
    // A prefix in words, such as `live_`, does not make the rest any less so.
    is_scrambled(value) || value.rsplit_once(['_', '-']).is_some_and(|(_, last)| last.len() >= 20 && is_scrambled(last))
}

fn is_scrambled(value: &str) -> bool {
    let mut length = 0;
    let mut count = 0;
    let mut pronounceable = 0;
    for piece in pieces(value) {
        let vowels = piece.bytes().filter(|byte| b"aeiouyAEIOUY".contains(byte)).count();
        length += piece.len();
        count += 1;
        if piece.len() >= 3 && vowels * 4 >= piece.len() || (4..=6).contains(&piece.len()) && vowels > 0 {
            pronounceable += piece.len();
        }
    }
    let runs = value.split(|c: char| !c.is_ascii_alphanumeric()).filter(|run| !run.is_empty()).count();
    let changes = count - runs;
    let digits = value.bytes().filter(u8::is_ascii_digit).count();
    let is_unlike_name = pronounceable == 0 || changes > 0 && digits > 4 && digits * 4 >= length;
    if length >= 16 && (changes * 3 >= length || runs == 1 && is_unlike_name) {
        return true;
    }
    // A name seldom has more than one number in it, so with several, more may be sayable by chance.
    let numbers = pieces(value).filter(|piece| has_digit(piece)).count();
    let max_pronounceable = if length < 16 || numbers < 2 { 50 } else { 50 + numbers * 10 };
    length >= 8 && changes * 6 >= length && pronounceable * 100 < length * max_pronounceable
}

/// Such as `prod-db-creds-v2`: the name of a resource.
pub fn is_slug(value: &str) -> bool {
    value.contains(['-', '_', '/', '.'])
        && value.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || "-_/.:".contains(c))
        && value.split(['-', '_', '/', '.', ':']).all(|part| pieces(part).count() <= 2 || is_among(part, "k8s e2e"))
        && !is_random(value)
}

/// Whether it is more than words: it has a digit or a symbol among its letters, or is random.
pub fn is_mixed(value: &str) -> bool {
    let inner = value.trim_end_matches(['!', '?', '*', ':']).trim_start_matches(['*', '#', '@', '&', '!']);
    let has_symbol = inner.contains(|c| "!@#$%^&*".contains(c)) || value.len() >= 10 && value.ends_with('!');
    let is_algorithm = value.len() <= 20
        && pieces(value).count() <= 4
        && pieces(value).next().is_some_and(|word| is_among(word, ALGORITHMS));
    if value.len() < 6
        || value.contains(char::is_whitespace)
        || !value.contains(char::is_alphabetic)
        || is_short_hex(value)
    {
        return false;
    }
    is_random(value) || (has_digit(value) || has_symbol) && !is_algorithm
}

/// Such as `Blue_Walrus`, which is seldom a name in code.
pub fn is_joined_words(value: &str) -> bool {
    let is_word = |word: &str| {
        word.len() > 2 && word.starts_with(char::is_uppercase) && word.chars().skip(1).all(char::is_lowercase)
    };
    value.contains('_') && value.split('_').all(is_word) && !mentions_secret(value)
}

pub fn is_common_word(value: &str) -> bool {
    value.len() <= 16 && is_among(value.trim_end_matches(['?', '!', ':', '.']), NOT_VALUES)
}

pub fn mentions_secret(value: &str) -> bool {
    pieces(value).any(names::is_secret_word)
}

/// Such as `TokenV2`.
pub fn is_versioned_name(value: &str) -> bool {
    value.trim_end_matches(char::is_numeric).ends_with(['v', 'V']) && mentions_secret(value)
}

/// Whether it stands for a secret that is not there: a variable, a template, a mask, or a hint to the reader.
pub fn is_placeholder(value: &str) -> bool {
    let is_bracketed = [("<", ">"), ("{", "}"), ("[", "]"), ("(", ")"), ("%", "%"), ("__", "__"), ("@", "@")]
        .iter()
        .any(|(open, close)| value.starts_with(open) && value.ends_with(close));
    let is_template = ["${", "$(", "{{", "#{", "%(", "<%", "\\("].iter().any(|mark| match value.split_once(mark) {
        Some((before, after)) => before.is_empty() || after.contains(['}', ')']) && !is_random(before),
        None => false,
    });
    let is_masked = ["***", "xxxx", "XXXX", "...", "…", "••"].iter().any(|mask| value.contains(mask))
        || value.chars().all(|c| matches!(c, 'x' | 'X') || !c.is_alphanumeric())
        || pieces(value).last().is_some_and(|last| last.eq_ignore_ascii_case("xxx"));
    let is_pattern = [".*", ".+", "[^", "\\S+", "(.*"].iter().any(|start| value.starts_with(start));
    if value.contains(REDACTED) || is_template || is_pattern || is_masked || is_variable(value) {
        return true;
    }
    if is_random(value) {
        return false;
    }
    let is_tag = value.strip_prefix('<').and_then(|rest| rest.split_once('>')).is_some_and(|(tag, _)| is_slug(tag));
    let is_open = is_tag || value.starts_with(['<', '{', '[']) && !has_digit(value);
    // A long passphrase may have such a word by chance.
    let is_hint = value.len() <= 80
        && !has_digit(value)
        && pieces(value).any(|word| is_among(word, FILL_IN))
        && (pieces(value).count() <= 3 || mentions_secret(value) || value.to_lowercase().starts_with("your"));
    let is_prefix = value.len() <= 8 && value.ends_with(['_', '-']);
    let is_variable_name = (value.contains('_') || value.starts_with("MY"))
        && value.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_')
        && mentions_secret(value);
    is_bracketed
        || is_open
        || is_hint
        || is_prefix
        || is_variable_name
        || matches!(value, "%s" | "%v" | "%q" | "%d" | "%w")
}

/// `$TOKEN`, `$env:Token` and `$user->password`, but not `$ecret99`.
fn is_variable(value: &str) -> bool {
    let Some(name) = value.trim_start_matches('\\').strip_prefix('$') else { return false };
    let is_path = name.chars().all(|c| c.is_ascii_alphanumeric() || "_:.->[]'\"/$".contains(c));
    let is_upper_case = !name.contains(|c: char| c.is_ascii_lowercase());
    is_path && (is_upper_case || !has_digit(name) || name.contains('_')) && !is_random(name)
}

/// Whether it says where a secret is kept: a path, a URL, or an entry in a vault.
pub fn is_location(value: &str) -> bool {
    let has_scheme = value.split_once("://").is_some_and(|(scheme, _)| is_identifier(&scheme.replace('+', "")));
    let is_entry =
        ["arn:", "vault:", "env:", "file:", "ENC[", "ENC(", "os.environ/"].iter().any(|s| value.starts_with(s));
    let is_rooted = ["/", "./", "../", "~/"].iter().any(|root| value.starts_with(root))
        || value.get(1..3).is_some_and(|drive| drive == ":\\");
    let file = value.trim_end_matches(|c: char| c.is_ascii_digit() || c == ':' || c == '-');
    let is_file = file.rsplit_once('.').is_some_and(|(_, extension)| is_among(extension, EXTENSIONS));
    has_scheme || is_entry || is_file || is_rooted && !is_random(value)
}

/// Whether a bare value is an expression: a call, an index, a generic type or a path to a field.
pub fn is_expression(value: &str) -> bool {
    if value.trim_start_matches('&').starts_with('(') && !has_digit(value) {
        return true;
    }
    let value = value.trim_start_matches(['&', '*', '!', '(', '[', '@', ':', '.', '|', '-']);
    let after_path = value.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "_.:?".contains(c));
    let path = &value[..value.len() - after_path.len()];
    if has_idle_brackets(path, after_path) {
        return false;
    }
    let is_call = path.contains('.') && after_path.starts_with('(');
    let is_generic = after_path.starts_with('<') && after_path.ends_with(['<', '>']);
    let is_noise =
        is_random(value) && !is_call && !is_generic || has_digit(value) && value.contains(['#', '^', '~', '@', '%']);
    if !path.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') || is_noise {
        return false;
    }
    // `Summer2024.Rocks` and `blue.sky99` have the form of a path, but not the habits of one.
    let is_chosen = has_digit(path)
        && (path.starts_with(char::is_uppercase)
            || path.trim_end_matches(|c: char| c.is_ascii_digit()).len() + 2 <= path.len());
    if ["(", "[", "<", "{", "!(", "![", "->"].iter().any(|opening| after_path.starts_with(opening)) {
        return !is_chosen
            || path.contains(['.', '_', ':'])
            || mentions_secret(path)
            || after_path.ends_with(['(', ')', '<', '>']);
    }
    let is_path = path.trim_end_matches(['.', ':']).contains('.') || path.contains("::");
    let has_symbols = after_path.contains(['@', '#', '$', '&', '+']) || has_digit(value) && after_path.contains('!');
    is_path && !is_chosen && !has_symbols
}

/// `Winter(2024)` and `Kq7v<Lm2x>` have the brackets of code, and nothing else of it.
fn has_idle_brackets(path: &str, after_path: &str) -> bool {
    let inside =
        after_path.strip_prefix(['(', '<']).and_then(|rest| rest.trim_end_matches('!').strip_suffix([')', '>']));
    let Some(inside) = inside else { return false };
    let is_year = inside.parse::<u32>().is_ok_and(|number| (1900..2040).contains(&number));
    let is_drawn = |part: &str| part.len() <= 8 && pieces(part).count() > 2 && has_digit(part);
    is_year && pieces(path).count() == 1 || is_drawn(path) && is_drawn(inside)
}
