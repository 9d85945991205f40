"""Where an operation is on the server."""

from typing import Any, NamedTuple
from urllib.parse import quote


class Route(NamedTuple):
    method: str
    path: str
    takes_key: bool = False

    def fill(self, fields: dict[str, Any]) -> tuple[str, dict[str, Any]]:
        """The path, and the fields that it did not use."""
        rest = dict(fields)
        segments = []
        for segment in self.path.split("/"):
            if segment.startswith("{"):
                value = rest.pop(segment[1:-1], None)
                # An empty segment, or one of dots, would turn the path into another operation's.
                if not isinstance(value, str) or not value:
                    raise ValueError(f"{segment[1:-1]} must be a string that is not empty, not {value!r}")
                segment = quote(value, safe="").replace(".", "%2E")
            segments.append(segment)
        return "/".join(segments), rest
