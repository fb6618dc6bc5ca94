"""exampled validate --baseline, against NumPy."""

import math
import os
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from exampled import Writer
from support.messages import ranking_list
from support.records import example, floats, ints, sequence_example, steps, strings
from support.schemas import feature, struct, summary
from support.tfrecord import frame, tfrecord

RANDOM = np.random.default_rng(17)


def divergence(p, q):
    p, q = np.divide(p, np.sum(p)), np.divide(q, np.sum(q))
    return sum(np.sum(s[s > 0] * np.log2(2 * s[s > 0] / (p + q)[s > 0])) for s in (p, q)) / 2


def category_counts(a, b):
    """How often each value occurs on each side. Each side is counted first, which is faster."""
    (a, a_counts), (b, b_counts) = (np.unique(side, return_counts=True) for side in (a, b))
    values, numbers = np.unique(np.concatenate([a, b]), return_inverse=True)
    sides = zip(np.split(numbers, [len(a)]), (a_counts, b_counts), strict=True)
    return [np.bincount(side, counts, len(values)) for side, counts in sides]


def value_divergence(a, b):
    """The exact divergence of two samples, with a bucket for each value."""
    return divergence(*category_counts(a, b))


def binned_divergence(a, b, bins):
    """The divergence over bins that hold equal shares of both samples together."""
    a, b = np.asarray(a, np.float64), np.asarray(b, np.float64)
    cuts = np.unique([np.quantile(x, np.linspace(0, 1, bins // 2 + 1)) for x in (a, b)])
    return value_divergence(np.searchsorted(cuts, a), np.searchsorted(cuts, b))


def l_infinity(a, b):
    p, q = category_counts(a, b)
    return np.abs(p / p.sum() - q / q.sum()).max()


def records_of(values):
    values = np.asarray(values)
    make = {"i": ints, "f": floats, "U": strings}[values.dtype.kind]
    return [example(x=make(*values[i : i + 50].tolist())) for i in range(0, len(values), 50)]


@pytest.fixture
def compare(exampled):
    def run(data, baseline, schema=None, status=0):
        Path("schema").write_text(schema or feature(""))
        Path("data").write_bytes(tfrecord(data))
        Path("baseline").write_bytes(tfrecord(baseline))
        arguments = "--json", "--schema=schema", "--baseline=baseline", "data"
        return exampled("validate", *arguments, status=status).json()

    return run


@pytest.fixture
def compare_columns(exampled):
    """Compares large arrays, with `width` values in each record."""

    def run(data, baseline, rule="", *flags, status=0, width=100):
        for name, values in ("data", data), ("baseline", baseline):
            with Writer(name) as writer:
                writer.write_batch({"x": np.reshape(values, (-1, width))})
        Path("schema").write_text(feature(rule))
        arguments = "--json", "--schema=schema", "--baseline=baseline", *flags, "data"
        return exampled("validate", *arguments, status=status).json()

    return run


def unchecked(report):
    return [(item.get("key"), item["constraint"]) for item in report["unchecked"]]


def values_of(report):
    return {item["measure"]: item["value"] for item in report["drift"]}


def normal(size, mean=0):
    return RANDOM.normal(mean, 1, size).astype(np.float32)


NUMBERS = {
    "alike": (normal(2000), normal(1500), 0, 0.02),
    "shifted": (normal(2000, 1), normal(1500), 0.1, 0.2),
    "apart": (normal(100, 50), normal(300), 1, 1),
    "one outlier": (np.append(normal(2000), np.float32(1e30)), normal(2000), 0, 0.02),
    "shifted beside an outlier": (np.append(normal(999, 3), np.float32(1e30)), normal(999), 0.6, 1),
    "more zeros": (np.arange(1000) // 900 * 7, np.arange(1000) // 500 * 7, 0.1, 0.2),
    "a few below a constant": ([4] * 5 + [5] * 95, [5] * 100, 0.02, 0.03),
    "integers and floats": ([1, 2, 3, 4], [1.0, 2.0, 3.0, 4.0], 0, 0),
    "not finite": ([0.0, math.nan, math.inf, math.inf], [0.0, -math.inf], 0.6, 0.7),
    "many": (normal(40000, 0.5), normal(30000), 0.03, 0.05),
}


@pytest.mark.parametrize("name", NUMBERS)
def test_numbers(compare, name):
    data, baseline, least, most = NUMBERS[name]
    schema = feature("drift_comparator { jensen_shannon_divergence { threshold: 1 } }")
    (found,) = compare(records_of(data), records_of(baseline), schema)["drift"]
    assert found["measure"] == "jensen_shannon"
    assert found.get("approximate", False) == (name == "many")
    assert least - 1e-12 <= found["value"] <= most


@pytest.mark.parametrize(
    ("data", "baseline", "expected"),
    [
        ([2**63 - 1], [2**63 - 2], 1),
        ([-(2**63), 2**63 - 1], [-(2**63), 2**63 - 1], 0),
        ([2**24 + 1], [2.0**24], 1),
        ([math.nan], [math.nan], 0),
        ([math.nan], [1.0], 1),
    ],
)
def test_extreme_numbers(compare, data, baseline, expected):
    assert values_of(compare(records_of(data), records_of(baseline))) == {
        "jensen_shannon": expected
    }


BOTH = "drift_comparator { infinity_norm {threshold: 1} jensen_shannon_divergence {threshold: 1} }"


@pytest.mark.parametrize(
    ("kind", "rule"), [(str, "type: BYTES"), (int, "type: INT int_domain { is_categorical: true }")]
)
def test_categories(compare, kind, rule):
    data, baseline = ([kind(x) for x in RANDOM.zipf(power, 5000)] for power in (1.5, 2))
    records = records_of(data), records_of(baseline)
    expected = {"l_infinity": l_infinity(data, baseline)}
    assert values_of(compare(*records, feature(rule))) == pytest.approx(expected)
    expected["jensen_shannon"] = divergence(*category_counts(data, baseline))
    assert values_of(compare(*records, feature(f"{rule} {BOTH}"))) == pytest.approx(expected)


def test_more_categories_than_are_counted(compare):
    data = [*map(str, range(30000)), *["common"] * 3000]
    baseline = [*map(str, range(25000)), *["common"] * 500]
    (found,) = compare(records_of(data), records_of(baseline))["drift"]
    assert found["approximate"]
    assert found["value"] == pytest.approx(l_infinity(data, baseline), abs=1 / 5000)


@pytest.mark.parametrize("comparator", ["drift_comparator", "skew_comparator"])
def test_thresholds(compare, comparator):
    def schema(threshold):
        return feature(f"{comparator} {{ infinity_norm {{ threshold: {threshold} }} }}")

    records = records_of(list("aaab")), records_of(list("ab"))
    assert compare(*records, schema(0.25))["drift"] == [
        {"key": "x", "section": "features", "measure": "l_infinity", "value": 0.25}
        | {"threshold": 0.25}
    ]
    assert summary(compare(*records, schema(0.2), status=1)) == [("x", "drift", None, None)]


def test_what_cannot_be_compared(compare):
    schema, numbers = feature(BOTH), records_of([1.5])
    assert unchecked(compare(numbers, numbers, schema)) == [("x", "infinity_norm")]
    assert len(unchecked(compare([example()], numbers, schema))) == 3
    for baseline in [example()], records_of(["a"]):
        assert summary(compare(numbers, baseline, schema, status=1)) == [("x", "drift", None, None)]
        assert compare(numbers, baseline)["drift"] == []
    schema = feature(f"{BOTH} deprecated: true") + feature("", "y")
    assert compare(numbers, numbers, schema)["drift"] == []


def test_feature_lists_and_ranking_lists(compare):
    a, b = strings("a"), strings("b")
    lists = [[sequence_example({"x": a}, x=steps(a, step))] for step in (a, b)]
    drift = compare(*lists, feature("") + struct("##SEQUENCE##", feature("")))["drift"]
    assert [(item["section"], item["value"]) for item in drift] == [
        ("features", 0),
        ("feature_lists", 0.5),
    ]
    lists = [[ranking_list(example(x=a), example(x=value))] for value in (a, b)]
    (found,) = compare(*lists, struct("##EXAMPLES##", feature("")))["drift"]
    assert (found["section"], found["value"]) == ("example_features", 0.5)


def test_baselines_are_taken_together_and_must_be_sound(compare, exampled):
    a, b = example(x=strings("a")), example(x=strings("b"))
    assert summary(compare([a], [], status=1)) == [(None, "no_records", None, None)]
    Path("old").mkdir()
    Path("old/a").write_bytes(frame(a))
    Path("b").write_bytes(frame(b) * 3 + frame(b)[:-1])
    arguments = "--json", "--schema=schema", "--baseline=old", "--baseline=b", "data"
    report = exampled("validate", *arguments, status=1).json()
    assert (report["baseline_records"], values_of(report)) == (4, {"l_infinity": 0.75})
    (damage,) = report["anomalies"]
    assert (damage["code"], damage["first"]) == ("damage", {"file": "b", "record": 3})
    assert damage["message"].startswith("in the baseline, ")


def test_the_taxi_files(exampled, real_data):
    def columns(path):
        found = {}
        for line in exampled("show", path).json_lines():
            for key, held in line["_features"].items():
                for dtype, values in held.items():
                    narrow = np.float32(values) if dtype == "float" else values
                    found.setdefault(key, []).extend(narrow)
        return found

    new, old = real_data / "taxi_drift.tfrecord.gz", real_data / "taxi.tfrecord.gz"
    arguments = "--schema", real_data / "taxi.schema.pbtxt", "--baseline", old, new
    drift = exampled("validate", "--json", *arguments, status=1).json()["drift"]
    data, baseline = columns(new), columns(old)
    assert [item["key"] for item in drift] == sorted(data)
    for item in drift:
        sides = data[item["key"]], baseline[item["key"]]
        if item["measure"] == "l_infinity":
            assert item["value"] == pytest.approx(l_infinity(*sides), abs=1e-12), item["key"]
        else:
            assert binned_divergence(*sides, 10) - 0.02 <= item["value"], item["key"]
            assert item["value"] <= value_divergence(*sides) + 1e-12, item["key"]


def zipf(draw, size, values, power=1.0):
    weights = np.cumsum(np.arange(1.0, values + 1) ** -power)
    return np.searchsorted(weights, draw.random(size) * weights[-1])


def flat(draw, size, values):
    return draw.integers(values, size=size)


def renamed(values, one_in):
    return np.where(values % one_in == 0, -1 - values, values)


def two_tiers(draw, offset):
    """Half is of 5,000 values, too rare to count as frequent, and half of ids that never repeat."""
    return draw.permutation(np.append(flat(draw, M // 2, 5000) + offset, M + np.arange(M // 2)))


M = 1_000_000
CATEGORIES = {
    "a dozen": lambda d: (flat(d, 1200, 12), flat(d, 1200, 12) + 3),
    "all counted": lambda d: (flat(d, M // 2, 50_000), flat(d, M // 2, 50_000) + 9000),
    "flat and alike": lambda d: (flat(d, 2 * M, 200_000), flat(d, 2 * M, 200_000)),
    "flat and half shared": lambda d: (flat(d, M, 200_000), flat(d, M, 200_000) + 100_000),
    "flat and reweighted": lambda d: (flat(d, 2 * M, 10**5), zipf(d, 2 * M, 10**5, 0.5)),
    "disjoint": lambda d: (np.arange(M), np.arange(M) + M),
    "unique and mostly shared": lambda d: (np.arange(3 * M), np.arange(3 * M) + M),
    "another order": lambda d: (np.arange(2 * M) % 10**5, np.arange(2 * M) // 20),
    "skewed and alike": lambda d: (zipf(d, M, M), zipf(d, M, M)),
    "skewed and renamed": lambda d: (zipf(d, M, M), renamed(zipf(d, M, M), 3)),
    "skewed and sorted": lambda d: (np.sort(zipf(d, M, M, 0.8)), zipf(d, M, M, 1.1)),
    "two tiers": lambda d: (two_tiers(d, 0), two_tiers(d, 2500)),
    "unequal sizes": lambda d: (zipf(d, 5000, M), zipf(d, 2 * M, M)),
}
CATEGORICAL = "type: INT int_domain { is_categorical: true }"


@pytest.mark.parametrize("name", CATEGORIES)
def test_any_number_of_categories(compare_columns, name):
    data, baseline = CATEGORIES[name](np.random.default_rng(5))
    report = compare_columns(data, baseline, f"{CATEGORICAL} {BOTH}")
    found = values_of(report)
    tolerance = 0.03 if report["drift"][1].get("approximate") else 1e-9
    assert found["jensen_shannon"] == pytest.approx(value_divergence(data, baseline), abs=tolerance)
    assert found["l_infinity"] == pytest.approx(l_infinity(data, baseline), abs=0.0002)


@pytest.mark.parametrize("width", [1, 100, 100_000])
@pytest.mark.parametrize(
    ("dtype", "rule"), [("S8", ""), ("f4", "type: FLOAT float_domain { is_categorical: true }")]
)
def test_many_categories_of_each_type_in_any_batches(compare_columns, dtype, rule, width):
    draw = np.random.default_rng(6)
    data, baseline = flat(draw, 300_000, 150_000), flat(draw, 200_000, 150_000) + 50_000
    columns = data.astype(dtype), baseline.astype(dtype)
    found = values_of(compare_columns(*columns, f"{rule} {BOTH}", width=width))
    assert found["jensen_shannon"] == pytest.approx(value_divergence(data, baseline), abs=0.03)


def with_tail_moved(values, part, factor):
    return np.where(values > np.quantile(values, 1 - part), values * factor, values)


N = 200_000
DISCRETE = {
    "8% move": lambda d: ([0] * 9200 + [9] * 800, [0] * 9200 + [1] * 799 + [9]),
    "0.5% move": lambda d: ([0] * 9950 + [9] * 50, [0] * 9950 + [1] * 49 + [9]),
    "the low tail": lambda d: ([0] * 9700 + [-9] * 300, [0] * 9700 + [-1] * 299 + [-9]),
    "a mass in the middle": lambda d: (np.arange(N) % 100, renamed(np.arange(N) % 100, 47) % 100),
    "interleaved": lambda d: (2 * flat(d, N, 1000), 2 * flat(d, N, 1000) + 1),
    "a heavy tail": lambda d: (d.zipf(2.2, N), d.zipf(1.8, N)),
    "a tail doubled": lambda d: (
        with_tail_moved(d.geometric(0.2, N), 0.03, 2),
        d.geometric(0.2, N),
    ),
}


@pytest.mark.parametrize("dtype", [np.int64, np.float32])
@pytest.mark.parametrize("name", DISCRETE)
def test_the_tail_of_discrete_numbers(compare_columns, name, dtype):
    data, baseline = (np.asarray(x, dtype) for x in DISCRETE[name](np.random.default_rng(7)))
    found = values_of(compare_columns(data, baseline, "", "--max-drift=none"))["jensen_shannon"]
    exact = value_divergence(data, baseline)
    assert exact - 0.002 <= found <= exact + 1e-12


CONTINUOUS = {
    "alike": lambda d: (d.pareto(1, N), d.pareto(1, N)),
    "shifted": lambda d: (d.normal(1, 1, N), d.normal(0, 1, N)),
    "heavier tails": lambda d: (d.standard_cauchy(N), d.normal(0, 1.5, N)),
    "4% move": lambda d: (with_tail_moved(d.pareto(1, N), 0.04, 50), d.pareto(1, N)),
    "a new point mass": lambda d: (np.append(d.normal(0, 1, N), [2] * 10000), d.normal(0, 1, N)),
    "mostly zeros": lambda d: tuple(d.lognormal(m, 1, N) * (d.random(N) < 0.08) for m in (0, 3)),
}


@pytest.mark.parametrize("dtype", [np.int64, np.float32])
@pytest.mark.parametrize("name", CONTINUOUS)
def test_the_tail_of_continuous_numbers(compare_columns, name, dtype):
    data, baseline = ((x * 1e6).astype(dtype) for x in CONTINUOUS[name](np.random.default_rng(8)))
    found = values_of(compare_columns(data, baseline, "", "--max-drift=none"))["jensen_shannon"]
    assert found == pytest.approx(binned_divergence(data, baseline, 2000), abs=0.01)


SOURCES = {
    "floats": lambda d, n: d.normal(0, 1, n).astype(np.float32),
    "heavy tail": lambda d, n: d.zipf(1.3, n),
    "flags": lambda d, n: flat(d, n, 2).astype("S1"),
    "30 words": lambda d, n: flat(d, n, 30).astype("S8"),
    "as many words as values": lambda d, n: flat(d, n, n).astype("S8"),
    "skewed words": lambda d, n: zipf(d, n, M).astype("S8"),
    "unique strings": lambda d, n: flat(d, n, 2**62).astype("S20"),
    "hashed ids": lambda d, n: flat(d, n, 2**62),
    "serial ids": lambda d, n: np.arange(n) + d.integers(10**9),
    "times": lambda d, n: np.cumsum(1 + flat(d, n, 1000)) + d.integers(10**12),
}


@pytest.mark.parametrize("name", SOURCES)
def test_two_samples_of_one_source_pass(compare_columns, name):
    draw = np.random.default_rng(9)
    for sizes in [(100, 100)] * 10 + [(100, 20_000), (3000, 1000), (300_000, 200_000)]:
        compare_columns(*(SOURCES[name](draw, size) for size in sizes), width=1)


MOVED = {
    "numbers": (np.full(500, 10**6), 50 + np.arange(500) % 5),
    "measured integers": tuple(RANDOM.normal(m, 1e8, 1000).astype(int) for m in (1e9, 2e9)),
    "one word": (["a"] * 100, ["a"] * 50 + ["b"] * 50),
    "a dozen words": ([f"a{i % 12}" for i in range(100)], [f"b{i % 12}" for i in range(100)]),
    "ids that repeat": tuple((np.arange(400_000) % 10**5 + n).astype("S8") for n in (0, 10**5)),
}


@pytest.mark.parametrize("name", MOVED)
def test_max_drift(compare_columns, name):
    run = partial(compare_columns, *MOVED[name], width=1)
    failed = run(status=1)
    assert summary(failed) == [("x", "drift", None, None)]
    assert failed["drift"][0]["threshold"] == 0.25
    assert failed["drift"][-1]["value"] > failed["drift"][-1]["threshold"]
    reported = run("", "--max-drift=none")
    assert values_of(reported) == values_of(failed)
    assert not any("threshold" in item for item in reported["drift"])
    run("", "--max-drift=1")
    run("drift_comparator { jensen_shannon_divergence { threshold: inf } }")


def test_an_id_that_repeats_only_within_its_record_passes(compare_columns):
    compare_columns(*((np.arange(20_000) // 100 + first).astype("S8") for first in (0, 200)))


def test_a_sampled_divergence_is_the_same_on_any_number_of_cores(compare_columns):
    draw = np.random.default_rng(10)
    columns = [zipf(draw, M // 2, M).astype("S8") for _ in range(2)]
    report = compare_columns(*columns, BOTH, width=10)
    assert report["drift"][1]["approximate"]
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        assert compare_columns(*columns, BOTH, width=10) == report
    finally:
        os.sched_setaffinity(0, cores)


def test_what_max_drift_does_not_hold_is_named(compare_columns, compare):
    few, many = np.zeros(99, int), np.ones(100, int)
    assert unchecked(compare_columns(few, many, width=1)) == [
        ("x", "max_drift"),
        (None, "max_drift"),
    ]
    assert unchecked(compare_columns(many, few, width=1)) == [("x", "max_drift")]
    ids = np.arange(100), np.arange(100, 200)
    assert unchecked(compare_columns(*ids)) == [("x", "max_drift")]
    compare_columns(
        *ids, "drift_comparator { jensen_shannon_divergence {threshold: .9} }", status=1
    )
    idle = compare_columns(many, many * 2, "drift_comparator { infinity_norm {} }", status=1)
    assert unchecked(idle) == [("x", "infinity_norm")]
    retyped = compare_columns(many, many.astype("S1"), status=1)
    assert summary(retyped) == [("x", "drift", None, None)]
    unrelated = compare(records_of(many), [example(y=ints(1))], status=1)
    assert summary(unrelated) == [(None, "drift", None, None)]


@pytest.mark.parametrize("given", ["", "a", "-0.1", "25", "nan", "0.1x", "0.1"])
def test_a_bad_max_drift_is_refused(exampled, given):
    refused = exampled("validate", "--schema=schema", f"--max-drift={given}", "data", status=2)
    assert "--max-drift" in refused.stderr


@pytest.mark.parametrize("domain", ["", "float_domain { is_categorical: true }"])
def test_infinity_norm_of_categorical_floats(compare_columns, domain):
    rule = f"type: FLOAT {domain} drift_comparator {{ infinity_norm {{ threshold: 0.1 }} }}"
    baseline = np.float32([0.0] * 40 + [1.5] * 40 + [math.nan] * 20)
    for data, expected in ([-0.0] * 70 + [1.5] * 30, 0.3), ([math.nan] * 100, 0.8):
        report = compare_columns(np.float32(data), baseline, rule, status=1)
        assert values_of(report)["l_infinity"] == pytest.approx(expected)


def test_continuous_floats_with_an_infinity_norm_are_held_to_max_drift(compare_columns):
    rule = "drift_comparator { infinity_norm { threshold: 0.1 } }"
    report = compare_columns(normal(500, 9), normal(500), rule, status=1)
    assert unchecked(report) == [("x", "infinity_norm")]
