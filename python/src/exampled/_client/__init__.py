"""The client of the daemon."""

from __future__ import annotations

import errno
import functools
import json
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import IO, TYPE_CHECKING, Any, TypeVar
from urllib.parse import quote, urlencode

from exampled import _arrow, _errors
from exampled._arguments import (
    DEFAULT_MAX_ERRORS,
    OnError,
    Path,
    Strings,
    check_sequence,
    paths_or_records,
)
from exampled._client import _upload
from exampled._client._coverage import Coverage
from exampled._client._request import Records
from exampled._decoder import json_of_dictionary
from exampled._errors import Allowance, DataError, Error, Unresumable
from exampled._extension import IS_COMPILED
from exampled._fs import RecordFile, resolve
from exampled._spec import Spec
from exampled._tensors import Batch
from exampled._transport import Target, Transport
from exampled._transport._body import Body, FileBody

if TYPE_CHECKING:
    from email.message import Message

    import pyarrow as pa

_T = TypeVar("_T")
File = Path | IO[bytes]
_Part = tuple[Any, list[DataError]]  # A batch or a table, and the records that it left out.
_Read = Callable[[IO[bytes]], Iterator[_Part]]

DEFAULT_BATCH_SIZE = 4096
_BATCH_BYTES = 64 << 20
_DIGEST = "Exampled-Spec-Digest"
_REPLY_TYPES = {"proto": "application/x-protobuf", "arrow": "application/vnd.apache.arrow.stream"}
_DAMAGE_CODES = ("corrupt_file", "truncated_file")


class Client:
    """Calls the daemon at `url`, or the replicas at a list of URLs in round-robin order.

    After `timeout` seconds of silence, a dropped connection or the status 502, 503 or 504, a
    request goes to the next replica. When all have failed, it is tried again after a pause, up to
    `retries` times. `token` is the bearer token, and `ca_file` holds the certificates to trust.

    The methods take the arguments of `exampled.parse`, except that a string as `spec` names one of
    the daemon's specs. Connecting may take 5 seconds at most, whatever `timeout` is.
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
        records: Iterable[bytes | None] | bytes | None,
        spec: Spec,
        *,
        names: Iterable[str | bytes] = (),
        on_error: OnError = "fail",
        max_errors: int = DEFAULT_MAX_ERRORS,
    ) -> Batch:
        """Decodes serialized records, as tf.io.parse_example or parse_sequence_example does."""
        call = _Call(spec, on_error, max_errors, format="proto")
        given = Records(records, names, call.spec_json)
        batch = _read_batch(self._post_records(given, call))
        if given.nulls:
            batch.skipped = call.allowance.spend([*map(given.explain, batch.skipped)])
        return batch

    def parse_arrow(
        self,
        records: Iterable[bytes | None] | bytes | None,
        spec: Spec,
        *,
        names: Iterable[str | bytes] = (),
        on_error: OnError = "fail",
        max_errors: int = DEFAULT_MAX_ERRORS,
        strings: Strings = "binary",
    ) -> pa.Table:
        """Decodes serialized records into a table with a row for each."""
        call = _Call(spec, on_error, max_errors, format="arrow", strings=strings)
        given = Records(records, names, call.spec_json)
        table = _arrow.read_table(self._post_records(given, call))
        if given.nulls:
            skipped = call.allowance.spend([*map(given.explain, _arrow.skipped_records(table))])
            table = _arrow.with_skipped(table, skipped)
        return table

    def inspect(
        self,
        source: Iterable[bytes | None] | Path | Iterable[Path],
        *,
        stats: bool = False,
        images: bool = False,
    ) -> dict[str, Any]:
        """Describes serialized records, or one TFRecord file or several, and proposes a spec."""
        asked = {name: "true" for name, is_on in (("stats", stats), ("images", images)) if is_on}
        target = f"/v1/inspect?{_query(**asked)}" if asked else "/v1/inspect"
        paths, records = paths_or_records(source)
        if paths:
            return self._report_on_files(target, paths)
        given = Records(records, (), None)
        report = self._report(target, given.body)
        for found in report["damage"]:
            error = _errors.from_json(Error, found["error"])
            found["error"]["message"] = given.explain(error).message
        return report

    def validate(
        self,
        source: Iterable[bytes | None] | Path | Iterable[Path],
        spec: str,
        *,
        environment: str | None = None,
    ) -> dict[str, Any]:
        """Checks serialized records, or TFRecord files, against the schema served as `spec`."""
        query = {"spec": spec} | ({} if environment is None else {"environment": environment})
        target = f"/v1/validate?{_query(**query)}"
        paths, records = paths_or_records(source)
        if paths:
            return self._report_on_files(target, paths)
        return self._report(target, Records(records, (), None).body)

    def read_tfrecords(
        self,
        paths: File | Iterable[File],
        spec: Spec,
        batch_size: int = DEFAULT_BATCH_SIZE,
        *,
        on_error: OnError = "fail",
        max_errors: int = DEFAULT_MAX_ERRORS,
    ) -> Iterator[Batch]:
        """Streams TFRecord or ArrayRecord files in any compression, and yields their batches."""
        call = _Call(spec, on_error, max_errors, format="proto")
        return _Reading(
            batch for batch, _ in self._read_files(paths, batch_size, call, _read_batches)
        )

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
        """Streams TFRecord or ArrayRecord files in any compression, and yields Arrow tables."""
        call = _Call(spec, on_error, max_errors, format="arrow", strings=strings)
        return _Reading(
            _arrow.with_skipped(table, skipped) if call.skips else table
            for table, skipped in self._read_files(paths, batch_size, call, _arrow.read_tables)
        )

    def _report_on_files(self, target: str, names: Iterable[Path]) -> dict[str, Any]:
        paths = [file.path for name in names for file in _local_files(name)]
        with _upload.of_paths(paths) as body, _advising():
            return self._report(target, body)

    def _report(self, target: str, body: Body | FileBody) -> dict[str, Any]:
        reply = bytes(self._transport.post(Target(target, "application/json"), body))
        with suppress(ValueError):
            if isinstance(report := json.loads(reply), dict) and "records" in report:
                return report
        raise Error(f"the reply is not a report: {reply[:100]!r}", "unexpected_reply")

    def _post_records(self, records: Records, call: _Call) -> bytes | memoryview:
        target = call.target(max_errors=records.count) if records.nulls else call.target()
        try:
            return self._transport.post(target, records.body)
        except Error as error:
            raise records.explain(error) from error.__cause__

    def _read_files(
        self, paths: File | Iterable[File], batch_size: int, call: _Call, read: _Read
    ) -> Iterator[_Part]:
        if batch_size < 1:
            raise ValueError(f"batch_size must be 1 or more, not {batch_size}")
        options = {"batch_size": batch_size, "batch_bytes": _BATCH_BYTES}
        for file, named in _open_each(paths, call.skips):
            path = call.coverage.path = named.path or None
            count, has_damage = 0, False
            try:
                with _upload.of_file(file, call.spec_json) as body:
                    for result, skipped in self._read_stream(body, call, read, options):
                        call.coverage.warn_early(call.kept)
                        for error in skipped:
                            error.path = path
                            has_damage |= error.code in _DAMAGE_CODES
                        kept = result.batch_size if isinstance(result, Batch) else result.num_rows
                        call.kept += kept
                        count += kept + len(skipped)
                        yield result, call.allowance.spend(skipped)
                if not has_damage:
                    named.check_count(count)
            except Error as error:
                error.path = path
                raise
        call.allowance.finish(call.kept)
        call.coverage.warn()

    def _read_stream(
        self, body: FileBody, call: _Call, read: _Read, options: Mapping[str, int]
    ) -> Iterator[_Part]:
        """Yields a file's batches. If a record fails it, those before that record come first."""
        try:
            with _advising():
                reply = self._transport.download(call.target(**options), body, call)
        except Error as error:
            if error.record and error.record < options.get("limit", sys.maxsize):
                yield from self._read_stream(body, call, read, {**options, "limit": error.record})
            raise
        with reply:
            yield from read(reply)


class _Reading(Unresumable[_T]):
    """The batches of some files. Only the process that took the first may take the rest."""

    _process: int | None = None

    def __next__(self) -> _T:
        self._process = self._process or os.getpid()
        if self._process != os.getpid():  # It shares the offset of the parent's temporary file.
            raise Error("a read cannot go on in a child of fork(); start again", "invalid_request")
        return super().__next__()

    def close(self) -> None:
        """Ends the read, and frees its files."""
        self._items = iter(())


class _Call:
    """The state that the requests of one call share."""

    def __init__(self, spec: Spec, on_error: OnError, max_errors: int, **options: str) -> None:
        self.spec_json = None if isinstance(spec, str) else json_of_dictionary(spec).decode()
        named = f"/specs/{quote(spec, safe='')}" if isinstance(spec, str) else ""
        self._route = f"/v1{named}/parse"
        self._reply_type = _REPLY_TYPES[options["format"]]
        self._options: dict[str, object] = {**options}
        if (on_error, max_errors) != ("fail", DEFAULT_MAX_ERRORS):  # Those are the daemon's too.
            self._options |= {"on_error": on_error, "max_errors": max_errors}
        self.skips = on_error == "skip"
        self.allowance = Allowance(max_errors)
        self.kept = 0
        self.coverage = Coverage()
        self._pin: dict[str, str] = {}

    @property
    def headers(self) -> Mapping[str, str]:
        return self.coverage.headers | self._pin

    def update(self, headers: Message) -> None:
        """Pins a served spec, so that a reload cannot change the tensors halfway through."""
        self.coverage.update(headers)
        if self.spec_json is None and _DIGEST in headers:
            self._pin = {_DIGEST: headers[_DIGEST]}

    def target(self, **options: int) -> Target:
        """A caller that counts errors itself raises max_errors."""
        return Target(f"{self._route}?{_query(**self._options | options)}", self._reply_type)


@functools.lru_cache(typed=True)  # Quoting takes a twentieth of a small request's time.
def _query(**options: object) -> str:
    return urlencode(options)


def _read_batch(reply: bytes | memoryview) -> Batch:
    from exampled._client import _response  # It imports protobuf, which is slow to import.

    return _response.read_batch(reply)


def _read_batches(reply: IO[bytes]) -> Iterator[_Part]:
    from exampled._client import _response

    return ((batch, batch.skipped) for batch in _response.read_batches(reply))


@contextmanager
def _advising() -> Iterator[None]:
    """Says what a caller can do about a file that the daemon will not take as a stream."""
    try:
        yield
    except Error as error:
        if error.code == "limit_exceeded" and re.search("max_(stream|spool)_bytes", error.message):
            error.message += (
                ". The client sends each file whole, as a stream; the compiled wheel reads files "
                "of any size in this process"
            )
        raise


def _is_path(source: object) -> bool:
    return isinstance(source, (str, os.PathLike))


def _open_each(paths: Any, skips: bool) -> Iterator[tuple[IO[bytes], RecordFile]]:
    """Yields each open file with its path, which is empty for a file object with no name."""
    check_sequence(paths)
    is_one = _is_path(paths) or hasattr(paths, "read")
    for path in [paths] if is_one else paths:
        if hasattr(path, "read"):
            name = getattr(path, "name", None)
            yield path, RecordFile(name if isinstance(name, str) else "")
            continue
        for found in _local_files(path, skips=skips):
            with open(found.path, "rb", buffering=0) as file:
                yield file, found


def _local_files(given: Path, *, skips: bool = False) -> list[RecordFile]:
    """Expands a local path to files. In the pure wheel, every path is one file."""
    path = os.fspath(given)
    if not IS_COMPILED or (os.path.exists(path) and not os.path.isdir(path)):
        return [RecordFile(path)]
    try:
        return resolve([path], None, skips=skips)
    except Error as error:
        if os.path.exists(path):
            raise
        raise FileNotFoundError(errno.ENOENT, error.message, path) from None  # As open() would.
