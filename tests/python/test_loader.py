"""Loaders, as Python has them. The unit tests go through their orders and steps."""

import gzip
import itertools
import json
import os
import warnings

import numpy as np
import pytest

import exampled
from support.command import run_command
from support.datasets import SPEC, ids, numbered, spoil, write_shards
from support.records import example, ints
from support.tensors import assert_free_to_write
from support.tfrecord import tfrecord

ALL = [*range(50)]


@pytest.fixture
def files(tmp_path):
    return sorted(write_shards(tmp_path, 20, 7, 23).iterdir())


@pytest.fixture
def data(files):
    return exampled.open(files, SPEC)


@pytest.mark.parametrize("threads", [None, 0, 1, 3])
def test_batches_span_files_and_come_again(data, threads):
    loader = data.batches(16, threads=threads)
    batches = list(loader)
    assert len(loader) == 4
    assert [batch.batch_size for batch in batches] == [16, 16, 16, 2]
    assert ids(batches) == [index for batch in batches for index in batch.records] == ALL
    assert_free_to_write(tuple(batches))
    assert ids(loader) == ALL
    assert ids(data.batches(16, drop_remainder=True)) == ALL[:48]


def test_the_order_follows_seed_and_epoch(data):
    def order(seed, epoch):
        loader = data.batches(8, shuffle=True, seed=seed)
        loader.set_epoch(epoch)
        assert loader.epoch == epoch
        return tuple(ids(loader))

    assert len({order(0, 0), order(0, 0), order(0, 1), order(2**64 - 1, 0), tuple(ALL)}) == 4
    assert sorted(order(0, 0)) == ALL


def test_a_run_resumes_after_a_break_under_other_ranks(data):
    seen, states = [], []
    for rank in 0, 1:
        loader = data.batches(4, shuffle=True, seed=5, rank=rank, world_size=2)
        loader.set_epoch(3)
        for step, batch in enumerate(loader):
            seen += ids([batch])
            if step == 1:
                break
        states.append(json.dumps(loader.state_dict()))
    assert states[0] == states[1]
    loader = data.batches(7, shuffle=True, seed=5)
    loader.load_state_dict({key: np.int64(value) for key, value in json.loads(states[0]).items()})
    assert loader.epoch == 3
    loader.set_epoch(3)
    iter(loader)  # As a framework may, to see that it can.
    assert sorted(seen + ids(loader)) == ALL
    with pytest.raises(exampled.Error, match="seed"):
        data.batches(7, shuffle=True).load_state_dict(json.loads(states[0]))


def test_a_bad_record_ends_the_pass_or_shrinks_its_batch(files):
    offset = spoil(files[0], 9)
    batches = iter(exampled.open(files, SPEC).batches(8))
    assert ids([next(batches)]) == ALL[:8]
    with pytest.raises(exampled.DataError) as caught:
        next(batches)
    error = caught.value
    assert (error.path, error.record, error.offset) == (str(files[0]), 9, offset)
    batches = list(exampled.open(files, SPEC, on_error="skip").batches(8))
    assert [(batch.batch_size, len(batch.skipped)) for batch in batches[:2]] == [(8, 0), (7, 1)]


def test_files_that_the_page_cache_lacks(tmp_path):
    """The records lie far enough apart to be read one by one."""
    data = exampled.open(write_shards(tmp_path / "cold", 9000, 0, 9000), SPEC)
    picked = [*range(len(data) - 1, 0, -100)]
    for file in data.files:
        with open(file, "rb") as opened:
            os.fsync(opened)
            os.posix_fadvise(opened.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    assert ids([data[picked]]) == picked


def test_a_run_warns_once(files):
    loader = exampled.open(files, {"ids": exampled.VarLenFeature("int64")}).batches(8)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for epoch in range(3):
            loader.set_epoch(epoch)
            list(loader)
    assert [(each.category, each.filename, str(each.message)) for each in caught] == [
        (exampled.DataWarning, __file__, 'so far, no record has feature "ids"; did you mean "id"?')
    ]


def test_the_rest_of_an_epoch_is_too_little_to_warn_of(files):
    loader = exampled.open(files, {"price": exampled.VarLenFeature("int64")}).batches(8)
    next(iter(loader))
    loader.load_state_dict(loader.state_dict())
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        list(loader)
    with pytest.warns(exampled.DataWarning, match="price"):
        list(loader)


def test_more_ranks_than_records_draw_a_warning(data):
    with pytest.warns(exampled.DataWarning, match="empty"):
        data.batches(1, world_size=64)


@pytest.mark.parametrize(
    "options", [{"batch_size": 0}, {"rank": 1}, {"world_size": 0}, {"threads": -1}]
)
def test_numbers_out_of_range_are_named(data, options):
    with pytest.raises(ValueError, match=next(iter(options))):
        data.batches(**{"batch_size": 1} | options)


def epoch_of(data, epoch):
    loader = data.batches(8, shuffle=True)
    loader.set_epoch(epoch)
    return ids(loader)


def test_each_pass_is_a_new_epoch_and_a_peek_is_none(data):
    loader = data.batches(8, shuffle=True)
    for epoch in range(3):
        iter(loader), next(iter(loader))
        assert (ids(loader), loader.epoch) == (epoch_of(data, epoch), epoch)
    assert len(list(itertools.islice(loader, 2))) == 2
    assert ids(loader) == epoch_of(data, 4)
    loader.sampler.set_epoch(4)
    assert ids(loader) == epoch_of(data, 4)


def test_an_epoch_of_one_batch_is_no_peek(data):
    loader = data.batches(50, shuffle=True)
    assert [ids(loader), ids(loader)] == [epoch_of(data, 0), epoch_of(data, 1)]


def test_a_peek_keeps_the_place_that_was_loaded(data):
    saved, loader = data.batches(8, shuffle=True), data.batches(8, shuffle=True)
    list(itertools.islice(saved, 3))
    loader.load_state_dict(saved.state_dict())
    next(iter(loader))
    assert [ids(loader), ids(loader)] == [epoch_of(data, 0)[24:], epoch_of(data, 1)]


@pytest.mark.parametrize("sets_epoch", [False, True])
@pytest.mark.parametrize("is_saved_after_the_loop", [False, True])
def test_resuming_at_the_end_neither_skips_nor_repeats(data, sets_epoch, is_saved_after_the_loop):
    saved, loader = data.batches(8, shuffle=True), data.batches(8, shuffle=True)
    list(itertools.islice(saved, None if is_saved_after_the_loop else len(saved)))
    loader.load_state_dict(saved.state_dict())
    seen = []
    for epoch in range(loader.epoch, 3):
        if sets_epoch:
            loader.set_epoch(epoch)
        seen += ids(loader)
    assert seen == epoch_of(data, 1) + epoch_of(data, 2)


@pytest.mark.parametrize("is_set_first", [False, True])
def test_the_saved_epoch_has_nothing_left_after_its_end(data, is_set_first):
    saved, loader = data.batches(8, shuffle=True), data.batches(8, shuffle=True)
    list(saved)
    calls = [lambda: loader.load_state_dict(saved.state_dict()), lambda: loader.set_epoch(0)]
    for call in reversed(calls) if is_set_first else calls:
        call()
    assert [ids(loader), ids(loader)] == [[], epoch_of(data, 1)]


def test_compressed_shards_give_the_same_epochs_on_any_number_of_threads(tmp_path):
    """A shard fills several of the batches in which it is inflated ahead."""
    shards = write_shards(tmp_path, 9000, 0, 3, 9000, 5000, pack=lambda raw: gzip.compress(raw, 1))
    data = exampled.open(shards, SPEC)
    for source, options in [
        (data, {}),
        (data, {"rank": 1, "world_size": 3}),
        (data, {"shuffle": True, "interleave": 2}),
        (data.select([5, 8999, 18500]), {}),
        (exampled.mix([data, data.select(slice(9500))], [1, 2]), {}),
    ]:
        alone, *others = (ids(source.batches(500, threads=n, **options)) for n in (0, 2, 5))
        assert others == [alone, alone]


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_state_goes_by_the_records_and_not_by_the_paths(tmp_path, pack):
    def load(state, **files):
        for name, numbers in files.items():
            (tmp_path / name).write_bytes(pack(tfrecord(map(numbered, numbers))))
        loader = exampled.open([tmp_path / name for name in files], SPEC).batches(5)
        if state:
            loader.load_state_dict(state)
        return loader

    first, second = [*range(10, 30)], [*range(30, 50)]
    saved = load(None, a=first, b=second)
    next(iter(saved))
    state = saved.state_dict()
    assert all(float(number) == number for number in state.values())  # As JavaScript reads them.
    assert ids(load(state, x=first, y=second)) == [*range(15, 50)]
    for other in [*range(50, 70)], [*second[:-1], 99], [*second[:3], 1000, *second[4:]]:
        with pytest.raises(exampled.Error, match="other records"):
            load(state, a=first, b=other)
    with pytest.raises(exampled.Error, match="another order"):
        load(state, b=second, a=first)


@pytest.mark.filterwarnings("ignore:reading only 2 of 3 shards")
def test_a_state_between_epochs_loads_whatever_the_compression_or_index(binary, files, tmp_path):
    state = exampled.open(files, SPEC).batches(8).state_dict()
    run_command(binary, "index", *files)
    (tmp_path / "packed").write_bytes(gzip.compress(files[1].read_bytes()))
    for paths in files, [files[0], tmp_path / "packed", files[2]]:
        assert (
            exampled.open(paths, SPEC).batches(8).state_dict()["fingerprint"]
            == state["fingerprint"]
        )


def test_a_pass_that_has_failed_never_seems_whole(files):
    spoil(files[0], 9)
    batches = iter(exampled.open(files, SPEC).batches(8))
    next(batches)
    for _ in range(3):
        with pytest.raises(exampled.DataError, match="record 9"):
            next(batches)


def test_a_misspelt_key_is_warned_of_at_the_first_batch(files):
    loader = exampled.open(files, {"ids": exampled.VarLenFeature("int64")}).batches(8)
    with pytest.warns(exampled.DataWarning, match='did you mean "id"'):
        next(iter(loader))


def test_a_numbered_key_that_comes_late_draws_no_warning(tmp_path):
    records = [example(f12=ints(1))] * 100 + [example(f13=ints(1))]
    (tmp_path / "a").write_bytes(tfrecord(records))
    loader = exampled.open(tmp_path, {"f13": exampled.VarLenFeature("int64")}).batches(10)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert len(list(loader)) == 11


def test_a_loader_that_was_made_before_the_job_is_refused(data, monkeypatch):
    unaware = [data.batches(50), data.batches(50, rank="auto")]
    whole = data.batches(50, rank=0, world_size=1)
    monkeypatch.setenv("WORLD_SIZE", "2")
    for loader in unaware:
        with pytest.raises(exampled.Error, match="made before the job of 2 processes began"):
            iter(loader)
    assert ids(whole) == ALL


def test_a_job_of_several_processes_must_choose_its_ranks(data, monkeypatch):
    assert ids(data.batches(50, rank="auto")) == ALL
    monkeypatch.setenv("WORLD_SIZE", "2")
    with pytest.raises(exampled.Error, match="RANK is not set"):
        data.batches(25, rank="auto")
    monkeypatch.setenv("RANK", "1")
    for options in {}, {"rank": 0}, {"world_size": 2}:
        with pytest.raises(exampled.Error, match=r'rank="auto".* rank=0, world_size=1'):
            data.batches(25, **options)
    assert ids(data.batches(25, rank="auto")) == ALL[25:]
    assert ids(data.batches(25, rank=0, world_size=1)) == ALL
