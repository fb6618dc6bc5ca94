"""Values and records that several groups share."""

from __future__ import annotations

import math
from typing import Any

from support.records import example, feature

DTYPES = ("int64", "float", "string")
OTHER_DTYPE = {"int64": "float", "float": "string", "string": "int64"}
FILLER: dict[str, Any] = {"int64": -7, "float": -7.5, "string": "filler"}

# Both sides of every change in varint length, and the ends of the range.
EDGE_INTS = [0, -1, 2**31 - 1, 2**31, -(2**31), 2**32, 2**53 + 1, 2**63 - 1, -(2**63)] + [
    2**bits + step for bits in range(7, 57, 7) for step in (-1, 0)
]
EDGE_FLOATS = [
    *(0.0, -0.0, math.inf, -math.inf, math.nan),
    *(1e-45, -1e-45, 1.1754942e-38, 1.1754944e-38, 3.4028235e38, -3.4028235e38),
    *(0.1, 1 / 3, 1.0000001, 16777216.0, 123456.79, 1e10, 1e-10),
]
EDGE_STRINGS = [
    *(b"", b"\x00", b"a\x00b", b'"\\/', b"\n\r\t\x08\x0c\x1f\x7f", b"NaN", b'{"b64":"AA=="}'),
    *(text.encode() for text in ("\u00e9", "\u6f22\u5b57", "\U0001f600", "\u2028", "\ufeff")),
    *(b"\xef\xbf\xbf", b"\xf4\x8f\xbf\xbf", b"x" * 127, b"y" * 128),
    # Not UTF-8: stray bytes, a cut sequence, an overlong form, a surrogate, beyond U+10FFFF.
    *(b"\xff", b"\x80", b"ok\xe6\xbc", b"\xc0\xaf", b"\xed\xa0\x80", b"\xf4\x90\x80\x80"),
]
EDGES: dict[str, list[Any]] = {"int64": EDGE_INTS, "float": EDGE_FLOATS, "string": EDGE_STRINGS}


def run_of(dtype: str, count: int, start: int = 1) -> list[Any]:
    """`count` distinct values."""
    numbers = range(start, start + count)
    if dtype == "float":
        return [number + 0.25 for number in numbers]
    return list(numbers) if dtype == "int64" else [f"s{number}" for number in numbers]


def filled(dtype: str, count: int, start: int = 1) -> bytes:
    """A Feature with `count` distinct values."""
    return feature(dtype, run_of(dtype, count, start))


def batch(dtype: str, *counts: int | None) -> list[bytes]:
    """Records whose feature "x" has these numbers of values; None leaves the key out."""
    return [
        example() if count is None else example(x=filled(dtype, count, 10 * index + 1))
        for index, count in enumerate(counts)
    ]
