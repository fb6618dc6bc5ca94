"""Models and schemas in place of a spec."""

import json
import shutil
from pathlib import Path

import pytest

from support.daemon import Daemon
from support.records import example, floats, ints
from support.tfrecord import tfrecord

SCHEMA = 'feature { name: "x" type: FLOAT }\nfeature { name: "old" type: INT deprecated: true }\n'


def features_of(exampled, *arguments):
    return exampled("spec", *arguments).json()["features"]


@pytest.mark.parametrize(
    ("source", "records", "record_count", "feature_count"),
    [
        ("taxi_estimator.saved_model.pb", "taxi.tfrecord.gz", 826, 17),
        ("taxi.schema.pbtxt", "taxi.tfrecord.gz", 826, 18),
        ("iris.schema.pb", "iris.tfrecord", 43, 7),
        ("tfx_seq.schema.pbtxt", "tfx_seq.tfrecord.gz", 15000, 3),
        ("bridge.features.json", "bridge.tfrecord", 25, 33),
    ],
)
def test_real_sources_parse_their_records(
    exampled, real_data, source, records, record_count, feature_count
):
    imported = exampled("spec", real_data / source)
    assert imported.stderr == ""
    Path("spec.json").write_bytes(imported.stdout)
    parsed = exampled("parse", "--spec", real_data / source, real_data / records)
    assert parsed == exampled("parse", "--spec", "spec.json", real_data / records)
    rows = parsed.json_lines()
    assert len(rows) == record_count
    assert len(rows[0]) == feature_count
    never_found = [name for name in rows[0] if all(row[name] is None for row in rows)]
    assert never_found == (["pickup_census_tract"] if "taxi" in source else [])


def test_tfds_features_nested_in_strings(exampled, real_data):
    number = {"kind": "FixedLenFeature", "dtype": "int64", "shape": []}
    steps = number | {"kind": "FixedLenSequenceFeature", "allow_missing": True}
    assert features_of(exampled, "--no-decode", real_data / "gestures.features.json") == {
        **dict.fromkeys(["gesture", "attempt", "participant"], number),
        **{f"features/time_{unit}": steps for unit in ("event", "nanos", "millis")},
        **{f"features/accel_{axis}": steps | {"dtype": "float"} for axis in "xyz"},
    }


def test_sparse_feature_of_unknown_size(exampled):
    sparse = {"kind": "SparseFeature", "dtype": "float", "index_key": "i", "value_key": "v"}
    Path("spec").write_text(json.dumps({"features": {"x": sparse | {"size": -1}}}))
    Path("good").write_bytes(tfrecord([example(i=ints(2**63 - 1, 0), v=floats(1, 2))]))
    output = exampled("parse", "--spec", "spec", "--format", "json", "good").json()["outputs"]["x"]
    assert output["dense_shape"] == [1, -1]
    assert exampled("spec", "spec").json()["features"]["x"]["size"] == [-1]
    Path("bad").write_bytes(tfrecord([example(i=ints(-2), v=floats(1))]))
    assert "must be at least 0" in exampled("parse", "--spec", "spec", "bad", status=1).stderr


@pytest.mark.parametrize("version", ["tf1", "tf2"])
def test_signatures_that_agree_need_no_choice(exampled, real_data, version):
    model = real_data / f"half_plus_two_{version}.saved_model.pb"
    required = {"kind": "FixedLenFeature", "dtype": "float", "shape": [1]}
    expected = {"x": required, "x2": required | {"default_value": [0.0]}}
    assert features_of(exampled, model) == expected
    assert "no records are parsed by serving_default" in exampled("spec", model).stderr
    assert features_of(exampled, "--signature", "regress_x_to_y", model) == expected
    refusal = exampled("spec", "--signature", "serving_default", model, status=2).stderr
    assert "reaches no parse node" in refusal
    assert '"regress_x_to_y"' in refusal


def test_the_daemon_serves_a_model_larger_than_max_spec_bytes(binary, real_data):
    Path("model").mkdir()
    shutil.copy(real_data / "penguin_keras.saved_model.pb", "model/saved_model.pb")
    keys = ["body_mass_g", "culmen_depth_mm", "culmen_length_mm", "flipper_length_mm"]
    body = tfrecord([example(**{key: floats(i) for i, key in enumerate(keys)})])
    with Daemon(binary, "--spec", "penguin=model/", "--max-spec-bytes", "1KiB") as daemon:
        outputs = daemon.post("/v1/specs/penguin/parse", body).json()["outputs"]
    found = {name: (output["shape"], output["values"]) for name, output in outputs.items()}
    assert found == {key: ([1, 1], [i]) for i, key in enumerate(keys)}


def test_what_is_left_out_is_shown_and_logged(binary, exampled):
    Path("schema").write_text(SCHEMA)
    imported = exampled("spec", "schema")
    assert list(imported.json()["features"]) == ["x"]
    assert 'left out "old": it is deprecated' in imported.stderr
    with Daemon(binary, "--spec", "s=schema") as daemon:
        assert "it is deprecated" in daemon.log


@pytest.mark.parametrize(
    ("contents", "words"),
    [
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
        (example(x=floats(1)), "one bare Example"),
        (json.dumps({"features": {}}).encode("utf-16"), "UTF-16"),
        (SCHEMA.encode("utf-16"), "UTF-16"),
        (b"\x08\x01\x12\x7f\x0a", "SavedModel: it is damaged or cut short"),
    ],
)
def test_other_files_are_named_for_what_they_are(exampled, contents, words):
    Path("mystery").write_bytes(contents)
    refusal = exampled("serve", "--check", "--spec", "s=mystery", status=2).stderr
    assert '"mystery"' in refusal
    assert words in refusal


def test_a_folder_without_a_model_says_what_it_lacks(exampled):
    Path("models/1").mkdir(parents=True)
    assert "holds no saved_model.pb" in exampled("spec", "models", status=2).stderr
