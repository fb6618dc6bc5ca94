"""Arrow tables. pyarrow is an extra, so it is imported only when one is made."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import IO, TYPE_CHECKING

from exampled import _errors

if TYPE_CHECKING:
    import pyarrow as pa

RECORD_COLUMN = "_record"
_SKIPPED = b"exampled.skipped"


def skipped_records(table: pa.Table) -> list[_errors.DataError]:
    """Returns the error of each record that on_error="skip" left out of the table."""
    return _skipped_in(table.schema.metadata)


def _skipped_in(metadata: Mapping[bytes, bytes] | None) -> list[_errors.DataError]:
    listed = json.loads((metadata or {}).get(_SKIPPED, "[]"))
    return [_errors.from_json(_errors.DataError, members) for members in listed]


def read_table(body: bytes | memoryview) -> pa.Table:
    import pyarrow as pa

    return pa.ipc.open_stream(body).read_all()


def read_tables(file: IO[bytes]) -> Iterator[tuple[pa.Table, list[_errors.DataError]]]:
    """Yields each record batch of a stream as a table, with the errors of what it left out."""
    import pyarrow as pa

    for batch, metadata in pa.ipc.open_stream(file).iter_batches_with_custom_metadata():
        yield pa.Table.from_batches([batch]), _skipped_in(metadata)


def with_skipped(table: pa.Table, skipped: Iterable[_errors.Error]) -> pa.Table:
    listed = json.dumps([_errors.to_json(error) for error in skipped])
    return table.replace_schema_metadata((table.schema.metadata or {}) | {_SKIPPED: listed})


def import_table(capsules: tuple[object, object]) -> pa.Table:
    """Makes a table from the schema and the array of Arrow's PyCapsule Interface."""
    import pyarrow as pa

    return pa.Table.from_batches([pa.record_batch(_Exported(capsules))])


class _Exported:
    def __init__(self, capsules: tuple[object, object]) -> None:
        self._capsules = capsules

    def __arrow_c_array__(self, requested_schema: object = None) -> tuple[object, object]:
        return self._capsules
