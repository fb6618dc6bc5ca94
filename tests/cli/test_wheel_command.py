"""The command of the compiled wheel: the program's own code in a Python process, and with URLs."""

import functools
import gzip
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from support import COMPILED_PACKAGE, web
from support.client import TIMEOUT_SECONDS, json_request
from support.command import run_command
from support.daemon import Daemon, wait_until
from support.datasets import SPEC, numbered, write_shards
from support.process import running

COUNT = 30
SHARD = "train-00000-of-00002"


def write_launcher(prelude=""):
    """As pip writes one."""
    lines = [f"#!{sys.executable}", "import sys", f"sys.path.insert(0, {str(COMPILED_PACKAGE)!r})"]
    lines += [prelude, "from _exampled_command import main", "sys.exit(main())"]
    path = Path("launcher").absolute()
    path.write_text("\n".join(lines))
    path.chmod(0o755)
    return path


@pytest.fixture
def launcher():
    return write_launcher()


@pytest.fixture
def wheel(launcher):
    return functools.partial(run_command, launcher)


@pytest.fixture
def server(exampled):
    """Serves the folder "site", which has shards, a spec, a schema and rows."""
    Path("site").mkdir()
    write_shards(Path("site/data"), 10, COUNT - 10)
    Path("site/spec.json").write_text(json.dumps(SPEC))
    Path("site/schema").write_bytes(exampled("spec", "--format=schema", "site/data").stdout)
    Path("site/rows").write_bytes(exampled("parse", "site/data").stdout + b'{"id": 0.5}\n')
    Path("site/a.gz").write_bytes(gzip.compress(Path("site/data", SHARD).read_bytes()))
    with web.serve(Path("site").absolute()) as server:
        yield server


@pytest.mark.parametrize(
    "words",
    [
        "count AT/data/train@2 AT/a.gz",
        "parse --spec AT/spec.json AT/data/",
        "inspect --json AT/data/",
        "spec AT/spec.json",
        "validate --json --schema AT/schema --baseline AT/a.gz AT/data/",
        "copy --output - AT/data/ AT/a.gz",
        "write --output - AT/rows",
    ],
)
def test_whatever_reads_files_reads_urls(exampled, wheel, server, words):
    local = exampled(*words.replace("AT", "site").split())
    remote = wheel(*words.replace("AT", server.url).split())
    assert remote.stdout.replace(server.url.encode(), b"site") == local.stdout != b""
    assert remote.stderr.replace(server.url, "site") == local.stderr


def test_a_missing_url_is_one_line(wheel, server):
    refusal = wheel("write", "--output=out", f"{server.url}/absent", status=1).stderr
    assert refusal == f'exampled: cannot read "{server.url}/absent": No such file or directory\n'


@pytest.mark.parametrize("layers", ["", "simplecache::"])
def test_an_index_is_written_beside_a_url(exampled, wheel, layers):
    exampled("index", write_shards(Path("local"), 10, 0))
    wheel("index", f"{layers}file://{write_shards(Path('remote'), 10, 0).absolute()}")
    files = [
        {each.name: each.read_bytes() for each in Path(at).iterdir()} for at in ("local", "remote")
    ]
    assert files[0] == files[1]
    assert len(files[0]) == 4


def test_a_web_server_takes_no_index(wheel, server):
    refusal = wheel("index", f"{server.url}/data/{SHARD}", status=2).stderr
    assert f'cannot write "{server.url}/data/{SHARD}.index"' in refusal


def test_an_input_that_is_named_by_a_url_is_not_overwritten(wheel):
    path = write_shards(Path("data"), 10, 10).absolute() / SHARD
    refusal = wheel("copy", "--limit=1", "--output", path, f"file://{path}", status=2)
    assert "which is an input" in refusal.stderr


def test_statuses_streams_and_bytes_are_the_programs(exampled, wheel):
    records = (write_shards(Path("data"), 3, 1) / SHARD).read_bytes()
    name = os.fsdecode(b"\xff name")
    Path(name).write_bytes(records)
    cases = [("parse -", 0), ("--help", 0), ("prase", 2), ("", 2), ("count launcher", 1)]
    for words, status in [
        *((words.split(), status) for words, status in cases),
        (["count", name], 0),
    ]:
        options = {"input": records, "status": status}
        words = [*words, "--spec=data"] if words[:1] == ["parse"] else words
        assert wheel(*words, **options) == exampled(*words, **options)


def test_it_is_the_packages_main_module(exampled):
    environment = os.environ | {"PYTHONPATH": str(COMPILED_PACKAGE)}
    assert run_command(
        sys.executable, "-m", "exampled", "prase", status=2, env=environment
    ) == exampled("prase", status=2)


def test_neither_the_command_nor_the_package_loads_what_only_the_other_needs():
    report = "import atexit; atexit.register(lambda: print('numpy' in sys.modules))"
    printed = run_command(write_launcher(report), "count", write_shards(Path("data"), 3)).stdout
    assert printed.split() == [b"3", b"False"]
    program = "import exampled; print(open('/proc/self/maps').read())"
    maps = run_command(sys.executable, "-c", program, cwd=COMPILED_PACKAGE).stdout
    assert (b"exampled/_native" in maps, b"microhttpd" in maps) == (True, False)


# ---- Signals ----


@pytest.mark.parametrize("words", ["count site/data", "parse AT/a.gz"])
def test_a_closed_pipe_ends_it_silently(wheel, server, words):
    reader, writer = os.pipe()
    os.close(reader)
    words = words.replace("AT", server.url).split()
    assert wheel(*words, stdout=writer, status=-signal.SIGPIPE).stderr == ""
    os.close(writer)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGHUP])
def test_a_signal_ends_a_wait_for_a_server_and_leaves_no_file(launcher, server, number):
    Path("out").mkdir()
    has_output = lambda: any(Path("out").iterdir())  # noqa: E731
    server.faults = iter(lambda: "silence" if has_output() else None, "never")
    command = launcher, "copy", "--output=out/a", f"{server.url}/data/train@2"
    restore = functools.partial(signal.signal, number, signal.SIG_DFL)
    with running(*command, stderr=subprocess.PIPE, preexec_fn=restore) as process:
        wait_until(has_output, "the temporary file")
        process.send_signal(number)
        assert (process.wait(TIMEOUT_SECONDS), has_output()) == (-number, False)
        assert not process.stderr.read()


def test_an_ignored_ctrl_c_stays_ignored(launcher):
    Path("out").mkdir()
    ignore = functools.partial(signal.signal, signal.SIGINT, signal.SIG_IGN)
    command = launcher, "write", "--output=out/a", "-"
    with running(*command, stdin=subprocess.PIPE, preexec_fn=ignore) as process:
        wait_until(lambda: any(Path("out").iterdir()), "the temporary file")
        process.send_signal(signal.SIGINT)
        process.communicate('{"id": 1}\n', TIMEOUT_SECONDS)
    assert (process.returncode, os.listdir("out")) == (0, ["a"])


def test_the_daemon_gets_the_signals_that_pythons_threads_receive():
    relay = """
import signal, threading
def relay():
    for line in sys.stdin:
        signal.pthread_kill(threading.get_ident(), int(line))
threading.Thread(target=relay).start()"""
    with Daemon(write_launcher(relay), stdin=subprocess.PIPE, text=True) as daemon:
        print(signal.SIGHUP.value, file=daemon.process.stdin, flush=True)
        daemon.wait_for_log("reloaded")
        daemon.process.communicate(f"{signal.SIGTERM.value}\n", TIMEOUT_SECONDS)
    assert "stopped" in daemon.log


# ---- The daemon ----


def test_specs_are_served_from_urls_and_no_request_names_one(launcher, server):
    url, records = f"{server.url}/spec.json", [numbered(7)]
    Path("config.json").write_text(json.dumps({"specs": {"a": url}}))
    with Daemon(launcher, "--config=./config.json", f"--spec=b={url}") as daemon:

        def outputs(name):
            return [
                *daemon.post(f"/v1/specs/{name}/parse", json_request(records)).json()["outputs"]
            ]

        assert outputs("a") == outputs("b") == ["id", "name"]
        asked = len(server.requests)
        for spec in url, {"file": url}, "site/spec.json", {"file": "site/spec.json"}:
            assert daemon.post("/v1/parse", json_request(records, spec=spec)).status == 400
        assert len(server.requests) == asked

        Path("site/spec.json").write_text(json.dumps({"features": {"id": SPEC["features"]["id"]}}))
        daemon.process.send_signal(signal.SIGHUP)
        wait_until(lambda: outputs("a") == outputs("b") == ["id"], "the reload")
