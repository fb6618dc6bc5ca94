"""The text of `repr` for a batch, a dataset and a loader: a title, and a line for each output.

<exampled.Batch of 2 records
  age     int64 [2]
  clicks  int64 [2, None] ragged>
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

Shape = list[int | None]

_MOST_LINES = 20
_WIDEST_COLUMN = 40


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def describe_batch(batch: Mapping[str, Any]) -> str:
    """A batch may lack its members, as frameworks rebuild it as if it were any dictionary."""
    size, skipped = getattr(batch, "batch_size", None), getattr(batch, "skipped", None)
    title = "Batch" if size is None else f"Batch of {_counted(size, 'record')}"
    return _table(title + (f", with {len(skipped):,} skipped" if skipped else ""), batch, list)


def describe_dataset(files: Sequence[str], records: int | None, empty: Mapping[str, Any]) -> str:
    """`empty` is a batch of no records, in which each size that depends on the records is 0."""
    more = f" and {_counted(len(files) - 1, 'more file')}" if len(files) > 1 else ""
    part = "" if records is None else f"{_counted(records, 'record')} of "
    title = f"Dataset of {part}{_printable(files[0]) if files else 'no files'}{more}"
    return _table(title, empty, _shape_of_record)


def describe_mix(weights: Sequence[float], records: int, empty: Mapping[str, Any]) -> str:
    shares = ", ".join(f"{weight / sum(weights):.3g}" for weight in weights[:_MOST_LINES])
    more = ", ..." * (len(weights) > _MOST_LINES)
    title = f"Mix of {_counted(records, 'record')}, in the shares {shares}{more}"
    return _table(title, empty, _shape_of_record)


def describe_loader(batch_size: int, options: Mapping[str, Any], empty: Mapping[str, Any]) -> str:
    given = (f", {name}={value!r}" for name, value in options.items())
    title = f"Loader of batches of {batch_size:,}{''.join(given)}"
    return _table(title, empty, lambda shape: [batch_size, *_shape_of_record(shape)])


def _shape_of_record(shape_of_none: Shape) -> Shape:
    return [size or None for size in shape_of_none[1:]]


def _table(title: str, batch: Mapping[str, Any], reshape: Callable[[Shape], Shape]) -> str:
    sequences = getattr(batch, "sequences", None)
    entries = [(_printable(name), value) for name, value in batch.items()]
    if isinstance(sequences, Mapping):
        entries += [(f"sequences[{_printable(name)}]", value) for name, value in sequences.items()]
    shown = entries if len(entries) <= _MOST_LINES else entries[: _MOST_LINES - 1]
    width = min(max((len(name) for name, _ in shown), default=0), _WIDEST_COLUMN)
    lines = [f"{name:{width}}  {_describe(value, reshape)}" for name, value in shown]
    if len(shown) < len(entries):
        lines.append(f"and {len(entries) - len(shown):,} more")
    return "\n  ".join([f"<exampled.{title}", *lines]) + ">"


def _printable(name: object) -> str:
    """Names come from records and folders, so they may hold a terminal's escapes."""
    return name if isinstance(name, str) and name.isprintable() and name else repr(name)


def _describe(value: Any, reshape: Callable[[Shape], Shape]) -> str:
    try:
        values, shape, kind = _layout(value)
        dtype = "string" if values.dtype == object else str(values.dtype)
    except (AttributeError, TypeError, IndexError):  # The caller may put anything in a batch.
        return type(value).__name__
    device = f" on {values.device}" if getattr(values, "is_cpu", True) is False else ""
    return f"{dtype} {reshape(shape)}{kind}{device}"


def _layout(value: Any) -> tuple[Any, Shape, str]:
    """The array of a tensor's values, its shape, and its kind."""
    if hasattr(value, "nested_row_splits"):
        splits, values = value.nested_row_splits, value.flat_values
        return values, [len(splits[0]) - 1, *[None] * len(splits), *values.shape[1:]], " ragged"
    if hasattr(value, "dense_shape"):
        try:
            sizes = [None if size < 0 else size for size in value.dense_shape.tolist()]
        except (TypeError, RuntimeError):  # It is being traced, and has no values.
            sizes = [None] * len(value.dense_shape)
        return value.values, sizes, " sparse"
    return value, list(value.shape), ""
