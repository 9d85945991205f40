//! Input as Windows gives it, on any system.

use serde_json::json;

use crate::sandbox::Sandbox;

#[test]
fn text_on_standard_input_is_kept_whatever_the_shell_made_of_it() {
    let text = "Größe 缓存 👩‍👩‍👧";
    let utf16: Vec<u8> = format!("\u{feff}{text}\r\n").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.as_bytes(), format!("\u{feff}{text}\r\n").as_bytes(), &utf16] {
        let sandbox = Sandbox::new();
        assert!(sandbox.pipe(&["remember", "-", "--key", "size"], bytes).status.success());
        assert_eq!(sandbox.json(&["get", "size"])["content"], text);
        assert!(String::from_utf8(sandbox.pipe(&["retrieve", "-"], bytes).stdout).unwrap().contains(text));
    }
    let output = Sandbox::new().pipe(&["remember", "-"], b"Gr\xf6\xdfe");
    assert!(!output.status.success() && String::from_utf8_lossy(&output.stderr).contains("UTF-8"), "{output:?}");
}

#[test]
fn a_windows_path_finds_its_file_and_its_project() {
    let sandbox = Sandbox::new();
    sandbox.write("Meine Dateien/src/auth.rs", "fn check() {}\r\n");
    sandbox.write("Meine Dateien/src/other.rs", "fn other() {}\r\n");
    sandbox.stdout(&["add", "Meine Dateien"]);
    for question in [r"C:\Users\dev\app\Meine Dateien\src\auth.rs", r"Meine Dateien\src\auth.rs", r"\\?\D:\x\auth.rs"] {
        assert_eq!(sandbox.json(&["retrieve", question])["evidence"][0]["ref"], "Meine Dateien/src/auth.rs");
    }

    let message = json!({"role": "user", "content": "The walrus builds on Tuesdays."});
    let line = json!({"type": "user", "sessionId": "s", "cwd": r"C:\Users\dev\Projekte\app", "message": message});
    sandbox.write("chat.jsonl", &format!("{line}\r\n"));
    sandbox.stdout(&["learn", "chat.jsonl"]);
    assert_eq!(sandbox.json(&["retrieve", "walrus"])["status"], "evidence");
}

#[test]
fn a_piped_database_and_a_null_argument_get_sensible_answers() {
    let sandbox = Sandbox::new();
    let piped = sandbox.pipe(&["import", "-"], b"SQLite format 3\0");
    assert!(String::from_utf8_lossy(&piped.stderr).contains("Name it by its path"), "{piped:?}");

    let hello = serde_json::json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": {"protocolVersion": "2024-11-05", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}}});
    let call = serde_json::json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "memory_remember", "arguments": {"content": "a walrus", "global": null}}});
    sandbox.pipe(&["mcp"], format!("{hello}\n{call}\n").as_bytes());
    assert!(sandbox.stdout(&["list"]).contains("a walrus"));
}
