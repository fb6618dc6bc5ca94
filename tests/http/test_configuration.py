"""Flags, variables and the file."""

import json
import os
import re
import subprocess

import pytest

from support import ROOT
from support.client import Client, json_request
from support.command import run_command
from support.daemon import Daemon
from support.serving import BODY, MIB, PARSE, ages, metrics, save, spec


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
        ("--config missing.json", "No such file"),
    ],
)
def test_bad_flags_are_explained(binary, spec_file, flags, words):
    assert words in refusal(binary, *flags.split(), cwd=spec_file.parent)


def test_a_bad_variable_is_named(binary):
    message = refusal(binary, env=os.environ | {"EXAMPLED_LOG_LEVEL": "loud"})
    assert 'EXAMPLED_LOG_LEVEL: found "loud"' in message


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


def test_every_flag_is_documented(binary):
    usage = run_command(binary, "serve", "--help").stdout.decode()
    flags = re.findall(r"^  --([a-z-]+)", usage, re.MULTILINE)
    page = (ROOT / "docs/configuration.md").read_text().replace("_", "-")
    assert len(flags) > 20
    assert [flag for flag in flags if not re.search(f"`(--)?{flag}[` ]", page)] == []
