"""What parsing gives, and how it is read from a protobuf response."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from exampled import _envelope, _messages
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
    response = _envelope.grouped("ParseResponse", memoryview(body))
    batch = Batch({name: _tensor(output) for name, output in _outputs(response["outputs"])})
    batch.batch_size = sum(response["batch_size"][-1:])
    batch.sequences, batch.lengths = {}, {}
    for name, output in _outputs(response["sequence_outputs"]):
        batch.sequences[name] = _tensor(output)
        if output["lengths"]:
            batch.lengths[name] = _array(*output["lengths"])
    batch.skipped = [
        _error(_messages.ErrorMessage.FromString(bytes(e))) for e in response["skipped"]
    ]
    return batch


def _text(data: bytes) -> str:
    """A name or key. Bytes that are not UTF-8 survive as they do in file names."""
    return data.decode(errors="surrogateescape")


def _outputs(messages: Iterable[memoryview]) -> Iterator[tuple[str, dict[str, list[Any]]]]:
    for message in messages:
        output = _envelope.grouped("Output", message)
        yield _text(b"".join(output["name"])), output


def _tensor(output: dict[str, list[Any]]) -> NDArray[Any] | SparseTensor | RaggedTensor:
    values = _array(*output["values"])
    if output["kind"] == [_messages.SPARSE]:
        return SparseTensor(_array(*output["indices"]), values, _array(*output["dense_shape"]))
    if output["kind"] == [_messages.RAGGED]:
        return RaggedTensor(values, tuple(map(_array, output["nested_row_splits"])))
    return values


def _array(message: memoryview) -> NDArray[Any]:
    tensor: dict[str, Any] = {"tensor_shape": b"", "tensor_content": b""}
    for name, value in _envelope.fields("Tensor", message):
        if name == "string_val":  # There may be very many, which the library reads faster.
            break
        tensor[name] = value
    if tensor["dtype"] == _messages.DT_STRING:
        strings = _messages.Tensor.FromString(bytes(message)).string_val
        flat = np.fromiter(strings[:], object, len(strings))
    else:
        flat = np.frombuffer(tensor["tensor_content"], _NUMBER_TYPES[tensor["dtype"]])
    return flat.reshape(_shape(bytes(tensor["tensor_shape"])))


@lru_cache(maxsize=256)
def _shape(message: bytes) -> tuple[int, ...]:
    return tuple(dim.size for dim in _messages.TensorShape.FromString(message).dim)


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
