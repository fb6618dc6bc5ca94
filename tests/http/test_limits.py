"""Sizes, memory and connections."""

import gzip
import json
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from support.client import PROTOBUF, TFRECORD, json_request
from support.daemon import wait_until
from support.records import example, ints, strings
from support.serving import (
    BODY,
    KIB,
    MIB,
    PARSE,
    RECORDS,
    Wire,
    ages,
    failure,
    metrics,
    photos,
    spec,
    wait_for_metric,
)
from support.tfrecord import tfrecord
from support.wire import delimited

GZIP_BOMB = gzip.compress(BODY * 20_000) * 100
PADDED = {"dense_keys": ["x"], "dense_types": ["int64"], "dense_shapes": [[-1]]}
PADDING_BOMB = json_request(
    [example(x=ints(*[1] * 20_000)), *[b""] * 100_000], spec=PADDED | {"dense_defaults": [0]}
)


def wait_for_at_least(daemon, series, least):
    wait_until(lambda: metrics(daemon)[series] >= least, f"{series} to reach {least}")


def wait_for_memory(daemon, least):
    wait_for_at_least(daemon, "memory_used_bytes", least)


@pytest.mark.parametrize(
    ("setting", "value", "path", "body"),
    [
        ("max_body_bytes", len(BODY) - 1, PARSE, BODY),
        ("max_inflated_bytes", "1MiB", PARSE, GZIP_BOMB),
        ("max_output_bytes", 100, PARSE, BODY),
        ("max_output_bytes", "1GiB", "/v1/parse", PADDING_BOMB),
        ("max_records", 1, PARSE, BODY),
        ("max_spec_bytes", 200, "/v1/parse", json_request(RECORDS, spec=spec(10**18) | PADDED)),
        ("memory_budget_bytes", "1MiB", PARSE, BODY * 30_000),
        ("memory_budget_bytes", "16MiB", PARSE, GZIP_BOMB),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_limit_names_its_setting_and_leaves_nothing_held(serve, setting, value, path, body):
    with serve(env={f"EXAMPLED_{setting.upper()}": str(value)}) as daemon:
        reply = daemon.post(path, body)
        assert failure(reply) == (413, "limit_exceeded")
        assert setting in reply.error["message"]
        assert metrics(daemon)["memory_used_bytes"] < 64 * KIB  # A cached plan at most.


def test_inspect_keeps_to_the_work_limit(serve):
    """Each of the features checks the one key. A key that a record lacks is no work."""
    pairs = {"kind": "RaggedFeature", "dtype": "int64", "value_key": "a"}
    pairs["partitions"] = [{"kind": "RowLengths", "key": "a"}]
    spec = {"features": {f"f{i}": pairs for i in range(1000)}}
    record = delimited(1, delimited(1, delimited(1, b"a") + delimited(2, b"\x1a\x03\x0a\x01\x01")))
    with serve("--max-output-bytes", "1MiB") as daemon:
        few, many, empty = (
            daemon.post("/v1/inspect", json_request(records, spec=spec))
            for records in ([record] * 100, [record] * 10_000, [b""] * 10_000)
        )
    assert empty.status == 200
    assert few.status == 200
    assert failure(many) == (413, "limit_exceeded")
    assert "more work than max_output_bytes" in many.error["message"]


def test_a_request_that_its_own_spec_crowds_out_is_not_told_to_retry(serve):
    def answer(body, default_size):
        text = {"kind": "FixedLenFeature", "dtype": "string", "default_value": "x" * default_size}
        inline = json.dumps({"features": {"photo": text}}).encode()
        return daemon.post("/v1/parse?format=proto", body + delimited(3, inline), PROTOBUF).status

    # Some of these leave no room for the plan, and some none for the tensors beside it.
    with serve("--memory-budget-bytes", "8MiB") as daemon:
        statuses = set()
        for size in range(2 * MIB, 7 * MIB, MIB // 4):
            statuses.add(answer(photos(size), 600 * KIB))
            wait_for_metric(daemon, "memory_used_bytes", 0)
    assert statuses == {200, 413}


def test_a_body_of_exactly_the_limit_is_taken(serve):
    with serve("--max-body-bytes", str(len(BODY))) as daemon:
        assert ages(daemon.post(PARSE, BODY)) == [31, -1]
        assert ages(daemon.post(PARSE, iter([BODY]))) == [31, -1]


def test_declared_lengths_alone_keep_nobody_out(serve):
    with serve("--memory-budget-bytes", "32MiB") as daemon, ExitStack() as stack:
        for _ in range(8):
            wire = stack.enter_context(Wire(daemon))
            wire.begin_post(15 * MIB)
            wire.send(b"a few bytes")
        wait_for_metric(daemon, "memory_used_bytes", 8 * 64 * KIB)
        assert daemon.post(f"{PARSE}?format=proto", photos(8 * MIB), PROTOBUF).status == 200


def test_a_slow_upload_holds_only_what_has_arrived_and_keeps_nobody_out(serve):
    upload, other = photos(33 * MIB), photos(2 * MIB)
    with serve("--memory-budget-bytes", "64MiB") as daemon, Wire(daemon) as slow:
        slow.begin_post(len(upload), "/v1/inspect")
        sent = 0
        for end in (MIB, 16 * MIB, len(upload) - 1):
            slow.send(upload[sent:end])
            sent = end
            wait_for_memory(daemon, sent)
            assert daemon.post(f"{PARSE}?format=proto", other, PROTOBUF).status == 200
            wait_for_metric(daemon, "requests_in_flight", 1)
            assert metrics(daemon)["memory_used_bytes"] < 1.5 * sent
        slow.send(upload[sent:])
        assert slow.reply().status == 200


def test_streams_that_wait_for_their_clients_keep_nobody_out(serve):
    records = tfrecord([example(photo=strings(b"x" * 16 * KIB))]) * 128
    with serve("--memory-budget-bytes", "128MiB") as daemon, ExitStack() as stack:
        while metrics(daemon)["memory_used_bytes"] < 64 * MIB:
            spooled = metrics(daemon)["spool_used_bytes"]
            wire = stack.enter_context(Wire(daemon))
            wire.begin_post(1024 * MIB, f"{PARSE}?format=proto&batch_size=16", TFRECORD)
            wire.send(records)
            # Memory rises and falls as a stream decodes, but its spool only grows.
            wait_for_at_least(daemon, "spool_used_bytes", spooled + MIB)
        assert daemon.post(f"{PARSE}?format=proto", photos(8 * MIB), PROTOBUF).status == 200


def test_what_cannot_fit_now_is_told_to_retry_while_small_requests_go_on(serve):
    body = photos(10 * MIB)
    with serve("--memory-budget-bytes", "32MiB") as daemon:
        with Wire(daemon) as holder:
            holder.begin_post(24 * MIB)
            holder.send(photos(23 * MIB))
            wait_for_memory(daemon, 23 * MIB)
            assert ages(daemon.post(PARSE, BODY)) == [31, -1]
            reply = daemon.post(f"{PARSE}?format=proto", body, PROTOBUF)
            assert failure(reply) == (503, "overloaded")
            assert reply.headers["Retry-After"] == "1"
        wait_for_metric(daemon, "memory_used_bytes", 0)
        assert daemon.post(f"{PARSE}?format=proto", body, PROTOBUF).status == 200


@pytest.mark.parametrize("threads", ["1", "4"])
@pytest.mark.parametrize("is_chunked", [False, True])
def test_under_overload_requests_finish_or_are_told_to_retry(serve, threads, is_chunked):
    body = photos(2 * MIB)

    def post(_):
        return daemon.post(PARSE, iter([body]) if is_chunked else body, PROTOBUF).status

    with serve("--memory-budget-bytes", "8MiB", "--threads", threads) as daemon:
        with ThreadPoolExecutor(16) as pool:
            statuses = Counter(pool.map(post, range(32)))
        assert statuses.keys() <= {200, 503}
        assert statuses[200] > 0
        wait_for_metric(daemon, "memory_used_bytes", 0)
        assert metrics(daemon)["memory_pooled_bytes"] <= 8 * MIB


def post_on(wire):
    wire.begin_post(len(BODY), PARSE, TFRECORD)
    wire.send(BODY)


def test_clients_that_would_stay_idle_are_all_served_however_many_they_are(serve):
    with serve("--max-connections", "8") as daemon, ExitStack() as stack:
        kept = []
        for _ in range(60):
            wire = stack.enter_context(Wire(daemon))
            post_on(wire)
            reply = wire.reply()
            assert ages(reply) == [31, -1]
            if reply.headers["Connection"] == "close":
                assert wire.is_closed()
            else:
                kept.append(wire)
        assert len(kept) == 7
        for wire in kept:
            post_on(wire)
            assert ages(wire.reply()) == [31, -1]


def test_a_burst_of_connections_beyond_the_limit_waits_to_be_served(serve):
    with serve("--max-connections", "8") as daemon, ExitStack() as stack:
        wires = [stack.enter_context(Wire(daemon)) for _ in range(100)]
        for wire in wires:
            post_on(wire)
        assert [wire.reply().status for wire in wires] == [200] * len(wires)
        assert metrics(daemon)['refused_connections_total{limit="max_connections"}'] == 0


def test_at_the_connection_limit_probes_pass_and_idle_clients_make_way(serve):
    def crowd():
        idle.append(stack.enter_context(Wire(daemon)))
        reply = daemon.post(PARSE, BODY)
        return reply.status != 200 and reply

    idle = []
    with serve("--max-connections", "2") as daemon, ExitStack() as stack:
        refusal = wait_until(crowd, "a refusal")
        assert failure(refusal) == (503, "overloaded")
        assert "max_connections" in refusal.error["message"]
        idle += [stack.enter_context(Wire(daemon)) for _ in range(3)]
        assert daemon.get("/healthz").status == 200
        assert idle[0].is_closed()  # Sooner than the 75 s of idle_timeout_seconds.
        wait_until(lambda: daemon.post(PARSE, BODY).status == 200, "a free connection")
