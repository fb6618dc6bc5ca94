"""The Python client's parse and inspect."""

import json
import multiprocessing
import pickle
import ssl
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from google.protobuf import descriptor_pb2

import exampled
from exampled import _spec
from exampled._client import _messages, _request, _response
from exampled._transport import Target
from support import ROOT
from support.client import PROTOBUF
from support.daemon import Daemon
from support.process import make_certificate
from support.records import example, floats, ints, strings
from support.tfrecord import read_tfrecord

CONFIG = ROOT / "config/exampled.json"
DEMO_FILE = ROOT / "config/demo.tfrecord"
DEMO = read_tfrecord(DEMO_FILE)


@pytest.fixture(scope="module")
def client(binary):
    with Daemon(binary, "--config", CONFIG) as daemon, exampled.Client(daemon.url) as client:
        yield client


def test_a_spec_may_be_a_name_or_json(client):
    op_form = {"dense_keys": ["age"], "dense_types": ["int64"], "dense_defaults": [-1]}
    for spec in "demo", json.loads(CONFIG.read_text())["specs"]["demo"], op_form:
        batch = client.parse(iter(DEMO), spec)
        assert (batch.batch_size, batch["age"].tolist()) == (3, [31, -1, 54])


def test_records_of_every_length_class_arrive_whole(client):
    values = [b"x" * size for size in (0, 100, 127, 128, 16_383, 16_384, 2**21, 5)]
    records = [b"", *(example(a=strings(value)) for value in values)]
    batch = client.parse(records, {"a": exampled.FixedLenFeature([], bytes, "none")})
    assert batch["a"].tolist() == [b"none", *values]


def test_numbers_are_views_of_the_response_wherever_they_lie(client):
    features = {"k" * size: exampled.FixedLenFeature([], "int64", 7) for size in range(1, 17)}
    body = _request.of_records(DEMO, (), _spec.to_json(features))
    response = client._transport.post(Target("/v1/parse?format=proto", PROTOBUF), body)
    for array in _response.read_batch(response).values():
        assert (array * 2).tolist() == [14, 14, 14]
        assert np.shares_memory(array, np.frombuffer(response, np.uint8))


@pytest.mark.parametrize("body", [b"\x12\x05ab", b"\x08", b"\x0f", b"<html>"])
def test_a_reply_that_is_no_response_is_an_error(body):
    with pytest.raises(exampled.Error, match="not a valid ParseResponse"):
        _response.read_batch(body)


@pytest.mark.parametrize("records", [b"\xff", [b"\xff"]])
@pytest.mark.parametrize("names", ["only", b"only", ["only"]])
def test_one_record_keeps_its_name(client, records, names):
    with pytest.raises(exampled.DataError) as raised:
        client.parse(records, "demo", names=names)
    assert raised.value.name == "only"


def test_arguments_of_the_wrong_kind_are_explained(client):
    with pytest.raises(TypeError, match="read_tfrecords"):
        client.parse(str(DEMO_FILE), "demo")
    with pytest.raises(TypeError, match="a name or a dictionary"):
        client.parse(DEMO, CONFIG)
    with pytest.raises(ValueError, match="one name, not 2"):
        client.parse(DEMO[0], "demo", names=["a", "b"])


def test_sparse_and_ragged_helpers(client):
    batch = client.parse(DEMO, "demo")
    assert batch["tags"].to_dense().tolist() == [[b"news", b"sport"], [b"", b""], [b"music", b""]]
    assert batch["clicks"].to_list() == [[7, 8], [9], []]
    nested = exampled.RaggedTensor(np.arange(3), (np.array([0, 2, 2]), np.array([0, 1, 3])))
    assert nested.to_list() == [[[0], [1, 2]], []]
    assert nested.values.to_list() == [[0], [1, 2]]
    assert nested.row_splits.tolist() == [0, 2, 2]


def test_an_error_says_where_and_survives_pickling(client):
    with pytest.raises(exampled.DataError) as raised:
        client.parse([DEMO[0], example(score=ints(1))], "demo", names=["first", "second"])
    error = pickle.loads(pickle.dumps(raised.value))
    assert (error.code, error.record, error.key) == ("type_mismatch", 1, "score")
    assert (error.name, error.offset) == ("second", None)
    assert str(error) == raised.value.message


@pytest.mark.parametrize(
    ("spec", "code"),
    [("no/such spec", "unknown_spec"), ({"a": exampled.VarLenFeature(np.float64)}, "invalid_spec")],
)
def test_a_bad_request_is_no_data_error(client, spec, code):
    with pytest.raises(exampled.Error) as raised:
        client.parse(DEMO, spec)
    assert (type(raised.value), raised.value.code) == (exampled.Error, code)


def test_skipped_records_are_listed(client):
    records = [b"\xff", DEMO[0], example()]
    batch = client.parse(records, "demo", on_error="skip")
    assert batch["age"].tolist() == [31]
    assert [(error.code, error.record, error.key, error.offset) for error in batch.skipped] == [
        ("malformed_record", 0, None, None),
        ("missing_feature", 2, "score", None),
    ]


@pytest.mark.parametrize("nulls", [[0], [2], [0, 1, 2]])
def test_none_is_a_bad_record(client, nulls):
    records = [None if index in nulls else record for index, record in enumerate(DEMO)]
    with pytest.raises(
        exampled.DataError, match=rf'record {nulls[0]} \("."\): it is null'
    ) as raised:
        client.parse(records, "demo", names=["a", "b", "c"])
    assert (raised.value.code, raised.value.record) == ("malformed_record", nulls[0])

    if len(nulls) == len(records):
        with pytest.raises(exampled.DataError, match=r"no record was kept.*record 0: it is null"):
            client.parse(records, "demo", on_error="skip")
        return
    batch = client.parse(np.array(records, object), "demo", on_error="skip")
    assert batch["age"].tolist() == np.delete([31, -1, 54], nulls).tolist()
    messages = [f"record {index}: it is null (None), not bytes" for index in nulls]
    assert [error.message for error in batch.skipped] == messages
    with pytest.raises(exampled.DataError, match=f"record {nulls[-1]}: it is null") as raised:
        client.parse(records, "demo", on_error="skip", max_errors=len(nulls) - 1)
    assert (raised.value.code, raised.value.record) == ("too_many_errors", nulls[-1])


def test_none_is_bad_alone_and_in_a_report(client):
    with pytest.raises(exampled.DataError, match="record 0: it is null"):
        client.parse(None, "demo")
    (found,) = client.inspect([*DEMO, None])["damage"]
    assert found["error"]["message"] == "record 3: it is null (None), not bytes"


@pytest.mark.parametrize(
    ("records", "complaint"), [(["a"], "0 must be bytes, not str"), ([b"", 7], "1 .* not int")]
)
def test_a_record_of_another_type_is_named(client, records, complaint):
    with pytest.raises(TypeError, match=f"record {complaint}"):
        client.parse(records, "demo")


@pytest.mark.parametrize("source", [DEMO, DEMO_FILE])
def test_inspect_proposes_a_spec_that_parses(client, source):
    batch = client.parse(DEMO, client.inspect(source)["spec"])
    assert batch.keys() == {"age", "score", "tags", "clicks"}


@pytest.mark.filterwarnings("ignore:.*use of fork")
def test_one_client_serves_threads_and_child_processes(client):
    def check(age):
        record = example(age=ints(age), score=floats(0))
        for _ in range(20):
            assert client.parse([record], "demo")["age"].tolist() == [age]

    check(0)
    child = multiprocessing.get_context("fork").Process(target=check, args=[99])
    child.start()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(check, range(8)))
    child.join()
    assert child.exitcode == 0
    assert pickle.loads(pickle.dumps(client)).parse(DEMO, "demo").batch_size == 3


def test_token_and_unix_socket(binary, tmp_path):
    (tmp_path / "token").write_text("sesame\n")
    address = f"unix:{tmp_path}/socket"
    with Daemon(binary, "--config", CONFIG, "--token-file", tmp_path / "token", listen=address):
        with exampled.Client(address, token="sesame\n") as client:
            assert client.parse(DEMO, "demo").batch_size == 3
        with pytest.raises(exampled.Error) as raised:
            exampled.Client(address).parse(DEMO * 100_000, "demo")
        assert raised.value.code == "unauthorized"


def test_tls_needs_a_trusted_certificate(binary, tmp_path):
    certificate, key = make_certificate(tmp_path / "tls")
    flags = "--config", CONFIG, "--tls-cert-file", certificate, "--tls-key-file", key
    with Daemon(binary, *flags, tls=ssl.create_default_context(cafile=certificate)) as daemon:
        with exampled.Client(daemon.url, ca_file=certificate) as client:
            assert client.parse(DEMO, "demo").batch_size == 3
            (tmp_path / "large").write_bytes(
                CONFIG.with_name("demo.tfrecord").read_bytes() * 20_000
            )
            batches = client.read_tfrecords(tmp_path / "large", "demo")
            assert sum(batch.batch_size for batch in batches) == 60_000
        with pytest.raises(exampled.UnavailableError, match="certificate verify failed"):
            exampled.Client(daemon.url, retries=0).parse(DEMO, "demo")


def test_messages_are_those_of_the_proto_file(tmp_path):
    descriptors = tmp_path / "descriptors"
    protoc = ["protoc-c", f"-I{ROOT}/proto", f"--descriptor_set_out={descriptors}"]
    subprocess.run([*protoc, "exampled.proto"], check=True)
    (file,) = descriptor_pb2.FileDescriptorSet.FromString(descriptors.read_bytes()).file
    messages = {m.name: m for outer in file.message_type for m in (outer, *outer.nested_type)}

    def declaration(field):
        scalar = field.Type.Name(field.type).removeprefix("TYPE_").lower()
        kind = {"message": field.type_name.split(".")[-1], "enum": "int32"}.get(scalar, scalar)
        return f"{'repeated ' * (field.label == field.LABEL_REPEATED)}{kind} {field.name}"

    never_filled = {field.name for field in messages["Tensor"].field if "_val" in field.name}
    never_filled.remove("string_val")
    for name, ours in _messages.MESSAGES.items():
        fields = [field for field in messages[name].field if field.name not in never_filled]
        assert ours == {field.number: declaration(field) for field in fields}
    sent = {
        "serialized": _request.SERIALIZED,
        "names": _request.NAMES,
        "spec_json": _request.SPEC_JSON,
    }
    assert (
        sent.items()
        <= {field.name: field.number for field in messages["ParseRequest"].field}.items()
    )
    for value in (value for enum in file.enum_type for value in enum.value if value.number):
        assert value.number in _messages.NUMBER_TYPES or (
            getattr(_messages, value.name) == value.number
        )
