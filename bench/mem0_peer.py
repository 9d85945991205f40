"""Adds texts to mem0, asks questions, and writes what it found and how long it took.

The job and the report are JSON files, named by the two arguments.
"""

import json
import os
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

MODEL = "Xenova/all-MiniLM-L6-v2"
DIMENSIONS = 384


def open_memory(folder: Path, stop_words: list[str]) -> Any:
    # mem0 reads these as it is imported.
    os.environ.update(MEM0_TELEMETRY="False", MEM0_DIR=str(folder))
    import fastembed  # type: ignore[import-not-found]
    import mem0  # type: ignore[import-not-found]

    description = fastembed.common.model_description
    fastembed.TextEmbedding.add_custom_model(
        MODEL,
        description.PoolingType.MEAN,
        True,
        description.ModelSource(hf=MODEL),
        DIMENSIONS,
    )
    store = {"path": str(folder / "qdrant"), "embedding_model_dims": DIMENSIONS}
    memory = mem0.Memory.from_config(
        {
            "embedder": {"provider": "fastembed", "config": {"model": MODEL}},
            "vector_store": {"provider": "qdrant", "config": store},
            "llm": {"provider": "openai", "config": {"api_key": "never used"}},
            "history_db_path": str(folder / "history.db"),
        }
    )
    memory.embedding_model.dense_model.model.tokenizer.no_padding()
    # Its hybrid search needs only a stop list, which it would otherwise download.
    (folder / "english.txt").write_text("\n".join(stop_words), encoding="utf-8")
    memory.vector_store._bm25_encoder = fastembed.SparseTextEmbedding(
        "Qdrant/bm25", specific_model_path=str(folder)
    )
    return memory


def measure(memory: Any, job: dict[str, Any]) -> dict[str, Any]:
    started = time.perf_counter()
    for turn in job["turns"]:
        memory.add(
            turn["text"], user_id="bench", infer=False, metadata={"turn": turn["id"]}
        )
    adding = (time.perf_counter() - started) * 1000
    ranked, times = [], []
    for question in job["questions"]:
        started = time.perf_counter()
        found = memory.search(
            question, filters={"user_id": "bench"}, top_k=job["depth"]
        )
        times.append((time.perf_counter() - started) * 1000)
        ranked.append([hit["metadata"]["turn"] for hit in found["results"]])
    return {"adding": adding, "ranked": ranked, "times": times}


def main() -> None:
    job = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        report = measure(open_memory(Path(folder), job["stop_words"]), job)
    Path(sys.argv[2]).write_text(json.dumps(report), encoding="utf-8")


if __name__ == "__main__":
    main()
