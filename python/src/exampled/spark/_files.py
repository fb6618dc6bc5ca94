"""Finds Spark's files and opens them through pyarrow.fs, with Hadoop's settings."""

from __future__ import annotations

import functools
import json
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import pyarrow.fs
from pyspark.sql import SparkSession

from exampled._arguments import Path, encoded_paths
from exampled._decoder import json_of
from exampled._errors import Error
from exampled._extension import IS_COMPILED, native
from exampled._fs import RecordFile, resolve
from exampled.spark._store import AnyFile, ArrowStore

_LOCAL = "file://"


@dataclass(frozen=True)
class File:
    """A path on a file system, in a form that executors can be sent."""

    url: str  # Nothing in it is escaped.
    s3: Any = None  # The file system, which a URL of S3 is not enough to open.

    def locate(self) -> tuple[Any, str]:
        """Returns the file system, and the file's path in it."""
        scheme, _, rest = self.url.partition("://")
        if self.s3:
            return self.s3, rest.rstrip("/")
        authority, _, path = rest.partition("/")
        filesystem, root = _root_of(f"{scheme}://{authority}/")
        return filesystem, f"{root.rstrip('/')}/{path.rstrip('/')}"


@functools.cache
def _root_of(url: str) -> tuple[Any, str]:
    filesystem, path = pyarrow.fs.FileSystem.from_uri(url)
    return filesystem, path


class FileFinder:
    """Finds files on the driver, with the session's settings."""

    def __init__(self, spark: SparkSession) -> None:
        self._jvm: Any = spark._jvm
        self._settings = spark._jsparkSession.sessionState().newHadoopConf()
        self._s3_of = functools.cache(lambda bucket: _s3_filesystem(bucket, self._setting))
        self._store = ArrowStore(lambda: AnyFile(lambda url: self._file(url).locate()))

    def at(self, path: str) -> File:
        """Qualifies a path as Spark does: one with no scheme is on the default file system."""
        if _is_s3(path):
            return self._file(path)
        given = self._jvm.org.apache.hadoop.fs.Path(path)
        uri = given.getFileSystem(self._settings).makeQualified(given).toUri()
        return File(f"{uri.getScheme()}://{uri.getAuthority() or ''}{uri.getPath()}")

    def find(
        self, paths: Path | Iterable[Path], split: str | None, skips: bool
    ) -> list[tuple[File, RecordFile]]:
        """As in Spark's own readers, a file that several paths give is read once."""
        urls = self._urls(paths)
        if IS_COMPILED:
            found = resolve(map(_name_of, urls), self._store, split=split, skips=skips)
        else:
            found = [self._one_file(url) for url in urls]
        by_url = {
            _LOCAL + file.path if file.path.startswith("/") else file.path: file for file in found
        }
        return [(self._file(url), by_url[url]) for url in sorted(by_url)]

    def tfds_spec(self, paths: Path | Iterable[Path], split: str | None) -> dict[str, Any]:
        """The spec of the TFDS dataset whose shards the paths give."""
        names = encoded_paths(map(_name_of, self._urls(paths)))
        features = native.find_tfds_features(self._store, names, split)
        if features is None:
            raise Error(
                "the files are not the shards of a TFDS dataset with a features.json, so they "
                "need a spec; exampled.load_spec() infers one from records",
                "invalid_request",
            )
        folder = os.path.dirname(os.fsdecode(features))
        spec: dict[str, Any] = json.loads(json_of(folder, store=self._store))
        return spec

    def _urls(self, paths: Path | Iterable[Path]) -> list[str]:
        return [self.at(os.fsdecode(path)).url for path in encoded_paths(paths)]

    def _setting(self, name: str) -> str | None:
        """Spark 3.5 sets a default S3 endpoint, which must not hide the environment's."""
        sources = self._settings.getPropertySources(name) or []
        is_default = (
            len(sources) > 0 and sources[len(sources) - 1] == "Set by Spark to default values"
        )
        return None if is_default else self._settings.get(name)

    def _file(self, url: str) -> File:
        return File(url, self._s3_of(url.split("/")[2]) if _is_s3(url) else None)

    def _one_file(self, url: str) -> RecordFile:
        status = self._store.stat(url).result()
        if status is None or status[0]:
            message = (
                f"{url!r} is not a file, and the pure wheel of exampled cannot list folders or "
                "patterns; name each file, or install the compiled wheel on the driver"
            )
            raise Error(message, "not_compiled")
        return RecordFile(url)


def _name_of(url: str) -> str:
    """The extension lists local folders by itself, and so sees which links lead to one file."""
    return url.removeprefix(_LOCAL) if url.startswith(f"{_LOCAL}/") else url


def _is_s3(path: str) -> bool:
    return path.startswith(("s3://", "s3a://", "s3n://"))


def _s3_filesystem(bucket: str, hadoop_setting: Callable[[str], str | None]) -> Any:
    """Applies Hadoop's S3 settings, which pyarrow ignores. The AWS environment gives the rest."""

    def setting(name: str) -> str | None:
        for_bucket = hadoop_setting(f"fs.s3a.bucket.{bucket}.{name}")
        return for_bucket or hadoop_setting(f"fs.s3a.{name}") or None

    variable = os.environ.get
    endpoint = (
        setting("endpoint") or variable("AWS_ENDPOINT_URL_S3") or variable("AWS_ENDPOINT_URL")
    )
    scheme = "http" if setting("connection.ssl.enabled") == "false" else "https"
    if endpoint and "://" in endpoint:
        scheme, endpoint = endpoint.rstrip("/").split("://", 1)
    region = setting("endpoint.region")
    if not region and not endpoint:
        region = pyarrow.fs.resolve_s3_region(bucket)
    keys = {
        "access_key": setting("access.key"),
        "secret_key": setting("secret.key"),
        "session_token": setting("session.token"),
    }
    is_anonymous = "AnonymousAWSCredentialsProvider" in (setting("aws.credentials.provider") or "")
    credentials: Any = keys if keys["access_key"] else {"anonymous": is_anonymous}
    return pyarrow.fs.S3FileSystem(
        endpoint_override=endpoint, scheme=scheme, region=region, **credentials
    )
