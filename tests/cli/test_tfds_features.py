"""When a features.json gives the spec of record files, and what no sample of TFDS's own holds."""

import json
import shutil
from pathlib import Path

import pytest

from support.pictures import png
from support.records import example, ints, strings
from support.riegeli import array_record
from support.tfrecord import tfrecord

SHARD = "toy-train.tfrecord-00000-of-00001"


def tensor(dtype, *shape, **members):
    content = {"dtype": dtype, "shape": {"dimensions": shape}, **members}
    return {"pythonClassName": "Tensor", "tensor": content}


def sequence(feature):
    return {"pythonClassName": "Sequence", "sequence": {"length": "-1", "feature": feature}}


def prepare(folder, records, path=SHARD, template="", **features):
    Path(folder, path).parent.mkdir(parents=True)
    Path(folder, path).write_bytes(tfrecord(records))
    split = {"name": "train", "shardLengths": [len(records)], "filepathTemplate": template}
    Path(folder, "dataset_info.json").write_text(json.dumps({"name": "toy", "splits": [split]}))
    root = {"pythonClassName": "FeaturesDict", "featuresDict": {"features": features}}
    Path(folder, "features.json").write_text(json.dumps(root))


def prepare_flag(folder, *arguments, dtype="bool"):
    prepare(folder, [example(x=ints(1))], *arguments, x=tensor(dtype))


def test_optional_features_have_the_defaults_of_tfds(exampled):
    records = [example(text=strings("a"), x=ints(1), raw=strings(b"b"), y=ints(2)), example()]
    prepare(
        "d",
        records,
        text={"pythonClassName": "Text", "text": {"optional": True}},
        x=tensor("int8", optional=True),
        raw=tensor("uint8", 1, optional=True, encoding="bytes"),
        y=tensor("uint64", optional=True),
    )
    assert exampled("parse", "d").json_lines() == [
        {"text": "a", "x": 1, "raw": "b", "y": 2},
        {"text": "", "x": -128, "raw": "", "y": 0},
    ]


def test_the_records_show_which_audio_is_lazy(exampled):
    def audio(encoding="NONE"):
        content = tensor("int16", -1, encoding=encoding)["tensor"]
        return {"pythonClassName": "Audio", "audio": content}

    record = example(lazy=strings("RIFF"), eager=ints(1, 2), raw=strings(b"\3\0"))
    prepare("d", [record] * 2, lazy=audio(), eager=audio(), raw=audio("BYTES"))
    row = {"lazy": "RIFF", "eager": [1, 2], "eager.lengths": 2, "raw": [3]}
    assert exampled("parse", "d").json_lines() == [row] * 2
    assert exampled("parse", "--spec", "d", f"d/{SHARD}").json_lines() == [row] * 2


def test_a_uint64_is_stored_as_its_bits(exampled):
    records = [example(x=ints(-1), y=ints(5, -(2**63)))] * 70
    prepare("d", records, x=tensor("uint64"), y=sequence(tensor("uint64")))
    rows = exampled("parse", "d")
    assert rows.json_lines() == [{"x": 2**64 - 1, "y": [5, 2**63], "y.lengths": 2}] * 70
    Path("rows.jsonl").write_bytes(rows.stdout)
    exampled("write", "--spec", "d", "--output", "again.tfrecord", "rows.jsonl")
    assert exampled("show", "again.tfrecord").stdout == exampled("show", "d").stdout


def test_bitcast_is_only_for_uint64(exampled):
    feature = {"kind": "VarLenFeature", "dtype": "int64", "cast": "uint32", "bitcast": True}
    Path("spec.json").write_text(json.dumps({"features": {"x": feature}}))
    assert "and the cast uint64" in exampled("spec", "spec.json", status=2).stderr


@pytest.mark.parametrize("spec", [[], ["--spec", "d"]])
def test_features_that_cannot_be_used_give_the_stored_values(exampled, spec):
    prepare_flag("d", dtype="complex64")
    outcome = exampled("parse", *spec, "d")
    assert outcome.stdout == b'{"x":1}\n'
    assert "read as they are stored" in outcome.stderr
    assert '"complex64"' in outcome.stderr
    assert '"complex64"' in exampled("parse", *spec, "--decode", "d", status=2).stderr


def test_nested_sequences_of_an_unknown_shape_are_read_as_stored(exampled):
    keys = {"x/ragged_flat_values": ints(1, 2, 3, 4), "x/ragged_row_lengths_0": ints(1, 1)}
    nested = sequence(sequence(tensor("int8", -1)))
    prepare("d", [example(flag=ints(1), **keys)], flag=tensor("bool"), x=nested)
    assert exampled("parse", "d").stdout == (
        b'{"flag":true,"x/ragged_flat_values":[1,2,3,4],"x/ragged_row_lengths_0":[1,1]}\n'
    )


def prepare_images(folder, sides, *shape):
    image = {"pythonClassName": "Image", "image": {"shape": {"dimensions": shape}}}
    records = [example(x=strings(png(side, lambda x, y: (0, 0, 0)))) for side in sides]
    prepare(folder, records, x=image)


def test_sizes_that_features_leave_open_come_from_all_the_records(exampled):
    prepare_images("same", [2] * 100, -1, -1, 1)
    assert exampled("parse", "--images", "same").json_lines() == [{"x": [[[0]] * 2] * 2}] * 100
    prepare_images("late", [2] * 100 + [3], -1, -1, 3)
    assert "differ in size" in exampled("spec", "--images", "late").stderr


def test_the_scan_for_sizes_ends_once_they_differ(exampled):
    prepare_images("d", [2, 3] * 100, -1, -1, 3)
    Path("d", SHARD).write_bytes(Path("d", SHARD).read_bytes()[:-5])
    assert "differ in size" in exampled("spec", "--images", "--split=train", "d").stderr


@pytest.mark.parametrize("shape", [(2, 2, 2), (5, 2, 2, 3), (0, 2, 3)])
def test_images_of_a_shape_that_nothing_decodes_stay_bytes(exampled, shape):
    prepare_images("d", [2], *shape)
    outcome = exampled("parse", "--images", "d")
    assert outcome.stdout == exampled("parse", "d").stdout
    assert 'feature "x" stays bytes' in outcome.stderr


def test_a_file_that_is_no_shard_is_not_described(exampled):
    prepare_flag("d")
    shutil.copy(f"d/{SHARD}", "d/mine.tfrecord")
    assert exampled("parse", f"d/{SHARD}").stdout == b'{"x":true}\n'
    assert exampled("parse", "d/mine.tfrecord").stdout == b'{"x":1}\n'
    both = exampled("parse", f"d/{SHARD}", "d/mine.tfrecord")
    assert both.stdout == b'{"x":1}\n' * 2
    assert '"d/mine.tfrecord" is not a shard' in both.stderr


def test_folders_are_described_together_if_their_features_are_equal(exampled):
    prepare_flag("a")
    prepare_flag("b")
    prepare_flag("c", dtype="uint8")
    assert exampled("parse", "a", f"./b/{SHARD}", "a").stdout == b'{"x":true}\n' * 3
    assert exampled("parse", "a", "c").stdout == b'{"x":1}\n' * 2


@pytest.mark.parametrize("name", [".", "train/00000", "./*/0*"])
def test_shards_in_a_folder_of_their_own(exampled, name):
    prepare_flag(".", "train/00000", "{SPLIT}/{SHARD_INDEX}")
    assert exampled("parse", name).stdout == b'{"x":true}\n'


def test_shards_in_another_format_are_described_too(exampled):
    name = SHARD.replace("tfrecord", "array_record")
    prepare_flag("d")
    Path("d", name).write_bytes(array_record([example(x=ints(0))]))
    assert exampled("parse", "d/*array_record*").stdout == b'{"x":false}\n'


def test_another_tools_dataset_info_is_passed_over(exampled):
    prepare_flag("d")
    Path("d/dataset_info.json").write_text("not JSON")
    assert exampled("parse", f"d/{SHARD}").stdout == b'{"x":1}\n'
