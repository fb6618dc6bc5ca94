"""Reads the page as a user sees it, and has some records to show in it."""

from __future__ import annotations

from support.browser import ENTER, RIGHT, Browser
from support.records import NO_KIND, example, floats, ints, strings

PEOPLE = [
    example(
        age=ints(20 + i % 4),
        score=floats(i / 8),
        city=strings("Oslo" if i % 4 else "Lima"),
        clicks=ints(*range(i % 2 + 1)),
        note=strings("x") if i < 50 else NO_KIND,
    )
    for i in range(200)
]
KEY_NAMES = ".keys .rows .name"
SELECTED = '[role=row][aria-selected="true"]'

# Steps through the keys, and gives the markup of each one's details.
_EVERY_KEY = """((grid) => Array.from({length: grid.ariaRowCount - 1}, () => {
    const markup = document.querySelector(".detail").innerHTML.replace(/base64,[^"]*/g, "");
    grid.dispatchEvent(new KeyboardEvent("keydown", {key: "ArrowDown"}));
    return markup;
}))(document.querySelector(".keys"))"""

# Reads a plot from left to right with the arrow key.
_READINGS = """((chart) => {
    const area = chart.querySelector(".area");
    const count = Math.round(100 / parseFloat(chart.querySelector(".cursor").style.width));
    const press = (key) => area.dispatchEvent(new KeyboardEvent("keydown", {key}));
    for (let i = 0; i < count; i++) press("ArrowLeft");
    return Array.from({length: count}, () => {
        const text = chart.querySelector("figcaption").textContent;
        press("ArrowRight");
        return text;
    });
})(document.querySelectorAll(".chart")[arguments[0]])"""

# The texts of those cells and figures in sight that are wider than their boxes.
_CUT = """[...document.querySelectorAll(".cell, .figures dd")]
    .filter((each) => each.scrollWidth > each.clientWidth).map((each) => each.textContent)"""


def every_key(page: Browser) -> list[str]:
    return list(page.evaluate(_EVERY_KEY))


def readings(page: Browser, chart: int = 0) -> list[str]:
    return list(page.evaluate(_READINGS, chart))


def bars(page: Browser, chart: int = 0) -> list[str]:
    """The readings of the bars that are not empty."""
    return [reading for reading in readings(page, chart) if ": 0 (0%)" not in reading]


def first_readings(page: Browser, count: int) -> list[str]:
    """What real key presses read from the first plot."""
    page.evaluate("document.querySelector('.chart .area').focus()")
    found = []
    for _ in range(count):
        found.append(page.texts(".chart figcaption")[0])
        page.press(RIGHT)
    return found


def cut_texts(page: Browser) -> list[str]:
    return list(page.evaluate(_CUT))


def figures(page: Browser) -> dict[str, str]:
    return dict(zip(page.texts(".figures dt"), page.texts(".figures dt + dd"), strict=True))


def open_key(page: Browser, name: str) -> None:
    page.click(f'.keys .name[title="{name}"]')


def jump(page: Browser, number: int, within: str = ".toolbar") -> None:
    page.evaluate("document.querySelector(arguments[0]).select()", f"{within} .jump")
    page.evaluate("document.querySelector(arguments[0]).focus()", f"{within} .jump")
    page.press(f"{number}{ENTER}")


def open_record(page: Browser, number: int) -> None:
    page.click("#tab-records")
    jump(page, number)
    expect_record(page, number)


def expect_record(page: Browser, number: int) -> None:
    page.expect(".detail h2", [f"Record {number:,}"])


def copied(page: Browser, button: str) -> str:
    """Presses a Copy button, and gives what it put on the clipboard."""
    page.evaluate(
        "addEventListener('copy', (e) => window.copied = e.clipboardData.getData('text'))"
    )
    page.click(button)
    page.wait_for(button, "Copied")
    return str(page.evaluate("window.copied"))
