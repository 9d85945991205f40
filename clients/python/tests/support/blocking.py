import inspect

import keepsake

WRAPPED = (
    keepsake.AsyncClient,
    keepsake.AsyncAssistance,
    keepsake.AsyncDocuments,
    keepsake.AsyncWorkflows,
    keepsake.AsyncPage,
)


class Blocking:
    """An async object that is used as its sync twin is, so that one test serves both."""

    def __init__(self, inner, loop):
        self._inner, self._loop = inner, loop

    def __getattr__(self, name):
        found = getattr(self._inner, name)
        return (lambda *a, **k: self._settle(found(*a, **k))) if callable(found) else self._settle(found)

    def __bool__(self):
        return bool(self._inner)

    def __iter__(self):
        async def collect():
            return [item async for item in self._inner]

        return iter(self._settle(collect()))

    def _settle(self, value):
        if inspect.isawaitable(value):
            value = self._loop.run_until_complete(value)
        return Blocking(value, self._loop) if isinstance(value, WRAPPED) else value
