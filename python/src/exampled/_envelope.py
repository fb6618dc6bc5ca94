"""Finds the fields of a message without copying them.

The protobuf library copies every bytes field as it parses, and again when the field is read. So
the few messages around a tensor's numbers are opened here, and the library reads the rest.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from exampled._errors import Error
from exampled._messages import MESSAGES

_VARINT, _DELIMITED = 0, 2
_FIXED_SIZES = {1: 8, 5: 4}
_NAMES = {
    message: {number: declaration.split()[-1] for number, declaration in fields.items()}
    for message, fields in MESSAGES.items()
}


def _varint(data: memoryview, at: int) -> tuple[int, int]:
    value = shift = 0
    while (byte := data[at]) >= 0x80:
        value |= (byte & 0x7F) << shift
        shift += 7
        at += 1
    return value | byte << shift, at + 1


def fields(message: str, data: memoryview) -> Iterator[tuple[str, Any]]:
    """The name of each known field, with its number or a view of its bytes."""
    names, at, end = _NAMES[message], 0, len(data)
    value: int | memoryview
    try:
        while at < end:
            tag, at = _varint(data, at)
            if tag & 7 == _VARINT:
                value, at = _varint(data, at)
            else:
                size, at = (
                    _varint(data, at) if tag & 7 == _DELIMITED else (_FIXED_SIZES[tag & 7], at)
                )
                value, at = data[at : at + size], at + size
                if at > end:
                    raise IndexError(at)
            if name := names.get(tag >> 3):
                yield name, value
    except LookupError as error:
        raise Error(f"the reply is not a valid {message}", "unexpected_reply") from error


def grouped(message: str, data: memoryview) -> defaultdict[str, list[Any]]:
    """Every occurrence of each field, by name."""
    groups: defaultdict[str, list[Any]] = defaultdict(list)
    for name, value in fields(message, data):
        groups[name].append(value)
    return groups
