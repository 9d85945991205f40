use std::sync::Barrier;

use crate::sandbox::Sandbox;

#[test]
fn eight_processes_on_a_new_store_lose_nothing() {
    const PROCESSES: usize = 8;
    // Enough writes in all to cross an index flush.
    const ROUNDS: usize = 20;
    let (sandbox, start) = (Sandbox::new(), Barrier::new(PROCESSES));
    std::thread::scope(|scope| {
        for process in 0..PROCESSES {
            let (sandbox, start) = (&sandbox, &start);
            scope.spawn(move || {
                start.wait();
                for round in 0..ROUNDS {
                    let word = format!("p{process}r{round}");
                    let written = match round % 5 {
                        4 => sandbox.pipe(&["add", "-"], word.as_bytes()),
                        _ => sandbox.pipe(&["remember", &word], b""),
                    };
                    assert!(written.status.success() && written.stderr.is_empty(), "{written:?}");
                    assert!(sandbox.stdout(&["retrieve", &word]).contains(&format!("> {word}\n")), "{word}");
                }
            });
        }
    });
    let spaces = &sandbox.json(&["spaces"])["spaces"];
    assert_eq!(spaces.as_array().unwrap().len(), 1);
    assert_eq!(spaces[0]["generation"], PROCESSES * ROUNDS + 1);
}
