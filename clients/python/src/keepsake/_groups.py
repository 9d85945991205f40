"""The bases of the generated classes, whose methods each hand their `locals()` to `_call`."""

from collections.abc import Awaitable, Callable, Mapping
from typing import Any, Generic, TypeVar

Reply = TypeVar("Reply")
# It takes an operation, its fields and an idempotency key.
Send = Callable[[str, Mapping[str, Any], str | None], Reply]


class _Group(Generic[Reply]):
    def __init__(self, send: Send[Reply]) -> None:
        self._sender = send

    def _send(self, operation: str, fields: Mapping[str, Any], key: str | None) -> Reply:
        return self._sender(operation, fields, key)

    def _call(self, operation: str, arguments: Mapping[str, Any]) -> Reply:
        # A field that is a keyword, such as `global`, has an argument that ends in an underscore.
        fields = {name.removesuffix("_"): value for name, value in arguments.items() if name != "self"}
        key = fields.pop("idempotency_key", None)
        return self._send(operation, fields, key)


class _WorkflowGroup(_Group[Reply]):
    def __init__(self, send: Send[Reply], space: str, journal: str | None) -> None:
        super().__init__(send)
        self._place = {"space": space} if journal is None else {"space": space, "journal_space_id": journal}

    def _send(self, operation: str, fields: Mapping[str, Any], key: str | None) -> Reply:
        return self._sender("workflow", {**self._place, "action": operation, **fields}, key)


Group = _Group[Any]
AsyncGroup = _Group[Awaitable[Any]]
WorkflowGroup = _WorkflowGroup[Any]
AsyncWorkflowGroup = _WorkflowGroup[Awaitable[Any]]
