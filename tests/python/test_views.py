"""Views and mixes, as Python has them. test_order_properties.py goes through their orders."""

import copy
import gzip
import pickle
from collections import Counter

import numpy as np
import pytest

import exampled
from support.datasets import SPEC, ids, numbered, run_python, spoil, write_shards, write_tfds

ALL = [*range(50)]


@pytest.fixture
def data(tmp_path):
    return exampled.open(write_shards(tmp_path, 20, 7, 23), SPEC)


@pytest.fixture(params=[bytes, gzip.compress])
def any_data(tmp_path, request):
    return exampled.open(write_shards(tmp_path, 20, 7, 23, pack=request.param), SPEC)


def ids_of(data):
    return ids(data.batches(16))


@pytest.mark.parametrize(
    ("indices", "expected"),
    [
        (slice(5, 30, 4), ALL[5:30:4]),
        (slice(None, None, -1), ALL[::-1]),
        (slice(40, 900), ALL[40:]),
        (slice(3, 4, 2**70), [3]),
        (range(0), []),
        (range(49, 0, -7), ALL[49:0:-7]),
        (range(-2, 2), [48, 49, 0, 1]),
        ([7, 7, -1, 0], [7, 7, 49, 0]),
        (np.array([30, 2], np.uint8), [30, 2]),
        ([], []),
    ],
)
def test_a_selection_has_those_records_in_that_order(any_data, indices, expected):
    view = any_data.select(indices)
    assert len(view) == len(expected)
    assert ids_of(view) == expected
    assert [i for batch in view.batches(4) for i in batch.records] == [*range(len(expected))]
    assert ids_of(pickle.loads(pickle.dumps(view))) == expected
    assert (view.spec, view.files) == (any_data.spec, any_data.files)


def test_a_view_is_indexed_as_a_dataset_is(data):
    view = data.select(range(10, 40)).select([5, 29, 0])
    del data
    assert (view[1]["id"], view[-1]["id"], view.raw(0)) == (39, 10, numbered(15))
    assert (ids([view[[2, 0]]]), view[[2, 0]].records.tolist()) == ([10, 15], [2, 0])
    with pytest.raises(IndexError, match="no record 3 in a dataset of 3"):
        view[3]


@pytest.mark.parametrize(
    ("indices", "error"),
    [
        (range(51), IndexError),
        (range(-(10**15), 0), IndexError),
        ([-51], IndexError),
        ([True], TypeError),
        ([0.5], TypeError),
        (np.array([1, 2.5, 3], object), TypeError),
    ],
)
def test_a_selection_is_checked(data, indices, error):
    with pytest.raises(error):
        data.select(indices)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda data: data.select(np.ones(50, bool)), r"give numpy\.flatnonzero"),
        (lambda data: data.select({1, 2}), "list of integers, not set"),
        (lambda data: data.split([1], seed=None), "seed must be an integer, not None"),
        (lambda data: data.batches(2.0), "batch_size must be an integer, not 2.0"),
        (lambda data: data.batches(2, seed=2**64), "seed is 18446744073709551616, which does not"),
        (lambda data: data.batches(2, shuffle_buffer_bytes=1e9), "shuffle_buffer_bytes must be"),
        (lambda data: data.batches(2, world_size="2"), "world_size must be an integer, not '2'"),
        (lambda data: data.batches(2).set_epoch(2**63), "epoch is 9223372036854775808"),
        (lambda data: data.batches(2).load_state_dict("{}"), "must be the dictionary .* not str"),
        (lambda data: exampled.mix([data], [1], records=1e6), "records must be an integer"),
        (lambda data: exampled.mix([exampled.mix([data], [1])], [1]), "cannot be mixed again"),
        (lambda data: exampled.mix([data], [1])[0], r"iterate its batches\(\)"),
        (lambda data: data.batches(2)[0], "needs no DataLoader"),
        (lambda data: exampled.parse([], {"a": exampled.FixedLenFeature("int64", [])}), "before"),
        (lambda data: data.split([0.33] * 3), r"add up to 1, and not to 0\.99$"),
        (lambda data: exampled.inspect([data.raw(0)], split="[:1]"), "applies only to files"),
        (lambda data: exampled.validate([data.raw(0)], b"", split="[:1]"), "only to files"),
        (lambda data: exampled.open(data.files, split=["a", "b"]), "split must be one string"),
        (lambda data: exampled.inspect(data.files, split=0.8), "split must be one string"),
    ],
)
def test_a_wrong_argument_is_named(data, call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call(data)


def test_a_view_and_a_slice_show_their_length(data):
    assert repr(data.select([4])).startswith("<exampled.Dataset of 1 record of ")
    sliced = exampled.open(data.files, SPEC, split="[:50%]")
    assert repr(sliced).startswith("<exampled.Dataset of 25 records of ")


def test_the_pickled_parts_of_a_split_share_its_fractions(data):
    saved = pickle.dumps(data.split([1 / 200] * 200))
    assert len(saved) < 200 * 100
    assert sorted(i for part in pickle.loads(saved) for i in ids_of(part)) == ALL


def test_the_indices_are_copied(data):
    indices = np.array([1, 2])
    view = data.select(indices)
    indices[0] = 999
    assert ids_of(view) == [1, 2]


def test_an_error_in_a_view_names_the_record_in_its_file(tmp_path):
    spoil(next(write_shards(tmp_path, 20).iterdir()), 9)
    with pytest.raises(exampled.DataError, match="record 9"):
        ids_of(exampled.open(tmp_path, SPEC).select(range(8, 12)))
    assert ids_of(exampled.open(tmp_path, SPEC).select(range(10, 12))) == [10, 11]
    (batch,) = exampled.open(tmp_path, SPEC, on_error="skip").select(range(8, 12)).batches(4)
    assert (ids([batch]), batch.records.tolist()) == ([8, 10, 11], [0, 2, 3])


def test_a_split_depends_only_on_the_seed_and_the_count(data, tmp_path):
    other = exampled.open(write_shards(tmp_path / "other", 50, pack=gzip.compress), SPEC)
    parts = [ids_of(part) for part in data.split([0.7, 0, 0.3], seed=4)]
    assert [*map(len, parts)] == [35, 0, 15]
    assert sorted(parts[0] + parts[2]) == ALL
    assert [ids_of(copy.deepcopy(part)) for part in other.split([0.7, 0, 0.3], seed=4)] == parts
    assert [ids_of(part) for part in data.split([0.7, 0, 0.3], seed=5)] != parts


def test_every_record_is_as_likely_to_be_in_a_part(tmp_path):
    data = exampled.open(write_shards(tmp_path, 150), SPEC)
    drawn = [data.split([0.9, 0.1], seed)[1][:]["id"].tolist() for seed in range(2000)]
    counts = Counter(number for part in drawn for number in part)
    assert len(counts) == 150
    assert 145 < min(counts.values()) <= max(counts.values()) < 255  # 200, with a deviation of 13.
    assert len({tuple(part) for part in drawn}) == 2000


@pytest.mark.parametrize("fractions", [[], [0.5], [80, 20], [1.5, -0.5], [float("nan"), 1]])
def test_the_fractions_of_a_split_add_up_to_one(data, fractions):
    with pytest.raises(ValueError, match="add up to 1"):
        data.split(fractions)


def test_a_state_is_refused_by_another_view(data):
    first, second = data.split([0.5, 0.5])
    state = first.batches(5).state_dict()
    for other in second, data.split([0.5, 0.5], seed=1)[0], data.select(range(25)):
        with pytest.raises(exampled.Error, match="another view"):
            other.batches(5).load_state_dict(state)


def test_views_take_no_memory_for_each_record(tmp_path):
    program = """
        import resource
        data = exampled.open(sys.argv[1], SPEC)
        endless = exampled.mix([data.split([0.5, 0.5])[0], data], [1, 1], records=10**15)
        next(iter(endless.batches(8, shuffle=True)))
        before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        views = [part.select(slice(1, None)) for _ in range(200) for part in data.split([0.5, 0.5])]
        print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before)
    """
    grown = int(run_python(program, write_shards(tmp_path, 20000)))
    assert grown < 4000  # KiB; indices take 32 MB.


# ---- Slices of a split ----


def test_a_pickle_keeps_its_slice_in_another_working_folder(tmp_path, monkeypatch):
    write_tfds(tmp_path / "set", train=[6, 4], test=[5])
    monkeypatch.chdir(tmp_path)
    saved = pickle.dumps(exampled.open("set", SPEC, split="test[1:3]+train[-20%:]"))
    monkeypatch.chdir("/")
    assert ids_of(pickle.loads(saved)) == [11, 12, 8, 9]


def test_inspection_keeps_to_a_slice(tmp_path):
    assert exampled.inspect(write_shards(tmp_path, 20, 30), split="[10%:-5%]")["records"] == 43


# ---- Mixes ----


@pytest.mark.parametrize("shuffle", [False, "full", "blocks"])
def test_any_thousand_records_of_a_mix_have_its_shares(data, shuffle):
    weights = [50, 30, 13, 6, 1]
    mix = exampled.mix([data] * 5, weights, records=3000)
    sources = np.concatenate([batch.sources for batch in mix.batches(256, shuffle=shuffle)])
    assert (len(mix), len(sources), sources.dtype) == (3000, 3000, np.int32)
    for source, weight in enumerate(weights):
        counts = np.convolve(sources == source, np.ones(1000, int), "valid")
        assert abs(counts - 10 * weight).max() <= 2


def test_a_mix_has_a_length_a_spec_and_a_pickle(data):
    mix = exampled.mix([data, data.select(range(10))], [1, 1])
    assert (len(mix), mix.spec) == (60, data.spec)
    assert repr(mix).startswith("<exampled.Mix of 60 records, in the shares 0.5, 0.5\n  id ")
    again = pickle.loads(pickle.dumps(mix))
    assert ids(again.batches(7, shuffle=True)) == ids(mix.batches(7, shuffle=True))


def test_skipping_keeps_the_sources_with_their_rows(tmp_path):
    spoil(next(write_shards(tmp_path, 4).iterdir()), 1)
    data = exampled.open(tmp_path, SPEC, on_error="skip")
    (batch,) = exampled.mix([data, data.select([3, 2])], [2, 1]).batches(6)
    rows = zip(batch.sources.tolist(), batch.records.tolist(), batch["id"].tolist(), strict=True)
    assert sorted(rows) == [(0, 0, 0), (0, 2, 2), (0, 3, 3), (1, 0, 3), (1, 1, 2)]


def test_what_cannot_be_mixed_is_named(data, tmp_path):
    with pytest.raises(exampled.Error, match=r"datasets 0 and 1 .* 'features\.name'"):
        exampled.mix([data, exampled.open(tmp_path, SPEC, outputs=["id"])], [1, 1])
    with pytest.raises(exampled.Error, match="on_error"):
        exampled.mix([data, exampled.open(tmp_path, SPEC, on_error="skip")], [1, 1])
    with pytest.raises(ValueError, match="dataset 1 of the mix has no records"):
        exampled.mix([data, data.select([])], [1, 1])
    with pytest.raises(ValueError, match="2 datasets, but 1 weights"):
        exampled.mix([data, data], [1])
    for weights in [0, 0], [-1, 2], [float("inf"), 1], [float("nan"), 1]:
        with pytest.raises(ValueError, match="weights of a mix"):
            exampled.mix([data, data], weights)
    with pytest.raises(TypeError, match="list of one or more datasets"):
        exampled.mix(data, [1])
    loader = exampled.mix([data], [1]).batches(1)
    loader.set_epoch(2**62)
    with pytest.raises(exampled.Error, match="beyond 2"):
        iter(loader)


def test_a_state_is_refused_by_a_mix_of_other_weights(data):
    state = exampled.mix([data, data], [1, 3]).batches(5).state_dict()
    exampled.mix([data, data], [0.25, 0.75]).batches(5).load_state_dict(state)
    with pytest.raises(exampled.Error, match="other weights"):
        exampled.mix([data, data], [3, 1]).batches(5).load_state_dict(state)
