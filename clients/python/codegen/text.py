"""Names and docstrings as Python spells them."""

import keyword
import re
import textwrap
from collections.abc import Iterable


def camel(words: str) -> str:
    return "".join(word[:1].upper() + word[1:] for word in re.split(r"[\W_]+", words))


def identifier(name: str) -> str:
    return f"{name}_" if keyword.iskeyword(name) else name


def docstring(text: str, indent: int, arguments: Iterable[tuple[str, str]] = ()) -> str:
    """Whole lines, or nothing if there is nothing to say."""
    width = 112 - indent
    parts = [textwrap.fill(paragraph, width) for paragraph in text.split("\n\n") if paragraph]
    listed = [
        textwrap.fill(f"{name}: {' '.join(about.split())}", width, initial_indent=" " * 4, subsequent_indent=" " * 8)
        for name, about in arguments
    ]
    if listed:
        parts.append("\n".join(["Args:", *listed]))
    body = "\n\n".join(parts).replace("\\", "\\\\").replace('"""', "'''")
    end = "\n" if "\n" in body else " " * body.endswith('"')
    return textwrap.indent(f'"""{body}{end}"""\n', " " * indent) if body else ""
