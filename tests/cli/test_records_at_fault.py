"""`validate --list` and `copy --schema`, which must agree with the report and with each other."""

import random
from collections import Counter
from pathlib import Path

import pytest

from support.messages import events, ranking_list
from support.records import example, floats, ints, sequence_example, steps, strings
from support.schemas import feature, struct
from support.tfrecord import frame, read_tfrecord, tfrecord

ALWAYS = "presence { min_fraction: 1 }"
ONE, TWO, TEXT = example(x=ints(1)), example(x=ints(2)), example(x=strings("a"))
NONE, OTHER = example(), example(x=strings("b"))


def save(schema, records):
    Path("schema").write_text(schema)
    Path("data").write_bytes(tfrecord(records))


def listed(exampled, *files, status=1, **options):
    outcome = exampled("validate", "--list", "--schema", "schema", *files, status=status, **options)
    return outcome.json_lines()


@pytest.mark.parametrize(
    ("schema", "records", "faults", "left_out"),
    [
        (feature("type: INT"), [ONE, TEXT, NONE], [(1, "x", "type_mismatch")], [1]),
        (
            feature(ALWAYS),
            [ONE, NONE, example(x=b"")],
            [(1, "x", "too_rare"), (2, "x", "too_rare")],
            [1, 2],
        ),
        (feature("presence { min_fraction: 0.5 }"), [ONE, NONE], [], []),
        (feature("presence { min_fraction: 0.6 }"), [ONE, NONE], [(1, "x", "too_rare")], []),
        (feature("shape { dim { size: 1 } }"), [ONE, NONE], [(1, "x", "shape_mismatch")], [1]),
        (feature("type: INT"), [ONE, example(y=ints(1))], [(1, "y", "unknown_key")], [1]),
        (feature("type: INT"), [ONE, b"\x0a\xff", ONE], [(1, None, "damage")], [1]),
        (
            feature("type: INT int_domain { max: 1 } value_count { max: 1 }"),
            [ONE, example(x=ints(2, 3))],
            [(1, "x", "value_count"), (1, "x", "out_of_domain")],
            [1],
        ),
        *(
            (
                feature(
                    f'type: BYTES string_domain {{ value: "a" }}'
                    f"distribution_constraints {{ min_domain_mass: {mass} }}"
                ),
                [TEXT, OTHER],
                faults,
                [],
            )
            for mass, faults in ((0.5, []), (0.6, [(1, "x", "out_of_domain")]))
        ),
        (
            struct("##SEQUENCE##", feature("type: INT")),
            [sequence_example(x=steps(ints(1))), sequence_example(x=steps(floats(1), floats(2)))],
            [(1, "x", "type_mismatch")],
            [1],
        ),
        (
            struct("##EXAMPLES##", feature(f"type: INT {ALWAYS}"), own="value_count { max: 2 }"),
            [ranking_list(ONE, TWO), ranking_list(ONE, NONE), ranking_list(TEXT, TEXT, ONE)],
            [(1, "x", "too_rare"), (2, "##EXAMPLES##", "value_count"), (2, "x", "type_mismatch")],
            [1, 2],
        ),
    ],
)
def test_each_rule(exampled, schema, records, faults, left_out):
    save(schema, records)
    lines = listed(exampled, "data", status=1 if faults else 0)
    assert [(line["record"], line.get("key"), line["code"]) for line in lines] == faults
    stderr = exampled("copy", "--schema", "schema", "--output", "out", "data").stderr
    assert read_tfrecord(Path("out")) == [r for i, r in enumerate(records) if i not in left_out]
    assert f"left out {len(left_out)} " in stderr


def test_the_list_has_the_reports_counts_and_the_copy_passes(exampled):
    choose = random.Random(0).choice
    values = [ints(1)] * 20 + [ints(5), ints(1, 1), floats(1), ints(), b""]
    keys = ["a", "b", "c"] * 30 + ["d"]
    records = [example(**{choose(keys): choose(values) for _ in range(9)}) for _ in range(3000)]
    rules = [
        "type: INT int_domain { max: 1 }",
        f"value_count {{ min: 1 max: 1 }} {ALWAYS}",
        "shape {}",
    ]
    save("".join(map(feature, rules, "abc")), records[:2500])
    Path("more").write_bytes(tfrecord(records[2500:]))
    report = exampled("validate", "--json", "--schema", "schema", "data", "more", status=1).json()
    counts = Counter()
    for anomaly in report["anomalies"]:
        counts[anomaly["key"], anomaly["code"]] += anomaly["count"]
    lines = listed(exampled, "data", "more")
    assert len(counts) >= 5
    assert Counter((line["key"], line["code"]) for line in lines) == counts

    exampled("copy", "--schema", "schema", "--output", "out", "data", "more")
    at_fault = {line["record"] + 2500 * (line["file"] == "more") for line in lines}
    assert read_tfrecord(Path("out")) == [r for i, r in enumerate(records) if i not in at_fault]
    assert listed(exampled, "out", status=0) == []


def test_a_pipe_is_listed_as_a_file_is(exampled):
    save(feature("type: BYTES presence { min_fraction: 0.9 }"), [])
    body = frame(example(x=strings("a" * 1000))) * 2000 + frame(NONE) * 1000
    assert [line["record"] for line in listed(exampled, "-", input=body)] == [*range(2000, 3000)]


def test_a_slice_is_listed_by_the_files_indices(exampled):
    save(feature("type: INT"), [TEXT, ONE, TEXT, TEXT, TEXT])
    assert [line["record"] for line in listed(exampled, "--split", "[3:4]+[1:3]", "data")] == [3, 2]


def test_files_of_other_messages_and_damage_are_listed(exampled):
    save(feature("type: INT"), [ONE])
    Path("log").write_bytes(tfrecord(events(2)))
    Path("cut").write_bytes(tfrecord([ONE, ONE])[:-1])
    Path("empty").touch()
    assert listed(exampled, "data", "empty", "log", "cut") == [
        {"file": "log", "record": 0, "code": "type_mismatch"},
        {"file": "log", "record": 1, "code": "type_mismatch"},
        {"file": "cut", "record": 1, "code": "damage"},
    ]


def test_an_anomaly_of_no_record_is_still_told(exampled):
    save(feature("type: INT"), [])
    outcome = exampled("validate", "--list", "--schema", "schema", "data", status=1)
    assert outcome.stdout == b""
    assert "no_records" in outcome.stderr


def test_a_copy_that_keeps_nothing_writes_nothing(exampled):
    save(feature("type: INT"), [TEXT, TEXT])
    outcome = exampled("copy", "--schema", "schema", "--output", "out", "data", status=1)
    assert "no record was kept: the schema left out 2 records" in outcome.stderr
    assert not Path("out").exists()


def test_a_copy_leaves_out_other_messages_and_any_number_of_unknown_keys(exampled):
    unknown = [
        example(**{f"{i}/{j}": b"" if j else ints(1) for j in range(50)}) for i in range(250)
    ]
    save(feature("type: INT") + feature(ALWAYS, "y"), [*unknown, kept := example(y=ints(1)), ONE])
    exampled("copy", "--schema", "schema", "--output", "out", "data")
    assert read_tfrecord(Path("out")) == [kept]
    save(feature("type: INT"), [*events(2), ONE])
    exampled("copy", "--schema", "schema", "--output", "out", "data")
    assert read_tfrecord(Path("out")) == [ONE]


def test_a_copy_tells_damage_from_faults_and_spares_the_schema(exampled):
    save(feature("type: INT"), [])
    Path("data").write_bytes(tfrecord([ONE, TEXT, TWO, ONE])[:-1])
    copy = ["copy", "--schema", "schema", "data", "--shuffle", "--output"]
    exampled(*copy, "out", status=1)
    stderr = exampled(*copy, "out", "--on-error", "skip").stderr
    assert "copied 2 records and skipped " in stderr
    assert "kept 2 records and left out 1 that breaks the schema" in stderr
    assert sorted(read_tfrecord(Path("out"))) == [ONE, TWO]
    exampled(*copy, "schema", "--on-error", "skip", status=2)
