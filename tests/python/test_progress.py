"""`progress=` on open, inspect and validate."""

import gzip
import io
import os
import pickle
import sys
import threading
import time

import pytest

import exampled
from support.command import run_command
from support.datasets import SPEC, ids, numbered
from support.tfrecord import tfrecord

COUNT = 100
RECORDS = tfrecord(map(numbered, range(COUNT)))
ERASE = "\r\033[K"


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def path(tmp_path):
    (tmp_path / "a.gz").write_bytes(gzip.compress(RECORDS))
    return tmp_path / "a.gz"


@pytest.fixture
def schema(binary, path):
    return run_command(binary, "spec", "--format=schema", path).stdout


def first_shuffled(data):
    return next(iter(data.batches(8, shuffle=True, rank=0, world_size=2)))


SCANS = {
    "infer": ("scanning", lambda path, _, **given: exampled.open(path, **given)),
    "records as a spec": ("scanning", lambda path, _, **given: exampled.open(path, path, **given)),
    "inspect": ("scanning", lambda path, _, **given: exampled.inspect(path, **given)),
    "validate": (
        "scanning",
        lambda path, schema, **given: exampled.validate(path, schema, **given),
    ),
    "len": ("counting", lambda path, _, **given: len(exampled.open(path, SPEC, **given))),
    "pass": (
        "counting",
        lambda path, _, **given: first_shuffled(exampled.open(path, SPEC, **given)),
    ),
}


@pytest.mark.parametrize(("activity", "scan"), SCANS.values(), ids=SCANS)
def test_true_shows_a_bar_anywhere_and_false_nowhere(path, schema, monkeypatch, activity, scan):
    monkeypatch.setattr(sys, "stderr", io.StringIO())
    scan(path, schema, progress=True)
    assert sys.stderr.getvalue().startswith(f"{ERASE}{activity} [")
    assert sys.stderr.getvalue().endswith(ERASE)
    monkeypatch.setattr(sys, "stderr", Terminal())
    scan(path, schema, progress=False)
    assert sys.stderr.getvalue() == ""


def test_a_pickle_keeps_the_choice(path, capsys):
    for choice in True, False:
        data = pickle.loads(pickle.dumps(exampled.open(path, SPEC, progress=choice)))
        assert (len(data), "counting" in capsys.readouterr().err) == (COUNT, choice)


@pytest.mark.parametrize("stream", [Terminal, io.StringIO])
def test_by_default_a_long_scan_shows_on_a_terminal(tmp_path, monkeypatch, stream):
    """The scan cannot end before the pipe does, a second after it began to read."""
    os.mkfifo(tmp_path / "pipe")

    def write_slowly():
        with open(tmp_path / "pipe", "wb") as pipe:
            pipe.write(RECORDS * 100)
            time.sleep(1.05)

    monkeypatch.setattr(sys, "stderr", stream())
    threading.Thread(target=write_slowly).start()
    exampled.inspect(tmp_path / "pipe")
    assert ("scanning" in sys.stderr.getvalue()) == (stream is Terminal)


def test_a_broken_stream_is_no_failure_but_ctrl_c_is(path, monkeypatch):
    class Interrupted(io.StringIO):
        def write(self, _):
            raise KeyboardInterrupt

    closed = io.StringIO()
    closed.close()
    for stream in None, closed:
        monkeypatch.setattr(sys, "stderr", stream)
        assert ids(exampled.open(path, progress=True).batches(64)) == [*range(COUNT)]
    monkeypatch.setattr(sys, "stderr", Interrupted())
    with pytest.raises(KeyboardInterrupt):
        exampled.open(path, progress=True)


def test_it_is_a_truth_value_or_none(path):
    with pytest.raises(TypeError, match="progress must be True, False or None"):
        exampled.inspect(path, progress=print)
