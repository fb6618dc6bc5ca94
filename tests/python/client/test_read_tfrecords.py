"""read_tfrecords, held to what the daemon answers when it is given the whole file."""

import bz2
import gzip
import io
import json
import os
import random
import re
import tempfile
import threading
import tracemalloc
import zlib
from contextlib import closing
from types import SimpleNamespace

import pytest
import zstandard

import exampled
from support.client import TFRECORD
from support.compressors import hadoop_snappy
from support.daemon import Daemon, free_port
from support.records import example, ints, strings
from support.riegeli import array_record
from support.tfrecord import frame, tfrecord

SPEC = {"features": {"id": {"kind": "FixedLenFeature", "dtype": "int64"}}}
RECORDS = [example(id=ints(i), pad=strings("x" * (i * 7 % 40))) for i in range(40)]
FILE = tfrecord(RECORDS)
PLACE = ("code", "record", "offset", "size")


@pytest.fixture(scope="module")
def daemon(binary, tmp_path_factory):
    spec = tmp_path_factory.mktemp("specs") / "ids.json"
    spec.write_text(json.dumps(SPEC))
    with Daemon(binary, "--spec", f"ids={spec}") as daemon:
        yield daemon


@pytest.fixture
def client(daemon):
    with exampled.Client(daemon.url) as client:
        yield client


def ids(batches):
    return [batch["id"].tolist() for batch in batches]


def assert_read_like_the_daemon(client, daemon, data, spec="ids"):
    whole = daemon.post("/v1/specs/ids/parse?on_error=skip", data, TFRECORD).json()
    if "error" in whole:  # It keeps no record, or is of another format.
        with pytest.raises(exampled.DataError) as raised:
            list(client.read_tfrecords(io.BytesIO(data), spec, 7, on_error="skip"))
        assert raised.value.code == whole["error"]["code"]
        return 1
    expected = [
        [error["code"], error["record"], error["offset"], error.get("size") or None]
        for error in whole["skipped"]
    ]

    batches = list(client.read_tfrecords(io.BytesIO(data), spec, 7, on_error="skip"))
    assert [value for batch in ids(batches) for value in batch] == whole["outputs"]["id"]["values"]
    skipped = [error for batch in batches for error in batch.skipped]
    assert [[getattr(error, member) for member in PLACE] for error in skipped] == expected
    for error in skipped:
        assert set(re.findall(r"at offset (\d+)", error.message)) <= {str(error.offset)}

    if expected:
        before = []
        with pytest.raises(exampled.DataError) as raised:
            before.extend(client.read_tfrecords(io.BytesIO(data), spec, 7))
        assert sum(batch.batch_size for batch in before) == expected[0][1]
        assert [raised.value.record, raised.value.offset] == expected[0][1:3]
    return len(expected)


def flipped(data, rng, count=1):
    damaged = bytearray(data)
    for position in rng.sample(range(len(data)), count):
        damaged[position] ^= 1 << rng.randrange(8)
    return bytes(damaged)


def two_gzip_members(data):
    return gzip.compress(data[:100]) + gzip.compress(data[100:])


@pytest.mark.parametrize("spec", ["ids", SPEC])
@pytest.mark.parametrize(
    "compress", [bytes, gzip.compress, zlib.compress, zstandard.compress, two_gzip_members]
)
def test_batches_come_in_order(client, tmp_path, compress, spec):
    paths = [tmp_path / name for name in ("a", "empty", "b")]
    for path, records in zip(paths, (RECORDS[:32], [], RECORDS[32:]), strict=True):
        path.write_bytes(compress(tfrecord(records)))
    expected = [list(range(start, min(start + 16, 40))) for start in (0, 16, 32)]
    assert ids(client.read_tfrecords(paths, spec, batch_size=16)) == expected


@pytest.mark.parametrize("size", [0x0178, 0x8B1F])
def test_a_plain_file_may_begin_like_a_compressed_one(client, size):
    padded = (example(id=ints(5), pad=strings("x" * n)) for n in range(size - 50, size))
    record = next(record for record in padded if len(record) == size)
    assert ids(client.read_tfrecords(io.BytesIO(frame(record)), "ids")) == [[5]]


@pytest.mark.parametrize("spec", ["ids", SPEC])
def test_flipped_bits(client, daemon, spec):
    rng = random.Random(1)
    for count in [1] * 40 + [2, 5, 20, 60] * 10:
        assert assert_read_like_the_daemon(client, daemon, flipped(FILE, rng, count), spec) > 0


@pytest.mark.parametrize("compress", [bytes, gzip.compress, zlib.compress])
def test_cut_files(client, daemon, compress):
    data = compress(FILE)
    cuts = [*range(1, 20), *range(len(data) - 20, len(data))]
    assert sum(assert_read_like_the_daemon(client, daemon, data[:cut]) for cut in cuts) == len(cuts)


@pytest.mark.parametrize(
    "data",
    [
        pytest.param(FILE + bytes(100_000) + FILE, id="zeros between records"),
        pytest.param(frame(bytes(0x0178))[:11] + FILE, id="damage that begins like zlib"),
        pytest.param(FILE + b"junk" * 9, id="junk at the end"),
        pytest.param(FILE[:-9] + FILE, id="appended to a cut file"),
        pytest.param(b"!" + frame(b"x")[:12] * 500 + FILE, id="false headers"),
        pytest.param(gzip.compress(FILE)[:-8] + bytes(8), id="wrong gzip checksum"),
        pytest.param(gzip.compress(FILE) + b"junk" * 9, id="junk after gzip"),
        pytest.param(gzip.compress(FILE + b"junk" * 9)[:-4], id="junk in a cut gzip"),
        pytest.param(b"id,name\n1,a\n2,b\n", id="not a record file"),
    ],
)
def test_other_damage(client, daemon, data):
    assert assert_read_like_the_daemon(client, daemon, data) > 0


def test_an_error_names_its_file_and_counts_from_the_start_of_it(client, tmp_path):
    good, bad = tmp_path / "good", tmp_path / "bad"
    good.write_bytes(FILE)
    bad.write_bytes(gzip.compress(FILE + frame(example())))
    with pytest.raises(exampled.DataError) as raised:
        list(client.read_tfrecords([good, bad], SPEC, 16))
    error = raised.value
    assert (error.path, error.record, error.offset, error.key) == (str(bad), 40, len(FILE), "id")
    assert str(error).startswith(f"{bad}: record 40: ")


def test_max_errors_counts_across_files(client):
    files = [io.BytesIO(tfrecord([RECORDS[0], example()] * count)) for count in (2, 9)]
    with pytest.raises(exampled.DataError, match="more than 3 bad records") as raised:
        list(client.read_tfrecords(files, "ids", on_error="skip", max_errors=3))
    assert (raised.value.code, raised.value.record) == ("too_many_errors", 3)


def test_max_errors_counts_across_batches(client):
    data = tfrecord([RECORDS[0], example()] * 4)
    options = {"batch_size": 2, "on_error": "skip"}
    assert len(list(client.read_tfrecords(io.BytesIO(data), "ids", max_errors=4, **options))) == 4
    with pytest.raises(exampled.DataError) as raised:
        list(client.read_tfrecords(io.BytesIO(data), "ids", max_errors=3, **options))
    assert (raised.value.code, raised.value.record) == ("too_many_errors", 7)


@pytest.mark.parametrize("batch_size", [1, 4, 16, 100])
@pytest.mark.parametrize("max_errors", [0, 2, 5])
def test_too_many_errors_names_the_record_that_was_one_too_many(client, batch_size, max_errors):
    bad = [3, *range(33, 40)]
    records = [example() if index in bad else record for index, record in enumerate(RECORDS)]
    file, last = io.BytesIO(tfrecord(records)), bad[max_errors]
    with pytest.raises(exampled.DataError) as raised:
        list(client.read_tfrecords(file, "ids", batch_size, on_error="skip", max_errors=max_errors))
    error = raised.value
    assert (error.code, error.record, error.key) == ("too_many_errors", last, "id")
    assert error.offset == len(tfrecord(records[:last]))
    assert re.findall(r"record (\d+)", error.message) == [str(last)]
    assert f"more than {max_errors} bad records" in error.message


def test_a_key_that_reads_like_a_place_is_left_as_it_is(client):
    key = "record 0 at offset 0 "
    file = io.BytesIO(tfrecord([example(**{key: ints(1)}), example()]))
    with pytest.raises(exampled.DataError, match=f'^record 1: .*"{key}"'):
        list(client.read_tfrecords(file, {key: exampled.FixedLenFeature([], int)}, 1))


@pytest.mark.parametrize("compress", [bytes, two_gzip_members])
def test_a_file_may_come_a_byte_at_a_time(client, compress):
    file = io.BytesIO(compress(FILE))
    trickle = SimpleNamespace(read=lambda _: file.read(1))
    assert ids(client.read_tfrecords(trickle, "ids")) == [list(range(40))]


LARGE_SPEC = {
    "features": {**SPEC["features"], "pad": {"kind": "FixedLenFeature", "dtype": "string"}}
}
LARGE_RECORD = frame(example(id=ints(1), pad=strings(random.Random(1).randbytes(50_000))))


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """A file of 1,000 records and 50 MB, whose output under LARGE_SPEC is as large."""
    path = tmp_path_factory.mktemp("large") / "large.tfrecord"
    path.write_bytes(LARGE_RECORD * 1000)
    return path


def count(batches):
    return sum(batch.batch_size for batch in batches)


@pytest.mark.parametrize("is_regular", [True, False])
def test_memory_does_not_grow_with_the_file_or_its_output(client, large, is_regular):
    with large.open("rb") as file:
        source = file if is_regular else SimpleNamespace(read=file.read)
        tracemalloc.start()
        try:
            assert count(client.read_tfrecords(source, LARGE_SPEC, 20)) == 1000
            assert tracemalloc.get_traced_memory()[1] < 10_000_000
        finally:
            tracemalloc.stop()


def test_a_slow_reader_keeps_no_request_open(binary, large):
    with Daemon(binary) as daemon:
        batches = exampled.Client(daemon.url).read_tfrecords(large, LARGE_SPEC, 20)
        first = next(batches)
    assert first.batch_size + count(batches) == 1000


def test_a_file_object_is_read_from_its_position_and_through_its_wrapper(client, large, tmp_path):
    with large.open("rb") as file:
        file.read(len(LARGE_RECORD))
        assert count(client.read_tfrecords(file, "ids")) == 999
    (tmp_path / "a.bz2").write_bytes(bz2.compress(FILE))
    with bz2.open(tmp_path / "a.bz2") as file:
        assert count(client.read_tfrecords(file, "ids")) == 40


def test_a_pipe_is_sent_again_for_a_retry_and_for_the_records_before_a_bad_one(daemon, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    writer = threading.Thread(target=pipe.write_bytes, args=[LARGE_RECORD * 100 + frame(b"\xff")])
    writer.start()
    client, before = exampled.Client([f"http://127.0.0.1:{free_port()}", daemon.url]), []
    with pytest.raises(exampled.DataError, match="record 100: "):
        before.extend(client.read_tfrecords(pipe, "ids"))
    writer.join()
    assert count(before) == 100


def test_an_error_early_in_a_large_file_is_heard(client, tmp_path):
    with (tmp_path / "a").open("wb") as file:
        file.write(FILE + frame(example()))
        file.truncate(300 << 20)
    before = []
    with pytest.raises(exampled.DataError, match="record 40: "):
        before.extend(client.read_tfrecords(tmp_path / "a", "ids"))
    assert count(before) == 40


def test_a_unix_socket_takes_files(binary, large, tmp_path):
    with (
        Daemon(binary, listen=f"unix:{tmp_path}/s"),
        exampled.Client(f"unix:{tmp_path}/s") as client,
    ):
        assert count(client.read_tfrecords(large, SPEC)) == 1000


@pytest.mark.parametrize(
    "setting", ["max_spool_bytes=8MiB", "max_stream_bytes=8MiB", "max_stream_bytes=0"]
)
def test_a_file_that_the_daemon_cannot_stream_is_explained(binary, large, setting):
    name = setting.partition("=")[0]
    with (
        Daemon(binary, "--" + setting.replace("_", "-")) as daemon,
        pytest.raises(exampled.Error, match=f"{name}.*sends each file whole") as raised,
    ):
        next(exampled.Client(daemon.url).read_tfrecords(large, LARGE_SPEC))
    assert (raised.value.code, raised.value.path) == ("limit_exceeded", str(large))


def test_no_temporary_folder_is_not_blamed_on_the_daemon(client, large, monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    with pytest.raises(exampled.Error, match=r"temporary file \(see TMPDIR\)") as raised:
        next(client.read_tfrecords(large, LARGE_SPEC))
    assert type(raised.value) is exampled.Error
    assert count(client.read_tfrecords(io.BytesIO(FILE), "ids")) == 40


def test_a_source_that_cannot_be_copied_names_the_folder(client, monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    with pytest.raises(exampled.Error, match=r"temporary file \(see TMPDIR\)"):
        next(client.read_tfrecords(io.BytesIO(bytes(5 << 20)), "ids"))


def test_closing_a_read_frees_its_files(client, large):
    count(client.read_tfrecords(io.BytesIO(FILE), "ids"))
    before = os.listdir("/proc/self/fd")
    with closing(client.read_tfrecords(large, LARGE_SPEC, 1)) as batches:
        next(batches)
        assert len(os.listdir("/proc/self/fd")) > len(before)
    assert len(os.listdir("/proc/self/fd")) <= len(before)
    assert not list(batches)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_child_of_fork_takes_nothing_from_its_parent(client):
    records = [example(id=ints(i), pad=strings("x" * 1000)) for i in range(5000)]
    spec = {"features": SPEC["features"] | {"pad": {"kind": "FixedLenFeature", "dtype": "string"}}}
    batches = client.read_tfrecords(io.BytesIO(tfrecord(records)), spec, 1)
    next(batches)
    if (child := os.fork()) == 0:
        try:
            next(batches)
        except exampled.Error:
            batches.close()
            os._exit(0)
        finally:
            os._exit(1)
    assert os.waitpid(child, 0)[1] == 0
    assert [batch["id"][0] for batch in batches] == [*range(1, 5000)]


def test_the_lines_of_a_file_are_not_taken_for_records(client):
    for inspect in client.inspect, exampled.inspect:
        with pytest.raises(TypeError, match="not an open file"):
            inspect(io.BytesIO(FILE))


def test_array_record_and_snappy_are_sent_as_they_are(client, tmp_path):
    (tmp_path / "a").write_bytes(array_record(RECORDS, 9, "brotli"))
    (tmp_path / "b").write_bytes(hadoop_snappy(FILE, 300))
    paths = [tmp_path / "a", tmp_path / "b"]
    assert ids(client.read_tfrecords(paths, SPEC, 40)) == [list(range(40))] * 2
    assert client.inspect(paths[0])["container"] == "array_record"


@pytest.mark.parametrize("on_error", ["fail", "skip"])
def test_no_part_of_another_format_is_returned(client, on_error):
    file = io.BytesIO(bytes.fromhex("04224d18") + FILE * 9)
    with pytest.raises(exampled.Error, match="LZ4") as raised:
        next(client.read_tfrecords(file, SPEC, on_error=on_error))
    assert raised.value.code == "unsupported_media_type"


def test_a_record_too_large_for_the_daemon_costs_only_itself(binary, tmp_path):
    (path := tmp_path / "a").write_bytes(FILE + LARGE_RECORD + FILE * 50)
    with Daemon(binary, "--max-body-bytes", "32KiB") as daemon:
        client = exampled.Client(daemon.url)
        batches = list(client.read_tfrecords(path, SPEC, on_error="skip"))
        before = []
        with pytest.raises(exampled.DataError, match=r"record 40: .*max_body_bytes"):
            before.extend(client.read_tfrecords(path, SPEC))
    assert [number for batch in ids(batches) for number in batch] == [*range(40)] * 51
    assert ids(before) == [[*range(40)]]
    (error,) = (error for batch in batches for error in batch.skipped)
    assert (error.record, error.offset, error.path) == (40, len(FILE), str(path))
