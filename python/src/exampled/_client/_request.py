"""Request bodies.

A ParseRequest is framed here, not by the protobuf library: that copies a batch three times, into
fresh memory, which takes far longer than the daemon needs to decode it.
"""

from __future__ import annotations

import base64
import functools
import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeVar

from exampled._arguments import RECORD_TYPES, encoded_names, plain_records
from exampled._errors import Error
from exampled._transport._body import Body

_PROTOBUF_TYPE = "application/x-protobuf"

# The fields of ParseRequest.
SERIALIZED, NAMES, SPEC_JSON = 1, 2, 3


_E = TypeVar("_E", bound=Error)
# An empty record is valid, so None (a Kafka tombstone, say) is sent as a malformed one.
_MALFORMED = b"\xff"


class Records:
    """The records that a caller gives, as the body of a request."""

    def __init__(self, records: Any, names: Iterable[str | bytes], spec_json: str | None) -> None:
        records = plain_records(records)
        self.nulls: set[int] = set()
        if not isinstance(records, list):
            self.count = 1
            (record,) = self._checked([records])
            self.body = of_scalar(bytes(record), names, spec_json)
            return
        self.count = len(records)
        # Checking each record is slow, so it is done only after a record proves not to be bytes.
        if records and isinstance(records[0], RECORD_TYPES):
            with suppress(TypeError):
                self.body = of_records(records, names, spec_json)
                return
        self.body = of_records(self._checked(records), names, spec_json)

    def explain(self, error: _E) -> _E:
        """Returns the error, reworded if its record was None."""
        if error.record not in self.nulls:
            return error
        name = "" if error.name is None else f" ({json.dumps(error.name, ensure_ascii=False)})"
        context = error.message.partition(f"record {error.record}")[0]
        cause = f"record {error.record}{name}: it is null (None), not bytes"
        return replace(error, message=context + cause)

    def _checked(self, records: list[Any]) -> list[bytes]:
        self.nulls = {index for index, record in enumerate(records) if record is None}
        records = [_MALFORMED if record is None else record for record in records]
        for index, record in enumerate(records):
            try:
                memoryview(record), len(record)
            except TypeError:
                found = type(record).__name__
                raise TypeError(f"record {index} must be bytes, not {found}") from None
        return records


def of_records(records: Iterable[bytes], names: Iterable[str | bytes], spec: str | None) -> Body:
    parts = _field(SERIALIZED, list(records))
    parts += _field(NAMES, encoded_names(names)) + _spec_field(spec)
    return _body(_PROTOBUF_TYPE, parts)


def of_scalar(record: bytes, names: Iterable[str | bytes], spec: str | None) -> Body:
    """Only JSON can say that a record is not a batch of one."""
    request = {"serialized": base64.b64encode(record).decode()}
    if listed := encoded_names(names):
        if len(listed) > 1:
            raise ValueError(f"a lone record takes one name, not {len(listed)}")
        request["names"] = listed[0].decode(errors="backslashreplace")
    if spec is not None:
        request["spec"] = json.loads(spec)
    return _body("application/json", [json.dumps(request).encode()])


def _body(content_type: str, parts: list[bytes]) -> Body:
    return Body(content_type, parts, sum(map(len, parts)))


def _spec_field(spec: str | None) -> list[bytes]:
    return [] if spec is None else _field(SPEC_JSON, [spec.encode()])


def _field(number: int, values: list[bytes]) -> list[bytes]:
    """Puts a tag and length before each value. No Python code runs for a cached length."""
    parts = [b""] * (2 * len(values))
    parts[0::2] = map(_headers(number).__getitem__, map(len, values))
    parts[1::2] = values
    return parts


class _Headers(dict[int, bytes]):
    """The tag and length that precede a value, by its size."""

    _CAPACITY = 1 << 14

    def __init__(self, number: int) -> None:
        self._tag = number << 3 | 2

    def __missing__(self, size: int) -> bytes:
        header, rest = bytearray([self._tag]), size
        while rest > 0x7F:
            header.append(rest & 0x7F | 0x80)
            rest >>= 7
        header.append(rest)
        if len(self) < self._CAPACITY:
            self[size] = bytes(header)
        return bytes(header)


_headers = functools.cache(_Headers)
