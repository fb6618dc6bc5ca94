"""The option `outputs`, which must act as a spec with only those features does."""

import hashlib
import signal
from urllib.parse import urlencode

import pytest

from support.client import json_request
from support.daemon import wait_until
from support.records import example, floats, ints, sequence_example, steps, strings
from support.serving import BODY, PARSE, ages, failure, metrics, save, spec
from support.tfrecord import tfrecord
from support.wire import delimited

DIGEST = "Exampled-Spec-Digest"
INT = {"kind": "FixedLenFeature", "dtype": "int64"}
INTS = {"kind": "VarLenFeature", "dtype": "int64"}
PADDED = {"kind": "FixedLenSequenceFeature", "dtype": "int64", "allow_missing": True}
PARTITIONED = {
    "kind": "RaggedFeature",
    "dtype": "int64",
    "value_key": "a",
    "partitions": [{"kind": "RowLengths", "key": "b"}],
}
PLAIN = example(**{"a": ints(7), "b": ints(1), "a,b": ints(3), "c\\": ints(4), "d\\e": ints(5)})
SEQUENCE = sequence_example({"a": ints(1), "b": ints(2)}, a=steps(ints(3)), c=steps(ints(4)))
RANKING = delimited(1, PLAIN) + delimited(2, PLAIN)
ODD_NAMES = {"features": dict.fromkeys(["a", "b", "a,b", "c\\", "d\\e"], INT)}
TWO_SECTIONS = {
    "context_features": {"a": INT, "b": INT},
    "sequence_features": {"a": PADDED, "c": PADDED},
}
LISTS = {"context_features": {"a": INT}, "example_features": {"b": INT, "c": INTS}, "list_size": 2}


@pytest.mark.parametrize("form", ["json", "proto", "arrow", "jsonl"])
@pytest.mark.parametrize(
    ("record", "whole", "outputs", "part"),
    [
        (PLAIN, ODD_NAMES, "b,a,b", {"features": {"a": INT, "b": INT}}),
        (PLAIN, ODD_NAMES, r"a\,b", {"features": {"a,b": INT}}),
        (PLAIN, ODD_NAMES, r"c\\,d\e", {"features": {"c\\": INT, "d\\e": INT}}),
        (PLAIN, {"features": {"no": INT, "r": PARTITIONED}}, "r", {"features": {"r": PARTITIONED}}),
        (
            PLAIN,
            {"dense_keys": ["a", "b"], "dense_types": ["int64"] * 2, "dense_casts": [None, "bool"]},
            "b",
            {"features": {"b": {**INT, "cast": "bool"}}},
        ),
        (
            SEQUENCE,
            TWO_SECTIONS,
            "a",
            {"context_features": {"a": INT}, "sequence_features": {"a": PADDED}},
        ),
        (SEQUENCE, TWO_SECTIONS, "b", {"context_features": {"b": INT}}),
        (SEQUENCE, TWO_SECTIONS, "c", {"sequence_features": {"c": PADDED}}),
        (RANKING, LISTS, "a", {**LISTS, "example_features": {}}),
        (RANKING, LISTS, "b", {"example_features": {"b": INT}, "list_size": 2}),
    ],
)
def test_the_response_is_that_of_the_smaller_spec(daemon, form, record, whole, outputs, part):
    query = urlencode({"format": form, "outputs": outputs})
    reply = daemon.post(f"/v1/parse?{query}", json_request([record], spec=whole))
    expected = daemon.post(f"/v1/parse?format={form}", json_request([record], spec=part))
    assert (reply.status, reply.body) == (200, expected.body)


def test_other_features_cause_no_errors_and_no_warnings(daemon):
    body = tfrecord([example(age=floats(1), photo=strings("x"))])
    assert failure(daemon.post(PARSE, body)) == (422, "type_mismatch")
    assert list(daemon.post(f"{PARSE}?outputs=photo", body).json()["outputs"]) == ["photo"]

    def warnings(query):
        reply = daemon.post(PARSE + query, BODY, headers={"Exampled-Coverage": "start"})
        return reply.headers["Exampled-Warnings"]

    assert "photo" in warnings("?outputs=photo")
    assert warnings("?outputs=age") == "[]"


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ("outputs=age,phote", 'no output "phote"; did you mean "photo"?'),
        ("outputs=", 'no output ""; it has "age"'),
        ("outputs=age,", 'no output ""'),
        ("outputs=age&outputs=photo", "given twice"),
    ],
)
def test_a_bad_list_is_refused(daemon, query, words):
    reply = daemon.post(f"{PARSE}?{query}", BODY)
    assert failure(reply) == (400, "invalid_request")
    assert words in reply.error["message"]


def test_the_plan_is_cached_under_the_digest_of_the_whole_spec(serve, spec_file):
    with serve() as daemon:
        digest = hashlib.sha256(daemon.get("/v1/specs/people").body).hexdigest()[:32]
        for _ in range(3):
            reply = daemon.post(f"{PARSE}?outputs=age", BODY, headers={DIGEST: digest})
            assert (ages(reply), reply.headers[DIGEST]) == ([31, -1], digest)
        assert metrics(daemon)["inline_specs_compiled_total"] == 1

        save(spec_file, spec(default_age=5))
        daemon.process.send_signal(signal.SIGHUP)
        wait_until(lambda: ages(daemon.post(f"{PARSE}?outputs=age", BODY)) == [31, 5], "a reload")


@pytest.mark.parametrize(("sent", "name"), [("a%2Fb", "a/b"), ("a/b", "a/b"), ("a%252Fb", "a%2Fb")])
def test_a_name_may_have_a_slash(daemon, sent, name):
    features = {"a/b": INTS, "a%2Fb": INTS}
    body = json_request([example()], spec={"features": features})
    assert list(daemon.post(f"/v1/parse?outputs={sent}", body).json()["outputs"]) == [name]
