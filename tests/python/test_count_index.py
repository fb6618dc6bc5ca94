"""The index of a compressed file, which spares counting it."""

import gzip
import json
import os

import pytest

import exampled
from support.command import run_command
from support.datasets import SPEC, ids, numbered, write_shards
from support.tfrecord import tfrecord


def stored(content):
    """With no compression, a gzip file's size and bytes are easy to control."""
    return gzip.compress(content, 0)


@pytest.fixture
def files(binary, tmp_path):
    run_command(binary, "index", write_shards(tmp_path, 100, 0, 30, pack=stored))
    return sorted(tmp_path.glob("*-of-00003"))


def index_of(path):
    return path.with_name(f"{path.name}.count.index")


def overwrite(path, content):
    """The file stays older than its index."""
    times = os.stat(path)
    path.write_bytes(content)
    os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))


def test_orders_and_states_do_not_depend_on_it(binary, tmp_path):
    def epoch():
        loader = exampled.open(tmp_path, SPEC).batches(999, shuffle=True, shuffle_buffer_bytes=9999)
        return ids(loader), loader.state_dict()

    write_shards(tmp_path, 40000, 0, 30, pack=stored)
    without = epoch()
    run_command(binary, "index", tmp_path)
    assert len([*tmp_path.glob("*.count.index")]) == 3
    assert epoch() == without


def test_a_stale_index_is_passed_over(files):
    overwrite(files[0], stored(tfrecord(map(numbered, range(7)))))
    assert len(exampled.open(files, SPEC)) == 37

    index = json.loads(index_of(files[2]).read_text())
    index_of(files[2]).write_text(json.dumps(index | {"extents": [[5, 100]]}))
    assert len(exampled.open(files, SPEC)) == 12
    os.utime(index_of(files[2]), (1, 1))
    assert len(exampled.open(files, SPEC)) == 37


def test_a_slice_takes_its_counts_from_it(binary, files):
    index = json.loads(index_of(files[0]).read_text())
    index_of(files[0]).write_text(json.dumps(index | {"extents": 3}))
    assert (
        "is damaged" in run_command(binary, "count", "--split", "[:50%]", *files, status=1).stderr
    )


@pytest.mark.parametrize("count", [29, 31])
def test_a_wrong_count_is_an_error_that_cannot_be_skipped(files, count):
    index = json.loads(index_of(files[2]).read_text())
    index_of(files[2]).write_text(json.dumps(index | {"extents": [[count, 100]]}))
    with pytest.raises(
        exampled.DataError, match=f"not fit it: it counts {count} records, and not 30"
    ):
        ids(exampled.open(files, SPEC, on_error="skip").batches(8, shuffle=True))


def test_records_that_were_damaged_since_can_be_skipped(files):
    content = files[0].read_bytes()
    overwrite(files[0], content[:1000] + b"\xff" * 500 + content[1500:])
    data = exampled.open(files, SPEC, on_error="skip")
    (batch,) = data.batches(130, shuffle=True)
    assert sorted(ids([batch])) == ids(data.batches(130))
    assert 110 < batch.batch_size < batch.batch_size + len(batch.skipped) == 130


@pytest.mark.parametrize(
    "change",
    [
        {"extents": [[5, 1], [5, 1]]},
        {"extents": [[2**40, 1]]},
        {"extents": [[1, -1]]},
        {"extents": 3},
        {"fingerprint": [1]},
        None,
    ],
)
def test_a_damaged_index_is_named(files, change):
    text = index_of(files[0]).read_text()
    index_of(files[0]).write_text(json.dumps(json.loads(text) | change) if change else text[:20])
    with pytest.raises(exampled.Error, match=r'count\.index" is damaged: .*"exampled index"'):
        len(exampled.open(files, SPEC))


def test_writing_a_file_again_removes_its_index(binary, files, tmp_path):
    copy = tmp_path / "copy.gz"
    for _ in range(2):
        run_command(binary, "copy", files[0], "--output", copy)
        assert not index_of(copy).exists()
        run_command(binary, "index", copy)
