import gzip
import json
import os
from pathlib import Path

import pytest

from support.tfrecord import frame, zstd_frame

SMALL, LARGE = frame(b"record"), frame(bytes(1 << 20))
DAMAGED = SMALL[:-1] + b"?"


@pytest.mark.parametrize("pack", [bytes, gzip.compress, zstd_frame])
def test_one_file_gives_the_total_alone(exampled, pack):
    Path("in").write_bytes(pack(SMALL * 200))
    assert exampled("count", "in").stdout == b"200\n"
    assert exampled("count", "-", input=pack(SMALL * 200)).stdout == b"200\n"


def test_several_files_are_listed_and_their_names_stay_text(exampled):
    Path("a").write_bytes(SMALL * 2)
    Path("b\x1b\n7").touch()
    assert exampled("count", "a", "b\x1b\n7").stdout == b'2\ta\n0\t"b\\x1b\\x0a7"\n2\n'


def test_large_records_are_not_read(exampled):
    Path("in").write_bytes(LARGE + LARGE[:-1] + b"?" + LARGE)
    assert exampled("count", "in").stdout == b"3\n"


def test_an_index_spares_reading_a_large_file(exampled):
    with open("in", "wb") as file:
        file.write(LARGE)
        file.truncate(300 * len(LARGE))
    Path("in.idx").write_text("".join(f"{i * len(LARGE)} {len(LARGE)}\n" for i in range(300)))
    assert exampled("count", "in").stdout == b"300\n"


def test_the_index_of_a_compressed_file_is_believed_only_if_the_file_is_large(exampled):
    Path("in").write_bytes(gzip.compress(SMALL * 3))
    exampled("index", "in")
    index = json.loads(Path("in.count.index").read_text()) | {"extents": [[7, 100]]}
    Path("in.count.index").write_text(json.dumps(index))
    assert exampled("count", "in").stdout == b"3\n"

    os.truncate("in", 300 << 20)
    Path("in.count.index").write_text(json.dumps(index | {"file_bytes": 300 << 20}))
    assert exampled("count", "in").stdout == b"7\n"


@pytest.mark.parametrize("index", ["0 22\n", "0 44\n"])
def test_an_index_that_does_not_fit_is_an_error(exampled, index):
    Path("in").write_bytes(SMALL * 2)
    Path("in.index").write_text(index)
    outcome = exampled("count", "in", status=1)
    assert "does not fit" in outcome.stderr
    assert outcome.stdout == b""


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_damage_is_named_and_left_out(exampled, pack):
    Path("in").write_bytes(pack(SMALL + DAMAGED + SMALL * 2 + SMALL[:-3]))
    outcome = exampled("count", "in", status=1)
    assert outcome.stdout == b"3\n"
    assert 'the first of 2 faults in its file: "in", offset 22: record 1' in outcome.stderr
    assert "leaves out 1 damaged record, and an unknown number in 1 lost tail" in outcome.stderr


def test_an_index_does_not_hide_damage_that_is_read(exampled):
    Path("in").write_bytes(SMALL * 3)
    exampled("index", "in")
    Path("in").write_bytes(SMALL + DAMAGED + SMALL)
    os.utime("in.index")
    assert exampled("count", "in", status=1).stdout == b"2\n"


def test_another_format_has_no_count(exampled):
    Path("in").write_text("a,b,c\n1,2,3\n" * 9)
    outcome = exampled("count", "in", status=1)
    assert "not a TFRecord file" in outcome.stderr
    assert outcome.stdout == b""
