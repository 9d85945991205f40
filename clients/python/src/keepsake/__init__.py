"""Memory for AI agents. `local` opens a store on this computer; `Client` and `AsyncClient` reach a server."""

from . import types
from ._call import OMIT, Omit
from ._client import AsyncClient, Client
from ._errors import (
    APIError,
    AuthenticationError,
    ConflictError,
    InvalidRequestError,
    KeepsakeError,
    LocalError,
    NotFoundError,
    PermissionDeniedError,
    RateLimitError,
    TransportError,
)
from ._generated.awaitable import AsyncAssistance, AsyncDocuments, AsyncWorkflows
from ._generated.blocking import Assistance, Documents, Workflows
from ._local import local
from ._pages import AsyncPage, Page

__all__ = [
    "OMIT",
    "APIError",
    "Assistance",
    "AsyncAssistance",
    "AsyncClient",
    "AsyncDocuments",
    "AsyncPage",
    "AsyncWorkflows",
    "AuthenticationError",
    "Client",
    "ConflictError",
    "Documents",
    "InvalidRequestError",
    "KeepsakeError",
    "LocalError",
    "NotFoundError",
    "Omit",
    "Page",
    "PermissionDeniedError",
    "RateLimitError",
    "TransportError",
    "Workflows",
    "local",
    "types",
]
