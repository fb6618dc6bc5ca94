"""How well the block shuffle mixes, and what it reads and holds."""

import gzip
import itertools

import fsspec
import numpy as np
import pytest
from fsspec.implementations.memory import MemoryFileSystem

import exampled
from support.command import run_command
from support.datasets import SPEC, ids, numbered, run_python, write_shards, write_tfds
from support.records import example, ints, strings
from support.tfrecord import frame, tfrecord


def labels_in_batches(loader, records_per_label):
    return [len(np.unique(batch["id"] // records_per_label)) for batch in loader]


def test_sorted_compressed_shards_are_mixed_from_first_to_last(tmp_path):
    data = exampled.open(write_shards(tmp_path, *[1000] * 30, pack=gzip.compress), SPEC)
    loader = data.batches(250, shuffle=True, shuffle_buffer=100)
    labels = labels_in_batches(loader, 3000)
    assert np.mean(labels) >= 8
    assert min(labels) >= 6


def test_a_long_file_among_short_ones_is_not_left_to_the_end(tmp_path):
    data = exampled.open(write_shards(tmp_path, *[500] * 8, 4000, pack=gzip.compress), SPEC)
    for batch in data.batches(500, shuffle=True, shuffle_buffer=1):
        assert 0.35 < np.mean(batch["id"] >= 4000) < 0.65


@pytest.mark.parametrize("shuffle", [False, True])
def test_a_mix_reads_more_compressed_files_than_there_are_descriptors(tmp_path, shuffle):
    program = f"""
        import resource
        resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))
        mix = exampled.mix([exampled.open(sys.argv[1], SPEC)] * 100, [1] * 100)
        found = ids(mix.batches(64, shuffle={shuffle}, shuffle_buffer=1))
        print(sorted(found) == sorted([*range(40)] * 100))
    """
    assert run_python(program, write_shards(tmp_path, *[10] * 4, pack=gzip.compress)) == "True"


def test_the_sources_of_a_large_mix_share_their_open_files(tmp_path):
    data = exampled.open(write_shards(tmp_path, *[100] * 16, pack=gzip.compress), SPEC)
    mix = exampled.mix([data] * 64, [63] + [1] * 63)
    batch = next(iter(mix.batches(126 * 30, shuffle=True, shuffle_buffer=1)))
    shards = [len(np.unique(batch["id"][batch.sources == i] // 100)) for i in range(64)]
    assert shards[0] == 16
    assert 4 <= np.median(shards[1:]) <= 6  # Four lanes, each of which may pass a file's end.


@pytest.mark.parametrize("shuffle", [False, True])
def test_a_compressed_file_that_is_removed_is_not_skipped(tmp_path, shuffle):
    data = exampled.open(write_shards(tmp_path, 5, 5, pack=gzip.compress), SPEC, on_error="skip")
    loader = data.batches(1, shuffle=shuffle, threads=0)
    assert len(loader) == 10
    batches = iter(loader)
    max(tmp_path.iterdir()).unlink()
    with pytest.raises(exampled.Error, match=r"00001-of-00002[^/]*: No such file"):
        list(batches)


def test_one_sorted_plain_file_is_mixed(tmp_path):
    data = exampled.open(write_shards(tmp_path, 30000), SPEC)
    loader = data.batches(250, shuffle="blocks", shuffle_buffer=100)
    assert np.mean(labels_in_batches(loader, 3000)) >= 8


def test_the_order_is_the_same_wherever_the_files_are(tmp_path, store):
    local = exampled.open(write_shards(tmp_path, 3000, 2000), SPEC)
    remote = exampled.open(store.upload(tmp_path), SPEC)
    assert ids(remote.batches(64, shuffle=True)) == ids(local.batches(64, shuffle="blocks"))
    assert ids(remote.batches(64, shuffle="full")) == ids(local.batches(64, shuffle=True))


def test_what_cannot_be_shuffled_so_is_refused(tmp_path):
    data = exampled.open(write_shards(tmp_path, 5, pack=gzip.compress), SPEC)
    with pytest.raises(exampled.Error, match=r'compressed with gzip.*"blocks"'):
        data.batches(2, shuffle="full")
    for options in {"shuffle": "block"}, {"interleave": 0}, {"shuffle_buffer_bytes": 0}:
        with pytest.raises(ValueError, match=next(iter(options))):
            data.batches(2, **options)


def test_the_buffer_keeps_to_its_bytes_where_records_grow(tmp_path):
    small, large = (frame(example(id=ints(0), name=strings("x" * size))) for size in (1, 1 << 20))
    (tmp_path / "a").write_bytes(gzip.compress(small * 20000 + large * 200, 1))
    program = """
        import resource
        data = exampled.open(sys.argv[1], SPEC)
        len(data)
        before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        for batch in data.batches(4, shuffle=True, shuffle_buffer_bytes=16 << 20, threads=0):
            pass
        print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before)
    """
    assert int(run_python(program, tmp_path)) < 80 << 10  # In KiB.


# ---- What is downloaded ----


class CountingStore(MemoryFileSystem):
    protocol = "counting"
    fetched = 0

    @classmethod
    def _strip_protocol(cls, path):
        return super()._strip_protocol(path.removeprefix("counting://"))

    def cat_file(self, path, start=None, end=None, **_):
        content = self.store[self._strip_protocol(path)].getvalue()[start:end]
        CountingStore.fetched += len(content)
        return content

    def upload(self, folder):
        self.pipe({f"/counted/{path.name}": path.read_bytes() for path in sorted(folder.iterdir())})
        self.total = sum(path.stat().st_size for path in folder.iterdir())
        CountingStore.fetched = 0
        return "counting://counted"

    def downloads(self):
        """How often the files have been downloaded since the last call."""
        fetched, CountingStore.fetched = CountingStore.fetched, 0
        return fetched / self.total


@pytest.fixture
def store():
    fsspec.register_implementation("counting", CountingStore, clobber=True)
    store = CountingStore()
    yield store
    store.rm("/counted", recursive=True)


def test_one_rank_in_order_downloads_once(tmp_path, store):
    data = exampled.open(store.upload(write_shards(tmp_path, 2000, 2000)), SPEC)
    assert ids(iter(data.batches(64))) == [*range(4000)]
    assert 1 <= store.downloads() < 1.05


@pytest.mark.parametrize("shuffle", [False, True])
def test_ranks_share_the_download_of_a_tfds_folder(tmp_path, store, shuffle):
    url = store.upload(write_tfds(tmp_path, train=[1000] * 8))
    seen = []
    for rank in range(4):
        loader = exampled.open(url, SPEC).batches(64, shuffle=shuffle, rank=rank, world_size=4)
        seen += ids(loader)
        assert "fingerprint" not in loader.state_dict()
    assert sorted(seen) == [*range(8000)]
    assert 1 <= store.downloads() < 1.1


def test_ranks_share_the_download_of_indexed_compressed_files(binary, tmp_path, store):
    run_command(binary, "index", write_shards(tmp_path, *[2000] * 32, pack=gzip.compress))
    url, seen = store.upload(tmp_path), []
    for rank in range(4):
        loader = exampled.open(url, SPEC).batches(64, shuffle=True, rank=rank, world_size=4)
        seen += ids(loader)
        assert "fingerprint" in loader.state_dict()
    assert sorted(seen) == [*range(64000)]
    assert 1 <= store.downloads() < 1.2  # Each rank also reads every head and every index.


def test_resuming_downloads_only_what_is_left(tmp_path, store):
    data = exampled.open(store.upload(write_shards(tmp_path, 40000)), SPEC)
    saved, loader = (data.batches(100, shuffle=True, shuffle_buffer=10, threads=0) for _ in "ab")
    expected = ids(data.batches(100, shuffle=True, shuffle_buffer=10))[36000:]
    list(itertools.islice(saved, 360))
    loader.load_state_dict(saved.state_dict())
    store.downloads()
    assert ids(loader) == expected
    assert store.downloads() < 0.15


def test_a_state_of_a_remote_tfds_folder_resumes_on_a_local_copy(tmp_path, store):
    remote = exampled.open(store.upload(write_tfds(tmp_path, train=[50] * 4)), SPEC)
    saved = remote.batches(10, shuffle=True)
    batches = iter(saved)
    list(itertools.islice(batches, 5))
    loader = exampled.open(tmp_path, SPEC).batches(10, shuffle=True)
    loader.load_state_dict(saved.state_dict())
    assert ids(loader) == ids(batches)


@pytest.mark.parametrize("shuffle", [False, "full", "blocks"])
@pytest.mark.parametrize("found", [9, 11])
def test_a_declared_count_is_checked_when_its_shard_is_read(tmp_path, store, shuffle, found):
    last = sorted(write_tfds(tmp_path, train=[10, 10]).glob("set-*"))[-1]
    last.write_bytes(tfrecord(map(numbered, range(found))))
    data = exampled.open(store.upload(tmp_path), SPEC, on_error="skip")
    assert len(data) == 20
    with pytest.raises(exampled.DataError, match=f"has {found} records, but dataset_info"):
        ids(data.select(range(20)).batches(4, shuffle=shuffle))


@pytest.mark.parametrize("shuffle", [False, "full", "blocks"])
def test_declared_records_that_damage_took_are_skipped(tmp_path, store, shuffle):
    (path,) = write_tfds(tmp_path, train=[10]).glob("set-*")
    content, size = path.read_bytes(), len(frame(numbered(0)))
    path.write_bytes(content[: 2 * size] + b"\xff" * 3 * size + content[5 * size :])
    data = exampled.open(store.upload(tmp_path), SPEC, on_error="skip").select(range(10))
    (batch,) = data.batches(10, shuffle=shuffle)
    assert (sorted(ids([batch])), len(batch.skipped)) == ([0, 1, 5, 6, 7, 8, 9], 3)
