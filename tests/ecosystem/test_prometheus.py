"""Has Prometheus's own checker read /metrics."""

from support import ROOT
from support.daemon import Daemon
from support.debian import unpacked
from support.process import run


def test_promtool_finds_no_fault(binary):
    # Unpacked, because installing the package would start a server.
    root = unpacked(run("dpkg", "--print-architecture").strip(), "prometheus")
    records = (ROOT / "config/demo.tfrecord").read_bytes()
    with Daemon(binary, "--config", ROOT / "config/exampled.json") as daemon:
        assert daemon.post("/v1/specs/demo/parse", records).status == 200
        assert daemon.post("/v1/specs/demo/parse", records[:-1]).status == 422
        assert daemon.post("/v1/specs/a%22b%0A/parse", records).status == 404
        metrics = daemon.get("/metrics").body.decode()
    assert 'spec="demo"' in metrics
    run(root / "usr/bin/promtool", "check", "metrics", input=metrics)
