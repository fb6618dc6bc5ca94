"""The backend of HTTP and HTTPS."""

from __future__ import annotations

import asyncio
import os
import tempfile
import weakref
from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any

import aiohttp

from exampled._remote._backend import (
    INDEX_SUFFIXES,
    Entries,
    Info,
    content_range,
    version_of,
)
from exampled._remote._fsspec import TIMEOUT_SECONDS, VersionedBackend, bytes_header

_PARTIAL, _NOT_FOUND, _RANGE_NOT_SATISFIABLE = 206, 404, 416
_BUSY = (429, 503)


class Downloads:
    """Whole files from a server that ignores Range. They share one file that has no name."""

    def __init__(self) -> None:
        self._descriptor, path = tempfile.mkstemp(prefix="exampled-")
        weakref.finalize(self, os.close, self._descriptor)
        os.unlink(path)
        self._starts: dict[str, int] = {}  # Another attempt at a file writes to the same place.
        self._size = 0

    async def add(
        self, url: str, size: int, pieces: AsyncIterator[bytes]
    ) -> Callable[[int, int], bytes]:
        """Returns a function that reads the copy from a start to an end."""
        if url not in self._starts:
            self._starts[url], self._size = self._size, self._size + size
        received = 0
        async for piece in pieces:
            if received + len(piece) > size:
                raise ValueError(f"the server sent more than the file's {size} bytes")
            while piece:
                count = os.pwrite(self._descriptor, piece, self._starts[url] + received)
                piece, received = piece[count:], received + count
        if received < size:
            raise ConnectionError(f"the reply ended after {received} of {size} bytes")
        return lambda start, end: os.pread(self._descriptor, end - start, self._starts[url] + start)


class WebBackend(VersionedBackend):
    def __init__(self, filesystem: Any) -> None:
        super().__init__(filesystem)
        self._options = dict(filesystem.kwargs)
        if "timeout" not in filesystem.client_kwargs:
            # aiohttp's default would wait five minutes for silence, and allow a download no more.
            timeout = aiohttp.ClientTimeout(sock_connect=TIMEOUT_SECONDS, sock_read=TIMEOUT_SECONDS)
            self._options.setdefault("timeout", timeout)
        self._serves_ranges = False  # The last reply has shown that it does.
        self._turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._downloads: Downloads | None = None

    @asynccontextmanager
    async def _request(self, method: str, url: str, **headers: str) -> AsyncIterator[Any]:
        headers = {**self._options.get("headers", {}), "Accept-Encoding": "identity", **headers}
        options = {"allow_redirects": True, **self._options, "headers": headers}
        session = await self._filesystem.set_session()
        address = self._filesystem.encode_url(self.path_of(url))
        async with session.request(method, address, **options) as reply:
            yield reply

    async def upload(self, url: str, data: bytes) -> None:
        raise PermissionError("a web server can only be read; write to the store behind it")

    async def _find(self, url: str) -> Info:
        if url.endswith("/"):
            await self._attempt(self._entries, url, 0)  # A page of links stands for a folder.
            return Info(is_folder=True)
        return await self._attempt(self._head, url) or await super()._find(url)

    async def _head(self, url: str) -> Info | None:
        """Gives None if GET must decide: some servers have no HEAD, or signatures only for GET."""
        async with self._request("HEAD", url) as reply:
            is_absent_index = reply.status == _NOT_FOUND and url.endswith(INDEX_SUFFIXES)
            if is_absent_index or reply.status in _BUSY:
                _check_status(reply)
            return _info_of(reply) if reply.ok else None

    async def _info(self, url: str) -> Info:
        async with self._request("GET", url, Range=bytes_header(0, 1)) as reply:
            if reply.status == _RANGE_NOT_SATISFIABLE:
                return Info(0)
            _check_status(reply)
            if info := _info_of(reply):
                return info
        raise ValueError("the server does not tell its size")

    async def _has_entries(self, url: str) -> bool:
        return False

    async def _entries(self, url: str, limit: int) -> Entries:
        folder = self.path_of(url).rstrip("/") + "/"
        return self._children(folder, await self._filesystem._ls(folder, detail=True))

    async def read(self, url: str, file: Info, start: int, end: int) -> bytes:
        """A file's requests take turns while each might download all of it."""
        if not self._serves_ranges:
            async with self._turns[url]:
                if not self._serves_ranges:
                    return await super().read(url, file, start, end)
        return await super().read(url, file, start, end)

    async def _read(self, url: str, file: Info, start: int, end: int) -> bytes:
        if file.read_copy:
            return file.read_copy(start, end)
        async with self._request("GET", url, Range=bytes_header(start, end)) as reply:
            _check_status(reply)
            self._serves_ranges = reply.status == _PARTIAL
            if self._serves_ranges:
                file.check_reply(reply.headers, start)
                return await _body(reply, end - start)
            file.check(reply.content_length, version_of(reply.headers))
            self._downloads = self._downloads or Downloads()
            file.read_copy = await self._downloads.add(url, file.size, reply.content.iter_any())
        return file.read_copy(start, end)


def _check_status(reply: Any) -> None:
    if reply.status == _NOT_FOUND:
        raise FileNotFoundError(f"{reply.status} {reply.reason}")
    reply.raise_for_status()


def _info_of(reply: Any) -> Info | None:
    if reply.history and reply.url.path == reply.history[0].url.path + "/":
        return Info(is_folder=True)
    size = content_range(reply.headers)[1] if reply.status == _PARTIAL else reply.content_length
    if size is None or reply.headers.get("content-encoding", "") not in ("", "identity"):
        return None
    return Info(size, version_of(reply.headers))


async def _body(reply: Any, limit: int) -> bytes:
    pieces, size = [], 0
    async for piece in reply.content.iter_any():
        pieces.append(piece)
        if (size := size + len(piece)) > limit:
            raise ValueError(f"the server sent more than the {limit} bytes that were asked for")
    return b"".join(pieces)
