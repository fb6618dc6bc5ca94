"""Every kind of request at once, with reloads. CI also runs this under ThreadSanitizer."""

import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import count

from support.client import PROTOBUF, json_request
from support.daemon import wait_until
from support.records import example
from support.serving import BODY, MIB, PARSE, Wire, ages, metrics, photos, save, spec
from support.tfrecord import tfrecord

RELOADS = 20
LEAST_ROUNDS = 20


def named(daemon, _):
    """Both defaults of one reply come from one version of the spec."""
    first, second = ages(daemon.post(PARSE, tfrecord([example(), example()])))
    assert first == second
    assert -1 <= first < RELOADS


def inline(daemon, turn):
    default = turn * turn % 199  # More specs than the cache holds, and some repeats.
    reply = daemon.post("/v1/parse", json_request([example()], spec=spec(default)))
    assert ages(reply) == [default]


def large(daemon, _):
    reply = daemon.post(f"{PARSE}?format=proto", photos(2 * MIB), PROTOBUF)
    assert reply.status == 503 or reply.body.count(b"x" * 16384) == 128


def bad(daemon, _):
    assert daemon.post(PARSE, BODY[:-1]).status == 422


def aborted(daemon, _):
    with Wire(daemon) as wire:
        wire.begin_post(MIB // 4)
        wire.send(b"x" * 100_000)
    assert daemon.get("/healthz").status == 200


def watching(daemon, _):
    for path in ("/metrics", "/v1/specs", "/v1/specs/people", "/readyz"):
        assert daemon.get(path).status == 200


def test_requests_stay_right_while_specs_are_reloaded(serve, spec_file):
    clients = [named, named, inline, inline, large, large, large, bad, aborted, watching]
    is_over = threading.Event()

    def repeat(client):
        for turn in count():
            if turn >= LEAST_ROUNDS and is_over.is_set():
                return
            client(daemon, turn)

    def reload(default):
        save(spec_file, spec(default))
        daemon.process.send_signal(signal.SIGHUP)
        wait_until(lambda: ages(daemon.post(PARSE, BODY))[1] == default, "the reload")

    with serve("--memory-budget-bytes", "16MiB", "--threads", "3") as daemon:
        with ThreadPoolExecutor(len(clients)) as pool:
            running = [pool.submit(repeat, client) for client in clients]
            try:
                for default in range(RELOADS):
                    reload(default)
            finally:
                is_over.set()
            for client in running:
                client.result()
        wait_until(lambda: metrics(daemon)["requests_in_flight"] == 0, "every request to end")
        assert metrics(daemon)['reloads_total{result="failure"}'] == 0
        assert metrics(daemon)["memory_used_bytes"] <= MIB  # Cached plans.
