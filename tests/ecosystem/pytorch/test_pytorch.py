"""Datasets and loaders in PyTorch, which has an environment of its own."""

import json
import os
import random
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import exampled
from support import COMPILED_PACKAGE
from support.daemon import Daemon, free_port
from support.datasets import run_python
from support.debian import CACHE
from support.records import example, floats, ints, strings
from support.tfrecord import tfrecord

PYTHON = CACHE / "pytorch/bin/python"
PRELUDE = """
        import torch
        from torch.utils.data import DataLoader, IterableDataset
        data = exampled.open(sys.argv[1])
"""


def run(program, path):
    return run_python(PRELUDE + program, path, python=PYTHON)


@pytest.fixture
def path(tmp_path):
    records = (
        example(id=ints(i), point=floats(i, -i), name=strings(str(i)), pair=strings("a", "b"))
        for i in range(40)
    )
    (tmp_path / "a").write_bytes(tfrecord(records))
    return tmp_path / "a"


@pytest.mark.parametrize("context", ["fork", "spawn"])
def test_workers_a_sampler_and_the_default_collate(path, context):
    program = f"""
        batches = list(
            DataLoader(data, 8, shuffle=True, num_workers=2, multiprocessing_context="{context}")
        )
        assert sorted(ids(batches)) == list(range(40)) != ids(batches)
        for batch in batches:
            assert batch["point"].tolist() == [[i, -i] for i in batch["id"].tolist()]
            assert list(batch["name"]) == [b"%d" % i for i in batch["id"].tolist()]
        print(batch["id"].dtype, batch["point"].dtype)
        # Python warns if it exits while a thread of a worker's queue is freeing its semaphore.
        for thread in set(threading.enumerate()) - {{threading.current_thread()}}:
            thread.join()
    """
    assert run(program, path) == "torch.int64 torch.float32"


def test_a_tensor_shares_the_arrays_memory_and_may_be_an_index(path):
    program = """
        batch = data[torch.tensor([7])]
        torch.from_numpy(batch["id"]).add_(1)
        print(batch["id"], data[torch.tensor(3)]["id"])
    """
    assert run(program, path) == "[8] 3"


def test_a_dtype_may_be_one_of_pytorch(path):
    program = """
        for cast in torch.float32, torch.float64, torch.int16:
            spec = {"id": exampled.FixedLenFeature([], torch.int64, cast=cast)}
            print(exampled.open(sys.argv[1], spec)[:2]["id"].dtype, end=" ")
    """
    assert run(program, path).split() == ["float32", "float64", "int16"]


def test_a_data_loader_around_a_loader_says_what_to_do(path):
    program = """
        for batch_size in 1, None:
            try:
                list(DataLoader(data.batches(8), batch_size))
            except TypeError as error:
                print("iterate it directly" in str(error))
    """
    assert run(program, path).split() == ["True", "True"]


def test_a_loader_is_not_iterated_in_a_worker(path):
    program = """
        class Wrapped(IterableDataset):
            def __iter__(self):
                return (batch["id"] for batch in data.batches(8))
        assert len(list(DataLoader(Wrapped(), None))) == 5
        try:
            list(DataLoader(Wrapped(), None, num_workers=2))
        except exampled.Error as error:
            print("repeat" in str(error))
    """
    assert run(program, path) == "True"


def test_a_model_takes_a_daemons_response_as_it_is(binary, tmp_path):
    image = {"from": "raw", "dtype": "uint8", "shape": [1, 2, 2]}
    steps = {"allow_missing": True, "pad_to": 3, "truncate": True, "lengths": True}
    features = {
        "pixels": {"kind": "FixedLenFeature", "dtype": "string", "key": "image/raw"}
        | {"decode": image, "cast": "float32"},
        "tokens": {"kind": "FixedLenSequenceFeature", "dtype": "int64", "cast": "int32", **steps},
        "is_muted": {"kind": "FixedLenFeature", "dtype": "int64", "cast": "bool"},
    }
    records = [
        example(**{"image/raw": strings(pixels)}, tokens=ints(*tokens), is_muted=ints(is_muted))
        for pixels, tokens, is_muted in [(b"\1\2\3\xfa", [5], 0), (b"abcd", [1, 2, 3, 4], 1)]
    ]
    with Daemon(binary) as daemon, exampled.Client(daemon.url) as client:
        batch = client.parse(records, {"features": features})
    np.savez(tmp_path / "response", **batch, lengths=batch.lengths["tokens"])
    # Each layer refuses any other dtype or shape.
    program = """
        import numpy, torch
        class Model(torch.nn.Module):
            def __init__(self):
                super().__init__()
                self.image = torch.nn.Sequential(torch.nn.Conv2d(1, 1, 2), torch.nn.Flatten())
                self.embed = torch.nn.Embedding.from_pretrained(torch.arange(9.0)[:, None])
                self.text = torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Linear(3, 1))
                for layer in self.image[0], self.text[1]:
                    torch.nn.init.ones_(layer.weight), torch.nn.init.zeros_(layer.bias)
            def forward(self, pixels, tokens, is_muted, lengths):
                seen = self.image(pixels)[:, 0].masked_fill(is_muted, 0)
                return seen + self.text(self.embed(tokens))[:, 0] / lengths

        inputs = {name: torch.from_numpy(array) for name, array in numpy.load(sys.argv[1]).items()}
        print(Model()(**inputs).tolist())
    """
    printed = run_python(program, tmp_path / "response.npz", python=PYTHON)
    assert json.loads(printed) == [256 + 5 / 1, 0 + 6 / 3]


def torchrun(ranks, *arguments):
    """Gives the weights that train.py ends with."""
    place = "--master-addr=127.0.0.1", f"--master-port={free_port()}", "--local-addr=127.0.0.1"
    command = CACHE / "pytorch/bin/torchrun", f"--nproc-per-node={ranks}", *place
    variables = {"PYTHONPATH": str(COMPILED_PACKAGE), "GLOO_SOCKET_IFNAME": "lo"}
    output = subprocess.check_output(
        [*command, Path(__file__).with_name("train.py"), *arguments],
        env=os.environ | variables,
        timeout=180,
    )
    return json.loads(output.splitlines()[-1])  # Gloo may print lines before it.


def test_two_ranks_stop_in_mid_epoch_and_one_resumes(tmp_path):
    files, rng, count = tmp_path / "data", random.Random(1), 1001
    points = [(rng.uniform(-1, 1), rng.uniform(-1, 1)) for _ in range(count)]
    records = [
        example(id=ints(i), x=floats(a, b), y=floats(2 * a - 3 * b))
        for i, (a, b) in enumerate(points)
    ]
    files.mkdir()
    for name, part in {"a": records[:100], "b": records[100:777], "c": records[777:]}.items():
        (files / name).write_bytes(tfrecord(part))

    def seen(epoch):
        lines = [line for log in tmp_path.glob("rank-*") for line in log.read_text().splitlines()]
        return [i for step in map(json.loads, lines) if step["epoch"] == epoch for i in step["ids"]]

    torchrun(2, files, tmp_path, "42")  # An epoch has 32 steps.
    assert sorted(seen(0)) == [*range(count)]
    assert len(seen(1)) == 10 * 32
    weights = torchrun(1, files, tmp_path, "1000")
    assert sorted(seen(0)) == sorted(seen(1)) == [*range(count)]
    assert weights == pytest.approx([2, -3], abs=0.01)


@pytest.mark.parametrize("body", ["return iter(self.loader)", "yield from self.loader"])
@pytest.mark.parametrize("sets_epoch", [False, True])
def test_a_stateful_data_loader_resumes_anywhere(path, body, sets_epoch):
    program = f"""
        import warnings
        warnings.simplefilter("ignore")  # torchdata calls what torch has deprecated.
        from torchdata.stateful_dataloader import StatefulDataLoader

        class Wrapped(IterableDataset):
            def __init__(self):
                self.loader = data.batches(8, shuffle=True)
                self.state_dict = self.loader.state_dict
                self.load_state_dict = self.loader.load_state_dict
            def __iter__(self):
                {body}

        def train(first=0, state=None):
            "Gives the ids, and a checkpoint after each step and each epoch."
            outer = StatefulDataLoader(Wrapped(), None, collate_fn=lambda batch: batch)
            outer.load_state_dict(state or {{}})
            seen, checkpoints = [], []
            for epoch in range(first, 3):
                if {sets_epoch}:
                    outer.dataset.loader.set_epoch(epoch)
                for batch in outer:
                    seen += ids([batch])
                    checkpoints.append((len(seen), epoch, outer.state_dict()))
                checkpoints.append((len(seen), epoch + 1, outer.state_dict()))
            return seen, checkpoints

        whole, checkpoints = train()
        assert len({{tuple(whole[at : at + 40]) for at in (0, 40, 80)}}) == 3
        print(all(train(first, state)[0] == whole[done:] for done, first, state in checkpoints))
    """
    assert run(program, path) == "True"


def test_the_rank_of_a_jax_job(path):
    address = f"127.0.0.1:{free_port()}"
    program = f"""
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # JAX logs its start.
        os.environ |= {{"JAX_PLATFORMS": "cpu"}}
        import jax
        jax.config.update("jax_cpu_collectives_implementation", None)  # Gloo would leave loopback.
        data = exampled.open(sys.argv[1])
        assert len(data.batches(20)) == 2  # This must not start JAX's backends.
        address = "{address}"
        jax.distributed.initialize(address, 2, int(sys.argv[2]), coordinator_bind_address=address)
        try:
            data.batches(20)
        except exampled.Error:
            print(ids(data.batches(20, rank="auto"))[0])
    """
    with ThreadPoolExecutor() as pool:
        printed = pool.map(lambda rank: run_python(program, path, rank, python=PYTHON), "01")
    assert [lines.split()[-1] for lines in printed] == ["0", "20"]
