"""JSON documents and JSON Lines."""

import json
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa

from reportgen.errors import InputError
from reportgen.load.formats.objects import array_from
from reportgen.load.formats.pipelines import with_scores_by_label
from reportgen.load.formats.spreadsheets.text import LONGEST_LINE, open_text, refuse_long_line
from reportgen.load.source import Chunk, Source, TableSource
from reportgen.options import Options

LARGEST_DOCUMENT = 100_000_000
RECORDS_PER_CHUNK = 100_000
Record = dict[str, Any]


def _flatten(record: Record) -> Record:
    """{"prob": {"cat": 0.9}} gives the column prob.cat. A Spark vector stays whole."""
    if list in map(type, record.values()) or dict in map(type, record.values()):
        record = with_scores_by_label(record)
    if dict not in map(type, record.values()):
        return record
    flat = {}
    for key, value in record.items():
        if not isinstance(value, dict):
            flat[key] = value
        elif isinstance(value.get("values"), list):
            flat[key] = {"type": 1, "size": None, "indices": None, **value}
        else:
            flat.update({f"{key}.{inner}": item for inner, item in value.items()})
    return flat


def _table(records: Sequence[Record], columns: Sequence[str]) -> pa.Table:
    return pa.table({name: array_from([record.get(name) for record in records]) for name in columns})


class JsonLinesSource(Source):
    kept_bytes = 600 << 20

    def __init__(self, path: Path, name: str, options: Options) -> None:
        self.name, self.files, self._encoding, self.notes = name, [path], options.encoding, {}
        # A key may be absent until the last line.
        self.columns = list({key: None for _, record in self._records() for key in record})

    def chunks(self, columns: Sequence[str]) -> Iterator[Chunk]:
        numbered = self._records()
        while some := list(islice(numbered, RECORDS_PER_CHUNK)):
            lines, records = zip(*some, strict=True)
            yield Chunk(_table(records, columns), self._locator(lines))

    def _locator(self, lines: Sequence[int]) -> Callable[[int], str]:
        return lambda row: f"{self.name}, line {lines[row]}"

    def _records(self) -> Iterator[tuple[int, Record]]:
        with open_text(self.files[0], self.name, self._encoding) as stream:
            for number, line in enumerate(iter(lambda: stream.readline(LONGEST_LINE + 1), ""), 1):
                if len(line) > LONGEST_LINE:
                    raise refuse_long_line(self.name, number)
                if line.isspace():
                    continue
                try:
                    record = json.loads(line)
                except (ValueError, RecursionError):
                    record = None
                if not isinstance(record, dict):
                    raise InputError(
                        f"{self.name}, line {number}: expected one whole JSON object on each line. The file is cut "
                        "short or damaged; or, if it is one JSON document, it needs the ending .json."
                    )
                yield number, _flatten(record)


def read_json(path: Path, name: str, options: Options) -> Source:
    with open_text(path, name, options.encoding) as stream:
        text = stream.read(LARGEST_DOCUMENT + 1)
    if len(text) > LARGEST_DOCUMENT:
        raise InputError(f"{name} is over the limit of 100 MB for a JSON document. Use JSON Lines or Parquet.")
    try:
        records = [_flatten(record) for record in _records_in(json.loads(text))]
    except json.JSONDecodeError as error:
        if error.msg == "Extra data":  # pandas and Spark both write JSON Lines under the ending .json.
            return JsonLinesSource(path, name, options)
        raise InputError(f"{name}, line {error.lineno}: cut short, damaged or not JSON ({error.msg}).") from None
    except (AttributeError, TypeError, ValueError, RecursionError):
        raise InputError(f'{name} is no table. Expected records, such as [{{"y_true": 1, "y_pred": 0}}].') from None
    columns = list({key: None for record in records for key in record})
    return TableSource(name, _table(records, columns), [path], lambda row: f"{name}, record {row + 1}")


def _records_in(document: Any) -> list[Record]:
    """Records, bare or under one key, or the layouts by column and by index that pandas writes."""
    if isinstance(document, list):
        return document
    if "columns" in document and "data" in document:
        return [dict(zip(map(str, document["columns"]), row, strict=True)) for row in document["data"]]
    wrapped = [value for value in document.values() if value and isinstance(value, list) and type(value[0]) is dict]
    if len(wrapped) == 1:
        return wrapped[0]
    if all(isinstance(column, dict) for column in document.values()):
        if all(key.isdecimal() for key in document):
            return list(document.values())
        rows = {row: None for column in document.values() for row in column}
        return [{name: column.get(row) for name, column in document.items()} for row in rows]
    if not all(isinstance(column, list) for column in document.values()):
        return [document]
    return [dict(zip(document, row, strict=True)) for row in zip(*document.values(), strict=True)]
