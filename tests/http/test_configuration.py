"""Flags, variables and the file."""

import json
import os
import subprocess

import pytest

from support.client import Client, json_request
from support.command import run_command
from support.daemon import Daemon
from support.serving import BODY, MIB, PARSE, ages, metrics, save, spec, wait_for_metric


def refusal(binary, *flags, **options):
    return run_command(binary, "serve", "--check", *flags, status=2, **options).stderr


def test_a_flag_beats_a_variable_which_beats_the_file(binary, tmp_path):
    def budget(*flags, **variables):
        with Daemon(binary, *flags, env={"EXAMPLED_CONFIG": str(config), **variables}) as daemon:
            return metrics(daemon)["memory_budget_bytes"]

    config = save(tmp_path / "config.json", {"memory_budget_bytes": 1e7})
    assert budget(EXAMPLED_PORT="tcp://127.0.0.1:80", EXAMPLED_MEMORY_BUDGET_BYTES="") == 10**7
    assert budget(EXAMPLED_MEMORY_BUDGET_BYTES="20 MB") == 20 * 10**6
    assert budget("--memory-budget-bytes=1.5Mi", EXAMPLED_MEMORY_BUDGET_BYTES="20MB") == 1.5 * MIB


def test_the_file_holds_specs_and_paths_relative_to_itself(binary, tmp_path, spec_file):
    (tmp_path / "token").write_text("t")
    specs = {"path": "people.json", "object": {"file": "people.json"}, "people": "missing.json"}
    text = json.dumps({"token_file": "token", "threads": None, "specs": specs}, indent=2)
    (tmp_path / "config.json").write_text(text, encoding="utf-8-sig", newline="\r\n")
    flags = ["--config", tmp_path / "config.json", "--spec", f"people={spec_file}"]
    with Daemon(binary, *flags) as daemon:
        headers = {"Authorization": "Bearer t"}
        assert daemon.get("/v1/specs", headers).json() == {"specs": ["object", "path", "people"]}
        assert ages(daemon.post(PARSE, BODY, None, headers)) == [31, -1]


def test_a_spec_in_the_file_keeps_its_numbers_and_keys(binary, tmp_path):
    exact = {
        "dense_keys": ["a\0b", "é"],
        "dense_types": ["int64", "float"],
        "dense_shapes": [[2], [2]],
        "dense_defaults": [[2**63 - 1, -(2**63)], [0.1, -0.0]],
    }
    config = save(tmp_path / "config.json", {"specs": {"people": exact}})
    with Daemon(binary, "--config", config) as daemon:
        outputs = daemon.post(PARSE, json_request([b""])).json()["outputs"]
    assert list(outputs) == exact["dense_keys"]
    assert repr([output["values"] for output in outputs.values()]) == repr(exact["dense_defaults"])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{"max_body_byte": 1}', ['did you mean "max_body_bytes"']),
        ('{"max_body_bytes": "5 M"}', ['"max_body_bytes"', '"5 M"', "256MiB"]),
        ('{"max_body_bytes": -1}', ['"max_body_bytes"', '"-1"']),
        ('{"threads": 1.5}', ['"threads"', "whole number"]),
        ('{"threads": true}', ['"threads"', "true"]),
        ('{"threads": 1, "threads": 2}', ['"threads"', "repeated"]),
        ('{"idle_timeout_seconds": 0}', ['"idle_timeout_seconds"', "more than 0"]),
        ('{"token_file": 7}', ['"token_file"', "a path"]),
        ('{"allowed_hosts": 7}', ['"allowed_hosts"', "a list of strings"]),
        ('{"allowed_hosts": ["a", null]}', ['"allowed_hosts"', "a string"]),
        ('{\n"threads": 1,\n}', ["line 3"]),
        ("[]", ["an object"]),
        ('{"specs": []}', ['"specs"']),
        ('{"specs": {"a/b": {}}}', ['"a/b"', "name"]),
        ('{"specs": {"a": "missing.json"}}', ['"a"', "missing.json", "No such file"]),
        ('{"specs": {"a": {"features": {"x": {"kind": "Odd"}}}}}', ['"a"', '"x"', '"Odd"']),
    ],
)
def test_a_bad_file_is_named_with_member_and_cause(binary, tmp_path, text, words):
    (tmp_path / "bad.json").write_text(text)
    message = refusal(binary, "--config", tmp_path / "bad.json")
    assert all(word in message for word in ["bad.json", *words]), message


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--max-body-byte 1", "did you mean --max-body-bytes"),
        ("--threads", "needs a value"),
        ("--threads 0x10", '--threads: found "0x10"'),
        ("--check=yes", "takes no value"),
        ("people.json", "only flags"),
        ("--listen 8080", "HOST:PORT"),
        ("--listen 127.0.0.1:65536", "HOST:PORT"),
        ("--listen unix:", "path"),
        ("--spec people.json", "NAME=FILE"),
        ("--spec a=people.json --spec a=people.json", "twice"),
        ("--signature a=predict", "no --spec"),
        ("--tls-key-file people.json", "tls_cert_file is not set"),
        ("--token-file people.json", "without spaces"),
        ("--token-file /dev/null", "empty"),
        ("--token-file=", "--token-file: the value is empty"),
        ("--config=", "--config: the value is empty"),
        ("--config missing.json", "No such file"),
    ],
)
def test_bad_flags_are_explained(binary, spec_file, flags, words):
    assert words in refusal(binary, *flags.split(), cwd=spec_file.parent)


def test_a_bad_variable_is_named(binary):
    message = refusal(binary, env=os.environ | {"EXAMPLED_LOG_LEVEL": "loud"})
    assert 'EXAMPLED_LOG_LEVEL: found "loud"' in message


@pytest.mark.parametrize(
    ("wrong", "right"),
    [
        *((name, "TOKEN_FILE") for name in ("TOKEN", "TOKENS", "TOKNE", "AUTH_TOKEN", "TOKENFILE")),
        *((name, "TOKEN_FILE") for name in ("TOKEN_PATH", "_TOKEN_FILE", "token_file")),
        *((name, "TLS_CERT_FILE") for name in ("TLS", "TLS_CERT", "CERT_FILE", "SSL_CERT")),
        *((name, "LISTEN") for name in ("LISTN", "LISTEN_ADDRESS", "LISTEN_PORT")),
        *((name, "CONFIG") for name in ("CONFG", "CONFIG_FILE")),
        *((name, "MAX_BODY_BYTES") for name in ("MAX_BODY", "MAX_BODY_BYTE", "MAX_BODY_SIZE")),
        ("TLS_KEY", "TLS_KEY_FILE"),
        ("ALLOWED_HOST", "ALLOWED_HOSTS"),
        ("MEMORY", "MEMORY_BUDGET_BYTES"),
        ("NUM_THREADS", "THREADS"),
        ("IDLE_TIMEOUT", "IDLE_TIMEOUT_SECONDS"),
        ("LOGLEVEL", "LOG_LEVEL"),
    ],
)
def test_a_variable_that_is_nearly_a_setting_stops_start_up(binary, wrong, right):
    message = refusal(binary, env=os.environ | {f"EXAMPLED_{wrong}": "secret"})
    assert f'"EXAMPLED_{wrong}" is not a setting; did you mean EXAMPLED_{right}?' in message
    assert "secret" not in message


@pytest.mark.parametrize(
    "wrong",
    ["exampled_token_file", "EXAMPLED-TOKEN-FILE", "EXAMPLE_TOKEN_FILE", "EXAMPELD_TOKEN_FILE"],
)
def test_a_misspelt_prefix_stops_start_up(binary, wrong):
    assert "did you mean EXAMPLED_TOKEN_FILE?" in refusal(binary, env=os.environ | {wrong: "a"})


def test_unrelated_variables_are_ignored(binary):
    own = "BINARY REAL_DATA WERROR CPU MICROHTTPD RANDOM_SEED RANDOM_CASES TESTS INSTALL PYTHON TAG"
    scripts = "URL HOST PORT VERSION HOME IMAGE LOG_DIR OUTPUT ADMIN_EMAIL ENV_FILE"
    variables = {f"EXAMPLED_{name}": "1" for name in f"{own} {scripts}".split()}
    variables |= {"EXAMPLE_TOKEN": "a", "EXAMPLE_CONFIG": "a", "EXAMPLED_TOKEN": "", "TOKEN": "a"}
    run_command(binary, "serve", "--check", env=os.environ | variables)


@pytest.mark.parametrize("suffix", ["", "2", "_ADMIN", "_TOKEN", "_TLS", "_LISTEN", "_CONFIG"])
def test_the_variables_of_a_kubernetes_service_are_ignored(binary, suffix):
    variables = {
        "SERVICE_HOST": "127.0.0.1",
        "SERVICE_PORT": "8080",
        "SERVICE_PORT_TLS": "8080",
        "PORT": "tcp://127.0.0.1:8080",
        "PORT_8080_TCP": "tcp://127.0.0.1:8080",
        "PORT_8080_TCP_PROTO": "tcp",
        "PORT_8080_TCP_PORT": "8080",
        "PORT_53_UDP_ADDR": "127.0.0.1",
    }
    service = {f"EXAMPLED{suffix}_{name}": value for name, value in variables.items()}
    run_command(binary, "serve", "--check", env=os.environ | service)


def test_a_reload_fails_until_a_restart_applies_a_change_of_access(binary, tmp_path):
    (tmp_path / "token").write_text("t")
    config = save(tmp_path / "config.json", {})
    with Daemon(binary, "--config", config) as daemon:
        save(config, {"token_file": "token", "specs": {"people": spec()}})
        daemon.wait_for_log("token_file has changed")
        assert "is still off; restart" in daemon.log
        assert metrics(daemon)["last_reload_successful"] == 0
        assert ages(daemon.post(PARSE, BODY)) == [31, -1]
        save(config, {"listen": "127.0.0.1:1"})  # The flag overrides it, so nothing changes.
        wait_for_metric(daemon, "last_reload_successful", 1)


def test_check_does_not_listen(binary, daemon, tmp_path):
    config = save(tmp_path / "config.json", {"listen": daemon.address, "specs": {"a": spec()}})
    assert b"1 spec" in run_command(binary, "serve", "--check", "--config", config).stdout
    assert "already in use" in run_command(binary, "serve", "--config", config, status=1).stderr


def test_port_zero_is_reported(binary):
    command = [binary, "serve", "--listen", "127.0.0.1:0", "--log-format", "json"]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        try:
            assert Client(json.loads(process.stderr.readline())["address"]).is_ready()
        finally:
            process.terminate()
            process.communicate()
    assert process.returncode == 0
