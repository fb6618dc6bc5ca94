"""The three forms of the page work in Firefox too."""

from support.browser import ENTER
from support.command import run_command
from support.firefox import firefox
from support.records import example, ints
from support.viewer import Viewer

FIRST = 2**63 - 300


def test_the_page_works_in_firefox(binary, daemon, write, tmp_path):
    data = write([example(id=ints(FIRST + i)) for i in range(300)])
    run_command(binary, "inspect", "--html", tmp_path / "page.html", data)
    (tmp_path / "profile").mkdir()

    def browse(record):
        page.wait_for(".keys .rows", f"{FIRST} to {2**63 - 1}")
        page.wait_for(".detail", "Histogram")
        page.click("#tab-records")
        page.type(".jump", f"{record}{ENTER}")
        page.wait_for(".detail .value", str(FIRST + record))
        page.back()
        page.wait_for(".detail .value", str(FIRST))

    with firefox(tmp_path / "profile") as page, Viewer(binary, data) as viewer:
        page.open((tmp_path / "page.html").as_uri())
        browse(50)
        page.open(viewer.page)
        browse(250)
        page.open(f"{daemon.url}/ui")
        page.wait_for(".welcome", "Drop")
        page.type("#files", str(data))
        browse(250)
