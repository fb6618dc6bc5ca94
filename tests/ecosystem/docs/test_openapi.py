"""Holds /openapi.json to the OpenAPI standard, to the route table, and to real exchanges."""

import json
import re

import jsonschema
import openapi_spec_validator
import pytest

from support import ROOT
from support.client import JSON, json_request
from support.conformance import load_cases
from support.daemon import Daemon
from support.records import example, floats, ints, sequence_example, steps, strings
from support.schemas import feature
from support.tfrecord import tfrecord

RECORDS = [example(score=floats(float("nan")), tags=strings(b"\xff", "a"), age=ints(3)), b"\xff"]
PARAMETERS = {"version": 1, "file": "main.js"}
INPUT = {"name": "serialized", "datatype": "BYTES", "shape": [2]}
INFERENCE = {
    "id": "a",
    "parameters": {"on_error": "skip"},
    "inputs": [INPUT | {"data": [{"b64": text} for text in json_request(RECORDS)["serialized"]]}],
}


@pytest.fixture(scope="module")
def daemon(binary, tmp_path_factory):
    schema = tmp_path_factory.mktemp("specs") / "schema"
    schema.write_text(feature("type: FLOAT image_domain {}", "age"))
    config = ROOT / "config/exampled.json"
    with Daemon(binary, "--config", config, "--spec", f"schema={schema}") as daemon:
        yield daemon


@pytest.fixture(scope="module")
def document(daemon):
    return daemon.get("/openapi.json").json()


def resolved(node, document):
    """The node with references replaced, and with no room for members that it does not list."""
    if isinstance(node, list):
        return [resolved(item, document) for item in node]
    if not isinstance(node, dict):
        return node
    if "$ref" in node:
        _, _, section, name = node["$ref"].split("/")
        return resolved(document["components"][section][name], document)
    closed = {"additionalProperties": False} if "properties" in node else {}
    return closed | {name: resolved(value, document) for name, value in node.items()}


@pytest.fixture(scope="module")
def operations(document):
    paths = resolved(document["paths"], document)
    return {f"{verb.upper()} {path}": paths[path][verb] for path in paths for verb in paths[path]}


@pytest.fixture(scope="module")
def exchange(daemon, operations):
    """Makes a request, and checks it and its reply against the route's description."""

    def check(value, content):
        jsonschema.Draft202012Validator(content[JSON]["schema"]).validate(value)

    def call(route, body=None, query="", name="demo", status=200):
        operation, (verb, path) = operations[route], route.split()
        target = path.format(name=name, **PARAMETERS) + query
        reply = daemon.get(target) if verb == "GET" else daemon.post(target, body)
        assert reply.status == status, (route, reply.body)
        if isinstance(body, dict) and status == 200:
            check(body, operation["requestBody"]["content"])

        described = operation["responses"][str(status) if status < 400 else "default"]
        for header, about in described.get("headers", {}).items():
            assert header in reply.headers or not about.get("required")
        assert reply.headers.get_content_type() in described["content"]
        if reply.headers.get_content_type() == JSON:
            check(reply.json(), described["content"])
        return reply

    return call


def test_it_is_valid_openapi(daemon, document):
    openapi_spec_validator.validate(document, cls=openapi_spec_validator.OpenAPIV31SpecValidator)
    assert document["info"]["version"] == daemon.get("/").json()["version"]


def test_it_has_exactly_the_daemons_routes(daemon, operations):
    assert sorted(operations) == sorted(daemon.get("/").json()["routes"])


def test_it_has_every_error_code(document):
    header = (ROOT / "core/include/exampled/exampled.h").read_text()
    codes = re.findall(r"EXD_(\w+) =", header.split("enum exd_code")[1].split("}")[0])
    described = document["components"]["schemas"]["Error"]["properties"]["code"]["examples"]
    assert described == [code.lower() for code in codes]


def test_it_knows_which_routes_need_no_token(binary, operations, tmp_path):
    (tmp_path / "token").write_text("sesame")
    with Daemon(binary, "--token-file", tmp_path / "token") as guarded:
        for route, operation in operations.items():
            reply = guarded.call(*route.format(name="demo", **PARAMETERS).split())
            assert (reply.status != 401) == (operation.get("security") == []), route


def test_every_route_answers_as_described(exchange, operations):
    spec = exchange("GET /v1/specs/{name}").json()
    bodies = {"/v1/parse": json_request(RECORDS[:1], spec=spec), "infer": INFERENCE}
    bodies |= dict.fromkeys(["/ui/report", "/ui/records", "/ui/faults"], tfrecord(RECORDS))
    bodies["/ui/files"] = {"entries": [{"path": "a.tfrecord", "size": 1}]}
    queries = {"POST /v1/validate": "?spec=schema", "POST /ui/faults": "?code=damage"}
    for route in operations:
        suited = (body for ending, body in bodies.items() if route.endswith(ending))
        body = next(suited, json_request(RECORDS[:1])) if "POST" in route else None
        exchange(route, body, queries.get(route, ""), status=308 if route == "GET /ui/" else 200)
        if "POST" in route:
            exchange(route, b"{", "?unknown=1" if "/ui/" in route else "", status=400)
        if "{name}" in route:
            exchange(route, b"{}", name="unknown", status=404)


def test_every_option_and_value_is_taken(exchange, operations):
    route, body = "POST /v1/specs/{name}/parse", tfrecord([example(score=floats(1))])
    options = [option for option in operations[route]["parameters"] if option["in"] == "query"]
    for option in options:
        for value in option["schema"].get("enum", ["score" if option["name"] == "outputs" else 1]):
            exchange(route, body, f"?batch_size=1&{option['name']}={value}")
    # The refusals list what the daemon knows.
    for query, described in (
        ("?unknown=1", [option["name"] for option in options]),
        ("?format=unknown", options[0]["schema"]["enum"]),
    ):
        message = exchange(route, body, query, status=400).error["message"]
        known = re.split(", | or ", re.split("use |must be ", message)[-1])
        assert sorted(known) == sorted(described)


def test_no_route_takes_an_option_or_a_digest_that_is_not_described(daemon, operations):
    def described(operation, place):
        return {p["name"] for p in operation.get("parameters", []) if p["in"] == place}

    options = {"spec"}.union(*(described(operation, "query") for operation in operations.values()))
    body = json.dumps(json_request([], spec=daemon.get("/v1/specs/demo").json()))
    for route, operation in operations.items():
        verb, path = route.format(name="demo", **PARAMETERS).split()
        sent = body if verb == "POST" else None
        # These bodies can hold no spec.
        named = "?spec=schema" if path in ("/ui/report", "/ui/faults", "/v1/validate") else ""
        named += "&code=damage" if path == "/ui/faults" else ""
        reply = daemon.call(verb, path + named, sent, {"Exampled-Spec-Digest": "another"})
        assert (reply.status == 412) == ("Exampled-Spec-Digest" in described(operation, "header"))
        for option in options if verb == "POST" else ():
            refusal = daemon.post(f"{path}?{option}=demo", b"{}").body
            is_unknown = re.search(b"(unknown|no) option|this route has none", refusal)
            assert bool(is_unknown) != (option in described(operation, "query")), (route, refusal)


def test_every_type_and_form_of_body_is_described(daemon, exchange, operations):
    route = "POST /v1/specs/{name}/parse"
    message = daemon.post("/v1/specs/demo/parse", b"", "text/csv").error["message"]
    described = operations[route]["requestBody"]["content"]
    assert (
        set(re.findall(r"application/[\w-]+", message)) | {"multipart/form-data"}
        == described.keys()
    )
    members = re.findall(r'"(\w+)"', exchange(route, {"?": 1}, status=400).error["message"])
    assert set(members) == described[JSON]["schema"]["properties"].keys()
    record = INFERENCE["inputs"][0]["data"][0]
    for body in ({"instances": [{"x": record}]}, {"inputs": [record]}, {"inputs": {"x": [record]}}):
        exchange(route, body | {"signature_name": "serving_default"})
    for rows in [[record]], [{"x": [record]}]:
        exchange(route, {"instances": rows})
    exchange(route, {"inputs": {"x": [[record]]}})


def test_every_kind_of_output_and_finding_is_described(exchange):
    for case in load_cases("op_examples", "features", "sequence", "ranking", "random_arrays")[::3]:
        if "error" not in case["expect"] and "may_refuse" not in case:
            exchange("POST /v1/parse", case["request"], "?int64=string")
    named = json_request(RECORDS, names=["a", "b"])
    assert exchange("POST /v1/specs/{name}/parse", named, "?on_error=skip").json()["skipped"]
    exchange("POST /v1/specs/{name}/parse", named, status=422)

    records = [*RECORDS, sequence_example({"age": floats(1)}, list=steps(ints(1)))]
    spec = {"features": {"age": {"kind": "FixedLenFeature", "dtype": "int64"}}}
    report = exchange("POST /v1/inspect", json_request(records, spec=spec), "?stats=true").json()
    assert all(report[part] for part in ("feature_lists", "damage", "violations"))
    report = exchange("POST /v1/validate", json_request(records), "?spec=schema").json()
    assert all(report[part] for part in ("anomalies", "unchecked"))
