"""Batches of SequenceExample, as in tf.io.parse_sequence_example."""

from __future__ import annotations

from collections.abc import Iterator

from cases.partitions import PARTITION_KINDS, encode_partition
from cases.samples import DTYPES, EDGES, OTHER_DTYPE, filled, run_of
from cases.wire import GARBAGE, float_list, int_list
from corpus.model import Case
from corpus.specs import (
    fixed_len,
    fixed_len_sequence,
    partition,
    ragged_feature,
    sequence,
    uniform,
    var_len,
)
from support.records import (
    NO_KIND,
    entry,
    example,
    feature,
    float32,
    floats,
    ints,
    packed_ints,
    sequence_example,
    steps,
    strings,
)
from support.wire import delimited, fixed32_field, varint_field


def cases() -> Iterator[Case]:
    yield from _context()
    yield from _dense_lists()
    yield from _sparse_and_ragged_lists()
    yield from _partitioned_lists()
    yield from _whole_records()
    yield from _encodings()


def _context_of(value: bytes) -> bytes:
    return sequence_example({"c": value})


def _list_of(dtype: str, *counts: int) -> bytes:
    """A record whose feature list "x" has steps with these numbers of values."""
    return sequence_example(x=steps(*(filled(dtype, n, 10 * i + 1) for i, n in enumerate(counts))))


def _context() -> Iterator[Case]:
    for dtype in DTYPES:
        full = _context_of(filled(dtype, 2))
        absent = [b"", full, _context_of(NO_KIND), _context_of(filled(dtype, 0))]
        optional = fixed_len(dtype, [2], default_value=run_of(dtype, 2, 90))
        yield Case(f"context-dense-{dtype}", [full, b"", full], sequence({"c": optional}))
        yield Case(f"context-sparse-{dtype}", absent, sequence({"c": var_len(dtype)}))
        yield Case(f"context-ragged-{dtype}", absent, sequence({"c": ragged_feature(dtype)}))
    full, required = _context_of(ints(1, 2)), fixed_len("int64", [2])
    optional = required | {"default_value": [8, 9]}
    split = ragged_feature("int64", partition("RowLengths", "p"), value_key="v", validate=True)
    rows = {
        "scalar": ([_context_of(ints(5))], fixed_len("int64", [])),
        "matrix": ([_context_of(ints(1, 2, 3, 4))], fixed_len("int64", [2, 2])),
        "zero-size": ([_context_of(ints())], fixed_len("int64", [0])),
        "default-in-every-record": ([b"", b""], optional),
        "default-empty-batch": ([], optional),
        "required-missing-in-one": ([full, b""], required),
        "required-missing-in-all": ([b"", b""], required),
        "no-kind-does-not-take-default": ([full, _context_of(NO_KIND)], optional),
        "no-kind-required": ([full, _context_of(NO_KIND)], required),
        "empty-list": ([_context_of(ints())], optional),
        "too-few": ([full, _context_of(ints(1))], required),
        "too-many": ([full, _context_of(ints(1, 2, 3))], optional),
        "wrong-type": ([full, _context_of(floats(1, 2))], required),
        "wrong-type-empty-list": ([_context_of(floats())], var_len("int64")),
        "partitioned": ([sequence_example({"v": ints(1, 2, 3), "p": ints(1, 2)}), b""], split),
        "badly-partitioned": ([sequence_example({"v": ints(1, 2, 3), "p": ints(1)})], split),
    }
    for name, (records, config) in rows.items():
        yield Case(f"context-{name}", records, sequence({"c": config}))


def _dense_lists() -> Iterator[Case]:
    for dtype in DTYPES:
        scalars, pairs = fixed_len_sequence(dtype, []), fixed_len_sequence(dtype, [2])
        edges = sequence_example(x=steps(*(feature(dtype, [value]) for value in EDGES[dtype])))
        rows = {
            "scalars": ([_list_of(dtype, 1), _list_of(dtype, 1, 1, 1)], scalars),
            "pairs": ([_list_of(dtype, 2, 2), _list_of(dtype), _list_of(dtype, 2)], pairs),
            "allow-missing": ([b"", _list_of(dtype, 2)], pairs | {"allow_missing": True}),
            "wrong-type": ([_list_of(dtype, 1), _list_of(OTHER_DTYPE[dtype], 1)], scalars),
            "edge-values": ([edges], scalars),
        }
        for name, (records, config) in rows.items():
            yield Case(f"dense-list-{dtype}-{name}", records, sequence(x=config))
    pairs, good = fixed_len_sequence("int64", [2]), _list_of("int64", 2)
    lenient = pairs | {"allow_missing": True}
    rows = {
        "matrices": ([_list_of("int64", 6, 6), _list_of("int64", 6)], pairs | {"shape": [2, 3]}),
        "required-missing": ([good, b""], pairs),
        "required-without-steps": ([_list_of("int64")], pairs),
        "missing-in-all": ([b"", b""], lenient),
        "empty-batch": ([], pairs),
        "step-too-short": ([good, _list_of("int64", 2, 1)], pairs),
        "step-of-two-strides": ([_list_of("int64", 4)], pairs),
        "step-sizes-do-not-cancel": ([_list_of("int64", 3, 1)], pairs),
        "step-is-empty-list": ([_list_of("int64", 2, 0)], lenient),
        "step-has-no-kind": ([sequence_example(x=steps(ints(1, 2), NO_KIND))], lenient),
        "later-step-of-wrong-type": ([sequence_example(x=steps(ints(1, 2), floats(1, 2)))], pairs),
    }
    for name, (records, config) in rows.items():
        yield Case(f"dense-list-{name}", records, sequence(x=config))


def _sparse_and_ragged_lists() -> Iterator[Case]:
    batches = {
        "absent-forms": [
            b"",
            _list_of("int64"),
            sequence_example(x=steps(NO_KIND, ints(1), ints())),
        ],
        "trailing-empty-steps": [_list_of("int64", 1, 0, 0, 0), _list_of("int64", 2)],
        "only-empty-steps": [_list_of("int64", 0, 0)],
        "missing-in-all": [b"", b""],
        "empty-batch": [],
        "wrong-type": [_list_of("int64", 1), _list_of("string", 1)],
        "wrong-type-empty-step": [_list_of("float", 0)],
    }
    for kind, config in (("sparse", var_len), ("ragged", ragged_feature)):
        for dtype in DTYPES:
            records = [_list_of(dtype, 2, 0, 1), _list_of(dtype, 3)]
            yield Case(f"{kind}-list-{dtype}", records, sequence(x=config(dtype)))
        for name, records in batches.items():
            yield Case(f"{kind}-list-{name}", records, sequence(x=config("int64")))
    alias = ragged_feature("int64", value_key="x", row_splits_dtype="int64")
    yield Case("ragged-list-value-key-int64-splits", [_list_of("int64", 1, 2)], sequence(y=alias))


def _partitioned_lists() -> Iterator[Case]:
    def record(kind: str, *rows: list[int]) -> bytes:
        return sequence_example(
            x=steps(*(filled("int64", sum(lengths)) for lengths in rows)),
            p=steps(*(ints(*encode_partition(kind, lengths)) for lengths in rows)),
        )

    for kind, label in PARTITION_KINDS.items():
        spec = sequence(x=ragged_feature("int64", partition(kind, "p"), validate=True))
        records = [record(kind, [2, 1], [], [0, 1]), b"", record(kind, [3])]
        yield Case(f"ragged-list-{label}", records, spec)
    spec = sequence(x=ragged_feature("int64", partition("RowLengths", "p"), validate=True))
    misaligned = sequence_example(x=steps(ints(1), ints(2)), p=steps(ints(1, 1)))
    yield Case("ragged-list-step-counts-differ", [misaligned], spec)
    yield Case(
        "ragged-list-bad-lengths", [sequence_example(x=steps(ints(1)), p=steps(ints(2)))], spec
    )
    pairs = sequence(x=ragged_feature("int64", uniform(2)))
    yield Case("ragged-list-uniform", [_list_of("int64", 4, 0), _list_of("int64", 2)], pairs)
    yield Case("ragged-list-uniform-remainder", [_list_of("int64", 2, 3)], pairs)


def _whole_records() -> Iterator[Case]:
    spec = sequence(
        {"id": fixed_len("int64", []), "tags": var_len("string")},
        score=fixed_len_sequence("float", []),
        box=fixed_len_sequence("int64", [2], allow_missing=True),
        words=var_len("string"),
        ids=ragged_feature("int64"),
    )
    first = sequence_example(
        {"id": ints(1), "tags": strings("a", "b")},
        score=steps(floats(0.5), floats(0.25)),
        words=steps(strings("p"), strings("q", "r")),
        unused=steps(ints(1), floats(2)),
    )
    second = sequence_example(
        {"id": ints(2)}, score=steps(), box=steps(ints(1, 2)), ids=steps(ints(3))
    )
    yield Case("every-kind", [first, second], spec)
    yield Case("every-kind-named", [first, second], spec, ["a", "b"])
    yield Case("every-kind-batch-32", [first, second] * 16, spec)
    both = sequence({"x": var_len("int64")}, x=var_len("float"))
    records = [sequence_example({"x": ints(1)}, x=steps(floats(2))), example(x=ints(3, 4))]
    yield Case("context-and-lists-have-separate-keys", records, both)
    scalars = sequence(x=fixed_len_sequence("int64", []))
    yield Case("context-key-is-not-a-list", [example(x=ints(1))], scalars)
    good, wrong = _list_of("int64", 1), _list_of("float", 1)
    yield Case("lowest-of-like-bad-records", [good, wrong, wrong], scalars)
    yield Case("lowest-of-unlike-bad-records", [good, b"", wrong], scalars)


def _encodings() -> Iterator[Case]:
    spec = sequence({"c": var_len("int64")}, x=ragged_feature("int64"))
    head, tail, junk = _context_of(ints(5)), _list_of("int64", 2, 1), varint_field(7, 1)
    key, one, two = delimited(1, b"x"), delimited(2, steps(ints(1))), delimited(2, steps(ints(2)))

    def with_steps(*features: bytes) -> bytes:
        return sequence_example(x=steps(*features))

    records = {
        "lists-before-context": tail + head,
        "concatenated-last-list-wins": head + tail + _context_of(ints(6)) + _list_of("int64", 3),
        "last-context-value-has-no-kind": head + _context_of(NO_KIND),
        "unpacked": with_steps(int_list(varint_field(1, 4), varint_field(1, -5))),
        "empty-packed-chunk": with_steps(int_list(packed_ints()), ints(1)),
        "two-packed-chunks": with_steps(int_list(packed_ints(1), packed_ints(2)), ints(3)),
        "two-packed-chunks-in-context": _context_of(int_list(packed_ints(1), packed_ints(2))),
        "lists-in-one-step-merge": with_steps(ints(1) + ints(2), ints(3)),
        "two-kinds-in-one-step": with_steps(floats(1) + ints(2)),
        "value-before-key": delimited(2, delimited(1, one + key)),
        "entry-without-value": delimited(2, delimited(1, key)),
        "two-values-in-one-entry-merge": delimited(2, delimited(1, key + one + two)),
        "unknown-field-in-record": junk + head + junk + tail,
        "unknown-field-in-feature-lists": delimited(2, junk + entry("x", steps(ints(1)))),
        "unknown-field-in-feature-list": sequence_example(x=steps(ints(1)) + junk + steps(ints(2))),
        "unknown-field-in-step": with_steps(junk + ints(1), junk),
        "unread-garbage": sequence_example({"y": GARBAGE}, y=GARBAGE, x=steps(ints(1))),
        "malformed-cut": (head + tail)[:-1],
        "malformed-cut-between-entries": delimited(2, entry("x", steps(ints(1))), excess=9),
        "malformed-feature-lists": head + delimited(2, GARBAGE),
        "malformed-feature-list": sequence_example(x=GARBAGE),
        "malformed-step-length": sequence_example(x=delimited(1, ints(1), excess=1)),
        "malformed-step": with_steps(ints(1), int_list(delimited(1, b"\x80"))),
        "malformed-context-value": _context_of(int_list(delimited(1, b"\x80"))),
    }
    for name, record in records.items():
        yield Case(f"wire-{name}", [head + tail, record], spec)
    spec = sequence(x=var_len("float"))
    yield Case(
        "wire-unpacked-floats", [with_steps(float_list(fixed32_field(1, float32(1.5))))], spec
    )
    yield Case("wire-malformed-floats", [with_steps(float_list(delimited(1, b"abcde")))], spec)
    yield Case("wire-malformed-context-unrequested", [delimited(1, GARBAGE)], spec)
