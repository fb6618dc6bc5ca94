"""The daemon's reference pages and openapi.json list exactly what the daemon has."""

import json
import re

import pytest

from support import ROOT
from support.command import run_command
from support.daemon import Daemon
from support.manual import blocks_for, blocks_of, text_of
from support.process import run

CONFIG = ROOT / "config/exampled.json"


@pytest.fixture(scope="module")
def daemon(binary):
    with Daemon(binary, "--config", CONFIG) as daemon:
        # Some metrics have no series, and so no labels, before the first request.
        daemon.post("/v1/specs/demo/parse", (ROOT / "config/demo.tfrecord").read_bytes())
        yield daemon


@pytest.fixture(scope="module")
def components(daemon):
    return daemon.get("/openapi.json").json()["components"]


def table(page, heading):
    """The rows of the table whose first column has this heading, with each cell's code spans."""
    text = text_of(f"docs/reference/{page}.md")
    rows = re.search(rf"^\| {heading} \|.*\n.*\n((?:\|.*\n)+)", text, re.M)[1].splitlines()
    cells = (re.split(r"(?<!\\)\|", row)[1:-1] for row in rows)
    return [[re.findall("`(.*?)`", cell) or cell.split() for cell in row] for row in cells]


def first_column(page, heading):
    return {name for row in table(page, heading) for name in row[0]}


def offered(reply):
    """The names that the refusal of an unknown name offers in its place."""
    names = re.split("use |expected ", reply.error["message"])[-1]
    return set(re.split(", | or ", names))


def test_the_readmes_two_commands_exist():
    (block,) = blocks_for("README.md", "test_the_readmes_two_commands_exist")
    commands = re.findall(r"^\./dev (\w+)", block.code, re.M)
    assert commands == ["run", "test"]
    assert set(commands) <= set(re.findall(r"^  (\w+) ", run(ROOT / "dev", "help"), re.M))


def test_the_readme_shows_the_shipped_spec():
    (shown,) = (block.code for block in blocks_of("README.md") if block.language == "json")
    assert json.loads(shown)["specs"].items() <= json.loads(CONFIG.read_text())["specs"].items()


def test_routes(daemon):
    routes = {
        route.replace("/versions/{version}", "") for route in daemon.get("/").json()["routes"]
    }
    public = {route for route in routes if " /ui/" not in route}
    assert first_column("api", "Route") | first_column("inference-protocol", "Route") == public


def test_options(daemon):
    listed = {option.split("=")[0] for option in first_column("api", "Option")}
    assert listed == offered(daemon.post("/v1/parse?unknown=1", b""))


def test_headers(daemon):
    """The standard headers come from libmicrohttpd as well, so only the others can be counted."""
    pattern = r"\b(?:(?:Exampled|Inference|Sec|Server|Retry|X-Request)-[\w-]+|traceparent)\b"
    source = "".join(path.read_text() for path in ROOT.glob("server/**/*.[ch]"))
    source += "".join(path.read_text() for path in ROOT.glob("core/formats/**/*.h"))
    headers = set(re.findall(f'"({pattern})"', source))
    pages = "".join(
        text_of(f"docs/reference/{page}.md") for page in ("api", "inference-protocol", "operations")
    )
    assert set(re.findall(pattern, pages)) == headers - {"Exampled-Input"}  # It is the page's.
    assert set(re.findall(pattern, daemon.get("/openapi.json").body.decode())) == headers


def test_media_types():
    source = (ROOT / "core/formats/request/input.c").read_text()
    taken = {*re.findall(r'\.media_type = "(.+?)"', source), "multipart/form-data"}
    assert first_column("input", "`Content-Type`") == taken


def test_error_codes_and_their_statuses(daemon):
    codes = re.findall(r'errors_total\{code="(\w+)"', daemon.get("/metrics").body.decode())
    source = (ROOT / "server/http/reply.c").read_text()
    statuses = dict(re.findall(r"case EXD_(\w+):(?=\D*return (\d+))", source))
    listed = {code: status for (status,), row, _ in table("api", "Status") for code in row}
    assert listed == {code: statuses.get(code.upper(), "422") for code in codes}


def test_error_members(components):
    assert first_column("api", "Member") == components["schemas"]["Error"]["properties"].keys()


def test_settings_and_their_defaults(binary):
    usage = run_command(binary, "serve", "--help").stdout.decode()
    flags = {flag.replace("-", "_") for flag in re.findall(r"^  --([a-z-]+)", usage, re.M)}
    listed = {name: row[1][0] for row in table("configuration", "Setting") for name in row[0]}
    assert listed.keys() == flags - {"config", "spec", "signature", "check"}
    source = (ROOT / "server/config/settings.c").read_text()
    defaults = re.findall(r'\{\.name = "(\w+)",[^{}]*\.default_text = "(.*)"', source)
    assert defaults
    assert set(defaults) <= listed.items()


def test_metrics_and_their_labels(daemon):
    text = daemon.get("/metrics").body.decode()
    exported = {}
    for name in re.findall(r"^# TYPE exampled_(\w+)", text, re.M):
        series = re.search(rf"^exampled_{name}(?:_sum)?[ {{].*", text, re.M)[0]
        exported[name] = re.findall(r'(\w+)="', series)
    assert {name: row[1] for row in table("operations", "Metric") for name in row[0]} == exported
    for name in re.findall(r"`exampled_(\w+)", text_of("docs/service.md")):
        assert name in exported


def test_openapi_has_every_member_of_a_spec(daemon, components):
    refusal = daemon.post("/v1/parse", {"serialized": [], "spec": {"?": 1}})
    assert components["schemas"]["Spec"]["properties"].keys() == offered(refusal)
