"""The page's verdicts, and the way from a problem to its records."""

import gzip

import pytest

from support.daemon import Daemon
from support.datasets import numbered, spoil, write_shards
from support.messages import events, other_message
from support.page import PEOPLE, expect_record
from support.pictures import png
from support.records import example, floats, ints, strings
from support.tfrecord import tfrecord

SCHEMA = b"""feature { name: "zone" type: BYTES string_domain { value: "Oslo" } }
             feature { name: "id" type: INT }"""
MARKED = ".field.is-marked"
IS_IN_VIEW = """((box) => box.top > 0 && box.bottom < innerHeight)(
    document.querySelector(".field.is-marked").getBoundingClientRect())"""


def verdict(page):
    page.click("#tab-problems")
    return page.texts(".all-clear h2, .problem p")


def test_good_records_get_the_all_clear(page, saved, write):
    saved(write(PEOPLE))
    assert verdict(page) == ["Nothing is wrong with the records"]


@pytest.mark.parametrize(
    ("records", "words"),
    [(events(3), "TensorBoard events"), ([other_message()] * 3, "other protobuf messages")],
)
def test_other_messages_get_no_all_clear(page, served, write, records, words):
    served(write(records, "log"))
    assert page.texts(".facts li") == [f"3 {words}"]
    assert page.texts(".problem p") == [f'"log" holds {words}, not Examples.']
    assert page.texts(".all-clear") == []
    page.click("#tab-keys")
    assert "no keys" in page.texts(".detail")[0]


def test_a_real_log_beside_examples_has_each_kind_with_its_count(page, saved, real_data):
    saved(real_data / "taxi.tfrecord.gz", real_data / "agents.tfevents", status=1)
    assert page.texts(".facts li")[:2] == ["826 Examples", "1,203 TensorBoard events"]
    assert "holds TensorBoard events" in verdict(page)[0]


def test_a_real_log_can_be_read(page, viewed, real_data):
    viewed(real_data / "agents.tfevents")
    page.click("#tab-records")
    page.click("#records-1")
    assert "1: AverageReturn" in page.texts(".detail pre")[0]


def test_types_that_differ_from_a_real_baseline_are_problems(page, viewed, real_data):
    viewed("--baseline", real_data / "taxi.tfrecord.gz", real_data / "taxi_drift.tfrecord.gz")
    assert verdict(page)[:3] == ["It is float here, and int64 in the baseline."] * 3
    keys = ["dropoff_census_tract", "dropoff_community_area", "trip_seconds"]
    assert page.texts(".problem .name")[:3] == keys


def test_a_key_of_mixed_types_is_a_problem_that_leads_to_the_rare_type(page, live, write):
    live(write([example(x=floats(i) if i % 120 == 119 else ints(i)) for i in range(300)]))
    assert verdict(page) == [
        "It has more than one type (298 int64, 2 float), so no spec can read all its values."
    ]
    page.click(".problems .where button")
    page.expect(MARKED, ["x float 119"])
    page.click(".fault .next")
    page.expect(MARKED, ["x float 239"])


def test_images_that_were_not_decoded_get_no_all_clear(page, viewed, saved, write):
    data = write([example(photo=strings(png(2, lambda x, y: (0, 0, 0))))])
    viewed(data)
    assert verdict(page) == ["The records are whole, but an image in them may be broken"]
    assert page.texts(".all-clear pre") == [f"exampled inspect --images {data}"]
    saved("--images", data)
    assert verdict(page) == ["Nothing is wrong with the records"]


def test_a_broken_image_is_a_problem(page, saved, write):
    saved("--images", write([example(photo=strings(b"\xff\xd8\xffcut"))]), status=1)
    page.click("#tab-problems")
    assert page.texts(".problems h2") == ["Broken images 1"]


def test_stepping_through_large_images_passes_a_broken_one_that_is_tolerated(page, viewed, write):
    small, large = (png(size, lambda x, y: (x, y, x * y % 256)) for size in (1, 20))
    domain = f"max_image_byte_size: {len(small)} minimum_supported_image_fraction: 0.5"
    schema = f'feature {{ name: "photo" type: BYTES image_domain {{ {domain} }} }}'
    data = write([example(photo=strings(image)) for image in (large, small[:-20], small, large)])
    viewed("--schema", write(schema.encode(), "schema"), data)
    page.click("#tab-problems")
    page.click(".problems .where button")
    expect_record(page, 0)
    page.click(".fault .next")
    expect_record(page, 3)


def test_damage_has_its_true_count_and_can_be_stepped_through(page, live, tmp_path):
    (path,) = write_shards(tmp_path / "data", 900).iterdir()
    for record in range(3, 3 * 287, 3):
        spoil(path, record)
    live(path)
    assert page.texts(".facts li") == ["614 Examples", "286 damaged records"]
    assert page.texts("#tab-problems") == ["Problems 286"]
    page.click("#tab-problems")
    page.click(".problems .more")
    page.click(".problem:last-child .where button")
    expect_record(page, 300)
    page.click(".fault .next")
    expect_record(page, 303)
    assert "checksum" in page.texts(".detail .damage")[0]


def test_a_cut_gzip_file_says_so_in_the_heading(page, served, write):
    served(write(gzip.compress(tfrecord(map(numbered, range(5000))))[:-500]))
    assert page.texts(".is-damage") == ["an unknown number of records in 1 lost tail"]


@pytest.fixture
def shards(tmp_path):
    """Records 450, 460 and 799 are at fault, in a key that follows many others."""
    padding = {f"a{i}": ints(i) for i in range(40)}
    (tmp_path / "data").mkdir()
    for shard, numbers in enumerate([range(300), range(300, 600), range(600, 800)]):
        zones = ["Lima" if i in (450, 460, 799) else "Oslo" for i in numbers]
        records = [
            example(id=ints(i), zone=strings(zone), **(padding if zone == "Lima" else {}))
            for i, zone in zip(numbers, zones, strict=True)
        ]
        pack = gzip.compress if shard == 2 else bytes
        (tmp_path / f"data/part{shard}").write_bytes(pack(tfrecord(records)))
    return tmp_path / "data"


def follow_the_problem(page):
    page.click("#tab-records")
    page.press("/id")
    page.click("#tab-problems")
    page.click(".problems .where button")
    page.expect(MARKED, ["zone string Lima"])
    assert page.texts(".detail h2") == ["Record 450"]
    assert page.evaluate(IS_IN_VIEW)


def step_through_the_problem(page):
    for button, record in (("next", 460), ("next", 799), ("previous", 460), ("previous", 450)):
        page.click(f".fault .{button}")
        expect_record(page, record)
        assert page.texts(MARKED) == ["zone string Lima"]
    page.click(".fault .previous")
    page.wait_for(".fault", "There is no other")


def test_a_late_problem_leads_to_its_records_in_exampled_ui(page, viewed, write, shards):
    viewed("--schema", write(SCHEMA, "schema.pbtxt"), shards)
    follow_the_problem(page)
    step_through_the_problem(page)


def test_a_late_problem_leads_to_its_records_in_uploads(page, served, binary, write, shards):
    with Daemon(binary, "--spec", f"zones={write(SCHEMA, 'schema.pbtxt')}") as daemon:
        served(shards, on=daemon)
        page.click("#spec option[value=zones]")
        page.wait_for(".facts", "schema zones")
        follow_the_problem(page)
        step_through_the_problem(page)


def test_a_saved_page_holds_each_problems_first_record(page, saved, write, shards):
    saved("--schema", write(SCHEMA, "schema.pbtxt"), shards, command="validate", status=1)
    follow_the_problem(page)
    assert page.texts(".fault button") == []


def test_a_fault_under_a_spec_leads_to_its_records(page, served, write):
    served(write([example(score=ints(i) if i in (130, 140) else floats(i)) for i in range(150)]))
    page.click("#spec option[value=demo]")
    page.wait_for(".facts", "spec demo")
    page.click("#tab-problems")
    assert page.texts(".problem .heading")[0] == "type_mismatch score 2 records, first record 130"
    page.click(".problems .where button")
    page.expect(MARKED, ["score int64 130"])
    page.click(".fault .next")
    page.expect(MARKED, ["score int64 140"])


def test_thresholds_come_from_the_schema(page, saved, write):
    schema = b"""feature { name: "city" type: BYTES
                           drift_comparator { infinity_norm { threshold: 0.1 } } }"""
    data = write([example(city=strings(city)) for city in ("Oslo", "Oslo", "Oslo", "Lima")])
    old = write([example(city=strings("Oslo"))], "old")
    saved(
        "--schema", write(schema, "schema"), "--baseline", old, data, command="validate", status=1
    )
    assert page.texts(".drift-line") == [
        "0.250000 L-infinity drift from the baseline, with a threshold of 0.1"
    ]
    page.click("#tab-problems")
    assert page.texts(".problem .heading") == ["drift city"]
