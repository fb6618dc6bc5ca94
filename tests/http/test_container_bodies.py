"""ArrayRecord, Riegeli and Snappy files as bodies, whole and as streams."""

import gzip
import json

import pytest

from support import compressors
from support.client import TFRECORD
from support.multipart import MULTIPART, form
from support.records import example, ints, strings
from support.riegeli import Writer, array_record, chunk_header, flipped, riegeli
from support.serving import KIB, MIB, PARSE, ages, failure, wait_for_metric
from support.streams import STREAM, batch_sizes
from support.tfrecord import tfrecord

RECORDS = [example(age=ints(age), photo=strings(b"x" * 3 * KIB)) for age in range(40)]
FILES = {
    ("array_record", "none"): lambda: array_record(RECORDS),
    ("array_record", "zstd"): lambda: array_record(RECORDS, 7, "zstd"),
    ("array_record", "snappy"): lambda: array_record(RECORDS, 7, "snappy"),
    ("riegeli", "brotli"): lambda: riegeli(RECORDS, 30, "brotli"),
    ("tfrecord", "snappy"): lambda: compressors.hadoop_snappy(tfrecord(RECORDS), 9999),
}
LARGE = example(age=ints(1), photo=strings(bytes(600 * KIB)))


@pytest.mark.parametrize("names", FILES, ids="-".join)
def test_a_file_gives_what_its_records_give_as_tfrecord(daemon, names):
    body, plain = FILES[names](), tfrecord(RECORDS)
    assert ages(daemon.post(PARSE, body)) == list(range(40))
    assert ages(daemon.post(PARSE, body, "application/octet-stream")) == list(range(40))
    expected = daemon.post(STREAM, plain).body
    assert daemon.post(STREAM, body).body == expected
    encoded = daemon.post(STREAM, gzip.compress(body), headers={"Content-Encoding": "gzip"})
    assert encoded.body == expected
    report = daemon.post("/v1/inspect", body, "application/octet-stream").json()
    assert (report["records"], report["container"], report["compression"]) == (40, *names)


def test_a_report_names_the_container_without_streams_too(serve):
    with serve("--max-stream-bytes", "0") as daemon:
        report = daemon.post("/v1/inspect", FILES["array_record", "zstd"]()).json()
    assert (report["container"], report["compression"]) == ("array_record", "zstd")


def test_files_of_two_containers_are_mixed(daemon):
    body = form({"a": array_record(RECORDS), "b": tfrecord(RECORDS)})
    report = daemon.post("/v1/inspect", body, MULTIPART).json()
    assert (report["records"], report["container"], report["compression"]) == (80, "mixed", "none")


def test_a_damaged_chunk_is_listed_by_record(daemon):
    writer = Writer("zstd").add_groups(RECORDS[:9], 3)
    body = flipped(writer.finish(), writer.chunks[1].end * 8 - 1)
    error = daemon.post(PARSE, body).error
    assert (error["code"], error["record"], error["offset"]) == (
        ("corrupt_file", 3, writer.chunks[1].start)
    )
    assert "costs 3 records" in error["message"]
    reply = daemon.post(f"{PARSE}?on_error=skip", body)
    assert ages(reply) == [0, 1, 2, 6, 7, 8]
    assert [each["record"] for each in reply.json()["skipped"]] == [3, 4, 5]
    streamed = json.loads(daemon.post(f"{STREAM}&on_error=skip", body).body)
    assert streamed["skipped"] == reply.json()["skipped"]


def test_a_file_that_is_compressed_again_is_named(daemon):
    reply = daemon.post(f"{PARSE}?on_error=skip", gzip.compress(array_record(RECORDS)))
    assert failure(reply) == (415, "unsupported_media_type")
    assert "ArrayRecord" in reply.error["message"]


@pytest.mark.parametrize("compression", ["zstd", "brotli", "snappy"])
def test_what_chunks_inflate_to_is_limited(serve, compression):
    def refusal(target, body, *more):
        reply = daemon.post(target, body, *more)
        assert failure(reply) == (413, "limit_exceeded")
        return reply.error["message"]

    one_by_one = f"{PARSE}?batch_size=1"
    with serve("--max-inflated-bytes", "1MiB", "--max-stream-bytes", "2MiB") as daemon:
        three = riegeli([LARGE] * 3, 1, compression)
        assert "max_inflated_bytes" in refusal(PARSE, three)
        assert batch_sizes(daemon.post(one_by_one, three)) == [1, 1, 1]
        assert "max_inflated_bytes" in refusal(one_by_one, riegeli([LARGE] * 2, 2, compression))
        assert "max_stream_bytes" in refusal(one_by_one, riegeli([LARGE] * 4, 1, compression))
        twice = form({"a": three, "b": three})
        assert "max_stream_bytes" in refusal(one_by_one, twice, MULTIPART)
        wait_for_metric(daemon, "memory_used_bytes", 0)


def test_snappy_has_the_limits_of_gzip(serve):
    body = compressors.tensorflow_snappy(tfrecord([LARGE] * 3))
    with serve("--max-inflated-bytes", "1MiB") as daemon:
        assert "max_inflated_bytes" in daemon.post(PARSE, body).error["message"]
        assert batch_sizes(daemon.post(f"{PARSE}?batch_size=1", body)) == [1, 1, 1]


@pytest.mark.parametrize("compression", ["zstd", "brotli"])
def test_a_chunk_is_charged_to_the_budget(serve, compression):
    body = riegeli([bytes(20 * MIB)], 1, compression)
    with serve("--memory-budget-bytes", "16MiB") as daemon:
        for target in (PARSE, STREAM):
            assert "memory_budget_bytes" in daemon.post(target, body).error["message"]
        wait_for_metric(daemon, "memory_used_bytes", 0)


def test_chunks_that_inflate_to_more_than_they_declare_are_not_free(serve):
    writer = Writer()
    values = b"\1" + compressors.brotli(bytes(8 * MIB), window_bits=24)
    sizes = b"\1" + compressors.brotli(b"\1")
    for _ in range(100):
        writer.put(b"r", b"b" + bytes([len(sizes)]) + sizes + values, 1, 1)
    with serve("--max-stream-bytes", "16MiB") as daemon:
        assert "max_stream_bytes" in daemon.post("/v1/inspect", writer.data).error["message"]


def test_a_chunk_that_declares_more_than_a_body_may_have_is_not_awaited(serve):
    body = riegeli([]) + chunk_header(b"r", b"", 10**10, 0) + bytes(3 * MIB)
    with serve("--max-body-bytes", "1MiB", "--max-inflated-bytes", "1MiB") as daemon:
        assert failure(daemon.post(STREAM, body, TFRECORD)) == (413, "limit_exceeded")
