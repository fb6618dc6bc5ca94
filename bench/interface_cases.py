"""What the group `interfaces` times: every command, route and Python call, by the name of its row.

The file names are those of a sample's folder, which samples.py describes. A case that reads no
records is timed on the small samples alone. The tests notice an interface that has no case.
"""

from __future__ import annotations

from typing import NamedTuple

MOST_PICKS = 500  # So many random records stand for all, in a call that takes one record.


class Command(NamedTuple):
    """Runs in the sample's folder. Its output is dropped, and any file that it makes is removed."""

    line: str  # It may name {batch_size}, and the daemon's {address}. With a "|", a shell runs it.
    reads_records: bool = True
    is_server: bool = False  # A server is timed until it prints its first line.


class Route(NamedTuple):
    """Requests to the daemon, whose times are averaged. A request with a body is a POST."""

    targets: str  # They are separated by spaces, and {name} is the sample's spec.
    body: str = ""  # The name of a file.

    @property
    def reads_records(self) -> bool:
        return self.body not in ("", "listing.json")


class Call(NamedTuple):
    """Python statements, which may use the names that calls.py defines."""

    statement: str
    setup: str = ""  # It runs once, and is not timed.
    is_per_record: bool = False  # The statement is timed for one random index `i`.
    reads_records: bool = True

    @property
    def is_client(self) -> bool:
        return "client." in self.statement


Case = Command | Route | Call

_PARSE = "exampled parse --spec spec.json"
COMMANDS = {
    "--version": Command("exampled --version", reads_records=False),
    "serve, starting": Command(
        "exampled serve --listen 127.0.0.1:0 --spec a=spec.json", False, is_server=True
    ),
    "ui, starting": Command("exampled ui --no-browser data", False, is_server=True),
    "health": Command("exampled health --listen {address}", reads_records=False),
    "parse to JSON Lines": Command(f"{_PARSE} --format jsonl data"),
    "parse to JSON": Command(f"{_PARSE} --format json data"),
    "parse to protobuf": Command(f"{_PARSE} --format proto data"),
    "parse to an Arrow stream": Command(f"{_PARSE} --format arrow data"),
    "parse to an Arrow file": Command(f"{_PARSE} --format arrow-file --output out data"),
    "parse gzip to protobuf": Command(f"{_PARSE} --format proto gzip/0.gz"),
    "show": Command("exampled show data"),
    "count": Command("exampled count data"),
    "index": Command("exampled index data"),
    "spec": Command("exampled spec data"),
    "inspect": Command("exampled inspect data"),
    "inspect --spec": Command("exampled inspect --spec spec.json data"),
    "inspect --stats": Command("exampled inspect --stats data"),
    "inspect --images": Command("exampled inspect --images data"),
    "inspect --html": Command("exampled inspect --html out.html data"),
    "validate": Command("exampled validate --schema schema.pbtxt data"),
    "validate --baseline": Command("exampled validate --schema schema.pbtxt --baseline data data"),
    "write": Command("exampled write --output out shown.jsonl"),
    "write, in a pipe": Command("cat shown.jsonl | exampled write --output - - | cat"),
    "write --spec": Command("exampled write --spec spec.json --output out rows.jsonl"),
    "write --spec, in a pipe": Command(
        "cat rows.jsonl | exampled write --spec spec.json --output - - | cat"
    ),
    "copy": Command("exampled copy --output out data"),
    "copy to gzip": Command("exampled copy --output out.gz data"),
    "copy --shuffle": Command("exampled copy --shuffle --output out data"),
    "copy to 200 shards": Command("exampled copy --output out@200 data"),
    "import exampled": Command("python -c 'import exampled'", reads_records=False),
}

_NAMED = "/v1/specs/{name}/parse"
_MODEL, _VERSION = "/v2/models/{name}", "/v2/models/{name}/versions/1"
ROUTES = {
    "POST parse, protobuf to protobuf": Route(f"{_NAMED}?format=proto", "request.pb"),
    "POST parse, JSON to JSON": Route(f"{_NAMED}?format=json", "request.json"),
    "POST parse, TFRecord to Arrow": Route(f"{_NAMED}?format=arrow", "data"),
    "POST parse, as a stream": Route(f"{_NAMED}?format=arrow&batch_size=1024", "data"),
    "POST parse, with its spec": Route("/v1/parse?format=proto", "with-spec.pb"),
    "POST infer": Route(f"{_MODEL}/infer {_VERSION}/infer", "inference.json"),
    "POST inspect": Route("/v1/inspect", "data"),
    "POST validate": Route("/v1/validate?spec={name}-schema", "data"),
    "POST the page's report": Route("/ui/report", "data"),
    "POST the page's searches": Route(
        "/ui/records?from=0&to=100000 /ui/faults?code=damage", "data"
    ),
    "POST the page's list of files": Route("/ui/files", "listing.json"),
    "GET a probe": Route(
        f"/healthz /readyz /v2/health/live /v2/health/ready {_MODEL}/ready {_VERSION}/ready"
    ),
    "GET a spec or a model": Route(
        f"/v1/specs /v1/specs/{{name}} {_MODEL} {_MODEL}/config {_VERSION} {_VERSION}/config"
    ),
    "GET the metrics": Route("/metrics"),
    "GET a description of the API": Route("/ /v2 /openapi.json"),
    "GET the page": Route("/ui /ui/ /ui/source /ui/main.js"),
}

_BATCHES = "drain({}.batches(batch_size{}))".format
_WRITER = "with exampled.Writer('out', spec) as writer:\n    {}\n    writer.close()".format
CALLS = {
    "open and len": Call("len(exampled.open('data', spec))"),
    "open and len, indexed": Call("len(exampled.open('indexed', spec))"),
    "load_spec, inferring": Call("exampled.load_spec('data')"),
    "data[i]": Call("data[i]", is_per_record=True),
    "data.raw(i)": Call("data.raw(i)", is_per_record=True),
    "for row in data": Call("drain(data)"),
    "batches": Call(_BATCHES("data", "")),
    "batches, fully shuffled": Call(_BATCHES("data", ", shuffle=True")),
    "batches, block-shuffled": Call(_BATCHES("data", ", shuffle='blocks', interleave=16")),
    "batches, mapped": Call(_BATCHES("data", ", map=lambda batch, rng: batch")),
    "batches of a selection": Call(_BATCHES("data.select(order)", "")),
    "batches of a split": Call(f"for part in data.split([0.9, 0.1]): {_BATCHES('part', '')}"),
    "batches of a mix": Call(_BATCHES("exampled.mix([data, data], [3, 1], len(data))", "")),
    "A loader's state, saved and loaded": Call(
        "loader.set_epoch(1); loader.load_state_dict(loader.state_dict())",
        "loader = data.batches(batch_size, shuffle=True)",
        reads_records=False,
    ),
    "A dataset to Arrow": Call("exampled.skipped_records(pyarrow.table(data))"),
    "parse": Call("exampled.parse(records, spec)"),
    "parse of one record": Call("exampled.parse([records[i]], spec)", is_per_record=True),
    "parse of one record, by a spec's path": Call(
        "exampled.parse([records[i]], 'spec.json')", is_per_record=True
    ),
    "parse_arrow": Call("exampled.parse_arrow(records, spec)"),
    "A ragged tensor's to_list": Call("ragged.to_list()", "ragged = as_ragged(records)"),
    "A ragged tensor's to_dense": Call(
        "ragged.row_lengths(), ragged.to_dense()", "ragged = as_ragged(records)"
    ),
    "exampled.inspect": Call("exampled.inspect('data')"),
    "exampled.validate": Call("exampled.validate('data', 'schema.pbtxt')"),
    "serialize": Call("exampled.serialize(rows[i], spec)", "rows = picked(data)", True),
    "Writer.write": Call(
        _WRITER("for row in rows: writer.write(row)"), "rows = pyarrow.table(data).to_pylist()"
    ),
    "Writer.write_batch": Call(_WRITER("writer.write_batch(table)"), "table = pyarrow.table(data)"),
    "Client.parse": Call("client.parse(records, name)"),
    "Client.parse_arrow": Call("client.parse_arrow(records, name)"),
    "Client.read_tfrecords": Call("drain(client.read_tfrecords('data', name))"),
    "Client.read_tfrecords_arrow": Call("drain(client.read_tfrecords_arrow('data', name))"),
    "Client.inspect": Call("client.inspect('data')"),
    "Client.validate": Call("client.validate('data', f'{name}-schema')"),
}

CASES: dict[str, Case] = {**COMMANDS, **ROUTES, **CALLS}
