"""Drives headless Chromium, by the few commands of W3C WebDriver that the tests need."""

from __future__ import annotations

import base64
import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from support.client import Client
from support.daemon import free_port, wait_until

TAB, ENTER, ESCAPE, PAGE_DOWN, END = "\ue004", "\ue007", "\ue00c", "\ue00f", "\ue010"
HOME, RIGHT, DOWN = "\ue011", "\ue014", "\ue015"

# Names under .test resolve to loopback and no others resolve, so nothing can reach beyond it.
_FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
    "--host-resolver-rules=MAP *.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
_WAIT_SECONDS = 20


class Browser:
    """Elements are named by CSS selectors, and waited for."""

    def __init__(self, driver: Client) -> None:
        self._driver, self._session = driver, "/session"
        flags = _FLAGS + (["--no-sandbox"] if os.geteuid() == 0 else [])
        wanted = {
            "goog:chromeOptions": {"args": flags},
            "goog:loggingPrefs": {"browser": "WARNING"},
            "timeouts": {"implicit": 1000 * _WAIT_SECONDS},
        }
        self._session += "/" + self._call("", capabilities={"alwaysMatch": wanted})["sessionId"]

    def quit(self) -> None:
        self._driver.call("DELETE", self._session)

    def _call(self, path: str, /, **body: Any) -> Any:
        reply = self._driver.post(self._session + path, body)
        assert reply.status == 200, (path, body, reply.json()["value"]["message"])
        return reply.json()["value"]

    def _element(self, selector: str) -> str:
        (reference,) = self._call("/element", using="css selector", value=selector).values()
        return f"/element/{reference}"

    def devtools(self, command: str, **parameters: Any) -> Any:
        return self._call("/goog/cdp/execute", cmd=command, params=parameters)

    def open(self, url: str, width: int = 1440, height: int = 900, scheme: str = "light") -> None:
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.devtools("Emulation.setDeviceMetricsOverride", **size)
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.devtools("Emulation.setEmulatedMedia", features=features)
        self._call("/url", url="about:blank")  # Otherwise a new fragment would load nothing.
        self._call("/url", url=url)

    def back(self) -> None:
        self._call("/back")

    def reload(self) -> None:
        self._call("/refresh")

    def evaluate(self, expression: str, *arguments: Any) -> Any:
        return self._call("/execute/sync", script=f"return {expression}", args=arguments)

    def texts(self, selector: str) -> list[str]:
        """Of the elements that are displayed now, with white space made single spaces."""
        texts = self.evaluate(
            "[...document.querySelectorAll(arguments[0])]"
            ".filter((each) => each.checkVisibility()).map((each) => each.innerText)",
            selector,
        )
        return [" ".join(text.split()) for text in texts]

    def wait_for(self, selector: str, part: str = "") -> str:
        """The text of the first element that has `part` in it."""

        def matching() -> list[str]:
            return [text for text in self.texts(selector) if part in text]

        return wait_until(matching, f"{part!r} in {selector}", _WAIT_SECONDS)[0]

    def expect(self, selector: str, texts: list[str]) -> None:
        """Waits until these are all the texts of the elements."""
        with suppress(AssertionError):
            wait_until(lambda: self.texts(selector) == texts, selector, _WAIT_SECONDS)
        assert self.texts(selector) == texts, self.texts(selector)

    def click(self, selector: str) -> None:
        """Looks for the element again if the page draws it anew just before the click."""

        def is_clicked() -> bool:
            reply = self._driver.post(f"{self._session}{self._element(selector)}/click", {})
            if reply.status == 200:
                return True
            failure = reply.json()["value"]
            assert failure["error"] == "stale element reference", (selector, failure["message"])
            return False

        wait_until(is_clicked, f"a click on {selector}", _WAIT_SECONDS)

    def choose(self, selector: str, *files: Path) -> None:
        self._call(self._element(selector) + "/value", text="\n".join(map(str, files)))

    def press(self, keys: str) -> None:
        """Types wherever the focus is."""
        actions = [{"type": kind, "value": key} for key in keys for kind in ("keyDown", "keyUp")]
        self._call("/actions", actions=[{"type": "key", "id": "keyboard", "actions": actions}])

    def drop(self, *files: Path, x: int = 100, y: int = 300) -> None:
        data = {"items": [], "files": list(map(str, files)), "dragOperationsMask": 1}
        for step in ("dragEnter", "dragOver", "dragOver", "drop"):
            self.devtools("Input.dispatchDragEvent", type=step, x=x, y=y, data=data)

    def screenshot(self) -> bytes:
        return base64.b64decode(self.devtools("Page.captureScreenshot")["data"])

    def complaints(self) -> list[str]:
        """The console's errors and warnings since the last call, with breaches of the policy."""
        return [entry["message"] for entry in self._call("/se/log", type="browser")]


@contextmanager
def chromium() -> Iterator[Browser]:
    driver = Client(f"127.0.0.1:{free_port()}")

    def is_listening() -> bool:
        try:
            return driver.get("/status").status == 200
        except OSError:
            return False

    with subprocess.Popen(["chromedriver", f"--port={driver.port}", "--silent"]) as process:
        try:
            wait_until(is_listening, "chromedriver to listen")
            browser = Browser(driver)
            try:
                yield browser
            finally:
                browser.quit()
        finally:
            process.terminate()
