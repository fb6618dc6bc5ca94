"""Fixed-shape dense outputs."""

from __future__ import annotations

import math
from collections.abc import Iterator

from cases.samples import DTYPES, EDGES, FILLER, OTHER_DTYPE, batch, filled, run_of
from corpus import values
from corpus.model import Case
from corpus.specs import combine, dense, sparse
from support.records import NO_KIND, entry, example, example_of, feature, floats, ints, strings


def cases() -> Iterator[Case]:
    for dtype in DTYPES:
        yield from _for_dtype(dtype)
    yield from _shapes()
    yield from _keys()
    yield from _several_bad_records()


def _for_dtype(dtype: str) -> Iterator[Case]:
    required, optional = dense("x", dtype, [2]), dense("x", dtype, [2], run_of(dtype, 2, 90))
    edges = EDGES[dtype]
    edge_default = [values.to_json(dtype, value) for value in edges]
    for shape in ([], [1], [3], [2, 3], [2, 1, 2]):
        size, label = math.prod(shape), "x".join(map(str, shape)) or "scalar"
        yield Case(f"{dtype}-shape-{label}", batch(dtype, size, size), dense("x", dtype, shape))
    rows = {
        "default-fills-missing": (batch(dtype, 2, None, 2), optional),
        "default-fills-no-kind": ([example(x=NO_KIND)], optional),
        "default-fills-empty-record": ([b""], optional),
        "default-does-not-fill-empty-list": (batch(dtype, 2, 0), optional),
        "default-does-not-pad": (batch(dtype, 1), optional),
        "scalar-default": (batch(dtype, None, 1), dense("x", dtype, [], [FILLER[dtype]])),
        "matrix-default": (batch(dtype, None, 6), dense("x", dtype, [3, 2], run_of(dtype, 6, 90))),
        "required-missing": (batch(dtype, 2, None), required),
        "required-no-kind": ([example(x=NO_KIND)], required),
        "required-empty-list": (batch(dtype, 0), required),
        "too-few": (batch(dtype, 2, 2, 1), required),
        "too-many": (batch(dtype, 3, 2), required),
        "far-too-many": (batch(dtype, 2, 300), required),
        "wrong-type": (batch(OTHER_DTYPE[dtype], 2), optional),
        "wrong-type-empty-list": (batch(OTHER_DTYPE[dtype], 0), optional),
        "wrong-type-and-count": (batch(OTHER_DTYPE[OTHER_DTYPE[dtype]], 5), required),
        "empty-batch": ([], required),
        "edge-values": ([example(x=feature(dtype, edges))], dense("x", dtype, [len(edges)])),
        "edge-defaults": ([example()], dense("x", dtype, [len(edges)], edge_default)),
        "zero-size-empty-list": (batch(dtype, 0, 0), dense("x", dtype, [0])),
        "zero-size-given-values": (batch(dtype, 1), dense("x", dtype, [0])),
    }
    for name, (records, spec) in rows.items():
        yield Case(f"{dtype}-{name}", records, spec)


def _shapes() -> Iterator[Case]:
    yield Case("zero-size-inner", batch("int64", 0), dense("x", "int64", [2, 0, 3]))
    yield Case("zero-size-missing", batch("int64", 0, None), dense("x", "int64", [0]))
    yield Case("zero-size-default-is-no-default", [example()], dense("x", "int64", [0], []))
    yield Case("empty-default-means-required", batch("float", 1, None), dense("x", "float", [], []))
    yield Case("empty-default-present", batch("float", 1), dense("x", "float", [], []))
    yield Case("empty-string-is-a-default", [example()], dense("x", "string", [], [""]))
    yield Case("integer-default-for-float", [example()], dense("x", "float", [2], [3, 16777217]))
    yield Case("float-default-is-rounded", [example()], dense("x", "float", [], [0.123456789012]))
    yield Case("rank-six", batch("int64", 8), dense("x", "int64", [1, 2, 1, 2, 1, 2]))
    yield Case("empty-batch-matrix", [], dense("x", "float", [2, 3], run_of("float", 6)))
    yield Case("wide-row", batch("float", 2000), dense("x", "float", [40, 50]))
    yield Case("long-string", [example(x=strings("z" * 17000))], dense("x", "string", []))
    yield Case("batch-300", batch("int64", *[1, None, 1] * 100), dense("x", "int64", [], [0]))


def _keys() -> Iterator[Case]:
    for name, key in {
        "empty": "",
        "non-ascii": "\u00e9t\u00e9/\u6f22\U0001f600",
        "punctuation": 'a/b.c:d "e"\\',
        "nul": "a\x00b",
        "long": "k" * 300,
    }.items():
        record = example(**{key: ints(1), key + "_": ints(2), "a": ints(3)})
        yield Case(f"key-{name}", [record], dense(key, "int64", []))
    similar = example(ab=ints(1), abc=ints(2), Abc=ints(3), abcd=ints(4))
    yield Case("key-is-matched-exactly", [similar], dense("abc", "int64", []))
    decomposed = example_of(entry("e\u0301", ints(1)))
    yield Case("key-is-not-normalized", [decomposed], dense("\u00e9", "int64", []))
    record = example(c=strings("z"), unused=floats(1, 2), a=ints(1), b=floats(2, 3))
    spec = combine(dense("b", "float", [2]), dense("c", "string", []), dense("a", "int64", [1]))
    yield Case("spec-order-differs-from-record-order", [record], spec)
    many = {f"f{i}": filled(DTYPES[i % 3], 1, i) for i in range(150)}
    spec = combine(*(dense(f"f{i}", DTYPES[i % 3], []) for i in range(0, 150, 2)))
    yield Case("many-keys", [example(**many), example(**dict(reversed(many.items())))], spec)
    yield Case(
        "names-do-not-change-outputs", batch("int64", 1, 1), dense("x", "int64", []), ["a", ""]
    )
    yield Case("empty-names-mean-no-names", batch("int64", 1, 1), dense("x", "int64", []), [])


def _several_bad_records() -> Iterator[Case]:
    spec = combine(dense("x", "int64", []), sparse("y", "int64"))
    good = example(x=ints(1))
    bad = {
        "missing": example(),
        "type": example(x=ints(1), y=floats(1)),
        "shape": example(x=ints(1, 2)),
        "malformed": b"\x0a\x05\x0a",
    }
    for name, first in bad.items():
        others = [record for record in bad.values() if record != first]
        yield Case(f"lowest-bad-record-wins-{name}", [good, first, *others], spec)
    long_batch = [good] * 200
    long_batch[74], long_batch[75], long_batch[199] = bad["shape"], bad["missing"], bad["type"]
    yield Case("lowest-bad-record-wins-in-long-batch", long_batch, spec)
    yield Case("error-with-names", [good, bad["shape"]], spec, ["first", "second"])
    both = combine(dense("a", "int64", []), dense("b", "float", []))
    yield Case("two-keys-missing", [example()], both)
