"""What all stores share: retries, a limit on requests, folder markers and files' versions."""

from __future__ import annotations

import asyncio
import re
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Iterable, Mapping
from concurrent import futures
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

from exampled._remote._retry import pause_after, status_of

_T = TypeVar("_T")

REQUESTS_AT_ONCE = 64  # To one host or bucket.
INDEX_SUFFIXES = (".index", ".idx", ".tfindex")
_FORBIDDEN, _RANGE_NOT_SATISFIABLE = 403, 416
_SHARDED_NAME = re.compile(r"@\d+(\.[^/?]*)?$")
_ARCHIVES = ("zip", "tar", "libarchive")
# The headers that tell one version of a file from another. The first are the surest.
_VERSION_HEADERS = ("x-goog-generation", "etag", "last-modified")


class ReplacedError(Exception):
    """The file is not the one that was opened."""


@dataclass
class Info:
    size: int = 0
    version: dict[str, str] = field(default_factory=dict)  # Its marks, such as an ETag, by name.
    is_folder: bool = False
    # Reads from a start to an end in a local copy. It is here so that a child of fork() has it too.
    read_copy: Callable[[int, int], bytes] | None = None

    def check(self, size: int | None, version: Mapping[str, str]) -> None:
        """Compares the first mark that both have. Marks that were not known are from now on."""
        shared = next((name for name in version if name in self.version), None)
        if size not in (None, self.size) or (shared and version[shared] != self.version[shared]):
            raise ReplacedError
        self.version = {**version, **self.version}

    def check_reply(self, headers: Mapping[str, str], start: int) -> None:
        """The same, for the reply to a request of a range. `headers` ignores case, or is lower."""
        first, size = content_range(headers)
        self.check(size, version_of(headers))
        if first not in (None, start):
            raise ValueError(f"the server sent the bytes from {first}, and not from {start}")


Entries = list[tuple[str, Info | None]]


def version_of(headers: Mapping[str, str]) -> dict[str, str]:
    """Listings and replies may differ in how they quote an ETag."""
    given = [name for name in _VERSION_HEADERS if headers.get(name)]
    return {name: headers[name].removeprefix("W/").strip('"') for name in given}


def content_range(headers: Mapping[str, str]) -> tuple[int | None, int | None]:
    """The offset of the reply's first byte, and the size of the file."""
    found = re.fullmatch(r"bytes (?:(\d+)-\d+|\*)/(?:(\d+)|\*)", headers.get("content-range") or "")
    first, size = found.groups() if found else (None, None)
    return (int(first) if first else None), (int(size) if size else None)


class Chain(NamedTuple):
    """A URL as `layers + url + archive`, as in simplecache::zip://a.tfrecord::s3://b/a.zip."""

    layers: str
    url: str
    archive: str


def split_chain(url: str) -> Chain:
    layers, joint, scheme = url.partition("://")[0].rpartition("::")
    rest = url[len(layers + joint) :]
    inner = rest.partition("::")[0] if scheme in _ARCHIVES else rest
    return Chain(layers + joint, inner, rest[len(inner) :])


def origin_of(url: str) -> str:
    """What URLs of one backend share. With hdfs, sftp and others, each host has its own."""
    layers, inner, archive = split_chain(url)
    return layers + "/".join(inner.split("/", 3)[: 1 if archive else 3]) + archive


class Backend(ABC):
    """The files of one origin. It is used only on its session's event loop."""

    def __init__(self) -> None:
        self._slots = asyncio.Semaphore(REQUESTS_AT_ONCE)
        self._has_answered = False

    @abstractmethod
    async def _info(self, url: str) -> Info:
        """Raises FileNotFoundError if nothing is there."""

    @abstractmethod
    async def _entries(self, url: str, limit: int) -> Entries:
        """An entry has None if the listing does not tell its size."""

    @abstractmethod
    async def _read(self, url: str, file: Info, start: int, end: int) -> bytes:
        """It may return fewer bytes. If the reply has a version, it goes to `file.check`."""

    async def confirm(self, url: str, file: Info) -> bool:
        """Whether the file is still the same after some reads, if their replies could not tell."""
        return True

    async def upload(self, url: str, data: bytes) -> None:
        raise PermissionError("the store can only be read")

    async def stat(self, url: str) -> Info | None:
        try:
            info = await self._find(url)
        except Exception as error:
            # A bucket that forbids listing refuses a missing file, and these are mostly missing.
            is_optional = url.endswith(INDEX_SUFFIXES) or _SHARDED_NAME.search(url)
            is_hidden = is_optional and status_of(error) == _FORBIDDEN
            if is_hidden or isinstance(error, FileNotFoundError):
                return None
            raise
        is_marker = not info.is_folder and info.size == 0 and await self._has_entries(url)
        return Info(is_folder=True) if is_marker else info

    async def _find(self, url: str) -> Info:
        """A backend that needs several requests for this retries each by itself."""
        return await self._attempt(self._info, url)

    async def _has_entries(self, url: str) -> bool:
        """Some tools mark a folder by an empty object of its name."""
        with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
            return bool(await self._attempt(self._entries, url, 2**63))
        return False

    async def entries(self, url: str, limit: int) -> Entries:
        """An entry has None if it cannot be reached. A file and a folder may have one name."""
        listed = await self._attempt(self._entries, url, limit)
        unknown = [name for name, info in listed if info is None]
        infos = await gather(self.stat(f"{url.rstrip('/')}/{name}") for name in unknown)
        folders = {name for name, info in listed if info and info.is_folder}
        files = [
            (name, info)
            for name, info in listed
            if info and not info.is_folder and (info.size > 0 or name not in folders)
        ]
        return [
            *files,
            *((name, Info(is_folder=True)) for name in folders),
            *zip(unknown, infos, strict=True),
        ]

    async def read(self, url: str, file: Info, start: int, end: int) -> bytes:
        """Returns fewer bytes only if the file ends sooner."""
        parts = []
        while start < end:
            try:
                part = await self._attempt(self._read, url, file, start, end)
            except Exception as error:
                if status_of(error) == _RANGE_NOT_SATISFIABLE:
                    raise ReplacedError from error
                raise
            if len(part) > end - start:  # The store ignored the range, and sent the whole file.
                file.check(len(part), {})
                part = part[start:end]
            if not part:
                break
            parts.append(part)
            start += len(part)
        return b"".join(parts)

    async def _attempt(self, request: Callable[..., Awaitable[_T]], *arguments: Any) -> _T:
        """Makes a request, and makes it again after a failure that may pass."""
        failures: list[float] = []
        while True:
            try:
                async with self._slots:
                    result = await request(*arguments)
            except Exception as error:
                failures.append(time.monotonic())
                seconds = failures[-1] - failures[0]
                pause = pause_after(error, len(failures), seconds, self._has_answered)
                if pause is None:
                    raise
            else:
                self._has_answered = True
                return result
            await asyncio.sleep(pause)


async def gather(works: Iterable[Awaitable[_T]]) -> list[_T]:
    """asyncio.gather(), but the first failure stops the rest."""
    works = list(works)
    if len(works) == 1:
        return [await works[0]]
    tasks = [asyncio.ensure_future(work) for work in works]
    try:
        return await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()


async def in_thread(function: Callable[..., _T], *arguments: Any) -> _T:
    """asyncio.to_thread(), but on a daemon thread, so a silent server cannot hold up the exit."""
    future: futures.Future[_T] = futures.Future()

    def run() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(function(*arguments))
            except Exception as error:
                future.set_exception(error)

    threading.Thread(target=run, name="exampled-request", daemon=True).start()
    return await asyncio.wrap_future(future)
