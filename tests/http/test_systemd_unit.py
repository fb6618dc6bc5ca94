"""What the unit's settings do to the daemon. No systemd runs."""

import re
import shlex
import stat
import tempfile
from pathlib import Path

from support import ROOT
from support.client import TFRECORD
from support.manual import blocks_for
from support.process import run
from support.records import example, strings
from support.serving import MIB, PARSE, wait_for_metric
from support.tfrecord import tfrecord

UNIT = dict(re.findall(r"^(\w+)=(.*)", (ROOT / "packaging/exampled.service").read_text(), re.M))


def test_other_users_may_connect_to_its_socket(serve):
    with tempfile.TemporaryDirectory() as folder:  # pytest's paths can be too long for a socket.
        path = Path(folder, "socket")
        with serve(listen=f"unix:{path}", umask=int(UNIT["UMask"], 8)):
            assert path.stat().st_mode & stat.S_IWOTH


def test_its_reload_needs_no_program_but_the_shell(serve):
    with serve() as daemon:
        command = UNIT["ExecReload"].replace("${MAINPID}", str(daemon.process.pid))
        run(*shlex.split(command), env={"PATH": "/nonexistent"})
        wait_for_metric(daemon, 'reloads_total{result="success"}', 1)


def test_streams_spool_to_the_folder_that_it_makes(serve, tmp_path):
    name, value = UNIT["Environment"].replace("%C", str(tmp_path)).split("=")
    with serve(env={name: value}, umask=int(UNIT["UMask"], 8)) as daemon:
        body = tfrecord([example(photo=strings(b"x" * MIB))] * 10)
        path = f"{PARSE}?format=proto&batch_size=1"
        assert "spool_dir" in daemon.post(path, body, TFRECORD).error["message"]
        (tmp_path / UNIT["CacheDirectory"]).mkdir()
        assert daemon.post(path, body, TFRECORD).status == 200


def test_the_manuals_credential_is_the_token(serve, tmp_path):
    (block,) = blocks_for("docs/reference/deploy.md", "test_the_manuals_credential_is_the_token")
    settings = dict(re.findall(r"^(\w+)=(.*)", block.code, re.M))
    (tmp_path / settings["LoadCredential"].split(":")[0]).write_text("sesame")
    name, value = settings["Environment"].replace("%d", str(tmp_path)).split("=")
    with serve(env={name: value}) as daemon:
        assert daemon.get("/v1/specs").status == 401
        assert daemon.get("/v1/specs", {"Authorization": "Bearer sesame"}).status == 200
