"""Installs as a stranger would, where the checkout and its build folder are out of reach."""

import email
import json
import re
import subprocess
import sys
import zipfile

import pytest
from packaging.requirements import Requirement

from support import ROOT
from support.client import Client
from support.daemon import Daemon, free_port, wait_until
from support.debian import CACHE, PODMAN, base_image, container
from support.process import run, running

DEMO_AGES = [31, -1, 54]
APT_INSTALL = "apt-get update -qq && apt-get install -qq --no-install-recommends"
CLIENT_PROGRAM = """
import importlib.resources, sys, exampled
assert exampled.__file__.startswith(sys.prefix), exampled.__file__
assert importlib.resources.files(exampled).joinpath("py.typed").is_file()
(batch,) = exampled.Client(sys.argv[1]).read_tfrecords([sys.argv[2]], "demo", batch_size=10)
print(batch["age"].tolist())
"""
IN_PROCESS_PROGRAM = """
import sys, exampled
print(next(iter(exampled.open(sys.argv[1]).batches(2)))["score"][0])
"""


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("packages")
    run(ROOT / "dev", "package", folder)
    return folder


def shell(name, script):
    return *PODMAN, "exec", name, "bash", "-ec", script


def assert_parses_the_demo(name, prefix):
    demo = f"{prefix}/share/exampled/demo.tfrecord"
    rows = run(*shell(name, f"exampled parse {demo}")).splitlines()
    assert [json.loads(row)["score"] for row in rows] == [0.5, 0.25, 0.9]


def assert_serves_the_demo(client):
    for spec in "demo", "demo-op":
        reply = client.post(f"/v1/specs/{spec}/parse", (ROOT / "config/demo.tfrecord").read_bytes())
        assert reply.json()["outputs"]["age"]["values"] == DEMO_AGES


def test_deb_brings_all_that_it_needs(packages):
    address = f"127.0.0.1:{free_port()}"
    mount, listen = f"--volume={packages}:/packages:ro", f"--env=EXAMPLED_LISTEN={address}"
    with container(mount, listen, base_image(), "sleep", "infinity") as name:
        run(*shell(name, f"{APT_INSTALL} /packages/exampled_*.deb"))
        assert "libexampled.so.1" in run(*shell(name, "ldconfig -p"))
        assert_parses_the_demo(name, "/usr")

        unit = "/usr/lib/systemd/system/exampled.service"
        with running(*shell(name, f"$(sed -n 's/^ExecStart=//p' {unit})")):
            client = Client(address)
            wait_until(client.is_ready, "the unit's command to serve")
            assert_serves_the_demo(client)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_pip(binary, packages, tmp_path, source):
    (wheel,) = packages.glob("*-none-any.whl")
    requirement = wheel if source == "wheel" else f"git+{ROOT.as_uri()}#subdirectory=python"
    # The dependencies and setuptools come from this environment, so no index is asked.
    run(sys.executable, "-m", "venv", "--without-pip", "--system-site-packages", tmp_path)
    python = tmp_path / "bin/python", "-I"
    run(*python, "-m", "pip", "install", "--no-index", "--no-build-isolation", requirement)
    with Daemon(binary, "--config", ROOT / "config/exampled.json") as daemon:
        printed = run(*python, "-c", CLIENT_PROGRAM, daemon.url, ROOT / "config/demo.tfrecord")
    assert json.loads(printed) == DEMO_AGES


def read_wheel(packages, pattern):
    """Its files, by their paths with no version."""
    (path,) = packages.glob(pattern)
    with zipfile.ZipFile(path) as wheel:
        return {
            re.sub(r"-[\d.]+(?=\.dist)", "", name): wheel.read(name) for name in wheel.namelist()
        }


def test_the_wheels_agree_and_carry_their_licences(binary, packages):
    pure, compiled = read_wheel(packages, "*-any.whl"), read_wheel(packages, "*abi3-manylinux*.whl")
    source = ROOT / "python/src"
    modules = {str(path.relative_to(source)) for path in source.glob("exampled/**/*.py")}
    facts = []
    for files in pure, compiled:
        assert {"exampled/py.typed", "exampled/_native.pyi", *modules} <= files.keys()
        assert (ROOT / "LICENSE").read_bytes() in files.values()
        metadata = email.message_from_bytes(files["exampled.dist-info/METADATA"])
        assert f"exampled {metadata['Version']}\n" == run(binary, "--version")
        facts.append({*map(Requirement, metadata.get_all("Requires-Dist"))})
    assert facts[0] == facts[1]
    assert [any("_exampled_command" in name for name in each) for each in (pure, compiled)] == [
        False,
        True,
    ]
    bundled = {*re.findall(r"exampled\.libs/(lib[\w-]+)-", " ".join(compiled))}
    assert bundled == {*re.findall(r"licenses/(lib\S+)", " ".join(compiled))} != set()


def test_the_compiled_wheel_needs_no_compiler_and_none_of_our_libraries(packages):
    mounts = f"--volume={packages}:/packages:ro", f"--volume={ROOT}/config:/config:ro"
    with container(*mounts, base_image(), "sleep", "infinity") as name:
        run(*shell(name, f"{APT_INSTALL} python3-numpy python3-pip"))
        run(*shell(name, "! command -v cc && ! ldconfig -p | grep -E 'isal|jansson|proto|httpd'"))
        pip = "pip install --no-index --no-deps --break-system-packages"
        run(*shell(name, f"{pip} /packages/*manylinux*.whl"))
        python = *PODMAN, "exec", name, "python3"
        assert run(*python, "-c", IN_PROCESS_PROGRAM, "/config/demo.tfrecord") == "0.5\n"
        assert run(*python, "-m", "exampled", "count", "/config/demo.tfrecord") == "3\n"
        client = Client(f"127.0.0.1:{free_port()}")
        serve = f"exampled serve --config /config/exampled.json --listen {client.address}"
        with running(*shell(name, serve)):
            wait_until(client.is_ready, "the wheel's command to serve")
            assert_serves_the_demo(client)


def test_pip_builds_the_compiled_package_from_git(tmp_path):
    run(
        CACHE / "wheel/bin/python",
        "-m",
        "pip",
        "install",
        "--no-index",
        "--no-build-isolation",
        "--no-deps",
        "--target",
        tmp_path,
        f"git+{ROOT.as_uri()}",
    )
    demo = ROOT / "config/demo.tfrecord"
    assert run(sys.executable, "-c", IN_PROCESS_PROGRAM, demo, cwd=tmp_path) == "0.5\n"
    serve = tmp_path / "bin/exampled", "--config", ROOT / "config/exampled.json"
    with Daemon(*serve, env={"PYTHONPATH": str(tmp_path)}) as daemon:
        assert_serves_the_demo(daemon)


def assert_dev_run_serves_the_demo(name):
    client = Client(f"127.0.0.1:{free_port()}")
    command = shell(name, f"echo $$; exec exampled/dev run --listen {client.address}")
    with running(*command, stdout=subprocess.PIPE) as dev:
        pid = int(dev.stdout.readline())
        curl = next((line for line in dev.stdout if "curl " in line), None)
        assert curl, "./dev run ended without printing a request"
        wait_until(client.is_ready, "./dev run to serve")
        assert json.loads(run(*shell(name, curl)))["outputs"]["age"]["values"] == DEMO_AGES
        run(*shell(name, f"kill {pid}"))
        assert dev.wait(60) == 0


def test_bare_machine_with_only_git(tmp_path):
    """One container and one build serve for the README's commands and for an install."""
    run("git", "clone", "--bare", ROOT, tmp_path / "exampled.git")
    with container(f"--volume={tmp_path}:/origin:ro", base_image(), "sleep", "infinity") as name:
        run(*shell(name, f"{APT_INSTALL} git && git clone file:///origin/exampled.git"))
        assert_dev_run_serves_the_demo(name)
        assert " passed" in run(*shell(name, "exampled/dev test")).splitlines()[-1]
        run(*shell(name, "cmake --install exampled/build && rm -r exampled"))
        assert_parses_the_demo(name, "/usr/local")
