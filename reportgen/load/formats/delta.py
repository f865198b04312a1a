"""Delta tables, through the optional deltalake package."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa

from reportgen.errors import InputError, quote
from reportgen.load.formats.objects import spool_stream
from reportgen.load.formats.tables import KeptTable
from reportgen.load.source import Source

INSTALL = 'It needs the optional extra. In a clone of reportgen, run: pip install ".[delta]"'


def read_delta(kept: KeptTable, name: str, scratch: Path) -> Source:
    """The latest version is copied once, so that every pass sees the same rows in the same order."""
    try:
        from deltalake import DeltaTable, QueryBuilder
    except ImportError:
        raise InputError(f"{name} is {'part of ' * bool(kept.steps)}a Delta table (_delta_log). {INSTALL}") from None

    with _reading(name):
        table = DeltaTable(Path(kept.root).as_uri())
        if strange := kept.partition().keys() - set(table.metadata().partition_columns):
            raise InputError(f"{name} lies in a Delta table that is not partitioned by {quote(min(strange))}.")
        # Several threads would give the rows in another order on every run, and sums other last digits.
        query = QueryBuilder({"datafusion.execution.target_partitions": "1"}).register("predictions", table)
        rows = pa.RecordBatchReader.from_stream(
            query.execute(_select(kept.partition(), pa.schema(table.schema().to_arrow())))
        )
        source = spool_stream(rows, scratch / "delta.feather", name)
    source.notes, source.ordered = {"delta_version": str(table.version())}, False
    return source


def _select(partition: Mapping[str, str | None], schema: pa.Schema) -> str:
    def quoted(text: str, mark: str) -> str:
        return mark + text.replace(mark, 2 * mark) + mark

    def equal_to(column: str, value: str | None) -> str:
        if value is None:
            return " IS NULL"
        # Text compares with every other type as it is.
        return " = " + quoted(value, "'") + "::BOOLEAN" * pa.types.is_boolean(schema.field(column).type)

    tests = [quoted(column, '"') + equal_to(column, value) for column, value in partition.items()]
    return f"SELECT * FROM predictions WHERE {' AND '.join(tests) or 'true'}"


@contextmanager
def _reading(name: str) -> Iterator[None]:
    from deltalake.exceptions import DeltaError

    try:
        yield
    except (DeltaError, pa.ArrowException, OSError) as error:
        raise InputError(f"Cannot read the Delta table {name}: {' '.join(str(error).split())[:300]}") from None
