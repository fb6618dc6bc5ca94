"""Cuts a TFRecord file of any size into small TFRecord files, one for each request.

The daemon verifies the records' checksums. Only the damage that decides where to cut is found
here: a bad length, a cut file, a broken gzip stream.
"""

from __future__ import annotations

import functools
import struct
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import IO, Any

import numpy as np

from exampled import _inflate
from exampled._errors import DataError, Error, Origin

_HEADER = struct.Struct("<QI")  # The record's length, and the checksum of that.
_FOOTER = struct.Struct("<I")  # The checksum of the record.
_FRAMING = _HEADER.size + _FOOTER.size
_MAX_RECORD_BYTES = 2**31 - 1  # No protobuf message is larger.
_SCAN_BYTES = 1 << 13
_SPARE_CHECK_BYTES = 1 << 22


def _crc_of_byte(crc: int) -> int:
    for _ in range(8):
        crc = crc >> 1 ^ (0x82F63B78 if crc & 1 else 0)
    return crc


_CRC_TABLE = [_crc_of_byte(byte) for byte in range(256)]
_CRC_ARRAY = np.array(_CRC_TABLE, np.uint32)


def _checksum(data: Iterable[Any], table: Any = _CRC_TABLE) -> Any:
    """TFRecord's masked CRC32C of bytes; or of many at once, given arrays of them."""
    crc: Any = 0xFFFFFFFF
    for byte in data:
        crc = table[(crc ^ byte) & 0xFF] ^ crc >> 8
    crc ^= 0xFFFFFFFF
    return ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF


@functools.lru_cache(maxsize=1 << 14)
def _length_checksum(length: int) -> Any:
    return _checksum(length.to_bytes(8, "little"))


def _is_header(data: bytes | bytearray) -> bool:
    if len(data) < _HEADER.size:
        return False
    length, checksum = _HEADER.unpack_from(data)
    return bool(checksum == _length_checksum(length))


def _header_positions(data: bytes) -> list[int]:
    """Every position in `data` at which a length and its checksum agree."""
    count = len(data) - _HEADER.size + 1
    wide = np.frombuffer(data, np.uint8).astype(np.uint32)
    found = _checksum((wide[at : at + count] for at in range(8)), _CRC_ARRAY)
    stated = np.ndarray(count, "<u4", data, offset=8, strides=1)
    positions: list[int] = np.flatnonzero(found == stated).tolist()
    return positions


@dataclass(frozen=True)
class Chunk:
    """Whole records with sound lengths, and the damage that follows them, if any."""

    origin: Origin
    data: bytes
    damage: DataError | None


class Splitter:
    def __init__(self, file: IO[bytes], path: str | None, skips_damage: bool) -> None:
        self._blocks = _inflate.blocks(file, _is_header)
        self._path = path
        self._skips_damage = skips_damage
        self._buffer = bytearray()
        self._record = 0  # The index and position of the first record in the buffer.
        self._offset = 0
        self._checked_bytes = 0  # By the searches for a record after damage.
        self._broken_stream: DataError | None = None

    def chunks(self, max_records: int, max_bytes: int) -> Iterator[Chunk]:
        """A chunk ends after `max_records`, once it passes `max_bytes`, or at damage."""
        while self._fill(1) or self._broken_stream:
            origin = Origin(self._record, self._offset, self._path)
            count, size = self._measure(max_records, max_bytes)
            data = bytes(memoryview(self._buffer)[:size])
            self._drop(size)
            self._record += count
            is_stuck = count < max_records and size < max_bytes
            yield Chunk(origin, data, self._take_damage() if is_stuck else None)

    def _fill(self, size: int) -> bool:
        """Reads until the buffer holds `size` bytes, or the file ends."""
        try:
            while len(self._buffer) < size:
                self._buffer += next(self._blocks)
        except StopIteration:
            return False
        except DataError as error:
            self._broken_stream = error
            return False
        return True

    def _drop(self, size: int) -> None:
        del self._buffer[:size]
        self._offset += size

    def _measure(self, max_records: int, max_bytes: int) -> tuple[int, int]:
        """The number and size of the whole records that begin the buffer."""
        buffer, end = self._buffer, 0
        for count in range(max_records):
            header_end = end + _HEADER.size
            if end >= max_bytes or (header_end > len(buffer) and not self._fill(header_end)):
                return count, end
            length, checksum = _HEADER.unpack_from(buffer, end)
            if checksum != _length_checksum(length):
                return count, end
            if end + length + _FRAMING > len(buffer) and not self._fill_record(end, length, count):
                return count, end
            end += length + _FRAMING
        return max_records, end

    def _fill_record(self, start: int, length: int, index: int) -> bool:
        if length > _MAX_RECORD_BYTES:
            record = self._record + index
            message = f"record {record}: it has {length} bytes, but a record must be under 2 GiB"
            offset = self._offset + start
            raise Error(message, "limit_exceeded", record, offset=offset, path=self._path)
        return self._fill(start + length + _FRAMING)

    def _take_damage(self) -> DataError | None:
        """Says why no whole record begins the buffer, and moves on to where one does."""
        start = self._offset
        code, cause = "truncated_file", f"the file is cut short in the record at offset {start}"
        if len(self._buffer) >= _HEADER.size and not _is_header(self._buffer):
            code, cause = "corrupt_file", f"the length at offset {start} fails its checksum"
            if start == 0:
                cause += "; this may not be a TFRecord file"
            if not self._skips_damage or self._find_next_record():
                return self._damage(code, cause, start)
        elif not self._buffer and not self._broken_stream:
            return None

        # All that is left is one damaged record, together with any fault of the compression.
        if self._broken_stream:
            code, cause = self._broken_stream.code, self._broken_stream.message
            self._broken_stream = None
        self._drop(len(self._buffer))
        return self._damage(code, cause, start)

    def _damage(self, code: str, cause: str, start: int) -> DataError:
        record, self._record = self._record, self._record + 1
        message, size = f"record {record}: {cause}", self._offset - start or None
        return DataError(message, code, record, offset=start, size=size, path=self._path)

    def _find_next_record(self) -> bool:
        """Drops the bytes before the next record whose checksums hold, if there is one."""
        while self._fill(_HEADER.size):
            window = bytes(self._buffer[:_SCAN_BYTES])
            for position in _header_positions(window):
                if self._is_sound(position):
                    self._drop(position)
                    return True
            self._drop(len(window) - _HEADER.size + 1)
        return False

    def _is_sound(self, start: int) -> bool:
        length, _ = _HEADER.unpack_from(self._buffer, start)
        if length > _MAX_RECORD_BYTES or not self._fill(start + length + _FRAMING):
            return False
        # False headers that all claim the same bytes would make the search quadratic.
        if self._checked_bytes > self._offset + start + _SPARE_CHECK_BYTES:
            message = f"the damage at offset {self._offset} holds too many false headers to skip"
            raise DataError(message, "corrupt_file", offset=self._offset, path=self._path)
        self._checked_bytes += length
        end = start + _HEADER.size + length
        (stated,) = _FOOTER.unpack_from(self._buffer, end)
        return bool(stated == _checksum(self._buffer[end - length : end]))
