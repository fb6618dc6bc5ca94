"""The results of parsing: a batch, and its sparse and ragged tensors."""

from __future__ import annotations

import operator
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NoReturn, SupportsIndex, TypeVar, cast

import numpy as np

from exampled import _torch
from exampled._errors import DataError
from exampled._repr import describe_batch

if TYPE_CHECKING:
    from numpy.typing import NDArray

_T = TypeVar("_T")


class _Arrays:
    """Something that holds arrays, and can give them all to PyTorch."""

    __slots__ = ()

    def to(self: _T, device: Any, non_blocking: bool = False) -> _T:
        """Returns a copy in which each array of numbers is a PyTorch tensor on `device`.

        Strings are unchanged. On the CPU, a tensor shares the memory of a writable array. The
        `to_dense` of a converted sparse or ragged tensor gives a tensor on the same device.
        """
        return cast(_T, _converted(self, _torch.mover(device, non_blocking)))

    def pin_memory(self: _T) -> _T:
        """Returns a copy with tensors in pinned memory, or ordinary ones if there is no GPU."""
        return cast(_T, _converted(self, _torch.pinner()))


# These two classes set their members in __new__, since pickle does not call __init__, and stored
# pickles give the members as the arguments of __new__.
@dataclass(eq=False, init=False, slots=True)
class SparseTensor(_Arrays):
    """A sparse tensor, stored as in TensorFlow. It unpacks into indices, values and dense_shape."""

    indices: NDArray[np.int64]
    values: NDArray[Any]
    dense_shape: NDArray[np.int64]

    def __new__(
        cls, indices: NDArray[np.int64], values: NDArray[Any], dense_shape: NDArray[np.int64]
    ) -> SparseTensor:
        self = object.__new__(cls)
        self.indices, self.values, self.dense_shape = indices, values, dense_shape
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.indices, self.values, self.dense_shape)

    def __len__(self) -> int:
        """The size of the first dimension."""
        if self.dense_shape[0] < 0:
            raise TypeError("the spec leaves the size of the first dimension unknown")
        return int(self.dense_shape[0])

    def __iter__(self) -> Iterator[NDArray[Any]]:
        return iter((self.indices, self.values, self.dense_shape))

    def to_dense(self, default_value: Any = None) -> NDArray[Any]:
        """Returns an array that has `default_value` (0 or b"" unless given) in the gaps."""
        if (self.dense_shape < 0).any():
            raise ValueError(
                f"dense_shape is {self.dense_shape.tolist()}, where -1 is a size that the spec "
                "leaves unknown; give the SparseFeature its size, or set tensor.dense_shape"
            )
        indices = tuple(_like(self.values, self.indices).T)
        return _scattered(self.dense_shape.tolist(), indices, self.values, default_value)


@dataclass(eq=False, init=False, slots=True)
class RaggedTensor(_Arrays):
    """Rows of any length, stored as for tf.RaggedTensor.from_nested_row_splits."""

    flat_values: NDArray[Any]
    nested_row_splits: tuple[NDArray[Any], ...]

    def __new__(
        cls, flat_values: NDArray[Any], nested_row_splits: tuple[NDArray[Any], ...]
    ) -> RaggedTensor:
        self = object.__new__(cls)
        self.flat_values, self.nested_row_splits = flat_values, nested_row_splits
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.flat_values, self.nested_row_splits)

    @property
    def row_splits(self) -> NDArray[Any]:
        """Row i is values[row_splits[i] : row_splits[i + 1]]."""
        return self.nested_row_splits[0]

    @property
    def values(self) -> NDArray[Any] | RaggedTensor:
        """All the rows joined, which is the tensor without its outermost splits."""
        inner = self.nested_row_splits[1:]
        return RaggedTensor(self.flat_values, inner) if inner else self.flat_values

    def __len__(self) -> int:
        return len(self.row_splits) - 1

    def __iter__(self) -> Iterator[NDArray[Any] | RaggedTensor]:
        values = self.values
        return (values[start:end] for start, end in pairwise(self.row_splits.tolist()))

    def __getitem__(self, index: SupportsIndex | slice) -> NDArray[Any] | RaggedTensor:
        """Returns one row, or a slice of consecutive rows. Either shares the tensor's values."""
        if isinstance(index, slice):
            rows = range(len(self))[index]
            if rows.step != 1:
                raise ValueError(f"a slice of rows must have a step of 1, not {rows.step}")
            return self._rows(rows.start, rows.start + len(rows))
        row, count = operator.index(index), len(self)
        if not -count <= row < count:
            raise IndexError(f"there is no row {row} in a tensor of {count}")
        row %= count
        return self.values[self.row_splits[row] : self.row_splits[row + 1]]

    def _rows(self, start: int, end: int) -> RaggedTensor:
        levels = []
        for splits in self.nested_row_splits:
            levels.append(splits[start : end + 1] - splits[start])
            start, end = splits[start], splits[end]
        return RaggedTensor(self.flat_values[start:end], tuple(levels))

    def row_lengths(self) -> NDArray[Any]:
        """Returns the length of each row."""
        return _differences(self.row_splits)

    def to_dense(self, default_value: Any = None) -> NDArray[Any]:
        """Returns an array whose rows are padded with `default_value` (0 or b"" unless given)."""
        dense = self.flat_values
        for splits in reversed(self.nested_row_splits):
            lengths = _differences(_like(dense, splits))
            longest = int(lengths.max()) if len(lengths) else 0
            has_value = _like(dense, np.arange(longest)) < lengths[:, None]
            shape = [len(lengths), longest, *dense.shape[1:]]
            dense = _scattered(shape, has_value, dense, default_value)
        return dense

    def to_list(self) -> list[Any]:
        """Returns the rows as nested lists."""
        rows: list[Any] = self.flat_values.tolist()
        for splits in reversed(self.nested_row_splits):
            rows = [rows[start:end] for start, end in pairwise(splits.tolist())]
        return rows


def _differences(splits: NDArray[Any]) -> NDArray[Any]:
    differences: NDArray[Any] = splits[1:] - splits[:-1]
    return differences


def _like(values: Any, array: Any) -> Any:
    """The array on the device of `values` if those are PyTorch's, and otherwise in NumPy."""
    if _torch.is_tensor(values):
        return _torch.mover(values.device, non_blocking=False)(array)
    return np.asarray(array.cpu() if _torch.is_tensor(array) else array)


def _check_default(default_value: Any, values: Any) -> None:
    """NumPy and PyTorch would wrap or round a number that a type of integers cannot hold."""
    dtype = _torch.dtype_name(values.dtype)
    if default_value is None or not dtype.startswith(("int", "uint")):
        return
    number = default_value.item() if hasattr(default_value, "item") else default_value
    limits = np.iinfo(dtype)
    if not limits.min <= number <= limits.max or number != int(number):
        raise ValueError(f"default_value is {number}, which values of type {dtype} cannot hold")


def _scattered(shape: list[int], places: Any, values: Any, default_value: Any) -> NDArray[Any]:
    """An array that has the values at those places, and the default value at the others."""
    _check_default(default_value, values)
    dense: NDArray[Any]
    if _torch.is_tensor(values):
        dense = values.new_full(shape, 0 if default_value is None else default_value)
        _torch.indexable(dense)[places] = _torch.indexable(values)
        return dense
    dense = np.empty(shape, values.dtype)
    dense.fill((b"" if dense.dtype.hasobject else 0) if default_value is None else default_value)
    dense[places] = values
    return dense


class Batch(dict[str, Any], _Arrays):
    """A dictionary from each output's name to its array, SparseTensor or RaggedTensor."""

    batch_size: int
    """The number of records decoded."""
    sequences: dict[str, Any]
    """The feature lists of SequenceExamples, or the example features of ranking lists."""
    lengths: dict[str, NDArray[np.int64]]
    """Each record's number of steps or examples, for padded outputs."""
    skipped: list[DataError]
    """The error of each record that on_error="skip" left out."""
    records: NDArray[np.int64]
    """Each row's index in its dataset. Only the batches of a dataset or a mix have it."""
    sources: NDArray[np.int32]
    """Each row's dataset, by its position in the mix. Only a mix's batches have it."""

    def __missing__(self, name: str) -> NoReturn:
        if name in getattr(self, "sequences", ()):
            raise KeyError(f"{name} is in batch.sequences, and not in the batch itself")
        raise KeyError(name)

    def __repr__(self) -> str:
        return describe_batch(self)


def _converted(value: Any, convert: _torch.Conversion) -> Any:
    """A copy of a batch, or of any part of one, with `convert` applied to each array in it."""
    kind = type(value)
    if isinstance(value, (SparseTensor, RaggedTensor)):
        return kind(*(_converted(getattr(value, name), convert) for name in kind.__match_args__))
    if isinstance(value, Batch):
        batch = kind(_converted(dict(value), convert))
        vars(batch).update(_converted(vars(value), convert))
        return batch
    if kind is dict:
        return {name: _converted(each, convert) for name, each in value.items()}
    if kind in (list, tuple):
        return kind(_converted(each, convert) for each in value)
    return convert(value)
