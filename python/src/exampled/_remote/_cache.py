"""The backends of fsspec's caches, as in simplecache::s3://bucket/train."""

from __future__ import annotations

import asyncio
import os
import uuid
from collections import Counter, defaultdict
from contextlib import suppress
from typing import Any

from exampled._remote._backend import Entries, Info, ReplacedError
from exampled._remote._fsspec import AnyBackend, VersionedBackend

# Opening a dataset reads each file's head, and a loader's state three checksums. A rank must not
# fetch a whole file for those, as it may never read the records.
_SMALL_READS, _SMALL_BYTES = 4, 512
_PART_BYTES = 16 << 20


class CacheBackend(VersionedBackend):
    """Names are looked up in the store below, and reads go through the cache."""

    def __init__(self, filesystem: Any, store: AnyBackend) -> None:
        super().__init__(filesystem)
        self._store = store
        self._small_reads: Counter[str] = Counter()

    def path_of(self, url: str) -> str:
        return self._store.path_of(url)

    async def stat(self, url: str) -> Info | None:
        return await self._store.stat(url)

    async def entries(self, url: str, limit: int) -> Entries:
        return await self._store.entries(url, limit)

    async def upload(self, url: str, data: bytes) -> None:
        await self._store.upload(url, data)

    async def read(self, url: str, file: Info, start: int, end: int) -> bytes:
        is_small = end - start <= _SMALL_BYTES and end - start < file.size
        if is_small and self._small_reads[url] < _SMALL_READS and not await self._holds(url, file):
            self._small_reads[url] += 1
            return await self._store.read(url, file, start, end)
        return await self._read_cached(url, file, start, end)

    async def _holds(self, url: str, file: Info) -> bool:
        return bool(await self._call(self._filesystem._check_file, self.path_of(url)))

    async def _read_cached(self, url: str, file: Info, start: int, end: int) -> bytes:
        return await super().read(url, file, start, end)

    async def _read(self, url: str, file: Info, start: int, end: int) -> bytes:
        def read() -> bytes:
            with self._filesystem.open(self.path_of(url), "rb") as opened:
                if (size := opened.seek(0, os.SEEK_END)) != file.size:
                    sizes = f"{size} bytes, and the file has {file.size}"
                    raise ValueError(f"its copy in the cache has {sizes}; clear the cache")
                opened.seek(start)
                return bytes(opened.read(end - start))

        return await self._call(read)


class SimpleCacheBackend(CacheBackend):
    """fsspec downloads straight to a copy's name, where another thread or rank would take a part
    of the file for all of it. So this fills the cache itself, and names only whole copies."""

    def __init__(self, filesystem: Any, store: AnyBackend) -> None:
        super().__init__(filesystem, store)
        self._turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    def _places(self, url: str) -> list[str]:
        """The last is the one that is written."""
        keeps_names = self._filesystem.storage_options.get("same_names", False)
        name = self._filesystem.hash_name(self.path_of(url), keeps_names)
        return [os.path.join(folder, name) for folder in self._filesystem.storage]

    def _copy_of(self, url: str, file: Info) -> str | None:
        places = filter(os.path.exists, self._places(url))
        return next((place for place in places if os.path.getsize(place) == file.size), None)

    async def _holds(self, url: str, file: Info) -> bool:
        return self._copy_of(url, file) is not None

    async def _read_cached(self, url: str, file: Info, start: int, end: int) -> bytes:
        async with self._turns[url]:
            copy = self._copy_of(url, file) or await self._download(url, file)
        with open(copy, "rb", buffering=0) as opened:
            return os.pread(opened.fileno(), end - start, start)

    async def _download(self, url: str, file: Info) -> str:
        place = self._places(url)[-1]
        draft = f"{place}.{uuid.uuid4().hex}.part"
        try:
            with open(draft, "xb") as copy:
                for start in range(0, file.size, _PART_BYTES):
                    end = min(start + _PART_BYTES, file.size)
                    copy.write(await self._store.read(url, file, start, end))
            if os.path.getsize(draft) != file.size or not await self._store.confirm(url, file):
                raise ReplacedError
            os.replace(draft, place)
        finally:
            with suppress(FileNotFoundError):
                os.remove(draft)
        return place
