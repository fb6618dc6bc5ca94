"""Every name that a release had is still there."""

import json
import os

import public_names
import pytest

from support import ROOT
from support.command import run_command
from support.daemon import wait_until


@pytest.fixture
def assert_kept(release):
    def check(kind, current):
        saved = set((release / f"names/{kind}.txt").read_text().splitlines())
        assert saved
        assert sorted(saved - set(current)) == []

    return check


def test_routes(assert_kept, daemon, authorized):
    assert_kept("routes", daemon.get("/", authorized).json()["routes"])


def test_flags(assert_kept, binary):
    assert_kept("flags", public_names.flags(binary))


def test_metrics(assert_kept, daemon, authorized):
    def current():
        return set(public_names.metrics(daemon.get("/metrics", authorized).body.decode()))

    daemon.post("/v1/specs/op/parse", b"", headers=authorized)  # Some series begin with a request.
    wait_until(lambda: "exampled_records_total{spec}" in current(), "the request to be counted")
    assert_kept("metrics", current())


def test_header(assert_kept):
    assert_kept("header", public_names.header())


def test_python(assert_kept):
    assert_kept("python", public_names.python())


def test_proto(release):
    saved = set(public_names.proto(release / "exampled.proto"))
    assert "ParseRequest repeated bytes serialized = 1" in saved
    assert sorted(saved - set(public_names.proto(ROOT / "proto/exampled.proto"))) == []


def test_variables(binary, release):
    """An unknown variable is ignored, so a known one shows by refusing a bad value."""
    settings = json.loads((release / "config.json").read_text()).keys() - {"specs"}
    configured = {**os.environ, "EXAMPLED_CONFIG": str(release / "config.json")}
    run_command(binary, "serve", "--check", env=configured)
    for name in "config", *settings:
        env = configured | {f"EXAMPLED_{name.upper()}": str(release / "nonsense")}
        run_command(binary, "serve", "--check", env=env, status=2)
