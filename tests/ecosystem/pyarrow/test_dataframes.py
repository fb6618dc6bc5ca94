"""Arrow in process: parse_arrow, Arrow's arrays as input, and datasets as streams."""

import base64
import gzip

import duckdb
import polars as pl
import pyarrow as pa
import pytest

import exampled
from support.conformance import load_cases
from support.daemon import Daemon
from support.datasets import SPEC, ids, numbered, run_python, spoil, write_shards
from support.records import example, ints, strings
from support.tfrecord import tfrecord

COUNT = 5000
RECORDS = [numbered(0), None, b"", numbered(3), numbered(4)]


@pytest.fixture
def files(tmp_path):
    return sorted(write_shards(tmp_path, 3000, 2000).iterdir())


def outcome(parse_arrow, *arguments, **options):
    try:
        table = parse_arrow(*arguments, **options)
    except exampled.Error as error:
        return type(error), vars(error)
    table.validate(full=True)
    skipped = [vars(error) for error in exampled.skipped_records(table)]
    return table.schema.remove_metadata(), repr(table.to_pydict()), skipped


@pytest.mark.parametrize("options", [{}, {"on_error": "skip", "strings": "utf8"}])
def test_parse_arrow_gives_what_the_client_gives(binary, options):
    with Daemon(binary) as daemon, exampled.Client(daemon.url) as client:
        for case in load_cases("features", "sequence", "arrays", "random_arrays"):
            spec, given = case["request"]["spec"], case["request"]["serialized"]
            is_lone = isinstance(given, str)
            records = base64.b64decode(given) if is_lone else [*map(base64.b64decode, given)]
            expected = outcome(client.parse_arrow, records, spec, **options)
            assert outcome(exampled.parse_arrow, records, spec, **options) == expected, case["id"]


@pytest.mark.parametrize(
    "records",
    [
        *(pa.array(RECORDS, kind) for kind in (pa.binary(), pa.large_binary(), pa.binary_view())),
        pa.array([b"before", *RECORDS, b"after"])[1:-1],
        pa.chunked_array([RECORDS[:2], [], RECORDS[2:]], pa.binary()),
        pa.array(RECORDS).dictionary_encode(),
        pl.Series(RECORDS),
    ],
    ids=lambda records: type(records).__name__,
)
def test_records_may_lie_in_arrow(records):
    batch = exampled.parse(records, SPEC, on_error="skip")
    assert ids([batch]) == [0, 3, 4]
    assert [error.code for error in batch.skipped] == ["malformed_record", "missing_feature"]


def test_a_short_record_lies_in_its_view():
    records = pa.array([example(), b"\x0a\x00"], pa.binary_view())
    assert exampled.parse(records, {"x": exampled.VarLenFeature("int64")}).batch_size == 2


def test_a_data_set_is_streamed(files):
    data = exampled.open(files, SPEC)
    expected = exampled.parse_arrow(map(numbered, range(COUNT)), SPEC)
    assert pa.table(data).equals(expected)
    endless = pa.RecordBatchReader.from_stream(exampled.open(files * 5000, SPEC))
    assert 0 < endless.read_next_batch().num_rows < 100 * COUNT


def test_polars_and_duckdb_query_a_data_set(files):
    data = exampled.open(files, SPEC, strings="utf8")
    assert pl.DataFrame(data).filter(pl.col("name") == "record 4321")["id"].to_list() == [4321]
    found = duckdb.sql("select count(*), sum(id), max(name) from data").fetchall()
    assert found == [(COUNT, sum(range(COUNT)), "record 999")]


def test_a_bad_record_fails_the_stream_or_is_warned_of(files):
    offset = spoil(files[0], 2500)
    with pytest.raises(pa.ArrowInvalid, match=f"train-00000.*{offset}.*record 2500"):
        pa.table(exampled.open(files, SPEC))
    with pytest.warns(exampled.DataWarning, match="skipped 1 bad record.*record 2500"):
        table = pa.table(exampled.open(files, SPEC, on_error="skip"))
    assert table["_record"].to_pylist() == table["id"].to_pylist()
    assert table.num_rows == COUNT - 1


def test_a_file_cut_between_records_since_opening_fails_the_stream(files):
    data = exampled.open(files, SPEC, on_error="skip")
    files[1].write_bytes(tfrecord([numbered(3000)]))
    with pytest.raises(pa.ArrowInvalid, match=f"{files[1].name}.*cut short"):
        pa.table(data)


def test_only_the_stream_needs_text(tmp_path):
    (tmp_path / "a").write_bytes(tfrecord([example(id=ints(1), name=strings(b"\xff"))]))
    data = exampled.open(tmp_path / "a", SPEC, strings="utf8")
    assert data[0]["name"] == b"\xff"
    with pytest.raises(pa.ArrowInvalid, match="UTF-8"):
        pa.table(data)


def test_ctrl_c_ends_a_stream(tmp_path):
    (tmp_path / "a").write_bytes(tfrecord([numbered(1)]) * 1_000_000)
    program = """
        import pyarrow
        data = exampled.open([sys.argv[1]] * 5000, {"x": exampled.FixedLenFeature([], int, 0)})
        threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
        try:
            try:
                pyarrow.table(data)
            except pyarrow.ArrowInvalid as error:
                assert "interrupted" in str(error)
                time.sleep(10)
        except KeyboardInterrupt:
            print("interrupted")
    """
    assert run_python(program, tmp_path / "a") == "interrupted"


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_view_is_a_stream_too(tmp_path, pack):
    data = exampled.open(write_shards(tmp_path, 3000, 2000, pack=pack), SPEC)
    part = data.split([0.3, 0.7])[0]
    assert pa.table(part)["id"].to_pylist() == ids(part.batches(100))
    for indices in range(4999, 0, -3), [4000, 7, 7], []:
        assert pa.table(data.select(indices))["id"].to_pylist() == [*indices]
