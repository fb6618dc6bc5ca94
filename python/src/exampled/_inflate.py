"""The bytes of a plain, gzip or zlib file, block by block."""

from __future__ import annotations

import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import IO

from exampled._errors import DataError

_PLAIN_BLOCK_BYTES = 1 << 20
_COMPRESSED_BLOCK_BYTES = 1 << 15  # Deflate expands it at most a thousandfold.
_HEAD_BYTES = 256
_GZIP_MAGIC = b"\x1f\x8b\x08"
_WINDOW_BITS = {"gzip": 16 + zlib.MAX_WBITS, "zlib": zlib.MAX_WBITS}


def blocks(file: IO[bytes], is_plain: Callable[[bytes], bool]) -> Iterator[bytes]:
    """A broken stream gives all that it holds up to the fault, and then raises DataError.

    A plain file can begin as the others do, so `is_plain` judges the first bytes first.
    """
    block = file.read(_HEAD_BYTES)
    if not is_plain(block) and (compression := _compression(block)):
        yield from _inflate(file, block, compression)
        return
    while block:
        yield block
        block = file.read(_PLAIN_BLOCK_BYTES)


def _compression(head: bytes) -> str | None:
    if head.startswith(_GZIP_MAGIC):
        return "gzip"
    # A damaged plain file has a zlib header too often, so the first bytes must also inflate.
    try:
        zlib.decompressobj().decompress(head, 8)
    except zlib.error:
        return None
    return "zlib" if len(head) >= 2 else None


def _inflate(file: IO[bytes], block: bytes, compression: str) -> Iterator[bytes]:
    inflater = zlib.decompressobj(_WINDOW_BITS[compression])
    while block:
        if inflater.eof:
            if compression == "zlib" or not _GZIP_MAGIC.startswith(block[: len(_GZIP_MAGIC)]):
                message = f"the {compression} stream is followed by bytes that are not part of it"
                raise DataError(message, "corrupt_file")
            inflater = zlib.decompressobj(_WINDOW_BITS[compression])
        before = inflater.copy()
        try:
            yield inflater.decompress(block)
        except zlib.error as cause:
            # The call that failed took its output with it.
            with suppress(zlib.error):
                yield from (before.decompress(block[at : at + 1]) for at in range(len(block)))
            message = f"the {compression} stream is damaged ({cause}); the rest of the file is lost"
            raise DataError(message, "corrupt_file") from cause
        block = inflater.unused_data or file.read(_COMPRESSED_BLOCK_BYTES)
    if not inflater.eof:
        raise DataError(f"the {compression} stream is cut short", "truncated_file")
