"""Writes the table of routes, and a method for each operation."""

from .operations import Operation
from .shapes import Schema, Shapes, description
from .text import camel, docstring, identifier

# Operations with one of these prefixes get a class of their own, and lose the prefix.
GROUPS = {"docs_": "Documents", "assist_": "Assistance"}
# An operation returns a page if it has one of these arguments, and its result one of the fields beside it.
PAGING = {"after": {"has_more"}, "cursor": {"next_cursor"}, "offset": {"next_offset", "total"}}
PREAMBLE = """# mypy: no-warn-return-any

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from .. import types
from .._call import OMIT, Omit
from .._groups import {a}Group, {a}WorkflowGroup
from .._pages import AsyncPage, Page, first_async_page, first_page
"""


def routes(operations: list[Operation]) -> str:
    rows = "".join(
        f"{one.name!r}: Route({one.method!r}, {one.path!r}{', takes_key=True' * one.takes_key}),\n"
        for one in operations
    )
    return f"from .._route import Route\n\nROUTES = {{\n{rows}}}\n"


def classes(operations: list[Operation], shapes: Shapes, *, is_async: bool) -> str:
    a = "Async" if is_async else ""
    bodies: dict[str, list[str]] = {}
    for one in operations:
        for action in one.actions:
            written = method(action, action.name, f"Workflow{camel(action.name)}", shapes, is_async)
            bodies.setdefault(f"{a}Workflows({a}WorkflowGroup)", []).append(written)
        if not one.actions:
            prefix = next((prefix for prefix in GROUPS if one.name.startswith(prefix)), "")
            written = method(one, one.name.removeprefix(prefix), camel(one.name), shapes, is_async)
            bodies.setdefault(f"{a}{GROUPS.get(prefix, 'Operations')}({a}Group)", []).append(written)
    return PREAMBLE.format(a=a) + "".join(f"\nclass {head}:\n" + "\n".join(body) for head, body in bodies.items())


def method(operation: Operation, name: str, shape_name: str, shapes: Shapes, is_async: bool) -> str:
    required, optional = ["self"], []
    for field in operation.fields:
        annotation = shapes.annotation(field.schema, shape_name + camel(field.name), outside=True, given=True)
        if field.is_required:
            required.append(f"{identifier(field.name)}: {annotation}")
        else:
            optional.append(f"{identifier(field.name)}: {annotation} | Omit = OMIT")
    if operation.takes_key:
        optional.append("idempotency_key: str | None = None")

    if paged := paging(operation):
        items, position, schema = paged
        item = shapes.annotation(schema, f"{shape_name}Item", outside=True)
        page, first = ("AsyncPage", "first_async_page") if is_async else ("Page", "first_page")
        returns, value = (
            f"{page}[{item}]",
            f"{first}(self._call, {operation.name!r}, locals(), {items!r}, {position!r})",
        )
    else:
        returns, value = (
            shapes.result(operation.result, f"{shape_name}Result"),
            f"self._call({operation.name!r}, locals())",
        )

    signature = ", ".join(required + ["*"] * bool(optional) + optional)
    about = [(identifier(field.name), text) for field in operation.fields if (text := description(field.schema))]
    return (
        f"    {'async ' * is_async}def {name}({signature}) -> {returns}:\n"
        f"{docstring(operation.summary, 8, about)}        return {'await ' * is_async}{value}\n"
    )


def paging(operation: Operation) -> tuple[str, str, Schema] | None:
    """The field that holds the items, the argument that says where a page starts, and the shape of an item."""
    properties = operation.result.get("properties", {}) if isinstance(operation.result, dict) else {}
    for field in operation.fields:
        if PAGING.get(field.name, set()) & properties.keys():
            [items] = [name for name, shape in properties.items() if "items" in shape and name != "degraded"]
            return items, field.name, properties[items]["items"]
    return None
