"""File systems: the store that reads URLs through fsspec, and the files that paths stand for."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from exampled._arguments import Path, encoded_paths
from exampled._errors import DataError, Error, warn
from exampled._extension import native

if TYPE_CHECKING:
    from exampled._remote import Request, Session, Status
    from exampled._remote._backend import Info


class RecordFile(NamedTuple):
    path: str
    expected_records: int = -1  # The count in its TFDS folder's metadata, or -1.

    def check_count(self, count: int) -> None:
        """Checks the record count of a file that was read to its end without damage."""
        if self.expected_records not in (-1, count):
            code = "truncated_file" if count < self.expected_records else "corrupt_file"
            message = f"dataset_info.json says {self.expected_records} records, but it has {count}"
            raise DataError(message, code, path=self.path)


def resolve(
    names: Iterable[Path], store: Store | None, *, split: str | None = None, skips: bool = False
) -> list[RecordFile]:
    """Expands folders, patterns and NAME@N to files. With no store, URLs are refused."""
    paths, counts, notes = native.resolve(store, encoded_paths(names), split, skips)
    warn(notes)
    return list(map(RecordFile, paths, counts))


class Store:
    """The file system of URLs. The extension calls it from any thread, and from several at once.

    Each method starts a request, and returns at once.
    """

    def __init__(
        self, options: Mapping[str, Any] | None = None, progress: bool | None = None
    ) -> None:
        """The extension also takes from the store when its scans show their `progress`."""
        if progress is not None and not isinstance(progress, bool):
            raise TypeError(f"progress must be True, False or None, not {progress!r}")
        self.progress = progress
        self._options = dict(options or {})
        self._files: dict[str, Info] = {}
        self._sessions: dict[int, Session] = {}

    def stat(self, url: str) -> Request[Status | None]:
        """Gives None if there is no such file."""
        return self._session(url).stat(url)

    def entries(self, url: str, limit: int) -> Request[list[tuple[bytes, Status | None]]]:
        """Gives the name and status of a folder's entries. It may fail above `limit` of them."""
        return self._session(url).entries(url, limit)

    def read(self, ranges: list[tuple[str, int, int]]) -> Request[list[bytes | None]]:
        """Gives the bytes of each (URL, offset, size), or None if its file has been replaced."""
        return self._session(ranges[0][0]).read(ranges)

    def upload(self, url: str, data: bytes) -> Request[None]:
        """Makes or replaces a whole file."""
        return self._session(url).upload(url, data)

    def _session(self, url: str) -> Session:
        """Each process has its own, as connections do not survive fork()."""
        process = os.getpid()
        return self._sessions.get(process) or self._sessions.setdefault(process, self._open(url))

    def _open(self, url: str) -> Session:
        from exampled._remote import Session

        try:
            from exampled._remote._connect import connect, event_loop
        except ImportError:
            message = f"cannot read {url!r}: URLs need fsspec: pip install 'exampled[fsspec]'"
            raise Error(message, "invalid_request") from None
        options = self._options
        return Session(event_loop(), lambda url: connect(url, options), self._files)
