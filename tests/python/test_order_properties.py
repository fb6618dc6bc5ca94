"""Any view or mix, in any order, on any ranks and across a resume, keeps its promises.

Each record's id is unique over all the files, so the ids tell what was read.
"""

import gzip
import itertools
import json
import random
from collections import Counter

import fsspec
import pytest

import exampled
from support.datasets import SPEC, write_shards, write_tfds
from support.records import example, ints, strings
from support.tfrecord import tfrecord

CASES = 400


def upload(folder, name):
    store = fsspec.filesystem("memory")
    store.pipe({f"/{name}/{path.name}": path.read_bytes() for path in folder.iterdir()})
    return f"memory://{name}"


def write_large(folder, first, count, size):
    folder.mkdir()
    numbers = range(first, first + count)
    records = (example(id=ints(i), name=strings("x" * (size + i % 7 * 99))) for i in numbers)
    (folder / "a").write_bytes(tfrecord(records))
    return folder


@pytest.fixture(scope="module")
def stores(tmp_path_factory):
    """Each way in which records are read: its name, its ids, and whether it is seekable."""
    root = tmp_path_factory.mktemp("stores")
    plain = write_shards(root / "plain", 40, 0, 3, 77, first=1000)
    yield [
        (upload(write_tfds(root / "tfds", train=[30, 1, 60, 9]), "properties/tfds"), 0, 100, True),
        (plain, 1000, 120, True),
        (upload(plain, "properties/plain"), 1000, 120, True),
        (write_shards(root / "gz", 9, 70, 0, 51, first=2000, pack=gzip.compress), 2000, 130, False),
        (write_shards(root / "one", 2, first=3000, pack=gzip.compress), 3000, 2, False),
        (write_large(root / "runs", 4000, 150, 3000), 4000, 150, True),
        (write_large(root / "large", 5000, 30, 20000), 5000, 30, True),
    ]
    fsspec.filesystem("memory").rm("/properties", recursive=True)


def random_view(rng, data, ids):
    """A view, and its ids as a list has them."""
    count = len(ids)
    kind = rng.choice(["slice", "indices", "sorted", "split"])
    if kind == "slice":
        part = slice(rng.randint(0, count // 3), rng.choice([None, -1]), rng.choice([1, 1, 3]))
        part = rng.choice([part, slice(None, None, -2)])
        return data.select(part), ids[part]
    if kind == "split":
        cut = rng.random()
        parts = data.split([cut / 2, 1 - cut, cut / 2], rng.randrange(9))
        found = [[i for batch in part.batches(99) for i in batch["id"].tolist()] for part in parts]
        assert sorted(itertools.chain(*found)) == sorted(ids)
        return rng.choice(list(zip(parts, found, strict=True)))
    indices = rng.choices(range(count), k=rng.randint(0, 2 * count))
    indices = sorted(indices) if kind == "sorted" else indices
    return data.select(indices), [ids[index] for index in indices]


def random_source(rng, stores):
    name, first, count, is_seekable = rng.choice(stores)
    low, high = sorted(rng.choices(range(count + 1), k=2))
    ids = [*range(first, first + count)]
    split, ids = rng.choice([(None, ids)] * 3 + [(f"[{high}:]+[:{low}]", ids[high:] + ids[:low])])
    data = exampled.open(name, SPEC, split=split)
    for _ in range(rng.choice([0, 0, 1, 2])):
        data, ids = random_view(rng, data, ids)
    assert len(data) == len(ids)
    return data, ids, is_seekable


def random_options(rng, is_seekable):
    return {
        "batch_size": rng.choice([1, 2, 5, 16, 64]),
        "shuffle": rng.choice([False, True, "blocks", "blocks", "full" if is_seekable else True]),
        "seed": rng.randrange(99),
        "world_size": rng.choice([1, 1, 2, 3, 7]),
        "threads": rng.choice([0, 2]),
        "interleave": rng.choice([1, 3, 16]),
        "shuffle_buffer": rng.choice([1, 5, 10000]),
        "shuffle_buffer_bytes": rng.choice([1, 300, 20000, 256 << 20]),
    }


def read_steps(data, options, epoch, state=None, most=None):
    """Each step's rows on all the ranks, as (source, index, id), and the state after them."""
    loaders = [data.batches(**options, rank=rank) for rank in range(options["world_size"])]
    for loader in loaders:
        loader.load_state_dict(state) if state else loader.set_epoch(epoch)
    steps = [
        [row for batch in step for row in rows_of(batch)]
        for step in zip(*(itertools.islice(loader, most) for loader in loaders), strict=True)
    ]
    assert state or most is not None or len(steps) == len(loaders[0])
    states = {json.dumps(loader.state_dict()) for loader in loaders}
    assert len(states) == 1
    return steps, json.loads(states.pop())


def rows_of(batch):
    sources = getattr(batch, "sources", batch.records * 0)
    return zip(sources.tolist(), batch.records.tolist(), batch["id"].tolist(), strict=True)


def read_epoch(rng, data, options, epoch):
    """The steps of an epoch, which a resume at any of them must not change."""
    steps, _ = read_steps(data, options, epoch)
    before, state = read_steps(data, options, epoch, most=rng.randint(0, len(steps)))
    changed = {"threads": 1, "interleave": 2, "shuffle_buffer": 3, "shuffle_buffer_bytes": 999}
    after, _ = read_steps(data, options | changed, epoch, state)
    assert before + after == steps
    if state["world_size"] == 0 and not options.get("drop_remainder"):
        changed = {"world_size": rng.randint(1, 4), "batch_size": rng.randint(1, 30)}
        after, _ = read_steps(data, options | changed, epoch, state)
        assert [*itertools.chain(*before, *after)] == [*itertools.chain(*steps)]
    return steps


@pytest.mark.filterwarnings("ignore:.*empty last batch")
@pytest.mark.parametrize("part", range(4))
def test_a_view_gives_each_record_once(stores, part):
    for seed in range(part, CASES, 4):
        rng = random.Random(seed)
        data, ids, is_seekable = random_source(rng, stores)
        options = random_options(rng, is_seekable)
        rows = [*itertools.chain(*read_epoch(rng, data, options, rng.randrange(3)))]
        expected = [(0, index, number) for index, number in enumerate(ids)]
        is_in_order = not options["shuffle"] and options["world_size"] == 1
        assert (rows if is_in_order else sorted(rows)) == expected, (seed, options)

        options["drop_remainder"] = True
        kept = [*itertools.chain(*read_epoch(rng, data, options, 1))]
        step = options["batch_size"] * options["world_size"]
        assert len(set(kept) & set(expected)) == len(kept) == len(ids) // step * step, seed


@pytest.mark.filterwarnings("ignore:.*empty last batch")
@pytest.mark.parametrize("part", range(4))
def test_a_mix_goes_through_each_source_before_it_repeats_a_record(stores, part):
    for seed in range(part, CASES // 4, 4):
        rng = random.Random(seed)
        sources = [random_source(rng, stores) for _ in range(rng.randint(1, 4))]
        datasets, ids, seekables = zip(*sources, strict=True)
        weights = [rng.choice([0, 0.05, 1, 1, 2.5]) if each else 0 for each in ids]
        if not any(weights):
            continue
        data = exampled.mix(datasets, weights, rng.choice([None, rng.randint(1, 150)]))
        options = random_options(rng, all(seekables))
        counts = [Counter(dict.fromkeys(range(len(each)), 0)) for each in ids]
        for epoch in range(3):
            for step in read_epoch(rng, data, options, epoch):
                for source, index, number in step:
                    assert ids[source][index] == number, seed
                    counts[source][index] += 1
                for each in filter(None, counts):
                    assert max(each.values()) - min(each.values()) <= 1, (seed, options)
        assert sum(each.total() for each in counts) == 3 * len(data), seed
        for each, weight in zip(counts, weights, strict=True):
            share = 3 * len(data) * weight / sum(weights)
            assert abs(each.total() - share) <= (2 * options["world_size"] if weight else 0), seed
