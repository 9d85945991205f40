//! Passwords given to clients, where no name says what they are.

use super::names::{NameKind, SecretName};
use super::scan::Detector;
use super::shapes::{is_mixed, is_number, is_slug};
use super::text::{RawValue, is_among, line_after, line_before, skip, skip_blanks, starts_word, window};
use super::values::{is_candidate, is_sentence};
use super::{Span, assignments, prose, urls};

/// How many bytes of a command are read.
const MAX_COMMAND_BYTES: usize = 512;

pub struct ClientProgram {
    /// With commas between them.
    pub programs: &'static str,
    pub flags: &'static str,
    pub syntax: PasswordSyntax,
}

#[derive(Clone, Copy, PartialEq)]
pub enum PasswordSyntax {
    /// `-pPASSWORD`. After a space comes something else.
    Attached,
    /// `-p PASSWORD`, with or without the space.
    Password,
    /// The same, for a client that may mean something else by it, so the value must look like a password.
    Ambiguous,
    /// `-u USER:PASSWORD`
    UserAndPassword,
    /// The last argument, if the flag is there.
    Last,
}

const fn client(programs: &'static str, flags: &'static str, syntax: PasswordSyntax) -> ClientProgram {
    ClientProgram { programs, flags, syntax }
}

pub const CLIENTS: &[ClientProgram] = &[
    client(
        "mysql,mysqldump,mysqladmin,mysqlimport,mysqlsh,mariadb,mariadb-dump,7z,7za,rar,unrar",
        "-p",
        PasswordSyntax::Attached,
    ),
    client(
        "sshpass,mongo,mongosh,mongodump,mongorestore,mongoexport,mongoimport,cqlsh,cypher-shell",
        "-p",
        PasswordSyntax::Password,
    ),
    client(
        "docker login,podman login,registry login,az login,acr login,oc login,cf login",
        "-p",
        PasswordSyntax::Password,
    ),
    client("twine,influx,useradd,usermod,unlock-keychain,create-keychain", "-p", PasswordSyntax::Password),
    client("login,-u,--user,--username", "-p", PasswordSyntax::Ambiguous),
    client("xfreerdp", "/p:", PasswordSyntax::Attached),
    client("snmpwalk,snmpget", "-c -A -X", PasswordSyntax::Ambiguous),
    client("net", "user use", PasswordSyntax::Last),
    client("redis-cli,valkey-cli", "-a", PasswordSyntax::Password),
    client("sqlcmd,bcp,isql,zip,unzip,ipmitool,mosquitto_pub,mosquitto_sub", "-P", PasswordSyntax::Password),
    client("ldapsearch,ldapadd,ldapmodify,ldapwhoami,add-generic-password", "-w", PasswordSyntax::Password),
    client("ssh-keygen", "-N -P", PasswordSyntax::Password),
    client("openssl", "-k -K", PasswordSyntax::Password),
    client("curl,lftp,smbclient,rpcclient", "-u -su -sSu -U --user --proxy-user", PasswordSyntax::UserAndPassword),
    client("http,https,xh", "-a", PasswordSyntax::UserAndPassword),
    client("htpasswd", "-b -bc -cb -nb -bn -Bb -bB -nbB -Bbn -Bbc -cbB -bcB", PasswordSyntax::Last),
    client("rabbitmqctl", "add_user change_password", PasswordSyntax::Last),
    client("mysqladmin", "password", PasswordSyntax::Last),
    client("vault", "login unseal", PasswordSyntax::Last),
];

pub const DETECTORS: &[(&str, Detector)] = &[
    ("identified by", next_literal),
    ("_password by", next_literal),
    ("ConvertTo-SecureString", next_literal),
    ("-password-stdin", piped),
    ("--with-token", piped),
    ("sudo -S", piped),
    ("chpasswd", piped),
    ("passwd --stdin", piped),
    ("secret put", piped),
    ("sqlplus ", urls::oracle),
    ("auth=(", second_argument),
    ("auth = (", second_argument),
    ("auth(", second_argument),
    ("login(", second_argument),
    ("credential(", second_argument),
    ("credentials(", second_argument),
    ("getConnection(", last_argument),
    ("new PDO(", last_argument),
    ("jwt.sign(", last_argument),
    ("jwt.verify(", last_argument),
    ("jwt.encode(", last_argument),
    (" -b ", cookie_flag),
    (" --cookie ", cookie_flag),
    ("unlock", opened_with),
    ("decrypt", opened_with),
    ("log in", account),
    ("sign in", account),
    ("Zugangsdaten", account),
    ("credenciales", account),
    ("credenciais", account),
    ("credenziali", account),
    ("identifiants", account),
];

impl ClientProgram {
    pub fn passwords(&self, text: &str, program: Span) -> Vec<Span> {
        let mut found = Vec::new();
        if !starts_word(text, program.start) || !text[program.end..].starts_with(' ') {
            return found;
        }
        // Most mentions of a client have none of its flags, and this is the quickest way to tell.
        let command = &text[program.end..text.floor_char_boundary(program.end + MAX_COMMAND_BYTES)];
        if !self.flags.split(' ').any(|flag| command.contains(flag)) {
            return found;
        }
        let arguments = arguments(text, program.end, &text[program.clone()]);
        for (index, argument) in arguments.iter().enumerate() {
            let flags = self.flags.split(' ').filter(|flag| argument.text.starts_with(flag));
            let Some(flag) = flags.max_by_key(|flag| flag.len()) else { continue };
            let is_attached = argument.text.len() > flag.len() || text[argument.end(text)..].starts_with(['"', '\'']);
            let attached = argument.start + flag.len();
            let attached = RawValue::at(text, attached + usize::from(text[attached..].starts_with('=')));
            let value = match (self.syntax, is_attached) {
                (PasswordSyntax::Last, true) => None,
                (PasswordSyntax::Last, false) => {
                    let last = arguments[index + 1..].iter().rfind(|last| !last.text.starts_with(['/', '\\', '-']));
                    last.filter(|last| is_mixed(last.text))
                }
                (_, true) => Some(&attached),
                (PasswordSyntax::Attached, false) => {
                    arguments.get(index + 1).filter(|next| next.text.contains(['!', '@', '#']))
                }
                (_, false) => arguments.get(index + 1),
            };
            if let Some(value) = value {
                if let Some(password) = self.password_in(text, value) {
                    found.push(password);
                }
                // What follows `sshpass -p …` is another command, with its own `-p`.
                if self.flags == "-p" {
                    break;
                }
            }
        }
        found
    }

    fn password_in(&self, text: &str, value: &RawValue) -> Option<Span> {
        let mut password = value.text;
        let mut user_length = 0;
        if self.syntax == PasswordSyntax::UserAndPassword {
            let (user, rest) = password.split_once(':').or_else(|| password.split_once(['%', ',']))?;
            // An API key often goes as the user, with no password.
            if rest.is_empty() && is_mixed(user) {
                password = user;
            } else {
                password = rest;
                user_length = user.len() + 1;
            }
        }
        // `docker run --name mysql -p3306:3306`
        let is_ports = password.split_once(':').is_some_and(|(port, _)| is_number(port));
        let is_other = !value.is_quoted() && (password.starts_with('-') || is_sentence(password) || is_ports);
        let is_unlike = self.syntax == PasswordSyntax::Ambiguous
            && (!is_mixed(password) || is_slug(password) && password.len() < 10);
        if is_other || is_unlike || !is_candidate(password) {
            return None;
        }
        Some(value.start + user_length..value.span(text).end)
    }
}

/// The words of a command, through continued lines, to its end or to a word at which another reading will start.
fn arguments<'a>(text: &'a str, start: usize, until: &str) -> Vec<RawValue<'a>> {
    let mut arguments = Vec::new();
    let mut at = start;
    while at - start < MAX_COMMAND_BYTES {
        at = skip(text, at, |c| " \t,".contains(c));
        if text[at..].starts_with("\\\n") || text[at..].starts_with("\\\r\n") {
            at = skip(text, at + 1, char::is_whitespace);
        }
        let argument = RawValue::at(text, at);
        if argument.end(text) == at || argument.closing_quote == "`" || is_among(argument.text, "| || && > <") {
            break;
        }
        at = argument.end(text);
        let is_last = argument.text == until || argument.text.len() == window(text, argument.start).len();
        arguments.push(argument);
        if is_last {
            break;
        }
    }
    arguments
}

/// `IDENTIFIED BY '…'`
fn next_literal(text: &str, cue: Span) -> Option<Span> {
    let mut at = skip_blanks(text, cue.end);
    if text[at..].starts_with("-String ") {
        at += "-String ".len();
    }
    let value = RawValue::at(text, at);
    // In a sentence, things are identified by their `id`.
    let is_command = text[cue].contains(char::is_uppercase) || text[value.end(text)..].starts_with(';');
    let is_literal = if value.is_quoted() { value.closing_quote != "`" } else { is_mixed(value.text) };
    if is_command && is_literal && is_candidate(value.text) { Some(value.span(text)) } else { None }
}

/// `echo … | docker login --password-stdin`
fn piped(text: &str, cue: Span) -> Option<Span> {
    if let Some(length) = line_after(text, cue.end).find("<<<") {
        let value = RawValue::at(text, skip_blanks(text, cue.end + length + 3));
        return if is_candidate(value.text) { Some(value.span(text)) } else { None };
    }
    let before = line_before(text, cue.start);
    let (source, _) = before.rsplit_once("| ").or_else(|| before.rsplit_once('|'))?;
    let echo = source.rfind("echo ").or_else(|| source.rfind("printf "))?;
    let arguments = arguments(text, cue.start - before.len() + echo, "|");
    let value = arguments.iter().skip(1).find(|argument| !argument.text.starts_with(['-', '%']))?;
    let user_length = if text[cue].starts_with("chpasswd") { value.text.find(':')? + 1 } else { 0 };
    if is_candidate(&value.text[user_length..]) { Some(value.start + user_length..value.span(text).end) } else { None }
}

/// `auth=("user", "…")` and `login("user", "…")`.
fn second_argument(text: &str, cue: Span) -> Option<Span> {
    let (user, _) = line_after(text, cue.end).split_once(',')?;
    let value = RawValue::at(text, skip_blanks(text, cue.end + user.len() + 1));
    let is_pair = !user.contains(['(', ')', '{']) && text[value.end(text)..].starts_with(')');
    let is_secret = value.is_quoted() && is_pair && is_candidate(value.text) && !value.text.starts_with("--");
    if is_secret { Some(value.span(text)) } else { None }
}

/// `getConnection(url, "user", "…")` and `jwt.sign(claims, "…")`.
fn last_argument(text: &str, cue: Span) -> Option<Span> {
    let line = line_after(text, cue.end);
    let mut literals = line.match_indices(", ").map(|(at, _)| RawValue::at(text, cue.end + at + 2));
    let is_last =
        |value: &RawValue| [")", ", {", ", algorithm"].iter().any(|end| text[value.end(text)..].starts_with(end));
    let value = literals.find(|value| value.is_quoted() && is_last(value))?;
    if is_candidate(value.text) { Some(value.span(text)) } else { None }
}

fn cookie_flag(text: &str, cue: Span) -> Option<Span> {
    if line_before(text, cue.end).contains("curl ") { assignments::cookies(text, cue.end) } else { None }
}

/// "Unlock the archive with '…'".
fn opened_with(text: &str, cue: Span) -> Option<Span> {
    let (between, _) = line_after(text, cue.end).split_once(" with ")?;
    let value = RawValue::at(text, cue.end + between.len() + " with ".len());
    let is_literal = matches!(value.closing_quote, "'" | "\"") && !value.text.starts_with('-');
    let is_secret = is_literal && between.split(' ').count() <= 4 && value.text.len() >= 8 && is_candidate(value.text);
    is_secret.then(|| value.span(text))
}

fn account(text: &str, cue: Span) -> Option<Span> {
    prose::after_user(text, &SecretName { text: &text[cue.clone()], span: cue, kind: NameKind::Unlikely })
}
