"""A scripted model that speaks the APIs of Anthropic (Messages), OpenAI (Responses and Chat) and Gemini.

Each of an agent's turns takes the next step of the script. Any other request, such as for a title, gets ASIDE.
"""

import json
import threading
import uuid
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Json = dict[str, Any]

ASIDE = "<summary>Mock summary.</summary>"
# Claude Code and Codex keep the agent's tools on offer when they ask for a summary, so it is known by its words.
SUMMARY_REQUESTS = ("CRITICAL: Respond with TEXT ONLY", "You are performing a CONTEXT CHECKPOINT COMPACTION")


@dataclass(frozen=True)
class Say:
    text: str
    tokens: int = 100
    """The size of the context to report. A large one makes a host compact."""


@dataclass(frozen=True)
class Call:
    tool: str
    """The end of a tool's name, since each host has its own prefixes."""
    arguments: Json | str
    tokens: int = 100
    namespace: str | None = None


Step = Say | Call


@dataclass(frozen=True)
class Request:
    body: Json

    @property
    def text(self) -> str:
        """All of it, as JSON."""
        return json.dumps(self.body, ensure_ascii=False)

    @property
    def is_turn(self) -> bool:
        """Whether the agent is asked, and not a helper that writes titles or summaries."""
        if any(words in self.text for words in SUMMARY_REQUESTS):
            return False
        return any(self.tools()) and not self.body.get("text", {}).get("format")

    def tools(self) -> Iterator[tuple[str | None, str]]:
        """The namespace and name of each tool on offer."""
        entries = list(self.body.get("tools") or [])
        # The Responses API also lists tools among the input.
        for item in self.body.get("input") or []:
            if isinstance(item, dict):
                entries += item.get("tools", [])
        for entry in entries:
            namespace = entry["name"] if "tools" in entry else None
            for tool in entry.get("functionDeclarations", entry.get("tools") or [entry.get("function", entry)]):
                yield namespace, tool.get("name") or tool.get("type", "")

    def resolve(self, call: Call) -> Call:
        """Gives the tool its full name. One that is not on offer is called anyway, for the host to refuse."""
        for namespace, name in self.tools():
            if name.endswith(call.tool):
                return replace(call, tool=name, namespace=namespace)
        return call


def anthropic_events(step: Step, uid: str) -> list[Json]:
    block: Json
    if isinstance(step, Say):
        block = {"type": "text", "text": ""}
        delta = {"type": "text_delta", "text": step.text}
        reason = "end_turn"
    else:
        block = {"type": "tool_use", "id": f"toolu_{uid}", "name": step.tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}
        reason = "tool_use"
    usage = {"input_tokens": step.tokens, "output_tokens": 5}
    message = {"id": f"msg_{uid}", "type": "message", "role": "assistant", "model": "mock", "content": []}
    return [
        {"type": "message_start", "message": {**message, "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage},
        {"type": "message_stop"},
    ]


def responses_events(step: Step, uid: str) -> list[Json]:
    item: Json
    if isinstance(step, Say):
        content = [{"type": "output_text", "text": step.text}]
        item = {"type": "message", "role": "assistant", "id": f"msg_{uid}", "content": content}
    elif step.tool == "tool_search":
        item = {"type": "tool_search_call", "call_id": uid, "execution": "client", "arguments": step.arguments}
    elif isinstance(step.arguments, str):
        item = {"type": "custom_tool_call", "call_id": uid, "name": step.tool, "input": step.arguments}
    else:
        item = {
            "type": "function_call",
            "call_id": uid,
            "name": step.tool,
            "namespace": step.namespace,
            "arguments": json.dumps(step.arguments),
        }
    usage = {"input_tokens": step.tokens, "output_tokens": 5, "total_tokens": step.tokens + 5}
    return [
        {"type": "response.created", "response": {"id": uid}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": uid, "usage": usage}},
    ]


def chat_events(step: Step, uid: str) -> list[Json]:
    delta: Json = {"role": "assistant"}
    if isinstance(step, Say):
        delta["content"] = step.text
        reason = "stop"
    else:
        function = {"name": step.tool, "arguments": json.dumps(step.arguments)}
        delta["tool_calls"] = [{"index": 0, "id": uid, "type": "function", "function": function}]
        reason = "tool_calls"
    usage = {"prompt_tokens": step.tokens, "completion_tokens": 5, "total_tokens": step.tokens + 5}
    return [{"id": uid, "choices": [{"index": 0, "delta": delta, "finish_reason": reason}], "usage": usage}]


def gemini_events(step: Step, _uid: str) -> list[Json]:
    part: Json
    part = (
        {"text": step.text} if isinstance(step, Say) else {"functionCall": {"name": step.tool, "args": step.arguments}}
    )
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    usage = {"promptTokenCount": step.tokens, "candidatesTokenCount": 5, "totalTokenCount": step.tokens + 5}
    return [{"candidates": [candidate], "usageMetadata": usage}]


# By the end of the path.
DIALECTS: dict[str, Callable[[Step, str], list[Json]]] = {
    "/messages": anthropic_events,
    "/responses": responses_events,
    "/chat/completions": chat_events,
    ":generateContent": gemini_events,
    ":streamGenerateContent": gemini_events,
}


def event_stream(events: list[Json]) -> str:
    lines = []
    for event in events:
        if "type" in event:
            lines.append(f"event: {event['type']}\n")
        lines.append(f"data: {json.dumps(event)}\n\n")
    return "".join(lines)


class Handler(BaseHTTPRequestHandler):
    server: "Model"

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        path = self.path.partition("?")[0]
        dialect = next((dialect for end, dialect in DIALECTS.items() if path.endswith(end)), None)
        if dialect is None:
            # All else that hosts ask for is a count of tokens.
            self.send("application/json", json.dumps({"input_tokens": 100, "totalTokens": 100}))
            return
        events = dialect(self.server.answer(Request(json.loads(body))), uuid.uuid4().hex[:20])
        if path.endswith(":generateContent"):
            self.send("application/json", json.dumps(events[0]))
        else:
            end = "data: [DONE]\n\n" if dialect is chat_events else ""
            self.send("text/event-stream", event_stream(events) + end)

    def send(self, content_type: str, text: str) -> None:
        body = text.encode()
        self.send_response(200)
        self.send_header("content-type", content_type)
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        pass


class Model(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script: list[Step] = []
        self.requests: list[Request] = []
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def play(self, script: Sequence[Step]) -> None:
        """Starts afresh. When the script runs out, the agent says "Done."."""
        self.script = list(script)
        self.requests = []

    def answer(self, request: Request) -> Step:
        self.requests.append(request)
        if not request.is_turn:
            return Say(ASIDE)
        step = self.script.pop(0) if self.script else Say("Done.")
        return request.resolve(step) if isinstance(step, Call) else step
