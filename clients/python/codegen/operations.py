"""Reads the operations of an OpenAPI document, and takes `workflow` apart into its actions."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from .shapes import Schema, description


@dataclass(frozen=True)
class Field:
    name: str
    schema: Schema | bool
    is_required: bool


@dataclass(frozen=True)
class Operation:
    name: str
    method: str
    path: str
    summary: str
    fields: list[Field]
    result: Schema | bool
    takes_key: bool
    actions: list["Operation"]


def read(document: Schema) -> Iterator[Operation]:
    for path, by_method in document["paths"].items():
        for method, described in by_method.items():
            yield operation(path, method.upper(), described)


def operation(path: str, method: str, described: Schema) -> Operation:
    parameters = described.get("parameters", [])
    body = content(described["requestBody"]) if "requestBody" in described else {}
    result = next(content(reply) for status, reply in described["responses"].items() if status.startswith("2"))
    takes_key = any(one["name"] == "Idempotency-Key" for one in parameters)
    whole = Operation(
        name=described["operationId"],
        method=method,
        path=path,
        summary=described["summary"],
        fields=[parameter(one) for one in parameters if one["in"] != "header"] + fields(body),
        result=result,
        takes_key=takes_key,
        actions=[],
    )
    if whole.name != "workflow":
        if body.keys() & {"oneOf", "anyOf", "$ref"}:
            raise ValueError(f"{whole.name}: its input is not a plain object")
        return whole
    results = {one["title"]: one for one in result["anyOf"]}
    actions = [
        replace(
            whole,
            name=one["title"],
            summary=description(one),
            fields=[field for field in fields(one) if field.name not in ("action", "journal_space_id")],
            result=results[f"{one['title']} result"],
        )
        for one in body["oneOf"]
    ]
    return replace(whole, actions=actions)


def content(holder: Schema) -> Schema:
    schema = holder["content"]["application/json"]["schema"]
    return schema if isinstance(schema, dict) else {}


def parameter(described: Schema) -> Field:
    schema = described["schema"] if "schema" in described else content(described)
    if described["in"] == "query":
        # The client leaves None out of a query, so that a cursor can be passed on as it came.
        schema = {"anyOf": [schema, {"type": "null"}], "description": description(schema)}
    return Field(described["name"], schema, described.get("required", False))


def fields(body: Schema) -> list[Field]:
    return [Field(name, shape, name in body.get("required", [])) for name, shape in body.get("properties", {}).items()]
