"""Writes the module of TypedDicts and aliases."""

from typing import NamedTuple

from .text import docstring, identifier

PREAMBLE = '''"""The shapes of inputs and results. Times are UTC milliseconds, and sizes are UTF-8 bytes."""

from __future__ import annotations

from typing import Any, Literal, TypeAlias

from typing_extensions import NotRequired, TypedDict
'''
# Shapes that share fewer keys than this may do so by chance.
FEWEST_INHERITED = 6


class Key(NamedTuple):
    name: str
    annotation: str
    is_required: bool
    about: str

    def declared(self, *, quoted: bool = False) -> str:
        annotation = repr(self.annotation) if quoted else self.annotation
        return annotation if self.is_required else f"NotRequired[{annotation}]"


class Definitions:
    def __init__(self) -> None:
        self._dicts: dict[str, tuple[str, list[Key]]] = {}
        # Each is added after those that it names, which is the order that they need at run time.
        self._aliases: list[str] = []

    def add_dict(self, name: str, about: str, keys: list[Key]) -> None:
        self._dicts[name] = about, keys

    def add_alias(self, name: str, annotation: str) -> None:
        self._aliases.append(f"{name}: TypeAlias = {annotation}\n")

    def module(self) -> str:
        written: dict[str, str] = {}
        for name in sorted(self._dicts):
            self._write(name, written)
        return "\n".join([PREAMBLE, *written.values(), "".join(self._aliases)])

    def _write(self, name: str, written: dict[str, str]) -> None:
        about, keys = self._dicts[name]
        # A class cannot have a field named `from` or `not`; the call that can is evaluated, so its types are quoted.
        if not all(key.name.isidentifier() and identifier(key.name) == key.name for key in keys):
            fields = ", ".join(f"{key.name!r}: {key.declared(quoted=True)}" for key in keys)
            written[name] = f"{name} = TypedDict({name!r}, {{{fields}}})\n"
            return
        base = self._base(keys)
        if base:
            self._write(base, written)
            keys = [key for key in keys if key not in self._dicts[base][1]]
        body = "".join(f"    {key.name}: {key.declared()}\n{docstring(key.about, 4)}" for key in keys)
        written[name] = f"class {name}({base or 'TypedDict'}):\n{docstring(about, 4) + body or '    pass'}\n"

    def _base(self, keys: list[Key]) -> str | None:
        """The document repeats a shape's keys in each shape that extends it. This finds the largest such shape."""
        sizes = {name: len(others) for name, (_, others) in self._dicts.items() if set(others) < set(keys)}
        return max((name for name in sizes if sizes[name] >= FEWEST_INHERITED), key=sizes.__getitem__, default=None)
