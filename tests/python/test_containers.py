"""ArrayRecord, Riegeli and Snappy files, read by index in this process and forward by `copy`."""

import json
import os
import random
from pathlib import Path

import fsspec
import pytest

import exampled
from support import compressors
from support.command import run_command
from support.datasets import SPEC, ids, numbered
from support.records import example, ints, strings
from support.riegeli import (
    BLOCK,
    COMPRESSIONS,
    Writer,
    array_record,
    chunk_header,
    flipped,
    riegeli,
    simple_data,
)
from support.tfrecord import read_tfrecord, tfrecord
from support.wire import delimited, varint, varint_field

DIGITS = [str(digit).encode() for digit in range(5)]
STRINGS = [b"record_%06d" % number for number in range(100)]
REAL_OPTIONS = (
    "group_size:1,transpose:false,pad_to_block_boundary:false,uncompressed,max_parallelism:1"
)


@pytest.fixture(autouse=True)
def _empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(data, name="a"):
    Path(name).write_bytes(data)
    return name


def noisy(number, size):
    return example(id=ints(number), name=strings(random.Random(number).randbytes(size)))


def by_index(path):
    """Each record, or the error in its place."""
    data = exampled.open(path, SPEC)
    found = []
    for index in range(len(data)):
        try:
            found.append(data.raw(index))
        except exampled.Error as error:
            found.append(error)
    assert all(getattr(each, "record", index) == index for index, each in enumerate(found))
    return found


def forward(binary, *paths):
    """The good records of all the files, and the lines that name the others."""
    options = "--on-error=skip", "--max-errors=1000000", "--output=_out"
    outcome = run_command(binary, "copy", *options, *paths)
    return read_tfrecord(Path("_out")), outcome.stderr.splitlines()[:-1]


def read_both_ways(binary, data):
    found = by_index(save(data))
    good, skipped = forward(binary, "a")
    assert good == [each for each in found if isinstance(each, bytes)]
    assert len(good) + len(skipped) == len(found)
    return found


# ---- Real files ----


def test_the_writer_of_these_tests_makes_real_bytes(real_data):
    writer = Writer().add_groups(DIGITS, 1)
    assert writer.finish(writer.footer(REAL_OPTIONS)) == (
        (real_data / "digits.array_record").read_bytes()
    )


@pytest.mark.parametrize(
    ("name", "records", "container", "compression"),
    [
        ("digits.array_record", DIGITS, "array_record", "none"),
        ("simple_zstd.riegeli", STRINGS, "riegeli", "zstd"),
        ("simple_brotli.riegeli", STRINGS, "riegeli", "brotli"),
    ],
)
def test_real_files_are_read(binary, real_data, name, records, container, compression):
    assert read_both_ways(binary, (real_data / name).read_bytes()) == records
    report = exampled.inspect(real_data / name)
    assert (report["container"], report["compression"]) == (container, compression)


def test_real_examples_are_decoded(real_data):
    data = exampled.open(real_data / "classification.array_record")
    assert data[range(5)]["label"].tolist() == [0, 1, 0, 1, 0]


def test_a_real_transposed_file_is_refused_by_name(binary, real_data):
    path = real_data / "transpose_zstd.riegeli"
    assert "transposed" in run_command(binary, "show", "--on-error=skip", path, status=1).stderr


# ---- Sound files ----


@pytest.mark.parametrize("write", [array_record, riegeli])
@pytest.mark.parametrize("compression", COMPRESSIONS)
@pytest.mark.parametrize("group", [1, 7, 1000])
def test_every_layout_gives_its_records(binary, write, compression, group):
    records = [noisy(n, 150_000 if n == 20 else n * 37 % 3000) for n in range(60)] + [b""]
    assert read_both_ways(binary, write(records, group, compression)) == records
    report = exampled.inspect("a")
    assert (report["container"], report["compression"]) == (write.__name__, compression)


@pytest.mark.parametrize("compression", ["none", "zstd"])
def test_a_block_header_may_interrupt_any_byte_of_a_chunk(binary, compression):
    writer, records = Writer(compression), []
    for short_by in range(110):
        records += [numbered(short_by), numbered(-short_by)]
        writer.pad(short_by).add(records[-2:])
    assert read_both_ways(binary, writer.finish()) == records


@pytest.mark.parametrize("gap", [0, 1, 39, 40, 41, 64, -1, -30])
def test_the_footer_may_end_anywhere_in_a_block(binary, gap):
    writer = Writer().add(DIGITS)
    data = writer.pad(len(simple_data(writer.footer())) + 40 + gap).finish()
    assert read_both_ways(binary, data) == DIGITS
    assert exampled.inspect("a")["container"] == "array_record"


def test_a_chunk_of_more_records_than_bytes_is_padded(binary):
    writer = Writer("zstd").add([b""] * (BLOCK - 60)).add(DIGITS)
    assert writer.chunks[1].start == BLOCK + 25
    data = exampled.open(save(writer.finish()), SPEC)
    assert (len(data), data.raw(BLOCK - 61), data.raw(BLOCK - 60)) == (BLOCK - 55, b"", b"0")
    assert forward(binary, "a")[0][-6:] == [b"", *DIGITS]


def test_chunks_without_records_are_passed_over(binary):
    writer = Writer("brotli")
    writer.put(b"m", b"metadata", decoded_size=8)
    writer.add(DIGITS[:2]).pad().put(b"?", b"of a later version")
    assert read_both_ways(binary, writer.add(DIGITS[2:]).pad().finish()) == DIGITS


@pytest.mark.parametrize("write", [array_record, riegeli])
def test_a_file_may_have_no_records(binary, write):
    assert read_both_ways(binary, write([])) == []


def test_joined_files_give_all_their_records(binary):
    assert read_both_ways(binary, array_record(DIGITS) + array_record(DIGITS[::-1])) == (
        DIGITS + DIGITS[::-1]
    )


def test_records_that_resemble_a_footer_are_records(binary):
    records = [delimited(1, varint_field(1, 1)), *Writer().add(DIGITS).footer()]
    assert read_both_ways(binary, array_record(records)) == records


@pytest.mark.parametrize("compression", ["zstd", "brotli"])
def test_a_chunk_may_inflate_a_thousandfold(binary, compression):
    records = [b"a" * (6 << 20), b"b"]
    assert read_both_ways(binary, array_record(records, 2, compression)) == records


@pytest.mark.parametrize("threads", [1, 3])
def test_containers_mix_in_one_dataset_and_give_the_order_of_tfrecord(threads):
    records = list(map(numbered, range(3000)))
    save(array_record(records[:2000], 900, "zstd"), "a")
    save(tfrecord(records[2000:2100]), "b")
    save(riegeli(records[2100:], 3, "snappy"), "c")
    mixed = exampled.open(["a", "b", "c"], SPEC)
    plain = exampled.open(save(tfrecord(records), "d"), SPEC)
    assert ids(mixed.batches(7, threads=threads)) == list(range(3000))
    assert mixed[[2999, 5, 2050, 5, 1999]]["id"].tolist() == [2999, 5, 2050, 5, 1999]
    assert ids(mixed.batches(64, shuffle=True, seed=1, threads=threads)) == ids(
        plain.batches(64, shuffle=True, seed=1)
    )


def bytes_read():
    return int(Path("/proc/self/io").read_text().split()[1])


def test_reading_in_order_reads_each_chunk_once_however_small_the_steps():
    file = array_record((noisy(n, 300) for n in range(3000)), 1000, "zstd")
    data = exampled.open(save(file), SPEC)
    assert len(data) == 3000
    before = bytes_read()
    assert [int(data[n]["id"]) for n in range(3000)] == list(range(3000))
    assert bytes_read() - before < len(file)


@pytest.mark.parametrize("group", [1, 700])
def test_a_url_is_counted_by_its_footer_and_read_by_ranges(monkeypatch, group):
    file = array_record((noisy(n, 300) for n in range(3000)), group, "zstd")
    store, fetched = fsspec.filesystem("memory"), []
    store.pipe(f"containers/{group}", file)
    cat_file = type(store).cat_file

    def counting(*arguments, **options):
        fetched.append(cat_file(*arguments, **options))
        return fetched[-1]

    monkeypatch.setattr(type(store), "cat_file", counting)
    data = exampled.open(f"memory://containers/{group}", SPEC)
    assert (len(data), data[[2999, 2998]]["id"].tolist()) == (3000, [2999, 2998])
    assert 0 < sum(map(len, fetched)) < len(file) / 3
    assert ids(data.batches(64)) == list(range(3000))
    assert sorted(ids(data.batches(64, shuffle=True))) == list(range(3000))


def test_the_default_shuffle_does_not_read_a_large_chunk_for_each_record():
    file = array_record([noisy(0, 1000)] * 9000, 100)
    data = exampled.open(save(file), SPEC)
    assert len(data) == 9000
    before = bytes_read()
    batches = data.batches(32, shuffle=True, threads=1)
    assert sorted(n for batch in batches for n in batch.records.tolist()) == list(range(9000))
    assert bytes_read() - before < 2 * len(file)


def test_a_state_resumes_and_knows_its_files():
    save(array_record(map(numbered, range(100)), 8, "zstd"))
    loader = exampled.open("a", SPEC).batches(10, shuffle=True)
    whole = ids(exampled.open("a", SPEC).batches(10, shuffle=True))
    next(iter(loader))
    state = loader.state_dict()
    resumed = exampled.open("a", SPEC).batches(10, shuffle=True)
    resumed.load_state_dict(state)
    assert ids(resumed) == whole[10:]
    other = save(array_record(map(numbered, reversed(range(100))), 8, "zstd"), "b")
    with pytest.raises(exampled.Error, match="other"):
        exampled.open(other, SPEC).batches(10, shuffle=True).load_state_dict(state)


def test_a_file_that_changes_gives_errors():
    data = exampled.open(save(array_record(DIGITS, 2)), SPEC)
    assert data.raw(0) == b"0"
    Path("a").write_bytes(array_record(DIGITS[::-1], 2)[:100])
    with pytest.raises(exampled.Error, match="since it was opened"):
        data.raw(3)


@pytest.mark.parametrize("pack", [tfrecord, lambda records: array_record(records, 2)])
@pytest.mark.parametrize("shuffle", [False, True, "blocks"])
def test_a_file_that_changes_is_not_skipped(pack, shuffle):
    records = [*map(numbered, range(10))]
    files = [save(pack(records), name) for name in "ab"]
    data = exampled.open(files, SPEC, on_error="skip")
    assert len(ids(data.batches(4, shuffle=shuffle))) == 20
    os.utime("b", (1, 1))
    with pytest.raises(exampled.DataError, match="changed since it was opened"):
        list(data.batches(4, shuffle=shuffle))
    with pytest.raises(exampled.DataError, match="changed since it was opened"):
        data[:]


def test_a_tfds_folder_of_array_record_is_read():
    Path("d").mkdir()
    splits = [{"name": "train", "shardLengths": ["3", "2"]}]
    info = {"name": "toy", "fileFormat": "array_record", "splits": splits}
    Path("d/dataset_info.json").write_text(json.dumps(info))
    for shard, numbers in enumerate([range(3), range(3, 5)]):
        name = f"d/toy-train.array_record-{shard:05}-of-00002"
        save(array_record(map(numbered, numbers), 1, "zstd"), name)
    assert ids(exampled.open("d", SPEC).batches(2)) == list(range(5))
    save(riegeli([numbered(3)]), name)
    with pytest.raises(exampled.Error, match=r"1 record, but dataset_info\.json says 2"):
        len(exampled.open("d", SPEC))


# ---- Damage ----


def sample(compression):
    """Its third chunk's header crosses a block boundary."""
    records = list(map(numbered, range(9)))
    writer = Writer(compression).add(records[:2]).add(records[2:5]).pad(17).add(records[5:6])
    return records, writer.add(records[6:])


def places(writer, data):
    """Offsets in every header, chunk, footer and postscript, and a few in the padding."""
    tail, postscript = writer.chunks[-1].end, len(data) - BLOCK
    wanted = *range(writer.chunks[1].end + 42), *range(BLOCK - 20, tail + 160)
    return [n for n in (*wanted, *range(postscript, postscript + 150), 9999) if 0 <= n < len(data)]


@pytest.mark.parametrize("has_footer", [True, False])
@pytest.mark.parametrize("compression", ["none", "zstd"])
def test_a_flipped_bit_costs_exactly_its_chunk(binary, compression, has_footer):
    records, writer = sample(compression)
    data = writer.finish() if has_footer else bytes(writer.data)
    names, all_good, all_lost = [], [], []
    for offset in places(writer, data)[has_footer::2]:
        names.append(save(flipped(data, offset * 8 + offset // 2 % 8), f"{offset}"))
        lost = next((chunk.records for chunk in writer.chunks if chunk.covers(offset)), ())
        for index, found in enumerate(by_index(names[-1])):
            if index in lost:
                assert f"costs {len(lost)} record" in found.message, offset
                place = f'"{offset}", offset {found.offset}'
                all_lost.append(f"exampled: skipped {place}: {found.message}")
            else:
                assert found == records[index], offset
        all_good += [record for index, record in enumerate(records) if index not in lost]
    assert forward(binary, *names) == (all_good, all_lost)


@pytest.mark.parametrize("compression", ["none", "brotli"])
def test_a_cut_costs_the_chunks_from_there_on(binary, compression):
    records, writer = sample(compression)
    data = writer.finish()
    ends = {64, BLOCK - 17, *(chunk.end for chunk in writer.chunks)}  # These leave a sound file.
    names, all_good, tails = [], [], 0
    for size in sorted({*places(writer, data)[1::3], *ends, len(data) - BLOCK, len(data) - 1}):
        names.append(save(data[:size], f"{size}"))
        good = records[: sum(len(chunk.records) for chunk in writer.chunks if chunk.end <= size)]
        found = by_index(names[-1])
        if size not in ends:
            tail = found.pop()
            assert (tail.code, tail.lost) == ("truncated_file", "tail"), size
            tails += 1
        assert found == good, size
        all_good += good
    good, skipped = forward(binary, *names)
    assert (good, len(skipped)) == (all_good, tails)


@pytest.mark.parametrize("spans_blocks", [False, True])
def test_a_wrecked_header_costs_one_chunk(binary, spans_blocks):
    """The file that a long record holds is not mistaken for the chunks after it."""
    long = riegeli(STRINGS) + bytes(BLOCK) + riegeli(STRINGS)
    writer = Writer().add(DIGITS[:1]).add([b"a", long if spans_blocks else b"b"]).add(DIGITS[1:])
    start = writer.chunks[1].start
    writer.data[start : start + 30] = bytes(30)
    first, region, *rest = read_both_ways(binary, writer.data)
    assert (first, region.lost, region.offset, rest) == (b"0", "region", start, DIGITS[1:])
    first, one, two, *rest = by_index(save(writer.finish()))
    assert (first, one.lost, two.lost, rest) == (b"0", None, None, DIGITS[1:])


def test_a_wrecked_footer_gives_no_records_of_its_own(binary):
    writer = Writer().add(DIGITS)
    start, data = len(writer.data), bytearray(writer.finish())
    data[start : start + 30] = bytes(30)
    *records, region = read_both_ways(binary, data)
    assert (records, region.lost) == (DIGITS, "region")


def test_a_loader_skips_a_damaged_chunk():
    writer = Writer("zstd").add_groups(map(numbered, range(30)), 10)
    data = exampled.open(
        save(flipped(writer.finish(), writer.chunks[1].end * 8 - 1)), SPEC, on_error="skip"
    )
    batches = list(data.batches(4, shuffle=True))
    assert sorted(ids(batches)) == [*range(10), *range(20, 30)]
    assert sorted(error.record for each in batches for error in each.skipped) == [*range(10, 20)]


# ---- Declarations that are false ----

HUGE = 1 << 50
TWO = varint(2) + b"\1\1"


@pytest.mark.parametrize(
    ("data", "count", "decoded_size"),
    [
        (b"", 2, 2),
        (b"?" + TWO + b"ab", 2, 2),
        (b"\0" + varint(HUGE) + b"\1\1ab", 2, 2),
        (b"\0" + TWO + b"ab", 3, 2),
        (b"\0" + TWO + b"ab", 1, 1),
        (b"\0" + TWO + b"ab", 2, HUGE),
        (b"\0" + TWO + b"abc", 2, 2),
        (b"\0" + varint(8) + varint(HUGE) + b"ab", 1, HUGE),
        (b"z" + varint(8) + varint(HUGE), 2, 2),
        (simple_data([b"a", b"b"], "zstd")[:-1], 2, 2),
        (simple_data([b"a", b"b"], "brotli") + b"?", 2, 2),
    ],
)
def test_a_chunk_that_lies_costs_only_itself(binary, data, count, decoded_size):
    writer = Writer().add(DIGITS[:2])
    writer.note(writer.put(b"r", data, count, decoded_size)).add(DIGITS[2:])
    found = read_both_ways(binary, writer.finish())
    assert found[:2] + found[2 + count :] == DIGITS


@pytest.mark.parametrize("compression", ["zstd", "brotli", "snappy"])
@pytest.mark.parametrize(("declared", "actual"), [([2**31 - 1] * 4096, 10), ([10], 8 << 20)])
def test_memory_follows_neither_a_declared_size_nor_a_larger_true_one(
    binary, compression, declared, actual
):
    code, compress = COMPRESSIONS[compression]
    sizes = b"".join(map(varint, declared))
    sizes = varint(len(sizes)) + compress(sizes)
    data = code + varint(len(sizes)) + sizes + varint(sum(declared)) + compress(bytes(actual))
    writer = Writer().add(DIGITS)
    writer.put(b"r", data, len(declared), sum(declared))
    good, skipped = forward(binary, save(writer.data))
    assert (good, len(skipped)) == (DIGITS, len(declared))
    assert "does not hold what its header announces" in skipped[0]


def test_a_tiny_chunk_of_billions_of_records_is_a_cut_one(binary):
    data = riegeli(DIGITS) + chunk_header(b"r", b"\0\0", 10**10, 0) + b"\0\0"
    *records, tail = read_both_ways(binary, data)
    assert (records, tail.code) == (DIGITS, "truncated_file")


@pytest.mark.parametrize(
    "entry", [(64, 5, 10**10), (HUGE, 5, 5), (0, 5, 5), (64, 5, 0), (64, 5, 4)]
)
def test_a_footer_that_cannot_be_right_is_not_used(binary, entry):
    writer = Writer().add(DIGITS)
    fields = b"".join(varint_field(number, value) for number, value in enumerate(entry, 1))
    assert read_both_ways(binary, writer.finish([writer.footer()[0], fields])) == DIGITS


def test_a_footer_that_misplaces_a_chunk_gives_errors_and_no_wrong_record():
    writer = Writer().add(DIGITS[:2]).add(DIGITS[2:])
    found = by_index(save(writer.finish(Writer().add([b"", b"", b"a"]).add(DIGITS[:2]).footer())))
    assert ["the footer describes" in error.message for error in found] == [True] * 5


def test_a_transposed_chunk_cannot_be_skipped():
    writer = Writer().add([numbered(0)])
    writer.note(writer.put(b"t", b"\0", 2, 2))
    with pytest.raises(exampled.Error, match="transposed") as raised:
        list(exampled.open(save(writer.finish()), SPEC, on_error="skip").batches(1))
    assert raised.value.code == "unsupported_media_type"


# ---- Snappy ----

SNAPPY = {
    "tensorflow": compressors.tensorflow_snappy,
    "hadoop": compressors.hadoop_snappy,
    "hadoop in groups": lambda data, block: compressors.hadoop_snappy(data, block, 3),
}


@pytest.mark.parametrize("stream", SNAPPY)
@pytest.mark.parametrize("block", [12, 1000, 2 << 20])
def test_snappy_is_read(binary, stream, block):
    records = [numbered(0), *[noisy(1, 3000)] * (3 if block == 12 else 400), numbered(2)]
    save(SNAPPY[stream](tfrecord(records), block))
    assert forward(binary, "a") == (records, [])
    assert sorted(ids(exampled.open("a", SPEC).batches(8, shuffle=True))) == (
        [0, *[1] * (len(records) - 2), 2]
    )
    report = exampled.inspect("a")
    assert (report["container"], report["compression"]) == ("tfrecord", "snappy")


def test_a_snappy_block_may_be_larger_than_a_read(binary):
    records = [numbered(0), *[noisy(1, 70_000)] * 12]
    assert (
        forward(binary, save(compressors.tensorflow_snappy(tfrecord(records), 1 << 20)))[0]
        == records
    )


def test_an_empty_file_of_hadoop_has_no_records(binary):
    assert forward(binary, save(compressors.hadoop_snappy(b""))) == ([], [])


@pytest.mark.parametrize("stream", SNAPPY)
def test_damaged_snappy_gives_true_records_and_says_so(binary, stream):
    records = list(map(numbered, range(12)))
    data = SNAPPY[stream](tfrecord(records), 101)
    for offset in range(110, len(data), 5):
        for spoilt in (data[:offset], flipped(data, offset * 8 + offset % 8)):
            dataset = exampled.open(save(spoilt), SPEC, on_error="skip")
            found = exampled.inspect("a")
            assert found["records"] >= 1
            assert found["records"] == 12 or found["damaged_records"] > 0, offset
            assert len(dataset) == found["records"] + found["damaged_records"]
    good, (line,) = forward(binary, save(data[:-1]))
    assert good == records[: len(good)]
    assert "the snappy stream is cut short" in line
