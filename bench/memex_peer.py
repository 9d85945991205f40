"""Times memex-python on a graph.json and a request, and prints the result as JSON."""

import json
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

import memex  # type: ignore[import-untyped]


def median_ms(rounds: int, work: Callable[[], object]) -> float:
    times: list[float] = []
    for _ in range(rounds):
        started = time.perf_counter()
        work()
        times.append((time.perf_counter() - started) * 1000)
    return statistics.median(times)


def main() -> None:
    state = memex.parse(Path(sys.argv[1]).read_text(encoding="utf-8"))
    request = json.loads(sys.argv[2])
    item = memex.create_memory_item(
        scope="bench",
        kind="observation",
        content={"text": "new"},
        author="bench",
        source_kind="observed",
        authority=0.5,
    )

    def retrieve() -> list[str]:
        found = memex.smart_retrieve(state, cost_fn=lambda _: 1.0, **request)
        return [scored.item.id for scored in found]

    def create() -> object:
        return memex.apply_command(state, {"type": "memory.create", "item": item})

    report = {
        "ids": retrieve(),
        "create": median_ms(21, create),
        "retrieve": median_ms(5, retrieve),
    }
    print(json.dumps(report))


if __name__ == "__main__":
    main()
