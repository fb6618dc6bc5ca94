"""Batches in PyTorch, Lightning and JAX, with no wrapper, and the manual's page on training."""

import json
import os
import random
import re
import subprocess
from pathlib import Path

import pytest

from support import COMPILED_PACKAGE, ROOT
from support.daemon import Daemon, free_port
from support.datasets import run_python
from support.debian import CACHE
from support.manual import blocks_for, blocks_of, pages_that_need
from support.records import example, floats, ints, strings
from support.tfrecord import tfrecord

PYTHON = CACHE / "pytorch/bin/python"
HERE = Path(__file__).parent
COUNT = 200


def run_script(*arguments, cwd=ROOT):
    variables = {
        "PYTHONPATH": os.pathsep.join([str(COMPILED_PACKAGE), f"{ROOT}/tests"]),
        "MASTER_ADDR": "127.0.0.1",
        "MASTER_PORT": str(free_port()),
        "GLOO_SOCKET_IFNAME": "lo",
        "JAX_PLATFORMS": "cpu",
    }
    return subprocess.check_output(
        [PYTHON, *arguments], cwd=cwd, env=os.environ | variables, text=True, timeout=180
    )


@pytest.fixture
def points(tmp_path):
    """Records in which y is 2 * x[0] - 3 * x[1], with strings of fixed and varying number."""
    rng = random.Random(1)
    records = []
    for i in range(COUNT):
        a, b = rng.uniform(-1, 1), rng.uniform(-1, 1)
        texts = {"name": strings(str(i)), "tags": strings(*"abc"[: 1 + i % 3])}
        records.append(example(id=ints(i), x=floats(a, b), y=floats(2 * a - 3 * b), **texts))
    (tmp_path / "points").write_bytes(tfrecord(records))
    return tmp_path / "points"


def test_batches_become_tensors_with_no_warning(binary):
    with Daemon(binary) as daemon:
        assert run_script("-W", "error", HERE / "tensors_in_torch.py", daemon.url) == ""


def test_lightning_with_two_ranks(points, tmp_path):
    run_script(HERE / "train_lightning.py", points, tmp_path)

    def steps(run, rank):
        lines = (tmp_path / f"{run}-{rank}.jsonl").read_text().splitlines()
        return [json.loads(line) for line in lines]

    def order(epoch, rank):
        return [i for step in steps("whole", rank) if step["epoch"] == epoch for i in step["ids"]]

    for epoch in range(3):
        assert sorted(order(epoch, 0) + order(epoch, 1)) == [*range(COUNT)]
    assert len({tuple(order(epoch, 0)) for epoch in range(3)}) == 3
    assert json.loads((tmp_path / "whole.json").read_text()) == pytest.approx([2, -3], abs=0.05)
    for rank in range(2):
        for checkpoint, done in {"step=15": 15, "step=10": 10, "epoch=0": 10}.items():
            assert steps(checkpoint, rank) == steps("whole", rank)[done:]


def test_a_jitted_step_compiles_once_and_sees_no_strings(points):
    """JAX is imported after exampled, and after the first batch."""
    program = """
        import importlib.util
        os.environ["JAX_PLATFORMS"] = "cpu"
        loader = exampled.open(sys.argv[1]).batches(20, shuffle=True)
        first = next(iter(loader))
        assert importlib.util.find_spec("jax") and "jax" not in sys.modules
        import jax
        assert type(jax.__loader__) is type(jax.__spec__.loader) is type(exampled.__loader__)
        traced = []

        @jax.jit
        def step(weights, batch):
            traced.append(sorted(batch))
            loss = lambda w: ((batch["x"] @ w - batch["y"]) ** 2).sum() / batch.batch_size
            return weights - 0.3 * jax.grad(loss)(weights), batch

        weights = jax.numpy.zeros(2)
        for epoch in range(4):
            for batch in loader:
                weights, returned = step(weights, batch)
                assert (type(returned), sorted(returned)) == (exampled.Batch, ["id", "x", "y"])
                assert returned.records.tolist() == batch["id"].tolist()
                on_device = jax.device_put(batch)
                assert isinstance(on_device["x"], jax.Array) and on_device["name"] is batch["name"]
                assert sorted(step(weights, on_device)[1]) == ["id", "x", "y"]
        data = exampled.open(sys.argv[1])
        mixed = next(iter(exampled.mix([data, data], [1, 1]).batches(4)))
        assert jax.jit(lambda batch: batch.sources.sum())(mixed) == mixed.sources.sum() == 2
        assert "name" not in jax.tree.map(lambda array: array[:5], first)
        print(traced, [round(weight, 2) for weight in weights.tolist()])
    """
    assert run_python(program, points, python=PYTHON) == "[['id', 'x', 'y']] [2.0, -3.0]"


def test_every_part_is_a_leaf_when_jax_comes_first():
    program = """if True:
        import jax, exampled
        from support.records import floats, ints, sequence_example, steps, strings
        spec = {
            "context_features": {
                "sparse": exampled.VarLenFeature("int64", key="n"),
                "ragged": exampled.RaggedFeature("int64", value_key="n"),
            },
            "sequence_features": {
                "v": exampled.FixedLenSequenceFeature([], "float32"),
                "w": exampled.FixedLenSequenceFeature([], "string"),
            },
        }
        record = sequence_example({"n": ints(4, 5)}, v=steps(floats(1)), w=steps(strings("a")))
        batch = exampled.parse([record, b"\\xff"], spec, on_error="skip")
        copy = jax.device_put(batch)
        assert (copy.skipped, copy.sequences["w"].tolist()) == (batch.skipped, [[b"a"]])
        assert copy["sparse"].to_dense().tolist() == copy["ragged"].to_dense().tolist() == [[4, 5]]
        def total(batch):
            assert "int32 [None, None] sparse" in repr(batch)
            return batch["sparse"].values.sum() + batch["ragged"].row_lengths()[0]
        assert jax.jit(total)(batch) == 11
        for path, _ in jax.tree_util.tree_leaves_with_path(batch):
            print(jax.tree_util.keystr(path))
    """
    assert run_script("-c", program).split() == [
        "['ragged'].flat_values",
        "['ragged'].nested_row_splits[0]",
        "['sparse'].indices",
        "['sparse'].values",
        "['sparse'].dense_shape",
        ".sequences['v']",
        ".lengths['v']",
        ".lengths['w']",
    ]


def test_the_examples_of_the_manual():
    for page in pages_that_need("pytorch"):
        run_script("-m", "support.examples", page)


def test_the_guides_loop_on_two_ranks(tmp_path):
    """The loop runs twice. The second run resumes from the checkpoint, and must end the same."""
    page = "docs/training.md"
    write, split, loop = (
        next(block.code for block in blocks_of(page) if word in block.code)
        for word in ("Writer", ".split(", "torch.save")
    )
    (changes,) = blocks_for(page, "test_the_guides_loop_on_two_ranks")
    device, wrap = changes.code.split("\n\n")
    loop = loop.replace("for epoch in", f"{wrap}for epoch in")
    script = [
        split,
        re.sub(r"^device = .*", device, loop, flags=re.MULTILINE),
        "before = model.module.weight.tolist()",
        "torch.distributed.barrier()",
        loop,
        "assert model.module.weight.tolist() == before and checkpoint['step'] == 40",
        "torch.distributed.destroy_process_group()",
    ]
    (tmp_path / "train.py").write_text("\n".join(script))
    run_script("-c", f"import exampled\n{write}", cwd=tmp_path)
    ranks = "--nproc-per-node=2", "--master-addr=127.0.0.1", f"--master-port={free_port()}"
    printed = run_script("-m", "torch.distributed.run", *ranks, "train.py", cwd=tmp_path)
    assert printed.count("45 steps") == 4
