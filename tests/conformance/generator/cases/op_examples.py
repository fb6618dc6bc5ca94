"""Op configurations that occur in real TensorFlow graphs."""

from __future__ import annotations

from collections.abc import Iterator

from corpus.model import Case
from corpus.specs import combine, dense, sparse
from support.records import NO_KIND, example, floats, ints, strings

BATCH_SIZE = 32


def cases() -> Iterator[Case]:
    yield from _one_int64_with_default()
    yield from _two_floats_and_two_sparse()


def _one_int64_with_default() -> Iterator[Case]:
    mixed = [example(value=ints(i * i)) if i % 3 else example() for i in range(BATCH_SIZE)]
    for label, shape in (("scalar", []), ("vector", [1])):
        name, spec = f"int64-{label}", dense("value", "int64", shape, [-1])
        yield Case(f"{name}-present", [example(value=ints(42))], spec)
        yield Case(f"{name}-default", [example(other=ints(42)), b"", example(value=NO_KIND)], spec)
        yield Case(f"{name}-batch-32", mixed, spec)
        yield Case(f"{name}-empty-batch", [], spec)
        yield Case(f"{name}-scalar-input", example(value=ints(42)), spec)
        yield Case(f"{name}-two-values", [example(value=ints(1, 2))], spec)
        yield Case(f"{name}-empty-list", [example(value=ints())], spec)
        yield Case(f"{name}-float-given", [example(value=floats(1))], spec)


def _two_floats_and_two_sparse() -> Iterator[Case]:
    required = combine(dense("price", "float", []), dense("weight", "float", []))
    defaulted = combine(dense("price", "float", [], [0.0]), dense("weight", "float", [], [1.0]))
    lists = combine(sparse("tags", "string"), sparse("ids", "int64"))
    full = [
        example(
            price=floats(i * 1.1),
            weight=floats(1 / (i + 1)),
            tags=strings(*(f"tag{i + j}" for j in range(i % 4))),
            ids=ints(*(i * 1000 - j for j in range(i % 5))),
        )
        for i in range(BATCH_SIZE)
    ]
    holes = [example(price=floats(9.5)) if i % 7 == 5 else full[i] for i in range(BATCH_SIZE)]
    names = [f"row-{i}" for i in range(BATCH_SIZE)]
    yield Case("two-floats-batch-32", full, required)
    yield Case("two-floats-batch-32-named", full, required, names)
    yield Case("two-floats-batch-32-defaults", holes, defaulted, names)
    yield Case("floats-and-sparse-batch-2", full[2:4], combine(required, lists))
    yield Case("floats-and-sparse-batch-32", full, combine(required, lists))
    yield Case("floats-and-sparse-batch-32-named", full, combine(required, lists), names)
    yield Case("floats-and-sparse-batch-32-defaults", holes, combine(defaulted, lists))
    yield Case("floats-and-sparse-batch-32-required", holes, combine(required, lists), names)
    yield Case("floats-and-sparse-empty-records", [b""] * BATCH_SIZE, combine(defaulted, lists))
    yield Case("floats-and-sparse-scalar-input", full[7], combine(required, lists))
