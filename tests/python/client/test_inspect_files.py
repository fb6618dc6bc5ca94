"""Client.inspect of files."""

import gzip
import os
import resource
import zlib

import pytest

import exampled
from support.command import run_command
from support.daemon import Daemon
from support.records import example, floats, ints, sequence_example, steps, strings
from support.tfrecord import frame, tfrecord

AGES = tfrecord(example(age=ints(age), id=ints(1)) for age in range(600))
FILES = {
    "ages": AGES,
    "empty": b"",
    "gzip": gzip.compress(
        tfrecord([example(age=ints(-5, 7), name=strings("a")), b"\xff"] * 2)[:-3]
    ),
    "torn": AGES[:100] + AGES[:-9],
    "zlib": zlib.compress(frame(example(id=floats(0.5)))),
    "sequences": frame(sequence_example({"age": ints(1)}, clicks=steps(ints(1), ints(2, 3)))),
    "flipped": AGES.replace(b"age", b"agf", 120),
}


@pytest.fixture(scope="module")
def client(binary):
    with Daemon(binary, "--max-body-bytes", "128KiB") as daemon:
        yield exampled.Client(daemon.url)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, data in FILES.items():
        (tmp_path / name).write_bytes(data)


@pytest.mark.parametrize(
    ("names", "status"),
    [
        (["ages", "ages"], 0),
        (["empty", "zlib", "ages", "sequences"], 0),
        (["gzip"], 1),
        (["torn", "gzip", "ages"], 1),
        (list(FILES), 1),
    ],
)
def test_the_report_is_the_command_lines(binary, client, names, status):
    expected = run_command(binary, "inspect", "--json", *names, status=status).json()
    assert client.inspect(names) == expected


def test_paths_may_come_from_a_generator(client, tmp_path):
    assert client.inspect(tmp_path.glob("[az]*"))["records"] == 601


def test_files_may_pass_the_limit_on_a_body(client, tmp_path):
    (tmp_path / "large").write_bytes(AGES * 300)
    assert client.inspect(["large", "ages"])["records"] == 600 * 301


def test_there_may_be_more_files_than_descriptors(client):
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (len(os.listdir("/proc/self/fd")) + 200, hard))
    try:
        assert client.inspect(["zlib"] * 500)["records"] == 500
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))


@pytest.mark.parametrize(("name", "shown"), [('a"b\\c; é', 'a"b\\c; é'), ("a\r\nb", "a%0D%0Ab")])
def test_any_name_is_reported(client, tmp_path, name, shown):
    (tmp_path / name).write_bytes(FILES["torn"])
    assert client.inspect(name)["damage"][0]["file"] == shown


@pytest.mark.parametrize("name", ["table.csv", "caf\udce9"])
def test_an_error_names_its_file(client, tmp_path, name):
    (tmp_path / name).write_bytes(b"a,b\n" * 50)
    with pytest.raises(exampled.DataError, match="not a TFRecord file") as raised:
        client.inspect(["ages", name])
    assert raised.value.path.startswith(name[:3])
