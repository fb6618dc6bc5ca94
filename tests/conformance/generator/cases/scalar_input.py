"""One record given as a scalar: outputs have no batch dimension."""

from __future__ import annotations

from collections.abc import Iterator

from cases.samples import DTYPES, FILLER, OTHER_DTYPE, filled, run_of
from corpus.model import Case
from corpus.specs import combine, dense, ragged, sparse
from support.records import NO_KIND, example, floats, ints, strings


def cases() -> Iterator[Case]:
    for dtype in DTYPES:
        kinds = {
            "dense": dense("x", dtype, [2, 2], run_of(dtype, 4, 90)),
            "varlen": dense("x", dtype, [-1, 2], [FILLER[dtype]]),
            "sparse": sparse("x", dtype),
            "ragged": ragged("x", dtype),
        }
        records = {"present": example(x=filled(dtype, 4)), "missing": example()}
        if dtype == "float":
            records["no-kind"] = example(x=NO_KIND)
            records["empty-list"] = example(x=floats())
            records["wrong-type"] = example(x=filled(OTHER_DTYPE[dtype], 4))
        for kind, spec in kinds.items():
            for name, record in records.items():
                yield Case(f"{kind}-{dtype}-{name}", record, spec)
        yield Case(f"dense-{dtype}-rank-0", example(x=filled(dtype, 1)), dense("x", dtype, []))
        yield Case(f"dense-{dtype}-too-many", example(x=filled(dtype, 5)), kinds["dense"])
        yield Case(f"varlen-{dtype}-not-a-multiple", example(x=filled(dtype, 3)), kinds["varlen"])

    required = dense("x", "int64", [])
    yield Case("required-missing", example(), required)
    yield Case("required-no-kind", example(x=NO_KIND), required)
    yield Case("empty-record", b"", dense("x", "int64", [], [5]))
    yield Case("zero-size", example(x=ints()), dense("x", "int64", [0, 2]))
    yield Case("malformed", example(x=ints(1))[:-1], required)
    yield Case("named", example(x=ints(1)), required, "only")
    yield Case("int32-splits", example(x=ints(1, 2)), ragged("x", "int64", "int32"))
    record = example(a=ints(1), b=floats(1, 2, 3), c=strings("p", "q"), d=ints(4, 5))
    fixed = combine(dense("a", "int64", [1]), dense("b", "float", [-1], [0]))
    yield Case("every-kind", record, combine(fixed, sparse("c", "string"), ragged("d", "int64")))
