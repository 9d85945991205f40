//! Examples, one to a line. `§` is where the secret stands, and `⏎` is a line break.

use super::{assert_removed, noise};
use crate::redact::{commands, redacted};

const PLAIN: [&str; 3] = ["sunshine", "SuperSecretPass", "83749201"];
const MIXED: [&str; 6] =
    ["hunter2", "Tr0ub4dor&3", "Xk9$mP2!vL#8", "Summer2024.Rocks", "x7(k2)m=9+q!z", "madeup7horse2"];

/// These take any value, even one with spaces.
const QUOTED: &str = r#"export SMTP_PASSWORD='§'
PASSWORD="§
{"Name":"/prod/db/password","Type":"SecureString","Value":"§"}
Server=db;Password=§;Encrypt=True
Environment="SYNC_PASSPHRASE=§"
<string name="api_secret" translatable="false">§</string>
<keyMaterial>§</keyMaterial>
{"password":"§","user":"a"}
"{\"password\":\"§\"}"
"password":⏎  "§",
'password' => '§',
password = """§"""
let password: String = "§".into();
define('DB_PASSWORD', '§');
source.setPassword("§");
var secret = []byte("§")
process.env.JWT_SECRET || '§'
db:⏎  password: §⏎  host: x
password: >-⏎  §⏎host: x
<password>§</password>
<password><![CDATA[§]]></password>
<add key="SmtpPassword" value="§"/>
<key>Password</key>⏎<string>§</string>
{"name": "DB_PASSWORD", "value": "§"}
variable "db_password" {⏎  default = "§"⏎}
#define WIFI_PASS "§"
CREATE USER a WITH PASSWORD '§';
ALTER USER a IDENTIFIED BY '§';
ALTER USER a IDENTIFIED WITH mysql_native_password BY '§';
ConvertTo-SecureString "§" -AsPlainText
curl --user "admin:§" https://x
echo "§" | docker login -u me --password-stdin
echo 'root:§' | chpasswd
requests.get(url, auth=("admin", "§"))
smtp.login("me", "§")
DriverManager.getConnection(url, "root", "§");
jwt.sign(claims, "§")
I set my password to "§"
パスワードは「§」です"#;

/// These take any one word.
const BARE: &str = r#"DB_PASSWORD=§
MYSQL_PWD=§
set SQLPWD=§
ldapsearch -D cn=a,dc=b -w §
JWT_SECRET=§
PGPASSWORD=§ psql -h db
spring.datasource.password=§
password = §
password:  §
"A=1\nDB_PASSWORD=§\nPORT=2"
**Password**: §
- **Password:** `§`
| user | password |⏎|---|---|⏎| admin | § |
user,password⏎admin,§
- name: DB_PASSWORD⏎  value: §
Server=db;User Id=sa;Pwd=§;
jdbc:mysql://db/x?user=a&password=§&ssl=true
postgres://app:§@db:5432/x
redis://:§@cache
app:§@tcp(db:3306)/x
jdbc:oracle:thin:scott/§@db:1521:x
sqlplus scott/§@orcl
db:5432:app:app:§
db:*:*:app:§
ENV DB_PASSWORD §
requirepass §
machine x login me password §
mysql -uroot -p§ db
mysql -h db \⏎  -p§
sshpass -p § ssh -p 2222 me@x
redis-cli -h x -a § ping
login --password §
["--password", "§"]
echo § | sudo -S true
my password is §
mi contraseña es §
mon mot de passe est §
Das Passwort lautet §
minha senha é §
la mia password è §
mijn wachtwoord is §
Мой пароль — §
我的密码是§，请保密
パスワードは§です
비밀번호는 §입니다
Şifre: §
moje hasło to §
كلمة المرور هي §
मेरा पासवर्ड § है"#;

/// These take only what looks like a secret.
const GUARDED: &str = r#"export STRIPE_KEY=§
${DB_PASSWORD:-§}
| Password | § |
<b>Password:</b> <code>§</code>
<add value="§" name="password"/>
cargo login --token §
Entra con la clave §
Zugangsdaten: me / §
Password:⏎```⏎§⏎```
The root password on the bastion is §, keep it safe
I changed the password to § yesterday
use § as the password
log in with admin / §
user admin, pass §
Das Datenbankpasswort ist §
sunucu şifresi §"#;

const KEYS: &str = r#"Authorization: Bearer §
"Authorization": "Basic §"
Unlock the archive with "§".
curl -H "X-API-Key: §" https://x
request.Header.Set("X-Api-Key", "§")
https://x/v1?key=§&page=2
AccountName=a;AccountKey=§;EndpointSuffix=x
//registry.npmjs.org/:_authToken=§
aws configure set aws_secret_access_key §
gh secret set API_KEY --body "§"
kubectl --token § get pods
kind: Secret⏎data:⏎  anything: §
The API key we use in production is §.
here is the key: §
мой токен §"#;

const KEPT: &str = r#"token = client.credentials
const token = oauth2Client.credentials
let token: Token2022Program
token: Token2022Program,
private_key: Curve25519Seed<T>,
max_token=1048576
DB_PASSWORD="${DB_PASSWORD}"
DB_PASSWORD=$(cat /run/secrets/db)
password: "{{ vault_password }}"
PASSWORD_FILE=/run/secrets/db
PWD=/home/me
secret: prod-db-creds-v2
postgres://USER:PASSWORD@HOST
http://localhost:8080/a@b
token=<your-token>
API_KEY=your-api-key-here
API_KEY=xxx
password: ...
Authorization: Bearer $TOKEN
password: Optional[str] = None
password = hash_v2(input)
password = new_password
secret = base64.b64decode(text)
connect(password=db_password)
password = input("Password: ")
"password": "Password is required"
| password | string | The user's password |
key: cache-v2-linux
--- PASS: TestFoo2Bar (0.00s)
mysql -u root -p shop
docker run --name mysql -p3306:3306
use the --password flag
the token: expired
the password is incorrect
the password is dynamic
| `API_KEY` | The key |⏎| `E2E_MODEL` | The model |
The password is hashed with argon2id.
Password: must be at least 8 characters
fix token counting in a1b2c3d
la contraseña es incorrecta
пароль неверный
task-list-of-twenty-characters
sk-learn-is-a-machine-learning-library
Keys start with -----BEGIN RSA PRIVATE KEY----- and go on"#;

pub fn all() -> Vec<String> {
    let forms = [QUOTED, BARE, GUARDED, KEYS, KEPT].into_iter().flat_map(str::lines);
    forms.map(|form| form.replace('⏎', "\n").replace('§', MIXED[1])).collect()
}

fn assert_forms(forms: &str, secrets: &[&str]) {
    for form in forms.lines().map(|form| form.replace('⏎', "\n")) {
        let (before, after) = form.split_once('§').unwrap();
        for secret in secrets {
            assert_removed(before, secret, after);
        }
    }
}

#[test]
fn each_form_loses_its_whole_value_and_nothing_else() {
    assert_forms(QUOTED, &["correct horse battery staple"]);
    for forms in [QUOTED, BARE] {
        assert_forms(forms, &PLAIN);
    }
    for forms in [QUOTED, BARE, GUARDED] {
        assert_forms(forms, &MIXED);
    }
    assert_forms(KEYS, &[&noise(24), &noise(900), &format!("{0}+{0}/{0}==", noise(14))]);
}

#[test]
fn odd_values_go_whole() {
    assert_removed("https://", &noise(24), "@host/repo");
    assert_removed("postgres://admin:", "p@ss/9Word", "@db/x");
    assert_removed("password: \"", "a\\\"b c", "\" d");
    assert_removed("PASSWORD '", "it''s mine", "';");
    assert_removed("DB_PASSWORD=", "a1;user=b)", "\nA=1");
    assert_removed("Uid=a;Pwd=", "{a;b2c3d4}", ";");
    assert_removed("SECRET=\"", &format!("{0}\n{0}", noise(40)), "\"");
    assert_removed("Cookie: ", &format!("theme=dark; id={}", noise(20)), "");
    assert_removed("the passphrase is ", "correct horse battery staple", ".");
    assert_removed("the PIN is ", "4829", "");
}

#[test]
fn every_client_loses_its_password() {
    for client in commands::CLIENTS {
        let user = if client.syntax == commands::PasswordSyntax::UserAndPassword { "me:" } else { "" };
        let space = if client.syntax == commands::PasswordSyntax::Attached { "" } else { " " };
        for program in client.programs.split(',') {
            for flag in client.flags.split(' ') {
                assert_removed(&format!("{program} {flag}{space}{user}"), "hunter2", "");
            }
        }
    }
}

#[test]
fn code_placeholders_and_talk_are_kept() {
    for text in KEPT.lines().map(|text| text.replace('⏎', "\n")) {
        assert_eq!(redacted(&text), text);
    }
}
