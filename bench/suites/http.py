"""Rows that time the daemon over loopback. It shares one core with the client."""

from __future__ import annotations

import json
from collections.abc import Iterator

import synthetic
from peer import RawOp, read_records
from service import memory, parse_path, post_timer, serving
from setting import Setting
from suites.library import SIDES
from support.client import JSON, PROTOBUF, json_request
from synthetic import COPY_BOUND, PARSE_BOUND
from table import Row, Table, at_most, geometric_mean, megabytes, speedup
from timing import call_timer
from workload import Workload

MAX_IDLE_BYTES = 20_000_000


def _json_body(workload: Workload) -> bytes:
    return json.dumps(json_request(read_records(workload))).encode()


def _round_trip(setting: Setting, target: float | None, w: Workload, format_: str) -> Row:
    body, media = (
        (_json_body(w), JSON) if format_ == "json" else (w.batch_path.read_bytes(), PROTOBUF)
    )
    with serving(w) as daemon:
        timer = post_timer(daemon, f"{parse_path(w)}?format={format_}", body, media)
        ours, theirs = setting.schedule.by_turns(timer, call_timer(RawOp(w)))
    return speedup(target, w.name, ours.p50, theirs.p50)


def http(setting: Setting) -> Iterator[Table]:
    title = "HTTP round trip, {} in and out, against ParseExampleV2 in process"
    rows = [_round_trip(setting, None, w, "proto") for w in setting.chosen(PARSE_BOUND)]
    if rows:
        rows.append(geometric_mean(2.5, rows, len(PARSE_BOUND)))
    rows += [_round_trip(setting, None, w, "proto") for w in setting.chosen(COPY_BOUND)]
    yield Table(title.format("protobuf"), SIDES, rows, series="HTTP round trip, protobuf")

    workloads = setting.chosen([synthetic.clicks, synthetic.tabular])
    yield Table(
        title.format("JSON"), SIDES, [_round_trip(setting, 1, w, "json") for w in workloads]
    )


def peak_memory(setting: Setting) -> Iterator[Table]:
    rows, idle_sizes = [], []
    for w in setting.chosen(PARSE_BOUND + COPY_BOUND):
        with serving(w) as daemon:
            idle = memory(daemon.process, "VmRSS")
            reply = daemon.post(
                f"{parse_path(w)}?format=proto", w.batch_path.read_bytes(), PROTOBUF
            )
            peak = memory(daemon.process, "VmHWM") - idle
        assert reply.status == 200, reply.error
        moved = w.size + len(reply.body)
        rows.append(at_most(1.5, w.name, [megabytes(peak), megabytes(moved)], peak / moved))
        idle_sizes.append(idle)
    if rows:
        idle, target = max(idle_sizes), f"< {MAX_IDLE_BYTES / 1e6:g} MB"
        rows.append(Row("Idle size", [megabytes(idle)], None, target, idle < MAX_IDLE_BYTES))
    title = "Peak memory of a fresh daemon over its idle size, for one protobuf request"
    yield Table(title, ("Memory", "Body and response"), rows)
