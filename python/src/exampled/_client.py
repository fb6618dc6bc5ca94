"""The calls that users make."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Literal
from urllib.parse import quote, urlencode

from exampled import _arrow, _request, _spec, _tensors
from exampled._errors import DataError, Error
from exampled._spec import Spec
from exampled._tensors import Batch
from exampled._tfrecord import Chunk, Splitter
from exampled._transport import Transport

if TYPE_CHECKING:
    import pyarrow as pa

OnError = Literal["fail", "skip"]
Strings = Literal["binary", "utf8"]
File = str | os.PathLike[str] | IO[bytes]

DEFAULT_MAX_ERRORS = 1000
DEFAULT_BATCH_SIZE = 4096
_MAX_BATCH_BYTES = 64 << 20  # Well inside the daemon's default max_body_bytes.


class Client:
    """Calls the daemon at `url`, or the replicas at a list of URLs by turns.

    A request that gets no answer within `timeout` seconds of silence, or gets a 503, goes to the
    next replica. When all have failed, it is tried again after a pause, up to `retries` times.
    """

    def __init__(
        self,
        url: str | Sequence[str] = "http://127.0.0.1:8080",
        *,
        token: str | None = None,
        ca_file: str | os.PathLike[str] | None = None,
        timeout: float = 120.0,
        retries: int = 5,
    ) -> None:
        urls = [url] if isinstance(url, str) else list(url)
        ca_path = os.fspath(ca_file) if ca_file else None
        self._transport = Transport(urls, token, ca_path, timeout, retries)

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Closes the idle connections. A later call opens new ones."""
        self._transport.close()

    def parse(
        self,
        records: Iterable[bytes] | bytes,
        spec: Spec,
        *,
        names: Iterable[str | bytes] = (),
        on_error: OnError = "fail",
        max_errors: int = DEFAULT_MAX_ERRORS,
    ) -> Batch:
        """Decodes serialized records, as tf.io.parse_example or parse_sequence_example does."""
        call = _Call(spec, on_error, max_errors, format="proto")
        body = _body(records, names, call.spec_json)
        return _tensors.read_batch(self._transport.post(call.target, body))

    def parse_arrow(
        self,
        records: Iterable[bytes] | bytes,
        spec: Spec,
        *,
        names: Iterable[str | bytes] = (),
        on_error: OnError = "fail",
        max_errors: int = DEFAULT_MAX_ERRORS,
        strings: Strings = "binary",
    ) -> pa.Table:
        """Decodes serialized records into a table with a row for each."""
        call = _Call(spec, on_error, max_errors, format="arrow", strings=strings)
        body = _body(records, names, call.spec_json)
        return _arrow.read_table(self._transport.post(call.target, body))

    def inspect(self, source: Iterable[bytes] | str | os.PathLike[str]) -> dict[str, Any]:
        """Describes serialized records, or the TFRecord file at a path, and proposes a spec."""
        if isinstance(source, (str, os.PathLike)):
            body = _request.of_file(Path(source).read_bytes(), None)
        else:
            body = _body(source, (), None)
        report: dict[str, Any] = json.loads(self._transport.post("/v1/inspect", body))
        return report

    def read_tfrecords(
        self,
        paths: File | Iterable[File],
        spec: Spec,
        batch_size: int = DEFAULT_BATCH_SIZE,
        *,
        on_error: OnError = "fail",
        max_errors: int = DEFAULT_MAX_ERRORS,
    ) -> Iterator[Batch]:
        """Streams plain, gzip or zlib TFRecord files, batch by batch."""
        call = _Call(spec, on_error, max_errors, format="proto")
        for chunk, reply in self._post_files(paths, batch_size, call):
            batch = _tensors.read_batch(reply)
            batch.skipped = call.count_skipped(chunk, batch.skipped)
            yield batch

    def read_tfrecords_arrow(
        self,
        paths: File | Iterable[File],
        spec: Spec,
        batch_size: int = DEFAULT_BATCH_SIZE,
        *,
        on_error: OnError = "fail",
        max_errors: int = DEFAULT_MAX_ERRORS,
        strings: Strings = "binary",
    ) -> Iterator[pa.Table]:
        """Streams plain, gzip or zlib TFRecord files, table by table."""
        call = _Call(spec, on_error, max_errors, format="arrow", strings=strings)
        for chunk, reply in self._post_files(paths, batch_size, call):
            table = _arrow.read_table(reply)
            if call.skips:
                skipped = call.count_skipped(chunk, _arrow.skipped_records(table))
                table = _arrow.renumber(table, chunk.origin.record, skipped)
            yield table

    def _post_files(
        self, paths: File | Iterable[File], batch_size: int, call: _Call
    ) -> Iterator[tuple[Chunk, bytes]]:
        if batch_size < 1:
            raise ValueError(f"batch_size must be 1 or more, not {batch_size}")
        for file, path in _open_each(paths):
            for chunk in Splitter(file, path, call.skips).chunks(batch_size, _MAX_BATCH_BYTES):
                body = _request.of_file(chunk.data, call.spec_json)
                try:
                    reply = self._transport.post(call.target, body)
                except Error as error:
                    raise chunk.origin.locate(error) from error.__cause__
                if chunk.damage and not call.skips:
                    raise chunk.damage
                yield chunk, reply


class _Call:
    """What the requests of one call share."""

    def __init__(self, spec: Spec, on_error: OnError, max_errors: int, **options: str) -> None:
        self.spec_json = None if isinstance(spec, str) else _spec.to_json(spec)
        route = f"/v1/specs/{quote(spec, safe='')}/parse" if isinstance(spec, str) else "/v1/parse"
        query = urlencode(options | {"on_error": on_error, "max_errors": max_errors})
        self.target = f"{route}?{query}"
        self.skips = on_error == "skip"
        self._max_errors = max_errors
        self._error_count = 0

    def count_skipped(self, chunk: Chunk, from_daemon: list[DataError]) -> list[DataError]:
        """All the errors of the chunk, located in its file, unless the call now has too many."""
        skipped = [chunk.origin.locate(error) for error in from_daemon]
        skipped += [chunk.damage] if chunk.damage else []
        if self._error_count + len(skipped) > self._max_errors:
            last = skipped[self._max_errors - self._error_count]
            message = f"more than max_errors={self._max_errors} records are bad; {last.message}"
            raise DataError(
                message, "too_many_errors", last.record, offset=last.offset, path=last.path
            )
        self._error_count += len(skipped)
        return skipped


def _body(records: Any, names: Iterable[str | bytes], spec_json: str | None) -> _request.Body:
    if hasattr(records, "numpy"):  # An eager tf.Tensor.
        records = records.numpy()
    if isinstance(records, (bytes, bytearray, memoryview)):
        return _request.of_scalar(bytes(records), names, spec_json)
    if isinstance(records, (str, os.PathLike)):
        raise TypeError(f"records must be bytes, not {records!r}; read_tfrecords() reads files")
    return _request.of_records(records, names, spec_json)


def _open_each(paths: Any) -> Iterator[tuple[IO[bytes], str | None]]:
    is_one = isinstance(paths, (str, os.PathLike)) or hasattr(paths, "read")
    for path in [paths] if is_one else paths:
        if hasattr(path, "read"):
            name = getattr(path, "name", None)
            yield path, name if isinstance(name, str) else None
        else:
            with open(path, "rb") as file:
                yield file, os.fspath(path)
