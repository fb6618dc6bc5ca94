"""Serializes features in a randomly chosen valid way."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from random import Random
from typing import Any

from support import wire
from support.records import LIST_FIELD, as_bytes, float32


@dataclass(frozen=True)
class Values:
    """The content of a Feature that has a kind."""

    dtype: str
    items: list[Any]


class Encoder:
    """Departs from the canonical encoding with probability `oddness` at each opportunity."""

    def __init__(self, rng: Random, oddness: float) -> None:
        self._rng = rng
        self._oddness = oddness

    def feature(self, values: Values | None) -> bytes:
        if values is None:
            return self._unknown()
        number = LIST_FIELD[values.dtype]
        superseded = self._field(number % 3 + 1, b"") if self._odd() else b""
        lists = [
            self._field(number, self._list(values.dtype, run)) for run in self._runs(values.items)
        ]
        return superseded + self._message(lists)

    def feature_list(self, steps: list[Values | None]) -> bytes:
        return self._message([self._field(1, self.feature(step)) for step in steps])

    def record(self, *maps: Mapping[str, bytes]) -> bytes:
        """An Example from one map, or a SequenceExample from two."""
        fields = []
        for number, values in enumerate(maps, start=1):
            items = self._rng.sample(list(values.items()), len(values))
            stale = [(key, self._rng.choice(items)[1]) for key, _ in items if self._odd()]
            entries = [self._entry(key, value) for key, value in stale + items]
            fields += [self._field(number, self._message(run)) for run in self._runs(entries)]
        return self._message(fields)

    def _entry(self, key: str, value: bytes) -> bytes:
        parts = [self._field(1, key.encode()), self._field(2, value)]
        return self._field(1, b"".join(reversed(parts) if self._odd() else parts))

    def _list(self, dtype: str, items: list[Any]) -> bytes:
        if dtype == "string":
            return self._message([self._field(1, as_bytes(item)) for item in items])
        fields = []
        for run in self._runs(items):
            if dtype == "float":
                wire_type, encoded = wire.FIXED32, [float32(item) for item in run]
            else:
                wire_type, encoded = (
                    wire.VARINT,
                    [wire.varint(item, self._width(10)) for item in run],
                )
            if self._odd() or not run:
                fields += [wire.tag(1, wire_type) + item for item in encoded]
            else:
                fields.append(self._field(1, b"".join(encoded)))
        return self._message(fields)

    def _message(self, fields: list[bytes]) -> bytes:
        return b"".join(self._unknown() + field for field in fields) + self._unknown()

    def _field(self, number: int, payload: bytes) -> bytes:
        return wire.delimited(
            number, payload, tag_width=self._width(5), length_width=self._width(5)
        )

    def _unknown(self) -> bytes:
        if not self._odd():
            return b""
        number = self._rng.choice([4, 15, 16, 5000])
        return self._rng.choice(
            [
                wire.varint_field(number, self._rng.getrandbits(64)),
                wire.fixed32_field(number),
                wire.fixed64_field(number),
                wire.delimited(number, self._rng.randbytes(3)),
                wire.group(number, wire.varint_field(1, 1)),
            ]
        )

    def _runs(self, items: list[Any]) -> list[list[Any]]:
        if not self._odd():
            return [items]
        cut = self._rng.randint(0, len(items))
        return [items[:cut], items[cut:]]

    def _width(self, widest: int) -> int:
        return self._rng.randint(2, widest) if self._odd() else 0

    def _odd(self) -> bool:
        return self._rng.random() < self._oddness
