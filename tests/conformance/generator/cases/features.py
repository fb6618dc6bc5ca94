"""The feature-dict level, as in tf.io.parse_example."""

from __future__ import annotations

from collections.abc import Iterator

from cases import ragged_features
from cases.samples import DTYPES, FILLER, OTHER_DTYPE, batch, filled, run_of
from corpus.model import Case
from corpus.specs import (
    features,
    fixed_len,
    fixed_len_sequence,
    ragged_feature,
    sparse_feature,
    var_len,
)
from corpus.tf_errors import BAD_PARTITION
from support.records import NO_KIND, example, floats, ints, strings


def cases() -> Iterator[Case]:
    yield from _plain_features()
    yield from _sparse_features()
    yield from _multi_index_sparse_features()
    yield from ragged_features.cases()
    yield from _mixtures()


def _plain_features() -> Iterator[Case]:
    for dtype in DTYPES:
        padded = fixed_len_sequence(dtype, [], allow_missing=True)
        rows = {
            "fixed-len": (batch(dtype, 4, 4), fixed_len(dtype, [2, 2])),
            "fixed-len-required": (batch(dtype, 1, None), fixed_len(dtype, [])),
            "fixed-len-scalar-default": (
                batch(dtype, None, 1),
                fixed_len(dtype, [], default_value=FILLER[dtype]),
            ),
            "fixed-len-flat-default": (
                batch(dtype, 6, None),
                fixed_len(dtype, [2, 3], default_value=run_of(dtype, 6, 90)),
            ),
            "var-len": (batch(dtype, 2, None, 0, 3), var_len(dtype)),
            "var-len-wrong-type": (batch(OTHER_DTYPE[dtype], 1), var_len(dtype)),
            "sequence-implicit-padding": (batch(dtype, 1, None, 3), padded),
            "sequence-given-padding": (
                batch(dtype, 1, 2),
                padded | {"default_value": FILLER[dtype]},
            ),
            "sequence-of-pairs": (batch(dtype, 4, 2), padded | {"shape": [2]}),
        }
        for name, (records, config) in rows.items():
            yield Case(f"{name}-{dtype}", records, features(x=config))

    defaults = {
        "scalar-for-one-element": fixed_len("int64", [1, 1], default_value=5),
        "list-for-scalar": fixed_len("int64", [], default_value=[5]),
        "nested": fixed_len("int64", [2, 2], default_value=[[1, 2], [3, 4]]),
        "nested-in-another-shape": fixed_len("int64", [3, 2], default_value=[[1, 2, 3], [4, 5, 6]]),
        "zero": fixed_len("int64", [], default_value=0),
        "float-zero": fixed_len("float", [], default_value=0.0),
        "negative-zero": fixed_len("float", [], default_value=-0.0),
        "empty-string": fixed_len("string", [], default_value=""),
        "binary": fixed_len("string", [], default_value={"b64": "/w=="}),
        "non-finite": fixed_len("float", [3], default_value=["NaN", "Infinity", "-Infinity"]),
        "integer-for-float": fixed_len("float", [], default_value=2),
        "empty-for-zero-size": fixed_len("int64", [0], default_value=[]),
    }
    for name, config in defaults.items():
        yield Case(f"fixed-len-default-{name}", [example()], features(x=config))
    pairs = features(x=fixed_len_sequence("int64", [2], allow_missing=True, default_value=[9]))
    yield Case("fixed-len-wrong-count", batch("int64", 2, 3), features(x=fixed_len("int64", [2])))
    yield Case("sequence-padding-in-a-list", batch("int64", 2, 4), pairs)
    yield Case("sequence-not-a-multiple", batch("int64", 2, 3), pairs)
    yield Case("sequence-scalar-input", batch("int64", 4)[0], pairs)


def _sparse_features() -> Iterator[Case]:
    config = sparse_feature("i", "v", "float", 10)
    spec, presorted = features(s=config), features(s=config | {"already_sorted": True})
    ordered = example(i=ints(1, 4), v=floats(0.5, 1.5))
    shuffled = example(i=ints(9, 0, 3), v=floats(1, 2, 3))
    repeated = example(i=ints(3, 1, 3), v=floats(1, 2, 3))
    long = example(i=ints(*(i * 37 % 100 for i in range(100))), v=filled("float", 100))
    rows: dict[str, list[bytes] | bytes] = {
        "ordered": [ordered, ordered],
        "shuffled": [shuffled, example(), ordered, shuffled],
        "repeated-index": [repeated],
        "absent-forms": [example(), example(i=ints(), v=NO_KIND), example(v=floats())],
        "empty-batch": [],
        "scalar-input": shuffled,
        "more-indices": [ordered, example(i=ints(1, 2), v=floats(1))],
        "more-values": [example(i=ints(1), v=floats(1, 2))],
    }
    for name, records in rows.items():
        yield Case(f"sparse-{name}", records, spec)
        yield Case(f"sparse-{name}-already-sorted", records, presorted)
    yield Case("sparse-long-row", [long, long], features(s=config | {"size": 100}))
    yield Case("sparse-indices-missing", [example(v=floats(1))], spec)
    yield Case("sparse-values-missing", [example(i=ints(1))], spec)
    yield Case("sparse-indices-of-wrong-type", [ordered, example(i=floats(1), v=floats(1))], spec)
    yield Case("sparse-values-of-wrong-type", [example(i=ints(1), v=ints(1))], spec)
    for dtype in ("int64", "string"):
        record = example(i=ints(2**40, 0, 7), v=filled(dtype, 3))
        yield Case(
            f"sparse-{dtype}", [record], features(s=config | {"dtype": dtype, "size": 2**41})
        )
    yield Case("sparse-named-as-its-value-key", [shuffled], features(v=config))
    yield Case(
        "sparse-index-is-also-value", [shuffled], features(s=sparse_feature("i", "i", "int64", 10))
    )
    yield Case(
        "sparse-keys-also-var-len",
        [shuffled],
        features(s=config, i=var_len("int64"), v=var_len("float")),
    )
    shared = example(i=ints(2, 1), v=floats(1, 2), w=strings("a", "b"))
    yield Case(
        "sparse-shared-index", [shared], features(s=config, t=sparse_feature("i", "w", "string", 3))
    )

    unchecked = {
        "index-at-size": [example(i=ints(10, 2), v=floats(1, 2))],
        "index-negative": [example(i=ints(2, -1), v=floats(1, 2))],
        "counts-cancel-out": [
            example(i=ints(3, 1), v=floats(1)),
            example(i=ints(2), v=floats(2, 3)),
        ],
    }
    for name, records in unchecked.items():
        yield Case(f"unchecked-sparse-{name}", records, spec, may_refuse=BAD_PARTITION)


def _multi_index_sparse_features() -> Iterator[Case]:
    config = sparse_feature(["row", "col"], "v", "int64", [4, 6])
    record = example(
        row=ints(3, 0, 3, 1), col=ints(5, 2, 0, 2), v=ints(1, 2, 3, 4), z=ints(0, 1, 1, 0)
    )
    configs = {
        "two": config,
        "two-already-sorted": config | {"already_sorted": True},
        "two-in-other-order": config | {"index_key": ["col", "row"], "size": [6, 4]},
        "three": config | {"index_key": ["z", "row", "col"], "size": [2, 4, 6]},
        "one-in-a-list": config | {"index_key": ["z"], "size": [2], "already_sorted": True},
        "huge-sizes": config | {"size": [2**40, 2**40]},
    }
    for name, variant in configs.items():
        yield Case(f"sparse-indices-{name}", [record, example(), record], features(s=variant))
    uneven = example(row=ints(1, 2), col=ints(1), v=ints(1, 2))
    yield Case("sparse-indices-two-scalar-input", record, features(s=config))
    yield Case("sparse-indices-two-empty-batch", [], features(s=config))
    yield Case("sparse-indices-two-of-unequal-length", [uneven], features(s=config))


def _mixtures() -> Iterator[Case]:
    spec = features(
        label=fixed_len("int64", [], default_value=-1),
        words=var_len("string"),
        history=fixed_len_sequence("float", [2], allow_missing=True),
        weights=sparse_feature("slot", "weight", "float", 50),
        clicks=ragged_feature("int64", value_key="click_ids"),
    )
    first = example(
        label=ints(1), words=strings("a", "b"), slot=ints(40, 2), weight=floats(0.1, 0.2)
    )
    second = example(history=floats(1, 2, 3, 4), click_ids=ints(7, 8, 9), unused=strings("u"))
    yield Case("every-kind", [first, second, first + second], spec)
    yield Case("every-kind-named", [first, second], spec, ["a", "b"])
    yield Case("every-kind-scalar-input", first + second, spec)
    yield Case("every-kind-empty-batch", [], spec)
    yield Case("every-kind-empty-records", [b"", b""], spec)
    yield Case("every-kind-malformed", [first, second[:-2]], spec)
