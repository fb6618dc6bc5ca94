"""The op form's casts, and exampled spec --format op."""

import json
from pathlib import Path

import pytest

from support.records import example, floats, ints, strings
from support.tfrecord import tfrecord

INT = {"kind": "FixedLenFeature", "dtype": "int64"}
PADDED = {"kind": "FixedLenSequenceFeature", "dtype": "int64", "allow_missing": True}
RAGGED = {"kind": "RaggedFeature", "dtype": "int64"}
FEATURES = {
    "id": {**INT, "default_value": 9, "cast": "uint8"},
    "steps": PADDED,
    "scores": {**PADDED, "dtype": "float"},
    "words": {**PADDED, "dtype": "string"},
    "weights": {"kind": "VarLenFeature", "dtype": "float", "cast": "float16"},
    "clicks": RAGGED,
}


def save(spec):
    Path("spec.json").write_text(json.dumps(spec))
    return "spec.json"


def test_the_op_form_decodes_as_its_source_does(exampled):
    full = example(
        id=ints(1),
        steps=ints(1, 2),
        scores=floats(3),
        words=strings("a"),
        weights=floats(0.1),
        clicks=ints(5),
    )
    Path("data").write_bytes(tfrecord([full, example()]))
    printed = exampled("spec", "--format", "op", save({"features": FEATURES}))
    assert printed.json() == {
        "dense_keys": ["id", "steps", "scores", "words"],
        "dense_types": ["int64", "int64", "float", "string"],
        "dense_shapes": [[], [-1], [-1], [-1]],
        "dense_defaults": [[9], [0], [0.0], [""]],
        "dense_casts": ["uint8", None, None, None],
        "sparse_keys": ["weights"],
        "sparse_types": ["float"],
        "sparse_casts": ["float16"],
        "ragged_keys": ["clicks"],
        "ragged_value_types": ["int64"],
        "ragged_split_types": ["int32"],
    }
    Path("op.json").write_bytes(printed.stdout)
    assert exampled("spec", "op.json").stdout == printed.stdout
    for form in ["json", "proto", "arrow", "jsonl"]:
        parse = ["parse", "--format", form, "data", "--spec"]
        assert exampled(*parse, "op.json").stdout == exampled(*parse, "spec.json").stdout


def test_records_give_an_op_form_too(exampled):
    Path("data").write_bytes(tfrecord([example(a=ints(1)), example()]))
    inferred = exampled("spec", "--format", "op", "data").json()
    assert inferred == {"sparse_keys": ["a"], "sparse_types": ["int64"]}


@pytest.mark.parametrize(
    ("feature", "words"),
    [
        ({**INT, "key": "b"}, "a name other than the key"),
        ({**RAGGED, "value_key": "b"}, "a name other than the key"),
        ({**RAGGED, "partitions": [{"kind": "RowLengths", "key": "b"}]}, "partitions"),
        (
            {**RAGGED, "kind": "SparseFeature", "index_key": "i", "value_key": "a", "size": 2},
            "a SparseFeature",
        ),
        ({**INT, "dtype": "string", "decode": {"from": "raw", "dtype": "int8"}}, '"decode"'),
        ({**PADDED, "pad_to": 2}, '"pad_to"'),
        ({**PADDED, "lengths": True}, '"lengths"'),
    ],
)
def test_a_feature_that_it_cannot_express_is_named(exampled, feature, words):
    spec = save({"features": {"fine": INT, "a": feature}})
    outcome = exampled("spec", "--format", "op", spec, status=2)
    assert f'feature "a": the op form cannot express {words}' in outcome.stderr
    assert not outcome.stdout


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        ({"sequence_features": {"a": PADDED}}, 'feature list "a"'),
        ({"example_features": {"a": INT}}, 'example feature "a"'),
        ({"context_features": {"a": INT}}, "context_features"),
    ],
)
def test_only_examples_have_an_op_form(exampled, spec, words):
    assert words in exampled("spec", "--format", "op", save(spec), status=2).stderr


@pytest.mark.parametrize(
    ("dtype", "casts", "words"),
    [
        ("int64", [], "ragged_keys has 1 key, but ragged_casts has 0 items"),
        ("int64", "int8", "ragged_casts: "),
        ("int64", ["string"], "ragged_casts[0]: "),
        ("float", ["int32"], "would lose fractions"),
        ("string", ["int32"], "it takes numbers"),
    ],
)
def test_bad_casts(exampled, dtype, casts, words):
    spec = save({"ragged_keys": ["a"], "ragged_value_types": [dtype], "ragged_casts": casts})
    assert words in exampled("spec", spec, status=2).stderr


@pytest.mark.parametrize(
    ("keys", "types"),
    [
        ("dense_keys", "dense_types"),
        ("sparse_keys", "sparse_types"),
        ("ragged_keys", "ragged_value_types"),
    ],
)
def test_forgotten_types_are_asked_for(exampled, keys, types):
    words = f"{types} is missing; add it, with int64, float or string for each of {keys}"
    assert words in exampled("spec", save({keys: ["a"]}), status=2).stderr
