"""The two clients. They differ only in how they wait."""

import asyncio
import os
import time
from collections.abc import Mapping
from typing import Any, Generic, TypeVar

import httpx
from typing_extensions import Self

from ._call import Call, Settings
from ._errors import APIError
from ._generated.awaitable import AsyncAssistance, AsyncDocuments, AsyncOperations, AsyncWorkflows
from ._generated.blocking import Assistance, Documents, Operations, Workflows
from ._generated.routes import ROUTES
from .types import Request

Http = TypeVar("Http", httpx.Client, httpx.AsyncClient)


class _Base(Generic[Http]):
    _http_class: type[Http]

    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        *,
        timeout: float = 35,
        max_retries: int = 2,
        headers: Mapping[str, str] | None = None,
        http_client: Http | None = None,
    ) -> None:
        """`url` and `token` default to $KEEPSAKE_URL and $KEEPSAKE_TOKEN. An `http_client` is yours to close."""
        url = os.environ.get("KEEPSAKE_URL") if url is None else url
        token = os.environ.get("KEEPSAKE_TOKEN") if token is None else token
        if not url or not token:
            raise ValueError("give a url and a token, set KEEPSAKE_URL and KEEPSAKE_TOKEN, or use keepsake.local()")
        token = token.strip()
        # httpx would refuse it too, but with the token in its message.
        if not (token.isascii() and token.isprintable()):
            raise ValueError("the token has characters that no token has")
        self._settings = Settings(url.rstrip("/"), token, timeout, max_retries, dict(headers or {}))
        self._owns_http = http_client is None
        self._http: Http = self._http_class() if http_client is None else http_client

    @property
    def url(self) -> str:
        return self._settings.url

    def with_options(
        self, *, timeout: float | None = None, max_retries: int | None = None, headers: Mapping[str, str] | None = None
    ) -> Self:
        """A client with other options that shares this one's connections, and needs no closing."""
        old = self._settings
        return type(self)(
            old.url,
            old.token,
            timeout=old.timeout if timeout is None else timeout,
            max_retries=old.max_retries if max_retries is None else max_retries,
            headers={**old.headers, **(headers or {})},
            http_client=self._http,
        )


def _unpack(request: Request, space: str | None) -> tuple[str, dict[str, Any], str | None]:
    fields = dict(request.get("input") or {})
    route = ROUTES.get(request["operation"])
    if route and "{space}" in route.path:
        fields["space"] = request.get("space_id") or space
    if request.get("id") is not None:
        fields["id"] = request["id"]
    return request["operation"], fields, request.get("key")


class Client(_Base[httpx.Client], Operations):
    """A connection to a Keepsake server. Threads may share it."""

    _http_class = httpx.Client

    @property
    def memory(self) -> Documents:
        """Memory documents."""
        return Documents(self._send)

    @property
    def assistance(self) -> Assistance:
        """Jobs in which another principal reads a space for you."""
        return Assistance(self._send)

    def workflows(self, space: str, journal: str | None = None) -> Workflows:
        """The tasks, recipes and watches of a space. `journal` is the id of one that was shared with you."""
        return Workflows(self._send, space, journal)

    def call(self, request: Request, space: str | None = None) -> Any:
        """Sends an operation that is given as data, such as one of a task's `next_calls`."""
        return self._send(*_unpack(request, space))

    def _send(self, operation: str, fields: Mapping[str, Any], key: str | None) -> Any:
        call = Call(self._settings, operation, fields, key)
        while True:
            try:
                return call.result(self._http.request(**call.arguments))
            except (APIError, httpx.RequestError) as failure:
                wait = call.wait_after(failure)
            time.sleep(wait)

    def close(self) -> None:
        if self._owns_http:
            self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncClient(_Base[httpx.AsyncClient], AsyncOperations):
    """A `Client` for asyncio."""

    _http_class = httpx.AsyncClient

    @property
    def memory(self) -> AsyncDocuments:
        """Memory documents."""
        return AsyncDocuments(self._send)

    @property
    def assistance(self) -> AsyncAssistance:
        """Jobs in which another principal reads a space for you."""
        return AsyncAssistance(self._send)

    def workflows(self, space: str, journal: str | None = None) -> AsyncWorkflows:
        """The tasks, recipes and watches of a space. `journal` is the id of one that was shared with you."""
        return AsyncWorkflows(self._send, space, journal)

    async def call(self, request: Request, space: str | None = None) -> Any:
        """Sends an operation that is given as data, such as one of a task's `next_calls`."""
        return await self._send(*_unpack(request, space))

    async def _send(self, operation: str, fields: Mapping[str, Any], key: str | None) -> Any:
        call = Call(self._settings, operation, fields, key)
        while True:
            try:
                return call.result(await self._http.request(**call.arguments))
            except (APIError, httpx.RequestError) as failure:
                wait = call.wait_after(failure)
            await asyncio.sleep(wait)

    async def close(self) -> None:
        if self._owns_http:
            await self._http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
