"""Writes PNG files."""

import struct
import zlib
from collections.abc import Callable

SIGNATURE = b"\x89PNG\r\n\x1a\n"


def chunk(kind: bytes, data: bytes) -> bytes:
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def png(size: int, colour_at: Callable[[int, int], tuple[int, int, int]]) -> bytes:
    rows = (b"\0" + b"".join(bytes(colour_at(x, y)) for x in range(size)) for y in range(size))
    return (
        SIGNATURE
        + chunk(b"IHDR", struct.pack(">IIBBBBB", size, size, 8, 2, 0, 0, 0))
        + chunk(b"IDAT", zlib.compress(b"".join(rows)))
        + chunk(b"IEND", b"")
    )
