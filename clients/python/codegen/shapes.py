"""From JSON Schema to annotations. Each shape that they name is defined when it is first needed."""

import json
from typing import Any

from .definitions import Definitions, Key
from .text import camel

Schema = dict[str, Any]

SCALARS = {"string": "str", "integer": "int", "number": "float", "boolean": "bool", "null": "None"}


class Shapes:
    def __init__(self, components: dict[str, Schema]) -> None:
        self._components = components
        self._by_structure = {structure(schema): name for name, schema in components.items()}
        self._named: dict[str, Schema] = {}
        self.definitions = Definitions()

    def result(self, schema: Schema | bool, name: str) -> str:
        """The document spells results out in place, so one that is also a component gets that name back."""
        if not isinstance(schema, dict) or not (alternatives(schema) or "properties" in schema):
            return self.annotation(schema, name, outside=True)
        known = self._by_structure.setdefault(structure(schema), name)
        if known in self._components:
            return f"types.{self._define(known, self._components[known])}"
        self._define(name, schema if known == name else {"$ref": known})
        return f"types.{name}"

    def annotation(self, schema: Schema | bool, name: str, *, outside: bool = False, given: bool = False) -> str:
        """`name` is for a shape that has none. `outside` is for other modules, and `given` for arguments."""
        members = dict.fromkeys(self._members(schema, name, outside, given))
        if "Any" in members:
            return "Any"
        words = [member[len("Literal[") : -1] for member in members if member.startswith("Literal[")]
        others = sorted((member for member in members if not member.startswith("Literal[")), key="None".__eq__)
        return " | ".join([f"Literal[{', '.join(words)}]"] * bool(words) + others)

    def _members(self, schema: Schema | bool, name: str, outside: bool, given: bool) -> list[str]:
        if not isinstance(schema, dict):
            return ["Any"]
        if "allOf" in schema or "prefixItems" in schema:
            raise ValueError(f"{name}: allOf and prefixItems have no translation")
        prefix = "types." if outside else ""
        if choices := alternatives(schema):
            shared: Schema = {key: schema[key] for key in ("properties", "required") if key in schema}
            variants = [(merge(shared, one) if shared else one, name + tag(one)) for one in choices]
            return [member for one, named in variants for member in self._members(one, named, outside, given)]
        if "properties" in schema:
            return [prefix + self._define(name, schema)] + ["None"] * ("null" in schema.get("type", ""))
        if "$ref" in schema:
            target = schema["$ref"].rpartition("/")[2]
            # The document numbers the instances of a generic type, which is no name to publish.
            if target[-1].isdigit() and alternatives(self._components[target]):
                return self._members(self._components[target], name, outside, given)
            return [prefix + (target if target in self._named else self._define(target, self._components[target]))]
        if "const" in schema or "enum" in schema:
            return [
                "None" if word is None else f"Literal[{word!r}]" for word in schema.get("enum") or [schema["const"]]
            ]

        def of_kind(kind: str) -> str:
            if kind == "array":
                item = self.annotation(schema.get("items", True), f"{name}Item", outside=outside, given=given)
                return f"{'Sequence' if given else 'list'}[{item}]"
            if kind == "object":
                values = schema.get("additionalProperties", True)
                value = self.annotation(values, f"{name}Value", outside=outside, given=given)
                return f"{'Mapping' if given else 'dict'}[str, {value}]"
            return SCALARS[kind]

        kinds = schema.get("type", [])
        return [of_kind(kind) for kind in ([kinds] if isinstance(kinds, str) else kinds)] or ["Any"]

    def _define(self, name: str, schema: Schema) -> str:
        if name in self._named:
            if self._named[name] != schema:
                raise ValueError(f"two shapes are both named {name}")
            return name
        self._named[name] = schema
        if "properties" in schema and not alternatives(schema):
            self.definitions.add_dict(name, description(schema), self._keys(name, schema))
        else:
            self.definitions.add_alias(name, self.annotation(schema, name))
        return name

    def _keys(self, name: str, schema: Schema) -> list[Key]:
        if "$ref" in schema:
            schema = merge(self._components[schema["$ref"].rpartition("/")[2]], schema)
        required = schema.get("required", [])
        return [
            Key(field, self.annotation(shape, name + camel(field)), field in required, description(shape))
            for field, shape in schema["properties"].items()
        ]


def description(schema: Schema | bool) -> str:
    return schema.get("description", "") if isinstance(schema, dict) else ""


def alternatives(schema: Schema) -> list[Schema]:
    return list(schema.get("oneOf") or schema.get("anyOf") or [])


def structure(schema: Schema) -> str:
    return json.dumps({key: value for key, value in schema.items() if key not in ("title", "description")})


def merge(base: Schema, more: Schema) -> Schema:
    properties = base.get("properties", {}) | more.get("properties", {})
    return base | more | {"properties": properties, "required": base.get("required", []) + more.get("required", [])}


def tag(variant: Schema) -> str:
    """What tells a variant from the others: its constant field, or else its first."""
    fields = variant.get("properties", {})
    constants = (shape["const"] for shape in fields.values() if isinstance(shape, dict) and "const" in shape)
    return camel(next(constants, None) or next(iter(fields), ""))
