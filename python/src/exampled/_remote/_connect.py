"""Chooses the backend of a URL, by the file system that fsspec has for it."""

from __future__ import annotations

import asyncio
from collections.abc import Mapping
from typing import Any

from fsspec import asyn
from fsspec.core import url_to_fs

from exampled._remote._backend import split_chain
from exampled._remote._cache import CacheBackend, SimpleCacheBackend
from exampled._remote._fsspec import AnyBackend, GcsBackend, HubBackend, S3Backend


def event_loop() -> asyncio.AbstractEventLoop:
    """The one that fsspec's connections belong to."""
    if asyn.iothread[0] and not asyn.iothread[0].is_alive():
        asyn.reset_lock()  # Older releases would keep the loop of the parent of fork().
    loop: asyncio.AbstractEventLoop = asyn.get_loop()
    return loop


def connect(url: str, options: Mapping[str, Any]) -> AnyBackend:
    layers, inner, archive = split_chain(url)
    # fsspec would take a "::" in a file's name for a link of the chain, and changes the options.
    copies = {
        name: dict(value) if type(value) is dict else value for name, value in options.items()
    }
    filesystem, _ = url_to_fs(layers + inner.partition("::")[0] + archive, **copies)
    return _backend_of(filesystem)


def _backend_of(filesystem: Any) -> AnyBackend:
    """Classes are compared by name, so that no other store's package is imported."""
    kinds = {
        (kind.__module__.partition(".")[0], kind.__name__) for kind in type(filesystem).__mro__
    }
    if ("fsspec", "SimpleCacheFileSystem") in kinds:
        return SimpleCacheBackend(filesystem, _backend_of(filesystem.fs))
    if ("fsspec", "CachingFileSystem") in kinds:
        return CacheBackend(filesystem, _backend_of(filesystem.fs))
    if ("huggingface_hub", "HfFileSystem") in kinds:
        return HubBackend(filesystem)
    if ("s3fs", "S3FileSystem") in kinds:
        return S3Backend(filesystem)
    if ("gcsfs", "GCSFileSystem") in kinds:
        return GcsBackend(filesystem)
    if ("fsspec", "HTTPFileSystem") in kinds:
        from exampled._remote._web import WebBackend  # It needs aiohttp.

        return WebBackend(filesystem)
    return AnyBackend(filesystem)
