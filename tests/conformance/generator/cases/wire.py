"""Valid encodings that a canonical serializer would not write, and damage that is never read."""

from __future__ import annotations

import struct
from collections.abc import Iterator

from corpus.model import Case
from corpus.specs import combine, dense, ragged, sparse
from support.records import (
    BYTES_LIST,
    FLOAT_LIST,
    INT64_LIST,
    NO_KIND,
    entry,
    entry_body,
    example,
    example_of,
    float32,
    floats,
    ints,
    packed_floats,
    packed_ints,
    strings,
)
from support.wire import (
    GROUP_END,
    GROUP_START,
    VARINT,
    delimited,
    fixed32_field,
    fixed64_field,
    group,
    tag,
    varint,
    varint_field,
)

INTS, FLOATS, STRINGS = (sparse("x", dtype) for dtype in ("int64", "float", "string"))
KEY = delimited(1, b"x")
GARBAGE = b"\xff\xff\xff"
UNKNOWN_FIELDS = {
    "varint": varint_field(7, 2**63),
    "fixed64": fixed64_field(7),
    "delimited": delimited(7, GARBAGE),
    "fixed32": fixed32_field(7),
    "group": group(7, varint_field(1, 5) + group(8, entry("x", ints(99)))),
}


def cases() -> Iterator[Case]:
    yield from _list_encodings()
    yield from _feature_merging()
    yield from _map_entries()
    yield from _repeated_keys()
    yield from _unknown_fields()
    yield from _wide_varints()
    yield from _unread_damage()


def int_list(*fields: bytes) -> bytes:
    return delimited(INT64_LIST, b"".join(fields))


def float_list(*fields: bytes) -> bytes:
    return delimited(FLOAT_LIST, b"".join(fields))


def _list_encodings() -> Iterator[Case]:
    forms = {
        "int64": (int_list, packed_ints, [varint_field(1, value) for value in (1, -2, 300)]),
        "float": (float_list, packed_floats, [fixed32_field(1, float32(v)) for v in (1, -2, 300)]),
    }
    for dtype, (wrap, packed, (one, two, three)) in forms.items():
        layouts = {
            "unpacked": wrap(one, two, three),
            "two-packed-chunks": wrap(packed(1), packed(-2, 300)),
            "empty-chunk-first": wrap(packed(), packed(1, -2, 300)),
            "packed-then-unpacked": wrap(packed(1, -2), three),
            "unpacked-then-packed": wrap(one, packed(-2, 300)),
        }
        for name, value in layouts.items():
            yield Case(f"{dtype}-{name}-sparse", [example(x=value)], sparse("x", dtype))
            yield Case(f"{dtype}-{name}-dense", [example(x=value)], dense("x", dtype, [3]))
        unpacked, chunks = example(x=layouts["unpacked"]), example(x=layouts["two-packed-chunks"])
        yield Case(f"{dtype}-empty-packed-chunk", [example(x=wrap(packed()))], sparse("x", dtype))
        yield Case(f"{dtype}-unpacked-scalar-input", unpacked, ragged("x", dtype))
        yield Case(f"{dtype}-unpacked-too-few", [unpacked], dense("x", dtype, [4]))
        yield Case(f"{dtype}-unpacked-too-many", [unpacked], dense("x", dtype, [2]))
        yield Case(f"{dtype}-second-chunk-is-too-many", [chunks], dense("x", dtype, []))
    payloads = struct.pack("<4I", 0x7FC00001, 0xFFC00000, 0x7F800001, 0xFFFFFFFF)
    yield Case("nan-payloads", [example(x=float_list(delimited(1, payloads)))], FLOATS)


def _feature_merging() -> Iterator[Case]:
    rows = {
        "int64-lists-merge": (ints(1) + ints(2, 3), INTS),
        "float-lists-merge": (floats(1) + floats(2, 3), FLOATS),
        "string-lists-merge": (strings("a") + strings("b", "c"), STRINGS),
        "empty-list-merges-with-full": (ints() + ints(1), INTS),
        "full-list-merges-with-empty": (ints(1) + ints(), INTS),
        "two-kinds-last-is-wanted": (floats(1) + ints(2), INTS),
        "two-kinds-first-is-wanted": (ints(2) + floats(1), INTS),
        "other-kind-resets-the-list": (ints(1) + strings("a") + ints(2), INTS),
        "merged-lists-fill-a-shape": (ints(1) + ints(2), dense("x", "int64", [2])),
    }
    for name, (value, spec) in rows.items():
        yield Case(name, [example(x=value)], spec)


def _map_entries() -> Iterator[Case]:
    one, two = delimited(2, ints(1)), delimited(2, ints(2))
    rows = {
        "value-before-key": (one + KEY, INTS),
        "without-value": (KEY, dense("x", "int64", [], [5])),
        "without-value-required": (KEY, dense("x", "int64", [])),
        "without-key-is-the-empty-key": (one, sparse("", "int64")),
        "without-key-unrequested": (one, INTS),
        "empty": (b"", INTS),
        "two-keys-last-wins": (delimited(1, b"y") + KEY + one, combine(INTS, sparse("y", "int64"))),
        "key-replaced-after-value": (KEY + one + delimited(1, b"y"), INTS),
        "two-values-merge": (KEY + one + two, INTS),
        "two-values-of-different-kinds": (KEY + delimited(2, floats(1)) + two, INTS),
        "second-value-is-empty": (KEY + one + delimited(2, NO_KIND), INTS),
    }
    for name, (body, spec) in rows.items():
        yield Case(f"entry-{name}", [example_of(delimited(1, body))], spec)
    odd_neighbour = example_of(entry("x", ints(1)), delimited(1, two + delimited(1, b"y")))
    yield Case("entry-value-before-key-unrequested", [odd_neighbour], INTS)
    yield Case(
        "key-not-utf8-unrequested", [example_of(entry(b"\xff", ints(2)), entry("x", ints(1)))], INTS
    )


def _repeated_keys() -> Iterator[Case]:
    kinds = {
        "dense": dense("x", "int64", [2], [8, 9]),
        "varlen": dense("x", "int64", [-1], [0]),
        "sparse": INTS,
        "ragged": ragged("x", "int64"),
    }
    pairs = {
        "last-wins": (ints(1, 2), ints(3, 4)),
        "earlier-wrong-type-is-ignored": (strings("a"), ints(3, 4)),
        "earlier-wrong-count-is-ignored": (ints(1, 2, 3), ints(3, 4)),
        "last-has-wrong-type": (ints(1, 2), floats(3, 4)),
        "last-is-empty-list": (ints(1, 2), ints()),
        "last-has-no-kind": (ints(1, 2), NO_KIND),
    }
    for name, (first, last) in pairs.items():
        record = example_of(entry("x", first), entry("y", ints(0)), entry("x", last))
        for kind, spec in kinds.items():
            yield Case(f"repeated-key-{name}-{kind}", [record], spec)
        yield Case(f"repeated-key-{name}-scalar-input", record, INTS)
    both = combine(INTS, dense("y", "float", []))
    left, right = example(x=ints(1), y=floats(1)), example(x=ints(2, 3))
    yield Case("concatenated-disjoint", [example(x=ints(1)) + example(y=floats(2))], both)
    yield Case("concatenated-overlapping", [left + right, right + left], both)
    yield Case("concatenated-with-empty", [example() + left + example()], both)


def _unknown_fields() -> Iterator[Case]:
    value = ints(1, 2)
    for kind, junk in UNKNOWN_FIELDS.items():
        places = {
            "example": junk + example(x=value) + junk,
            "features": example_of(junk, entry("x", value), junk),
            "entry": example_of(delimited(1, KEY + junk + delimited(2, value))),
            "feature-before-list": example(x=junk + value),
            "feature-after-list": example(x=value + junk),
            "list-before-values": example(x=int_list(junk, packed_ints(1, 2))),
            "list-after-values": example(x=int_list(packed_ints(1, 2), junk)),
        }
        for place, record in places.items():
            yield Case(f"unknown-{kind}-in-{place}", [record], INTS)
    junk, good = UNKNOWN_FIELDS["varint"], example(x=value)
    rows = {
        "only-field-of-feature": (example(x=junk), dense("x", "int64", [], [5])),
        "only-field-of-list": (example(x=int_list(junk)), INTS),
        "in-float-list": (example(x=float_list(packed_floats(1), junk, packed_floats(2))), FLOATS),
        "in-string-list": (example(x=delimited(BYTES_LIST, delimited(1, b"a") + junk)), STRINGS),
        "in-superseded-feature": (example(x=junk + ints(9)) + good, INTS),
        "highest-field-number": (varint_field(2**29 - 1, 1) + good, INTS),
        "feature-lists-of-a-sequence": (
            good + delimited(2, entry("x", delimited(1, ints(9)))),
            INTS,
        ),
        "groups-twenty-deep": (tag(7, GROUP_START) * 20 + tag(7, GROUP_END) * 20 + good, INTS),
        "wire-type-of-features": (varint_field(1, 5) + good, INTS),
        "wire-type-of-entry": (example_of(fixed32_field(1), entry("x", value)), INTS),
        "wire-type-of-value": (example_of(delimited(1, KEY + varint_field(2, 5))), INTS),
        "wire-type-of-list": (example(x=varint_field(INT64_LIST, 5)), INTS),
        "wire-type-of-int64": (example(x=int_list(fixed64_field(1), varint_field(1, 3))), INTS),
        "wire-type-of-float": (example(x=float_list(fixed64_field(1))), FLOATS),
        "wire-type-of-string": (example(x=delimited(BYTES_LIST, varint_field(1, 5))), STRINGS),
    }
    for name, (record, spec) in rows.items():
        yield Case(f"unknown-{name}", [record], spec)


def _wide_varints() -> Iterator[Case]:
    for part in ("tag", "length"):
        for width in (2, 5):
            wide = {f"{part}_width": width}
            key, value = delimited(1, b"x", **wide), delimited(2, ints(1, 2), **wide)
            places = {
                "features": delimited(1, entry("x", ints(1, 2)), **wide),
                "entry": example_of(delimited(1, entry_body("x", ints(1, 2)), **wide)),
                "key-and-value": example_of(delimited(1, key + value)),
                "list": example(x=delimited(INT64_LIST, packed_ints(1, 2), **wide)),
                "values": example(x=int_list(delimited(1, b"\x01\x02", **wide))),
            }
            for place, record in places.items():
                yield Case(f"{width}-byte-{part}-of-{place}", [record], INTS)
    padded = b"".join(varint(width, width) for width in range(1, 11))
    numbers = {
        "zero-padded-packed": delimited(1, padded),
        "zero-padded-unpacked": tag(1, VARINT) + varint(0, 10) + tag(1, VARINT) + varint(5, 3),
        "negative-in-five-bytes-stays-positive": delimited(1, b"\xff\xff\xff\xff\x0f"),
        "bits-past-64-are-dropped": delimited(1, b"\x81" + b"\x80" * 8 + b"\x7e"),
    }
    for name, body in numbers.items():
        yield Case(f"varint-{name}", [example(x=int_list(body))], INTS)


def _unread_damage() -> Iterator[Case]:
    cut_list = int_list(delimited(1, b"\x80"))
    rows = {
        "garbage-in-unrequested-feature": example(x=ints(1), y=GARBAGE),
        "bad-list-in-unrequested-feature": example(y=cut_list, x=ints(1)),
        "bad-list-in-superseded-feature": example(x=cut_list) + example(x=ints(1)),
        "garbage-in-superseded-feature": example(x=GARBAGE) + example(x=ints(1)),
        "garbage-in-feature-lists": example(x=ints(1)) + delimited(2, GARBAGE),
    }
    for name, record in rows.items():
        yield Case(f"unread-{name}", [record], INTS)
