"""Converts the rarer values of a row to types that the extension can write.

The extension reads numbers, text, bytes, lists, and NumPy's contiguous arrays of numbers, and calls
this module for the rest. A TypeError or ValueError from here becomes the row's DataError.
"""

from __future__ import annotations

import sys
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from exampled._tensors import SparseTensor


def plain_value(value: Any) -> Any:
    if isinstance(value, (bytearray, memoryview)):
        return bytes(value)
    if isinstance(value, SparseTensor):
        return _lists_of(value)
    if isinstance(value, np.ma.MaskedArray):
        return value.tolist()  # With None for what is masked.
    if pandas := sys.modules.get("pandas"):
        if value is pandas.NA:
            return None
        is_column = isinstance(value, (pandas.Series, pandas.api.extensions.ExtensionArray))
        if is_column and (value.dtype == object or not isinstance(value.dtype, np.dtype)):
            pairs = zip(value.tolist(), value.isna(), strict=True)  # NaN may stand for null.
            return [None if is_null else item for item, is_null in pairs]
    if not isinstance(getattr(value, "dtype", None), np.dtype):  # It may be ragged, or have nulls.
        for method in "to_pylist", "to_list", "as_py":
            if hasattr(value, method):
                return getattr(value, method)()
    if hasattr(value, "__array__") or isinstance(value, (float, np.generic)):
        return _plain_array(np.asarray(value))
    if isinstance(value, Sequence):
        return list(value)
    raise TypeError(f"it has a value of type {type(value).__name__}, which a record cannot hold")


def sparse_members(value: Any) -> dict[str, Any]:
    """Returns the indices and values of a SparseFeature, by member name."""
    if isinstance(value, SparseTensor):
        axes = enumerate(value.indices.T)
        return {f"indices_{axis}": indices for axis, indices in axes} | {"values": value.values}
    if isinstance(value, Mapping):
        return dict(value)
    raise TypeError('it is a SparseFeature, so it must have the members "indices_0" and "values"')


def _plain_array(array: Any) -> Any:
    kind = array.dtype.kind
    if kind in "SUT" and array.size == 0:
        return np.empty(array.shape, "S1")  # It has a type, which a list would lose.
    if kind in "OSUT":
        return array.tolist()
    if kind not in "biuf":
        raise TypeError(f"it has values of type {array.dtype}, which a record cannot hold")
    if array.itemsize > 8 and (np.isfinite(array) & (abs(array) > sys.float_info.max)).any():
        raise ValueError("it has a number that does not fit float32")  # It would become infinity.
    return np.asarray(array, f"={kind}{min(array.itemsize, 8)}", order="C")


def _lists_of(tensor: SparseTensor) -> Any:
    """The values of a VarLenFeature: one list, or a list of them."""
    indices, values, shape = tensor
    if len(shape) == 1 and shape[0] == len(values):
        if np.array_equal(indices[:, 0], np.arange(len(values))):
            return plain_value(values)
    elif len(shape) == 2:
        rows = indices[:, 0]
        lengths = np.bincount(rows, minlength=shape[0])
        ends = np.cumsum(lengths)
        positions = np.arange(len(values)) - np.repeat(ends - lengths, lengths)
        is_packed = np.array_equal(indices[:, 1], positions) and (np.diff(rows) >= 0).all()
        if is_packed and shape[1] == lengths.max(initial=0):
            return np.split(values, ends)[:-1]
    raise ValueError(
        "it is a SparseTensor that is more than lists of values; write rows under a spec with a "
        "SparseFeature, or a table from parse_arrow"
    )
