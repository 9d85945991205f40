//! Words as people write them, in languages beside English.

use serde_json::json;

use crate::fixture::Fixture;

/// Each note has a space of its own, since one language must not be needed to find another.
#[track_caller]
fn assert_found(cases: &[(&str, &str)]) {
    let missed: Vec<_> = cases
        .iter()
        .filter(|(note, question)| {
            let fx = Fixture::new();
            fx.note("The build cache lives under var");
            fx.note(note);
            fx.texts(question) != [*note]
        })
        .collect();
    assert!(missed.is_empty(), "{missed:#?}");
}

#[test]
fn a_word_is_found_by_its_other_forms() {
    assert_found(&[
        ("Die Rechnung kommt per Post", "Rechnungen"),
        ("Wir haben die Zertifikate erneuert", "Wann läuft das Zertifikat ab?"),
        ("Les sauvegardes sont chiffrées chaque nuit", "comment chiffrer la sauvegarde"),
        ("Le service est déployé le vendredi", "deployer"),
        ("As configurações ficam no banco", "configuração"),
        ("As configurações ficam no banco", "configuracao"),
        ("Le fatture vengono inviate di notte", "fattura"),
        ("De facturen worden 's nachts verstuurd", "factuur"),
        ("Hata veritabanında", "veritabanı"),
        ("Sunucular her gece yeniden başlatılır", "sunucu"),
        ("تم تحديث الخادم", "خادم"),
        ("والمستخدمون ينتظرون", "المستخدم"),
    ]);
}

#[test]
fn elisions_suffixes_umlauts_and_compounds_hide_nothing() {
    assert_found(&[
        ("L'authentification passe par un jeton", "authentification"),
        ("Authentification par jeton", "qu’est-ce que l’authentification"),
        ("Il costo dell'archivio è alto", "archivio"),
        ("Veriler Redis'te tutulur", "redis"),
        ("Redis önbellek olarak kullanılır", "Redis'in"),
        ("Die Prüfung läuft nachts", "Pruefung"),
        ("Die Pruefung laeuft nachts", "Prüfung"),
        ("Die Straße ist gesperrt", "STRASSE"),
        ("Die Datenbankverbindung bricht ab", "Datenbank"),
        ("Die Datenbankverbindung bricht ab", "Verbindung"),
        ("Die Datenbank ist nicht erreichbar", "Datenbankverbindung"),
        ("Het wachtwoordbeleid is streng", "wachtwoord"),
    ]);
}

#[test]
fn function_words_alone_are_never_a_clear_match() {
    let cases = [
        ("Das ist nicht so, wie wir es mit dem Server wollten", "das ist nicht so wie wir es"),
        ("Ce n'est pas pour nous que le serveur est dans la cave", "ce n'est pas pour nous"),
        ("Isso não é para eles, mas o servidor fica com ela", "isso não é para eles"),
        ("Questo non è per loro, ma il server sta con noi", "questo non è per loro"),
        ("Dat is niet voor ons, maar de server staat er nog", "dat is niet voor ons"),
        ("Bu sunucu için değil ama çok daha hızlı", "bu için ama çok daha"),
        ("هذا الخادم ليس من هناك ولا في هذه الغرفة", "هذا من هناك في هذه"),
        ("Esto no es para ellos, pero el servidor está con nosotros", "esto no es para ellos"),
    ];
    let fx = Fixture::new();
    cases.iter().for_each(|(note, _)| drop(fx.note(note)));
    for (_, prompt) in cases {
        assert!(fx.evidence(prompt, json!({"only_clear": true})).is_empty(), "{prompt}");
    }
}

#[test]
fn another_language_s_function_word_is_still_an_english_word() {
    assert_found(&[
        ("Workers die when the queue is full", "why do they die"),
        ("The war file is built by Maven", "war"),
        ("Scripts go in the bin folder", "what is in bin"),
    ]);
}

#[test]
fn hashes_versions_and_numbers_are_found_as_people_shorten_them() {
    assert_found(&[
        ("Commit 9f3c2ab41d77e0c5a1b2c3d4e5f60718293a4b5c broke it", "9f3c2ab"),
        ("Commit 9f3c2ab broke it", "9F3C2AB41D77E0C5A1B2C3D4E5F60718293A4B5C"),
        ("We pinned node v20.11.1", "20.11"),
        ("We pinned node 20.11.1", "v20"),
        ("CI runs on python3.12", "3.12"),
        ("CI runs on python3.12", "python3"),
        ("The cap is 10,000 rows", "10000"),
        ("The cap is 10000 rows", "10,000"),
        ("The cap is 10k rows", "10000"),
        ("Open ports 80,443", "443"),
    ]);
    let fx = Fixture::new();
    fx.note("We pinned node v20.110.1 at 9f3c2ac41d77");
    assert!(fx.texts("20.11").is_empty() && fx.texts("9f3c2ab").is_empty());
}
