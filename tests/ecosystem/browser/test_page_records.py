"""Any record can be reached, and all of each value can be seen."""

import base64
import gzip

import numpy as np
import pytest

from support.arrays import tensor
from support.browser import END, ESCAPE, HOME
from support.command import run_command
from support.daemon import wait_until
from support.datasets import numbered
from support.messages import ranking_list
from support.page import KEY_NAMES, SELECTED, copied, every_key, expect_record, jump, open_record
from support.pictures import png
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
from support.tfrecord import tfrecord

SCROLL = "document.querySelector('.records').scrollTop = arguments[0]"
WIDTHS = "[...document.querySelectorAll(arguments[0])].map((each) => each[arguments[1]])"


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_any_record_is_reached_by_number_and_by_scrolling(page, live, write, pack):
    large = tfrecord([example(id=ints(-1), filler=strings("x" * 4000))])
    live(write(pack(tfrecord(map(numbered, range(500))) + large * 1000 + tfrecord([numbered(7)]))))
    open_record(page, 1500)
    assert page.texts(".field") == ["id int64 7", "name string record 7"]
    page.evaluate(SCROLL, 40 * 400)
    page.expect("#records-405", ["405 \N{EN DASH} 405 record 405"])
    jump(page, 1501)
    assert "0 to 1,500" in page.evaluate("document.querySelector('.jump').validationMessage")


def test_a_million_records_scroll_to_both_ends(page, viewed, write):
    viewed(write(tfrecord([numbered(1)]) * 999_999 + tfrecord([numbered(2)])))
    page.click("#tab-records")
    page.evaluate(SCROLL, 1e9)
    page.expect("#records-999999", ["999,999 2 record 2"])
    open_record(page, 654_321)
    page.click("#records-654322")
    expect_record(page, 654_322)
    page.press(HOME)
    page.expect(SELECTED, ["0 1 record 1"])


def test_a_late_record_of_bridge_has_its_pictures(page, live, real_data):
    live(real_data / "bridge.tfrecord")
    open_record(page, 20)
    assert len(page.texts(".detail .thumbnail")) >= 10


def test_a_saved_page_says_how_to_reach_a_record_that_it_lacks(page, saved, write):
    data = write(map(numbered, range(150)))
    saved(data)
    open_record(page, 120)
    assert page.texts(".tally") == ["This page holds 100 of 150 records"]
    assert page.texts(".detail pre") == [f"exampled ui {data}"]


def test_an_example_with_an_unknown_field_has_the_values_of_parse(page, saved, write, binary):
    data = write([b"\x18\x01" + example(x=ints(1)), example(x=ints(2)) + b"\x7a\x02hi"])
    saved(data)
    page.click("#tab-records")
    parsed = [str(row["x"]) for row in run_command(binary, "parse", data).json_lines()]
    assert page.texts(".records .rows .datum") == parsed == ["1", "2"]


def test_extreme_numbers_show_exactly(page, saved, write):
    values = [-(2**63), 2**53 + 1, 2**63 - 1]
    odd = floats(float("nan"), float("-inf"), -0.0, 3.4028235e38, 1e-45)
    saved(write([example(big=ints(*values), odd=odd)]))
    assert sorted(page.texts(".top .track")) == sorted(map(str, values))
    page.click("#tab-records")
    odd_texts = ["NaN", "-Infinity", "-0", "3.4028235e+38", "1e-45"]
    assert page.texts(".detail .value") == [*map(str, values), *odd_texts]


def test_steps_are_in_the_table_and_can_be_sorted(page, saved, write):
    def record(count):
        return sequence_example({"a": ints(1)}, a=steps(ints(1)), b=steps(*map(ints, range(count))))

    saved(write([record(302), record(5)]))
    page.click(".head .steps button")
    assert page.texts(".rows .key") == ["b list", "a list", "a"]
    assert page.texts(".rows .steps") == ["5 to 302", "1", ""]
    page.click("#tab-records")
    page.click(".steps > .more")
    jump(page, 301, ".viewer")
    assert page.texts(f".viewer {SELECTED}") == ["301 301"]


def test_context_and_example_keys_are_told_apart(page, saved, write):
    one = example(x=ints(1))
    saved(write([ranking_list(one, example(), one, context=one), ranking_list(one, context=one)]))
    assert page.texts(".rows .key") == ["x context", "x example"]
    assert page.texts(".rows .steps") == ["", "1 to 3"]
    page.click("#tab-records")
    assert page.texts(".records .head .cell")[2:] == ["context feature x", "example feature x"]
    assert page.texts(".step") == ["0 1", "2 1"]


def test_real_ranking_lists_have_their_sizes(page, saved, real_data):
    saved(real_data / "ranking_lists.tfrecord")
    assert page.texts(".facts li") == ["27 ranking lists", "119 examples, 1 to 9 in each list"]
    assert set(page.texts(".rows .steps")) == {"1 to 9"}


def test_tensors_show_as_numbers(page, saved, write):
    wide = np.array([[2**63 - 1, 2, 3], [4, 5, -6]])
    cut = tensor(wide)[:-8].replace(b"\x22\x30", b"\x22\x28")
    saved(
        write([example(a=strings(tensor(wide)), b=strings(tensor(np.array(True))), c=strings(cut))])
    )
    page.click("#tab-records")
    assert page.texts(".tensor") == [
        f"int64 [2, 3] {2**63 - 1} 2 3 4 5 -6 All 6 values",
        "bool [] true",
    ]
    assert len(page.texts(".is-binary")) == 1
    page.click(".tensor .more")
    assert page.texts(".viewer .rows .row")[-1] == "5 [1, 2] -6"


def test_a_real_embedding_has_the_numbers_of_parse(page, viewed, binary, real_data):
    path = real_data / "embeddings.tfrecord"
    viewed(path)
    open_record(page, 5)
    assert page.texts(".shape") == ["float [12, 1, 128]"]
    page.click(".tensor .more")
    parsed = run_command(binary, "parse", "--decode", path).json_lines()[5]["embedding"]
    assert [*map(float, copied(page, ".viewer .copy").split())] == np.ravel(parsed).tolist()


def test_a_million_values_are_numbered_with_a_jump_and_a_copy(
    page, viewed, write, binary, tmp_path
):
    values = list(range(1_000_000))
    run_command(binary, "write", "--output", tmp_path / "long", "-", input=b'{"x": %a}' % values)
    viewed(tmp_path / "long")
    open_record(page, 0)
    page.click(".values .more")
    jump(page, 765_432, ".viewer")
    assert page.texts(f".viewer {SELECTED}") == ["765,432 765432"]
    assert page.evaluate("document.querySelectorAll('*').length") < 2000
    page.click(f".viewer {SELECTED}")
    page.press(END)
    assert page.texts(f".viewer {SELECTED}") == ["999,999 999999"]
    assert copied(page, ".viewer .copy").split() == [*map(str, values)]


def test_long_strings_are_there_whole(page, saved, write):
    text, binary = "é words " * 20_000 + "end", bytes(range(250)) * 136
    saved(write([example(binary=strings(binary), text=strings(text))]))
    page.click("#tab-records")
    page.click(".is-text .more")
    assert page.evaluate("document.querySelector('.viewer pre').textContent") == text
    page.press(ESCAPE)
    page.click(".is-binary .more")
    jump(page, 33_999, ".viewer")
    assert page.texts(f".viewer {SELECTED}") == [f"33,984 {binary[-16:].hex(' ')}"]
    assert bytes.fromhex(copied(page, ".viewer .copy")) == binary


def test_pictures_open_at_full_size(page, served, write):
    page.open("about:blank")
    canvas = "Object.assign(document.createElement('canvas'), {width: 2000, height: 1500})"
    jpeg = base64.b64decode(page.evaluate(f"{canvas}.toDataURL('image/jpeg')").split(",")[1])
    photo = strings(jpeg, png(3, lambda x, y: (0, 0, 0)), b"\xff\xd8\xffcut")
    served(write([example(photo=photo), sequence_example(list=steps(ints(7, 8), NO_KIND))]))
    page.click("#tab-records")
    page.wait_for(".of-records .detail", "unreadable JPEG, 6 bytes")
    thumbnails = ".of-records .detail img"
    wait_until(lambda: page.evaluate(WIDTHS, thumbnails, "naturalWidth") == [2000, 3], "pictures")
    page.click(".of-records .thumbnail")
    page.wait_for(".viewer header", "2000 \N{MULTIPLICATION SIGN} 1500 JPEG")
    assert page.evaluate(WIDTHS, ".viewer img", "clientWidth") == [2000]
    page.press(ESCAPE)
    page.click("#records-1")
    assert page.texts(".step") == ["0 7 8", "1 no kind"]


def test_what_differs_between_long_texts_can_be_seen(page, saved, write):
    long = [f"{'folder/' * 10}{side}{'/more' * 10}{end}" for side in "LR" for end in "12"]
    longer = ["x" * 300 + end for end in "12"]
    keys = [entry(key, ints(1)) for key in (*long, "a ")]
    saved(
        write(
            [example_of(entry("a", strings(text)), *keys) for text in [*long, "a", "a ", *longer]]
        )
    )
    names = page.texts(KEY_NAMES)
    assert (names[:2], len(set(names))) == (["a", '"a "'], 6)
    assert max(map(len, names)) <= 36
    assert len(set(page.texts(".top .track"))) == 8
    page.click("#tab-records")
    assert len(set(page.texts(".records .head .datum"))) == 6
    assert len(set(page.texts(".records .rows .index + .datum")[:6])) == 6


@pytest.mark.parametrize("way", ["served", "saved"])
def test_keys_and_values_stay_text(page, request, way, write):
    texts = [
        "</script><script>window.ran=1</script>",
        "<img src=x onerror=window.ran=1>",
        "<!--<script>",
        "<svg xmlns='http://www.w3.org/2000/svg' onload='window.ran=1'/>",
        '"}]\\',
        "&lt;%41",
        "__proto__",
        "constructor",
        "b64",
    ]
    spelt = {"a\u202eb\u2028": "a\\u202eb\\u2028", "": '""'} | {t: t for t in texts}
    record = example_of(*(entry(text, strings(text)) for text in spelt))
    request.getfixturevalue(way)(write([record], "<b>it's.tfrecord"))
    titles = page.evaluate(WIDTHS, KEY_NAMES, "title")
    assert sorted(titles) == sorted(spelt.values())
    assert page.texts("h1")[0].endswith("<b>it's.tfrecord")
    assert len(set(every_key(page))) == len(spelt)
    page.click("#tab-records")
    assert sorted(page.texts(".detail .value")) == sorted(spelt.values())
    page.click("#tab-spec")
    assert page.evaluate("main.querySelectorAll('script, img, b, [onload]').length") == 0
    assert page.evaluate("window.ran") is None

    attempt = "(() => { try { main.innerHTML = '<i>' } catch (error) { return error.name } })()"
    assert page.evaluate(attempt) == "TypeError"
    page.evaluate("void (new Image().src = arguments[0])", request.getfixturevalue("daemon").url)
    wait_until(lambda: any("img-src" in line for line in page.complaints()), "the refusal")


def test_a_key_need_not_be_text(page, saved, write):
    keys = [entry("aé".encode() + b"\xff", ints(5)), entry("b", strings(b"\x00\xff"))]
    saved(write([example_of(*keys)]))
    assert page.texts(KEY_NAMES) == ["aé\\xff", "b"]
    page.click("#tab-records")
    assert page.texts(".records .rows .datum") == ["5", "00 ff"]
    assert page.texts(".field") == ["aé\\xff int64 5", "b string 00 ff"]
