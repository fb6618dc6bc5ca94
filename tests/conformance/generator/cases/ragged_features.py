"""RaggedFeature and its partitions (part of the features group)."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from cases.partitions import PARTITION_KINDS, encode_partition
from cases.samples import DTYPES, batch, filled
from corpus.model import Case, Json
from corpus.specs import features, partition, ragged_feature, uniform
from corpus.tf_errors import BAD_PARTITION
from support.records import example, floats, ints

# Ways to partition three values wrongly.
BAD_PARTITIONS: dict[str, dict[str, list[int]]] = {
    "RowSplits": {"short": [0, 2], "long": [0, 5], "falling": [0, 2, 1, 3], "absent": []},
    "RowLengths": {"short": [1, 1], "long": [5], "negative": [4, -1], "absent": []},
    "RowStarts": {"not-from-zero": [1], "long": [0, 5], "falling": [0, 2, 1]},
    "RowLimits": {"short": [2], "long": [5], "falling": [2, 1, 3], "negative": [-1, 3]},
    "ValueRowIds": {"short": [0, 0], "long": [0] * 4, "falling": [1, 0, 0], "negative": [-1, 0, 0]},
}


def cases() -> Iterator[Case]:
    yield from _unpartitioned()
    for kind, label in PARTITION_KINDS.items():
        yield from _one_partition(kind, f"ragged-{label}")
    yield from _uniform()
    yield from _nested()
    yield from _holes_in_validation()


def _spec(*partitions: Json, dtype: str = "int64", **options: Any) -> Json:
    return features(x=ragged_feature(dtype, *partitions, **options))


def _record(kind: str, *lengths: int, dtype: str = "int64", width: int = 1) -> bytes:
    return example(x=filled(dtype, sum(lengths) * width), p=ints(*encode_partition(kind, lengths)))


def _unpartitioned() -> Iterator[Case]:
    for dtype in DTYPES:
        yield Case(f"ragged-plain-{dtype}", batch(dtype, 2, None, 1), _spec(dtype=dtype))
    records, alias = batch("int64", 2, 0, 1), ragged_feature("int64", value_key="x")
    yield Case("ragged-int64-splits", records, _spec(row_splits_dtype="int64"))
    yield Case("ragged-value-key", records, features(renamed=alias))
    yield Case("ragged-value-key-wrong-type", batch("float", 0, 1), features(renamed=alias))
    yield Case("ragged-value-key-shared", records, features(a=alias, b=alias))
    yield Case("ragged-plain-scalar-input", records[0], _spec())
    swapped = features(x=ragged_feature("int64", value_key="y"), y=alias)
    yield Case("ragged-value-keys-swapped", [example(x=ints(1), y=ints(2, 3))], swapped)


def _one_partition(kind: str, name: str) -> Iterator[Case]:
    part = partition(kind, "p")
    plain, checked = _spec(part), _spec(part, validate=True)
    records = [_record(kind, 2, 1), _record(kind, 3), _record(kind, 1, 1, 2)]
    gaps = [_record(kind, 0, 2, 0, 1), _record(kind, 1, 0, 0), _record(kind), _record(kind, 1)]
    wide = _spec(part, dtype="string", row_splits_dtype="int64")
    yield Case(name, records, plain)
    yield Case(f"{name}-validated", records, checked)
    yield Case(f"{name}-int64-splits", [_record(kind, 1, 2, dtype="string")] * 2, wide)
    yield Case(f"{name}-empty-rows", gaps, checked)
    yield Case(f"{name}-missing-in-one-record", [records[0], example(), records[1]], checked)
    yield Case(f"{name}-missing-in-all-records", [example(), example()], checked)
    yield Case(f"{name}-empty-batch", [], checked)
    yield Case(f"{name}-scalar-input", _record(kind, 2, 0, 1), checked)
    yield Case(f"{name}-scalar-input-missing", example(), checked)
    yield Case(f"{name}-wrong-type", [example(x=ints(1), p=floats(1))], plain)
    yield Case(f"{name}-of-pairs", [_record(kind, 2, 1, width=2)] * 2, _spec(part, uniform(2)))
    yield Case(
        f"{name}-in-pairs",
        [_record(kind, 2, 1), _record(kind, 1, 0, 2, 1)],
        _spec(uniform(2), part),
    )
    for flaw, numbers in BAD_PARTITIONS[kind].items():
        record = example(x=ints(7, 8, 9), p=ints(*numbers))
        yield Case(f"{name}-{flaw}", [record], checked)
        yield Case(f"{name}-{flaw}-scalar-input", record, checked)
        if flaw == "long" and kind == "ValueRowIds":
            yield Case(f"{name}-{flaw}-without-validate", [record], plain)
        elif flaw == "long":
            yield Case(f"unchecked-{name}-{flaw}", [record], plain, may_refuse=BAD_PARTITION)


def _uniform() -> Iterator[Case]:
    lengths = partition("RowLengths", "p")
    yield Case("ragged-uniform", batch("int64", 4, None, 2), _spec(uniform(2)))
    yield Case("ragged-uniform-length-1", batch("int64", 2, 1), _spec(uniform(1)))
    yield Case("ragged-uniform-twice", batch("int64", 12, 6), _spec(uniform(3), uniform(2)))
    yield Case("ragged-uniform-empty-batch", [], _spec(uniform(2)))
    yield Case("ragged-uniform-scalar-input", batch("int64", 6)[0], _spec(uniform(3), uniform(2)))
    yield Case("ragged-uniform-scalar-input-missing", example(), _spec(uniform(3)))
    yield Case("ragged-uniform-remainder", batch("int64", 2, 3), _spec(uniform(2)))
    yield Case("ragged-uniform-remainder-scalar-input", batch("int64", 3)[0], _spec(uniform(2)))
    in_pairs = _spec(uniform(2), lengths, validate=True)
    yield Case("ragged-uniform-outer-scalar-input", _record("RowLengths", 1, 0, 2, 1), in_pairs)
    yield Case("ragged-uniform-outer-remainder", [_record("RowLengths", 1, 1, 1)], in_pairs)


def _nested() -> Iterator[Case]:
    kinds = list(PARTITION_KINDS)
    for outer, inner in zip(kinds, kinds[1:] + kinds[:1], strict=True):
        spec = _spec(partition(outer, "q"), partition(inner, "p"), validate=True)
        first = _record(inner, 2, 0, 1) + example(q=ints(*encode_partition(outer, [1, 0, 2])))
        second = _record(inner, 1, 3) + example(q=ints(*encode_partition(outer, [2])))
        name = f"ragged-{PARTITION_KINDS[outer]}-of-{PARTITION_KINDS[inner]}"
        yield Case(name, [first, example(), second], spec)
        yield Case(f"{name}-scalar-input", first, spec)
    outer_part, inner_part = partition("RowLengths", "q"), partition("RowLengths", "p")
    record = _record("RowLengths", 1, 0, 2, 1, width=3) + example(q=ints(0, 2))
    deep = _spec(outer_part, uniform(2), inner_part, uniform(3), validate=True)
    yield Case("ragged-four-partitions", [record, record], deep)
    miscounted = _record("RowLengths", 1, 2) + example(q=ints(3))
    yield Case(
        "ragged-outer-counts-rows", [miscounted], _spec(outer_part, inner_part, validate=True)
    )
    sharing = features(
        x=ragged_feature("int64", inner_part),
        y=ragged_feature("float", inner_part),
        p=ragged_feature("int64"),
    )
    yield Case(
        "ragged-shared-partition",
        [_record("RowLengths", 2, 1) + example(y=floats(1, 2, 3))],
        sharing,
    )


def _holes_in_validation() -> Iterator[Case]:
    """Bad partitions that get past validate=true."""
    rows = {
        "row-lengths-cancel-out": ("RowLengths", [([1, 2], [3]), ([3, 4], [1])]),
        "row-lengths-wrap-at-32-bits": ("RowLengths", [([1, 2], [2**32 + 2])]),
        "row-splits-first-is-ignored": ("RowSplits", [([1, 2, 3], [1, 3])]),
        "row-starts-later-record-not-from-zero": ("RowStarts", [([1], [0]), ([2, 3], [1])]),
    }
    for name, (kind, contents) in rows.items():
        records = [example(x=ints(*flat), p=ints(*numbers)) for flat, numbers in contents]
        spec = _spec(partition(kind, "p"), validate=True)
        yield Case(f"unchecked-ragged-{name}", records, spec, may_refuse=BAD_PARTITION)
    spec = _spec(uniform(2), validate=True)
    yield Case(
        "unchecked-ragged-uniform-cancel-out", batch("int64", 3, 1), spec, may_refuse=BAD_PARTITION
    )
    spec = _spec(partition("RowSplits", "p"), validate=True)
    yield Case(
        "ragged-row-splits-not-from-zero-scalar-input", example(x=ints(1, 2), p=ints(1, 2)), spec
    )
