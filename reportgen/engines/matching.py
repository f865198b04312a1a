"""Another input's rows, put in the order of this one's ids: in memory, or through DuckDB if either is large."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from reportgen.engines.reshaping import concatenated
from reportgen.engines.spilling import database, load
from reportgen.load.cells.values import column_of, workable
from reportgen.load.formats.parquet import ParquetSource
from reportgen.load.source import Source, TableSource, chunk_rows, spooling

Tables = Callable[[], Iterator[pa.Table]]
"""Starts a pass. The first column holds the ids as text, and none of them repeats."""
HELD_BYTES = 128 << 20
# Joining and sorting in one query need more memory together than DuckDB is given.
_JOIN = """
    SET preserve_insertion_order = false;
    CREATE TABLE joined AS
        SELECT mine.place, theirs.c0 IS NOT NULL AS found, theirs.* EXCLUDE (c0)
        FROM mine LEFT JOIN theirs ON mine.id = theirs.c0;
    DROP TABLE mine;
    DROP TABLE theirs;
"""
_IN_ORDER = "SELECT * EXCLUDE (place) FROM joined ORDER BY place"


def in_order_of(mine: Tables, theirs: Tables, cleanup: ExitStack) -> tuple[Source, int]:
    """A row of theirs for each of mine, blank where they have none, and the number that they do have."""
    if (rows := _held(theirs())) is not None and (ids := _held(mine())) is not None:
        places = pc.index_in(ids[0], rows[0], skip_nulls=True)
        return TableSource("", rows.remove_column(0).take(places)), len(places) - places.null_count
    del rows
    path = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="reportgen-"))) / "matched.parquet"
    with spooling(path):
        matched = _write_joined(mine, theirs, path)
    return ParquetSource(path, path.name), matched


def _held(tables: Iterator[pa.Table]) -> pa.Table | None:
    parts, size = [], 0
    for table in tables:
        parts.append(table)
        if (size := size + table.nbytes) > HELD_BYTES:
            return None
    return concatenated(parts)


def _write_joined(mine: Tables, theirs: Tables, path: Path) -> int:
    # The parts of a folder may differ in their types, and in the categories that they list.
    shapes, values = zip(
        *((table.take(pa.array([], pa.int64())), _values_per_row(table)) for table in theirs()), strict=True
    )
    plain = concatenated(list(map(_plain, shapes))).schema
    plain = pa.schema(field.with_type(_common(field.type)) for field in plain)
    orders = {name: order for name in plain.names if (order := _categories(shapes, name)) is not None}
    matched = 0
    with database() as connection, ExitStack() as files:
        load(connection, "mine", _numbered(mine()))
        load(connection, "theirs", (_to_carry(_plain(table).cast(plain)) for table in theirs()))
        connection.execute(_JOIN)
        writer = None
        for batch in connection.sql(_IN_ORDER).to_arrow_reader(chunk_rows(max(values)) // 4):
            matched += batch[0].true_count
            columns = {
                field.name: _carried_back(column, field.type, orders.get(field.name))
                for field, column in zip(list(plain)[1:], batch.columns[1:], strict=True)
            }
            table = pa.table(columns)
            # Only a column that is stored as a dictionary keeps the order of its categories.
            writer = writer or files.enter_context(
                pq.ParquetWriter(path, table.schema, compression="none", use_dictionary=list(orders))
            )
            writer.write_table(table)
    return matched


def _values_per_row(table: pa.Table) -> int:
    return int(table.nbytes // 8 // len(table))


def _numbered(tables: Iterator[pa.Table]) -> Iterator[pa.Table]:
    start = 0
    for table in tables:
        yield pa.table({"id": table[0], "place": np.arange(start, start := start + len(table))})


def _plain(table: pa.Table) -> pa.Table:
    """A column with no type yet keeps none, so that it can take that of the other parts."""
    names = table.column_names
    return pa.table(
        {name: table[name] if pa.types.is_null(table[name].type) else column_of(table, name) for name in names}
    )


def _common(kind: pa.DataType) -> pa.DataType:
    """The nearest type that DuckDB has too."""
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(_common(field.type)) for field in kind])
    if pa.types.is_nested(kind) or pa.types.is_dictionary(kind):
        inner = _common(kind.value_type)
        return inner if pa.types.is_dictionary(kind) else pa.large_list(inner)
    return workable(kind)


def _as_bytes(kind: pa.DataType) -> pa.DataType | None:
    """Times and decimals travel as their bytes, since DuckDB has other units, zones and widths."""
    return pa.binary(kind.byte_width) if pa.types.is_temporal(kind) or pa.types.is_decimal(kind) else None


def _to_carry(table: pa.Table) -> pa.Table:
    """Numbered, since DuckDB disregards case in names."""
    columns = [column.combine_chunks() for column in table.columns]
    return pa.table({f"c{at}": column.view(_as_bytes(column.type) or column.type) for at, column in enumerate(columns)})


def _carried_back(column: pa.Array, kind: pa.DataType, categories: pa.Array | None) -> pa.Array:
    column = column.cast(_as_bytes(kind) or kind).view(kind)
    if categories is None:
        return column
    return pa.DictionaryArray.from_arrays(pc.index_in(column, categories.cast(kind)), categories, ordered=True)


def _categories(shapes: Sequence[pa.Table], name: str) -> pa.Array | None:
    """Of an ordered categorical, which may be all that tells the order of grades."""
    chunks = [chunk for table in shapes for chunk in table[name].chunks]
    if not chunks or not all(pa.types.is_dictionary(chunk.type) and chunk.type.ordered for chunk in chunks):
        return None
    return pa.chunked_array([chunk.dictionary for chunk in chunks]).unique()
