#!/usr/bin/env python3
"""Times Python statements with whichever build of exampled is on the path.

Each line of standard input is a job in JSON. The answer is a line with the wall and CPU seconds of
a round, or with the text of the exception. The one argument is the URL of that build's daemon.
"""

from __future__ import annotations

import collections
import functools
import json
import os
import random
import statistics
import sys
import time
import timeit
from pathlib import Path
from typing import Any

import pyarrow

import exampled
from interface_cases import MOST_PICKS
from support.tfrecord import read_tfrecord


def as_ragged(records: list[bytes]) -> Any:
    """The values of the key that has most, as a ragged tensor."""
    spec = exampled.load_spec("data")
    section = "features" if "features" in spec else "sequence_features"
    features = {key: exampled.RaggedFeature(f["dtype"]) for key, f in spec[section].items()}
    batch = exampled.parse(records, {section: features})
    return max((batch or batch.sequences).values(), key=lambda tensor: len(tensor.flat_values))


@functools.cache
def names_of(folder: str) -> dict[str, Any]:
    """What a statement may use. The sample's folder is the current one."""
    records, spec = read_tfrecord(Path("data")), json.loads(Path("spec.json").read_bytes())
    order = random.Random(0).sample(range(len(records)), len(records))
    return {
        "exampled": exampled,
        "pyarrow": pyarrow,
        "client": exampled.Client(sys.argv[1]),
        "name": Path(folder).name,
        "spec": spec,
        "records": records,
        "data": exampled.open(f"{folder}/indexed", spec),
        "order": order,
        "picks": order[:MOST_PICKS],
        "picked": lambda data: {i: data[i] for i in order[:MOST_PICKS]},
        "drain": lambda items: collections.deque(items, maxlen=0),
        "as_ragged": as_ragged,
    }


@functools.lru_cache(maxsize=3)  # The samples of one row take turns.
def prepare(folder: str, batch_size: int, statement: str, setup: str) -> timeit.Timer:
    names = names_of(folder) | {"batch_size": batch_size}
    exec(setup, names)
    return timeit.Timer(statement, globals=names)


def measure(job: dict[str, Any]) -> tuple[float, float]:
    os.chdir(folder := job["folder"])
    statement, calls = job["statement"], 1
    if job["is_per_record"]:
        statement, calls = f"for i in picks: {statement}", len(names_of(folder)["picks"])
    timer = prepare(folder, job["batch_size"], statement, job["setup"])
    start = time.process_time()
    wall = statistics.median(timer.repeat(job["rounds"], number=1))
    return wall / calls, (time.process_time() - start) / job["rounds"] / calls


def main() -> None:
    for line in sys.stdin:
        try:
            print(json.dumps(measure(json.loads(line))), flush=True)
        except Exception as error:  # An older build may lack the call.
            print(json.dumps(repr(error)), flush=True)


if __name__ == "__main__":
    main()
