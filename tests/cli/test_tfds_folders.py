"""TFDS folders: the shards that dataset_info.json gives."""

import json
import shutil
from pathlib import Path

import pytest

from support.command import ids
from support.records import example, ints
from support.tfrecord import tfrecord

TRAIN = {"name": "train", "shardLengths": ["2", "1"]}
TEST = {"name": "test", "shardLengths": ["1"]}
TENSOR = {
    "pythonClassName": "tensorflow_datasets.core.features.tensor_feature.Tensor",
    "tensor": {"dtype": "int64", "shape": {}},
}
FEATURES = {
    "pythonClassName": "tensorflow_datasets.core.features.features_dict.FeaturesDict",
    "featuresDict": {"features": {"imported": TENSOR}},
}


def put(path, *numbers):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(tfrecord(example(id=ints(n)) for n in numbers))


def describe(folder, *splits, **members):
    Path(folder).mkdir(parents=True, exist_ok=True)
    info = {"name": "_toy", "splits": splits, **members}
    Path(folder, "dataset_info.json").write_text(json.dumps(info))


def prepare(folder, **members):
    describe(folder, TRAIN, TEST, **members)
    put(f"{folder}/_toy-train.tfrecord-00000-of-00002", 0, 1)
    put(f"{folder}/_toy-train.tfrecord-00001-of-00002", 2)
    put(f"{folder}/_toy-test.tfrecord-00000-of-00001", 3)
    Path(folder, "LICENSE").write_text("Free for all.\n")


@pytest.mark.parametrize("name", ["toy/small/1.0.0", "toy/small/", "toy", "toy/*/1.*"])
def test_a_split_is_chosen(exampled, name):
    prepare("toy/small/1.0.0")
    assert ids(exampled("parse", "--split", "train", name)) == [0, 1, 2]
    assert ids(exampled("parse", "--split", "all", name)) == [0, 1, 2, 3]
    assert exampled("inspect", "--json", "--split", "test", name).json()["records"] == 1
    assert list(exampled("spec", "--split", "test", name).json()["features"]) == ["id"]
    assert ids(exampled("parse", "--spec", name, "--split", "test", name)) == [3]


@pytest.mark.parametrize("command", ["parse", "inspect", "spec"])
def test_the_splits_are_listed(exampled, command):
    prepare("d")
    assert '"train", "test"; choose one with --split' in exampled(command, "d", status=2).stderr
    unknown = exampled(command, "--split", "val", "d", status=2).stderr
    assert 'no split "val"; it has "train", "test"' in unknown


def test_a_split_needs_a_tfds_folder(exampled):
    put("d/a", 0)
    assert "needs a TFDS folder" in exampled("parse", "--split", "a", "d", status=2).stderr


@pytest.mark.parametrize(
    ("split", "path"),
    [
        ({"numShards": "1"}, "_toy-a.tfrecord-00000-of-00001"),
        ({"numShards": "9", "shardLengths": [1]}, "_toy-a.tfrecord-00000-of-00001"),
        ({"shard_lengths": ["1"], "filepath_template": "{SPLIT}.txt"}, "a.txt"),
        (
            {"shardLengths": ["1"], "filepathTemplate": "{SPLIT}/{SHARD_INDEX}.{NUM_SHARDS}.gz"},
            "a/00000.00001.gz",
        ),
    ],
)
def test_the_only_split_needs_no_choice(exampled, split, path):
    describe("d", {"name": "a", **split})
    put(f"d/{path}", 7)
    assert ids(exampled("parse", "d")) == [7]


@pytest.mark.parametrize("command", [["parse", "--on-error", "skip"], ["inspect"], ["spec"]])
@pytest.mark.parametrize(("kept", "words"), [(0, "0 records"), (1, "1 record"), (3, "3 records")])
def test_a_shard_of_another_length_is_noticed(exampled, command, kept, words):
    prepare("d")
    put("d/_toy-train.tfrecord-00000-of-00002", *range(kept))
    message = exampled(*command, "--split", "train", "d", status=1).stderr
    assert f'00000-of-00002": it has {words}, but dataset_info.json says 2' in message


def test_a_cut_shard_is_noticed_with_a_given_spec(exampled, id_spec):
    prepare("d")
    put("d/_toy-train.tfrecord-00000-of-00002", 0)
    outcome = exampled("parse", "--spec", id_spec, "--split", "train", "d", status=1)
    assert (ids(outcome), "may have been cut" in outcome.stderr) == ([0], True)


def test_a_missing_shard_stops_its_split_alone(exampled):
    prepare("d")
    Path("d/_toy-train.tfrecord-00001-of-00002").unlink()
    assert '00001-of-00002" is missing' in exampled("parse", "--split=train", "d", status=1).stderr
    assert ids(exampled("parse", "--split=test", "d")) == [3]
    outcome = exampled("parse", "--split=all", "--on-error=skip", "d")
    assert (ids(outcome), outcome.stderr.count("only 1 of 2 shards")) == ([0, 1, 3], 1)


def test_another_format_is_named(exampled):
    prepare("d", fileFormat="parquet")
    assert 'format "parquet"' in exampled("parse", "--split=test", "d", status=1).stderr
    prepare("d", fileFormat="array_record", alternativeFileFormats=["tfrecord"])
    assert ids(exampled("parse", "--split=test", "d")) == [3]


@pytest.mark.parametrize(
    ("split", "words"),
    [
        ({}, '"shardLengths": it is missing'),
        ({"shardLengths": "2"}, '"shardLengths": found the string "2"'),
        ({"shardLengths": ["-1"]}, "expected a whole number"),
        ({"shardLengths": [-2]}, "expected a whole number"),
        ({"shardLengths": ["1"], "filepathTemplate": "{SHARD}"}, 'nothing gives "SHARD"'),
        ({"shardLengths": ["1"], "filepathTemplate": "{DATASET}" * 2000}, "too long"),
        ({"shardLengths": ["1", "1"], "filepathTemplate": "a"}, 'two shards the name "d/a"'),
    ],
)
def test_a_bad_description_is_explained(exampled, split, words):
    describe("d", {"name": "a", **split})
    put("d/a", 0)
    message = exampled("parse", "d", status=1).stderr
    assert message.startswith('exampled: "d/dataset_info.json": ')
    assert words in message


def test_a_cut_description_is_not_ignored(exampled):
    prepare("d")
    Path("d/dataset_info.json").write_text('{"splits": [')
    assert '"d/dataset_info.json": ' in exampled("parse", "d", status=1).stderr


@pytest.mark.parametrize("info", [{"splits": {"train": {"name": "train"}}}, {"splits": ["a"]}, {}])
def test_another_tools_description_is_a_side_file(exampled, info):
    put("d/a", 5)
    Path("d/dataset_info.json").write_text(json.dumps(info))
    assert ids(exampled("parse", "d")) == [5]


def test_versions_are_never_mixed(exampled):
    prepare("toy/1.0.0")
    put("toy/loose", 9)
    assert 'but also "toy/loose"' in exampled("parse", "--split=test", "toy", status=2).stderr
    prepare("toy/2.0.0")
    assert 'but also "toy/2.0.0"' in exampled("parse", "--split=test", "toy", status=2).stderr


@pytest.mark.parametrize("name", ["toy/1.0.0", "toy"])
def test_features_are_imported_for_a_split_too(exampled, name):
    prepare("toy/1.0.0")
    Path("toy/1.0.0/features.json").write_text(json.dumps(FEATURES))
    assert list(exampled("spec", name).json()["features"]) == ["imported"]
    assert list(exampled("spec", "--split=test", name).json()["features"]) == ["imported"]
    assert list(exampled("spec", "--split=test", "--no-decode", name).json()["features"]) == ["id"]


@pytest.mark.parametrize("output", ["d/dataset_info.json", "d/features.json"])
def test_the_output_overwrites_no_description(exampled, output):
    prepare("d")
    Path("d/features.json").write_text(json.dumps(FEATURES))
    outcome = exampled("parse", "--spec=d", "--split=test", "--output", output, "d", status=2)
    assert "would overwrite" in outcome.stderr


def test_a_real_folder(exampled, real_data):
    for name in ("dataset_info.json", "features.json"):
        shutil.copy(real_data / f"bridge.{name}", name)
    Path("bridge_dataset-val.tfrecord-00000-of-00001").symlink_to(real_data / "bridge.tfrecord")
    report = exampled("inspect", "--json", "--spec", ".", "--split", "val", ".").json()
    assert (report["records"], report["violating_records"]) == (25, 0)
