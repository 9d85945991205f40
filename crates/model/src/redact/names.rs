//! Which names stand for a secret, and how surely.

use super::Span;
use super::shapes::pieces;
use super::text::{is_among, is_other_script, last_word, line_before, starts_word};

/// From the least sure to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum NameKind {
    /// Mostly something else, as `key` is. Only a random value counts.
    Unlikely,
    /// Often something else, as `token` is. A value counts if it is more than words.
    Ambiguous,
    /// Such as `api_key`. Any value counts, but in prose it must look like one.
    Secret,
    /// People choose these, so even in prose a plain word may be one.
    Password,
}

/// Every name that `kind` knows holds one of these.
pub const STEMS: &str = "pass pw psk pin secret token key auth cred bearer cookie sess sig salt pepper mnemonic phrase \
    login _pat community code appid";

const PASSWORD_ENDINGS: [&str; 13] = [
    "password",
    "pwd",
    "passwd",
    "passphrase",
    "passcode",
    "requirepass",
    "masterauth",
    "storepass",
    "keypass",
    "sshpass",
    "dbpass",
    "rootpw",
    "bindpw",
];
const KEY_ENDINGS: [&str; 6] = ["apikey", "secretkey", "accesskey", "privatekey", "authkey", "privkey"];

/// These make a key or a token a secret.
const SECRET_QUALIFIERS: &str = "api secret access private priv encryption encrypt signing master license licence auth \
    account shared preshared subscription client app application hmac aes jwt service admin consumer webhook deploy \
    refresh bearer bot session recovery security personal oauth unseal product activation wifi \
    github gitlab slack discord telegram npm vault stripe openai anthropic";

/// These make a name that of a setting, or of something public.
const HARMLESS_QUALIFIERS: &str = "max min num total count has is no use show hide require allow ask prompt reset \
    public pub publishable primary foreign sort partition cache idempotency row object page next prev continuation \
    cancellation pad eos bos unk sep cls mask start end last first second current existing pull render host routing \
    one two single multi";

/// These may follow a secret's name without changing what it is.
const VARIANTS: &str = "prod production staging stage dev test live local old new value val data base b hex v plain \
    plaintext raw str string text confirm confirmation primary secondary admin root db default backup";

/// These turn a secret's name into that of a fact about it.
const FACTS: &str = "id ids name names file path dir url uri type env ref arn count length len size limit usage hash sha \
    digest fingerprint field header prefix address mint stdin region provider expiry ttl timeout algo algorithm \
    version host port user username policy mode method";

const PASSWORD_TRANSLATIONS: &str = "contraseña,contrasena,contrasenya,mot de passe,mot_de_passe,motdepasse,mdp,\
    passwort,kennwort,senha,palavra-passe,parola,parolă,wachtwoord,hasło,haslo,hasła,heslo,şifre,sifre,\
    lösenord,passord,adgangskode,salasana,jelszó,jelszav,lozinka,kata sandi,mật khẩu,парол,κωδικός,\
    密码,密碼,口令,パスワード,暗証番号,\
    비밀번호,비번,암호,패스워드,كلمة المرور,كلمة السر,كلمة مرور,رمز عبور,סיסמ,पासवर्ड,পাসওয়ার্ড,รหัสผ่าน";
const KEY_TRANSLATIONS: &str = "clave,secreto,clé,jeton,schlüssel,geheimnis,chave,segredo,chiave,segreto,sleutel,klucz,\
    anahtar,ключ,токен,секрет,密钥,秘钥,金鑰,令牌,キー,トークン,シークレット,토큰,api 키,مفتاح,कुंजी,टोकन";

pub fn translations() -> impl Iterator<Item = (&'static str, NameKind)> {
    let passwords = PASSWORD_TRANSLATIONS.split(',').map(|word| (word, NameKind::Password));
    let keys = KEY_TRANSLATIONS.split(',').map(|word| (word, NameKind::Ambiguous));
    passwords.chain(keys)
}

pub struct SecretName<'a> {
    pub text: &'a str,
    pub span: Span,
    pub kind: NameKind,
}

impl<'a> SecretName<'a> {
    pub fn at(text: &'a str, mut span: Span) -> Option<Self> {
        let word = &text[span.clone()];
        let is_second_word = is_among(word, "phrase code");
        let mut found = kind(word);
        if found.is_none() && !is_second_word {
            return None;
        }
        let before = line_before(text, span.start);
        // Go's tests report so.
        if before.ends_with("--- ") {
            return None;
        }
        // In a sentence, "pass" is mostly a verb or a round.
        if word.eq_ignore_ascii_case("pass") && before.trim_end().ends_with(char::is_alphabetic) {
            let has_user = pieces(before).any(|word| is_among(word, "user username login"));
            if !has_user
                && !is_among(last_word(before), "my with and export set root admin db wifi -passin -passout -pass")
            {
                found = Some(NameKind::Unlikely);
            }
        }
        // "API key" is one name.
        if let Some(before) = before.strip_suffix(' ') {
            let previous = last_word(before).trim_start_matches(|c: char| !c.is_alphabetic());
            let start = span.start - 1 - previous.len();
            if before.ends_with(previous)
                && (is_among(previous, SECRET_QUALIFIERS) || is_among(previous, "seed backup pin pass door"))
                && kind(&text[start..span.end]) > found
            {
                span.start = start;
                found = kind(&text[span.clone()]);
            }
        }
        Some(Self { text: &text[span.clone()], span, kind: found? })
    }

    /// A name in another language, with whatever ending its grammar gives it.
    pub fn translated(text: &'a str, cue: Span, kind: NameKind) -> Option<Self> {
        let word = &text[cue.clone()];
        // A short word inside another is a coincidence. A long one is part of a compound.
        if word.len() < 8 && word.starts_with(|c: char| c.is_ascii()) && !starts_word(text, cue.start) {
            return None;
        }
        let mut end = cue.end;
        if !word.ends_with(is_other_script) {
            let ending = text[end..].chars().take(4).take_while(|c| c.is_alphabetic() && !is_other_script(*c));
            end += ending.map(char::len_utf8).sum::<usize>();
        }
        let span = span_around(text, cue.start..end);
        Some(Self { text: &text[span.clone()], span, kind })
    }

    /// The key of a JSON object.
    pub fn of_key(key: &'a str) -> Option<Self> {
        let lower = key.to_lowercase();
        let kind = kind(key).or_else(|| Some(translations().find(|(word, _)| lower.ends_with(word))?.1))?;
        Some(Self { text: key, span: 0..key.len(), kind })
    }

    pub fn is_upper_case(&self) -> bool {
        is_upper_case(self.text)
    }

    pub fn ends_with_any(&self, words: &str) -> bool {
        pieces(self.text).last().is_some_and(|last| is_among(last, words))
    }
}

/// The whole name that a cue is part of, with what qualifies it before a dot and with a flag's dashes.
pub fn span_around(text: &str, cue: Span) -> Span {
    const MAX_BYTES: usize = 64;
    let belongs = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-".contains(byte);
    let before = &text.as_bytes()[..cue.start];
    let after = &text.as_bytes()[cue.end..];
    let mut start = cue.start - before.iter().rev().take(MAX_BYTES).take_while(|b| belongs(b) || **b == b'.').count();
    if start < cue.start && text[..start].ends_with('\\') && text[start..].starts_with(['n', 'r', 't']) {
        start += 1;
    }
    start..cue.end + after.iter().take(MAX_BYTES).take_while(|byte| belongs(byte)).count()
}

pub fn kind(name: &str) -> Option<NameKind> {
    let mut words: Vec<String> = pieces(name).map(str::to_ascii_lowercase).collect();
    while words.len() > 1 && words.last().is_some_and(|word| is_variant(word)) {
        words.pop();
    }
    let (last, qualifiers) = words.split_last()?;
    let qualifier = qualifiers.last().map_or("", String::as_str);
    if let Some(kind) = kind_of_word(last, qualifier) {
        if !is_among(qualifier, HARMLESS_QUALIFIERS) {
            // In the environment, `TOKEN` is never a parser's, and `STRIPE_KEY` is seldom a map's.
            let is_variable = is_upper_case(name);
            return Some(match (kind, last.as_str()) {
                (NameKind::Ambiguous, "token") if is_variable => NameKind::Secret,
                (NameKind::Unlikely, "key" | "salt") if is_variable => NameKind::Ambiguous,
                _ => kind,
            });
        }
        // `current_password` is one, though `current_token` is not.
        if kind == NameKind::Password && last.len() > 4 {
            return Some(NameKind::Ambiguous);
        }
        return None;
    }
    // Such as `PASSWORD_REPLICA`, or `API_KEY_BILLING`.
    let mut surest = None;
    let mut before = "";
    for word in qualifiers {
        surest = surest.max(kind_of_word(word, before));
        before = word;
    }
    match surest? {
        _ if is_among(last, FACTS) => None,
        NameKind::Secret | NameKind::Password if is_upper_case(name) => Some(NameKind::Ambiguous),
        NameKind::Unlikely => None,
        _ => Some(NameKind::Unlikely),
    }
}

/// Whether it is written as an environment variable is.
fn is_upper_case(name: &str) -> bool {
    name.is_ascii() && !name.contains(|c: char| c.is_ascii_lowercase())
}

pub fn is_secret_word(word: &str) -> bool {
    word.len() >= 2 && kind_of_word(&word.to_ascii_lowercase(), "").is_some()
}

fn is_variant(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_digit()) || is_among(word, VARIANTS)
}

fn kind_of_word(word: &str, qualifier: &str) -> Option<NameKind> {
    let is_qualified = || is_among(qualifier, SECRET_QUALIFIERS);
    Some(match word {
        "pass" | "pwd" | "pw" | "psk" | "mnemonic" => NameKind::Password,
        "phrase" if is_among(qualifier, "pass seed recovery secret backup mnemonic") => NameKind::Password,
        "word" if qualifier == "pass" => NameKind::Password,
        "material" if qualifier == "key" => NameKind::Secret,
        "code" if is_among(qualifier, "pass pin recovery backup access door") => NameKind::Ambiguous,
        "key" | "token" | "keys" | "tokens" if is_qualified() => {
            if word.ends_with('s') {
                NameKind::Ambiguous
            } else {
                NameKind::Secret
            }
        }
        "authtoken" | "apitoken" | "accesstoken" => NameKind::Secret,
        "auth" | "authorization" | "bearer" | "credential" | "credentials" | "creds" | "pin" | "pat" | "pepper"
        | "passwords" | "community" => NameKind::Ambiguous,
        "key" | "keys" | "secrets" | "salt" | "sig" | "signature" | "cookie" | "login" | "phpsessid" | "jsessionid" => {
            NameKind::Unlikely
        }
        "session" | "sessionid" | "appid" => NameKind::Unlikely,
        _ if PASSWORD_ENDINGS.iter().any(|ending| word.ends_with(ending)) => NameKind::Password,
        _ if word.ends_with("secret") || KEY_ENDINGS.iter().any(|ending| word.ends_with(ending)) => NameKind::Secret,
        _ if word.ends_with("token") => NameKind::Ambiguous,
        _ => return None,
    })
}

/// Whether it is the word for a password in some language.
pub fn is_translation(value: &str) -> bool {
    let lower = value.to_lowercase();
    PASSWORD_TRANSLATIONS.split(',').any(|word| lower.strip_prefix(word).is_some_and(|rest| rest.chars().count() < 2))
}
