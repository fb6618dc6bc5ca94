"""Folders that TensorFlow Datasets wrote give what it reads back (generator/write_tfds.py)."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import exampled
from support.command import run_command
from support.daemon import Daemon

FOLDER = Path(__file__).with_name("tfds")


def read_by_tfds(name):
    return [json.loads(line) for line in (FOLDER / f"{name}.jsonl").read_text().splitlines()]


def described(value):
    """As the generator describes a tensor."""
    if isinstance(value, exampled.RaggedTensor):
        if value.flat_values.dtype.hasobject:
            return described(value.to_list())
        return {"dtype": value.flat_values.dtype.name, "values": value.to_list()}
    if isinstance(value, bytes):
        return {"dtype": "string", "values": value.decode()}
    if isinstance(value, list) or value.dtype.hasobject:
        return {"dtype": "string", "values": [described(item)["values"] for item in value]}
    return {"dtype": value.dtype.name, "values": value.tolist()}


def test_tensors():
    with pytest.warns(exampled.DataWarning, match='2 dimensions of "grid/value" are read as one'):
        data = exampled.open(FOLDER / "tensors")
    for index, expected in zip(range(len(data)), read_by_tfds("tensors"), strict=True):
        row = data[index]
        row["grid"] = row.pop("grid/value").reshape(row.pop("grid/shape"))
        for name in "rows", "flags", "nested_members/id":
            assert row.pop(f"{name}.lengths") == len(expected[name]["values"])
        assert {name: described(value) for name, value in row.items()} == expected


def test_episodes_are_padded_and_keep_their_lengths():
    episodes = read_by_tfds("episodes")
    batch = exampled.open(FOLDER / "episodes", split="train")[:]
    assert [task.decode() for task in batch["task"]] == [e["task"]["values"] for e in episodes]
    for name in "steps/depth", "steps/action", "steps/is_last":
        for row, length, episode in zip(batch[name], batch.lengths[name], episodes, strict=True):
            assert described(row[:length]) == episode[name]
            assert not row[length:].any()
    is_png = np.vectorize(lambda image: image.startswith(b"\x89PNG"))(batch["steps/image"])
    assert is_png.sum(axis=1).tolist() == batch.lengths["steps/image"].tolist() == [3, 1, 2]


def without_lengths(row):
    return {name: described(value) for name, value in row.items() if ".lengths" not in name}


def test_other_connectors_and_one_of_the_authors_own(binary):
    folder = FOLDER / "connectors"
    with pytest.warns(exampled.DataWarning, match='"point" is read as it is stored'):
        data = exampled.open(folder)
    assert [without_lengths(data[i]) for i in range(len(data))] == read_by_tfds("connectors")
    assert run_command(binary, "spec", folder).json() == data.spec
    assert 'left out "point"' in run_command(binary, "spec", folder / "features.json").stderr


def test_images_have_the_pixels_that_tfds_reads(binary):
    folder = FOLDER / "images"
    with pytest.warns(exampled.DataWarning, match='"any_size" stays bytes.*"resize"') as notes:
        data = exampled.open(folder, images=True)
    assert len(notes) == 1
    for index, expected in enumerate(read_by_tfds("images")):
        row = data[index]
        assert row.pop("any_size").startswith(b"\x89PNG")
        del expected["any_size"]
        assert without_lengths(row) == expected
    assert data[:]["clip"].shape == (3, 3, 2, 3, 3)
    assert run_command(binary, "spec", "--images", folder).json() == data.spec
    assert not any("decode" in each for each in exampled.open(folder).spec["features"].values())


def test_features_alone_decode_the_images_whose_size_they_fix(binary):
    outcome = run_command(binary, "spec", "--images", FOLDER / "images/features.json")
    left = {name for name, each in outcome.json()["features"].items() if "decode" not in each}
    assert left == {"same_size", "same_depth", "any_size"}
    assert '"dtype": "float", "shape": [224, 224, 1], "resize"' in outcome.stderr


@pytest.mark.parametrize("decode", [None, True])
def test_every_way_of_asking_gives_one_spec(binary, decode):
    folder = FOLDER / "episodes"
    features, pattern = folder / "features.json", folder / "*.tfrecord-*"
    shards = sorted(folder.glob(pattern.name))
    spec = exampled.open(folder).spec
    assert spec["features"]["steps/action"]["cast"] == "float16"
    flags = ["--decode"] if decode else []
    for source in [folder], [features], ["--split", "train", folder], [pattern], shards:
        assert run_command(binary, "spec", *flags, *source).json() == spec
    for source in folder, features, FOLDER / "epi*s", pattern, shards[1]:
        assert exampled.load_spec(source, decode=decode) == spec
    for source in FOLDER / "epi*s", pattern, shards, shards[1]:
        assert exampled.open(source, decode=decode).spec == spec
    assert exampled.open(pattern, features, decode=decode).spec == spec


def test_shards_by_url():
    store = pytest.importorskip("fsspec").filesystem("memory")
    store.put(str(FOLDER / "episodes"), "/tfds/episodes", recursive=True)
    spec = exampled.open(FOLDER / "episodes").spec
    for name in "", "/*.tfrecord-*", "/episodes-train.tfrecord-00001":
        assert exampled.open(f"memory:///tfds/episodes{name}").spec == spec


def test_the_daemon_serves_the_same_spec(binary):
    folder = FOLDER / "episodes"
    with Daemon(binary, "--spec", f"a={folder}") as daemon:
        served = json.loads(daemon.call("GET", "/v1/specs/a", None, {}).body)
    assert served == exampled.open(folder).spec


def test_no_record_is_read_for_the_spec(binary, tmp_path):
    folder = shutil.copytree(FOLDER / "episodes", tmp_path / "episodes")
    for shard in folder.glob("*.tfrecord-*"):
        shard.write_bytes(shard.read_bytes()[:20])
    spec = exampled.load_spec(FOLDER / "episodes")
    assert run_command(binary, "spec", folder / "*.tfrecord-*").json() == spec
    assert exampled.open(folder, images=True).spec["features"]["steps/image"]["decode"]


def test_stored_values_can_be_asked_for(binary):
    folder = FOLDER / "tensors"
    imported = run_command(binary, "spec", "--no-decode", folder).json()
    inferred = exampled.open(folder, decode=False).spec
    assert inferred == exampled.inspect(folder)["spec"]
    assert imported == exampled.load_spec(folder, decode=False)
    for feature in *imported["features"].values(), *inferred["features"].values():
        assert not {"decode", "cast", "lengths"} & feature.keys()
    first = read_by_tfds("tensors")[0]["none_int8"]["values"]
    assert run_command(binary, "parse", folder).json_lines()[0]["none_int8"] == first
    stored = run_command(binary, "parse", "--no-decode", folder).json_lines()[0]
    assert stored["none_int8"] == [*first[0], *first[1]]
