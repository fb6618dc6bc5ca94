"""The spec that the page offers is the command line's, and each block runs whole, as pasted."""

import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

from support import COMPILED_PACKAGE
from support.arrays import tensor
from support.command import run_command
from support.daemon import wait_until
from support.datasets import write_tfds
from support.messages import ranking_list
from support.page import PEOPLE, copied
from support.records import NO_KIND, example, floats, ints, sequence_example, steps, strings
from support.tfrecord import tfrecord

BLOCKS = "[...document.querySelectorAll('.spec pre')].map((each) => each.textContent)"
NUMBERED = {"9": ints(1), "10": ints(1, 2), "-": floats(1), "__proto__": ints(1), "x": NO_KIND}


@pytest.fixture
def run_blocks(page, binary, tmp_path):
    """Gives what each block prints, in the folder of the files."""

    def run_blocks(shell="bash"):
        page.click("#tab-spec")
        spec, python, *commands = page.evaluate(BLOCKS)
        (tmp_path / "spec.json").write_text(spec)
        path = f"{binary.parent}{os.pathsep}{os.environ['PATH']}"
        environment = {"PATH": path, "PYTHONPATH": str(COMPILED_PACKAGE)}
        options = {"cwd": tmp_path, "env": environment, "capture_output": True, "timeout": 60}
        outputs = []
        for program, block in [(sys.executable, python), *((shell, each) for each in commands)]:
            assert "#" not in block  # An interactive zsh has no comments.
            done = subprocess.run([program, "-c", block], text=True, **options)
            assert done.returncode == 0, (block, done.stderr)
            outputs.append(done.stdout)
        return outputs

    return run_blocks


def damaged(records):
    content = bytearray(tfrecord(records))
    content[-6] ^= 1
    return bytes(content)


@pytest.mark.parametrize(
    ("records", "shell", "expected"),
    [
        (damaged(PEOPLE), "zsh", ["age", "clicks"]),
        ([sequence_example({"user": ints(1)}, seen=steps(ints(1)))], "sh", ["user", "seen"]),
        ([ranking_list(example(utility=ints(1)))], "bash", ["utility"]),
        ([example(vector=strings(tensor(np.array([4321, 8765]))))], "bash", ["vector", "8765"]),
    ],
    ids=["damage", "sequences", "ranking lists", "tensors"],
)
def test_every_block_runs_and_prints_the_keys(served, write, run_blocks, records, shell, expected):
    served(write(records, "it's [1].tfrecord"))
    for output in run_blocks(shell):
        assert [word for word in expected if word not in output] == []


def test_the_blocks_run_on_a_split_of_a_tfds_folder(page, served, tmp_path, run_blocks):
    served(write_tfds(tmp_path / "set", train=[2, 2], test=[3]))
    page.click("#split option[value=test]")
    page.wait_for(".facts", "split test")
    for output in run_blocks():
        assert "record 4" in output
        assert "record 0" not in output


def test_the_blocks_run_on_real_ranking_lists(saved, real_data, tmp_path, run_blocks):
    saved(shutil.copy(real_data / "ranking_lists.tfrecord", tmp_path))
    assert all("custom_features_136" in output for output in run_blocks())


def test_the_spec_is_the_command_lines_and_names_what_it_leaves_out(
    page, saved, write, binary, tmp_path
):
    data = write([sequence_example(NUMBERED, **{"20": steps(ints(1)), "3": steps(floats(1))})])
    saved(data)
    page.click("#tab-spec")
    assert page.texts(".omissions p") == ['Left out feature "x": no record gives its type.']
    expected = run_command(binary, "spec", "--decode", data).stdout
    assert copied(page, ".spec > .snippet .copy") == expected.decode()
    page.devtools("Browser.setDownloadBehavior", behavior="allow", downloadPath=str(tmp_path))
    page.click(".spec > .snippet .primary")
    spec = tmp_path / "spec.json"
    wait_until(lambda: spec.exists() and spec.read_bytes() == expected, "the saved spec")
