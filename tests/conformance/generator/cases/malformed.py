"""Invalid protobuf in a part of the record that a decoder has to read."""

from __future__ import annotations

from collections.abc import Iterator

from cases.wire import FLOATS, INTS, KEY, STRINGS, float_list, int_list
from corpus.model import Case
from corpus.specs import combine, dense, ragged
from support.records import (
    BYTES_LIST,
    INT64_LIST,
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
    DELIMITED,
    FIXED32,
    FIXED64,
    GROUP_END,
    GROUP_START,
    VARINT,
    delimited,
    tag,
    varint,
)

GOOD = example(x=ints(1, 2))
ELEVEN_BYTE_VARINT = b"\x80" * 10 + b"\x01"
BROKEN_FIELDS = {
    "cut-tag": b"\x80",
    "tag-without-value": tag(7, VARINT),
    "cut-varint": tag(7, VARINT) + b"\x80",
    "eleven-byte-varint": tag(7, VARINT) + ELEVEN_BYTE_VARINT,
    "cut-fixed32": tag(7, FIXED32) + b"abc",
    "cut-fixed64": tag(7, FIXED64) + b"abcdefg",
    "cut-delimited": delimited(7, b"abc", excess=1),
    "wire-type-6": tag(7, 6) + b"\x00",
    "wire-type-7": tag(7, 7) + b"\x00",
    "field-number-0": tag(0, VARINT) + b"\x00",
    "tag-above-32-bits": tag(2**29 + 7, VARINT) + b"\x00",
    "unclosed-group": tag(7, GROUP_START),
    "stray-group-end": tag(7, GROUP_END),
    "mismatched-group-end": tag(7, GROUP_START) + tag(8, GROUP_END),
}


def cases() -> Iterator[Case]:
    yield from _broken_fields()
    yield from _truncation()
    yield from _lengths()
    yield from _lists()
    yield from _not_protobuf()


def _broken_fields() -> Iterator[Case]:
    for name, junk in BROKEN_FIELDS.items():
        yield Case(f"{name}-in-example", [GOOD, GOOD + junk], INTS)
        yield Case(f"{name}-in-feature", [GOOD, example(x=ints(1, 2) + junk)], INTS)
    for name in ("cut-varint", "cut-delimited", "wire-type-7", "field-number-0"):
        junk = BROKEN_FIELDS[name]
        places = {
            "features": example_of(entry("x", ints(1)), junk),
            "entry": example_of(delimited(1, entry_body("x", ints(1)) + junk)),
            "unrequested-entry": example_of(delimited(1, entry_body("y", ints(1)) + junk)),
            "list": example(x=int_list(packed_ints(1), junk)),
        }
        for place, record in places.items():
            yield Case(f"{name}-in-{place}", [record], INTS)


def _truncation() -> Iterator[Case]:
    record = example(x=ints(1, 300), y=strings("ab"))
    for size in range(1, len(record)):
        yield Case(f"cut-after-{size}-bytes", [record[:size]], INTS)
    yield Case("cut-second-of-concatenated", [GOOD + record[:-3]], INTS)
    between = delimited(1, entry("y", ints(1)), excess=len(entry("x", ints(2))))
    yield Case("cut-between-entries", [between], dense("x", "int64", [], [5]))
    yield Case("cut-between-entries-scalar-input", between, INTS)


def _lengths() -> Iterator[Case]:
    value = ints(1, 2)
    for label, excess in (("long", 1), ("short", -1)):
        places = {
            "features": delimited(1, entry("x", value), excess=excess),
            "entry": example_of(delimited(1, entry_body("x", value), excess=excess)),
            "value": example_of(delimited(1, KEY + delimited(2, value, excess=excess))),
            "list": example(x=delimited(INT64_LIST, packed_ints(1, 2), excess=excess)),
            "packed-values": example(x=int_list(delimited(1, b"\x01\x02", excess=excess))),
        }
        for place, record in places.items():
            yield Case(f"length-of-{place}-too-{label}", [record], INTS)
    yield Case(
        "length-of-key-too-long", [example_of(delimited(1, delimited(1, b"x", excess=9)))], INTS
    )
    body = entry("x", value)
    huge = {
        "2-gib": 2**31,
        "4-gib-less-1": 2**32 - 1,
        "negative": -1,
        "wrapping": 2**32 + len(body),
    }
    for name, length in huge.items():
        yield Case(f"length-of-features-{name}", [tag(1, DELIMITED) + varint(length) + body], INTS)
    yield Case("length-of-unknown-field-2-gib", [GOOD + tag(7, DELIMITED) + varint(2**31)], INTS)
    overrun = example_of(delimited(1, entry_body("y", ints(1)), excess=40), entry("x", value))
    yield Case("length-of-unrequested-entry-too-long", [overrun], INTS)


def _lists() -> Iterator[Case]:
    two = float32(1) + float32(2)
    cut_varint = int_list(delimited(1, b"\x01\x80"))
    odd_floats = float_list(delimited(1, two + b"\x00"))
    rows = {
        "packed-varint-cut": (cut_varint, INTS),
        "packed-varint-cut-dense": (cut_varint, dense("x", "int64", [2])),
        "packed-varint-cut-varlen": (cut_varint, dense("x", "int64", [-1], [0])),
        "packed-varint-cut-ragged": (cut_varint, ragged("x", "int64")),
        "packed-varint-eleven-bytes": (int_list(delimited(1, ELEVEN_BYTE_VARINT)), INTS),
        "unpacked-varint-cut": (int_list(tag(1, VARINT), b"\x80"), INTS),
        "unpacked-varint-absent": (int_list(tag(1, VARINT)), INTS),
        "second-chunk-cut": (int_list(packed_ints(1), delimited(1, b"\x80")), INTS),
        "second-list-cut": (ints(1) + cut_varint, INTS),
        "packed-floats-3-bytes": (float_list(delimited(1, b"abc")), FLOATS),
        "packed-floats-9-bytes": (odd_floats, FLOATS),
        "packed-floats-9-bytes-dense": (odd_floats, dense("x", "float", [2])),
        "packed-floats-cut": (float_list(delimited(1, two, excess=4)), FLOATS),
        "packed-floats-then-garbage": (float_list(packed_floats(1), b"\xff"), FLOATS),
        "unpacked-float-cut": (float_list(tag(1, FIXED32), b"abc"), FLOATS),
        "string-cut": (delimited(BYTES_LIST, delimited(1, b"ab", excess=1)), STRINGS),
        "string-without-length": (delimited(BYTES_LIST, tag(1, DELIMITED)), STRINGS),
        "list-without-length": (tag(INT64_LIST, DELIMITED), INTS),
        "list-without-body": (delimited(INT64_LIST, b"", excess=3), INTS),
        "feature-is-garbage": (b"\xff\xff\xff", INTS),
    }
    for name, (value, spec) in rows.items():
        yield Case(name, [example(x=value)], spec)
    yield Case("packed-varint-cut-scalar-input", example(x=cut_varint), INTS)
    yield Case("packed-floats-9-bytes-scalar-input", example(x=odd_floats), FLOATS)
    yield Case("last-of-repeated-key-is-bad", [GOOD + example(x=cut_varint)], INTS)
    spec = combine(INTS, dense("y", "float", []))
    yield Case("framing-beats-wrong-type", [example(x=floats(1), y=floats(1)) + b"\x0f"], spec)
    yield Case("framing-beats-missing", [GOOD + b"\x0f"], spec)


def _not_protobuf() -> Iterator[Case]:
    for name, record in {
        "text": b"this is not an example",
        "json": b'{"features":{}}',
        "one-zero-byte": b"\x00",
        "zero-padding": GOOD + bytes(4),
        "all-ones": b"\xff" * 16,
        "gzip-header": b"\x1f\x8b\x08\x00\x00\x00\x00\x00",
        "many-open-groups": tag(7, GROUP_START) * 5000,
    }.items():
        yield Case(f"not-protobuf-{name}", [GOOD, GOOD, record], INTS)
