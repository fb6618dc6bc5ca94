"""exampled index."""

import gzip
import os
from itertools import accumulate
from pathlib import Path

import pytest

from support.tfrecord import frame, tfrecord

FILE = tfrecord([b"a", b"", b"ccc"])


def test_each_record_has_a_line_with_its_framing(exampled):
    sizes = [1, 0, 40_000, 3, 300_000, 20_000, *[100] * 5000]
    Path("a").write_bytes(b"".join(frame(bytes(size)) for size in sizes))
    Path("empty").write_bytes(b"")
    Path("a.index").write_text("stale")
    assert exampled("index", "a", "empty").stdout == b""
    framed = [size + 16 for size in sizes]
    lines = [f"{end - size} {size}\n" for end, size in zip(accumulate(framed), framed, strict=True)]
    assert Path("a.index").read_text() == "".join(lines)
    assert Path("empty.index").read_text() == ""


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (gzip.compress(FILE)[:-12], "a damaged file gets no index"),
        (FILE[:-1], "record 2: the file is cut short"),
        (FILE[:12] + b"b" + FILE[13:], "record 0: the data"),
        (b"id,name\n1,a\n2,b\n", "CSV"),
    ],
)
def test_a_damaged_file_gets_none(exampled, data, words):
    Path("a").write_bytes(data)
    assert words in exampled("index", "a", status=1).stderr
    assert os.listdir() == ["a"]
