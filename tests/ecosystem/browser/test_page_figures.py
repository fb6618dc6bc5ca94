"""What the page says of keys and their values is true, and is what the command line says."""

import itertools
import re
import struct

import pytest

from support.command import run_command
from support.page import (
    KEY_NAMES,
    PEOPLE,
    bars,
    cut_texts,
    every_key,
    figures,
    first_readings,
    open_key,
    open_record,
    readings,
)
from support.records import NO_KIND, example, floats, ints, strings

NAN, INFINITY = float("nan"), float("inf")
ID = 1234567890123456789
IDS = range(ID, ID + 1000)
AWKWARD = {
    "extremes": ints(-(2**63), 2**53 + 1, 2**63 - 1),
    "top": ints(2**63 - 2, 2**63 - 1),
    "ids": ints(*IDS),
    "ids_and_zero": ints(0, *IDS),
    "many": ints(*(i * i % 7919 for i in range(5000))),
    "odd": floats(NAN, -INFINITY, -0.0, 3.4028235e38, 1e-45),
    "widest": floats(-3.4028235e38, 3.4028235e38),
    "tiny": floats(-1e-45, 3e-45, 0),
    "latitude": floats(*(37.775 + i / 1e5 for i in range(60))),
    "round": floats(*(9999.5 + i / 16 for i in range(33))),
}


def number(text, dtype):
    return int(text) if dtype == "int64" else struct.unpack("f", struct.pack("f", float(text)))[0]


def test_the_figures_are_those_of_inspect_on_awkward_numbers(page, saved, write, binary):
    data = write([example(**AWKWARD)])
    saved(data)
    for key in run_command(binary, "inspect", "--stats", "--json", data).json()["features"]:
        stats, dtype = key["stats"], key["dtype"]
        open_key(page, key["key"])
        if page.texts("#whole-range") and not page.evaluate("window['whole-range'].checked"):
            page.click("#whole-range")
        quantiles = [number(each, dtype) for each in stats["quantiles"]]
        assert [number(each.split()[1], dtype) for each in readings(page, 1)] == quantiles

        shown = figures(page)
        names = ("Least", "Lower quartile", "Median", "Upper quartile", "Greatest")
        assert [number(shown[name], dtype) for name in names] == quantiles[::25]
        assert shown["Values"] == f"{stats['count']:,}"
        assert float(shown["Mean"]) == pytest.approx(stats["mean"], rel=1e-5, abs=0)
        assert float(shown["Std. deviation"]) == pytest.approx(stats["std"], rel=1e-5, abs=0)

        bins = [re.fullmatch(r"(\S+).*: ([\d,]+) \(.*\)", each).groups() for each in readings(page)]
        assert [int(count.replace(",", "")) for _, count in bins] == stats["histogram"]["counts"]
        starts = [quantiles[0], *stats["histogram"]["edges"][1:-1]]
        assert [number(start, dtype) for start, _ in bins] == starts
        assert len({start for start, _ in bins}) == len(bins)


def test_percentages_are_the_command_lines(page, saved, write, binary):
    data = write([example(x=ints(0))] * 1999 + [example(x=ints(1), y=ints(1))] * 1001)
    saved(data)
    printed = run_command(binary, "inspect", "--stats", data).stdout.decode()
    assert (figures(page)["Zeros"], page.texts(".rows .presence")) == ("66.6%", ["100%", "33.3%"])
    assert first_readings(page, 2) == ["0: 1,999 (66.6%)", "1: 1,001 (33.3%)"]
    assert "0 66.6%" in printed
    assert "1 33.3%" in printed


def test_keys_are_listed_with_their_plots(page, served, write):
    served(write(PEOPLE))
    assert page.texts(".keys .rows .row") == [
        "age int64 100% 1 20 to 23",
        "city string 100% 1 2 distinct: Oslo, Lima",
        "clicks int64 100% 1 to 2 0 to 1",
        "note string 100% 150 1 1 distinct: x",
        "score float 100% 1 0.0 to 24.875",
    ]
    assert len(page.texts(".keys .plot:has(.spark)")) == 5
    open_key(page, "city")
    assert page.texts(".top tr") == ["Oslo 150 75.0%", "Lima 50 25.0%"]
    open_key(page, "clicks")
    assert page.texts(".detail h3") == ["Histogram", "Quantiles", "Most frequent values", "Lengths"]
    assert readings(page, 2) == ["1: 100 (50.0%)", "2: 100 (50.0%)"]


def test_nan_is_in_the_row_and_is_found_by_filter(page, saved, write):
    saved(write([example(loss=floats(*[NAN] * 990, *[0] * 10), other=floats(0))]))
    assert page.texts("#keys-0") == ["loss NaN float 100% 1000 0.0, 990 NaN"]
    page.click('.toolbar option[value="with NaN"]')
    assert page.texts(KEY_NAMES) == ["loss"]
    page.click('.toolbar option[value=""]')
    page.press("/nan")
    assert page.texts(KEY_NAMES) == ["loss"]


def test_large_ids_have_exact_bins_also_as_their_own_baseline(page, viewed, write):
    data = write([example(ids=ints(*IDS), with_zero=ints(0, *IDS))])
    viewed("--baseline", data, data)
    for key in ("ids", "with_zero"):
        open_key(page, key)
        pattern = r"(\d+) to (\d+): (\d+) \((.*)\), baseline \4"
        bins = [[*map(int, re.fullmatch(pattern, each).groups()[:3])] for each in readings(page)]
        assert [n for first, last, _ in bins for n in range(first, last + 1)] == list(IDS)
        assert all(count == last - first + 1 for first, last, count in bins)
        curve = page.evaluate("document.querySelector('.chart .curve').getAttribute('d')")
        assert len(set(re.findall(r" ([\d.]+)", curve))) == 101
        assert page.texts(".scale")[1] == f"{IDS[-1]} {ID}"
    assert figures(page)["Least"] == "0"


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (ints(*[0, 10, 20] * 1000, 10**9), [f"{n}: 1,000 (33.3%)" for n in (0, 10, 20)]),
        (ints(*[49, 50, 51] * 33, 10**9), [f"{n}: 33 (33.0%)" for n in (49, 50, 51)]),
        (ints(*[49, 51] * 49, 10**9), [f"{n}: 49 (49.4%)" for n in (49, 51)]),
        (floats(*[0, 16] * 9, -1e9), ["0.0 to under 1.0: 9 (47.3%)", "16.0: 9 (47.3%)"]),
    ],
)
def test_an_outlier_is_left_out_and_no_bar_is_where_no_value_is(
    page, saved, write, values, expected
):
    saved(write([example(x=values)]))
    assert page.texts(".chart figcaption")[0] == "Without 1 outlier."
    assert bars(page) == expected
    outline = page.evaluate("document.querySelector('.chart .data').getAttribute('d')")
    assert outline.count("M") == len(expected)
    page.click("#whole-range")
    assert len(bars(page)) == 2


def test_counts_that_are_estimates_say_so(page, saved, write):
    saved(write([example(x=floats(*(i / 7 for i in range(5000)), 1e9))]))
    assert "estimates" in page.texts(".chart figcaption")[0]
    assert all(": about " in reading for reading in readings(page))


def test_capital_gain_has_its_true_counts(page, viewed, binary, real_data):
    path = real_data / "adult.tfrecord.gz"
    gains = [row["capital_gain"] for row in run_command(binary, "parse", path).json_lines()]
    viewed(path)
    open_key(page, "capital_gain")
    for reading in readings(page):
        low, high, count = map(int, re.findall(r"\d+", reading.replace(",", ""))[:3])
        assert count == sum(low <= gain <= high for gain in gains)
    assert "14336 to 15359: 116 (1.1%)" in readings(page)


def test_a_key_of_two_types_has_both_ranges_and_names_the_one_drawn(page, saved, write):
    records = [example(x=ints(i % 3)) for i in range(25)]
    saved(write(records + [example(x=floats(1000 + i / 4)) for i in range(75)]))
    assert page.texts(".rows .range") == ["0 to 2, 1000.0 to 1018.5"]
    assert page.texts(".rows .plot") == ["float"]
    assert page.texts(".detail h3")[0] == "Histogram of the float values"
    assert figures(page).items() >= {"Types": "25 int64, 75 float", "Values": "75 float"}.items()


@pytest.mark.parametrize("width", [1440, 1000, 360])
def test_no_number_is_cut(page, viewed, write, width):
    small = example(wave=ints(*[0] * 1024), x=floats(1), id=ints(1))
    large = example(wave=ints(*[0] * 20480), x=floats(1.2345679e-10), id=ints(-(2**63)))
    viewed(write([small] * 150 + [large]), width=width)
    assert cut_texts(page) == []
    open_key(page, "wave")
    assert (figures(page)["Length"], cut_texts(page)) == ("1024 to 20480", [])
    page.click("#tab-records")
    page.evaluate("document.querySelector('.records').scrollTop = 1e6")
    page.wait_for("#records-150", f"{-(2**63)} 20,480 0, 0, 0, … 1.2345679e-10")
    assert cut_texts(page) == []


def test_the_ids_of_hadoop_are_whole(page, viewed, binary, real_data):
    path = real_data / "hadoop.tfrecord.gz"
    viewed(path)
    assert cut_texts(page) == []
    open_record(page, 4)
    lists = [
        each for row in run_command(binary, "parse", path).json_lines() for each in row.values()
    ]
    cells = [f"2 {first}, {second}" for first, second in lists]
    assert (page.texts(".records .rows .datum"), cut_texts(page)) == (cells, [])


def test_a_baseline_is_drawn_over_the_data(page, served, write):
    served(write([example(n=ints(0, 1, 1, 40), tag=strings("a", "a", "a", "b"), new=ints(1))]))
    old = example(n=ints(0, 100), tag=strings("a", "c", "c", "c"), gone=ints(1))
    page.drop(write([old], "old.tfrecord"), x=1200)
    page.wait_for(".facts", "baseline old.tfrecord, 1 Example")
    drift = dict(zip(page.texts(KEY_NAMES), page.texts(".rows .cell.drift"), strict=True))
    assert (drift["tag"], drift["new"], drift["gone"]) == ("0.750", "new", "gone")
    open_key(page, "tag")
    assert page.evaluate("[...document.querySelectorAll('.top tr')].map((row) => row.title)") == [
        "a: 3 (75.0%), baseline 25.0%",
        "b: 1 (25.0%), baseline 0%",
        "c: 0 (0%), baseline 75.0%",
    ]
    open_key(page, "n")
    assert readings(page)[0] == "0 to 3: 3 (75.0%), baseline 50.0%"
    assert page.evaluate("document.querySelector('.chart .baseline').getTotalLength()") > 100


def test_any_values_can_be_drawn_under_any_others(page, viewed, write):
    kinds = [None, NO_KIND, ints(0), floats(0), floats(INFINITY), strings("", b"\xff" * 300)]
    kinds += [AWKWARD[name] for name in ("extremes", "ids_and_zero", "widest", "tiny")]
    pairs = {f"k{i}": pair for i, pair in enumerate(itertools.product(kinds, repeat=2))}
    data, baseline = (
        example(**{key: pair[side] for key, pair in pairs.items() if pair[side] is not None})
        for side in (0, 1)
    )
    viewed("--baseline", write([baseline], "old"), write([data]))
    details = every_key(page)
    assert len(set(details)) == len(pairs) - 1
    assert [detail for detail in details if re.search("NaN|nan|undefined", detail)] == []


def test_real_files_show_all_their_keys(page, viewed, binary, real_data):
    files = sorted(real_data.glob("*.tfrecord*"))
    assert files
    for path in files:
        report = run_command(binary, "inspect", "--json", path).json()
        sections = ("features", "feature_lists", "example_features")
        count = sum(len(report.get(section, [])) for section in sections)
        viewed(path)
        assert page.texts(".facts li")[0].startswith(f"{report['records']:,} ")
        assert page.texts("#tab-keys .count") == [str(count)]
        # A key that holds NaNs has a count of them, under that label.
        markup = "".join(every_key(page)).replace("<dt>NaN</dt>", "")
        assert not re.search("NaN|undefined", markup), path
        open_record(page, report["records"] - 1)
        assert page.texts(".field"), path
        assert cut_texts(page) == [], path
