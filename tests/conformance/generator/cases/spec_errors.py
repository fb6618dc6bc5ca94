"""Requests that are wrong whatever their records hold."""

from __future__ import annotations

from collections.abc import Iterator

from corpus.model import Case, Json
from corpus.specs import (
    combine,
    dense,
    features,
    fixed_len,
    fixed_len_sequence,
    partition,
    ragged,
    ragged_feature,
    sequence,
    sparse,
    sparse_feature,
    uniform,
    var_len,
)
from corpus.tf_errors import BAD_SPEC
from support.records import example, ints, sequence_example, steps

RECORDS = [example(x=ints(1, 2), i=ints(0, 1), j=ints(0, 1), y=ints(3))]
SEQUENCES = [sequence_example({"c": ints(1)}, x=steps(ints()))]
PAIR, LIST, ROWS = dense("x", "int64", [2]), sparse("x", "int64"), ragged("x", "int64")


def cases() -> Iterator[Case]:
    for name, spec in (_op_specs() | _feature_specs()).items():
        yield Case(name, RECORDS, spec)
    for name, spec in _sequence_specs().items():
        yield Case(f"sequence-{name}", SEQUENCES, spec)
    yield Case("checked-for-empty-batch", [], dense("x", "int64", [2], [1]))
    yield Case("checked-before-records", [b"\x0f"], dense("x", "int64", [2], [1]))
    yield Case("op-form-without-keys", RECORDS, {}, may_refuse=BAD_SPEC)
    yield from _specs_that_break_tensorflow()
    yield from _names()


def _op_specs() -> dict[str, Json]:
    return {
        "default-too-short": dense("x", "int64", [2], [1]),
        "default-too-long": dense("x", "int64", [2], [1, 2, 3]),
        "default-two-values-for-scalar": dense("y", "int64", [], [1, 2]),
        "default-for-zero-size": dense("x", "int64", [0], [1]),
        "default-fraction-for-int64": dense("y", "int64", [], [1.5]),
        "default-above-int64": dense("y", "int64", [], [2**63]),
        "default-text-for-int64": dense("y", "int64", [], ["one"]),
        "default-text-for-float": dense("z", "float", [], ["one"]),
        "default-number-for-string": dense("z", "string", [], [1]),
        "padding-absent": dense("x", "int64", [-1]),
        "padding-empty": dense("x", "int64", [-1], []),
        "padding-of-stride-size": dense("x", "int64", [-1, 2], [0, 0]),
        "unknown-inner-dimension": dense("x", "int64", [2, -1], [0]),
        "two-unknown-dimensions": dense("x", "int64", [-1, -1], [0]),
        "dimension-below-minus-one": dense("x", "int64", [-2]),
        "element-count-overflows": dense("x", "int64", [2**40, 2**40]),
        "dense-type-int32": dense("x", "int32", [2]),
        "dense-type-double": dense("x", "double", [2]),
        "sparse-type-bool": sparse("x", "bool"),
        "sparse-type-unheard-of": sparse("x", "text"),
        "ragged-type-int32": ragged("x", "int32"),
        "ragged-split-type-float": ragged("x", "int64", "float"),
        "more-dense-keys-than-types": PAIR | {"dense_keys": ["x", "y"]},
        "more-dense-types-than-keys": combine(PAIR, PAIR) | {"dense_keys": ["x"]},
        "more-sparse-keys-than-types": LIST | {"sparse_keys": ["x", "y"]},
        "more-sparse-types-than-keys": LIST | {"sparse_types": ["int64", "int64"]},
        "more-ragged-keys-than-types": ROWS | {"ragged_keys": ["x", "y"]},
        "more-split-types-than-keys": ROWS | {"ragged_split_types": ["int64", "int64"]},
    }


def _feature_specs() -> dict[str, Json]:
    indexed = sparse_feature("i", "x", "int64", 5)
    lengths = ragged_feature("int64", partition("RowLengths", "i"))
    wide_lengths = lengths | {"row_splits_dtype": "int64"}
    padded = fixed_len_sequence("int64", [2], allow_missing=True)
    return {
        "no-features": features(),
        "fixed-len-unknown-first-dimension": features(x=fixed_len("int64", [-1])),
        "fixed-len-unknown-inner-dimension": features(x=fixed_len("int64", [2, -1])),
        "fixed-len-default-not-broadcast": features(x=fixed_len("int64", [2], default_value=0)),
        "fixed-len-default-empty": features(x=fixed_len("int64", [2], default_value=[])),
        "fixed-len-default-of-wrong-type": features(y=fixed_len("int64", [], default_value="a")),
        "fixed-len-int32": features(x=fixed_len("int32", [2])),
        "var-len-double": features(x=var_len("double")),
        "sequence-feature-needs-allow-missing": features(x=fixed_len_sequence("int64", [])),
        "sequence-feature-two-padding-values": features(x=padded | {"default_value": [0, 0]}),
        "sequence-feature-unknown-dimension": features(x=padded | {"shape": [-1]}),
        "sparse-feature-empty-index-key": features(s=indexed | {"index_key": ""}),
        "sparse-feature-no-index-keys": features(s=indexed | {"index_key": [], "size": []}),
        "sparse-feature-empty-value-key": features(s=indexed | {"value_key": ""}),
        "sparse-feature-one-key-with-size-list": features(s=indexed | {"size": [5]}),
        "sparse-feature-key-list-with-one-size": features(s=indexed | {"index_key": ["i"]}),
        "sparse-feature-too-few-sizes": features(
            s=indexed | {"index_key": ["i", "j"], "size": [5]}
        ),
        "sparse-feature-index-read-as-float": features(s=indexed, i=var_len("float")),
        "key-read-as-dense-and-sparse": features(s=indexed, x=fixed_len("int64", [2])),
        "key-read-as-dense-and-ragged": features(x=lengths, i=fixed_len("int64", [2])),
        "key-read-as-sparse-and-ragged": features(x=lengths, i=var_len("int64")),
        "ragged-key-with-two-value-types": features(x=lengths, i=ragged_feature("float")),
        "ragged-key-with-two-split-types": features(x=lengths, j=wide_lengths),
        "ragged-empty-value-key": features(x=ragged_feature("int64", value_key="")),
        "ragged-int32-values": features(x=ragged_feature("int32")),
        "ragged-float-splits": features(x=ragged_feature("int64", row_splits_dtype="float")),
        "ragged-uniform-length-zero": features(x=ragged_feature("int64", uniform(0))),
        "ragged-uniform-length-negative": features(x=ragged_feature("int64", uniform(-1))),
    }


def _sequence_specs() -> dict[str, Json]:
    indexed = sparse_feature("i", "x", "int64", 5)
    return {
        "no-features": sequence(),
        "sparse-feature-in-context": sequence({"s": indexed}),
        "sparse-feature-in-lists": sequence(s=indexed),
        "list-feature-in-context": sequence(
            {"c": fixed_len_sequence("int64", [], allow_missing=True)}
        ),
        "fixed-len-in-lists": sequence(x=fixed_len("int64", [])),
        "list-with-default": sequence(x=fixed_len_sequence("int64", [], default_value=1)),
        "list-with-unknown-dimension": sequence(x=fixed_len_sequence("int64", [-1])),
        "context-default-too-long": sequence({"c": fixed_len("int64", [], default_value=[1, 2])}),
    }


def _specs_that_break_tensorflow() -> Iterator[Case]:
    bystander = dense("y", "int64", [], [-1])
    zero_stride = features(x=fixed_len_sequence("int64", [0], allow_missing=True))
    rows = {
        "key-twice-in-dense": (RECORDS, combine(bystander, bystander)),
        "key-twice-in-sparse": (RECORDS, combine(LIST, LIST, bystander)),
        "key-twice-in-ragged": (RECORDS, combine(ROWS, ROWS)),
        "key-in-dense-and-sparse": (RECORDS, combine(dense("x", "int64", [2], [0, 0]), LIST)),
        "key-in-sparse-and-ragged": (RECORDS, combine(LIST, ROWS)),
        "stride-zero": (RECORDS, dense("x", "int64", [-1, 0], [0])),
        "sequence-feature-stride-zero": (RECORDS, zero_stride),
        "sequence-list-step-size-zero": (SEQUENCES, sequence(x=fixed_len_sequence("int64", [0]))),
    }
    for name, (records, spec) in rows.items():
        yield Case(name, records, spec, spec_breaks_tf=True)


def _names() -> Iterator[Case]:
    yield Case("names-too-few", RECORDS * 3, LIST, ["a", "b"])
    yield Case("names-too-many", RECORDS, LIST, ["a", "b"])
    yield Case("names-for-empty-batch", [], LIST, ["a"])
    yield Case("names-list-for-scalar-input", RECORDS[0], LIST, ["a"])
    yield Case("names-checked-before-records", [b"\x0f"], LIST, ["a", "b"])
    yield Case("names-too-many-for-features", RECORDS, features(x=var_len("int64")), ["a", "b"])
    yield Case("names-too-many-for-sequence", SEQUENCES, sequence(x=var_len("int64")), ["a", "b"])
