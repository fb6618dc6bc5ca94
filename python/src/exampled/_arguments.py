"""The arguments that every interface takes: options, paths, records and their names."""

from __future__ import annotations

import operator
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, SupportsIndex

import numpy as np

if TYPE_CHECKING:
    from numpy.typing import NDArray

OnError = Literal["fail", "skip"]
Strings = Literal["binary", "utf8"]
Path = str | os.PathLike[str]

DEFAULT_MAX_ERRORS = 1000
DEFAULT_MAX_OUTPUT_BYTES = 1 << 30

RECORD_TYPES = (bytes, bytearray, memoryview)


def check_sequence(paths: Any) -> None:
    """Refuses the iterables that would seem to work as a list of paths."""
    kind = type(paths).__name__
    if isinstance(paths, Mapping):
        raise TypeError(
            f"paths must be a list, not a {kind}, whose values would be ignored; "
            "pass list(paths) for its keys, or list(paths.values())"
        )
    if isinstance(paths, (set, frozenset)):
        raise TypeError(
            f"paths must be a list, not a {kind}, whose order differs between processes; "
            "pass sorted(paths)"
        )


def encoded_paths(paths: Path | Iterable[Path]) -> tuple[bytes, ...]:
    check_sequence(paths)
    listed = [paths] if isinstance(paths, (str, bytes, os.PathLike)) else paths
    return tuple(map(os.fsencode, listed))


def plain_records(records: Any) -> Any:
    """Converts any container of records to a list. A lone record is returned as it is."""
    if isinstance(records, (str, os.PathLike)):
        raise TypeError(f"records must be bytes, not {records!r}; read_tfrecords() reads files")
    if hasattr(records, "readline"):  # Its lines would pass for records.
        raise TypeError("records must be bytes, not an open file; name files by their paths")
    # These methods are those of an eager tf.Tensor, an Arrow array and an Arrow scalar.
    for method in "numpy", "to_pylist", "as_py":
        if hasattr(records, method):
            records = getattr(records, method)()
    return (
        records if records is None or isinstance(records, (list, *RECORD_TYPES)) else list(records)
    )


def paths_or_records(source: Any) -> tuple[list[Any], Any]:
    """Returns (paths, None) if `source` names files, and ([], records) otherwise."""
    listed = [source] if isinstance(source, (str, os.PathLike)) else plain_records(source)
    if isinstance(listed, list) and listed and isinstance(listed[0], (str, os.PathLike)):
        check_sequence(source)
        return listed, None
    return [], listed


def encoded_names(names: Iterable[str | bytes]) -> list[bytes]:
    listed = [names] if isinstance(names, (str, bytes)) else names
    return [name.encode() if isinstance(name, str) else name for name in listed]


def check_split(split: object) -> None:
    if split is not None and not isinstance(split, str):
        raise TypeError(f'split must be one string, such as "train[:80%]", not {split!r}')


def integer(number: SupportsIndex, name: str, limit: int = 1 << 63) -> int:
    """Checks that the extension can take the number. Its own errors would not name the argument."""
    try:
        value = operator.index(number)
    except TypeError:
        raise TypeError(f"{name} must be an integer, not {number!r}") from None
    if not -(1 << 63) <= value < limit:
        raise ValueError(f"{name} is {value}, which does not fit in 64 bits")
    return value


def signed_seed(seed: int) -> int:
    """Reinterprets an unsigned 64-bit seed, such as PyTorch's, as the extension's signed one."""
    seed = integer(seed, "seed", limit=1 << 64)
    return seed - (1 << 64) if seed >> 63 == 1 else seed


def float_array(numbers: Sequence[float], name: str) -> NDArray[np.float64]:
    array = np.array(numbers)
    if array.ndim != 1 or array.dtype.kind not in "iuf":
        raise TypeError(f"{name} must be a list of numbers, not {numbers!r}")
    return array.astype(np.float64)
