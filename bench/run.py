#!/usr/bin/env python3
"""Measures exampled against TensorFlow, and against its own targets.

The sides of a row run by turns on one core, unless the row says otherwise. A time is the median
over the turns of each turn's median round; a rate comes from each turn's mean round.
Use an idle machine: other work interrupts long rounds more than short ones.
"""

from __future__ import annotations

import argparse
import os
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")  # Read when TensorFlow is imported.
sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
sys.path.append(str(Path(__file__).resolve().parents[1] / "build/python"))

import chart
import page
import peer
from setting import Setting
from suites import (
    arrays,
    http,
    images,
    interfaces,
    library,
    limits,
    loader,
    remote,
    streams,
    tools,
    viewer,
    writer,
)
from table import Table
from timing import Schedule, pinned

GROUPS: dict[str, Callable[[Setting], Iterator[Table]]] = {
    "decode": library.decode,
    "real": library.real,
    "tiers": library.tiers,
    "builds": library.builds,
    "threads": library.threads,
    "scaling": library.scaling,
    "keys": library.keys,
    "interfaces": interfaces.interfaces,
    "targets": interfaces.targets,
    "arrays": arrays.arrays,
    "http": http.http,
    "memory": http.peak_memory,
    "limits": limits.limits,
    "streams": streams.streams,
    "cli": tools.command_line,
    "ui": viewer.viewer,
    "python": tools.python_client,
    "loader": loader.against_peers,
    "array-record": loader.array_records,
    "labels": loader.labels,
    "loader-threads": loader.threads,
    "loader-memory": loader.memory,
    "remote": remote.remote,
    "image-decoding": images.decoding,
    "parse": loader.parse,
    "write": writer.encode,
}
WORKLOADS = [
    *(generator.__name__ for generator in library.SYNTHETIC),
    *(file.split(".")[0] for file in library.REAL_FILES),
]


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def other_build(text: str) -> Path:
    """The folder of a build, from itself or from the program in it."""
    path = Path(text).resolve()
    folder = path if path.is_dir() else path.parent
    if not any((folder / name).exists() for name in ("libexampled.so.1", "exampled")):
        raise argparse.ArgumentTypeError(f"{folder} has neither libexampled.so.1 nor exampled")
    return folder


def parse_arguments() -> argparse.Namespace:
    known = f"Groups: {', '.join(GROUPS)}. Workloads: {', '.join(WORKLOADS)}."
    parser = argparse.ArgumentParser(description=__doc__, epilog=known)
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help="groups of rows, and workloads (default: all)")
    add("--seed", type=int, default=1, help="of the synthetic workloads (default: 1)")
    add("--scale", type=positive, default=1, help="multiplies their batch sizes (default: 1)")
    add("--turns", type=positive, default=5, help="for each side of a row (default: 5)")
    add("--turn-ms", type=positive, default=100, help="the length of a turn (default: 100)")
    add("--stream-mb", type=positive, default=2000, help="the file of streams (default: 2000)")
    add("--markdown", type=Path, metavar="FILE", help="also write the tables as Markdown")
    add("--refresh", type=Path, metavar="FILE", help="replace the tables that a page has")
    add("--chart", type=Path, metavar="FILE", help="draw decode and http as SVG")
    add("--against", type=other_build, metavar="OTHER", help="another build, to compare with")
    arguments = parser.parse_intermixed_args()
    for name in arguments.names:
        if name not in GROUPS and name not in WORKLOADS:
            parser.error(f"{name!r} is neither a group nor a workload. {known}")
    return arguments


def chosen(names: Sequence[str], known: Sequence[str]) -> Sequence[str]:
    return [name for name in known if name in names] or known


def describe(setting: Setting) -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return (
        f"Measured on {model[1] if model else os.uname().machine}, {len(setting.cores)} cores; "
        f"TensorFlow {peer.VERSION}; seed {setting.seed}, scale {setting.scale}; "
        f"medians of {setting.schedule.turns} turns; load {os.getloadavg()[0]:.1f} at the start.\n"
    )


def measure(setting: Setting, groups: Sequence[str]) -> list[Table]:
    tables = []
    with pinned(setting.cores[:1]):
        peer.use_cores(1)
        for table in (table for group in groups for table in GROUPS[group](setting) if table.rows):
            print(table.text(), flush=True)
            tables.append(table)
    return tables


def main() -> None:
    arguments = parse_arguments()
    real_data = os.environ.get("EXAMPLED_REAL_DATA")
    setting = Setting(
        Schedule(arguments.turns, arguments.turn_ms / 1000),
        chosen(arguments.names, WORKLOADS),
        arguments.seed,
        arguments.scale,
        sorted(os.sched_getaffinity(0)),
        Path(real_data) if real_data else None,
        arguments.against,
        arguments.stream_mb * 10**6,
    )
    heading = describe(setting)
    print(heading, flush=True)
    tables = measure(setting, chosen(arguments.names, list(GROUPS)))
    verdicts = [row.met for table in tables for row in table.rows if row.met is not None]
    print(f"{sum(verdicts)} of {len(verdicts)} targets met.")

    if arguments.markdown:
        parts = [heading, *(table.markdown() for table in tables)]
        arguments.markdown.write_text("\n".join(parts))
    if arguments.refresh:
        text, stale = page.refreshed(arguments.refresh.read_text(), heading, tables)
        arguments.refresh.write_text(text)
        for title in stale:
            print(f"Not refreshed: {title}")
    if arguments.chart:
        if not (drawn := [table for table in tables if table.series]):
            raise SystemExit("--chart needs rows from the group decode or http")
        arguments.chart.write_text(chart.svg(drawn, WORKLOADS))


if __name__ == "__main__":
    main()
