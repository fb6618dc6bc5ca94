"""Sparse outputs."""

from __future__ import annotations

from collections.abc import Iterator

from cases.samples import DTYPES, EDGES, OTHER_DTYPE, batch
from corpus.model import Case
from corpus.specs import combine, dense, sparse
from support.records import NO_KIND, example, feature, floats, ints, strings


def list_batches(dtype: str) -> dict[str, list[bytes]]:
    """Batches that exercise any output that takes a list of any length."""
    return {
        "uneven": batch(dtype, 2, 1, 4),
        "one-value": batch(dtype, 1),
        "absent-forms-are-empty": [*batch(dtype, None, 2, 0), example(x=NO_KIND), b""],
        "all-missing": batch(dtype, None, None, None),
        "all-empty": batch(dtype, 0, 0),
        "empty-batch": [],
        "wrong-type": [*batch(dtype, 1), *batch(OTHER_DTYPE[dtype], 1)],
        "wrong-type-empty-list": batch(OTHER_DTYPE[OTHER_DTYPE[dtype]], None, 0),
        "edge-values": [example(x=feature(dtype, EDGES[dtype]))],
    }


def cases() -> Iterator[Case]:
    for dtype in DTYPES:
        for name, records in list_batches(dtype).items():
            yield Case(f"{dtype}-{name}", records, sparse("x", dtype))
    yield Case("zeros-are-kept", [example(x=ints(0, 0, 5, 0))], sparse("x", "int64"))
    yield Case("empty-strings-are-kept", [example(x=strings("", ""))], sparse("x", "string"))
    yield Case("batch-200", batch("int64", *(i * 7 % 5 for i in range(200))), sparse("x", "int64"))
    yield Case("long-list", batch("int64", 1, 1500), sparse("x", "int64"))
    records = [example(a=ints(1, 2, 3), d=ints(7)), example(b=floats(1), c=strings("p", "q"))]
    lists = combine(sparse("c", "string"), sparse("a", "int64"), sparse("b", "float"))
    yield Case("each-feature-has-its-own-shape", records, lists)
    yield Case("beside-dense", records, combine(lists, dense("d", "int64", [], [0])))
