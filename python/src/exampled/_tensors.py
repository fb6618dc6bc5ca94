"""What parsing gives, and how it is read from a protobuf response."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from exampled import _messages
from exampled._errors import DataError

_NUMBER_TYPES: dict[int, np.dtype[Any]] = {
    _messages.DT_FLOAT: np.dtype("<f4"),
    _messages.DT_INT32: np.dtype("<i4"),
    _messages.DT_INT64: np.dtype("<i8"),
}


class SparseTensor(NamedTuple):
    """The arguments of tf.SparseTensor."""

    indices: NDArray[np.int64]
    values: NDArray[Any]
    dense_shape: NDArray[np.int64]

    def to_dense(self, default_value: Any = None) -> NDArray[Any]:
        """An array with `default_value` (0 or b"" unless given) wherever there is no value."""
        if default_value is None:
            default_value = b"" if self.values.dtype == object else 0
        dense = np.empty(self.dense_shape, self.values.dtype)
        dense.fill(default_value)
        dense[tuple(self.indices.T)] = self.values
        return dense


class RaggedTensor(NamedTuple):
    """The arguments of tf.RaggedTensor.from_nested_row_splits."""

    flat_values: NDArray[Any]
    nested_row_splits: tuple[NDArray[Any], ...]

    @property
    def row_splits(self) -> NDArray[Any]:
        """Row i is values[row_splits[i] : row_splits[i + 1]]."""
        return self.nested_row_splits[0]

    @property
    def values(self) -> NDArray[Any] | RaggedTensor:
        """The rows end to end: the tensor without its outermost splits."""
        inner = self.nested_row_splits[1:]
        return RaggedTensor(self.flat_values, inner) if inner else self.flat_values

    def to_list(self) -> list[Any]:
        rows: list[Any] = self.flat_values.tolist()
        for splits in reversed(self.nested_row_splits):
            rows = [rows[start:end] for start, end in pairwise(splits.tolist())]
        return rows


class Batch(dict[str, Any]):
    """Each feature's array, SparseTensor or RaggedTensor, by name."""

    batch_size: int
    """The number of records decoded."""
    sequences: dict[str, Any]
    """The feature lists of SequenceExamples."""
    lengths: dict[str, NDArray[np.int64]]
    """For each dense feature list, the number of steps in each record."""
    skipped: list[DataError]
    """Why each record that on_error="skip" left out is bad."""


def read_batch(body: bytes) -> Batch:
    response = _messages.ParseResponse.FromString(body)
    batch = Batch(_outputs(response.outputs))
    batch.batch_size = response.batch_size
    batch.sequences = _outputs(response.sequence_outputs)
    batch.lengths = {
        _text(output.name): _array(output.lengths)
        for output in response.sequence_outputs
        if output.HasField("lengths")
    }
    batch.skipped = [_error(error) for error in response.skipped]
    return batch


def _text(data: bytes) -> str:
    """A name or key. Bytes that are not UTF-8 survive as they do in file names."""
    return data.decode(errors="surrogateescape")


def _outputs(outputs: Iterable[Any]) -> dict[str, Any]:
    return {_text(output.name): _output(output) for output in outputs}


def _output(output: Any) -> NDArray[Any] | SparseTensor | RaggedTensor:
    values = _array(output.values)
    if output.kind == _messages.SPARSE:
        return SparseTensor(_array(output.indices), values, _array(output.dense_shape))
    if output.kind == _messages.RAGGED:
        return RaggedTensor(values, tuple(map(_array, output.nested_row_splits)))
    return values


def _array(tensor: Any) -> NDArray[Any]:
    if tensor.dtype == _messages.DT_STRING:
        flat = np.fromiter(tensor.string_val[:], object, len(tensor.string_val))
    else:
        # The field's own bytes are aligned. Its place in the response, after varints, seldom is.
        flat = np.frombuffer(tensor.tensor_content, _NUMBER_TYPES[tensor.dtype])
    return flat.reshape([dim.size for dim in tensor.tensor_shape.dim])


def _error(error: Any) -> DataError:
    return DataError(
        error.message,
        error.code,
        record=error.record if error.record >= 0 else None,
        key=_text(error.key) or None,
        name=_text(error.name) or None,
        offset=error.offset if error.offset >= 0 else None,
        size=error.size if error.size > 0 else None,
    )
