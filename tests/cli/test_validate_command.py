"""exampled validate: each rule of a schema, and the record that breaks it."""

import json
import math
import os
import random
import re
from pathlib import Path

import pytest

from support.messages import other_message, ranking_list
from support.records import (
    NO_KIND,
    entry,
    example,
    example_of,
    floats,
    ints,
    sequence_example,
    steps,
    strings,
)
from support.schemas import feature, struct, summary
from support.tfrecord import frame, tfrecord
from support.wire import delimited, varint_field


@pytest.fixture
def validate(exampled):
    """Gives the report, once the exit status has been held to it."""

    def run(schema, records, *flags, is_clean=False):
        Path("schema").write_bytes(schema.encode() if isinstance(schema, str) else schema)
        Path("data").write_bytes(tfrecord(records))
        arguments = "validate", "--json", "--schema", "schema", *flags, "data"
        report = exampled(*arguments, status=0 if is_clean else 1).json()
        assert bool(report["anomalies"]) != is_clean
        return report

    return run


def with_x(*features):
    return [example() if value is None else example(x=value) for value in features]


# The rule, Features that meet it, Features that break it, the code and the message of the first.
RULES = [
    ("type: INT", [ints(1), ints(), NO_KIND, None], [floats(1), strings()], "type_mismatch",
     "found float; expected int64"),
    ("type: INT presence { min_fraction: 1 }", [ints(1), ints()], [None, NO_KIND], "too_rare",
     "present in 4 of 6 records (a Feature with no kind is missing); min_fraction is 1"),
    ("type: INT presence { min_count: 3 }", [ints(1)], [None], "too_rare",
     "present in 2 of 3 records; min_count is 3"),
    ("type: INT value_count { min: 1 max: 2 }", [ints(1), ints(1, 2), NO_KIND],
     [ints(), ints(1, 2, 3)], "value_count", "found 0 values; expected 1 to 2"),
    ("type: FLOAT value_counts { value_count { max: 1 } }", [floats()], [floats(*[0] * 2000)],
     "value_count", "found 2000 values; expected at most 1"),
    ("type: INT shape { dim { size: 2 } dim { size: 3 } }", [ints(*range(6))], [ints(1, 2), ints()],
     "shape_mismatch", "found 2 values; its shape has 6 values"),
    ("type: INT shape {}", [ints(1)], [None], "shape_mismatch",
     "present in 2 of 3 records; a shape needs it in all, and a value_count does not"),
    ("type: INT int_domain { min: -1 max: 9007199254740992 }", [ints(-1, 2**53)],
     [ints(0, 2**53 + 1, -2), ints(-2)], "out_of_domain",
     "3 values outside the int_domain (-1 to 9007199254740992): 9007199254740993, -2"),
    ("type: INT int_domain { min: 0 }", [ints(2**63 - 1)], [ints(*range(1000, -9, -1))],
     "out_of_domain", "8 values outside the int_domain (at least 0), such as -1, -2, -3, -4, -5"),
    ("type: BYTES int_domain { max: 9 }", [strings("-3", "+9", " 4 ")],
     [strings("10", "1.0", "", b"1\0", "-9223372036854775809")], "out_of_domain",
     '5 values outside the int_domain (at most 9), such as "10", "1.0", "", "1\\x00", '
     '"-9223372036854775809"'),
    ("type: FLOAT float_domain { min: 0.1 max: 0.3 }", [floats(0.1, 0.3, math.nan)],
     [floats(0.31), floats(-math.inf)], "out_of_domain",
     "2 values outside the float_domain (0.1 to 0.3): 0.31, -inf"),
    ("type: FLOAT float_domain { disallow_nan: true }", [floats(math.inf)], [floats(math.nan)],
     "out_of_domain", "1 value outside the float_domain (-inf to inf, no NaN): nan"),
    ("type: FLOAT float_domain { disallow_inf: true }", [floats(math.nan, 3e38)],
     [floats(math.inf)], "out_of_domain",
     "1 value outside the float_domain (-inf to inf, no infinity): inf"),
    ("type: BYTES float_domain { min: 0 }", [strings("1.5", "2e3", "nan")],
     [strings("-1", "0x10", "one")], "out_of_domain",
     '3 values outside the float_domain (0.0 to inf): "-1", "0x10", "one"'),
    ('string_domain { value: ["a", ""] }', [strings("a", "")], [strings("A", b"\x1b\xff")],
     "out_of_domain", '2 values outside the string_domain (2 values): "A", "\\x1b\\xff"'),
    ('type: BYTES domain: "colors"', [strings("red")], [strings("blue")], "out_of_domain",
     '1 value outside the string_domain (1 value): "blue"'),
    ('type: INT domain: "digits"', [ints(9)], [ints(10)], "out_of_domain",
     "1 value outside the int_domain (0 to 9): 10"),
    ('type: FLOAT domain: "unit"', [floats(1)], [floats(2)], "out_of_domain",
     "1 value outside the float_domain (0.0 to 1.0): 2.0"),
    ("type: INT bool_domain {}", [ints(0, 1)], [ints(2), ints(-1)], "out_of_domain",
     "2 values outside the bool_domain: 2, -1"),
    ("type: FLOAT bool_domain {}", [floats(0, 1)], [floats(0.5, math.nan)], "out_of_domain",
     "2 values outside the bool_domain: 0.5, nan"),
    ('type: BYTES bool_domain { true_value: "y" false_value: "n" }', [strings("y", "n")],
     [strings("1")], "out_of_domain", '1 value outside the bool_domain: "1"'),
]  # fmt: skip
DOMAINS = """
string_domain { name: "colors" value: "red" }
int_domain { name: "digits" min: 0 max: 9 }
float_domain { name: "unit" min: 0 max: 1 }
"""


@pytest.mark.parametrize(("rule", "good", "bad", "code", "message"), RULES)
def test_each_rule(validate, rule, good, bad, code, message):
    schema = feature(rule) + DOMAINS
    clean = validate(schema, with_x(*good * 3), is_clean=True)
    assert clean == {"records": len(good) * 3, "anomalies": [], "drift": [], "unchecked": []}
    first = {"file": "data", "record": len(good)}
    assert validate(schema, with_x(*good, *bad, *good))["anomalies"] == [
        {"key": "x", "section": "features", "code": code, "count": len(bad), "message": message}
        | {"first": first}
    ]


def test_fractions_hold_at_their_bounds(validate):
    rare = feature("type: INT presence { min_fraction: 0.7 }")
    validate(rare, with_x(*[ints(1)] * 7, *[None] * 3), is_clean=True)
    assert summary(validate(rare, with_x(*[ints(1)] * 7, *[None] * 4))) == [("x", "too_rare", 4, 7)]
    mass = feature('string_domain { value: "a" } distribution_constraints { min_domain_mass: 0.9 }')
    validate(mass, with_x(strings(*"a" * 9), strings("b")), is_clean=True)
    report = validate(mass, with_x(strings(*"a" * 6), strings("b", "c")))
    assert summary(report) == [("x", "out_of_domain", 1, 1)]
    assert report["anomalies"][0]["message"].endswith("0.75 are inside, and min_domain_mass is 0.9")


def test_too_few_records_are_no_records_fault(validate):
    report = validate(feature("type: INT presence { min_count: 2 }"), with_x(ints(1)))
    assert summary(report) == [("x", "too_rare", None, None)]


def test_a_shape_may_be_absent_throughout_or_in_a_legacy_schema(validate):
    schema = feature("type: INT shape {}")
    validate(schema, with_x(None), is_clean=True)
    validate(schema + "generate_legacy_feature_spec: true", with_x(ints(1), None), is_clean=True)


def test_the_last_entry_of_a_key_counts(validate):
    twice = example_of(entry("x", floats(1)), entry("x", ints(1)))
    validate(feature("type: INT presence { min_fraction: 1 }"), [twice], is_clean=True)


def test_unknown_and_absent_keys(validate):
    schema = feature("type: INT") + feature("type: INT presence { min_count: 1 }", "never")
    records = [example(x=ints(1)), example(new=NO_KIND), sequence_example(x=steps())]
    report = validate(schema, records)
    assert summary(report) == [
        ("never", "too_rare", 3, 0),
        ("new", "unknown_key", 1, 1),
        ("x", "unknown_key", 1, 2),
    ]
    assert report["anomalies"][2]["section"] == "feature_lists"


@pytest.mark.parametrize(
    "stage", ["PLANNED", "ALPHA", "DEPRECATED", "DEBUG_ONLY", "DISABLED", "VALIDATION_DERIVED", ""]
)
def test_features_that_are_set_aside(validate, stage):
    mark = f"lifecycle_stage: {stage}" if stage else "deprecated: true"
    rule = "type: INT presence { min_fraction: 1 }"
    schema = feature(f"{rule} {mark}") + struct("##SEQUENCE##", feature(rule, "y"), own=mark)
    schema += feature("", "z")
    records = [*with_x(floats(1), None), sequence_example(y=steps(floats(1)))]
    report = validate(schema, records, is_clean=True)
    assert [item["key"] for item in report["unchecked"]] == ["x", "##SEQUENCE##"]


@pytest.mark.parametrize("stage", ["UNKNOWN_STAGE", "BETA", "PRODUCTION"])
def test_stages_that_are_in_force(validate, stage):
    report = validate(feature(f"type: INT lifecycle_stage: {stage}"), with_x(floats(1)))
    assert summary(report) == [("x", "type_mismatch", 1, 0)]


def test_environments(validate, exampled):
    required = "type: INT presence { min_fraction: 1 }"
    schema = (
        'default_environment: ["TRAINING", "SERVING"]'
        + feature(required)
        + feature(f'{required} not_in_environment: "SERVING"', "label")
        + feature('type: INT in_environment: "DEBUG"', "trace")
    )
    served, labelled = example(x=ints(1), label=NO_KIND), example(x=ints(1), label=ints(1))
    both = [served, labelled]
    validate(schema, [served], "--environment", "SERVING", is_clean=True)
    assert summary(validate(schema, both)) == [("label", "too_rare", 1, 0)]
    assert summary(validate(schema, both, "--environment=TRAINING")) == [
        ("label", "too_rare", 1, 0)
    ]
    report = validate(schema, both, "--environment", "SERVING")
    assert summary(report) == [("label", "unknown_key", 1, 1)]
    assert 'environment "SERVING"' in report["anomalies"][0]["message"]
    report = validate(schema, [example(x=ints(1), trace=ints(1))], "--environment", "DEBUG")
    assert summary(report) == [("x", "unknown_key", 1, 0)]
    refused = exampled("validate", "--schema=schema", "--environment=SERVNG", "data", status=2)
    assert 'no environment "SERVNG"; did you mean "SERVING"?' in refused.stderr


@pytest.mark.parametrize(
    ("rule", "bad", "code", "step", "message"),
    [
        ("presence { min_fraction: 1 }", None, "too_rare", None, "present in 1 of 2 records"),
        ("", steps(ints(1), floats(1)), "type_mismatch", 1, "found float"),
        ("value_count { max: 2 }", steps(*[ints()] * 3), "value_count", None, "found 3 steps"),
        ("value_counts { value_count { min: 1 } value_count {} }", steps(), "value_count", None,
         "found 0 steps; expected at least 1"),
        ("value_counts { value_count {} value_count { min: 2 } }",
         steps(NO_KIND, ints(1), ints(1)), "value_count", 1, "found 1 value; expected at least 2"),
        ("int_domain { max: 4 }", steps(ints(1), ints(5), ints(6)), "out_of_domain", 1, "5, 6"),
        ("shape { dim { size: 2 } dim { size: 2 } }", steps(ints(1, 2)), "shape_mismatch", None,
         "found 1 step of 2 values; its shape has 4 values"),
        ("shape { dim { size: 2 } dim { size: 2 } }", steps(ints(1), ints(2, 3, 4)),
         "shape_mismatch", None, "2 steps of unequal"),
    ],
)  # fmt: skip
def test_feature_lists(validate, rule, bad, code, step, message):
    schema = struct("##SEQUENCE##", feature(f"type: INT {rule}"))
    good = sequence_example(x=steps(ints(1, 2), ints(3, 4)))
    validate(schema, [good], is_clean=True)
    report = validate(schema, [good, example() if bad is None else sequence_example(x=bad)])
    assert summary(report) == [("x", code, 1, 1)]
    (found,) = report["anomalies"]
    assert (found["section"], found["first"].get("step")) == ("feature_lists", step)
    assert message in found["message"]


def test_ranking_lists(validate):
    label = feature("type: INT presence { min_fraction: 1 } int_domain { max: 4 }", "label")
    schema = feature("type: BYTES presence { min_fraction: 1 }", "query") + struct(
        "##EXAMPLES##", label, own="value_count { min: 1 max: 3 }"
    )
    good, high, query = example(label=ints(1)), example(label=ints(5)), example(query=strings("a"))
    lists = [ranking_list(good, good, context=query)] * 2
    validate(schema, lists, is_clean=True)
    lists += [
        ranking_list(good, high, high, context=query),
        ranking_list(good, good, example(), example(extra=ints(1))),
        ranking_list(context=query),
    ]
    report = validate(schema, lists)
    assert summary(report) == [
        ("##EXAMPLES##", "value_count", 2, 3),
        ("query", "too_rare", 1, 3),
        ("label", "too_rare", 1, 3),
        ("label", "out_of_domain", 1, 2),
        ("extra", "unknown_key", 1, 3),
    ]
    assert [found["first"].get("example") for found in report["anomalies"]] == [None, None, 2, 1, 3]
    assert report["anomalies"][2]["message"].startswith("present in 9 of 11 examples")


def test_no_records_damage_and_other_messages(validate, exampled):
    schema = feature("type: INT presence { min_fraction: 1 }")
    assert summary(validate(schema, [])) == [(None, "no_records", None, None)]
    good = example(x=ints(1))
    Path("torn").write_bytes(tfrecord([good, good, b"\xff", good]) + frame(good)[:-1])
    Path("other").write_bytes(tfrecord([other_message()] * 3))
    report = exampled("validate", "--schema=schema", "--json", "other", "torn", status=1).json()
    assert summary(report) == [(None, "damage", 2, 2), (None, "type_mismatch", 3, 0)]
    assert [found["first"]["file"] for found in report["anomalies"]] == ["torn", "other"]


def test_what_is_not_checked_is_named(validate):
    schema = (
        feature("type: BYTES url_domain {} unique_constraints { max: 1 }")
        + feature("type: INT distribution_constraints { min_domain_mass: 0.5 } valu_count {}", "y")
        + feature("drift_comparator { infinity_norm { threshold: 0 } }", "z")
        + struct("a", feature("type: INT"))
        + 'sparse_feature { name: "s" } weighted_feature { name: "w" }'
        + "dataset_constraints { min_examples_count: 5 }"
    )
    unchecked = validate(schema, with_x(strings("a")), is_clean=True)["unchecked"]
    assert [(item.get("key"), item["constraint"]) for item in unchecked] == [
        ("x", "unique_constraints"),
        ("x", "url_domain"),
        ("y", "min_domain_mass"),
        ("a", "struct_domain"),
        ("s", "sparse_feature"),
        ("w", "weighted_feature"),
        (None, "min_examples_count"),
        (None, "unknown field"),
        ("z", "infinity_norm"),
    ]
    assert unchecked[-2]["message"] == 'line 2: ignored the unknown field "valu_count"'


def test_a_comparator_of_a_struct_is_named(validate):
    own = "drift_comparator { infinity_norm { threshold: 0 } }"
    report = validate(struct("##SEQUENCE##", feature(""), own=own), [example()], is_clean=True)
    assert [item["constraint"] for item in report["unchecked"]] == ["drift_comparator"]


def test_a_binary_schema(validate):
    body = delimited(1, b"x") + delimited(5, varint_field(2, 1)) + varint_field(6, 2)
    report = validate(delimited(1, body + varint_field(99, 1)), with_x(ints(1), ints(1, 2)))
    assert summary(report) == [("x", "value_count", 1, 1)]
    assert [item["constraint"] for item in report["unchecked"]] == ["unknown field"]


def test_a_schema_as_editors_save_it(validate):
    schema = "\ufeff# Notes\r\n" + feature("type: INT\r\n") + "\r\n\r\n"
    assert summary(validate(schema, with_x(floats(1)))) == [("x", "type_mismatch", 1, 0)]


@pytest.mark.parametrize(
    ("schema", "message"),
    [
        ("", "it is not a TFMD schema"),
        ('{"features": {}}', "it is not a TFMD schema"),
        ("feature { type: INT }", "feature 0 has no name"),
        ('feature { name: "x"', "line 1"),
        (feature("") * 2, 'feature "x": the schema has it twice'),
        (feature("presence { min_fraction: 2 }"), "min_fraction is not from 0 to 1"),
        (feature("presence { min_fraction: nan }"), "min_fraction is not from 0 to 1"),
        (feature("value_count { min: 2 max: 1 }"), "min of its value_count"),
        (feature("value_count {} shape {}"), "more than one of shape"),
        (feature("value_counts { value_count {} value_count {} }"), "has 2 levels"),
        (feature("shape { dim { size: -1 } }"), "not positive"),
        (feature("shape {" + " dim { size: 4294967296 }" * 2 + "}"), "more values than"),
        (feature("type: INT int_domain { min: 1 max: 0 }"), "min of its int_domain"),
        (feature("type: FLOAT float_domain { min: nan }"), "min of its float_domain"),
        (feature("type: INT string_domain {}"), "does not suit its type, INT"),
        (feature("type: INT int_domain {} bool_domain {}"), "it has 2 domains"),
        (feature("int_domain {}"), "a domain, but no type"),
        (feature('domain: "none"'), 'its domain is "none", which the schema does not have'),
        (DOMAINS * 2, 'two domains are named "colors"'),
        (feature("skew_comparator { infinity_norm { threshold: -1 } }"), "is negative"),
        (feature("drift_comparator { infinity_norm { threshold: nan } }"), "or NaN"),
        (feature("type: INT deprecated: true"), "it checks nothing"),
        (DOMAINS, "it checks nothing"),
    ],
)
def test_a_bad_schema_is_refused(exampled, schema, message):
    Path("schema").write_text(schema)
    Path("data").write_bytes(b"")
    refused = exampled("validate", "--schema", "schema", "data", status=2)
    assert refused.stderr.startswith('exampled: "schema": ')
    assert message in refused.stderr


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be"])
def test_a_schema_in_utf16_is_named(exampled, encoding):
    Path("schema").write_text(feature("type: INT"), encoding)
    Path("data").write_bytes(b"")
    assert "UTF-16" in exampled("validate", "--schema", "schema", "data", status=2).stderr
    assert "UTF-16" in exampled("parse", "--spec", "schema", "data", status=2).stderr


def test_bad_usage(exampled):
    Path("data").write_bytes(tfrecord(with_x(ints(1))))
    Path("schema").write_text(feature(""))
    for flags, message in [
        ([], "needs --schema"),
        (["--schema", "data"], "it is a TFRecord file"),
        (["--schema", "none"], "No such file"),
        (["--schema", "."], "Is a directory"),
    ]:
        assert message in exampled("validate", *flags, "data", status=2).stderr
    refused = exampled("validate", "--schema=schema", "--baseline=none", "data", status=1)
    assert '--baseline: cannot read "none"' in refused.stderr


def test_the_text_report(exampled):
    Path("schema").write_text(
        feature("type: INT int_domain { max: 1 } image_domain {}")
        + feature("type: BYTES drift_comparator { infinity_norm { threshold: 0.25 } }", "s")
    )
    Path("old").write_bytes(tfrecord([example(x=ints(1), s=strings("a"))]))
    records = [example(x=ints(1), s=strings("a", "b")), *[example(**{"\x1b[0m": ints(1)})] * 2]
    shown = exampled(
        "validate", "--schema=schema", "--baseline=old", "-", input=tfrecord(records), status=1
    )
    assert shown.stdout.decode().splitlines() == [
        "standard input: 3 records, against 1 in the baseline",
        "",
        "Drift:",
        "  MEASURE            VALUE  THRESHOLD  KEY",
        '  l_infinity      0.500000       0.25  "s"',
        '  jensen_shannon  0.000000          -  "x"',
        "",
        "Not checked:",
        '  "x": image_domain (it needs BYTES)',
        "",
        "2 anomalies:",
        '  "\\x1b[0m": unknown_key in 2 records, first in standard input, record 1',
        "    the schema does not have it",
        '  "s": drift',
        "    its L-infinity distance from the baseline is 0.5; the threshold is 0.25",
    ]
    assert exampled("validate", "--schema=schema", "old").stdout.endswith(b"\nNo anomalies.\n")


def test_first_records_and_counts_over_files_batches_and_threads(exampled):
    """Each fault has keys of its own, and is rare enough that whole batches lack it."""
    draw = random.Random(17)
    faults = {"type_mismatch": floats(1), "value_count": ints(1, 1), "out_of_domain": ints(2)}
    faults |= {"too_rare": NO_KIND}
    keys = {f"{code}{i}": code for code in faults for i in range(3)}
    rule = "type: INT presence { min_fraction: 1 } value_count { max: 1 } bool_domain {}"
    Path("schema").write_text("".join(feature(rule, key) for key in keys))
    good = dict.fromkeys(keys, ints(1))
    files = {name: [{}] * size for name, size in [("a", 9000), ("b", 0), ("c", 1), ("d", 20000)]}
    spots = [(name, i) for name, records in files.items() for i in range(len(records))]
    expected = []
    for key, code in keys.items():
        chosen = sorted(draw.sample(spots, draw.randint(1, 3)))
        for name, i in chosen:
            files[name][i] = files[name][i] | {key: faults[code]}
        expected.append((key, code, len(chosen), {"file": chosen[0][0], "record": chosen[0][1]}))
    plain = example(**good)
    for name, changes in files.items():
        Path(name).write_bytes(tfrecord(example(**good | c) if c else plain for c in changes))

    arguments = "validate", "--json", "--schema", "schema", "--baseline", "a", *files
    report = exampled(*arguments, status=1).stdout
    found = json.loads(report)["anomalies"]
    assert [(a["key"], a["code"], a["count"], a["first"]) for a in found] == expected
    one_core = {min(os.sched_getaffinity(0))}
    alone = exampled(*arguments, status=1, preexec_fn=lambda: os.sched_setaffinity(0, one_core))
    assert alone.stdout == report


@pytest.mark.parametrize("name", ["taxi.tfrecord.gz", "taxi_drift.tfrecord.gz"])
def test_the_taxi_files(exampled, real_data, name):
    """The schema wants every key in every record. Both files have Features with no kind."""
    schema = real_data / "taxi.schema.pbtxt"
    records = [line["_features"] for line in exampled("show", real_data / name).json_lines()]
    dtypes = {"BYTES": "string", "INT": "int64", "FLOAT": "float"}
    expected = []
    for key, kind in re.findall(r'name: "(\w+)"[^"]*?type: (\w+)', schema.read_text()):
        lacking = [i for i, record in enumerate(records) if not record[key]]
        wrong = [i for i, record in enumerate(records) if record[key].keys() - {dtypes[kind]}]
        for code, found in ("too_rare", lacking), ("type_mismatch", wrong):
            expected += [(key, code, len(found), found[0])] if found else []
    report = exampled("validate", "--json", "--schema", schema, real_data / name, status=1).json()
    assert summary(report) == expected
    assert sum(code == "type_mismatch" for _, code, *_ in expected) == (3 if "drift" in name else 0)


def test_other_published_schemas(exampled, real_data):
    def anomalies(schema, name, status):
        arguments = "--json", "--schema", real_data / schema, real_data / name
        return exampled("validate", *arguments, status=status).json()["anomalies"]

    assert anomalies("tfx_seq.schema.pbtxt", "tfx_seq.tfrecord.gz", 0) == []
    # Its fractions are those of more records than this file has.
    found = anomalies("iris.schema.pb", "iris.tfrecord", 1)
    assert {anomaly["code"] for anomaly in found} == {"too_rare"}
    assert found[-1]["message"] == "present in 12 of 43 records; min_fraction is 0.32307693362236"
