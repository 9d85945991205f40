"""One call: its request, its result, and whether to try again. It does no I/O, so both clients share it."""

import contextlib
import enum
import json
import random
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Final

import httpx

from ._errors import APIError, KeepsakeError, TransportError, error_of
from ._generated.routes import ROUTES

# Every route is safe to repeat: it reads, takes a key, or does the same again.
_PASSING = {408, 429, 502, 503, 504}
_INTERRUPTED = (httpx.TimeoutException, httpx.NetworkError, httpx.RemoteProtocolError)
# Seconds. Whether to wait any longer is for the caller to decide.
_LONGEST_WAIT = 60
_MODEL_SECONDS = 600


class Omit(enum.Enum):
    """The default of optional arguments. `None` is not, since sending null clears a field."""

    OMIT = enum.auto()

    def __repr__(self) -> str:
        return "OMIT"


OMIT: Final = Omit.OMIT


@dataclass(frozen=True)
class Settings:
    url: str
    token: str = field(repr=False)
    timeout: float
    max_retries: int
    headers: Mapping[str, str] = field(repr=False)


class Call:
    def __init__(self, settings: Settings, operation: str, fields: Mapping[str, Any], key: str | None) -> None:
        if operation not in ROUTES:
            raise ValueError(f"no route has the operation {operation!r}")
        route = ROUTES[operation]
        path, rest = route.fill({name: value for name, value in fields.items() if value is not OMIT})
        self._retries = 0
        self._max_retries = settings.max_retries
        self._key = (str(uuid.uuid4()) if key is None else key) if route.takes_key else None

        headers = httpx.Headers({"Authorization": f"Bearer {settings.token}", "Content-Type": "application/json"})
        headers.update(settings.headers)
        if self._key is not None:
            headers["Idempotency-Key"] = self._key
        # A poll is silent for as long as it was asked to wait, and learning while the server's model thinks.
        silence = (rest.get("wait_ms") or 0) / 1000
        if operation == "learn_transcript" and rest.get("distil") is not False:
            silence = _MODEL_SECONDS
        self.arguments: dict[str, Any] = {
            "method": route.method,
            "url": settings.url + path,
            "headers": headers,
            "timeout": settings.timeout + silence,
            "follow_redirects": False,
        }
        if route.method in ("GET", "DELETE"):
            given = {name: value for name, value in rest.items() if value is not None}
            self.arguments["params"] = {k: v if isinstance(v, str) else _encode(v) for k, v in given.items()}
        else:
            self.arguments["content"] = _encode(rest).encode()

    def result(self, response: httpx.Response) -> Any:
        if response.is_success:
            with contextlib.suppress(ValueError):
                return response.json()
        raise error_of(response, self._key)

    def wait_after(self, failure: APIError | httpx.RequestError) -> float:
        """The seconds to wait before the next attempt. Raises if there should be none."""
        error: KeepsakeError
        if isinstance(failure, APIError):
            error, asked = failure, failure.retry_after
            is_passing = failure.status in _PASSING
        else:
            error, asked = TransportError(f"no reply from the server: {failure!r}", self._key), None
            error.__cause__ = failure
            is_passing = isinstance(failure, _INTERRUPTED)
        # The jitter keeps clients that failed together from coming back together.
        wait = min(0.25 * 2 ** min(self._retries, 5), 8) * random.uniform(0.5, 1) if asked is None else asked
        if not is_passing or self._retries >= self._max_retries or wait > _LONGEST_WAIT:
            raise error
        self._retries += 1
        return float(wait)


def _encode(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=_plain)


def _plain(value: object) -> object:
    """The signatures promise any mapping or sequence, and `json` knows only some."""
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Sequence) and not isinstance(value, bytes | bytearray):
        return list(value)
    raise TypeError(f"{type(value).__name__} cannot be sent as JSON")
