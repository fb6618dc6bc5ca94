"""Drives headless Firefox by Marionette, its own form of WebDriver, so that it needs no driver."""

from __future__ import annotations

import json
import os
import socket
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedRWPair
from pathlib import Path
from typing import Any

from support.daemon import free_port, wait_until

_WAIT_SECONDS = 60

# Firefox asks no other host for anything, and could not find one if it did.
_PREFERENCES = {
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "app.normandy.enabled": False,
    "app.update.disabledForTesting": True,
    "browser.region.network.url": "",
    "browser.safebrowsing.malware.enabled": False,
    "browser.safebrowsing.phishing.enabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "toolkit.telemetry.enabled": False,
}


class Firefox:
    """Elements are named by CSS selectors, and waited for."""

    def __init__(self, stream: BufferedRWPair) -> None:
        self._stream = stream
        self._receive()  # Its greeting.
        self._call("NewSession", timeouts={"implicit": 1000 * _WAIT_SECONDS})

    def _receive(self) -> Any:
        size = b""
        while (digit := self._stream.read(1)).isdigit():
            size += digit
        return json.loads(self._stream.read(int(size)))

    def _call(self, command: str, **parameters: Any) -> Any:
        message = json.dumps([0, 0, f"WebDriver:{command}", parameters]).encode()
        self._stream.write(b"%d:%s" % (len(message), message))
        self._stream.flush()
        _, _, error, result = self._receive()
        assert error is None, (command, parameters, error)
        return result.get("value")

    def _element(self, selector: str) -> Any:
        (reference,) = self._call("FindElement", using="css selector", value=selector).values()
        return reference

    def open(self, url: str) -> None:
        self._call("Navigate", url=url)

    def back(self) -> None:
        self._call("Back")

    def click(self, selector: str) -> None:
        self._call("ElementClick", id=self._element(selector))

    def type(self, selector: str, text: str) -> None:
        self._call("ElementSendKeys", id=self._element(selector), text=text)

    def wait_for(self, selector: str, part: str) -> None:
        script = """return [...document.querySelectorAll(arguments[0])]
            .some((each) => each.checkVisibility() && each.innerText.includes(arguments[1]))"""
        wait_until(
            lambda: self._call("ExecuteScript", script=script, args=[selector, part]),
            f"{part!r} in {selector}",
            _WAIT_SECONDS,
        )


@contextmanager
def firefox(profile: Path) -> Iterator[Firefox]:
    port = free_port()
    preferences = {**_PREFERENCES, "marionette.port": port}
    lines = [f"user_pref({json.dumps(k)}, {json.dumps(v)});" for k, v in preferences.items()]
    (profile / "user.js").write_text("\n".join(lines))

    def connect() -> socket.socket | None:
        try:
            return socket.create_connection(("127.0.0.1", port), 2 * _WAIT_SECONDS)
        except OSError:
            return None

    command = ["firefox-esr", "--headless", "--marionette", "--no-remote", "--width=1400"]
    environment = {**os.environ, "HOME": str(profile), "MOZ_CRASHREPORTER_DISABLE": "1"}
    with subprocess.Popen([*command, "--profile", profile], env=environment) as process:
        try:
            connection = wait_until(connect, "Firefox to listen", _WAIT_SECONDS)
            assert connection
            with connection, connection.makefile("rwb") as stream:
                yield Firefox(stream)
        finally:
            process.terminate()
