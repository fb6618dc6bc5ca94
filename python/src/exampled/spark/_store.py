"""Stores over pyarrow.fs, through which the extension reads Spark's files."""

from __future__ import annotations

import asyncio
import functools
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import pyarrow as pa
import pyarrow.fs

from exampled._errors import DataError
from exampled._fs import Store
from exampled._remote import Session
from exampled._remote._backend import Backend, Entries, Info, in_thread

Locate = Callable[[str], tuple[Any, str]]  # Returns a URL's file system, and its path there.


class ArrowStore(Store):
    def __init__(self, make_backend: Callable[[], Backend]) -> None:
        super().__init__()
        self._make_backend = make_backend

    def _open(self, url: str) -> Session:
        make_backend = self._make_backend
        return Session(_event_loop(os.getpid()), lambda _: make_backend(), self._files)


@functools.cache
def _event_loop(process: int) -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="exampled-store", daemon=True).start()
    return loop


class AnyFile(Backend):
    """For the driver, which finds the files."""

    def __init__(self, locate: Locate) -> None:
        super().__init__()
        self._locate = locate

    async def _info(self, url: str) -> Info:
        filesystem, path = await in_thread(self._locate, url)
        if (info := _info_of(await in_thread(filesystem.get_file_info, path))) is None:
            raise FileNotFoundError(url)
        return info

    async def _entries(self, url: str, limit: int) -> Entries:
        filesystem, path = await in_thread(self._locate, url)
        listed = await in_thread(filesystem.get_file_info, pyarrow.fs.FileSelector(path))
        return [(info.base_name, _info_of(info)) for info in listed if info.path != path]

    async def _read(self, url: str, file: Info, start: int, end: int) -> bytes:
        def read() -> bytes:
            filesystem, path = self._locate(url)
            with filesystem.open_input_file(path) as opened:
                return bytes(opened.read_at(end - start, start))

        return await in_thread(read)


class OneFile(Backend):
    """For a task, which reads one open file forward, and so needs no index."""

    def __init__(self, url: str, file: pa.NativeFile) -> None:
        super().__init__()
        self._url, self._file = url, file

    async def _info(self, url: str) -> Info:
        if url != self._url:
            raise FileNotFoundError(url)
        return Info(self._file.size())

    async def _entries(self, url: str, limit: int) -> Entries:
        return []

    async def _read(self, url: str, file: Info, start: int, end: int) -> bytes:
        return bytes(await in_thread(self._file.read_at, end - start, start))


def _info_of(info: pyarrow.fs.FileInfo) -> Info | None:
    if info.type == pyarrow.fs.FileType.NotFound:
        return None
    return Info(info.size) if info.is_file else Info(is_folder=True)


@contextmanager
def open_unchanged(url: str, filesystem: Any, path: str) -> Iterator[pa.NativeFile]:
    """Opens a file, and fails at the end if it has been replaced. Spark then drops the task's rows.

    It is closed when it is dropped, since a read that was started ahead may still be using it.
    """
    file = filesystem.open_input_file(path)
    version = _version_of(file)
    yield file
    with filesystem.open_input_file(path) as again:
        if _version_of(again) != version:
            raise DataError("the file was changed while it was read", "corrupt_file", path=url)


def _version_of(file: pa.NativeFile) -> tuple[Any, ...]:
    metadata = file.metadata()
    return file.size(), metadata.get("ETag"), metadata.get("generation")
