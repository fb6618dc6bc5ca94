"""exampled.spark on local[2]."""

import gzip
import json
import os
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pyarrow.fs
import pytest
from pyspark import TaskContext
from pyspark.errors import PythonException

import exampled
import exampled.spark
from exampled._fs import RecordFile
from exampled.spark._commit import staged_shards
from exampled.spark._files import File, FileFinder
from exampled.spark._job import Job
from support import web
from support.arrays import DATA_TYPES, tensor
from support.conformance import real_spec
from support.daemon import Daemon, free_port, wait_until
from support.images import image_spec, jpeg_of, noise, png_of
from support.messages import ranking_list
from support.records import example, ints, strings
from support.riegeli import array_record
from support.tfrecord import frame, read_tfrecord, tfrecord

SPEC = {"id": exampled.FixedLenFeature([], "int64"), "tags": exampled.VarLenFeature("string")}


def record(number):
    return example(id=ints(number), tags=strings(f"tag {number}"))


@pytest.fixture(scope="module", params=["in process", "daemon"])
def url(request, binary):
    if request.param == "in process":
        yield None
        return
    with Daemon(binary) as daemon:
        yield daemon.url


def has_answered(daemon):
    lines = daemon.get("/metrics").body.decode().splitlines()
    counts = [line.split()[-1] for line in lines if line.startswith("exampled_records_total")]
    return any(float(count) > 0 for count in counts)


def test_every_record_comes_once_though_a_replica_stops(spark, binary, real_data, tmp_path):
    path, copies = real_data / "adult.tfrecord.gz", 4
    spec = json.loads(real_spec(path).read_text())
    for copy in range(copies):
        (tmp_path / f"part-{copy}.gz").write_bytes(path.read_bytes())
    stopped = tmp_path / "_stopped"

    def hold_until_stopped(batches):
        """Lets each task begin, and no task end, while the first replica runs."""
        for index, batch in enumerate(batches):
            if index == 4:
                wait_until(stopped.exists, "the replica to stop")
            yield batch

    with Daemon(binary) as survivor, Daemon(binary) as doomed, ThreadPoolExecutor() as pool:
        df = exampled.spark.read_tfrecords(
            spark, tmp_path, spec, [doomed.url, survivor.url], batch_size=100
        )
        job = pool.submit(df.mapInArrow(hold_until_stopped, df.schema).toArrow)
        wait_until(lambda: job.done() or has_answered(doomed), "the job to begin")
        doomed.stop()
        stopped.touch()
        rows = job.result().to_pylist()
        (table,) = exampled.Client(survivor.url).read_tfrecords_arrow(path, spec, 10_000)

    assert len(rows) == copies * 9769
    assert Counter(map(repr, rows)) == Counter(map(repr, table.to_pylist() * copies))


def test_folders_and_patterns_with_skipped_records_counted(spark, url, tmp_path):
    folder = tmp_path / "with space"
    (folder / "below").mkdir(parents=True)
    (folder / "_SUCCESS").write_text("not records")
    (folder / "a").write_bytes(tfrecord([record(0), b"\xff", record(1)]))
    (folder / "below/b.gz").write_bytes(gzip.compress(frame(record(2)) + frame(record(3))[:-1]))
    (tmp_path / "c.tfrecord").write_bytes(frame(record(4)))

    skipped = spark.sparkContext.accumulator(0)
    paths = [folder, f"{tmp_path}/*.tfrecord"]
    options = {"strings": "utf8", "on_error": "skip", "skipped": skipped}
    rows = exampled.spark.read_tfrecords(spark, paths, SPEC, url, **options).collect()
    assert sorted(map(tuple, rows)) == [(number, [f"tag {number}"]) for number in (0, 1, 2, 4)]
    assert skipped.value == 2

    with pytest.raises(PythonException, match="with space/a: record 1: "):
        exampled.spark.read_tfrecords(spark, folder / "a", SPEC, url).collect()


def ids_in(spark, paths, url, **options):
    df = exampled.spark.read_tfrecords(spark, paths, SPEC, url, **options)
    return [row.id for row in df.collect()]


def write_with_snappy_codec(spark, path, pieces):
    """Hadoop's own codec, which splits a piece of more than 256 KiB into several blocks."""
    codec = spark._jvm.org.apache.hadoop.io.compress.SnappyCodec()
    codec.setConf(spark._jsc.hadoopConfiguration())
    stream = codec.createOutputStream(spark._jvm.java.io.FileOutputStream(str(path)))
    for piece in pieces:
        stream.write(bytearray(piece))
    stream.close()


def test_array_record_and_hadoops_snappy(spark, url, tmp_path):
    large = example(id=ints(4), tags=strings(bytes(600_000)))
    (tmp_path / "a").write_bytes(array_record(map(record, range(3)), 2, "zstd"))
    write_with_snappy_codec(spark, tmp_path / "b", map(frame, [record(3), large, record(5)]))
    write_with_snappy_codec(spark, tmp_path / "c", [])
    write_with_snappy_codec(spark, tmp_path / "d", [frame(large)])
    assert ids_in(spark, tmp_path, url) == [0, 1, 2, 3, 4, 5, 4]


def test_files_are_listed_as_open_lists_them(spark, url, tmp_path):
    names = ["_day=1/a", "b-00000-of-00002", "b-00001-of-00002", "beam-temp-b-5f0c/c"]
    for number, name in enumerate(names):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(frame(record(number)))
    (tmp_path / "b.tfindex").write_text("not records")
    (tmp_path / "latest").symlink_to(names[1])
    with pytest.warns(exampled.DataWarning, match="same file"):
        assert ids_in(spark, [tmp_path, f"file:{tmp_path}/b@2"], url) == [0, 1, 2]

    (tmp_path / "latest").unlink()
    (tmp_path / names[1]).unlink()
    with pytest.raises(exampled.Error, match="lacks 1 of 2 shards"):
        ids_in(spark, tmp_path, url)
    skipped = spark.sparkContext.accumulator(0)
    with pytest.warns(exampled.DataWarning, match="only 1 of 2"):
        assert ids_in(spark, tmp_path, url, on_error="skip", skipped=skipped) == [0, 2]
    with pytest.raises(TypeError, match="paths must be a list"):
        ids_in(spark, {tmp_path: 1}, url)


def test_a_tfds_split_is_held_to_its_lengths(spark, url, tmp_path):
    splits = [{"name": "a", "shardLengths": ["1"]}, {"name": "b", "shardLengths": ["2"]}]
    (tmp_path / "dataset_info.json").write_text(json.dumps({"name": "toy", "splits": splits}))
    for number, split in enumerate("ab"):
        (tmp_path / f"toy-{split}.tfrecord-00000-of-00001").write_bytes(frame(record(number)))
    assert ids_in(spark, tmp_path, url, split="a") == [0]
    with pytest.raises(PythonException, match="says 2 records, but it has 1"):
        ids_in(spark, tmp_path, url, split="b")


def test_a_tfds_dataset_needs_no_spec(spark, url, tmp_path):
    folder = Path(__file__).parents[2] / "conformance/tfds/episodes"
    actions = [exampled.open(folder)[i]["steps/action"].tolist() for i in range(3)]
    for paths in folder, folder / "*.tfrecord-*":
        rows = exampled.spark.read_tfrecords(spark, paths, url=url).collect()
        assert [row["steps/action"] for row in rows] == actions
    (tmp_path / "a").write_bytes(frame(record(7)))
    with pytest.raises(exampled.Error, match="need a spec"):
        exampled.spark.read_tfrecords(spark, tmp_path, url=url)


def test_a_driver_with_the_pure_wheel_takes_only_files(spark, url, tmp_path, monkeypatch):
    monkeypatch.setattr("exampled.spark._files.IS_COMPILED", False)
    (tmp_path / "a").write_bytes(frame(record(7)))
    assert ids_in(spark, tmp_path / "a", url) == [7]
    for path in tmp_path, tmp_path / "*":
        with pytest.raises(exampled.Error, match="compiled wheel on the driver"):
            ids_in(spark, path, url)


def test_executors_need_no_daemon_and_no_spec_file(spark, tmp_path):
    folder, count = tmp_path / "data", 3000
    folder.mkdir()
    (folder / "a-00000-of-00002").write_bytes(tfrecord(map(record, range(count))))
    (folder / "a-00001-of-00002").touch()
    (folder / "a-00000-of-00002.index").write_text("not records")
    (folder / "b.txt").write_bytes(frame(record(-1)))
    spec = tmp_path / "spec.json"
    spec.write_text(json.dumps(exampled.open(folder / "b.txt", SPEC).spec))

    df = exampled.spark.read_tfrecords(spark, folder, spec, batch_size=100)
    named = exampled.spark.read_tfrecords(spark, folder / "b.txt", str(spec))
    spec.unlink()
    assert [row.id for row in df.collect()] == [*range(count)]
    assert [row.id for row in named.collect()] == [-1]


def test_too_many_errors_counts_over_a_whole_file(spark, url, tmp_path):
    (tmp_path / "a").write_bytes(tfrecord([b"\xff", *[record(0)] * 20_000, b"\xff"]))
    options = {"on_error": "skip", "max_errors": 1, "skipped": spark.sparkContext.accumulator(0)}
    with pytest.raises(PythonException, match=r"max_errors.*record 20001"):
        exampled.spark.read_tfrecords(spark, tmp_path, SPEC, url, **options).count()


def test_a_job_must_keep_a_record_but_a_file_need_not(spark, url, tmp_path):
    options = {"on_error": "skip", "skipped": spark.sparkContext.accumulator(0)}
    (tmp_path / "a").write_bytes(tfrecord([example()] * 3))
    (tmp_path / "b").write_bytes(tfrecord([record(0)])[:-1])
    with pytest.raises(exampled.DataError, match="no record was kept"):
        exampled.spark.read_tfrecords(spark, tmp_path, SPEC, url, **options)
    (tmp_path / "c").write_bytes(tfrecord([record(7)]))
    rows = exampled.spark.read_tfrecords(spark, tmp_path, SPEC, url, **options).collect()
    assert ([row.id for row in rows], options["skipped"].value) == ([7], 4)


def test_a_partition_of_many_records_must_keep_one(spark, url):
    def parsed(count):
        frame = spark.createDataFrame([(example(),)] * count, "raw binary").coalesce(1)
        return exampled.spark.parse_column(
            frame, "raw", SPEC, url, on_error="skip", skipped=skipped
        )

    skipped = spark.sparkContext.accumulator(0)
    assert (parsed(3).collect(), skipped.value) == ([], 3)
    with pytest.raises(PythonException, match="no record was kept"):
        parsed(10).collect()


def test_nested_types(spark, url):
    spec = {
        "box": exampled.FixedLenFeature([2, 1], "int64"),
        "at": exampled.SparseFeature("index", "word", "string", 9),
    }
    payload = example(box=ints(1, 2), index=ints(7), word=strings("a"))
    messages = spark.createDataFrame([(payload,)], "value binary").coalesce(1)
    (row,) = exampled.spark.parse_column(messages, "value", spec, url).collect()
    assert row.asDict(True) == {"box": [[1], [2]], "at": {"indices_0": [7], "values": [b"a"]}}


def test_images_and_lists_of_frames(spark, url, tmp_path):
    pixels = noise(2, 3)
    good = example(image=strings(png_of(pixels)), frames=strings(*[png_of(pixels)] * 2))
    cut = example(image=strings(jpeg_of(pixels)[:-9]))
    (tmp_path / "a").write_bytes(array_record([cut, good], 2, "brotli"))
    spec = image_spec((2, 3, 3))
    spec["features"]["frames"] = spec["features"]["image"] | {"kind": "RaggedFeature"}
    skipped = spark.sparkContext.accumulator(0)
    df = exampled.spark.read_tfrecords(spark, tmp_path, spec, url, on_error="skip", skipped=skipped)
    (row,) = df.collect()
    assert row.asDict() == {"image": pixels.tolist(), "frames": [pixels.tolist()] * 2}
    assert skipped.value == 1


def test_skipping_needs_a_counter(spark, url, tmp_path):
    with pytest.raises(ValueError, match="accumulator"):
        exampled.spark.read_tfrecords(spark, tmp_path, SPEC, url, on_error="skip")


def test_parse_column_keeps_the_other_columns_with_their_records(spark, url):
    payloads = [record(0), b"\xff", record(2), None, record(4)]
    messages = spark.createDataFrame(enumerate(payloads), "offset long, value binary").coalesce(1)
    skipped = spark.sparkContext.accumulator(0)
    parsed = exampled.spark.parse_column(
        messages, "value", SPEC, url, on_error="skip", skipped=skipped
    )
    assert parsed.columns == ["offset", "id", "tags"]
    assert [(row.offset, row.id) for row in parsed.collect()] == [(0, 0), (2, 2), (4, 4)]
    assert skipped.value == 2

    with pytest.raises(PythonException, match="record 2: column 'value' is null"):
        exampled.spark.parse_column(messages.where("offset != 1"), "value", SPEC, url).collect()
    with pytest.raises(ValueError, match="name both columns and features"):
        exampled.spark.parse_column(messages.withColumnRenamed("offset", "id"), "value", SPEC, url)
    with pytest.raises(TypeError, match="must be binary, but is bigint"):
        exampled.spark.parse_column(messages, "offset", SPEC, url)


def test_ranking_lists(spark, url, tmp_path):
    lists = [
        ranking_list(record(1), record(2), record(3), context=record(0)),
        ranking_list(context=record(4)),
    ]
    (tmp_path / "lists").write_bytes(tfrecord(lists))
    spec = {"context_features": {"id": SPEC["id"]}, "example_features": {"tags": SPEC["tags"]}}
    df = exampled.spark.read_tfrecords(spark, tmp_path / "lists", spec | {"list_size": 2}, url)
    assert [tuple(row) for row in df.collect()] == [(0, [[b"tag 1"], [b"tag 2"]]), (4, [])]


def test_every_result_type_keeps_its_values(spark, url):
    arrays = {
        dtype: np.array([[0, 1], [1, 0]] if dtype == "bool" else [[0, 1], extremes(dtype)], dtype)
        for dtype in DATA_TYPES
    }
    decodings = {dtype: {"from": "tensor", "dtype": dtype, "shape": [-1, 2]} for dtype in arrays}
    spec = {name: exampled.FixedLenFeature([], bytes, decode=d) for name, d in decodings.items()}
    spec["ids"] = exampled.FixedLenSequenceFeature(
        [], int, True, cast="uint8", pad_to=2, lengths=True
    )
    held = example(ids=ints(255), **{name: strings(tensor(a)) for name, a in arrays.items()})
    messages = spark.createDataFrame([(held,)], "value binary")
    row = exampled.spark.parse_column(messages, "value", spec, url).first().asDict()
    assert row == {name: a.tolist() for name, a in arrays.items()} | {
        "ids": [255, 0],
        "ids.lengths": 1,
    }


def extremes(dtype):
    limits = np.finfo(dtype) if "float" in dtype else np.iinfo(dtype)
    return [limits.min, limits.max]


def test_too_many_errors_counts_from_the_start_of_the_partition(spark, url, configure):
    configure({"spark.sql.execution.arrow.maxRecordsPerBatch": "4"})
    payloads = [(None if number in (9, 10) else record(number),) for number in range(12)]
    messages = spark.createDataFrame(payloads, "value binary").coalesce(1)
    options = {"on_error": "skip", "max_errors": 1, "skipped": spark.sparkContext.accumulator(0)}
    with pytest.raises(PythonException, match="allows: record 10: column 'value' is null"):
        exampled.spark.parse_column(messages, "value", SPEC, url, **options).collect()


@pytest.fixture
def configure(spark):
    def configure(settings):
        for name, value in settings.items():
            spark.conf.set(name, value)
            stack.callback(spark.conf.unset, name)

    with ExitStack() as stack:
        yield configure


@pytest.fixture(scope="module")
def bucket(s3):
    s3.put("spark/train/part-0", frame(record(0)))
    s3.put("spark/train/_day=1/part 1%20.gz", gzip.compress(frame(record(1))))
    s3.put("spark/train/part-0.index", b"not records")
    s3.put("spark/train/_SUCCESS", b"not records")
    s3.put("spark/train/_temporary/part-0", frame(record(9)))
    s3.put("spark/trained/part-2", frame(record(2)))
    s3.put("spark/bad", tfrecord([record(3), b"\xff"]))


@pytest.mark.usefixtures("bucket")
@pytest.mark.parametrize("prefix", ["fs.s3a", "fs.s3a.bucket.spark"])
def test_s3_by_hadoops_settings(spark, url, s3, configure, tmp_path, prefix):
    def ids(*paths):
        return [row.id for row in exampled.spark.read_tfrecords(spark, paths, SPEC, url).collect()]

    settings = {
        "endpoint": s3.address,
        "endpoint.region": s3.region,
        "connection.ssl.enabled": "false",
        "access.key": s3.access_key,
        "secret.key": s3.secret_key,
    }
    configure({f"{prefix}.{name}": value for name, value in settings.items()})
    (tmp_path / "local").write_bytes(frame(record(4)))
    assert ids("s3a://spark/train", tmp_path / "local") == [4, 1, 0]
    assert ids("s3n://spark/train*/part-[0-9]") == [0, 2]
    assert ids("s3://spark/{trained/,train/part-0}") == [0, 2]
    with pytest.raises(PythonException, match="s3a://spark/bad: record 1: "):
        ids("s3a://spark/bad")
    with pytest.raises(exampled.Error, match="spark/test"):
        ids("s3a://spark/test*")


@pytest.mark.usefixtures("bucket")
def test_s3_by_the_environment(spark, url, s3, monkeypatch):
    for name, value in s3.environment().items():
        monkeypatch.setenv(name, value)
    df = exampled.spark.read_tfrecords(spark, "s3a://spark/trained", SPEC, url)
    assert [row.id for row in df.collect()] == [2]


@pytest.mark.usefixtures("bucket")
def test_the_default_endpoint_of_spark_3_5_yields_to_the_environment(spark, s3, monkeypatch):
    for name, value in s3.environment().items():
        monkeypatch.setenv(name, value)
    settings = spark.sparkContext._jsc.hadoopConfiguration()
    settings.set("fs.s3a.endpoint", f"127.0.0.1:{free_port()}", "Set by Spark to default values")
    try:
        df = exampled.spark.read_tfrecords(spark, "s3a://spark/trained", SPEC)
    finally:
        settings.unset("fs.s3a.endpoint")
    assert [row.id for row in df.collect()] == [2]


def test_an_empty_object_does_not_hide_the_folder_of_its_name(spark, s3, monkeypatch):
    for name, value in s3.environment().items():
        monkeypatch.setenv(name, value)
    s3.put("marked/d/day1", b"")
    s3.put("marked/d/day1/a", frame(record(7)))
    for path in "d/day1/", "d/day1", "d":
        found = FileFinder(spark).find(f"s3a://marked/{path}", None, skips=False)
        assert [file.url for file, _ in found] == ["s3a://marked/d/day1/a"]


def test_a_task_fails_if_its_file_is_replaced_by_one_of_the_same_size(tmp_path):
    (tmp_path / "b").mkdir()
    (tmp_path / "b/a").write_bytes(frame(record(1)))
    (tmp_path / "b/next").write_bytes(frame(record(2)))
    with web.serve(tmp_path) as server:
        keys = {"access_key": "made-up", "secret_key": "made-up-secret"}
        store = pyarrow.fs.S3FileSystem(endpoint_override=server.url, region="us-east-1", **keys)
        job = Job(None, SPEC, "binary", "fail", 0, None)
        batches = job.read_file(File("s3://b/a", store), RecordFile("s3://b/a"), 10)
        assert next(batches)["id"].to_pylist() == [1]
        (tmp_path / "b/next").replace(tmp_path / "b/a")
        with pytest.raises(exampled.DataError, match="s3://b/a: the file was changed"):
            next(batches)


def test_each_partition_is_one_shard_though_tasks_are_retried(spark, tmp_path):
    def fail_first_attempt(batches):
        yield from batches
        if TaskContext.get().attemptNumber() == 0:
            raise OSError("a first attempt")

    df = spark.range(6, numPartitions=3).where("id > 1")
    folder = tmp_path / "new é" / "%41"
    retried = df.mapInArrow(fail_first_attempt, df.schema)
    exampled.spark.write_tfrecords(retried, folder, SPEC, compression="gzip")
    names = [f"part-0000{i}-of-00003.tfrecord.gz" for i in range(3)]
    assert sorted(os.listdir(folder)) == ["_SUCCESS", *names]
    assert [read_tfrecord(folder / name) for name in names] == [
        [example(id=ints(number)) for number in numbers] for numbers in ([], [2, 3], [4, 5])
    ]
    with pytest.raises(FileExistsError, match="part-00000"):
        exampled.spark.write_tfrecords(df, folder)


def test_a_job_that_fails_leaves_no_shard(spark, tmp_path):
    df = spark.range(4, numPartitions=2).selectExpr("array(nullif(id, 3)) as v")
    with pytest.raises(PythonException, match='record 1: key "v"'):
        exampled.spark.write_tfrecords(df, tmp_path)
    assert os.listdir(tmp_path) == []
    exampled.spark.write_tfrecords(df.limit(0), tmp_path)
    assert len(exampled.open(tmp_path, SPEC)) == 0


def test_shards_are_uploaded_and_a_twin_attempt_is_left_out(s3):
    def names():
        return sorted(info.base_name for info in store.get_file_info(selector) if info.is_file)

    s3.put("shards/other", b"")
    selector = pyarrow.fs.FileSelector("shards/out")
    store = pyarrow.fs.S3FileSystem(
        endpoint_override=s3.url,
        region=s3.region,
        access_key=s3.access_key,
        secret_key=s3.secret_key,
        allow_delayed_open=True,  # Small uploads in one part: pyarrow fails moto's in several.
    )
    with staged_shards(store, "shards/out", "gzip", None) as shards:
        attempts = [shards.write([{"id": [number]}]) for number in (1, 1, 2)]
        with pytest.raises(OSError, match="lost"):
            shards.publish([attempts[0], "shards/out/lost"])
        assert names() == []
        shards.publish(attempts[1:])
    assert names() == ["_SUCCESS", *(f"part-0000{i}-of-00002.tfrecord.gz" for i in range(2))]
    assert len(store.get_file_info(selector)) == 3
    with store.open_input_stream(f"shards/out/{names()[2]}", compression="gzip") as shard:
        assert shard.read() == frame(example(id=ints(2)))
