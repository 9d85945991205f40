"""What the client raises."""

import time
from email.utils import mktime_tz, parsedate_tz
from typing import Any

import httpx


class KeepsakeError(Exception):
    """The base of this package's errors."""


class LocalError(KeepsakeError):
    """A local store could not be opened or closed."""


class TransportError(KeepsakeError):
    """No reply came. A write may have been made; send it again with `idempotency_key` to be sure of just one."""

    def __init__(self, message: str, idempotency_key: str | None = None) -> None:
        super().__init__(message)
        self.idempotency_key = idempotency_key


class APIError(KeepsakeError):
    """The server refused or failed. `code` is stable, `next` is the step to take, and `retry_after` is in seconds."""

    def __init__(
        self,
        status: int,
        code: str,
        message: str,
        next: str = "",
        retry_after: float | None = None,
        idempotency_key: str | None = None,
    ) -> None:
        # All of them, so that the error survives pickling on its way out of a worker process.
        super().__init__(status, code, message, next, retry_after, idempotency_key)
        self.status = status
        self.code = code
        self.message = message
        self.next = next
        self.retry_after = retry_after
        self.idempotency_key = idempotency_key

    def __str__(self) -> str:
        return f"{self.code} ({self.status}): {self.message}\n{self.next}".rstrip()


class InvalidRequestError(APIError):
    """400: the input is not valid."""


class AuthenticationError(APIError):
    """401: the token is unknown, expired or revoked."""


class PermissionDeniedError(APIError):
    """403: the token or its principal may not do this."""


class NotFoundError(APIError):
    """404 or 410: it does not exist, is not shared with you, or was forgotten."""


class ConflictError(APIError):
    """409: something has changed since you read it."""


class RateLimitError(APIError):
    """429: too many requests."""


_BY_STATUS: dict[int, type[APIError]] = {
    400: InvalidRequestError,
    401: AuthenticationError,
    403: PermissionDeniedError,
    404: NotFoundError,
    409: ConflictError,
    410: NotFoundError,
    429: RateLimitError,
}


def error_of(response: httpx.Response, idempotency_key: str | None) -> APIError:
    try:
        error: dict[str, Any] = response.json()["error"]
        code, message, step = error["code"], error["message"], error.get("next", "")
    except (ValueError, KeyError, TypeError):
        code, message = "unexpected_response", "the reply is not Keepsake's"
        step = "Check the URL, and any proxy in front of the server."
    kind = _BY_STATUS.get(response.status_code, APIError)
    return kind(response.status_code, code, message, step, _retry_after(response), idempotency_key)


def _retry_after(response: httpx.Response) -> float | None:
    text = response.headers.get("Retry-After", "")
    if text.isdecimal():
        return float(text)
    date = parsedate_tz(text)
    return max(0.0, mktime_tz(date) - time.time()) if date else None
