"""Runs a store's requests on an event loop, so that many are under way and any can be stopped.

It is imported at the first URL, since importing asyncio takes longer than the rest of the package.
"""

from __future__ import annotations

import asyncio
import os
from collections.abc import Callable, Coroutine, Iterator
from concurrent import futures
from contextlib import contextmanager
from typing import Any, Generic, TypeVar

from exampled._errors import Error
from exampled._remote._backend import Backend, Info, ReplacedError, gather, in_thread, origin_of

_T = TypeVar("_T")
Status = tuple[bool, int]  # Whether it is a folder, and its size.

_WAIT_SECONDS = 0.1
_LONGEST_CAUSE = 400


class Request(Generic[_T]):
    """Work that is under way. It is stopped if it is dropped."""

    def __init__(self, work: Coroutine[Any, Any, _T], loop: asyncio.AbstractEventLoop) -> None:
        self._process = os.getpid()
        self._future = asyncio.run_coroutine_threadsafe(work, loop)

    def wait(self) -> bool:
        """Whether it has ended. The wait is short, so that the caller can give up."""
        try:
            return bool(futures.wait([self._future], _WAIT_SECONDS).done)
        except BaseException:  # Such as KeyboardInterrupt, whose traceback keeps this alive.
            self._future.cancel()
            raise

    def result(self) -> _T:
        return self._future.result()

    def __del__(self, getpid: Callable[[], int] = os.getpid) -> None:
        if self._process == getpid():  # The loop does not run in a child of fork().
            self._future.cancel()


class Session:
    """One process's connections of a store. `connect` makes the backend of a URL, and may block.

    `files` has each file as it was first seen, and later reads must find it so.
    """

    def __init__(
        self,
        loop: asyncio.AbstractEventLoop,
        connect: Callable[[str], Backend],
        files: dict[str, Info],
    ) -> None:
        self._loop, self._connect, self._files = loop, connect, files
        self._backends: dict[str, Backend] = {}
        self._connecting: dict[str, asyncio.Lock] = {}

    def stat(self, url: str) -> Request[Status | None]:
        return Request(self._stat(url), self._loop)

    def entries(self, url: str, limit: int) -> Request[list[tuple[bytes, Status | None]]]:
        return Request(self._entries(url, limit), self._loop)

    def read(self, ranges: list[tuple[str, int, int]]) -> Request[list[bytes | None]]:
        return Request(self._read(ranges), self._loop)

    def upload(self, url: str, data: bytes) -> Request[None]:
        return Request(self._upload(url, data), self._loop)

    async def _upload(self, url: str, data: bytes) -> None:
        with wrap_errors("write", url):
            await (await self._backend(url)).upload(url, data)

    async def _stat(self, url: str) -> Status | None:
        with wrap_errors("read", url):
            return self._note(url, await (await self._backend(url)).stat(url))

    async def _entries(self, url: str, limit: int) -> list[tuple[bytes, Status | None]]:
        with wrap_errors("list", url):
            entries = await (await self._backend(url)).entries(url, limit)
        folder = url.rstrip("/")
        return [(os.fsencode(name), self._note(f"{folder}/{name}", info)) for name, info in entries]

    async def _read(self, ranges: list[tuple[str, int, int]]) -> list[bytes | None]:
        parts = await gather(self._read_range(*each) for each in ranges)
        urls = list({url for url, _, _ in ranges})
        are_same = dict(zip(urls, await gather(map(self._is_same, urls)), strict=True))
        return [
            part if are_same[each[0]] else None for each, part in zip(ranges, parts, strict=True)
        ]

    async def _read_range(self, url: str, start: int, size: int) -> bytes | None:
        with wrap_errors("read", url):
            backend, file = await self._backend(url), self._files[url]
            try:
                return await backend.read(url, file, start, min(start + size, file.size))
            except ReplacedError:
                return None

    async def _is_same(self, url: str) -> bool:
        with wrap_errors("read", url):
            return await (await self._backend(url)).confirm(url, self._files[url])

    def _note(self, url: str, info: Info | None) -> Status | None:
        if info is None:
            return None
        if not info.is_folder:
            self._files.setdefault(url, info)
        return info.is_folder, info.size

    async def _backend(self, url: str) -> Backend:
        origin = origin_of(url)
        if origin not in self._backends:
            async with self._connecting.setdefault(origin, asyncio.Lock()):
                if origin not in self._backends:
                    self._backends[origin] = await in_thread(self._connect, url)
        return self._backends[origin]


@contextmanager
def wrap_errors(verb: str, url: str) -> Iterator[None]:
    """Turns any exception into an Error whose message is one printable line."""
    try:
        yield
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"[:_LONGEST_CAUSE].removesuffix(": ")
        line = f'cannot {verb} "{url}": {cause}'
        printable = "".join(each if each.isprintable() else ascii(each)[1:-1] for each in line)
        raise Error(printable, "invalid_request") from error
