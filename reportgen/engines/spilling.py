"""DuckDB, for the work on ids that can outgrow memory."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import pyarrow as pa

from reportgen.errors import ReportgenError

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

MEMORY = "700MB"
THREADS = 2
"""Each needs its own buffers, so more would not fit."""


@contextmanager
def database() -> Iterator["DuckDBPyConnection"]:
    import duckdb

    with tempfile.TemporaryDirectory(prefix="reportgen-") as folder:
        settings = {"memory_limit": MEMORY, "threads": THREADS, "temp_directory": folder}
        try:
            with duckdb.connect(config=settings | {"autoinstall_known_extensions": False}) as connection:  # type: ignore[arg-type, unused-ignore]
                connection.execute("SET enable_progress_bar = false")
                yield connection
        except (duckdb.IOException, duckdb.OutOfMemoryException) as error:
            raise ReportgenError(
                f"Cannot match the ids in {folder}: {str(error).splitlines()[0]}. Set TMPDIR to a folder with room."
            ) from None


def load(connection: "DuckDBPyConnection", name: str, tables: Iterable[pa.Table]) -> None:
    """One chunk at a time, since an error in a stream that DuckDB pulls would come back as its own."""
    for number, table in enumerate(tables):
        rows = connection.from_arrow(table)
        (rows.insert_into if number else rows.create)(name)
