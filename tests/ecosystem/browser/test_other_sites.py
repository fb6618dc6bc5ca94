"""In Chromium, a page of another site cannot use a local daemon. Every server is on loopback."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from support import ROOT
from support.daemon import Daemon, wait_until
from support.serving import metrics

CONFIG = ROOT / "config/exampled.json"
PARSE = "/v1/specs/demo/parse"
RECORDS = list((ROOT / "config/demo.tfrecord").read_bytes())
# A "simple" request, which the browser sends without asking the daemon first.
POST = """fetch(arguments[0], {method: "POST", mode: "no-cors", body: new Uint8Array(arguments[1])})
    .then((response) => response.status)"""
GET = "fetch(arguments[0]).then((response) => response.status)"


class BlankPage(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        if self.path == "/sandboxed":  # The origin of such a page is "null".
            self.send_header("Content-Security-Policy", "sandbox allow-scripts")
        self.end_headers()
        self.wfile.write(b"<!doctype html><title>Another site</title>")


@pytest.fixture(scope="module")
def site_port():
    with ThreadingHTTPServer(("127.0.0.1", 0), BlankPage) as server:
        threading.Thread(target=server.serve_forever).start()
        yield server.server_port
        server.shutdown()


def statuses_of_parse(daemon):
    prefix = 'requests_total{route="/v1/specs/{name}/parse"'
    return [int(name.split('"')[-2]) for name in metrics(daemon) if name.startswith(prefix)]


@pytest.mark.parametrize(
    ("page", "allowed", "status"),
    [
        ("http://news.test:{}/", "", 403),
        ("http://127.0.0.1:{}/", "", 403),
        ("http://127.0.0.1:{}/sandboxed", "127.0.0.1", 403),
        ("http://news.test:{}/", "news.test", 200),
    ],
)
def test_another_site_may_post_only_if_it_is_listed(
    binary, browser, site_port, page, allowed, status
):
    with Daemon(binary, "--config", CONFIG, "--allowed-hosts", allowed) as daemon:
        browser.open(page.format(site_port))
        browser.evaluate(POST, daemon.url + PARSE, RECORDS)
        assert wait_until(lambda: statuses_of_parse(daemon), "the request") == [status]


@pytest.mark.parametrize(("allowed", "status"), [("", 403), ("news.test", 200)])
def test_a_name_that_resolves_to_loopback_works_only_if_it_is_listed(
    binary, browser, allowed, status
):
    """This is where DNS rebinding ends: the site's origin is the daemon's address."""
    with Daemon(binary, "--config", CONFIG, "--allowed-hosts", allowed) as daemon:
        browser.open(f"http://news.test:{daemon.port}/healthz")
        assert browser.evaluate(GET, "/v1/specs/demo") == status
        assert browser.evaluate(POST, PARSE, RECORDS) == status
