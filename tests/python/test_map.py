"""`batches(map=fn)`."""

import gzip
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import pytest

import exampled
from support.datasets import SPEC, ids, numbered, run_python, spoil, write_shards
from support.tfrecord import tfrecord

COUNT = 101
WAIT_SECONDS = 30


@pytest.fixture
def path(tmp_path):
    return write_shards(tmp_path, COUNT) / "train-00000-of-00001"


@pytest.fixture
def data(path):
    return exampled.open(path, SPEC)


@pytest.fixture(params=[0, 3])
def threads(request):
    return request.param


def draw(batch, rng):
    return ids([batch]), int(rng.integers(1 << 62))


def test_calls_overlap_and_results_come_in_order(data):
    second_is_done = threading.Event()

    def slow_at_first(batch, rng):
        if batch["id"][0] == 0:
            assert second_is_done.wait(WAIT_SECONDS)
        second_is_done.set()
        return batch

    assert ids(data.batches(10, threads=2, map=slow_at_first)) == [*range(COUNT)]


def test_who_calls_the_function(data, threads):
    callers = set(data.batches(1, threads=threads, map=lambda *_: threading.get_ident()))
    assert (threading.get_ident() in callers) == (threads == 0)
    assert len(callers) <= max(threads, 1)


def test_any_result_is_yielded(data, threads):
    assert list(data.batches(50, threads=threads, map=lambda *_: None)) == [None] * 3


def test_the_function_must_be_callable(data):
    with pytest.raises(TypeError, match="map must be a function"):
        data.batches(1, map="prepare")


def test_each_seed_epoch_step_and_rank_has_its_own_draws(data):
    def draws(threads):
        loaders = [
            data.batches(10, seed=seed, rank=rank, world_size=2, threads=threads, map=draw)
            for seed in (0, 1, -1, 1 << 32)
            for rank in (0, 1)
        ]
        return [number for loader in loaders for _epoch in range(2) for _, number in loader]

    assert len(set(draws(0))) == 4 * 2 * 2 * 6
    assert draws(0) == draws(3)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("world_size", [1, 2])
def test_a_state_counts_only_what_was_yielded(tmp_path, threads, pack, world_size):
    (tmp_path / "a").write_bytes(pack(tfrecord(map(numbered, range(COUNT)))))
    data = exampled.open(tmp_path / "a", SPEC)
    options = {"shuffle": True, "rank": 0, "world_size": world_size, "threads": threads}
    loader, plain = data.batches(10, map=draw, **options), data.batches(10, **options)
    whole, states = [], []
    for _epoch in range(2):
        for result, batch in zip(loader, plain, strict=True):
            assert result[0] == ids([batch])
            assert loader.state_dict() == plain.state_dict()
            whole.append(result)
            states.append(loader.state_dict())
        assert loader.state_dict() == plain.state_dict()
    for done, state in enumerate(states, 1):
        resumed = data.batches(10, map=draw, **options)
        resumed.load_state_dict(state)
        assert [each for _ in range(resumed.epoch, 2) for each in resumed] == whole[done:]


def test_a_peek_uses_up_no_epoch_and_an_early_exit_does(data, threads):
    loader = data.batches(50, shuffle=True, threads=threads, map=draw)
    peeked = next(iter(loader))
    results = iter(loader)
    assert (next(results), loader.epoch) == (peeked, 0)
    next(results)
    assert (next(iter(loader)) != peeked, loader.epoch) == (True, 1)


@pytest.mark.parametrize("function", [None, lambda batch, rng: batch])
def test_the_sampler_moves_a_pass_until_its_first_batch(data, function):
    loader = data.batches(10, shuffle=True, map=function)
    epochs = [ids(loader) for _ in range(3)]
    results = iter(loader)
    loader.sampler.set_epoch(1)
    first = next(results)
    loader.sampler.set_epoch(2)
    assert [ids([first, *results]), ids(loader)] == epochs[1:]


@pytest.mark.parametrize("kind", [ValueError, SystemExit, StopIteration])
def test_an_exception_is_raised_at_its_turn(data, threads, kind):
    mine = kind("mine")

    def fail_at_third(batch, rng):
        if batch["id"][0] == 20:
            raise mine
        return batch

    loader = data.batches(10, threads=threads, map=fail_at_third)
    results = iter(loader)
    assert ids([next(results), next(results)]) == [*range(20)]
    # A StopIteration must not pass for the end of the epoch.
    with pytest.raises(RuntimeError if kind is StopIteration else kind) as caught:
        next(results)
    assert mine in (caught.value, caught.value.__cause__)
    assert loader.state_dict()["place"] == 20
    with pytest.raises(exampled.Error, match="start again"):
        next(results)


def test_a_bad_record_is_raised_at_its_turn(path, threads):
    spoil(path, 25)
    results = iter(exampled.open(path, SPEC).batches(10, threads=threads, map=draw))
    assert next(results)[0] + next(results)[0] == [*range(20)]
    for _ in range(2):
        with pytest.raises(exampled.DataError, match="record 25"):
            next(results)


def test_the_warning_of_a_whole_pass_comes_at_its_end(path, threads):
    data = exampled.open(path, {"absent": exampled.VarLenFeature("int64")})
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        counts = [len(caught) for _ in data.batches(50, threads=threads, map=lambda *_: None)]
    assert counts == [0, 0, 0]
    assert [(each.filename, "absent" in str(each.message)) for each in caught] == [(__file__, True)]


def test_the_function_may_use_its_loader(data, threads):
    loader = data.batches(50, threads=threads, map=lambda *_: (loader.epoch, len(loader)))
    assert [*loader, *loader] == [(0, 3)] * 3 + [(1, 3)] * 3


def test_threads_share_a_pass(data):
    shared = iter(data.batches(1, threads=2, map=lambda batch, rng: batch))
    with ThreadPoolExecutor(3) as pool:
        parts = list(pool.map(ids, [shared] * 3))
    assert sorted(number for part in parts for number in part) == [*range(COUNT)]


def test_a_dropped_pass_stops_calling_and_leaves_no_thread(data):
    called, before = [], set(threading.enumerate())
    results = iter(data.batches(1, threads=2, map=lambda batch, rng: called.append(batch)))
    next(results)
    started = set(threading.enumerate()) - before
    del results
    for thread in started:
        thread.join(WAIT_SECONDS)
    assert [thread.is_alive() for thread in started] == [False, False]
    assert len(called) <= 4


def test_ctrl_c_ends_a_wait_for_the_function(path, threads):
    program = f"""
        def stall(batch, rng):
            if batch["id"][0] == 0:
                os.kill(os.getpid(), signal.SIGINT)
            while True:
                time.sleep(0.05)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        loader = exampled.open(sys.argv[1], SPEC).batches(10, threads={threads}, map=stall)
        try:
            next(iter(loader))
        except KeyboardInterrupt:
            print(loader.state_dict()["place"], flush=True)
            os._exit(0)
    """
    assert run_python(program, path) == "0"


def test_a_child_of_fork_starts_its_own_pass(path):
    program = f"""
        loader = exampled.open(sys.argv[1], SPEC).batches(10, map=lambda batch, rng: batch)
        results = iter(loader)
        seen = ids([next(results)])
        if (child := os.fork()) == 0:
            try:
                next(results)
            except exampled.Error as error:
                sys.exit("fork" not in error.message or ids(loader) != [*range({COUNT})])
            sys.exit(1)
        print(os.waitpid(child, 0)[1], seen + ids(results) == [*range({COUNT})])
    """
    assert run_python(program, path) == "0 True"


def test_exit_waits_for_a_call_but_not_for_ever(path):
    program = """
        exampled._map._EXIT_SECONDS = 0.5
        begun = threading.Barrier(3)
        def linger(batch, rng):
            if batch["id"][0] <= 2:
                begun.wait()
                time.sleep([0, 0.05, 1000][batch["id"][0]])
                os.write(1, b"%d" % batch["id"][0])
        results = iter(exampled.open(sys.argv[1], SPEC).batches(1, threads=3, map=linger))
        next(results)
    """
    assert sorted(run_python(program, path)) == ["0", "1"]


def test_a_pass_goes_on_while_the_interpreter_exits(path):
    program = """
        loader = exampled.open(sys.argv[1], SPEC).batches(1, threads=2, map=lambda batch, _: batch)
        results = iter(loader)
        next(results)
        exampled._map._close_pools()
        def finish():
            threading.main_thread().join()
            print(len(ids(results)), len(ids(loader)))
        threading.Thread(target=finish).start()
    """
    assert run_python(program, path) == f"{COUNT - 1} {COUNT}"
