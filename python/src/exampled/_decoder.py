"""Turns specs into JSON and decoders, both of which are remembered."""

from __future__ import annotations

import functools
import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from exampled import _spec
from exampled._arguments import DEFAULT_MAX_ERRORS, DEFAULT_MAX_OUTPUT_BYTES, OnError, Path, Strings
from exampled._errors import Error, warn
from exampled._extension import IS_COMPILED, native
from exampled._fs import Store

if TYPE_CHECKING:
    from exampled._native import DecoderHandle

# A path to whatever --spec takes, a dictionary of features, or a spec in any of its JSON forms.
LocalSpec = Path | Mapping[str, Any]


class Options(NamedTuple):
    on_error: OnError = "fail"
    max_errors: int = DEFAULT_MAX_ERRORS
    strings: Strings = "binary"
    max_output_bytes: int = DEFAULT_MAX_OUTPUT_BYTES


class Decoding(NamedTuple):
    """What a spec that is imported or inferred decodes."""

    decode: bool | None = None
    images: bool = False


DEFAULT_DECODING = Decoding()


def get_decoder(spec_json: bytes, options: Options) -> DecoderHandle:
    on_error, max_errors, strings, max_output_bytes = options
    texts = str(on_error), str(max_errors), str(strings)
    return _compile(spec_json, *texts, max_output_bytes)


@functools.lru_cache(maxsize=256, typed=True)
def _compile(*arguments: Any) -> DecoderHandle:
    return native.compile(*arguments)


def json_of(
    spec: LocalSpec,
    signature: str | None = None,
    store: Store | None = None,
    decoding: Decoding = DEFAULT_DECODING,
) -> bytes:
    """Returns a spec as JSON. A file is read each time, since it may have changed."""
    if isinstance(spec, (str, os.PathLike)):
        text, notes = native.load_spec(store or Store(), os.fsencode(spec), signature, decoding)
        warn(notes)
        return text
    refuse_signature(signature)
    if any(decoding):
        asked = "decode" if decoding.decode else "images"
        message = (
            f"{asked}=True cannot change a spec that is given as a dictionary; leave the spec out, "
            "or give the path of TFDS features"
        )
        raise Error(message, "invalid_request")
    return json_of_dictionary(spec)


def json_of_dictionary(spec: Mapping[str, Any]) -> bytes:
    return native.memoized(_encoded, spec) if IS_COMPILED else _encoded(spec)


def _encoded(spec: Mapping[str, Any]) -> bytes:
    return _spec.to_json(spec).encode()


def decoder_of(
    spec: LocalSpec,
    on_error: OnError = "fail",
    max_errors: int = DEFAULT_MAX_ERRORS,
    strings: Strings = "binary",
    max_output_bytes: int = DEFAULT_MAX_OUTPUT_BYTES,
) -> DecoderHandle:
    """Returns a spec's decoder. It is quick enough to call for each record."""
    if type(spec) is not dict and isinstance(spec, (str, os.PathLike)):
        return _compiled(spec, on_error, max_errors, strings, max_output_bytes)
    return native.memoized(_compiled, spec, on_error, max_errors, strings, max_output_bytes)


def _compiled(spec: LocalSpec, *options: Any) -> DecoderHandle:
    return get_decoder(json_of(spec), Options(*options))


def refuse_signature(signature: str | None) -> None:
    if signature is not None:
        raise Error("a signature needs a spec that is a SavedModel's path", "invalid_request")
