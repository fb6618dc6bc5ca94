#!/usr/bin/env python3
"""One loader, in a process of its own, which reads an epoch for each line on standard input.

It answers each with a line of JSON. Only those of image_epochs.py decode images. This file needs
only the loader's own package, since each may have a Python of its own.
"""

from __future__ import annotations

import json
import re
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import image_epochs

Epoch = Callable[[], Iterator[int]]  # Gives the size of each batch, once it is NumPy arrays.


class Job(NamedTuple):
    loader: str
    paths: list[str]
    spec: dict[str, Any]  # In op form, with dense features alone; or one of suites/arrays.py.
    batch_size: int
    options: dict[str, Any]  # For exampled's batches().

    def columns(self) -> Iterator[tuple[str, str, list[int], Any]]:
        members = "keys", "types", "shapes", "defaults"
        return zip(*(self.spec[f"dense_{member}"] for member in members), strict=True)


class Cost(NamedTuple):
    cpu: float  # Seconds, over all threads.
    wall: float
    records: int
    peak_bytes: int  # Resident, since the process began.


def tf_data(job: Job) -> Epoch:
    import tensorflow as tf

    dtypes = {"int64": tf.int64, "float": tf.float32, "string": tf.string}
    features = {
        key: tf.io.FixedLenFeature(shape, dtypes[dtype], default and default[0])
        for key, dtype, shape, default in job.columns()
    }
    data = (
        tf.data.TFRecordDataset(job.paths, num_parallel_reads=2)
        .batch(job.batch_size)
        .map(lambda records: tf.io.parse_example(records, features), tf.data.AUTOTUNE)
        .prefetch(2)
    )
    return lambda: (len(next(iter(batch.values()))) for batch in data.as_numpy_iterator())


def tf_data_tensors(job: Job) -> Epoch:
    """parse_tensor takes one string, so it comes before batching, or in a loop over the batch."""
    import tensorflow as tf

    dtype = tf.as_dtype(job.spec["features"]["array"]["decode"]["dtype"])
    features = {
        "array": tf.io.FixedLenFeature([], tf.string),
        "label": tf.io.FixedLenFeature([], tf.int64),
    }

    def parse_array(string: Any) -> Any:
        return tf.io.parse_tensor(string, dtype)

    def parse(records: Any) -> Any:
        parsed = tf.io.parse_example(records, features)
        if records.shape.rank == 0:
            return parse_array(parsed["array"]), parsed["label"]
        return tf.map_fn(parse_array, parsed["array"], fn_output_signature=dtype), parsed["label"]

    data = tf.data.TFRecordDataset(job.paths, num_parallel_reads=2)
    if job.loader.endswith("by record"):
        data = data.map(parse, tf.data.AUTOTUNE).batch(job.batch_size)
    else:
        data = data.batch(job.batch_size).map(parse, tf.data.AUTOTUNE)
    data = data.prefetch(2)
    return lambda: (len(labels) for _, labels in data.as_numpy_iterator())


def dali(job: Job) -> Epoch:
    from nvidia.dali import Pipeline, fn, tfrecord

    kinds = {
        "int64": (tfrecord.int64, 0),
        "float": (tfrecord.float32, 0.0),
        "string": (tfrecord.string, ""),
    }
    features = {
        key: tfrecord.FixedLenFeature(shape, *kinds[dtype])
        for key, dtype, shape, _ in job.columns()
    }
    indexes = [f"{path}.index" for path in job.paths]
    pipeline = Pipeline(job.batch_size, num_threads=2, device_id=None)
    with pipeline:
        read = fn.readers.tfrecord(path=job.paths, index_path=indexes, features=features, name="r")
        pipeline.set_outputs(*read.values())

    def arrays(output: Any) -> Any:
        is_dense = output.is_dense_tensor()
        return output.as_array() if is_dense else [*map(output.at, range(job.batch_size))]

    def epoch() -> Iterator[int]:
        for _ in range(pipeline.epoch_size("r") // job.batch_size):
            batch = [arrays(output) for output in pipeline.run()]
            yield len(batch[0])

    return epoch


def exampled(job: Job) -> Epoch:
    import exampled

    loader = exampled.open(job.paths, job.spec).batches(job.batch_size, **job.options)
    return lambda: (len(next(iter(batch.values()))) for batch in loader)


def measure(epoch: Epoch) -> Cost:
    cpu, wall = time.process_time(), time.perf_counter()
    records = sum(epoch())
    cpu, wall = time.process_time() - cpu, time.perf_counter() - wall
    # getrusage() would count the process that this one was forked from.
    (peak,) = re.findall(r"VmHWM:\s*(\d+) kB", Path("/proc/self/status").read_text())
    return Cost(cpu, wall, records, int(peak) * 1024)


def main() -> None:
    job = Job(*json.loads(sys.stdin.readline()))
    loaders = {"tf.data": tf_data, "DALI": dali, "exampled": exampled}
    loaders |= dict.fromkeys(("tensors by record", "tensors by batch"), tf_data_tensors)
    loaders |= image_epochs.LOADERS
    epoch = loaders[job.loader](job)
    for _ in sys.stdin:
        print(json.dumps(measure(epoch)), flush=True)


if __name__ == "__main__":
    main()
