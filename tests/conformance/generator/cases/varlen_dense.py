"""Dense outputs whose first dimension is -1."""

from __future__ import annotations

from collections.abc import Iterator

from cases.samples import DTYPES, FILLER, OTHER_DTYPE, batch
from corpus.model import Case
from corpus.specs import combine, dense
from support.records import NO_KIND, example, floats, ints


def cases() -> Iterator[Case]:
    for dtype in DTYPES:
        flat, pairs = (dense("x", dtype, shape, [FILLER[dtype]]) for shape in ([-1], [-1, 2]))
        blocks = dense("x", dtype, [-1, 2, 3], [FILLER[dtype]])
        rows = {
            "pads-to-longest": (batch(dtype, 1, 3, 2), flat),
            "equal-lengths": (batch(dtype, 2, 2), flat),
            "absent-forms-are-padding": (
                [*batch(dtype, None, 0, 2), example(x=NO_KIND), b""],
                flat,
            ),
            "all-missing": (batch(dtype, None, None), pairs),
            "all-empty": (batch(dtype, 0, 0), flat),
            "stride-2": (batch(dtype, 2, 6, None, 4), pairs),
            "stride-6": (batch(dtype, 12, 6), blocks),
            "not-a-multiple": (batch(dtype, 2, 3), pairs),
            "less-than-a-stride": (batch(dtype, 3), blocks),
            "wrong-type": (batch(OTHER_DTYPE[dtype], None, 2), flat),
            "wrong-type-empty-list": (batch(OTHER_DTYPE[dtype], 0), flat),
            "empty-batch": ([], pairs),
        }
        for name, (records, spec) in rows.items():
            yield Case(f"{dtype}-{name}", records, spec)

    pairs = dense("x", "int64", [-1, 2], [0])
    yield Case("stride-1", batch("int64", 1, 2), dense("x", "int64", [-1, 1], [0]))
    yield Case("remainders-do-not-cancel", batch("int64", *[2] * 20, 1, 1, *[2] * 18), pairs)
    yield Case("longest-record-is-last", batch("int64", *[2] * 99, 8), pairs)
    yield Case("nan-padding", batch("float", 1, 2), dense("x", "float", [-1], ["NaN"]))
    yield Case("negative-zero-padding", batch("float", 1, 2), dense("x", "float", [-1], [-0.0]))
    yield Case(
        "binary-padding", batch("string", 1, 2), dense("x", "string", [-1], [{"b64": "/wA="}])
    )
    records = [example(a=ints(1), b=floats(1, 2, 3), c=ints(5)), example(a=ints(2, 3), c=ints(6))]
    spec = combine(
        dense("a", "int64", [-1], [0]), dense("b", "float", [-1], [0.5]), dense("c", "int64", [])
    )
    yield Case("each-feature-has-its-own-length", records, spec)
