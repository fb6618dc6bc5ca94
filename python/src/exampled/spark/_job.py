"""The decoding that runs on executors, and Spark's types for its results."""

from __future__ import annotations

import io
import logging
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import pyarrow as pa
import pyarrow.fs
from pyspark import Accumulator
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.types import StructType

from exampled._arguments import OnError, Strings
from exampled._arrow import RECORD_COLUMN, import_table, skipped_records, with_skipped
from exampled._client import Client
from exampled._decoder import LocalSpec, Options, get_decoder, json_of
from exampled._errors import Allowance, DataError, Origin, WarnOnce
from exampled._extension import native
from exampled._fs import RecordFile
from exampled._parse import parse_arrow
from exampled._spec import Spec
from exampled.spark._files import File
from exampled.spark._store import ArrowStore, OneFile, open_unchanged

_log = logging.getLogger("exampled.spark")

# A partition with fewer records than this may hold only bad ones by chance.
_MIN_RECORDS_TO_FAIL = 10
_HEAD_BYTES = 4 << 20

# For each type that Spark lacks, the narrowest that holds all its values.
_WIDER = {
    pa.uint8(): pa.int16(),
    pa.uint16(): pa.int32(),
    pa.uint32(): pa.int64(),
    pa.uint64(): pa.decimal128(20, 0),
    pa.float16(): pa.float32(),
}


def _spark_type(kind: pa.DataType) -> pa.DataType:
    if pa.types.is_list(kind):
        return pa.list_(kind.value_field.with_type(_spark_type(kind.value_type)))
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(_spark_type(field.type)) for field in kind])
    return _WIDER.get(kind, kind)


def _widened(table: pa.Table) -> pa.Table:
    schema = pa.schema([field.with_type(_spark_type(field.type)) for field in table.schema])
    return table if schema.types == table.schema.types else table.cast(schema)


@dataclass(frozen=True)
class Job:
    """The spec and options that the driver sends to the executors, and the work done with them."""

    client: Client | None
    spec: Spec
    strings: Strings
    on_error: OnError
    max_errors: int
    skipped: Accumulator[int] | None

    def __post_init__(self) -> None:
        if self.on_error == "skip" and self.skipped is None:
            raise ValueError(
                'on_error="skip" needs somewhere to count what it leaves out: '
                "pass skipped=spark.sparkContext.accumulator(0)"
            )

    def schema(self) -> StructType:
        """Types depend on the spec alone, so an empty batch shows them."""
        empty = self._parse([], strings=self.strings)
        return from_arrow_schema(_widened(empty).schema)

    def require_a_record(self, files: list[File], batch_size: int) -> None:
        """No task can tell that the job keeps nothing, so the driver reads up to one record."""
        run = Allowance(sys.maxsize)
        for file in files:
            if self._starts_with_a_record(file, batch_size):
                return
            for table in self._read_tables(file, batch_size):
                if table.num_rows:
                    return
                run.spend(skipped_records(table)[:1])
        run.finish(kept=0)

    def _starts_with_a_record(self, file: File, batch_size: int) -> bool:
        """A client sends a file whole before it yields a table, so only the start is tried here."""
        if self.client is None:
            return False
        filesystem, path = file.locate()
        with filesystem.open_input_stream(path, compression=None) as stream:
            head = io.BytesIO(stream.read(_HEAD_BYTES))
        with suppress(DataError):  # Reading the whole file decides.
            tables = self.client.read_tfrecords_arrow(
                head, self.spec, batch_size, **self._options()
            )
            return any(table.num_rows for table in tables)
        return False

    def read_file(self, file: File, named: RecordFile, batch_size: int) -> Iterator[pa.RecordBatch]:
        count, has_damage = 0, False
        for table in self._read_tables(file, batch_size):
            skipped = skipped_records(table)
            self._report(skipped)
            count += table.num_rows + len(skipped)
            has_damage |= any(error.code in ("corrupt_file", "truncated_file") for error in skipped)
            yield from self._features(table).to_batches(batch_size)
        if not has_damage:
            named.check_count(count)

    def parse_partition(
        self, batches: Iterable[pa.RecordBatch], column: str
    ) -> Iterator[pa.RecordBatch]:
        first = kept = not_null = 0
        run = Allowance(sys.maxsize)
        for batch in batches:
            rows = pa.Table.from_batches([batch])
            table, skipped = self._parse_column(rows, column, Origin(first))
            self._report(Allowance(self.max_errors).spend(skipped))
            run.spend(skipped[:1])
            first += rows.num_rows
            not_null += rows.num_rows - rows[column].null_count
            if table is not None:
                kept += table.num_rows
                yield from self._joined(rows, column, table)
        if not_null >= _MIN_RECORDS_TO_FAIL:
            run.finish(kept)

    def _parse_column(
        self, rows: pa.Table, column: str, origin: Origin
    ) -> tuple[pa.Table | None, list[DataError]]:
        """The table is None if every row is bad. Each then has the first one's error."""
        payloads = rows[column].to_pylist()

        def explain(error: DataError) -> DataError:
            if error.code == "malformed_record" and payloads[error.record] is None:
                error.message = f"record {error.record}: column {column!r} is null"
            return origin.locate(error)

        # The decoder would count from the start of this batch, and not of the partition.
        options = self._options() | {"max_errors": len(payloads)}
        try:
            table = self._parse(payloads, **options)
        except DataError as error:
            if error.code != "too_many_errors":
                raise explain(error) from None
            return None, [explain(error)] * len(payloads)
        return table, [*map(explain, skipped_records(table))]

    def _joined(self, rows: pa.Table, column: str, table: pa.Table) -> Iterator[pa.RecordBatch]:
        if table.num_rows < rows.num_rows:
            rows = rows.take(table[RECORD_COLUMN])
        kept, features = rows.drop_columns(column), self._features(table)
        names = kept.column_names + features.column_names
        yield from pa.table(kept.columns + features.columns, names).to_batches()

    def _parse(self, records: list[bytes | None], **options: Any) -> pa.Table:
        parse = self.client.parse_arrow if self.client else parse_arrow
        return parse(records, self.spec, **options)

    def _read_tables(self, file: File, batch_size: int) -> Iterator[pa.Table]:
        """Reads a file. It may keep no record without failing, as it is only part of the job."""
        first_skipped = None
        try:
            for table in self._read_whole(file, batch_size):
                first_skipped = first_skipped or next(iter(skipped_records(table)), None)
                yield table
        except DataError as error:
            # Only "no record was kept" names a record that has been skipped already.
            if not first_skipped or error.record != first_skipped.record:
                raise

    def _read_whole(self, file: File, batch_size: int) -> Iterator[pa.Table]:
        options = self._options()
        with open_unchanged(file.url, *file.locate()) as opened:
            if self.client is None:
                yield from _read_in_process(file.url, opened, self.spec, Options(**options))
                return
            named: Any = SimpleNamespace(read=opened.read, name=file.url)  # For errors.
            yield from self.client.read_tfrecords_arrow(named, self.spec, batch_size, **options)

    def _options(self) -> dict[str, Any]:
        return {"strings": self.strings, "on_error": self.on_error, "max_errors": self.max_errors}

    def _features(self, table: pa.Table) -> pa.Table:
        return _widened(table.remove_column(0) if self.on_error == "skip" else table)

    def _report(self, errors: list[DataError]) -> None:
        for error in errors:
            _log.warning("skipped %s", error)
        if self.skipped is not None:
            self.skipped.add(len(errors))


def _read_in_process(
    url: str, file: pa.NativeFile, spec: LocalSpec, options: Options
) -> Iterator[pa.Table]:
    """Decodes a file on the caller's thread. `url` is the file's name in errors."""
    store = ArrowStore(lambda: OneFile(url, file))
    dataset, _ = native.open_dataset(store, (os.fsencode(url),), None, False)
    loader = native.new_loader(dataset, get_decoder(json_of(spec), options), 0)
    native.configure_loader(loader, {"threads": 0})
    reading = native.start_pass(loader)
    warn_once = WarnOnce()
    while (batch := native.next_batch(reading, warn_once)) is not None:
        capsules, skipped = batch
        yield with_skipped(import_table(capsules), skipped)
