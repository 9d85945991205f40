//! A disk that fails gives a clear error, and loses nothing that was acknowledged.

use std::fs;
use std::process::Output;

use rand::RngExt;

use crate::sandbox::Sandbox;
use crate::seeded::{random, rounds};

#[track_caller]
fn assert_clear(output: &Output, codes: &[&str]) {
    let said = String::from_utf8_lossy(&output.stderr);
    let is_named = codes.iter().any(|code| said.contains(&format!("error[{code}]")));
    assert!(output.status.code() == Some(1) && is_named && said.lines().count() > 1, "{output:?}");
}

/// A limit on the size of files stands in for the end of the disk.
#[cfg(unix)]
#[test]
fn a_full_disk_refuses_writes_and_keeps_the_rest() {
    let sandbox = Sandbox::sqlite();
    sandbox.stdout(&["remember", "first"]);
    let limited = |arguments: &[&str]| {
        let script = ["-c", "trap '' XFSZ; ulimit -f 1000; exec \"$@\"", "-", env!("CARGO_BIN_EXE_keepsake")];
        sandbox.command_of("sh".into(), &[&script, arguments].concat()).output().unwrap()
    };
    let mut saved = (0..200).map(|number| limited(&["remember", &format!("note{number} {}", "padding ".repeat(5000))]));
    let (count, refusal) = saved.by_ref().enumerate().find(|(_, output)| !output.status.success()).unwrap();
    assert_clear(&refusal, &["storage_full", "storage_failed"]);
    assert!(count > 0 && String::from_utf8_lossy(&limited(&["retrieve", "first"]).stdout).contains("> first"));

    for number in 0..=count {
        let found = sandbox.json(&["retrieve", &format!("note{number}")]);
        assert_eq!(found["status"] != "empty", number < count, "note{number}");
    }
    sandbox.stdout(&["remember", "There is room again."]);
    assert_eq!(sandbox.json(&["doctor"])["status"], "ok");
}

#[cfg(unix)]
#[test]
fn a_read_only_folder_is_named_and_left_as_it_was() {
    use std::os::unix::fs::{MetadataExt, PermissionsExt};
    use std::os::unix::process::CommandExt;

    let sandbox = Sandbox::sqlite();
    sandbox.stdout(&["remember", "first"]);
    let set_mode =
        |path: &str, mode| fs::set_permissions(sandbox.path(path), fs::Permissions::from_mode(mode)).unwrap();
    [("", 0o755), (".keepsake", 0o555), (".keepsake/keepsake.db", 0o444)]
        .into_iter()
        .for_each(|(path, mode)| set_mode(path, mode));
    let program = sandbox.path("keepsake");
    assert!(
        std::process::Command::new("cp").arg(env!("CARGO_BIN_EXE_keepsake")).arg(&program).status().unwrap().success()
    );
    for arguments in [["remember", "second"], ["forget", "first"]] {
        let mut command = sandbox.command_of(program.clone(), &arguments);
        // Permissions do not bind root.
        if fs::metadata(&program).unwrap().uid() == 0 {
            command.uid(65_534);
        }
        assert_clear(&command.output().unwrap(), &["storage_failed"]);
    }
    [(".keepsake", 0o700), (".keepsake/keepsake.db", 0o600)].into_iter().for_each(|(path, mode)| set_mode(path, mode));
    assert!(sandbox.stdout(&["retrieve", "first second"]).contains("> first"));
}

#[test]
fn a_damaged_database_is_named_and_its_backup_restores() {
    let sandbox = Sandbox::sqlite();
    sandbox
        .write("chat.jsonl", &(0..300).map(|number| format!("{{\"text\": \"line {number}\"}}\n")).collect::<String>());
    [["add", "chat.jsonl"], ["remember", "first"], ["backup", "backup.db"]]
        .iter()
        .for_each(|line| drop(sandbox.stdout(line)));
    let (path, mut random, mut noticed) = (sandbox.path(".keepsake/keepsake.db"), random(0), 0);
    let sound = fs::read(&path).unwrap();
    for _ in 0..rounds(12) {
        let (mut damaged, start) = (sound.clone(), random.random_range(0..sound.len() / 4096) * 4096);
        match random.random_range(0..3) {
            0 => damaged.truncate(start + 100),
            1 => damaged[start..start + 4096].fill(0),
            _ => random.fill(&mut damaged[start..start + 4096]),
        }
        fs::write(&path, damaged).unwrap();
        let is_sound = sandbox.session(&["doctor", "--json"]).contains(r#"{"status":"ok""#);
        noticed += usize::from(!is_sound);
        for line in [&["retrieve", "line 7"][..], &["list"], &["export", "-"], &["remember", "second"]] {
            let output = sandbox.pipe(line, b"");
            if !output.status.success() {
                assert!(!is_sound, "doctor missed it: {output:?}");
                assert_clear(&output, &["store_damaged"]);
            }
        }
        ["db-wal", "db-shm"].iter().for_each(|log| drop(fs::remove_file(path.with_extension(log))));
    }
    assert!(noticed > 0);
    fs::remove_file(&path).unwrap();
    sandbox.stdout(&["--db", "backup.db", "migrate", "--to", &sandbox.db()]);
    let found = sandbox.stdout(&["retrieve", "first second"]);
    assert!(found.contains("> first") && !found.contains("> second"));
}
