"""Record files as request bodies. They are sent as they are, and only the daemon reads them."""

from __future__ import annotations

import io
import os
import secrets
import stat
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import IO

from exampled._transport._body import SPOOL_MEMORY_BYTES, FileBody, FileRange, copy_to_spool

_TFRECORD_TYPE = "application/x-tfrecord"
# A header cannot hold a line break, so these are spelt as browsers spell them.
_FILENAME_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "\r": "%0D", "\n": "%0A"})


@contextmanager
def of_file(file: IO[bytes], spec_json: str | None) -> Iterator[FileBody]:
    """The rest of an open file, with the spec unless the URL names it."""
    with ExitStack() as stack:
        content = _range_of(file) or stack.enter_context(_copy_of(file))
        if spec_json is None:
            yield FileBody(_TFRECORD_TYPE, [content])
        else:
            yield _form([('name="spec"', spec_json.encode()), ('name="file"', content)])


@contextmanager
def of_paths(paths: Sequence[str]) -> Iterator[FileBody]:
    """Any number of files with their names. Each is open only while it is sent."""
    with ExitStack() as stack:
        fields = []
        for path in paths:
            with open(path, "rb", buffering=0) as file:
                if whole := _range_of(file):
                    content = FileRange(path, 0, whole.size)
                else:
                    content = stack.enter_context(_copy_of(file))
            name = path.translate(_FILENAME_ESCAPES)
            fields.append((f'name="file"; filename="{name}"', content))
        yield _form(fields)


def _range_of(file: IO[bytes]) -> FileRange | None:
    """Returns None unless it is a regular file. The descriptor of a gzip.GzipFile does not do."""
    is_buffered = type(file) in (io.BufferedReader, io.BufferedRandom)
    raw = getattr(file, "raw", None) if is_buffered else file
    if type(raw) is not io.FileIO or not stat.S_ISREG(os.fstat(raw.fileno()).st_mode):
        return None
    start = file.tell()
    return FileRange(file, start, max(0, file.seek(0, os.SEEK_END) - start))


@contextmanager
def _copy_of(file: IO[bytes]) -> Iterator[FileRange]:
    """A retry needs the bytes again, and a slow source must not stall the upload."""
    with tempfile.SpooledTemporaryFile(SPOOL_MEMORY_BYTES) as copy:
        copy_to_spool(file, copy)
        yield FileRange(copy, 0, copy.tell())


def _form(fields: Sequence[tuple[str, bytes | FileRange]]) -> FileBody:
    """Makes multipart/form-data of each field's parameters and content."""
    boundary = secrets.token_hex(16)
    parts: list[bytes | FileRange] = []
    for parameters, content in fields:
        head = f"--{boundary}\r\nContent-Disposition: form-data; {parameters}\r\n\r\n"
        parts += os.fsencode(head), content, b"\r\n"
    parts.append(f"--{boundary}--\r\n".encode())
    return FileBody(f"multipart/form-data; boundary={boundary}", parts)
