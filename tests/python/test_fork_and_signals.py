"""Nothing kills or hangs the interpreter. Each test is a program of its own."""

import gzip

import pytest

from support.datasets import numbered, run_python, write_shards
from support.tfrecord import tfrecord

COUNT = 2000


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return write_shards(tmp_path_factory.mktemp("data"), COUNT) / "train-00000-of-00001"


@pytest.mark.parametrize("shuffle", [False, True])
@pytest.mark.parametrize("change", ["cut", "rewritten", "replaced", "removed"])
def test_a_file_changes_while_it_is_open(path, tmp_path, change, shuffle):
    (tmp_path / "a").write_bytes(path.read_bytes() * 20)
    (tmp_path / "b").write_bytes(tfrecord([numbered(7)]) * 20 * COUNT)
    program = f"""
        os.chdir(sys.argv[1])
        data = exampled.open("a", SPEC)
        batches = iter(data.batches(64, shuffle={shuffle}))
        next(batches)
        {{
            "cut": lambda: os.truncate("a", 1000),
            "rewritten": lambda: open("a", "wb").write(open("b", "rb").read()),
            "replaced": lambda: os.replace("b", "a"),
            "removed": lambda: os.remove("a"),
        }}["{change}"]()
        try:
            count = 64
            for batch in batches:
                assert ids([batch]) == (batch.records % {COUNT}).tolist()
                count += batch.batch_size
            print(count)
        except exampled.Error as error:
            print("error" if error.path == "a" or '"a"' in error.message else error)
    """
    may_go_on = change in ("replaced", "removed")
    assert run_python(program, tmp_path) in ("error", str(20 * COUNT) if may_go_on else "error")


@pytest.mark.parametrize("change", ["cut", "replaced"])
@pytest.mark.parametrize("options", ["", "shuffle=True", "rank=1, world_size=2"])
def test_a_compressed_file_changes_before_its_turn(tmp_path, change, options):
    """What takes its place is whole, and nothing in it shows the change."""
    files = {"a": range(50), "b": range(50, 100), "cut": range(50, 60), "replaced": range(50)}
    for name, numbers in files.items():
        (tmp_path / name).write_bytes(gzip.compress(tfrecord(map(numbered, numbers))))
    program = f"""
        os.chdir(sys.argv[1])
        data = exampled.open(["a", "b"], SPEC, on_error="skip")
        len(data)
        os.replace("{change}", "b")
        os.utime("b", (0, 0))
        try:
            list(data.batches(8, {options}))
        except exampled.DataError as error:
            print(error.path, "since it was opened" in error.message)
    """
    assert run_python(program, tmp_path) == "b True"


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_the_working_directory_changes(path, tmp_path, pack):
    (tmp_path / "a").write_bytes(pack(path.read_bytes()))
    (tmp_path / "other").mkdir()
    (tmp_path / "other/a").write_bytes(tfrecord([numbered(7)]))
    program = f"""
        import pickle
        os.chdir(sys.argv[1])
        data = exampled.open("a", SPEC)
        os.chdir("other")
        for each in data, pickle.loads(pickle.dumps(data)):
            print(len(each), ids(each.batches(64)) == list(range({COUNT})))
    """
    assert run_python(program, tmp_path).split() == [str(COUNT), "True"] * 2


def test_a_pickle_notices_a_file_of_another_size(path, tmp_path):
    (tmp_path / "a").write_bytes(path.read_bytes())
    program = """
        import pickle
        saved = pickle.dumps(exampled.open(sys.argv[1], SPEC))
        os.truncate(sys.argv[1], 0)
        try:
            pickle.loads(saved)
        except exampled.DataError as error:
            print(error.path == sys.argv[1], "has 0 bytes" in error.message)
    """
    assert run_python(program, tmp_path / "a") == "True True"


@pytest.mark.parametrize("ending", ["pass", "raise KeyboardInterrupt"])
def test_a_signal_during_a_step_saves_the_state_before_it(path, ending):
    """As when a job is preempted. The one batch takes far longer than the timer."""
    program = f"""
        data = exampled.open([sys.argv[1]] * 100, SPEC)
        loader, places = data.batches(len(data), threads=0), []
        def handle(*_):
            places.append(loader.state_dict()["place"])
            {ending}
        signal.signal(signal.SIGALRM, handle)
        batches = iter(loader)
        try:
            signal.setitimer(signal.ITIMER_REAL, 0.001)
            next(batches)
        except KeyboardInterrupt:
            assert loader.state_dict()["place"] == 0
        print(places)
    """
    assert run_python(program, path) == "[0]"


def test_a_fork_while_threads_read_ahead(path):
    program = """
        data = exampled.open([sys.argv[1]] * 10, SPEC)
        loader = data.batches(100, shuffle=True, threads=3)
        expected, seen = ids(loader), []
        loader.set_epoch(0)
        batches = iter(loader)
        for step, batch in enumerate(batches):
            seen += ids([batch])
            if step % 40:
                continue
            if (child := os.fork()) == 0:
                try:
                    next(batches)
                except exampled.Error as error:
                    assert "fork" in error.message
                    del batch, batches
                    assert data[5]["id"] == 5
                    assert ids(data.batches(100, shuffle=True, threads=0)) == expected
                    sys.exit(0)
                sys.exit(1)
            assert os.waitpid(child, 0)[1] == 0
        print(seen == expected)
    """
    assert run_python(program, path) == "True"


def test_a_loader_that_is_dropped_leaves_no_thread_or_descriptor(path):
    program = """
        def use():
            next(iter(exampled.open(sys.argv[1], SPEC).batches(8, threads=3)))
            return len(os.listdir("/proc/self/task")), len(os.listdir("/proc/self/fd"))
        before = use()
        for _ in range(50):
            after = use()
        print(after[0] <= before[0] + 3, after[1] == before[1])
    """
    assert run_python(program, path) == "True True"


def test_exit_with_live_loaders(path):
    program = """
        data = exampled.open([sys.argv[1]] * 10, SPEC)
        def forever():
            while True:
                list(data.batches(8))
        threading.Thread(target=forever, daemon=True).start()
        batches, stream = iter(data.batches(8)), data.__arrow_c_stream__()
        batch = next(batches)
    """
    assert run_python(program, path) == ""


@pytest.mark.parametrize(
    "call",
    [
        "exampled.inspect(files)",
        "exampled.open(files)",
        "len(exampled.open(files, SPEC))",
        "next(iter(exampled.open(files, SPEC).batches(8)))",
    ],
)
def test_ctrl_c_raises_the_very_exception(tmp_path, call):
    """The files hold billions of records, so only the signal can end the call in time."""
    (tmp_path / "a").write_bytes(tfrecord([numbered(1)]) * 1_000_000)
    program = f"""
        files, mine = [sys.argv[1]] * 5000, KeyboardInterrupt()
        def handle(*_):
            raise mine
        signal.signal(signal.SIGINT, handle)
        threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
        try:
            {call}
        except KeyboardInterrupt as error:
            print(error is mine)
    """
    assert run_python(program, tmp_path / "a") == "True"


def test_threads_share_a_data_set_a_loader_and_a_pass(path):
    program = f"""
        from concurrent.futures import ThreadPoolExecutor
        data = exampled.open(sys.argv[1], SPEC)
        loader, everything = data.batches(16), list(range({COUNT}))
        shared = iter(data.batches(16))
        def use(_):
            part = ids(shared)
            assert ids(loader) == everything and loader.state_dict()
            assert [data[index]["id"] for index in range(200)] == everything[:200]
            return part
        print(sorted(sum(ThreadPoolExecutor(4).map(use, range(4)), [])) == everything)
    """
    assert run_python(program, path) == "True"


def test_many_more_shards_than_descriptors(tmp_path):
    for shard in range(20_000):
        (tmp_path / f"{shard:05}").write_bytes(tfrecord([numbered(shard % 100)]))
    program = """
        import resource
        resource.setrlimit(resource.RLIMIT_NOFILE, (1024, 1024))
        data = exampled.open(sorted(entry.path for entry in os.scandir(sys.argv[1])), SPEC)
        print(sorted(ids(data.batches(256, shuffle=True))) == sorted(list(range(100)) * 200))
        print(data[-1]["id"], len([open(os.devnull) for _ in range(256)]))
    """
    assert run_python(program, tmp_path).split() == ["True", "99", "256"]


def test_a_shard_that_cannot_stay_open_is_read_as_it_was_until_its_change_is_seen(tmp_path):
    program = """
        import resource, time
        resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32))
        data = exampled.open(sys.argv[1], SPEC)
        assert ids([data[:]]) == [*range(60)]
        with open(data.files[-1], "r+b") as file:
            file.write(open(data.files[-2], "rb").read() * 2)
        try:
            for _ in range(1000):
                assert data[-1]["id"] == 59
                time.sleep(0.02)
        except exampled.Error as error:
            print(error.path == data.files[-1], ids([data[:57]]) == [*range(57)])
    """
    assert run_python(program, write_shards(tmp_path, *[3] * 20)) == "True True"


def test_a_child_trusts_no_descriptor_of_its_parent(tmp_path):
    """A fork can catch a number in memory that is not in the table. Closing all has that effect."""
    program = """
        data = exampled.open(sys.argv[1], SPEC)
        assert ids([data[:]]) == [*range(30)]
        if (child := os.fork()) == 0:
            os.closerange(3, 100)
            others = [open(file, "rb") for file in reversed(data.files * 3)]
            is_right = ids([data[:]]) == [*range(30)]
            del data
            os._exit(0 if is_right and all(other.read(1) for other in others) else 1)
        print(os.waitpid(child, 0)[1])
    """
    assert run_python(program, write_shards(tmp_path, 10, 10, 10)) == "0"
