"""Choosing the reader for a path or a Python object."""

import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from reportgen.errors import InputError, quote
from reportgen.load.columnar import FeatherSource, ParquetSource
from reportgen.load.records import JsonLinesSource, read_json
from reportgen.load.source import Source, TableSource
from reportgen.load.text import TextSource
from reportgen.load.values import array_from, without_dictionary, workable
from reportgen.load.workbook import read_workbook
from reportgen.options import Options

FORMATS = {
    **dict.fromkeys((".csv", ".tsv", ".txt", ".tab", ".psv"), "text"),
    **dict.fromkeys((".parquet", ".pq", ".parq"), "Parquet"),
    **dict.fromkeys((".feather", ".arrow", ".ipc"), "Feather"),
    **dict.fromkeys((".jsonl", ".ndjson"), "JSON Lines"),
    **dict.fromkeys((".xlsx", ".xlsm"), "a workbook"),
    ".json": "JSON",
}
_READERS: dict[str, Callable[[Path, str, Options], Source]] = {
    "text": TextSource,
    "Parquet": lambda path, name, _: ParquetSource(path, name),
    "Feather": lambda path, name, _: FeatherSource(path, name),
    "JSON Lines": JsonLinesSource,
    "JSON": read_json,
    "a workbook": read_workbook,
}
_SIGNATURES = {b"PAR1": ".parquet", b"ARROW1": ".feather", b"PK\3\4": ".xlsx", b"\x1f\x8b": ".gz"}
IN_MEMORY = "in-memory table"


def open_source(data: Any, options: Options, cleanup: ExitStack) -> Source:
    if not isinstance(data, str | os.PathLike):
        return _open_object(data, cleanup)
    path = Path(data).expanduser()
    try:
        if str(data) == "-" or path.is_fifo():
            spool = _scratch(cleanup) / "input.csv"
            with spool.open("wb") as copy:
                shutil.copyfileobj(
                    sys.stdin.buffer if str(data) == "-" else cleanup.enter_context(path.open("rb")), copy
                )
            return _open_file(spool, "standard input", options)
        name = Path(os.path.normpath(path.absolute())).name
        return ParquetSource(path, name) if path.is_dir() else _open_file(path, name, options)
    except (FileNotFoundError, NotADirectoryError, PermissionError) as error:
        raise InputError(f"Cannot read {data}: {error.strerror}.") from None


def _scratch(cleanup: ExitStack) -> Path:
    return Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="reportgen-")))


def _open_file(path: Path, name: str, options: Options) -> Source:
    with path.open("rb") as stream:
        start = stream.read(8)
    if not start:
        raise InputError(f"{name} is empty: it has no header and no rows.")
    ending = path.suffix.lower()
    kind = FORMATS.get(Path(path.stem).suffix.lower() or ".csv" if ending == ".gz" else ending)
    for signature, real in _SIGNATURES.items():
        if start.startswith(signature) and FORMATS.get(real, real) != FORMATS.get(ending, ending):
            held = FORMATS.get(real, "gzip data")
            raise InputError(f"{name} holds {held}, which its ending does not say. Use a file that ends in {real}.")
    if kind is None or (ending == ".gz" and kind not in ("text", "JSON", "JSON Lines")):
        raise InputError(
            f"{name} has an ending that reportgen does not read. It reads .parquet, .csv, .tsv, .jsonl, .json, "
            ".feather and .xlsx, text formats with .gz added, and folders of Parquet parts."
        )
    return _READERS[kind](path, name, options)


def _open_object(data: Any, cleanup: ExitStack) -> Source:
    if isinstance(data, pa.Table):
        return TableSource(IN_MEMORY, data)
    if isinstance(data, Mapping) or (type(data).__name__ != "Series" and hasattr(data, "iloc")):
        return TableSource(IN_MEMORY, _table_from_columns(data))
    if hasattr(data, "__arrow_c_stream__") and type(data).__name__ not in ("Series", "ChunkedArray"):
        return _spool_stream(pa.RecordBatchReader.from_stream(data), _scratch(cleanup) / "stream.feather")
    raise InputError(
        f"Cannot evaluate a {type(data).__name__}. Pass a path, a data frame, an Arrow stream, or a dict of arrays "
        'such as {"y_true": y, "y_score": model.predict_proba(X)}.'
    )


def _table_from_columns(data: Any) -> pa.Table:
    names, columns = [], []
    for name, values in data.items():
        if isinstance(values, str) or not hasattr(values, "__len__"):
            raise InputError(f"Column {quote(name)} holds a single value. Expected one value for each row.")
        names.append(str(name))
        columns.append(_column_from(values, str(name)))
    if len({len(column) for column in columns}) > 1:
        lengths = ", ".join(f"{quote(name)} has {len(column):,}" for name, column in zip(names, columns, strict=True))
        raise InputError(f"The columns differ in length: {lengths}. Pass one value for each row in all of them.")
    return pa.table(columns, names=names)


def _column_from(values: Any, name: str) -> pa.Array:
    if isinstance(values, pa.Array | pa.ChunkedArray):
        return values
    if isinstance(values, list | tuple) or (hasattr(values, "iloc") and values.ndim == 1):
        return array_from(values)
    grid = np.asarray(values)
    if grid.ndim > 2:
        raise InputError(f"Column {quote(name)} has {grid.ndim} dimensions. Expected a column or a matrix of scores.")
    if grid.ndim == 2 and grid.shape[1] > 1:
        return pa.FixedSizeListArray.from_arrays(array_from(grid.ravel()), grid.shape[1])
    return array_from(grid.ravel())


def _spool_stream(reader: pa.RecordBatchReader, path: Path) -> Source:
    """A stream can be read once, and may be larger than memory."""
    # A file has one dictionary for each column, where a stream may have one for each batch.
    plain = pa.schema(
        column.with_type(workable(column.type.value_type)) if pa.types.is_dictionary(column.type) else column
        for column in reader.schema
    )
    with pa.ipc.new_file(path, plain) as writer:
        for batch in reader:
            writer.write_batch(pa.record_batch([without_dictionary(column) for column in batch.columns], schema=plain))
    source = FeatherSource(path, IN_MEMORY)
    source.files = []
    return source
