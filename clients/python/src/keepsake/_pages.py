"""One kind of page over the server's three ways of paging: by `after`, by `cursor` and by `offset`."""

from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from typing import Any, Generic, NamedTuple, TypeVar

from typing_extensions import Self

from ._call import OMIT

Item = TypeVar("Item")
Arguments = Mapping[str, Any]
Caller = Callable[[str, Arguments], Any]


class _Listing(NamedTuple):
    call: Caller
    operation: str
    arguments: Arguments
    # The field of the reply that holds the items, and the argument that says where a page starts.
    items: str
    position: str

    def fetch(self) -> Any:
        return self.call(self.operation, self.arguments)

    def following(self, reply: Mapping[str, Any]) -> "_Listing | None":
        position = self._next_position(reply)
        return None if position is None else self._replace(arguments={**self.arguments, self.position: position})

    def _next_position(self, reply: Mapping[str, Any]) -> str | int | None:
        items = reply[self.items]
        if self.position == "after":
            # One document can have many grep hits, so those carry a cursor of their own.
            return str(items[-1].get("cursor") or items[-1]["name"]) if reply["has_more"] else None
        if self.position == "offset" and "total" in reply:
            start = self.arguments["offset"]
            end: int = (0 if start in (OMIT, None) else start) + len(items)
            return end if items and end < reply["total"] else None
        return reply.get(f"next_{self.position}")


class _Page(Generic[Item]):
    data: list[Item]
    """The items of this page alone."""
    reply: dict[str, Any]
    """All that the server sent, such as a `total`, or a `next_cursor` to go on from in another process."""

    def __init__(self, listing: _Listing, reply: dict[str, Any]) -> None:
        self.data, self.reply = reply[listing.items], reply
        self._following = listing.following(reply)

    @property
    def has_more(self) -> bool:
        return self._following is not None

    def __bool__(self) -> bool:
        return bool(self.data) or self.has_more

    def __repr__(self) -> str:
        return f"{type(self).__name__}(data={self.data!r}, has_more={self.has_more})"


class Page(_Page[Item]):
    """Part of a list. Iterating goes on through the later pages, and fetches each when it is reached."""

    def next_page(self) -> Self | None:
        return None if self._following is None else type(self)(self._following, self._following.fetch())

    def __iter__(self) -> Iterator[Item]:
        page: Page[Item] | None = self
        while page is not None:
            yield from page.data
            page = page.next_page()


class AsyncPage(_Page[Item]):
    """A `Page` for `async for`."""

    async def next_page(self) -> Self | None:
        return None if self._following is None else type(self)(self._following, await self._following.fetch())

    async def __aiter__(self) -> AsyncIterator[Item]:
        page: AsyncPage[Item] | None = self
        while page is not None:
            for item in page.data:
                yield item
            page = await page.next_page()


def first_page(call: Caller, operation: str, arguments: Arguments, items: str, position: str) -> Page[Any]:
    listing = _Listing(call, operation, arguments, items, position)
    return Page(listing, listing.fetch())


async def first_async_page(
    call: Caller, operation: str, arguments: Arguments, items: str, position: str
) -> AsyncPage[Any]:
    listing = _Listing(call, operation, arguments, items, position)
    return AsyncPage(listing, await listing.fetch())
