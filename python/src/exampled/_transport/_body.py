"""Request bodies, which can be sent again for a retry."""

from __future__ import annotations

import socket
import ssl
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import IO, Any, NamedTuple

import numpy as np

from exampled._errors import DataError, Error

SPOOL_MEMORY_BYTES = 4 << 20
BLOCK_BYTES = 256 << 10  # Few system calls, with a block that stays in the cache.


def read_exactly(file: Any, size: int) -> memoryview:
    """Returns `size` bytes, or all that are left if those are fewer.

    NumPy asks for huge pages, which fault in several times faster than those of a bytes object.
    """
    buffer = np.empty(size, np.uint8).data
    return buffer[: file.readinto(buffer)].toreadonly()


def local_error(action: str, cause: OSError) -> Error:
    """Keeps a failure of this machine's files from being retried as one of the network."""
    return Error(f"cannot {action}: {cause}", "internal")


@contextmanager
def spool_errors() -> Iterator[None]:
    try:
        yield
    except OSError as cause:
        raise local_error("write a temporary file (see TMPDIR)", cause) from cause


def copy_to_spool(source: IO[bytes], spool: IO[bytes]) -> None:
    """The source's own errors are raised as they are."""
    while block := source.read(BLOCK_BYTES):
        with spool_errors():
            spool.write(block)
            spool.flush()


class Body(NamedTuple):
    """A body of many small parts, which are joined as they are sent."""

    content_type: str
    parts: list[bytes]
    size: int

    def send(self, connection: socket.socket) -> None:
        step = max(1, len(self.parts) * BLOCK_BYTES // max(1, self.size))
        for start in range(0, len(self.parts), step):
            connection.sendall(b"".join(self.parts[start : start + step]))


class FileRange(NamedTuple):
    """Bytes of a seekable file. One that is given by its path is open only while it is sent."""

    file: IO[bytes] | str
    offset: int
    size: int

    def open(self) -> AbstractContextManager[IO[bytes]]:
        if not isinstance(self.file, str):
            return nullcontext(self.file)
        try:
            return open(self.file, "rb", buffering=0)
        except OSError as cause:
            raise local_error("open the file", cause) from cause

    def check_size(self, sent: int) -> None:
        if sent < self.size:
            message = f"the file had {self.size} bytes, but ended after {sent} as it was sent"
            path = self.file if isinstance(self.file, str) else None
            raise DataError(message, "truncated_file", path=path)


class FileBody(NamedTuple):
    """A body of a few parts, whose files are never held in memory."""

    content_type: str
    parts: list[bytes | FileRange]

    @property
    def size(self) -> int:
        return sum(part.size if isinstance(part, FileRange) else len(part) for part in self.parts)

    def send(self, connection: socket.socket) -> None:
        writer = _Writer(connection)
        for part in self.parts:
            if isinstance(part, FileRange):
                with part.open() as file:
                    part.check_size(writer.write_file(file, part.offset, part.size))
            else:
                writer.write(part)
        writer.flush()


class _Writer:
    """Joins small writes, each of which would wake the daemon."""

    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self._unsent = bytearray()

    def write(self, data: bytes) -> None:
        self._unsent += data
        if len(self._unsent) >= BLOCK_BYTES:
            self.flush()

    def write_file(self, file: IO[bytes], offset: int, size: int) -> int:
        """Returns how many of those bytes the file had."""
        # A small file may be a spool in memory. For TLS, sendfile() sends only 8 KiB at a time.
        if size > SPOOL_MEMORY_BYTES and not isinstance(self._connection, ssl.SSLSocket):
            self.flush()
            return self._connection.sendfile(file, offset, size)
        file.seek(offset)
        sent = 0
        while sent < size and (block := file.read(min(BLOCK_BYTES, size - sent))):
            self.write(block)
            sent += len(block)
        return sent

    def flush(self) -> None:
        if self._unsent:
            self._connection.sendall(self._unsent)
            self._unsent.clear()
