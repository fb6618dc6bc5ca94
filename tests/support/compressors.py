"""Compressors and a hash from the system's libraries, and the two streams of Snappy blocks."""

from __future__ import annotations

import ctypes
import functools
import struct
from ctypes import byref, c_size_t, c_uint64

SNAPPY_BLOCK = 256 << 10

_library = functools.cache(ctypes.CDLL)


def highway_hash(key: bytes, data: bytes) -> int:
    function = _library("libhighwayhash.so.0").HighwayHash64
    function.restype = c_uint64
    return int(function(key, data, c_uint64(len(data))))


def _space_for(data: bytes) -> ctypes.Array[ctypes.c_char]:
    return ctypes.create_string_buffer(len(data) + len(data) // 6 + 1024)


def zstd(data: bytes) -> bytes:
    function, out = _library("libzstd.so.1").ZSTD_compress, _space_for(data)
    function.restype = c_size_t
    size = function(out, c_size_t(len(out)), data, c_size_t(len(data)), 3)
    assert size <= len(out)
    return ctypes.string_at(out, size)


def brotli(data: bytes, window_bits: int = 22) -> bytes:
    function, out = _library("libbrotlienc.so.1").BrotliEncoderCompress, _space_for(data)
    size = c_size_t(len(out))
    assert function(4, window_bits, 0, c_size_t(len(data)), data, byref(size), out)
    return ctypes.string_at(out, size.value)


def snappy(data: bytes) -> bytes:
    function, out = _library("libsnappy.so.1").snappy_compress, _space_for(data)
    size = c_size_t(len(out))
    assert function(data, c_size_t(len(data)), out, byref(size)) == 0
    return ctypes.string_at(out, size.value)


def _pieces(data: bytes, size: int) -> list[bytes]:
    return [data[start : start + size] for start in range(0, len(data), size)]


def tensorflow_snappy(data: bytes, block: int = SNAPPY_BLOCK) -> bytes:
    return b"".join(
        struct.pack(">I", len(each)) + each for each in map(snappy, _pieces(data, block))
    )


def hadoop_snappy(data: bytes, block: int = SNAPPY_BLOCK, blocks_in_group: int = 1) -> bytes:
    groups = _pieces(data, block * blocks_in_group) or [b""]
    return b"".join(
        struct.pack(">I", len(each)) + tensorflow_snappy(each, block) for each in groups
    )
