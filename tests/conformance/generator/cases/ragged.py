"""Ragged outputs."""

from __future__ import annotations

from collections.abc import Iterator

from cases.samples import DTYPES, batch
from cases.sparse import list_batches
from corpus.model import Case
from corpus.specs import combine, dense, ragged, sparse
from support.records import example, floats, ints, strings


def cases() -> Iterator[Case]:
    for dtype in DTYPES:
        for name, records in list_batches(dtype).items():
            yield Case(f"{dtype}-{name}", records, ragged("x", dtype))
        yield Case(f"{dtype}-int32-splits", batch(dtype, 2, None, 3), ragged("x", dtype, "int32"))
    narrow = ragged("x", "int64", "int32")
    yield Case("int32-splits-empty-batch", [], narrow)
    yield Case("int32-splits-keep-wide-values", [example(x=ints(2**40, -(2**62)))], narrow)
    yield Case("batch-200", batch("int64", *(i * 3 % 7 for i in range(200))), narrow)
    records = [
        example(a=ints(1, 2), b=floats(1.5), c=strings("p"), d=ints(4), e=floats(1, 2)),
        example(b=floats(2.5, 3.5), c=strings("q", "r"), e=floats(3)),
    ]
    lists = combine(ragged("b", "float", "int32"), ragged("a", "int64"))
    others = combine(
        sparse("c", "string"), dense("d", "int64", [], [0]), dense("e", "float", [-1], [0])
    )
    yield Case("both-split-types", records, lists)
    yield Case("beside-every-other-kind", records, combine(lists, others))
