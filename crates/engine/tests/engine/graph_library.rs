//! The graph in memory, where the conformance scenarios do not reach.

use keepsake_engine::graph::*;
use serde_json::{Value, json};

fn item(id: impl ToString, parents: &[String]) -> Command {
    Command::create(Item { id: id.to_string(), parents: Some(parents.to_vec()), ..Item::text("words") })
}

fn ids(items: Vec<&Item>) -> Vec<&str> {
    items.iter().map(|item| item.id.as_str()).collect()
}

#[test]
fn a_cycle_of_100_000_passes_every_traversal_on_a_small_stack() {
    const DEPTH: usize = 100_000;
    let walk = || {
        let alias = |at: usize| Edge {
            edge_id: at.to_string(),
            ..Edge::new(&at.to_string(), Edge::ALIAS, &((at + 1) % DEPTH).to_string(), "a")
        };
        let commands =
            (0..DEPTH).flat_map(|at| [item(at, &[((at + DEPTH - 1) % DEPTH).to_string()]), Command::create(alias(at))]);
        let graph = Graph::new().apply_all(commands).unwrap().graph;
        assert_eq!(graph.support_tree("0").last().map(|line| (line.depth, line.is_repeat)), Some((DEPTH, true)));
        assert_eq!(
            [graph.support_set("0").len(), graph.descendants("0").len(), graph.alias_group("0").len()],
            [DEPTH; 3]
        );
        for step in ["include_parents", "include_children", "include_aliases"] {
            assert_eq!(
                graph.export_slice(&from_json(&json!({"memory_ids": ["0"], step: true})).unwrap()).memories.len(),
                DEPTH
            );
        }
        let swept = graph.cascade_retract("0", &By::default()).unwrap();
        assert_eq!((swept.events.len(), swept.graph), (2 * DEPTH, Graph::new()));
        assert_eq!(graph.stats().items.total, DEPTH);
    };
    std::thread::Builder::new().stack_size(512 << 10).spawn(walk).unwrap().join().unwrap();
}

#[test]
fn wrapped_events_and_states_replay_to_the_same_graph_and_only_from_memory() {
    let by = By::author("a");
    let edge = |id: &str| Command::create(Edge { edge_id: id.into(), ..Edge::new("a", "SUPPORTS", id, "a") });
    let commands = [
        item("a", &[]),
        item("b", &[]),
        edge("b"),
        edge("c"),
        edge("d"),
        Command::UpdateItem {
            item_id: "a".into(),
            partial: ItemPatch { authority: Some(0.9), ..Default::default() },
            by: by.clone(),
        },
        Command::RetractEdge { edge_id: "d".into(), by: by.clone() },
        Command::RetractItem { item_id: "b".into(), by },
    ];
    let Outcome { graph, events, .. } = Graph::new().apply_all(commands).unwrap();
    let mut log: Vec<Value> = (0..).zip(&events).map(|(at, event)| json!(Envelope::of_event(event, "c", at))).collect();
    log.reverse();
    let replayed = replay_envelopes(&log);
    assert_eq!((&replayed.graph, replayed.events, replayed.skipped), (&graph, events, Vec::new()));

    let state = Envelope::of_item(graph.item("a").unwrap(), "c", 2);
    let earlier = Envelope::of_item(&Item { id: "a".into(), conviction: Some(1.0), ..Item::text("old") }, "c", 1);
    let foreign = Envelope { namespace: "task".into(), ..Envelope::new("memory.create", item("z", &[]), 3) };
    let replayed = replay_envelopes(
        &[state, earlier, Envelope::of_edge(graph.edge("c").unwrap(), "c", 2), foreign].map(|one| json!(one)),
    );
    assert_eq!((&replayed.graph, replayed.skipped[0].index), (&graph, 3));
    assert_eq!(Graph::from_json(&graph.to_json(true)).unwrap(), graph);
}

#[test]
fn support_follows_derivations_and_a_repeated_alias_adds_nothing() {
    let derived = |from: &str, active| {
        Command::create(Edge { edge_id: from.into(), active, ..Edge::new(from, Edge::DERIVED_FROM, "c", "a") })
    };
    let commands = [
        item("a", &[]),
        item("b", &[]),
        item("off", &[]),
        item("c", &["b".into()]),
        derived("a", true),
        derived("b", true),
        derived("off", false),
    ];
    let graph = Graph::new().apply_all(commands).unwrap().graph;
    assert_eq!(ids(graph.support_tree("c").iter().map(|line| line.item).collect()), ["c", "b", "a"]);
    assert_eq!(ids(graph.support_set("a")), ["a"]);

    let aliased = graph.mark_alias("a", "b", "x", None, 1).unwrap().graph;
    assert_eq!(aliased.mark_alias("b", "a", "x", None, 1).unwrap().events, []);
    assert_eq!(ids(aliased.aliases("a")), ["b"]);
}
