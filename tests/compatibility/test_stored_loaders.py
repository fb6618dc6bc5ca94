"""A release's orders are still given, and its loader states and indexes still open.

In the saved files, a record's id is its index. `ranks` has the ids of each batch of each rank.
"""

import gzip
import itertools
import shutil
import zlib

import fsspec
import pytest
from replay import STORED, read_cases

import exampled
from support.command import run_command
from support.datasets import SPEC, ids, numbered
from support.records import example, ints, strings
from support.tfrecord import frame, tfrecord

# The options with which the changelog says that a release's orders are given.
UPGRADES = {"1.1": {"interleave": 1, "shuffle_buffer_bytes": 2**62}}


def stored(name):
    """Runs a test for each line of this file, in each release."""
    cases = [
        pytest.param(path.parent, case, id=f"{path.parents[1].name}-{number}")
        for path in sorted(STORED.glob(f"*/loader/{name}"))
        for number, case in enumerate(read_cases(path), 1)
    ]
    assert cases
    return pytest.mark.parametrize(("folder", "case"), cases)


def view_of(folder, case):
    data = exampled.open(folder / case["files"], SPEC, split=case.get("slice"))
    if "split" in case:
        fractions, seed, part = case["split"]
        data = data.split(fractions, seed)[part]
    return data.select(case["select"]) if "select" in case else data


def loaders(folder, case, options):
    if "mix" in case:
        sources = [view_of(folder, source) for source in case["mix"]]
        data = exampled.mix(sources, case["weights"], case["records"])
    else:
        data = view_of(folder, case)
    return [data.batches(**options, rank=rank) for rank in range(options.get("world_size", 1))]


def batches_of(ranks):
    return [[ids([batch]) for batch in loader] for loader in ranks]


@stored("orders.jsonl")
def test_order(folder, case):
    upgrade = UPGRADES.get(folder.parent.name, {})
    ranks = loaders(folder, case, case["options"] | upgrade)
    for loader in ranks:
        loader.set_epoch(case["epoch"])
    assert batches_of(ranks) == case["ranks"]


@stored("long-orders.jsonl")
def test_order_of_any_number_of_records(folder, case, tmp_path):
    (tmp_path / "a").write_bytes(frame(numbered(0)) * case["records"])
    loader = exampled.open(tmp_path, SPEC).batches(case["records"], shuffle=True, seed=case["seed"])
    loader.set_epoch(case["epoch"])
    (batch,) = loader
    assert batch.records[:5].tolist() == case["first"]
    assert zlib.crc32(batch.records.astype("<i8").tobytes()) == case["crc32"]


@stored("block-orders.jsonl")
def test_order_of_many_runs(folder, case, tmp_path):
    assert long_block_order(tmp_path, case) == case["crc32"]


def long_block_order(folder, case):
    """The records differ in size, and the buffer is bounded by its bytes."""
    records = [example(id=ints(i), name=strings("x" * (i * i % 1500))) for i in range(4000)]
    pack = gzip.compress if case["gzip"] else bytes
    for name, part in ("a", records[:3000]), ("b", records[3000:]):
        (folder / name).write_bytes(pack(tfrecord(part)))
    (batch,) = exampled.open(folder, SPEC).batches(4000, **case["options"])
    return zlib.crc32(batch.records.astype("<i8").tobytes())


@stored("splits.jsonl")
def test_split_of_many_records(folder, case, tmp_path):
    assert long_split(tmp_path, case) == case["crc32"]


def long_split(folder, case):
    (folder / "a").write_bytes(tfrecord(map(numbered, range(case["records"]))))
    parts = exampled.open(folder, SPEC).split(case["fractions"], case["seed"])
    return [zlib.crc32(part[:]["id"].astype("<i8").tobytes()) for part in parts]


@stored("states.jsonl")
def test_state_resumes(folder, case):
    ranks = loaders(folder, case, case["options"])
    for loader in ranks:
        loader.load_state_dict(case["state"])
        assert loader.epoch == case["state"]["epoch"] + case["state"].get("ended", 0)
    assert batches_of(ranks) == case["ranks"]


@stored("states.jsonl")
def test_state_keeps_its_members(folder, case):
    expected = case["state"] | {"version": 2}
    for loader in loaders(folder, case, case["saved_with"]):
        loader.set_epoch(case["state"]["epoch"])
        batches = loader if case["state"].get("ended") else itertools.islice(loader, case["steps"])
        assert len(list(batches)) == case["steps"]
        assert loader.state_dict().items() >= expected.items()


@stored("remote-states.jsonl")
def test_state_of_a_damaged_remote_tfds_folder_resumes(folder, case, tmp_path):
    """The state counts three damaged records as one, and dataset_info.json counts them all."""
    url = f"memory://{tmp_path}"
    for path in (folder / "damaged-tfds").iterdir():
        fsspec.filesystem("memory").pipe(f"{url}/{path.name}", path.read_bytes())

    def resume(state, rank):
        data = exampled.open(url, SPEC, on_error="skip")
        loader = data.batches(**case["options"], rank=rank)
        loader.load_state_dict(state)
        return data, loader

    for rank, expected in enumerate(case["ranks"]):
        data, loader = resume(case["state"], rank)
        first = next(iter(loader))
        assert ids([first]) == expected[0] == ids([data[first.records]])
        _, loader = resume(loader.state_dict(), rank)
        assert batches_of([loader]) == [expected[1:]]
        fresh = data.batches(**case["options"], rank=rank)
        fresh.set_epoch(case["state"]["epoch"] + 1)
        assert batches_of([loader]) == batches_of([fresh])
    with pytest.raises(exampled.Error, match="records=20"):
        resume(case["state"] | {"records": 20}, 0)


def test_indexes_are_read_and_written_alike(binary, tmp_path):
    copy = shutil.copytree(STORED / "1.1/loader/plain", tmp_path / "plain")
    indexes = {path: path.read_bytes() for path in sorted(copy.glob("*.index"))}
    assert ids([exampled.open(copy, SPEC)[:]]) == [*range(37)]

    first, *_, last = indexes
    shutil.copyfile(first, last)  # It fails only if the indexes are read.
    with pytest.raises(exampled.Error, match="does not fit"):
        exampled.open(copy, SPEC)

    for path in indexes:
        path.unlink()
    run_command(binary, "index", copy)
    assert {path: path.read_bytes() for path in copy.glob("*.index")} == indexes


def test_the_index_of_a_compressed_file_is_read_and_written_alike(binary, tmp_path):
    copy = shutil.copytree(STORED / "1.1/loader/gzip", tmp_path / "gzip")
    indexes = {path.name: path.read_bytes() for path in (STORED / "2.0/loader").glob("*.index")}
    run_command(binary, "index", copy)
    assert {path.name: path.read_bytes() for path in copy.glob("*.index")} == indexes

    state = exampled.open(copy, SPEC).batches(8).state_dict()
    first = min(copy.iterdir())
    first.write_bytes(first.read_bytes()[:20].ljust(first.stat().st_size))  # It cannot be counted.
    for name, content in indexes.items():
        (copy / name).write_bytes(content)
    assert exampled.open(copy, SPEC).batches(8).state_dict() == state
