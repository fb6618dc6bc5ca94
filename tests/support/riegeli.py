"""Writes Riegeli and ArrayRecord files from their documents, without the code under test."""

from __future__ import annotations

import struct
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from support.compressors import brotli, highway_hash, snappy, zstd
from support.wire import delimited, varint, varint_field

BLOCK, BLOCK_HEADER, CHUNK_HEADER = 1 << 16, 24, 40
MAGIC = 0x71930E704FDAE05E
COMPRESSIONS: dict[str, tuple[bytes, Callable[[bytes], bytes]]] = {
    "none": (b"\0", bytes),
    "zstd": (b"z", zstd),
    "brotli": (b"b", brotli),
    "snappy": (b"s", snappy),
}


def _hash(data: bytes) -> bytes:
    return struct.pack("<Q", highway_hash(b"Riegeli/records\n" * 2, data))


def simple_data(records: Sequence[bytes], compression: str = "none") -> bytes:
    code, compress = COMPRESSIONS[compression]

    def pack(data: bytes) -> bytes:
        return data if compression == "none" else varint(len(data)) + compress(data)

    sizes = pack(b"".join(varint(len(record)) for record in records))
    return code + varint(len(sizes)) + sizes + pack(b"".join(records))


def chunk_header(kind: bytes, data: bytes, count: int, decoded_size: int) -> bytes:
    rest = struct.pack("<Q", len(data)) + _hash(data) + kind + count.to_bytes(7, "little")
    rest += struct.pack("<Q", decoded_size)
    return _hash(rest) + rest


@dataclass(frozen=True)
class Chunk:
    start: int
    end: int
    records: range
    decoded_size: int
    hashed: list[range]  # Where its header and data lie, between the block headers.

    def covers(self, offset: int) -> bool:
        return any(offset in part for part in self.hashed)


class Writer:
    """`data` is the file so far, and `chunks` lists those that hold the user's records."""

    def __init__(self, compression: str = "none") -> None:
        self.compression = compression
        self.data = bytearray()
        self.chunks: list[Chunk] = []
        self.count = 0
        self.put(b"s", b"")

    def put(self, kind: bytes, data: bytes, count: int = 0, decoded_size: int = 0) -> Chunk:
        """Writes any chunk, whether or not its header tells the truth."""
        start, hashed = len(self.data), []
        rest = memoryview(chunk_header(kind, data, count, decoded_size) + data)
        while rest:
            if len(self.data) % BLOCK == 0:
                self.data += bytes(BLOCK_HEADER)
            size = min(len(rest), -len(self.data) % BLOCK)
            hashed.append(range(len(self.data), len(self.data) + size))
            self.data += rest[:size]
            rest = rest[size:]
        end = max(len(self.data), start + count)
        while 0 < end % BLOCK <= BLOCK_HEADER:
            end += 1
        self.data += bytes(end - len(self.data))
        for block in range(start + -start % BLOCK, end, BLOCK):
            distances = struct.pack("<QQ", block - start, end - block)
            self.data[block : block + BLOCK_HEADER] = _hash(distances) + distances
        return Chunk(start, end, range(self.count, self.count + count), decoded_size, hashed)

    def put_records(self, records: Sequence[bytes], compression: str) -> Chunk:
        data = simple_data(records, compression)
        return self.put(b"r", data, len(records), sum(map(len, records)))

    def add(self, records: Sequence[bytes]) -> Writer:
        return self.note(self.put_records(records, self.compression))

    def note(self, chunk: Chunk) -> Writer:
        self.chunks.append(chunk)
        self.count += len(chunk.records)
        return self

    def add_groups(self, records: Iterable[bytes], size: int) -> Writer:
        records = list(records)
        for first in range(0, len(records), size):
            self.add(records[first : first + size])
        return self

    def pad(self, short_by: int = 0) -> Writer:
        """Pads to this many bytes before a block boundary."""
        start = len(self.data)
        gap = (-short_by - start) % BLOCK
        if gap:
            end = start + gap + (BLOCK if gap < CHUNK_HEADER + short_by else 0)
            headers = len(range(start + -start % BLOCK, end, BLOCK))
            self.put(b"p", bytes(end - start - CHUNK_HEADER - headers * BLOCK_HEADER))
        return self

    def footer(self, options: str = "") -> list[bytes]:
        totals = _numbers(1, len(self.chunks), self.count) + delimited(4, options.encode())
        entries = (_numbers(c.start, c.decoded_size, len(c.records)) for c in self.chunks)
        return [delimited(1, totals), *entries]

    def finish(self, footer: Sequence[bytes] | None = None) -> bytes:
        """Makes it an ArrayRecord file."""
        offset = self.put_records(footer or self.footer(), self.compression).start
        self.pad()
        self.put_records([_numbers(offset, MAGIC)] * 3, "none")
        return bytes(self.pad().data)


def _numbers(*values: int) -> bytes:
    return b"".join(varint_field(number, value) for number, value in enumerate(values, 1))


def array_record(records: Iterable[bytes], group: int = 1, compression: str = "none") -> bytes:
    return Writer(compression).add_groups(records, group).finish()


def riegeli(records: Iterable[bytes], group: int = 1, compression: str = "none") -> bytes:
    return bytes(Writer(compression).add_groups(records, group).data)


def flipped(data: bytes, bit: int) -> bytes:
    spoilt = bytearray(data)
    spoilt[bit // 8] ^= 1 << bit % 8
    return bytes(spoilt)
