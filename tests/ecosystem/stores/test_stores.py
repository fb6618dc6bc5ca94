"""exampled.open through gcsfs and huggingface_hub, on loopback mocks, and on a default nginx."""

import json
import re
import socket

import pytest

import exampled
from support import web
from support.daemon import free_port, wait_until
from support.datasets import SPEC, ids, numbered, run_python, write_shards
from support.debian import CACHE, unpacked
from support.process import run, running
from support.tfrecord import tfrecord


class Gcs(web.Handler):
    def route(self, name, query):
        found = re.fullmatch(r"(download/)?storage/v1/b/b/o/?(.*)", name)
        path = self.server.root / found[2]
        if not found[2]:
            folder = self.server.root / query.get("prefix", "")
            items = [*map(self.describe, folder.iterdir() if folder.is_dir() else [])]
            self.answer(200, json.dumps({"kind": "storage#objects", "items": items}).encode())
        elif not path.is_file():
            self.answer(404)
        elif found[1]:
            self.send_file(path, {"ETag": '"md5"', "x-goog-generation": str(path.stat().st_ino)})
        else:
            self.answer(200, json.dumps(self.describe(path)).encode())

    def describe(self, path):
        name, status = str(path.relative_to(self.server.root)), path.stat()
        facts = {"size": str(status.st_size), "generation": str(status.st_ino), "etag": "other"}
        return {"kind": "storage#object", "name": name, **facts}


class Hub(web.Handler):
    def route(self, name, query):
        if found := re.fullmatch("datasets/a/b/resolve/main/(.*)", name):
            self.answer(302, headers={"Location": f"{self.server.url}/{found[1]}"})
        elif found := re.fullmatch("api/datasets/a/b/tree/main/?(.*)", name):
            entries = [*map(self.describe, (self.server.root / found[1]).iterdir())]
            self.answer(200, json.dumps(entries).encode())
        elif name == "api/datasets/a/b":
            self.answer(200, b'{"id": "a/b"}')
        else:
            super().route(name, query)

    def describe(self, path):
        kind, name = "directory" if path.is_dir() else "file", path.relative_to(self.server.root)
        return {"type": kind, "path": str(name), "size": path.stat().st_size, "oid": "0"}


@pytest.mark.parametrize("store", ["gs", "hf"])
def test_a_read_fetches_its_bytes_alone_and_sees_a_replacement(tmp_path, monkeypatch, store):
    folder = write_shards(tmp_path / "d", 5000)
    (tmp_path / "next").write_bytes(tfrecord(map(numbered, [1, 0, *range(2, 5000)])))
    size = (tmp_path / "next").stat().st_size
    assert size == (folder / "train-00000-of-00001").stat().st_size
    program = """
        import json
        data = exampled.open(sys.argv[1], SPEC, storage_options=json.loads(sys.argv[2]))
        print(len(data), sum(data[index]["id"] for index in range(16)))
        os.replace(sys.argv[3] + "/next", sys.argv[3] + "/d/train-00000-of-00001")
        try:
            data[0]
        except exampled.DataError as error:
            print(error.message)
    """
    with web.serve(tmp_path, Gcs if store == "gs" else Hub) as server:
        monkeypatch.setenv("HF_ENDPOINT", server.url)
        monkeypatch.setenv("HF_HUB_DISABLE_TELEMETRY", "1")
        monkeypatch.setenv("HF_HOME", str(tmp_path / "home"))
        url, options = {
            "gs": ("gs://b/d", {"endpoint_url": server.url, "token": "anon", "project": "none"}),
            "hf": ("hf://datasets/a/b/d", {"endpoint": server.url, "token": False}),
        }[store]
        python = CACHE / "stores/bin/python"
        counts, message = run_python(
            program, url, json.dumps(options), tmp_path, python=python
        ).splitlines()
    assert counts == "5000 120"
    assert "changed since it was opened" in message
    assert size < server.bytes_sent < size + 4096  # Counting reads the file once.


def test_shards_on_a_default_nginx(tmp_path):
    """It answers 403 for a folder, which it will not list."""
    nginx = unpacked(run("dpkg", "--print-architecture").strip(), "nginx") / "usr/sbin/nginx"
    site, port = write_shards(tmp_path / "site", *[3] * 16), free_port()
    kinds = "client_body", "proxy", "fastcgi", "uwsgi", "scgi"
    folders = "".join(f"{kind}_temp_path {tmp_path}/{kind};" for kind in kinds)
    (tmp_path / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {tmp_path}/pid; error_log /dev/null; events {{}}\n"
        f"http {{ access_log off; {folders} server {{ listen 127.0.0.1:{port}; root {site}; }} }}"
    )

    def is_listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with running(nginx, "-e", "stderr", "-c", tmp_path / "nginx.conf"):
        wait_until(is_listening, "nginx")
        data = exampled.open(f"http://127.0.0.1:{port}/train@16", SPEC)
        assert ids(data.batches(8)) == [*range(48)]
        with pytest.raises(exampled.Error, match="403"):
            exampled.open(f"http://127.0.0.1:{port}/train-*", SPEC)
        (site / "train-00007-of-00016").unlink()
        with pytest.raises(exampled.Error, match="lacks 1 of 16 shards"):
            exampled.open(f"http://127.0.0.1:{port}/train@16", SPEC)
