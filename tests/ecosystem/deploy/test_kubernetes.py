"""Has a real API server judge the manifests. No pod runs, so the tests stand in for the kubelet."""

import json
import re
import secrets
import ssl
import subprocess
from base64 import b64decode
from contextlib import contextmanager
from urllib.parse import quote

import pytest

from support import ROOT
from support.client import Client
from support.daemon import Daemon, free_port, wait_until
from support.manual import blocks_for
from support.process import make_certificate, run, running

MANIFESTS = ROOT / "docker/kubernetes"
OVERLAY = ROOT / "docker/kubernetes-secure"
TOKEN = "made-up"
APPLY = "apply", "--dry-run=server", "--validate=strict", "--warnings-as-errors", "--output=json"


@pytest.fixture(scope="module")
def kubectl(tmp_path_factory):
    """The command for a new cluster whose default namespace wants the restricted profile."""
    work = tmp_path_factory.mktemp("cluster")
    token, port, etcd_url = secrets.token_hex(), free_port(), f"http://127.0.0.1:{free_port()}"
    (work / "tokens.csv").write_text(f"{token},admin,1,system:masters\n")
    run("openssl", "genrsa", "-out", work / "accounts.key", "2048")
    etcd = (
        "etcd",
        f"--listen-client-urls={etcd_url}",
        f"--advertise-client-urls={etcd_url}",
        f"--listen-peer-urls=http://127.0.0.1:{free_port()}",
    )
    server = (
        "kube-apiserver",
        f"--etcd-servers={etcd_url}",
        "--bind-address=127.0.0.1",
        "--advertise-address=127.0.0.1",
        f"--secure-port={port}",
        "--endpoint-reconciler-type=none",
        "--cert-dir=certs",
        "--token-auth-file=tokens.csv",
        "--authorization-mode=RBAC",
        "--service-account-key-file=accounts.key",
        "--service-account-signing-key-file=accounts.key",
        "--service-account-issuer=https://localhost",
        "--service-cluster-ip-range=10.96.0.0/24",
    )
    command = (
        "kubectl",
        "--kubeconfig=/dev/null",
        f"--cache-dir={work}/cache",
        f"--server=https://127.0.0.1:{port}",
        f"--certificate-authority={work}/certs/apiserver.crt",
        f"--token={token}",
    )
    restrict = *command, "label", "ns", "default", "pod-security.kubernetes.io/warn=restricted"
    with running(*etcd, cwd=work), running(*server, cwd=work):
        wait_until(lambda: subprocess.call(restrict) == 0, "the API server", timeout=180)
        yield command


@pytest.fixture(scope="module")
def certificate(kubectl, tmp_path_factory):
    """Makes the overlay's Secrets as the manual does, and returns the certificate's file."""
    work = tmp_path_factory.mktemp("secrets")
    certificate, _ = make_certificate(work / "files")
    (certificate.parent / "token").write_text(f"{TOKEN}\n")
    manual = (ROOT / "docs/reference/deploy.md").read_text()
    for command in re.findall("^kubectl (create secret .*)", manual, re.M):
        run(*kubectl, *command.split(), cwd=certificate.parent)
    return certificate


def accepted(kubectl, folder):
    items = json.loads(run(*kubectl, *APPLY, "--kustomize", folder))["items"]
    return {item["kind"]: item for item in items}


@pytest.fixture(scope="module", params=[MANIFESTS, OVERLAY], ids=lambda folder: folder.name)
def objects(kubectl, request):
    return accepted(kubectl, request.param)


def files_of(kubectl, objects, volume):
    if "configMap" in volume:
        assert volume["configMap"]["name"] == objects["ConfigMap"]["metadata"]["name"]
        return {name: text.encode() for name, text in objects["ConfigMap"]["data"].items()}
    if "secret" in volume:
        secret = run(*kubectl, "get", "secret", volume["secret"]["secretName"], "--output=json")
        return {name: b64decode(text) for name, text in json.loads(secret)["data"].items()}
    return {}


@contextmanager
def pod_running(binary, kubectl, objects, certificate, root):
    """The daemon with the pod's volumes, under `root`, and its variables; and its admin port."""
    pod = objects["Deployment"]["spec"]["template"]["spec"]
    (container,) = pod["containers"]
    volumes = {volume["name"]: volume for volume in pod["volumes"]}
    for mount in container["volumeMounts"]:
        folder = root / mount["mountPath"].lstrip("/")
        folder.mkdir(parents=True)
        for name, content in files_of(kubectl, objects, volumes[mount["name"]]).items():
            (folder / name).write_bytes(content)
    env = {entry["name"]: f"{root}{entry['value']}" for entry in container.get("env", [])}
    uses_tls = "EXAMPLED_TLS_CERT_FILE" in env
    tls = ssl.create_default_context(cafile=certificate) if uses_tls else None
    admin = Client(f"127.0.0.1:{free_port()}", tls)
    flags = "--config", root / "etc/exampled/exampled.json", "--drain-delay-seconds=0"
    with Daemon(binary, *flags, "--admin-listen", admin.address, tls=tls, env=env) as daemon:
        wait_until(admin.is_ready, "the second address")
        yield daemon, admin


@pytest.mark.usefixtures("certificate")
@pytest.mark.parametrize("page", ["docs/service.md", "docs/reference/deploy.md"])
def test_the_manuals_commands_apply(kubectl, page):
    (block,) = blocks_for(page, "test_the_manuals_commands_apply")
    (folder,) = re.findall("^kubectl apply -k (.*)", block.code, re.M)
    assert "Deployment" in accepted(kubectl, ROOT / folder)


def test_objects_are_accepted_and_refer_to_each_other(objects):
    deployment = objects["Deployment"]
    pod = deployment["spec"]["template"]
    target = objects["HorizontalPodAutoscaler"]["spec"]["scaleTargetRef"]
    assert target["name"] == deployment["metadata"]["name"]
    assert objects["Service"]["spec"]["selector"] == pod["metadata"]["labels"]
    assert objects["PodDisruptionBudget"]["spec"]["selector"] == deployment["spec"]["selector"]
    assert objects["NetworkPolicy"]["spec"]["podSelector"] == deployment["spec"]["selector"]


def test_the_spool_has_a_volume_that_max_spool_bytes_cannot_fill(objects):
    pod = objects["Deployment"]["spec"]["template"]["spec"]
    (container,) = pod["containers"]
    settings = json.loads(objects["ConfigMap"]["data"]["exampled.json"])
    mounts = {mount["mountPath"]: mount for mount in container["volumeMounts"]}
    mount = mounts[settings.get("spool_dir", "/tmp")]
    (volume,) = (volume["emptyDir"] for volume in pod["volumes"] if volume["name"] == mount["name"])
    assert not mount.get("readOnly")
    assert "medium" not in volume
    requested = container["resources"]["requests"]["ephemeral-storage"]
    sizes = settings["max_spool_bytes"], volume["sizeLimit"], requested
    spool, limit, request = (int(size.removesuffix("Gi")) for size in sizes)
    assert spool < limit <= request


def test_the_network_policy_admits_clients_and_prometheus_only(objects):
    policy = objects["NetworkPolicy"]["spec"]
    (container,) = objects["Deployment"]["spec"]["template"]["spec"]["containers"]
    sources = {port["port"]: rule["from"] for rule in policy["ingress"] for port in rule["ports"]}
    assert sources.keys() == {port["name"] for port in container["ports"]}
    # Kustomize adds its labels to some selectors, which would leave the daemon as its only client.
    assert sources["http"] == [{"podSelector": {}}]
    monitoring = {"matchLabels": {"kubernetes.io/metadata.name": "monitoring"}}
    assert sources["admin"] == [{"podSelector": {}}, {"namespaceSelector": monitoring}]
    assert "Egress" in policy["policyTypes"]
    assert "egress" not in policy


@pytest.mark.parametrize(
    ("right", "wrong", "complaint"),
    [
        ("readinessProbe:", "readynessProbe:", "unknown field"),
        ("runAsNonRoot: true", "runAsNonRoot: false", "would violate PodSecurity"),
    ],
)
def test_the_server_would_notice_a_fault(kubectl, right, wrong, complaint):
    broken = run("kubectl", "kustomize", MANIFESTS).replace(right, wrong)
    with pytest.raises(AssertionError, match=complaint):
        run(*kubectl, *APPLY, "--filename=-", input=broken)


def test_the_pod_starts_and_answers_its_probes(binary, kubectl, objects, certificate, tmp_path):
    pod = objects["Deployment"]["spec"]["template"]
    (container,) = pod["spec"]["containers"]
    ports = {port["name"]: port["containerPort"] for port in container["ports"]}
    with pod_running(binary, kubectl, objects, certificate, tmp_path) as (daemon, admin):
        specs = daemon.get("/v1/specs", {"Authorization": f"Bearer {TOKEN}"})
        assert specs.json() == {"specs": ["demo"]}
        assert daemon.get("/v1/specs").status == (401 if daemon.tls else 200)
        for probe in ("readinessProbe", "livenessProbe"):
            asked = container[probe]["httpGet"]
            assert asked["scheme"] == ("HTTPS" if admin.tls else "HTTP")
            assert admin.get(asked["path"]).status == 200
            in_image = f"EXAMPLED_DEFAULT_ADMIN_LISTEN=0.0.0.0:{ports[asked['port']]}"
            assert in_image in (ROOT / "docker/Dockerfile").read_text()
        # The annotations invite a scrape only if it would succeed.
        is_annotated = "prometheus.io/scrape" in pod["metadata"].get("annotations", {})
        assert is_annotated == (admin.get("/metrics").status == 200)


def register_pod(kubectl, template, ports):
    """Tells the API server that a pod of the template runs on these loopback ports."""
    for port in template["spec"]["containers"][0]["ports"]:
        port["containerPort"] = ports[port["name"]]
    template["metadata"]["name"] = "exampled-0"
    pod = json.dumps({"apiVersion": "v1", "kind": "Pod", **template})
    run(*kubectl, "create", "serviceaccount", "default")
    run(*kubectl, "create", "--filename=-", input=pod)
    status = json.dumps({"status": {"phase": "Running", "podIP": "127.0.0.1"}})
    run(*kubectl, "patch", "pod", "exampled-0", "--subresource=status", "--patch", status)


@contextmanager
def prometheus_running(kubectl, certificate, work):
    """Prometheus with the overlay's job, and the alerts without their delays. Yields its query."""
    options = dict(option[2:].split("=", 1) for option in kubectl[1:])
    job = (OVERLAY / "prometheus.yaml").read_text().replace("ca.crt", certificate.name)
    job = job.replace("/etc/prometheus/exampled", str(certificate.parent))
    cluster = f"""api_server: {options["server"]}
      authorization: {{credentials: "{options["token"]}"}}
      tls_config: {{ca_file: {options["certificate-authority"]}}}
      """
    (work / "prometheus.yaml").write_text(
        "global: {scrape_interval: 500ms, evaluation_interval: 500ms}\n"
        "rule_files: [alerts.yaml]\n"
        f"scrape_configs:\n{job.replace('namespaces:', cluster + 'namespaces:')}"
    )
    rules = (ROOT / "docker/alerts.yaml").read_text()
    (work / "alerts.yaml").write_text(re.sub(r"for: \d+m", "for: 0s", rules))
    client = Client(f"127.0.0.1:{free_port()}")

    def query(expression):
        try:
            reply = client.get(f"/api/v1/query?query={quote(expression)}")
        except ConnectionError:
            return []
        return reply.json()["data"]["result"] if reply.status == 200 else []

    flags = "--config.file=prometheus.yaml", f"--storage.tsdb.path={work}/data"
    with running("prometheus", *flags, f"--web.listen-address={client.address}", cwd=work):
        yield query


def test_prometheus_scrapes_the_overlay_and_raises_alerts(binary, kubectl, certificate, tmp_path):
    def wait_for_alerts(*names):
        def firing():
            return {found["metric"]["alertname"] for found in query('ALERTS{alertstate="firing"}')}

        wait_until(lambda: firing() == {f"Exampled{name}" for name in names}, f"alerts {names}")

    objects = accepted(kubectl, OVERLAY)
    with (
        pod_running(binary, kubectl, objects, certificate, tmp_path) as (daemon, admin),
        prometheus_running(kubectl, certificate, tmp_path) as query,
    ):
        ports = {"http": daemon.port, "admin": admin.port}
        register_pod(kubectl, objects["Deployment"]["spec"]["template"], ports)
        wait_until(lambda: query("up == 1"), "a scrape")
        assert [found["metric"]["instance"] for found in query("up")] == [admin.address]
        rules = (ROOT / "docker/alerts.yaml").read_text()
        for series in re.findall(r"exampled_\w+(?:{.*?})?", rules):
            assert query(series), series
        wait_for_alerts()

        cut = (ROOT / "config/demo.tfrecord").read_bytes()[:-1]
        headers = {"Authorization": f"Bearer {TOKEN}"}
        assert daemon.post("/v1/specs/demo/parse?on_error=skip", cut, None, headers).status == 200
        (tmp_path / "etc/exampled/demo.json").write_text("{")
        wait_for_alerts("SkippingRecords", "ReloadFailed")

        (tmp_path / "run/exampled/token/token").write_text("unknown-to-prometheus")
        wait_for_alerts("SkippingRecords", "Down", "Absent")
