"""The feature classes of tf.io, and specs as the daemon reads them."""

from __future__ import annotations

import base64
import json
import math
import pickle
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, fields
from typing import Any

import numpy as np

from exampled import _torch

# A configured spec's name, a dictionary of features, or a spec in any of its JSON forms.
Spec = str | Mapping[str, Any]


@dataclass(frozen=True)
class FixedLenFeature:
    """A dense array of shape [batch, *shape]. Without a default, the feature is required."""

    shape: Sequence[int]
    dtype: Any
    default_value: Any = None
    _: KW_ONLY
    key: str | bytes | None = None
    decode: Mapping[str, Any] | None = None
    cast: Any = None
    bitcast: bool | None = None


@dataclass(frozen=True)
class FixedLenSequenceFeature:
    """A dense array of shape [batch, longest, *shape], padded with `default_value`."""

    shape: Sequence[int]
    dtype: Any
    allow_missing: bool = False
    default_value: Any = None
    _: KW_ONLY
    key: str | bytes | None = None
    decode: Mapping[str, Any] | None = None
    cast: Any = None
    bitcast: bool | None = None
    pad_to: int | None = None
    truncate: bool | None = None
    lengths: bool | None = None


@dataclass(frozen=True)
class VarLenFeature:
    """A SparseTensor of shape [batch, longest]."""

    dtype: Any
    _: KW_ONLY
    key: str | bytes | None = None
    decode: Mapping[str, Any] | None = None
    cast: Any = None
    bitcast: bool | None = None


@dataclass(frozen=True)
class SparseFeature:
    """A SparseTensor of shape [batch, *size], whose indices are features of the record."""

    index_key: str | Sequence[str]
    value_key: str
    dtype: Any
    size: int | Sequence[int]
    already_sorted: bool = False
    _: KW_ONLY
    decode: Mapping[str, Any] | None = None
    cast: Any = None
    bitcast: bool | None = None


@dataclass(frozen=True)
class _KeyedPartition:
    """The partitions share this dataclass, as making each one adds to the time of the import."""

    key: str


@dataclass(frozen=True)
class RaggedFeature:
    """A RaggedTensor with a row for each record, divided further by `partitions`."""

    dtype: Any
    value_key: str | None = None
    partitions: Sequence[Any] = ()
    row_splits_dtype: Any = "int32"
    validate: bool = False
    _: KW_ONLY
    decode: Mapping[str, Any] | None = None
    cast: Any = None
    bitcast: bool | None = None

    class RowSplits(_KeyedPartition):
        """A partition whose key holds each row's start, and then the end of the last row."""

    class RowLengths(_KeyedPartition):
        """A partition whose key holds each row's length."""

    class RowStarts(_KeyedPartition):
        """A partition whose key holds each row's start."""

    class RowLimits(_KeyedPartition):
        """A partition whose key holds each row's end."""

    class ValueRowIds(_KeyedPartition):
        """A partition whose key holds the row of each value."""

    @dataclass(frozen=True)
    class UniformRowLength:
        """A partition into rows of one length."""

        length: int


CLASSES = frozenset(
    {
        FixedLenFeature,
        FixedLenSequenceFeature,
        VarLenFeature,
        SparseFeature,
        RaggedFeature,
        RaggedFeature.RowSplits,
        RaggedFeature.RowLengths,
        RaggedFeature.RowStarts,
        RaggedFeature.RowLimits,
        RaggedFeature.ValueRowIds,
        RaggedFeature.UniformRowLength,
    }
)
# Classes are known by name, which lets those of tf.io in without importing TensorFlow.
_MEMBERS = {kind.__name__: [field.name for field in fields(kind)] for kind in CLASSES}


def stand_in(value: Any) -> Any:
    """Returns built-in values that change whenever this rarer value of a spec does. The extension
    compares them to recognise a spec that it has seen."""
    if isinstance(value, (np.ndarray, np.generic)):
        array = np.asarray(value)
        items = array.tolist() if array.dtype.kind in "OVT" else array.tobytes()
        return array.dtype.str, array.shape, items
    if isinstance(value, Mapping):
        return dict(value.items())
    return pickle.dumps(value, pickle.HIGHEST_PROTOCOL)


def to_json(spec: Mapping[str, Any]) -> str:
    if not isinstance(spec, Mapping):
        raise TypeError(f"a spec is a name or a dictionary, not a {type(spec).__name__}")
    if any(type(value).__name__ in _MEMBERS for value in spec.values()):
        spec = {"features": spec}
    return json.dumps(_plain(spec), separators=(",", ":"))


def _plain(value: Any) -> Any:
    """The value in the types and spellings of JSON."""
    if value is None or isinstance(value, (str, int)):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else json.dumps(value)  # "NaN", "-Infinity"
    if isinstance(value, bytes):
        return {"b64": base64.b64encode(value).decode()}
    if type(value).__name__ in _MEMBERS:
        return _plain_feature(value)
    if isinstance(value, (list, tuple)):
        return [_plain(item) for item in value]
    if isinstance(value, Mapping):
        return {name: _plain(item) for name, item in value.items()}

    # Arrays, NumPy scalars, and TensorFlow's shapes and eager tensors.
    listed = np.asarray(value).tolist()
    if listed is value:
        raise TypeError(f"a spec cannot hold a value of type {type(value).__name__}")
    return _plain(listed)


def _plain_feature(feature: Any) -> dict[str, Any]:
    kind = type(feature).__name__
    plain = {"kind": kind}
    for member in _MEMBERS[kind]:
        if (value := getattr(feature, member, None)) is not None:  # Those of tf.io lack ours.
            is_default = member == "default_value"
            given = _converted_default(value, plain.get("dtype")) if is_default else value
            plain[member] = _plain_member(member, given)
    return plain


def _converted_default(value: Any, dtype: str | None) -> Any:
    """TensorFlow takes booleans for numbers, and an array such as np.zeros(2) for integers."""
    if isinstance(value, (list, tuple)):
        return [_converted_default(item, dtype) for item in value]
    if dtype == "string" or not isinstance(value, (bool, np.bool_, np.ndarray)):
        return value
    array = np.asarray(value)
    if array.dtype.kind == "b" or (array.dtype.kind == "f" and dtype == "int64"):
        with np.errstate(invalid="ignore"):
            integers = array.astype(np.int64)
        # NumPy would compare them as floats, and so miss that arm64 has made 2**63 - 1 of 2.0**63.
        return integers if integers.tolist() == array.tolist() else value
    return value


def _plain_member(name: str, value: Any) -> Any:
    if name == "decode" and isinstance(value, Mapping):
        return {inner: _plain_member(inner, item) for inner, item in value.items()}
    is_dtype = value is not None and (name == "cast" or name.endswith("dtype"))
    return _dtype_name(value) if is_dtype else _plain(value)


def _dtype_name(dtype: Any) -> str:
    if isinstance(dtype, str):
        return dtype
    if dtype is float:
        return "float"
    if type(dtype).__module__ == "torch":  # NumPy refuses these, though it has the same names.
        return _torch.dtype_name(dtype)
    if isinstance(dtype, (list, tuple)):
        raise TypeError(f"{dtype!r} is not a dtype; a feature takes its shape before its dtype")
    numpy_type = np.dtype(getattr(dtype, "as_numpy_dtype", dtype))  # tf.DType has this member.
    if not numpy_type.isnative and numpy_type.kind in "iuf":
        raise ValueError(f'{numpy_type.str} has a byte order; give "byte_order": "big" in decode')
    return "string" if numpy_type.kind in "SUO" else numpy_type.name
