"""DataFrames from TFRecord files and from columns of records, and to TFRecord files.

Executors decode in their own process or, given a `url`, call the daemon.
"""

from __future__ import annotations

import functools
import json
import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

import pyarrow as pa
from pyspark import Accumulator, TaskContext
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.types import BinaryType, StructType

from exampled._arguments import DEFAULT_MAX_ERRORS, OnError, Path, Strings, encoded_paths
from exampled._client import DEFAULT_BATCH_SIZE, Client
from exampled._decoder import LocalSpec, json_of
from exampled._spec import Spec, to_json
from exampled.spark._commit import staged_shards
from exampled.spark._files import FileFinder
from exampled.spark._job import Job

__all__ = ["parse_column", "read_tfrecords", "write_tfrecords"]


def read_tfrecords(
    spark: SparkSession,
    paths: Path | Iterable[Path],
    spec: LocalSpec | None = None,
    url: str | Sequence[str] | Client | None = None,
    *,
    split: str | None = None,
    batch_size: int = DEFAULT_BATCH_SIZE,
    strings: Strings = "binary",
    on_error: OnError = "fail",
    max_errors: int = DEFAULT_MAX_ERRORS,
    skipped: Accumulator[int] | None = None,
) -> DataFrame:
    """Returns a DataFrame with a row for each record of the files. Each file is one task.

    The arguments are those of `exampled.open`, but only a TFDS dataset needs no spec. With `url`,
    the daemon decodes. on_error="skip" needs the accumulator `skipped`, which counts bad records.
    Only the driver reads a spec's file.
    """
    finder = FileFinder(spark)
    if spec is None:
        paths = [os.fsdecode(path) for path in encoded_paths(paths)]
        spec = finder.tfds_spec(paths, split)
    job = Job(*_client_and_spec(url, spec), strings, on_error, max_errors, skipped)
    if batch_size < 1:
        raise ValueError(f"batch_size must be 1 or more, not {batch_size}")
    files = finder.find(paths, split, skips=on_error == "skip")
    if on_error == "skip":
        job.require_a_record([file for file, _ in files], batch_size)

    def read(tasks: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for task in tasks:
            for index in task["id"].to_pylist():
                file, named = files[index]
                yield from job.read_file(file, named, batch_size)

    tasks = spark.range(len(files), numPartitions=max(1, len(files)))
    return tasks.mapInArrow(read, job.schema())


def parse_column(
    df: DataFrame,
    column: str,
    spec: LocalSpec,
    url: str | Sequence[str] | Client | None = None,
    *,
    strings: Strings = "binary",
    on_error: OnError = "fail",
    max_errors: int = DEFAULT_MAX_ERRORS,
    skipped: Accumulator[int] | None = None,
) -> DataFrame:
    """Replaces a binary column of serialized records with a column for each feature."""
    job = Job(*_client_and_spec(url, spec), strings, on_error, max_errors, skipped)
    if df.schema[column].dataType != BinaryType():
        found = df.schema[column].dataType.simpleString()
        raise TypeError(f"column {column!r} must be binary, but is {found}")
    kept = [field for field in df.schema if field.name != column]
    features = job.schema()
    if clashes := sorted({field.name for field in kept} & set(features.names)):
        raise ValueError(f"{clashes} name both columns and features; rename or drop the columns")

    return df.mapInArrow(
        functools.partial(job.parse_partition, column=column), StructType(kept + features.fields)
    )


def write_tfrecords(
    df: DataFrame,
    path: Path,
    spec: LocalSpec | None = None,
    *,
    compression: Literal["gzip", "zlib"] | None = None,
) -> None:
    """Writes a shard for each partition into a new or empty folder, once all have succeeded."""
    portable = None if spec is None else _client_and_spec(None, spec)[1]
    filesystem, folder = FileFinder(df.sparkSession).at(os.fspath(path)).locate()
    with staged_shards(filesystem, folder, compression, portable) as shards:

        def write(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            context = TaskContext.get()
            assert context is not None
            result = {"task": [context.partitionId()], "file": [shards.write(batches)]}
            yield pa.RecordBatch.from_pydict(result)

        # Spark takes the result of just one attempt at each task.
        written = sorted(df.mapInArrow(write, "task long, file string").collect())
        shards.publish([row.file for row in written] or [shards.write([])])


def _client_and_spec(
    url: str | Sequence[str] | Client | None, spec: LocalSpec
) -> tuple[Client | None, Spec]:
    """Makes the spec plain JSON, as executors may have neither TensorFlow nor the spec's file."""
    if url is None:
        return None, json.loads(json_of(spec))
    if isinstance(spec, os.PathLike):
        raise TypeError("with a url, spec is a dictionary or a served name; load_spec reads a path")
    client = url if isinstance(url, Client) else Client(url)
    return client, spec if isinstance(spec, str) else json.loads(to_json(spec))
