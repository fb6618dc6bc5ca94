"""The page keeps the user's place, works by keyboard, and fits a narrow window."""

import itertools

import pytest

from support.browser import DOWN, END, ENTER, ESCAPE, PAGE_DOWN, RIGHT
from support.daemon import wait_until
from support.page import KEY_NAMES, PEOPLE, SELECTED, expect_record, open_key, open_record
from support.records import example, floats, ints

TAB_SHOWN = '[role=tab][aria-selected="true"]'
FOCUS = "document.activeElement.id || document.activeElement.ariaLabel"
IS_TOO_WIDE = "[document.body, main].some((each) => each.scrollWidth > innerWidth)"
TICKS = """[...document.querySelectorAll(".axis")].map((axis) => [...axis.children]
    .filter((tick) => tick.checkVisibility({visibilityProperty: true}))
    .map((tick) => tick.getBoundingClientRect()).map(({left, right}) => [left, right]))"""


@pytest.mark.parametrize("way", ["viewed", "saved"])
def test_back_and_reloading_keep_the_tab_the_key_and_the_record(page, request, way, write):
    request.getfixturevalue(way)(write(PEOPLE))
    open_key(page, "city")
    open_record(page, 42)
    page.click("#records-43")
    page.press(DOWN)
    wait_until(lambda: "record=44" in page.evaluate("location.hash"), "the address")
    page.reload()
    expect_record(page, 44)
    for title in ("Record 42", "Record 0", "city", "age"):
        page.back()
        page.expect(".detail h2", [title])


def test_an_upload_returns_to_its_place_after_reloading(page, served, write):
    served(write(PEOPLE))
    open_record(page, 142)
    page.reload()
    page.wait_for(".welcome", "Open them again")
    page.drop(write(PEOPLE))
    expect_record(page, 142)


def test_a_new_schema_or_baseline_keeps_the_tab_the_filter_and_the_focus(page, served, write):
    served(write(PEOPLE))
    assert page.evaluate(FOCUS) == "keys"
    page.press("/c")
    open_record(page, 150)
    page.click("#spec option[value=demo]")
    page.wait_for(".facts", "demo")
    page.choose("#baseline", write(PEOPLE, "old"))
    page.wait_for(".facts", "baseline")
    page.click("#toggle-baseline")
    page.expect("#toggle-baseline", ["Add a baseline"])
    assert page.evaluate(FOCUS) == "toggle-baseline"
    assert page.texts(TAB_SHOWN) == ["Records"]
    expect_record(page, 150)
    page.click("#tab-keys")
    assert page.texts(KEY_NAMES) == ["city", "clicks", "score"]


def test_sorting_keeps_the_selection(page, saved, write):
    saved(write(PEOPLE))
    page.click(".head .no-kind button")
    assert (page.texts(KEY_NAMES)[0], page.texts(f"{SELECTED} .name")) == ("note", ["age"])
    page.press(ENTER)
    assert (page.texts(KEY_NAMES)[-1], page.texts(f"{SELECTED} .name")) == ("note", ["age"])


def test_the_next_record_keeps_its_panes_scroll_and_its_number_stays_in_sight(page, viewed, write):
    viewed(write([example(**{f"key{i}": ints(*range(9)) for i in range(60)})] * 200))
    open_record(page, 150)
    page.evaluate("document.querySelector('.of-records .detail').scrollTop = 500")
    page.evaluate("document.querySelector('.records').focus()")
    page.press(DOWN)
    expect_record(page, 151)
    assert page.evaluate("document.querySelector('.of-records .detail').scrollTop") == 500
    page.evaluate("document.querySelector('.records').scrollLeft = 900")
    at_left_edge = """document.elementFromPoint(30,
        document.getElementById("records-151").getBoundingClientRect().top + 20).textContent"""
    assert page.evaluate(at_left_edge) == "151"


def test_slash_selects_the_old_text_and_an_exact_match_is_selected(page, saved, write):
    saved(write([example(a_id=ints(1), id=ints(1), name=ints(1))]))
    page.press("/name" + ENTER + "/id")
    assert (page.texts(KEY_NAMES), page.texts(".detail h2")) == (["a_id", "id"], ["id"])
    page.press("?")
    assert page.texts(".detail") == ["Nothing matches."]


def test_five_thousand_keys_work_by_keyboard(page, served, write):
    served(write([example(**{f"key{i}": floats(i, 1) for i in range(5000)})] * 2))
    assert page.evaluate("document.querySelectorAll('*').length") < 2000
    page.press(DOWN * 2)
    assert page.texts(".detail h2") == ["key2"]
    page.press(PAGE_DOWN + END)
    assert page.texts(f"{SELECTED} .name") == page.texts(".detail h2") == ["key4999"]
    page.press("/key123" + ENTER + DOWN)
    assert page.texts(".tally") == ["11 of 5,000 keys"]
    assert page.texts(".detail h2") == ["key1230"]
    page.click("#tab-keys")
    page.press(RIGHT + "/key4321")
    assert page.texts(".field") == ["key4321 float 2 values 4321 1"]


def test_a_narrow_window_shows_the_list_or_the_key(page, served, write):
    served(write(PEOPLE, "a" * 80), width=360, height=640)
    assert page.texts(".detail") == []
    page.press(DOWN + ENTER)
    assert (page.texts(KEY_NAMES), page.texts(".detail h2")) == ([], ["city"])
    page.press(ESCAPE + DOWN)
    assert page.texts(f"{SELECTED} .name") == ["clicks"]
    page.press(ENTER + "/sc")
    assert page.texts(KEY_NAMES) == ["score"]
    for tab in ("keys", "records", "problems", "spec"):
        page.click(f"#tab-{tab}")
        assert not page.evaluate(IS_TOO_WIDE)


def test_axis_labels_never_overlap_in_a_narrow_window(page, saved, write):
    values = {"ids": ints(*range(10**18, 10**18 + 999)), "small": floats(-1.25e-7, 0, 3e-7)}
    saved(write([example(**values)]), width=360)

    def are_apart():
        axes = page.evaluate(TICKS)
        return axes and all(a[1] < b[0] for axis in axes for a, b in itertools.pairwise(axis))

    for key in values:
        open_key(page, key)
        wait_until(are_apart, "the labels to be laid out")
        assert not page.evaluate(IS_TOO_WIDE)
        page.press(ESCAPE)


def test_it_follows_the_systems_colours(page, daemon):
    for scheme, background in (("light", "rgb(255, 255, 255)"), ("dark", "rgb(20, 22, 26)")):
        page.open(f"{daemon.url}/ui", scheme=scheme)
        assert page.evaluate("getComputedStyle(document.body).backgroundColor") == background
