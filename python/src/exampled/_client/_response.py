"""Reads a batch from a protobuf response.

The protobuf library copies every bytes field as it parses, and again when the field is read. So
the few messages around a tensor's numbers are parsed here, and the library reads the rest.
"""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from exampled._client import _messages
from exampled._errors import DataError, Error
from exampled._tensors import Batch, RaggedTensor, SparseTensor
from exampled._transport._body import read_exactly

_NUMBER_TYPES = {number: np.dtype(code) for number, code in _messages.NUMBER_TYPES.items()}
_VARINT, _DELIMITED = _WITH_A_VARINT = 0, 2  # The wire types whose tag a varint follows.
_MAX_VARINT_BYTES = 10
_FIXED_SIZES = {1: 8, 5: 4}
_NAMES = {
    message: {number: declaration.split()[-1] for number, declaration in fields.items()}
    for message, fields in _messages.MESSAGES.items()
}


def read_batches(file: IO[bytes]) -> Iterator[Batch]:
    """Reads the responses of a stream, each of which follows its size."""
    total = file.seek(0, os.SEEK_END)
    file.seek(0)
    while head := file.read(_MAX_VARINT_BYTES):
        try:
            size, end = _varint(memoryview(head), 0)
        except IndexError:
            raise Error("the reply is not a stream of batches", "unexpected_reply") from None
        if file.seek(end - len(head), os.SEEK_CUR) + size > total:
            raise Error("the reply ends inside a batch", "unexpected_reply")
        yield read_batch(read_exactly(file, size))


def read_batch(body: bytes | memoryview) -> Batch:
    response = _fields("ParseResponse", memoryview(body))
    batch = Batch()
    batch.batch_size = sum(response["batch_size"][-1:])
    batch.sequences, batch.lengths = {}, {}
    for member, tensors in ("outputs", batch), ("sequence_outputs", batch.sequences):
        for message in response[member]:
            output = _fields("Output", message)
            name = _text(b"".join(output["name"]))
            tensors[name] = _tensor(output)
            if output["lengths"]:
                batch.lengths[name] = _array(*output["lengths"])
    batch.skipped = [
        _error(_messages.ErrorMessage.FromString(bytes(e))) for e in response["skipped"]
    ]
    return batch


def _text(data: bytes) -> str:
    """Decodes a name or key. Bytes that are not UTF-8 survive as they do in file names."""
    return data.decode(errors="surrogateescape")


def _tensor(output: dict[str, list[Any]]) -> NDArray[Any] | SparseTensor | RaggedTensor:
    values = _array(*output["values"])
    if output["kind"] == [_messages.SPARSE]:
        return SparseTensor(_array(*output["indices"]), values, _array(*output["dense_shape"]))
    if output["kind"] == [_messages.RAGGED]:
        return RaggedTensor(values, tuple(map(_array, output["nested_row_splits"])))
    return values


def _array(message: memoryview) -> NDArray[Any]:
    tensor = _fields("Tensor", message)
    (dtype,) = tensor["dtype"]
    if dtype == _messages.DT_STRING:
        strings = _messages.Tensor.FromString(bytes(message)).string_val
        flat = np.fromiter(strings[:], object, len(strings))
    else:
        (content,) = tensor["tensor_content"] or [b""]
        flat = np.frombuffer(content, _NUMBER_TYPES[dtype])
    return flat.reshape(_shape(b"".join(tensor["tensor_shape"])))


@lru_cache(maxsize=256)
def _shape(message: bytes) -> tuple[int, ...]:
    return tuple(dim.size for dim in _messages.TensorShape.FromString(message).dim)


def _error(error: Any) -> DataError:
    return DataError(
        error.message,
        error.code,
        record=error.record if error.record >= 0 else None,
        key=_text(error.key) or None,
        name=_text(error.name) or None,
        offset=error.offset if error.offset >= 0 else None,
        size=error.size if error.size > 0 else None,
        example=error.example if error.HasField("example") else None,
        lost=error.lost or None,
    )


def _varint(data: memoryview, at: int) -> tuple[int, int]:
    value = shift = 0
    while (byte := data[at]) >= 0x80:
        value |= (byte & 0x7F) << shift
        shift += 7
        at += 1
    return value | byte << shift, at + 1


def _fields(message: str, data: memoryview) -> defaultdict[str, list[Any]]:
    """Returns every occurrence of each known field, as a number or a view of its bytes.

    It stops at a tensor's strings. There may be very many, which the library reads faster.
    """
    fields: defaultdict[str, list[Any]] = defaultdict(list)
    names, at, end = _NAMES[message], 0, len(data)
    try:
        while at < end:
            tag, number = data[at], data[at + 1]
            if (tag | number) < 0x80 and tag & 7 in _WITH_A_VARINT:  # The usual case.
                at += 2
            else:
                tag, at = _varint(data, at)
                number, at = (
                    _varint(data, at) if tag & 7 in _WITH_A_VARINT else (_FIXED_SIZES[tag & 7], at)
                )
            name = names.get(tag >> 3, "unknown")
            if name == "string_val":
                break
            if tag & 7 == _VARINT:
                fields[name].append(number)
            else:
                fields[name].append(data[at : (at := at + number)])
        if at > end:
            raise IndexError(at)
    except LookupError as error:
        raise Error(f"the reply is not a valid {message}", "unexpected_reply") from error
    return fields
