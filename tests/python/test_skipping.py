"""What on_error="skip" may leave out, in process and through the client."""

import gzip
import io
import tarfile

import numpy as np
import pytest

import exampled
from support.daemon import Daemon
from support.datasets import SPEC, ids, numbered
from support.messages import ranking_list
from support.records import example, ints, sequence_example, steps
from support.tfrecord import tfrecord

SKIP = {"on_error": "skip"}
GOOD = tfrecord(map(numbered, range(20)))
WRONG = {"id": exampled.FixedLenFeature([], "string")}
LIMIT = 1 << 20
STEPS = exampled.FixedLenSequenceFeature([], "int64", allow_missing=True)


@pytest.fixture(scope="module")
def client(binary):
    with (
        Daemon(binary, f"--max-output-bytes={LIMIT}") as daemon,
        exampled.Client(daemon.url) as client,
    ):
        yield client


@pytest.fixture(params=["in process", "client"])
def parse(request, client):
    if request.param == "client":
        return client.parse
    return lambda *arguments, **more: exampled.parse(*arguments, max_output_bytes=LIMIT, **more)


@pytest.fixture(params=["loader", "client"])
def read(request, client, tmp_path):
    def read(spec, *files):
        paths = [tmp_path / str(number) for number in range(len(files))]
        for path, data in zip(paths, files, strict=True):
            path.write_bytes(data)
        if request.param == "client":
            return client.read_tfrecords(paths, spec, 8, **SKIP)
        return iter(exampled.open(paths, spec, **SKIP).batches(8))

    return read


def test_a_call_that_keeps_nothing_fails(parse):
    with pytest.raises(exampled.DataError, match="no record was kept: skipped 3 bad") as caught:
        parse([numbered(0)] * 3, WRONG, **SKIP)
    assert (caught.value.code, caught.value.record, caught.value.key) == (
        "too_many_errors",
        0,
        "id",
    )
    assert parse([], WRONG, **SKIP).batch_size == 0


def test_a_read_that_keeps_nothing_fails_and_goes_on_failing(read):
    batches = read(WRONG, GOOD, GOOD)
    for _ in range(2):
        with pytest.raises(exampled.DataError, match="no record was kept"):
            list(batches)


def test_one_good_record_in_any_file_is_enough(read):
    with pytest.warns(exampled.DataWarning, match="not Examples"):
        assert ids(read(SPEC, tfrecord([b"\xff"] * 30), GOOD[:5], tfrecord([numbered(7)]))) == [7]


def test_all_of_a_dataset_must_keep_a_record_but_a_part_need_not(tmp_path):
    (tmp_path / "a").write_bytes(GOOD)
    data = exampled.open(tmp_path, WRONG, **SKIP)
    assert len(data[[3]].skipped) == 1
    with pytest.raises(exampled.DataError, match="no record was kept"):
        data[:]


def tar_of(data):
    with tarfile.open(fileobj=(out := io.BytesIO()), mode="w") as archive:
        (member := tarfile.TarInfo("a.tfrecord")).size = len(data)
        archive.addfile(member, io.BytesIO(data))
    return out.getvalue()


OTHER_FORMATS = {
    "csv": b"a,b\n" + b"1,2\n" * 50,
    "gzipped csv": gzip.compress(b"a,b\n" * 50),
    "a short line": b"a,b\n",
    "binary": bytes(range(3, 250)) * 9,
    "zeros": bytes(5000),
    "tar": tar_of(GOOD),
}


@pytest.mark.parametrize("name", OTHER_FORMATS)
def test_a_file_of_another_format_is_never_skipped(read, name):
    with pytest.raises(exampled.Error, match="not a TFRecord file") as caught:
        list(read(SPEC, GOOD, OTHER_FORMATS[name]))
    assert caught.value.record is None


def test_an_error_says_whether_its_loss_is_known(read):
    damaged = GOOD + tfrecord([b"\xff"]) + bytes(99) + GOOD[:-1]
    skipped = [error for batch in read(SPEC, damaged) for error in batch.skipped]
    assert [error.lost for error in skipped] == [None, "region", "tail"]


def many(count):
    return ints(*[1] * count)


PADDED = {
    "values": ({"v": STEPS}, lambda count: example(v=many(count))),
    "steps": (
        {"sequence_features": {"v": STEPS}},
        lambda count: sequence_example(v=steps(*[ints(1)] * count)),
    ),
    "examples": (
        {"example_features": {"v": exampled.FixedLenFeature([], "int64")}},
        lambda count: ranking_list(*[example(v=ints(1))] * count),
    ),
    "values of an example": (
        {"example_features": {"v": STEPS}},
        lambda count: ranking_list(example(v=many(1)), example(v=many(count))),
    ),
}


@pytest.mark.parametrize("name", PADDED)
def test_a_record_that_would_pad_its_batch_past_the_limit_is_the_bad_one(parse, name):
    spec, make = PADDED[name]
    records = [make(1 + index % 3) for index in range(100)]
    records[5], records[70], records[90] = b"\xff", make(5000), make(4000)
    batch = parse(records, spec, **SKIP)
    assert [(error.record, error.code) for error in batch.skipped] == [
        (5, "malformed_record"),
        (70, "limit_exceeded"),
        (90, "limit_exceeded"),
    ]
    rest = parse(np.delete(np.array(records, object), [5, 70, 90]), spec)
    assert np.array_equal((batch | batch.sequences)["v"], (rest | rest.sequences)["v"])
    with pytest.raises(exampled.Error, match=r'record 64: .*"v" has a length of 5000'):
        parse(records[6:], spec)


def test_no_record_is_blamed_for_a_batch_that_is_too_large_as_a_whole(parse):
    records = [example(v=many(20 * index)) for index in range(100)]
    with pytest.raises(exampled.Error, match="decode fewer records") as caught:
        parse(records, {"v": STEPS}, **SKIP)
    assert caught.value.record is None


def test_the_client_keeps_a_long_record_in_a_smaller_batch(client, tmp_path):
    records = [example(v=many(5000 if index == 70 else 1)) for index in range(100)]
    (tmp_path / "a").write_bytes(tfrecord(records))
    for on_error in "fail", "skip":
        batches = client.read_tfrecords(tmp_path / "a", {"v": STEPS}, on_error=on_error)
        assert sum(batch.batch_size for batch in batches) == 100
