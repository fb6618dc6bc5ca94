"""Decoding, inspecting and validating in this process, with no daemon."""

from __future__ import annotations

import json
import math
import numbers
import os
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

import numpy as np

from exampled import _arrow
from exampled._arguments import (
    DEFAULT_MAX_ERRORS,
    DEFAULT_MAX_OUTPUT_BYTES,
    OnError,
    Path,
    Strings,
    check_split,
    encoded_names,
    encoded_paths,
    paths_or_records,
    plain_records,
)
from exampled._decoder import (
    Decoding,
    LocalSpec,
    Options,
    decoder_of,
    get_decoder,
    json_of,
    refuse_signature,
)
from exampled._errors import warn
from exampled._extension import native
from exampled._fs import Store
from exampled._tensors import Batch

if TYPE_CHECKING:
    import pyarrow as pa

    from exampled._native import DecoderHandle

Source = Iterable[bytes | None] | Path | Iterable[Path]
_Result = TypeVar("_Result")

_DEFAULT_MAX_DRIFT = 0.25
_NO_NAMES = ()


class Message(Protocol):
    def SerializeToString(self) -> bytes: ...


def parse(
    records: Iterable[bytes | None] | bytes | None,
    spec: LocalSpec,
    *,
    names: Iterable[str | bytes] = _NO_NAMES,
    on_error: OnError = "fail",
    max_errors: int = DEFAULT_MAX_ERRORS,
    max_output_bytes: int = DEFAULT_MAX_OUTPUT_BYTES,
) -> Batch:
    """Decodes serialized records, as tf.io.parse_example or parse_sequence_example does.

    Args:
        records: An iterable of bytes, an Arrow binary array or an eager string tensor. A single
            bytes object gives arrays with no batch dimension.
        spec: A dictionary of features, a whole spec, or a path for `load_spec`.
        names: A name for each record, which errors show.
        on_error: "fail" raises DataError at a bad record, and "skip" leaves it out.
        max_errors: The most records that may be skipped.
        max_output_bytes: The largest size of the batch.
    """
    decoder = decoder_of(spec, on_error, max_errors, "binary", max_output_bytes)
    return _call(native.parse, decoder, records, names)


def parse_arrow(
    records: Iterable[bytes | None] | bytes | None,
    spec: LocalSpec,
    *,
    names: Iterable[str | bytes] = _NO_NAMES,
    on_error: OnError = "fail",
    max_errors: int = DEFAULT_MAX_ERRORS,
    strings: Strings = "binary",
    max_output_bytes: int = DEFAULT_MAX_OUTPUT_BYTES,
) -> pa.Table:
    """Decodes serialized records into an Arrow table with a row for each.

    `strings` is Arrow's type for strings. The other arguments are those of `parse`.
    """
    decoder = decoder_of(spec, on_error, max_errors, strings, max_output_bytes)
    capsules, skipped = _call(native.parse_arrow, decoder, records, names)
    table = _arrow.import_table(capsules)
    return _arrow.with_skipped(table, skipped) if on_error == "skip" else table


def load_spec(
    path: Path,
    *,
    signature: str | None = None,
    decode: bool | None = None,
    images: bool = False,
    storage_options: Mapping[str, Any] | None = None,
) -> dict[str, Any]:
    """Returns the spec of a JSON file, a model, a schema or record files, as a dictionary.

    The keyword arguments are those of `open`.
    """
    text = json_of(os.fspath(path), signature, Store(storage_options), Decoding(decode, images))
    spec: dict[str, Any] = json.loads(text)
    return spec


def inspect(
    source: Source,
    spec: LocalSpec | None = None,
    *,
    split: str | None = None,
    signature: str | None = None,
    storage_options: Mapping[str, Any] | None = None,
    stats: bool = False,
    images: bool = False,
    progress: bool | None = None,
) -> dict[str, Any]:
    """Returns the report of `exampled inspect --json` on files or serialized records.

    With a `spec`, the report says which records do not fit it. `stats` adds statistics, and
    `images` checks every image. The other arguments are those of `open`.
    """
    store = Store(storage_options, progress)
    if spec is None:
        refuse_signature(signature)
    decoder = None if spec is None else get_decoder(json_of(spec, signature, store), Options())
    paths, records = _paths_or_whole_records(source, split)
    if paths:
        text, notes = native.inspect_files(
            store, encoded_paths(paths), split, decoder, (stats, images)
        )
        warn(notes)
    else:
        text = native.inspect_records(records, decoder, (stats, images))
    report: dict[str, Any] = json.loads(text)
    return report


def validate(
    source: Source,
    schema: Path | bytes | Message,
    *,
    environment: str | None = None,
    baseline: Source | None = None,
    max_drift: float | None = _DEFAULT_MAX_DRIFT,
    split: str | None = None,
    storage_options: Mapping[str, Any] | None = None,
    progress: bool | None = None,
) -> dict[str, Any]:
    """Checks files or serialized records against a TFMD schema, as `validate --json` does.

    `schema` is a path, the bytes of such a file, or a `schema_pb2.Schema`. Anomalies are in the
    report, and raise nothing. With a `baseline`, keys that have no comparator in the schema may
    drift by at most `max_drift`; `None` only reports their drift.
    """
    if isinstance(schema, (str, os.PathLike)):
        given, is_path = os.fsencode(schema), True
    elif hasattr(schema, "SerializeToString"):
        given, is_path = schema.SerializeToString(), False
    elif isinstance(schema, bytes):
        given, is_path = schema, False
    else:
        kind = type(schema).__name__
        raise TypeError(f"schema must be a path, bytes or a Schema message, not {kind}")
    text, notes, baseline_notes = native.validate(
        Store(storage_options, progress),
        given,
        is_path,
        environment,
        _names_or_records(source, split),
        split,
        None if baseline is None else _names_or_records(baseline),
        _checked_max_drift(max_drift, has_baseline=baseline is not None),
    )
    warn(notes + baseline_notes)
    report: dict[str, Any] = json.loads(text)
    return report


def _checked_max_drift(given: object, *, has_baseline: bool) -> float:
    if given is None:
        return math.inf
    if isinstance(given, bool) or not isinstance(given, numbers.Real):
        raise TypeError(f"max_drift must be a number or None, not {type(given).__name__}")
    distance = float(given)
    if not 0 <= distance <= 1:
        raise ValueError(f"max_drift is {distance}, but must be from 0 to 1, or None")
    if not has_baseline and distance != _DEFAULT_MAX_DRIFT:
        raise ValueError("max_drift needs a baseline to measure drift from")
    return distance


def _paths_or_whole_records(source: Source, split: str | None) -> tuple[list[Any], Any]:
    check_split(split)
    paths, records = paths_or_records(source)
    if split is not None and not paths:
        raise ValueError("split applies only to files; slice the list of records instead")
    return paths, records


def _names_or_records(source: Source, split: str | None = None) -> object:
    paths, records = _paths_or_whole_records(source, split)
    return encoded_paths(paths) if paths else records


def _call(
    function: Callable[[DecoderHandle, Any, tuple[bytes, ...]], _Result],
    decoder: DecoderHandle,
    records: Any,
    names: Iterable[str | bytes],
) -> _Result:
    """Calls the extension with the records as a list, a lone record, or Arrow's capsules."""
    listed = () if names is _NO_NAMES else tuple(encoded_names(names))
    if type(records) is list or type(records) is bytes:
        return function(decoder, records, listed)
    if isinstance(records, (str, os.PathLike)):
        raise TypeError(f"records must be bytes, not {records!r}; exampled.open() reads files")
    if isinstance(dtype := getattr(records, "dtype", None), np.dtype) and dtype.hasobject:
        return function(decoder, plain_records(records.tolist()), listed)
    try:
        if hasattr(records, "__arrow_c_array__"):
            return function(decoder, tuple(records.__arrow_c_array__()), listed)
        if hasattr(records, "__arrow_c_stream__"):
            return function(decoder, (records.__arrow_c_stream__(),), listed)
    except NotImplementedError:  # Arrow's rarer types, such as dictionaries, become objects.
        pass
    return function(decoder, plain_records(records), listed)
