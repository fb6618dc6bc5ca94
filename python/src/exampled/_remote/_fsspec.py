"""The backends of any fsspec file system, and of those that need more than its interface.

fsspec's reads return only bytes. Where a store's reply also tells the file's version, its backend
makes the request itself, with the file system's session and credentials.
"""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import Any, TypeVar

from fsspec import AbstractFileSystem
from fsspec.caching import BaseCache
from fsspec.spec import AbstractBufferedFile

from exampled._remote._backend import (
    REQUESTS_AT_ONCE,
    Backend,
    Entries,
    Info,
    ReplacedError,
    in_thread,
    split_chain,
    version_of,
)

_T = TypeVar("_T")

TIMEOUT_SECONDS = 20  # For a connection, and for each piece of a reply.
# These have one connection or one file position, which threads cannot share.
_SERIAL_PROTOCOLS = {"ftp", "sftp", "ssh", "tar", "libarchive", "memory"}
_SERIAL_PROTOCOLS |= {"filecache", "blockcache", "cached"}
# A listing may give a time in another form than `info` does, so only `info` is asked for those.
_CONTENT_MARKS = ("generation", "etag", "ETag", "blob_id", "sha")
_TIME_MARKS = ("mtime", "last_modified", "modificationTime", "modify", "created")

_locks: dict[tuple[int, int], threading.Lock] = {}


def lock_of(filesystem: Any) -> AbstractContextManager[Any]:
    """fsspec shares its instances, so their locks are shared too, within a process."""
    protocol = type(filesystem).protocol
    if _SERIAL_PROTOCOLS.isdisjoint([protocol] if isinstance(protocol, str) else protocol):
        return nullcontext()
    return _locks.setdefault((os.getpid(), id(filesystem)), threading.Lock())


def bytes_header(start: int, end: int) -> str:
    return f"bytes={start}-{end - 1}"


class AnyBackend(Backend):
    """Calls the file system on threads, and asks for a file's version after reading it."""

    def __init__(self, filesystem: Any) -> None:
        super().__init__()
        self._filesystem = filesystem
        self._lock = lock_of(filesystem)
        filesystem.invalidate_cache()  # fsspec shares listings, which may be stale.

    def path_of(self, url: str) -> str:
        return str(self._filesystem._strip_protocol(split_chain(url).url))

    async def _call(self, function: Callable[..., _T], *arguments: Any) -> _T:
        def call() -> _T:
            with self._lock:
                return function(*arguments)

        return await in_thread(call)

    def _info_of(self, given: Mapping[str, Any], marks: tuple[str, ...]) -> Info | None:
        if given["type"] == "directory" or given["name"].endswith("/"):
            return Info(is_folder=True)
        if given.get("size") is None:
            return None
        return Info(
            given["size"], {name: str(given[name]).strip('"') for name in marks if given.get(name)}
        )

    async def _info(self, url: str) -> Info:
        given = await self._call(self._filesystem.info, self.path_of(url))
        if (info := self._info_of(given, _CONTENT_MARKS + _TIME_MARKS)) is None:
            raise ValueError("the server does not tell its size")
        if info.is_folder and split_chain(url).archive:
            raise ValueError("it is a folder in an archive; name each of its files")
        return info

    async def _entries(self, url: str, limit: int) -> Entries:
        folder = self.path_of(url)
        return self._children(
            folder, await self._call(lambda: self._filesystem.ls(folder, detail=True))
        )

    def _children(self, folder: str, listed: list[Mapping[str, Any]]) -> Entries:
        """A listing may also have the folder's own marker, or links to elsewhere."""
        paths = (given["name"].rstrip("/").rpartition("/") for given in listed)
        return [
            (name, self._info_of(given, _CONTENT_MARKS))
            for given, (parent, _, name) in zip(listed, paths, strict=True)
            if parent == folder.rstrip("/")
        ]

    async def _read(self, url: str, file: Info, start: int, end: int) -> bytes:
        return bytes(await self._call(self._read_exactly, self.path_of(url), start, end))

    def _read_exactly(self, path: str, start: int, end: int) -> Any:
        """The default `cat_file` would read 5 MiB beyond the range."""
        filesystem = self._filesystem
        if filesystem.async_impl or type(filesystem).cat_file is not AbstractFileSystem.cat_file:
            return filesystem.cat_file(path, start=start, end=end)
        with filesystem.open(path, "rb") as opened:
            if isinstance(opened, AbstractBufferedFile):
                opened.cache = BaseCache(0, opened._fetch_range, opened.size)
            opened.seek(start)
            return opened.read(end - start)

    async def upload(self, url: str, data: bytes) -> None:
        await self._attempt(self._call, self._filesystem.pipe_file, self.path_of(url), data)

    async def confirm(self, url: str, file: Info) -> bool:
        path = self.path_of(url)
        self._filesystem.invalidate_cache(path)
        self._filesystem.invalidate_cache(self._filesystem._parent(path))
        now = await self._attempt(self._info, url)
        try:
            file.check(now.size, now.version)
        except ReplacedError:
            return False
        return True


class VersionedBackend(AnyBackend):
    """A store whose replies tell a file's version, so that no other request need ask for it."""

    async def confirm(self, url: str, file: Info) -> bool:
        return True


class GcsBackend(VersionedBackend):
    def _info_of(self, given: Mapping[str, Any], marks: tuple[str, ...]) -> Info | None:
        """The ETag of an object's metadata is not that of its download."""
        info = super()._info_of(given, ())
        if info and given.get("generation"):
            info.version = version_of({"x-goog-generation": str(given["generation"])})
        return info

    async def _read(self, url: str, file: Info, start: int, end: int) -> bytes:
        address, asked = (
            self._filesystem.url(self.path_of(url)),
            {"Range": bytes_header(start, end)},
        )
        headers, data = await self._filesystem._call("GET", address, headers=asked)
        file.check_reply(headers, start)
        return bytes(data)


class HubBackend(VersionedBackend):
    """The Hugging Face Hub. A file's ETag is not in its listing, so the first read learns it."""

    async def _read(self, url: str, file: Info, start: int, end: int) -> bytes:
        reply = await self._call(self._get, self.path_of(url), start, end)
        file.check_reply(reply.headers, start)
        return bytes(reply.content)

    def _get(self, path: str, start: int, end: int) -> Any:
        from huggingface_hub.utils import build_hf_headers, hf_raise_for_status, http_backoff

        headers = build_hf_headers(token=self._filesystem.token)
        headers |= {"Range": bytes_header(start, end), "Accept-Encoding": "identity"}
        address = self._filesystem.url(path)
        reply = http_backoff(
            "GET", address, headers=headers, timeout=TIMEOUT_SECONDS, max_retries=0
        )
        hf_raise_for_status(reply)
        return reply


class S3Backend(VersionedBackend):
    """It lists by itself too, since s3fs lets an empty object hide a folder, and has no limit."""

    def __init__(self, filesystem: Any) -> None:
        # botocore and s3fs would each multiply the attempts.
        defaults = {"max_pool_connections": REQUESTS_AT_ONCE, "retries": {"total_max_attempts": 1}}
        options = filesystem.storage_options | {
            "config_kwargs": defaults | filesystem.config_kwargs
        }
        super().__init__(type(filesystem)(*filesystem.storage_args, **options))
        self._filesystem.retries = 1

    def _object(self, url: str) -> dict[str, str]:
        bucket, key, version = self._filesystem.split_path(self.path_of(url))
        return {"Bucket": bucket, "Key": key} | ({"VersionId": version} if version else {})

    async def _page(self, url: str, **options: Any) -> Any:
        named = self._object(url)
        prefix = f"{named['Key'].rstrip('/')}/" if named["Key"] else ""
        return await self._filesystem._call_s3(
            "list_objects_v2", Bucket=named["Bucket"], Prefix=prefix, Delimiter="/", **options
        )

    async def _is_folder(self, url: str) -> bool:
        page = await self._page(url, MaxKeys=1)
        return bool(page.get("Contents") or page.get("CommonPrefixes"))

    async def _has_entries(self, url: str) -> bool:
        try:
            return await self._attempt(self._is_folder, url)
        except PermissionError:
            return False

    async def _find(self, url: str) -> Info:
        is_bucket, ends_in_slash = not self._object(url)["Key"], url.endswith("/")
        if (is_bucket or ends_in_slash) and (
            await self._attempt(self._is_folder, url) or is_bucket
        ):
            return Info(is_folder=True)
        try:
            return await super()._find(url)
        except FileNotFoundError:
            if ends_in_slash or not await self._attempt(self._is_folder, url):
                raise
            return Info(is_folder=True)

    async def _info(self, url: str) -> Info:
        head = await self._filesystem._call_s3("head_object", **self._object(url))
        return Info(head["ContentLength"], version_of({"etag": head.get("ETag", "")}))

    async def _entries(self, url: str, limit: int) -> Entries:
        entries: Entries = []
        rest: dict[str, str] = {}
        while len(entries) <= limit:
            page = await self._page(url, **rest)
            for folder in page.get("CommonPrefixes", []):
                entries.append((folder["Prefix"][:-1].rpartition("/")[2], Info(is_folder=True)))
            for file in page.get("Contents", []):
                version = version_of({"etag": file.get("ETag", "")})
                entries.append((file["Key"].rpartition("/")[2], Info(file["Size"], version)))
            if not page.get("IsTruncated"):
                return entries
            rest = {"ContinuationToken": page["NextContinuationToken"]}
        raise ValueError(f"it has more than {limit} entries")

    async def _read(self, url: str, file: Info, start: int, end: int) -> bytes:
        asked = self._object(url) | {"Range": bytes_header(start, end)}
        reply = await self._filesystem._call_s3("get_object", **asked)
        try:
            headers = {
                "etag": reply.get("ETag", ""),
                "content-range": reply.get("ContentRange", ""),
            }
            file.check_reply(headers, start)
            return bytes(await reply["Body"].read())
        finally:
            reply["Body"].close()
