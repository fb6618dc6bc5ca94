"""Making records, and writing them to files."""

from __future__ import annotations

import os
import sys
import threading
import warnings
from collections.abc import Mapping
from types import TracebackType
from typing import TYPE_CHECKING, Any

import numpy as np

from exampled._arguments import Path
from exampled._decoder import LocalSpec, decoder_of
from exampled._errors import DataError, DataWarning
from exampled._extension import native
from exampled._tensors import Batch
from exampled._values import plain_value

if TYPE_CHECKING:
    from exampled._native import DecoderHandle


def serialize(row: Mapping[str, Any], spec: LocalSpec | None = None) -> bytes:
    """Returns a serialized tf.Example or, given a spec, the message that the spec reads."""
    return native.serialize(_as_dict(row), _decoder_of(spec))


class Writer:
    """Writes a TFRecord file, or the shards of a path such as "train@16.tfrecord.gz".

    The files appear when the writer is closed. If an exception leaves its `with` block, they are
    discarded. With a `spec`, rows are written so that the spec reads them back.
    """

    def __init__(self, path: Path, spec: LocalSpec | None = None) -> None:
        self._path = os.fsdecode(path)
        self._lock = threading.RLock()
        self._handle = native.open_writer(os.fsencode(path), _decoder_of(spec))

    def write(self, row: Mapping[str, Any] | bytes) -> None:
        """Writes a row, or a record that is serialized already."""
        if type(row) is not dict:
            row = bytes(row) if isinstance(row, (bytes, bytearray, memoryview)) else _as_dict(row)
        with self._lock:
            native.write_row(self._handle, row)

    def write_batch(self, rows: Any) -> None:
        """Writes any Arrow stream, or a dictionary of arrays with an item for each row."""
        if isinstance(rows, Batch) and rows.sequences:
            raise TypeError("this Batch has its sequences apart; write a table from parse_arrow")
        if isinstance(rows, Mapping):
            names = tuple(sorted(rows, key=str))  # Records sort their keys, so this is fastest.
            columns = tuple(_column_of(name, rows[name]) for name in names)
            with self._lock:
                native.write_columns(self._handle, names, columns, len(columns and columns[0]))
        elif hasattr(rows, "__arrow_c_stream__"):
            with self._lock:
                native.write_arrow(self._handle, _exportable(rows).__arrow_c_stream__())
        else:
            raise TypeError(
                "write_batch takes an Arrow table or stream, a data frame or a dictionary of "
                f"arrays, not {type(rows).__name__}; write takes one row"
            )

    def close(self) -> None:
        """Completes the files, syncs them to disk, and gives them their names."""
        with self._lock:
            native.close_writer(self._handle, True)

    def __enter__(self) -> Writer:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        exception: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        with self._lock:
            native.close_writer(self._handle, kind is None)

    def __del__(self) -> None:
        if hasattr(self, "_handle") and native.is_writer_open(self._handle):
            native.close_writer(self._handle, False)
            message = f"{self._path!r} was not written, as its Writer was never closed"
            warnings.warn(message, DataWarning, stacklevel=2)


def _decoder_of(spec: LocalSpec | None) -> DecoderHandle | None:
    return None if spec is None else decoder_of(spec)


def _as_dict(row: Mapping[str, Any]) -> dict[str, Any]:
    if not isinstance(row, Mapping):
        raise TypeError(f"a row is a dictionary of keys and values, not {type(row).__name__}")
    return row if type(row) is dict else dict(row)


def _exportable(rows: Any) -> Any:
    """Keeps or refuses what a data frame would silently lose in its export to Arrow."""
    pandas, polars = sys.modules.get("pandas"), sys.modules.get("polars")
    if pandas and isinstance(rows, pandas.DataFrame):
        index = rows.index
        if isinstance(index, pandas.RangeIndex) and index.name is not None:  # It gets no column.
            return rows.set_axis(pandas.Index(index.to_numpy(), name=index.name))
    if polars and isinstance(rows, polars.DataFrame):
        for name, dtype in rows.schema.items():
            if dtype == polars.Object:  # Arrow gets their addresses, as bytes.
                message = f'key "{name}": the column holds Python objects; give it another type'
                raise DataError(message, "type_mismatch", key=name)
    return rows


def _column_of(name: str, values: Any) -> Any:
    """Returns the column as a list, or as an array of numbers."""
    try:
        column = values if isinstance(values, (list, str, bytes, int)) else plain_value(values)
        if isinstance(column, list) or (isinstance(column, np.ndarray) and column.ndim > 0):
            return column
        raise TypeError("it is a single value, but must have one for each row")
    except (TypeError, ValueError) as error:
        raise DataError(f'key "{name}": {error}', "type_mismatch", key=name) from None
