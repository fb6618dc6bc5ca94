"""Slices in --split, which give the same records on the command line and in Python."""

import gzip
import json

import pytest

import exampled
from support.command import run_command
from support.datasets import SPEC, ids, spoil, write_shards, write_tfds

TRAIN, TEST = [*range(50)], [*range(50, 60)]
MALFORMED = "a[5]", "a[:5", "a[1.5:]", "a[1%:2shard]", "a+", "+a", "a[::2]", "a[-:]", "a[:5]x"


@pytest.fixture
def folder(tmp_path):
    return write_tfds(tmp_path / "set", train=[20, 0, 7, 23], test=[10])


def parsed_ids(binary, *arguments):
    lines = run_command(binary, "parse", *arguments).stdout.splitlines()
    return [json.loads(line)["id"] for line in lines]


@pytest.mark.parametrize(
    ("split", "expected"),
    [
        ("train[:80%]", TRAIN[:40]),
        ("train[80%:]", TRAIN[40:]),
        ("train[1%:3%]", TRAIN[0:2]),  # TFDS rounds 0.5 and 1.5 to the even number.
        ("train[-5%:]", TRAIN[-2:]),
        ("train[10:50%]", TRAIN[5:25]),
        ("train[:12.5%]", TRAIN[:6]),
        ("train[18:-2_0]", TRAIN[18:30]),
        ("train[:]", TRAIN),
        ("train[2shard]", TRAIN[20:27]),
        ("train[-1shard]", TRAIN[27:]),
        ("train[:3shard]", TRAIN[:27]),
        ("test+train", TEST + TRAIN),
        ("test+test", TEST + TEST),
        ("train[-3:] + test[:2] + train[:4]", TRAIN[-3:] + TEST[:2] + TRAIN[:4]),
        ("all[48:52]", [48, 49, 50, 51]),
        ("train[9:3]+test[:1]", [50]),
    ],
)
def test_a_slice_has_the_records_that_tfds_gives(binary, folder, split, expected):
    assert parsed_ids(binary, "--split", split, folder) == expected
    assert ids(exampled.open(folder, SPEC, split=split).batches(7)) == expected
    counted = run_command(binary, "count", "--split", split, folder).stdout.splitlines()
    assert int(counted[-1]) == len(expected)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_every_command_slices_files_that_have_no_splits(binary, tmp_path, pack):
    files = "--split", "[30%:-20%]", write_shards(tmp_path / "set", 20, 7, 23, pack=pack)
    assert parsed_ids(binary, *files) == TRAIN[15:40]
    assert parsed_ids(binary, "--limit", "7", *files) == TRAIN[15:22]
    assert len(run_command(binary, "show", *files).stdout.splitlines()) == 25
    assert json.loads(run_command(binary, "inspect", "--json", *files).stdout)["records"] == 25
    run_command(binary, "copy", *files, "--output", tmp_path / "copy")
    assert parsed_ids(binary, tmp_path / "copy") == TRAIN[15:40]


def test_an_empty_slice_has_no_records(binary, folder, tmp_path):
    (spec := tmp_path / "spec.json").write_text(json.dumps(SPEC))
    assert parsed_ids(binary, "--spec", spec, "--split", "train[:0]", folder) == []
    assert int(run_command(binary, "count", "--split", "train[:0]", folder).stdout) == 0
    assert len(exampled.open(folder, split="train[:0]")) == 0


def test_only_damage_within_the_slice_counts(binary, tmp_path):
    spoil(next(write_shards(tmp_path, 20).iterdir()), 9)
    assert parsed_ids(binary, "--split", "[:9]+[10:12]", tmp_path) == [*range(9), 10, 11]
    for command in "parse", "count":
        result = run_command(binary, command, "--split", "[5:12]", tmp_path, status=1)
        assert "record 9" in str(result.stderr)


@pytest.mark.parametrize(
    ("split", "message"),
    [
        ("train[:51]", "beyond the 50 records"),
        ("train[:101%]", "beyond the 50 records"),
        ("train[4shard]", "beyond the 4 shards"),
        ("tran[:5]", 'no split "tran"'),
        *[(split, "is no split; write one as") for split in MALFORMED],
    ],
)
def test_a_bad_slice_is_explained(folder, split, message):
    with pytest.raises(exampled.Error, match=message):
        exampled.open(folder, SPEC, split=split)
