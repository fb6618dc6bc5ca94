"""Builds docker/Dockerfile, and runs the image as an orchestrator would."""

import json
import shlex
import shutil
import subprocess
import tarfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from support import ROOT
from support.client import TFRECORD, Client
from support.conformance import assert_matches_tensorflow
from support.daemon import free_port, wait_until
from support.debian import PODMAN, base_image, container
from support.manual import blocks_for, blocks_of
from support.process import run
from support.records import example, floats, ints, strings
from support.serving import metrics, save
from support.tfrecord import frame

BUILD_ARGUMENTS = "-f docker/Dockerfile -t exampled ."
DEMO = "/v1/specs/demo/parse"
DEMO_FILE = (ROOT / "config/demo.tfrecord").read_bytes()


@pytest.fixture(scope="module")
def image():
    name = "localhost/exampled:test"
    options = "--format=docker", "--network=host", f"--build-arg=BASE={base_image()}"
    run(*PODMAN, "build", *options, *BUILD_ARGUMENTS.replace("exampled", name).split(), cwd=ROOT)
    return name


def inspect(name):
    return json.loads(run(*PODMAN, "inspect", name))[0]


def listening(address, admin_address=""):
    return f"--env=EXAMPLED_LISTEN={address}", f"--env=EXAMPLED_ADMIN_LISTEN={admin_address}"


@contextmanager
def serving(*arguments):
    """A confined container that is healthy at both ends of the block, and then stops cleanly."""
    client = Client(f"127.0.0.1:{free_port()}")
    confined = "--read-only", "--cap-drop=all", "--security-opt=no-new-privileges", "--memory=256m"
    admin = Client(f"127.0.0.1:{free_port()}")
    with container(*confined, *listening(client.address, admin.address), *arguments) as name:
        wait_until(admin.is_ready, "the container to be ready")
        run(*PODMAN, "healthcheck", "run", name)
        assert inspect(name)["State"]["Health"]["Status"] == "healthy"
        yield client
        run(*PODMAN, "healthcheck", "run", name)
        run(*PODMAN, "stop", "--time=30", name)
        state = inspect(name)["State"]
        assert (state["ExitCode"], state["OOMKilled"]) == (0, False)


def test_image_is_small_and_not_root(image):
    details = inspect(image)
    assert details["Size"] < 20_000_000
    assert details["Config"]["User"] == "65532:65532"


def test_image_has_one_program_and_every_licence(image, tmp_path):
    with container(*listening(f"127.0.0.1:{free_port()}"), image) as name:
        run(*PODMAN, "export", "--output", tmp_path / "files.tar", name)
    with tarfile.open(tmp_path / "files.tar") as archive:
        files = [member.name for member in archive if member.isfile()]
    assert [file for file in files if "bin/" in file] == ["usr/bin/exampled"]
    packages = {file.rpartition("/")[2] for file in files if "/status.d/" in file}
    assert {"libc6", "libisal2", "libjansson4", "libmicrohttpd12", "libsnappy1v5"} <= packages
    for package in ("exampled", *packages):
        assert f"usr/share/doc/{package}/copyright" in files


def test_default_configuration_serves_the_demo(image):
    with serving(image) as client:
        assert client.post(DEMO, DEMO_FILE).json()["outputs"]["age"]["values"] == [31, -1, 54]


def test_parses_a_real_file(image, real_data):
    path = real_data / "taxi.tfrecord.gz"
    mount = f"--volume={real_data}/taxi.spec.json:/taxi.json:ro"
    with serving(mount, image, "serve", "--spec", "taxi=/taxi.json") as client:
        reply = client.post("/v1/specs/taxi/parse", path.read_bytes())
    assert_matches_tensorflow(path, reply.json())


def test_sheds_load_that_would_not_fit_in_memory(image):
    record = frame(example(score=floats(0.5), tags=strings("x" * 900), clicks=ints(*range(20))))
    body = record * (20_000_000 // len(record))

    def post(_):
        return client.post(f"{DEMO}?format=proto", body, TFRECORD).status

    with serving(image) as client, ThreadPoolExecutor(32) as clients:
        statuses = Counter(clients.map(post, range(96)))
        assert client.post(DEMO, DEMO_FILE).status == 200
        assert metrics(client)["memory_budget_bytes"] == 128 * 2**20  # Half the limit.
    assert statuses[200] > 0
    assert statuses.keys() <= {200, 503}


def large_stream(client):
    """Its response is too large to wait in memory."""
    body = frame(example(score=floats(0.5), tags=strings("x" * 1000))) * 20_000
    return client.post(f"{DEMO}?format=jsonl&batch_size=100", body, TFRECORD)


def test_a_read_only_root_fails_only_a_stream_that_needs_the_spool(image):
    with serving("--read-only-tmpfs=false", image) as client:
        assert client.post(f"{DEMO}?batch_size=1", DEMO_FILE, TFRECORD).status == 200
        assert "spool_dir" in large_stream(client).error["message"]


def test_streams_spool_with_no_setting_or_volume(image):
    with serving("--read-only=false", image) as client:
        assert large_stream(client).body.count(b"\n") == 20_000


def status_inside(name, url, *options):
    """The status that curl gets in the container's own network, or 0 if it cannot connect."""
    inside = "nsenter", "--net", f"--target={inspect(name)['State']['Pid']}"
    curl = "curl", "--silent", "--noproxy", "*", "--output", "/dev/null", "-w", "%{http_code}"
    done = subprocess.run([*inside, *curl, *options, url], capture_output=True, check=False)
    return int(done.stdout)


@contextmanager
def isolated(*arguments):
    """A healthy container whose network has only loopback, so it may listen on every address."""
    with container(*arguments, network="none") as name:
        check = *PODMAN, "healthcheck", "run", name
        wait_until(lambda: subprocess.call(check) == 0, "the container to be healthy")
        yield name


@pytest.mark.parametrize(
    ("page", "spec"), [("README.md", "demo-op"), ("docs/service.md", "people")]
)
def test_the_manuals_commands_serve_the_mounted_specs(image, page, spec, tmp_path):
    shutil.copytree(ROOT / "config", tmp_path / "config")
    for saved in (block for block in blocks_of(page) if block.file):
        (tmp_path / saved.file).parent.mkdir(exist_ok=True)
        (tmp_path / saved.file).write_text(saved.code)
    (block,) = blocks_for(page, "test_the_manuals_commands_serve_the_mounted_specs")
    build, start = block.code.replace("\\\n", "").replace("$PWD", str(tmp_path)).splitlines()
    assert build == f"docker build {BUILD_ARGUMENTS}"
    flags = shlex.split(start.removeprefix("docker run ").removesuffix(" exampled"))
    with isolated(*flags, image) as name:
        url, body = f"127.0.0.1:8080/v1/specs/{spec}/parse", f"@{ROOT}/config/demo-request.json"
        assert status_inside(name, url, "--data-binary", body) == 200
        assert status_inside(name, url, "--header", "Host: news.example") == 403


@pytest.fixture(scope="module")
def compose():
    text = run("docker-compose", "--file", ROOT / "docker/compose.yaml", "config", "--format=json")
    return json.loads(text)["services"]["exampled"]


def as_in(service):
    """The flags of `podman run` for a service of a compose file."""
    assert service["read_only"]
    flags = ["--read-only", "--read-only-tmpfs=false", f"--memory={service['mem_limit']}"]
    flags += [f"--cap-drop={name}" for name in service["cap_drop"]]
    flags += [f"--env={name}={value}" for name, value in service["environment"].items()]
    for volume in service["volumes"]:
        source = f"{volume['source']}:" if volume["type"] == "bind" else ""  # Else it is anonymous.
        flags += [f"--volume={source}{volume['target']}{':ro' if volume.get('read_only') else ''}"]
    return flags


def test_compose_file_builds_the_image_and_publishes_on_loopback(compose):
    assert compose["build"] == {"context": str(ROOT), "dockerfile": "docker/Dockerfile"}
    assert [(port["host_ip"], port["target"]) for port in compose["ports"]] == [("127.0.0.1", 8080)]


def test_compose_service_answers_only_to_its_own_names(image, compose):
    statuses = {"localhost:8080": 200, "exampled:8080": 200, "news.example:8080": 403}
    statuses |= {"192.0.2.1:9780": 200, "[2001:db8::1]": 200, "192.0.2.1.news.example": 403}
    with isolated(*as_in(compose), image) as name:
        for url in "127.0.0.1:8080/v1/specs/demo", "127.0.0.1:9780/metrics":
            for host, status in statuses.items():
                assert status_inside(name, url, "--header", f"Host: {host}") == status, host


def test_compose_service_spools_to_its_volume(image, compose):
    with serving(*as_in(compose), image) as client:
        assert large_stream(client).body.count(b"\n") == 20_000
        assert metrics(client)["spool_limit_bytes"] == 8 * 2**30


def test_image_listens_on_every_address_and_answers_to_any_name(image):
    with isolated(image) as name:
        for url in "127.0.0.2:8080/v1/specs", "127.0.0.2:9780/metrics":
            assert status_inside(name, url, "--header", "Host: data.example") == 200


def test_the_file_sets_the_addresses_and_health_outlives_it(image, tmp_path):
    tmp_path.chmod(0o755)
    config = save(tmp_path / "exampled.json", {"listen": "127.0.0.1:9000", "admin_listen": ""})
    with isolated("--read-only", f"--volume={tmp_path}:/etc/exampled:ro", image) as name:
        assert status_inside(name, "127.0.0.1:9000/v1/specs") == 200
        for address in "127.0.0.2:9000", "127.0.0.1:8080", "127.0.0.1:9780":
            assert status_inside(name, f"{address}/readyz") == 0
        config.write_text("{")
        run(*PODMAN, "healthcheck", "run", name)
